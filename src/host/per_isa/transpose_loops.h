/* Template: transposing elements of DTYPE, in squares whose side is a vector. */

/* Each round exchanges one bit of an element's row number with that of its column number. */
LANE_FUNCTION void OP(transpose_vectors)(LANE *vectors)
{
    const LANE_TYPE(SIGNED) places = LANE_IOTA(SIGNED);
    LANE_UNROLLED
    for (int shift = 0; 1 << shift < LANE_COUNT; shift++) {
        const LANE_TYPE(SIGNED) bit = LANE_SPLAT(SIGNED, 1 << shift);
        const LANE_TYPE(SIGNED) low = (places & ~bit) + (((places & bit) != 0) & LANE_COUNT);
        LANE_UNROLLED
        for (int k = 0; k < LANE_COUNT; k++) {
            if (k & 1 << shift)
                continue;
            LANE upper = vectors[k], lower = vectors[k + (1 << shift)];
            vectors[k] = LANE_PERMUTE(upper, lower, low);
            vectors[k + (1 << shift)] = LANE_PERMUTE(upper, lower, low + bit);
        }
    }
}

LANE_FUNCTION void OP(transpose_square)(char *to, int64_t to_pitch, const char *from, int64_t pitch,
                                        int rows, int columns, int64_t ahead)
{
    LANE vectors[LANE_COUNT];
    LANE_UNROLLED
    for (int k = 0; k < LANE_COUNT; k++) {
        vectors[k] = OP(load)((const STORED *)from, lane_below(columns));
        fr_prefetch_beyond(from, ahead);
        from += k + 1 < rows ? pitch : 0;
        __asm__("" : "+r"(from)); /* or the compiler keeps an address for every row */
    }
    OP(transpose_vectors)(vectors);
    LANE_UNROLLED
    for (int k = 0; k < LANE_COUNT; k++) {
        if (k < columns)
            OP(store)((STORED *)to, vectors[k], lane_below(rows));
        to += to_pitch;
        __asm__("" : "+r"(to));
    }
}

LANE_LONG_FUNCTION void OP(transpose)(void *to, int64_t to_pitch, const void *from, int64_t pitch,
                                      int64_t rows, int64_t columns)
{
    const int64_t size = sizeof(STORED);
    for (int64_t i = 0; i < rows; i += LANE_COUNT) {
        int64_t ahead = i + FR_ROWS_AHEAD < rows ? FR_ROWS_AHEAD * pitch : 0;
        for (int64_t j = 0; j < columns; j += LANE_COUNT) {
            char *target = (char *)to + j * to_pitch + i * size;
            const char *at = (const char *)from + i * pitch + j * size;
            int height = (int)fr_smaller(rows - i, LANE_COUNT);
            int width = (int)fr_smaller(columns - j, LANE_COUNT);
            if (height == LANE_COUNT && width == LANE_COUNT) {
                OP(transpose_square)(target, to_pitch, at, pitch, LANE_COUNT, LANE_COUNT, ahead);
            } else {
                OP(transpose_square)(target, to_pitch, at, pitch, height, width, ahead);
            }
        }
    }
}
