/* Time is counted in one thread's work. An H100 does a unit in about 3 ns, and a CPU does 70 in a
 * nanosecond of a loop that is vectorised. */
#include "extend/code/team.h"

#include "core/arithmetic.h"
#include "core/settings.h"
#include "device/cuda_interface.h"
#include "host/threads.h"

#include <math.h>

enum {
    GROUP_SIZE = 512,        /* which leaves each thread 128 registers; short code has twice that */
    SHORT_CODE = 500,        /* instructions */
    TRIP_WORK = 200,         /* a thread's wait for memory, in each turn that it takes */
    GROUP_BARRIER_WORK = 30, /* of one group */
    TEAM_BARRIER_WORK = 450,
    VOLTA = 70
};

enum {
    CPU_START_WORK = 1 << 21, /* to wake the threads */
    CPU_BARRIER_WORK = 50000,
    CPU_BARRIER_WORK_PER_THREAD = 5000,
    CPU_ACCESS_WORK = 4, /* for 8 bytes of a vector */
    CPU_SCATTERED_ACCESS_WORK = 40
};

/* ---- A statement's time on a CPU ---- */

/* About how much an integer grows with each turn of a loop. */
static double growth(const fr_ir *ir, const fr_intervals *intervals, fr_ir_id id, fr_ir_id loop)
{
    const fr_ir_instruction *value = fr_ir_at(ir, id);
    if (id <= loop || value->code != FR_IR_APPLY)
        return id == loop;
    const fr_ir_id *operands = value->operands;
    double first = growth(ir, intervals, operands[0], loop);
    if (value->op == FR_OP_MULTIPLY)
        return first * fabs((double)intervals->of[operands[1]].greatest);
    return value->op == FR_OP_ADD ? first + growth(ir, intervals, operands[1], loop) : first;
}

/* A nest's time over its work, which takes no heed of strides, widths or what a compiler hoists. */
static double slowness_on_cpu(const fr_ir *ir, const fr_intervals *intervals, fr_ir_id nest)
{
    double work = 1, time = 1;
    for (fr_ir_id id = nest + 1, lanes = nest; id < fr_ir_at(ir, nest)->end; id++) {
        const fr_ir_instruction *step = fr_ir_at(ir, id);
        double width = (double)fr_dtype_size(step->dtype) / sizeof(double);
        double own = step->code == FR_IR_APPLY ? fr_op_cost(step->op, step->dtype) : 1;
        lanes = step->flags & FR_IR_INDEPENDENT ? id : lanes;
        work += own;
        if (fr_ir_has(step, FR_IR_REACHES_MEMORY))
            time += growth(ir, intervals, step->operands[0], lanes) > 1 ? CPU_SCATTERED_ACCESS_WORK
                                                                        : CPU_ACCESS_WORK * width;
        else if (step->code == FR_IR_APPLY && step->dtype != FR_INT64)
            time += own * width;
    }
    return time / work;
}

/* ---- A team's time ---- */

typedef struct estimate {
    const fr_code *code;
    const fr_intervals *intervals;
    bool is_gpu;
    double threads, barrier_work;
    double work;       /* of a thread */
    double statements; /* runs of noted regions, and of nests and stores outside those */
    double most_turns; /* that a nest has to share */
} estimate;

/* A GPU shares the turns of all the loops of a nest, and a CPU those of the outermost. */
static void add_nest(estimate *e, fr_ir_id outermost, double runs)
{
    const fr_ir *ir = &e->code->builder.ir;
    double turns = 1, work = e->intervals->work_of[outermost].work;
    for (fr_ir_id loop = outermost; loop; loop = e->is_gpu ? fr_ir_nested_loop(ir, loop) : 0)
        turns *= fmax(fr_turns_of(e->intervals, ir, loop), 1);
    double turn_work = e->is_gpu ? work / turns + TRIP_WORK
                                 : work / turns * slowness_on_cpu(ir, e->intervals, outermost);
    e->work += runs * (e->barrier_work + turn_work * ceil(turns / e->threads) - work);
    e->most_turns = fmax(e->most_turns, turns);
}

static void add_region(estimate *e, fr_ir_id region, double runs, bool is_in_statement)
{
    const fr_ir *ir = &e->code->builder.ir;
    FR_EACH_INSIDE (id, ir, region) {
        const fr_ir_instruction *step = fr_ir_at(ir, id);
        if (step->code == FR_IR_STORE && !e->code->memories.items[step->memory].holds_partials) {
            e->work += runs * (e->barrier_work + TRIP_WORK);
            e->statements += is_in_statement ? 0 : runs;
        }
        if (!fr_ir_has(step, FR_IR_IS_REGION) || fr_is_left_out(e->intervals, ir, id))
            continue;
        bool is_statement = step->flags & (FR_IR_NOTED | FR_IR_INDEPENDENT);
        e->statements += is_statement && !is_in_statement ? runs : 0;
        if (step->flags & FR_IR_INDEPENDENT)
            add_nest(e, id, runs);
        else
            add_region(e, id, runs * fr_turns_of(e->intervals, ir, id),
                       is_in_statement || is_statement);
    }
}

static estimate estimate_for(const fr_code *code, const fr_intervals *intervals,
                             const fr_device *device, fr_team team)
{
    estimate e = {code, intervals, device->target.is_gpu, (double)team.groups * team.group_size,
                  .work = intervals->item_work};
    if (e.is_gpu) {
        e.barrier_work = team.groups > 1 ? TEAM_BARRIER_WORK : GROUP_BARRIER_WORK;
    } else if (team.groups > 1) {
        e.barrier_work = CPU_BARRIER_WORK + CPU_BARRIER_WORK_PER_THREAD * e.threads;
        e.work += CPU_START_WORK;
    }
    add_region(&e, 0, 1, false);
    return e;
}

/* ---- Which code can have one ---- */

static bool can_fail_at(const fr_code *code, const fr_intervals *intervals, fr_ir_id id)
{
    const fr_ir_instruction *step = fr_code_at(code, id);
    return (step->code == FR_IR_CHECK || step->code == FR_IR_REQUIRE) && !intervals->is_proven[id];
}

/* Such as a generator's function, which is given the address of its state. */
static bool calls_with_state(const fr_code *code, const fr_ir_instruction *step)
{
    return step->code == FR_IR_CALL && fr_code_at(code, step->operands[1])->dtype == FR_INT64;
}

static bool reads_what_changes(const fr_code *code, const fr_ir_instruction *step)
{
    return step->code == FR_IR_LOAD && code->memories.items[step->memory].space != FR_IR_INPUT;
}

/* A CPU's thread may come to a statement long after it is done, and must go on as the others did.
 * So between the nests it can read nothing that changes; and it must finish any share that it
 * begins. */
static bool suits_late_threads(const fr_code *code, const fr_intervals *intervals)
{
    fr_ir_id nest_end = 0;
    for (fr_ir_id id = 1; id < code->builder.ir.count; id++) {
        const fr_ir_instruction *step = fr_code_at(code, id);
        bool is_in_nest = id < nest_end;
        if (calls_with_state(code, step) ||
            (is_in_nest ? can_fail_at(code, intervals, id) : reads_what_changes(code, step)))
            return false;
        if (step->code == FR_IR_IF && intervals->is_proven[id])
            id = step->end;
        else if (step->flags & FR_IR_INDEPENDENT)
            nest_end = (fr_ir_id)fr_larger(nest_end, step->end);
    }
    return true;
}

static bool can_have_team(const fr_code *code, const fr_intervals *intervals,
                          const fr_device *device)
{
    if (code->has_groups || code->results.count > 0 ||
        fr_ir_contains(&code->builder.ir, 0, FR_IR_ATOMIC))
        return false;
    if (!device->target.is_gpu)
        return device->is_host && suits_late_threads(code, intervals);
    /* A processor has no threads to gain in a group, and PoCL miscompiles barriers under branches.
     */
    return device->info.type != FR_DEVICE_CPU || fr_setting.team_size > 0;
}

/* ---- Choosing ---- */

/* Only CUDA promises that groups run at the same time, as they must to wait for each other. */
static int most_groups(const fr_device *device)
{
    if (!device->target.is_gpu)
        return fr_setting.team_size > 0 ? (int)fr_setting.team_size : fr_thread_count();
    bool can_meet = device->cuda && device->cuda->traits_of(device->handle).architecture >= VOLTA;
    return can_meet ? device->target.compute_units : 1;
}

static int group_size_for(const fr_code *code, const fr_device *device)
{
    int64_t size = GROUP_SIZE * (code->builder.ir.count <= SHORT_CODE ? 2 : 1);
    size = fr_setting.team_size > 0 ? fr_setting.team_size : size;
    return device->target.is_gpu ? (int)fr_smaller(size, device->target.max_group_size) : 1;
}

fr_team fr_choose_team(const fr_code *code, const fr_intervals *intervals, const fr_device *device)
{
    bool is_forced = fr_setting.team_size > 0;
    bool is_brief = !device->target.is_gpu && intervals->item_work < CPU_START_WORK;
    if ((is_brief && !is_forced) || !can_have_team(code, intervals, device))
        return (fr_team){0};
    fr_team tried = {1, group_size_for(code, device)}, best = {0};
    double least = device->target.is_gpu ? intervals->item_work
                                         : estimate_for(code, intervals, device, tried).work;
    for (int64_t most = most_groups(device);; tried.groups = fr_smaller(2 * tried.groups, most)) {
        estimate e = estimate_for(code, intervals, device, tried);
        if (e.work < least || is_forced) {
            least = e.work;
            best = tried;
            best.statement_work = e.work / fmax(e.statements, 1);
        }
        if (tried.groups == most || e.threads >= e.most_turns)
            return best;
    }
}

bool fr_team_shares(const fr_code *code, const fr_code_memory *memory)
{
    for (fr_ir_id region = memory->home; region; region = fr_code_at(code, region)->parent)
        if (fr_code_at(code, region)->flags & FR_IR_INDEPENDENT)
            return false;
    return memory->space == FR_IR_PRIVATE && !memory->holds_partials;
}
