/* The numbers that every kernel of a product is launched with. The library includes this too. */
#ifndef FR_GEMM_GPU_KERNELS_SIZES_H
#define FR_GEMM_GPU_KERNELS_SIZES_H

/* An operand's outer axis is the rows of `a`, or the columns of `b`. Strides count elements. */
typedef struct fr_gpu_strides {
    stored_int64 outer, depth;
} fr_gpu_strides;

/* Tiles go down bands of this many rows, so that those that run together share their operands. */
#define FR_GPU_BAND 8

/* Each `by_` is the word with which DIVIDE_NARROW divides by that number. */
typedef struct fr_gpu_sizes {
    stored_int64 m, n, k, batches;
    fr_gpu_strides a, b;
    stored_int64 row_tiles, column_tiles;
    stored_int64 splits, split_depth; /* K is cut into parts of this depth, but for the last */
    stored_int64 tiles;               /* in all splits of all batches */
    stored_int64 result_is_askew;     /* with no epilogue: its runs of four are not all aligned */
    stored_int64 by_matrix_tiles, by_band_tiles, by_last_band_rows, by_splits;
} fr_gpu_sizes;

typedef struct fr_gpu_batch_axis {
    stored_int64 extent, a_stride, b_stride, by_extent;
} fr_gpu_batch_axis;

/* What the generic kernel takes besides. */
typedef struct fr_gpu_generic_task {
    stored_int64
        sharers;        /* 0 to multiply; otherwise it adds up splits, as this many threads would */
    stored_int64 pitch; /* of the rows that it writes */
    stored_int64 narrows;    /* it writes the operands' dtype, not that of the sums */
    stored_int64 step_depth; /* the depth of the kernel that it stands for */
    stored_int64 a_is_conjugated, b_is_conjugated;
} fr_gpu_generic_task;

#endif
