#include "algorithms/search/extremes.h"

#include "algorithms/host.h"
#include "algorithms/versions.h"
#include "host/extremes.h"

static void search_rows(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const fr_routine_call *call = context;
    const fr_operand *rows = &call->operands[0];
    const char *elements = fr_host_address(rows->buffer);
    int64_t *places = fr_host_address(call->result.buffer);
    int64_t length = rows->shape[1], row_bytes = length * (int64_t)fr_dtype_size(rows->dtype);
    fr_pace pace = {0};
    for (int64_t row = first; row < end; row++) {
        places[row] = fr_place_of_extreme((fr_op)call->parameters[FR_EXTREMES_OP], rows->dtype,
                                          elements + row * row_bytes, length);
        fr_poll_at_pace(&pace, length);
    }
}

static void on_host(const fr_routine_call *call)
{
    const fr_operand *rows = &call->operands[0];
    fr_share_out(rows->shape[0], 4 * fr_operand_count(rows), search_rows, (void *)call);
}

static const fr_versions versions = {.host = on_host};

const fr_routine fr_extremes_routine = {"find_extremes", fr_versions_prepare, fr_versions_run,
                                        &versions};
