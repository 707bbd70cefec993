/* Cholesky factors, and the products that give each component's energy of a panel of patches. */
#include "models/patches/experts.h"

#include <string.h>

#include "base/inverse.h"

enum {
    BAND = 12 /* rows of a triangle in one product, which skips the zeros to their right */
};

gbs_experts gbs_experts_alloc(gbs_arena *arena, gbs_gated gated, size_t workers,
                              bool with_precisions)
{
    const size_t floats = gated.count * gbs_matrix_size(&gated);

    return (gbs_experts){
        gated,
        gbs_arena_alloc(arena, floats, sizeof(float)),
        with_precisions ? gbs_arena_alloc(arena, floats, sizeof(float)) : NULL,
        gbs_arena_alloc(arena, gated.count, sizeof(double)),
        gbs_arena_alloc(arena, workers * gated.pixels * (gated.pixels + 1), sizeof(double)),
        gbs_arena_alloc(arena, workers * (gated.stride + BAND) * GBS_PANEL, sizeof(float))};
}

/* Turns a lower triangle into its Cholesky factor L, and returns log det L. */
static double factorise(double *matrix, size_t size)
{
    double log_det = gbs_cholesky(matrix, size) ? 0 : NAN;

    for (size_t i = 0; i < size; i++)
        log_det += log(matrix[i * (size + 1)]);
    return log_det;
}

/* Inverts a lower triangle in place, a row at a time. */
static void invert_triangle(double *matrix, size_t size, double *sums)
{
    for (size_t i = 0; i < size; i++) {
        double *row = matrix + i * size;

        memset(sums, 0, i * sizeof *sums);
        for (size_t k = 0; k < i; k++)
            for (size_t j = 0; j <= k; j++)
                sums[j] += row[k] * matrix[k * size + j];
        row[i] = 1 / row[i];
        for (size_t j = 0; j < i; j++)
            row[j] = -sums[j] * row[i];
    }
}

typedef struct factoring {
    const gbs_experts *experts;
    double noise, log_z;
} factoring;

/* C is singular along the constant patch. That direction gets a variance of one, which changes no
 * mean-free patch's energy, and is taken out of the determinant again. */
static void factor_one(void *context, size_t component, size_t worker)
{
    const factoring *job = context;
    const gbs_experts *experts = job->experts;
    const gbs_gated *gated = &experts->gated;
    const size_t size = gated->pixels;
    const size_t stride = gated->stride;
    const float *covariance = gbs_covariance(gated, component);
    float *whitener = experts->whiteners + component * size * stride;
    double *square = experts->squares + worker * size * (size + 1);

    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++)
            square[i * size + j] =
                covariance[i * stride + j] + 1 / (double)size + (i == j ? job->noise : 0);

    experts->offsets[component] = gated->log_shares[component] - job->log_z -
                                  factorise(square, size) + log1p(job->noise) / 2 -
                                  (double)(size - 1) * log(2 * M_PI) / 2;
    invert_triangle(square, size, square + size * size);
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++)
            whitener[i * stride + j] = (float)square[i * size + j];

    if (experts->precisions != NULL)
        gbs_multiply(
            (gbs_tile){experts->precisions + component * size * stride, size, stride, stride},
            (gbs_factor){whitener, 1, stride}, (gbs_tile){whitener, size, stride, stride});
}

void gbs_experts_factor(const gbs_experts *experts, double noise)
{
    double z = 0;

    for (size_t component = 0; component < experts->gated.count; component++)
        z += exp((double)experts->gated.log_shares[component]);
    gbs_parallel_for(experts->gated.count, factor_one, &(factoring){experts, noise, log(z)});
}

gbs_status gbs_experts_check(const gbs_experts *experts)
{
    for (size_t component = 0; component < experts->gated.count; component++)
        if (!isfinite(experts->offsets[component]))
            return GBS_FAIL(
                GBS_ERROR_DATA,
                "the model is damaged: its component %zu is no Gaussian; train it again",
                component + 1);
    return GBS_OK;
}

/* |W x|^2 for each column x of a panel. */
static void whitened_squares(const gbs_gated *gated, const float *whitener, float *columns,
                             float *band, float *squares)
{
    float sums[GBS_PANEL] = {0};

    for (size_t first = 0; first < gated->pixels; first += BAND) {
        const size_t rows = gbs_min(BAND, gated->pixels - first);

        gbs_cpu()->multiply((gbs_tile){band, rows, GBS_PANEL, GBS_PANEL}, false,
                            (gbs_factor){whitener + first * gated->stride, gated->stride, 1},
                            (gbs_tile){columns, first + rows, GBS_PANEL, GBS_PANEL},
                            (gbs_ahead){0});
        for (const float *row = band; row < band + rows * GBS_PANEL; row += GBS_PANEL)
            for (size_t at = 0; at < GBS_PANEL; at++)
                sums[at] += row[at] * row[at];
    }
    memcpy(squares, sums, sizeof sums);
}

void gbs_experts_judge(const gbs_experts *experts, const float *patches, size_t worker,
                       float *posteriors, double *log_probs)
{
    const gbs_gated *gated = &experts->gated;
    const size_t cells = gated->count * GBS_PANEL;
    float *columns = experts->panels + worker * (gated->stride + BAND) * GBS_PANEL;
    float peaks[GBS_PANEL] = {0};
    float totals[GBS_PANEL] = {0};

    gbs_cpu()->transpose((gbs_tile){columns, gated->stride, GBS_PANEL, GBS_PANEL},
                         (gbs_tile){(float *)patches, GBS_PANEL, gated->stride, gated->stride});
    for (size_t component = 0; component < gated->count; component++) {
        float *logs = posteriors + component * GBS_PANEL;

        whitened_squares(gated, experts->whiteners + component * gbs_matrix_size(gated), columns,
                         columns + gated->stride * GBS_PANEL, logs);
        for (size_t at = 0; at < GBS_PANEL; at++) {
            logs[at] = (float)experts->offsets[component] - logs[at] / 2;
            peaks[at] = component == 0 || logs[at] > peaks[at] ? logs[at] : peaks[at];
        }
    }

    for (size_t at = 0; at < cells; at++)
        posteriors[at] -= peaks[at % GBS_PANEL];
    gbs_cpu()->exponentials(posteriors, cells);
    for (size_t at = 0; at < cells; at++)
        totals[at % GBS_PANEL] += posteriors[at];
    for (size_t at = 0; at < cells; at++)
        posteriors[at] /= totals[at % GBS_PANEL];
    for (size_t at = 0; log_probs != NULL && at < GBS_PANEL; at++)
        log_probs[at] = peaks[at] + log((double)totals[at]);
}
