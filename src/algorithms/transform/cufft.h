/* The part of cuFFT that ferrule uses, declared here so that it builds with no SDK. */
#ifndef FR_ALGORITHMS_TRANSFORM_CUFFT_H
#define FR_ALGORITHMS_TRANSFORM_CUFFT_H

#include "core/entry_points.h"

enum {
    CUFFT_ALLOC_FAILED = 2,
    CUFFT_FORWARD = -1,
    CUFFT_INVERSE = 1,
    CUFFT_R2C = 0x2a,
    CUFFT_C2R = 0x2c,
    CUFFT_C2C = 0x29,
    CUFFT_D2Z = 0x6a,
    CUFFT_Z2D = 0x6c,
    CUFFT_Z2Z = 0x69
};

/* clang-format off */
#define FR_CUFFT_ENTRY_POINTS(X) \
    X(int, cufftCreate, int *plan) \
    X(int, cufftDestroy, int plan) \
    X(int, cufftSetAutoAllocation, int plan, int allocates) \
    X(int, cufftMakePlanMany64, int plan, int rank, long long *lengths, long long *in_extents, \
      long long in_stride, long long in_distance, long long *out_extents, long long out_stride, \
      long long out_distance, int type, long long count, size_t *work_bytes) \
    X(int, cufftSetStream, int plan, void *stream) \
    X(int, cufftSetWorkArea, int plan, void *area) \
    X(int, cufftXtExec, int plan, void *in, void *out, int direction)
/* clang-format on */

typedef struct fr_cufft {
    FR_CUFFT_ENTRY_POINTS(FR_ENTRY_POINT_MEMBER)
} fr_cufft;

#endif
