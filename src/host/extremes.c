#include "host/extremes.h"

#include "core/arithmetic.h"
#include "core/operation.h"

enum {
    PIECE_BYTES = 1024 /* that are compared before a look for a match */
};

int64_t fr_place_of_extreme(fr_op op, fr_dtype dtype, const void *elements, int64_t count)
{
    _Alignas(64) fr_scalar partials[FR_FOLD_LANES];
    fr_scalar extreme;
    fr_cast_loop(dtype, dtype)(partials, &elements, 1, FR_FOLD_LANES);
    fr_fold_loop(op, dtype)(partials, elements, count);
    fr_finisher_of_fold(op, dtype)(&extreme, partials);

    char truths[PIECE_BYTES];
    fr_op_loop(FR_OP_ISNAN, dtype)(truths, (const void *[]){&extreme}, 0, 1);
    fr_loop matches = fr_op_loop(truths[0] ? FR_OP_ISNAN : FR_OP_EQUAL, dtype);
    int64_t size = (int64_t)fr_dtype_size(dtype), piece = PIECE_BYTES / size;
    for (int64_t begin = 0; begin < count; begin += piece) {
        int64_t length = fr_smaller(count - begin, piece);
        matches(truths, (const void *[]){(const char *)elements + begin * size, &extreme}, 2,
                length);
        const char *found = memchr(truths, 1, (size_t)length);
        if (found)
            return begin + (found - truths);
    }
    return 0; /* another thread has written to shared memory meanwhile */
}
