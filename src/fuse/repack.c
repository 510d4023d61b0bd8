/* Lanes are slow to load elements that lie apart, such as one coordinate of many points. If a
 * kernel would load the same ones over and over, a copy just before it lays them side by side. */
#include "core/arithmetic.h"
#include "fuse/cost.h"
#include "fuse/passes.h"
#include "host/isa.h"

enum {
    MOST_LOADS_OF_A_COPY = 16
};

typedef struct repacking {
    fr_planner *planner;
    fr_fusion *copy; /* the newest copy for the current fusion, which further loads may share */
    int64_t bytes;   /* of scratch memory that the current fusion uses so far */
} repacking;

static fr_variables variables_of_kind(const fr_term *load, fr_variable_kind kind)
{
    fr_variables found = 0;
    FR_EACH_VARIABLE (v, load->index.uses)
        found |= load->fusion->variables[v].kind == kind ? fr_only(v) : 0;
    return found;
}

/* The variable along which the lanes run when they make this load, or FR_NO_VARIABLE if the load is
 * not repeated. Without rows, only a load inside a reduction's loop is, or a gather of whole
 * runs of lanes: the lanes keep any other for several results. */
static int lanes_of(const fr_term *load)
{
    const fr_fusion *fusion = load->fusion;
    fr_variables row = variables_of_kind(load, FR_VARIABLE_ROW);
    fr_variables indices = variables_of_kind(load, FR_VARIABLE_INDEX);
    if (indices) {
        if (fusion->has_rows || fusion->parallel_count == 0)
            return FR_NO_VARIABLE;
        int lanes = fusion->parallel[fusion->parallel_count - 1];
        FR_EACH_VARIABLE (v, indices)
            if (fusion->variables[v].within & fr_only(lanes))
                return FR_NO_VARIABLE;
        return lanes;
    }
    if (row)
        return fr_next_variable(row, 0);
    if (fusion->has_rows)
        return fr_variable_along_row(fusion);
    bool is_in_loop = variables_of_kind(load, FR_VARIABLE_SERIAL) && fusion->parallel_count > 0;
    return is_in_loop ? fusion->parallel[fusion->parallel_count - 1] : FR_NO_VARIABLE;
}

/* The scratch memory, which is shown as plain bytes once it has held two dtypes. */
static fr_planned *scratch_for(fr_planner *planner, fr_dtype dtype)
{
    if (!planner->scratch) {
        planner->scratch = FR_NEW(&planner->arena, fr_planned, 1);
        fr_node *node = planner->scratch->node = FR_NEW(&planner->arena, fr_node, 1);
        node->kind = FR_NODE_CONVERT;
        node->memory = FR_MEMORY_DEVICE;
        node->place.dtype = dtype;
        node->notes.number = (int)planner->work->nodes.count;
    }
    if (planner->scratch->node->place.dtype != dtype)
        planner->scratch->node->place.dtype = FR_UINT8;
    return planner->scratch;
}

/* Copy `from`, which is all that `load` reads, to `to`, a view of the scratch memory. */
static void add_copy(repacking *state, const fr_term *load, const fr_view *from, const fr_view *to)
{
    fr_planner *planner = state->planner;
    if (!state->copy || !fr_views_have_one_shape(&state->copy->shape, to) ||
        state->copy->stores.count == MOST_LOADS_OF_A_COPY) {
        state->copy = fr_fusion_new(planner, to);
        state->copy->stage = load->fusion->stage;
        FR_PUSH(&planner->arena, planner->fusions, state->copy);
    }
    fr_affine from_index = fr_index_over(state->copy, from);
    fr_term *source =
        fr_add_load(planner, state->copy, load->dtype, load->value, &from_index, load->argument);
    fr_affine index = fr_index_over(state->copy, to);
    fr_add_store(planner, source, scratch_for(planner, load->dtype), &index, FR_NO_ARGUMENT);
}

static void repack(repacking *state, fr_term *load, int lanes)
{
    int variables[FR_MAX_VARIABLES], rank = 0;
    FR_EACH_VARIABLE (v, load->index.uses & ~fr_only(lanes))
        variables[rank++] = v;
    variables[rank++] = lanes;

    int64_t shape[FR_MAX_VARIABLES], steps[FR_MAX_VARIABLES], strides[FR_MAX_VARIABLES];
    int64_t size = (int64_t)fr_dtype_size(load->dtype), count = 1;
    fr_affine index = {.offset = state->bytes / size};
    for (int axis = rank - 1; axis >= 0; axis--) {
        shape[axis] = load->fusion->variables[variables[axis]].extent;
        steps[axis] = load->index.steps[variables[axis]];
        strides[axis] = count;
        fr_affine_set_step(&index, variables[axis], count);
        count = axis < rank - 1 ? count * shape[axis] : fr_in_odd_lines(shape[axis] * size) / size;
    }
    add_copy(state, load, &(fr_view){load->dtype, rank, load->index.offset, shape, steps},
             &(fr_view){load->dtype, rank, index.offset, shape, strides});
    state->bytes += count * size;

    fr_planned *scratch = state->planner->scratch;
    scratch->node->bytes = fr_larger(scratch->node->bytes, state->bytes);
    fr_term *packed =
        fr_add_load(state->planner, load->fusion, load->dtype, scratch, &index, FR_NO_ARGUMENT);
    fr_define_term(state->planner, load, FR_TERM_CAST, &packed, 1);
    load->value = NULL;
}

static void repack_for(fr_planner *planner, fr_fusion *fusion)
{
    repacking state = {.planner = planner};
    for (int64_t i = 0, count = fusion->terms.count; i < count && !fusion->product; i++) {
        fr_term *load = fusion->terms.items[i];
        if (load->kind != FR_TERM_LOAD || load->guard)
            continue;
        int lanes = lanes_of(load);
        if (lanes != FR_NO_VARIABLE && fr_is_worth_repacking(planner, load, lanes, state.bytes))
            repack(&state, load, lanes);
    }
}

void fr_repack_loads(fr_planner *planner)
{
    fr_fusion_list kernels = planner->fusions;
    planner->fusions = (fr_fusion_list){0};
    for (int64_t i = 0; i < kernels.count; i++) {
        repack_for(planner, kernels.items[i]);
        FR_PUSH(&planner->arena, planner->fusions, kernels.items[i]);
    }
}
