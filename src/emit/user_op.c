#include "emit/user_op.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/arithmetic.h"
#include "core/embedded.h"
#include "core/user_op.h"
#include "emit/emit.h"
#include "emit/user_text.h"

static uint64_t hash_text(uint64_t hash, const char *text)
{
    do
        hash = fr_hash_word(hash, (unsigned char)*text);
    while (*text++);
    return hash;
}

/* It is named for its meaning, not its row, so that other processes find it in the disk cache. */
fr_function_name fr_user_op_function(fr_op op)
{
    const fr_user_op *row = fr_user_op_of(op);
    const fr_signature *signature = &row->definition->signature;
    uint64_t hash = hash_text(hash_text(row->is_guarded, signature->name), row->definition->body);
    for (int k = 0; k <= fr_result_place(signature); k++) {
        hash = hash_text(hash, signature->parameters[k].name);
        hash =
            fr_hash_word(hash, (uint64_t)signature->parameters[k].letter << 8 | row->typing.of[k]);
    }
    fr_function_name name;
    snprintf(name.text, sizeof name.text, "user_%016" PRIx64, hash);
    return name;
}

static const char *operand_type(const fr_user_op *row, int k)
{
    return fr_dtype_name(fr_user_dtype(fr_user_op_operand(row, k)));
}

static const char *result_type(const fr_user_op *row)
{
    return fr_dtype_name(fr_user_dtype(fr_user_op_result(row)));
}

/* The function of one element. A result that is a bool must be converted as one. */
static void print_scalar_function(fr_text *source, const fr_user_op *row, const char *function)
{
    const fr_elementwise *definition = row->definition;
    const fr_signature *signature = &definition->signature;
    const char *result = signature->parameters[fr_result_place(signature)].name;
    result = *result ? result : "_result";
    const char *type = result_type(row), *form = fr_user_op_result(row) == FR_BOOL ? "" : "stored_";

    fr_text_print(source, "LANE_LONG_FUNCTION %s%s %s_of_one(", form, type, function);
    for (int k = 0; k < fr_user_op_arity(row); k++)
        fr_text_print(source, "%sstored_%s %s", k ? ", " : "", operand_type(row, k),
                      k < signature->operand_count ? signature->parameters[k].name : "_wanted");
    fr_text_add(source, ")\n{\n");
    fr_print_letters(source, signature, &row->typing);
    fr_text_print(source, "%s%s %s = {0};\n", form, type, result);
    fr_text_print(source, "%s{%s\n", row->is_guarded ? "if (_wanted) " : "",
                  definition->is_expression ? " return (" : "");
    fr_print_user_code(source, signature->name, definition->body);
    fr_text_print(source, "%s}\nreturn %s;\n}\n#line 1 \"<ferrule>\"\n",
                  definition->is_expression ? "); " : "", result);
}

/* The statements that set `result` in vector C. The compiler may vectorise the loop over a whole
 * vector, since that changes no bit. */
static void print_loop_over_lanes(fr_text *source, const fr_user_op *row, const char *function)
{
    static const char *const loops[] = {
        "    if (mask == LANE_ALL)\n#pragma omp simd\n    for (int k = 0; k < LANE_COUNT; k++)",
        "    else LANE_FOR_ACTIVE (k, mask)"};
    int arity = fr_user_op_arity(row);
    for (int k = 0; k < arity; k++)
        fr_text_print(source,
                      "    stored_%s e%d[LANE_COUNT];\n    lane_store_%s(e%d, a%d, LANE_ALL);\n",
                      operand_type(row, k), k, operand_type(row, k), k, k);
    fr_text_print(source, "    stored_%s results[LANE_COUNT] = {0};\n", result_type(row));
    for (int loop = 0; loop < FR_COUNT_OF(loops); loop++) {
        fr_text_print(source, "%s\n        results[k] = %s_of_one(", loops[loop], function);
        for (int k = 0; k < arity; k++)
            fr_text_print(source, "%se%d[k]", k ? ", " : "", k);
        fr_text_add(source, ");\n");
    }
    fr_text_print(source, "    result = lane_load_%s(results, LANE_ALL);\n", result_type(row));
}

static void print_call_in_lane(fr_text *source, const fr_user_op *row, const char *function)
{
    fr_text_print(source, "    if (mask)\n        result = lane_splat_%s(%s_of_one(",
                  result_type(row), function);
    for (int k = 0; k < fr_user_op_arity(row); k++)
        fr_text_print(source, "%slane_first_%s(a%d)", k ? ", " : "", operand_type(row, k), k);
    fr_text_add(source, "));\n");
}

static void print_user_op(fr_text *source, fr_op op, fr_dialect dialect)
{
    const fr_user_op *row = fr_user_op_of(op);
    fr_function_name function = fr_user_op_function(op);
    fr_text_print(source, "\n/* %s */\n", fr_op_name(op));
    fr_begin_user_math(source, row->definition->body, dialect == FR_DIALECT_IR);
    print_scalar_function(source, row, function.text);
    fr_end_user_math(source, row->definition->body);

    fr_text_print(source, "LANE_FUNCTION lane_%s %s(", result_type(row), function.text);
    for (int k = 0; k < fr_user_op_arity(row); k++)
        fr_text_print(source, "lane_%s a%d, ", operand_type(row, k), k);
    fr_text_print(source, "lane_mask mask)\n{\n    lane_%s result = {0};\n", result_type(row));
    if (dialect == FR_DIALECT_IR)
        print_loop_over_lanes(source, row, function.text);
    else
        print_call_in_lane(source, row, function.text);
    fr_dtype result = fr_user_op_result(row);
    if (fr_user_dtype(result) != result)
        fr_text_print(source, "    result = lane_round_%s(result);\n", fr_dtype_name(result));
    fr_text_add(source, "    return result;\n}\n\n");
}

static bool applies_user_op(const fr_ir_instruction *instruction)
{
    return instruction->code == FR_IR_APPLY && fr_op_is_users(instruction->op);
}

static void print_user_headers(fr_text *source, fr_dialect dialect)
{
    fr_text_add(source, fr_embedded_file("emit/kernels/user.h"));
    if (dialect == FR_DIALECT_IR)
        fr_text_add(source, fr_embedded_file("emit/kernels/user_vector_math.h"));
}

bool fr_has_user_ops(const fr_ir *ir)
{
    for (fr_ir_id id = 0; id < ir->count; id++)
        if (applies_user_op(fr_ir_at(ir, id)))
            return true;
    return false;
}

void fr_print_user_ops(fr_text *source, const fr_ir *ir, fr_dialect dialect, bool with_headers)
{
    for (fr_ir_id id = 0; id < ir->count; id++) {
        const fr_ir_instruction *instruction = fr_ir_at(ir, id);
        bool is_new = applies_user_op(instruction);
        for (fr_ir_id earlier = 0; is_new && earlier < id; earlier++)
            is_new = !applies_user_op(fr_ir_at(ir, earlier)) ||
                     fr_ir_at(ir, earlier)->op != instruction->op;
        if (is_new && with_headers)
            print_user_headers(source, dialect);
        if (is_new)
            print_user_op(source, instruction->op, dialect);
        with_headers &= !is_new;
    }
}

/* The macro STEP(at, lanes) of kernels/user_loop.h. */
static void print_step(fr_text *source, fr_op op)
{
    const fr_user_op *row = fr_user_op_of(op);
    fr_text_print(source, "#define ARITY %d\n#define STEP(at, lanes) STORE(%s, at, lanes, %s(",
                  fr_user_op_arity(row), fr_dtype_name(fr_user_op_result(row)),
                  fr_user_op_function(op).text);
    for (int k = 0; k < fr_user_op_arity(row); k++)
        fr_text_print(source, "LOAD(%s, %d, at, lanes), ",
                      fr_dtype_name(fr_user_op_operand(row, k)), k);
    fr_text_add(source, "lanes))\n");
}

char *fr_emit_user_loop(fr_op op)
{
    fr_lane_needs needs = {0};
    fr_lanes_need_op(&needs, op, FR_BOOL);
    fr_text source = {0};
    fr_add_prelude(&source, FR_DIALECT_IR, &needs);
    print_user_headers(&source, FR_DIALECT_IR);
    print_user_op(&source, op, FR_DIALECT_IR);
    print_step(&source, op);
    fr_text_print(&source, "#define ENTRY %s\n", FR_KERNEL_ENTRY);
    fr_text_add(&source, fr_embedded_file("emit/kernels/user_loop.h"));
    return fr_text_finish(&source);
}
