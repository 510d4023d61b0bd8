/* Template: quicker loops for the commonest operations on a complex DTYPE. They leave the parts
 * side by side, as memory has them, and give the same bits as the loops of op_loops.h. */

#if HAS_COMPLEX_LOOPS
#define EVEN_LANES (LANE_IOTA(SIGNED) & ~1)

LANE_FUNCTION PART OP(multiply_side_by_side)(PART a, PART b)
{
    PART by_real = LANE_PERMUTE(a, a, EVEN_LANES) * b;
    PART by_imaginary =
        LANE_PERMUTE(a, a, EVEN_LANES + 1) * LANE_PERMUTE(b, b, LANE_IOTA(SIGNED) ^ 1);
    return LANE_PERMUTE(by_real - by_imaginary, by_real + by_imaginary,
                        LANE_IOTA(SIGNED) + (LANE_IOTA(SIGNED) & 1) * LANE_COUNT);
}

LANE_FUNCTION void OP(drive_side_by_side)(PART (*combine)(PART, PART), fr_loop plain, STORED *out,
                                          const void *const *operands, unsigned uniform,
                                          int64_t count)
{
    const loop_shape shape = {.arity = 2,
                              .first_size = sizeof *out,
                              .other_size = sizeof *out,
                              .fill_first = LANE_JOIN(fill_, DTYPE),
                              .fill_other = LANE_JOIN(fill_, DTYPE)};
    _Alignas(16) spare_vector spare_a, spare_b;
    cursor a = start_operand(shape, operands, uniform, 0, spare_a);
    cursor b = start_operand(shape, operands, uniform, 1, spare_b);
    for (; count >= LANE_COUNT; count -= LANE_COUNT) {
        LANE_UNROLLED
        for (int part = 0; part < 2 * LANE_COUNT; part += LANE_COUNT) {
            PART left = PART_OP(load)((const LANE_STORED(FLOATING) *)a.at + part, LANE_ALL);
            PART right = PART_OP(load)((const LANE_STORED(FLOATING) *)b.at + part, LANE_ALL);
            PART_OP(store)((LANE_STORED(FLOATING) *)out + part, combine(left, right), LANE_ALL);
        }
        out += LANE_COUNT, a.at += a.stride, b.at += b.stride;
    }
    if (count > 0)
        plain(out, (const void *[]){a.at, b.at}, 0, count);
}

#define DEFINE_SIDE_BY_SIDE(name, combine)                                                         \
    static void LANE_JOIN(quick_##name##_, DTYPE)(void *out, const void *const *operands,          \
                                                  unsigned uniform, int64_t count)                 \
    {                                                                                              \
        OP(drive_side_by_side)                                                                     \
        (combine, LANE_JOIN(loop_##name##_, DTYPE), out, operands, uniform, count);                \
    }
DEFINE_SIDE_BY_SIDE(add, PART_OP(add))
DEFINE_SIDE_BY_SIDE(subtract, PART_OP(subtract))
DEFINE_SIDE_BY_SIDE(multiply, OP(multiply_side_by_side))

static void LANE_JOIN(quick_square_, DTYPE)(void *out, const void *const *operands,
                                            unsigned uniform, int64_t count)
{
    LANE_JOIN(quick_multiply_, DTYPE)
    (out, (const void *[]){operands[0], operands[0]}, uniform & 1 ? 3 : 0, count);
}

#undef DEFINE_SIDE_BY_SIDE
#undef EVEN_LANES
#endif
