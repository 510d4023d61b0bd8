/* Whole programs, from start-up on, in which the Nth allocation fails, for every N. Each statement
 * that fails is tried again, and the program must end with the same results and lose nothing. */
#include "arrays.h"
#include "core/arithmetic.h"
#include "faults.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROWS = 40,
    COLUMNS = 70,
    SIZE = ROWS * COLUMNS
};

typedef enum shortage {
    ONE_ALLOCATION,
    ALL_LATER_ALLOCATIONS,
    ONE_BLOCK
} shortage;

typedef struct trial {
    const char *name;
    fr_array *(*program)(fr_scope *s, fr_array *a, fr_array *b);
    fr_native_mode native;
} trial;

/* Each run is a process of its own, so that it finds every cache empty. */
static struct outcome {
    double values[3][SIZE]; /* of the result and the two operands */
    bool met_shortage;
} * outcome;

static void require(bool condition, const char *fault)
{
    if (!condition) {
        fprintf(stderr, "%s\n", fault);
        _exit(1);
    }
}

static void end_shortage(void)
{
    outcome->met_shortage |= stop_failing();
}

static bool must_repeat(fr_scope *s)
{
    if (fr_scope_status(s) == FR_OK)
        return false;
    require(fr_scope_status(s) == FR_ERROR_MEMORY && strstr(fr_scope_error(s), "memory"),
            fr_scope_error(s));
    end_shortage();
    fr_scope_clear_error(s);
    return true;
}

#define RETRIED(statement)                                                                         \
    do {                                                                                           \
        statement;                                                                                 \
    } while (must_repeat(s))

static fr_array *rows(fr_scope *s, fr_array *x, int64_t start, int64_t stop)
{
    return fr_index(s, x, FR_SUBSCRIPTS(FR_SLICE(start, stop, 1)));
}

static fr_array *softmax(fr_scope *s, fr_array *a, fr_array *b)
{
    fr_array *e, *shares, *result;
    RETRIED(e = fr_exp(s, fr_subtract(s, a, fr_max(s, a, FR_AXES(-1), FR_KEEPDIMS))));
    RETRIED(shares = fr_divide(s, e, fr_sum(s, e, FR_AXES(-1), FR_KEEPDIMS)));
    RETRIED(result = fr_add(s, shares, fr_std(s, b, FR_AXES(0), 0, 1)));
    return result;
}

static fr_array *overlapping_writes(fr_scope *s, fr_array *a, fr_array *b)
{
    fr_array *old;
    RETRIED(old = fr_copy(s, a));
    for (int round = 0; round < 3; round++) {
        RETRIED(fr_assign(s, rows(s, b, 1, -1), fr_add(s, rows(s, a, 2, ROWS), rows(s, a, 0, -2))));
        RETRIED(fr_update(s, FR_OP_SUBTRACT, rows(s, a, 1, ROWS), rows(s, a, 0, -1)));
    }
    RETRIED(fr_sync(s, NULL, 0));
    return old;
}

static fr_array *routines(fr_scope *s, fr_array *a, fr_array *b)
{
    fr_array *order, *mask, *result;
    RETRIED(order = fr_argsort(s, fr_sum(s, a, FR_AXES(1), 0), 0, FR_DESCENDING));
    RETRIED(fr_update_at(s, FR_OP_ADD, b, FR_SUBSCRIPTS(FR_BY(order)), fr_sort(s, a, 1, 0)));
    RETRIED(mask = fr_greater(s, a, b));
    RETRIED(
        fr_assign_at(s, a, FR_SUBSCRIPTS(FR_BY(mask)), fr_index(s, b, FR_SUBSCRIPTS(FR_BY(mask)))));
    RETRIED(result = fr_cumulative_sum(s, fr_roll(s, a, FR_SHAPE(3), FR_AXES(1)), 0, 0));
    return result;
}

static fr_array *products(fr_scope *s, fr_array *a, fr_array *b)
{
    fr_array *square, *result;
    RETRIED(square = fr_abs(s, fr_matmul(s, a, fr_matrix_transpose(s, b))));
    RETRIED(result = fr_gemm(s, 0, fr_int(s, 2), square, a, fr_int(s, 3), b, FR_DEFAULT_DTYPE));
    return result;
}

static fr_array *transforms(fr_scope *s, fr_array *a, fr_array *b)
{
    fr_array *half, *result;
    RETRIED(half = fr_rfftn(s, fr_add(s, a, b), FR_SHAPE(-1, 131), FR_ALL_AXES, FR_FFT_ORTHO));
    RETRIED(result = fr_irfftn(s, half, fr_array_shape(a), FR_ALL_AXES, FR_FFT_ORTHO));
    return result;
}

static fr_array *factorisations(fr_scope *s, fr_array *a, fr_array *b)
{
    fr_array *square, *x, *sizes, *result;
    fr_lstsq_result fit;
    RETRIED(square =
                fr_add(s, fr_reshape(s, rows(s, a, 0, 18), FR_SHAPE(-1, 2, 2)),
                       fr_multiply(s, fr_eye(s, 2, 2, 0, FR_FLOAT64, FR_ORDER_C), fr_int(s, 30))));
    RETRIED(x = fr_solve(s, square, fr_inv(s, square)));
    RETRIED(sizes = fr_abs(s, fr_eig(s, x).vectors));
    RETRIED(fit = fr_lstsq(s, b, fr_qr(s, a, FR_BASIS_REDUCED).q, FR_DEFAULT_RCOND));
    RETRIED(result = fr_add(s, fit.x, fr_sum(s, fr_det(s, sizes), FR_ALL_AXES, 0)));
    return result;
}

static fr_array *exports(fr_scope *s, fr_array *a, fr_array *b)
{
    fr_array *earlier;
    fr_buffer buffer;
    fr_explanation explanation;
    RETRIED(earlier = fr_multiply(s, a, b));
    RETRIED(fr_explain(s, (const fr_array *[]){earlier}, 1, true, &explanation));
    fr_explanation_free(&explanation);
    RETRIED(fr_export(s, a, &buffer));
    RETRIED(fr_update(s, FR_OP_ADD, a, fr_flip(s, a, FR_ALL_AXES)));
    fr_unexport(a);
    return earlier;
}

static fr_array *users_operation(fr_scope *s, fr_array *a, fr_array *b)
{
    fr_elementwise *gap;
    fr_error error;
    while (fr_define_elementwise("gap", "T x, T y -> T", "x > y ? x - y : y - x", &gap, &error)) {
        require(error.status == FR_ERROR_MEMORY, error.message);
        end_shortage();
    }
    fr_array *result;
    RETRIED(result = fr_call_elementwise(s, gap, (const fr_array *[]){a, b}, 2, NULL));
    return result;
}

static fr_scope *open_retrying(void)
{
    fr_scope *s = fr_scope_open(NULL);
    if (!must_repeat(s) && s)
        return s;
    fr_scope_close(s);
    s = fr_scope_open(NULL);
    require(fr_scope_status(s) == FR_OK, fr_scope_error(s));
    return s;
}

static void run(const trial *chosen, shortage kind, int64_t failing)
{
    static double numbers[SIZE + 1];
    for (int i = 0; i <= SIZE; i++)
        numbers[i] = i * i % 11;
    fr_error error;
    fr_set_setting("native", chosen->native, &error);
    if (kind == ONE_BLOCK)
        fr_set_setting("failing_block", failing, &error);
    else
        fail_allocation(failing, kind == ALL_LATER_ALLOCATIONS);

    fr_scope *s = open_retrying();
    fr_array *arrays[3];
    for (int i = 1; i < 3; i++)
        RETRIED(arrays[i] = fr_from_host(s, numbers + i - 1, FR_FLOAT64, FR_SHAPE(ROWS, COLUMNS)));
    arrays[0] = chosen->program(s, arrays[1], arrays[2]);
    for (int i = 0; i < 3; i++)
        RETRIED(fr_to_host(s, arrays[i], outcome->values[i], sizeof outcome->values[i]));

    end_shortage();
    int64_t blocks_to_go;
    fr_get_setting("failing_block", &blocks_to_go, &error);
    outcome->met_shortage |= kind == ONE_BLOCK && blocks_to_go == 0;
    fr_device *device = fr_queue_device(fr_scope_queue(s));
    fr_scope_close(s);
    require(fr_device_memory_usage(device).used_bytes == 0, "an array's memory was not freed");
    require(fr_get_counters().pending_nodes == 0, "pending work was not freed");
    require(!has_leaked(), "memory was lost");
}

static bool runs_in_child(const trial *chosen, shortage kind, int64_t failing)
{
    *outcome = (struct outcome){0};
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL); /* cmocka would catch it, and go on to the next test */
        alarm(120);
        run(chosen, kind, failing);
        _exit(0);
    }
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

static void recovers_from_each_shortage(void **state)
{
    static struct outcome expected;
    if (FR_IS_EMULATED && ((const trial *)*state)->program == factorisations)
        skip(); /* there is no LAPACK for the other processor */
    assert_true(runs_in_child(*state, ONE_ALLOCATION, 0));
    expected = *outcome;
    for (shortage kind = ONE_ALLOCATION; kind <= ONE_BLOCK; kind++) {
        int64_t failing = 0;
        do {
            if (!runs_in_child(*state, kind, ++failing) ||
                memcmp(outcome->values, expected.values, sizeof expected.values) != 0)
                fail_msg("went wrong with shortage %d at %d", kind, (int)failing);
        } while (outcome->met_shortage);
        print_message("%d places to fail\n", (int)failing - 1);
        assert_true(failing > 2);
    }
}

int main(void)
{
    static trial trials[] = {
        {"softmax", softmax},
        {"softmax in native code", softmax, FR_NATIVE_ALWAYS},
        {"overlapping writes", overlapping_writes},
        {"routines", routines},
        {"products", products},
        {"transforms", transforms},
        {"factorisations", factorisations},
        {"exports", exports},
        {"a user's operation", users_operation},
    };
    outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct CMUnitTest tests[FR_COUNT_OF(trials)];
    for (int i = 0; i < FR_COUNT_OF(trials); i++)
        tests[i] = (struct CMUnitTest){trials[i].name, recovers_from_each_shortage,
                                       .initial_state = &trials[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
