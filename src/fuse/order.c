/* Making a fusion ready to lower: fewer variables, and terms in the order of computing. */
#include "core/arithmetic.h"
#include "fuse/passes.h"

#include <string.h>

static bool can_merge(const fr_fusion *fusion, int slower, int faster)
{
    if (fusion->variables[slower].is_pinned || fusion->variables[faster].is_pinned)
        return false;
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        const fr_term *term = fusion->terms.items[i];
        if (fr_term_has_index(term) &&
            term->index.steps[slower] !=
                term->index.steps[faster] * fusion->variables[faster].extent)
            return false;
    }
    return true;
}

static void merge_variables(fr_fusion *fusion)
{
    for (int place = fusion->parallel_count - 2; place >= 0; place--) {
        int slower = fusion->parallel[place];
        int faster = fusion->parallel[place + 1];
        if (!can_merge(fusion, slower, faster))
            continue;
        fusion->variables[faster].extent *= fusion->variables[slower].extent;
        fusion->variables[slower].extent = 1;
        fusion->per_row &= ~fr_only(slower);
        for (int64_t i = 0; i < fusion->terms.count; i++)
            fr_affine_set_step(&fusion->terms.items[i]->index, slower, 0);
        fusion->parallel_count--;
        memmove(&fusion->parallel[place], &fusion->parallel[place + 1],
                (fusion->parallel_count - place) * sizeof(int));
    }
}

/* Make the terms that give a gather its indices into operands, so that they are sorted first. */
static void adopt_indices(fr_planner *planner, fr_term *term)
{
    if (term->kind != FR_TERM_LOAD && term->kind != FR_TERM_POSITION)
        return;
    term->operands = FR_NEW(&planner->arena, fr_term *, __builtin_popcountll(term->index.uses));
    FR_EACH_VARIABLE (v, term->index.uses)
        if (term->fusion->variables[v].kind == FR_VARIABLE_INDEX)
            term->operands[term->operand_count++] = term->fusion->variables[v].index;
}

static void find_dependencies(fr_term *term)
{
    const fr_fusion *fusion = term->fusion;
    for (int k = 0; k < term->operand_count; k++) {
        term->depends |= term->operands[k]->depends;
        term->level = (int)fr_larger(term->level, term->operands[k]->level);
    }
    if (fr_term_has_index(term))
        FR_EACH_VARIABLE (v, term->index.uses)
            if (fusion->variables[v].kind != FR_VARIABLE_INDEX)
                term->depends |= fr_only(v);
    if (term->kind == FR_TERM_SELECT)
        term->depends |= fr_only(term->variable);
    if (fr_term_reduces(term)) {
        term->depends &= ~fr_only(term->variable);
        term->depends |= FR_IN_TASK | fr_only(fusion->variables[term->variable].chunk_counter);
        term->depends |= fr_term_reduces_row(term) ? fusion->per_row : 0;
        term->level++;
    }
    /* A thread without a task could find an element overwritten already, and use it as an index. */
    if (term->kind == FR_TERM_STORE || term->is_in_place)
        term->depends |= FR_IN_TASK;
    for (const fr_guard *guard = term->guard; guard; guard = guard->outer)
        term->depends |= fr_only(guard->variable);
}

/* Depth first from the stores, which keeps few values alive at once. */
static void sort_terms(fr_planner *planner, fr_fusion *fusion)
{
    enum {
        UNSEEN = -2,
        ON_PATH = -1
    };
    typedef struct visit {
        fr_term *term;
        int next_operand;
    } visit;
    visit *path = FR_NEW(&planner->arena, visit, fusion->terms.count);
    for (int64_t i = 0; i < fusion->terms.count; i++)
        fusion->terms.items[i]->number = UNSEEN;

    fusion->terms.count = 0;
    for (int64_t i = 0; i < fusion->stores.count; i++) {
        path[0] = (visit){fusion->stores.items[i], 0};
        for (int depth = 0; depth >= 0;) {
            fr_term *term = path[depth].term;
            if (path[depth].next_operand == term->operand_count) {
                find_dependencies(term);
                term->number = (int)fusion->terms.count;
                fusion->terms.items[fusion->terms.count++] = term;
                depth--;
                continue;
            }
            fr_term *operand = term->operands[path[depth].next_operand++];
            if (operand->number == UNSEEN) {
                operand->number = ON_PATH;
                adopt_indices(planner, operand);
                path[++depth] = (visit){operand, 0};
            }
        }
    }
}

void fr_order_terms(fr_planner *planner, fr_fusion *fusion)
{
    merge_variables(fusion);
    fr_join_short_variables(planner, fusion);
    sort_terms(planner, fusion);
    fr_add_row_streams(planner, fusion);
}
