#include "algorithms/host.h"
#include "algorithms/layout.h"
#include "algorithms/search/locator.h"
#include "algorithms/search/search.h"
#include "algorithms/sort/keys.h"
#include "algorithms/sort/word_sort.h"
#include "core/arithmetic.h"
#include "host/masks.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SLICES = 64,
    SLICE_SIZE = 1 << 15,
    BATCH = 32 /* searches that advance together, so that their cache misses overlap */
};

typedef struct compaction {
    const uint8_t *mask;
    int64_t count, slice_size;
    int64_t *positions;
    int64_t capacity;
    int64_t starts[MOST_SLICES + 1]; /* of each slice's positions */
} compaction;

static void count_slices(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    compaction *job = context;
    for (int64_t slice = first; slice < end; slice++) {
        fr_poll();
        int64_t start = slice * job->slice_size;
        job->starts[slice + 1] = fr_loops_for_masks()->count(
            job->mask + start, fr_smaller(job->slice_size, job->count - start));
    }
}

static void list_slices(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const compaction *job = context;
    for (int64_t slice = first; slice < end; slice++) {
        fr_poll();
        int64_t start = slice * job->slice_size,
                next = fr_smaller(job->starts[slice], job->capacity);
        fr_loops_for_masks()->list(
            job->positions + next, fr_smaller(job->starts[slice + 1], job->capacity) - next,
            job->mask, start, fr_smaller(start + job->slice_size, job->count));
    }
}

void fr_host_nonzero(const fr_routine_call *call)
{
    compaction job = {.mask = fr_host_address(call->operands[0].buffer),
                      .count = fr_operand_count(&call->operands[0]),
                      .positions = fr_host_address(call->result.buffer),
                      .capacity = fr_operand_count(&call->result)};
    job.slice_size = fr_larger(fr_divide_up(job.count, MOST_SLICES), SLICE_SIZE);
    int64_t slices = fr_divide_up(job.count, job.slice_size);
    fr_share_out(slices, job.count / 8, count_slices, &job);
    for (int64_t slice = 0; slice < slices; slice++)
        job.starts[slice + 1] += job.starts[slice];
    fr_share_out(slices, job.count / 8 + job.capacity * 2, list_slices, &job);
}

typedef struct search {
    fr_sequence sorted, values;
    int64_t length, count;
    bool counts_equals;
    int64_t *places;
} search;

/* Inlined for each constant `size` and `is_complex`. */
__attribute__((always_inline)) static inline void search_batch(const search *job, int64_t first,
                                                               int size, bool is_complex)
{
    const fr_sequence sorted = {job->sorted.elements, size, is_complex, job->sorted.order};
    int64_t count = fr_smaller(BATCH, job->count - first);
    bool counts_equals = job->counts_equals;
    fr_key keys[BATCH];
    int64_t places[BATCH];
    for (int64_t i = 0; i < count; i++) {
        keys[i] = fr_key_at(&job->values, first + i);
        places[i] = 0;
    }
    /* Each answer is one of `choices` places, from places[i] on. */
    for (int64_t choices = job->length + 1; choices > 1; choices -= choices / 2) {
        int64_t step = choices / 2;
        for (int64_t i = 0; i < count; i++) {
            fr_key probe = fr_key_at(&sorted, places[i] + step - 1);
            if (!is_complex)
                keys[i].minor = 0;
            bool is_counted =
                counts_equals ? !fr_key_precedes(keys[i], probe) : fr_key_precedes(probe, keys[i]);
            places[i] += step & -(int64_t)is_counted;
        }
    }
    memcpy(job->places + first, places, (size_t)count * sizeof places[0]);
}

static void search_batches(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const search *job = context;
    int size = job->sorted.size;
    fr_pace pace = {0};
    for (int64_t start = first * BATCH; start < end * BATCH; start += BATCH) {
        fr_poll_at_pace(&pace, BATCH);
        if (job->sorted.is_complex)
            search_batch(job, start, size, true);
        else if (size == 8)
            search_batch(job, start, 8, false);
        else if (size == 4)
            search_batch(job, start, 4, false);
        else
            search_batch(job, start, size, false);
    }
}

/* A search among elements that doubles hold exactly. */
typedef struct real_search {
    const fr_routine_call *call;
    fr_locator locator;
} real_search;

/* Converting the sorted elements pays only if there are about as many values. */
static bool suits_locator(const fr_routine_call *call)
{
    const fr_operand *sorted = &call->operands[0];
    return sorted->shape[0] > 0 &&
           (sorted->dtype == FR_FLOAT64 || (fr_dtype_size(sorted->dtype) < sizeof(double) &&
                                            fr_operand_count(&call->result) >= sorted->shape[0]));
}

static fr_locator carve_locator(fr_carver *carver, const fr_routine_call *call)
{
    const double *knots = fr_carve_doubles(carver, &call->operands[0]);
    return fr_carve_locator(carver, knots, call->operands[0].shape[0],
                            fr_operand_count(&call->result));
}

size_t fr_host_searchsorted_workspace(const fr_routine_call *call)
{
    fr_carver carver = {0};
    if (suits_locator(call))
        carve_locator(&carver, call);
    return carver.used;
}

static void locate_batches(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const real_search *job = context;
    const fr_routine_call *call = job->call;
    int64_t *places = fr_host_address(call->result.buffer);
    int64_t stop = fr_smaller(end * FR_LOCATED_AT_ONCE, fr_operand_count(&call->result));
    fr_pace pace = {0};
    for (int64_t start = first * FR_LOCATED_AT_ONCE; start < stop; start += FR_LOCATED_AT_ONCE) {
        double room[FR_LOCATED_AT_ONCE];
        int64_t count = fr_smaller(FR_LOCATED_AT_ONCE, stop - start);
        fr_find_places(&job->locator, fr_doubles_of(&call->operands[1], start, count, room), count,
                       call->parameters[FR_SEARCH_RIGHT], places + start);
        fr_poll_at_pace(&pace, count);
    }
}

/* False if the elements end in NaNs, which only their keys put in order. */
static bool search_as_doubles(const fr_routine_call *call, int64_t work)
{
    real_search job = {call, carve_locator(&(fr_carver){.buffer = call->workspace[0]}, call)};
    if (isnan(job.locator.knots[call->operands[0].shape[0] - 1]))
        return false;
    fr_share_out(fr_divide_up(fr_operand_count(&call->result), FR_LOCATED_AT_ONCE), work,
                 locate_batches, &job);
    return true;
}

void fr_host_searchsorted(const fr_routine_call *call)
{
    const fr_operand *sorted = &call->operands[0], *values = &call->operands[1];
    search job = {.sorted = fr_sequence_of(fr_host_address(sorted->buffer), sorted->dtype, false),
                  .values = fr_sequence_of(fr_host_address(values->buffer), values->dtype, false),
                  .length = sorted->shape[0],
                  .count = fr_operand_count(values),
                  .counts_equals = call->parameters[FR_SEARCH_RIGHT],
                  .places = fr_host_address(call->result.buffer)};
    int64_t work = job.count * 16 * (1 + fr_bit_length((uint64_t)job.length));
    if (!suits_locator(call) || !search_as_doubles(call, work))
        fr_share_out(fr_divide_up(job.count, BATCH), work, search_batches, &job);
}
