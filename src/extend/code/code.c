/* The life of a user's code, and its values. */
#include "extend/code/code.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/dtype.h"
#include "core/error.h"
#include "core/operation.h"
#include "extend/code/variant.h"
#include "host/number.h"
#include "ir/calls.h"

enum {
    MOST_INSTRUCTIONS = 1 << 16,
    MOST_MEMORIES = 1 << 11
};

int32_t fr_code_refuse(fr_code *code, fr_status status, const char *format, ...)
{
    if (code->error.status != FR_OK)
        return FR_CODE_NONE;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(code->error.message, sizeof code->error.message, format, arguments);
    va_end(arguments);
    code->error.status = status;
    return FR_CODE_NONE;
}

int32_t fr_code_refuse_memory(fr_code *code)
{
    if (code->error.status == FR_OK)
        fr_fail_memory(&code->error);
    return FR_CODE_NONE;
}

bool fr_code_is_open(fr_code *code)
{
    if (code && code->is_sealed)
        fr_code_refuse(code, FR_ERROR_VALUE, "nothing can be added after a launch");
    return code && code->error.status == FR_OK;
}

bool fr_code_is_open_with_groups(fr_code *code, const char *what)
{
    if (code && !code->has_groups)
        fr_code_refuse(code, FR_ERROR_TYPE, "%s needs a range with groups, such as an NdRange",
                       what);
    return fr_code_is_open(code);
}

bool fr_code_takes_dtype(fr_code *code, fr_dtype dtype)
{
    if (code && !fr_dtype_is_valid(dtype))
        fr_code_refuse(code, FR_ERROR_TYPE, "%d is not a dtype", (int)dtype);
    return fr_code_is_open(code);
}

static bool start_building(fr_code *code)
{
    FR_RETURN_IF_EXHAUSTED(&code->arena, false);
    fr_builder_start(&code->builder, &code->arena, &(fr_ir){0});
    return true;
}

fr_code *fr_code_create(const char *name, int rank, bool has_groups)
{
    fr_code *code = calloc(1, sizeof *code);
    if (!code)
        return NULL;
    code->name = strdup(name ? name : "kernel");
    code->rank = rank;
    code->has_groups = has_groups;
    code->checks_indices = true;
    code->argument_count = FR_RANGE_ARGUMENTS;
    code->sites = calloc(1, sizeof *code->sites);
    if (code->sites)
        code->sites->holds = 1;
    if (!code->name || !code->sites || !start_building(code))
        fr_code_refuse_memory(code);
    if (rank < 1 || rank > FR_MAX_RANGE_RANK)
        fr_code_refuse(code, FR_ERROR_VALUE, "a range has 1 to %d dimensions, not %d",
                       FR_MAX_RANGE_RANK, rank);
    return code;
}

void fr_code_free(fr_code *code)
{
    if (!code)
        return;
    fr_lock();
    fr_variants_free(code->variants);
    fr_fault_sites_drop(code->sites);
    fr_unlock();
    free(code->name);
    free(code->place);
    fr_arena_free(&code->arena);
    free(code->views.items);
    free(code->memories.items);
    free(code->parameters.items);
    free(code->results.items);
    free(code->pins.items);
    free(code);
}

fr_status fr_code_status(const fr_code *code, fr_error *error)
{
    FR_REQUIRE(error, error);
    if (!code)
        return fr_fail_memory(error);
    if (code->error.status != FR_OK)
        *error = code->error;
    return code->error.status;
}

void fr_code_locate(fr_code *code, const char *place)
{
    if (!fr_code_is_open(code))
        return;
    free(code->place);
    code->place = place ? strdup(place) : NULL;
    if (place && !code->place)
        fr_code_refuse_memory(code);
}

void fr_code_check_indices(fr_code *code, bool is_on)
{
    if (fr_code_is_open(code))
        code->checks_indices = is_on;
}

int fr_code_add_site(fr_code *code, fr_status status, int axis, const char *message)
{
    fr_fault_site site = {status, axis, NULL};
    if (asprintf(&site.text, "%s%s%s", code->place ? code->place : code->name, message ? ": " : "",
                 message ? message : "") < 0)
        return fr_code_refuse_memory(code);
    if (FR_APPEND(code->sites->list, site))
        return (int)code->sites->list.count - 1;
    free(site.text);
    return fr_code_refuse_memory(code);
}

int fr_code_add_memory(fr_code *code, fr_ir_space space, fr_dtype dtype)
{
    if (code->memories.count == MOST_MEMORIES)
        return fr_code_refuse(code, FR_ERROR_VALUE, "a kernel can have at most %d arrays",
                              MOST_MEMORIES);
    FR_RETURN_IF_EXHAUSTED(&code->arena, fr_code_refuse_memory(code));
    /* Whether two loads give the same is not known before a launch says what overlaps. */
    int memory = fr_build_memory(&code->builder, FR_IR_OUTPUT, dtype, 0);
    if (!FR_APPEND(code->memories,
                   ((fr_code_memory){space, dtype, FR_CODE_NONE, code->builder.region})))
        return fr_code_refuse_memory(code);
    return memory;
}

fr_status fr_code_seal(fr_code *code, fr_error *error)
{
    if (code && code->builder.region)
        fr_code_refuse(code, FR_ERROR_VALUE, "a region has no fr_code_end");
    if (code && !code->is_sealed)
        fr_code_add(code, (fr_ir_instruction){.code = FR_IR_END});
    FR_TRY(fr_code_status(code, error));
    if (code->is_sealed)
        return FR_OK;
    fr_code_memory *memories = code->memories.items;
    int count = 0;
    for (int64_t m = 0; m < code->memories.count; m++)
        if (memories[m].space <= FR_IR_OUTPUT)
            memories[m].number = count++;
    code->buffer_count = ++count; /* with the record of faults */
    for (int64_t m = 0; m < code->memories.count; m++)
        if (memories[m].space > FR_IR_OUTPUT)
            memories[m].number = count++;
    code->is_sealed = true;
    return FR_OK;
}

/* ---- Instructions ---- */

/* An earlier CHECK of the same index, whatever its site, or 0. */
static fr_ir_id earlier_check(const fr_code *code, const fr_ir_instruction *check)
{
    for (fr_ir_id id = code->builder.ir.count - 1; id > check->operands[0]; id--) {
        const fr_ir_instruction *known = fr_code_at(code, id);
        if (known->code == FR_IR_CHECK && known->flags == check->flags &&
            memcmp(known->operands, check->operands, sizeof check->operands) == 0 &&
            fr_builder_sees(&code->builder, id))
            return id;
    }
    return 0;
}

fr_ir_id fr_code_add(fr_code *code, fr_ir_instruction instruction)
{
    if (!fr_code_is_open(code))
        return FR_CODE_NONE;
    if (code->builder.ir.count >= MOST_INSTRUCTIONS)
        return fr_code_refuse(code, FR_ERROR_VALUE, "a kernel can have at most %d operations",
                              MOST_INSTRUCTIONS);
    FR_RETURN_IF_EXHAUSTED(&code->arena, fr_code_refuse_memory(code));
    if (instruction.code == FR_IR_END) {
        fr_build_end(&code->builder);
        return code->builder.ir.count - 1;
    }
    fr_ir_id earlier = instruction.code == FR_IR_CHECK ? earlier_check(code, &instruction) : 0;
    return earlier ? earlier : fr_build(&code->builder, instruction);
}

static bool check_value(fr_code *code, fr_value_id value)
{
    if (fr_code_is_open(code) && fr_code_dtype(code, value) == FR_DEFAULT_DTYPE)
        fr_code_refuse(code, FR_ERROR_VALUE, "%d is not a value, or its region has ended", value);
    return fr_code_is_open(code);
}

fr_dtype fr_code_dtype(const fr_code *code, fr_value_id value)
{
    bool is_value = code && value > 0 && value < code->builder.ir.count &&
                    fr_ir_has(fr_code_at(code, value), FR_IR_GIVES_VALUE) &&
                    fr_builder_sees(&code->builder, value);
    return is_value ? (fr_dtype)fr_code_at(code, value)->dtype : FR_DEFAULT_DTYPE;
}

static fr_ir_id add_unary(fr_code *code, fr_ir_code kind, fr_dtype dtype, fr_ir_id operand)
{
    return fr_code_add(code,
                       (fr_ir_instruction){.code = kind, .dtype = dtype, .operands = {operand}});
}

fr_ir_id fr_code_operand(fr_code *code, fr_value_id value)
{
    if (!check_value(code, value))
        return FR_CODE_NONE;
    bool is_variable = fr_code_at(code, value)->code == FR_IR_VARIABLE;
    return is_variable ? add_unary(code, FR_IR_READ, fr_code_dtype(code, value), value) : value;
}

fr_ir_id fr_code_integer(fr_code *code, fr_value_id value, const char *what)
{
    if (!check_value(code, value))
        return FR_CODE_NONE;
    fr_dtype dtype = fr_code_dtype(code, value);
    if (dtype < FR_INT8 || dtype > FR_UINT64)
        return fr_code_refuse(code, FR_ERROR_TYPE, "%s must be an integer, not %s", what,
                              fr_dtype_name(dtype));
    return fr_code_cast(code, value, FR_INT64);
}

/* ---- Values ---- */

static fr_ir_id add_input(fr_code *code, fr_ir_code kind, fr_dtype dtype, int op, fr_scalar literal)
{
    return fr_code_add(
        code,
        (fr_ir_instruction){.code = kind, .dtype = dtype, .op = (uint16_t)op, .literal = literal});
}

fr_ir_id fr_code_argument(fr_code *code, fr_dtype dtype, int number)
{
    return add_input(code, FR_IR_ARGUMENT, dtype, 0, (fr_scalar){{number}});
}

void fr_code_may_pin(fr_code *code, fr_ir_id id, int64_t most)
{
    if (fr_code_is_open(code) && fr_ir_has(fr_code_at(code, id), FR_IR_IS_PURE) &&
        !FR_APPEND(code->pins, ((fr_code_pin){id, most})))
        fr_code_refuse_memory(code);
}

fr_value_id fr_code_number_parameter(fr_code *code, fr_dtype dtype)
{
    if (!fr_code_takes_dtype(code, dtype))
        return FR_CODE_NONE;
    int word = code->argument_count;
    if (!FR_APPEND(code->parameters, ((fr_code_parameter){dtype, FR_CODE_NONE, word})))
        return fr_code_refuse_memory(code);
    code->argument_count += fr_dtype_size(dtype) > sizeof(int64_t) ? 2 : 1;
    return fr_code_argument(code, dtype, word);
}

fr_value_id fr_code_constant(fr_code *code, fr_dtype dtype, fr_number number)
{
    if (!fr_code_takes_dtype(code, dtype))
        return FR_CODE_NONE;
    fr_scalar wide = {{number.integer}};
    fr_dtype from = number.kind == FR_KIND_UNSIGNED ? FR_UINT64 : FR_INT64;
    if (number.kind >= FR_KIND_FLOAT) {
        memcpy(&wide, (double[]){number.real, number.imag}, sizeof wide);
        from = number.kind == FR_KIND_FLOAT ? FR_FLOAT64 : FR_COMPLEX128;
    }
    return add_input(code, FR_IR_CONSTANT, dtype, 0, fr_cast_element(from, &wide, dtype));
}

fr_value_id fr_code_int(fr_code *code, int64_t value)
{
    return add_input(code, FR_IR_CONSTANT, FR_INT64, 0, (fr_scalar){{value}});
}

fr_value_id fr_code_identity(fr_code *code, fr_op op, fr_dtype dtype)
{
    if (!fr_code_takes_dtype(code, dtype))
        return FR_CODE_NONE;
    if (!fr_op_folds(op) || op == FR_OP_LOGADDEXP || !fr_op_takes(op, dtype))
        return fr_code_refuse(code, FR_ERROR_TYPE, "cannot fold %s with %s", fr_dtype_name(dtype),
                              fr_op_name(op));
    return add_input(code, FR_IR_CONSTANT, dtype, 0, fr_op_identity(op, dtype));
}

fr_value_id fr_code_item(fr_code *code, fr_item_query query, int dimension)
{
    static const int extents[] = {[FR_ITEM_GLOBAL_ID] = FR_ARGUMENT_GLOBAL_SIZES,
                                  [FR_ITEM_LOCAL_ID] = FR_ARGUMENT_LOCAL_SIZES,
                                  [FR_ITEM_GROUP_ID] = FR_ARGUMENT_GROUP_COUNTS};
    if (query > FR_ITEM_GLOBAL_SIZE ? !fr_code_is_open_with_groups(code, "a local id or size")
                                    : !fr_code_is_open(code))
        return FR_CODE_NONE;
    if (dimension < 0 || dimension >= code->rank)
        return fr_code_refuse(code, FR_ERROR_VALUE, "a %d-d range has no dimension %d", code->rank,
                              dimension);
    int axis = FR_MAX_RANGE_RANK - code->rank + dimension;
    switch (query) {
    case FR_ITEM_GLOBAL_SIZE:
        return fr_code_argument(code, FR_INT64, FR_ARGUMENT_GLOBAL_SIZES + axis);
    case FR_ITEM_GROUP_COUNT:
        return fr_code_argument(code, FR_INT64, FR_ARGUMENT_GROUP_COUNTS + axis);
    case FR_ITEM_LOCAL_SIZE: {
        fr_ir_id size = fr_code_argument(code, FR_INT64, FR_ARGUMENT_LOCAL_SIZES + axis);
        fr_code_may_pin(code, size, INT64_MAX);
        return size;
    }
    case FR_ITEM_GLOBAL_ID:
    case FR_ITEM_LOCAL_ID:
    case FR_ITEM_GROUP_ID:
        return add_input(code, FR_IR_ITEM, FR_INT64, query,
                         (fr_scalar){{axis, extents[query] + axis}});
    }
    return fr_code_refuse(code, FR_ERROR_VALUE, "%d is not an fr_item_query", (int)query);
}

fr_value_id fr_code_cast(fr_code *code, fr_value_id value, fr_dtype dtype)
{
    value = fr_code_operand(code, value);
    if (!fr_code_takes_dtype(code, dtype))
        return FR_CODE_NONE;
    return add_unary(code, FR_IR_CAST, dtype, value);
}

fr_value_id fr_code_apply(fr_code *code, fr_op op, const fr_value_id *operands, int count)
{
    if (!fr_code_is_open(code))
        return FR_CODE_NONE;
    if ((unsigned)op >= FR_OP_COUNT)
        return fr_code_refuse(code, FR_ERROR_VALUE, "%d is not an operation", (int)op);
    if (!operands || count != fr_op_arity(op))
        return fr_code_refuse(code, FR_ERROR_TYPE, "%s takes %d operands, not %d", fr_op_name(op),
                              fr_op_arity(op), operands ? count : 0);
    fr_dtype dtypes[3], computed;
    for (int k = 0; k < count; k++) {
        if (!check_value(code, operands[k]))
            return FR_CODE_NONE;
        dtypes[k] = fr_code_dtype(code, operands[k]);
    }
    if (fr_op_resolve(op, dtypes, &computed, &code->error) != FR_OK)
        return FR_CODE_NONE;

    fr_ir_instruction apply = {.code = FR_IR_APPLY, .dtype = fr_op_result(op, computed), .op = op};
    for (int k = 0; k < count; k++)
        apply.operands[k] =
            fr_code_cast(code, operands[k], op == FR_OP_WHERE && k == 0 ? FR_BOOL : computed);
    return fr_code_add(code, apply);
}

fr_value_id fr_code_call(fr_code *code, fr_dtype dtype, fr_value_id address, fr_value_id a,
                         fr_value_id b)
{
    fr_ir_instruction call = {.code = FR_IR_CALL, .dtype = dtype};
    call.operands[0] = fr_code_integer(code, address, "an address");
    call.operands[1] = fr_code_operand(code, a);
    call.operands[2] = b == FR_CODE_NONE ? 0 : fr_code_operand(code, b);
    if (fr_code_takes_dtype(code, dtype) && !fr_caller_of(&code->builder.ir, &call))
        fr_code_refuse(code, FR_ERROR_TYPE, "a function with these dtypes cannot be called");
    return fr_code_add(code, call);
}

fr_value_id fr_code_variable(fr_code *code, fr_value_id initial)
{
    initial = fr_code_operand(code, initial);
    return initial < 0 ? initial
                       : add_unary(code, FR_IR_VARIABLE, fr_code_dtype(code, initial), initial);
}

fr_value_id fr_code_read(fr_code *code, fr_value_id variable)
{
    return fr_code_operand(code, variable);
}

void fr_code_assign(fr_code *code, fr_value_id variable, fr_value_id value)
{
    if (!check_value(code, variable))
        return;
    if (fr_code_at(code, variable)->code != FR_IR_VARIABLE)
        fr_code_refuse(code, FR_ERROR_VALUE, "%d is not a variable", variable);
    fr_code_keep_turns_apart(code, variable, "assign a variable from outside");
    fr_dtype dtype = fr_code_dtype(code, variable);
    value = fr_code_cast(code, value, dtype);
    fr_code_add(code, (fr_ir_instruction){
                          .code = FR_IR_ASSIGN, .dtype = dtype, .operands = {variable, value}});
}
