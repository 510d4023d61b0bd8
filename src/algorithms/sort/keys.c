#include "algorithms/sort/keys.h"

#include "core/arithmetic.h"
#include "core/interruption.h"
#include "host/isa.h"

static fr_bits infinity_of(fr_dtype dtype)
{
    switch (dtype) {
    case FR_FLOAT16:
        return 0x7C00;
    case FR_BFLOAT16:
        return 0x7F80;
    case FR_FLOAT32:
    case FR_COMPLEX64:
        return 0x7F800000;
    case FR_FLOAT64:
    case FR_COMPLEX128:
        return 0x7FF0000000000000;
    default:
        return 0;
    }
}

fr_sort_order fr_sort_order_of(fr_dtype dtype, bool descending)
{
    fr_kind kind = fr_dtype_kind(dtype);
    size_t part_size = fr_dtype_size(dtype) / (kind == FR_KIND_COMPLEX ? 2 : 1);
    fr_sort_order order = {.sign = (fr_bits)1 << (8 * part_size - 1),
                           .infinity = infinity_of(dtype)};
    if (kind == FR_KIND_SIGNED)
        order.flip = order.sign;
    if (descending)
        order.flip ^= fr_last_key(order);
    return order;
}

fr_sequence fr_sequence_of(const void *elements, fr_dtype dtype, bool descending)
{
    return (fr_sequence){.elements = elements,
                         .size = (int)fr_dtype_size(dtype),
                         .key_size = sizeof(fr_bits),
                         .is_complex = fr_dtype_kind(dtype) == FR_KIND_COMPLEX,
                         .order = fr_sort_order_of(dtype, descending)};
}

void fr_sample_keys(const fr_sequence *sequence, int64_t count, fr_bits *keys, int64_t samples)
{
    int64_t spacing = count / samples;
    for (int64_t i = 0; i < samples; i++) {
        uint64_t fraction = fr_hash_word(0, (uint64_t)i) >> 32; /* against periodic data */
        keys[i] =
            fr_key_at(sequence, i * spacing + (int64_t)(fraction * (uint64_t)spacing >> 32)).major;
    }
}

/* Inlined for each constant `size` and `key_size`, as is decode_reals. */
__attribute__((always_inline)) static inline bool encode_reals(fr_sort_order order,
                                                               const char *elements, int size,
                                                               int64_t count, void *keys,
                                                               int key_size)
{
    order.sign = (fr_bits)1 << (8 * size - 1); /* as it was, but now a constant */
    if (order.infinity == 0) {
        for (int64_t i = 0; i < count; i++)
            fr_store_bits(keys, key_size, i, fr_real_key(order, fr_load_bits(elements, size, i)));
        return false;
    }
    fr_bits loses_bits = 0; /* in its top bit */
    for (int64_t i = 0; i < count; i++) {
        fr_bits bits = fr_load_bits(elements, size, i), magnitude = bits & (order.sign - 1);
        fr_store_bits(keys, key_size, i, fr_real_key(order, bits));
        fr_bits is_nan = order.infinity - magnitude, is_minus_zero = (magnitude - 1) & (0 - bits);
        loses_bits |= is_nan | is_minus_zero;
    }
    return fr_spread_top_bit(loses_bits) != 0;
}

__attribute__((always_inline)) static inline bool
encode_as(const fr_sequence *sequence, int64_t first, int64_t count, void *keys, int key_size)
{
    const char *elements = sequence->elements + first * sequence->size;
    switch (sequence->size) {
    case 1:
        return encode_reals(sequence->order, elements, 1, count, keys, key_size);
    case 2:
        return encode_reals(sequence->order, elements, 2, count, keys, key_size);
    case 4:
        return encode_reals(sequence->order, elements, 4, count, keys, key_size);
    default:
        return encode_reals(sequence->order, elements, 8, count, keys, 8);
    }
}

__attribute__((always_inline)) static inline bool encode(const fr_sequence *sequence, int64_t first,
                                                         int64_t count, void *keys)
{
    if (sequence->is_complex) {
        for (int64_t i = 0; i < count; i++)
            fr_store_bits(keys, 8, i, fr_key_at(sequence, first + i).major);
        return false;
    }
    return sequence->key_size == 4 ? encode_as(sequence, first, count, keys, 4)
                                   : encode_as(sequence, first, count, keys, 8);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static bool
encode_with_avx2(const fr_sequence *sequence, int64_t first, int64_t count, void *keys)
{
    return encode(sequence, first, count, keys);
}

__attribute__((target("avx512f,avx512bw"))) static bool
encode_with_avx512(const fr_sequence *sequence, int64_t first, int64_t count, void *keys)
{
    return encode(sequence, first, count, keys);
}
#endif

bool fr_encode_keys(const fr_sequence *sequence, int64_t first, int64_t count, void *keys)
{
#ifdef __x86_64__
    if (fr_isa()->vector_bytes > 16)
        return (fr_isa()->vector_bytes > 32 ? encode_with_avx512
                                            : encode_with_avx2)(sequence, first, count, keys);
#endif
    return encode(sequence, first, count, keys);
}

/* The inverse of fr_real_key. It gives +0.0 for a zero, and some NaN for a NaN. */
static inline fr_bits bits_of_key(fr_sort_order order, fr_bits key)
{
    if (order.infinity == 0)
        return key ^ order.flip;
    fr_bits distance = key - order.sign;
    fr_bits below = fr_spread_top_bit(distance);
    fr_bits magnitude = (distance ^ below) - below;
    return magnitude | ((below ^ order.flip) & order.sign & (0 - magnitude));
}

__attribute__((always_inline)) static inline void decode_reals(fr_sort_order order,
                                                               const void *keys, int key_size,
                                                               int64_t count, void *elements,
                                                               int size)
{
    for (int64_t i = 0; i < count; i++)
        fr_store_bits(elements, size, i, bits_of_key(order, fr_load_bits(keys, key_size, i)));
}

__attribute__((always_inline)) static inline void decode_from(const fr_sequence *sequence,
                                                              const void *keys, int key_size,
                                                              int64_t count, void *elements)
{
    switch (sequence->size) {
    case 1:
        decode_reals(sequence->order, keys, key_size, count, elements, 1);
        break;
    case 2:
        decode_reals(sequence->order, keys, key_size, count, elements, 2);
        break;
    case 4:
        decode_reals(sequence->order, keys, key_size, count, elements, 4);
        break;
    default:
        decode_reals(sequence->order, keys, 8, count, elements, 8);
    }
}

__attribute__((always_inline)) static inline void
decode(const fr_sequence *sequence, const void *keys, int64_t count, void *elements)
{
    if (sequence->key_size == 4)
        decode_from(sequence, keys, 4, count, elements);
    else
        decode_from(sequence, keys, 8, count, elements);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void
decode_with_avx2(const fr_sequence *sequence, const void *keys, int64_t count, void *elements)
{
    decode(sequence, keys, count, elements);
}

__attribute__((target("avx512f,avx512bw"))) static void
decode_with_avx512(const fr_sequence *sequence, const void *keys, int64_t count, void *elements)
{
    decode(sequence, keys, count, elements);
}
#endif

void fr_decode_keys(const fr_sequence *sequence, const void *keys, int64_t count, void *elements)
{
#ifdef __x86_64__
    if (fr_isa()->vector_bytes > 16) {
        (fr_isa()->vector_bytes > 32 ? decode_with_avx512 : decode_with_avx2)(sequence, keys, count,
                                                                              elements);
        return;
    }
#endif
    decode(sequence, keys, count, elements);
}

/* How many of the `count` elements of an ordered sequence have keys less than `key`. */
static int64_t count_before(const fr_sequence *sorted, int64_t count, fr_bits key)
{
    int64_t low = 0, high = count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (fr_key_at(sorted, middle).major < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void fr_restore_lost_bits(const fr_sequence *sequence, int64_t count, void *sorted)
{
    fr_sort_order order = sequence->order;
    fr_sequence result = *sequence;
    result.elements = sorted;
    int64_t next_zero = count_before(&result, count, fr_real_key(order, 0));
    int64_t next_nan = count_before(&result, count, fr_last_key(order));
    fr_pace pace = {0};
    for (int64_t i = 0; i < count; i++) {
        fr_poll_at_pace(&pace, 1);
        fr_bits bits = fr_load_bits(sequence->elements, sequence->size, i);
        fr_bits magnitude = bits & (order.sign - 1);
        if (magnitude == 0)
            fr_store_bits(sorted, sequence->size, next_zero++, bits);
        else if (magnitude > order.infinity)
            fr_store_bits(sorted, sequence->size, next_nan++, bits);
    }
}
