/* Arrays and storages. An array is a view (dtype, offset, shape and strides) of a storage, and the
 * storage's current version is a node. `x` and `x[::2]` share a storage; `x.copy()` has a storage
 * of its own, which may share the node until either is written. */
#ifndef FR_GRAPH_ARRAY_H
#define FR_GRAPH_ARRAY_H

#include "core/scalar.h"
#include "graph/node.h"

/* What the views of one array share. A write through any view gives the storage a new version. */
typedef struct fr_storage {
    fr_node *version; /* read it by fr_version_of */
    int64_t use;      /* where graph/uses.h last listed it */
    int64_t views;    /* how many arrays refer to it */
    int64_t exports;  /* how many pointers to its memory are held outside the library */
    fr_memory_kind kind;
    void *tag; /* see fr_array_tag */

    /* For a caller's memory, which counts as one export: see fr_claim_when. */
    bool (*is_abandoned)(void *context);
    void *context;
} fr_storage;

enum {
    FR_ARRAY_READ_ONLY = 1,
    FR_ARRAY_VALUE = 2,    /* what NumPy returns as a scalar: 0-d, immutable, aliasing nothing */
    FR_ARRAY_WEAK = 4,     /* a Python scalar, which takes its dtype from the other operands */
    FR_ARRAY_PLACELESS = 8 /* 0-d and made only from Python scalars, so it goes with any queue */
};

struct fr_array {
    fr_storage *storage; /* NULL for a constant, whose every element is `constant` */
    fr_scalar constant;
    fr_queue *queue;
    fr_dtype dtype;
    fr_memory_kind kind;
    unsigned flags;
    int layout_tag; /* an fr_layout */
    int rank;
    int64_t offset; /* like the strides, in elements of `dtype` */
    int64_t *shape;
    int64_t *strides;
    int room; /* how many axes `shape` and `strides` were allocated for */

    /* For ops/, which owns arrays. These start as 0. */
    int64_t retains;
    fr_scope *scope;
    fr_array *older, *newer;
};

/* A new view of the same storage or constant, with the flags and placement of `array`. The caller
 * fills in its shape and strides, and may move its offset. NULL if out of memory.
 * A view may change the dtype, with offset and strides counted in the new one, unless `array` is a
 * constant. */
fr_array *fr_array_view(const fr_array *array, int rank);

/* A read-only 0-d constant. NULL if out of memory. */
fr_array *fr_array_constant(fr_queue *queue, fr_dtype dtype, fr_scalar value);

/* An array with a new storage, which takes over the caller's hold on `version`, even on failure.
 * The caller fills in its shape and strides. NULL if out of memory. */
fr_array *fr_array_of_node(fr_node *version, fr_queue *queue, int rank);

void fr_array_free(fr_array *array);

/* The number of elements. */
int64_t fr_array_count(const fr_array *array);

static inline fr_view fr_array_elements(const fr_array *array)
{
    return (fr_view){array->dtype, array->rank, array->offset, array->shape, array->strides};
}

/* If the storage wraps a caller's memory that the caller has since abandoned, make that memory the
 * library's own, so that work on it can be lazy. Returns whether it did. */
bool fr_storage_claim(fr_storage *storage);

/* Whether code outside the library can read or write the array's memory at any time. */
static inline bool fr_array_is_exported(const fr_array *array)
{
    return array->storage && array->storage->exports > 0 && !fr_storage_claim(array->storage);
}

/* Whether the storage's elements can be changed with no new version, as nothing counts on them to
 * stay. An exported storage keeps one version, which is memory. */
static inline bool fr_can_write_directly(const fr_storage *storage)
{
    const fr_node *version = storage->version;
    return storage->exports > 0 ||
           (!fr_node_is_pending(version) && version->holders == 1 && !version->readers);
}

/* Give the storage a new version, taking over the caller's hold on it. */
void fr_storage_replace(fr_storage *storage, fr_node *version);

#endif
