/* The steps of vector_sort.c with AVX-512. The network is bitonic. */
#include "algorithms/sort/vector_sort.h"

#ifdef __x86_64__

#include "core/arithmetic.h"

#include <immintrin.h>

#define WITH_VECTORS __attribute__((target("avx512f,popcnt")))
#define INLINED WITH_VECTORS __attribute__((always_inline)) static inline
#define UNROLLED _Pragma("GCC unroll 16")

#define JOIN(a, b) JOIN_AS_IS(a, b)
#define JOIN_AS_IS(a, b) a##b

enum {
    MOST_VECTORS = 16,
    SPLIT_VECTORS = 4, /* at once: stores to one part follow each other, and so can merge */
    /* a ^ b ^ c, which for two words and the lesser is the greater. On Intel's processors it does
     * not compete with shuffles for a port, as a maximum does. */
    THE_OTHER = 0x96
};

/* Each 32 bits get those of the place that differs from theirs by `flip`. */
INLINED __m512i swapped(__m512i words, int flip)
{
    if (flip == 1)
        return _mm512_shuffle_epi32(words, _MM_PERM_CDAB);
    if (flip == 2)
        return _mm512_shuffle_epi32(words, _MM_PERM_BADC);
    if (flip == 3)
        return _mm512_shuffle_epi32(words, _MM_PERM_ABCD);
    __m512i places = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    return _mm512_permutexvar_epi32(places ^ _mm512_set1_epi32(flip), words);
}

/* A vector's words, rearranged for the two parts of a split. */
typedef struct parted {
    __m512i lows_first, highs_last;
    int64_t lows;
} parted;

INLINED parted part_32(__m512i words, __mmask16 low)
{
    return (parted){_mm512_mask_compress_epi32(words, low, words),
                    swapped(_mm512_mask_compress_epi32(words, (__mmask16)~low, words), 15),
                    __builtin_popcount(low)};
}

/* For each mask of 8 lanes: those that are in it and then the others, at 4 bits each. */
static uint32_t lanes_by_part[256];

__attribute__((constructor)) static void list_lanes_by_part(void)
{
    for (unsigned low = 0; low < FR_COUNT_OF(lanes_by_part); low++) {
        int next[] = {__builtin_popcount(low), 0};
        for (unsigned lane = 0; lane < 8; lane++)
            lanes_by_part[low] |= lane << 4 * next[low >> lane & 1]++;
    }
}

INLINED parted part_64(__m512i words, __mmask8 low)
{
    __m512i lanes = _mm512_srlv_epi64(_mm512_set1_epi32((int)lanes_by_part[low]),
                                      _mm512_setr_epi64(0, 4, 8, 12, 16, 20, 24, 28));
    words = _mm512_permutexvar_epi64(lanes, words);
    return (parted){words, words, __builtin_popcount(low)};
}

#define BITS 32
#define LANES 16
#include "algorithms/sort/avx512_steps.h"

#define BITS 64
#define LANES 8
#include "algorithms/sort/avx512_steps.h"

#endif
