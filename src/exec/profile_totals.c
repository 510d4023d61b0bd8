/* Adding up a profile's spans into the rows of its tables. */
#include "core/error.h"
#include "core/list.h"
#include "ferrule/profile.h"

#include <stdlib.h>
#include <string.h>

typedef FR_LIST(fr_total) total_list;

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

/* Equal for totals that make one row. */
static int compare_keys(const void *first, const void *second)
{
    const fr_total *a = first, *b = second;
    const fr_span none = {0}, *x = a->span ? a->span : &none, *y = b->span ? b->span : &none;
    int order = compare_numbers(a->table, b->table);
    order = order ? order : compare_numbers(a->mark, b->mark);
    order = order ? order : compare_texts(a->what, b->what);
    order = order ? order : compare_texts(a->operations, b->operations);
    order = order ? order : compare_numbers((intptr_t)x->device, (intptr_t)y->device);
    order = order ? order : compare_numbers(x->cause_count, y->cause_count);
    for (int i = 0; order == 0 && i < x->cause_count; i++)
        order = compare_numbers(x->causes[i], y->causes[i]);
    return order;
}

static int compare_costs(const void *first, const void *second)
{
    const fr_total *a = first, *b = second;
    int order = compare_numbers(a->table, b->table);
    order = order ? order : (a->seconds < b->seconds) - (a->seconds > b->seconds);
    order = order ? order : compare_numbers(b->times, a->times);
    return order ? order : compare_keys(a, b);
}

static bool add_span(total_list *totals, const fr_profile *profile, const fr_span *span)
{
    fr_total total = {FR_TABLE_WAITS, fr_activity_name(span->activity), span->mark, 1,
                      span->seconds};
    switch (span->activity) {
    case FR_ACTIVITY_LAUNCH:
        return true;
    case FR_ACTIVITY_KERNEL: {
        const fr_kernel_report *kernel = &profile->kernels.kernels[span->kernel];
        total = (fr_total){FR_TABLE_KERNELS,
                           kernel->form,
                           0,
                           1,
                           span->seconds,
                           span,
                           kernel->operations,
                           span->is_interpreted,
                           span->compile_seconds,
                           kernel->bytes_read + kernel->bytes_written};
        break;
    }
    case FR_ACTIVITY_UNFUSED:
        total = (fr_total){FR_TABLE_UNFUSED, "unfused", span->mark, 1, 0, span};
        break;
    case FR_ACTIVITY_PLAN:
        total = (fr_total){FR_TABLE_OVERHEADS, "planning", span->mark, 1, span->seconds};
        break;
    case FR_ACTIVITY_COMPILE: /* which lies within the planning */
        total = (fr_total){FR_TABLE_OVERHEADS, "planning", span->mark, 0, -span->seconds};
        if (!FR_APPEND(*totals, total))
            return false;
        total = (fr_total){FR_TABLE_OVERHEADS, "compiling", span->mark, 1, span->seconds};
        break;
    default:
        break;
    }
    return FR_APPEND(*totals, total);
}

/* Leave one for each key, but none that never happened. */
static void merge(total_list *totals)
{
    fr_total *items = totals->items;
    int64_t kept = 0;
    qsort(items, (size_t)totals->count, sizeof *items, compare_keys);
    for (int64_t i = 0; i < totals->count;) {
        fr_total sum = items[i];
        for (i++; i < totals->count && compare_keys(&sum, &items[i]) == 0; i++) {
            if (sum.span && items[i].span < sum.span)
                sum.span = items[i].span;
            sum.times += items[i].times;
            sum.seconds += items[i].seconds;
            sum.interpreted_times += items[i].interpreted_times;
            sum.compile_seconds += items[i].compile_seconds;
            sum.bytes += items[i].bytes;
        }
        sum.seconds = sum.seconds > 0 ? sum.seconds : 0;
        if (sum.times > 0)
            items[kept++] = sum;
    }
    totals->count = kept;
    qsort(items, (size_t)kept, sizeof *items, compare_costs);
}

static fr_status check_notes(const fr_profile_notes *notes, fr_error *error)
{
    if ((notes->line_count > 0 && !notes->lines) || (notes->cost_count > 0 && !notes->costs))
        return fr_fail(error, FR_ERROR_VALUE, "profile: the notes have NULL for a list");
    for (int64_t i = 0; i < notes->cost_count; i++) {
        const fr_total *cost = &notes->costs[i];
        if (!cost->what || (cost->table != FR_TABLE_FALLBACKS && cost->table != FR_TABLE_OVERHEADS))
            return fr_fail(
                error, FR_ERROR_VALUE,
                "profile: a cost needs a name, and the table of fallbacks or of overheads");
    }
    return FR_OK;
}

fr_status fr_profile_totals(const fr_profile *profile, const fr_profile_notes *notes,
                            fr_total **totals, int64_t *count, fr_error *error)
{
    FR_REQUIRE(totals, error);
    FR_REQUIRE(count, error);
    *totals = NULL;
    *count = 0;
    FR_REQUIRE(profile, error);
    if (notes)
        FR_TRY(check_notes(notes, error));
    total_list list = {0};
    bool has_room = FR_RESERVE(list, 1);
    for (int64_t i = 0; has_room && i < profile->span_count; i++)
        has_room = add_span(&list, profile, &profile->spans[i]);
    for (int64_t i = 0; has_room && notes && i < notes->cost_count; i++) {
        const fr_total *cost = &notes->costs[i];
        fr_total total = {cost->table, cost->what, cost->mark, cost->times, cost->seconds};
        has_room = FR_APPEND(list, total);
    }
    if (!has_room) {
        free(list.items);
        return fr_fail_memory(error);
    }
    merge(&list);
    *totals = list.items;
    *count = list.count;
    return FR_OK;
}
