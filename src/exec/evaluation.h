/* An evaluation: all the state of running some work, from collecting it to the last launch.
 *
 * Several may be under way, as each drops the lock while it compiles or runs a kernel. One claims
 * the pending nodes of its work, and whoever else needs such a node waits for it.
 *
 * A step that destroys its input cannot be given up halfway. If Ctrl-C stops one, its evaluation is
 * parked, claims and all. Whoever next needs one of its nodes finishes the step. */
#ifndef FR_EXEC_EVALUATION_H
#define FR_EXEC_EVALUATION_H

#include "fuse/plan.h"
#include "host/long_work.h"

typedef struct fr_filled_slot {
    fr_block *block;
    bool is_vacant; /* the evaluation owns the block, since no node does */
} fr_filled_slot;

/* Its lists are kept for a later evaluation, to save allocating them. */
typedef struct fr_evaluation {
    fr_work work;
    fr_node_list held;  /* the claimed nodes that others could otherwise free */
    int64_t kept_bytes; /* of its memory that has no holder: see fr_kept_memory */
    int64_t profile;    /* the one that was open when it began */
    fr_plan *plan;      /* held; NULL until it is found */

    FR_LIST(fr_filled_slot) slots;
    fr_buffer workspace[FR_WORKSPACE_BUFFERS], argument_buffer;
    FR_LIST(fr_buffer) buffers; /* these two are of the launch at hand */
    fr_word_list scalars;

    int step;             /* the next to run */
    fr_progress progress; /* within that */
    bool is_parked;
    fr_link link;
} fr_evaluation;

/* Those that have claimed their nodes, and are not over. */
extern fr_linked_list fr_evaluations;

#define FR_EACH_EVALUATION(each)                                                                   \
    for (fr_evaluation *each = fr_evaluation_at(fr_evaluations.first); each;                       \
         each = fr_evaluation_at(each->link.next))

static inline fr_evaluation *fr_evaluation_at(fr_link *link)
{
    return link ? FR_ITEM_OF(link, fr_evaluation, link) : NULL;
}

/* The evaluation that has claimed the node, or NULL. */
static inline fr_evaluation *fr_claimant_of(const fr_node *node)
{
    FR_EACH_EVALUATION (each)
        if (each->work.visit == node->notes.visit && fr_node_is_pending(node))
            return each;
    return NULL;
}

/* One for work on `queue`, which is yet to be collected. NULL if out of memory. */
fr_evaluation *fr_evaluation_new(fr_queue *queue);

/* Claim the collected work. */
fr_status fr_evaluation_claim(fr_evaluation *evaluation, fr_error *error);

/* Whatever did not run is still pending, and no longer claimed. */
void fr_evaluation_free(fr_evaluation *evaluation);

/* It stays until its step is finished, or until the program has dropped all its nodes. */
void fr_evaluation_park(fr_evaluation *evaluation);

/* Free the parked evaluations whose nodes the program has dropped. */
void fr_free_unwanted_evaluations(void);

#endif
