/* Arrays: what they are, Python-style numbers, and getting at their elements. */
#ifndef FERRULE_ARRAY_H
#define FERRULE_ARRAY_H

#include "ferrule/backend.h"
#include "ferrule/scope.h"
#include "ferrule/shape.h"

/* A label for what the axes mean. It is valid at any rank and changes no result. Arrays made by the
 * *_like functions, copies and moves inherit it. */
typedef enum fr_layout {
    FR_LAYOUT_NONE,
    FR_LAYOUT_NCHW,
    FR_LAYOUT_NHWC
} fr_layout;

/* "none", "NCHW" or "NHWC"; NULL for anything else. */
FR_API const char *fr_layout_name(fr_layout layout);

typedef struct fr_description {
    fr_dtype dtype;
    fr_dims shape;
    fr_dims strides; /* in elements. When creating, none (a count of 0) stands for C order. */
    fr_layout layout;
} fr_description;

/* What follows never changes for an array, takes no lock, and is borrowed from it. NULL, which a
 * failed call returns, is described as 0-d, of FR_DEFAULT_DTYPE, with no elements and no queue. Its
 * extents and strides can still be read for any axis, and are 0. */
FR_API fr_description fr_describe(const fr_array *array);
FR_API fr_dtype fr_array_dtype(const fr_array *array);
FR_API fr_dims fr_array_shape(const fr_array *array);
FR_API fr_dims fr_array_strides(const fr_array *array);
FR_API int64_t fr_array_size(const fr_array *array);
/* In elements, from the start of the memory that it shares with its views to its first one. */
FR_API int64_t fr_array_offset(const fr_array *array);
FR_API fr_queue *fr_array_queue(const fr_array *array);
FR_API fr_memory_kind fr_array_memory_kind(const fr_array *array);
FR_API bool fr_array_is_writable(const fr_array *array);
/* Whether it is what NumPy returns as a scalar: 0-d, immutable, and aliasing nothing. */
FR_API bool fr_array_is_value(const fr_array *array);
/* Whether it is 0-d and made only from numbers, so that it goes with operands on any queue. */
FR_API bool fr_array_is_placeless(const fr_array *array);
/* Whether its elements wait for no recorded work. Its queue may still be running some. */
FR_API bool fr_array_is_computed(const fr_array *array);
/* Whether others can see its memory, so that operations on it run at their call. */
FR_API bool fr_array_is_shared(const fr_array *array);
/* `order` is FR_ORDER_C or FR_ORDER_F. */
FR_API bool fr_array_is_contiguous(const fr_array *array, fr_order order);

/* Whether both are views of one storage whose spans of bytes overlap. */
FR_API bool fr_may_share_memory(const fr_array *a, const fr_array *b);

/* For bindings: room for one pointer, at first NULL, that the array has in common with its views.
 * The library never reads it. NULL for an array that has no memory, such as a number. */
FR_API void **fr_array_tag(const fr_array *array);

/* A Python-style number. FR_KIND_BOOL and FR_KIND_SIGNED use `integer`; FR_KIND_UNSIGNED, which is
 * as much a Python int, uses its bits as a uint64_t. The others use `real` and `imag`. */
typedef struct fr_number {
    fr_kind kind;
    int64_t integer;
    double real, imag;
} fr_number;

/* A number as an operand. It is weak, as Python's are in NumPy 2: it takes the dtype of the arrays
 * beside it unless it is of a higher kind, and an integer that does not fit is FR_ERROR_OVERFLOW.
 */
FR_API fr_array *fr_weak(fr_scope *scope, fr_number number);
FR_API fr_array *fr_bool(fr_scope *scope, bool value);
FR_API fr_array *fr_int(fr_scope *scope, int64_t value);
FR_API fr_array *fr_uint(fr_scope *scope, uint64_t value);
FR_API fr_array *fr_float(fr_scope *scope, double value);
FR_API fr_array *fr_complex(fr_scope *scope, double real, double imag);

/* The element at `element` as a placeless value with a dtype of its own, like np.float32(2). */
FR_API fr_array *fr_value(fr_scope *scope, fr_dtype dtype, const void *element);

/* The dtype that these operands, weak ones included, promote to. FR_DEFAULT_DTYPE on failure. */
FR_API fr_dtype fr_result_type(fr_scope *scope, const fr_array *const *arrays, int count);

typedef enum fr_casting {
    FR_CASTING_SAME_KIND,
    FR_CASTING_NO,
    FR_CASTING_SAFE,
    FR_CASTING_UNSAFE
} fr_casting;

FR_API bool fr_casting_allows(fr_casting casting, fr_dtype from, fr_dtype to);

/* Copy the elements to `to` in C order, and wait for that. `bytes` is the room there. */
FR_API fr_status fr_to_host(fr_scope *scope, const fr_array *array, void *to, size_t bytes);

/* Read an array that has one element. After a failure *number is all zeros. */
FR_API fr_status fr_item(fr_scope *scope, const fr_array *array, fr_number *number);

/* Compute the arrays together, leave each in memory and wait for them. With a count of 0, do so for
 * everything that is pending. */
FR_API fr_status fr_sync(fr_scope *scope, const fr_array *const *arrays, int count);

/* The array on another queue: a view if that is of the same device, else a copy. */
FR_API fr_array *fr_to_device(fr_scope *scope, const fr_array *array, fr_queue *queue);

/* Let the host read and write the elements in place, and set *first to the address of the first. On
 * any device but the CPU this takes shared or host memory. Until the matching fr_unmap, operations
 * on the array's memory run at their call, and the array must stay alive. */
FR_API fr_status fr_map(fr_scope *scope, fr_array *array, void **first);
FR_API void fr_unmap(fr_array *array);

/* If the array lies in a GPU's device memory, move that to shared memory, for all its views, so
 * that it can be mapped. Results made from it still go to device memory. */
FR_API fr_status fr_make_mappable(fr_scope *scope, const fr_array *array);

/* As fr_map, for the device's own handle, for any kind of memory. Work on the array has been
 * started on its queue, but may not have finished. */
FR_API fr_status fr_export(fr_scope *scope, fr_array *array, fr_buffer *first);
FR_API void fr_unexport(fr_array *array);

/* Say that another library may work on an exported or wrapped array from streams of its own. For as
 * long as it can see that memory, and once at the end, each use waits for the whole device first.
 * So both libraries' operations take effect in the order of their calls. Only CUDA needs this. */
FR_API void fr_expect_other_streams(const fr_array *array);

#endif
