/* Applying any operation at indices, in their order. Updates of different elements do not depend on
 * each other, so they gather in a batch for the vector loops, until one names an element again. */
#include "algorithms/host.h"
#include "algorithms/scatter/scatter.h"
#include "core/operation.h"
#include "host/loops.h"

#include <string.h>

enum {
    BATCH = 64,
    MARKS = 1024 /* elements this far apart share one, which only ends a batch early */
};

typedef struct batch {
    fr_loop widen, loop, narrow; /* either conversion may be NULL */
    int64_t size;
    int count;
    char *elements[BATCH];
    _Alignas(64) fr_scalar old[BATCH], values[BATCH];
} batch;

/* With a constant size, the copy is one move. */
static inline void move(void *to, const void *from, int64_t size)
{
    if (size == 8)
        memcpy(to, from, 8);
    else if (size == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, (size_t)size);
}

static void apply_batch(batch *pending)
{
    _Alignas(64) fr_scalar wide[BATCH], results[BATCH];
    void *operand = pending->widen ? wide : pending->old;
    if (pending->widen)
        pending->widen(wide, (const void *[]){pending->old}, 0, pending->count);
    pending->loop(results, (const void *[]){operand, pending->values}, 0, pending->count);
    if (pending->narrow)
        pending->narrow(wide, (const void *[]){results}, 0, pending->count);
    const char *stored = (const char *)(pending->narrow ? wide : results);
    for (int i = 0; i < pending->count; i++)
        move(pending->elements[i], stored + i * pending->size, pending->size);
    pending->count = 0;
}

static fr_loop conversion(fr_dtype from, fr_dtype to)
{
    return from == to ? NULL : fr_cast_loop(from, to);
}

void fr_host_scatter_apply(const fr_routine_call *call)
{
    const fr_operand *target = &call->result, *values = &call->operands[1];
    const int64_t *indices = fr_host_address(call->operands[0].buffer);
    fr_op op = (fr_op)call->parameters[FR_SCATTER_OP];
    int64_t size = (int64_t)fr_dtype_size(target->dtype);
    int64_t value_size = (int64_t)fr_dtype_size(values->dtype);
    batch pending = {conversion(target->dtype, values->dtype), fr_op_loop(op, values->dtype),
                     conversion(fr_op_result(op, values->dtype), target->dtype), size};
    uint8_t marks[MARKS] = {0}, number = 1; /* of the last batch to have each, and of this one */
    for (int64_t row = 0; row < values->shape[0]; row++) {
        for (int64_t column = 0; column < values->shape[1] && indices[row] >= 0; column++) {
            int64_t place = indices[row] * target->strides[0] + column * target->strides[1];
            if (pending.count == BATCH || marks[(uint64_t)place % MARKS] == number) {
                apply_batch(&pending);
                number++;
            }
            marks[(uint64_t)place % MARKS] = number;
            int64_t source = row * values->strides[0] + column * values->strides[1];
            char *element = (char *)fr_host_address(target->buffer) + place * size;
            move((char *)pending.old + pending.count * size, element, size);
            move((char *)pending.values + pending.count * value_size,
                 (char *)fr_host_address(values->buffer) + source * value_size, value_size);
            pending.elements[pending.count++] = element;
        }
    }
    apply_batch(&pending);
}
