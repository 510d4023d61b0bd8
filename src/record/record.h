/* The primitives that every public operation is made of.
 *
 * Callers have checked the arguments: placement, dtypes, shapes, that a target can be written.
 * Arrays are borrowed, and may be temporary structs on the caller's stack. Any extent may be 0.
 * A function that returns an array returns a new one, with no flags but READ_ONLY on a constant, or
 * NULL with *error filled. Each may run the operation at the call, or earlier pending work. */
#ifndef FR_RECORD_RECORD_H
#define FR_RECORD_RECORD_H

#include "algorithms/routine.h"
#include "graph/uses.h"

/* The array to make. Its size in bytes is known not to overflow. */
typedef struct fr_result {
    fr_queue *queue;
    fr_memory_kind kind;
    fr_dtype dtype;
    int rank;
    const int64_t *shape;
    const int8_t *order;     /* the axes from slowest to fastest in memory; NULL for C order */
    bool is_value;           /* 0-d and never to be written, so it may come back as a constant */
    bool is_reduction_input; /* the next call reduces it, and it may be too large ever to store */
} fr_result;

/* An array whose memory is allocated but not set. */
fr_array *fr_record_empty(const fr_result *result, fr_error *error);

/* A result that `is_value`, and whose element the host knows. */
fr_array *fr_record_value(const fr_result *result, fr_scalar element, fr_error *error);

/* The int64 array 0, 1, 2, ... in memory order. */
fr_array *fr_record_count(const fr_result *result, fr_error *error);

/* op(operands...). They have the dtypes that fr_op_resolve gives, and broadcast to the result. */
fr_array *fr_record_map(const fr_result *result, fr_op op, const fr_array *const *operands,
                        fr_error *error);

/* `source`, broadcast to the result and converted to its dtype: a cast, a copy, or with a constant
 * a fill. A plain copy of a whole storage moves nothing until one side is written. */
fr_array *fr_record_convert(const fr_result *result, const fr_array *source, fr_error *error);

typedef enum fr_reduction {
    FR_REDUCE_FOLD,  /* fold with the operation */
    FR_REDUCE_FIND,  /* the int64 index of the first maximum or minimum, or of the first NaN */
    FR_REDUCE_SERIAL /* fold each column without chunks, as there are results enough for a device */
} fr_reduction;

/* Reduce `source` along the axes whose bits are set in `axes`; FR_REDUCE_FIND takes just one, which
 * is not empty. A fold keeps the dtype. The result's shape is that of `source`, with or without the
 * reduced axes as 1s; its `order` is ignored, as it keeps the order of `source`. */
fr_array *fr_record_reduce(const fr_result *result, fr_reduction reduction, fr_op op,
                           const fr_array *source, uint32_t axes, fr_error *error);

/* `pieces`, of the result's dtype and rank, end to end along `axis`. */
fr_array *fr_record_concat(const fr_result *result, const fr_array *const *pieces, int64_t count,
                           int axis, fr_error *error);

/* One index array of a gather. */
typedef struct fr_gather_axis {
    const fr_array *indices; /* int64, broadcast to the result, each in [0, extent) */
    int64_t extent;
    int64_t stride; /* of the source, for each step of the index */
} fr_gather_axis;

/* result[i] = the element of `source` at i, moved by indices[i] * stride for each of the `axes`.
 * `source` has the result's dtype and shape, with strides of 0 where only the indices move. */
fr_array *fr_record_gather(const fr_result *result, const fr_array *source,
                           const fr_gather_axis *axes, int count, fr_error *error);

/* The matrix products of `a` (batch..., m, k) and `b` (batch..., k, n), which have one dtype and
 * the result's batch shape. The result is in C order; its dtype is that of the sums, and k > 0.
 * `options` are the FR_GEMM_ flags of gemm/gemm.h. */
fr_array *fr_record_product(const fr_result *result, const fr_array *a, const fr_array *b,
                            unsigned options, fr_error *error);

/* target[...] = value, which has the same dtype and broadcasts to it. They may overlap. */
fr_status fr_record_write(const fr_array *target, const fr_array *value, fr_error *error);

/* Likewise for the one element at `offset` in the target's storage. */
fr_status fr_write_element(const fr_array *target, int64_t offset, const fr_scalar *element,
                           fr_error *error);

/* Run `routine` on the operands, to make the result. */
fr_array *fr_record_routine(const fr_result *result, const fr_routine *routine,
                            const int64_t parameters[FR_ROUTINE_PARAMETERS],
                            const fr_array *const *operands, int count, fr_error *error);

/* Run `routine` with `target` as its result, which it may read, and change in part: a scatter. */
fr_status fr_record_routine_into(const fr_array *target, const fr_routine *routine,
                                 const int64_t parameters[FR_ROUTINE_PARAMETERS],
                                 const fr_array *const *operands, int count, fr_error *error);

#endif
