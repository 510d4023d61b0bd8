/* What the schedules for all devices share. */
#include "lower/schedule.h"

#include "core/arithmetic.h"
#include "fuse/cost.h"

bool fr_counts_chunks(const fr_fusion *fusion, int variable)
{
    for (int v = 0; v < fusion->variable_count; v++)
        if (fusion->variables[v].chunk && fusion->variables[v].chunk_counter == variable)
            return true;
    return false;
}

double fr_bytes_reached(const fr_term *access)
{
    double bytes = (double)fr_dtype_size(access->dtype);
    FR_EACH_VARIABLE (v, access->index.uses)
        bytes *= (double)access->fusion->variables[v].extent;
    return bytes;
}

fr_schedule fr_start_schedule(const fr_fusion *fusion, int place)
{
    fr_schedule schedule = {.rows = {FR_NO_VARIABLE, 1}, .lanes = {FR_NO_VARIABLE, 1}};
    if (fusion->product) { /* the product deals out the tiles, each of which is one task */
        int columns = fusion->parallel[fusion->parallel_count - 1];
        schedule.form = "product";
        schedule.lanes = (fr_tiled_variable){columns, fr_extent_of(fusion, columns)};
    } else if (fusion->has_rows) {
        bool is_split = fusion->parallel_count > 0 && fr_counts_chunks(fusion, fusion->parallel[0]);
        schedule.form = is_split ? "split" : "row";
    } else {
        schedule.form = fusion->has_columns ? "column" : "map";
        schedule.lanes.variable = place >= 0 ? fusion->parallel[place] : FR_NO_VARIABLE;
        schedule.rows.variable = place > 0 ? fusion->parallel[place - 1] : FR_NO_VARIABLE;
        for (int inner = place + 1; inner < fusion->parallel_count; inner++)
            schedule.inner[schedule.inner_count++] = fusion->parallel[inner];
    }
    return schedule;
}

/* The variable along which a load is contiguous, if its elements are far apart along the lanes. */
static int crosswise_variable(const fr_term *term, int lanes)
{
    const fr_fusion *fusion = term->fusion;
    if (term->kind != FR_TERM_LOAD || term->guard || term->operand_count > 0 ||
        (term->index.uses & ~fr_parallel_variables(fusion)) ||
        fr_magnitude(term->index.steps[lanes]) < FR_FEWEST_LANES)
        return FR_NO_VARIABLE;
    FR_EACH_VARIABLE (v, term->index.uses)
        if (fr_magnitude(term->index.steps[v]) == 1 && fr_extent_of(fusion, v) >= FR_FEWEST_LANES)
            return v;
    return FR_NO_VARIABLE;
}

int64_t fr_stage_crosswise_loads(fr_planner *planner, const fr_fusion *fusion,
                                 fr_schedule *schedule, int64_t side, int64_t budget)
{
    int lanes = schedule->lanes.variable;
    if (schedule->rows.variable == FR_NO_VARIABLE || schedule->inner_count > 0 ||
        fr_extent_of(fusion, lanes) < FR_FEWEST_LANES)
        return 0;
    int64_t bytes = 0;
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        fr_term *term = fusion->terms.items[i];
        int across = crosswise_variable(term, lanes);
        int64_t more = side * (side + 1) * (int64_t)fr_dtype_size(term->dtype);
        if (across == FR_NO_VARIABLE || bytes + more > budget ||
            (bytes > 0 && across != schedule->rows.variable))
            continue;
        bytes += more;
        schedule->rows.variable = across;
        schedule->form = "tile";
        FR_PUSH(&planner->arena, schedule->staged, term);
    }
    return bytes;
}

bool fr_rows_share_scattered_loads(const fr_fusion *fusion, const fr_schedule *schedule)
{
    int lanes = schedule->lanes.variable;
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        const fr_term *term = fusion->terms.items[i];
        if (term->kind == FR_TERM_LOAD && (term->depends & fr_only(lanes)) &&
            !(term->depends & ~fr_only(lanes) & ~FR_IN_TASK) && term->index.steps[lanes] != 1)
            return true;
    }
    return false;
}

void fr_deal_out_tasks(const fr_fusion *fusion, fr_schedule *schedule)
{
    fr_tiled_variable rows = schedule->rows, lanes = schedule->lanes;
    fr_variables outer = fusion->per_row;
    if (!fusion->product && !fusion->has_rows)
        outer = fr_parallel_variables(fusion) & ~fr_only(rows.variable) & ~fr_only(lanes.variable);
    for (int i = 0; i < schedule->inner_count; i++)
        outer &= ~fr_only(schedule->inner[i]);

    schedule->tasks = fr_divide_up(fr_extent_of(fusion, rows.variable), rows.span) *
                      fr_divide_up(fr_extent_of(fusion, lanes.variable), lanes.span);
    for (int place = 0; place < fusion->parallel_count; place++) {
        int variable = fusion->parallel[place];
        if (outer & fr_only(variable)) {
            schedule->outer[schedule->outer_count++] = variable;
            schedule->tasks *= fr_extent_of(fusion, variable);
        }
    }
}
