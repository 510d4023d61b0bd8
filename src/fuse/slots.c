/* Slot assignment. Going through the steps in order, each stored value takes the first of these
 * that there is: the slot of the version that it updates in place, of an operand that dies in the
 * same step, of a value that died earlier, or a new slot. */
#include "core/arithmetic.h"
#include "core/assert.h"
#include "fuse/passes.h"

enum {
    MOST_UNSTOPPABLE_ELEMENTS =
        1 << 23 /* Ctrl-C cannot stop a routine that overwrites its operand */
};

typedef FR_LIST(fr_planned *) value_list;

/* The slot of a value that has died, and the step in which the value died. */
typedef struct free_slot {
    fr_planned *value;
    fr_step *step;
} free_slot;

typedef struct assignment {
    fr_planner *planner;
    fr_plan *plan;
    value_list *dying; /* for each stage, the values that it is the last to need */
    FR_LIST(free_slot) free_slots;
} assignment;

static void inherit_slot(assignment *state, fr_planned *value, fr_planned *dead, fr_step *step)
{
    FR_ASSERT(!dead->slot_is_reused && dead->needed_until != FR_FOREVER);
    value->slot = dead->slot;
    dead->slot_is_reused = true;
    FR_PUSH(&state->plan->arena, step->leaving,
            ((fr_slot_assignment){dead->node->notes.number, dead->slot}));
}

static bool fits(const assignment *state, const fr_planned *value, const fr_planned *dead)
{
    const fr_slot *slot = &state->plan->slots.items[dead->slot];
    return !dead->slot_is_reused && slot->kind == value->node->memory &&
           slot->bytes >= value->node->bytes && slot->bytes / 2 <= value->node->bytes;
}

/* Whether the fusion reads each element of `dead` only just before it stores that of `value`. */
static bool is_read_in_step(const fr_planned *dead, const fr_planned *value)
{
    bool is_read = false;
    for (const fr_term *term = dead->terms; term; term = term->next_of_value) {
        if (term->fusion != value->home)
            continue;
        if (fr_dtype_size(term->dtype) != fr_dtype_size(value->store->dtype) || term->guard ||
            !fr_affines_are_equal(&term->index, &value->store->index))
            return false;
        is_read = true;
    }
    return is_read;
}

static bool routine_can_overwrite(const fr_node *node, const fr_node *dead)
{
    const fr_edge *operand = &node->edges[0];
    if (node->on_host && fr_view_count(&node->place) > MOST_UNSTOPPABLE_ELEMENTS)
        return false;
    return node->routine->can_overwrite && node->routine->can_overwrite(node->parameters) &&
           operand->source == dead && operand->view.dtype == node->place.dtype &&
           fr_view_is_packed(&operand->view);
}

static bool is_overwritten(const fr_planner *planner, const fr_planned *value)
{
    const fr_node *writer = value->node->notes.writer;
    return writer && fr_value_of(planner, writer)->is_in_place;
}

/* Try to store the value over an operand that dies in the same step, which spares the cache a
 * second array. */
static bool take_operand(assignment *state, fr_planned *value, fr_step *step)
{
    bool is_routine = value->node->kind == FR_NODE_ROUTINE;
    if ((!value->store && !is_routine) || value->node->updates)
        return false;
    const value_list *dying = &state->dying[value->home->stage];
    for (int64_t i = 0; i < dying->count; i++) {
        fr_planned *dead = dying->items[i];
        if (dead->home == value->home || dead->node->bytes != value->node->bytes ||
            dead->node->notes.writer || !fits(state, value, dead))
            continue;
        if (is_routine ? !routine_can_overwrite(value->node, dead->node)
                       : !is_read_in_step(dead, value))
            continue;
        for (fr_term *term = dead->terms; term; term = term->next_of_value)
            term->is_in_place |= term->fusion == value->home;
        if (value->store)
            value->store->is_in_place = true;
        inherit_slot(state, value, dead, step);
        return true;
    }
    return false;
}

static bool take_free_slot(assignment *state, fr_planned *value)
{
    for (int64_t i = state->free_slots.count - 1; i >= 0; i--) {
        free_slot *found = &state->free_slots.items[i];
        if (fits(state, value, found->value)) {
            inherit_slot(state, value, found->value, found->step);
            *found = state->free_slots.items[--state->free_slots.count];
            return true;
        }
    }
    return false;
}

static void add_slot(fr_plan *plan, fr_planned *value, int node)
{
    value->slot = (int)plan->slots.count;
    FR_PUSH(&plan->arena, plan->slots, ((fr_slot){node, value->node->memory, value->node->bytes}));
}

static void assign_slot(assignment *state, fr_planned *value, const fr_fusion *fusion,
                        fr_step *step)
{
    if (value->first == fusion) {
        value->first = NULL; /* a concatenation has several stores */
        if (value->is_in_place)
            inherit_slot(state, value, fr_value_of(state->planner, value->node->edges[0].source),
                         step);
        else if (!take_operand(state, value, step) && !take_free_slot(state, value))
            add_slot(state->plan, value, FR_NO_NODE);
    }
    step->overwrites |= value->is_in_place || (value->store && value->store->is_in_place);
    int number = value->node->notes.number;
    for (int64_t i = 0; i < step->completed.count; i++)
        if (step->completed.items[i].node == number)
            return;
    if (value->home == fusion)
        FR_PUSH(&state->plan->arena, step->completed, ((fr_slot_assignment){number, value->slot}));
}

static void note_deaths(assignment *state)
{
    fr_planner *planner = state->planner;
    state->dying = FR_NEW(&planner->arena, value_list, planner->fusions.count);
    for (fr_planned *value = planner->values; value < planner->values + planner->work->nodes.count;
         value++) {
        bool is_memory = !fr_node_is_pending(value->node);
        if (is_memory)
            add_slot(state->plan, value, value->node->notes.number);
        bool is_ours = is_memory ? !value->node->block->is_foreign : value->home != NULL;
        if (is_ours && value->needed_until != FR_FOREVER && !is_overwritten(planner, value))
            FR_PUSH(&planner->arena, state->dying[value->needed_until], value);
    }
}

void fr_assign_slots(fr_planner *planner, fr_plan *plan)
{
    assignment state = {.planner = planner, .plan = plan};
    note_deaths(&state);
    if (planner->scratch)
        add_slot(plan, planner->scratch, FR_NO_NODE);
    for (int i = 0; i < plan->step_count; i++) {
        const fr_fusion *fusion = planner->fusions.items[i];
        fr_step *step = &plan->steps[i];
        if (fusion->routine)
            assign_slot(&state, fusion->routine, fusion, step);
        for (int64_t k = 0; k < fusion->stores.count; k++)
            if (fusion->stores.items[k]->value != planner->scratch)
                assign_slot(&state, fusion->stores.items[k]->value, fusion, step);

        /* Copies share the stage of the fusion that follows them. */
        if (i + 1 < plan->step_count && planner->fusions.items[i + 1]->stage == fusion->stage)
            continue;
        const value_list *dying = &state.dying[fusion->stage];
        for (int64_t k = 0; k < dying->count; k++)
            if (!dying->items[k]->slot_is_reused && dying->items[k]->home != fusion)
                FR_PUSH(&planner->arena, state.free_slots, ((free_slot){dying->items[k], step}));
    }
}
