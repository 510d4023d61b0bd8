/* The loops whose lanes go along one line. */

LANE_FUNCTION void multiply_some(real_number *to, const real_number *a, const real_number *b,
                                 bool conjugates, int64_t k, int64_t count)
{
    complex_lanes z = load_complex(a + 2 * k, count);
    store_complex(to + 2 * k, times(conjugates ? conjugate(z) : z, load_complex(b + 2 * k, count)),
                  count);
}

static void multiply_line(void *to, const void *a, const void *b, bool conjugates, int64_t first,
                          int64_t end)
{
    for (; first + LANE_COUNT <= end; first += LANE_COUNT)
        multiply_some(to, a, b, conjugates, first, LANE_COUNT);
    if (first < end)
        multiply_some(to, a, b, conjugates, first, end - first);
}

LANE_FUNCTION void recombine_some(real_number *to, const real_number *from,
                                  const real_number *twiddles, int64_t points, bool is_inverse,
                                  int64_t k, int count)
{
    int64_t partner = points - k - (count - 1);
    complex_lanes low = load_complex(from + 2 * k, count);
    complex_lanes high = reversed(load_complex(from + 2 * partner, count), count);
    recombine_pair(&low, &high, load_complex(twiddles + 2 * k, count), is_inverse);
    store_complex(to + 2 * k, low, count);
    store_complex(to + 2 * partner, reversed(high, count), count);
}

static void recombine_line(void *to, const void *from, const void *twiddles, int64_t points,
                           bool is_inverse, int64_t first, int64_t end)
{
    if (first == 0) {
        const complex_number *source = from;
        complex_lanes low = in_all_lanes(source[0]);
        complex_lanes high = in_all_lanes(source[is_inverse ? points : 0]);
        recombine_ends(&low, &high, is_inverse);
        ((complex_number *)to)[0] = (complex_number){low.re[0], low.im[0]};
        ((complex_number *)to)[points] = (complex_number){high.re[0], high.im[0]};
        first++;
    }
    for (; first + LANE_COUNT <= end; first += LANE_COUNT)
        recombine_some(to, from, twiddles, points, is_inverse, first, LANE_COUNT);
    if (first < end)
        recombine_some(to, from, twiddles, points, is_inverse, first, (int)(end - first));
}

static void mirror_line(void *line, int64_t length, int64_t first, int64_t end)
{
    complex_number *points = line;
    if (first == 0)
        points[first++].im = 0;
    for (int64_t k = first; k < end; k++)
        points[length - k] = (complex_number){points[k].re, -points[k].im};
}
