#include <string.h>

#include "host/loops.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum {
    FEWEST_FOR_VECTORS = 16
};

/* With `size` a constant, each element is one move. */
ALWAYS_INLINE void copy_each(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t size, int64_t count)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride * size, from + i * from_stride * size, (size_t)size);
}

/* Fills and reversals get loops of their own, which the compiler can make of vectors. */
ALWAYS_INLINE void copy_sized(char *restrict to, int64_t to_stride, const char *restrict from,
                              int64_t from_stride, int64_t size, int64_t count)
{
    if (to_stride == 1 && from_stride == 0)
        copy_each(to, 1, from, 0, size, count);
    else if (to_stride == 1 && from_stride == -1)
        copy_each(to, 1, from, -1, size, count);
    else
        copy_each(to, to_stride, from, from_stride, size, count);
}

void fr_copy_strided(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                     size_t size, int64_t count)
{
    if (count <= 0 || (to == from && to_stride == from_stride))
        return;
    if (to_stride == 1 && from_stride == 1) {
        memmove(to, from, size * (size_t)count);
        return;
    }
    bool is_short_stride = to_stride == 1 && from_stride >= 2 && from_stride <= FR_WIDEST_ROW;
    if (is_short_stride && count >= FEWEST_FOR_VECTORS && fr_packer_of(size)) {
        int64_t done = fr_packer_of(size)(to, from, from_stride, count);
        to = (char *)to + done * (int64_t)size;
        from = (const char *)from + done * from_stride * (int64_t)size;
        count -= done;
    }
    switch (size) {
    case 1:
        copy_sized(to, to_stride, from, from_stride, 1, count);
        break;
    case 2:
        copy_sized(to, to_stride, from, from_stride, 2, count);
        break;
    case 4:
        copy_sized(to, to_stride, from, from_stride, 4, count);
        break;
    case 8:
        copy_sized(to, to_stride, from, from_stride, 8, count);
        break;
    case 16:
        copy_sized(to, to_stride, from, from_stride, 16, count);
        break;
    default:
        copy_each(to, to_stride, from, from_stride, (int64_t)size, count);
    }
}
