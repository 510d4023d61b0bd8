/* What the spellings in ir/opcodes.def use, beyond the dialect's header and the bodies. */

#define WRAPPING(a, sign, b) ((stored_uint64)(a)sign(stored_uint64)(b))

/* For numbers that are not negative, and seldom need 64 bits. */
#define QUOTIENT(a, b) ((((a) | (b)) >> 32) == 0 ? (unsigned)(a) / (unsigned)(b) : (a) / (b))

/* The ways to change an element of the type T in one step. Each fills in the union `old`, from the
 * unions `given` and `expected`; `next` is an expression in those. `space` qualifies a pointer. */
#define ELEMENT_UNION(T, size)                                                                     \
    union {                                                                                        \
        stored_##T value;                                                                          \
        stored_uint##size bits;                                                                    \
    }
#define BITS_AT(space, size, at) ((space stored_uint##size *)(at))
#define UPDATE_BITS(operation, size, space)                                                        \
    old.bits = ATOMIC(operation, size)(BITS_AT(space, size, at), given.bits)
#define UPDATE_VALUE(operation, size) old.value = ATOMIC(operation, size)(at, given.value)
#define UPDATE_IF_EXPECTED(size, space)                                                            \
    old.bits = ATOMIC(CMPXCHG, size)(BITS_AT(space, size, at), expected.bits, given.bits)
#define UPDATE_NOTHING(size, space) old.bits = *(volatile space stored_uint##size *)at
#define UPDATE_ALONE(next) (old.value = *at, *at = next)
#define UPDATE_BY_RETRYING(T, size, space, next)                                                   \
    UPDATE_NOTHING(size, space);                                                                   \
    do {                                                                                           \
        ELEMENT_UNION(T, size) made = {next};                                                      \
        expected.bits = old.bits;                                                                  \
        if (made.bits != old.bits)                                                                 \
            old.bits = ATOMIC(CMPXCHG, size)(BITS_AT(space, size, at), old.bits, made.bits);       \
    } while (old.bits != expected.bits)

/* Set `result` by one of those, which is the last argument. */
#define UPDATE(result, T, size, address, operand, expectation, space, update)                      \
    {                                                                                              \
        space stored_##T *at = address;                                                            \
        ELEMENT_UNION(T, size) old, given = {operand}, expected = {expectation};                   \
        update;                                                                                    \
        result = old.value;                                                                        \
    }

/* The first item to fail fills in the record of device/faults.c. */
#define FAULT(fails, record, site, index, extent)                                                  \
    (UNLIKELY(fails) && (ATOMIC(CMPXCHG, 32)(BITS_AT(GLOBAL, 32, record), 0U, 1U) != 0 ||          \
                         (record[1] = (site), record[2] = (index), record[3] = (extent), 1)))

/* As fr_ticker in core/interruption.h. A kernel that polls declares `seen_ticks`. */
#define POLL(address)                                                                              \
    {                                                                                              \
        const struct {                                                                             \
            stored_int64 ticks, (*poll)(void);                                                     \
        } *ticker = (const void *)(address);                                                       \
        if (UNLIKELY(__atomic_load_n(&ticker->ticks, __ATOMIC_RELAXED) != seen_ticks))             \
            seen_ticks = ticker->poll();                                                           \
    }

#if LANE_COUNT == 1

#define LANES_WITHIN(lane, first, end) ((first) <= (lane) && (lane) < (end))
#define BLEND(T, active, idle, mask) ((mask) ? (active) : (idle))
#define SHUFFLE_DOWN(T, a, half, width) warp_read<width>(a, THREAD_ID + (half))
#define BROADCAST(T, a, width) warp_read<width>(a, 0)

/* `from` has `rows` rows of `columns` elements. Pitches count elements. */
#define TRANSPOSE(to, from, pitch, rows, columns, to_pitch)                                        \
    for (stored_int64 row = 0; row < (rows); row++)                                                \
        for (stored_int64 column = 0; column < (columns); column++)                                \
    (to)[column * (to_pitch) + row] = (from)[row * (pitch) + column]

/* A pack holds `count` neighbours as they are stored, and moves in pieces of `bytes`. */
#define PIECE_2 stored_uint16
#define PIECE_4 stored_uint32
#define PIECE_8 uint2
#define PIECE_16 uint4
#define PACK_OF(T, count, bytes)                                                                   \
    union {                                                                                        \
        stored_##T at[count];                                                                      \
        PIECE_##bytes pieces[count * sizeof(stored_##T) / bytes];                                  \
    }
#define EACH(count) PRAGMA(unroll) for (int k = 0; k < (int)(count); k++)
#define MOVE_PACK(pack, count, lane, first, end, piece_move, element_move)                         \
    if ((first) <= (lane) && (lane) + count - 1 < (end)) {                                         \
        EACH (sizeof pack / sizeof *pack.pieces)                                                   \
            piece_move;                                                                            \
    } else {                                                                                       \
        EACH (count)                                                                               \
            if (LANES_WITHIN((lane) + k, first, end))                                              \
                element_move;                                                                      \
    }
#define LOAD_PACK(pack, T, count, bytes, from, lane, first, end)                                   \
    PACK_OF(T, count, bytes) pack = {0};                                                           \
    MOVE_PACK(pack, count, lane, first, end,                                                       \
              pack.pieces[k] = ((GLOBAL const PIECE_##bytes *)(from))[k], pack.at[k] = (from)[k])
#define LOAD_ONE(pack, T, from, mask)                                                              \
    struct {                                                                                       \
        stored_##T at[1];                                                                          \
    } pack = {0};                                                                                  \
    if (mask)                                                                                      \
    pack.at[0] = from
#define STORE_PACK(pack, count, bytes, to, lane, first, end)                                       \
    MOVE_PACK(pack, count, lane, first, end, ((GLOBAL PIECE_##bytes *)(to))[k] = pack.pieces[k],   \
              (to)[k] = pack.at[k])

#else

/* Most vectors lie wholly inside the range or outside it. */
LANE_FUNCTION lane_mask lanes_between(stored_int64 first, stored_int64 end)
{
    if (end <= 0 || first >= LANE_COUNT)
        return 0;
    return first <= 0 && end >= LANE_COUNT ? LANE_ALL : lane_below(end) & ~lane_below(first);
}

#define LANES_WITHIN(lane, first, end) lanes_between((first) - (lane), (end) - (lane))
#define BLEND(T, active, idle, mask) lane_blend_##T(active, idle, mask)
#define SHUFFLE_DOWN(T, a, half, width) lane_upper_lanes_##T(a, half)
#define BROADCAST(T, a, width) lane_splat_##T(lane_first_##T(a))

#define TRANSPOSE(to, from, pitch, rows, columns, to_pitch)                                        \
    LANE_MATH_TABLE.transpose(to, (to_pitch) * (stored_int64)sizeof *(to), from,                   \
                              (pitch) * (stored_int64)sizeof *(to), rows, columns, sizeof *(to))

/* How many elements lie between `at` and the start of the next cache line. */
#define TO_ALIGNMENT(at) ((stored_int64)(-(stored_uint64)(at) % 64 / sizeof *(at)))

/* C agrees with Python where nothing is negative. */
#define DIVIDE_SCALARS(op, a, sign, b)                                                             \
    (UNLIKELY((a) < 0 || (b) <= 0)                                                                 \
         ? lane_##op##_int64(lane_splat_int64(a), lane_splat_int64(b))[0]                          \
         : (a)sign(b))

/* Offsets that wrap around, or come from memory, often lie side by side all the same. */
#define ARE_ADJACENT(offsets, mask)                                                                \
    (((mask)&lane_mask_of((offsets) == lane_position((offsets)[0], 1))) == LANE_ALL)
#define LOAD_ANYWHERE(T, at, offsets, mask)                                                        \
    (ARE_ADJACENT(offsets, mask) ? lane_load_##T((at) + (offsets)[0], LANE_ALL)                    \
                                 : lane_gather_##T(at, offsets, mask))
#define STORE_ANYWHERE(T, at, offsets, value, mask)                                                \
    (ARE_ADJACENT(offsets, mask) ? lane_store_##T((at) + (offsets)[0], value, LANE_ALL)            \
                                 : lane_scatter_##T(at, offsets, value, mask))

/* Declare `name` as the array of a vector's elements. */
#define SPILL(T, name, value)                                                                      \
    stored_##T name[LANE_COUNT];                                                                   \
    lane_store_##T(name, value, LANE_ALL)

/* UPDATE in each active lane. In memory that no other thread sees, an idle lane's turn at a spare
 * element costs less than a branch that is hard to foresee. */
#define UPDATE_LANES(result, T, size, memory, offsets, operands, expectations, mask, is_own,       \
                     update)                                                                       \
    {                                                                                              \
        stored_##T olds[LANE_COUNT] = {0}, spares[LANE_COUNT] = {0};                               \
        SPILL(T, expecteds, expectations);                                                         \
        SPILL(T, givens, operands);                                                                \
        SPILL(int64, places,                                                                       \
              lane_blend_int64((stored_int64)(memory) + (offsets) * (size / 8),                    \
                               lane_position((stored_int64)spares, size / 8), mask));              \
        if (is_own) {                                                                              \
            LANE_UNROLLED                                                                          \
            for (int lane = 0; lane < LANE_COUNT; lane++)                                          \
                UPDATE(olds[lane], T, size, (void *)places[lane], givens[lane], expecteds[lane], , \
                       update)                                                                     \
        } else {                                                                                   \
            LANE_FOR_ACTIVE (lane, mask)                                                           \
                UPDATE(olds[lane], T, size, (void *)places[lane], givens[lane], expecteds[lane], , \
                       update)                                                                     \
        }                                                                                          \
        result = lane_load_##T(olds, LANE_ALL);                                                    \
    }

static __attribute__((noinline, cold, unused)) stored_int64 in_first_lane(lane_int64 a,
                                                                          lane_mask mask)
{
    return a[__builtin_ctzl(mask)];
}

#endif
