/* What small_matrices.h needs in order to compute in a GPU's kernel. */

#if LANE_HAS_FLOAT64
typedef double real;
#define REAL_FUNCTION LANE_LIBRARY_64
#define BY_PRECISION(wide, narrow) (wide)
#else
typedef float real;
#define REAL_FUNCTION LANE_LIBRARY_32
#define BY_PRECISION(wide, narrow) (narrow)
#endif
typedef int truth;

/* Strides are in elements. */
typedef struct {
    GLOBAL const char *first;
    lane_wide_int row_stride, column_stride;
} matrix;

/* One matrix of a stack, and the places of its results. */
typedef struct {
    int is_complex, is_single; /* the dtype in memory */
    int inverts, wants_logarithm, is_wary;
    int columns;
    matrix a, b;
    GLOBAL char *result, *logarithm;
} problem;

#define LARGEST_ORDER ITEMS
#define SMALL_FUNCTION LANE_FUNCTION

#define CONSTANT(value) ((real)(value))
#define INFINITE CONSTANT(LANE_BITCAST(float32, uint32, 0x7F800000U))
#define NEVER 0
#define PLUS(a, b) ((a) + (b))
#define MINUS(a, b) ((a) - (b))
#define TIMES(a, b) ((a) * (b))
#define OVER(a, b) ((a) / (b))
#define NEGATED(a) (-(a))
#define ABS(a) REAL_FUNCTION(fabs)(a)
#define SQRT(a) REAL_FUNCTION(sqrt)(a)
#define LOG(a) REAL_FUNCTION(log)(a)
#define EXP(a) REAL_FUNCTION(exp)(a)
#define HYPOT(a, b) REAL_FUNCTION(hypot)(a, b)
#define IS_LESS(a, b) ((a) < (b))
#define IS_AT_MOST(a, b) ((a) <= (b))
#define IS_ZERO(a) ((a) == 0)
#define EITHER(a, b) ((a) | (b))
#define DIFFER(a, b) ((a) ^ (b))
#define NOT(a) (!(a))
#define PICK(condition, a, b) ((condition) ? (a) : (b))
#define MAY_HOLD(condition) (condition)
#define IS_EXCHANGED(k) (((GLOBAL const int *)p->b.first)[k] != (k) + 1)

SMALL_FUNCTION real load_part(const problem *p, const matrix *from, int i, int j, int part)
{
    lane_wide_int place = i * from->row_stride + j * from->column_stride;
    place = p->is_complex ? 2 * place + part : place;
    return p->is_single ? ((GLOBAL const float *)from->first)[place]
                        : ((GLOBAL const real *)from->first)[place];
}

SMALL_FUNCTION void store_part(const problem *p, GLOBAL char *to, int place, real part)
{
    if (p->is_single)
        ((GLOBAL float *)to)[place] = (float)part;
    else
        ((GLOBAL real *)to)[place] = part;
}
