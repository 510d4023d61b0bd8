/* What the kernels for tensor cores share: their memory, and the way out for a warp's sums.
 *
 * Tensor cores leave a warp's sums in fragments of 16 x 8, of which thread t holds columns
 * 2 * (t % 4) and the next, in rows t / 4 and t / 4 + 8. They pass through shared memory,
 * STRIP_ROWS x STRIP at a time, so that threads get runs of neighbours and warps store whole lines.
 */

extern __shared__ __attribute__((aligned(1024))) char shared_memory[];

LANE_FUNCTION unsigned shared_address(const void *pointer)
{
    return (unsigned)__cvta_generic_to_shared(pointer);
}

struct PACK(2 * sizeof(sum)) sum_pair {
    sum first, second;
};

/* The padding puts a fragment's rows in different banks. The last row needs none. */
constexpr int STRIP_PITCH = STRIP + 8, STRIP_SUMS = STRIP_ROWS * STRIP_PITCH - 8;

/* Put the rows from `top` of some fragments that lie side by side. */
template <typename Held> LANE_FUNCTION void put_strip(sum *own, const Held *fragments, int top)
{
    UNROLL
    for (int column = 0; column < STRIP; column += 8) {
        UNROLL
        for (int row = 0; row < STRIP_ROWS; row += 8) {
            const Held *pair = &fragments[column / 2 + (top + row) / 4];
            *(sum_pair *)&own[row * STRIP_PITCH + column] = {(sum)pair[0], (sum)pair[1]};
        }
    }
}

#ifdef TO_RESULT
/* Where runs are not aligned, a warp still stores neighbours, if each thread takes one. */
LANE_FUNCTION void deliver_one_by_one(const product_arguments *product, DESTINATION const tile *t,
                                      const sum *strip, wide top, wide left)
{
    constexpr int ACROSS = LESSER(STRIP, 32), DOWN = 32 / ACROSS;
    const fr_gpu_sizes &sizes = product->sizes;
    const int down = THREAD_ID % 32 / ACROSS, across = THREAD_ID % ACROSS;
    const int rows = CLAMP(sizes.m - top, 0, STRIP_ROWS), columns = CLAMP(sizes.n - left, 0, STRIP);
    const stored_sum *own = (const stored_sum *)strip + across;
    output *to = result_at(product, TO_DESTINATION t, top + down, left + across);
    UNROLL_BY(4)
    for (int row = down; row < rows; row += DOWN, to += DOWN * sizes.n) {
        UNROLL
        for (int column = 0; column < STRIP; column += ACROSS)
            if (across + column < columns)
                to[column] = narrow_run({own[row * STRIP_PITCH + column]}).at[0];
    }
}
#endif

LANE_FUNCTION void deliver_strip(const product_arguments *product, DESTINATION const tile *t,
                                 const sum *strip, wide top, wide left)
{
    constexpr int ACROSS = STRIP / RUN, DOWN = 32 / ACROSS;
    const fr_gpu_sizes &sizes = product->sizes;
    const unsigned down = THREAD_ID % 32 / ACROSS, across = THREAD_ID % ACROSS * RUN;
    const sum *own = strip + down * STRIP_PITCH + across;
#ifdef TO_RESULT
    if (sizes.result_is_askew)
        return deliver_one_by_one(product, TO_DESTINATION t, strip, top, left);
#endif
    if (top + STRIP_ROWS <= sizes.m && left + STRIP <= sizes.n) {
        /* With no tests between the runs, an epilogue's loads overlap. */
        UNROLL_BY(UNROLLED_RUNS)
        for (int row = 0; row < STRIP_ROWS; row += DOWN)
            store_run(product, TO_DESTINATION t, top + down + row, left + across, RUN, false,
                      *(const run *)&own[row * STRIP_PITCH]);
    } else if (top < sizes.m && left < sizes.n) {
        UNROLL_BY(UNROLLED_EDGE_RUNS)
        for (int row = 0; row < STRIP_ROWS; row += DOWN)
            deliver(product, TO_DESTINATION t, top + down + row, left + across,
                    *(const run *)&own[row * STRIP_PITCH]);
    }
}

/* Deliver BLOCKS blocks of 16 x WIDTH, which start `block_step` rows apart. `strips` has room for a
 * strip for each warp. */
template <int BLOCKS, int WIDTH, typename Held>
LANE_FUNCTION void deliver_fragments(const product_arguments *product, DESTINATION const tile *t,
                                     const Held (&sums)[BLOCKS][WIDTH / 2], sum *strips, wide top,
                                     int block_step, wide left)
{
    constexpr unsigned ACROSS = WIDTH / STRIP, IN_BLOCK = ACROSS * 16 / STRIP_ROWS;
    sum *strip = strips + THREAD_ID / 32 * STRIP_SUMS;
    sum *own = strip + THREAD_ID % 32 / 4 * STRIP_PITCH + THREAD_ID % 4 * 2;
    /* A loop, so that there is one copy of the epilogue; but registers need constant indices. */
    UNROLL_BY(1)
    for (unsigned number = 0; number < BLOCKS * IN_BLOCK; number++) {
        UNROLL
        for (unsigned known = 0; known < BLOCKS * IN_BLOCK; known++) {
            if (known == number) {
                put_strip(own, &sums[known / IN_BLOCK][known % ACROSS * STRIP / 2],
                          known % IN_BLOCK / ACROSS * STRIP_ROWS);
                asm volatile("// strip %0" ::"r"(known) : "memory"); /* keeps the cases apart */
            }
        }
        __syncwarp();
        const int row = number / IN_BLOCK * block_step + number % IN_BLOCK / ACROSS * STRIP_ROWS;
        deliver_strip(product, TO_DESTINATION t, strip, top + row, left + number % ACROSS * STRIP);
        __syncwarp();
    }
}
