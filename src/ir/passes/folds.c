/* The partial results of folds, and the fixed trees that combine them. */
#include "host/loops.h"
#include "ir/passes/strip.h"
#include "ir/sum_order.h"

/* One fold's operation and memories. */
typedef struct fold {
    fr_builder *b;
    fr_op op;
    fr_dtype dtype;
    int registers;
} fold;

static fr_ir_id apply(fold f, fr_ir_id a, fr_ir_id b)
{
    return fr_build_apply(f.b, f.op, 0, (fr_ir_id[]){a, b});
}

static fr_ir_id partial(fold f, int slot)
{
    return FR_BUILD(f.b, LOAD, .flags = f.b->ir.lane_count > 1 ? FR_IR_VARYING : 0,
                    .memory = f.registers, .operands = {fr_build_index(f.b, slot)});
}

/* On a GPU, number k is that of thread `thread + k * per_task` before any halving. */
int fr_partial_count(const fr_ir *ir)
{
    return fr_ir_is_for_gpu(ir) ? 1 << ir->threads.halvings
                                : (int)fr_larger(FR_FOLD_LANES / ir->lane_count, 1);
}

void fr_start_partials(fr_stripper *s, fr_ir_id accumulator)
{
    fr_builder *b = &s->pass.out;
    fr_ir_instruction given = fr_renamed(&s->pass, accumulator);
    int count = fr_partial_count(&b->ir);
    s->partials_of[accumulator] = fr_build_memory(b, FR_IR_REGISTERS, given.dtype, count);
    for (int slot = 0; slot < count; slot++)
        FR_BUILD(b, STORE, .memory = s->partials_of[accumulator],
                 .operands = {fr_build_index(b, slot), given.operands[0]});
}

/* Across a vector, or `width` threads of a warp. All take the first one's result, since a fold need
 * not commute to the last bit. */
static fr_ir_id fold_across(fold f, fr_ir_id value, int width)
{
    fr_ir_id all = fr_build_index(f.b, width);
    for (int half = width / 2; half > 0; half /= 2)
        value = apply(f, value,
                      FR_BUILD(f.b, SHUFFLE, .operands = {value, fr_build_index(f.b, half), all}));
    return width > 1 ? FR_BUILD(f.b, BROADCAST, .operands = {value, 0, all}) : value;
}

static fr_ir_id combine_on_cpu(fold f)
{
    fr_ir_id values[FR_FOLD_LANES];
    int count = fr_partial_count(&f.b->ir);
    for (int slot = 0; slot < count; slot++)
        values[slot] = partial(f, slot);
    for (int half = count / 2; half > 0; half /= 2)
        for (int slot = 0; slot < half; slot++)
            values[slot] = apply(f, values[slot], values[slot + half]);
    return fold_across(f, values[0], f.b->ir.lane_count);
}

static fr_ir_id combine_in_warps(fold f, bool is_in_loop)
{
    fr_builder *b = f.b;
    int threads = b->ir.threads.per_task, width = b->ir.threads.warp_width;
    fr_ir_id value = fold_across(f, partial(f, 0), (int)fr_smaller(threads, width));
    if (threads <= width)
        return value;
    int warps = fr_build_memory(b, FR_IR_LOCAL, f.dtype, threads / width);
    fr_ir_id thread = fr_build_thread_in_task(b), warp_width = fr_build_index(b, width);
    if (is_in_loop) /* the last turn has read them */
        FR_BUILD(b, BARRIER, .immediate = 0);
    fr_ir_id in_warp = FR_INDEX(b, REMAINDER, thread, warp_width);
    FR_BUILD(b, IF, .operands = {FR_INDEX(b, EQUAL, in_warp, fr_build_index(b, 0))});
    FR_BUILD(b, STORE, .memory = warps,
             .operands = {FR_INDEX(b, FLOOR_DIVIDE, thread, warp_width), value});
    fr_build_end(b);
    FR_BUILD(b, BARRIER, .immediate = 0);
    fr_ir_id warp = FR_INDEX(b, REMAINDER, thread, fr_build_index(b, threads / width));
    return fold_across(f, FR_BUILD(b, LOAD, .memory = warps, .operands = {warp}), threads / width);
}

/* The fold of `count` elements of local memory, `stride` apart. */
static fr_ir_id fold_elements(fold f, int memory, fr_ir_id first, int stride, int count)
{
    fr_ir_id total = 0;
    for (int k = 0; k < count; k++) {
        fr_ir_id offset = fr_build_scaled(f.b, fr_build_index(f.b, k), stride, first);
        fr_ir_id element = FR_BUILD(f.b, LOAD, .memory = memory, .operands = {offset});
        total = k > 0 ? apply(f, total, element) : element;
    }
    return total;
}

static fr_ir_id combine_in_local_memory(fold f, int *memory)
{
    fr_builder *b = f.b;
    int threads = b->ir.threads.per_task, partials = fr_partial_count(&b->ir);
    if (!*memory)
        *memory =
            fr_build_memory(b, FR_IR_LOCAL, f.dtype, (int64_t)b->ir.threads.group_size * partials);
    fr_ir_id own = FR_BUILD(b, THREAD_ID, .dtype = fr_ir_index_dtype(&b->ir));
    fr_ir_id first = FR_INDEX(b, SUBTRACT, own, fr_build_thread_in_task(b));
    FR_BUILD(b, BARRIER, .immediate = 0); /* an earlier fold has read the memory */
    for (int slot = 0; slot < partials; slot++)
        FR_BUILD(b, STORE, .memory = *memory,
                 .operands = {fr_build_scaled(b, fr_build_index(b, slot), threads, own),
                              partial(f, slot)});
    FR_BUILD(b, BARRIER, .immediate = 0);
    int left = threads * partials;
    while (left > GPU_RADIX) {
        left /= GPU_RADIX;
        fr_ir_id at =
            fr_build_loop(b, own, FR_INDEX(b, ADD, first, fr_build_index(b, left)), threads, 0);
        FR_BUILD(b, STORE, .memory = *memory,
                 .operands = {at, fold_elements(f, *memory, at, left, GPU_RADIX)});
        fr_build_end(b);
        FR_BUILD(b, BARRIER, .immediate = 0);
    }
    return fold_elements(f, *memory, first, 1, left);
}

fr_ir_id fr_combine_partials(fr_stripper *s, fr_ir_id accumulator)
{
    const fr_ir *ir = s->pass.in;
    const fr_ir_instruction *given = fr_ir_at(ir, accumulator);
    fold f = {&s->pass.out, given->op, given->dtype, s->partials_of[accumulator]};
    if (!fr_ir_is_for_gpu(ir))
        return combine_on_cpu(f);
    if (s->has_warps || ir->threads.per_task * fr_partial_count(ir) == 1)
        return combine_in_warps(f, fr_ir_enclosing(ir, accumulator, FR_IR_LOOP) != 0);
    return combine_in_local_memory(f, &s->exchange_memory[f.dtype]);
}
