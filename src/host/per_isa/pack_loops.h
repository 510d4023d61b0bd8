/* Template: packing elements of DTYPE that are a few apart, or in reverse. */

LANE_FUNCTION void OP(pack_vectors)(STORED *to, const STORED *from, int stride, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANE_COUNT) {
        LANE packed = OP(load_strided)(from + i * stride, stride, LANE_ALL);
        OP(store)(to + i, packed, LANE_ALL);
    }
}

static int64_t OP(pack)(void *to, const void *from, int64_t stride, int64_t count)
{
    count -= count % LANE_COUNT;
    if (stride == -1)
        OP(pack_vectors)(to, from, -1, count);
    else if (stride == 2)
        OP(pack_vectors)(to, from, 2, count);
    else if (stride == 3)
        OP(pack_vectors)(to, from, 3, count);
    else
        OP(pack_vectors)(to, from, 4, count);
    return count;
}
