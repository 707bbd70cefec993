/* Older rows mostly matter less, and their features are scaled down. But a season or a delay makes
 * one matter again. That shows as a rise in its correlations with the present row, which gives it
 * its scale back. */
#include "models/conditional/conditional.h"

enum {
    MAX_ROWS = 4000,
    MIN_ROWS = 200
};

#define BUDGET 1e10 /* multiplications */

/* The features of the rows `lag` before some, each with a mean of zero and a length of one or zero.
 */
static void read_standardised(const gbs_rows *rows, size_t lag, gbs_values features)
{
    const gbs_schema *schema = rows->source->schema;

    memset(features.data, 0, features.rows * features.stride);
    for (size_t i = 0; i < rows->count; i++)
        gbs_frame_features(schema, gbs_context_at(rows->source, rows->numbers[i] - lag).now,
                           gbs_reals_of(features, i));
    for (size_t column = 0; column < features.count; column++) {
        gbs_summary summary = {0};

        for (size_t i = 0; i < rows->count; i++)
            gbs_summary_add(&summary, gbs_reals_of(features, i)[column]);
        for (size_t i = 0; i < rows->count; i++) {
            float *feature = gbs_reals_of(features, i) + column;

            *feature = summary.low < summary.high
                           ? (float)((*feature - summary.mean) / sqrt(summary.squares))
                           : 0;
        }
    }
}

gbs_status gbs_fit_lag_scales(gbs_arena *arena, const gbs_schema *schema, const gbs_rows *all)
{
    const size_t history = schema->context.history;
    const size_t width = schema->context.of_frame;
    const double affordable = BUDGET / ((double)(history + 1) * (double)width * (double)width);
    gbs_rows rows = gbs_rows_thin(arena, all, all->count);
    double least = INFINITY;
    double most = 0;

    GBS_TRY(gbs_arena_status(arena));
    rows.count = 0;
    for (size_t i = 0; i < all->count; i++)
        if (gbs_context_at(all->source, all->numbers[i]).depth >= history)
            rows.numbers[rows.count++] = all->numbers[i];
    if (history < 2 || rows.count < 2 || affordable < MIN_ROWS)
        return GBS_OK;
    rows = gbs_rows_thin(arena, &rows, (size_t)fmin(MAX_ROWS, affordable));

    const gbs_values now = gbs_values_alloc(arena, GBS_REALS, rows.count, width);
    const gbs_values then = gbs_values_alloc(arena, GBS_REALS, rows.count, width);
    const gbs_values correlations = gbs_values_alloc(arena, GBS_REALS, width, width);
    double *rises = gbs_arena_alloc(arena, history, sizeof *rises);

    GBS_TRY(gbs_arena_status(arena));
    read_standardised(&rows, 0, now);
    for (size_t lag = 1; lag <= history; lag++) {
        const gbs_tile all_pairs = gbs_tile_of(correlations);

        read_standardised(&rows, lag, then);
        gbs_multiply(all_pairs, (gbs_factor){gbs_reals_of(now, 0), 1, gbs_tile_of(now).stride},
                     gbs_tile_of(then));

        const double squares =
            gbs_cpu()->dot(all_pairs.data, all_pairs.data, width * all_pairs.stride);

        least = squares < least ? squares : least;
        most = squares > most ? squares : most;
        rises[lag - 1] = squares - least;
    }
    for (size_t lag = 1; lag <= history && most > 0; lag++)
        schema->context.scales[lag - 1] =
            fmaxf(schema->context.scales[lag - 1], (float)sqrt(rises[lag - 1] / most));
    return GBS_OK;
}
