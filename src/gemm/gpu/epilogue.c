/* A pass that makes a product's epilogue a kernel of its own. */
#include "gemm/gpu/generic.h"
#include "ir/passes/pass.h"

/* These take the places of the arguments that name a tile. */
enum {
    ROWS = FR_TILE_BATCH,
    COLUMNS,
    RUNS_IN_ROW
};

typedef struct detacher {
    fr_pass pass;
    fr_ir_id first_sum; /* of the task's run */
} detacher;

void fr_set_epilogue_arguments(int64_t *arguments, const fr_gpu_sizes *sizes)
{
    arguments[ROWS] = sizes->m;
    arguments[COLUMNS] = sizes->n;
    arguments[RUNS_IN_ROW] = fr_divide_up(sizes->n, FR_EPILOGUE_LANES);
    arguments[0] = sizes->batches * sizes->m * arguments[RUNS_IN_ROW];
}

static bool names_tile(const fr_ir_instruction *instruction)
{
    return instruction->code == FR_IR_ARGUMENT && instruction->immediate >= FR_TILE_BATCH &&
           instruction->immediate < FR_TILE_ARGUMENTS_END;
}

/* Work out the tile from the task's number, and let that stand for the arguments. */
static void place_tile(detacher *d, fr_ir_id task)
{
    fr_builder *b = &d->pass.out;
    fr_ir_id lanes = fr_build_index(b, FR_EPILOGUE_LANES), rows = fr_build_argument(b, ROWS);
    fr_ir_id runs = fr_build_argument(b, RUNS_IN_ROW), tile[FR_TILE_ARGUMENTS_END];
    fr_ir_id row = FR_INDEX(b, FLOOR_DIVIDE, task, runs);
    fr_ir_id column = FR_INDEX(b, MULTIPLY, FR_INDEX(b, REMAINDER, task, runs), lanes);
    fr_ir_id run_end = FR_INDEX(b, ADD, column, lanes);
    tile[FR_TILE_BATCH] = FR_INDEX(b, FLOOR_DIVIDE, row, rows);
    tile[FR_TILE_ROW_BEGIN] = FR_INDEX(b, REMAINDER, row, rows);
    tile[FR_TILE_ROW_END] = FR_INDEX(b, ADD, tile[FR_TILE_ROW_BEGIN], fr_build_index(b, 1));
    tile[FR_TILE_COLUMN_BEGIN] = column;
    tile[FR_TILE_COLUMN_END] = FR_INDEX(b, MINIMUM, run_end, fr_build_argument(b, COLUMNS));
    tile[FR_TILE_PITCH] = lanes;
    d->first_sum = FR_INDEX(b, MULTIPLY, task, lanes);
    for (fr_ir_id id = 1; id < d->pass.in->count; id++)
        if (names_tile(fr_ir_at(d->pass.in, id)))
            d->pass.renamed[id] = tile[fr_ir_at(d->pass.in, id)->immediate];
}

static void visit(fr_pass *pass, fr_ir_id id)
{
    detacher *d = (detacher *)pass;
    fr_ir_instruction instruction = fr_renamed(pass, id);
    if (instruction.code == FR_IR_TASK) {
        place_tile(d, pass->renamed[id] = fr_build(&pass->out, instruction));
        fr_visit_inside(pass, id);
        fr_build_end(&pass->out);
    } else if (!names_tile(&instruction)) {
        if (instruction.code == FR_IR_LOAD && instruction.memory == 0)
            instruction.operands[0] =
                FR_INDEX(&pass->out, ADD, d->first_sum, instruction.operands[0]);
        fr_replace(pass, id, instruction);
    }
}

fr_ir fr_epilogue_as_kernel(const fr_ir *epilogue, int group_size, fr_arena *arena)
{
    detacher d = {0};
    fr_pass_start(&d.pass, epilogue, arena, visit);
    d.pass.out.ir.memories[0].space = FR_IR_INPUT;
    d.pass.out.ir.threads.group_size = group_size;
    return fr_pass_run(&d.pass);
}
