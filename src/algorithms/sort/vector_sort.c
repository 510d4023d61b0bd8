/* Quicksort that goes back and forth between two buffers, down to runs that fit in the registers,
 * which a network sorts. Neither has a branch that depends on a single word. */
#include "algorithms/sort/vector_sort.h"

#include "core/interruption.h"
#include "host/isa.h"

#include <string.h>

enum {
    FEWEST_TO_NARROW = 64
};

typedef struct quicksort {
    const fr_quicksort_steps *steps;
    char *result, *spare;
    fr_place_range wanted;
} quicksort;

/* Sort the places of `part`, whose words are now in `spare` or else in `result`. Once `patience`
 * runs out, each split halves the range of the words, which can happen only once for each bit. */
static void sort_part(const quicksort *job, fr_place_range part, bool is_in_spare, int patience)
{
    const fr_quicksort_steps *steps = job->steps;
    int64_t count = part.end - part.start, offset = part.start * steps->word_size;
    char *result = job->result + offset, *spare = job->spare + offset;
    char *words = is_in_spare ? spare : result, *other = is_in_spare ? result : spare;
    bool is_done = count < 2 || part.end <= job->wanted.start || job->wanted.end <= part.start;
    if (!is_done && count <= steps->few) {
        if (steps->sort_few(result, words, count))
            return;
        patience = 0;
    }

    fr_poll_at_pace(&(fr_pace){0}, count);
    int64_t lows = count;
    if (!is_done && patience > 0)
        lows = steps->split(other, words, count, steps->pivot(words, count));
    if (!is_done && lows == count) {
        fr_word_range range = steps->range_of(words, count);
        uint64_t middle = range.least + (range.greatest - range.least) / 2;
        if (range.least != range.greatest)
            lows = steps->split(other, words, count, patience > 0 ? range.greatest - 1 : middle);
    }
    if (lows < count) {
        sort_part(job, (fr_place_range){part.start, part.start + lows}, !is_in_spare, patience - 1);
        sort_part(job, (fr_place_range){part.start + lows, part.end}, !is_in_spare, patience - 1);
    } else if (is_in_spare) {
        memcpy(result, spare, (size_t)(count * steps->word_size));
    }
}

static void sort_whole(const quicksort *job, int64_t count)
{
    sort_part(job, (fr_place_range){0, count}, false, 2 * fr_bit_length((uint64_t)count));
}

const fr_quicksort_steps *fr_quicksort_steps_for(int word_size)
{
#ifdef __x86_64__
    if (fr_isa()->vector_bytes > 32)
        return word_size == 8 ? &fr_avx512_steps_64 : &fr_avx512_steps_32;
    if (fr_isa()->vector_bytes == 32)
        return word_size == 8 ? &fr_avx2_steps_64 : &fr_avx2_steps_32;
#endif
    (void)word_size;
    return NULL;
}

bool fr_has_vector_sort(void)
{
    return fr_quicksort_steps_for(8) != NULL;
}

void fr_select_narrow_words(uint32_t *words, uint32_t *spare, int64_t count, fr_place_range wanted)
{
    const fr_quicksort_steps *steps = fr_quicksort_steps_for(sizeof *words);
    sort_whole(&(quicksort){steps, (char *)words, (char *)spare, wanted}, count);
}

static bool is_narrow(fr_word_range range)
{
    return range.greatest - range.least <= UINT32_MAX;
}

/* Words that lie close together are sorted by their distances from the least, twice as many at
 * once. The first few tell of most that do not. */
#ifdef __x86_64__
__attribute__((target("avx2")))
#endif
void
fr_select_words_with_vectors(uint64_t *words, uint64_t *spare, int64_t count, fr_place_range wanted)
{
    const fr_quicksort_steps *wide = fr_quicksort_steps_for(sizeof *words);
    fr_word_range range = {0, UINT64_MAX};
    if (count >= FEWEST_TO_NARROW && is_narrow(wide->range_of(words, 4)))
        range = wide->range_of(words, count);
    if (!is_narrow(range)) {
        sort_whole(&(quicksort){wide, (char *)words, (char *)spare, wanted}, count);
        return;
    }
    uint32_t *distances = (uint32_t *)spare;
    for (int64_t i = 0; i < count; i++)
        distances[i] = (uint32_t)(words[i] - range.least);
    fr_select_narrow_words(distances, distances + count, count, wanted);
    for (int64_t i = 0; i < count; i++)
        words[i] = range.least + distances[i];
}
