/* A user's code as it is compiled for some launches.
 *
 * A variant is specialised on the device, the group's shape, which arrays overlap, unit strides and
 * short extents. It has only the checks that its first launch could not do without, and serves any
 * later one that needs no others. */
#ifndef FR_EXTEND_CODE_VARIANT_H
#define FR_EXTEND_CODE_VARIANT_H

#include "compile/kernel.h"
#include "extend/code/code.h"

/* What a launch is, but for its buffers. */
typedef struct fr_launch_facts {
    fr_device *device;
    int64_t *arguments;       /* all but those that fr_prepare_launch fills in, and the fault tag */
    const bool *is_aliased;   /* by buffer: the kernel writes its memory through another */
    int64_t *scratch_offsets; /* for fr_prepare_launch to fill in, with room for each buffer */
} fr_launch_facts;

typedef struct fr_prepared_launch {
    fr_kernel *kernel; /* held for the caller */
    fr_launch launch;  /* lacks its buffers */
    bool can_fail;
    bool arguments_in_memory;
    int64_t partial_count; /* for each of the code's results */
    /* A team has more buffers, which lie in one block at the facts' `scratch_offsets`. The last is
     * its state: on a CPU its members, and on a GPU an int64 that must start as 0. */
    int scratch_count;
    int64_t scratch_bytes;
} fr_prepared_launch;

/* Find or compile the variant of sealed code for a range that is not empty. */
fr_status fr_prepare_launch(fr_code *code, const fr_launch_facts *facts,
                            fr_prepared_launch *prepared, fr_error *error);

/* Fill in the forecast for sealed code and a launch's arguments. It compiles nothing. */
fr_status fr_forecast_launch(fr_code *code, const fr_launch_facts *facts, fr_forecast *forecast,
                             fr_error *error);

void fr_variants_free(struct fr_variants *variants);

#endif
