/* Plain-text tables, and the quantities in them. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/text.h"
#include "ferrule/text.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_COLUMNS = 64
};

/* Each unit is a thousand of the one before. */
static fr_quantity in_thousands(double amount, const char *const *units, int count)
{
    const double rounds_to_a_thousand = 999.5;
    int unit = 0;
    for (; unit < count - 1 && amount >= rounds_to_a_thousand; unit++)
        amount /= 1000;
    fr_quantity quantity;
    snprintf(quantity.text, sizeof quantity.text,
             amount < rounds_to_a_thousand ? "%.3g %s" : "%.0f %s", amount, units[unit]);
    return quantity;
}

fr_quantity fr_seconds_text(double seconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return in_thousands(seconds * 1e9, units, FR_COUNT_OF(units));
}

fr_quantity fr_bytes_text(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return in_thousands(bytes, units, FR_COUNT_OF(units));
}

static int characters_in(const char *cell)
{
    int count = 0;
    for (; *cell; cell++)
        count += (*cell & 0xC0) != 0x80;
    return count;
}

/* Spaces wait for something to follow them, so that no line ends with one. */
static void add_row(fr_text *text, const char *const *cells, const int *widths, int count,
                    uint64_t right_aligned)
{
    for (int column = 0, spaces = 0; column < count; column++, spaces += 2) {
        int padding = widths[column] - characters_in(cells[column]);
        bool is_right = right_aligned >> column & 1;
        if (!*cells[column]) {
            spaces += padding;
            continue;
        }
        fr_text_print(text, "%*s%s", spaces + (is_right ? padding : 0), "", cells[column]);
        spaces = is_right ? 0 : padding;
    }
}

fr_status fr_table_text(const char *const *cells, int64_t row_count, int column_count,
                        uint64_t right_aligned, char **text, fr_error *error)
{
    FR_REQUIRE(text, error);
    *text = NULL;
    FR_REQUIRE(cells, error);
    if (row_count < 0 || row_count > INT32_MAX || column_count < 0 || column_count > MOST_COLUMNS)
        return fr_fail(error, FR_ERROR_VALUE, "a table cannot have %" PRId64 " rows of %d columns",
                       row_count, column_count);
    int widths[MOST_COLUMNS] = {0};
    for (int64_t i = 0; i < row_count * column_count; i++) {
        FR_REQUIRE(cells[i], error);
        widths[i % column_count] =
            (int)fr_larger(widths[i % column_count], characters_in(cells[i]));
    }
    fr_text table = {0};
    fr_text_add(&table, "");
    for (int64_t row = 0; row < row_count; row++) {
        fr_text_add(&table, row ? "\n" : "");
        add_row(&table, cells + row * column_count, widths, column_count, right_aligned);
    }
    *text = fr_text_finish(&table);
    return *text ? FR_OK : fr_fail_memory(error);
}
