/* Sorting on the host. Real elements become keys, which are sorted and turned back. For argsort,
 * and for complex elements, the words sorted hold a key's leading bits above a position. */
#include "algorithms/host.h"
#include "algorithms/layout.h"
#include "algorithms/sort/bracket.h"
#include "algorithms/sort/partition.h"
#include "algorithms/sort/sort.h"
#include "algorithms/sort/tally.h"
#include "algorithms/sort/vector_sort.h"
#include "algorithms/sort/word_sort.h"
#include "core/arithmetic.h"
#include "host/column_sort.h"
#include "host/isa.h"
#include "host/loops.h"

#include <string.h>

enum {
    LONG_ROW = 1 << 16, /* longer rows are shared among threads; shorter ones go to one each */
    MOST_ROW_TASKS = 64,
    NETWORK_ROW = 1024, /* rows up to this long are sorted several at once, by a network, */
    AVX2_ROW = 200,     /* but only up to this long where AVX2 can sort one, */
    AVX512_ROW = 40,    /* and this long with AVX-512 */
    BUCKETS_PER_TASK = 8,
    WORKER_GAP = 512, /* words that keep workers off each other's cache lines */
    LOOK_AHEAD = 48,  /* elements fetched before their turn, to wait for many at once */
    LEAST_CHECKED_ROW = 256,
    ORDER_BLOCK = 2048,   /* neighbours that are compared at once */
    TALLIED_PER_WORD = 8, /* of the workspace, which limits the threads that tally */
    KEY_BLOCK = 256,      /* keys made at a time */
    SORT_COST = 50
};

typedef struct sorting {
    int64_t rows, length;
    fr_sequence sequence;
    char *result;
    int result_size;
    bool gives_positions, sorts_positions;
    int64_t batch; /* rows that the network takes at once; 1 if it is not used */
    int64_t tasks; /* for short rows: each has a batch's worth of `words` and of `spare` */
    uint64_t *words, *spare;  /* `words` is NULL where the result's own memory serves */
    fr_partition *partition;  /* for long rows */
    int64_t spare_per_worker; /* there, unless a bucket is too large for each to have its own */
    const int64_t *parameters;
    fr_loop is_in_order; /* of neighbours; false for NaN */
} sorting;

static bool is_tallied(const sorting *job)
{
    return job->length > LONG_ROW && !job->sorts_positions && job->sequence.size <= 2;
}

static bool may_be_bracketed(const sorting *job)
{
    return !job->sorts_positions && job->sequence.size >= (fr_has_vector_sort() ? 2 : 4) &&
           job->parameters[FR_SORT_FIRST_CUT] != 0;
}

static int64_t words_needed(const sorting *job)
{
    if (is_tallied(job) && !may_be_bracketed(job))
        return fr_larger(FR_TALLY_WORDS, job->length / TALLIED_PER_WORD);
    return job->tasks * job->batch * job->length;
}

static sorting describe(const fr_routine_call *call)
{
    const fr_operand *source = &call->operands[0];
    fr_lines lines = fr_lines_along(source, source->rank - 1);
    sorting job = {
        .rows = lines.outer,
        .length = lines.length,
        .sequence = fr_sequence_of(NULL, source->dtype, call->parameters[FR_SORT_DESCENDING]),
        .result_size = (int)fr_dtype_size(call->result.dtype),
        .gives_positions = call->routine == &fr_argsort_routine,
        .parameters = call->parameters,
        .is_in_order = fr_op_loop(call->parameters[FR_SORT_DESCENDING] ? FR_OP_GREATER_EQUAL
                                                                       : FR_OP_LESS_EQUAL,
                                  source->dtype),
    };
    job.sorts_positions = job.gives_positions || job.sequence.is_complex;
    int64_t lanes = sizeof(fr_column_row) / (job.sequence.size == 8 ? 8 : 4);
    int64_t longest = !fr_has_vector_sort()         ? NETWORK_ROW
                      : fr_isa()->vector_bytes > 32 ? AVX512_ROW
                                                    : AVX2_ROW;
    bool suits_network = !job.sorts_positions && job.length <= longest && job.rows >= lanes / 2;
    job.batch = suits_network ? lanes : 1;
    job.tasks =
        job.length > LONG_ROW ? 1 : fr_smaller(fr_divide_up(job.rows, job.batch), MOST_ROW_TASKS);
    return job;
}

typedef struct sort_space {
    fr_buffer words, spare, partition;
    bool has_words;
} sort_space;

static sort_space carve_space(fr_carver *carver, const sorting *job)
{
    int64_t count = words_needed(job);
    sort_space space = {.has_words = !job->gives_positions &&
                                     (job->result_size != 8 || job->sorts_positions)};
    space.words = fr_carve(carver, space.has_words ? count : 0, sizeof(uint64_t));
    space.spare = fr_carve(carver, count, sizeof(uint64_t));
    space.partition = fr_carve(carver, job->length > LONG_ROW, sizeof(fr_partition));
    return space;
}

size_t fr_host_sort_workspace(const fr_routine_call *call)
{
    sorting job = describe(call);
    fr_carver carver = {0};
    carve_space(&carver, &job);
    return carver.used;
}

/* Set keys[i] to the major or minor key of the element at positions[i], which rise. */
static void gather_keys(const sorting *row, const uint64_t *positions, uint64_t *keys,
                        int64_t count, bool by_minor)
{
    if (count == row->length && count <= LONG_ROW && !by_minor) {
        fr_encode_keys(&row->sequence, 0, count, keys);
        return;
    }
    fr_pace pace = {0};
    for (int64_t i = 0; i < count; i++) {
        fr_poll_at_pace(&pace, 1);
        uint64_t coming = positions[fr_smaller(i + LOOK_AHEAD, count - 1)];
        __builtin_prefetch(row->sequence.elements + coming * (uint64_t)row->sequence.size);
        fr_key key = fr_key_at(&row->sequence, (int64_t)positions[i]);
        keys[i] = by_minor ? key.minor : key.major;
    }
}

/* Select the wanted words, and any that tie with those above `mask`. Returns their places. */
static fr_place_range select_with_ties(uint64_t *words, uint64_t *spare, int64_t count,
                                       fr_place_range wanted, uint64_t mask)
{
    fr_select_words(words, spare, count, (fr_place_range){wanted.start - 1, wanted.end + 1});
    if ((wanted.start == 0 || (words[wanted.start - 1] ^ words[wanted.start]) > mask) &&
        (wanted.end == count || (words[wanted.end - 1] ^ words[wanted.end]) > mask))
        return wanted;
    fr_sort_words(words, spare, count);
    return (fr_place_range){0, count};
}

/* Sort rising `positions` by the major or minor keys of their elements, keeping ties in order, as
 * far as the `wanted` places need. Runs that tie on the bits that fit beside a position are sorted
 * again, by the rest. */
static void sort_positions(const sorting *row, uint64_t *positions, uint64_t *spare, int64_t count,
                           fr_place_range wanted, bool by_minor)
{
    gather_keys(row, positions, spare, count, by_minor);
    int position_bits = fr_bit_length((uint64_t)row->length - 1);
    uint64_t mask = ((uint64_t)1 << position_bits) - 1;
    fr_word_range range = fr_range_of_words(spare, count);
    int shift = fr_shift_to_fit(range, 64 - position_bits);
    bool has_more_bits = shift > 0 || (row->sequence.is_complex && !by_minor);
    fr_place_range sorted = {0, count};
    if (range.least != range.greatest) {
        for (int64_t i = 0; i < count; i++)
            positions[i] |= (spare[i] - range.least) >> shift << position_bits;
        sorted = select_with_ties(positions, spare, count, wanted, has_more_bits ? mask : 0);
    }

    fr_pace pace = {0};
    for (int64_t start = sorted.start; has_more_bits && start + 1 < sorted.end; start++) {
        if (__builtin_expect((positions[start] ^ positions[start + 1]) > mask, 1))
            continue;
        int64_t end = start + 1;
        for (; end < sorted.end && (positions[end] ^ positions[start]) <= mask; end++)
            positions[end] &= mask;
        fr_poll_at_pace(&pace, end - start);
        positions[start] &= mask;
        sort_positions(row, positions + start, spare, end - start, (fr_place_range){0, end - start},
                       by_minor || shift == 0);
        start = end - 1;
    }
    for (int64_t i = 0; i < count; i++)
        positions[i] &= mask;
}

/* The places that must get the right elements, among the `count` from `start` on, and counted from
 * there. The range is empty if there are none. */
static fr_place_range wanted_places(const sorting *row, int64_t start, int64_t count)
{
    const int64_t *cuts = row->parameters;
    if (cuts[FR_SORT_FIRST_CUT] == 0)
        return (fr_place_range){0, count};
    fr_place_range wanted = {count, 0};
    for (int k = FR_SORT_FIRST_CUT; k < FR_ROUTINE_PARAMETERS && cuts[k] > 0; k++) {
        int64_t cut = cuts[k] - start;
        if (cut < 0 || cut > count)
            continue;
        wanted.start = fr_smaller(wanted.start, fr_larger(cut - 1, 0));
        wanted.end = fr_larger(wanted.end, fr_smaller(cut + 1, count));
    }
    return wanted;
}

/* Sort the words that belong from `start` on in a row, and write that part of the result. Bits that
 * the keys have lost can be restored only to a row that is all in order. */
static void finish_part(const sorting *row, int64_t start, int64_t count, uint64_t *spare,
                        bool loses_bits)
{
    uint64_t *words = row->words + start;
    char *result = row->result + start * row->result_size;
    fr_place_range wanted = loses_bits && !row->sorts_positions ? (fr_place_range){0, count}
                                                                : wanted_places(row, start, count);
    bool is_sorted = count < 2 || wanted.start >= wanted.end;
    if (!row->sorts_positions) {
        if (!is_sorted && row->sequence.key_size == 4)
            fr_select_narrow_words((uint32_t *)words, (uint32_t *)spare, count, wanted);
        else if (!is_sorted)
            fr_select_words(words, spare, count, wanted);
        fr_decode_keys(&row->sequence, words, count, result);
        return;
    }
    if (!is_sorted)
        sort_positions(row, words, spare, count, wanted, false);
    if (row->gives_positions)
        return;
    size_t size = (size_t)row->result_size;
    for (int64_t i = 0; i < count; i++)
        memcpy(result + (size_t)i * size, row->sequence.elements + words[i] * size, size);
}

/* The job narrowed to one row, with the workspace of `task`. */
static sorting row_of(const sorting *job, int64_t index, int64_t task)
{
    sorting row = *job;
    row.sequence.elements += index * job->length * job->sequence.size;
    row.result += index * job->length * job->result_size;
    row.words = job->words ? job->words + task * job->batch * job->length : (uint64_t *)row.result;
    row.spare += task * job->batch * job->length;
    return row;
}

/* Write the result of a row that is in order already. False, and soon, for most others. */
static bool copy_if_sorted(const sorting *row)
{
    const char *elements = row->sequence.elements;
    int64_t size = row->sequence.size;
    char truths[ORDER_BLOCK];
    for (int64_t i = 0, block = 32; i < row->length - 1; i += block, block = ORDER_BLOCK) {
        fr_poll();
        int64_t count = fr_smaller(block, row->length - 1 - i);
        row->is_in_order(truths, (const void *[]){elements + i * size, elements + (i + 1) * size},
                         0, count);
        if (memchr(truths, 0, (size_t)count))
            return false;
    }
    for (int64_t i = 0; i < row->length; i += FR_ELEMENTS_PER_POLL) {
        fr_poll();
        int64_t end = fr_smaller(i + FR_ELEMENTS_PER_POLL, row->length);
        for (int64_t k = i; row->gives_positions && k < end; k++)
            ((int64_t *)row->result)[k] = k;
        if (!row->gives_positions)
            memmove(row->result + i * size, elements + i * size, (size_t)((end - i) * size));
    }
    return true;
}

/* A vector holds twice as many keys of 4 bytes. */
static void choose_key_size(sorting *row)
{
    if (!row->sorts_positions && row->sequence.size <= 4 && fr_has_vector_sort())
        row->sequence.key_size = 4;
}

static void sort_short_row(sorting *row)
{
    bool loses_bits = false;
    choose_key_size(row);
    if (row->sorts_positions)
        for (int64_t i = 0; i < row->length; i++)
            row->words[i] = (uint64_t)i;
    else
        loses_bits = fr_encode_keys(&row->sequence, 0, row->length, row->words);
    finish_part(row, 0, row->length, row->spare, loses_bits);
    if (loses_bits)
        fr_restore_lost_bits(&row->sequence, row->length, row->result);
}

/* Keys go into columns as signed numbers, and back. */
static inline void transpose_keys(uint64_t *keys, fr_column_row *columns, int64_t rows,
                                  int64_t length, bool is_wide, bool goes_in)
{
    uint64_t bias = (uint64_t)1 << (is_wide ? 63 : 31);
    for (int64_t row = 0; row < rows; row++, keys += length) {
        for (int64_t i = 0; i < length; i++) {
            if (goes_in && is_wide)
                columns[i].wide[row] = (int64_t)(keys[i] - bias);
            else if (goes_in)
                columns[i].narrow[row] = (int32_t)(keys[i] - bias);
            else
                keys[i] =
                    (uint64_t)(is_wide ? columns[i].wide[row] : columns[i].narrow[row]) + bias;
        }
    }
}

/* Sort `rows` rows, of which `first` is the first. */
static void sort_batch(const sorting *first, int64_t rows)
{
    int64_t length = first->length;
    bool is_wide = first->sequence.size == 8;
    fr_column_row *columns = (fr_column_row *)first->spare;
    bool loses_bits = fr_encode_keys(&first->sequence, 0, rows * length, first->words);
    if (rows < first->batch)
        memset(columns, 0, (size_t)length * sizeof *columns);
    transpose_keys(first->words, columns, rows, length, is_wide, true);
    fr_sort_columns(columns, (int)length, is_wide);
    transpose_keys(first->words, columns, rows, length, is_wide, false);
    fr_decode_keys(&first->sequence, first->words, rows * length, first->result);
    for (int64_t i = 0; loses_bits && i < rows; i++) {
        sorting row = row_of(first, i, 0);
        fr_restore_lost_bits(&row.sequence, length, row.result);
    }
}

static void sort_short_rows(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const sorting *job = context;
    int64_t rows_per_task = fr_divide_up(job->rows, job->tasks * job->batch) * job->batch;
    int64_t stop = fr_smaller(end * rows_per_task, job->rows);
    fr_pace pace = {0};
    for (int64_t i = first * rows_per_task; i < stop; i += job->batch) {
        fr_poll_at_pace(&pace, job->batch * job->length);
        sorting row = row_of(job, i, first);
        if (job->batch > 1)
            sort_batch(&row, fr_smaller(job->batch, stop - i));
        else if (job->length < LEAST_CHECKED_ROW || !copy_if_sorted(&row))
            sort_short_row(&row);
    }
}

static void finish_buckets(void *context, int64_t first, int64_t end, int worker)
{
    const sorting *row = context;
    const int64_t *starts = row->partition->starts;
    int64_t stop = fr_smaller(end * BUCKETS_PER_TASK, row->partition->buckets);
    /* Reused, so that it stays cached, and most of the workspace is never touched. */
    uint64_t *spare = row->spare + (row->spare_per_worker ? worker * row->spare_per_worker
                                                          : starts[first * BUCKETS_PER_TASK]);
    for (int64_t bucket = first * BUCKETS_PER_TASK; bucket < stop; bucket++) {
        fr_poll();
        finish_part(row, starts[bucket], starts[bucket + 1] - starts[bucket], spare,
                    row->partition->loses_bits);
    }
}

/* Settle a partial sort of real elements whose cuts lie close together. False if it cannot. */
static bool settle_cuts(const sorting *row)
{
    if (!may_be_bracketed(row))
        return false;
    sorting part = *row;
    choose_key_size(&part);
    fr_place_range needed = wanted_places(row, 0, row->length), between;
    /* The elements between the pivots, their keys and the room to sort those each get a third. */
    int64_t room = row->length / 3;
    if (!fr_bracket(&part.sequence, row->length, needed, row->result, row->spare, room, &between))
        return false;
    int64_t parameters[FR_ROUTINE_PARAMETERS] = {0};
    for (int k = FR_SORT_FIRST_CUT; k < FR_ROUTINE_PARAMETERS && row->parameters[k] > 0; k++)
        parameters[k] = row->parameters[k] - between.start;
    part.parameters = parameters;
    part.length = between.end - between.start;
    part.sequence.elements = (const char *)row->spare;
    part.words = row->spare + room;
    part.spare = row->spare + 2 * room;
    part.result += between.start * row->result_size;
    sort_short_row(&part);
    return true;
}

static void sort_long_row(sorting *row)
{
    fr_partition *partition = row->partition;
    fr_partition_keys(partition, &row->sequence, row->length, row->sorts_positions, row->words);
    int64_t room = WORKER_GAP;
    for (int64_t i = 0; i < partition->buckets; i++)
        room = fr_larger(room, partition->starts[i + 1] - partition->starts[i] + WORKER_GAP);
    int64_t tasks = fr_divide_up(partition->buckets, BUCKETS_PER_TASK);
    int workers = fr_workers_for(tasks, row->length * SORT_COST);
    row->spare_per_worker = room <= row->length / workers ? room : 0;
    fr_parallel_for(tasks, workers, finish_buckets, row);
    if (partition->loses_bits && !row->sorts_positions)
        fr_restore_lost_bits(&row->sequence, row->length, row->result);
}

/* Elements of one or two bytes have so few values that each key can have a counter. */
static void tally_row(const sorting *row)
{
    int size = row->sequence.size;
    uint64_t patterns = (uint64_t)1 << 8 * size, *by_key = row->spare;
    memset(by_key, 0, patterns * sizeof *by_key);
    fr_pace pace = {0};
    for (int64_t start = 0; start < row->length; start += KEY_BLOCK) {
        uint64_t keys[KEY_BLOCK];
        int64_t count = fr_smaller(KEY_BLOCK, row->length - start);
        fr_poll_at_pace(&pace, count);
        fr_encode_keys(&row->sequence, start, count, keys);
        for (int64_t i = 0; i < count; i++)
            by_key[keys[i]]++;
    }
    char *next = row->result;
    for (uint64_t key = 0; key < patterns; key++) {
        if (by_key[key] == 0)
            continue;
        uint64_t element;
        fr_poll_at_pace(&pace, (int64_t)by_key[key]);
        fr_decode_keys(&row->sequence, &key, 1, &element);
        fr_copy_strided(next, 1, &element, 0, (size_t)size, (int64_t)by_key[key]);
        next += by_key[key] * (uint64_t)size;
    }
    if (row->sequence.order.infinity != 0)
        fr_restore_lost_bits(&row->sequence, row->length, row->result);
}

void fr_host_sort(const fr_routine_call *call)
{
    sorting job = describe(call);
    sort_space space = carve_space(&(fr_carver){.buffer = call->workspace[0]}, &job);
    job.sequence.elements = fr_host_address(call->operands[0].buffer);
    job.result = fr_host_address(call->result.buffer);
    job.words = space.has_words ? fr_host_address(space.words) : NULL;
    job.spare = fr_host_address(space.spare);
    job.partition = fr_host_address(space.partition);
    if (job.length <= LONG_ROW) {
        fr_share_out(job.tasks, job.rows * job.length * SORT_COST, sort_short_rows, &job);
        return;
    }
    /* A tally of few values is quicker than a bracket, but for narrow integers in wide vectors. */
    bool brackets_first =
        fr_isa()->vector_bytes > 32 && job.sequence.size <= 4 && job.sequence.order.infinity == 0;
    for (int64_t i = 0; i < job.rows; i++) {
        sorting row = row_of(&job, i, 0);
        if (copy_if_sorted(&row) || (brackets_first && settle_cuts(&row)) ||
            (!job.sequence.is_complex &&
             fr_sort_by_tally(&row.sequence, row.length, job.gives_positions, row.result, row.spare,
                              words_needed(&job))))
            continue;
        if (!brackets_first && settle_cuts(&row))
            continue;
        if (is_tallied(&job))
            tally_row(&row);
        else
            sort_long_row(&row);
    }
}
