/* Interpolation and histograms: a thread searches for the piece or the bin of each element. */

#ifdef ENTRY_interpolate
typedef struct {
    fr_index length, count;
} interpolation_arguments;

ALGORITHM_KERNEL interpolate(BUFFER(results), BUFFER(points), BUFFER(knots), BUFFER(heights),
                             BUFFER(left), BUFFER(right), interpolation_arguments given)
{
    OPEN(value, results);
    OPEN(const value, points);
    OPEN(const value, knots);
    OPEN(const value, heights);
    OPEN(const value, left);
    OPEN(const value, right);
    broken_line line = {knots, heights, given.length, left[0], right[0]};
    foreach(i, given.count)
    {
        value x = points[i];
        fr_index place = 0;
        for (fr_index choices = given.length + 1; choices > 1; choices -= choices >> 1)
            if (!(knots[place + (choices >> 1) - 1] > x))
                place += choices >> 1;
        results[i] = height_at(line, x, place);
    }
}
#endif

typedef struct {
    fr_word flip;
    fr_index count, axes, total_bins;
    fr_index bins[3], strides[3];
} histogram_arguments;

#ifdef ENTRY_clear_counts
ALGORITHM_KERNEL clear_counts(BUFFER(counts), histogram_arguments given)
{
    OPEN(int, counts);
    foreach(bin, given.total_bins) counts[bin] = 0;
}
#endif

#ifdef ENTRY_count_in_bins
/* The flat place `above`, of the bin along earlier axes, extended by one axis. -1 is outside. */
LANE_FUNCTION int with_axis(int above, fr_word flip, GLOBAL const element *edges, int bins,
                            element sample)
{
    fr_key key = key_of(flip, sample);
    int place = 0;
    for (int choices = bins + 1; choices > 1; choices -= choices >> 1)
        if (!fr_key_precedes(key, key_of(flip, edges[place + (choices >> 1) - 1])))
            place += choices >> 1;
    bool is_outside = above < 0 || place == 0 || fr_key_precedes(key_of(flip, edges[bins]), key);
    return is_outside ? -1 : above * bins + place - 1;
}

/* Where the bins fit in local memory, a group counts there and adds its counts to all at the end.
 */
ALGORITHM_KERNEL count_in_bins(BUFFER(counts), BUFFER(xs), BUFFER(x_edges), BUFFER(ys),
                               BUFFER(y_edges), BUFFER(zs), BUFFER(z_edges),
                               histogram_arguments given)
{
    OPEN(int, counts);
    OPEN(const element, xs);
    OPEN(const element, x_edges);
    OPEN(const element, ys);
    OPEN(const element, y_edges);
    OPEN(const element, zs);
    OPEN(const element, z_edges);
    LOCAL int own[TILE];
    int own_bins = given.total_bins <= TILE ? (int)given.total_bins : 0;
    for (int bin = THREAD; bin < own_bins; bin += GROUP_SIZE)
        own[bin] = 0;
    GROUP_BARRIER();
    foreach(i, given.count)
    {
        int bin = with_axis(0, given.flip, x_edges, (int)given.bins[0], xs[i * given.strides[0]]);
        if (given.axes > 1)
            bin = with_axis(bin, given.flip, y_edges, (int)given.bins[1], ys[i * given.strides[1]]);
        if (given.axes > 2)
            bin = with_axis(bin, given.flip, z_edges, (int)given.bins[2], zs[i * given.strides[2]]);
        if (bin >= 0 && own_bins > 0)
            ATOMIC(ADD, 32)(&own[bin], 1);
        else if (bin >= 0)
            ATOMIC(ADD, 32)(&counts[bin], 1);
    }
    GROUP_BARRIER();
    for (int bin = THREAD; bin < own_bins; bin += GROUP_SIZE)
        if (own[bin] != 0)
            ATOMIC(ADD, 32)(&counts[bin], own[bin]);
}
#endif

#ifdef ENTRY_widen_counts
ALGORITHM_KERNEL widen_counts(BUFFER(results), BUFFER(counts), histogram_arguments given)
{
    OPEN(fr_index, results);
    OPEN(const int, counts);
    foreach(bin, given.total_bins) results[bin] = counts[bin];
}
#endif
