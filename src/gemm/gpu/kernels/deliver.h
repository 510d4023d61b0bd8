/* Where finished sums go: RUN neighbours in a row at a time.
 *
 * One of TO_EPILOGUE, TO_PARTIALS and TO_RESULT is defined. With the last, OUTPUT is the result's
 * dtype, and NARROW converts to it. A kernel takes DESTINATION as its last parameters. */

typedef struct PACK(RUN * sizeof(stored_sum)) run {
    stored_sum at[RUN];
} run;

/* Partial sums are [split][batch][row][column], with room in each row for whole runs of four. */
LANE_FUNCTION wide partial_place(const fr_gpu_sizes *sizes, wide split, wide batch, wide row,
                                 wide column)
{
    return ((split * sizes->batches + batch) * sizes->m + row) * ((sizes->n + 3) & ~3) + column;
}

#if defined(TO_EPILOGUE)

#define DESTINATION EPILOGUE_PARAMETERS
#define TO_DESTINATION EPILOGUE_ARGUMENTS

LANE_FUNCTION void store_run(const product_arguments *product, DESTINATION const tile *t, wide row,
                             wide column, int count, bool is_askew, run sums)
{
    const wide place[] = {1, t->batch, row, row + 1, column, column + count, RUN};
#if EPILOGUE_SCALARS
    epilogue(sums.at, TO_DESTINATION product->epilogue, place);
#else
    epilogue(sums.at, TO_DESTINATION place);
#endif
}

#elif defined(TO_PARTIALS)

#define DESTINATION BUFFER(partials),
#define TO_DESTINATION FORWARD(partials),

LANE_FUNCTION void store_run(const product_arguments *product, DESTINATION const tile *t, wide row,
                             wide column, int count, bool is_askew, run sums)
{
    wide place = partial_place(&product->sizes, t->split, t->batch, row, column);
    store_pack((GLOBAL run *)((GLOBAL stored_sum *)ADDRESS(partials) + place), sums);
}

#else

#define DESTINATION BUFFER(result),
#define TO_DESTINATION FORWARD(result),

typedef LANE_STORED(OUTPUT) output;
typedef struct PACK(RUN * sizeof(output)) output_run {
    output at[RUN];
} output_run;

LANE_FUNCTION output_run narrow_run(run sums)
{
    output_run narrowed;
#if defined(NARROW_PAIR) && __CUDA_ARCH__ >= 800 && RUN > 1
    UNROLL
    for (int i = 0; i < RUN; i += 2)
        asm("{ .reg .b32 pair; " NARROW_PAIR " pair, %3, %2; mov.b32 {%0, %1}, pair; }"
            : "=h"(narrowed.at[i]), "=h"(narrowed.at[i + 1])
            : "f"(sums.at[i]), "f"(sums.at[i + 1]));
#else
    UNROLL
    for (int i = 0; i < RUN; i++)
        narrowed.at[i] = LANE_OP(first, OUTPUT)(NARROW(SUM_OP(splat)(sums.at[i])));
#endif
    return narrowed;
}

LANE_FUNCTION GLOBAL output *result_at(const product_arguments *product, DESTINATION const tile *t,
                                       wide row, wide column)
{
    const fr_gpu_sizes *sizes = &product->sizes;
    return (GLOBAL output *)ADDRESS(result) + (t->batch * sizes->m + row) * sizes->n + column;
}

LANE_FUNCTION void store_run(const product_arguments *product, DESTINATION const tile *t, wide row,
                             wide column, int count, bool is_askew, run sums)
{
    GLOBAL output *to = result_at(product, TO_DESTINATION t, row, column);
    output_run narrowed = narrow_run(sums);
    if (!is_askew) {
        store_pack((GLOBAL output_run *)to, narrowed);
        return;
    }
    UNROLL
    for (int i = 0; i < RUN; i++)
        if (i < count)
            to[i] = narrowed.at[i];
}

#endif

/* Store as much of a run as lies in the result. */
LANE_FUNCTION void deliver(const product_arguments *product, DESTINATION const tile *t, wide row,
                           wide column, run sums)
{
    const fr_gpu_sizes *sizes = &product->sizes;
    if (row < sizes->m && column < sizes->n)
        store_run(product, TO_DESTINATION t, row, column, LESSER(sizes->n - column, RUN),
                  sizes->result_is_askew, sums);
}
