/* Making arrays. They go on the scope's queue, in its kind of memory, unless they have a prototype.
 * FR_DEFAULT_DTYPE is float64, or float32 on a device without it, or follows the values given. */
#ifndef FERRULE_CREATION_H
#define FERRULE_CREATION_H

#include "ferrule/array.h"

/* A copy of host memory that holds the elements in C order. */
FR_API fr_array *fr_from_host(fr_scope *scope, const void *data, fr_dtype dtype, fr_dims shape);

/* A copy of host memory with any strides, in bytes, and any alignment. `order` is the result's. */
FR_API fr_array *fr_from_host_strided(fr_scope *scope, const void *first, fr_dtype dtype,
                                      fr_dims shape, fr_dims byte_strides, fr_order order);

/* A caller's memory, of the scope's device and kind. On the CPU the handle is an address. */
typedef struct fr_foreign_memory {
    fr_buffer first; /* the first element */
    bool is_read_only;
    void (*release)(void *context); /* may be NULL; called once when the memory is no longer used */
    void *context;
} fr_foreign_memory;

/* An array over a caller's memory, with no copy. Operations on it run at their call. On failure
 * `release` has been called. */
FR_API fr_array *fr_wrap(fr_scope *scope, const fr_description *description,
                         const fr_foreign_memory *memory);

/* Let an array from fr_wrap, on the CPU, fuse from the time when is_abandoned(context) is first
 * true: when nothing else can reach its memory any more, which must then be writable. The library
 * asks before each use, from any thread and with its lock held, until it calls `release`. */
FR_API void fr_claim_when(const fr_array *array, bool (*is_abandoned)(void *context),
                          void *context);

/* An uninitialised array with any strides. With an `allocator`, it stays in memory from that, and
 * operations on it run at their call. The memory goes back when the array and its views have gone.
 */
FR_API fr_array *fr_allocate(fr_scope *scope, const fr_description *description,
                             const fr_allocator *allocator);

/* An array in the given order, holding `fill` broadcast to it, or nothing yet if `fill` is NULL. A
 * weak number that does not fit the dtype is an error. */
FR_API fr_array *fr_create(fr_scope *scope, fr_dtype dtype, fr_dims shape, fr_order order,
                           const fr_array *fill);
/* Likewise, without the cost of making a number an array. */
FR_API fr_array *fr_create_of_number(fr_scope *scope, fr_dtype dtype, fr_dims shape, fr_order order,
                                     const fr_number *fill);

/* The same in C order. */
FR_API fr_array *fr_empty(fr_scope *scope, fr_dtype dtype, fr_dims shape);
FR_API fr_array *fr_zeros(fr_scope *scope, fr_dtype dtype, fr_dims shape);
FR_API fr_array *fr_ones(fr_scope *scope, fr_dtype dtype, fr_dims shape);
FR_API fr_array *fr_full(fr_scope *scope, fr_dtype dtype, fr_dims shape, const fr_array *fill);

/* What is to differ from a prototype. Members left 0 are inherited. */
typedef struct fr_overrides {
    const fr_dtype *dtype;
    const fr_dims *shape;
    fr_queue *queue;
    const fr_memory_kind *kind;
    const fr_layout *layout;
    fr_order order;
} fr_overrides;

/* Arrays with the prototype's dtype, shape, placement, layout tag and order of axes. `overrides`
 * may be NULL. */
FR_API fr_array *fr_empty_like(fr_scope *scope, const fr_array *prototype,
                               const fr_overrides *overrides);
FR_API fr_array *fr_zeros_like(fr_scope *scope, const fr_array *prototype,
                               const fr_overrides *overrides);
FR_API fr_array *fr_ones_like(fr_scope *scope, const fr_array *prototype,
                              const fr_overrides *overrides);
FR_API fr_array *fr_full_like(fr_scope *scope, const fr_array *prototype, const fr_array *fill,
                              const fr_overrides *overrides);

/* A writable copy, which may differ in all but shape; another queue may be another device's. This
 * is NumPy's array(source, ...): it makes a 0-d array of a value or a number. */
FR_API fr_array *fr_copy_as(fr_scope *scope, const fr_array *source, const fr_overrides *overrides);
FR_API fr_array *fr_copy(fr_scope *scope, const fr_array *source);

/* start, start + step, ... up to but without `stop`. The three are real 0-d arrays or numbers. */
FR_API fr_array *fr_arange(fr_scope *scope, const fr_array *start, const fr_array *stop,
                           const fr_array *step, fr_dtype dtype);

/* 0, 1, ... count - 1, converted from int64 as by fr_astype. `dtype` may be FR_DEFAULT_DTYPE. It is
 * the usual fr_arange, without the cost of making its three numbers arrays. */
FR_API fr_array *fr_iota(fr_scope *scope, int64_t count, fr_dtype dtype);

/* `count` evenly spaced values along a new first axis. `start` and `stop` are numbers or arrays. */
FR_API fr_array *fr_linspace(fr_scope *scope, const fr_array *start, const fr_array *stop,
                             int64_t count, bool with_endpoint, fr_dtype dtype);

/* Ones on a diagonal, which counts up from the main one, and zeros elsewhere. */
FR_API fr_array *fr_eye(fr_scope *scope, int64_t rows, int64_t columns, int64_t diagonal,
                        fr_dtype dtype, fr_order order);

#endif
