/* Dense products in 16-bit integers, of which processors multiply twice as many as of floats.
 * Integer sums are exact, so every instruction set gives the same bits. */
#ifndef GBS_KERNELS_BODY_PAIRS_H
#define GBS_KERNELS_BODY_PAIRS_H

#include "kernels/body/math.h"
#include "kernels/body/products.h"

/* GBS_PAIR_DEPTH products of two such numbers fit in a word. */
#define MAX_STEPS 2896.0F

/* Keeps the product of two steps a normal float. */
#define MIN_PEAK 1e-15F

typedef int16_t vhalf __attribute__((vector_size(2 * LANES)));

static gbs_paired pair_rows(float *words, float *steps, gbs_tile rows)
{
    const size_t stride = gbs_padded(rows.width) / 2;

    for (size_t row = 0; row < rows.rows; row++) {
        const float *from = rows.data + row * rows.stride;
        vfloat least = splat(-MIN_PEAK);

        for (size_t at = 0; at < rows.width; at += LANES)
            least = lesser(minus_magnitude(load(from + at)), least);

        const float peak = -least_lane(least);
        steps[row] = peak / MAX_STEPS;
        for (size_t at = 0; at < rows.width; at += LANES) {
            const vhalf halves = __builtin_convertvector(
                (vint)rounded(load(from + at), splat(MAX_STEPS / peak), 0), vhalf);

            memcpy(words + row * stride + at / 2, &halves, sizeof halves);
        }
    }
    return (gbs_paired){{words, stride, 1}, steps};
}

INLINE void pair_panel(size_t width, float *words, float *steps, gbs_tile panel)
{
    vfloat least[GBS_PANEL / LANES];
    vfloat per_step[GBS_PANEL / LANES];

    UNROLL
    for (size_t v = 0; v < width / LANES; v++)
        least[v] = splat(-MIN_PEAK);
    for (size_t row = 0; row < panel.rows; row++) {
        UNROLL
        for (size_t v = 0; v < width / LANES; v++)
            least[v] = lesser(minus_magnitude(load(panel.data + row * panel.stride + v * LANES)),
                              least[v]);
    }
    UNROLL
    for (size_t v = 0; v < width / LANES; v++) {
        store(steps + v * LANES, least[v] / -MAX_STEPS);
        per_step[v] = -MAX_STEPS / least[v];
    }

    for (size_t row = 0; row < panel.rows; row += 2, words += GBS_PANEL) {
        const float *from = panel.data + row * panel.stride;

        UNROLL
        for (size_t v = 0; v < width / LANES; v++) {
            const vfloat next =
                row + 1 < panel.rows ? load(from + panel.stride + v * LANES) : splat(0);

            store(words + v * LANES,
                  (vfloat)((rounded(load(from + v * LANES), per_step[v], 0) & UINT16_MAX) |
                           rounded(next, per_step[v], 0) << 16));
        }
    }
}

static gbs_paired pair_columns(float *words, float *steps, gbs_tile panel)
{
    WITH_CONSTANT_WIDTH(gbs_padded(panel.width), pair_panel, words, steps, panel);
    return (gbs_paired){{words, 1, GBS_PANEL}, steps};
}

static void multiply_pairs(gbs_tile out, bool add, gbs_paired left, gbs_paired right, size_t depth,
                           gbs_ahead ahead)
{
    const gbs_tile panel = {(float *)right.words.data, (depth + 1) / 2, out.width, GBS_PANEL};

    multiply_as(PAIRS, (product){out, add, left.words, panel, left.steps, right.steps}, &ahead);
}

#endif
