#include "backend/cpu/allocation.h"

#include "core/arithmetic.h"
#include "host/isa.h"
#include "host/loops.h"

enum {
    REGISTER_BUDGET = 20 * 1024, /* of the L1 cache; arrays stream through the rest */
    LARGEST_BLOCK_BYTES = 4096   /* of any one array */
};

static bool uses(const fr_ir_instruction *instruction, fr_ir_id id)
{
    const fr_ir_id *operands = instruction->operands;
    return operands[0] == id || operands[1] == id || operands[2] == id || operands[3] == id;
}

static const fr_ir_instruction *offset_of(const fr_ir *ir, const fr_ir_instruction *access)
{
    return fr_ir_at(ir, access->operands[0]);
}

bool fr_is_always_adjacent(const fr_ir *ir, const fr_ir_instruction *access)
{
    const fr_ir_instruction *offset = offset_of(ir, access);
    return offset->code == FR_IR_STRIDED && fr_ir_integer_or(ir, offset->operands[1], 0) == 1;
}

/* ---- Products that share a loop with a sum ---- */

/* Whether `user` can multiply the factors of its operand `value` as it goes. */
static bool can_absorb(const fr_ir *ir, const fr_ir_instruction *user, fr_ir_id value)
{
    const fr_ir_instruction *product = fr_ir_at(ir, value);
    if (product->code != FR_IR_APPLY || product->op != FR_OP_MULTIPLY ||
        !fr_product_loops_of(product->dtype) || !fr_fills_block(ir, value) ||
        product->parent != user->parent)
        return false;
    const fr_ir_id *factors = product->operands;
    if (fr_ir_at(ir, factors[0])->code == FR_IR_VARIABLE ||
        fr_ir_at(ir, factors[1])->code == FR_IR_VARIABLE) /* which may be assigned meanwhile */
        return false;
    if (user->code == FR_IR_ACCUMULATE)
        return fr_ir_at(ir, user->operands[0])->op == FR_OP_ADD && fr_fills_block(ir, factors[0]) &&
               fr_fills_block(ir, factors[1]);
    return user->code == FR_IR_APPLY && user->op == FR_OP_ADD;
}

/* `use_counts` is working space, zeroed. */
static void absorb_products(const fr_ir *ir, fr_placement *placements, int *use_counts)
{
    for (fr_ir_id id = 0; id < ir->count; id++)
        for (int k = 0; k < FR_IR_OPERANDS; k++)
            use_counts[fr_ir_at(ir, id)->operands[k]]++;
    for (fr_ir_id id = 0; id < ir->count; id++) {
        const fr_ir_instruction *user = fr_ir_at(ir, id);
        for (int k = 1; k >= 0; k--) {
            fr_ir_id value = user->operands[k];
            placements[value].is_absorbed |= use_counts[value] == 1 && can_absorb(ir, user, value);
            if (placements[value].is_absorbed)
                break;
        }
    }
}

/* ---- Liveness ---- */

/* A value that a loop uses but does not make must last until that loop ends. */
static void note_uses(const fr_ir *ir, fr_placement *placements, fr_ir_id holder, fr_ir_id user)
{
    for (int k = 0; k < FR_IR_OPERANDS; k++) {
        fr_ir_id value = fr_ir_at(ir, holder)->operands[k], until = user;
        if (fr_ir_at(ir, value)->code == FR_IR_MORE || placements[value].is_absorbed)
            note_uses(ir, placements, value, user);
        for (fr_ir_id region = fr_ir_at(ir, user)->parent; value && region > value;
             region = fr_ir_at(ir, region)->parent) {
            fr_ir_code code = fr_ir_at(ir, region)->code;
            if (code == FR_IR_LOOP || code == FR_IR_LANES)
                until = fr_ir_at(ir, region)->end;
        }
        placements[value].last_use = (fr_ir_id)fr_larger(placements[value].last_use, until);
    }
}

/* ---- Values that need no copy ---- */

static bool can_change(const fr_ir *ir, const fr_ir_instruction *write,
                       const fr_ir_instruction *read)
{
    fr_ir_space space = ir->memories[read->memory].space;
    if (space == FR_IR_UPDATED || space == FR_IR_OUTPUT)
        return ir->memories[write->memory].space == FR_IR_OUTPUT;
    return write->memory == read->memory;
}

static bool can_stay_in_place(const fr_ir *ir, const fr_placement *placements, fr_ir_id load)
{
    const fr_ir_instruction *read = fr_ir_at(ir, load);
    bool is_strided = offset_of(ir, read)->code == FR_IR_STRIDED;
    if (ir->memories[read->memory].space == FR_IR_INPUT)
        return is_strided || !fr_ir_varies(ir, load);
    for (fr_ir_id id = load + 1; id <= placements[load].last_use; id++)
        if (fr_ir_has(fr_ir_at(ir, id), FR_IR_WRITES) && can_change(ir, fr_ir_at(ir, id), read))
            return false;
    return is_strided;
}

/* Whether `store` can take effect as early as `value` is computed, and leave it there. */
static bool can_store_early(const fr_ir *ir, const fr_placement *placements, fr_ir_id value,
                            fr_ir_id store)
{
    const fr_ir_instruction *write = fr_ir_at(ir, store), *offset = offset_of(ir, write);
    fr_ir_id start = offset->operands[0], stride = offset->operands[1];
    if (offset->code != FR_IR_STRIDED || fr_ir_integer_or(ir, stride, 1) != 1 || start > value ||
        stride > value)
        return false;
    for (fr_ir_id id = 0; id <= placements[value].last_use; id++) {
        const fr_ir_instruction *other = fr_ir_at(ir, id);
        if (other->code == FR_IR_LOAD && id < store && can_change(ir, write, other)) {
            fr_ir_id read_until = placements[id].in_place ? placements[id].last_use : id;
            if (read_until > value)
                return false;
        }
        if (other->code == FR_IR_STORE && id > value && id != store &&
            other->memory == write->memory)
            return false;
    }
    return true;
}

static bool can_assign_early(const fr_ir *ir, const fr_placement *placements, fr_ir_id value,
                             fr_ir_id assign)
{
    fr_ir_id variable = ir->instructions[assign].operands[0];
    if (variable > value || placements[value].last_use != assign ||
        fr_ir_varies(ir, variable) != fr_ir_varies(ir, value))
        return false;
    for (fr_ir_id id = value + 1; id < assign; id++)
        if (uses(fr_ir_at(ir, id), variable) || fr_ir_at(ir, id)->code == FR_IR_LEAVE)
            return false;
    return true;
}

static void choose_destination(const fr_ir *ir, fr_placement *placements, fr_ir_id consumer)
{
    fr_ir_id value = fr_ir_at(ir, consumer)->operands[1];
    const fr_ir_instruction *made = fr_ir_at(ir, value);
    if ((made->code != FR_IR_APPLY && made->code != FR_IR_CAST) || placements[value].destination ||
        made->parent != fr_ir_at(ir, consumer)->parent)
        return;
    bool safe = fr_ir_at(ir, consumer)->code == FR_IR_ASSIGN
                    ? can_assign_early(ir, placements, value, consumer)
                    : fr_ir_varies(ir, value) && can_store_early(ir, placements, value, consumer);
    if (safe)
        placements[value].destination = consumer;
}

static void avoid_copies(const fr_ir *ir, fr_placement *placements)
{
    for (fr_ir_id id = 0; id < ir->count; id++) {
        fr_ir_code code = fr_ir_at(ir, id)->code;
        if (code == FR_IR_LOAD)
            placements[id].in_place = can_stay_in_place(ir, placements, id);
        else if (code == FR_IR_STORE || code == FR_IR_ASSIGN)
            choose_destination(ir, placements, id);
    }
}

/* ---- Scratch memory ---- */

/* The bytes in each lane of the register that an instruction needs, or 0. */
static int64_t register_width(const fr_ir *ir, const fr_placement *placements, fr_ir_id id)
{
    const fr_ir_instruction *instruction = fr_ir_at(ir, id);
    int64_t size = (int64_t)fr_dtype_size(instruction->dtype);
    if (instruction->code == FR_IR_ACCUMULATE) /* a uniform value is spread over the lanes */
        return fr_ir_varies(ir, instruction->operands[1]) ? 0 : size;
    if (!fr_fills_block(ir, id) || !fr_ir_has(instruction, FR_IR_GIVES_VALUE) ||
        placements[id].is_absorbed || instruction->code == FR_IR_STRIDED ||
        instruction->code == FR_IR_LANES ||
        (placements[id].in_place && fr_is_always_adjacent(ir, instruction)))
        return 0;
    const fr_ir_instruction *consumer = fr_ir_at(ir, placements[id].destination);
    return consumer->code == FR_IR_ASSIGN || fr_is_always_adjacent(ir, consumer) ? 0 : size;
}

/* Give each varying value a register, as an offset within one lane. `owners` is working space:
 * each register's latest value. Returns the bytes that one lane takes. */
static int64_t assign_registers(const fr_ir *ir, fr_placement *placements, fr_ir_id *owners)
{
    int64_t lane_bytes = 0;
    int count = 0;
    for (fr_ir_id id = 0; id < ir->count; id++) {
        int64_t width = register_width(ir, placements, id);
        if (width == 0)
            continue;
        int r = 0;
        while (r < count && (placements[owners[r]].last_use > id ||
                             register_width(ir, placements, owners[r]) != width))
            r++;
        if (r < count) {
            placements[id].offset = placements[owners[r]].offset;
        } else {
            placements[id].offset = lane_bytes;
            lane_bytes += width;
            count++;
        }
        owners[r] = id;
    }
    return lane_bytes;
}

/* The bytes of a result that does not grow with the block. */
static size_t fixed_bytes(const fr_ir *ir, fr_ir_id id)
{
    const fr_ir_instruction *value = fr_ir_at(ir, id);
    if (value->code == FR_IR_ACCUMULATOR)
        return FR_FOLD_LANES * fr_dtype_size(value->dtype);
    bool has_element = fr_ir_has(value, FR_IR_GIVES_VALUE) && !fr_ir_has(value, FR_IR_IS_INPUT) &&
                       !fr_fills_block(ir, id);
    return has_element || value->code == FR_IR_WINDOW ? sizeof(fr_scalar) : 0;
}

static void assign_offsets(const fr_ir *ir, int64_t lane_bytes, fr_allocation *allocation)
{
    size_t registers = fr_ir_scratch_before(ir, ir->memory_count);
    allocation->bytes = registers + (size_t)(lane_bytes * allocation->block);
    for (fr_ir_id id = 0; id < ir->count; id++) {
        fr_placement *placement = &allocation->placements[id];
        fr_ir_id consumer = placement->destination;
        if (ir->instructions[consumer].code == FR_IR_ASSIGN) {
            placement->offset =
                allocation->placements[ir->instructions[consumer].operands[0]].offset;
        } else if (placement->offset >= 0) {
            placement->offset = (int64_t)registers + placement->offset * allocation->block;
        } else if (fixed_bytes(ir, id) > 0) {
            size_t alignment =
                fixed_bytes(ir, id) >= FR_CACHE_LINE ? FR_CACHE_LINE : sizeof(fr_scalar);
            allocation->bytes += -allocation->bytes % alignment;
            placement->offset = (int64_t)allocation->bytes;
            allocation->bytes += fixed_bytes(ir, id);
        }
    }
}

/* Whether some lane adds to one accumulator more than once. The order of such a sum would show
 * how many lanes run at once. */
static bool accumulates_repeatedly(const fr_ir *ir)
{
    for (fr_ir_id id = 0; id < ir->count; id++) {
        if (fr_ir_at(ir, id)->code != FR_IR_ACCUMULATE)
            continue;
        fr_ir_id lanes = fr_ir_enclosing(ir, id, FR_IR_LANES);
        if (fr_ir_enclosing(ir, id, FR_IR_LOOP) > lanes)
            return true;
        for (fr_ir_id earlier = lanes; earlier < id; earlier++)
            if (uses(fr_ir_at(ir, earlier), fr_ir_at(ir, id)->operands[0]))
                return true;
    }
    return false;
}

static int64_t widest_memory(const fr_ir *ir)
{
    int64_t widest = 1;
    for (int k = 0; k < ir->memory_count; k++)
        widest = fr_larger(widest, (int64_t)fr_dtype_size(ir->memories[k].dtype));
    return widest;
}

static int choose_block(const fr_ir *ir, int64_t lane_bytes)
{
    if (accumulates_repeatedly(ir))
        return FR_FOLD_LANES;
    int64_t lines = REGISTER_BUDGET / FR_CACHE_LINE / fr_larger(lane_bytes, 1);
    return (int)fr_smaller(fr_larger(lines, 1) * FR_CACHE_LINE,
                           LARGEST_BLOCK_BYTES / widest_memory(ir));
}

fr_allocation fr_allocate_values(const fr_ir *ir, fr_arena *arena)
{
    fr_placement *placements = FR_NEW(arena, fr_placement, ir->count);
    for (fr_ir_id id = 0; id < ir->count; id++)
        placements[id] = (fr_placement){.last_use = id, .offset = -1};
    absorb_products(ir, placements, FR_NEW(arena, int, ir->count));
    for (fr_ir_id id = 0; id < ir->count; id++)
        note_uses(ir, placements, id, id);
    /* Code for one lane at a time assigns to values after a barrier, so each needs its own place.
     */
    if (ir->lane_count != 1)
        avoid_copies(ir, placements);
    int64_t lane_bytes = assign_registers(ir, placements, FR_NEW(arena, fr_ir_id, ir->count));
    fr_allocation allocation = {placements, choose_block(ir, lane_bytes)};
    assign_offsets(ir, lane_bytes, &allocation);
    return allocation;
}
