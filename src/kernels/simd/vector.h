/* Vectors of LANES numbers, on which C's operators work lane by lane. Each instruction set's file
 * sets LANES, includes this, and adds the few operations that have no operator. */
#ifndef GBS_KERNELS_SIMD_VECTOR_H
#define GBS_KERNELS_SIMD_VECTOR_H

#include <string.h>

#include "kernels/kernels.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

typedef float vfloat __attribute__((vector_size(4 * LANES)));
typedef uint32_t vuint __attribute__((vector_size(4 * LANES)));
typedef int32_t vint __attribute__((vector_size(4 * LANES)));
typedef int16_t vshort __attribute__((vector_size(4 * LANES))); /* twice as many lanes */
typedef double vdouble __attribute__((vector_size(4 * LANES))); /* half as many lanes */

INLINE size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

INLINE vfloat load(const float *from)
{
    vfloat x;

    memcpy(&x, from, sizeof x);
    return x;
}

INLINE void store(float *to, vfloat x)
{
    memcpy(to, &x, sizeof x);
}

/* x in every lane. Subtracting zero changes no float, so it costs nothing. */
INLINE vfloat splat(float x)
{
    return x - (vfloat){0};
}

/* 0, 1, 2, ... */
INLINE vuint lane_numbers(void)
{
    static const uint32_t numbers[GBS_BLOCK] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                8, 9, 10, 11, 12, 13, 14, 15};
    vuint x;

    memcpy(&x, numbers, sizeof x);
    return x;
}

/* Lists `first` plus the place of each bit that is on, one at a time. */
INLINE size_t list_word_by_bits(uint32_t *list, uint64_t word, uint32_t first)
{
    size_t length = 0;

    for (; word != 0; word &= word - 1)
        list[length++] = first + (uint32_t)__builtin_ctzll(word);
    return length;
}

#endif
