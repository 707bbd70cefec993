/* The components' log-probabilities. They are linear in the units' statistics, so one pass of the
 * matrix kernels scores a batch under all components. */
#include "device/mixture_scores.h"

#include <float.h>
#include <string.h>

#include "units/special.h"

#define MIN_LOG_ODDS (-60.0F) /* which add nothing, and keep clear of slow tiny floats */

static void add_scaled(gbs_by_component *restrict sums, float factor,
                       const gbs_by_component *restrict terms)
{
    for (size_t z = 0; z < GBS_MAX_COMPONENTS; z++)
        sums->of[z] += factor * terms->of[z];
}

/* Adds sign * the terms of one unit's statistics, from number `first` on. */
static void add_statistics(const gbs_units *units, const gbs_by_component *slopes, size_t unit,
                           double value, size_t first, float sign, gbs_by_component *scores)
{
    double statistics[GBS_MAX_UNIT_PARAMS] = {value};

    if (units->kind->law == NULL) {
        add_scaled(scores, sign, &slopes[units->first_slot[unit] + (size_t)value]);
        return;
    }
    if (units->kind->param_count > 1)
        units->kind->law->statistics(value, statistics);
    for (size_t k = first; k < units->kind->param_count; k++)
        add_scaled(scores, sign * (float)statistics[k], &slopes[k * units->stride + unit]);
}

static void add_group(const gbs_mixture *mixture, const gbs_batch *batch, size_t group,
                      gbs_by_component *scores)
{
    const gbs_units *units = &batch->graph->groups[group].units;
    const gbs_state *state = &batch->groups[group];
    gbs_by_component *slopes = mixture->slopes + batch->graph->groups[group].offset;
    const gbs_tile out = {scores->of, batch->rows, GBS_MAX_COMPONENTS, GBS_MAX_COMPONENTS};
    const gbs_tile panel = {slopes->of, units->width, GBS_MAX_COMPONENTS, GBS_MAX_COMPONENTS};

    if (state->values.form == GBS_REALS)
        gbs_cpu()->multiply(
            out, true,
            (gbs_factor){gbs_reals_of(state->values, 0), gbs_tile_of(state->values).stride, 1},
            panel, (gbs_ahead){0});
    else
        gbs_cpu()->gather(out, true, gbs_list_active(state->lists, state->values), panel,
                          (gbs_ahead){0});

    for (size_t row = 0; row < batch->rows; row++) {
        add_scaled(&scores[row], -1, &mixture->group_normalisers[group]);
        for (size_t unit = 0; units->kind->param_count > 1 && unit < units->count; unit++)
            add_statistics(units, slopes, unit, gbs_reals_of(state->values, row)[unit], 1, 1,
                           &scores[row]);
    }
}

void gbs_cpu_mixture_scores(const gbs_mixture *mixture, const gbs_batch *batch, gbs_set groups,
                            gbs_by_component *scores)
{
    memset(scores, 0, batch->rows * sizeof *scores);
    for (size_t group = 0; gbs_next_in(groups, &group); group++)
        add_group(mixture, batch, group, scores);
}

static void remove_missing(const gbs_mixture *mixture, const gbs_batch *batch, size_t group,
                           size_t row, gbs_by_component *scores)
{
    const gbs_group *of = &batch->graph->groups[group];

    for (size_t unit = 0; unit < of->units.count; unit++) {
        if (gbs_batch_is_clamped(batch, group, row, unit))
            continue;
        add_statistics(&of->units, mixture->slopes + of->offset, unit,
                       gbs_units_get(&of->units, batch->groups[group].values, row, unit), 0, -1,
                       scores);
        add_scaled(scores, 1, &mixture->normalisers[of->offset + unit]);
    }
}

void gbs_mixture_observed_scores(const gbs_mixture *mixture, const gbs_batch *batch,
                                 gbs_by_component *scores)
{
    gbs_mixture_scores(mixture, batch, batch->graph->visible, scores);
    for (size_t row = 0; batch->clamps && row < batch->rows; row++)
        for (size_t group = 0; gbs_next_in(batch->graph->visible, &group); group++)
            remove_missing(mixture, batch, group, row, &scores[row]);
}

/* All loops are over every place, and sums go by halves, so that they become vector code. */
double gbs_mixture_posterior(const gbs_mixture *mixture, const gbs_by_component *log_prior,
                             const gbs_by_component *scores, float power,
                             gbs_by_component *posterior)
{
    gbs_by_component odds, folded;

    for (size_t z = 0; z < GBS_MAX_COMPONENTS; z++)
        odds.of[z] = log_prior->of[z] + power * scores->of[z];
    for (size_t z = mixture->count; z < GBS_MAX_COMPONENTS; z++)
        odds.of[z] = -FLT_MAX / 2;
    folded = odds;
#pragma GCC unroll 5
    for (size_t half = GBS_MAX_COMPONENTS / 2; half > 0; half /= 2)
        for (size_t z = 0; z < half; z++)
            folded.of[z] = folded.of[z] > folded.of[half + z] ? folded.of[z] : folded.of[half + z];

    const float peak = folded.of[0];

    for (size_t z = 0; z < GBS_MAX_COMPONENTS; z++)
        odds.of[z] = odds.of[z] - peak > MIN_LOG_ODDS ? odds.of[z] - peak : MIN_LOG_ODDS;
    gbs_cpu()->exponentials(odds.of, GBS_MAX_COMPONENTS);

    folded = odds;
#pragma GCC unroll 5
    for (size_t half = GBS_MAX_COMPONENTS / 2; half > 0; half /= 2)
        for (size_t z = 0; z < half; z++)
            folded.of[z] += folded.of[half + z];

    const float total = folded.of[0];

    for (size_t z = 0; posterior != NULL && z < GBS_MAX_COMPONENTS; z++)
        posterior->of[z] = odds.of[z] / total;
    return peak + log((double)total);
}

gbs_by_component gbs_mixture_clamp_scores(const gbs_mixture *mixture, const gbs_batch *clamps)
{
    gbs_by_component scores = {{0}};
    gbs_batch row;

    if (clamps->clamps) {
        gbs_batch_slice(&row, clamps, (gbs_range){0, 1});
        gbs_mixture_observed_scores(mixture, &row, &scores);
    }
    return scores;
}

double gbs_mixture_given(const gbs_mixture *mixture, const gbs_batch *clamps,
                         gbs_by_component *posterior)
{
    const gbs_by_component scores = gbs_mixture_clamp_scores(mixture, clamps);

    return gbs_mixture_posterior(mixture, &mixture->log_weights, &scores, 1, posterior);
}

size_t gbs_pick_component(const gbs_mixture *mixture, const float *probabilities, double uniform)
{
    size_t z = 0;

    while (z + 1 < mixture->count && uniform >= probabilities[z])
        uniform -= probabilities[z++];
    return z;
}
