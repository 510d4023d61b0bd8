/* Moving a group of lines to a block and back. Rows are transposed in registers, columns already
 * lie as lanes do, and any other group goes a number at a time. */

/* A group's lines in the source or the target. */
typedef struct group_view {
    real_number *array;
    int parts;     /* of a point: 1 or 2 */
    int64_t reals; /* in a line */
    int64_t inner;
    int64_t first_line;
    int count;
} group_view;

static group_view view_of(const fr_block_plan *plan, const void *array, int64_t inner,
                          bool is_signal, int64_t first_line, int count)
{
    bool is_real = fr_transform_is_real(plan->kind);
    int parts = is_real && is_signal ? 1 : 2;
    int64_t points = is_real && !is_signal ? plan->length / 2 + 1 : plan->length;
    return (group_view){(real_number *)array, parts, parts * points, inner, first_line, count};
}

LANE_FUNCTION real_number *start_of_line(const group_view *view, int lane)
{
    int64_t line = view->first_line + lane;
    int64_t column = view->inner == 1 ? 0 : line < view->inner ? line : line % view->inner;
    return view->array + (line - column) * view->reals + column * view->parts;
}

LANE_FUNCTION bool is_columns(const group_view *view)
{
    return view->inner > 1 && view->first_line % view->inner + view->count <= view->inner;
}

/* A transpose takes as long for one row as for all. */
LANE_FUNCTION bool is_rows(const group_view *view)
{
    return view->inner == 1 && view->count > LANE_COUNT / 8;
}

/* ---- Loading ---- */

/* Idle lanes repeat the last row. */
LANE_FUNCTION void load_square(real_lanes *to, const real_number *from, int64_t pitch, int rows,
                               int64_t columns)
{
    real_lanes square[LANE_COUNT];
    LANE_UNROLLED
    for (int k = 0; k < LANE_COUNT; k++) {
        square[k] = OP(load)(from, lane_below(columns));
        from += k + 1 < rows ? pitch : 0;
        __asm__("" : "+r"(from)); /* or the compiler keeps an address for every row */
    }
    OP(transpose_vectors)(square);
    LANE_UNROLLED
    for (int k = 0; k < LANE_COUNT; k++)
        to[k] = square[k];
}

static void load_rows(real_lanes *block, const group_view *view)
{
    const real_number *from = start_of_line(view, 0);
    const int64_t reals = view->reals;
    int64_t i = 0;
    if (view->count == LANE_COUNT)
        for (; i + LANE_COUNT <= reals; i += LANE_COUNT)
            load_square(block + i, from + i, reals, LANE_COUNT, LANE_COUNT);
    for (; i < reals; i += LANE_COUNT)
        load_square(block + i, from + i, reals, view->count, reals - i);
}

/* `groups` groups of `count` columns, a row of them all at a time. Blocks are `pitch` apart. */
LANE_FUNCTION void load_columns(real_lanes *blocks, int64_t pitch, const group_view *view,
                                int count, int groups)
{
    const real_number *from = start_of_line(view, 0);
    const int64_t reals = view->reals, inner = view->inner;
    if (view->parts == 1) {
        for (int64_t i = 0; i < reals; i++)
            for (int64_t g = 0; g < groups; g++)
                blocks[g * pitch + i] =
                    OP(load)(from + i * inner + g * LANE_COUNT, lane_below(count));
        return;
    }
    for (int64_t i = 0; i < reals; i += 2) {
        for (int64_t g = 0; g < groups; g++) {
            complex_lanes z = load_complex(from + i * inner + 2 * g * LANE_COUNT, count);
            blocks[g * pitch + i] = z.re;
            blocks[g * pitch + i + 1] = z.im;
        }
    }
}

/* Where real number i of a line is, from the line's start. */
LANE_FUNCTION int64_t offset_in_line(const group_view *view, int64_t i)
{
    int64_t part = i & (view->parts - 1);
    return (i - part) * view->inner + part;
}

static void load_one_by_one(real_lanes *block, group_view view)
{
    const real_number *first = start_of_line(&view, 0);
    for (int64_t i = 0; i < view.reals; i++)
        block[i] = SPREAD(first[offset_in_line(&view, i)]);
    for (int lane = 1; lane < view.count; lane++) {
        const real_number *from = start_of_line(&view, lane);
        for (int64_t i = 0; i < view.reals; i++)
            block[i][lane] = from[offset_in_line(&view, i)];
    }
}

static void load_group(real_lanes *block, const group_view *view)
{
    if (is_rows(view))
        load_rows(block, view);
    else if (!is_columns(view))
        load_one_by_one(block, *view);
    else if (view->count == LANE_COUNT)
        load_columns(block, 0, view, LANE_COUNT, 1);
    else
        load_columns(block, 0, view, view->count, 1);
}

/* ---- Storing ---- */

/* A transformed block, and what is still to be done to it. */
typedef struct results {
    const real_lanes *block;
    const int32_t *places;
    real_number scale;
    const complex_number *group_twiddles;
    const complex_lanes *lane_twiddles;
} results;

/* The result's real numbers i and i + 1. */
LANE_FUNCTION complex_lanes result_pair(const results *from, int64_t i, bool is_twiddled)
{
    complex_lanes z = complex_of(from->block[from->places[i]], from->block[from->places[i + 1]]);
    if (!is_twiddled)
        return scaled(z, from->scale);
    return times(z, times(from->lane_twiddles[i / 2], in_all_lanes(from->group_twiddles[i / 2])));
}

LANE_FUNCTION void store_square(real_number *to, int64_t pitch, const results *from, int64_t first,
                                int rows, int64_t columns, bool is_twiddled)
{
    real_lanes square[LANE_COUNT];
    LANE_UNROLLED
    for (int k = 0; k < LANE_COUNT; k += 2) {
        complex_lanes z = result_pair(from, first + (k < columns ? k : 0), is_twiddled);
        square[k] = z.re;
        square[k + 1] = z.im;
    }
    OP(transpose_vectors)(square);
    LANE_UNROLLED
    for (int k = 0; k < LANE_COUNT; k++) {
        if (k < rows)
            OP(store)(to, square[k], lane_below(columns));
        to += pitch;
        __asm__("" : "+r"(to));
    }
}

LANE_FUNCTION void store_rows(const group_view *view, results from, bool is_twiddled)
{
    real_number *to = start_of_line(view, 0);
    const int64_t reals = view->reals;
    const int count = view->count;
    int64_t i = 0;
    for (; i + LANE_COUNT <= reals; i += LANE_COUNT)
        store_square(to + i, reals, &from, i, count, LANE_COUNT, is_twiddled);
    if (i < reals)
        store_square(to + i, reals, &from, i, count, reals - i, is_twiddled);
}

LANE_FUNCTION void store_columns(const group_view *view, results from, int64_t pitch, int count,
                                 int groups)
{
    real_number *to = start_of_line(view, 0);
    const real_lanes *blocks = from.block;
    const int64_t reals = view->reals, inner = view->inner;
    if (view->parts == 1) {
        for (int64_t i = 0; i < reals; i++)
            for (int64_t g = 0; g < groups; g++)
                OP(store)
        (to + i * inner + g * LANE_COUNT, blocks[g * pitch + from.places[i]] * from.scale,
         lane_below(count));
        return;
    }
    for (int64_t i = 0; i < reals; i += 2) {
        for (int64_t g = 0; g < groups; g++) {
            from.block = blocks + g * pitch;
            store_complex(to + i * inner + 2 * g * LANE_COUNT, result_pair(&from, i, false), count);
        }
    }
}

static void store_one_by_one(group_view view, results from)
{
    for (int lane = 0; lane < view.count; lane++) {
        real_number *to = start_of_line(&view, lane);
        for (int64_t i = 0; i < view.reals; i++)
            to[offset_in_line(&view, i)] = from.block[from.places[i]][lane] * from.scale;
    }
}

static void store_group(const group_view *view, results from)
{
    if (from.lane_twiddles)
        store_rows(view, from, true);
    else if (is_rows(view))
        store_rows(view, from, false);
    else if (!is_columns(view))
        store_one_by_one(*view, from);
    else if (view->count == LANE_COUNT)
        store_columns(view, from, 0, LANE_COUNT, 1);
    else
        store_columns(view, from, 0, view->count, 1);
}

static int transform_groups(const fr_sweep *sweep, int64_t group, int most, void *memory)
{
    const fr_block_plan *plan = sweep->plan;
    int64_t groups_in_run = fr_divide_up(sweep->run, LANE_COUNT);
    int64_t place_in_run = group % groups_in_run * LANE_COUNT, left = sweep->run - place_in_run;
    int64_t first = group / groups_in_run * sweep->run + place_in_run;
    int count = (int)fr_smaller(left, LANE_COUNT);
    int groups = (int)fr_larger(fr_smaller(most, left / LANE_COUNT), 1);
    bool is_inverse = fr_transform_is_inverse(plan->kind);
    group_view source =
        view_of(plan, sweep->source, sweep->source_inner, !is_inverse, first, count);
    group_view target = view_of(plan, sweep->target, sweep->target_inner, is_inverse, first, count);
    real_lanes *blocks = memory;
    int64_t pitch = 2 * fr_block_points(plan->points, LANE_COUNT);

    if (groups > 1)
        load_columns(blocks, pitch, &source, LANE_COUNT, groups);
    else
        load_group(blocks, &source);
    results transformed = {blocks, plan->places, (real_number)sweep->scale, NULL,
                           sweep->lane_twiddles};
    bool stores_together = groups > 1 && target.inner > 1;
    for (int g = 0; g < groups; g++) {
        transform_block(plan, blocks + g * pitch);
        if (stores_together)
            continue;
        transformed.block = blocks + g * pitch;
        if (sweep->group_twiddles)
            transformed.group_twiddles =
                (const complex_number *)sweep->group_twiddles + (group + g) * plan->points;
        store_group(&target, transformed);
        target.first_line += LANE_COUNT;
    }
    if (stores_together)
        store_columns(&target, transformed, pitch, LANE_COUNT, groups);
    return groups;
}
