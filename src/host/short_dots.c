#include "host/short_dots.h"

#include "host/isa.h"

fr_dot_loop *fr_short_dots(void)
{
#ifdef __x86_64__
    if (fr_isa()->vector_bytes > 16)
        return fr_isa()->vector_bytes == 32 ? fr_short_dots_avx2 : fr_short_dots_avx512;
#endif
    return fr_short_dots_baseline;
}
