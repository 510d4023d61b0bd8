/* Quicksort that goes back and forth between two buffers, down to runs that fit in the registers,
 * which a bitonic network sorts. Neither has a branch that depends on a single word. */
#include "algorithms/sort/vector_sort.h"

#ifdef __x86_64__

#include "algorithms/sort/word_sort.h"
#include "core/arithmetic.h"
#include "core/interruption.h"
#include "host/isa.h"

#include <immintrin.h>
#include <string.h>

#define WITH_VECTORS __attribute__((target("avx512f,popcnt")))
#define INLINED WITH_VECTORS __attribute__((always_inline)) static inline
#define UNROLLED _Pragma("GCC unroll 16")

enum {
    LANES = 8,
    MOST_VECTORS = 16,
    FEW = LANES * MOST_VECTORS
};

/* The first `count` lanes, for any count. */
static inline __mmask8 first_lanes(int64_t count)
{
    return (__mmask8)((1U << fr_larger(fr_smaller(count, LANES), 0)) - 1);
}

/* Each lane gets the word of lane ^ `flip`. */
INLINED __m512i swapped(__m512i words, int flip)
{
    if (flip == 1)
        return _mm512_shuffle_epi32(words, _MM_PERM_BADC);
    __m512i lanes = _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm512_permutexvar_epi64(lanes ^ flip, words);
}

/* Put each pair of lanes that differ by `flip` in order. */
INLINED __m512i order_lanes(__m512i words, int flip)
{
    __mmask8 upper_lanes = flip >= 4 ? 0xF0 : flip >= 2 ? 0xCC : 0xAA;
    __m512i others = swapped(words, flip);
    return _mm512_mask_max_epu64(_mm512_min_epu64(words, others), upper_lanes, words, others);
}

INLINED __m512i sort_lanes(__m512i words)
{
    words = order_lanes(order_lanes(order_lanes(words, 1), 3), 1);
    return order_lanes(order_lanes(order_lanes(words, 7), 2), 1);
}

INLINED void order_vectors(__m512i *low, __m512i *high)
{
    __m512i least = _mm512_min_epu64(*low, *high);
    *high = _mm512_max_epu64(*low, *high);
    *low = least;
}

/* Merge each two sorted runs of `run` vectors. The first step pairs words in mirror image. */
INLINED void merge_runs(__m512i *vectors, int count, int run)
{
    UNROLLED
    for (int i = 0; i < count; i++) {
        int mirror = i ^ (2 * run - 1);
        if (i < mirror && mirror < count) {
            vectors[mirror] = swapped(vectors[mirror], LANES - 1);
            order_vectors(&vectors[i], &vectors[mirror]);
            vectors[mirror] = swapped(vectors[mirror], LANES - 1);
        }
    }
    UNROLLED
    for (int step = MOST_VECTORS / 4; step > 0; step /= 2) {
        UNROLLED
        for (int i = 0; i < count; i++)
            if (step < run && !(i & step) && i + step < count)
                order_vectors(&vectors[i], &vectors[i + step]);
    }
    UNROLLED
    for (int i = 0; i < count; i++)
        vectors[i] = order_lanes(order_lanes(order_lanes(vectors[i], 4), 2), 1);
}

/* Every exchange sends the greater up, so vectors of padding need not exist. */
INLINED void sort_in_registers(uint64_t *to, const uint64_t *from, int64_t words, int count)
{
    __m512i vectors[MOST_VECTORS], greatest = _mm512_set1_epi64(-1);
    UNROLLED
    for (int64_t i = 0; i < count; i++)
        vectors[i] = sort_lanes(
            _mm512_mask_loadu_epi64(greatest, first_lanes(words - i * LANES), from + i * LANES));
    UNROLLED
    for (int level = 0; level < 4; level++)
        if (1 << level < count)
            merge_runs(vectors, count, 1 << level);
    UNROLLED
    for (int64_t i = 0; i < count; i++)
        _mm512_mask_storeu_epi64(to + i * LANES, first_lanes(words - i * LANES), vectors[i]);
}

/* Requires count <= FEW. `to` may be `from`. */
WITH_VECTORS static void sort_few(uint64_t *to, const uint64_t *from, int64_t count)
{
    int64_t vectors = fr_divide_up(count, LANES);
    if (vectors <= 2)
        sort_in_registers(to, from, count, 2);
    else if (vectors <= 4)
        sort_in_registers(to, from, count, 4);
    else if (vectors <= 8)
        sort_in_registers(to, from, count, 8);
    else if (vectors <= 12)
        sort_in_registers(to, from, count, 12);
    else
        sort_in_registers(to, from, count, MOST_VECTORS);
}

WITH_VECTORS static uint64_t median_of_sample(const uint64_t *words, int64_t count)
{
    uint64_t sample[2 * LANES];
    int64_t spacing = count / FR_COUNT_OF(sample);
    for (int i = 0; i < FR_COUNT_OF(sample); i++)
        sample[i] = words[i * spacing + spacing / 2];
    sort_in_registers(sample, sample, FR_COUNT_OF(sample), 2);
    return sample[LANES - 1];
}

/* The room that is left in a buffer that fills from both ends. */
typedef struct gap {
    uint64_t *start, *end;
} gap;

INLINED void split_vector(gap *room, const uint64_t *from, __mmask8 lanes, __m512i bound)
{
    __m512i words = _mm512_maskz_loadu_epi64(lanes, from);
    __mmask8 low = _mm512_mask_cmple_epu64_mask(lanes, words, bound), high = lanes ^ low;
    int lows = __builtin_popcount(low), highs = __builtin_popcount(lanes) - lows;
    room->end -= highs;
    _mm512_mask_storeu_epi64(room->start, (__mmask8)((1U << lows) - 1),
                             _mm512_mask_compress_epi64(words, low, words));
    _mm512_mask_storeu_epi64(room->end, (__mmask8)((1U << highs) - 1),
                             _mm512_mask_compress_epi64(words, high, words));
    room->start += lows;
}

/* Copy the words that are at most `bound` first, and then the rest. Returns how many the first are.
 */
WITH_VECTORS static int64_t split(uint64_t *to, const uint64_t *from, int64_t count, uint64_t bound)
{
    __m512i bounds = _mm512_set1_epi64((int64_t)bound);
    gap room = {to, to + count};
    for (; count >= LANES; count -= LANES, from += LANES)
        split_vector(&room, from, first_lanes(LANES), bounds);
    split_vector(&room, from, first_lanes(count), bounds);
    return room.start - to;
}

/* Sort `words` into `result`, which is either those or `spare`. Once `patience` runs out, each
 * split halves the range of the words, which can happen only 64 times. */
static void sort_into(uint64_t *result, uint64_t *words, uint64_t *spare, int64_t count,
                      int patience)
{
    if (count <= FEW) {
        sort_few(result, words, count);
        return;
    }
    fr_poll_at_pace(&(fr_pace){0}, count);
    int64_t lows =
        patience > 0 ? split(spare, words, count, median_of_sample(words, count)) : count;
    if (lows == count) {
        fr_word_range range = fr_range_of_words(words, count);
        if (range.least == range.greatest) {
            memmove(result, words, (size_t)count * sizeof *words);
            return;
        }
        uint64_t middle = range.least + (range.greatest - range.least) / 2;
        lows = split(spare, words, count, patience > 0 ? range.greatest - 1 : middle);
    }
    sort_into(result, spare, words, lows, patience - 1);
    sort_into(result + lows, spare + lows, words + lows, count - lows, patience - 1);
}

bool fr_has_vector_sort(void)
{
    return fr_isa()->vector_bytes >= (int)sizeof(__m512i);
}

void fr_sort_words_with_vectors(uint64_t *words, uint64_t *spare, int64_t count)
{
    sort_into(words, words, spare, count, 2 * fr_bit_length((uint64_t)count));
}

#else

bool fr_has_vector_sort(void)
{
    return false;
}

void fr_sort_words_with_vectors(uint64_t *words, uint64_t *spare, int64_t count)
{
    (void)words, (void)spare, (void)count;
}

#endif
