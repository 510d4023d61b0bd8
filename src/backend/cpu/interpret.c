/* Running the interpreter's bytecodes. */
#include <string.h>

#include "backend/cpu/program.h"
#include "core/arithmetic.h"
#include "core/interruption.h"
#include "core/operation.h"
#include "host/isa.h"

/* Within a LANES region, the block at hand starts at `lane`. Its active lanes are `low` up to
 * `high`, counting from there. */
typedef struct block {
    int64_t lane;
    int64_t low;
    int64_t high;
} block;

typedef struct machine {
    char **cells;
    char *scratch;
} machine;

static int64_t read_int64(const char *element)
{
    int64_t value;
    memcpy(&value, element, sizeof value);
    return value;
}

static int64_t index_of(machine m, const fr_bytecode *code, int k)
{
    return read_int64(m.cells[code->operands[k]]);
}

/* The element of operand `k` in the block's lane number `lane`. */
static const char *element_of(machine m, const fr_bytecode *code, int k, int64_t lane)
{
    return m.cells[code->operands[k]] + lane * code->steps[k];
}

/* A bytecode that does not vary works on one lane. */
static block lanes_of(const fr_bytecode *code, block active)
{
    return code->varies ? active : (block){0, 0, 1};
}

/* The address that an access has in the block's first lane, active or not. */
static char *address_of(machine m, const fr_bytecode *code, int64_t lane)
{
    int64_t element = index_of(m, code, 0) + index_of(m, code, 1) * lane;
    return m.cells[code->number] + element * code->size;
}

static void copy_adjacent(const fr_bytecode *code, char *to, const char *from, unsigned uniform,
                          int64_t count)
{
    /* The loop is slow on part of a vector, but only it makes each true bool 1. */
    if (!uniform && count * code->size < FR_CACHE_LINE && !code->is_bool)
        memmove(to, from, (size_t)(count * code->size));
    else
        code->loop(to, (const void *[]){from}, uniform, count);
}

static void load(machine m, const fr_bytecode *code, block lanes)
{
    int64_t stride = index_of(m, code, 1), count = lanes.high - lanes.low;
    const char *from = address_of(m, code, lanes.lane + lanes.low);
    m.cells[code->result] = m.scratch + code->offset;
    char *to = m.scratch + code->offset + lanes.low * code->size;
    if (stride == 0 || stride == 1)
        copy_adjacent(code, to, from, stride == 0, count);
    else
        fr_copy_strided(to, 1, from, stride, code->size, count);
}

static void store(machine m, const fr_bytecode *code, block lanes)
{
    int64_t stride = index_of(m, code, 1), count = lanes.high - lanes.low;
    char *to = address_of(m, code, lanes.lane + lanes.low);
    const char *from = element_of(m, code, 2, lanes.low);
    bool uniform = code->steps[2] == 0;
    if (stride != 1)
        fr_copy_strided(to, stride, from, !uniform, code->size, count);
    else if (to != from || uniform)
        copy_adjacent(code, to, from, uniform, count);
}

static inline void gather_sized(char *to, const char *table, const char *positions, int64_t size,
                                int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * size, table + read_int64(positions + i * sizeof(int64_t)) * size,
               (size_t)size);
}

static void gather(machine m, const fr_bytecode *code, block lanes)
{
    const char *table = m.cells[code->number];
    const char *positions = element_of(m, code, 0, lanes.low);
    char *to = m.cells[code->result] + lanes.low * code->size;
    int64_t count = lanes.high - lanes.low;
    /* With a constant size, each copy is one move. */
    switch (code->size) {
    case 1:
        gather_sized(to, table, positions, 1, count);
        break;
    case 2:
        gather_sized(to, table, positions, 2, count);
        break;
    case 4:
        gather_sized(to, table, positions, 4, count);
        break;
    case 8:
        gather_sized(to, table, positions, 8, count);
        break;
    default:
        gather_sized(to, table, positions, 16, count);
    }
}

static void transpose(machine m, const fr_ir *ir, const fr_bytecode *code)
{
    const fr_ir_id *sizes = fr_ir_at(ir, code->operands[2])->operands;
    fr_transpose(m.cells[ir->count + code->instruction->op],
                 read_int64(m.cells[sizes[2]]) * code->size, address_of(m, code, 0),
                 index_of(m, code, 1) * code->size, read_int64(m.cells[sizes[0]]),
                 read_int64(m.cells[sizes[1]]), code->size);
}

/* As FAULT in emit/kernels/instructions.h does. */
static void fault(machine m, const fr_bytecode *code)
{
    int64_t *record = (int64_t *)m.cells[code->number];
    *m.cells[code->result] = *m.cells[code->operands[0]];
    if (*m.cells[code->result] && __sync_bool_compare_and_swap(record, 0, 1)) {
        record[1] = read_int64(m.cells[code->instruction->operands[3]]);
        record[2] = index_of(m, code, 1);
        record[3] = index_of(m, code, 2);
    }
}

/* Whether a LOOP has a turn with this count. */
static bool goes_on(machine m, const fr_bytecode *code, int64_t count)
{
    int64_t end = index_of(m, code, 1);
    return !code->operands[1] || (index_of(m, code, 2) > 0 ? count < end : count > end);
}

static void count_positions(machine m, const fr_bytecode *code, block lanes)
{
    /* Unsigned, as a program's own arithmetic on positions may wrap around. */
    uint64_t stride = (uint64_t)index_of(m, code, 1), start = (uint64_t)index_of(m, code, 0);
    uint64_t *positions = (uint64_t *)m.cells[code->result];
    for (int64_t i = lanes.low; i < lanes.high; i++)
        positions[i] = start + stride * (uint64_t)(lanes.lane + i);
}

static void fold(machine m, const fr_bytecode *code, block lanes)
{
    char *partial = m.cells[code->result];
    bool has_products = code->kind == FR_BYTECODE_FOLD_PRODUCTS;
    int64_t low = lanes.low, skipped = low % FR_FOLD_LANES;
    if (skipped > 0) { /* a window starts part of the way through the partial results */
        int64_t count = fr_smaller(FR_FOLD_LANES - skipped, lanes.high - low);
        char *rest = partial + skipped * code->size;
        const void *operands[] = {element_of(m, code, 0, low),
                                  has_products ? element_of(m, code, 1, low) : rest, rest};
        code->loop(rest, operands, 0, count);
        low += count;
    }
    const char *values = element_of(m, code, 0, low);
    if (has_products)
        code->fold_products(partial, values, element_of(m, code, 1, low), lanes.high - low);
    else
        code->fold(partial, values, lanes.high - low);
}

static void call_wide(machine m, const fr_bytecode *code, block lanes)
{
    const void *operands[FR_MAX_ARITY];
    unsigned uniform = 0;
    for (int k = 0; k < code->number; k++) {
        operands[k] = element_of(m, &code[k / 3], k % 3, lanes.low);
        uniform |= (unsigned)(code[k / 3].steps[k % 3] == 0) << k;
    }
    code->loop(m.cells[code->result] + lanes.low * code->size, operands, uniform,
               lanes.high - lanes.low);
}

static machine start_machine(const fr_program *program, char *const *buffers, char *scratch)
{
    const fr_ir *ir = &program->ir;
    char **cells = (char **)(scratch + program->cells_offset);
    for (fr_ir_id id = 0; id < ir->count; id++)
        cells[id] = scratch + fr_larger(program->offsets[id], 0);
    for (int k = 0; k < ir->memory_count; k++)
        cells[ir->count + k] =
            k < ir->buffer_count ? buffers[k] : scratch + fr_ir_scratch_before(ir, k);
    return (machine){cells, scratch};
}

/* NOLINTNEXTLINE(readability-function-size): one switch, so that a bytecode takes one jump */
void fr_program_run(const fr_program *program, char *const *buffers, const int64_t *arguments,
                    int64_t first, int64_t end, char *scratch)
{
    const machine m = start_machine(program, buffers, scratch);
    block active = {0};

    for (const fr_bytecode *next = program->bytecodes;;) {
        const fr_bytecode *code = next++;
        char **result = &m.cells[code->result];
        int64_t *index = (int64_t *)*result;
        bool jumps = false;

        switch ((fr_bytecode_kind)code->kind) {
        case FR_BYTECODE_CONSTANT:
            *result = code->constant;
            break;
        case FR_BYTECODE_ARGUMENT:
            *result = (char *)&arguments[code->number];
            break;
        case FR_BYTECODE_ADD:
            (void)__builtin_add_overflow(index_of(m, code, 0), index_of(m, code, 1), index);
            break;
        case FR_BYTECODE_SUBTRACT:
            (void)__builtin_sub_overflow(index_of(m, code, 0), index_of(m, code, 1), index);
            break;
        case FR_BYTECODE_MULTIPLY:
            (void)__builtin_mul_overflow(index_of(m, code, 0), index_of(m, code, 1), index);
            break;
        case FR_BYTECODE_MINIMUM:
            *index = fr_smaller(index_of(m, code, 0), index_of(m, code, 1));
            break;
        case FR_BYTECODE_DIVIDE:
            *index = index_of(m, code, 0) / index_of(m, code, 1);
            break;
        case FR_BYTECODE_POSITION:
            count_positions(m, code, active);
            break;

        case FR_BYTECODE_VECTOR: {
            const void *operands[] = {element_of(m, code, 0, active.low),
                                      element_of(m, code, 1, active.low),
                                      element_of(m, code, 2, active.low)};
            code->loop(*result + active.low * code->size, operands, code->uniform,
                       active.high - active.low);
            break;
        }
        case FR_BYTECODE_SCALAR: {
            const void *operands[] = {element_of(m, code, 0, 0), element_of(m, code, 1, 0),
                                      element_of(m, code, 2, 0)};
            code->loop(*result, operands, 0, 1);
            break;
        }
        case FR_BYTECODE_WIDE:
            call_wide(m, code, lanes_of(code, active));
            next = code + fr_divide_up(code->number, 3);
            break;

        case FR_BYTECODE_POINT:
            *result = index_of(m, code, 1) == 1 ? address_of(m, code, active.lane)
                                                : scratch + code->offset;
            break;
        case FR_BYTECODE_VIEW:
            if (index_of(m, code, 1) == 1 || !code->varies)
                *result = address_of(m, code, active.lane);
            else
                load(m, code, active);
            break;
        case FR_BYTECODE_LOAD:
            load(m, code, lanes_of(code, active));
            break;
        case FR_BYTECODE_STORE:
            store(m, code, lanes_of(code, active));
            break;
        case FR_BYTECODE_GATHER:
            gather(m, code, active);
            break;
        case FR_BYTECODE_TRANSPOSE:
            transpose(m, &program->ir, code);
            break;
        case FR_BYTECODE_ATOMIC:
            fr_interpret_atomic(code->instruction,
                                m.cells[code->number] + index_of(m, code, 0) * code->size,
                                element_of(m, code, 1, 0), element_of(m, code, 2, 0), *result);
            break;
        case FR_BYTECODE_FAULT:
            fault(m, code);
            break;
        case FR_BYTECODE_POLL:
            fr_poll();
            break;
        case FR_BYTECODE_CALL:
            code->caller(m.cells[code->operands[0]], *result, element_of(m, code, 1, 0),
                         element_of(m, code, 2, 0));
            break;
        case FR_BYTECODE_FENCE:
            __atomic_thread_fence(__ATOMIC_SEQ_CST);
            break;

        case FR_BYTECODE_CLEAR:
            copy_adjacent(code, *result, element_of(m, code, 0, 0), 1, FR_FOLD_LANES);
            break;
        case FR_BYTECODE_FOLD:
        case FR_BYTECODE_FOLD_PRODUCTS:
            fold(m, code, active);
            break;
        case FR_BYTECODE_COMBINE:
            code->finish(*result, element_of(m, code, 0, 0));
            break;

        case FR_BYTECODE_JUMP:
            jumps = true;
            break;
        case FR_BYTECODE_IF:
            jumps = !*element_of(m, code, 0, 0);
            break;
        case FR_BYTECODE_IF_WITHIN:
            jumps = index_of(m, code, 2) < index_of(m, code, 0) ||
                    index_of(m, code, 2) >= index_of(m, code, 1);
            break;
        case FR_BYTECODE_LOOP:
            jumps = !goes_on(m, code, *index = index_of(m, code, 0));
            break;
        case FR_BYTECODE_LOOP_END:
            (void)__builtin_add_overflow(*index, index_of(m, code, 2), index);
            jumps = goes_on(m, code, *index);
            break;
        case FR_BYTECODE_LANES:
            active = (block){.lane = index_of(m, code, 0)};
            active.high = fr_smaller(index_of(m, code, 1) - active.lane, program->block);
            jumps = active.high <= 0;
            break;
        case FR_BYTECODE_LANES_END:
            active.lane += program->block;
            active.high = fr_smaller(index_of(m, code, 1) - active.lane, program->block);
            jumps = active.high > 0;
            break;
        case FR_BYTECODE_WINDOW: {
            block narrowed = {active.lane,
                              fr_larger(active.low, index_of(m, code, 0) - active.lane),
                              fr_smaller(active.high, index_of(m, code, 1) - active.lane)};
            index[0] = active.low;
            index[1] = active.high;
            jumps = narrowed.low >= narrowed.high;
            active = jumps ? active : narrowed;
            break;
        }
        case FR_BYTECODE_WINDOW_END:
            active.low = index[0];
            active.high = index[1];
            break;
        case FR_BYTECODE_TASK:
            *index = first;
            break;
        case FR_BYTECODE_TASK_END:
            jumps = ++*index < end;
            break;
        case FR_BYTECODE_RETURN:
            return;
        }
        if (jumps)
            next = program->bytecodes + code->number;
    }
}
