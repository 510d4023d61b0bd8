/* A transform over several axes, as a list of transforms along one. */
#ifndef FR_ALGORITHMS_TRANSFORM_AXES_H
#define FR_ALGORITHMS_TRANSFORM_AXES_H

#include "algorithms/transform/transform.h"

/* Both arrays are C-contiguous, of shape (lines / inner, points, inner). They may be one. */
typedef struct fr_axis_transform {
    fr_transform_kind kind;
    int64_t length; /* of the signal, rather than of its half spectrum */
    int64_t lines, inner;
    double scale;
    fr_buffer source, target;
    bool is_in_place;
} fr_axis_transform;

/* List the call's axes in the order in which to do them, and return their number. `spare` has
 * fr_transform_spare_bytes. */
int fr_transform_list_axes(const fr_routine_call *call, fr_buffer spare,
                           fr_axis_transform list[FR_MAX_RANK]);

/* A transform to real numbers does its other axes first, and cannot do them in its result. */
size_t fr_transform_spare_bytes(const fr_routine_call *call);

double fr_transform_scale(const fr_routine_call *call);

static inline bool fr_transform_is_double(const fr_routine_call *call)
{
    return call->result.dtype == FR_FLOAT64 || call->result.dtype == FR_COMPLEX128;
}

/* The scale as a word of a kernel's arguments, which starts with a number of the call's precision.
 */
int64_t fr_transform_scale_word(const fr_routine_call *call, double scale);

/* Write the radices of `length` in rising order, and return their number: 8s, 4s or a 2, and odd
 * primes. Returns -1 if it has a prime factor above `largest_radix`. */
enum {
    FR_MOST_RADICES = 32
};
int fr_transform_radices(int64_t length, int largest_radix, int radices[FR_MOST_RADICES]);

#endif
