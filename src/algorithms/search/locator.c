#include "algorithms/search/locator.h"

#include "algorithms/host.h"
#include "algorithms/sort/word_sort.h"
#include "core/arithmetic.h"
#include "core/inlining.h"
#include "host/loops.h"

#include <math.h>
#include <string.h>

enum {
    CELLS_PER_KNOT = 2,       /* so that rounding never puts two evenly spaced knots in one cell */
    MOST_CELLS_PER_KNOT = 16, /* for uneven knots, where there are look-ups enough... */
    MOST_CACHED_CELLS = 1 << 14, /* ...and the guide still fits a cache */
    PROBES_PER_KNOT = 8,         /* that take as long as making the guide does */
    FEWEST_GUESSED_KNOTS = 64,
    GUESSED_WINDOW = 3,
    FEWEST_GUIDED_KNOTS = 8,
    MOST_GUIDED_KNOTS = 1 << 28
};

static int64_t stride_of(const fr_operand *operand)
{
    return operand->rank == 1 ? operand->strides[0] : 1;
}

static bool holds_packed_doubles(const fr_operand *operand)
{
    return operand->dtype == FR_FLOAT64 && stride_of(operand) == 1;
}

const double *fr_doubles_of(const fr_operand *operand, int64_t first, int64_t count, double *room)
{
    int64_t size = (int64_t)fr_dtype_size(operand->dtype), stride = stride_of(operand);
    const char *elements = (const char *)fr_host_address(operand->buffer) + first * stride * size;
    if (holds_packed_doubles(operand))
        return (const double *)elements;
    fr_loop widen = fr_cast_loop(operand->dtype, FR_FLOAT64);
    fr_pace pace = {0};
    for (int64_t done = 0; done < count; done += FR_LOCATED_AT_ONCE) {
        double packed[FR_LOCATED_AT_ONCE];
        int64_t some = fr_smaller(FR_LOCATED_AT_ONCE, count - done);
        const void *source = elements + done * stride * size;
        if (stride != 1) {
            fr_copy_strided(packed, 1, source, stride, (size_t)size, some);
            source = packed;
        }
        widen(room + done, &source, 0, some);
        fr_poll_at_pace(&pace, some);
    }
    return room;
}

const double *fr_carve_doubles(fr_carver *carver, const fr_operand *operand)
{
    if (holds_packed_doubles(operand))
        return operand->buffer.handle ? fr_host_address(operand->buffer) : NULL;
    int64_t count = fr_operand_count(operand);
    fr_buffer room = fr_carve(carver, count, sizeof(double));
    return room.handle ? fr_doubles_of(operand, 0, count, fr_host_address(room)) : NULL;
}

/* It never falls as `value` rises, which is all that makes the guide exact. */
static inline int32_t cell_of(const fr_locator *locator, double value)
{
    double cell = (value - locator->origin) * locator->cells_per_unit;
    cell = cell < locator->last_cell ? cell : locator->last_cell;
    return (int32_t)(cell > 0 ? cell : 0);
}

static void make_guide(fr_locator *locator, int32_t *guide, int64_t cells)
{
    int64_t length = locator->window;
    locator->origin = locator->knots[0];
    locator->last_cell = (double)(cells - 1);
    locator->cells_per_unit = (double)cells / (locator->knots[length - 1] - locator->origin);
    if (!(locator->cells_per_unit > 0) || isinf(locator->cells_per_unit))
        return;
    fr_pace pace = {0};
    int64_t fullest = 0, before = 0;
    memset(guide, 0, (size_t)cells * sizeof *guide);
    for (int64_t i = 0; i < length; i++) {
        fr_poll_at_pace(&pace, 1);
        fullest = fr_larger(fullest, ++guide[cell_of(locator, locator->knots[i])]);
    }
    for (int64_t cell = 0; cell < cells; cell++) {
        fr_poll_at_pace(&pace, 1);
        int64_t own = guide[cell];
        guide[cell] = (int32_t)fr_smaller(before, length - fullest);
        before += own;
    }
    locator->guide = guide;
    locator->window = fullest;
}

fr_locator fr_carve_locator(fr_carver *carver, const double *knots, int64_t length,
                            int64_t look_ups)
{
    fr_locator locator = {knots, length};
    if (length < FEWEST_GUIDED_KNOTS || length > MOST_GUIDED_KNOTS ||
        look_ups * fr_bit_length((uint64_t)length) < PROBES_PER_KNOT * length)
        return locator;
    int64_t cells = fr_smaller(look_ups / PROBES_PER_KNOT, MOST_CELLS_PER_KNOT * length);
    cells = fr_larger(fr_smaller(cells, MOST_CACHED_CELLS), CELLS_PER_KNOT * length);
    fr_buffer guide = fr_carve(carver, cells, sizeof(int32_t));
    if (guide.handle)
        make_guide(&locator, fr_host_address(guide), cells);
    return locator;
}

static inline bool is_counted(double knot, double value, bool counts_equals)
{
    return !(counts_equals ? knot > value : knot >= value);
}

/* Finish searches whose answers are each one of window + 1 places, from places[i] on. No branch
 * depends on the data. */
static inline void narrow_down(const double *knots, int64_t window, const double *restrict values,
                               int64_t count, bool counts_equals, int64_t *restrict places)
{
    for (int64_t choices = window + 1; choices > 1; choices -= choices / 2) {
        int64_t step = choices / 2;
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            places[i] +=
                step & -(int64_t)is_counted(knots[places[i] + step - 1], values[i], counts_equals);
    }
}

/* Without a guide: guess where each search's window starts, as if the knots were evenly spaced.
 * False as soon as a guess is wrong. */
static inline bool guess_windows(const double *knots, int64_t length, const double *values,
                                 int64_t count, bool counts_equals, int64_t *places)
{
    int64_t last = length - GUESSED_WINDOW;
    double knots_per_unit = (double)(length - 1) / (knots[length - 1] - knots[0]);
    for (int64_t i = 0; i < count; i++) {
        double guess = (values[i] - knots[0]) * knots_per_unit - 0.5;
        int64_t place = places[i] = guess < (double)last ? (guess > 0 ? (int64_t)guess : 0) : last;
        if ((place > 0 && !is_counted(knots[place - 1], values[i], counts_equals)) ||
            (place < last && is_counted(knots[place + GUESSED_WINDOW], values[i], counts_equals)))
            return false;
    }
    return true;
}

static inline void search_each(const fr_locator *locator, const double *restrict values,
                               int64_t count, bool counts_equals, int64_t *restrict places)
{
    const double *knots = locator->knots;
    const int32_t *guide = locator->guide;
    int64_t window = locator->window, step = (window + 1) / 2;
    if (!guide) {
        if (window >= FEWEST_GUESSED_KNOTS &&
            guess_windows(knots, window, values, count, counts_equals, places))
            window = GUESSED_WINDOW;
        else
            memset(places, 0, (size_t)count * sizeof *places);
        narrow_down(knots, window, values, count, counts_equals, places);
        return;
    }
    int32_t cells[FR_LOCATED_AT_ONCE];
    for (int64_t i = 0; i < count; i++)
        cells[i] = cell_of(locator, values[i]);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        int64_t place = guide[cells[i]];
        places[i] = place + step * is_counted(knots[place + step - 1], values[i], counts_equals);
    }
    narrow_down(knots, window - step, values, count, counts_equals, places);
}

static bool rises(const double *values, int64_t count)
{
    for (int64_t i = 1; i < count; i++)
        if (!(values[i - 1] <= values[i]))
            return false;
    return true;
}

/* Values that rise lie between the places of the first and the last, which may be few. */
static inline void locate(const fr_locator *locator, const double *values, int64_t count,
                          bool counts_equals, int64_t *places)
{
    if (locator->window > 1 && count == FR_LOCATED_AT_ONCE && rises(values, count)) {
        int64_t ends[2];
        search_each(locator, (const double[]){values[0], values[count - 1]}, 2, counts_equals,
                    ends);
        if (ends[0] <= ends[1] && ends[1] - ends[0] < locator->window) {
            for (int64_t i = 0; i < count; i++)
                places[i] = ends[0];
            narrow_down(locator->knots, ends[1] - ends[0], values, count, counts_equals, places);
            return;
        }
    }
    search_each(locator, values, count, counts_equals, places);
}

/* Each constant `counts_equals` gets its own code. */
FR_INLINES_CALLS void fr_find_places(const fr_locator *locator, const double *values, int64_t count,
                                     bool counts_equals, int64_t *places)
{
    if (counts_equals)
        locate(locator, values, count, true, places);
    else
        locate(locator, values, count, false, places);
}
