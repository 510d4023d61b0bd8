#include "algorithms/transform/roots.h"

#include <math.h>
#include <stdbool.h>

/* Angles are counted in units of which the first octant has `order`. */
static const long double eighth_turn = 0.785398163397448309615660845819875721L;

void fr_roots_start(fr_roots *roots, int64_t order)
{
    int all_bits = 64 - __builtin_clzll((uint64_t)order);
    roots->order = order;
    roots->levels = all_bits <= 16 ? 2 : (all_bits + 7) / 8;
    roots->levels = roots->levels < FR_ROOT_LEVELS ? roots->levels : FR_ROOT_LEVELS;
    roots->bits = (all_bits + roots->levels - 1) / roots->levels;
    for (int level = 0; level < roots->levels; level++) {
        int shift = level * roots->bits;
        long double unit = eighth_turn * (long double)((int64_t)1 << shift) / (long double)order;
        long double turn_re = cosl(unit), turn_im = sinl(unit), re = 1, im = 0;
        /* The extra bits of a long double outlast the errors of so few rotations. */
        for (int64_t digit = 0; digit < 1 << roots->bits && digit << shift <= order; digit++) {
            roots->tables[level][digit] =
                (fr_root){(double)(re - (level + 1 < roots->levels)), (double)im};
            long double next_re = re * turn_re - im * turn_im;
            im = re * turn_im + im * turn_re;
            re = next_re;
        }
    }
}

/* The cosine and the sine. */
static fr_root in_first_octant(const fr_roots *roots, int64_t angle)
{
    int64_t mask = (1 << roots->bits) - 1;
    fr_root fine = roots->tables[0][angle & mask];
    for (int level = 1;; level++) {
        fr_root next = roots->tables[level][angle >> level * roots->bits & mask];
        fr_root product = {next.re * fine.re - next.im * fine.im,
                           next.re * fine.im + next.im * fine.re};
        if (level + 1 == roots->levels)
            return (fr_root){next.re + product.re, next.im + product.im};
        fine = (fr_root){next.re + (fine.re + product.re), next.im + (fine.im + product.im)};
    }
}

fr_root fr_root_of_unity(const fr_roots *roots, int64_t k)
{
    int64_t octant = roots->order, angle = 8 * k;
    bool is_past_half = angle > 4 * octant;
    angle = is_past_half ? 8 * octant - angle : angle;
    bool is_past_quarter = angle > 2 * octant;
    angle = is_past_quarter ? 4 * octant - angle : angle;
    bool is_past_eighth = angle > octant;
    fr_root root = in_first_octant(roots, is_past_eighth ? 2 * octant - angle : angle);
    double cosine = is_past_eighth ? root.im : root.re, sine = is_past_eighth ? root.re : root.im;
    return (fr_root){is_past_quarter ? -cosine : cosine, is_past_half ? sine : -sine};
}
