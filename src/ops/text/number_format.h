/* The one format that NumPy gives all the elements that it prints of an array. */
#ifndef FR_OPS_TEXT_NUMBER_FORMAT_H
#define FR_OPS_TEXT_NUMBER_FORMAT_H

#include "ferrule/array.h"

enum {
    FR_MOST_PRECISION = 40, /* more than any float shows */
    FR_WORD_ROOM = 160
};

typedef struct fr_real_format {
    fr_dtype dtype;
    int precision;
    bool is_scientific, has_plus;
    int whole_width, fraction_width, exponent_digits;
} fr_real_format;

typedef struct fr_number_format {
    int width;               /* of a bool or an integer */
    fr_real_format parts[2]; /* of a float, or the two of a complex number */
} fr_number_format;

fr_number_format fr_choose_format(fr_dtype dtype, const fr_number *numbers, int64_t count,
                                  int precision);

void fr_print_number(const fr_number_format *format, fr_number number, char word[FR_WORD_ROOM]);

#endif
