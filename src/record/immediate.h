/* Small operations on the CPU, which run at the call: planning would cost more than it saves. */
#ifndef FR_RECORD_IMMEDIATE_H
#define FR_RECORD_IMMEDIATE_H

#include "core/settings.h"
#include "host/loops.h"
#include "record/input.h"

enum {
    FR_LARGEST_IMMEDIATE = 4096
};

/* Whether an operation over `count` elements is small enough to run at the call. */
static inline bool fr_is_small(const fr_queue *queue, int64_t count)
{
    return queue->device->is_host && count <= fr_setting.immediate_size &&
           count <= FR_LARGEST_IMMEDIATE;
}

/* Decide whether an operation over `count` elements runs at the call. If so, the inputs are in
 * memory on return. */
fr_status fr_choose_immediate(const fr_queue *queue, int64_t count, const fr_input *inputs,
                              int input_count, bool *is_immediate, fr_error *error);

/* Run `loop` on inputs that are in host memory or constant, into `count` packed elements. */
void fr_run_loop(fr_loop loop, void *out, int64_t count, const fr_input *inputs, int input_count);

/* Whether fr_map_converting can serve: the result is small, and the operands are constants or in
 * memory beside it. An operand that must be converted has as many elements as the result. */
bool fr_can_map_converting(const fr_result *result, const fr_array *const *operands,
                           const fr_dtype *dtypes, int count);

/* A built-in op(operands...) at the call. Each operand is converted to its place in `dtypes` on the
 * way, with no array made for that. Nothing is inferred of the result's range. */
fr_array *fr_map_converting(const fr_result *result, fr_op op, const fr_array *const *operands,
                            const fr_dtype *dtypes, fr_error *error);

/* The elements of a small input that is in host memory, side by side, until the next call here. */
const void *fr_packed_input(const fr_input *input);

/* Copy an input that is in host memory or constant to `to`, a view of `memory` with the same shape
 * and dtype. */
void fr_copy_input(void *memory, const fr_view *to, const fr_input *from);

/* As fr_copy_input, but `to` may overlap the input, and has at most FR_LARGEST_IMMEDIATE
 * elements. */
void fr_write_input(void *memory, const fr_view *to, const fr_input *from);

#endif
