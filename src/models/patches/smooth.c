/* Laplace's equation in the holes, solved roughly from a coarse copy of the picture upwards. */
#include "models/patches/epll.h"

enum {
    SWEEPS = 20 /* at each scale */
};

/* Gauss-Seidel. A pixel at a border stands in for its missing neighbour. */
static void relax(float *tones, const uint8_t *holes, size_t height, size_t width)
{
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0, at = y * width; x < width; x++, at++)
            if (holes[at])
                tones[at] =
                    (tones[y > 0 ? at - width : at] + tones[y + 1 < height ? at + width : at] +
                     tones[at - (x > 0)] + tones[at + (x + 1 < width)]) /
                    4;
}

static gbs_status fill(gbs_arena *arena, float *tones, const uint8_t *holes, size_t height,
                       size_t width)
{
    const size_t lines = gbs_div_ceil(height, 2);
    const size_t across = gbs_div_ceil(width, 2);
    float *coarse = gbs_arena_alloc(arena, lines * across, sizeof *coarse);
    uint8_t *known = gbs_arena_alloc(arena, lines * across, 1);
    uint8_t *gaps = gbs_arena_alloc(arena, lines * across, 1);
    bool has_gaps = false;

    GBS_TRY(gbs_arena_status(arena));
    for (size_t at = 0; at < height * width; at++) {
        const size_t parent = at / width / 2 * across + at % width / 2;

        if (!holes[at])
            coarse[parent] += (tones[at] - coarse[parent]) / (float)++known[parent];
    }
    for (size_t at = 0; at < lines * across; at++)
        has_gaps |= gaps[at] = known[at] == 0;
    if (has_gaps && lines * across > 1)
        GBS_TRY(fill(arena, coarse, gaps, lines, across));

    for (size_t at = 0; at < height * width; at++)
        if (holes[at])
            tones[at] = coarse[at / width / 2 * across + at % width / 2];
    for (size_t sweep = 0; sweep < SWEEPS; sweep++)
        relax(tones, holes, height, width);
    return GBS_OK;
}

gbs_status gbs_fill_smoothly(float *tones, const uint8_t *holes, size_t height, size_t width)
{
    gbs_arena arena = {0};
    const gbs_status status = fill(&arena, tones, holes, height, width);

    gbs_arena_release(&arena);
    return status;
}
