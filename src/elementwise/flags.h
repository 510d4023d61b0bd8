/* Template: eight flags as the bytes of a uint64, and as the bits of one byte. In both operations,
 * byte k of `b` holds the bit that stands for flag k. */

/* 1 in each byte that is not zero. The sum carries any of its low bits to its top one. */
LANE_FUNCTION LANE OP(flag_bytes)(LANE a)
{
    LANE low_bits = INTEGER(0x7F7F7F7F7F7F7F7F);
    return ((((a & low_bits) + low_bits) | a) & ~low_bits) >> 7;
}

LANE_FUNCTION lane_uint8 OP(pack_flags)(LANE a, LANE b)
{
    LANE flags = OP(flag_bytes)(a);
    LANE bits = ((flags << 8) - flags) & b;
    bits |= bits >> 32;
    bits |= bits >> 16;
    return LANE_RESIZE(uint8, UNSIGNED, bits | bits >> 8);
}

/* Of the lowest byte of `a`. */
LANE_FUNCTION LANE OP(unpack_flags)(LANE a, LANE b)
{
    LANE copies = a & 0xFF;
    copies |= copies << 8;
    copies |= copies << 16;
    return OP(flag_bytes)((copies | copies << 32) & b);
}
