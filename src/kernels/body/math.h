/* Vector exp, log and sine. They are our own so that every processor gives the same bits. */
#ifndef GBS_KERNELS_BODY_MATH_H
#define GBS_KERNELS_BODY_MATH_H

#include "kernels/simd/vector.h"

/* exp(-60) is 1e-26: nothing beside one, yet its products stay clear of slow subnormal floats. */
#define EXP_LIMIT 60.0F

#define LN_2 0.69314718056F
#define SIGN_BIT 0x80000000U
#define ROUNDER 0x1.8p23F /* adding it leaves a whole number in the low bits */

/* c[0] + c[1] x + c[2] x^2 + ... */
INLINE vfloat polynomial(vfloat x, const float *c, size_t count)
{
    vfloat sum = splat(c[count - 1]);

    UNROLL
    for (size_t i = count - 1; i > 0; i--)
        sum = fused(sum, x, splat(c[i - 1]));
    return sum;
}

INLINE vfloat clamp(vfloat x, float least, float most)
{
    return lesser(splat(most), greater(splat(least), x));
}

INLINE vfloat minus_magnitude(vfloat x)
{
    return (vfloat)((vuint)x | SIGN_BIT);
}

/* exp(x) = 2^n exp(r) with |r| <= ln 2 / 2, by Taylor's series. The relative error is 3e-7. */
INLINE vfloat exponential(vfloat x)
{
    static const float series[] = {1, 1, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720};

    x = clamp(x, -EXP_LIMIT, EXP_LIMIT);
    const vfloat shifted = fused(x, splat(1 / LN_2), splat(ROUNDER));
    const vfloat r = fused(shifted - ROUNDER, splat(-LN_2), x);

    return (vfloat)((vuint)polynomial(r, series, 7) + ((vuint)shifted << 23));
}

/* exp(-theta) for a draw, as 2^n times a minimax polynomial. The relative error is 3e-6. */
INLINE vfloat odds_against(vfloat theta)
{
    static const float series[] = {1, 0.693124193F, 0.240240986F, 0.0559064276F, 0.00958285345F};

    theta = clamp(theta, -EXP_LIMIT, EXP_LIMIT);
    const vfloat shifted = fused(theta, splat(-1 / LN_2), splat(ROUNDER));
    const vfloat r = fused(theta, splat(-1 / LN_2), ROUNDER - shifted);

    return (vfloat)((vuint)polynomial(r, series, 5) + ((vuint)shifted << 23));
}

/* log(x) = n ln 2 + 2 atanh((m - 1) / (m + 1)), for x = 2^n m with m within a factor root 2 of 1.
 */
INLINE vfloat logarithm(vfloat x)
{
    static const float series[] = {2, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9};
    const vint n = ((vint)x - (vint)splat(0.70710678F)) >> 23;
    const vfloat m = (vfloat)((vuint)x - ((vuint)n << 23));
    const vfloat s = (m - 1) / (m + 1);

    return fused(__builtin_convertvector(n, vfloat), splat(LN_2), s * polynomial(s * s, series, 5));
}

/* Both by Taylor's series, for |x| <= pi / 2. */
INLINE vfloat sine(vfloat x)
{
    static const float series[] = {
        1, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880, -1.0F / 39916800};

    return x * polynomial(x * x, series, 6);
}

INLINE vfloat cosine(vfloat x)
{
    static const float series[] = {
        1, -1.0F / 2, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800, 1.0F / 479001600};

    return polynomial(x * x, series, 7);
}

/* The nearest whole number to x * factor + offset is in the low 16 bits. */
INLINE vuint rounded(vfloat x, vfloat factor, float offset)
{
    return (vuint)fused(x, factor, splat(ROUNDER + offset));
}

INLINE float least_lane(vfloat x)
{
    UNROLL
    for (int round = 0; round < __builtin_ctz(LANES); round++)
        x = lesser(zip_low(x, x), zip_high(x, x));
    return x[0];
}

INLINE double total(vdouble x)
{
    double sum = 0;

    for (int i = 0; i < LANES / 2; i++)
        sum += x[i];
    return sum;
}

/* The bits of the first `count` places of a word. */
INLINE uint64_t first_bits(size_t count)
{
    return count >= GBS_PANEL ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

#endif
