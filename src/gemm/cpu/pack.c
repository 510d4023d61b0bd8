#include "gemm/cpu/pack.h"

#include "core/arithmetic.h"
#include "ferrule/gemm.h"

#include <string.h>

enum {
    BAND = 16,     /* rows or columns that pass through staging memory together */
    LONGEST = 512, /* elements of a column that do */
    LARGEST_ELEMENT = 16,
    TRANSIT_BYTES = (BAND + 1) * LONGEST * LARGEST_ELEMENT
};

bool fr_is_column_major(const fr_matrix_block *block)
{
    return block->column_stride != 1 && block->rows > 1 &&
           fr_magnitude(block->row_stride) < fr_magnitude(block->column_stride);
}

int64_t fr_staging_bytes(const fr_format *format, int64_t columns)
{
    return TRANSIT_BYTES + 3 * BAND * columns * format->sum_size;
}

/* ---- Rows ---- */

/* Make adjacent operands of `count` inputs. `transit` has room for LONGEST of those. */
static void convert_line(const fr_format *format, char *to, const char *from, int64_t stride,
                         int64_t count, char *transit)
{
    size_t size = (size_t)format->input_size;
    if (stride == 1 && format->convert) {
        format->convert(to, (const void *[]){from}, 0, count);
    } else if (stride == 1) {
        memcpy(to, from, (size_t)count * size);
    } else if (!format->convert) {
        fr_copy_strided(to, 1, from, stride, size, count);
    } else {
        for (int64_t done = 0; done < count; done += LONGEST) {
            int64_t part = fr_smaller(LONGEST, count - done);
            fr_copy_strided(transit, 1, from + done * stride * format->input_size, stride, size,
                            part);
            format->convert(to + done * format->operand_size, (const void *[]){transit}, 0, part);
        }
    }
}

/* For a block of at most LONGEST rows and BAND columns. */
static void pack_columns(const fr_format *format, char *to, int64_t pitch,
                         const fr_matrix_block *block, char *transit)
{
    const char *from = block->data;
    int64_t from_pitch = block->column_stride * format->input_size;
    if (format->convert || block->row_stride != 1) {
        char *columns = transit + LONGEST * LARGEST_ELEMENT;
        int64_t length = block->rows * format->operand_size;
        for (int64_t j = 0; j < block->columns; j++)
            convert_line(format, columns + j * length, from + j * from_pitch, block->row_stride,
                         block->rows, transit);
        from = columns;
        from_pitch = length;
    }
    fr_transpose(to, pitch, from, from_pitch, block->columns, block->rows,
                 (size_t)format->operand_size);
}

static fr_matrix_block part_of(const fr_format *format, fr_matrix_block block, int64_t row,
                               int64_t rows, int64_t column, int64_t columns)
{
    block.data += (row * block.row_stride + column * block.column_stride) * format->input_size;
    block.rows = fr_smaller(rows, block.rows - row);
    block.columns = fr_smaller(columns, block.columns - column);
    return block;
}

void fr_pack_rows(const fr_format *format, char *to, int64_t pitch, const fr_matrix_block *block,
                  char *staging)
{
    if (block->column_stride == 1 && block->row_stride == block->columns &&
        pitch == block->columns * format->operand_size) {
        convert_line(format, to, block->data, 1, block->rows * block->columns, staging);
        return;
    }
    if (!fr_is_column_major(block)) {
        for (int64_t i = 0; i < block->rows; i++)
            convert_line(format, to + i * pitch,
                         block->data + i * block->row_stride * format->input_size,
                         block->column_stride, block->columns, staging);
        return;
    }
    for (int64_t i = 0; i < block->rows; i += LONGEST) {
        for (int64_t j = 0; j < block->columns; j += BAND) {
            fr_matrix_block part = part_of(format, *block, i, LONGEST, j, BAND);
            pack_columns(format, to + i * pitch + j * format->operand_size, pitch, &part, staging);
        }
    }
}

/* ---- Panels ---- */

/* Each lane gets an element from each of the first of `count` rows, and zeros in place of any that
 * are missing. `size` is a constant. */
static inline void interleave(char *restrict to, const char *restrict from, int64_t pitch,
                              int64_t count, int64_t columns, int64_t size)
{
    const int64_t lane = sizeof(uint32_t), group = lane / size;
    if (count >= group) {
        for (int64_t j = 0; j < columns; j++)
            for (int64_t i = 0; i < group; i++)
                memcpy(to + j * lane + i * size, from + i * pitch + j * size, (size_t)size);
        return;
    }
    memset(to, 0, (size_t)(columns * lane));
    for (int64_t i = 0; i < count; i++)
        fr_copy_strided(to + i * size, group, from + i * pitch, 1, (size_t)size, columns);
}

/* Write the two rows by which the real and the imaginary parts of `a` are multiplied. */
static void spell_out_complex(char *restrict to, const char *restrict from, int64_t count,
                              int64_t size, unsigned conjugations)
{
    const uint64_t sign = (uint64_t)1 << 63;
    uint64_t of_a = conjugations & FR_GEMM_CONJUGATE_A ? sign : 0;
    uint64_t of_b = conjugations & FR_GEMM_CONJUGATE_B ? sign : 0;
    uint64_t *first = (uint64_t *)to, *second = (uint64_t *)(to + count * size);
    for (int64_t j = 0; j < count && size == 8; j++) { /* the imaginary part is the high half */
        uint64_t element;
        memcpy(&element, from + j * 8, 8);
        first[j] = element ^= of_b;
        second[j] = (element >> 32 | element << 32) ^ of_a ^ (of_a ^ sign) >> 32;
    }
    for (int64_t j = 0; j < count && size == 16; j++) {
        uint64_t parts[2];
        memcpy(parts, from + j * 16, 16);
        first[2 * j] = parts[0];
        first[2 * j + 1] = parts[1] ^ of_b;
        second[2 * j] = parts[1] ^ of_b ^ of_a ^ sign;
        second[2 * j + 1] = parts[0] ^ of_a;
    }
}

/* Pack at most BAND rows. */
static void pack_band(const fr_format *format, fr_panels to, const fr_matrix_block *band,
                      unsigned conjugations, char *staging)
{
    const char *rows = band->data;
    int64_t pitch = band->row_stride * format->input_size, bytes = band->columns * format->sum_size;
    if (format->convert || band->column_stride != 1) {
        rows = staging + TRANSIT_BYTES;
        pitch = band->columns * format->operand_size;
        fr_pack_rows(format, staging + TRANSIT_BYTES, pitch, band, staging);
    }
    char *steps = staging + TRANSIT_BYTES + BAND * bytes;
    if (format->is_complex) {
        for (int64_t i = 0; i < band->rows; i++)
            spell_out_complex(steps + 2 * i * bytes, rows + i * pitch, band->columns,
                              format->operand_size, conjugations);
    } else if (format->group == 2) {
        for (int64_t i = 0; i < band->rows; i += 2)
            interleave(steps + i / 2 * bytes, rows + i * pitch, pitch, band->rows - i,
                       band->columns, 2);
    } else if (format->group == 4) {
        for (int64_t i = 0; i < band->rows; i += 4)
            interleave(steps + i / 4 * bytes, rows + i * pitch, pitch, band->rows - i,
                       band->columns, 1);
    } else {
        format->kernels->deal(to, rows, pitch, band->rows, bytes);
        return;
    }
    format->kernels->deal(to, steps, bytes, fr_steps_for(format, band->rows), bytes);
}

void fr_pack_panels(const fr_format *format, fr_panels to, const fr_matrix_block *block,
                    unsigned conjugations, char *staging)
{
    if (fr_is_column_major(block) && !format->is_complex && format->group == 1) {
        int64_t columns = to.width / format->sum_size;
        for (int64_t j = 0; j < block->columns; j += columns, to.data += to.step) {
            fr_matrix_block panel = part_of(format, *block, 0, block->rows, j, columns);
            if (panel.columns < columns)
                memset(to.data, 0, (size_t)(block->rows * to.width));
            fr_pack_rows(format, to.data, to.width, &panel, staging);
        }
        return;
    }
    for (int64_t i = 0; i < block->rows; i += BAND) {
        fr_matrix_block band = part_of(format, *block, i, BAND, 0, block->columns);
        pack_band(format, to, &band, conjugations, staging);
        to.data += fr_steps_for(format, BAND) * to.width;
    }
}
