/* NEON, as every 64-bit ARM processor has it. portable.c says what each operation does. */
#include <arm_neon.h>

#define KERNELS gbs_kernels_neon
#define KERNELS_NAME "neon"
#define LANES 4
#define MULTIPLY_ROWS 5 /* 20 of the 32 registers hold sums, and 9 hold their factors */
#define MULTIPLY_WIDTH 16
#define BYTE_WIDTH 32

#include "kernels/simd/vector.h"

INLINE vfloat fused(vfloat a, vfloat b, vfloat c)
{
    return vfmaq_f32(c, a, b);
}

/* NEON's own minimum and maximum treat NaN and -0 otherwise than x86's. */
INLINE vfloat lesser(vfloat a, vfloat b)
{
    return vbslq_f32(vcltq_f32(a, b), a, b);
}

INLINE vfloat greater(vfloat a, vfloat b)
{
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

INLINE vfloat root(vfloat x)
{
    return vsqrtq_f32(x);
}

INLINE uint64_t bits_below(vfloat a, vfloat b)
{
    return vaddvq_u32(vcltq_f32(a, b) & (1 << lane_numbers()));
}

INLINE vfloat keep(uint64_t bits, vfloat x)
{
    return (vfloat)(vtstq_u32(vdupq_n_u32((uint32_t)bits), 1 << lane_numbers()) & (vuint)x);
}

INLINE vuint multiply_wide(vuint x, uint32_t factor, vuint *high)
{
    const vuint lower = (vuint)vmull_n_u32(vget_low_u32(x), factor);
    const vuint upper = (vuint)vmull_high_n_u32(x, factor);

    *high = vuzp2q_u32(lower, upper);
    return vuzp1q_u32(lower, upper);
}

INLINE vdouble fold(vfloat x)
{
    return vcvt_f64_f32(vget_low_f32(x)) + vcvt_high_f64_f32(x);
}

INLINE vfloat zip_low(vfloat a, vfloat b)
{
    return vzip1q_f32(a, b);
}

INLINE vfloat zip_high(vfloat a, vfloat b)
{
    return vzip2q_f32(a, b);
}

INLINE vuint zip_bytes(vuint a, vuint b, bool high)
{
    return (vuint)(high ? vzip2q_u8((uint8x16_t)a, (uint8x16_t)b)
                        : vzip1q_u8((uint8x16_t)a, (uint8x16_t)b));
}

INLINE vuint zip_shorts(vuint a, vuint b, bool high)
{
    return (vuint)(high ? vzip2q_s16((vshort)a, (vshort)b) : vzip1q_s16((vshort)a, (vshort)b));
}

INLINE vshort weigh_bytes(vuint a, vuint b, uint32_t scales, bool high)
{
    const int8x16_t of_a = vdupq_n_s8((int8_t)scales);
    const int8x16_t of_b = vdupq_n_s8((int8_t)(scales >> 8));

    if (high)
        return vmlal_high_s8(vmull_high_s8((int8x16_t)a, of_a), (int8x16_t)b, of_b);
    return vmlal_s8(vmull_s8(vget_low_s8((int8x16_t)a), vget_low_s8(of_a)),
                    vget_low_s8((int8x16_t)b), vget_low_s8(of_b));
}

INLINE vuint narrow(const vuint x[4])
{
    return (vuint)vuzp1q_u8((uint8x16_t)vuzp1q_s16((vshort)x[0], (vshort)x[1]),
                            (uint8x16_t)vuzp1q_s16((vshort)x[2], (vshort)x[3]));
}

INLINE vuint held(vuint x)
{
    return x;
}

INLINE vuint add_pair_products(vuint sum, vuint a, vuint b)
{
    const vint lows = vmlal_s16((vint)sum, vmovn_s32((vint)a), vmovn_s32((vint)b));

    return (vuint)vmlal_s16(lows, vshrn_n_s32((vint)a, 16), vshrn_n_s32((vint)b, 16));
}

INLINE size_t list_word(uint32_t *list, uint64_t word, uint32_t first)
{
    return list_word_by_bits(list, word, first);
}

#include "kernels/body/set.h"
