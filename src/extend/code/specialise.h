/* Compiling one variant of a user's code, from its key. */
#ifndef FR_EXTEND_CODE_SPECIALISE_H
#define FR_EXTEND_CODE_SPECIALISE_H

#include "compile/kernel.h"
#include "core/arithmetic.h"
#include "extend/code/team.h"

enum {
    FR_CPU_OWN_BYTES = 64 << 20, /* of one group's local and private arrays */
    FR_GPU_GROUP_ITEMS = 128
};

/* What a variant is specialised on, as a list of numbers that starts with these. */
enum {
    FR_KEY_DEVICE,
    FR_KEY_FORM,
    FR_KEY_HAS_TEAM,
    FR_KEY_LOCAL,
    FR_KEY_MEMORIES = FR_KEY_LOCAL + FR_MAX_RANGE_RANK /* their lengths or spaces; then the pins */
};

typedef struct fr_variant {
    fr_device *device;
    bool *is_proven; /* by instruction */
    fr_kernel *kernel;
    bool can_fail;
    int team_group_size;
    struct fr_variant *next;
    int64_t key[];
} fr_variant;

static inline int64_t fr_items_in(const int64_t *extents)
{
    return extents[0] * extents[1] * extents[2];
}

static inline bool fr_is_shared_by_team(const fr_code *code, const int64_t *key,
                                        const fr_code_memory *memory)
{
    return key[FR_KEY_HAS_TEAM] && fr_team_shares(code, memory);
}

static inline int64_t fr_usual_group_size(const fr_target *target)
{
    return fr_smaller(FR_GPU_GROUP_ITEMS, target->max_group_size);
}

/* Fill in the kernel of a variant that has all else. */
fr_status fr_compile_variant(const fr_code *code, fr_variant *made, fr_arena *arena,
                             fr_error *error);

#endif
