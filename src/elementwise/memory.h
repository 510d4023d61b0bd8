/* Template: loads and stores of a vector of a real dtype. */

typedef LANE_STORED(PACKED) OP(code) __attribute__((may_alias));

LANE_FUNCTION LANE OP(blend)(LANE active, LANE idle, lane_mask mask)
{
    if (__builtin_constant_p(mask) && mask == LANE_ALL)
        return active;
#ifdef LANE_BLEND_MASKED
    return (LANE)LANE_BLEND_MASKED(UNSIGNED, active, idle, mask);
#elif LANE_COUNT <= BITS
    return OP(pick)(LANE_CONDITION(SIGNED, mask), active, idle);
#else /* a lane is too narrow for the whole mask, so each takes the piece that has its bit */
#define LANE_PIECE(lane) ((lane) / BITS)
#define LANE_BIT_IN_PIECE(lane) (LANE_STORED(SIGNED))(1U << (lane) % BITS)
    CONDITION pieces = (CONDITION)(mask - (LANE_VECTOR_OF(uint64, sizeof(LANE))){0});
    pieces = LANE_PERMUTE(pieces, pieces, ((CONDITION){LANE_EACH(LANE_PIECE)}));
    return OP(pick)((pieces & (CONDITION){LANE_EACH(LANE_BIT_IN_PIECE)}) != 0, active, idle);
#undef LANE_PIECE
#undef LANE_BIT_IN_PIECE
#endif
}

/* Each lane takes the one `half` further on, where `half` is a power of two. */
LANE_FUNCTION LANE OP(upper_lanes)(LANE a, LANE_STORED(SIGNED) half)
{
    return LANE_PERMUTE(a, a, LANE_IOTA(SIGNED) | half);
}

/* Idle float lanes hold 1, since zeros would send log and pow down their slow paths. */
LANE_FUNCTION LANE OP(decode_active)(LANE_TYPE(PACKED) bits, lane_mask mask)
{
#if KIND == LANE_FLOAT
    return OP(blend)(OP(decode)(bits), NUMBER(1.0), mask);
#else
    (void)mask;
    return OP(decode)(bits);
#endif
}

/* The loops over some of the lanes stay out of line: they are rare, and slow to compile. */
static __attribute__((noinline, unused)) LANE OP(load_some)(const STORED *at, stored_int64 stride,
                                                            lane_mask mask)
{
    LANE_TYPE(PACKED) bits = {0};
    if (stride == 1 && lane_is_run(mask))
        lane_copy_run(&bits, at, mask, sizeof *at);
    else
        LANE_FOR_ACTIVE (lane, mask)
            bits[lane] = ((const OP(code) *)at)[lane * stride];
    return OP(decode_active)(bits, mask);
}

static __attribute__((noinline, unused)) void OP(store_some)(STORED *at, stored_int64 stride,
                                                             LANE a, lane_mask mask)
{
    LANE_TYPE(PACKED) bits = OP(encode)(a);
    if (stride == 1 && lane_is_run(mask))
        lane_copy_run(at, &bits, mask, sizeof *at);
    else
        LANE_FOR_ACTIVE (lane, mask)
            ((OP(code) *)at)[lane * stride] = bits[lane];
}

LANE_FUNCTION LANE OP(load)(const STORED *at, lane_mask mask)
{
    if (mask == LANE_ALL)
        return OP(decode)(*(const LANE_OP(unaligned, PACKED) *)at);
#if defined(LANE_MASKED_BITS) && STORED_BITS >= LANE_MASKED_BITS
    return OP(decode_active)(LANE_LOAD_MASKED(PACKED, at, mask), mask);
#else
    return OP(load_some)(at, 1, mask);
#endif
}

LANE_FUNCTION void OP(store)(STORED *at, LANE a, lane_mask mask)
{
    if (mask == LANE_ALL) {
        *(LANE_OP(unaligned, PACKED) *)at = OP(encode)(a);
        return;
    }
#if defined(LANE_MASKED_BITS) && STORED_BITS >= LANE_MASKED_BITS
    LANE_TYPE(PACKED) bits = OP(encode)(a);
    LANE_STORE_MASKED(PACKED, at, bits, mask);
#else
    OP(store_some)(at, 1, a, mask);
#endif
}

LANE_FUNCTION void OP(put)(STORED *at, LANE_TYPE(PACKED) bits, int streams)
{
#if defined(LANE_STREAM) && LANE_COUNT * STORED_BITS >= 128
    if (streams && (stored_uint64)at % sizeof bits == 0) {
        LANE_STREAM(PACKED, at, bits);
        return;
    }
#endif
    (void)streams;
    *(LANE_OP(unaligned, PACKED) *)at = bits;
}

LANE_FUNCTION void OP(stream)(STORED *at, LANE a)
{
    OP(put)(at, OP(encode)(a), 1);
}

/* Elements that are up to 4 apart move as whole vectors, where permuting those is quick. */
#define LANE_PERMUTES_QUICKLY                                                                      \
    (LANE_VECTOR_BYTES > 16 && (STORED_BITS >= 32 || LANE_COUNT * STORED_BITS == 128))
#define LANE_PLACES(item) ((LANE_JOIN(lane_int, STORED_BITS)){LANE_EACH(item)})

/* One column of the rows at `rows`. The last row may be cut short, to `last_width` elements. Each
 * vector adds its elements to those found so far, and the last ends where that row does. */
LANE_FUNCTION LANE OP(pick_column)(const STORED *rows, int width, int column, int last_width)
{
#define LANE_WANTED(lane) ((lane)*width + column)
#define LANE_FOUND(lane)                                                                           \
    (LANE_WANTED(lane) >= part * LANE_COUNT                                                        \
         ? LANE_COUNT + (LANE_WANTED(lane) - start) % LANE_COUNT                                   \
         : (part == 1 ? LANE_WANTED(lane) : (lane)))
    LANE_TYPE(PACKED) bits = *(const LANE_OP(unaligned, PACKED) *)rows;
    LANE_UNROLLED
    for (int part = 1; part < width; part++) {
        int start = part * LANE_COUNT - (part == width - 1 ? width - last_width : 0);
        LANE_TYPE(PACKED) next = *(const LANE_OP(unaligned, PACKED) *)(rows + start);
        bits = LANE_PERMUTE(bits, next, LANE_PLACES(LANE_FOUND));
    }
    return OP(decode)(bits);
#undef LANE_FOUND
#undef LANE_WANTED
}

/* An initialiser builds the vector in registers, where assigning its lanes goes through memory. */
#define LANE_STRIDED(lane) ((const OP(code) *)at)[(lane)*stride]
#define LANE_GATHERED(lane) ((const OP(code) *)at)[offsets[lane]]

LANE_FUNCTION LANE OP(load_strided)(const STORED *at, stored_int64 stride, lane_mask mask)
{
    if (mask != LANE_ALL)
        return OP(load_some)(at, stride, mask);
    if (__builtin_constant_p(stride) && stride == -1) {
        LANE backward = OP(load)(at - (LANE_COUNT - 1), LANE_ALL);
        return LANE_PERMUTE(backward, backward, LANE_COUNT - 1 - LANE_IOTA(SIGNED));
    }
    if (LANE_PERMUTES_QUICKLY && __builtin_constant_p(stride) && stride > 1 && stride <= 4)
        return OP(pick_column)(at, (int)stride, 0, 1);
    return OP(decode)((LANE_TYPE(PACKED)){LANE_EACH(LANE_STRIDED)});
}

/* All columns share these loads, which straddle no cache line if the rows start on one. */
LANE_FUNCTION LANE OP(load_column)(const STORED *at, int width, int column)
{
    if (LANE_PERMUTES_QUICKLY && __builtin_constant_p(column))
        return OP(pick_column)(at - column, width, column, width);
    return OP(load_strided)(at, width, LANE_ALL);
}

LANE_FUNCTION void OP(store_strided)(STORED *at, stored_int64 stride, LANE a, lane_mask mask)
{
    if (mask != LANE_ALL) {
        OP(store_some)(at, stride, a, mask);
        return;
    }
    LANE_TYPE(PACKED) bits = OP(encode)(a);
    LANE_UNROLLED
    for (int lane = 0; lane < LANE_COUNT; lane++)
        ((OP(code) *)at)[lane * stride] = bits[lane];
}

/* Each vector of memory is a blend of the first two columns, interleaved, and of the others. */
LANE_FUNCTION void OP(store_rows)(STORED *at, int width, const LANE *columns, int streams)
{
#define LANE_COLUMN(place) ((start + (place)) % width)
#define LANE_IN_PAIR(place) (LANE_COLUMN(place) % 2 * LANE_COUNT + (start + (place)) / width)
#define LANE_OF_PAIRS(place) (LANE_COLUMN(place) / 2 * LANE_COUNT + (place))
    LANE_UNROLLED
    for (int part = 0; part < width; part++) {
        if (!LANE_PERMUTES_QUICKLY) {
            OP(store_strided)(at + part, width, columns[part], LANE_ALL);
            continue;
        }
        int start = part * LANE_COUNT;
        LANE_TYPE(PACKED) pairs[2];
        LANE_UNROLLED
        for (int k = 0; k < 2; k++)
            pairs[k] =
                LANE_PERMUTE(OP(encode)(columns[2 * k % width]),
                             OP(encode)(columns[(2 * k + 1) % width]), LANE_PLACES(LANE_IN_PAIR));
        OP(put)(at + start, LANE_PERMUTE(pairs[0], pairs[1], LANE_PLACES(LANE_OF_PAIRS)), streams);
    }
#undef LANE_COLUMN
#undef LANE_IN_PAIR
#undef LANE_OF_PAIRS
}

#if LANE_MASK_BITS == 64
/* Idle lanes read what the first active one does, which saves a branch that is hard to foresee. */
LANE_FUNCTION LANE OP(gather)(const STORED *at, lane_int64 offsets, lane_mask mask)
{
    if (!mask)
        return OP(decode_active)((LANE_TYPE(PACKED)){0}, mask);
    if (!__builtin_constant_p(mask) || mask != LANE_ALL)
        offsets = LANE_SELECT(int64, LANE_CONDITION(int64, mask), offsets,
                              LANE_SPLAT(int64, offsets[__builtin_ctzl(mask)]));
    return OP(decode)((LANE_TYPE(PACKED)){LANE_EACH(LANE_GATHERED)});
}

LANE_FUNCTION void OP(scatter)(STORED *at, lane_int64 offsets, LANE a, lane_mask mask)
{
    LANE_TYPE(PACKED) bits = OP(encode)(a);
    LANE_FOR_ACTIVE (lane, mask)
        ((OP(code) *)at)[offsets[lane]] = bits[lane];
}
#endif

#undef LANE_PERMUTES_QUICKLY
#undef LANE_PLACES
#undef LANE_STRIDED
#undef LANE_GATHERED
