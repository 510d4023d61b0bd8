/* The steps that all the primitives share. To record an operation: find its result's space, take
 * each operand as an input over that space, make an unpublished node, connect the inputs as its
 * edges, and submit the node. */
#ifndef FR_RECORD_INPUT_H
#define FR_RECORD_INPUT_H

#include "record/record.h"

/* The iteration space of an operation: an array's axes in memory order, without those of length 1.
 * For a Fortran-ordered array of shape (3, 1, 5), `axes` is {2, 0} and `shape` is {5, 3}. */
typedef struct fr_space {
    int rank;
    int array_rank;
    int64_t count;
    int8_t axes[FR_MAX_RANK];
    int64_t shape[FR_MAX_RANK];
} fr_space;

/* An operand, as a view of its storage's current version. The view's shape and strides may point
 * into the array, the space or this struct, so all must outlive it. */
typedef struct fr_input {
    fr_node *source; /* NULL for a constant */
    fr_scalar constant;
    bool is_exported;
    fr_view view;
    int64_t strides[FR_MAX_RANK];
} fr_input;

/* The space of a result, in its memory order. */
void fr_space_of(fr_space *space, const fr_result *result);

/* Take `array`, with its own axes, as an input for work on `queue`. */
fr_status fr_input_of(fr_input *input, const fr_array *array, fr_queue *queue, fr_error *error);

/* As fr_input_of, but with the array broadcast to `space`, and its axes in that order. */
fr_status fr_input_over(fr_input *input, const fr_array *array, fr_space *space, fr_queue *queue,
                        fr_error *error);

/* An unpublished node for `result`, with the shape of `space`. Its edges have room for `extra_axes`
 * more axes than that. NULL, with *error filled, if out of memory. */
fr_node *fr_result_node(fr_node_kind kind, const fr_result *result, const fr_space *space,
                        int edge_count, int extra_axes, fr_error *error);

/* Make `input` edge number `edge` of an unpublished node. */
void fr_connect(fr_node *node, int edge, const fr_input *input);

/* Whether a node is small work for the CPU, on sources that are in memory. */
bool fr_is_small_and_ready(const fr_node *node);

/* Evaluate a published node now if it touches exported memory, if fusing is off, or if `is_small`.
 * The input of a reduction always stays pending. */
fr_status fr_run_if_due(fr_node *node, bool is_small, fr_error *error);

/* Publish a node as the storage's next version, and run it if it is due. Its edge 0 views the part
 * that changes, of whichever version is the latest. After a failure the storage is as it was. */
fr_status fr_submit_update(fr_storage *storage, fr_node *node, fr_error *error);

/* Publish a node, or compute it with no plan if that is quicker (record/direct.h). Returns the
 * node, which the caller holds; or frees it and returns NULL. */
fr_node *fr_publish_or_run(fr_node *node, fr_error *error);

/* Likewise, and then run it if it is due. A NULL node gives NULL. */
fr_node *fr_submit(fr_node *node, fr_error *error);

/* Submit an unpublished node, and wrap it in the array `result`. A NULL node gives NULL. */
fr_array *fr_submit_result(fr_node *node, const fr_result *result, fr_error *error);

/* The strides of a packed array with the shape and the order of `result`. */
void fr_result_strides(const fr_result *result, int64_t *strides);

/* The array `result`, which takes over the caller's hold on `node`. A NULL node gives NULL. */
fr_array *fr_result_array(const fr_result *result, fr_node *node, fr_error *error);

/* A node with the elements of `input`, packed and converted to the result's dtype. The caller holds
 * it. With `may_share`, it can be the input's own source, if that has exactly those elements. */
fr_node *fr_converted(const fr_result *result, const fr_space *space, fr_input *input,
                      bool may_share, fr_error *error);

#endif
