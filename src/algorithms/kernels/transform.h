/* Fourier transforms, after butterflies.h. ITEMS is the largest radix. */

typedef union {
    real_number number;
    fr_word word;
} real_argument;

LANE_FUNCTION complex_number as_number(complex_lanes z)
{
    complex_number number = {z.re, z.im};
    return number;
}

#ifdef ENTRY_fill_roots
typedef struct {
    fr_index count;
    fr_index chirp_points; /* 0 for the roots of `count` */
} roots_arguments;

/* exp(-2 pi i k / order). The angle is reduced in integers, to keep its rounding error small. */
LANE_FUNCTION complex_number root_of_unity(fr_index k, fr_index order)
{
    fr_index quarters = (8 * k + order) / (2 * order);
    real_number half_turns = (real_number)(4 * k - quarters * order) / (real_number)(2 * order);
    complex_lanes root = complex_of(cospi(half_turns), -sinpi(half_turns));
    for (int i = 0; i < quarters; i++)
        root = quarter_turned(root);
    return as_number(root);
}

/* The chirp exp(-pi i k^2 / points) goes at both k and -k, with zeros between. */
ALGORITHM_KERNEL fill_roots(BUFFER(table), roots_arguments given)
{
    OPEN(complex_number, table);
    foreach(i, given.count)
    {
        fr_index points = given.chirp_points;
        fr_word k = least_of(i, given.count - i);
        complex_number root = points ? root_of_unity(k * k % (2 * points), 2 * points)
                                     : root_of_unity(i, given.count);
        if (points && k >= points)
            root.re = root.im = 0;
        table[i] = root;
    }
}
#endif

#ifdef ENTRY_stockham_pass
/* The form of the lines that a pass reads or writes. Only the first and the last have flags. */
#define IS_REAL 1
#define IS_HALF 2       /* only the first points / 2 + 1 of a real signal's spectrum are stored */
#define IS_CONJUGATED 4 /* between memory and the transform */
#define IS_MULTIPLIED 8 /* by factors: a point as it is read, or its conjugate as it is written */

typedef struct {
    fr_index points, form;
} line_form;

typedef struct {
    fr_index butterflies, length, inner, radix;
    fr_index done; /* the product of the earlier passes' radices */
    line_form target, source;
    real_argument scale;
} pass_arguments;

typedef struct {
    GLOBAL real_number *start;
    GLOBAL const complex_number *factors;
    fr_index inner;
    line_form is;
} line;

LANE_FUNCTION line line_at(GLOBAL real_number *array, GLOBAL const complex_number *factors,
                           line_form is, fr_index outer, fr_index column, fr_index inner)
{
    fr_index stored = is.form & IS_HALF ? is.points / 2 + 1 : is.points;
    line found = {array + (outer * stored * inner + column) * (is.form & IS_REAL ? 1 : 2), factors,
                  inner, is};
    return found;
}

LANE_FUNCTION GLOBAL complex_number *complex_at(line of, fr_index k)
{
    return (GLOBAL complex_number *)of.start + k * of.inner;
}

LANE_FUNCTION bool is_always_real(line_form is, fr_index k)
{
    return is.form & IS_HALF && (k == 0 || 2 * k == is.points);
}

LANE_LONG_FUNCTION complex_lanes read_point(line from, fr_index k)
{
    if (k >= from.is.points)
        return complex_of(0, 0);
    bool is_mirrored = from.is.form & IS_HALF && 2 * k > from.is.points;
    fr_index place = is_mirrored ? from.is.points - k : k;
    complex_lanes z = from.is.form & IS_REAL ? complex_of(from.start[place * from.inner], 0)
                                             : in_all_lanes(*complex_at(from, place));
    if (is_always_real(from.is, k))
        z.im = 0;
    if (is_mirrored != ((from.is.form & IS_CONJUGATED) != 0))
        z = conjugate(z);
    return from.is.form & IS_MULTIPLIED ? times(z, in_all_lanes(from.factors[k])) : z;
}

LANE_LONG_FUNCTION void write_point(line to, fr_index k, complex_lanes z)
{
    if (k >= to.is.points || (to.is.form & IS_HALF && 2 * k > to.is.points))
        return;
    if (to.is.form & IS_MULTIPLIED)
        z = times(conjugate(z), in_all_lanes(to.factors[k]));
    if (to.is.form & IS_CONJUGATED)
        z = conjugate(z);
    if (is_always_real(to.is, k))
        z.im = 0;
    if (to.is.form & IS_REAL)
        to.start[k * to.inner] = z.re;
    else
        *complex_at(to, k) = as_number(z);
}

/* Butterfly number j of a line. Most passes have plain lines, which need no test for each point. */
LANE_FUNCTION void stockham_butterfly(line to, line from, GLOBAL const complex_number *roots,
                                      const pass_arguments *given, fr_index j, int radix,
                                      complex_lanes *a, complex_lanes *pairs)
{
    fr_index stride = given->length / radix, frequency = j % given->done;
    fr_index angle = frequency * (stride / given->done);
    if (from.is.form == 0 && from.is.points == given->length) {
        UNROLL_BUTTERFLY
        for (int k = 0; k < radix; k++)
            a[k] = in_all_lanes(*complex_at(from, j + k * stride));
    } else {
        UNROLL_BUTTERFLY
        for (int k = 0; k < radix; k++)
            a[k] = read_point(from, j + k * stride);
    }
    if (angle > 0) {
        UNROLL_BUTTERFLY
        for (int k = 1; k < radix; k++)
            a[k] = times(a[k], in_all_lanes(roots[k * angle]));
    }
    butterfly(a, pairs, radix, roots, stride);
    fr_index first = (j - frequency) * radix + frequency;
    if (to.is.form == 0 && to.is.points == given->length) {
        UNROLL_BUTTERFLY
        for (int k = 0; k < radix; k++)
            *complex_at(to, first + k * given->done) = as_number(scaled(a[k], given->scale.number));
    } else {
        UNROLL_BUTTERFLY
        for (int k = 0; k < radix; k++)
            write_point(to, first + k * given->done, scaled(a[k], given->scale.number));
    }
}

/* With a constant radix, the points stay in registers. */
#define BUTTERFLY_OF(radix, largest)                                                               \
    {                                                                                              \
        complex_lanes a[largest], pairs[largest];                                                  \
        stockham_butterfly(to, from, roots, &given, j, radix, a, pairs);                           \
    }

ALGORITHM_KERNEL stockham_pass(BUFFER(target), BUFFER(source), BUFFER(roots),
                               BUFFER(target_factors), BUFFER(source_factors), pass_arguments given)
{
    OPEN(real_number, target);
    OPEN(real_number, source);
    OPEN(const complex_number, roots);
    OPEN(const complex_number, target_factors);
    OPEN(const complex_number, source_factors);
    foreach(i, given.butterflies)
    {
        fr_index row = i / given.inner, column = i - row * given.inner;
        fr_index per_line = given.length / given.radix, outer = row / per_line;
        fr_index j = row - outer * per_line;
        line to = line_at(target, target_factors, given.target, outer, column, given.inner);
        line from = line_at(source, source_factors, given.source, outer, column, given.inner);
        if (given.radix == 8)
            BUTTERFLY_OF(8, 8)
        else if (given.radix == 4)
            BUTTERFLY_OF(4, 4)
        else if (given.radix == 2)
            BUTTERFLY_OF(2, 2)
        else if (given.radix == 3)
            BUTTERFLY_OF(3, 3)
        else if (given.radix == 5)
            BUTTERFLY_OF(5, 5)
        else
            BUTTERFLY_OF((int)given.radix | 1, ITEMS)
    }
}
#endif

#ifdef ENTRY_copy_half_spectrum
typedef struct {
    fr_index count;
    fr_index planes, rows; /* the extents of the complex axes, or 1 */
    fr_index length;       /* of the real signal */
    fr_index inner;        /* the elements of the axes that follow */
    real_argument scale;
} half_spectrum_arguments;

/* A scaled copy for cuFFT to overwrite, without what no real signal has at frequency 0 and at
 * Nyquist's. NumPy ignores that part, and cuFFT does not. */
ALGORITHM_KERNEL copy_half_spectrum(BUFFER(copy), BUFFER(spectrum), half_spectrum_arguments given)
{
    OPEN(complex_number, copy);
    OPEN(const complex_number, spectrum);
    fr_index columns = given.length / 2 + 1;
    foreach(i, given.count)
    {
        complex_lanes z = in_all_lanes(spectrum[i]);
        fr_index point = i / given.inner, line = point / columns, k = point - line * columns;
        if (k == 0 || 2 * k == given.length) {
            fr_index row = line % given.rows, plane = line / given.rows % given.planes;
            fr_index lines_to_partner = (row ? given.rows - 2 * row : 0) +
                                        (plane ? given.planes - 2 * plane : 0) * given.rows;
            fr_index partner = i + lines_to_partner * columns * given.inner;
            z = partner == i ? complex_of(z.re, 0)
                             : scaled(plus(z, conjugate(in_all_lanes(spectrum[partner]))),
                                      REAL_LITERAL(0.5));
        }
        copy[i] = as_number(scaled(z, given.scale.number));
    }
}
#endif
