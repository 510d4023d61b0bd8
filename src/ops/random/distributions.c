/* The distributions of single numbers. The order of a closed form's operations decides the last
 * bits of a seed's numbers, which stay as they are; _jit/streams.py follows it too. */
#include "ops/random/domains.h"
#include "ops/random/formulas.h"

static const double PI = 3.141592653589793;

/* ---- Closed forms ---- */

/* By Box and Muller's transform. In float32 one word has bits enough for both parts. */
static variate unit_normal(fr_draw *draw)
{
    int precision = precision_of(draw);
    variate words[2];
    fr_draw_words(draw, draw->real == FR_FLOAT64 ? 2 : 1, words);
    if (draw->real != FR_FLOAT64)
        words[1] = BINARY(BITWISE_LEFT_SHIFT, words[0], INTEGER(40));
    variate radius =
        SQRT(MULTIPLY(NUMBER(-2), LOG(fraction_of(draw, words[0], precision + 10, true))));
    variate angle = MULTIPLY(NUMBER(PI), fraction_of(draw, words[1], precision - 1, true));
    return MULTIPLY(radius, UNARY(COS, angle));
}

static variate scaled(fr_draw *draw, variate scale, variate unit)
{
    return fr_is_constant_within(scale, 1, 1) ? unit : MULTIPLY(scale, unit);
}

static variate moved_and_scaled(fr_draw *draw, variate origin, variate scale, variate unit)
{
    bool is_standard = fr_is_constant_within(origin, 0, 0) && fr_is_constant_within(scale, 1, 1);
    return is_standard ? unit : ADD(origin, MULTIPLY(scale, unit));
}

/* Its second parameter has become high - low. */
static variate uniform(fr_draw *draw, const variate *given)
{
    return moved_and_scaled(draw, given[0], given[1], unit_uniform(draw));
}

static variate normal(fr_draw *draw, const variate *given)
{
    return moved_and_scaled(draw, given[0], given[1], unit_normal(draw));
}

static variate lognormal(fr_draw *draw, const variate *given)
{
    return EXP(normal(draw, given));
}

static variate exponential(fr_draw *draw, const variate *given)
{
    return scaled(draw, given[0], unit_exponential(draw));
}

static variate standard_cauchy(fr_draw *draw, const variate *given)
{
    (void)given;
    return UNARY(TAN, MULTIPLY(NUMBER(PI), SUBTRACT(open_uniform(draw), NUMBER(0.5))));
}

static variate gumbel(fr_draw *draw, const variate *given)
{
    return SUBTRACT(given[0], MULTIPLY(given[1], LOG(unit_exponential(draw))));
}

static variate laplace(fr_draw *draw, const variate *given)
{
    variate side = SUBTRACT(MULTIPLY(NUMBER(2), open_uniform(draw)), NUMBER(1));
    variate unit = BINARY(COPYSIGN, UNARY(LOG1P, NEGATIVE(UNARY(ABS, side))), side);
    return moved_and_scaled(draw, given[0], given[1], unit);
}

static variate logistic(fr_draw *draw, const variate *given)
{
    variate chance = open_uniform(draw);
    return moved_and_scaled(draw, given[0], given[1],
                            LOG(DIVIDE(chance, SUBTRACT(NUMBER(1), chance))));
}

static variate rayleigh(fr_draw *draw, const variate *given)
{
    return scaled(draw, given[0], SQRT(MULTIPLY(NUMBER(2), unit_exponential(draw))));
}

static variate pareto(fr_draw *draw, const variate *given)
{
    return UNARY(EXPM1, DIVIDE(unit_exponential(draw), given[0]));
}

static variate power(fr_draw *draw, const variate *given)
{
    return BINARY(POW, open_uniform(draw), DIVIDE(NUMBER(1), given[0]));
}

static variate weibull(fr_draw *draw, const variate *given)
{
    variate drawn = BINARY(POW, unit_exponential(draw), DIVIDE(NUMBER(1), given[0]));
    return WHERE(BINARY(EQUAL, given[0], NUMBER(0)), NUMBER(0), drawn);
}

static variate triangular(fr_draw *draw, const variate *given)
{
    variate left = given[0], mode = given[1], right = given[2];
    variate rise = SUBTRACT(mode, left), fall = SUBTRACT(right, mode), span = SUBTRACT(right, left);
    if (!fr_check_variate_in(draw, rise, FR_DOMAIN_NOT_NEGATIVE, "mode - left") ||
        !fr_check_variate_in(draw, fall, FR_DOMAIN_NOT_NEGATIVE, "right - mode") ||
        !fr_check_variate_in(draw, span, FR_DOMAIN_POSITIVE, "right - left"))
        return NULL;
    variate below = MULTIPLY(unit_uniform(draw), span);
    return WHERE(BINARY(LESS_EQUAL, below, rise), ADD(left, SQRT(MULTIPLY(below, rise))),
                 SUBTRACT(right, SQRT(MULTIPLY(SUBTRACT(span, below), fall))));
}

/* By Michael, Schucany and Haas's choice between the two roots of a quadratic. */
static variate wald(fr_draw *draw, const variate *given)
{
    variate mean = given[0], one = NUMBER(1), two = NUMBER(2);
    variate excess =
        MULTIPLY(DIVIDE(mean, MULTIPLY(two, given[1])), UNARY(SQUARE, unit_normal(draw)));
    variate ratio = ADD(ADD(one, excess), SQRT(MULTIPLY(excess, ADD(excess, two))));
    variate is_lower = BINARY(LESS_EQUAL, MULTIPLY(unit_uniform(draw), ADD(one, ratio)), ratio);
    return MULTIPLY(mean, WHERE(is_lower, DIVIDE(one, ratio), ratio));
}

/* The trials up to the first success, where each fails with the chance e^-rate. */
static variate trials_at_rate(fr_draw *draw, variate rate)
{
    return as_counts(draw, ADD(NUMBER(1), UNARY(FLOOR, DIVIDE(unit_exponential(draw), rate))));
}

static variate geometric(fr_draw *draw, const variate *given)
{
    return trials_at_rate(draw, NEGATIVE(UNARY(LOG1P, NEGATIVE(given[0]))));
}

/* Kemp's mixture of geometric distributions. */
static variate logseries(fr_draw *draw, const variate *given)
{
    variate log_success = MULTIPLY(UNARY(LOG1P, NEGATIVE(given[0])), open_uniform(draw));
    return trials_at_rate(draw, UNARY(ABS, LOG(UNARY(ABS, UNARY(EXPM1, log_success)))));
}

/* ---- Made from samplers ---- */

/* Gamma(k) is Gamma(k + 1) * U^(1 / k). For k < 1 this gives the first, and the logarithm of the
 * second in *log_factor. That is NULL where no k is so small. */
static variate gamma_parts(fr_draw *draw, variate shape, variate *log_factor)
{
    if (fr_is_constant_within(shape, 1, INFINITY)) {
        variate drawn = fr_draw_sample(draw, FR_SAMPLE_GAMMA, shape, NULL, NULL);
        fr_reserve_words(draw->generator, draw->count); /* later draws do not depend on the shape */
        *log_factor = NULL;
        return drawn;
    }
    variate is_small = BINARY(LESS, shape, NUMBER(1));
    variate larger = ADD(shape, fr_draw_cast(draw, is_small, draw->real));
    variate drawn = fr_draw_sample(draw, FR_SAMPLE_GAMMA, larger, NULL, NULL);
    *log_factor = WHERE(is_small, DIVIDE(LOG(open_uniform(draw)), UNARY(ABS, shape)), NUMBER(0));
    return drawn;
}

static variate unit_gamma(fr_draw *draw, variate shape)
{
    variate log_factor, drawn = gamma_parts(draw, shape, &log_factor);
    return log_factor ? MULTIPLY(drawn, EXP(log_factor)) : drawn;
}

variate fr_log_gamma_variate(fr_draw *draw, variate shape)
{
    variate log_factor, drawn = gamma_parts(draw, shape, &log_factor);
    return log_factor ? ADD(LOG(drawn), log_factor) : LOG(drawn);
}

static variate scaled_gamma(fr_draw *draw, const variate *given)
{
    return scaled(draw, given[1], unit_gamma(draw, given[0]));
}

static variate beta(fr_draw *draw, const variate *given)
{
    bool may_underflow =
        !fr_is_constant_within(given[0], 1, 1e30) || !fr_is_constant_within(given[1], 1, 1e30);
    variate (*part)(fr_draw *, variate) = may_underflow ? fr_log_gamma_variate : unit_gamma;
    variate first = part(draw, given[0]);
    variate second = part(draw, given[1]);
    return may_underflow ? DIVIDE(NUMBER(1), ADD(NUMBER(1), EXP(SUBTRACT(second, first))))
                         : DIVIDE(first, ADD(first, second));
}

static variate halved(fr_draw *draw, variate x)
{
    return MULTIPLY(x, NUMBER(0.5));
}

static variate chisquare(fr_draw *draw, const variate *given)
{
    return MULTIPLY(NUMBER(2), unit_gamma(draw, halved(draw, given[0])));
}

static variate noncentral_chisquare(fr_draw *draw, const variate *given)
{
    variate freedom = given[0], shift = given[1];
    if (fr_is_constant_within(freedom, 1, INFINITY)) { /* one term can take all the shift */
        variate others = chisquare(draw, (variate[]){SUBTRACT(freedom, NUMBER(1))});
        return ADD(others, UNARY(SQUARE, ADD(unit_normal(draw), SQRT(shift))));
    }
    variate more = fr_draw_sample(draw, FR_SAMPLE_POISSON, halved(draw, shift), NULL, NULL);
    return MULTIPLY(NUMBER(2), unit_gamma(draw, ADD(halved(draw, freedom), more)));
}

static variate f_ratio(fr_draw *draw, variate numerator, const variate *given)
{
    return DIVIDE(MULTIPLY(numerator, given[1]), MULTIPLY(chisquare(draw, &given[1]), given[0]));
}

static variate central_f(fr_draw *draw, const variate *given)
{
    return f_ratio(draw, chisquare(draw, given), given);
}

static variate noncentral_f(fr_draw *draw, const variate *given)
{
    return f_ratio(draw, noncentral_chisquare(draw, (variate[]){given[0], given[2]}), given);
}

static variate standard_t(fr_draw *draw, const variate *given)
{
    variate unit = unit_normal(draw);
    return MULTIPLY(unit, SQRT(DIVIDE(given[0], chisquare(draw, given))));
}

/* Beyond some kappa the distribution is normal, and only narrows. */
static variate vonmises(fr_draw *draw, const variate *given)
{
    variate kappa = given[1], limit = NUMBER(ldexp(1, precision_of(draw) - 8));
    variate unit =
        fr_draw_sample(draw, FR_SAMPLE_VON_MISES, BINARY(MINIMUM, kappa, limit), NULL, NULL);
    variate narrowing = SQRT(DIVIDE(limit, BINARY(MAXIMUM, kappa, limit)));
    variate angle = ADD(given[0], scaled(draw, narrowing, unit)), turn = NUMBER(2 * PI);
    return SUBTRACT(angle, MULTIPLY(turn, UNARY(RINT, DIVIDE(angle, turn))));
}

static variate binomial(fr_draw *draw, const variate *given)
{
    if (fr_is_constant_within(given[0], 1, 1))
        return fr_draw_cast(draw, BINARY(LESS, unit_uniform(draw), given[1]), FR_INT64);
    return as_counts(
        draw, fr_draw_sample(draw, FR_SAMPLE_BINOMIAL, UNARY(FLOOR, given[0]), given[1], NULL));
}

static variate poisson(fr_draw *draw, const variate *given)
{
    return as_counts(draw, fr_draw_sample(draw, FR_SAMPLE_POISSON, given[0], NULL, NULL));
}

/* A Poisson variate whose mean is a gamma variate. */
static variate negative_binomial(fr_draw *draw, const variate *given)
{
    variate successes = given[0], odds = DIVIDE(SUBTRACT(NUMBER(1), given[1]), given[1]);
    variate reach = MULTIPLY(odds, ADD(successes, MULTIPLY(NUMBER(10), SQRT(successes))));
    if (!fr_check_variate_in(draw, reach, FR_DOMAIN_COUNT, "(n + 10 sqrt(n)) (1 - p) / p"))
        return NULL;
    return poisson(draw, (variate[]){MULTIPLY(unit_gamma(draw, successes), odds)});
}

static variate hypergeometric(fr_draw *draw, const variate *given)
{
    variate left_over = SUBTRACT(ADD(given[0], given[1]), given[2]);
    if (!fr_check_variate_in(draw, left_over, FR_DOMAIN_NOT_NEGATIVE, "ngood + nbad - nsample"))
        return NULL;
    return as_counts(draw,
                     fr_draw_sample(draw, FR_SAMPLE_HYPERGEOMETRIC, given[0], given[1], given[2]));
}

static variate zipf(fr_draw *draw, const variate *given)
{
    return as_counts(draw, fr_draw_sample(draw, FR_SAMPLE_ZIPF, given[0], NULL, NULL));
}

/* ---- The table, and the public functions ---- */

typedef struct parameter {
    const char *name;
    fr_domain domain;
} parameter;

typedef struct law {
    const char *name;
    variate (*formula)(fr_draw *draw, const variate *given); /* NULL if it fails the scope */
    parameter parameters[FR_MAX_DISTRIBUTION_ARITY + 1];     /* ends with a NULL name */
} law;

/* clang-format off */
#define IS(name, DOMAIN) {#name, FR_DOMAIN_##DOMAIN}
#define LOC_AND_SCALE {IS(loc, ANY), IS(scale, NOT_NEGATIVE)}

static const law laws[FR_DISTRIBUTION_COUNT] = {
    [FR_RANDOM_BETA] = {"beta", beta, {IS(a, POSITIVE), IS(b, POSITIVE)}},
    [FR_RANDOM_CHISQUARE] = {"chisquare", chisquare, {IS(df, POSITIVE)}},
    [FR_RANDOM_EXPONENTIAL] = {"exponential", exponential, {IS(scale, NOT_NEGATIVE)}},
    [FR_RANDOM_F] = {"f", central_f, {IS(dfnum, POSITIVE), IS(dfden, POSITIVE)}},
    [FR_RANDOM_GAMMA] = {"gamma", scaled_gamma, {IS(shape, NOT_NEGATIVE), IS(scale, NOT_NEGATIVE)}},
    [FR_RANDOM_GUMBEL] = {"gumbel", gumbel, LOC_AND_SCALE},
    [FR_RANDOM_LAPLACE] = {"laplace", laplace, LOC_AND_SCALE},
    [FR_RANDOM_LOGISTIC] = {"logistic", logistic, LOC_AND_SCALE},
    [FR_RANDOM_LOGNORMAL] = {"lognormal", lognormal, {IS(mean, ANY), IS(sigma, NOT_NEGATIVE)}},
    [FR_RANDOM_NONCENTRAL_CHISQUARE] = {"noncentral_chisquare", noncentral_chisquare,
                                        {IS(df, POSITIVE), IS(nonc, NOT_NEGATIVE)}},
    [FR_RANDOM_NONCENTRAL_F] = {"noncentral_f", noncentral_f,
                                {IS(dfnum, POSITIVE), IS(dfden, POSITIVE), IS(nonc, NOT_NEGATIVE)}},
    [FR_RANDOM_NORMAL] = {"normal", normal, LOC_AND_SCALE},
    [FR_RANDOM_PARETO] = {"pareto", pareto, {IS(a, POSITIVE)}},
    [FR_RANDOM_POWER] = {"power", power, {IS(a, POSITIVE)}},
    [FR_RANDOM_RAYLEIGH] = {"rayleigh", rayleigh, {IS(scale, NOT_NEGATIVE)}},
    [FR_RANDOM_STANDARD_CAUCHY] = {"standard_cauchy", standard_cauchy},
    [FR_RANDOM_STANDARD_T] = {"standard_t", standard_t, {IS(df, POSITIVE)}},
    [FR_RANDOM_TRIANGULAR] = {"triangular", triangular,
                              {IS(left, ANY), IS(mode, ANY), IS(right, ANY)}},
    [FR_RANDOM_UNIFORM] = {"uniform", uniform, {IS(low, ANY), IS(high, ANY)}},
    [FR_RANDOM_VONMISES] = {"vonmises", vonmises, {IS(mu, ANY), IS(kappa, NOT_NEGATIVE)}},
    [FR_RANDOM_WALD] = {"wald", wald, {IS(mean, POSITIVE), IS(scale, POSITIVE)}},
    [FR_RANDOM_WEIBULL] = {"weibull", weibull, {IS(a, NOT_NEGATIVE)}},
    [FR_RANDOM_BINOMIAL] = {"binomial", binomial, {IS(n, COUNT), IS(p, CHANCE)}},
    [FR_RANDOM_GEOMETRIC] = {"geometric", geometric, {IS(p, SOME_CHANCE)}},
    [FR_RANDOM_HYPERGEOMETRIC] = {"hypergeometric", hypergeometric,
                                  {IS(ngood, WHOLE), IS(nbad, WHOLE), IS(nsample, WHOLE)}},
    [FR_RANDOM_LOGSERIES] = {"logseries", logseries, {IS(p, NO_CERTAINTY)}},
    [FR_RANDOM_NEGATIVE_BINOMIAL] = {"negative_binomial", negative_binomial,
                                     {IS(n, POSITIVE), IS(p, SOME_CHANCE)}},
    [FR_RANDOM_POISSON] = {"poisson", poisson, {IS(lam, COUNT)}},
    [FR_RANDOM_ZIPF] = {"zipf", zipf, {IS(a, ABOVE_ONE)}},
};
/* clang-format on */

static const law *law_of(fr_distribution distribution)
{
    return (unsigned)distribution < FR_DISTRIBUTION_COUNT ? &laws[distribution] : NULL;
}

static int arity_of(const law *chosen)
{
    int arity = 0;
    while (chosen && chosen->parameters[arity].name)
        arity++;
    return arity;
}

const char *fr_distribution_name(fr_distribution distribution)
{
    return law_of(distribution) ? law_of(distribution)->name : NULL;
}

const char *fr_distribution_parameter(fr_distribution distribution, int index)
{
    const law *chosen = law_of(distribution);
    return index >= 0 && index < arity_of(chosen) ? chosen->parameters[index].name : NULL;
}

static fr_array *drawn_with_numbers(fr_draw *draw, const law *chosen, const double *numbers)
{
    variate given[FR_MAX_DISTRIBUTION_ARITY];
    for (int k = 0; chosen->parameters[k].name; k++) {
        parameter expected = chosen->parameters[k];
        double number = numbers[k];
        if (chosen->formula == uniform && k == 1) {
            expected = (parameter){"high - low", FR_DOMAIN_FINITE};
            number -= numbers[0];
        }
        if (!fr_check_number_in(draw->scope, number, expected.domain, expected.name))
            return NULL;
        given[k] = NUMBER(number);
    }
    return fr_draw_finish(draw, chosen->formula(draw, given));
}

/* high - low, in the bounds' own dtype if they are floats. */
static const fr_array *span_of(const fr_draw *draw, const fr_array *const *bounds)
{
    fr_scope *scope = draw->scope;
    fr_dtype dtype = fr_promote_arrays(bounds, 2);
    fr_apply_options options = {.dtype = fr_holds_fractions(dtype) ? NULL : &draw->real};
    unsigned traps = fr_scope_swap_traps(scope, 0);
    const fr_array *span =
        fr_apply(scope, FR_OP_SUBTRACT, (const fr_array *[]){bounds[1], bounds[0]}, &options);
    fr_scope_swap_traps(scope, traps);
    return fr_check_array_in(scope, span, FR_DOMAIN_FINITE, "high - low") ? span : NULL;
}

static fr_array *drawn_with_arrays(fr_draw *draw, const law *chosen, const fr_array *const *arrays)
{
    variate given[FR_MAX_DISTRIBUTION_ARITY];
    for (int k = 0; chosen->parameters[k].name; k++) {
        parameter expected = chosen->parameters[k];
        const fr_array *array =
            chosen->formula == uniform && k == 1 ? span_of(draw, arrays) : arrays[k];
        if (!fr_check_array_in(draw->scope, array, expected.domain, expected.name) ||
            !(given[k] = fr_draw_parameter(draw, array, draw->real)))
            return NULL;
    }
    return fr_draw_finish(draw, chosen->formula(draw, given));
}

static bool check_distribution(fr_scope *scope, fr_distribution distribution)
{
    return law_of(distribution) ||
           fr_refuse(scope, FR_ERROR_VALUE, "%d is not a distribution", (int)distribution);
}

fr_array *fr_random(fr_scope *scope, fr_generator *generator, fr_distribution distribution,
                    const fr_array *const *parameters, fr_dtype dtype, fr_dims shape)
{
    const law *chosen = law_of(distribution);
    if (!fr_enter(scope, chosen ? chosen->name : "random", parameters, arity_of(chosen)))
        return NULL;
    fr_draw draw;
    bool is_valid =
        check_distribution(scope, distribution) &&
        fr_draw_begin(&draw, scope, generator, parameters, arity_of(chosen), dtype, shape);
    return fr_leave(scope, is_valid ? drawn_with_arrays(&draw, chosen, parameters) : NULL);
}

fr_array *fr_random_with_numbers(fr_scope *scope, fr_generator *generator,
                                 fr_distribution distribution, const double *parameters,
                                 fr_dtype dtype, fr_dims shape)
{
    const law *chosen = law_of(distribution);
    if (!fr_enter(scope, chosen ? chosen->name : "random", NULL, 0))
        return NULL;
    fr_draw draw;
    bool is_valid =
        check_distribution(scope, distribution) &&
        (arity_of(chosen) == 0 || fr_check_pointer(scope, parameters, "the parameters")) &&
        fr_draw_begin(&draw, scope, generator, NULL, 0, dtype, shape);
    return fr_leave(scope, is_valid ? drawn_with_numbers(&draw, chosen, parameters) : NULL);
}

fr_array *fr_random_uniform(fr_scope *scope, fr_generator *generator, double low, double high,
                            fr_dtype dtype, fr_dims shape)
{
    return fr_random_with_numbers(scope, generator, FR_RANDOM_UNIFORM, (double[]){low, high}, dtype,
                                  shape);
}

fr_array *fr_random_normal(fr_scope *scope, fr_generator *generator, double mean, double deviation,
                           fr_dtype dtype, fr_dims shape)
{
    return fr_random_with_numbers(scope, generator, FR_RANDOM_NORMAL, (double[]){mean, deviation},
                                  dtype, shape);
}
