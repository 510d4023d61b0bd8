/* The throughput of threads that each do their own work. bench/threads.py builds and runs this. */
#include <ferrule/ferrule.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LENGTH = 30000,
    SIDE = 96,
    MOST_THREADS = 256,
    MICROSECONDS = 400000
};

typedef fr_array *work_function(fr_scope *s, const fr_array *x);

static fr_array *sum_of_sines(fr_scope *s, const fr_array *x)
{
    return fr_sum(s, fr_multiply(s, fr_sin(s, x), x), FR_ALL_AXES, 0);
}

static fr_array *sort(fr_scope *s, const fr_array *x)
{
    return fr_sort(s, x, 0, 0);
}

static fr_array *product(fr_scope *s, const fr_array *x)
{
    const fr_array *part = fr_index(s, x, FR_SUBSCRIPTS(FR_SLICE(0, SIDE * SIDE, 1)));
    const fr_array *square = fr_reshape(s, part, FR_SHAPE(SIDE, SIDE));
    return fr_matmul(s, square, square);
}

static const struct {
    const char *name;
    work_function *run;
} works[] = {{"sum of sines", sum_of_sines}, {"sort", sort}, {"product", product}};

static work_function *current;
static atomic_bool is_over;

static void *repeat(void *turns)
{
    double *values = malloc(LENGTH * sizeof *values);
    unsigned seed = 1;
    for (int i = 0; i < LENGTH; i++)
        values[i] = (double)rand_r(&seed) / RAND_MAX;
    fr_scope *s = fr_scope_open("cpu");
    const fr_array *x = fr_from_host(s, values, FR_FLOAT64, FR_SHAPE(LENGTH));
    long count = 0;
    for (; !is_over; count++) {
        fr_scope *turn = fr_scope_open_in(s);
        const fr_array *result = current(turn, x);
        if (fr_sync(turn, &result, 1) != FR_OK) {
            fprintf(stderr, "%s\n", fr_scope_error(turn));
            exit(1);
        }
        fr_scope_close(turn);
    }
    *(long *)turns = count;
    fr_scope_close(s);
    free(values);
    return NULL;
}

static double turns_per_second(int count)
{
    pthread_t threads[MOST_THREADS];
    long turns[MOST_THREADS], total = 0;
    is_over = false;
    for (int k = 0; k < count; k++)
        pthread_create(&threads[k], NULL, repeat, &turns[k]);
    usleep(MICROSECONDS);
    is_over = true;
    for (int k = 0; k < count; k++) {
        pthread_join(threads[k], NULL);
        total += turns[k];
    }
    return (double)total * 1e6 / MICROSECONDS;
}

int main(void)
{
    int count = fr_thread_count();
    fr_error error;
    fr_set_setting("native", FR_NATIVE_ALWAYS, &error);
    printf("turns a second    one core  one caller %3d callers  over one core  over one caller\n",
           count);
    for (size_t k = 0; k < sizeof works / sizeof *works; k++) {
        current = works[k].run;
        turns_per_second(1);
        fr_set_setting("threads", 1, &error);
        double one_core = turns_per_second(1);
        fr_set_setting("threads", 0, &error);
        double one_caller = turns_per_second(1), all = turns_per_second(count);
        printf("%-16s %9.0f %11.0f %11.0f %14.1f %16.1f\n", works[k].name, one_core, one_caller,
               all, all / one_core, all / one_caller);
    }
    return 0;
}
