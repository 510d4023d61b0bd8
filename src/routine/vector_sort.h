/* Sorting unsigned words with AVX-512. */
#ifndef FR_ROUTINE_VECTOR_SORT_H
#define FR_ROUTINE_VECTOR_SORT_H

#include <stdbool.h>
#include <stdint.h>

/* Like fr_sort_words. Returns false, and does nothing, unless fr_has_vector_sort(). */
bool fr_sort_words_with_vectors(uint64_t *words, uint64_t *spare, int64_t count);

/* Whether this process uses AVX-512. */
bool fr_has_vector_sort(void);

#endif
