/* The source of the generic kernel, which interprets any fused kernel's bytecode on a GPU.
 *
 * With every operation on every dtype it would take many seconds to compile. So there are a few
 * variants, each with a repertoire: the first has what most programs use, and each
 * other adds a family to that. */
#ifndef FR_EMIT_GENERIC_H
#define FR_EMIT_GENERIC_H

#include "device/device.h"

#define FR_GENERIC_ENTRY "ferrule_generic"

enum {
    FR_REPERTOIRE_COUNT = 4,
    FR_ALL_REPERTOIRES = (1 << FR_REPERTOIRE_COUNT) - 1
};

/* A cast or an operation in the bytecode. */
typedef struct fr_computation {
    int code;
    unsigned repertoires; /* bit r says that repertoire r has it */
} fr_computation;

fr_computation fr_cast_computation(fr_dtype from, fr_dtype to);
fr_computation fr_op_computation(fr_op op, fr_dtype computed);

/* How many buffers the device's generic kernel takes after its program. */
int fr_generic_buffer_count(const fr_target *target);

enum {
    FR_MOST_GENERIC_BUFFERS = 100 /* as many as a fused kernel has */
};

/* The caller frees it. NULL if out of memory. */
char *fr_generic_source(const fr_device *device, int repertoire);

#endif
