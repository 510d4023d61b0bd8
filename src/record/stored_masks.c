/* Questions about a stored mask, which are answered at the call. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/interruption.h"
#include "host/long_work.h"
#include "host/masks.h"
#include "host/threads.h"
#include "record/access.h"
#include "record/immediate.h"

#include <string.h>

enum {
    BLOCK = 4096, /* bytes, which are searched at once */
    PART = 64,
    COUNTED_AT_ONCE = 1 << 18,
    BYTES_PER_ADDITION = 8,
    FIRST_STRETCH = 1 << 16 /* which is too short to be worth suspending the call for */
};

typedef struct search {
    const char *mask;
    int64_t stride;
    bool truth;
    int64_t next, end;
    bool is_found; /* at `next` */
} search;

static const char *first_true(const char *block, size_t count)
{
    static const char zeros[BLOCK];
    if (memcmp(block, zeros, count) == 0)
        return NULL;
    for (; count > PART && memcmp(block, zeros, PART) == 0; count -= PART)
        block += PART;
    for (; count > 1 && !*block; count--)
        block++;
    return block;
}

/* The place of the first that is `truth`, or else `count`. */
static int64_t first_in_block(const char *block, int64_t stride, int64_t count, bool truth)
{
    if (stride == 1) {
        const char *found =
            truth ? first_true(block, (size_t)count) : memchr(block, 0, (size_t)count);
        return found ? found - block : count;
    }
    int64_t place = 0;
#pragma GCC unroll 8
    for (; place < count; place++)
        if ((block[place * stride] != 0) == truth)
            break;
    return place;
}

static void search_blocks(void *context)
{
    search *state = context;
    for (fr_pace pace = {0}; state->next < state->end && !state->is_found;) {
        int64_t count = fr_smaller(BLOCK, state->end - state->next);
        int64_t place = first_in_block(state->mask + state->next * state->stride, state->stride,
                                       count, state->truth);
        state->is_found = place < count;
        state->next += place;
        fr_poll_at_pace(&pace, BLOCK);
    }
}

int64_t fr_stored_mask_stride(const fr_array *array)
{
    fr_view elements = fr_array_elements(array);
    if (array->dtype != FR_BOOL || !fr_is_small(array->queue, 1) || !fr_is_stored(array) ||
        fr_view_count(&elements) == 0)
        return 0;
    return fr_view_is_packed(&elements) ? 1 : elements.rank == 1 ? elements.strides[0] : 0;
}

static const char *first_element(const fr_array *mask)
{
    return (const char *)fr_version_of(mask->storage)->block->handle + mask->offset;
}

fr_status fr_find_truth(const fr_array *mask, bool truth, int64_t *place, fr_error *error)
{
    search state = {first_element(mask), fr_stored_mask_stride(mask), truth};
    int64_t count = fr_array_count(mask), ends[] = {fr_smaller(count, FIRST_STRETCH), count};
    for (int k = 0; k < FR_COUNT_OF(ends) && !state.is_found; k++) {
        state.end = ends[k];
        FR_TRY(fr_work_stoppably((state.end - state.next) / BYTES_PER_ADDITION, search_blocks,
                                 &state, error));
    }
    *place = state.is_found ? state.next : -1;
    return FR_OK;
}

typedef struct counting {
    const uint8_t *mask;
    int64_t length;
    _Atomic int64_t found;
} counting;

static void count_stretches(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    counting *job = context;
    for (int64_t start = first * COUNTED_AT_ONCE; start < end * COUNTED_AT_ONCE;
         start += COUNTED_AT_ONCE) {
        fr_poll();
        job->found += fr_loops_for_masks()->count(job->mask + start,
                                                  fr_smaller(COUNTED_AT_ONCE, job->length - start));
    }
}

static void count_all(void *context)
{
    const counting *job = context;
    int64_t tasks = fr_divide_up(job->length, COUNTED_AT_ONCE);
    fr_parallel_for(tasks, fr_workers_for(tasks, job->length / BYTES_PER_ADDITION), count_stretches,
                    context);
}

fr_status fr_count_truths(const fr_array *mask, int64_t *count, fr_error *error)
{
    counting job = {(const uint8_t *)first_element(mask), fr_array_count(mask)};
    FR_TRY(fr_work_stoppably(job.length / BYTES_PER_ADDITION, count_all, &job, error));
    *count = job.found;
    return FR_OK;
}
