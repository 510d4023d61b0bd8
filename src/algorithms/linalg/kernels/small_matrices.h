/* Solving, Cholesky's factor and determinants, for matrices so small that one lane does each.
 *
 * This is the one text of those algorithms. It computes on a GPU after small_numbers.h, and on the
 * CPU's vectors in per_isa/small_lanes.c; in ops/linalg/fused.c it records the same steps as
 * operations on arrays. So it picks where it would branch on a value. Each of those sets
 * LARGEST_ORDER. MAY_HOLD only skips steps that would change nothing.
 *
 * Each small_ function returns whether the matrix is in doubt. That means that it is singular, or
 * not positive definite; and if the problem `is_wary`, also that rounding could have decided so. */

#define EACH(i, first, end) UNROLL for (int i = first; i < (end); i++)

#define LOST_IN_ROUNDING BY_PRECISION(0x1p-40, 0x1p-18F) /* of the terms that cancel in a pivot */
#define LEAST_NORMAL BY_PRECISION(0x1p-1022, 0x1p-126F)

/* ---- Real or complex numbers ---- */

typedef struct {
    real re, im; /* `im` is unused unless the problem is complex */
} number;

SMALL_FUNCTION number number_of(real re, real im)
{
    number z = {re, im};
    return z;
}

SMALL_FUNCTION number real_number(const problem *p, real re)
{
    return number_of(re, p->is_complex ? CONSTANT(0) : re);
}

SMALL_FUNCTION number load(const problem *p, const matrix *from, int i, int j)
{
    real re = load_part(p, from, i, j, 0);
    return number_of(re, p->is_complex ? load_part(p, from, i, j, 1) : re);
}

SMALL_FUNCTION void store(const problem *p, int place, number z)
{
    store_part(p, p->result, p->is_complex ? 2 * place : place, z.re);
    if (p->is_complex)
        store_part(p, p->result, 2 * place + 1, z.im);
}

SMALL_FUNCTION number picked(const problem *p, truth condition, number a, number b)
{
    return number_of(PICK(condition, a.re, b.re),
                     p->is_complex ? PICK(condition, a.im, b.im) : a.im);
}

SMALL_FUNCTION void swap_if(const problem *p, truth condition, number *a, number *b)
{
    number first = picked(p, condition, *b, *a);
    *b = picked(p, condition, *a, *b);
    *a = first;
}

/* The measure by which LAPACK chooses pivots. */
SMALL_FUNCTION real size_of(const problem *p, number z)
{
    return p->is_complex ? PLUS(ABS(z.re), ABS(z.im)) : ABS(z.re);
}

SMALL_FUNCTION number conjugate(const problem *p, number z)
{
    return number_of(z.re, p->is_complex ? NEGATED(z.im) : z.im);
}

SMALL_FUNCTION number product(const problem *p, number a, number b)
{
    if (!p->is_complex)
        return number_of(TIMES(a.re, b.re), a.im);
    return number_of(MINUS(TIMES(a.re, b.re), TIMES(a.im, b.im)),
                     PLUS(TIMES(a.re, b.im), TIMES(a.im, b.re)));
}

/* z - a * b */
SMALL_FUNCTION number less_product(const problem *p, number z, number a, number b)
{
    number taken = product(p, a, b);
    return number_of(MINUS(z.re, taken.re), p->is_complex ? MINUS(z.im, taken.im) : z.im);
}

SMALL_FUNCTION number over_real(const problem *p, number z, real divisor)
{
    return number_of(OVER(z.re, divisor), p->is_complex ? OVER(z.im, divisor) : z.im);
}

/* 1 / z as turn / scale, where neither part of `turn` is above 1 (Smith's method). */
typedef struct {
    number turn;
    real scale;
} divisor;

SMALL_FUNCTION divisor divisor_of(const problem *p, number z)
{
    divisor made = {z, z.re};
    if (p->is_complex) {
        real larger = PICK(IS_LESS(ABS(z.re), ABS(z.im)), z.im, z.re);
        made.turn = conjugate(p, over_real(p, z, larger));
        made.scale = MINUS(TIMES(z.re, made.turn.re), TIMES(z.im, made.turn.im));
    }
    return made;
}

SMALL_FUNCTION number quotient(const problem *p, number z, divisor by)
{
    return over_real(p, p->is_complex ? product(p, z, by.turn) : z, by.scale);
}

/* ---- LU ---- */

/* Step k swaps row k with each later row that is larger in column k, and then eliminates. It leaves
 * the earlier columns alone, so the multipliers stay in the order in which they were used. */
typedef struct {
    number at[LARGEST_ORDER][LARGEST_ORDER];
    truth is_swapped[LARGEST_ORDER][LARGEST_ORDER]; /* [k][i] */
    divisor pivots[LARGEST_ORDER];
} factors;

SMALL_FUNCTION truth is_in_doubt(const problem *p, const factors *f, int k, real pivot_size)
{
    if (!p->is_wary || k == 0)
        return IS_ZERO(pivot_size);
    real above = size_of(p, f->at[0][k]);
    EACH (i, 1, k)
        above = PLUS(above, size_of(p, f->at[i][k]));
    return IS_AT_MOST(pivot_size, TIMES(above, LOST_IN_ROUNDING));
}

SMALL_FUNCTION truth factor(const problem *p, int n, factors *f)
{
    truth has_doubt = NEVER;
    EACH (i, 0, n)
        EACH (j, 0, n)
            f->at[i][j] = load(p, &p->a, i, j);
    EACH (k, 0, n) {
        real largest = size_of(p, f->at[k][k]);
        EACH (i, k + 1, n) {
            real size = size_of(p, f->at[i][k]);
            truth is_larger = f->is_swapped[k][i] = IS_LESS(largest, size);
            largest = PICK(is_larger, size, largest);
            EACH (j, k, n)
                swap_if(p, is_larger, &f->at[k][j], &f->at[i][j]);
        }
        has_doubt = EITHER(has_doubt, is_in_doubt(p, f, k, largest));
        f->pivots[k] = divisor_of(p, f->at[k][k]);
        EACH (i, k + 1, n) {
            f->at[i][k] = quotient(p, f->at[i][k], f->pivots[k]);
            EACH (j, k + 1, n)
                f->at[i][j] = less_product(p, f->at[i][j], f->at[i][k], f->at[k][j]);
        }
    }
    return has_doubt;
}

SMALL_FUNCTION void substitute(const problem *p, int n, const factors *f, number *x)
{
    EACH (k, 0, n) {
        EACH (i, k + 1, n)
            swap_if(p, f->is_swapped[k][i], &x[k], &x[i]);
        EACH (i, k + 1, n)
            x[i] = less_product(p, x[i], f->at[i][k], x[k]);
    }
    EACH (step, 0, n) {
        int k = n - 1 - step;
        x[k] = quotient(p, x[k], f->pivots[k]);
        EACH (i, 0, k)
            x[i] = less_product(p, x[i], f->at[i][k], x[k]);
    }
}

/* The right-hand sides are `b`, or the identity if the problem `inverts`. */
SMALL_FUNCTION truth small_solve(const problem *p, int n)
{
    factors f;
    truth has_doubt = factor(p, n, &f);
    for (int j = 0; j < p->columns; j++) {
        number x[LARGEST_ORDER];
        EACH (i, 0, n)
            x[i] = p->inverts ? real_number(p, CONSTANT(i == j)) : load(p, &p->b, i, j);
        substitute(p, n, &f, x);
        EACH (i, 0, n)
            store(p, i * p->columns + j, x[i]);
    }
    return has_doubt;
}

/* ---- Cholesky ---- */

SMALL_FUNCTION truth small_cholesky(const problem *p, int n)
{
    number lower[LARGEST_ORDER][LARGEST_ORDER];
    truth has_doubt = NEVER;
    EACH (j, 0, n) {
        number given = load(p, &p->a, j, j);
        EACH (i, j, n) {
            number rest = i == j ? given : load(p, &p->a, i, j);
            EACH (k, 0, j)
                rest = less_product(p, rest, lower[i][k], conjugate(p, lower[j][k]));
            if (i == j) {
                real noise = p->is_wary ? TIMES(given.re, LOST_IN_ROUNDING) : CONSTANT(0);
                has_doubt = EITHER(has_doubt, NOT(IS_LESS(noise, rest.re)));
                lower[j][j] = real_number(p, SQRT(rest.re));
            } else {
                lower[i][j] = over_real(p, rest, lower[j][j].re);
            }
        }
    }
    EACH (i, 0, n)
        EACH (j, 0, n)
            store(p, i * n + j, j <= i ? lower[i][j] : real_number(p, CONSTANT(0)));
    return has_doubt;
}

/* ---- Determinants ---- */

/* With no `f`, the problem's matrix holds the factors. */
SMALL_FUNCTION number pivot_of(const problem *p, const factors *f, int k)
{
    return f ? f->at[k][k] : load(p, &p->a, k, k);
}

/* Multiply *sign by the pivots' signs, and return the sum of the logarithms of their sizes. */
SMALL_FUNCTION real add_logarithms(const problem *p, int n, const factors *f, number *sign)
{
    real sum = CONSTANT(0);
    truth is_singular = NEVER; /* what follows a zero pivot may be NaN */
    EACH (k, 0, n) {
        number pivot = pivot_of(p, f, k);
        real size = p->is_complex ? HYPOT(pivot.re, pivot.im) : ABS(pivot.re);
        is_singular = EITHER(is_singular, IS_ZERO(size));
        sum = PLUS(sum, LOG(size));
        if (p->is_complex)
            *sign = product(p, *sign, over_real(p, pivot, size));
        else
            sign->re = PICK(IS_LESS(pivot.re, CONSTANT(0)), NEGATED(sign->re), sign->re);
    }
    *sign = picked(p, is_singular, real_number(p, CONSTANT(0)), *sign);
    return PICK(is_singular, NEGATED(INFINITE), sum);
}

/* The product of the pivots is the most accurate. Logarithms take over if it leaves the range. */
SMALL_FUNCTION void store_determinant(const problem *p, int n, const factors *f, truth is_odd)
{
    number sign = real_number(p, PICK(is_odd, CONSTANT(-1), CONSTANT(1)));
    if (p->wants_logarithm) {
        store_part(p, p->logarithm, 0, add_logarithms(p, n, f, &sign));
        store(p, 0, sign);
        return;
    }
    number whole = sign;
    truth is_lost = NEVER;
    EACH (k, 0, n) {
        whole = product(p, whole, pivot_of(p, f, k));
        is_lost = EITHER(is_lost, IS_LESS(size_of(p, whole), LEAST_NORMAL));
    }
    is_lost = EITHER(is_lost, NOT(IS_LESS(size_of(p, whole), INFINITE)));
    if (MAY_HOLD(is_lost)) {
        real size = EXP(add_logarithms(p, n, f, &sign));
        whole = picked(p, is_lost, product(p, sign, real_number(p, size)), whole);
    }
    store(p, 0, whole);
}

SMALL_FUNCTION truth small_determinant(const problem *p, int n)
{
    factors f;
    truth has_doubt = factor(p, n, &f), is_odd = NEVER;
    EACH (k, 0, n)
        EACH (i, k + 1, n)
            is_odd = DIFFER(is_odd, f.is_swapped[k][i]);
    store_determinant(p, n, &f, is_odd);
    return has_doubt;
}

#ifdef IS_EXCHANGED
/* For any n: `a` holds LAPACK's factors, and `b` its pivots. */
SMALL_FUNCTION truth small_determinant_of_lu(const problem *p, int n)
{
    truth is_odd = NEVER;
    for (int k = 0; k < n; k++)
        is_odd = DIFFER(is_odd, IS_EXCHANGED(k));
    store_determinant(p, n, 0, is_odd);
    return NEVER;
}
#endif

/* ---- A GPU's kernels, in which each thread does a matrix of order ITEMS ---- */

#ifdef GROUP_SIZE
typedef struct {
    fr_index count, order, columns, inverts, wants_logarithm, is_wary;
    fr_index a_step, a_row_stride, a_column_stride; /* the steps through the stack are in bytes */
    fr_index b_step, b_row_stride, b_column_stride;
    fr_index result_step;
} small_arguments;

#define DEFINE_KERNEL(name, function, n)                                                           \
    KERNEL(GROUP_SIZE)                                                                             \
    name(BUFFER(result), BUFFER(logarithm), BUFFER(doubt), BUFFER(a), BUFFER(b),                   \
         small_arguments given)                                                                    \
    {                                                                                              \
        foreach(i, given.count)                                                                    \
        {                                                                                          \
            problem p = {                                                                          \
                PARTS == 2,                                                                        \
                PART_BYTES == 4,                                                                   \
                (int)given.inverts,                                                                \
                (int)given.wants_logarithm,                                                        \
                (int)given.is_wary,                                                                \
                (int)given.columns,                                                                \
                {ADDRESS(a) + i * given.a_step, given.a_row_stride, given.a_column_stride},        \
                {ADDRESS(b) + i * given.b_step, given.b_row_stride, given.b_column_stride},        \
                ADDRESS(result) + i * given.result_step,                                           \
                ADDRESS(logarithm) + i * PART_BYTES};                                              \
            if (function(&p, n))                                                                   \
                *(GLOBAL int *)ADDRESS(doubt) = 1;                                                 \
        }                                                                                          \
    }

#if defined(ENTRY_solve_each)
DEFINE_KERNEL(solve_each, small_solve, ITEMS)
#elif defined(ENTRY_cholesky_of_each)
DEFINE_KERNEL(cholesky_of_each, small_cholesky, ITEMS)
#elif defined(ENTRY_determinant_of_each)
DEFINE_KERNEL(determinant_of_each, small_determinant, ITEMS)
#else
DEFINE_KERNEL(determinant_of_each_lu, small_determinant_of_lu, (int)given.order)
#endif
#endif
