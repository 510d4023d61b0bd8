/* How the loops of per_isa/ reach loops.c. */
#ifndef FR_HOST_LOOP_TABLE_H
#define FR_HOST_LOOP_TABLE_H

#include "host/loops.h"

/* The bytes in each instruction set's vector. */
#define FR_VECTOR_BYTES_baseline 16
#define FR_VECTOR_BYTES_avx2 32
#define FR_VECTOR_BYTES_avx512 64

enum {
    FR_ROWS_AHEAD = 16 /* that a transposition asks for, as its rows are too short to be foreseen */
};

/* Ask the second-level cache for memory that need not exist. */
static inline void fr_prefetch_beyond(const void *at, int64_t bytes)
{
    __builtin_prefetch((const void *)((uintptr_t)at + bytes), 0, 2);
}

typedef struct fr_loop_table {
    fr_loop ops[FR_OP_COUNT][FR_DTYPE_COUNT];
    fr_loop casts[FR_DTYPE_COUNT][FR_DTYPE_COUNT]; /* by source, then result */
    fr_fold folds[FR_OP_COUNT][FR_DTYPE_COUNT];
    fr_fold_finisher finishers[FR_OP_COUNT][FR_DTYPE_COUNT];
    fr_product_loops products[FR_DTYPE_COUNT];
    fr_packer packers[sizeof(fr_scalar) + 1]; /* by the size of an element */
    fr_transposer transposers[sizeof(fr_scalar) + 1];
} fr_loop_table;

/* Each file in per_isa/ has one of these for each instruction set, which fills in its share. */
typedef void fr_loop_installer(fr_loop_table *table);

/* The table of lanes/math_table.h. The installers fill it from the scalar C library. */
extern struct lane_math_table fr_math_functions __attribute__((visibility("hidden")));

/* Put in the math table the C library's vector functions, where it has good ones. */
void fr_install_vector_library(void);

#endif
