/* A few binary searches, which read only the elements that they compare with. */
#include "algorithms/host.h"
#include "algorithms/layout.h"
#include "algorithms/search/search.h"
#include "algorithms/sort/keys.h"
#include "algorithms/sort/word_sort.h"
#include "algorithms/versions.h"
#include "host/loops.h"

enum {
    BATCH = 32, /* searches that advance together, so that their cache misses overlap */
    PROBE_COST = 32
};

/* Set `to` to the elements of a row at `places`, as `dtype`. */
static void fetch(void *to, fr_dtype dtype, const fr_operand *row, const int64_t *places,
                  int64_t count)
{
    fr_scalar room[BATCH];
    const char *elements = fr_host_address(row->buffer);
    int64_t size = (int64_t)fr_dtype_size(row->dtype);
    char *picked = row->dtype == dtype ? to : (void *)room;
    for (int64_t i = 0; i < count; i++)
        fr_copy_element(picked + i * size, elements + places[i] * row->strides[0] * size,
                        (size_t)size);
    if (picked != to)
        fr_cast_loop(row->dtype, dtype)(to, (const void *[]){picked}, 0, count);
}

static void probe_batch(const fr_routine_call *call, int64_t first, int64_t count)
{
    const fr_operand *table = &call->operands[0], *values = &call->operands[1];
    fr_scalar probed[BATCH];
    fr_sequence sought = fr_sequence_of(fr_host_address(values->buffer), values->dtype, false);
    fr_sequence probes = fr_sequence_of(probed, values->dtype, false);
    int64_t *places = (int64_t *)fr_host_address(call->result.buffer) + first;
    fr_key keys[BATCH];
    for (int64_t i = 0; i < count; i++) {
        keys[i] = fr_key_at(&sought, first + i);
        places[i] = 0;
    }
    /* Each answer is one of `choices` places, from places[i] on. */
    for (int64_t choices = table->shape[0] + 1; choices > 1; choices -= choices / 2) {
        int64_t step = choices / 2, ranks[BATCH], sources[BATCH];
        for (int64_t i = 0; i < count; i++)
            ranks[i] = places[i] + step - 1;
        bool has_sorter = call->operand_count > 2;
        if (has_sorter)
            fetch(sources, FR_INT64, &call->operands[2], ranks, count);
        fetch(probed, values->dtype, table, has_sorter ? sources : ranks, count);
        for (int64_t i = 0; i < count; i++) {
            fr_key probe = fr_key_at(&probes, i);
            bool is_counted = call->parameters[FR_SEARCH_RIGHT] ? !fr_key_precedes(keys[i], probe)
                                                                : fr_key_precedes(probe, keys[i]);
            places[i] += step & -(int64_t)is_counted;
        }
    }
}

static void probe_batches(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const fr_routine_call *call = context;
    int64_t count = fr_operand_count(&call->result);
    fr_pace pace = {0};
    for (int64_t start = first * BATCH; start < end * BATCH; start += BATCH) {
        fr_poll_at_pace(&pace, BATCH);
        probe_batch(call, start, fr_smaller(BATCH, count - start));
    }
}

static void probe_on_host(const fr_routine_call *call)
{
    int64_t count = fr_operand_count(&call->result);
    fr_share_out(fr_divide_up(count, BATCH),
                 count * PROBE_COST * fr_bit_length((uint64_t)call->operands[0].shape[0]),
                 probe_batches, (void *)call);
}

static const fr_versions versions = {.host = probe_on_host};

const fr_routine fr_probe_routine = {"probe", fr_versions_prepare, fr_versions_run, &versions};
