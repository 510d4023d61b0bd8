#include "host/sliding_sums.h"

#include "host/isa.h"

void fr_slide(const fr_sliding *job, int64_t shift, int64_t count, void *sums)
{
    fr_slider *slide = fr_slide_baseline;
#ifdef __x86_64__
    if (fr_isa()->vector_bytes > 16)
        slide = fr_isa()->vector_bytes == 32 ? fr_slide_avx2 : fr_slide_avx512;
#endif
    slide(job, shift, count, sums);
}
