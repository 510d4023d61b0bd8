#include "host/masks.h"

#include "host/isa.h"

#include <pthread.h>

uint8_t fr_set_bits[256][8];

static void list_set_bits(void)
{
    for (int byte = 0; byte < FR_COUNT_OF(fr_set_bits); byte++)
        for (int bit = 0, found = 0; bit < 8; bit++)
            if (byte >> bit & 1)
                fr_set_bits[byte][found++] = (uint8_t)bit;
}

const fr_mask_loops *fr_loops_for_masks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_set_bits);
#ifdef __x86_64__
    if (fr_isa()->vector_bytes > 16)
        return fr_isa()->vector_bytes == 32 ? &fr_mask_loops_avx2 : &fr_mask_loops_avx512;
#endif
    return &fr_mask_loops_baseline;
}
