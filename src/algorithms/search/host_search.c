#include "algorithms/host.h"
#include "algorithms/layout.h"
#include "algorithms/search/locator.h"
#include "algorithms/search/search.h"
#include "algorithms/sort/keys.h"
#include "algorithms/sort/word_sort.h"
#include "core/arithmetic.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SLICES = 64,
    SLICE_SIZE = 1 << 15,
    WORD = sizeof(uint64_t),
    BATCH = 32 /* searches that advance together, so that their cache misses overlap */
};

typedef struct compaction {
    const uint8_t *mask;
    int64_t count, slice_size;
    int64_t *positions;
    int64_t capacity;
    int64_t starts[MOST_SLICES + 1]; /* of each slice's positions */
} compaction;

/* One bit, the top one, in each byte of the 8 at `bytes` that is not zero. */
static inline uint64_t true_bytes(const uint8_t *bytes)
{
    const uint64_t low_bits = 0x7F7F7F7F7F7F7F7F;
    uint64_t word;
    memcpy(&word, bytes, WORD);
    return (((word & low_bits) + low_bits) | word) & ~low_bits;
}

static void count_slices(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    compaction *job = context;
    for (int64_t slice = first; slice < end; slice++) {
        fr_poll();
        int64_t i = slice * job->slice_size, found = 0;
        int64_t stop = fr_smaller(i + job->slice_size, job->count);
        for (; i + WORD <= stop; i += WORD) /* the product sums the bytes into the top one */
            found += (int64_t)((true_bytes(job->mask + i) >> 7) * 0x0101010101010101 >> 56);
        for (; i < stop; i++)
            found += job->mask[i] != 0;
        job->starts[slice + 1] = found;
    }
}

static void list_slice(const compaction *job, int64_t slice)
{
    const uint8_t *mask = job->mask;
    int64_t *positions = job->positions;
    int64_t i = slice * job->slice_size, stop = fr_smaller(i + job->slice_size, job->count);
    int64_t next = job->starts[slice], last = fr_smaller(job->starts[slice + 1], job->capacity);
    /* Every position is written, and kept only if it is true: there is no branch to mispredict. */
    for (; i + WORD <= stop && next + WORD <= last; i += WORD) {
        if (true_bytes(mask + i) == 0)
            continue;
#pragma GCC unroll 8
        for (int64_t k = 0; k < WORD; k++) {
            positions[next] = i + k;
            next += mask[i + k] != 0;
        }
    }
    for (; i < stop && next < last; i++)
        if (mask[i])
            positions[next++] = i;
}

static void list_slices(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    for (int64_t slice = first; slice < end; slice++) {
        fr_poll();
        list_slice(context, slice);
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
    fr_share_out(slices, job.count, count_slices, &job);
    for (int64_t slice = 0; slice < slices; slice++)
        job.starts[slice + 1] += job.starts[slice];
    fr_share_out(slices, job.count * 4, list_slices, &job);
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
