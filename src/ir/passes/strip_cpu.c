/* On a CPU, a main loop takes whole vectors, and the lanes that it leaves are peeled off into one
 * under masks. So are those at the edges of a roll or a padded array. */
#include "ir/passes/strip.h"

/* Sizes of a LANES region, by its weight. */
enum {
    SMALL_BODY = 16,
    LARGE_BODY = 96, /* more is not worth the compile time of a second version */
    HUGE_BODY = 300  /* nor is more than this worth a second copy */
};

static bool contains(const fr_stripper *s, fr_ir_code code)
{
    return fr_ir_contains(s->pass.in, s->lanes, code);
}

/* With a copy for each vector of partial results, those stay in registers. Elsewhere, copies
 * overlap chains of dependent steps that are too long for the processor to see past. */
static int choose_copies(const fr_stripper *s)
{
    int weight = fr_lanes_weight(s), partials = fr_partial_count(s->pass.in);
    if (fr_ir_lanes_branch(s->pass.in, s->lanes))
        return 1;
    if (contains(s, FR_IR_ACCUMULATE))
        return weight * partials <= LARGE_BODY ? partials : 1;
    if (contains(s, FR_IR_ASSIGN) && contains(s, FR_IR_LOOP) && weight < SMALL_BODY)
        return 4;
    return weight >= SMALL_BODY && weight <= HUGE_BODY ? 2 : 1;
}

/* Only aligned stores can stream. If the region has such stores and may cut its lanes anywhere,
 * gives the lane from `first` on where the first of them reaches a cache line; otherwise 0. */
static fr_ir_id first_aligned_lane(fr_stripper *s, fr_ir_id first)
{
    fr_builder *b = &s->pass.out;
    const fr_ir *ir = s->pass.in;
    const fr_ir_instruction *store = fr_ir_at(ir, s->lanes), *end = fr_ir_at(ir, store->end);
    while (store < end && !(store->flags & FR_IR_STREAMING))
        store++;
    if (store == end || store->operands[2] || contains(s, FR_IR_ACCUMULATE))
        return 0;
    fr_ir_id base = fr_ir_at(ir, store->operands[0])->operands[0];
    if (base > s->lanes)
        return 0;
    fr_ir_id offset = FR_INDEX(b, ADD, s->pass.renamed[base], first);
    fr_ir_id before = FR_BUILD(b, TO_ALIGNMENT, .memory = store->memory, .operands = {offset});
    return FR_INDEX(b, MINIMUM, FR_INDEX(b, ADD, first, before), s->end);
}

/* The main loop takes the interior, which is within the lanes from `first` up to `end`. One masked
 * version of the body serves both before and after it. */
static void strip_between_edges(fr_stripper *s, fr_ir_id first, fr_ir_id end, int copies)
{
    fr_builder *b = &s->pass.out;
    fr_ir_id next = FR_BUILD(b, VARIABLE, .operands = {s->begin}), zero = fr_build_index(b, 0);
    fr_ir_id is_head = FR_INDEX(b, EQUAL, fr_build_loop(b, zero, fr_build_index(b, 2), 1, 1), zero);
    fr_ir_id last = s->end, stop = FR_INDEX(b, WHERE, is_head, first, last);
    fr_strip_masked(s, FR_BUILD(b, READ, .operands = {next}), stop,
                    contains(s, FR_IR_ACCUMULATE) ? copies : 1);
    s->is_interior = true, s->end = end;
    FR_BUILD(b, ASSIGN, .operands = {next, fr_strip_whole(s, stop, copies)});
    s->is_interior = false, s->end = last;
    fr_build_end(b);
}

static bool has_usual_windows(const fr_stripper *s)
{
    for (fr_ir_id id = s->lanes; id < fr_ir_at(s->pass.in, s->lanes)->end; id++)
        if (fr_is_window_on_lanes(s, id, FR_IR_USUAL))
            return true;
    return false;
}

/* Where all the USUAL windows hold, the body needs neither them nor their siblings. */
static void strip_within_windows(fr_stripper *s, int copies)
{
    fr_builder *b = &s->pass.out;
    fr_ir_id first = s->begin, end = s->end;
    for (fr_ir_id id = s->lanes; id < fr_ir_at(s->pass.in, s->lanes)->end; id++) {
        if (!fr_is_window_on_lanes(s, id, FR_IR_USUAL))
            continue;
        fr_ir_instruction window = fr_renamed(&s->pass, id);
        first = FR_INDEX(b, MAXIMUM, first, window.operands[0]);
        end = FR_INDEX(b, MINIMUM, end, window.operands[1]);
    }
    fr_ir_id start = first_aligned_lane(s, first);
    if (!start) { /* at a whole trip, which keeps each lane to its partial result */
        int trip = b->ir.lane_count * (contains(s, FR_IR_ACCUMULATE) ? copies : 1);
        fr_ir_id head =
            FR_INDEX(b, ADD, FR_INDEX(b, SUBTRACT, first, s->begin), fr_build_index(b, trip - 1));
        head = FR_INDEX(b, FLOOR_DIVIDE, head, fr_build_index(b, trip));
        start = FR_INDEX(b, MINIMUM, fr_build_scaled(b, head, trip, s->begin), s->end);
    }
    strip_between_edges(s, start, end, copies);
}

/* The lanes from `first` on, which one trip can take. As a loop it would look hot to the compiler,
 * which would then spare it registers that the main loop needs. */
static void strip_last_trip(fr_stripper *s, fr_ir_id first, int copies)
{
    fr_builder *b = &s->pass.out;
    FR_BUILD(b, IF, .operands = {FR_INDEX(b, LESS, first, s->end)});
    fr_strip_body(s, first, s->end, copies);
    fr_build_end(b);
}

void fr_strip_for_cpu(fr_stripper *s)
{
    const fr_ir *built = &s->pass.out.ir;
    int64_t bound = fr_ir_at(s->pass.in, s->lanes)->immediate;
    int copies = choose_copies(s);
    fr_ir_id aligned;
    if (built->lane_count == 1) {
        fr_strip_whole(s, s->begin, 1);
    } else if (fr_ir_integer_or(built, s->begin, -1) == 0 &&
               fr_ir_integer_or(built, s->end, -1) == built->lane_count) {
        fr_strip_body(s, s->begin, 0, 1);
    } else if (bound > 0 && bound <= built->lane_count) {
        strip_last_trip(s, s->begin, 1);
    } else if (has_usual_windows(s)) {
        strip_within_windows(s, copies);
    } else if (fr_lanes_weight(s) > LARGE_BODY) {
        fr_strip_masked(s, s->begin, s->end, copies);
    } else if ((aligned = first_aligned_lane(s, s->begin))) {
        strip_between_edges(s, aligned, s->end, copies);
    } else if (copies == 1 || contains(s, FR_IR_ACCUMULATE)) {
        strip_last_trip(s, fr_strip_whole(s, s->begin, copies), copies);
    } else {
        fr_ir_id rest = fr_strip_whole(s, s->begin, copies);
        /* Each vector that is left over would go through an inner loop on its own. */
        fr_strip_masked(s, copies > 2 ? fr_strip_whole(s, rest, 2) : rest, s->end, 1);
    }
}
