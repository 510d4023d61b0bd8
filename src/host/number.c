#include "host/number.h"

#include <string.h>

fr_number fr_number_of(fr_dtype dtype, const fr_scalar *element)
{
    fr_number number = {.kind = fr_dtype_kind(dtype)};
    if (dtype == FR_INT64 || dtype == FR_FLOAT64) { /* the usual ones need no cast */
        memcpy(dtype == FR_INT64 ? (void *)&number.integer : &number.real, element, sizeof(double));
        return number;
    }
    if (number.kind < FR_KIND_FLOAT) {
        number.integer = fr_cast_element(dtype, element, FR_INT64).words[0];
        return number;
    }
    fr_scalar wide = fr_cast_element(dtype, element,
                                     number.kind == FR_KIND_COMPLEX ? FR_COMPLEX128 : FR_FLOAT64);
    memcpy(&number.real, &wide.words[0], sizeof(double));
    memcpy(&number.imag, &wide.words[1], sizeof(double));
    return number;
}
