/* OpenCL C 1.2. common.h says what each name means. */

#pragma OPENCL FP_CONTRACT OFF
#if defined(FR_HAS_FP64) && FR_HAS_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define LANE_HAS_FLOAT64 1
#else
#define LANE_HAS_FLOAT64 0
#endif

#define LANE_FUNCTION static inline __attribute__((always_inline, unused))
#define LANE_LONG_FUNCTION static inline __attribute__((unused))
#define LANE_PAIR_ALIGNMENT(bytes) __attribute__((aligned(bytes)))
#define lane_wide_int long

#define LANE_LIBRARY_32(name) name
#define LANE_LIBRARY_64(name) name

#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define KERNEL_UP_TO(threads) __kernel void
#define KERNEL_FITTING(threads, groups) KERNEL(threads)
#define PARAMETER(type, qualifier, name) __global type *qualifier name##_base, long name##_offset
#define OPEN_PARAMETER(type, name)                                                                 \
    __global type *name = (__global type *)((__global const char *)name##_base + name##_offset)
#define FORWARD(name) name##_base, name##_offset
#define ADDRESS(name) (name##_base + name##_offset)
#define RESTRICT restrict
#define ASSUME_ALIGNED(pointer, bytes)
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_POINTER __local

#define THREAD_ID ((unsigned)get_local_id(0))
#define GROUP_ID get_group_id(0)
#define GROUPS ((long)get_num_groups(0))
#define GROUP_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define LOCAL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define WARP_BARRIER LOCAL_BARRIER
#define FENCE() mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define UNROLL_BY(turns) PRAGMA(unroll turns)
#define MULTIPLY_HIGH mul_hi
#define POPCOUNT popcount

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#define ATOMIC(operation, bits) ATOMIC_##bits(ATOMIC_##operation)
#define ATOMIC_32(name) name(atomic)
#define ATOMIC_64(name) name(atom)
#define ATOMIC_ADD(family) family##_add
#define ATOMIC_MIN(family) family##_min
#define ATOMIC_MAX(family) family##_max
#define ATOMIC_AND(family) family##_and
#define ATOMIC_OR(family) family##_or
#define ATOMIC_XOR(family) family##_xor
#define ATOMIC_XCHG(family) family##_xchg
#define ATOMIC_CMPXCHG(family) family##_cmpxchg

/* A team is one group. */
LANE_FUNCTION bool team_barrier(volatile __global long *state, bool has_failed)
{
    if (has_failed)
        atomic_or((volatile __global int *)state, 1);
    GROUP_BARRIER();
    has_failed = *state != 0;
    GROUP_BARRIER();
    return has_failed;
}

/* Every device can load and store halves, even one that cannot compute with them. Some lose a NaN's
 * sign, so that is carried over apart. */
#define LANE_CONVERTS_FLOAT16

LANE_FUNCTION ushort lane_encode_float16(float a)
{
    ushort bits;
    vstore_half_rte(a, 0, (__private half *)&bits);
    return (bits & 0x7FFFU) | (as_uint(a) >> 16 & 0x8000U);
}

LANE_FUNCTION float lane_decode_float16(ushort bits)
{
    uint size = as_uint(vload_half(0, (const __private half *)&bits)) & 0x7FFFFFFFU;
    return as_float(size | (bits & 0x8000U) << 16);
}

#include "emit/dialects/common.h"
