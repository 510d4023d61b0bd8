/* Sorting unsigned words on one thread: quickest when they fit in its cache. */
#ifndef FR_ALGORITHMS_SORT_WORD_SORT_H
#define FR_ALGORITHMS_SORT_WORD_SORT_H

#include <stdint.h>

/* Sort `count` words, with as many in `spare` to work in. */
void fr_sort_words(uint64_t *words, uint64_t *spare, int64_t count);

/* The places from `start` up to `end`. */
typedef struct fr_place_range {
    int64_t start, end;
} fr_place_range;

/* Likewise, but only the `wanted` places need get their words, with none greater before them and
 * none less after. */
void fr_select_words(uint64_t *words, uint64_t *spare, int64_t count, fr_place_range wanted);

typedef struct fr_word_range {
    uint64_t least, greatest;
} fr_word_range;

/* For words of 4 or 8 bytes. Inlined, it takes the caller's instruction set. Requires count > 0. */
__attribute__((always_inline)) static inline fr_word_range
fr_range_of_sized_words(const void *words, int64_t count, int size)
{
    uint64_t least = UINT64_MAX, greatest = 0;
    uint32_t narrow_least = UINT32_MAX, narrow_greatest = 0;
    for (const uint64_t *wide = words; size == 8 && count > 0; count--, wide++) {
        least = *wide < least ? *wide : least;
        greatest = *wide > greatest ? *wide : greatest;
    }
    for (const uint32_t *narrow = words; size == 4 && count > 0; count--, narrow++) {
        narrow_least = *narrow < narrow_least ? *narrow : narrow_least;
        narrow_greatest = *narrow > narrow_greatest ? *narrow : narrow_greatest;
    }
    return size == 8 ? (fr_word_range){least, greatest}
                     : (fr_word_range){narrow_least, narrow_greatest};
}

/* Likewise: how many words are at most `bound`, which must fit in one. Requires count < 2^32. */
__attribute__((always_inline)) static inline int64_t
fr_count_sized_words(const void *words, int64_t count, uint64_t bound, int size)
{
    uint64_t found = 0;
    uint32_t narrow_found = 0;
    for (const uint64_t *wide = words; size == 8 && count > 0; count--)
        found += *wide++ <= bound;
    for (const uint32_t *narrow = words; size == 4 && count > 0; count--)
        narrow_found += *narrow++ <= (uint32_t)bound;
    return (int64_t)(found + narrow_found);
}

static inline fr_word_range fr_range_of_words(const uint64_t *words, int64_t count)
{
    return fr_range_of_sized_words(words, count, sizeof *words);
}

/* The least right shift that makes greatest - least fit in `bits` bits. */
int fr_shift_to_fit(fr_word_range range, int bits);

/* The bits needed to write `word`. */
static inline int fr_bit_length(uint64_t word)
{
    return word == 0 ? 0 : 64 - __builtin_clzll(word);
}

#endif
