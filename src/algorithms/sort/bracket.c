/* The pivots come from a sorted sample. One pass counts each part, and another fills them. */
#include "algorithms/sort/bracket.h"

#include "algorithms/host.h"
#include "algorithms/sort/vector_sort.h"
#include "core/arithmetic.h"
#include "host/isa.h"

#include <stdalign.h>

enum {
    SAMPLES = 1 << 13,
    MARGIN = 160, /* 3.5 standard deviations of the median's place in the sample */
    MOST_SAMPLES_BETWEEN = SAMPLES / 4,
    SLICES = 64,
    BLOCK = 1024, /* keys made at a time */
    PASS_COST = 6
};

/* For one slice, the sizes of the parts; later, where it starts in each. */
typedef struct parts {
    int64_t below, between, above;
} parts;

typedef union key_block {
    alignas(FR_CACHE_LINE) uint64_t wide[BLOCK];
    uint32_t narrow[BLOCK];
} key_block;

typedef struct bracketing {
    fr_sequence sequence;
    const fr_quicksort_steps *steps; /* for its keys; NULL if there are no vectors */
    int64_t count;
    fr_word_range pivots; /* which count as between */
    char *result, *middle;
    parts slices[SLICES];
} bracketing;

static int64_t slice_start(const bracketing *job, int64_t slice)
{
    return fr_smaller(slice * fr_divide_up(job->count, SLICES), job->count);
}

/* Set the job's pivots to the keys at these places of a sorted sample. False if too much of the
 * sample lies between the two, as where the row has few values. */
static bool choose_pivots(bracketing *job, int64_t first, int64_t last, uint64_t *sample)
{
    fr_sample_keys(&job->sequence, job->count, sample, SAMPLES);
    fr_select_words(sample, sample + SAMPLES, SAMPLES, (fr_place_range){first, last + 1});
    fr_word_range pivots = {first < 0 ? 0 : sample[first],
                            last < SAMPLES ? sample[last] : fr_last_key(job->sequence.order)};
    int between = 0;
    for (int64_t i = 0; i < SAMPLES; i++)
        between += sample[i] - pivots.least <= pivots.greatest - pivots.least;
    job->pivots = pivots;
    return between <= MOST_SAMPLES_BETWEEN;
}

static int64_t count_lows(const bracketing *job, const void *keys, int64_t count, uint64_t bound)
{
    return job->steps ? job->steps->count_lows(keys, count, bound)
                      : fr_count_sized_words(keys, count, bound, sizeof(uint64_t));
}

static void count_slices(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    bracketing *job = context;
    fr_word_range pivots = job->pivots;
    for (int64_t slice = first; slice < end; slice++) {
        fr_poll();
        int64_t start = slice_start(job, slice), stop = slice_start(job, slice + 1);
        int64_t below = 0, not_above = 0;
        for (int64_t block = start; block < stop; block += BLOCK) {
            key_block keys;
            int64_t count = fr_smaller(BLOCK, stop - block);
            fr_encode_keys(&job->sequence, block, count, &keys);
            below += pivots.least > 0 ? count_lows(job, &keys, count, pivots.least - 1) : 0;
            not_above += count_lows(job, &keys, count, pivots.greatest);
        }
        job->slices[slice] = (parts){below, not_above - below, stop - start - not_above};
    }
}

/* Decode `count` keys, from the place `first` on, into `part` at the place *next; advance that. */
static void append(const fr_sequence *sequence, const key_block *keys, int64_t first, int64_t count,
                   char *part, int64_t *next)
{
    fr_decode_keys(sequence, (const char *)keys + first * sequence->key_size, count,
                   part + *next * sequence->size);
    *next += count;
}

/* Deal a block whose keys tell all about its elements. Overwrites the keys. */
static void deal_keys(const bracketing *job, key_block *keys, int64_t count, parts *next)
{
    key_block split, *lower = &split;
    int64_t below = 0, not_above = job->steps->split(&split, keys, count, job->pivots.greatest);
    if (job->pivots.least > 0) {
        lower = keys;
        below = job->steps->split(lower, &split, not_above, job->pivots.least - 1);
    }
    append(&job->sequence, lower, 0, below, job->result, &next->below);
    append(&job->sequence, lower, below, not_above - below, job->middle, &next->between);
    append(&job->sequence, &split, not_above, count - not_above, job->result, &next->above);
}

/* Inlined for each constant `size`. Masks choose the part, as a branch would be mispredicted. */
static inline void deal_elements(const bracketing *job, const key_block *keys, int64_t first,
                                 int64_t count, parts *places, int size)
{
    fr_word_range pivots = job->pivots;
    const char *elements = job->sequence.elements;
    char *result = job->result, *middle = job->middle;
    int key_size = job->sequence.key_size;
    parts next = *places;
    for (int64_t i = 0; i < count; i++) {
        fr_bits element = fr_load_bits(elements, size, first + i);
        fr_bits key = key_size == 4 ? keys->narrow[i] : keys->wide[i];
        if (key - pivots.least <= pivots.greatest - pivots.least) { /* seldom */
            fr_store_bits(middle, size, next.between++, element);
            continue;
        }
        int64_t is_below = key < pivots.least;
        fr_store_bits(result, size, next.above + ((next.below - next.above) & -is_below), element);
        next.below += is_below;
        next.above += 1 - is_below;
    }
    *places = next;
}

static void deal_slice(const bracketing *job, int64_t slice)
{
    parts next = job->slices[slice];
    int64_t stop = slice_start(job, slice + 1);
    for (int64_t block = slice_start(job, slice); block < stop; block += BLOCK) {
        key_block keys;
        int64_t count = fr_smaller(BLOCK, stop - block);
        if (!fr_encode_keys(&job->sequence, block, count, &keys) && job->steps)
            deal_keys(job, &keys, count, &next);
        else if (job->sequence.size == 8)
            deal_elements(job, &keys, block, count, &next, 8);
        else if (job->sequence.size == 4)
            deal_elements(job, &keys, block, count, &next, 4);
        else
            deal_elements(job, &keys, block, count, &next, 2);
    }
}

static void deal_slices(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const bracketing *job = context;
    for (int64_t slice = first; slice < end; slice++) {
        fr_poll();
        deal_slice(job, slice);
    }
}

/* Turn the slices' sizes into their starts, and return the range between the pivots. */
static fr_place_range place_slices(bracketing *job)
{
    parts total = {0, 0, 0};
    for (parts *slice = job->slices; slice < job->slices + SLICES; slice++) {
        parts sizes = *slice;
        *slice = total;
        total.below += sizes.below;
        total.between += sizes.between;
        total.above += sizes.above;
    }
    for (int slice = 0; slice < SLICES; slice++)
        job->slices[slice].above += total.below + total.between;
    return (fr_place_range){total.below, total.below + total.between};
}

bool fr_bracket(const fr_sequence *sequence, int64_t count, fr_place_range needed, void *result,
                uint64_t *middle, int64_t room, fr_place_range *between)
{
    if (needed.end - needed.start > count / 16)
        return false;
    bracketing job = {.sequence = *sequence,
                      .steps = fr_quicksort_steps_for(sequence->key_size),
                      .count = count,
                      .result = result,
                      .middle = (char *)middle};
    if (!choose_pivots(&job, needed.start * SAMPLES / count - MARGIN,
                       needed.end * SAMPLES / count + MARGIN, middle))
        return false;
    fr_share_out(SLICES, count * PASS_COST, count_slices, &job);
    *between = place_slices(&job);
    if (between->start > needed.start || between->end < needed.end ||
        between->end - between->start > room)
        return false;
    fr_share_out(SLICES, count * PASS_COST, deal_slices, &job);
    return true;
}
