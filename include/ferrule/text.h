/* Arrays, tables and quantities as text. profile.h has that of a profile. */
#ifndef FERRULE_TEXT_H
#define FERRULE_TEXT_H

#include "ferrule/array.h"

/* NumPy's print options. Members left 0 have its defaults. */
typedef struct fr_text_options {
    int precision;     /* the most digits after the point: 8; or -1 for none */
    int line_width;    /* 75 */
    int edge_items;    /* at each end of an axis in a summary: 3 */
    int64_t threshold; /* an array with more elements is summarised: 1000 */
} fr_text_options;

/* The elements as numpy.array2string gives them, such as "[[1.  2.5]\n [3.  4. ]]". Only those that
 * show are fetched. `options` may be NULL. The text belongs to the scope, and lasts until that
 * closes. It is "" if the scope has failed, so it can always be printed. */
FR_API const char *fr_array_text(fr_scope *scope, const fr_array *array,
                                 const fr_text_options *options);

/* An amount to three figures, with its unit: "1.25 ms", "80 MB". Print its member `text`. */
typedef struct fr_quantity {
    char text[32];
} fr_quantity;

FR_API fr_quantity fr_seconds_text(double seconds);
FR_API fr_quantity fr_bytes_text(double bytes);

/* Set *text, to be freed with free(), to the `cells` in aligned columns. They are UTF-8, row after
 * row. Each bit of `right_aligned` stands for a column, of which there are at most 64. */
FR_API fr_status fr_table_text(const char *const *cells, int64_t row_count, int column_count,
                               uint64_t right_aligned, char **text, fr_error *error);

#endif
