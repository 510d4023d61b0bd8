/* fr_short_dots for one instruction set. */
#include "host/short_dots.h"

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

#define NUMBER float
#include "host/per_isa/dots_block.h"
#define NUMBER double
#include "host/per_isa/dots_block.h"

void JOIN(fr_short_dots_, FR_ISA)(const fr_dots *dots, void *sums, const void *a, const void *b)
{
    if (dots->dtype == FR_FLOAT64)
        dots_double(dots, sums, a, b);
    else
        dots_float(dots, sums, a, b);
}
