/* An array as text: which elements show, and their brackets and lines. */
#include "core/text.h"
#include "ops/common/operand.h"
#include "ops/text/number_format.h"

#include <stdlib.h>
#include <string.h>

typedef struct page {
    fr_text text;
    fr_text_options options;
    fr_dims shape;     /* of the elements that show */
    uint32_t cut_axes; /* whose middles are left out */
    fr_number_format format;
    const fr_number *next;
    size_t line_start;
} page;

static void start_line(page *out, int newlines, int indent)
{
    while (!out->text.has_failed && out->text.characters[out->text.length - 1] == ' ')
        out->text.characters[--out->text.length] = '\0';
    for (int i = 0; i < newlines; i++)
        fr_text_add(&out->text, "\n");
    out->line_start = out->text.length;
    fr_text_print(&out->text, "%*s", indent, "");
}

/* In a row, which leaves room for its closing brackets. */
static void add_word(page *out, const char *word, bool is_first)
{
    int64_t end = (int64_t)(out->text.length - out->line_start + strlen(word)) + 1;
    fr_text_add(&out->text, is_first ? "" : " ");
    if (!is_first && end > out->options.line_width - out->shape.count)
        start_line(out, 1, out->shape.count);
    fr_text_add(&out->text, word);
}

static void add_element(page *out, bool is_first)
{
    char word[FR_WORD_ROOM];
    fr_print_number(&out->format, *out->next++, word);
    add_word(out, word, is_first);
}

static void add_block(page *out, int axis)
{
    int deeper_axes = out->shape.count - 1 - axis;
    fr_text_add(&out->text, "[");
    for (int64_t i = 0; i < out->shape.values[axis]; i++) {
        bool follows_gap = fr_has_axis(out->cut_axes, axis) && i == out->options.edge_items;
        if (deeper_axes == 0) {
            if (follows_gap)
                add_word(out, "...", false);
            add_element(out, i == 0);
            continue;
        }
        if (follows_gap) {
            start_line(out, deeper_axes, axis + 1);
            fr_text_add(&out->text, "...");
        }
        if (i > 0)
            start_line(out, deeper_axes, axis + 1);
        add_block(out, axis + 1);
    }
    fr_text_add(&out->text, "]");
}

/* The ends of each long axis of a large array. */
static const fr_array *part_shown(fr_scope *scope, const fr_array *array, page *out)
{
    int64_t edge = out->options.edge_items;
    if (fr_array_count(array) <= out->options.threshold)
        return array;
    for (int axis = 0; array && axis < array->rank; axis++) {
        if (array->shape[axis] <= 2 * edge)
            continue;
        out->cut_axes |= 1U << axis;
        const fr_array *ends[] = {fr_narrowed(scope, array, axis, 0, edge),
                                  fr_narrowed(scope, array, axis, array->shape[axis] - edge, edge)};
        array = fr_concat(scope, ends, 2, axis);
    }
    return array;
}

/* From malloc; NULL if the scope fails. */
static fr_number *numbers_in(fr_scope *scope, const fr_array *array)
{
    size_t count = (size_t)fr_array_count(array), size = fr_dtype_size(array->dtype);
    char *elements = malloc(count * size);
    fr_number *numbers = calloc(count, sizeof *numbers);
    if (!elements || !numbers)
        fr_refuse_memory(scope);
    bool is_read = elements && numbers && fr_to_host(scope, array, elements, count * size) == FR_OK;
    for (size_t i = 0; is_read && i < count; i++) {
        fr_scalar element = {{0}};
        memcpy(&element, elements + i * size, size);
        numbers[i] = fr_number_of(array->dtype, &element);
    }
    free(elements);
    if (!is_read)
        free(numbers);
    return is_read ? numbers : NULL;
}

static bool settle_options(fr_scope *scope, const fr_text_options *given, fr_text_options *options)
{
    *options = given ? *given : (fr_text_options){0};
    if (options->precision < -1 || options->line_width < 0 || options->edge_items < 0 ||
        options->threshold < 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "got a negative option");
    int precision = options->precision ? options->precision : 8;
    options->precision = (int)fr_smaller(fr_larger(precision, 0), FR_MOST_PRECISION);
    options->line_width = options->line_width ? options->line_width : 75;
    options->edge_items = options->edge_items ? options->edge_items : 3;
    options->threshold = options->threshold ? options->threshold : 1000;
    return true;
}

static void add_array(fr_scope *scope, const fr_array *array, page *out)
{
    if (fr_array_count(array) == 0) {
        fr_text_add(&out->text, "[]");
        return;
    }
    fr_number *numbers = (array = part_shown(scope, array, out)) ? numbers_in(scope, array) : NULL;
    if (!numbers)
        return;
    out->shape = fr_shape_of(array);
    out->next = numbers;
    out->format =
        fr_choose_format(array->dtype, numbers, fr_array_count(array), out->options.precision);
    if (array->dtype == FR_BOOL && array->rank > 0)
        out->format.width = (int)strlen("False");
    if (array->rank == 0)
        add_element(out, true);
    else
        add_block(out, 0);
    free(numbers);
}

const char *fr_array_text(fr_scope *scope, const fr_array *array, const fr_text_options *options)
{
    if (!FR_ENTER(scope, "array_text", array))
        return "";
    page out = {0};
    if (settle_options(scope, options, &out.options))
        add_array(scope, array, &out);
    char *text = fr_text_finish(&out.text);
    if (!text || !FR_APPEND(scope->texts, text)) {
        fr_refuse_memory(scope);
        free(text);
        text = NULL;
    }
    return fr_leave_status(scope) == FR_OK && text ? text : "";
}
