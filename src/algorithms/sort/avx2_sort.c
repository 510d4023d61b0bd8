/* The steps of vector_sort.c with AVX2. Each function is inlined for a constant `size`, that of a
 * word in bytes: 4 or 8.
 *
 * AVX2 has no minimum of 64-bit integers, but it has one of doubles, and positive doubles are in
 * the order of their bits. So the network moves wide words into the range of those, and back. */
#include "algorithms/sort/vector_sort.h"

#ifdef __x86_64__

#include "core/arithmetic.h"

#include <immintrin.h>
#include <string.h>

#define WITH_VECTORS __attribute__((target("avx2,popcnt")))
#define INLINED WITH_VECTORS __attribute__((always_inline)) static inline
#define UNROLLED _Pragma("GCC unroll 16")

enum {
    VECTOR = 32, /* bytes */
    MOST_VECTORS = 16,
    /* The upper halves of the least normal double, and of infinity. Subnormal numbers are no use,
     * since another library may have told the processor to take them for zero. */
    LEAST_NORMAL = 0x00100000,
    INFINITE = 0x7FF00000
};

static inline uint64_t word_at(const void *words, int64_t place, int size)
{
    return size == 8 ? ((const uint64_t *)words)[place] : ((const uint32_t *)words)[place];
}

INLINED __m256i in_every_lane(uint64_t word, int size)
{
    return size == 8 ? _mm256_set1_epi64x((int64_t)word) : _mm256_set1_epi32((int)word);
}

/* ---- The network ---- */

/* Each byte gets that of the place which differs from its own in the bits of `flip`. */
INLINED __m256i swapped(__m256i words, int flip)
{
    switch (flip) {
    case 4:
        return _mm256_shuffle_epi32(words, _MM_SHUFFLE(2, 3, 0, 1));
    case 8:
        return _mm256_shuffle_epi32(words, _MM_SHUFFLE(1, 0, 3, 2));
    case 12:
        return _mm256_shuffle_epi32(words, _MM_SHUFFLE(0, 1, 2, 3));
    case 16:
        return _mm256_permute2x128_si256(words, words, 1);
    case 24:
        return _mm256_permute4x64_epi64(words, _MM_SHUFFLE(0, 1, 2, 3));
    default:
        return _mm256_permutevar8x32_epi32(words, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0));
    }
}

/* Of each pair of places that `flip` swaps, the lower from `low` and the upper from `high`. */
INLINED __m256i interleaved(__m256i low, __m256i high, int flip)
{
    if (flip >= 16)
        return _mm256_blend_epi32(low, high, 0xF0);
    return flip >= 8 ? _mm256_blend_epi32(low, high, 0xCC) : _mm256_blend_epi32(low, high, 0xAA);
}

INLINED void order_vectors(__m256i *low, __m256i *high, int size)
{
    __m256i a = *low, b = *high;
    *low = size == 8 ? (__m256i)_mm256_min_pd((__m256d)a, (__m256d)b) : _mm256_min_epu32(a, b);
    *high = size == 8 ? (__m256i)_mm256_max_pd((__m256d)a, (__m256d)b) : _mm256_max_epu32(a, b);
}

/* Sort each lane down through the vectors, by Batcher's odd-even merges. */
INLINED void sort_columns(__m256i *vectors, int count, int size)
{
    UNROLLED
    for (int level = 0; level < 4; level++) {
        UNROLLED
        for (int step = 0; step <= level; step++) {
            int run = 1 << level, distance = run >> step;
            UNROLLED
            for (int i = 0; i < MOST_VECTORS; i++)
                if (i + distance < count && (i ^ (i + distance)) < 2 * run &&
                    !(i & distance) == (step == 0))
                    order_vectors(&vectors[i], &vectors[i + distance], size);
        }
    }
}

/* A bitonic merge of each two sorted runs of columns, `run` bytes wide. The first step pairs words
 * in mirror image. Words are in order by column first, so most steps need no shuffle. */
INLINED void merge_columns(__m256i *vectors, int count, int run, int size)
{
    int mirror = 2 * run - size;
    UNROLLED
    for (int i = 0; i < count / 2; i++) {
        __m256i low = vectors[i], high = swapped(vectors[count - 1 - i], mirror);
        order_vectors(&low, &high, size);
        vectors[i] = interleaved(low, high, mirror);
        vectors[count - 1 - i] = swapped(interleaved(high, low, mirror), mirror);
    }
    UNROLLED
    for (int flip = 8; flip >= 4; flip -= 4) {
        UNROLLED
        for (int i = 0; i < count; i++) {
            if (flip < size || flip >= run)
                continue;
            __m256i low = vectors[i], high = swapped(low, flip);
            order_vectors(&low, &high, size);
            vectors[i] = interleaved(low, high, flip);
        }
    }
    UNROLLED
    for (int level = 3; level >= 0; level--) {
        UNROLLED
        for (int i = 0; i < count; i++)
            if (!(i >> level & 1) && i + (1 << level) < count)
                order_vectors(&vectors[i], &vectors[i + (1 << level)], size);
    }
}

/* Transpose each square of words. */
INLINED void transpose(__m256i *vectors, int count, int size)
{
    UNROLLED
    for (int level = 0; level < 3; level++) {
        int distance = 1 << level, flip = size << level;
        UNROLLED
        for (int i = 0; i < count; i++) {
            if (flip >= VECTOR || (i & distance))
                continue;
            __m256i upper = vectors[i], lower = vectors[i + distance];
            vectors[i] = interleaved(upper, swapped(lower, flip), flip);
            vectors[i + distance] = interleaved(swapped(upper, flip), lower, flip);
        }
    }
}

/* Find what to add to wide words to make them normal positive doubles. False if they lie too far
 * apart. */
INLINED bool find_shift(const __m256i *vectors, int count, __m256i *shift)
{
    __m256i least = vectors[0], greatest = vectors[0];
    UNROLLED
    for (int i = 1; i < count; i++) {
        least = _mm256_min_epu32(least, vectors[i]);
        greatest = _mm256_max_epu32(greatest, vectors[i]);
    }
    UNROLLED
    for (int flip = 16; flip >= 8; flip -= 8) {
        least = _mm256_min_epu32(least, swapped(least, flip));
        greatest = _mm256_max_epu32(greatest, swapped(greatest, flip));
    }
    uint32_t least_upper_half = (uint32_t)_mm256_extract_epi32(least, 1);
    *shift = in_every_lane((uint64_t)(LEAST_NORMAL - least_upper_half) << 32, 8);
    return (uint32_t)_mm256_extract_epi32(greatest, 1) - least_upper_half < INFINITE - LEAST_NORMAL;
}

/* All ones in the bytes of vector `i` that come at or after byte `end`. */
INLINED __m256i beyond(int64_t end, int i)
{
    __m256i places = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
    return _mm256_cmpgt_epi32(places, _mm256_set1_epi32((int)end - i * VECTOR - 1));
}

/* Sort `bytes` of words in `count` vectors, which must be at least as many as one has lanes. */
INLINED bool sort_in_registers(void *to, const char *from, int64_t bytes, int count, int size)
{
    __m256i vectors[MOST_VECTORS], sorted[MOST_VECTORS], shift = _mm256_setzero_si256();
    __m256i first = in_every_lane(word_at(from, 0, size), size);
    UNROLLED
    for (int i = 0; i < count; i++) {
        __m256i is_spare = beyond(bytes, i);
        const int *address = (const int *)(from + fr_smaller(i * VECTOR, bytes - size));
        vectors[i] = _mm256_maskload_epi32(address, ~is_spare) | (first & is_spare);
    }
    if (size == 8 && !find_shift(vectors, count, &shift))
        return false;
    __m256i last = in_every_lane(size == 8 ? (uint64_t)INFINITE << 32 : UINT32_MAX, size);
    UNROLLED
    for (int i = 0; i < count; i++)
        vectors[i] =
            _mm256_blendv_epi8(_mm256_add_epi64(vectors[i], shift), last, beyond(bytes, i));

    sort_columns(vectors, count, size);
    UNROLLED
    for (int level = 0; level < 3; level++)
        if (size << level < VECTOR)
            merge_columns(vectors, count, size << level, size);
    transpose(vectors, count, size);

    /* A masked store is slow on AMD's processors. */
    int lanes = VECTOR / size;
    UNROLLED
    for (int i = 0; i < count; i++)
        sorted[i % lanes * (count / lanes) + i / lanes] = _mm256_sub_epi64(vectors[i], shift);
    memcpy(to, sorted, (size_t)bytes);
    return true;
}

INLINED bool sort_few(void *to, const void *from, int64_t count, int size)
{
    int64_t bytes = count * size;
    if (size == 8 && bytes <= 4 * VECTOR)
        return sort_in_registers(to, from, bytes, 4, size);
    if (bytes <= 8 * VECTOR)
        return sort_in_registers(to, from, bytes, 8, size);
    return sort_in_registers(to, from, bytes, MOST_VECTORS, size);
}

/* ---- Splitting ---- */

static inline uint64_t median_of_three(uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t low = a < b ? a : b, high = a < b ? b : a;
    uint64_t capped = high < c ? high : c;
    return low < capped ? capped : low;
}

/* The median of three medians of three. */
INLINED uint64_t pivot(const void *words, int64_t count, int size)
{
    int64_t gap = count / 9;
    uint64_t medians[3];
    UNROLLED
    for (int64_t i = 0; i < 3; i++) {
        int64_t place = gap / 2 + i * gap;
        medians[i] =
            median_of_three(word_at(words, place, size), word_at(words, place + 3 * gap, size),
                            word_at(words, place + 6 * gap, size));
    }
    return median_of_three(medians[0], medians[1], medians[2]);
}

/* For each mask of 8 narrow lanes: those that are not in it, and then those that are. A wide word
 * is two such lanes. */
static _Alignas(VECTOR) int32_t lanes_by_part[256][8];

__attribute__((constructor)) static void list_lanes_by_part(void)
{
    for (unsigned high = 0; high < FR_COUNT_OF(lanes_by_part); high++) {
        int next[] = {0, 8 - __builtin_popcount(high)};
        for (int lane = 0; lane < 8; lane++)
            lanes_by_part[high][next[high >> lane & 1]++] = lane;
    }
}

/* Each vector is stored whole at both ends of the gap between the parts. The odd words go first, so
 * that the gap is whole vectors, and those two stores are either apart or the same. */
INLINED int64_t split(char *to, const char *from, int64_t count, uint64_t bound, int size)
{
    const char *last = from + count * size;
    char *start = to, *end = to + count * size;
    for (; (last - from) % VECTOR; from += size) {
        int64_t high_bytes = (word_at(from, 0, size) > bound) * size;
        memcpy(start, from, (size_t)size);
        memcpy(end - size, from, (size_t)size);
        start += size - high_bytes;
        end -= high_bytes;
    }
    __m256i sign = in_every_lane((uint64_t)1 << (8 * size - 1), size); /* comparisons are signed */
    __m256i bounds = in_every_lane(bound, size) ^ sign;
#pragma GCC unroll 2
    for (; from < last; from += VECTOR) {
        __m256i words = _mm256_loadu_si256((const __m256i *)from);
        __m256i is_high = size == 8 ? _mm256_cmpgt_epi64(words ^ sign, bounds)
                                    : _mm256_cmpgt_epi32(words ^ sign, bounds);
        uint64_t high = (unsigned)_mm256_movemask_ps((__m256)is_high);
        words = _mm256_permutevar8x32_epi32(words, *(const __m256i *)lanes_by_part[high]);
        _mm256_storeu_si256((__m256i *)start, words);
        _mm256_storeu_si256((__m256i *)(end - VECTOR), words);
        int64_t high_bytes = (int64_t)sizeof(int32_t) * __builtin_popcountll(high);
        start += VECTOR - high_bytes;
        end -= high_bytes;
    }
    return (start - to) / size;
}

#define DEFINE_STEPS(bits)                                                                         \
    WITH_VECTORS static bool sort_few_##bits(void *to, const void *from, int64_t count)            \
    {                                                                                              \
        return sort_few(to, from, count, bits / 8);                                                \
    }                                                                                              \
    WITH_VECTORS static uint64_t pivot_##bits(const void *words, int64_t count)                    \
    {                                                                                              \
        return pivot(words, count, bits / 8);                                                      \
    }                                                                                              \
    WITH_VECTORS static int64_t split_##bits(void *to, const void *from, int64_t count,            \
                                             uint64_t bound)                                       \
    {                                                                                              \
        return split(to, from, count, bound, bits / 8);                                            \
    }                                                                                              \
    WITH_VECTORS static int64_t count_lows_##bits(const void *words, int64_t count,                \
                                                  uint64_t bound)                                  \
    {                                                                                              \
        return fr_count_sized_words(words, count, bound, bits / 8);                                \
    }                                                                                              \
    WITH_VECTORS static fr_word_range range_of_##bits(const void *words, int64_t count)            \
    {                                                                                              \
        return fr_range_of_sized_words(words, count, bits / 8);                                    \
    }                                                                                              \
    const fr_quicksort_steps fr_avx2_steps_##bits = {                                              \
        bits / 8,        MOST_VECTORS * VECTOR * 8 / bits,                                         \
        sort_few_##bits, pivot_##bits,                                                             \
        split_##bits,    count_lows_##bits,                                                        \
        range_of_##bits}

DEFINE_STEPS(32);
DEFINE_STEPS(64);

#endif
