/* What goes round a kernel's statements: its headers, its parameters and its own memories. */
#include "emit/emit.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/assert.h"
#include "core/embedded.h"
#include "emit/printer.h"
#include "emit/user_op.h"
#include "ferrule/c_kernel.h"
#include "host/isa.h"
#include "ir/passes.h"

static bool is_in_scratch(const fr_ir *ir, int m)
{
    return !fr_ir_is_for_gpu(ir) && ir->memories[m].space != FR_IR_REGISTERS;
}

static const char *constness(const fr_ir *ir, int m)
{
    return ir->memories[m].space < FR_IR_OUTPUT ? "const " : "";
}

static void print_body(fr_printer *p)
{
    const fr_ir *ir = p->ir;
    for (int m = ir->buffer_count; m < ir->memory_count; m++) {
        const fr_ir_memory *memory = &ir->memories[m];
        const char *dtype = fr_dtype_name(memory->dtype);
        if (memory->space == FR_IR_REGISTERS)
            fr_text_print(p->text, "    lane_%s m%d[%" PRId64 "] = {0};\n", dtype, m,
                          memory->length);
        else if (!is_in_scratch(ir, m))
            fr_text_print(p->text,
                          "    %sstored_%s m%d[%" PRId64 "] __attribute__((aligned(16)));\n",
                          memory->space == FR_IR_LOCAL ? "LOCAL " : "", dtype, m, memory->length);
    }
    p->depth = 1;
    fr_print_instructions(p);
    fr_text_add(p->text, "}\n");
}

/* The memories are parameters of a function of their own, as only there `restrict` counts. */
static void print_for_cpu(fr_printer *p)
{
    const fr_ir *ir = p->ir;
    fr_text_print(p->text, "%sstatic void run_tasks(\n",
                  ir->lane_count == 1 ? "MAY_VECTORISE " : "");
    for (int m = 0; m < ir->memory_count; m++) {
        fr_ir_space space = ir->memories[m].space;
        if (is_in_scratch(ir, m))
            fr_text_print(p->text, "    %sstored_%s *%sm%d,\n", constness(ir, m),
                          fr_dtype_name(ir->memories[m].dtype),
                          space == FR_IR_UPDATED || space == FR_IR_OUTPUT ? "" : "restrict ", m);
    }
    fr_text_add(
        p->text,
        "    const stored_int64 *restrict arguments, stored_int64 first, stored_int64 end)\n{\n");
    if (fr_ir_contains(ir, 0, FR_IR_POLL))
        fr_text_add(p->text, "    stored_int64 seen_ticks = -1;\n");
    print_body(p);
    fr_text_print(p->text,
                  "\nEXPORT const stored_int64 %s = %zu;\n\n"
                  "EXPORT void %s(char *const *buffers, const stored_int64 *arguments,\n"
                  "    stored_int64 first, stored_int64 end, char *scratch)\n{\n    run_tasks(\n",
                  FR_C_KERNEL_SCRATCH, fr_ir_scratch_before(ir, ir->memory_count), FR_KERNEL_ENTRY);
    for (int m = 0; m < ir->memory_count; m++) {
        if (m < ir->buffer_count)
            fr_text_print(p->text, "        (void *)buffers[%d],\n", m);
        else if (is_in_scratch(ir, m))
            fr_text_print(p->text, "        (void *)(scratch + %zu),\n",
                          fr_ir_scratch_before(ir, m));
    }
    fr_text_add(p->text, "        arguments, first, end);\n}\n");
}

/* Whether the compiler may move loads of such a buffer past stores. */
static bool is_exclusive(const fr_printer *p, fr_ir_space space, const fr_ir *written)
{
    if (p->given_count == 0)
        return space == FR_IR_INPUT;
    if (p->dialect == FR_DIALECT_OPENCL)
        return false; /* Oclgrind cannot run what inlining makes of `restrict` */
    /* Each call of an epilogue updates elements of its own, and a sole store needs all the loads.
     */
    int stores = 0;
    for (fr_ir_id id = 0; id < written->count; id++)
        stores += fr_ir_at(written, id)->code == FR_IR_STORE;
    return space == FR_IR_INPUT || (space == FR_IR_UPDATED && stores == 1);
}

/* For each buffer but an epilogue's first, and then for arguments that are in memory: `format` with
 * its type, its qualifier and its name. */
static void print_for_buffers(fr_printer *p, const fr_ir *written, const char *format)
{
    const fr_ir *ir = p->ir;
    for (int m = p->given_count > 0; m < ir->buffer_count; m++) {
        char type[32], name[16];
        snprintf(type, sizeof type, "%sstored_%s", constness(ir, m),
                 fr_dtype_name(ir->memories[m].dtype));
        snprintf(name, sizeof name, "m%d", m);
        fr_text_print(p->text, format, type,
                      is_exclusive(p, ir->memories[m].space, written) ? "RESTRICT" : "", name);
    }
    if (ir->threads.arguments_in_memory)
        fr_text_print(p->text, format, "const stored_int64",
                      is_exclusive(p, FR_IR_INPUT, written) ? "RESTRICT" : "", "arguments");
}

static void print_for_gpu(fr_printer *p, const fr_ir *written)
{
    const fr_ir *ir = p->ir;
    bool has_struct = !ir->threads.arguments_in_memory;
    if (has_struct)
        fr_text_print(p->text, "typedef struct { stored_int64 at[%d]; } kernel_arguments;\n",
                      ir->argument_count);
    if (p->given_count > 0) {
        fr_text_add(p->text, "#define EPILOGUE_PARAMETERS");
        print_for_buffers(p, written, " \\\n    PARAMETER(%s, %s, %s),");
        fr_text_add(p->text, "\n#define EPILOGUE_ARGUMENTS");
        print_for_buffers(p, written, " %.0s%.0sFORWARD(%s),");
        fr_text_print(p->text,
                      "\nLANE_FUNCTION void epilogue(const stored_%s *m0, EPILOGUE_PARAMETERS\n"
                      "    %sconst stored_int64 *given",
                      fr_dtype_name(ir->memories[0].dtype),
                      has_struct ? "const kernel_arguments arguments, " : "");
    } else {
        fr_text_print(p->text,
                      ir->threads.team_buffers ? "KERNEL_FITTING(%d, 1) %s(" : "KERNEL(%d) %s(",
                      ir->threads.group_size, FR_KERNEL_ENTRY);
        print_for_buffers(p, written, "\n    PARAMETER(%s, %s, %s),");
        if (has_struct)
            fr_text_add(p->text, "\n    const kernel_arguments arguments");
        else if (!p->text->has_failed)
            p->text->length--; /* the last comma */
    }
    fr_text_add(p->text, ")\n{\n");
    print_for_buffers(p, written, "    OPEN_PARAMETER(%s, %.0s%s);\n");
    for (int m = 0; m < ir->buffer_count; m++)
        if (ir->memories[m].alignment)
            fr_text_print(p->text, "    ASSUME_ALIGNED(m%d, %d);\n", m,
                          (int)ir->memories[m].alignment);
    print_body(p);
}

void fr_emit_headers(fr_text *text, fr_dialect dialect, const fr_lane_needs *needs)
{
    fr_add_prelude(text, dialect, needs);
    fr_text_add(text, fr_embedded_file("emit/kernels/instructions.h"));
}

static bool lower_and_print(fr_printer p, const fr_ir *written, fr_arena *arena, bool with_headers,
                            fr_lane_needs *needs)
{
    static const fr_dtype of_size[] = {
        [1] = FR_INT8, [2] = FR_INT16, [4] = FR_INT32, [8] = FR_INT64};
    FR_RETURN_IF_EXHAUSTED(arena, false);
    fr_ir ir = fr_ir_lowered(written, p.dialect, arena);
    p.ir = &ir;
    fr_lanes_need_kernel(needs, &ir);
    if (p.dialect == FR_DIALECT_IR && fr_lane_count(needs) != ir.lane_count) {
        fr_lanes_need_dtype(needs, of_size[fr_isa()->vector_bytes / ir.lane_count]);
        FR_ASSERT(fr_lane_count(needs) == ir.lane_count);
    }
    if (with_headers)
        fr_emit_headers(p.text, p.dialect, needs);
    fr_print_user_ops(p.text, &ir, p.dialect, with_headers || p.given_count > 0);
    if (fr_ir_is_for_gpu(&ir))
        print_for_gpu(&p, written);
    else
        print_for_cpu(&p);
    return true;
}

static void emit(fr_printer p, const fr_ir *written, bool with_headers, fr_lane_needs *needs)
{
    fr_arena arena = {0};
    if (!lower_and_print(p, written, &arena, with_headers, needs))
        fr_text_add(p.text, NULL);
    fr_arena_free(&arena);
}

char *fr_emit(const fr_ir *ir, fr_dialect dialect, bool with_headers)
{
    fr_text text = {0};
    fr_lane_needs needs = {.uses_math_table = dialect == FR_DIALECT_IR}; /* its loader binds that */
    if (dialect == FR_DIALECT_IR && ir->lane_count == 1)
        dialect = FR_DIALECT_C;
    emit((fr_printer){&text, .dialect = dialect}, ir, with_headers, &needs);
    return fr_text_finish(&text);
}

void fr_emit_epilogue(fr_text *text, const fr_ir *ir, fr_dialect dialect, int given_count,
                      fr_lane_needs *needs)
{
    emit((fr_printer){text, .dialect = dialect, .given_count = given_count}, ir, false, needs);
}
