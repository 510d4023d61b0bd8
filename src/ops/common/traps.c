#include "ops/common/traps.h"

#include "core/dtype.h"
#include "record/access.h"

#include <float.h>

typedef enum event {
    DIVIDE,
    OVERFLOW,
    UNDERFLOW,
    INVALID,
    EVENT_COUNT
} event;

_Static_assert(FR_TRAP_DIVIDE == 1 << DIVIDE && FR_TRAP_OVERFLOW == 1 << OVERFLOW &&
                   FR_TRAP_UNDERFLOW == 1 << UNDERFLOW && FR_TRAP_INVALID == 1 << INVALID,
               "each event is the bit of its trap");

/* A search for events. The scope traps nothing meanwhile, as the search is made of operations. */
typedef struct search {
    fr_scope *scope;
    unsigned traps;
    const fr_array *places[EVENT_COUNT]; /* bool, or NULL where the event cannot happen */
} search;

static search begin_search(fr_scope *scope)
{
    search begun = {scope, scope->traps};
    scope->traps = 0;
    return begun;
}

static const fr_array *end_search(const search *found, const fr_array *where,
                                  const fr_array *result)
{
    static const char *const names[] = {"divide by zero", "overflow", "underflow", "invalid value"};
    fr_scope *scope = found->scope;
    const fr_array *arrays[EVENT_COUNT + 1], *answers[EVENT_COUNT] = {NULL};
    int count = 0;
    arrays[count++] = result;
    for (event kind = 0; kind < EVENT_COUNT; kind++) {
        const fr_array *places = found->places[kind];
        if (!places || !(found->traps >> kind & 1))
            continue;
        places = where ? fr_logical_and(scope, places, where) : places;
        arrays[count++] = answers[kind] = fr_any(scope, places, FR_ALL_AXES, 0);
    }
    if (scope->status == FR_OK)
        fr_succeeded(scope, fr_compute(arrays, count, &scope->error));
    for (event kind = 0; kind < EVENT_COUNT && scope->status == FR_OK; kind++) {
        bool happened = false;
        if (answers[kind] &&
            fr_succeeded(scope, fr_read(answers[kind], &happened, &scope->error)) && happened)
            fr_refuse(scope, FR_ERROR_FLOATING_POINT, "%s encountered", names[kind]);
    }
    scope->traps = found->traps;
    return scope->status == FR_OK ? result : NULL;
}

typedef fr_array *(*element_test)(fr_scope *, const fr_array *);

static fr_array *is_number(fr_scope *scope, const fr_array *array)
{
    return fr_logical_not(scope, fr_isnan(scope, array));
}

static fr_array *is_zero(fr_scope *scope, const fr_array *array)
{
    return fr_logical_not(scope, array);
}

static fr_array *is_finite_and_not_zero(fr_scope *scope, const fr_array *array)
{
    return fr_logical_and(scope, fr_isfinite(scope, array), array);
}

/* Where the element is 0 or subnormal. */
static fr_array *is_tiny(fr_scope *scope, const fr_array *array)
{
    fr_dtype part = fr_dtype_part(array->dtype);
    double least_normal = part == FR_FLOAT64 ? DBL_MIN : part == FR_FLOAT16 ? 0x1p-14 : FLT_MIN;
    return fr_less(scope, fr_abs(scope, array), fr_float(scope, least_normal));
}

/* `places`, but only where each operand passes the test. */
static const fr_array *despite(fr_scope *scope, const fr_array *places, element_test test,
                               const fr_array *const *operands, int count)
{
    for (int i = 0; i < count; i++)
        places = fr_logical_and(scope, places, test(scope, operands[i]));
    return places;
}

/* Where an infinite result is exact, rather than too large; NULL if it never is. */
static const fr_array *poles(fr_scope *scope, fr_op op, const fr_array *const *operands)
{
    switch (op) {
    case FR_OP_DIVIDE:
    case FR_OP_FLOOR_DIVIDE:
        return is_zero(scope, operands[1]);
    case FR_OP_POW:
    case FR_OP_RECIPROCAL:
    case FR_OP_RSQRT:
        return is_zero(scope, operands[0]);
    case FR_OP_ATAN:
    case FR_OP_ATANH:
    case FR_OP_LOG:
    case FR_OP_LOG10:
    case FR_OP_LOG1P:
    case FR_OP_LOG2:
        return fr_bool(scope, true);
    default:
        return NULL;
    }
}

static bool can_underflow(fr_op op)
{
    return op == FR_OP_MULTIPLY || op == FR_OP_DIVIDE || op == FR_OP_SQUARE || op == FR_OP_POW ||
           op == FR_OP_RECIPROCAL || op == FR_OP_EXP || op == FR_OP_EXP2 || op == FR_OP_RADIANS ||
           op == FR_OP_DEGREES || op == FR_OP_SCALB;
}

static void search_fractions(search *found, fr_op op, const fr_array *const *operands,
                             const fr_array *result)
{
    fr_scope *scope = found->scope;
    int count = fr_op_arity(op);
    found->places[INVALID] = despite(scope, fr_isnan(scope, result), is_number, operands, count);
    const fr_array *infinite =
        despite(scope, fr_isinf(scope, result), fr_isfinite, operands, count);
    const fr_array *exact = poles(scope, op, operands);
    found->places[DIVIDE] = exact ? fr_logical_and(scope, infinite, exact) : NULL;
    found->places[OVERFLOW] = exact ? fr_greater(scope, infinite, exact) : infinite;
    if (can_underflow(op))
        found->places[UNDERFLOW] =
            despite(scope, is_tiny(scope, result), is_finite_and_not_zero, operands, count);
}

static void search_integers(search *found, fr_op op, const fr_array *const *operands,
                            const fr_array *result)
{
    fr_scope *scope = found->scope;
    if (op == FR_OP_FLOOR_DIVIDE || op == FR_OP_REMAINDER || op == FR_OP_FMOD)
        found->places[DIVIDE] = is_zero(scope, operands[1]);
    if (op == FR_OP_FLOOR_DIVIDE) { /* the least integer over -1 stays negative */
        const fr_array *signs =
            fr_bitwise_and(scope, fr_bitwise_and(scope, result, operands[0]), operands[1]);
        found->places[OVERFLOW] = fr_less(scope, signs, fr_int(scope, 0));
    }
}

const fr_array *fr_trap_map(fr_scope *scope, fr_op op, const fr_array *const *operands,
                            const fr_array *where, const fr_array *result)
{
    if (!result || op == FR_OP_WHERE || fr_array_count(result) == 0)
        return result;
    search found = begin_search(scope);
    if (fr_holds_fractions(result->dtype))
        search_fractions(&found, op, operands, result);
    else
        search_integers(&found, op, operands, result);
    return end_search(&found, where, result);
}

const fr_array *fr_trap_cast(fr_scope *scope, const fr_array *source, const fr_array *result)
{
    if (!result)
        return NULL;
    search found = begin_search(scope);
    if (fr_holds_fractions(result->dtype))
        found.places[OVERFLOW] = despite(scope, fr_isinf(scope, result), fr_isfinite, &source, 1);
    else if (fr_holds_integers(result->dtype) && fr_holds_fractions(source->dtype))
        found.places[INVALID] = fr_logical_not(scope, fr_isfinite(scope, source));
    return end_search(&found, NULL, result);
}

const fr_array *fr_trap_combination(fr_scope *scope, const fr_array *const *operands, int count,
                                    const fr_array *result)
{
    if (!result || !fr_holds_fractions(result->dtype))
        return result;
    if (fr_array_count(operands[0]) == 0)
        return result; /* an identity, which may be infinite */
    search found = begin_search(scope);
    const fr_array *invalid = fr_isnan(scope, result), *infinite = fr_isinf(scope, result);
    for (int i = 0; i < count; i++) {
        const fr_array *are_numbers = fr_all(scope, is_number(scope, operands[i]), FR_ALL_AXES, 0);
        const fr_array *are_finite = fr_all(scope, fr_isfinite(scope, operands[i]), FR_ALL_AXES, 0);
        invalid = fr_logical_and(scope, invalid, are_numbers);
        infinite = fr_logical_and(scope, infinite, are_finite);
    }
    found.places[INVALID] = invalid;
    found.places[OVERFLOW] = infinite;
    return end_search(&found, NULL, result);
}
