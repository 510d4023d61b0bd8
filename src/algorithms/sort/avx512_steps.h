/* Template: the steps of avx512_sort.c, for unsigned words of BITS bits, LANES to a vector. */

#define WORD JOIN(JOIN(uint, BITS), _t)
#define MASK JOIN(__mmask, LANES)
#define OWN(name) JOIN(name##_, BITS)
#define SIGNED(intrinsic) JOIN(_mm512_##intrinsic##_epi, BITS)
#define UNSIGNED(intrinsic) JOIN(_mm512_##intrinsic##_epu, BITS)

/* The first `count` lanes, for any count. */
static inline MASK OWN(first_lanes)(int64_t count)
{
    return (MASK)((1U << fr_larger(fr_smaller(count, LANES), 0)) - 1);
}

/* Put each pair of lanes that differ by `flip` in order. */
INLINED __m512i OWN(order_lanes)(__m512i words, int flip)
{
    MASK upper_lanes = (MASK)(flip >= 8   ? 0xFF00
                              : flip >= 4 ? 0xF0F0
                              : flip >= 2 ? 0xCCCC
                                          : 0xAAAA);
    __m512i others = swapped(words, flip * BITS / 32);
    return SIGNED(mask_ternarylogic)(UNSIGNED(min)(words, others), upper_lanes, words, others,
                                     THE_OTHER);
}

/* Finish merging runs of `run` lanes, whose halves are in order with each other. */
INLINED __m512i OWN(settle_lanes)(__m512i words, int run)
{
    UNROLLED
    for (int level = 3; level >= 0; level--)
        if (2 << level <= run)
            words = OWN(order_lanes)(words, 1 << level);
    return words;
}

INLINED __m512i OWN(sort_lanes)(__m512i words)
{
    UNROLLED
    for (int level = 0; level < 4; level++)
        if (2 << level <= LANES)
            words = OWN(settle_lanes)(OWN(order_lanes)(words, (2 << level) - 1), 1 << level);
    return words;
}

INLINED __m512i OWN(reversed)(__m512i words)
{
    return swapped(words, (LANES - 1) * BITS / 32);
}

INLINED void OWN(order_vectors)(__m512i *low, __m512i *high)
{
    __m512i least = UNSIGNED(min)(*low, *high);
    *high = SIGNED(ternarylogic)(*high, *low, least, THE_OTHER);
    *low = least;
}

/* Merge each two sorted runs of `run` vectors. The first step pairs words in mirror image. The
 * upper vectors stay reversed, which leaves them as fit to be settled. */
INLINED void OWN(merge_runs)(__m512i *vectors, int count, int run)
{
    UNROLLED
    for (int i = 0; i < count; i++) {
        int mirror = i ^ (2 * run - 1);
        if (i < mirror && mirror < count) {
            vectors[mirror] = OWN(reversed)(vectors[mirror]);
            OWN(order_vectors)(&vectors[i], &vectors[mirror]);
        }
    }
    UNROLLED
    for (int step = MOST_VECTORS / 4; step > 0; step /= 2) {
        UNROLLED
        for (int i = 0; i < count; i++)
            if (step < run && !(i & step) && i + step < count)
                OWN(order_vectors)(&vectors[i], &vectors[i + step]);
    }
    UNROLLED
    for (int i = 0; i < count; i++)
        vectors[i] = OWN(settle_lanes)(vectors[i], LANES);
}

/* Every exchange sends the greater up, so vectors of padding need not exist. */
INLINED void OWN(sort_in_registers)(WORD *to, const WORD *from, int64_t words, int count)
{
    __m512i vectors[MOST_VECTORS], greatest = _mm512_set1_epi64(-1);
    UNROLLED
    for (int64_t i = 0; i < count; i++)
        vectors[i] = OWN(sort_lanes)(
            SIGNED(mask_loadu)(greatest, OWN(first_lanes)(words - i * LANES), from + i * LANES));
    UNROLLED
    for (int level = 0; level < 4; level++)
        if (1 << level < count)
            OWN(merge_runs)(vectors, count, 1 << level);
    UNROLLED
    for (int64_t i = 0; i < count; i++)
        SIGNED(mask_storeu)(to + i * LANES, OWN(first_lanes)(words - i * LANES), vectors[i]);
}

WITH_VECTORS static bool OWN(sort_few)(void *to, const void *from, int64_t count)
{
    int64_t vectors = fr_divide_up(count, LANES);
    if (vectors <= 2)
        OWN(sort_in_registers)(to, from, count, 2);
    else if (vectors <= 4)
        OWN(sort_in_registers)(to, from, count, 4);
    else if (vectors <= 8)
        OWN(sort_in_registers)(to, from, count, 8);
    else if (vectors <= 12)
        OWN(sort_in_registers)(to, from, count, 12);
    else
        OWN(sort_in_registers)(to, from, count, MOST_VECTORS);
    return true;
}

/* The median of a vector's worth of medians of three. */
WITH_VECTORS static uint64_t OWN(pivot)(const void *memory, int64_t count)
{
    const WORD *words = memory;
    __m512i a = _mm512_loadu_si512(words + count / 6), b = _mm512_loadu_si512(words + count / 2);
    __m512i c = _mm512_loadu_si512(words + count - count / 6 - LANES);
    OWN(order_vectors)(&a, &b);
    WORD sample[LANES];
    _mm512_storeu_si512(sample, OWN(sort_lanes)(UNSIGNED(max)(a, UNSIGNED(min)(b, c))));
    WORD below = sample[LANES / 2 - 1], above = sample[LANES / 2];
    return below + (above - below) / 2;
}

/* While the gap between the two parts is wide, whole vectors are stored into it. */
WITH_VECTORS static int64_t OWN(split)(void *result, const void *source, int64_t count,
                                       uint64_t bound)
{
    __m512i bounds = SIGNED(set1)((WORD)bound);
    const WORD *from = source;
    WORD *to = result, *start = to, *end = to + count;
    for (; count > SPLIT_VECTORS * LANES + LANES; count -= SPLIT_VECTORS * LANES) {
        parted vectors[SPLIT_VECTORS];
        UNROLLED
        for (int k = 0; k < SPLIT_VECTORS; k++, from += LANES) {
            __m512i words = _mm512_loadu_si512(from);
            vectors[k] = OWN(part)(words, JOIN(UNSIGNED(cmple), _mask)(words, bounds));
        }
        UNROLLED
        for (int k = 0; k < SPLIT_VECTORS; start += vectors[k++].lows)
            _mm512_storeu_si512(start, vectors[k].lows_first);
        UNROLLED
        for (int k = 0; k < SPLIT_VECTORS; end -= LANES - vectors[k++].lows)
            _mm512_storeu_si512(end - LANES, vectors[k].highs_last);
    }
    for (; count > 0; count -= LANES, from += LANES) {
        MASK lanes = OWN(first_lanes)(count);
        __m512i words = SIGNED(maskz_loadu)(lanes, from);
        MASK low = JOIN(UNSIGNED(mask_cmple), _mask)(lanes, words, bounds), high = lanes ^ low;
        int lows = __builtin_popcount(low), highs = __builtin_popcount(high);
        end -= highs;
        SIGNED(mask_storeu)
        (start, (MASK)((1U << lows) - 1), SIGNED(mask_compress)(words, low, words));
        SIGNED(mask_storeu)
        (end, (MASK)((1U << highs) - 1), SIGNED(mask_compress)(words, high, words));
        start += lows;
    }
    return start - to;
}

WITH_VECTORS static int64_t OWN(count_lows)(const void *memory, int64_t count, uint64_t bound)
{
    __m512i bounds = SIGNED(set1)((WORD)bound);
    const WORD *words = memory;
    int64_t lows = 0;
#pragma GCC unroll 4
    for (; count >= LANES; count -= LANES, words += LANES)
        lows += __builtin_popcount(JOIN(UNSIGNED(cmple), _mask)(_mm512_loadu_si512(words), bounds));
    return lows + fr_count_sized_words(words, count, bound, sizeof(WORD));
}

WITH_VECTORS static fr_word_range OWN(range_of)(const void *words, int64_t count)
{
    return fr_range_of_sized_words(words, count, sizeof(WORD));
}

const fr_quicksort_steps OWN(fr_avx512_steps) = {sizeof(WORD), LANES *MOST_VECTORS, OWN(sort_few),
                                                 OWN(pivot),   OWN(split),          OWN(count_lows),
                                                 OWN(range_of)};

#undef WORD
#undef LANES
#undef MASK
#undef OWN
#undef SIGNED
#undef UNSIGNED
#undef BITS
