#include "ops/text/number_format.h"

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "host/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PART_ROOM = FR_WORD_ROOM / 2 - 1
};

/* A float's text, without its point: that of the C library depends on the locale. */
typedef struct decimal {
    char whole[24], fraction[FR_MOST_PRECISION + 1];
    int exponent;
} decimal;

static void print_places(double number, bool is_scientific, int places, char text[PART_ROOM])
{
    snprintf(text, PART_ROOM, is_scientific ? "%+#.*e" : "%+#.*f", places, number);
}

/* For the text of print_places. */
static decimal decimal_of(const char *text, bool has_plus)
{
    const char *const digits = "0123456789";
    const char *whole = text + (text[0] == '+' && !has_plus),
               *point = text + 1 + strspn(text + 1, digits);
    const char *fraction = point + strcspn(point, "0123456789e"),
               *end = fraction + strspn(fraction, digits);
    decimal parts = {.exponent = *end == 'e' ? (int)strtol(end + 1, NULL, 10) : 0};
    snprintf(parts.whole, sizeof parts.whole, "%.*s", (int)(point - whole), whole);
    snprintf(parts.fraction, sizeof parts.fraction, "%.*s", (int)(end - fraction), fraction);
    return parts;
}

static double rounded_to(fr_dtype dtype, double number)
{
    fr_scalar element = fr_scalar_of_double(dtype, number);
    return fr_number_of(dtype, &element).real;
}

static bool reads_as(const fr_real_format *format, const char *text, double number)
{
    return rounded_to(format->dtype, strtod(text, NULL)) == number;
}

/* Whether some text with that many places reads back as the number, and is left in `text`. Above a
 * power of two floats lie further apart, so the text beyond the nearest may do where that does not.
 */
static bool try_places(const fr_real_format *format, double number, int places,
                       char text[PART_ROOM])
{
    print_places(number, format->is_scientific, places, text);
    if (reads_as(format, text, number))
        return true;
    char *last = text + strcspn(text, "e") - 1;
    if (places == 0 || *last == '9')
        return false;
    ++*last;
    if (reads_as(format, text, number))
        return true;
    --*last;
    return false;
}

/* The fewest digits that tell the number from its neighbours, or as many as the precision allows.
 */
static decimal shortest_of(const fr_real_format *format, double number)
{
    char text[PART_ROOM];
    int places = 0;
    while (!try_places(format, number, places, text) && places < format->precision)
        places++;
    decimal parts = decimal_of(text, format->has_plus);
    for (; places > 0 && parts.fraction[places - 1] == '0'; places--)
        parts.fraction[places - 1] = '\0';
    return parts;
}

static const char *name_of_special(const fr_real_format *format, double number)
{
    const char *name = isnan(number) ? "+nan" : number < 0 ? "-inf" : "+inf";
    return name + (name[0] == '+' && !format->has_plus);
}

/* All that follows the point. */
static int tail_width(const fr_real_format *format)
{
    return format->fraction_width + (format->is_scientific ? 2 + format->exponent_digits : 0);
}

static void widen(int *width, int64_t least)
{
    *width = (int)fr_larger(*width, least);
}

static bool needs_exponents(fr_dtype dtype, double least, double greatest)
{
    double limit = dtype == FR_FLOAT64 ? 1e8 : dtype == FR_FLOAT16 ? 1e3 : 1e6;
    return greatest >= limit || least < rounded_to(dtype, 1e-4) ||
           rounded_to(dtype, greatest / least) > 1e3;
}

static fr_real_format choose_real_format(fr_dtype dtype, const fr_number *numbers, int64_t count,
                                         int precision, bool is_imaginary)
{
    double least = INFINITY, greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        double size = fabs(is_imaginary ? numbers[i].imag : numbers[i].real);
        if (isfinite(size) && size != 0) {
            least = fmin(least, size);
            greatest = fmax(greatest, size);
        }
    }
    fr_real_format format = {dtype, precision, needs_exponents(dtype, least, greatest),
                             is_imaginary, .exponent_digits = 2};
    int longest_name = 0;
    for (int64_t i = 0; i < count; i++) {
        double number = is_imaginary ? numbers[i].imag : numbers[i].real;
        if (!isfinite(number)) {
            widen(&longest_name, (int64_t)strlen(name_of_special(&format, number)));
            continue;
        }
        decimal parts = shortest_of(&format, number);
        widen(&format.whole_width, (int64_t)strlen(parts.whole));
        widen(&format.fraction_width, (int64_t)strlen(parts.fraction));
        widen(&format.exponent_digits, abs(parts.exponent) >= 100 ? 3 : 2);
    }
    widen(&format.whole_width, longest_name - 1 - tail_width(&format));
    return format;
}

/* `suffix` follows the last digit. Returns the length. */
static int print_real(const fr_real_format *format, double number, const char *suffix, char *word)
{
    int width = format->whole_width + 1 + tail_width(format);
    if (!isfinite(number))
        return snprintf(word, PART_ROOM, "%*s%s", width, name_of_special(format, number), suffix);
    decimal parts = shortest_of(format, number);
    if (format->is_scientific) {
        if ((int)strlen(parts.fraction) < format->fraction_width) {
            char text[PART_ROOM];
            print_places(number, true, format->fraction_width, text);
            parts = decimal_of(text, format->has_plus);
        }
        return snprintf(word, PART_ROOM, "%*s.%se%+0*d%s", format->whole_width, parts.whole,
                        parts.fraction, format->exponent_digits + 1, parts.exponent, suffix);
    }
    return snprintf(word, PART_ROOM, "%*s.%s%s%*s", format->whole_width, parts.whole,
                    parts.fraction, suffix, format->fraction_width - (int)strlen(parts.fraction),
                    "");
}

void fr_print_number(const fr_number_format *format, fr_number number, char word[FR_WORD_ROOM])
{
    if (number.kind == FR_KIND_BOOL)
        snprintf(word, FR_WORD_ROOM, "%*s", format->width, number.integer ? "True" : "False");
    else if (number.kind == FR_KIND_UNSIGNED)
        snprintf(word, FR_WORD_ROOM, "%*" PRIu64, format->width, (uint64_t)number.integer);
    else if (number.kind == FR_KIND_SIGNED)
        snprintf(word, FR_WORD_ROOM, "%*" PRId64, format->width, number.integer);
    else
        word += print_real(&format->parts[0], number.real, "", word);
    if (number.kind == FR_KIND_COMPLEX)
        print_real(&format->parts[1], number.imag, "j", word);
}

fr_number_format fr_choose_format(fr_dtype dtype, const fr_number *numbers, int64_t count,
                                  int precision)
{
    fr_number_format format = {0};
    fr_kind kind = fr_dtype_kind(dtype);
    fr_dtype real = dtype == FR_BFLOAT16 ? FR_FLOAT32 : fr_dtype_part(dtype);
    for (int part = 0; part < (kind == FR_KIND_COMPLEX ? 2 : kind == FR_KIND_FLOAT); part++)
        format.parts[part] = choose_real_format(real, numbers, count, precision, part);
    for (int64_t i = 0; i < count && kind < FR_KIND_FLOAT; i++) {
        char word[FR_WORD_ROOM];
        fr_print_number(&format, numbers[i], word);
        widen(&format.width, (int64_t)strlen(word));
    }
    return format;
}
