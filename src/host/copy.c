#include <string.h>

#include "host/isa.h"
#include "host/loop_table.h"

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

/* Fills get a loop of their own, which the compiler can make of vectors. */
ALWAYS_INLINE void copy_sized(char *restrict to, int64_t to_stride, const char *restrict from,
                              int64_t from_stride, int64_t size, int64_t count)
{
    if (to_stride == 1 && from_stride == 0)
        copy_each(to, 1, from, 0, size, count);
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
    bool is_short_stride =
        to_stride == 1 && (from_stride == -1 || (from_stride >= 2 && from_stride <= FR_WIDEST_ROW));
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

void fr_transpose(void *to, int64_t to_pitch, const void *from, int64_t pitch, int64_t rows,
                  int64_t columns, size_t size)
{
    fr_transposer in_vectors = fr_transposer_of(size);
    if (in_vectors) {
        in_vectors(to, to_pitch, from, pitch, rows, columns);
        return;
    }
    for (int64_t row = 0; row < rows; row++) {
        const char *source = (const char *)from + row * pitch;
        for (int64_t line = 0; line < columns * (int64_t)size && row + FR_ROWS_AHEAD < rows;
             line += FR_CACHE_LINE)
            fr_prefetch_beyond(source, FR_ROWS_AHEAD * pitch + line);
        fr_copy_strided((char *)to + row * (int64_t)size, to_pitch / (int64_t)size, source, 1, size,
                        columns);
    }
}
