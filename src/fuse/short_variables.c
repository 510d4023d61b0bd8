/* An array with many short axes, such as the state of qubits, has none that could fill the lanes.
 * So the last few variables become one. A load that does not step evenly through them becomes a
 * gather, whose offsets the lanes work out once for all the turns of the loops within them. */
#include "core/arithmetic.h"
#include "fuse/cost.h"
#include "fuse/passes.h"

#include <string.h>

enum {
    FEWEST_USEFUL_LANES = 8,
    JOINED_LANES = 64,
    MOST_TURNS_WITHIN = 16 /* of the short loops within the lanes, which are written out */
};

static int64_t extent_at(const fr_fusion *fusion, int place)
{
    return fusion->variables[fusion->parallel[place]].extent;
}

static bool lacks_lanes(const fr_fusion *fusion)
{
    int64_t turns = 1;
    for (int place = fusion->parallel_count - 1; place >= 0 && turns <= FR_MOST_INNER_TURNS;
         place--) {
        if (extent_at(fusion, place) >= FEWEST_USEFUL_LANES)
            return false;
        turns *= extent_at(fusion, place);
    }
    return turns > FR_MOST_INNER_TURNS;
}

/* Whether the term steps through the variables from `first` on as through one. */
static bool steps_evenly(const fr_term *term, int first)
{
    const int *parallel = term->fusion->parallel;
    for (int place = first + 1; place < term->fusion->parallel_count; place++)
        if (term->index.steps[parallel[place - 1]] !=
            term->index.steps[parallel[place]] * extent_at(term->fusion, place))
            return false;
    return true;
}

static bool can_join(const fr_fusion *fusion, int first)
{
    for (int place = first; place < fusion->parallel_count; place++)
        if (fusion->variables[fusion->parallel[place]].is_pinned)
            return false;
    int variables = fusion->variable_count;
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        const fr_term *term = fusion->terms.items[i];
        if (fr_term_has_index(term) && !steps_evenly(term, first) &&
            (term->kind == FR_TERM_STORE || ++variables > FR_MAX_VARIABLES))
            return false;
    }
    return true;
}

static fr_term *combined(fr_planner *planner, fr_op op, fr_term *a, fr_term *b)
{
    fr_term *term = fr_term_new(planner, a->fusion, FR_TERM_OPEN, FR_INT64);
    term->op = op;
    fr_define_term(planner, term, FR_TERM_APPLY, (fr_term *[]){a, b}, 2);
    return term;
}

static fr_term *with_integer(fr_planner *planner, fr_op op, fr_term *a, int64_t integer)
{
    fr_term *literal = fr_term_new(planner, a->fusion, FR_TERM_LITERAL, FR_INT64);
    literal->literal.words[0] = integer;
    return combined(planner, op, a, literal);
}

/* Make a gather of the term. The digit of each old variable is lane / scale - extent * (lane /
 * the next scale), so the offset is a sum of multiples of those quotients. */
static void gather_by_lane(fr_planner *planner, fr_term *term, int first)
{
    fr_fusion *fusion = term->fusion;
    int lanes = fusion->parallel[fusion->parallel_count - 1];
    fr_term *lane = fr_term_new(planner, fusion, FR_TERM_POSITION, FR_INT64), *offset = NULL;
    fr_affine_set_step(&lane->index, lanes, 1);
    int64_t scale = 1, covered = 0, least = 0, greatest = 0;
    for (int place = fusion->parallel_count - 1; place >= first; place--) {
        int64_t step = term->index.steps[fusion->parallel[place]],
                extent = extent_at(fusion, place);
        fr_term *quotient =
            scale == 1 ? lane : with_integer(planner, FR_OP_FLOOR_DIVIDE, lane, scale);
        fr_term *part = with_integer(planner, FR_OP_MULTIPLY, quotient, step - covered);
        offset = offset ? combined(planner, FR_OP_ADD, offset, part) : part;
        *(step < 0 ? &least : &greatest) += step * (extent - 1);
        covered = step * extent;
        scale *= extent;
    }
    fusion->variables[fusion->variable_count] =
        (fr_variable){.kind = FR_VARIABLE_INDEX,
                      .extent = greatest - least + 1,
                      .within = fr_only(lanes),
                      .index = with_integer(planner, FR_OP_SUBTRACT, offset, least)};
    fr_affine_set_step(&term->index, fusion->variable_count++, 1);
    fr_affine_set_step(&term->index, lanes, 0);
    term->index.offset += least;
}

/* Move the variable along which `load` takes its shortest steps, of those up to `last`, to there.
 */
static void move_nearest_to(fr_fusion *fusion, const fr_term *load, int last)
{
    int *parallel = fusion->parallel, best = last;
    for (int place = last - 1; place >= 0; place--)
        if (fr_magnitude(load->index.steps[parallel[place]]) <
            fr_magnitude(load->index.steps[parallel[best]]))
            best = place;
    int variable = parallel[best];
    memmove(&parallel[best], &parallel[best + 1], (size_t)(last - best) * sizeof *parallel);
    parallel[last] = variable;
}

/* The loops within the lanes use up each cache line that `load` has brought. */
static void order_loops_for(fr_fusion *fusion, const fr_term *load)
{
    int64_t turns = 1;
    for (int lanes = fusion->parallel_count - 1; lanes > 0; lanes--) {
        move_nearest_to(fusion, load, lanes - 1);
        int64_t extent = extent_at(fusion, lanes - 1);
        if (lanes == 1 || extent >= FR_FEWEST_LANES || (turns *= extent) > MOST_TURNS_WITHIN)
            return;
        int within = fusion->parallel[lanes - 1];
        fusion->parallel[lanes - 1] = fusion->parallel[lanes];
        fusion->parallel[lanes] = within;
    }
}

void fr_join_short_variables(fr_planner *planner, fr_fusion *fusion)
{
    if (planner->target->is_gpu || fusion->has_rows || fusion->has_columns || fusion->product ||
        !lacks_lanes(fusion))
        return;
    int last = fusion->parallel_count - 1, first = last;
    int64_t lanes = extent_at(fusion, last);
    while (lanes < JOINED_LANES && can_join(fusion, first - 1))
        lanes *= extent_at(fusion, --first);
    if (lanes < FR_FEWEST_LANES)
        return;

    const fr_term *gathered = NULL;
    for (int64_t i = 0, count = fusion->terms.count; i < count; i++) {
        fr_term *term = fusion->terms.items[i];
        if (fr_term_has_index(term) && !steps_evenly(term, first)) {
            gather_by_lane(planner, term, first);
            gathered = term;
        }
        for (int place = first; place < last; place++)
            fr_affine_set_step(&term->index, fusion->parallel[place], 0);
    }
    for (int place = first; place < last; place++)
        fusion->variables[fusion->parallel[place]].extent = 1;
    fusion->parallel[first] = fusion->parallel[last];
    fusion->variables[fusion->parallel[first]].extent = lanes;
    fusion->parallel_count = first + 1;
    fusion->has_joined_lanes = true;
    if (gathered)
        order_loops_for(fusion, gathered);
}
