/* To divide by d is to multiply by 2^k / d, for the k that puts that fraction in [1/2, 1), and then
 * to shift by k. Rounded up to one bit more than the dtype has, the fraction gives every quotient
 * exactly. The fraction and the shift are arguments, so all divisors share a kernel. */
#include "ops/elementwise/division.h"

#include "host/number.h"
#include "record/ranges.h"

static fr_array *with_constant(fr_scope *scope, const fr_application *call, fr_op op,
                               const fr_array *array, uint64_t bits)
{
    fr_scalar element = fr_cast_element(FR_UINT64, &(fr_scalar){{(int64_t)bits}}, call->computed);
    fr_array constant = {.constant = element, .queue = call->place.queue, .dtype = call->computed};
    fr_application step = *call;
    step.op = op;
    step.operands[0] = array;
    step.operands[1] = &constant;
    return array ? fr_record_application(scope, &step) : NULL;
}

static fr_array *quotient(fr_scope *scope, const fr_application *call, uint64_t divisor)
{
    int shift = 63 - __builtin_clzll(divisor), bits = 8 * (int)fr_dtype_size(call->computed);
    const fr_array *dividend = call->operands[0];
    if (divisor & (divisor - 1)) {
        unsigned __int128 excess = ((uint64_t)2 << shift) - divisor;
        dividend = with_constant(scope, call, FR_OP_SCALE_BY_FRACTION, dividend,
                                 (uint64_t)((excess << bits) / divisor) + 1);
    }
    return with_constant(scope, call, FR_OP_BITWISE_RIGHT_SHIFT, dividend, (uint64_t)shift);
}

static fr_array *rest(fr_scope *scope, const fr_application *call, uint64_t divisor)
{
    if (!(divisor & (divisor - 1)))
        return with_constant(scope, call, FR_OP_BITWISE_AND, call->operands[0], divisor - 1);
    fr_application last = *call;
    last.op = FR_OP_SUBTRACT;
    last.operands[1] =
        with_constant(scope, call, FR_OP_MULTIPLY, quotient(scope, call, divisor), divisor);
    return last.operands[1] ? fr_record_application(scope, &last) : NULL;
}

fr_array *fr_record_division(fr_scope *scope, const fr_application *call)
{
    if (call->operands[1]->storage)
        return fr_record_application(scope, call);
    fr_array room;
    const fr_array *constant =
        fr_adapted_in(scope, call->operands[1], call->place.queue, call->computed, &room);
    if (!constant)
        return NULL;
    int64_t divisor = fr_cast_element(call->computed, &constant->constant, FR_INT64).words[0];
    if (divisor <= 0)
        return fr_record_application(scope, call);

    fr_array *result =
        (call->op == FR_OP_REMAINDER ? rest : quotient)(scope, call, (uint64_t)divisor);
    if (result && call->operands[0]->dtype == call->computed)
        fr_infer_range(result, call->op, (const fr_array *[]){call->operands[0], constant});
    return result;
}
