/* Words are dealt into about as many bins as there are words, evenly spaced over their range. That
 * leaves each next to its place, and one pass of insertion finishes. Crowded bins are sorted the
 * same way first; each level takes at least 5 bits off the range, which bounds time and depth. */
#include "algorithms/sort/word_sort.h"

#include "algorithms/sort/vector_sort.h"
#include "core/arithmetic.h"
#include "core/inlining.h"
#include "core/interruption.h"

#include <stdbool.h>
#include <string.h>

enum {
    FEW = 16,            /* words that insertion alone sorts well */
    MOST_BIN_BITS = 12,  /* the bins' counters stay in the first-level cache */
    CACHED = 1 << 15,    /* with more words than this, dealing is bound by memory... */
    STREAM_BIN_BITS = 8, /* ...which takes only so many streams */
};

typedef struct binning {
    uint64_t least;
    int shift;
    int bins;
} binning;

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t greater(uint64_t a, uint64_t b)
{
    return a < b ? b : a;
}

int fr_shift_to_fit(fr_word_range range, int bits)
{
    return (int)fr_larger(fr_bit_length(range.greatest - range.least) - bits, 0);
}

/* Insertion sort from `from` to `to`, which may be the same. The three greatest words so far are
 * held in registers, so a word that moves no further than that costs no mispredicted branch. */
static void insert_all(uint64_t *to, const uint64_t *from, int64_t count)
{
    uint64_t first = 0, second = 0, third = 0, settled = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t word = from[i];
        uint64_t below_first = lesser(first, word);
        first = greater(first, word);
        uint64_t below_second = lesser(second, below_first);
        second = greater(second, below_first);
        word = lesser(third, below_second);
        third = greater(third, below_second);
        if (i < 3)
            continue;
        int64_t place = i - 3;
        if (__builtin_expect(word < settled, 0))
            for (; place > 0 && to[place - 1] > word; place--)
                to[place] = to[place - 1];
        to[place] = word;
        settled = greater(settled, word);
    }
    if (count > 2)
        to[count - 3] = third;
    if (count > 1)
        to[count - 2] = second;
    if (count > 0)
        to[count - 1] = first;
}

static inline size_t bin_of(binning rule, uint64_t word)
{
    return (word - rule.least) >> rule.shift;
}

/* Copy the words in order of their bins. Returns whether any bin has more than FEW. Not inlined, so
 * that the counters are off the stack during recursion. */
FR_OUT_OF_LINE static bool deal(uint64_t *to, const uint64_t *from, int64_t count, binning rule)
{
    int64_t next[1 << MOST_BIN_BITS];
    memset(next, 0, (size_t)rule.bins * sizeof next[0]);
    for (int64_t i = 0; i < count; i++)
        next[bin_of(rule, from[i])]++;
    int64_t total = 0, sizes = 0;
    for (int bin = 0; bin < rule.bins; bin++) {
        int64_t size = next[bin];
        next[bin] = total;
        total += size;
        sizes |= size;
    }
    for (int64_t i = 0; i < count; i++) {
        uint64_t word = from[i];
        to[next[bin_of(rule, word)]++] = word;
    }
    return sizes >= FEW;
}

static void sort_crowded_bins(uint64_t *words, uint64_t *spare, int64_t count, binning rule)
{
    for (int64_t start = 0; start + FEW < count;) {
        size_t bin = bin_of(rule, words[start]);
        if (bin_of(rule, words[start + FEW]) != bin) {
            start++;
            continue;
        }
        int64_t end = start + FEW;
        while (end < count && bin_of(rule, words[end]) == bin)
            end++;
        fr_sort_words(words + start, spare + start, end - start);
        start = end;
    }
}

void fr_sort_words(uint64_t *words, uint64_t *spare, int64_t count)
{
    fr_select_words(words, spare, count, (fr_place_range){0, count});
}

void fr_select_words(uint64_t *words, uint64_t *spare, int64_t count, fr_place_range wanted)
{
    if (count <= FEW) {
        insert_all(words, words, count);
        return;
    }
    if (fr_has_vector_sort()) {
        fr_select_words_with_vectors(words, spare, count, wanted);
        return;
    }
    fr_poll_at_pace(&(fr_pace){0}, count);
    fr_word_range range = fr_range_of_words(words, count);
    if (range.least == range.greatest)
        return;
    int bits = count > CACHED ? STREAM_BIN_BITS
                              : (int)fr_smaller(fr_bit_length((uint64_t)count) + 1, MOST_BIN_BITS);
    binning rule = {.least = range.least, .shift = fr_shift_to_fit(range, bits)};
    rule.bins = (int)bin_of(rule, range.greatest) + 1;
    bool is_crowded = deal(spare, words, count, rule);
    if (rule.shift == 0) {
        memcpy(words, spare, (size_t)count * sizeof *words);
        return;
    }
    if (is_crowded)
        sort_crowded_bins(spare, words, count, rule);
    insert_all(words, spare, count);
}
