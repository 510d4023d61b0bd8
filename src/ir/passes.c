#include "ir/passes.h"

#include <stdlib.h>

#include "core/assert.h"
#include "core/dump.h"
#include "ir/needs.h"
#include "ir/passes/pass.h"

static fr_ir after(const char *pass, fr_ir ir)
{
    if (fr_setting.dump) {
        char *text = fr_ir_dump(&ir);
        fr_dump(pass, text);
        free(text);
    }
    fr_ir_id culprit;
    const char *fault = FR_IS_VERIFYING ? fr_ir_verify(&ir, &culprit) : NULL;
    if (fault) /* it reads as PASS:INSTRUCTION */
        fr_assertion_failed(pass, culprit, fault);
    return ir;
}

static fr_ir analysed(const fr_ir *kernel, bool has_warps, fr_arena *arena)
{
    fr_ir ir = after("lower", *kernel);
    if (ir.threads.team_buffers)
        ir = after("team", fr_spread_over_team(&ir, arena));
    if (fr_ir_contains(&ir, 0, FR_IR_CHECK) || fr_ir_contains(&ir, 0, FR_IR_REQUIRE))
        ir = after("checks", fr_expand_checks(&ir, arena));
    if (fr_ir_is_for_gpu(&ir))
        ir = after("threads", fr_map_tasks_to_threads(&ir, has_warps, arena));
    ir = fr_find_uniformity(&ir, arena);
    ir = after("uniformity", fr_drop_dead_code(&ir, arena));
    return after("hoist", fr_hoist(&ir, arena));
}

fr_ir fr_ir_analysed(const fr_ir *kernel, fr_arena *arena)
{
    return analysed(kernel, false, arena);
}

fr_ir fr_ir_lowered(const fr_ir *kernel, fr_dialect dialect, fr_arena *arena)
{
    bool has_warps = fr_dialect_has_warps(dialect);
    fr_ir ir = analysed(kernel, has_warps, arena);
    if (dialect != FR_DIALECT_IR) {
        ir.lane_count = 1;
    } else if (ir.lane_count == 0) {
        fr_lane_needs needs = {0};
        fr_lanes_need_kernel(&needs, &ir);
        ir.lane_count = fr_lane_count(&needs);
    }
    ir = after("strip-mine", fr_strip_mine(&ir, has_warps, arena));
    ir = after("vectorise", fr_vectorise(&ir, arena));
    ir = fr_unroll(&ir, arena);
    ir = after("unroll", fr_drop_dead_code(&ir, arena));
    if (fr_ir_contains(&ir, 0, FR_IR_COROUTINE))
        ir = after("barriers", fr_split_at_barriers(&ir, arena));
    return ir;
}
