#include "ops/files/npy_header.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    ALIGNMENT = 64,     /* of the elements */
    GROWTH_DIGITS = 21, /* left for the slowest axis, so that a file can grow in place */
    MOST_SHOWN = 24     /* characters of a header, in a message */
};

static const char OWN_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

/* Such as "f8". */
typedef struct type_code {
    char text[8];
} type_code;

static type_code code_of(fr_dtype dtype)
{
    type_code code;
    snprintf(code.text, sizeof code.text, "%c%d", "buifc"[fr_dtype_kind(dtype)],
             (uint8_t)fr_dtype_size(dtype));
    return code;
}

int fr_print_npy_header(fr_dtype dtype, fr_dims shape, bool is_fortran,
                        char text[FR_NPY_HEADER_ROOM])
{
    const int start = FR_NPY_MAGIC_BYTES + 4, room = FR_NPY_HEADER_ROOM;
    int end = start, spare = 0;
    end += snprintf(text + end, room - end, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (",
                    fr_dtype_size(dtype) == 1 ? '|' : OWN_ORDER, code_of(dtype).text,
                    is_fortran ? "True" : "False");
    for (int axis = 0; axis < shape.count; axis++) {
        int digits = snprintf(text + end, room - end, "%" PRId64, shape.values[axis]);
        if (axis == (is_fortran ? shape.count - 1 : 0))
            spare = GROWTH_DIGITS - digits;
        end += digits;
        end += snprintf(text + end, room - end, "%s",
                        axis + 1 < shape.count ? ", "
                        : axis                 ? ""
                                               : ",");
    }
    end += snprintf(text + end, room - end, "), }");
    int length = (int)fr_round_up(end + spare + 2, ALIGNMENT); /* with a space and a newline */
    memset(text + end, ' ', length - end);
    text[length - 1] = '\n';
    const unsigned char version_and_length[] = {1, 0, (length - start) % 256,
                                                (length - start) / 256};
    memcpy(text, FR_NPY_MAGIC, FR_NPY_MAGIC_BYTES);
    memcpy(text + FR_NPY_MAGIC_BYTES, version_and_length, sizeof version_and_length);
    return length;
}

/* ---- Reading ---- */

typedef struct parser {
    fr_scope *scope;
    const char *at, *end;
} parser;

typedef struct excerpt {
    char text[MOST_SHOWN + 1];
} excerpt;

/* Safe to put in a message. */
static excerpt excerpt_of(const char *start, const char *end)
{
    excerpt shown = {{0}};
    for (int i = 0; i < MOST_SHOWN && start + i < end && start[i] != '\n'; i++)
        shown.text[i] = (char)(start[i] >= ' ' && start[i] <= '~' ? start[i] : '?');
    return shown;
}

static bool refuse_syntax(const parser *header, const char *wanted)
{
    return fr_refuse(header->scope, FR_ERROR_VALUE,
                     "the header is malformed: expected %s at \"%s\"", wanted,
                     excerpt_of(header->at, header->end).text);
}

static void skip_spaces(parser *header)
{
    while (header->at < header->end && *header->at && strchr(" \t\r\n", *header->at))
        header->at++;
}

/* Move past `token`, if that comes next. */
static bool take(parser *header, const char *token)
{
    skip_spaces(header);
    size_t length = strlen(token);
    if ((size_t)(header->end - header->at) < length || memcmp(header->at, token, length) != 0)
        return false;
    header->at += length;
    return true;
}

/* Python 2 may have put a u before it. */
static bool take_string(parser *header, excerpt *string)
{
    take(header, "u");
    if (!take(header, "'") && !take(header, "\""))
        return refuse_syntax(header, "a string");
    const char *close = memchr(header->at, header->at[-1], header->end - header->at);
    if (!close)
        return refuse_syntax(header, "a string's end");
    *string = excerpt_of(header->at, close);
    header->at = close + 1;
    return true;
}

static bool take_dtype(parser *header, fr_npy_header *found)
{
    excerpt name;
    if (take(header, "[") || take(header, "("))
        return fr_refuse(header->scope, FR_ERROR_TYPE,
                         "the file holds records, but an array holds only bools and numbers");
    if (!take_string(header, &name))
        return false;
    char order = name.text[0];
    const char *code = name.text + (order && strchr("<>|=", order));
    found->is_swapped = (order == '<' || order == '>') && order != OWN_ORDER;
    for (found->dtype = 0; found->dtype < FR_DTYPE_COUNT; found->dtype++)
        if (found->dtype != FR_BFLOAT16 && strcmp(code, code_of(found->dtype).text) == 0)
            return true;
    return fr_refuse(header->scope, FR_ERROR_TYPE,
                     "the dtype '%s' is no code, such as '<f8', for bools or for numbers of up to "
                     "64 bits a part",
                     name.text);
}

static bool take_order(parser *header, fr_npy_header *found)
{
    found->is_fortran = take(header, "True");
    return found->is_fortran || take(header, "False") || refuse_syntax(header, "True or False");
}

static bool is_at_digit(const parser *header)
{
    return header->at < header->end && *header->at >= '0' && *header->at <= '9';
}

/* Python 2 may have put an L after it. */
static bool take_extent(parser *header, int64_t *extent)
{
    skip_spaces(header);
    if (!is_at_digit(header))
        return refuse_syntax(header, "an extent of 0 or more");
    for (*extent = 0; is_at_digit(header); header->at++)
        if (__builtin_mul_overflow(*extent, 10, extent) ||
            __builtin_add_overflow(*extent, *header->at - '0', extent))
            return fr_refuse(header->scope, FR_ERROR_VALUE,
                             "the header has an extent beyond int64");
    take(header, "L");
    return true;
}

static bool take_shape(parser *header, fr_npy_header *found)
{
    if (!take(header, "("))
        return refuse_syntax(header, "a tuple");
    for (found->rank = 0; !take(header, ")");) {
        if (found->rank == FR_MAX_RANK)
            return fr_refuse(header->scope, FR_ERROR_TYPE,
                             "the file has more than the %d axes that an array can", FR_MAX_RANK);
        if (!take_extent(header, &found->shape[found->rank++]))
            return false;
        if (!take(header, ","))
            return (found->rank > 1 && take(header, ")")) || refuse_syntax(header, "a comma");
    }
    return true;
}

static const struct {
    const char *name;
    bool (*take_value)(parser *header, fr_npy_header *found);
} keys[] = {{"descr", take_dtype}, {"fortran_order", take_order}, {"shape", take_shape}};

/* Sets the key's bit in *seen. */
static bool take_item(parser *header, fr_npy_header *found, unsigned *seen)
{
    excerpt key;
    if (!take_string(header, &key))
        return false;
    for (int k = 0; k < FR_COUNT_OF(keys); k++) {
        if (strcmp(key.text, keys[k].name) == 0) {
            *seen |= 1U << k;
            return take(header, ":") ? keys[k].take_value(header, found)
                                     : refuse_syntax(header, "a colon");
        }
    }
    return fr_refuse(header->scope, FR_ERROR_VALUE, "the header has the unknown key '%s'",
                     key.text);
}

bool fr_parse_npy_dictionary(fr_scope *scope, const char *text, int64_t length,
                             fr_npy_header *header)
{
    parser rest = {scope, text, text + length};
    unsigned seen = 0;
    if (!take(&rest, "{"))
        return refuse_syntax(&rest, "a dictionary");
    for (bool has_comma = true; !take(&rest, "}"); has_comma = take(&rest, ","))
        if (has_comma ? !take_item(&rest, header, &seen) : !refuse_syntax(&rest, "a comma"))
            return false;
    skip_spaces(&rest);
    if (rest.at != rest.end)
        return refuse_syntax(&rest, "its end");
    for (int k = 0; k < FR_COUNT_OF(keys); k++)
        if (!(seen >> k & 1))
            return fr_refuse(scope, FR_ERROR_VALUE, "the header lacks the key '%s'", keys[k].name);
    return true;
}
