/* The IR as text. Constants and arguments stand where they are used. */
#include <ctype.h>
#include <inttypes.h>

#include "core/arithmetic.h"
#include "core/text.h"
#include "host/number.h"
#include "ir/ir.h"

static void print_operand(fr_text *text, const fr_ir *ir, fr_ir_id id)
{
    const fr_ir_instruction *value = fr_ir_at(ir, id);
    if (!id) {
        fr_text_add(text, " -");
    } else if (value->code == FR_IR_ARGUMENT) {
        fr_text_print(text, " argument%" PRId64, value->immediate);
    } else if (value->code != FR_IR_CONSTANT) {
        fr_text_print(text, " %%%d", id);
    } else {
        fr_number number = fr_number_of(value->dtype, &value->literal);
        if (number.kind < FR_KIND_FLOAT)
            fr_text_print(text, " %" PRId64, number.integer);
        else
            fr_text_print(text, number.kind == FR_KIND_FLOAT ? " %g" : " %g%+gj", number.real,
                          number.imag);
    }
}

static void print_instruction(fr_text *text, const fr_ir *ir, fr_ir_id id)
{
    static const char *const flags[] = {
        "varying",        NULL,      "diverges", "escaped",    "aligned", "streaming",
        "often_adjacent", "trusted", "proven",   NULL,         NULL,      NULL,
        "seldom",         "usual",   NULL,       "independent"};
    const fr_ir_instruction *instruction = fr_ir_at(ir, id);
    fr_ir_code code = instruction->code;
    if (fr_ir_has(instruction, FR_IR_GIVES_VALUE | FR_IR_IS_REGION) || code == FR_IR_MORE)
        fr_text_print(text, "%%%d = ", id);
    for (const char *name = code == FR_IR_APPLY ? fr_op_name(instruction->op)
                                                : fr_ir_opcodes[code].name;
         *name; name++)
        fr_text_print(text, "%c", tolower(*name));
    if (code == FR_IR_ACCUMULATOR || code == FR_IR_FOLD || code == FR_IR_CONTRIBUTE)
        fr_text_print(text, ".%s", fr_op_name(instruction->op));
    if (fr_ir_has(instruction, FR_IR_GIVES_VALUE) && instruction->dtype != fr_ir_index_dtype(ir))
        fr_text_print(text, ".%s", fr_dtype_name(instruction->dtype));
    if (fr_ir_has(instruction, FR_IR_REACHES_MEMORY))
        fr_text_print(text, " m%d", instruction->memory);

    int count = FR_IR_OPERANDS;
    while (count > 0 && !instruction->operands[count - 1])
        count--;
    for (int k = 0; k < count; k++)
        print_operand(text, ir, instruction->operands[k]);
    if (instruction->immediate)
        fr_text_print(text, " n=%" PRId64, instruction->immediate);
    for (int k = 0; k < FR_COUNT_OF(flags); k++)
        if (flags[k] && instruction->flags >> k & 1)
            fr_text_print(text, " [%s]", flags[k]);
}

char *fr_ir_dump(const fr_ir *ir)
{
    static const char *const spaces[] = {"input", "updated", "output",
                                         "local", "private", "registers"};
    fr_text text = {0};
    for (int m = 0; m < ir->memory_count; m++) {
        const fr_ir_memory *memory = &ir->memories[m];
        fr_text_print(&text, "m%d: %s %s", m, spaces[memory->space], fr_dtype_name(memory->dtype));
        fr_text_print(&text, m < ir->buffer_count ? "\n" : "[%" PRId64 "]\n", memory->length);
    }
    for (fr_ir_id id = 1, depth = 0; id < ir->count; id++) {
        const fr_ir_instruction *instruction = fr_ir_at(ir, id);
        fr_ir_code code = instruction->code;
        if (code != FR_IR_END && code != FR_IR_CONSTANT && code != FR_IR_ARGUMENT) {
            fr_text_print(&text, "%*s", 2 * depth, "");
            print_instruction(&text, ir, id);
            fr_text_add(&text, "\n");
        }
        depth += fr_ir_has(instruction, FR_IR_IS_REGION) - (code == FR_IR_END);
    }
    return fr_text_finish(&text);
}
