/* fr_mask_loops for one instruction set. */
#include "host/masks.h"

#define LANE_MASK_BITS 64
#include "host/per_isa/lanes.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum {
    BLOCK = 64, /* bytes, one for each bit of a word */
    FEW_IN_BLOCK = 4
};

/* A bit for each true byte of a block. */
static inline uint64_t true_bits(const uint8_t *block)
{
#if LANE_VECTOR_BYTES == 64
    __m512i bytes = _mm512_loadu_si512(block);
    return _mm512_test_epi8_mask(bytes, bytes);
#elif LANE_VECTOR_BYTES == 32
    uint64_t zeros = 0;
    for (int i = 0; i < BLOCK; i += LANE_VECTOR_BYTES) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(block + i));
        zeros |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, (__m256i){0}))
                 << i;
    }
    return ~zeros;
#else
    const uint64_t low_bits = 0x7F7F7F7F7F7F7F7F;
    uint64_t bits = 0;
    for (int i = 0; i < BLOCK; i += 8) {
        uint64_t word;
        memcpy(&word, block + i, sizeof word);
        uint64_t top_bits = (((word & low_bits) + low_bits) | word) & ~low_bits;
        bits |= top_bits * 0x0002040810204081 >> 56 << i; /* the product gathers them in a byte */
    }
    return bits;
#endif
}

static int64_t count_true(const uint8_t *mask, int64_t length)
{
    int64_t i = 0, found = 0;
#pragma GCC unroll 4
    for (; i + BLOCK <= length; i += BLOCK)
        found += __builtin_popcountll(true_bits(mask + i));
    for (; i < length; i++)
        found += mask[i] != 0;
    return found;
}

/* Each byte of `bits` writes 8 places, of which the next overwrites those that were not true. */
static inline void list_block(int64_t *places, uint64_t bits, int64_t start)
{
    LANE_UNROLLED
    for (int i = 0; i < BLOCK; i += 8) {
        uint8_t byte = (uint8_t)(bits >> i);
        LANE_UNROLLED
        for (int k = 0; k < 8; k += LANE_COUNT) {
            lane_uint8 numbers = *(const lane_unaligned_uint8 *)&fr_set_bits[byte][k];
            *(lane_unaligned_int64 *)(places + k) =
                LANE_RESIZE(int64, uint8, numbers) + (start + i);
        }
        places += __builtin_popcount(byte);
    }
}

static void list_true(int64_t *places, int64_t wanted, const uint8_t *mask, int64_t start,
                      int64_t end)
{
    const int64_t *last = places + wanted;
    for (; start + BLOCK <= end && places < last; start += BLOCK) {
        uint64_t bits = true_bits(mask + start);
        int count = __builtin_popcountll(bits);
        if (count > FEW_IN_BLOCK && last - places >= BLOCK) {
            list_block(places, bits, start);
            places += count;
            continue;
        }
        for (; bits && places < last; bits &= bits - 1)
            *places++ = start + __builtin_ctzll(bits);
    }
    for (; start < end && places < last; start++)
        if (mask[start])
            *places++ = start;
}

const fr_mask_loops LANE_JOIN(fr_mask_loops_, FR_ISA) = {count_true, list_true};
