/* Counting and listing the true bytes of a mask, where any but 0 is true. */
#ifndef FR_HOST_MASKS_H
#define FR_HOST_MASKS_H

#include <stdint.h>

typedef struct fr_mask_loops {
    int64_t (*count)(const uint8_t *mask, int64_t length);
    /* Write the first `wanted` places from `start` up to `end` where the mask is true, or as many
     * as there are. */
    void (*list)(int64_t *places, int64_t wanted, const uint8_t *mask, int64_t start, int64_t end);
} fr_mask_loops;

/* The ones for this processor. */
const fr_mask_loops *fr_loops_for_masks(void);

extern const fr_mask_loops fr_mask_loops_baseline, fr_mask_loops_avx2, fr_mask_loops_avx512;

/* For each byte, the numbers of its bits that are set, rising. Filled by fr_loops_for_masks. */
extern uint8_t fr_set_bits[256][8];

#endif
