/* Matrix products, as the planner sees them. */
#ifndef FR_GEMM_GEMM_H
#define FR_GEMM_GEMM_H

#include "device/device.h"
#include "ferrule/gemm.h"
#include "ir/ir.h"

/* One operand. Strides are in elements, and may be anything. */
typedef struct fr_gemm_matrix {
    int64_t row_stride, column_stride;
    int64_t batch_strides[FR_MAX_RANK];
    bool is_conjugated;
    int alignment; /* on a GPU, of its first element, in bytes: a power of two, at most 16 */
} fr_gemm_matrix;

/* For each batch, the product of a (m x k) and b (k x n). No size is 0. */
typedef struct fr_gemm_problem {
    fr_dtype input;       /* of both operands */
    fr_dtype accumulator; /* of the sums, as the epilogue gets them */
    fr_dtype output;      /* without an epilogue: of the result, which is packed in C order */
    bool allows_tf32;
    int64_t m, n, k;
    int batch_rank;
    int64_t batch_shape[FR_MAX_RANK];
    fr_gemm_matrix a, b;
} fr_gemm_problem;

/* An epilogue is a kernel of one task that does whatever follows the product, stores included, for
 * one tile of finished sums. Its memory 0 is the tile, and these of its arguments say which that
 * is:
 *
 *     LOOP row from arguments[ROW_BEGIN] to arguments[ROW_END]
 *         LANES column from arguments[COLUMN_BEGIN] to arguments[COLUMN_END]
 *             sum = LOAD memory 0 [(row - ROW_BEGIN) * arguments[PITCH] - COLUMN_BEGIN + column]
 *
 * The product sets those arguments and buffer 0; the launch has the rest. Each element must be in
 * exactly one tile, since the epilogue may write over its own operands. On a GPU a task is one
 * thread with FR_EPILOGUE_LANES adjacent lanes, so a tile has one row of at most that many columns,
 * and starts at a multiple of it; there is no LOOP, and memory 0 is registers. */
enum {
    FR_TILE_BATCH = 1, /* counted in C order */
    FR_TILE_ROW_BEGIN,
    FR_TILE_ROW_END,
    FR_TILE_COLUMN_BEGIN,
    FR_TILE_COLUMN_END,
    FR_TILE_PITCH,
    FR_TILE_ARGUMENTS_END,
    FR_EPILOGUE_LANES = 4
};

/* The dtype in which products of `input` are summed: float32 for 16-bit floats, int32 for int8. */
fr_dtype fr_gemm_accumulator(fr_dtype input);

/* The dtype of fr_gemm's result: `wanted`, unless that is FR_DEFAULT_DTYPE. */
static inline fr_dtype fr_gemm_output(fr_dtype input, fr_dtype wanted)
{
    if (wanted != FR_DEFAULT_DTYPE)
        return wanted;
    return input == FR_INT8 ? FR_INT32 : input;
}

/* Whether the device has kernels for operands of `input`. If not, the fuser does the product. */
bool fr_gemm_takes(const fr_device *device, fr_dtype input);

/* A product with its kernels chosen. */
typedef struct fr_product fr_product;

/* Choose the kernels, and start to compile those that the first run needs. `epilogue` may be NULL,
 * and is not kept. */
fr_status fr_product_prepare(fr_device *device, const fr_gemm_problem *problem,
                             const fr_ir *epilogue, fr_product **product, fr_error *error);

/* Wait for those, so that a run need not. */
fr_status fr_product_await(const fr_product *product, fr_error *error);

size_t fr_product_workspace(const fr_product *product);

/* Start the product. `rest` has the epilogue's buffers and arguments; without an epilogue, its
 * buffer 1 is the result. A failure comes before anything but the workspace is written. On a GPU it
 * may wait for a compile. */
fr_status fr_product_run(const fr_product *product, fr_queue *queue, fr_buffer a, fr_buffer b,
                         fr_buffer workspace, const fr_launch *rest, fr_error *error);

void fr_product_free(fr_product *product);

/* fr_kernel_stock a GPU's generic products, for the dtypes that most programs use. */
void fr_stock_products(fr_device *device);

/* The source of the main kernel that would be chosen, for fr_explain; the caller frees it. */
char *fr_product_source(const fr_device *device, const fr_gemm_problem *problem,
                        const fr_ir *epilogue);

#endif
