/* Sorting keys of elements in host memory. */
#ifndef FR_ALGORITHMS_SORT_KEYS_H
#define FR_ALGORITHMS_SORT_KEYS_H

#include "ferrule/types.h"

typedef uint64_t fr_bits;
#define FR_ORDER_FUNCTION static inline
#include "algorithms/kernels/order.h"

fr_sort_order fr_sort_order_of(fr_dtype dtype, bool descending);

/* Elements side by side, and how to order them. */
typedef struct fr_sequence {
    const char *elements;
    int size; /* of one element, in bytes */
    bool is_complex;
    fr_sort_order order;
    int key_size; /* bytes in a list of keys: 8, or 4 if the elements are real and fit in 4 */
} fr_sequence;

/* Its keys have 8 bytes. */
fr_sequence fr_sequence_of(const void *elements, fr_dtype dtype, bool descending);

static inline fr_bits fr_load_bits(const void *elements, int size, int64_t index)
{
    switch (size) {
    case 1:
        return ((const uint8_t *)elements)[index];
    case 2:
        return ((const uint16_t *)elements)[index];
    case 4:
        return ((const uint32_t *)elements)[index];
    default:
        return ((const uint64_t *)elements)[index];
    }
}

static inline void fr_store_bits(void *elements, int size, int64_t index, fr_bits bits)
{
    switch (size) {
    case 1:
        ((uint8_t *)elements)[index] = (uint8_t)bits;
        break;
    case 2:
        ((uint16_t *)elements)[index] = (uint16_t)bits;
        break;
    case 4:
        ((uint32_t *)elements)[index] = (uint32_t)bits;
        break;
    default:
        ((uint64_t *)elements)[index] = bits;
    }
}

static inline fr_key fr_key_at(const fr_sequence *sequence, int64_t index)
{
    const char *elements = sequence->elements;
    int size = sequence->size;
    if (!sequence->is_complex)
        return (fr_key){fr_real_key(sequence->order, fr_load_bits(elements, size, index)), 0};
    return fr_complex_key(sequence->order, fr_load_bits(elements, size / 2, 2 * index),
                          fr_load_bits(elements, size / 2, 2 * index + 1));
}

/* The major key of one element from each of `samples` equal stretches of the first `count`. */
void fr_sample_keys(const fr_sequence *sequence, int64_t count, fr_bits *keys, int64_t samples);

/* List the major keys of the `count` elements from `first` on. Returns whether the keys of real
 * numbers lose something: the sign of a zero, or which NaN it was. */
bool fr_encode_keys(const fr_sequence *sequence, int64_t first, int64_t count, void *keys);

/* Turn keys of a real sequence back into elements. `elements` may be `keys`. */
void fr_decode_keys(const fr_sequence *sequence, const void *keys, int64_t count, void *elements);

/* Give `sorted`, decoded from the keys of all `count` elements, the zeros and NaNs that they had.
 */
void fr_restore_lost_bits(const fr_sequence *sequence, int64_t count, void *sorted);

#endif
