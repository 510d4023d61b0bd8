#include "ops/random/domains.h"

#include "record/immediate.h"

#include <float.h>
#include <math.h>

static const struct domain {
    const char *words;
    double least, greatest;
    bool allows_nan;
} domains[] = {
    [FR_DOMAIN_ANY] = {"", -INFINITY, INFINITY, true},
    [FR_DOMAIN_POSITIVE] = {"above 0", DBL_TRUE_MIN, INFINITY, true},
    [FR_DOMAIN_NOT_NEGATIVE] = {"at least 0", 0, INFINITY, true},
    [FR_DOMAIN_FINITE] = {"finite", -DBL_MAX, DBL_MAX},
    [FR_DOMAIN_COUNT] = {"from 0 to 9e18", 0, 9e18},
    [FR_DOMAIN_WHOLE] = {"a whole number from 0 to 9e18", 0, 9e18},
    [FR_DOMAIN_CHANCE] = {"in [0, 1]", 0, 1},
    [FR_DOMAIN_SOME_CHANCE] = {"in (0, 1]", DBL_TRUE_MIN, 1},
    [FR_DOMAIN_NO_CERTAINTY] = {"in [0, 1)", 0, 1 - DBL_EPSILON / 2},
    [FR_DOMAIN_ABOVE_ONE] = {"above 1", 1 + DBL_EPSILON, INFINITY},
};

bool fr_check_number_in(fr_scope *scope, double number, fr_domain domain, const char *name)
{
    const struct domain *allowed = &domains[domain];
    bool is_within = number >= allowed->least && number <= allowed->greatest;
    if (is_within ? domain != FR_DOMAIN_WHOLE || (double)(int64_t)number == number
                  : allowed->allows_nan && isnan(number))
        return true;
    return fr_refuse(scope, domain == FR_DOMAIN_FINITE ? FR_ERROR_OVERFLOW : FR_ERROR_VALUE,
                     "%s must be %s, not %.16g", name, allowed->words, number);
}

static bool check_elements(fr_scope *scope, fr_dtype real, const void *elements, int64_t count,
                           fr_domain domain, const char *name)
{
    for (int64_t i = 0; i < count; i++) {
        double number =
            real == FR_FLOAT64 ? ((const double *)elements)[i] : ((const float *)elements)[i];
        if (!fr_check_number_in(scope, number, domain, name))
            return false;
    }
    return true;
}

/* A few elements, among which is one outside the domain if `floats` has any. */
static const fr_array *worst_of(fr_scope *scope, const fr_array *floats, fr_domain domain)
{
    const fr_array *one = fr_int(scope, 1);
    if (domains[domain].allows_nan)
        floats = fr_where(scope, fr_isnan(scope, floats), one, floats);
    const fr_array *worst[] = {fr_min(scope, floats, FR_ALL_AXES, 0),
                               fr_max(scope, floats, FR_ALL_AXES, 0), NULL};
    if (domain != FR_DOMAIN_WHOLE)
        return fr_stack(scope, worst, 2, 0);
    const fr_array *is_whole = fr_equal(scope, floats, fr_floor(scope, floats));
    worst[2] = fr_max(scope, fr_where(scope, is_whole, fr_int(scope, 0), floats), FR_ALL_AXES, 0);
    return fr_stack(scope, worst, 3, 0);
}

bool fr_check_array_in(fr_scope *scope, const fr_array *array, fr_domain domain, const char *name)
{
    if (!array || domain == FR_DOMAIN_ANY || fr_array_count(array) == 0)
        return array != NULL;
    if (!array->storage)
        return fr_check_number_in(
            scope, fr_number_real(fr_number_of(array->dtype, &array->constant)), domain, name);
    fr_dtype real = fr_dtype_within(array->queue, FR_FLOAT64);
    if (fr_is_small(array->queue, fr_array_count(array))) {
        const void *elements = fr_host_elements(scope, array, real);
        return elements &&
               check_elements(scope, real, elements, fr_array_count(array), domain, name);
    }
    double elements[3];
    const fr_array *worst = worst_of(scope, fr_as_dtype(scope, array, real), domain);
    return fr_to_host(scope, worst, elements, sizeof elements) == FR_OK &&
           check_elements(scope, real, elements, fr_array_count(worst), domain, name);
}

bool fr_check_variate_in(fr_draw *draw, const fr_variate *variate, fr_domain domain,
                         const char *name)
{
    if (!variate->elements)
        return fr_check_array_in(draw->scope, variate->array, domain, name);
    return check_elements(draw->scope, variate->dtype, variate->elements,
                          variate->is_constant ? 1 : draw->count, domain, name);
}
