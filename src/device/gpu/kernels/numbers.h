/* The CPU kernels' functions and random numbers, one number at a time. kernels/body/ explains them.
 */
#ifndef GBS_DEVICE_GPU_KERNELS_NUMBERS_H
#define GBS_DEVICE_GPU_KERNELS_NUMBERS_H

#include "dialect.h"
#include "jobs.h"

#define LN_2 0.69314718056F
#define ROUNDER 0x1.8p23F
#define ALMOST_ONE (1 - 0x1p-24F)

FUNCTION float lesser(float a, float b)
{
    return a < b ? a : b;
}

FUNCTION float greater(float a, float b)
{
    return a > b ? a : b;
}

FUNCTION uint32_t at_most(uint32_t count, uint32_t limit)
{
    return count < limit ? count : limit;
}

/* The nearest whole number to x * factor. */
FUNCTION int32_t rounded(float x, float factor)
{
    return (int32_t)(as_uint(fmaf(x, factor, ROUNDER)) - as_uint(ROUNDER));
}

/* c0 + x (c1 + x (c2 + x rest)) */
FUNCTION float cubic(float x, float c0, float c1, float c2, float rest)
{
    return fmaf(fmaf(fmaf(rest, x, c2), x, c1), x, c0);
}

FUNCTION float exponential(float x)
{
    x = lesser(60, greater(-60, x));

    const float shifted = fmaf(x, 1 / LN_2, ROUNDER);
    const float r = fmaf(shifted - ROUNDER, -LN_2, x);
    const float rest = cubic(r, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720);

    return as_float(as_uint(cubic(r, 1, 1, 0.5F, rest)) + (as_uint(shifted) << 23));
}

FUNCTION float odds_against(float theta)
{
    theta = lesser(60, greater(-60, theta));

    const float shifted = fmaf(theta, -1 / LN_2, ROUNDER);
    const float r = fmaf(theta, -1 / LN_2, ROUNDER - shifted);
    const float rest = fmaf(0.00958285345F, r, 0.0559064276F);

    return as_float(as_uint(cubic(r, 1, 0.693124193F, 0.240240986F, rest)) +
                    (as_uint(shifted) << 23));
}

FUNCTION float sigmoid(float theta)
{
    return 1 / (1 + exponential(-theta));
}

FUNCTION float logarithm(float x)
{
    const int32_t n = (int32_t)(as_uint(x) - as_uint(0.70710678F)) >> 23;
    const float m = as_float(as_uint(x) - ((uint32_t)n << 23));
    const float s = (m - 1) / (m + 1);
    const float rest = fmaf(2.0F / 9, s * s, 2.0F / 7);

    return fmaf((float)n, LN_2, s * cubic(s * s, 2, 2.0F / 3, 2.0F / 5, rest));
}

FUNCTION float sine(float x)
{
    const float y = x * x;
    const float rest = fmaf(fmaf(-1.0F / 39916800.0F, y, 1.0F / 362880), y, -1.0F / 5040);

    return x * cubic(y, 1, -1.0F / 6, 1.0F / 120, rest);
}

FUNCTION float cosine(float x)
{
    const float y = x * x;

    return cubic(y, 1, -0.5F, 1.0F / 24,
                 cubic(y, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800, 1.0F / 479001600.0F));
}

FUNCTION float inverse_root(float x)
{
    float y = as_float(0x5F375A86U - (as_uint(x) >> 1));

    y *= fmaf(-0.5F * x * y, y, 1.5F);
    return y * fmaf(-0.5F * x * y, y, 1.5F);
}

typedef struct random_words {
    uint32_t of[4];
} random_words;

FUNCTION random_words philox(gpu_key key, uint32_t row, uint32_t position)
{
    random_words x = {{position, key.row + row, key.tick, key.word}};

    for (uint32_t round = 0; round < 7; round++) {
        const random_words next = {
            {mul_hi(x.of[2], 0xCD9E8D57U) ^ x.of[1] ^ (key.seed[0] + round * 0x9E3779B9U),
             x.of[2] * 0xCD9E8D57U,
             mul_hi(x.of[0], 0xD2511F53U) ^ x.of[3] ^ (key.seed[1] + round * 0xBB67AE85U),
             x.of[0] * 0xD2511F53U}};

        x = next;
    }
    return x;
}

FUNCTION float uniform_at(gpu_key key, uint32_t row, uint32_t unit)
{
    const random_words words = philox(key, row, unit / GPU_PANEL * GPU_BLOCK + unit % GPU_BLOCK);

    return as_float(words.of[unit / GPU_BLOCK % 4] >> 9 | as_uint(1.0F)) - ALMOST_ONE;
}

FUNCTION float normal_at(gpu_key key, uint32_t row, uint32_t unit)
{
    const uint32_t apart = GPU_PANEL / 2;
    const float radius = sqrtf(-2 * logarithm(uniform_at(key, row, unit & ~apart)));
    const float half_angle = 3.14159265F * (uniform_at(key, row, unit | apart) - 0.5F);
    const float s = sine(half_angle);
    const float c = cosine(half_angle);

    return radius * ((unit & apart) == 0 ? 2 * s * c : c * c - s * s);
}

#endif
