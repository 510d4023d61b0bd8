/* The range of a sample's keys is cut into many equal bins, and neighbouring bins are joined into
 * buckets that each hold as much of the sample. One look-up then places a key, however skewed the
 * keys are, as those of floats are. */
#include "algorithms/sort/partition.h"

#include "algorithms/host.h"
#include "algorithms/sort/word_sort.h"
#include "core/arithmetic.h"

#include <string.h>

enum {
    BUCKET_SIZE = 2048,
    SAMPLES_PER_BUCKET = 8,
    SLICE_SIZE = 1 << 15, /* the least that is worth a task */
    BLOCK = 256,          /* keys made at a time */
    PASS_COST = 10
};

/* A copy of what places a key, which stays in registers while words are stored. */
typedef struct placing {
    uint64_t least_key, key_span;
    int shift;
    const uint16_t *bucket_of_bin;
} placing;

static placing placing_of(const fr_partition *partition)
{
    return (placing){partition->least_key, partition->key_span, partition->shift,
                     partition->bucket_of_bin};
}

static inline size_t bin_of(placing rule, uint64_t key)
{
    uint64_t distance = key > rule.least_key ? key - rule.least_key : 0;
    return (distance < rule.key_span ? distance : rule.key_span) >> rule.shift;
}

static void choose_buckets(fr_partition *partition)
{
    int64_t wanted = fr_smaller(partition->count / BUCKET_SIZE, FR_MOST_BUCKETS);
    int64_t samples = wanted * SAMPLES_PER_BUCKET;
    uint64_t *sample = partition->words;
    fr_sample_keys(&partition->sequence, partition->count, sample, samples);
    fr_sort_words(sample, sample + samples, samples);

    /* Leaving out the sample's ends keeps a few outliers from stretching the bins. */
    fr_word_range range = {sample[SAMPLES_PER_BUCKET / 2],
                           sample[samples - SAMPLES_PER_BUCKET / 2]};
    partition->least_key = range.least;
    partition->key_span = range.greatest - range.least;
    partition->shift = fr_shift_to_fit(range, fr_bit_length(FR_MOST_KEY_BINS - 1));

    placing rule = placing_of(partition);
    size_t bin = 0;
    partition->buckets = 0;
    for (int64_t i = 1; i <= wanted; i++) {
        uint64_t last_key = i < wanted ? sample[i * SAMPLES_PER_BUCKET] : UINT64_MAX;
        size_t end = bin_of(rule, last_key) + 1;
        if (end == bin)
            continue;
        while (bin < end)
            partition->bucket_of_bin[bin++] = (uint16_t)partition->buckets;
        partition->buckets++;
    }
}

static int64_t slice_start(const fr_partition *partition, int64_t slice)
{
    return fr_smaller(slice * fr_divide_up(partition->count, partition->slices), partition->count);
}

static void count_slices(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    fr_partition *partition = context;
    placing rule = placing_of(partition);
    fr_pace pace = {0};
    for (int64_t slice = first; slice < end; slice++) {
        int64_t *sizes = partition->next[slice];
        memset(sizes, 0, (size_t)partition->buckets * sizeof *sizes);
        bool loses_bits = false;
        int64_t stop = slice_start(partition, slice + 1);
        for (int64_t start = slice_start(partition, slice); start < stop; start += BLOCK) {
            fr_poll_at_pace(&pace, BLOCK);
            uint64_t keys[BLOCK];
            int64_t count = fr_smaller(BLOCK, stop - start);
            loses_bits |= fr_encode_keys(&partition->sequence, start, count, keys);
            for (int64_t i = 0; i < count; i++)
                sizes[rule.bucket_of_bin[bin_of(rule, keys[i])]]++;
        }
        partition->slice_loses_bits[slice] = loses_bits;
    }
}

static void turn_sizes_into_places(fr_partition *partition)
{
    int64_t total = 0;
    for (int bucket = 0; bucket < partition->buckets; bucket++) {
        partition->starts[bucket] = total;
        for (int slice = 0; slice < partition->slices; slice++) {
            int64_t size = partition->next[slice][bucket];
            partition->next[slice][bucket] = total;
            total += size;
        }
    }
    partition->starts[partition->buckets] = total;
}

static void deal_slices(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    fr_partition *partition = context;
    placing rule = placing_of(partition);
    uint64_t *words = partition->words;
    bool writes_positions = partition->writes_positions;
    fr_pace pace = {0};
    for (int64_t slice = first; slice < end; slice++) {
        int64_t *next = partition->next[slice];
        int64_t stop = slice_start(partition, slice + 1);
        for (int64_t start = slice_start(partition, slice); start < stop; start += BLOCK) {
            fr_poll_at_pace(&pace, BLOCK);
            uint64_t keys[BLOCK];
            int64_t count = fr_smaller(BLOCK, stop - start);
            fr_encode_keys(&partition->sequence, start, count, keys);
            for (int64_t i = 0; i < count; i++) {
                uint64_t *place = words + next[rule.bucket_of_bin[bin_of(rule, keys[i])]]++;
                *place = writes_positions ? (uint64_t)(start + i) : keys[i];
                /* The processor cannot follow this many streams by itself. */
                __builtin_prefetch(place + 8, 1);
            }
        }
    }
}

void fr_partition_keys(fr_partition *partition, const fr_sequence *sequence, int64_t count,
                       bool writes_positions, uint64_t *words)
{
    partition->sequence = *sequence;
    partition->count = count;
    partition->words = words;
    partition->writes_positions = writes_positions;
    /* Each slice starts a stream in every bucket, so there are only a few for each thread. */
    partition->slices = (int)fr_smaller(fr_divide_up(count, SLICE_SIZE),
                                        fr_smaller(4 * (int64_t)fr_thread_count(), FR_MOST_SLICES));
    choose_buckets(partition);
    fr_share_out(partition->slices, count * PASS_COST, count_slices, partition);
    turn_sizes_into_places(partition);
    fr_share_out(partition->slices, count * PASS_COST, deal_slices, partition);
    partition->loses_bits = false;
    for (int slice = 0; slice < partition->slices; slice++)
        partition->loses_bits |= partition->slice_loses_bits[slice];
}
