/* The kernel for the tensor cores of Ampere and later. cp.async keeps STAGES - 1 steps of DEPTH on
 * their way to shared memory, and each warp multiplies its WARP_M x WARP_N of the tile with
 * mma.sync, a SLICE at a time. With READS_AHEAD it reads each while it multiplies the one before.
 */

constexpr int VECTOR = 16 / INPUT_BYTES;

/* A stage holds an operand's lines as global memory does, PITCH elements apart. Lines are made of
 * whole, aligned vectors, unless they are SKEWED: then each has one vector more, and starts as far
 * into its first as it does in global memory. Lines that are VECTOR apart have the same skew. */
template <int OUTER, bool ALONG_K, int PITCH, bool SKEWED, bool IS_A> struct operand {
    static constexpr int LINES = ALONG_K ? OUTER : DEPTH, ELEMENTS = LINES * PITCH;
    static constexpr int ACROSS = (ALONG_K ? DEPTH : OUTER) / VECTOR, DOWN = THREADS / ACROSS;

    const input *next; /* the next step's first element; without a skew, this thread's first */
    wide line_stride;
    int outer_left;
    int own[2]; /* where this thread reads in its warp's first block; see `recall` */

    /* The warp's blocks start `own_outer` into the tile. */
    __device__ operand(const input *matrix, fr_gpu_strides strides, wide outer, wide extent,
                       wide first_k, int own_outer)
        : next(matrix + outer * strides.outer + first_k * strides.depth),
          line_stride(ALONG_K ? strides.outer : strides.depth),
          outer_left(LESSER(extent - outer, OUTER))
    {
        const int member = THREAD_ID % 32;
        if (INPUT_BYTES >= 4) {
            own[0] = skewed_place(own_outer + member / 4, member % 4);
        } else if (SKEWED) {
            own[0] = skewed_place(own_outer + member / 4, member % 4 * 2);
            own[1] = skewed_place(own_outer + member / 4, member % 4 * 2 + 1);
        } else {
            own[0] = place(own_outer, 0) + quarter(member / 8) + member % 8 * PITCH;
        }
        if (!SKEWED)
            next += THREAD_ID / ACROSS * line_stride + THREAD_ID % ACROSS * VECTOR;
    }

    static __device__ int place(int outer, int k)
    {
        return ALONG_K ? outer * PITCH + k : k * PITCH + outer;
    }

    static __device__ int skew_of(const input *line)
    {
        return (unsigned)(stored_uint64)line % 16 / INPUT_BYTES;
    }

    __device__ int skewed_place(int outer, int k) const
    {
        return place(outer, k) + (SKEWED ? skew_of(next + (ALONG_K ? outer : k) * line_stride) : 0);
    }

    /* The start of a quarter of a block of 16 x SLICE. For `a` the four are one instruction's
     * operand, and for `b` they are two, one after the other. */
    static __device__ int quarter(int which)
    {
        return place((IS_A ? which % 2 : which / 2) * 8,
                     (IS_A ? which / 2 : which % 2) * SLICE / 2);
    }

    /* Copy a vector of each of the lines that are STEP apart, from `line` on. */
    template <int STEP>
    __device__ void fetch_skewed(input *stage, int line, int first, int depth_left) const
    {
        const input *start = next + line * line_stride;
        const int length = (ALONG_K ? depth_left : outer_left) - first;
        const int lines_left = (ALONG_K ? outer_left : depth_left) - line;
        const unsigned to = shared_address(stage + line * PITCH + first);
        UNROLL
        for (int down = 0; down < LINES; down += STEP) {
            const int skew = skew_of(start + down % VECTOR * line_stride);
            const int bytes = CLAMP(length + skew, 0, VECTOR) * INPUT_BYTES;
            if (LINES % STEP == 0 || line + down < LINES)
                asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(
                                 to + down * PITCH * INPUT_BYTES),
                             "l"(start + (first - skew) + down * line_stride),
                             "r"(down < lines_left ? bytes : 0)
                             : "memory");
        }
    }

    __device__ void fetch_aligned(input *stage, int depth_left) const
    {
        const int line = THREAD_ID / ACROSS, first = THREAD_ID % ACROSS * VECTOR;
        const bool is_in_line = first < (ALONG_K ? depth_left : outer_left);
        const int lines_left = is_in_line ? (ALONG_K ? outer_left : depth_left) - line : 0;
        const unsigned to = shared_address(stage + line * PITCH + first);
        UNROLL
        for (int down = 0; down < LINES; down += DOWN)
            if (LINES % DOWN == 0 || line + down < LINES)
                asm volatile("{ .reg .pred outside; setp.ge.s32 outside, %2, %3; "
                             "cp.async.cg.shared.global.L2::128B [%0], [%1], 16, outside; }" ::"r"(
                                 to + down * PITCH * INPUT_BYTES),
                             "l"(next + down * line_stride), "r"(down), "r"(lines_left)
                             : "memory");
    }

    /* Start to copy the next step. Whatever lies outside the operand becomes zero. */
    __device__ void fetch(input *stage, int depth_left)
    {
        if (SKEWED) {
            fetch_skewed<DOWN>(stage, THREAD_ID / ACROSS, THREAD_ID % ACROSS * VECTOR, depth_left);
            fetch_skewed<THREADS>(stage, THREAD_ID, ACROSS * VECTOR, depth_left);
        } else {
            fetch_aligned(stage, depth_left);
        }
        next += ALONG_K ? DEPTH : DEPTH * line_stride;
    }

    /* Read the block that lies `outer` and `k` beyond the warp's first. A thread reads elements one
     * by one, or else names a line for ldmatrix. */
    __device__ void recall(piece *pieces, const input *stage, int outer, int k) const
    {
        const input *block = stage + place(outer, k);
#if LANE_STORED_BITS(INPUT) >= 32
        UNROLL
        for (int i = 0; i < 4; i++)
            pieces[i] = piece_of(block[own[0] + quarter(i)], IS_A ? A_CONJUGATED : B_CONJUGATED);
#else
        if (SKEWED) {
            UNROLL
            for (int i = 0; i < 4; i++)
                pieces[i] =
                    __byte_perm(block[own[0] + quarter(i)], block[own[1] + quarter(i)], 0x5410);
            return;
        }
        const unsigned line = shared_address(stage + own[0]) + place(outer, k) * INPUT_BYTES;
        if (ALONG_K)
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(pieces[0]), "=r"(pieces[1]), "=r"(pieces[2]), "=r"(pieces[3])
                         : "r"(line));
        else
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(pieces[0]), "=r"(pieces[1]), "=r"(pieces[2]), "=r"(pieces[3])
                         : "r"(line));
#endif
    }
};

typedef operand<TILE_M, A_ALONG_K, A_PITCH, A_SKEWED, true> a_operand;
typedef operand<TILE_N, B_ALONG_K, B_PITCH, B_SKEWED, false> b_operand;
typedef held_sum warp_sums[WARP_M / 16][WARP_N / 2];

LANE_FUNCTION input *stage_at(int number)
{
    return (input *)shared_memory + number * (a_operand::ELEMENTS + b_operand::ELEMENTS);
}

/* A warp's operands for one slice of K. */
struct slice {
    piece a[WARP_M / 16][4], b[WARP_N / 4];
};

LANE_FUNCTION slice recall_slice(const a_operand &a, const b_operand &b, const input *stage, int k)
{
    slice s;
    UNROLL
    for (int j = 0; j < WARP_N / 16; j++)
        b.recall(s.b + 4 * j, stage + a_operand::ELEMENTS, 16 * j, k);
    UNROLL
    for (int i = 0; i < WARP_M / 16; i++)
        a.recall(s.a[i], stage, 16 * i, k);
    return s;
}

LANE_FUNCTION void multiply_slice(warp_sums &sums, const slice &s)
{
    UNROLL
    for (int i = 0; i < WARP_M / 16; i++) {
        UNROLL
        for (int j = 0; j < WARP_N / 8; j++)
            multiply_fragment(&sums[i][4 * j], s.a[i], s.b + 2 * j);
    }
}

LANE_FUNCTION void await_step()
{
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
    __syncthreads();
}

LANE_FUNCTION void fetch_step(a_operand &a, b_operand &b, input *stage, int depth_left)
{
    if (depth_left > 0) {
        a.fetch(stage, depth_left);
        b.fetch(stage + a_operand::ELEMENTS, depth_left);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
}

PRODUCT_KERNEL ferrule_product(BUFFER(a), BUFFER(b), DESTINATION const product_arguments product)
{
    const fr_gpu_sizes &sizes = product.sizes;
    const tile t = locate(&product, GROUP_ID);
    const int warp = THREAD_ID / 32;
    const int top = warp / (TILE_N / WARP_N) * WARP_M, left = warp % (TILE_N / WARP_N) * WARP_N;
    a_operand a((const input *)ADDRESS(a) + t.a_batch, sizes.a, t.row, sizes.m, t.first_k, top);
    b_operand b((const input *)ADDRESS(b) + t.b_batch, sizes.b, t.column, sizes.n, t.first_k, left);
    await_earlier_work();
    UNROLL_BY(1)
    for (int stage = 0; stage < STAGES - 1; stage++)
        fetch_step(a, b, stage_at(stage), t.depth - stage * DEPTH);

    warp_sums sums = {};
    int stage = 0, spent_stage = STAGES - 1;
    await_step();
    slice next;
    if (READS_AHEAD)
        next = recall_slice(a, b, stage_at(0), 0);
    UNROLL_BY(1)
    for (int depth_left = t.depth; depth_left > 0; depth_left -= DEPTH) {
        UNROLL
        for (int k = 0; k < DEPTH; k += SLICE) {
            if (!READS_AHEAD)
                multiply_slice(sums, recall_slice(a, b, stage_at(stage), k));
            if (k == 0)
                fetch_step(a, b, stage_at(spent_stage), depth_left - (STAGES - 1) * DEPTH);
            if (k + SLICE == DEPTH) {
                await_step();
                spent_stage = stage;
                stage = stage + 1 < STAGES ? stage + 1 : 0;
            }
            if (READS_AHEAD) {
                const slice now = next;
                next = recall_slice(a, b, stage_at(stage), (k + SLICE) % DEPTH);
                multiply_slice(sums, now);
            }
        }
    }
    __syncthreads();
    deliver_fragments<WARP_M / 16, WARP_N>(&product, TO_DESTINATION & t, sums, (sum *)shared_memory,
                                           t.row + top, 16, t.column + left);
}
