/* Getting at an array's elements, which runs the pending work that they need. */
#ifndef FR_RECORD_ACCESS_H
#define FR_RECORD_ACCESS_H

#include "device/allocator.h"
#include "exec/profile.h"
#include "record/ranges.h"
#include "record/record.h"

/* Compute the arrays together and leave each in memory, without waiting for the device. After a
 * failure, what did not run is still pending. */
fr_status fr_compute(const fr_array *const *arrays, int64_t count, fr_error *error);

/* Compute every array that is pending, in the same way. */
fr_status fr_compute_all(fr_error *error);

/* An array over `block`, which it takes over even on failure. The block holds `count` elements;
 * the caller may change the strides and offset to any that stay within them. */
fr_array *fr_array_of_block(const fr_result *result, fr_block *block, int64_t count,
                            fr_error *error);

/* Copy the elements to host memory, in C order, and wait for that. */
fr_status fr_read(const fr_array *array, void *to, fr_error *error);

/* Likewise for the one element at `offset` in the array's storage. */
fr_status fr_read_element(const fr_array *array, int64_t offset, void *to, fr_error *error);

/* If `array` is bools that lie evenly apart in host memory, how far; or else 0. */
int64_t fr_stored_mask_stride(const fr_array *array);

/* For such a mask, set *place to that of the first element that is `truth`, or to -1. It reads no
 * further. */
fr_status fr_find_truth(const fr_array *mask, bool truth, int64_t *place, fr_error *error);

/* For one whose stride is 1. */
fr_status fr_count_truths(const fr_array *mask, int64_t *count, fr_error *error);

/* A copy of `array`, which has a storage and elements, on a peer of its device. `result` is in C
 * order. The call does not wait, unless a user's kernel has yet to report a fault. */
fr_array *fr_copy_to_peer(const fr_result *result, const fr_array *array, fr_error *error);

/* The one element of `array` as a new 0-d array that aliases nothing. */
fr_array *fr_snapshot(const fr_array *array, fr_error *error);

/* Export the memory of `array`, which is not a constant, to code that the graph knows nothing of.
 * Pending work on the array runs now, it gets memory of its own if a copy or a reader shares it,
 * and until fr_export_end every operation on it runs at its call. Sets
 * *block to the storage's memory, which does not move until then; the array starts at its offset in
 * the block. */
fr_status fr_export_begin(const fr_array *array, fr_block **block, fr_error *error);
void fr_export_end(const fr_array *array);

/* Give the array's storage memory of another kind. The array's own `kind` stays. */
fr_status fr_move_storage(const fr_array *array, fr_memory_kind kind, fr_error *error);

/* The positions of the true elements of `mask`, if fr_note_mask has remembered them; or NULL. */
const fr_mask_note *fr_known_mask(const fr_array *mask);

/* Remember, until the mask's storage is written, that `mask` has `count` true elements at
 * `positions`. `positions` is the whole of a storage that does not read the mask, or NULL if none
 * or all are true. Does nothing if the mask is exported, or memory runs out. */
void fr_note_mask(const fr_array *mask, int64_t count, const fr_array *positions);

#endif
