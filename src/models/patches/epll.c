/* The passes. Each takes a grid of patches that lies a little differently from the one before. */
#include "models/patches/epll.h"

#include <string.h>

enum {
    BATCH = 64 * GBS_PANEL /* patches that threads share, before one adds them up in order */
};

/* Each number was chosen on photographs that bench/photographs.py does not measure on. */
enum {
    STEPS_PER_SIDE = 3, /* of the grid; a finer one gains under 0.01 dB */
    DENOISING_PASSES = 6,
    INPAINTING_PASSES = 30
};

#define FIRST_DEVIATION 0.12 /* of the noise that inpainting assumes */
#define LAST_DEVIATION 0.015
#define OWN_SHARE 0.9 /* of the components' shares, which comes from the picture's last pass */
#define NEAR 0.02F    /* a component with less of the likeliest one's probability is left out */

typedef struct gbs_epll_batch {
    size_t count;
    size_t corners[BATCH]; /* each patch's first pixel */
    float *patches, *posteriors;
    double *masses; /* of each component, over the pass */
    float variance;
} gbs_epll_batch;

gbs_epll gbs_epll_alloc(gbs_arena *arena, const gbs_graph *graph, const gbs_context *ctx,
                        gbs_picture shape, bool has_holes)
{
    gbs_gated gated = gbs_gated_of(graph);
    gbs_epll epll = {ctx, gbs_max(shape.height, gated.side), gbs_max(shape.width, gated.side),
                     .log_shares = gated.log_shares};
    const size_t pixels = gbs_times(epll.height, epll.width);

    gated.log_shares = gbs_arena_alloc(arena, gated.count, sizeof(float));
    epll.experts = gbs_experts_alloc(arena, gated, gbs_thread_count(ctx), true);
    epll.tones = gbs_arena_alloc(arena, pixels, sizeof(float));
    epll.sums = gbs_arena_alloc(arena, pixels, sizeof(float));
    epll.counts = gbs_arena_alloc(arena, pixels, sizeof(float));
    if (has_holes)
        epll.holes = gbs_arena_alloc(arena, pixels, 1);
    else
        epll.given = gbs_arena_alloc(arena, pixels, sizeof(float));

    epll.batch = gbs_arena_alloc(arena, 1, sizeof *epll.batch);
    if (epll.batch != NULL) {
        epll.batch->patches = gbs_arena_alloc(arena, BATCH * gated.stride, sizeof(float));
        epll.batch->posteriors = gbs_arena_alloc(arena, BATCH * gated.count, sizeof(float));
        epll.batch->masses = gbs_arena_alloc(arena, gated.count, sizeof(double));
    }
    return epll;
}

/* E(clean | x) = x - variance sum P(h | x) inverse(C[h] + variance I) x. */
static void shrink(const gbs_epll *epll, const float *posteriors, float *patch)
{
    const gbs_gated *gated = &epll->experts.gated;
    const size_t stride = gated->stride;
    _Alignas(64) float pull[GBS_MAX_PATCH_SIDE * GBS_MAX_PATCH_SIDE];
    _Alignas(64) float pulls[GBS_MAX_PATCH_SIDE * GBS_MAX_PATCH_SIDE];
    float mass = 0;
    float peak = 0;

    memset(pulls, 0, stride * sizeof *pulls);
    for (size_t at = 0; at < gated->count; at++)
        peak = posteriors[at * GBS_PANEL] > peak ? posteriors[at * GBS_PANEL] : peak;
    for (size_t at = 0; at < gated->count; at++) {
        const float posterior = posteriors[at * GBS_PANEL];

        if (posterior < NEAR * peak)
            continue;
        gbs_multiply((gbs_tile){pull, 1, stride, stride}, (gbs_factor){patch, stride, 1},
                     (gbs_tile){epll->experts.precisions + at * gbs_matrix_size(gated),
                                gated->pixels, stride, stride});
        gbs_cpu()->add_row(pulls, posterior, pull, stride);
        mass += posterior;
    }
    gbs_cpu()->add_row(patch, -epll->batch->variance / mass, pulls, stride);
}

static void mend_panel(void *context, size_t panel, size_t worker)
{
    const gbs_epll *epll = context;
    gbs_epll_batch *batch = epll->batch;
    const gbs_gated *gated = &epll->experts.gated;
    const size_t first = panel * GBS_PANEL;
    const size_t count = gbs_min(GBS_PANEL, batch->count - first);
    float *patches = batch->patches + first * gated->stride;
    float *posteriors = batch->posteriors + first * gated->count;
    float means[GBS_PANEL];

    for (size_t at = 0; at < count; at++) {
        float *patch = patches + at * gated->stride;

        for (size_t y = 0; y < gated->side; y++)
            memcpy(patch + y * gated->side,
                   epll->tones + batch->corners[first + at] + y * epll->width,
                   gated->side * sizeof *patch);
        means[at] = gbs_centre_patch(patch, gated->pixels);
    }
    gbs_experts_judge(&epll->experts, patches, worker, posteriors, NULL);
    for (size_t at = 0; at < count; at++) {
        float *patch = patches + at * gated->stride;

        shrink(epll, posteriors + at, patch);
        for (size_t i = 0; i < gated->pixels; i++)
            patch[i] += means[at];
    }
}

static void mend_batch(gbs_epll *epll)
{
    gbs_epll_batch *batch = epll->batch;
    const gbs_gated *gated = &epll->experts.gated;

    gbs_parallel_for(gbs_words(batch->count), mend_panel, epll);
    for (size_t at = 0; at < batch->count; at++) {
        const float *patch = batch->patches + at * gated->stride;
        const float *posteriors =
            batch->posteriors + (at - at % GBS_PANEL) * gated->count + at % GBS_PANEL;

        for (size_t y = 0; y < gated->side; y++) {
            const size_t line = batch->corners[at] + y * epll->width;

            for (size_t x = 0; x < gated->side; x++) {
                epll->sums[line + x] += patch[y * gated->side + x];
                epll->counts[line + x]++;
            }
        }
        for (size_t component = 0; component < gated->count; component++)
            batch->masses[component] += posteriors[component * GBS_PANEL];
    }
    batch->count = 0;
}

/* A picture uses the components in shares of its own, which the pass before has measured. */
static void adapt_shares(const gbs_epll *epll, bool is_first)
{
    const gbs_gated *gated = &epll->experts.gated;
    double *masses = epll->batch->masses;
    double total = 0;

    for (size_t at = 0; at < gated->count; at++)
        total += masses[at];
    for (size_t at = 0; at < gated->count; at++) {
        gated->log_shares[at] =
            is_first ? epll->log_shares[at]
                     : (float)log(OWN_SHARE * masses[at] / total +
                                  (1 - OWN_SHARE) * exp((double)epll->log_shares[at]));
        masses[at] = 0;
    }
}

static bool needs_mending(const gbs_epll *epll, size_t corner)
{
    const size_t side = epll->experts.gated.side;
    bool needs = epll->holes == NULL;

    for (size_t y = 0; y < side && !needs; y++)
        needs = memchr(epll->holes + corner + y * epll->width, 1, side) != NULL;
    return needs;
}

/* Patches that would reach past a border are moved inside, so each pass covers every pixel. */
static size_t place_within(size_t unshifted, size_t shift, size_t last)
{
    return gbs_min(unshifted - gbs_min(unshifted, shift), last);
}

/* Leaves the sum of each pixel's estimates, and their count. */
static gbs_status run_pass(gbs_epll *epll, size_t pass, size_t passes, double variance)
{
    gbs_epll_batch *batch = epll->batch;
    const size_t side = epll->experts.gated.side;
    const size_t step = gbs_max(1, (side + 1) / STEPS_PER_SIDE);
    const size_t lines = gbs_div_ceil(epll->height - side + step - 1, step) + 1;
    const size_t across = gbs_div_ceil(epll->width - side + step - 1, step) + 1;

    batch->variance = (float)variance;
    adapt_shares(epll, pass == 0);
    gbs_experts_factor(&epll->experts, variance);
    GBS_TRY(gbs_experts_check(&epll->experts));
    memset(epll->sums, 0, epll->height * epll->width * sizeof(float));
    memset(epll->counts, 0, epll->height * epll->width * sizeof(float));

    for (size_t line = 0; line < lines; line++) {
        const size_t y = place_within(line * step, pass % step, epll->height - side);

        for (size_t at = 0; at < across; at++) {
            const size_t x =
                place_within(at * step, (line + pass / step) % step, epll->width - side);

            if (needs_mending(epll, y * epll->width + x))
                batch->corners[batch->count++] = y * epll->width + x;
            if (batch->count == BATCH)
                mend_batch(epll);
        }
        GBS_TRY(gbs_progress(epll->ctx, "mending", "lines",
                             (epll->channel * passes + pass) * lines + line + 1,
                             epll->channels * passes * lines));
    }
    mend_batch(epll);
    return GBS_OK;
}

/* Half-quadratic splitting: a pass weighs the patches' estimates beta times the given tones. */
gbs_status gbs_epll_denoise(gbs_epll *epll, double noise)
{
    const size_t pixels = epll->height * epll->width;

    memcpy(epll->given, epll->tones, pixels * sizeof(float));
    for (size_t pass = 0; pass < DENOISING_PASSES; pass++) {
        const float beta = pass == 0 ? 1 : (float)(2 << pass); /* 1, 4, 8, 16, ... */

        GBS_TRY(run_pass(epll, pass, DENOISING_PASSES, noise * noise / beta));
        for (size_t at = 0; at < pixels; at++)
            epll->tones[at] =
                (epll->given[at] + beta * epll->sums[at] / epll->counts[at]) / (1 + beta);
    }
    return GBS_OK;
}

gbs_status gbs_epll_inpaint(gbs_epll *epll)
{
    GBS_TRY(gbs_fill_smoothly(epll->tones, epll->holes, epll->height, epll->width));
    for (size_t pass = 0; pass < INPAINTING_PASSES; pass++) {
        const double deviation = FIRST_DEVIATION * pow(LAST_DEVIATION / FIRST_DEVIATION,
                                                       (double)pass / (INPAINTING_PASSES - 1));

        GBS_TRY(run_pass(epll, pass, INPAINTING_PASSES, deviation * deviation));
        for (size_t at = 0; at < epll->height * epll->width; at++)
            if (epll->holes[at])
                epll->tones[at] = epll->sums[at] / epll->counts[at];
    }
    return GBS_OK;
}
