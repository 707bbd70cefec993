/* Any processor: plain loops over four lanes, which compilers map to SSE2 or NEON. */
#include <math.h>

#define KERNELS gbs_kernels_portable
#define KERNELS_NAME "portable"
#define LANES 4
#define MULTIPLY_ROWS 2
#define MULTIPLY_WIDTH 16
#define BYTE_WIDTH 16

#include "kernels/simd/vector.h"

/* a * b + c, rounded once. Without the instruction, the exact product in double comes so near that
 * about one result in a billion differs, in its last bit. */
INLINE vfloat fused(vfloat a, vfloat b, vfloat c)
{
#ifdef FP_FAST_FMAF
    for (int i = 0; i < LANES; i++)
        c[i] = fmaf(a[i], b[i], c[i]);
    return c;
#else
    typedef double wide __attribute__((vector_size(8 * LANES)));

    return __builtin_convertvector(__builtin_convertvector(a, wide) *
                                           __builtin_convertvector(b, wide) +
                                       __builtin_convertvector(c, wide),
                                   vfloat);
#endif
}

INLINE vfloat pick(vint where, vfloat a, vfloat b)
{
    return (vfloat)((where & (vint)a) | (~where & (vint)b));
}

/* Each gives b where either is NaN. */
INLINE vfloat lesser(vfloat a, vfloat b)
{
    return pick(a < b, a, b);
}

INLINE vfloat greater(vfloat a, vfloat b)
{
    return pick(a > b, a, b);
}

INLINE vfloat root(vfloat x)
{
    for (int i = 0; i < LANES; i++)
        x[i] = sqrtf(x[i]);
    return x;
}

/* Bit i says whether a < b in lane i. */
INLINE uint64_t bits_below(vfloat a, vfloat b)
{
    const vuint bits = (vuint)(a < b) & (vuint){1, 2, 4, 8};

    return bits[0] | bits[1] | bits[2] | bits[3];
}

/* x in the lanes whose bit is on, and zero in the others. */
INLINE vfloat keep(uint64_t bits, vfloat x)
{
    return pick(((uint32_t)bits & (vuint){1, 2, 4, 8}) != 0, x, splat(0));
}

/* The low and high words of each product. */
INLINE vuint multiply_wide(vuint x, uint32_t factor, vuint *high)
{
    for (int i = 0; i < LANES; i++)
        (*high)[i] = (uint32_t)((uint64_t)x[i] * factor >> 32);
    return x * factor;
}

/* The lower half of the lanes plus the upper half, in double. */
INLINE vdouble fold(vfloat x)
{
    return (vdouble){x[0], x[1]} + (vdouble){x[2], x[3]};
}

/* The lanes of a and b in turn: from their lower halves, and from their upper halves. */
INLINE vfloat zip_low(vfloat a, vfloat b)
{
    return (vfloat){a[0], b[0], a[1], b[1]};
}

INLINE vfloat zip_high(vfloat a, vfloat b)
{
    return (vfloat){a[2], b[2], a[3], b[3]};
}

typedef int8_t vbyte __attribute__((vector_size(4 * LANES)));

/* The bytes, or the 16-bit numbers, of a and b in turn, from the low or the high half of each.
 * Wider vectors do this, and the next two, within each 16 bytes. */
INLINE vuint zip_bytes(vuint a, vuint b, bool high)
{
    vbyte zipped = {0};

    UNROLL
    for (int i = 0; i < 16; i++)
        zipped[i] = ((vbyte)(i % 2 == 0 ? a : b))[8 * high + i / 2];
    return (vuint)zipped;
}

INLINE vuint zip_shorts(vuint a, vuint b, bool high)
{
    vshort zipped = {0};

    UNROLL
    for (int i = 0; i < 8; i++)
        zipped[i] = ((vshort)(i % 2 == 0 ? a : b))[4 * high + i / 2];
    return (vuint)zipped;
}

/* Half of the bytes of a times the low byte of `scales`, plus those of b times the next. */
INLINE vshort weigh_bytes(vuint a, vuint b, uint32_t scales, bool high)
{
    return ((vshort)zip_bytes(a, a, high) >> 8) * (int16_t)(scales & UINT8_MAX) +
           ((vshort)zip_bytes(b, b, high) >> 8) * (int16_t)(scales >> 8);
}

/* The lanes of four vectors, one after another, as bytes. They must be below 256. */
INLINE vuint narrow(const vuint x[4])
{
    vbyte bytes = {0};

    UNROLL
    for (int i = 0; i < 16; i++)
        bytes[i] = (int8_t)x[i / 4][i % 4];
    return (vuint)bytes;
}

/* x, which the compiler is to keep in a register and not load again. */
INLINE vuint held(vuint x)
{
    return x;
}

/* Each word gains the products of its two signed halves in a with those in b. */
INLINE vuint add_pair_products(vuint sum, vuint a, vuint b)
{
    return sum + (vuint)(((vint)(a << 16) >> 16) * ((vint)(b << 16) >> 16)) +
           (vuint)(((vint)a >> 16) * ((vint)b >> 16));
}

INLINE size_t list_word(uint32_t *list, uint64_t word, uint32_t first)
{
    return list_word_by_bits(list, word, first);
}

#include "kernels/body/set.h"
