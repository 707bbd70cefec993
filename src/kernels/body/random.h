/* Philox on vectors. Unit u of a row takes word u / 16 % 4 of counter u / 64 * 16 + u % 16, which
 * is the same number whatever the vectors' width. */
#ifndef GBS_KERNELS_BODY_RANDOM_H
#define GBS_KERNELS_BODY_RANDOM_H

#include "kernels/body/math.h"

enum {
    PANEL_VECTORS = GBS_PANEL / LANES,
    BLOCK_VECTORS = GBS_BLOCK / LANES
};

/* An odd multiple of 2^-24, so never 0 or 1. */
INLINE vfloat uniform_from(vuint word)
{
    return (vfloat)(word >> 9 | (vuint)splat(1)) - (1 - 0x1p-24F);
}

/* The random words of the 64 units from `first` on. */
INLINE void draw_words(vuint out[PANEL_VECTORS], const gbs_rng_key *rng, size_t row, size_t first)
{
    UNROLL
    for (size_t part = 0; part < BLOCK_VECTORS; part++) {
        vuint word_0 = lane_numbers() + (uint32_t)(first / 4 + part * LANES);
        vuint word_1 = (vuint){0} + (rng->row + (uint32_t)row);
        vuint word_2 = (vuint){0} + (uint32_t)rng->tick;
        vuint word_3 = (vuint){0} + gbs_rng_word(rng);

        UNROLL
        for (uint32_t round = 0; round < GBS_PHILOX_ROUNDS; round++) {
            vuint high_0 = {0};
            vuint high_1 = {0};
            const vuint low_0 = multiply_wide(word_0, GBS_PHILOX_MULTIPLIER_0, &high_0);
            const vuint low_1 = multiply_wide(word_2, GBS_PHILOX_MULTIPLIER_1, &high_1);

            word_0 = high_1 ^ word_1 ^ ((uint32_t)rng->seed + round * GBS_PHILOX_KEY_STEP_0);
            word_2 =
                high_0 ^ word_3 ^ ((uint32_t)(rng->seed >> 32) + round * GBS_PHILOX_KEY_STEP_1);
            word_1 = low_1;
            word_3 = low_0;
        }

        const vuint words[] = {word_0, word_1, word_2, word_3};
        UNROLL
        for (size_t i = 0; i < 4; i++)
            out[i * BLOCK_VECTORS + part] = words[i];
    }
}

static void uniforms(float *out, size_t first, size_t count, const gbs_rng_key *rng, size_t row)
{
    const gbs_rng_key address = *rng;

    for (size_t at = 0; at < count; at += GBS_PANEL) {
        vuint words[PANEL_VECTORS];

        draw_words(words, &address, row, first + at);
        UNROLL
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            store(out + at + v * LANES, uniform_from(words[v]));
    }
}

/* Box and Muller (1958), with the angle's sine and cosine from those of its half. */
static void normals(float *out, size_t first, size_t count, const gbs_rng_key *rng, size_t row)
{
    const size_t half = GBS_PANEL / 2;

    uniforms(out, first, count, rng, row);
    for (float *panel = out; panel < out + count; panel += GBS_PANEL) {
        for (size_t at = 0; at < half; at += LANES) {
            const vfloat radius = root(-2 * logarithm(load(panel + at)));
            const vfloat half_angle = 3.14159265F * (load(panel + half + at) - 0.5F);
            const vfloat s = sine(half_angle);
            const vfloat c = cosine(half_angle);

            store(panel + at, radius * (2 * s * c));
            store(panel + half + at, radius * (c * c - s * s));
        }
    }
}

#endif
