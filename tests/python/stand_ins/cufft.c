/* Stands in for the cuFFT whose file ends in VERSION. It computes nothing, prints a line for each
 * plan that is made or destroyed, and fails any call that comes in the wrong context. */
#include "algorithms/transform/cufft.h"

#include <dlfcn.h>
#include <stdio.h>

#define DECLARE(result, name, ...) result name(__VA_ARGS__);
FR_CUFFT_ENTRY_POINTS(DECLARE)

static void *contexts[256];
static int plan_count;

static void *current_context(void)
{
    void *context = NULL;
    int (*get)(void **) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent");
    get(&context);
    return context;
}

static int check_context(int plan)
{
    return !contexts[plan] || contexts[plan] != current_context();
}

int cufftCreate(int *plan)
{
    contexts[ *plan = plan_count++] = current_context();
    return check_context(*plan);
}

int cufftDestroy(int plan)
{
    printf("destroyed %s\n", check_context(plan) ? "elsewhere" : "in its context");
    return fflush(stdout);
}

int cufftSetAutoAllocation(int plan, int allocates)
{
    return check_context(plan) || allocates;
}

/* It has no memory for a length of 13. */
int cufftMakePlanMany64(int plan, int rank, long long *lengths, long long *in_extents,
                        long long in_stride, long long in_distance, long long *out_extents,
                        long long out_stride, long long out_distance, int type, long long count,
                        size_t *work_bytes)
{
    printf("cuFFT %d plans %lld of", VERSION, count);
    for (int i = 0; i < rank; i++)
        printf(" %lld", lengths[i]);
    printf(", %lld apart\n", in_stride);
    fflush(stdout);
    *work_bytes = 64;
    return lengths[0] == 13 ? CUFFT_ALLOC_FAILED : check_context(plan);
}

int cufftSetStream(int plan, void *stream)
{
    return check_context(plan) || !stream;
}

int cufftSetWorkArea(int plan, void *area)
{
    return check_context(plan) || !area;
}

int cufftXtExec(int plan, void *in, void *out, int direction)
{
    return check_context(plan) || !in || !out;
}
