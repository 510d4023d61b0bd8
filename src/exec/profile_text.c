/* A profile's tables as text. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/text.h"
#include "ferrule/profile.h"
#include "ferrule/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROWS = 20,
    MOST_COLUMNS = 8
};

static const struct table {
    const char *title;
    const char *heads[MOST_COLUMNS + 1]; /* ends with NULL */
    int numbers;                         /* the first columns, which are aligned on the right */
} tables[] = {
    [FR_TABLE_KERNELS] = {"Kernels",
                          {"time", "runs", "bandwidth", "compile", "device", "form", "lines",
                           "operations"},
                          4},
    [FR_TABLE_WAITS] = {"Lines that waited for a device",
                        {"time", "times", "for", "line", "source"},
                        2},
    [FR_TABLE_UNFUSED] =
        {"Operations that could not fuse, because another library shares their memory",
         {"count", "shared at", "line", "source"},
         1},
    [FR_TABLE_FALLBACKS] = {"Calls that NumPy did",
                            {"time", "calls", "function", "line", "source"},
                            2},
    [FR_TABLE_OVERHEADS] = {"Other costs", {"time", "times", "for", "line", "source"}, 2},
};

/* A mark that the notes do not describe is shown as its number. */
static fr_line line_of(const fr_profile_notes *notes, int mark)
{
    return notes && mark > 0 && mark <= notes->line_count ? notes->lines[mark - 1]
                                                          : (fr_line){NULL, mark};
}

static const char *or_nothing(const char *text)
{
    return text ? text : "";
}

static int compare_lines(const void *first, const void *second)
{
    const fr_line *a = first, *b = second;
    int order = strcmp(or_nothing(a->file), or_nothing(b->file));
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static bool is_in_same_file(const fr_line *a, const fr_line *b)
{
    return strcmp(or_nothing(a->file), or_nothing(b->file)) == 0;
}

/* Such as "heat.py:12-14,20". */
static void add_lines(fr_text *cell, const fr_profile_notes *notes, const int *marks, int count)
{
    fr_line *lines = calloc((size_t)count + 1, sizeof *lines);
    if (!lines) {
        fr_text_add(cell, NULL);
        return;
    }
    for (int i = 0; i < count; i++)
        lines[i] = line_of(notes, marks[i]);
    qsort(lines, (size_t)count, sizeof *lines, compare_lines);
    for (int first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && is_in_same_file(&lines[last], &lines[last + 1]) &&
               lines[last + 1].number - 1 == lines[last].number)
            last++;
        const char *file = or_nothing(lines[first].file), *slash = strrchr(file, '/');
        if (first > 0 && is_in_same_file(&lines[first - 1], &lines[first]))
            fr_text_add(cell, ",");
        else
            fr_text_print(cell, "%s%s%s", first ? " " : "", slash ? slash + 1 : file,
                          *file ? ":" : "");
        fr_text_print(cell, "%d", lines[first].number);
        if (last > first)
            fr_text_print(cell, "-%d", lines[last].number);
    }
    free(lines);
}

/* How often the word of that length comes among the words from `start` up to `end`. */
static int uses_of(const char *word, size_t length, const char *start, const char *end)
{
    int uses = 0;
    for (; start < end; start += strcspn(start, " "), start += strspn(start, " "))
        uses += strcspn(start, " ") == length && memcmp(start, word, length) == 0;
    return uses;
}

/* Each once, with the number of its uses. */
static void add_operations(fr_text *cell, const char *operations)
{
    const char *end = operations + strlen(operations);
    for (const char *word = operations; word < end; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (uses_of(word, length, operations, word) == 0) {
            int uses = uses_of(word, length, word, end);
            fr_text_print(cell, "%s%.*s", word == operations ? "" : ", ", (int)length, word);
            if (uses > 1)
                fr_text_print(cell, " x%d", uses);
        }
        word += length;
    }
}

static void fill_kernel_row(fr_text *cells, const fr_profile_notes *notes, const fr_total *total)
{
    fr_text_print(
        cells++, "%s/s",
        fr_bytes_text(total->seconds > 0 ? (double)total->bytes / total->seconds : 0).text);
    if (total->interpreted_times > 0)
        fr_text_add(cells++,
                    total->interpreted_times == total->times ? "interpreted" : "background");
    else
        fr_text_add(cells++, total->compile_seconds > 0
                                 ? fr_seconds_text(total->compile_seconds).text
                                 : "-");
    fr_text_add(cells++, fr_device_filter_string(total->span->device));
    fr_text_add(cells++, total->what);
    add_lines(cells++, notes, total->span->causes, total->span->cause_count);
    add_operations(cells, total->operations);
}

static void fill_row(fr_text *cells, const fr_profile_notes *notes, const fr_total *total)
{
    if (total->table != FR_TABLE_UNFUSED)
        fr_text_add(cells++, fr_seconds_text(total->seconds).text);
    fr_text_print(cells++, "%" PRId64, total->times);
    if (total->table == FR_TABLE_KERNELS) {
        fill_kernel_row(cells, notes, total);
        return;
    }
    if (total->table != FR_TABLE_UNFUSED)
        fr_text_add(cells++, total->what);
    else if (total->span->cause_count == 0)
        fr_text_add(cells++, "before the profile");
    else
        add_lines(cells++, notes, total->span->causes, total->span->cause_count);
    add_lines(cells++, notes, &total->mark, total->mark != 0);
    fr_text_add(cells, or_nothing(line_of(notes, total->mark).text));
}

static void add_table(fr_text *text, const fr_profile_notes *notes, const fr_total *totals,
                      int64_t count)
{
    const struct table *table = &tables[totals->table];
    int rows = (int)fr_smaller(count, MOST_ROWS), columns = 0;
    const char *cells[(MOST_ROWS + 1) * MOST_COLUMNS];
    fr_text texts[MOST_ROWS * MOST_COLUMNS] = {0};
    for (; table->heads[columns]; columns++)
        cells[columns] = table->heads[columns];
    for (int64_t row = 0; row < rows; row++)
        fill_row(&texts[row * columns], notes, &totals[row]);
    for (int i = 0; i < rows * columns; i++)
        cells[columns + i] = texts[i].has_failed ? NULL : or_nothing(texts[i].characters);
    char *body;
    fr_error ignored; /* only memory can be short, which fails the text */
    fr_table_text(cells, rows + 1, columns, (1U << table->numbers) - 1, &body, &ignored);
    fr_text_print(text, "\n\n%s\n", table->title);
    fr_text_add(text, body);
    if (count > rows)
        fr_text_print(text, "\n... and %" PRId64 " more", count - rows);
    free(body);
    for (int i = 0; i < rows * columns; i++)
        free(texts[i].characters);
}

static void add_heading(fr_text *text, const fr_profile *profile, const fr_total *totals,
                        int64_t count)
{
    fr_total all = {0};
    for (int64_t i = 0; i < count && totals[i].table == FR_TABLE_KERNELS; i++) {
        all.times += totals[i].times;
        all.seconds += totals[i].seconds;
    }
    fr_text_print(text, "In %s, %" PRId64 " kernel%s ran for %s.",
                  fr_seconds_text(profile->seconds).text, all.times, all.times == 1 ? "" : "s",
                  fr_seconds_text(all.seconds).text);
}

fr_status fr_profile_text(const fr_profile *profile, const fr_profile_notes *notes, char **text,
                          fr_error *error)
{
    FR_REQUIRE(text, error);
    *text = NULL;
    fr_total *totals;
    int64_t count;
    FR_TRY(fr_profile_totals(profile, notes, &totals, &count, error));
    fr_text whole = {0};
    add_heading(&whole, profile, totals, count);
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && totals[end].table == totals[first].table)
            end++;
        add_table(&whole, notes, totals + first, end - first);
    }
    if (profile->still_pending)
        fr_text_print(&whole,
                      "\n\nStill pending: %" PRId64
                      " operation%s. To include them, sync before the profile ends.",
                      profile->still_pending, profile->still_pending == 1 ? "" : "s");
    free(totals);
    *text = fr_text_finish(&whole);
    return *text ? FR_OK : fr_fail_memory(error);
}
