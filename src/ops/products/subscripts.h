/* The subscripts of einsum, and the order in which to contract its operands. */
#ifndef FR_OPS_PRODUCTS_SUBSCRIPTS_H
#define FR_OPS_PRODUCTS_SUBSCRIPTS_H

#include "ops/common/call.h"

enum {
    FR_MOST_LABELS = 64,
    FR_MOST_EINSUM_OPERANDS = 64
};

/* A label is a number that stands for a letter, or for one of the axes of "...". Bit k is label k.
 */
typedef uint64_t fr_label_set;

static inline fr_label_set fr_only_label(int label)
{
    return (fr_label_set)1 << label;
}

/* The label of each axis of an array. */
typedef struct fr_labels {
    int count;
    int8_t items[FR_MOST_LABELS];
    fr_label_set set; /* without those along which the array is broadcast */
} fr_labels;

typedef struct fr_equation {
    int count; /* of the operands */
    fr_labels operands[FR_MOST_EINSUM_OPERANDS], result;
    int64_t extents[FR_MOST_LABELS];
} fr_equation;

/* Read `text`, and check it against the operands' shapes. */
bool fr_read_equation(fr_scope *scope, const char *text, const fr_array *const *operands, int count,
                      fr_equation *equation);

/* Fill `path` with the pairs that fr_einsum_along takes. */
void fr_plan_contractions(const fr_equation *equation, int *path);

#endif
