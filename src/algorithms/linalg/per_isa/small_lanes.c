/* kernels/small_matrices.h on the CPU, with a matrix in each lane of a vector. */
#include "algorithms/host.h"
#include "algorithms/linalg/small.h"
#include "core/arithmetic.h"
#include "host/loops.h"

#define PASTE(a, b) a##b
#define WITH_SUFFIX(name, isa) PASTE(name, isa)

#if defined(__AVX512F__)
#define LANES 8
#define FOR_LANES(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#elif defined(__AVX2__)
#define LANES 4
#define FOR_LANES(f) f(0), f(1), f(2), f(3)
#else
#define LANES 2
#define FOR_LANES(f) f(0), f(1)
#endif

typedef double real __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t truth __attribute__((vector_size(LANES * sizeof(double))));

/* A matrix for each lane. Lanes beyond the stack's end repeat its last. */
typedef struct matrix {
    const char *first[LANES];
    int64_t row_stride, column_stride;
} matrix;

typedef struct destination {
    char *first;
    int64_t step;
} destination;

typedef struct problem {
    bool is_complex, is_single, inverts, wants_logarithm, is_wary;
    int columns, lanes_in_use;
    matrix a, b;
    destination result, logarithm;
} problem;

#define LARGEST_ORDER FR_LARGEST_ORDER_IN_LANES
#define SMALL_FUNCTION __attribute__((always_inline)) static inline
#define UNROLL
#define BY_PRECISION(wide, narrow) CONSTANT(wide)

#define CONSTANT(value) ((double)(value) - (real){0})
#define INFINITE CONSTANT(__builtin_inf())
#define NEVER ((truth){0})
#define PLUS(a, b) ((a) + (b))
#define MINUS(a, b) ((a) - (b))
#define TIMES(a, b) ((a) * (b))
#define OVER(a, b) ((a) / (b))
#define NEGATED(a) (-(a))
#define ABS(a) ((real)((truth)(a)&INT64_MAX))
#define SQRT(a) square_root(a)
#define LOG(a) elementary(FR_OP_LOG, a, CONSTANT(0))
#define EXP(a) elementary(FR_OP_EXP, a, CONSTANT(0))
#define HYPOT(a, b) elementary(FR_OP_HYPOT, a, b)
#define IS_LESS(a, b) ((truth)((a) < (b)))
#define IS_AT_MOST(a, b) ((truth)((a) <= (b)))
#define IS_ZERO(a) ((truth)((a) == 0))
#define EITHER(a, b) ((a) | (b))
#define DIFFER(a, b) ((a) ^ (b))
#define NOT(a) (~(a))
#define PICK(condition, a, b) pick(condition, a, b)
#define MAY_HOLD(condition) holds_anywhere(condition)

SMALL_FUNCTION real pick(truth condition, real a, real b)
{
    return (real)((condition & (truth)a) | (~condition & (truth)b));
}

SMALL_FUNCTION bool holds_anywhere(truth condition)
{
    int64_t any = 0;
    for (int lane = 0; lane < LANES; lane++)
        any |= condition[lane];
    return any != 0;
}

SMALL_FUNCTION real square_root(real a)
{
#define ROOT(lane) __builtin_sqrt(a[lane])
    return (real){FOR_LANES(ROOT)};
}

/* The functions that a fused kernel calls, so that both give the same bits. */
static real elementary(fr_op op, real a, real b)
{
    real result;
    fr_op_loop(op, FR_FLOAT64)(&result, (const void *[]){&a, &b}, 0, LANES);
    return result;
}

SMALL_FUNCTION real load_part(const problem *p, const matrix *from, int i, int j, int part)
{
    int64_t place = i * from->row_stride + j * from->column_stride;
    place = p->is_complex ? 2 * place + part : place;
#define SINGLE(lane) ((const float *)from->first[lane])[place]
#define DOUBLE(lane) ((const double *)from->first[lane])[place]
    return p->is_single ? (real){FOR_LANES(SINGLE)} : (real){FOR_LANES(DOUBLE)};
}

SMALL_FUNCTION void store_part(const problem *p, destination to, int place, real part)
{
#define STORE_SINGLE(lane) (((float *)(to.first + (lane)*to.step))[place] = (float)part[lane])
#define STORE_DOUBLE(lane) (((double *)(to.first + (lane)*to.step))[place] = part[lane])
    if (p->lanes_in_use == LANES && !p->is_single) {
        FOR_LANES(STORE_DOUBLE);
        return;
    }
    for (int lane = 0; lane < p->lanes_in_use; lane++)
        p->is_single ? STORE_SINGLE(lane) : STORE_DOUBLE(lane);
}

#define IS_EXCHANGED(k) is_exchanged(p, k)

SMALL_FUNCTION truth is_exchanged(const problem *p, int k)
{
#define PIVOT(lane) ((const int32_t *)p->b.first[lane])[k]
    return (truth){FOR_LANES(PIVOT)} != k + 1;
}

#include "algorithms/linalg/kernels/small_matrices.h"

SMALL_FUNCTION void aim(matrix *lanes, const fr_strided_stack *stack, int64_t first, int64_t end)
{
    for (int lane = 0; lane < LANES; lane++)
        lanes->first[lane] = (const char *)fr_host_address(stack->first) +
                             fr_smaller(first + lane, end - 1) * stack->step;
    lanes->row_stride = stack->row_stride;
    lanes->column_stride = stack->column_stride;
}

SMALL_FUNCTION bool do_each(const fr_small_call *call, int64_t first, int64_t end, bool is_complex,
                            int n)
{
    const fr_small_task task = call->task;
    bool is_single = call->dtype == FR_FLOAT32 || call->dtype == FR_COMPLEX64;
    problem p = {is_complex,           is_single,    task.inverts,
                 task.wants_logarithm, task.is_wary, task.columns};
    p.result.step = fr_small_result_step(call);
    p.logarithm.step = is_single ? sizeof(float) : sizeof(double);
    truth has_doubt = NEVER;
    for (int64_t i = first; i < end; i += LANES) {
        p.lanes_in_use = (int)fr_smaller(end - i, LANES);
        aim(&p.a, &call->a, i, end);
        aim(&p.b, &call->b, i, end);
        p.result.first = (char *)fr_host_address(call->result) + i * p.result.step;
        p.logarithm.first = (char *)fr_host_address(call->logarithm) + i * p.logarithm.step;
        has_doubt |= task.routine == FR_SMALL_SOLVE         ? small_solve(&p, n)
                     : task.routine == FR_SMALL_CHOLESKY    ? small_cholesky(&p, n)
                     : task.routine == FR_SMALL_DETERMINANT ? small_determinant(&p, n)
                                                            : small_determinant_of_lu(&p, n);
    }
    return holds_anywhere(has_doubt);
}

bool WITH_SUFFIX(fr_do_small_, FR_ISA)(const fr_small_call *call, int64_t first, int64_t end)
{
    bool is_complex = call->dtype == FR_COMPLEX64 || call->dtype == FR_COMPLEX128;
    return is_complex ? do_each(call, first, end, true, call->task.order)
                      : do_each(call, first, end, false, call->task.order);
}
