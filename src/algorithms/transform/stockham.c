#include "algorithms/transform/stockham.h"

#include "algorithms/transform/axes.h"

enum {
    LARGEST_RADIX = 31 /* the kernel's ITEMS */
};

/* The flags of a line's form, as kernels/transform.h defines them. */
enum {
    IS_REAL = 1,
    IS_HALF = 2,
    IS_CONJUGATED = 4,
    IS_MULTIPLIED = 8
};

/* An array of shape (lines / inner, points, inner) that a transform reads or writes. */
typedef struct end {
    fr_buffer array;
    int64_t points; /* the transform pads or crops them to its length */
    int64_t form;
    fr_buffer factors; /* if it is multiplied */
} end;

/* Transforms of one length. */
typedef struct passes {
    fr_steps *steps;
    const fr_routine_call *call;
    int64_t length, lines, inner;
    fr_buffer roots;
    fr_buffer temporaries[2];
} passes;

fr_step_kernel fr_transform_kernel(const fr_routine_call *call, const char *entry)
{
    return (fr_step_kernel){.file = "algorithms/kernels/transform.h",
                            .entry = entry,
                            .dtype = fr_transform_is_double(call) ? FR_COMPLEX128 : FR_COMPLEX64,
                            .items = LARGEST_RADIX,
                            .shared_file = "algorithms/kernels/butterflies.h"};
}

static size_t point_bytes(const fr_routine_call *call)
{
    return fr_transform_is_double(call) ? 2 * sizeof(double) : 2 * sizeof(float);
}

/* The roots of the length; or with `chirp_points`, Bluestein's chirp. */
static fr_buffer make_table(const passes *work, int64_t chirp_points)
{
    fr_buffer table = fr_step_memory(work->steps, work->length, point_bytes(work->call));
    fr_step_launch(work->steps, fr_transform_kernel(work->call, "fill_roots"),
                   fr_groups_for(work->steps, work->length), FR_BUFFERS(table),
                   FR_SCALARS(work->length, chirp_points));
    return table;
}

static int count_passes(int64_t length, int radices[FR_MOST_RADICES])
{
    radices[0] = 1;
    int count = fr_transform_radices(length, LARGEST_RADIX, radices);
    return count == 0 ? 1 : count;
}

/* The passes take turns with the temporaries, from number `turn` on. A target that has no array is
 * the next of them. Returns the number of the one that was written last. */
static int make_passes(const passes *work, end source, const end *target, double scale, int turn)
{
    int radices[FR_MOST_RADICES], count = count_passes(work->length, radices);
    int64_t done = 1;
    for (int i = 0; i < count; i++, turn ^= 1) {
        int radix = radices[count - 1 - i];
        bool is_last = i + 1 == count;
        end to = is_last && target ? *target : (end){work->temporaries[turn], work->length};
        int64_t butterflies = work->lines * (work->length / radix);
        fr_step_launch(work->steps, fr_transform_kernel(work->call, "stockham_pass"),
                       fr_groups_for(work->steps, butterflies),
                       FR_BUFFERS(to.array, source.array, work->roots,
                                  to.form & IS_MULTIPLIED ? to.factors : work->roots,
                                  source.form & IS_MULTIPLIED ? source.factors : work->roots),
                       FR_SCALARS(butterflies, work->length, work->inner, radix, done, to.points,
                                  to.form, source.points, source.form,
                                  fr_transform_scale_word(work->call, is_last ? scale : 1)));
        done *= radix;
        source = to;
    }
    return turn ^ 1;
}

/* The length that the passes take for a signal: its own, or that of Bluestein's convolution. */
static int64_t length_of_passes(int64_t length)
{
    int radices[FR_MOST_RADICES];
    if (count_passes(length, radices) > 0)
        return length;
    int64_t least = 2 * length - 2, best = INT64_MAX;
    for (int odd = 1; odd <= 5; odd += 2)
        best = fr_smaller(best, odd * fr_power_of_two_up(fr_divide_up(least, odd)));
    return best;
}

/* The second transform is of conjugates, so that it can be a forward one too. */
static void bluestein(const passes *work, end source, end target, double scale)
{
    fr_buffer chirp = make_table(work, source.points);
    end spectrum = {fr_step_memory(work->steps, work->length, point_bytes(work->call)),
                    work->length};
    passes one_line = *work;
    one_line.lines = one_line.inner = 1;
    make_passes(&one_line, (end){chirp, work->length}, &spectrum, 1 / (double)work->length, 0);

    source.form |= IS_MULTIPLIED;
    target.form |= IS_MULTIPLIED;
    source.factors = target.factors = chirp;
    int last = make_passes(work, source, NULL, 1, 0);
    end product = {work->temporaries[last], work->length, IS_CONJUGATED | IS_MULTIPLIED,
                   spectrum.array};
    make_passes(work, product, &target, scale, last ^ 1);
}

/* An inverse is the conjugate of the conjugate's transform. */
static void transform_axis(passes *work, const fr_axis_transform *axis)
{
    int64_t direction = fr_transform_is_inverse(axis->kind) ? IS_CONJUGATED : 0;
    end source = {axis->source, axis->length, direction};
    end target = {axis->target, axis->length, direction};
    if (fr_transform_is_real(axis->kind)) {
        source.form |= direction ? IS_HALF : IS_REAL;
        target.form |= direction ? IS_REAL : IS_HALF;
    }
    work->length = length_of_passes(axis->length);
    work->lines = axis->lines;
    work->inner = axis->inner;
    work->roots = make_table(work, 0);
    if (work->length == axis->length)
        make_passes(work, source, &target, axis->scale, 0);
    else
        bluestein(work, source, target, axis->scale);
}

void fr_stockham_steps(fr_steps *steps, const fr_routine_call *call)
{
    fr_axis_transform axes[FR_MAX_RANK];
    fr_buffer spare = fr_step_memory(steps, (int64_t)fr_transform_spare_bytes(call), 1);
    int count = fr_transform_list_axes(call, spare, axes);
    int64_t most_points = 0;
    for (int i = 0; i < count; i++)
        most_points = fr_larger(most_points, axes[i].lines * length_of_passes(axes[i].length));
    passes work = {steps, call};
    for (int k = 0; k < FR_COUNT_OF(work.temporaries); k++)
        work.temporaries[k] = fr_step_memory(steps, most_points, point_bytes(call));
    for (int i = 0; i < count; i++)
        transform_axis(&work, &axes[i]);
}
