/* The GPU's kernels are written in what CUDA C, OpenCL C and plain C share, and these macros.
 * The build joins the files of this folder into one text, which a driver compiles at run time.
 *
 * Each output adds its terms in the CPU's order and with the CPU's roundings, so every float comes
 * out the same. Only sums in double may differ, in their last bits. A kernel works with any number
 * of threads, so plain C runs it as one. */
#ifndef GBS_DEVICE_GPU_KERNELS_DIALECT_H
#define GBS_DEVICE_GPU_KERNELS_DIALECT_H

#if defined(__OPENCL_VERSION__)
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef char int8_t;
typedef uchar uint8_t;
typedef int int32_t;
typedef uint uint32_t;
typedef ulong uint64_t;
#define ENTRY __kernel
#define FUNCTION static inline
#define GLOBAL __global
#define SHARED __local
#define BLOCK get_group_id(0)
#define BLOCKS get_num_groups(0)
#define LANE get_local_id(0)
#define LANES get_local_size(0)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define fmaf fma
#define fabsf fabs
#define sqrtf sqrt
#define leading_zeros clz

#elif defined(__CUDACC__)
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t;
#define ENTRY extern "C" __global__
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define SHARED __shared__
#define BLOCK blockIdx.x
#define BLOCKS gridDim.x
#define LANE threadIdx.x
#define LANES blockDim.x
#define BARRIER() __syncthreads()
#define as_uint __float_as_uint
#define as_float __uint_as_float
#define mul_hi __umulhi
#define leading_zeros __clz

#else
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#define ENTRY static
#define FUNCTION static inline
#define GLOBAL
#define SHARED
#define BLOCK 0
#define BLOCKS 1
#define LANE 0
#define LANES 1
#define BARRIER()
#define leading_zeros __builtin_clz

typedef union float_bits {
    float number;
    uint32_t bits;
} float_bits;

FUNCTION uint32_t as_uint(float x)
{
    return (float_bits){.number = x}.bits;
}

FUNCTION float as_float(uint32_t x)
{
    return (float_bits){.bits = x}.number;
}

FUNCTION uint32_t mul_hi(uint32_t left, uint32_t right)
{
    return (uint32_t)((uint64_t)left * right >> 32);
}
#endif

/* All of a device's memory is one heap, so that arguments are plain numbers. */
#define HEAP GLOBAL char *heap // NOLINT(readability-non-const-parameter): AT() writes through it
#define AT(type, offset) ((GLOBAL type *)(heap + (offset))) // NOLINT(bugprone-macro-parentheses)
#define KERNEL(name) ENTRY void name(HEAP, gpu_##name job)

/* Shares the tasks of a kernel among all its threads. */
#define EACH_TASK(task, count)                                                                     \
    for (uint64_t task = (uint64_t)BLOCK * LANES + LANE; (task) < (count);                         \
         (task) += (uint64_t)BLOCKS * LANES)

#endif
