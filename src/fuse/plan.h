/* Plans: the steps that compute some work, and the memory that they use.
 *
 * A plan holds no pointer into the graph. It names nodes by their number in the work, and scalars
 * by their place in the work's arguments, so it serves any work with the same key. It
 * never changes once it is compiled, so several evaluations can run it at once. */
#ifndef FR_FUSE_PLAN_H
#define FR_FUSE_PLAN_H

#include "compile/kernel.h"
#include "core/arena.h"
#include "core/linked_list.h"
#include "fuse/work.h"
#include "gemm/gemm.h"

enum {
    FR_NO_NODE = -1
};

/* One block of memory in a run of the plan. It may hold several values, one after another. */
typedef struct fr_slot {
    int node; /* the memory node whose block it is at first, or FR_NO_NODE for a new block */
    fr_memory_kind kind;
    int64_t bytes;
} fr_slot;

/* Where one of a kernel's buffers starts: at element `offset` of a slot, plus the work's argument
 * number `anchor` unless that is FR_NO_ARGUMENT. */
typedef struct fr_binding {
    int slot;
    int anchor;
    int64_t offset;
    int64_t element_size;
} fr_binding;

/* At each launch, step->arguments[word] is replaced by work->arguments[argument]. */
typedef struct fr_patch {
    int word, argument;
} fr_patch;

/* A node, by number, and the slot that holds its elements. */
typedef struct fr_slot_assignment {
    int node, slot;
} fr_slot_assignment;

typedef FR_LIST(fr_slot_assignment) fr_slot_assignments;

/* What one fusion has become: a fused kernel, a matrix product or a routine. */
typedef struct fr_step {
    const char *form; /* as reports name it: the kernel's form, or the routine */
    int routine;      /* the number of the node whose routine the step runs, or FR_NO_NODE */
    fr_ir ir;         /* valid only while the planner exists */
    fr_kernel *kernel;
    fr_gemm_problem *problem; /* not NULL for a matrix product, whose epilogue is `ir`, if any */
    fr_product *product;
    fr_binding matrices[2]; /* the product's operands */
    int64_t tasks;
    int64_t work;                 /* about how many additions' time it takes */
    bool arguments_in_memory;     /* they are too many for a launch, and go through a last buffer */
    bool overwrites;              /* it destroys an input, so it cannot start afresh */
    FR_LIST(fr_binding) bindings; /* the kernel's buffers, or a routine's slots */
    fr_word_list arguments;       /* the kernel's scalar arguments, 64 bits each */
    FR_LIST(fr_patch) patches;
    fr_slot_assignments leaving;   /* values that die in this step, and whose slots are reused */
    fr_slot_assignments completed; /* values that are wholly in memory after this step */
    FR_LIST(int) computed;         /* only in a profile: the nodes that the step computes */
} fr_step;

typedef struct fr_plan {
    fr_arena arena; /* holds all the lists below */
    fr_word_list key;
    uint64_t hash;  /* of the key */
    fr_step *steps; /* in running order */
    int step_count;
    FR_LIST(fr_slot) slots;
    FR_LIST(int) unstored;        /* nodes that a kernel computes, but that stay pending */
    fr_workspace_sizes workspace; /* the most that any step needs of each temporary buffer */
    int64_t argument_bytes;       /* the most that any step needs for arguments in memory */
    int first_report; /* only in a profile: the place of the first step among its kernels */

    int64_t holds;

    /* For the plan cache. */
    struct fr_plan *next_in_bucket;
    fr_link in_history;
} fr_plan;

#endif
