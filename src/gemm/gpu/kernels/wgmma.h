/* The kernel for Hopper. Groups stay on their multiprocessors and take tile after tile. One thread
 * has the tensor memory accelerator (TMA) fill a ring of STAGES stages, and CONSUMERS warpgroups
 * multiply from it with wgmma, each BLOCKS blocks of 64 x TILE_N.
 *
 * A stage is a row of boxes: those of `a`, then those of `b`. A box is 64 of the outer axis by 128
 * bytes' worth of K, in lines of 128 bytes, which TMA swizzles as wgmma expects. The CLUSTER groups
 * of a cluster have tiles one below another, and each fetches a share of `b` for them all.
 * Only the first A_BOX_LINES lines of a box of `a` are filled.
 *
 * INSTRUCTION is wgmma for this width and dtype. Its operands are SUM_REGISTERS(sums), the two
 * descriptors, and whether to add to the sums. */

constexpr int BOX_BYTES = 64 * 128, A_BOXES = TILE_M / 64, B_BOXES = DIVIDE_UP(TILE_N, 64);
constexpr int STAGE_BYTES = (A_BOXES + B_BOXES) * BOX_BYTES;
constexpr int STRIPS_AT = STAGES * STAGE_BYTES;
constexpr int BARRIERS_AT = STRIPS_AT + CONSUMERS * 4 * STRIP_SUMS * sizeof(sum);
constexpr int BLOCKS = A_BOXES / CONSUMERS;

/* A place in the ring. Each stage has one barrier that says it is full, and one that it is spent.
 */
struct ring {
    int stage = 0;
    unsigned lap = 0; /* its parity */

    __device__ unsigned boxes() const
    {
        return shared_address(shared_memory) + stage * STAGE_BYTES;
    }
    __device__ unsigned full() const
    {
        return shared_address(shared_memory) + BARRIERS_AT + 16 * stage;
    }
    __device__ unsigned spent() const
    {
        return full() + 8;
    }
    __device__ void advance()
    {
        if (++stage == STAGES) {
            stage = 0;
            lap ^= 1;
        }
    }
};

LANE_FUNCTION void wait_for(unsigned barrier, unsigned lap)
{
    unsigned is_done;
    do {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; "
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(is_done)
                     : "r"(barrier), "r"(lap)
                     : "memory");
    } while (!is_done);
}

LANE_FUNCTION void meet_cluster()
{
    if (CLUSTER > 1)
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    else
        __syncthreads();
}

/* ---- The producer ---- */

template <bool ALONG_K, int RECEIVERS>
LANE_FUNCTION void fetch_box(unsigned to, unsigned barrier, const void *map, int outer, int k,
                             int batch)
{
    const int x = ALONG_K ? k : outer, y = ALONG_K ? outer : k;
    if (RECEIVERS == 1)
        asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
                     "[%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to),
                     "l"(map), "r"(x), "r"(y), "r"(batch), "r"(barrier)
                     : "memory");
    else
        asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
                     "l"(map), "r"(x), "r"(y), "r"(batch), "r"(barrier),
                     "h"((unsigned short)((1 << RECEIVERS) - 1))
                     : "memory");
}

LANE_FUNCTION void produce(const product_arguments *product)
{
    const int rank = GROUP_ID % CLUSTER;
    ring at;
    for (unsigned number = GROUP_ID / CLUSTER; number < product->sizes.tiles;
         number += gridDim.x / CLUSTER) {
        const tile t = locate(product, number);
        for (int k = t.first_k; k < (int)t.first_k + t.depth; k += DEPTH, at.advance()) {
            wait_for(at.spent(), at.lap ^ 1); /* which a new barrier passes at once */
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(at.full()),
                         "n"(A_BOXES * A_BOX_LINES * 128 + B_BOXES * BOX_BYTES)
                         : "memory");
            UNROLL
            for (int box = 0; box < A_BOXES; box++)
                fetch_box<A_ALONG_K, 1>(at.boxes() + box * BOX_BYTES, at.full(), &product->maps[0],
                                        t.row + rank * TILE_M + box * 64, k, t.a_batch);
            UNROLL
            for (int box = 0; box < B_BOXES; box++)
                if (box % CLUSTER == rank)
                    fetch_box<B_ALONG_K, CLUSTER>(at.boxes() + (A_BOXES + box) * BOX_BYTES,
                                                  at.full(), &product->maps[1], t.column + box * 64,
                                                  k, t.b_batch);
        }
    }
}

/* ---- The consumers ---- */

/* Describe one of the four slices along K of the boxes that start at `address`. */
template <bool ALONG_K> LANE_FUNCTION stored_uint64 descriptor(unsigned address, int slice)
{
    constexpr stored_uint64 TO_NEXT_BOX = ALONG_K ? 1 : BOX_BYTES / 16; /* unused along K */
    constexpr stored_uint64 TO_EIGHTH_LINE = 8 * 128 / 16, SWIZZLE_128 = 1;
    const unsigned start = address % (1 << 18) / 16 + slice * (ALONG_K ? 32 : 16 * 128) / 16;
    return start + (TO_NEXT_BOX << 16 | TO_EIGHTH_LINE << 32 | SWIZZLE_128 << 62);
}

typedef sum consumer_sums[BLOCKS][TILE_N / 2];

LANE_FUNCTION void multiply_stage(consumer_sums &sums, unsigned a, unsigned b, bool is_first)
{
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    UNROLL
    for (int slice = 0; slice < 4; slice++) {
        UNROLL
        for (int block = 0; block < BLOCKS; block++)
            asm volatile(INSTRUCTION
                         : SUM_REGISTERS(sums[block])
                         : "l"(descriptor<A_ALONG_K>(a + block * BOX_BYTES, slice)),
                           "l"(descriptor<B_ALONG_K>(b, slice)), "r"(int(slice > 0 || !is_first)));
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/* Tell each producer of the cluster that this warp has finished with a stage. */
LANE_FUNCTION void release(unsigned barrier)
{
    const unsigned member = THREAD_ID % 32;
    if (CLUSTER == 1 && member == 0)
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
    else if (member < CLUSTER)
        asm volatile("{ .reg .b32 theirs; mapa.shared::cluster.u32 theirs, %0, %1; "
                     "mbarrier.arrive.shared::cluster.b64 _, [theirs]; }" ::"r"(barrier),
                     "r"(member)
                     : "memory");
}

LANE_FUNCTION void multiply_tile(consumer_sums &sums, ring &at, int consumer, int depth)
{
    unsigned last_spent = 0;
    UNROLL_BY(1)
    for (int k = 0; k < depth; k += DEPTH, at.advance()) {
        wait_for(at.full(), at.lap);
        multiply_stage(sums, at.boxes() + consumer * BLOCKS * BOX_BYTES,
                       at.boxes() + A_BOXES * BOX_BYTES, k == 0);
        asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
        if (k > 0)
            release(last_spent);
        last_spent = at.spent();
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    release(last_spent);
    /* The compiler must not read the sums before the wait. */
    UNROLL
    for (int block = 0; block < BLOCKS; block++)
        asm volatile("" : SUM_REGISTERS(sums[block])::"memory");
}

LANE_FUNCTION void consume(const product_arguments *product, DESTINATION int consumer)
{
    const int top = GROUP_ID % CLUSTER * TILE_M + consumer * BLOCKS * 64 + THREAD_ID / 32 % 4 * 16;
    ring at;
    for (unsigned number = GROUP_ID / CLUSTER; number < product->sizes.tiles;
         number += gridDim.x / CLUSTER) {
        const tile t = locate(product, number);
        consumer_sums sums;
        multiply_tile(sums, at, consumer, t.depth);
        deliver_fragments<BLOCKS, TILE_N>(product, TO_DESTINATION & t, sums,
                                          (sum *)(shared_memory + STRIPS_AT), t.row + top, 64,
                                          t.column);
    }
}

#if CLUSTER > 1
#define IN_CLUSTERS __cluster_dims__(CLUSTER, 1, 1)
#else
#define IN_CLUSTERS
#endif

PRODUCT_KERNEL IN_CLUSTERS
ferrule_product(BUFFER(a), BUFFER(b), DESTINATION const __grid_constant__ product_arguments product)
{
    if (THREAD_ID < STAGES) {
        const ring at = {(int)THREAD_ID};
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(at.full()));
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(at.spent()),
                     "n"(4 * CONSUMERS * CLUSTER));
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    if (THREAD_ID == 128 * CONSUMERS)
        asm volatile("prefetch.tensormap [%0]; prefetch.tensormap [%1];" ::"l"(&product.maps[0]),
                     "l"(&product.maps[1]));
    meet_cluster();
    await_earlier_work();

    /* The shuffle shows the compiler that a warp's threads agree. */
    const int warpgroup = __shfl_sync(~0U, THREAD_ID / 128, 0);
    if (warpgroup == CONSUMERS) {
        if (MOVES_REGISTERS)
            asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (THREAD_ID == 128 * CONSUMERS)
            produce(&product);
    } else {
        if (MOVES_REGISTERS)
            asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        consume(&product, TO_DESTINATION warpgroup);
    }
    /* No group may leave while another can still signal its barriers. */
    if (CLUSTER > 1)
        meet_cluster();
}
