/* CUDA and HIP. common.h says what each name means. */

#if defined(__HIP__) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif

#ifdef __CUDA_ARCH__
#pragma nv_diag_suppress 177 /* a function that is never called */
#endif

#define LANE_FUNCTION static __device__ inline __attribute__((always_inline))
#define LANE_LONG_FUNCTION static __device__ inline
#define LANE_PAIR_ALIGNMENT(bytes) __attribute__((aligned(bytes)))
#define LANE_HAS_FLOAT64 1
#define lane_wide_int long long

#define LANE_LIBRARY_32(name) name##f
#define LANE_LIBRARY_64(name) name

#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)
#define KERNEL_UP_TO(threads) KERNEL_FITTING(threads, 1)
#define KERNEL_FITTING(threads, groups)                                                            \
    extern "C" __global__ void __launch_bounds__(threads, groups)
#define PARAMETER(type, qualifier, name) type *qualifier name##_base
#define OPEN_PARAMETER(type, name) type *name = name##_base
#define FORWARD(name) name##_base
#define ADDRESS(name) name##_base
#define RESTRICT __restrict__
#define ASSUME_ALIGNED(pointer, bytes) __builtin_assume((stored_uint64)(pointer) % (bytes) == 0)
#define GLOBAL
#define LOCAL __shared__
#define LOCAL_POINTER

#define THREAD_ID threadIdx.x
#define GROUP_ID blockIdx.x
#define GROUPS ((lane_wide_int)gridDim.x)
#define GROUP_BARRIER() __syncthreads()
#define LOCAL_BARRIER() __syncthreads()
#define FENCE() __threadfence()
#define UNROLL_BY(turns) PRAGMA(unroll turns)
#define MULTIPLY_HIGH __umulhi
#define POPCOUNT __popc

#define ATOMIC(operation, bits) ATOMIC_##operation
#define ATOMIC_ADD atomicAdd
#define ATOMIC_MIN atomicMin
#define ATOMIC_MAX atomicMax
#define ATOMIC_AND atomicAnd
#define ATOMIC_OR atomicOr
#define ATOMIC_XOR atomicXor
#define ATOMIC_XCHG atomicExch
#define ATOMIC_CMPXCHG atomicCAS

/* Every thread of a warp that has not returned comes to each of these. */
#define HAS_WARPS
#ifdef __HIP__
#define WARP_BARRIER() __syncthreads()
#define WARP_READ(word, thread, width) __shfl(word, thread, width)
#else
#define WARP_BARRIER() __syncwarp()
#define WARP_READ(word, thread, width) __shfl_sync(~0U, word, thread, width)
#endif

/* The `value` that `thread` has, counting round among this thread's WIDTH neighbours. */
template <int WIDTH, typename T> __device__ inline T warp_read(T value, int thread)
{
    union {
        T value;
        unsigned words[(sizeof(T) + 3) / 4];
    } parts = {value};
#pragma unroll
    for (int k = 0; k < (int)(sizeof(T) + 3) / 4; k++)
        parts.words[k] = WARP_READ(parts.words[k], thread, WIDTH);
    return parts.value;
}

/* The upper half of *state counts arrivals, to 2^31 for each barrier, and the lower half failures.
 * Before compute capability 7.0, and in HIP, a team is one group. */
static __device__ inline bool team_barrier(long long *state, bool has_failed)
{
    has_failed = __syncthreads_or(has_failed);
#if __CUDA_ARCH__ >= 700
    if (gridDim.x == 1)
        return has_failed;
    if (threadIdx.x == 0) {
        unsigned long long share = blockIdx.x == 0 ? (1U << 31) - (gridDim.x - 1) : 1, before, now;
        asm volatile("atom.add.release.gpu.u64 %0, [%1], %2;"
                     : "=l"(before)
                     : "l"(state), "l"(share << 32 | has_failed)
                     : "memory");
        do
            asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(now) : "l"(state) : "memory");
        while ((now ^ before) >> 63 == 0 && (unsigned)now == 0);
        has_failed = (unsigned)now != 0;
    }
    has_failed = __syncthreads_or(has_failed);
#endif
    return has_failed;
}

#ifdef __CUDA_ARCH__
#define LANE_CONVERTS_FLOAT16
#define LANE_ROUNDS_FLOAT16

LANE_FUNCTION float lane_round_float16(float a)
{
    asm("{ .reg .b16 half; cvt.rn.f16.f32 half, %0; cvt.f32.f16 %0, half; }" : "+f"(a));
    return a;
}

/* The instructions make every NaN positive, so loads and stores carry the sign over apart. */
LANE_FUNCTION unsigned short lane_encode_float16(float a)
{
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(a));
    return bits | (__float_as_uint(a) >> 16 & 0x8000U);
}

LANE_FUNCTION float lane_decode_float16(unsigned short bits)
{
    float a;
    asm("cvt.f32.f16 %0, %1;" : "=f"(a) : "h"(bits));
    return __uint_as_float(__float_as_uint(a) | (bits & 0x8000U) << 16);
}
#endif

#include "emit/dialects/common.h"
