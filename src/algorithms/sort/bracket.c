/* The pivots come from a sorted sample. One pass counts each part, and another fills them. */
#include "algorithms/sort/bracket.h"

#include "algorithms/host.h"
#include "algorithms/sort/vector_sort.h"
#include "core/arithmetic.h"

enum {
    SAMPLES = 1 << 13,
    MARGIN = 160, /* 3.5 standard deviations of the median's place in the sample */
    SLICES = 64,
    BLOCK = 256, /* keys made at a time */
    PASS_COST = 6
};

/* For one slice, the sizes of the parts; later, where it starts in each. */
typedef struct parts {
    int64_t below, between, above;
} parts;

typedef struct bracketing {
    fr_sequence sequence;
    int64_t count;
    fr_word_range pivots; /* which count as between */
    char *result, *middle;
    parts slices[SLICES];
} bracketing;

static int64_t slice_start(const bracketing *job, int64_t slice)
{
    return fr_smaller(slice * fr_divide_up(job->count, SLICES), job->count);
}

static fr_word_range choose_pivots(const bracketing *job, int64_t first, int64_t last,
                                   uint64_t *sample)
{
    for (int64_t i = 0; i < SAMPLES; i++) {
        int64_t place = (int64_t)(fr_hash_word(0, (uint64_t)i) % (uint64_t)job->count);
        sample[i] = fr_key_at(&job->sequence, place).major;
    }
    fr_sort_words(sample, sample + SAMPLES, SAMPLES);
    return (fr_word_range){first < 0 ? 0 : sample[first],
                           last < SAMPLES ? sample[last] : UINT64_MAX};
}

static void count_slices(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    bracketing *job = context;
    fr_word_range pivots = job->pivots;
    for (int64_t slice = first; slice < end; slice++) {
        fr_poll();
        int64_t start = slice_start(job, slice), stop = slice_start(job, slice + 1);
        int64_t below = 0, above = 0;
        for (int64_t block = start; block < stop; block += BLOCK) {
            uint64_t keys[BLOCK];
            int64_t count = fr_smaller(BLOCK, stop - block);
            fr_encode_keys(&job->sequence, block, count, keys);
            for (int64_t i = 0; i < count; i++) {
                below += keys[i] < pivots.least;
                above += keys[i] > pivots.greatest;
            }
        }
        job->slices[slice] = (parts){below, stop - start - below - above, above};
    }
}

/* Deal a block whose keys tell all about its elements. Overwrites the keys. */
static void deal_keys(const bracketing *job, uint64_t *keys, int64_t count, parts *next)
{
    const fr_sequence *sequence = &job->sequence;
    uint64_t split[BLOCK], *lower = split;
    int64_t not_above = fr_split_words_with_vectors(split, keys, count, job->pivots.greatest);
    int64_t below = 0;
    if (job->pivots.least > 0) {
        lower = keys;
        below = fr_split_words_with_vectors(lower, split, not_above, job->pivots.least - 1);
    }
    parts sizes = {below, not_above - below, count - not_above};
    fr_decode_keys(sequence, lower, sizes.below, job->result + next->below * sequence->size);
    fr_decode_keys(sequence, lower + below, sizes.between,
                   job->middle + next->between * sequence->size);
    fr_decode_keys(sequence, split + not_above, sizes.above,
                   job->result + next->above * sequence->size);
    *next = (parts){next->below + sizes.below, next->between + sizes.between,
                    next->above + sizes.above};
}

/* Inlined for each constant `size`. Masks choose the part, as a branch would be mispredicted. */
static inline void deal_slice(const bracketing *job, int64_t slice, int size)
{
    fr_word_range pivots = job->pivots;
    const char *elements = job->sequence.elements;
    char *result = job->result, *middle = job->middle;
    parts next = job->slices[slice];
    int64_t stop = slice_start(job, slice + 1);
    for (int64_t block = slice_start(job, slice); block < stop; block += BLOCK) {
        uint64_t keys[BLOCK];
        int64_t count = fr_smaller(BLOCK, stop - block);
        bool loses_bits = fr_encode_keys(&job->sequence, block, count, keys);
        if (!loses_bits && fr_has_vector_sort()) {
            deal_keys(job, keys, count, &next);
            continue;
        }
        for (int64_t i = 0; i < count; i++) {
            fr_bits element = fr_load_bits(elements, size, block + i);
            if (keys[i] - pivots.least <= pivots.greatest - pivots.least) { /* seldom */
                fr_store_bits(middle, size, next.between++, element);
                continue;
            }
            int64_t is_below = keys[i] < pivots.least;
            fr_store_bits(result, size, next.above + ((next.below - next.above) & -is_below),
                          element);
            next.below += is_below;
            next.above += 1 - is_below;
        }
    }
}

static void deal_slices(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const bracketing *job = context;
    for (int64_t slice = first; slice < end; slice++) {
        fr_poll();
        if (job->sequence.size == 8)
            deal_slice(job, slice, 8);
        else
            deal_slice(job, slice, 4);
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
    bracketing job = {
        .sequence = *sequence, .count = count, .result = result, .middle = (char *)middle};
    job.pivots = choose_pivots(&job, needed.start * SAMPLES / count - MARGIN,
                               needed.end * SAMPLES / count + MARGIN, middle);
    fr_share_out(SLICES, count * PASS_COST, count_slices, &job);
    *between = place_slices(&job);
    if (between->start > needed.start || between->end < needed.end ||
        between->end - between->start > room)
        return false;
    fr_share_out(SLICES, count * PASS_COST, deal_slices, &job);
    return true;
}
