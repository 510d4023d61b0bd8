/* Sorting unsigned words with AVX-512. */
#ifndef FR_ROUTINE_VECTOR_SORT_H
#define FR_ROUTINE_VECTOR_SORT_H

#include <stdbool.h>
#include <stdint.h>

/* Like fr_sort_words. Returns false, and does nothing, if this process does not use AVX-512. */
bool fr_sort_words_with_vectors(uint64_t *words, uint64_t *spare, int64_t count);

bool fr_has_vector_sort(void);

#endif
