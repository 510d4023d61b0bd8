/* Linear interpolation as NumPy's interp does it. The host and every device compile this file.
 *
 * The includer defines LANE_FUNCTION, GLOBAL, `fr_index` and the real type `value`. */

typedef struct {
    GLOBAL const value *knots;
    GLOBAL const value *heights;
    fr_index length;
    value left, right; /* the heights before the first knot, and after the last */
} broken_line;

/* `place` knots are not above `x`. */
LANE_FUNCTION value height_at(broken_line line, value x, fr_index place)
{
    if (x != x)
        return line.length > 1 ? x : line.heights[0];
    if (place == 0)
        return line.left;
    value start = line.knots[place - 1], base = line.heights[place - 1];
    if (x == start)
        return base;
    if (place == line.length)
        return line.right;
    value end = line.knots[place], top = line.heights[place];
    value slope = (top - base) / (end - start);
    value height = slope * (x - start) + base;
    if (height == height)
        return height;
    /* From an infinite height, the line is found from its other end. */
    return base == top ? base : slope * (x - end) + top;
}
