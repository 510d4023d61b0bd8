/* The samplers that may need several tries, over the lanes of elementwise/: vectors on the CPU, and
 * scalars on a GPU. PART_BYTES is the size of their floats.
 *
 * Each has plan_NAME(a, b, c), which works out what depends only on the parameters, and
 * try_NAME(&plan, bits), which makes one try. No try that gives a NaN is refused. */

#if PART_BYTES == 8
#define REAL float64
#define REAL_BITS 64
#else
#define REAL float32
#define REAL_BITS 32
#endif
#define MATH(name) LANE_JOIN(lane_##name##_, REAL)
#define EXACTLY(literal) LANE_SPLAT(REAL, LANE_JOIN(LANE_LITERAL_, REAL_BITS)(literal))
#define ANYWHERE(holds) LANE_ANY(LANE_JOIN(int, REAL_BITS), holds)

typedef LANE_TYPE(REAL) real;
typedef LANE_JOIN(lane_int, REAL_BITS) condition;

enum {
    /* The last try is taken as it is. Only parameters beyond a float's precision get that far. */
    MOST_TRIES = 256,
    LEAST_MEAN_FOR_RATIO = 24, /* below it, a count is quicker to find by adding up chances */
    LONGEST_SEARCH = 128,      /* such a count has less than 1e-40 of its chance beyond this */
    MOST_CELLS = 4
};

typedef struct random_bits {
    lane_uint64 first, second;
} random_bits;

typedef struct candidate {
    real value;
    condition is_refused;
} candidate;

/* The bits for one try at element `index`, which is below 2^48, of the draw at `position`. The
 * stream's own words come from counters whose last word is 0, so none of these is among them. */
LANE_FUNCTION random_bits bits_for_try(stored_uint64 key, stored_uint64 position, lane_uint64 index,
                                       int turn)
{
    lane_philox_block block = lane_philox_block_uint64(
        LANE_SPLAT(uint64, position), LANE_SPLAT(uint64, position >> 32), index,
        index >> 32 | LANE_SPLAT(uint64, (stored_uint64)(turn + 1) << 16), LANE_SPLAT(uint64, key));
    random_bits bits = {lane_join_halves_uint64(block.a, block.b),
                        lane_join_halves_uint64(block.c, block.d)};
    return bits;
}

/* Uniform in (0, 1), from the high bits: they fill a float in [1, 2), which is then moved down. */
LANE_FUNCTION real open_uniform(lane_uint64 word)
{
#if REAL_BITS == 64
    return MATH(of_bits)(word >> 12 | 0x3FF0000000000000U) - EXACTLY(0x1.fffffffffffffp-1);
#else
    return MATH(of_bits)((lane_uint32)(word >> 41) | 0x3F800000U) - EXACTLY(0x1.fffffep-1);
#endif
}

/* ---- Gamma: Marsaglia and Tsang's cubed normal, for a shape of at least 1 ---- */

typedef struct gamma_plan {
    real centre, spread;
} gamma_plan;

LANE_FUNCTION gamma_plan plan_gamma(real shape, real unused_b, real unused_c)
{
    (void)unused_b, (void)unused_c;
    real centre = shape - EXACTLY(0.33333333333333333);
    gamma_plan plan = {centre, 1 / MATH(sqrt)(9 * centre)};
    return plan;
}

LANE_FUNCTION candidate try_gamma(const gamma_plan *plan, random_bits bits)
{
    /* The radius takes 52 of the bits, the angle 44 and the test 32. */
    lane_uint64 for_angle = bits.second >> 20 << 20;
    lane_uint64 for_test = bits.first << 52 | bits.second << 44 >> 12;
    real normal = MATH(sqrt)(-2 * MATH(log)(open_uniform(bits.first))) *
                  MATH(cos)(EXACTLY(3.1415926535897932) * open_uniform(for_angle));
    condition is_negative = normal * plan->spread <= -1;
    real move = MATH(pick)(is_negative, EXACTLY(0.0), normal * plan->spread), root = 1 + move;
    real growth = move * (3 + move * (3 + move));
    real log_chance = normal * normal / 2 + plan->centre * (3 * MATH(log1p)(move) - growth);
    candidate found = {plan->centre * (root * root * root),
                       is_negative | (open_uniform(for_test) > MATH(exp)(log_chance))};
    return found;
}

/* ---- Zipf: Devroye's whole part of a Pareto variate, here cut off where int64 ends ---- */

typedef struct zipf_plan {
    real excess, reach, least_weight;
} zipf_plan;

LANE_FUNCTION zipf_plan plan_zipf(real exponent, real unused_b, real unused_c)
{
    (void)unused_b, (void)unused_c;
    real excess = exponent - 1, log_2 = EXACTLY(0.69314718055994531);
    zipf_plan plan = {excess, -MATH(expm1)(-excess * 63 * log_2), -MATH(expm1)(-excess * log_2)};
    return plan;
}

LANE_FUNCTION candidate try_zipf(const zipf_plan *plan, random_bits bits)
{
    real log_survival = MATH(log1p)(-plan->reach * open_uniform(bits.first));
    real count = MATH(floor)(MATH(exp)(-log_survival / plan->excess));
    real weight = -count * MATH(expm1)(-plan->excess * MATH(log1p)(1 / count));
    candidate found = {count, (open_uniform(bits.second) * weight > plan->least_weight) |
                                  (count >= EXACTLY(0x1p63))};
    return found;
}

/* ---- Von Mises about 0: Best and Fisher's wrapped Cauchy, in a form that holds at kappa = 0 ----
 */

typedef struct von_mises_plan {
    real kappa, narrowing, least_gap;
} von_mises_plan;

LANE_FUNCTION von_mises_plan plan_von_mises(real kappa, real unused_b, real unused_c)
{
    (void)unused_b, (void)unused_c;
    real root = 1 + MATH(sqrt)(1 + 4 * kappa * kappa), scale = root + MATH(sqrt)(2 * root);
    real rho = 2 * kappa / scale;
    von_mises_plan plan = {kappa, (1 - rho) / (1 + rho), (1 - rho) * (1 - rho) * scale / 4};
    return plan;
}

LANE_FUNCTION candidate try_von_mises(const von_mises_plan *plan, random_bits bits)
{
    real turn = open_uniform(bits.first) - EXACTLY(0.5);
    real slope = plan->narrowing * MATH(tan)(EXACTLY(3.1415926535897932) * turn);
    real gap = plan->least_gap + 2 * plan->kappa * (slope * slope / (1 + slope * slope));
    candidate found = {2 * MATH(atan)(slope), open_uniform(bits.second) > gap * MATH(exp)(1 - gap)};
    return found;
}

/* ---- Counts ----
 *
 * The chance of k is in proportion to odds^k over the factorials of some cells of a table. Cells 0
 * and 3 rise with k, and cells 1 and 2 fall. A Poisson count has one cell, k; a binomial count also
 * has n - k; a hypergeometric one has all four. */

typedef struct count_plan {
    real mean, variance, mode, most, odds;
    real cells[MOST_CELLS];                              /* at k = 0 */
    real origin, direction;                              /* the result is origin + direction * k */
    real chance_of_none;                                 /* for a small mean */
    real width, slope, tails, inverse_peaks[MOST_CELLS]; /* for a large one */
} count_plan;

#define CELL_RISES(cell) ((cell) == 0 || (cell) == 3)

/* What log((x - 1)!) has beyond Stirling's leading terms, from 1 / x. */
LANE_FUNCTION real stirling_tail(real inverse)
{
    real square = inverse * inverse;
    real rest = EXACTLY(7.9365079365079365e-4) - square * EXACTLY(5.9523809523809524e-4);
    return inverse * (EXACTLY(8.3333333333333333e-2) -
                      square * (EXACTLY(2.7777777777777778e-3) - square * rest));
}

/* log((bottom + gap)! / bottom!), to 1e-9, by Stirling's series four steps further up. */
LANE_FUNCTION real log_factorial_ratio(real bottom, real gap)
{
    real top = bottom + gap, x = top + 5, y = bottom + 5;
    real steps = (top + 1) * (top + 2) / ((bottom + 1) * (bottom + 2)) *
                 ((top + 3) * (top + 4) / ((bottom + 3) * (bottom + 4)));
    return (x - EXACTLY(0.5)) * MATH(log1p)(gap / y) + gap * (MATH(log)(y) - 1) +
           stirling_tail(1 / x) - stirling_tail(1 / y) - MATH(log)(steps);
}

LANE_FUNCTION condition has_small_mean(const count_plan *plan)
{
    return plan->mean < LANE_SPLAT(REAL, LEAST_MEAN_FOR_RATIO);
}

/* One more than a cell holds at the mode. */
LANE_FUNCTION real peak_of(const count_plan *plan, int cell)
{
    return plan->cells[cell] + (CELL_RISES(cell) ? plan->mode : -plan->mode) + 1;
}

LANE_FUNCTION void plan_ratio_of_uniforms(count_plan *plan, int cells)
{
    real odds = plan->odds;
    plan->width = plan->slope = plan->tails = EXACTLY(0.0);
    for (int cell = 0; cell < cells; cell++)
        plan->inverse_peaks[cell] = EXACTLY(0.0);
    if (!ANYWHERE(LANE_NOT(has_small_mean(plan))))
        return;
    /* Stadlober's bounds: 2 sqrt(2 / e), and 3 - 2 sqrt(3 / e). */
    plan->width = EXACTLY(1.7155277699214135) * MATH(sqrt)(plan->variance + EXACTLY(0.5)) +
                  EXACTLY(0.8989161620588988);
    UNROLL_BY(4)
    for (int cell = 0; cell < cells; cell++) {
        real peak = peak_of(plan, cell);
        plan->inverse_peaks[cell] = 1 / peak;
        plan->tails += stirling_tail(plan->inverse_peaks[cell]);
        odds = CELL_RISES(cell) ? odds / peak : odds * peak;
    }
    plan->slope = MATH(log)(odds);
}

/* Every cell expects at least the mean, so Stirling's series serves wherever the chance matters. */
LANE_FUNCTION candidate try_ratio_of_uniforms(const count_plan *plan, int cells, random_bits bits)
{
    real height = open_uniform(bits.first), across = open_uniform(bits.second) - EXACTLY(0.5);
    real count = MATH(floor)(plan->mean + EXACTLY(0.5) + plan->width * across / height);
    condition is_outside = (count < 0) | (count > plan->most);
    real gap = MATH(pick)(is_outside, EXACTLY(0.0), count - plan->mode);
    real log_weight = gap * plan->slope + plan->tails;
    UNROLL_BY(4)
    for (int cell = 0; cell < cells; cell++) {
        real change = CELL_RISES(cell) ? gap : -gap, x = peak_of(plan, cell) + change;
        real leading = (x - EXACTLY(0.5)) * MATH(log1p)(change * plan->inverse_peaks[cell]);
        log_weight -= leading - change + stirling_tail(1 / x);
    }
    candidate found = {count, is_outside | (height * height > MATH(exp)(log_weight))};
    return found;
}

/* Take the chances of 0, 1, 2, ... from `rest` until nothing is left. Rounding may leave some. */
LANE_FUNCTION candidate try_inversion(const count_plan *plan, int cells, real rest)
{
    real count = EXACTLY(0.0), k = EXACTLY(0.0), chance = plan->chance_of_none;
    rest -= chance;
    for (int turn = 0; turn < LONGEST_SEARCH && ANYWHERE(rest > 0); turn++) {
        real above = plan->odds, below = k + 1;
        if (cells > 1)
            above *= plan->cells[1] - k;
        if (cells > 2) {
            above *= plan->cells[2] - k;
            below *= plan->cells[3] + k + 1;
        }
        k += 1;
        count = MATH(pick)(rest > 0, k, count);
        chance *= above / below;
        rest -= chance;
    }
    candidate found = {count, rest > 0};
    return found;
}

LANE_FUNCTION candidate try_count(const count_plan *plan, int cells, random_bits bits)
{
    condition is_small = has_small_mean(plan);
    candidate found = {EXACTLY(0.0), is_small};
    if (ANYWHERE(LANE_NOT(is_small)))
        found = try_ratio_of_uniforms(plan, cells, bits);
    if (ANYWHERE(is_small)) {
        real rest = MATH(pick)(is_small, open_uniform(bits.first), -MATH(infinity)());
        candidate near = try_inversion(plan, cells, rest);
        found.value = MATH(pick)(is_small, near.value, found.value);
        found.is_refused = near.is_refused | (found.is_refused & LANE_NOT(is_small));
    }
    found.value = plan->origin + plan->direction * found.value;
    return found;
}

typedef count_plan poisson_plan, binomial_plan, hypergeometric_plan;

LANE_FUNCTION count_plan plan_poisson(real mean, real unused_b, real unused_c)
{
    (void)unused_b, (void)unused_c;
    count_plan plan;
    plan.mean = plan.variance = plan.odds = mean;
    plan.mode = MATH(floor)(mean);
    plan.most = MATH(infinity)();
    plan.cells[0] = plan.origin = EXACTLY(0.0);
    plan.direction = EXACTLY(1.0);
    plan.chance_of_none = MATH(exp)(-mean);
    plan_ratio_of_uniforms(&plan, 1);
    return plan;
}

/* Counts the rarer outcome. */
LANE_FUNCTION count_plan plan_binomial(real trials, real chance, real unused_c)
{
    (void)unused_c;
    condition counts_failures = chance > EXACTLY(0.5);
    real rare = MATH(pick)(counts_failures, 1 - chance, chance);
    count_plan plan;
    plan.mean = trials * rare;
    plan.variance = plan.mean * (1 - rare);
    plan.mode = MATH(floor)((trials + 1) * rare);
    plan.most = plan.cells[1] = trials;
    plan.odds = rare / (1 - rare);
    plan.cells[0] = EXACTLY(0.0);
    plan.origin = MATH(pick)(counts_failures, trials, EXACTLY(0.0));
    plan.direction = MATH(pick)(counts_failures, EXACTLY(-1.0), EXACTLY(1.0));
    plan.chance_of_none = MATH(exp)(trials * MATH(log1p)(-rare));
    plan_ratio_of_uniforms(&plan, 2);
    return plan;
}

/* Counts the rarer kind in the smaller of the sample and the rest. */
LANE_FUNCTION count_plan plan_hypergeometric(real good, real bad, real sample)
{
    real total = good + bad;
    real few = MATH(minimum)(good, bad), taken = MATH(minimum)(sample, total - sample);
    real share = few / MATH(maximum)(total, EXACTLY(1.0)), spare = total - few - taken;
    count_plan plan;
    plan.mean = taken * share;
    plan.variance =
        plan.mean * (1 - share) * (total - taken) / MATH(maximum)(total - 1, EXACTLY(1.0));
    plan.mode = MATH(floor)((taken + 1) * (few + 1) / (total + 2));
    plan.most = MATH(minimum)(few, taken);
    plan.odds = EXACTLY(1.0);
    plan.cells[0] = EXACTLY(0.0);
    plan.cells[1] = few;
    plan.cells[2] = taken;
    plan.cells[3] = spare;

    condition counts_bad = good > bad, counts_rest = taken < sample;
    real origin = MATH(pick)(counts_bad, taken, EXACTLY(0.0));
    real direction = MATH(pick)(counts_bad, EXACTLY(-1.0), EXACTLY(1.0));
    plan.origin = MATH(pick)(counts_rest, good - origin, origin);
    plan.direction = MATH(pick)(counts_rest, -direction, direction);
    plan.chance_of_none = EXACTLY(0.0);
    if (ANYWHERE(has_small_mean(&plan)))
        plan.chance_of_none = MATH(exp)(log_factorial_ratio(spare, plan.most) -
                                        log_factorial_ratio(total - plan.most, plan.most));
    plan_ratio_of_uniforms(&plan, 4);
    return plan;
}

LANE_FUNCTION candidate try_poisson(const count_plan *plan, random_bits bits)
{
    return try_count(plan, 1, bits);
}

LANE_FUNCTION candidate try_binomial(const count_plan *plan, random_bits bits)
{
    return try_count(plan, 2, bits);
}

LANE_FUNCTION candidate try_hypergeometric(const count_plan *plan, random_bits bits)
{
    return try_count(plan, 4, bits);
}
