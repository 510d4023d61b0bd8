/* Small reductions and sums of products with no plan (record/direct.h), in the order that
 * lower/terms.c gives a kernel. */
#ifndef FR_RECORD_DIRECT_FOLD_H
#define FR_RECORD_DIRECT_FOLD_H

#include "record/record.h"

/* For an unpublished reduction whose source is in host memory. */
bool fr_suits_direct_fold(const fr_node *node);
void fr_fold_directly(const fr_node *node, char *to);

/* Whether fr_record_direct_dots gains on the reduction along the last axis of `terms`, which are
 * the products of `a` and `b`. */
bool fr_suits_direct_dots(const fr_result *terms, const fr_array *a, const fr_array *b);

/* That reduction, in C order. */
fr_array *fr_record_direct_dots(const fr_result *sums, const fr_result *terms, const fr_array *a,
                                const fr_array *b, fr_error *error);

#endif
