/* fr_slide for one instruction set. A block of neighbouring sums stays in registers while the taps
 * go by. */
#include "core/arithmetic.h"
#include "core/interruption.h"
#include "host/loop_table.h"
#include "host/sliding_sums.h"

#include <string.h>

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

enum {
    VECTOR_BYTES = JOIN(FR_VECTOR_BYTES_, FR_ISA),
    VECTORS = 4,       /* in a block: enough to hide the latency of an addition */
    TAPS_AT_ONCE = 256 /* summed apart, which keeps the rounding errors of a long sum small */
};

#define NUMBER float
#define BITS int32_t
#include "host/per_isa/sliding_block.h"
#define NUMBER double
#define BITS int64_t
#include "host/per_isa/sliding_block.h"
#define NUMBER uint64_t
#define BITS int64_t
#include "host/per_isa/sliding_block.h"

void JOIN(fr_slide_, FR_ISA)(const fr_sliding *job, int64_t shift, int64_t count, void *sums)
{
    if (job->dtype == FR_FLOAT64)
        slide_double(job, shift, count, sums);
    else if (job->dtype == FR_FLOAT32)
        slide_float(job, shift, count, sums);
    else
        slide_uint64_t(job, shift, count, sums);
}
