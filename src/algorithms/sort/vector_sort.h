/* Sorting unsigned words with AVX2 or AVX-512. */
#ifndef FR_ALGORITHMS_SORT_VECTOR_SORT_H
#define FR_ALGORITHMS_SORT_VECTOR_SORT_H

#include "algorithms/sort/word_sort.h"

#include <stdbool.h>

/* Whether this process uses either. */
bool fr_has_vector_sort(void);

/* Like fr_select_words. Requires fr_has_vector_sort(). */
void fr_select_words_with_vectors(uint64_t *words, uint64_t *spare, int64_t count,
                                  fr_place_range wanted);

/* Likewise for words of 4 bytes. */
void fr_select_narrow_words(uint32_t *words, uint32_t *spare, int64_t count, fr_place_range wanted);

/* The steps of a quicksort, for one instruction set and one size of word. */
typedef struct fr_quicksort_steps {
    int64_t word_size; /* in bytes */
    int64_t few;       /* the most words that fit in the registers */

    /* Sort at most `few` words. `to` may be `from`. May refuse, with `to` unchanged, if they are
     * spread over more than a quarter of all words. */
    bool (*sort_few)(void *to, const void *from, int64_t count);

    /* A guess at the median of more than `few` words. */
    uint64_t (*pivot)(const void *words, int64_t count);

    /* Copy the words that are at most `bound` first, then the rest. Returns how many are first. */
    int64_t (*split)(void *to, const void *from, int64_t count, uint64_t bound);

    /* What `split` would return. */
    int64_t (*count_lows)(const void *words, int64_t count, uint64_t bound);

    /* Requires count > 0. */
    fr_word_range (*range_of)(const void *words, int64_t count);
} fr_quicksort_steps;

/* This process's, for words of 4 or 8 bytes. NULL unless fr_has_vector_sort(). */
const fr_quicksort_steps *fr_quicksort_steps_for(int word_size);

extern const fr_quicksort_steps fr_avx2_steps_32, fr_avx2_steps_64;
extern const fr_quicksort_steps fr_avx512_steps_32, fr_avx512_steps_64;

#endif
