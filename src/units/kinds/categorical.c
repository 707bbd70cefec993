/* Categorical units: one of several slots is on, and A(theta) = log sum exp(theta[k]). */
#include <math.h>

#include "units/turned.h"

enum {
    RUN_UNITS = GBS_PANEL /* units worked on together: one panel of draws */
};

/* The unnormalised probabilities of a run of units in one row, each unit's largest being one. */
typedef struct run {
    size_t first, end; /* units */
    size_t first_slot;
    float peak[RUN_UNITS];
    float odds[GBS_MAX_CATEGORIES + GBS_BLOCK];
} run;

/* Takes the largest from them all, and returns it. */
static float level_off(float *theta, size_t levels)
{
    float peak = -INFINITY;

    // NOLINTBEGIN(clang-analyzer-core.*): callers fill every level
    for (size_t k = 0; k < levels; k++)
        peak = theta[k] > peak ? theta[k] : peak;
    for (size_t k = 0; k < levels; k++)
        theta[k] -= peak;
    // NOLINTEND(clang-analyzer-core.*)
    return peak;
}

/* Moves on to as many units as fit, without crossing a panel. Returns false at the row's end. */
static bool next_run(run *at, const gbs_units *units, const gbs_fields *fields, size_t row)
{
    const float *input = fields->input.data + row * fields->input.stride;
    const uint32_t *slots = units->first_slot;
    const float beta = fields->beta;

    if (at->end == units->count)
        return false;
    at->first = at->end;
    at->first_slot = slots[at->first];
    at->end = gbs_min(units->count, at->first - at->first % RUN_UNITS + RUN_UNITS);
    while (slots[at->end] - at->first_slot > GBS_MAX_CATEGORIES)
        at->end--;

    const size_t width = slots[at->end] - at->first_slot;
    for (size_t i = 0; i < width; i++)
        at->odds[i] = fields->bias[at->first_slot + i] + beta * input[at->first_slot + i];
    for (size_t i = width; i < gbs_padded(width); i++)
        at->odds[i] = 0;

    for (size_t unit = at->first; unit < at->end; unit++)
        at->peak[unit - at->first] =
            level_off(at->odds + (slots[unit] - at->first_slot), units->levels[unit]);
    gbs_cpu()->exponentials(at->odds, width);
    return true;
}

static float *odds_of(run *at, const gbs_units *units, size_t unit)
{
    return at->odds + (units->first_slot[unit] - at->first_slot);
}

static double total_of(run *at, const gbs_units *units, size_t unit)
{
    const float *odds = odds_of(at, units, unit);
    double total = 0;

    for (size_t k = 0; k < units->levels[unit]; k++)
        total += odds[k];
    return total;
}

static void add_log_normalisers(const gbs_units *units, const gbs_fields *fields, double *sums)
{
    run at;

    if (gbs_can_turn(units)) {
        gbs_turned_add_log_normaliser(units, fields, sums);
        return;
    }
    for (size_t row = 0; row < fields->input.rows; row++) {
        for (at.end = 0; next_run(&at, units, fields, row);) {
            double product = 1; /* of at most 64 totals of at most 2^12, so it fits */

            for (size_t unit = at.first; unit < at.end; unit++) {
                sums[row] += at.peak[unit - at.first];
                product *= total_of(&at, units, unit);
            }
            sums[row] += log(product);
        }
    }
}

static void means(const gbs_units *units, const gbs_fields *fields, gbs_values out)
{
    run at;

    for (size_t row = 0; row < fields->input.rows; row++) {
        for (at.end = 0; next_run(&at, units, fields, row);) {
            for (size_t unit = at.first; unit < at.end; unit++) {
                float *probs = gbs_reals_of(out, row) + units->first_slot[unit];
                const float *odds = odds_of(&at, units, unit);
                const float share = (float)(1 / total_of(&at, units, unit));

                for (size_t k = 0; k < units->levels[unit]; k++)
                    probs[k] = odds[k] * share;
            }
        }
    }
}

/* Counts the running sums that lie below the draw, which takes no unpredictable branch. */
static uint32_t invert(float *odds, size_t levels, float uniform)
{
    float total = 0;
    uint32_t below = 0;

    for (size_t k = 0; k < levels; k++) {
        total += odds[k];
        odds[k] = total;
    }
    for (size_t k = 0; k + 1 < levels; k++)
        below += odds[k] < uniform * total;
    return below;
}

static void samples(const gbs_units *units, const gbs_fields *fields, const gbs_rng_key *rng,
                    gbs_values out)
{
    float uniforms[RUN_UNITS];
    run at;

    if (gbs_can_turn(units)) {
        gbs_turned_sample(units, fields, rng, out);
        return;
    }
    for (size_t row = 0; row < fields->input.rows; row++) {
        for (at.end = 0; next_run(&at, units, fields, row);) {
            gbs_cpu()->uniforms(uniforms, at.first - at.first % RUN_UNITS, RUN_UNITS, rng, row);
            for (size_t unit = at.first; unit < at.end; unit++)
                gbs_indices_of(out, row)[unit] =
                    units->first_slot[unit] + invert(odds_of(&at, units, unit), units->levels[unit],
                                                     uniforms[unit % RUN_UNITS]);
        }
    }
}

const gbs_kind gbs_categorical = {
    .name = "categorical",
    .form = GBS_INDICES,
    .support = GBS_FINITE,
    .spacing = 1,
    .param_count = 1,
    .params = {{"bias"}},
    .add_log_normaliser = add_log_normalisers,
    .mean = means,
    .sample = samples,

};
