#include "host/loops.h"

#include <pthread.h>
#include <stdatomic.h>

#include "core/arithmetic.h"
#include "core/user_op.h"
#include "elementwise/math_table.h"
#include "host/isa.h"
#include "host/loop_table.h"
#include "host/vector_math.h"

#define INSTALLERS(isa)                                                                            \
    fr_install_##isa##_8, fr_install_##isa##_16, fr_install_##isa##_32, fr_install_##isa##_64

fr_loop_installer INSTALLERS(baseline), INSTALLERS(avx2), INSTALLERS(avx512);

static const struct {
    int vector_bytes;
    fr_loop_installer *widths[4];
} installers[] = {
    {FR_VECTOR_BYTES_baseline, {INSTALLERS(baseline)}},
#ifdef __x86_64__
    {FR_VECTOR_BYTES_avx2, {INSTALLERS(avx2)}},
    {FR_VECTOR_BYTES_avx512, {INSTALLERS(avx512)}},
#endif
};

static fr_loop_table table;
static atomic_bool installed;

static void install(void)
{
    int set = 0;
    while (installers[set].vector_bytes != fr_isa()->vector_bytes)
        set++;
    for (int width = 0; width < FR_COUNT_OF(installers[set].widths); width++)
        installers[set].widths[width](&table);
    fr_install_vector_library();
    fr_math_functions.transpose = fr_transpose;

    /* A copy keeps every bit, which a trip through float32 would not. */
    table.casts[FR_FLOAT16][FR_FLOAT16] = table.casts[FR_UINT16][FR_UINT16];
    table.casts[FR_BFLOAT16][FR_BFLOAT16] = table.casts[FR_UINT16][FR_UINT16];
    atomic_store_explicit(&installed, true, memory_order_release);
}

static inline const fr_loop_table *loops(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (__builtin_expect(!atomic_load_explicit(&installed, memory_order_acquire), 0))
        pthread_once(&once, install);
    return &table;
}

fr_loop fr_op_loop(fr_op op, fr_dtype dtype)
{
    return fr_op_is_users(op) ? (fr_loop)fr_user_op_of(op)->loop : loops()->ops[op][dtype];
}

fr_loop fr_cast_loop(fr_dtype from, fr_dtype to)
{
    return loops()->casts[from][to];
}

fr_fold fr_fold_loop(fr_op op, fr_dtype dtype)
{
    return loops()->folds[op][dtype];
}

fr_fold_finisher fr_finisher_of_fold(fr_op op, fr_dtype dtype)
{
    return loops()->finishers[op][dtype];
}

const fr_product_loops *fr_product_loops_of(fr_dtype dtype)
{
    return loops()->products[dtype].fold ? &table.products[dtype] : NULL;
}

fr_packer fr_packer_of(size_t size)
{
    return size < FR_COUNT_OF(table.packers) ? loops()->packers[size] : NULL;
}

fr_transposer fr_transposer_of(size_t size)
{
    return size < FR_COUNT_OF(table.transposers) ? loops()->transposers[size] : NULL;
}

const void *fr_math_table(void)
{
    loops();
    return &fr_math_functions;
}
