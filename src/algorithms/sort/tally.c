/* Each slice of the row counts its elements in a small hash table of their bits. The distinct keys
 * are then sorted, which tells where each slice's elements of each key belong. */
#include "algorithms/sort/tally.h"

#include "algorithms/host.h"
#include "algorithms/sort/word_sort.h"
#include "core/arithmetic.h"
#include "host/loops.h"

#include <string.h>

enum {
    SLOT_BITS = 12,
    SLOTS = 1 << SLOT_BITS,
    MOST_VALUES = SLOTS / 4, /* in one slice, so that few collide */
    MOST_SLICES = 64,
    SAMPLES = 256,
    MOST_SAMPLED_VALUES = 230, /* about as many as a sample shows of MOST_VALUES */
    PASS_COST = 4
};

typedef struct table {
    fr_bits bits[SLOTS]; /* 0 in a free slot; the bits 0 have slot 0 */
    /* For even and odd places, so that equal neighbours do not wait for each other. They lie side
     * by side, as loads and stores that are a multiple of a page apart would. */
    int64_t counts[SLOTS][2];
    int64_t values;
    bool is_full;
    uint16_t used[MOST_VALUES]; /* the slots of the values */
    uint16_t rank[SLOTS];       /* of its key among the slice's keys */
    int64_t next[MOST_VALUES];  /* by rank: where the next position goes */
    fr_bits keys[MOST_VALUES];  /* distinct and rising */
    int64_t key_count, keys_placed;
    fr_bits spare[MOST_VALUES];
} table;

typedef struct tallying {
    fr_sequence sequence;
    int64_t count;
    char *result;
    table *tables;
    int slices;
} tallying;

static inline size_t home_slot(fr_bits bits)
{
    return bits * 0x9E3779B97F4A7C15 >> (64 - SLOT_BITS);
}

/* The slot of these bits, which takes a free one if they have none. A table that is full gives slot
 * 0, as the counts of a free slot are not set. */
__attribute__((noinline)) static size_t probe(table *tally, fr_bits bits)
{
    size_t slot = home_slot(bits);
    while (tally->bits[slot] != bits && (tally->bits[slot] != 0 || slot == 0))
        slot = (slot + 1) % SLOTS;
    if (tally->bits[slot] == bits)
        return slot;
    if ((tally->is_full = tally->values == MOST_VALUES))
        return 0;
    tally->bits[slot] = bits;
    tally->counts[slot][0] = tally->counts[slot][1] = 0;
    tally->used[tally->values++] = (uint16_t)slot;
    return slot;
}

static inline size_t slot_of(table *tally, fr_bits bits)
{
    size_t slot = home_slot(bits);
    return __builtin_expect(tally->bits[slot] == bits, 1) ? slot : probe(tally, bits);
}

static void clear(table *tally)
{
    memset(tally->bits, 0, sizeof tally->bits);
    tally->counts[0][0] = tally->counts[0][1] = tally->used[0] = 0;
    tally->values = 1;
    tally->is_full = false;
}

static bool seems_few(const tallying *job)
{
    table *tally = job->tables;
    clear(tally);
    for (int64_t i = 0; i < SAMPLES; i++)
        slot_of(tally, fr_load_bits(job->sequence.elements, job->sequence.size,
                                    i * ((job->count / SAMPLES - 1) | 1)));
    return tally->values <= MOST_SAMPLED_VALUES;
}

static int64_t slice_start(const tallying *job, int64_t slice)
{
    return fr_smaller(slice * fr_divide_up(job->count, job->slices), job->count);
}

/* Count the elements from `start` up to `end`, or else write their `positions`. Inlined for each
 * constant `size`. */
__attribute__((always_inline)) static inline void visit_sized(table *tally, const char *elements,
                                                              int size, int64_t start, int64_t end,
                                                              int64_t *positions)
{
    if (positions) {
        for (int64_t i = start; i < end; i++) {
            size_t slot = slot_of(tally, fr_load_bits(elements, size, i));
            int64_t *place = positions + tally->next[tally->rank[slot]]++;
            *place = i;
            __builtin_prefetch(place + 8, 1);
        }
        return;
    }
#pragma GCC unroll 4
    for (; start + 1 < end; start += 2) {
        tally->counts[slot_of(tally, fr_load_bits(elements, size, start))][0]++;
        tally->counts[slot_of(tally, fr_load_bits(elements, size, start + 1))][1]++;
    }
    if (start < end)
        tally->counts[slot_of(tally, fr_load_bits(elements, size, start))][0]++;
}

static void visit_slice(const tallying *job, int64_t slice, int64_t *positions)
{
    table *tally = &job->tables[slice];
    const char *elements = job->sequence.elements;
    int64_t stop = slice_start(job, slice + 1);
    for (int64_t start = slice_start(job, slice), end; start < stop && !tally->is_full;
         start = end) {
        fr_poll();
        end = fr_smaller(start + FR_ELEMENTS_PER_POLL, stop);
        if (job->sequence.size == 1)
            visit_sized(tally, elements, 1, start, end, positions);
        else if (job->sequence.size == 2)
            visit_sized(tally, elements, 2, start, end, positions);
        else if (job->sequence.size == 4)
            visit_sized(tally, elements, 4, start, end, positions);
        else
            visit_sized(tally, elements, 8, start, end, positions);
    }
}

/* Leaves the number of elements of each key in `next`. Both zeros have one key, as all NaNs do. */
static void rank_values(table *tally, fr_sort_order order)
{
    fr_bits *keys = tally->keys;
    for (int64_t i = 0; i < tally->values; i++)
        keys[i] = fr_real_key(order, tally->bits[tally->used[i]]);
    fr_sort_words(keys, tally->spare, tally->values);
    tally->key_count = tally->keys_placed = 0;
    for (int64_t i = 0; i < tally->values; i++) {
        if (i == 0 || keys[i] != keys[tally->key_count - 1]) {
            tally->next[tally->key_count] = 0;
            keys[tally->key_count++] = keys[i];
        }
    }
    for (int64_t i = 0; i < tally->values; i++) {
        int slot = tally->used[i];
        fr_bits key = fr_real_key(order, tally->bits[slot]);
        int64_t rank = 0;
        for (int64_t choices = tally->key_count; choices > 1; choices -= choices / 2)
            rank += keys[rank + choices / 2] <= key ? choices / 2 : 0;
        tally->rank[slot] = (uint16_t)rank;
        tally->next[rank] += tally->counts[slot][0] + tally->counts[slot][1];
    }
}

static void count_slices(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const tallying *job = context;
    for (int64_t slice = first; slice < end; slice++) {
        clear(&job->tables[slice]);
        visit_slice(job, slice, NULL);
        if (!job->tables[slice].is_full)
            rank_values(&job->tables[slice], job->sequence.order);
    }
}

/* Merge the slices' keys, and turn each one's count into where its elements start. */
static void place_keys(const tallying *job)
{
    for (int64_t total = 0;;) {
        table *least = NULL;
        for (table *tally = job->tables; tally < job->tables + job->slices; tally++)
            if (tally->keys_placed < tally->key_count &&
                (!least || tally->keys[tally->keys_placed] < least->keys[least->keys_placed]))
                least = tally;
        if (!least)
            return;
        int64_t count = least->next[least->keys_placed];
        least->next[least->keys_placed++] = total;
        total += count;
    }
}

static void write_positions(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const tallying *job = context;
    for (int64_t slice = first; slice < end; slice++)
        visit_slice(job, slice, (int64_t *)job->result);
}

static void write_elements(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const tallying *job = context;
    int size = job->sequence.size;
    fr_pace pace = {0};
    for (table *tally = job->tables + first; tally < job->tables + end; tally++) {
        for (int64_t i = 0; i < tally->values; i++) {
            int slot = tally->used[i];
            int64_t left = tally->counts[slot][0] + tally->counts[slot][1];
            for (int64_t *next = &tally->next[tally->rank[slot]], run; left > 0; left -= run) {
                fr_poll_at_pace(&pace, run = fr_smaller(left, FR_ELEMENTS_PER_POLL));
                fr_copy_strided(job->result + *next * size, 1, &tally->bits[slot], 0, (size_t)size,
                                run);
                *next += run;
            }
        }
    }
}

/* Whether elements that differ in their bits have one key, and so have an order to keep. */
static bool has_unequal_ties(const tallying *job)
{
    for (const table *tally = job->tables; tally < job->tables + job->slices; tally++)
        if (tally->key_count < tally->values)
            return true;
    return false;
}

bool fr_sort_by_tally(const fr_sequence *sequence, int64_t count, bool gives_positions,
                      void *result, uint64_t *spare, int64_t room)
{
    _Static_assert(sizeof(table) <= FR_TALLY_WORDS * sizeof *spare, "a table must fit");
    tallying job = {*sequence, count, result, (table *)spare};
    if (!seems_few(&job))
        return false;
    int64_t tables = fr_smaller(room / (int64_t)(sizeof(table) / sizeof *spare), MOST_SLICES);
    job.slices = fr_workers_for(tables, count * PASS_COST);
    fr_parallel_for(job.slices, job.slices, count_slices, &job);
    for (int slice = 0; slice < job.slices; slice++)
        if (job.tables[slice].is_full)
            return false;
    place_keys(&job);
    fr_parallel_for(job.slices, job.slices, gives_positions ? write_positions : write_elements,
                    &job);
    if (!gives_positions && has_unequal_ties(&job))
        fr_restore_lost_bits(sequence, count, result);
    return true;
}
