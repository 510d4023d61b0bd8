#include "emit/printer.h"

#include <inttypes.h>
#include <string.h>

#include "core/assert.h"
#include "core/user_op.h"
#include "emit/user_op.h"

/* Whether lanes and memory hold the dtype alike. */
static bool has_one_form(const fr_ir *ir, fr_dtype dtype)
{
    return ir->lane_count == 1 && dtype != FR_FLOAT16 && dtype != FR_BFLOAT16 &&
           fr_dtype_kind(dtype) != FR_KIND_COMPLEX;
}

static void print_integer(fr_printer *p, fr_ir_id id)
{
    const fr_ir_instruction *constant = fr_ir_at(p->ir, id);
    int64_t value = fr_ir_integer_or(p->ir, id, constant->immediate);
    if (constant->dtype == FR_UINT64 || value != (int32_t)value || value == INT32_MIN)
        fr_text_print(p->text, "(stored_%s)%#" PRIx64, fr_dtype_name(constant->dtype),
                      (uint64_t)value);
    else
        fr_text_print(p->text, "%" PRId64, value);
}

static void print_operand(fr_printer *p, fr_ir_id id, bool as_scalar)
{
    const fr_ir_instruction *value = fr_ir_at(p->ir, id);
    if (value->code == FR_IR_MORE) {
        for (int k = 0; k < FR_IR_OPERANDS && value->operands[k]; k++) {
            fr_text_add(p->text, k ? ", " : "");
            print_operand(p, value->operands[k], as_scalar);
        }
        return;
    }
    bool is_scalar = fr_ir_is_scalar(p->ir, id);
    bool converts = id && is_scalar != as_scalar && !has_one_form(p->ir, value->dtype);
    if (converts)
        fr_text_print(p->text, "lane_%s_%s(", as_scalar ? "first" : "splat",
                      fr_dtype_name(value->dtype));
    if (!id)
        fr_text_add(p->text, "LANE_ALL");
    else if (is_scalar && value->code == FR_IR_CONSTANT)
        print_integer(p, id);
    else
        fr_text_print(p->text, "%c%d", is_scalar ? 'i' : 'v', id);
    fr_text_add(p->text, converts ? ")" : "");
}

static void print_field(fr_printer *p, fr_ir_id id, char field)
{
    const fr_ir_instruction *i = fr_ir_at(p->ir, id);
    const char *dtype = fr_dtype_name(i->dtype);
    switch (field) {
    case 'v':
        return print_operand(p, id, fr_ir_is_scalar(p->ir, id));
    case 'T':
        return fr_text_add(p->text, dtype);
    case 'S':
        return fr_text_print(p->text, "%s_%s", fr_ir_is_scalar(p->ir, id) ? "stored" : "lane",
                             dtype);
    case 'B':
        return fr_text_print(p->text, "%d", 8 * (int)fr_dtype_size(i->dtype));
    case 'F':
        return fr_text_add(p->text, fr_dtype_name(i->code == FR_IR_CAST
                                                      ? fr_ir_at(p->ir, i->operands[0])->dtype
                                                      : fr_ir_computed_dtype(p->ir, i)));
    case 'o':
        return fr_text_add(p->text, fr_op_is_users(i->op) ? fr_user_op_function(i->op).text
                                                          : fr_op_name(i->op));
    case 'm':
        return fr_text_print(p->text, "m%d", i->memory);
    case 'n':
        return fr_text_print(p->text, "%" PRId64, i->immediate);
    default:
        return fr_text_print(p->text, "%d", field == 'r' ? i->operands[0] : i->op);
    }
}

void fr_spell(fr_printer *p, fr_ir_id id, const char *spelling)
{
    for (;; spelling += 2) {
        int length = (int)strcspn(spelling, "$#@");
        fr_text_print(p->text, "%.*s", length, spelling);
        if (!*(spelling += length))
            return;
        if (spelling[1] > '3')
            print_field(p, id, spelling[1]);
        else
            print_operand(p, fr_ir_at(p->ir, id)->operands[spelling[1] - '0'],
                          *spelling == '@' ? fr_ir_is_scalar(p->ir, id) : *spelling == '#');
    }
}

/* ---- The instructions that have several spellings ---- */

static void spell_word(fr_printer *p, const fr_ir_instruction *input, int k)
{
    const fr_ir_threads *threads = &p->ir->threads;
    int number = (int)input->immediate + k;
    if (k > 0 && fr_dtype_size(input->dtype) <= sizeof(int64_t))
        fr_text_add(p->text, "0");
    else if (input->code == FR_IR_CONSTANT)
        fr_text_print(p->text, "%#" PRIx64, (uint64_t)input->literal.words[k]);
    else if (number < p->given_count)
        fr_text_print(p->text, "given[%d]", number);
    else
        fr_text_print(p->text, "arguments%s[%d]",
                      threads->group_size && !threads->arguments_in_memory ? ".at" : "", number);
}

static void spell_input(fr_printer *p, fr_ir_id id)
{
    bool is_scalar = fr_ir_is_scalar(p->ir, id);
    fr_spell(p, id, is_scalar ? "" : "lane_from_words_$T(");
    spell_word(p, fr_ir_at(p->ir, id), 0);
    if (!is_scalar) {
        fr_text_add(p->text, ", ");
        spell_word(p, fr_ir_at(p->ir, id), 1);
        fr_text_add(p->text, ")");
    }
}

static void spell_apply(fr_printer *p, fr_ir_id id)
{
    const fr_ir_instruction *apply = fr_ir_at(p->ir, id);
    if (fr_ir_is_scalar(p->ir, id)) {
        bool divides_by_variable = apply->op == FR_OP_FLOOR_DIVIDE && apply->dtype == FR_INT64 &&
                                   (apply->flags & FR_IR_INDEXING) &&
                                   !fr_ir_is_constant(p->ir, apply->operands[1]);
        fr_spell(p, id, divides_by_variable ? "QUOTIENT(#0, #1)" : fr_scalar_spelling(apply));
        return;
    }
    bool is_users = fr_op_is_users(apply->op);
    bool is_once = is_users && !fr_ir_varies(p->ir, id) && p->ir->lane_count > 1;
    fr_spell(p, id, is_once ? "BROADCAST($T, $o($0" : is_users ? "$o($0" : "lane_$o_$F($0");
    fr_spell(p, id, apply->operands[2] ? ", $1, $2" : apply->operands[1] ? ", $1" : "");
    fr_spell(p, id, is_once ? ", 1), 0)" : is_users ? ", #3)" : ")");
}

static void spell_call(fr_printer *p, fr_ir_id id)
{
    const fr_ir_id *operands = fr_ir_at(p->ir, id)->operands;
    bool is_scalar = fr_ir_is_scalar(p->ir, id);
    fr_spell(p, id, is_scalar ? "(((stored_$T (*)(" : "lane_splat_$T(((stored_$T (*)(");
    fr_spell(p, operands[1], "stored_$T");
    fr_spell(p, operands[2], operands[2] ? ", stored_$T" : "");
    fr_spell(p, id, operands[2] ? "))#0)(#1, #2))" : "))#0)(#1))");
}

static const char *loop_spelling(const fr_ir *ir, const fr_ir_instruction *loop)
{
    int64_t step = fr_ir_integer_or(ir, loop->operands[2], 0);
    if (!loop->operands[1])
        return "for ($S $v = #0;; $v += #2)";
    if ((loop->flags & FR_IR_INDEXING) || step == 1)
        return "for ($S $v = #0; $v < #1; $v += #2)";
    return step == -1 ? "for ($S $v = #0; $v > #1; $v--)"
                      : "for ($S $v = #0; #2 > 0 ? $v < #1 : $v > #1; $v = WRAPPING($v, +, #2))";
}

static const char *spelling_of(const fr_ir *ir, fr_ir_id id)
{
    const fr_ir_instruction *i = fr_ir_at(ir, id);
    bool is_scalar = fr_ir_is_scalar(ir, id);
    bool is_register = fr_ir_reaches(ir, id, FR_IR_REGISTERS) && i->memory >= ir->buffer_count;
    switch (i->code) {
    case FR_IR_CAST:
        return is_scalar ? "#0" : "lane_$T_from_$F($0)";
    case FR_IR_LOAD:
        if (is_scalar && i->dtype == FR_BOOL)
            return "$m[#0] != 0";
        return is_scalar || is_register ? "$m[#0]" : "lane_splat_$T($m[#0])";
    case FR_IR_STORE:
        if (is_register)
            return "$m[#0] = $1";
        return i->operands[FR_IR_MASK] ? "if (#3) $m[#0] = #1" : "$m[#0] = #1";
    case FR_IR_BARRIER:
        if (i->immediate || !fr_ir_is_for_gpu(ir))
            return "GROUP_BARRIER()";
        return ir->threads.per_task < ir->threads.group_size ? "WARP_BARRIER()" : "LOCAL_BARRIER()";
    case FR_IR_IF:
        return i->flags & FR_IR_SELDOM ? "if (UNLIKELY(#0))" : fr_ir_opcodes[i->code].spelling;
    case FR_IR_LOOP:
        return loop_spelling(ir, i);
    default:
        return fr_ir_opcodes[i->code].spelling;
    }
}

/* ---- Lines ---- */

static void start_line(fr_printer *p, fr_ir_id id, const char *spelling)
{
    fr_text_print(p->text, "%*s", 4 * p->depth, "");
    fr_spell(p, id, spelling);
}

static void print_statement(fr_printer *p, fr_ir_id id)
{
    const fr_ir_instruction *i = fr_ir_at(p->ir, id);
    bool declares = fr_ir_has(i, FR_IR_GIVES_VALUE) && !fr_ir_has(i, FR_IR_DECLARES);
    start_line(p, id, declares ? "$S $v = " : "");
    if (i->code == FR_IR_CONSTANT || i->code == FR_IR_ARGUMENT) {
        spell_input(p, id);
    } else if (i->code == FR_IR_APPLY) {
        spell_apply(p, id);
    } else if (i->code == FR_IR_CALL) {
        spell_call(p, id);
    } else if (i->code == FR_IR_ATOMIC) {
        fr_spell_atomic(p, id);
    } else {
        FR_ASSERT(spelling_of(p->ir, id));
        fr_spell(p, id, spelling_of(p->ir, id));
    }
    fr_text_add(p->text, ";\n");
}

static bool is_left(const fr_ir *ir, fr_ir_id region)
{
    for (fr_ir_id id = region; id < fr_ir_at(ir, region)->end; id++)
        if (fr_ir_at(ir, id)->code == FR_IR_LEAVE && fr_ir_at(ir, id)->operands[0] == region)
            return true;
    return false;
}

static void print_inside(fr_printer *p, fr_ir_id region)
{
    FR_EACH_INSIDE (id, p->ir, region) {
        const fr_ir_instruction *i = fr_ir_at(p->ir, id);
        if (!fr_ir_has(i, FR_IR_IS_REGION)) {
            if (!fr_ir_has(i, FR_IR_IS_INPUT) && i->code != FR_IR_MORE)
                print_statement(p, id);
            continue;
        }
        if (i->code == FR_IR_LOOP && i->immediate)
            start_line(p, id, "UNROLL_BY($n)\n");
        if ((i->flags & FR_IR_INDEPENDENT) && p->dialect == FR_DIALECT_C)
            start_line(p, id, "INDEPENDENT_TURNS\n");
        FR_ASSERT(spelling_of(p->ir, id));
        start_line(p, id, spelling_of(p->ir, id));
        fr_text_add(p->text, i->code == FR_IR_BLOCK ? "{\n" : " {\n");
        p->depth++;
        if ((i->flags & FR_IR_STAYS_SCALAR) && p->dialect == FR_DIALECT_C)
            start_line(p, id, "STAY_SCALAR();\n");
        print_inside(p, id);
        p->depth--;
        start_line(p, id, "}");
        fr_text_print(p->text, is_left(p->ir, id) ? " end%d:;\n" : "\n", id);
    }
}

void fr_print_instructions(fr_printer *p)
{
    for (fr_ir_id id = 1; id < p->ir->count; id++)
        if (fr_ir_has(fr_ir_at(p->ir, id), FR_IR_IS_INPUT) &&
            !(fr_ir_is_constant(p->ir, id) && fr_ir_is_scalar(p->ir, id)))
            print_statement(p, id);
    print_inside(p, 0);
}
