/* Template, for uint64: the generator Philox4x32-10 of Salmon, Moraes, Dror and Shaw. A 32-bit word
 * is the low half of a lane, and whatever gathers in the high half is never read. */

typedef struct lane_philox_block {
    LANE a, b, c, d;
} lane_philox_block;

/* The four random words for the four of a counter. */
LANE_FUNCTION lane_philox_block OP(philox_block)(LANE a, LANE b, LANE c, LANE d, LANE key)
{
    LANE key_of_a = key, key_of_c = key >> 32;
#if LANE_COUNT > 1
    LANE_UNROLLED
#endif
    for (int turn = 0; turn < 10; turn++) {
        LANE from_a = LANE_MULTIPLY_HALVES(a, INTEGER(0xD2511F53U));
        LANE from_c = LANE_MULTIPLY_HALVES(c, INTEGER(0xCD9E8D57U));
        a = (from_c >> 32) ^ b ^ key_of_a;
        b = from_c;
        c = (from_a >> 32) ^ d ^ key_of_c;
        d = from_a;
        key_of_a += 0x9E3779B9U;
        key_of_c += 0xBB67AE85U;
    }
    lane_philox_block block = {a, b, c, d};
    return block;
}

LANE_FUNCTION LANE OP(join_halves)(LANE low, LANE high)
{
    return (low & 0xFFFFFFFFU) | high << 32;
}

/* The 64 bits at `position` in the stream that `key` names. The counter n gives positions 2n and
 * 2n + 1; its upper two words stay 0. */
LANE_LONG_FUNCTION LANE OP(philox)(LANE position, LANE key)
{
    lane_philox_block block =
        OP(philox_block)(position >> 1, position >> 33, INTEGER(0), INTEGER(0), key);
    CONDITION is_first = (position & 1) == 0;
    return OP(join_halves)(OP(pick)(is_first, block.a, block.c),
                           OP(pick)(is_first, block.b, block.d));
}
