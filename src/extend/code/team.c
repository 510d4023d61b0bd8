/* Time is counted in one thread's work, of which an H100 does a unit in about 3 ns. */
#include "extend/code/team.h"

#include "core/arithmetic.h"
#include "core/settings.h"
#include "device/cuda_interface.h"

#include <math.h>

enum {
    GROUP_SIZE = 512,        /* which leaves each thread 128 registers; short code has twice that */
    SHORT_CODE = 500,        /* instructions */
    TRIP_WORK = 200,         /* a thread's wait for memory, in each turn that it takes */
    GROUP_BARRIER_WORK = 30, /* of one group */
    TEAM_BARRIER_WORK = 450,
    VOLTA = 70
};

typedef struct estimate {
    const fr_code *code;
    const fr_ir *ir;
    const fr_intervals *intervals;
    double threads, barrier_work;
    double work;       /* of a thread */
    double statements; /* runs of noted regions, and of nests outside those */
    double most_turns; /* of a nest */
} estimate;

static void add_nest(estimate *e, fr_ir_id outermost, double runs)
{
    double turns = 1, work = e->intervals->work_of[outermost].work;
    for (fr_ir_id loop = outermost; loop; loop = fr_ir_nested_loop(e->ir, loop))
        turns *= fmax(fr_turns_of(e->intervals, e->ir, loop), 1);
    e->work +=
        runs * (e->barrier_work + (TRIP_WORK + work / turns) * ceil(turns / e->threads) - work);
    e->most_turns = fmax(e->most_turns, turns);
}

static void add_region(estimate *e, fr_ir_id region, double runs, bool is_in_statement)
{
    FR_EACH_INSIDE (id, e->ir, region) {
        const fr_ir_instruction *step = fr_ir_at(e->ir, id);
        if (step->code == FR_IR_STORE && !e->code->memories.items[step->memory].holds_partials)
            e->work += runs * (e->barrier_work + TRIP_WORK);
        if (!fr_ir_has(step, FR_IR_IS_REGION) || fr_is_left_out(e->intervals, e->ir, id))
            continue;
        bool is_statement = step->flags & (FR_IR_NOTED | FR_IR_INDEPENDENT);
        e->statements += is_statement && !is_in_statement ? runs : 0;
        if (step->flags & FR_IR_INDEPENDENT)
            add_nest(e, id, runs);
        else
            add_region(e, id, runs * fr_turns_of(e->intervals, e->ir, id),
                       is_in_statement || is_statement);
    }
}

static estimate estimate_for(const fr_code *code, const fr_intervals *intervals, fr_team team)
{
    estimate e = {.code = code,
                  .ir = &code->builder.ir,
                  .intervals = intervals,
                  .threads = (double)team.groups * team.group_size,
                  .barrier_work = team.groups > 1 ? TEAM_BARRIER_WORK : GROUP_BARRIER_WORK,
                  .work = intervals->item_work};
    add_region(&e, 0, 1, false);
    return e;
}

/* A processor has no threads to gain in a group, and PoCL miscompiles barriers under branches. */
static bool can_have_team(const fr_code *code, const fr_device *device)
{
    return device->target.is_gpu && (device->info.type != FR_DEVICE_CPU || fr_setting.team_size) &&
           !code->has_groups && code->results.count == 0 &&
           !fr_ir_contains(&code->builder.ir, 0, FR_IR_ATOMIC);
}

/* Only CUDA promises that groups run at the same time, as they must to wait for each other. */
static bool can_groups_meet(const fr_device *device)
{
    return device->cuda && device->cuda->traits_of(device->handle).architecture >= VOLTA;
}

fr_team fr_choose_team(const fr_code *code, const fr_intervals *intervals, const fr_device *device)
{
    if (!can_have_team(code, device))
        return (fr_team){0};
    bool is_forced = fr_setting.team_size > 0;
    int64_t size = is_forced ? fr_setting.team_size
                             : GROUP_SIZE * (code->builder.ir.count <= SHORT_CODE ? 2 : 1);
    fr_team team = {1, (int)fr_smaller(size, device->target.max_group_size)}, wide = team;
    estimate best = estimate_for(code, intervals, team);
    if (can_groups_meet(device) && best.most_turns > team.group_size) {
        wide.groups =
            (int64_t)fmin(ceil(best.most_turns / team.group_size), device->target.compute_units);
        estimate widely = estimate_for(code, intervals, wide);
        if (widely.work < best.work || is_forced)
            best = widely, team = wide;
    }
    team.statement_work = best.work / fmax(best.statements, 1);
    return best.work < intervals->item_work || is_forced ? team : (fr_team){0};
}

bool fr_team_shares(const fr_code *code, const fr_code_memory *memory)
{
    for (fr_ir_id region = memory->home; region; region = fr_code_at(code, region)->parent)
        if (fr_code_at(code, region)->flags & FR_IR_INDEPENDENT)
            return false;
    return memory->space == FR_IR_PRIVATE && !memory->holds_partials;
}
