/* The operations of operations.def: promotion, broadcasting, and NumPy's keywords. */
#include "core/settings.h"
#include "core/user_op.h"
#include "host/loops.h"
#include "ops/common/application.h"
#include "ops/common/order.h"
#include "ops/common/traps.h"
#include "ops/elementwise/division.h"
#include "ops/indexing/indices.h"
#include "record/immediate.h"

enum {
    LEAST_REPEATS = 2 /* of each element of an operand, for a copy of it to be the smaller work */
};

/* As fr_op_name and fr_op_arity have them, without a call on the path of every operation. */
static const int arities[FR_OP_COUNT] = {
#define FR_OPERATION(NAME, name, arity, operands, result, cost) arity,
#include "ferrule/operations.def"
#undef FR_OPERATION
};

static const char *const names[FR_OP_COUNT] = {
#define FR_OPERATION(NAME, name, arity, operands, result, cost) #name,
#include "ferrule/operations.def"
#undef FR_OPERATION
};

/* The operands before this one are conditions, which take no part in promotion. */
static int first_promoted(fr_op op)
{
    return op == FR_OP_WHERE;
}

static bool broadcast_with(fr_scope *scope, fr_application *call, const fr_array *array)
{
    return array->rank == 0 || fr_shape_broadcast(call->shape, &call->rank, fr_shape_of(array)) ||
           fr_refuse(scope, FR_ERROR_VALUE, "could not broadcast shapes %s and %s together",
                     fr_shape_show((fr_dims){call->rank, call->shape}).text,
                     fr_shape_show(fr_shape_of(array)).text);
}

bool fr_gather_operands(fr_scope *scope, fr_application *call, const fr_array *const *operands,
                        int count)
{
    call->arity = count;
    call->rank = 0;
    for (int i = 0; i < call->arity; i++)
        call->operands[i] = operands[i];
    for (int i = 0; i < call->arity; i++)
        if (!broadcast_with(scope, call, operands[i]))
            return false;
    return fr_place_of_all(scope, operands, call->arity, &call->place);
}

/* Find the dtype that `op` computes in when its operands all have `dtype`. */
static bool resolve_alike(fr_scope *scope, fr_op op, fr_dtype dtype, fr_dtype *computed)
{
    static int8_t known[FR_OP_COUNT][FR_DTYPE_COUNT]; /* the answer plus 1 */
    if (known[op][dtype]) {
        *computed = (fr_dtype)(known[op][dtype] - 1);
        return true;
    }
    fr_dtype dtypes[FR_MAX_ARITY] = {first_promoted(op) ? FR_BOOL : dtype, dtype, dtype};
    if (!fr_succeeded(scope, fr_op_resolve(op, dtypes, computed, &scope->error)))
        return false;
    known[op][dtype] = (int8_t)(*computed + 1);
    return true;
}

static bool choose_dtype(fr_scope *scope, fr_application *call)
{
    int first = first_promoted(call->op);
    fr_dtype promoted = call->operands[first]->dtype;
    if (promoted != call->operands[call->arity - 1]->dtype || promoted == FR_UINT64)
        promoted = fr_promote_arrays(call->operands + first, call->arity - first);
    fr_dtype dtypes[FR_MAX_ARITY] = {FR_BOOL};
    bool are_alike = true;
    for (int i = first; i < call->arity; i++) {
        dtypes[i] = fr_is_weak(call->operands[i]) ? promoted : call->operands[i]->dtype;
        are_alike &= dtypes[i] == promoted;
    }
    bool is_resolved =
        are_alike
            ? resolve_alike(scope, call->op, promoted, &call->computed)
            : fr_succeeded(scope, fr_op_resolve(call->op, dtypes, &call->computed, &scope->error));
    if (is_resolved)
        call->computed = fr_dtype_within(call->place.queue, call->computed);
    return is_resolved;
}

static bool is_comparison(fr_op op)
{
    return op == FR_OP_EQUAL || op == FR_OP_NOT_EQUAL || op == FR_OP_LESS ||
           op == FR_OP_LESS_EQUAL || op == FR_OP_GREATER || op == FR_OP_GREATER_EQUAL;
}

/* What a comparison says of two numbers that differ. */
static bool compare_unequal(fr_op op, bool is_first_less)
{
    if (op == FR_OP_EQUAL || op == FR_OP_NOT_EQUAL)
        return op == FR_OP_NOT_EQUAL;
    return is_first_less == (op == FR_OP_LESS || op == FR_OP_LESS_EQUAL);
}

/* Where a ufunc's operands are all alike and in Fortran order, NumPy runs through them at once.
 * Then its result's axes of extent 1 are in that order too, which shows if they are sliced empty.
 */
static bool is_plain_fortran(const fr_application *call)
{
    for (int i = 0; i < call->arity; i++) {
        const fr_array *operand = call->operands[i];
        if (operand->rank > 0 &&
            (operand->dtype != call->computed || !fr_array_is_contiguous(operand, FR_ORDER_F) ||
             !fr_shape_equal(fr_shape_of(operand), (fr_dims){call->rank, call->shape})))
            return false;
    }
    return call->op != FR_OP_WHERE;
}

static fr_result result_of(const fr_application *call, int8_t axes[FR_MAX_RANK])
{
    fr_result result = fr_result_at(call->place, fr_op_result(call->op, call->computed),
                                    (fr_dims){call->rank, call->shape});
    if (call->rank > 1)
        result.order = fr_order_of_operands(call->operands, call->arity, call->rank, axes);
    if (result.order && is_plain_fortran(call))
        result.order = fr_order_like(NULL, FR_ORDER_F, call->rank, axes);
    result.is_value = call->rank == 0;
    return result;
}

static fr_dtype dtype_of_operand(const fr_application *call, int i)
{
    if (fr_op_is_users(call->op))
        return fr_user_op_operand(fr_user_op_of(call->op), i);
    return i < first_promoted(call->op) ? FR_BOOL : call->computed;
}

/* An operation on memory that others can see runs at its call. If its result repeats that operand,
 * as one over all pairs of points does, a copy costs little and lets it fuse. */
static bool is_worth_a_copy(const fr_array *operand, const fr_application *call)
{
    return fr_array_is_exported(operand) &&
           fr_shape_size((fr_dims){call->rank, call->shape}) >=
               fr_larger(LEAST_REPEATS * fr_array_count(operand), fr_setting.immediate_size + 1);
}

/* Whether to convert the operands inside the operation. A result of integers is better made in
 * steps, which keep track of its range. */
static bool converts_on_the_way(const fr_application *call, const fr_result *result,
                                const fr_dtype *dtypes)
{
    bool has_conversion = false;
    for (int i = 0; i < call->arity; i++)
        has_conversion |= call->operands[i]->storage && call->operands[i]->dtype != dtypes[i];
    return has_conversion && !fr_op_is_users(call->op) && !fr_holds_integers(result->dtype) &&
           fr_can_map_converting(result, call->operands, dtypes, call->arity);
}

fr_array *fr_record_application(fr_scope *scope, const fr_application *call)
{
    int8_t axes[FR_MAX_RANK];
    fr_result result = result_of(call, axes);
    if (!fr_check_result(scope, &result))
        return NULL;
    fr_dtype dtypes[FR_MAX_ARITY];
    for (int i = 0; i < call->arity; i++)
        dtypes[i] = dtype_of_operand(call, i);
    bool converts_later = converts_on_the_way(call, &result, dtypes);
    fr_array constants[FR_MAX_ARITY];
    const fr_array *operands[FR_MAX_ARITY];
    for (int i = 0; i < call->arity; i++) {
        const fr_array *operand = call->operands[i];
        bool fits = (operand->dtype == dtypes[i] && operand->queue == result.queue) ||
                    (converts_later && operand->storage);
        if (!fits)
            operand = fr_adapted_in(scope, operand, result.queue, dtypes[i], &constants[i]);
        else if (is_worth_a_copy(operand, call))
            operand = fr_copy(scope, operand);
        if (!operand)
            return NULL;
        operands[i] = operand;
    }
    fr_array *array = converts_later
                          ? fr_map_converting(&result, call->op, operands, dtypes, &scope->error)
                          : fr_record_map(&result, call->op, operands, &scope->error);
    return fr_finish_value(fr_made(scope, array), call->place);
}

/* Integers compare exactly, even where no dtype holds both. */
static fr_array *compare_integers(fr_scope *scope, fr_application *call)
{
    if (fr_is_weak(call->operands[0]) && fr_is_weak(call->operands[1]))
        call->computed = fr_promote_types(call->operands[0]->dtype, call->operands[1]->dtype);

    if (!fr_holds_integers(call->computed)) {
        int signed_one = call->operands[0]->dtype == FR_UINT64;
        const fr_array *is_negative = fr_less(scope, call->operands[signed_one], fr_int(scope, 0));
        call->operands[signed_one] =
            fr_as_dtype(scope, fr_as_dtype(scope, call->operands[signed_one], FR_INT64), FR_UINT64);
        call->computed = FR_UINT64;
        if (scope->status != FR_OK)
            return NULL;
        const fr_array *if_negative = fr_bool(scope, compare_unequal(call->op, signed_one == 0));
        return fr_where(scope, is_negative, if_negative, fr_record_application(scope, call));
    }

    for (int i = 0; i < 2; i++) {
        const fr_array *operand = call->operands[i];
        int side = fr_is_weak(operand) ? fr_weak_compare_range(operand, call->computed) : 0;
        if (side != 0) {
            int8_t axes[FR_MAX_RANK];
            fr_result result = result_of(call, axes);
            bool answer = compare_unequal(call->op, (side < 0) == (i == 0));
            return fr_finish_value(fr_filled(scope, &result, fr_bool(scope, answer)), call->place);
        }
    }
    return fr_record_application(scope, call);
}

/* Refuse a negative power of an integer. If the exponents' range is not known, only the CPU reads
 * them, since a GPU would have to be waited for. */
static bool check_exponent(fr_scope *scope, const fr_application *call)
{
    const fr_array *exponent = call->operands[1];
    if (fr_dtype_kind(exponent->dtype) != FR_KIND_SIGNED ||
        fr_shape_size((fr_dims){call->rank, call->shape}) == 0)
        return true;
    fr_interval range;
    bool is_known = fr_known_range(exponent, &range);
    if (is_known ? range.least >= 0 : !exponent->queue->device->is_host)
        return true;
    return fr_range_measure(scope, exponent, &range) &&
           (range.least >= 0 || fr_refuse(scope, FR_ERROR_VALUE,
                                          "integers to negative integer powers are not allowed"));
}

fr_op fr_op_for_power(fr_dtype dtype, double exponent)
{
    if (exponent == 2)
        return FR_OP_SQUARE;
    if ((unsigned)dtype >= FR_DTYPE_COUNT || !fr_holds_fractions(dtype))
        return FR_OP_POW;
    return exponent == 0.5 ? FR_OP_SQRT : exponent == -1 ? FR_OP_RECIPROCAL : FR_OP_POW;
}

static fr_array *raise_to_power(fr_scope *scope, fr_application *call)
{
    if (fr_dtype_kind(call->computed) == FR_KIND_SIGNED && !check_exponent(scope, call))
        return NULL;
    const fr_array *exponent = call->operands[1];
    if (exponent->storage || fr_holds_complex(exponent->dtype))
        return fr_record_application(scope, call);

    double power = fr_number_real(fr_number_of(exponent->dtype, &exponent->constant));
    call->op = fr_op_for_power(call->computed, power);
    call->arity = arities[call->op];
    return fr_record_application(scope, call);
}

static fr_array *compute(fr_scope *scope, fr_application *call)
{
    if (call->op == FR_OP_POW)
        return raise_to_power(scope, call);
    if (fr_suits_fraction(call->op, call->computed, (fr_dims){call->rank, call->shape}))
        return fr_record_division(scope, call);
    if (is_comparison(call->op) && !fr_holds_fractions(call->operands[0]->dtype) &&
        !fr_holds_fractions(call->operands[1]->dtype) && call->computed != FR_BOOL)
        return compare_integers(scope, call);
    return fr_record_application(scope, call);
}

/* Compute, and look for trapped events among the elements in `where`, which may be NULL. */
static const fr_array *compute_trapping(fr_scope *scope, fr_application *call,
                                        const fr_array *where)
{
    const fr_array *result = compute(scope, call);
    return scope->traps ? fr_trap_map(scope, call->op, call->operands, where, result) : result;
}

bool fr_check_cast(fr_scope *scope, const char *what, fr_dtype from, fr_dtype to,
                   fr_casting casting)
{
    static const char *const rules[] = {"same_kind", "no", "safe", "unsafe"};
    return from == to || fr_casting_allows(casting, from, to) ||
           fr_refuse(scope, FR_ERROR_TYPE, "cannot cast %s from %s to %s by the rule '%s'", what,
                     fr_dtype_name(from), fr_dtype_name(to), rules[casting]);
}

/* Compute so that the result has the dtype that the user asked for. */
static bool impose_dtype(fr_scope *scope, fr_application *call, fr_dtype dtype)
{
    if (!fr_check_dtype(scope, dtype))
        return false;
    const fr_array *last = call->operands[call->arity - 1];
    bool gives_parts = fr_holds_complex(last->dtype) && fr_holds_fractions(dtype) &&
                       fr_op_result(call->op, last->dtype) == fr_dtype_part(last->dtype);
    if (dtype == FR_BOOL && fr_op_result(call->op, FR_FLOAT32) == FR_BOOL)
        return choose_dtype(scope, call);
    if (!resolve_alike(scope, call->op, gives_parts ? fr_promote_types(dtype, FR_COMPLEX64) : dtype,
                       &call->computed))
        return false;
    return fr_op_result(call->op, call->computed) == dtype ||
           fr_refuse(scope, FR_ERROR_TYPE, "cannot give a result of dtype %s",
                     fr_dtype_name(dtype));
}

static bool check_operand_casts(fr_scope *scope, const fr_application *call, fr_casting casting)
{
    if (fr_op_result(call->op, FR_FLOAT32) == FR_BOOL && call->computed == FR_BOOL)
        return true; /* the logical operations take the truth of anything */
    fr_array computed = {.dtype = call->computed};
    for (int i = first_promoted(call->op); i < call->arity; i++) {
        const fr_array *operand = call->operands[i];
        fr_dtype dtype =
            fr_is_weak(operand) ? fr_promote_arrays(FR_ARRAYS(operand, &computed)) : operand->dtype;
        if (!fr_check_cast(scope, "an operand", dtype, call->computed, casting))
            return false;
    }
    return true;
}

bool fr_check_casting(fr_scope *scope, fr_casting casting)
{
    return (unsigned)casting <= FR_CASTING_UNSAFE ||
           fr_refuse(scope, FR_ERROR_VALUE, "%d is not a casting rule", (int)casting);
}

static bool check_options(fr_scope *scope, fr_application *call, const fr_apply_options *options)
{
    if (!fr_check_casting(scope, options->casting))
        return false;
    bool has_dtype = options->dtype && *options->dtype != FR_DEFAULT_DTYPE;
    if (!(has_dtype ? impose_dtype(scope, call, *options->dtype) : choose_dtype(scope, call)))
        return false;
    if ((has_dtype || options->casting != FR_CASTING_SAME_KIND) &&
        !check_operand_casts(scope, call, options->casting))
        return false;
    return fr_check_destination(scope, call, fr_op_result(call->op, call->computed), options);
}

bool fr_check_destination(fr_scope *scope, fr_application *call, fr_dtype dtype,
                          const fr_apply_options *options)
{
    const fr_array *out = options->out, *where = options->where;
    if (where && (!fr_check_cast(scope, "`where`", where->dtype, FR_BOOL, FR_CASTING_SAFE) ||
                  !fr_place_join(scope, &call->place, where)))
        return false;
    if (!out)
        return true;
    if (!fr_check_writable(scope, out) || !fr_place_join(scope, &call->place, out) ||
        !fr_check_cast(scope, "the result", dtype, out->dtype, options->casting))
        return false;
    fr_dims shape = {call->rank, call->shape};
    if (where && !fr_shape_broadcasts_to(fr_shape_of(where), fr_shape_of(out)))
        shape = fr_shape_of(where);
    return fr_shape_broadcasts_to(shape, fr_shape_of(out)) ||
           fr_refuse(scope, FR_ERROR_VALUE, "could not broadcast shape %s to the output's, %s",
                     fr_shape_show(shape).text, fr_shape_show(fr_shape_of(out)).text);
}

/* End the call by writing its result to `out`. */
static fr_array *finish_into(fr_scope *scope, const fr_array *out, const fr_array *result)
{
    if (result)
        fr_succeeded(scope, fr_record_write(out, result, &scope->error));
    return fr_leave_status(scope) == FR_OK ? (fr_array *)out : NULL;
}

fr_array *fr_deliver(fr_scope *scope, const fr_array *result, const fr_apply_options *options)
{
    const fr_array *out = options->out;
    if (out)
        result = fr_adapted(scope, result, out->queue, out->dtype);
    if (options->where)
        result = fr_where(scope, options->where, result, out ? out : fr_bool(scope, false));
    return out ? finish_into(scope, out, result) : fr_leave(scope, result);
}

static bool check_op(fr_scope *scope, fr_op op, int arity)
{
    if ((unsigned)op < FR_OP_COUNT && (arity == 0 || arity == arities[op]))
        return true;
    if (!fr_enter(scope, "apply", NULL, 0))
        return false;
    if ((unsigned)op < FR_OP_COUNT)
        fr_refuse(scope, FR_ERROR_VALUE, "%s does not take %d operands", names[op], arity);
    else
        fr_refuse(scope, FR_ERROR_VALUE, "%d is not an operation", (int)op);
    fr_leave_status(scope);
    return false;
}

/* Whether `model` is 1-d or in C order with no gaps, and `other` is 0-d or of the same shape. */
static inline bool has_plain_shape(const fr_array *model, const fr_array *other)
{
    if (other->rank != 0 && other->rank != model->rank)
        return false;
    int64_t stride = 1;
    for (int axis = model->rank - 1; axis >= 0; axis--) {
        int64_t extent = model->shape[axis];
        if ((model->rank > 1 && extent != 1 && model->strides[axis] != stride) ||
            (other->rank != 0 && other->shape[axis] != extent))
            return false;
        stride *= extent;
    }
    return true;
}

/* Most calls give a result that is just like one operand, and so need nothing worked out or
 * checked. Returns that operand, or NULL for any other call. */
static inline const fr_array *find_model(fr_op op, const fr_array *const *operands)
{
    const fr_array *first = operands[0], *last = operands[arities[op] - 1];
    bool is_last = fr_is_weak(first) || first->rank < last->rank;
    const fr_array *model = is_last ? last : first, *other = is_last ? first : last;
    if (op == FR_OP_POW || op == FR_OP_WHERE || (model->flags & FR_ARRAY_PLACELESS) ||
        !fr_op_takes(op, model->dtype) || !has_plain_shape(model, other) ||
        fr_suits_fraction(op, model->dtype, fr_shape_of(model)))
        return NULL;
    if (!fr_is_weak(other))
        return other->dtype == model->dtype && other->queue == model->queue &&
                       other->kind == model->kind
                   ? model
                   : NULL;
    bool adapts = other->dtype == model->dtype ||
                  (fr_holds_fractions(model->dtype) && !fr_holds_complex(other->dtype));
    return adapts ? model : NULL;
}

static inline fr_array *record_like(fr_scope *scope, fr_op op, const fr_array *const *operands,
                                    const fr_array *model)
{
    const fr_array *adapted[] = {operands[0], operands[arities[op] - 1]};
    const fr_array **other = &adapted[adapted[0] == model];
    fr_array constant;
    if ((*other)->dtype != model->dtype &&
        !(*other = fr_adapted_in(scope, *other, model->queue, model->dtype, &constant)))
        return NULL;
    fr_place place = fr_place_of(model);
    fr_result result = fr_result_at(place, fr_op_result(op, model->dtype), fr_shape_of(model));
    result.is_value = model->rank == 0;
    return fr_finish_value(fr_made(scope, fr_record_map(&result, op, adapted, &scope->error)),
                           place);
}

/* Whether the options ask only that the result overwrite an operand that is just like it. */
static inline bool is_plain_update(const fr_apply_options *options, fr_op op, const fr_array *model)
{
    return options->out == model && !options->where && !options->dtype &&
           options->casting == FR_CASTING_SAME_KIND && !(model->flags & FR_ARRAY_READ_ONLY) &&
           fr_op_result(op, model->dtype) == model->dtype;
}

/* The rest of a call that has been entered. */
static fr_array *finish(fr_scope *scope, fr_op op, const fr_array *const *operands,
                        const fr_apply_options *options)
{
    const fr_array *model = scope->traps ? NULL : find_model(op, operands);
    if (model && !options)
        return fr_leave(scope, record_like(scope, op, operands, model));
    if (model && is_plain_update(options, op, model))
        return finish_into(scope, model, record_like(scope, op, operands, model));

    fr_application call;
    call.op = op;
    if (!fr_gather_operands(scope, &call, operands, arities[op]))
        return fr_leave(scope, NULL);
    if (options)
        return fr_deliver(scope,
                          check_options(scope, &call, options)
                              ? compute_trapping(scope, &call, options->where)
                              : NULL,
                          options);
    const fr_array *result =
        choose_dtype(scope, &call) ? compute_trapping(scope, &call, NULL) : NULL;
    /* NumPy's `where` is no ufunc, and gives its user a 0-d array rather than a scalar. */
    if (op == FR_OP_WHERE && call.rank == 0 && scope->depth == 1)
        result = fr_copy(scope, result);
    return fr_leave(scope, result);
}

fr_array *fr_apply(fr_scope *scope, fr_op op, const fr_array *const *operands,
                   const fr_apply_options *options)
{
    if (!check_op(scope, op, 0) || !fr_enter(scope, names[op], operands, arities[op]))
        return NULL;
    return finish(scope, op, operands, options);
}

fr_array *fr_apply_number(fr_scope *scope, fr_op op, const fr_array *array, const fr_number *number,
                          bool is_number_first, const fr_apply_options *options)
{
    if (!check_op(scope, op, 2) || !FR_ENTER(scope, names[op], array))
        return NULL;
    fr_array weak;
    if (!fr_check_pointer(scope, number, "the number") || !fr_number_describe(scope, number, &weak))
        return fr_leave(scope, NULL);
    weak.queue = array->queue;
    const fr_array *operands[] = {is_number_first ? &weak : array, is_number_first ? array : &weak};
    return finish(scope, op, operands, options);
}

bool fr_apply_to_doubles(fr_op op, const double *operands, double *result)
{
    if ((unsigned)op >= FR_OP_COUNT || op == FR_OP_POW || op == FR_OP_WHERE || !operands ||
        !result || !fr_op_takes(op, FR_FLOAT64) || fr_op_result(op, FR_FLOAT64) != FR_FLOAT64)
        return false;
    fr_op_loop(op, FR_FLOAT64)(result, (const void *[]){operands, operands + 1}, 0, 1);
    return true;
}

fr_status fr_update(fr_scope *scope, fr_op op, const fr_array *target, const fr_array *operand)
{
    if (check_op(scope, op, 2))
        fr_apply(scope, op, (const fr_array *[]){target, operand},
                 &(fr_apply_options){.out = target});
    return fr_scope_status(scope);
}

#define ARGUMENTS_1 a
#define ARGUMENTS_2 a, b
#define ARGUMENTS_3 a, b, c
#define FR_OPERATION(NAME, name, arity, operands, result, cost)                                    \
    fr_array *fr_##name(fr_scope *scope, FR_OPERANDS_##arity)                                      \
    {                                                                                              \
        return fr_apply(scope, FR_OP_##NAME, (const fr_array *[]){ARGUMENTS_##arity}, NULL);       \
    }
#include "ferrule/operations.def"
#undef FR_OPERATION
