/* Leapfrog steps, and the Metropolis test at their end. */
#include "sample/transitions/trajectory.h"

#include <string.h>

enum {
    LEAPS = 12
};

/* In deviations, for one unit. The best step shrinks as the fourth root of their number (Neal
 * 2011). */
#define STEP_SIZE 1.0

gbs_dynamics gbs_dynamics_alloc(gbs_arena *arena, const gbs_graph *graph, size_t chains)
{
    gbs_dynamics hmc = {.point = gbs_batch_alloc(arena, graph, chains, false)};

    hmc.deviations = gbs_arena_alloc(arena, graph->unit_params_size, sizeof *hmc.deviations);
    hmc.log_odds = gbs_arena_alloc(arena, chains, sizeof *hmc.log_odds);
    hmc.scratch = gbs_arena_alloc(arena, chains, sizeof *hmc.scratch);
    hmc.accepted = gbs_arena_alloc(arena, chains, sizeof *hmc.accepted);

    for (size_t group = 0; group < graph->group_count && !arena->failed; group++) {
        const gbs_group *of = &graph->groups[group];
        const gbs_values reals = gbs_values_alloc(arena, GBS_REALS, chains, of->units.width);

        if (graph->marginalized & gbs_only(group))
            hmc.point.groups[group].values = reals;
        if (of->layer > 0 || !gbs_is_continuous(of->units.kind))
            continue;

        hmc.moved |= gbs_only(group);
        hmc.momenta[group] = reals;
        for (size_t index = 0; index < of->units.count; index++) {
            gbs_unit unit = gbs_unit_at(&of->units, index);

            unit.params[0] = 0;
            hmc.deviations[of->offset + index] = (float)sqrt(of->units.kind->law->variance(&unit));
        }
    }
    hmc.step_size = STEP_SIZE / sqrt(sqrt((double)gbs_graph_slots(graph, hmc.moved)));
    return hmc;
}

/* A slice of the chains on its way. */
typedef struct flight {
    const gbs_dynamics *hmc;
    const gbs_batch *chains;
    gbs_batch point;
    gbs_range rows;
    gbs_rng_key rng;
    gbs_temperature temperature;
} flight;

static float *momenta_of(const flight *path, size_t group, size_t row)
{
    return gbs_reals_of(path->hmc->momenta[group], path->rows.first + row);
}

static void draw_momenta(const flight *path)
{
    gbs_rng_key rng = path->rng;

    for (size_t group = 0; gbs_next_in(path->hmc->moved, &group); group++) {
        rng.group = (uint32_t)(GBS_MAX_GROUPS + group);
        for (size_t row = 0; row < path->rows.count; row++) {
            for (size_t unit = 0; unit < path->hmc->momenta[group].count; unit++) {
                gbs_stream stream = gbs_stream_at(&rng, row, unit);

                momenta_of(path, group, row)[unit] =
                    gbs_batch_is_clamped(path->chains, group, row, unit)
                        ? 0
                        : (float)gbs_stream_normal(&stream);
            }
        }
    }
}

/* log_odds += sign * minus the total energy. */
static void add_energy(const flight *path, const gbs_batch *batch, double sign)
{
    double *log_odds = path->hmc->log_odds + path->rows.first;

    gbs_add_log_weights(batch, path->temperature, sign, path->hmc->scratch + path->rows.first,
                        log_odds);
    for (size_t group = 0; gbs_next_in(path->hmc->moved, &group); group++) {
        for (size_t row = 0; row < batch->rows; row++) {
            const float *momenta = momenta_of(path, group, row);

            log_odds[row] -=
                sign * 0.5 * gbs_cpu()->dot(momenta, momenta, path->hmc->momenta[group].count);
        }
    }
}

/* Pushes the momenta for `kick` of a step, then moves for `drift` of one, bouncing off any edge. */
static void leap(const flight *path, size_t group, float kick, float drift)
{
    const gbs_group *of = &path->point.graph->groups[group];
    const gbs_state *state = &path->point.groups[group];

    for (size_t row = 0; row < path->rows.count; row++) {
        const double size =
            path->hmc->step_size * path->hmc->share(gbs_row_uniform(path->rng, row, 1));
        float *momenta = momenta_of(path, group, row);
        float *x = gbs_reals_of(state->values, row);

        for (size_t unit = 0; unit < of->units.count; unit++) {
            const float step = (float)size * path->hmc->deviations[of->offset + unit];

            if (gbs_batch_is_clamped(path->chains, group, row, unit))
                continue;
            momenta[unit] += kick * step * gbs_reals_of(state->input, row)[unit];
            x[unit] += drift * step * momenta[unit];
            if (x[unit] < 0 && of->units.kind->support == GBS_HALF_LINE) {
                x[unit] = -x[unit];
                momenta[unit] = -momenta[unit];
            }
        }
    }
}

void gbs_fly(const gbs_dynamics *hmc, const gbs_batch *slice, size_t first,
             gbs_temperature temperature, gbs_rng_key rng)
{
    flight path = {hmc, slice, .rows = {first, slice->rows}, rng, temperature};

    path.rng.row += (uint32_t)slice->first;
    gbs_batch_slice(&path.point, &hmc->point, path.rows);
    for (size_t row = 0; row < slice->rows; row++)
        gbs_batch_copy_row(&path.point, row, slice, row);

    memset(hmc->log_odds + first, 0, slice->rows * sizeof *hmc->log_odds);
    draw_momenta(&path);
    add_energy(&path, slice, -1);
    for (size_t i = 0; i <= LEAPS; i++) {
        hmc->find_forces(&path.point, temperature);
        for (size_t group = 0; gbs_next_in(hmc->moved, &group); group++)
            leap(&path, group, i == 0 || i == LEAPS ? 0.5F : 1, i < LEAPS ? 1 : 0);
    }
    add_energy(&path, &path.point, 1);

    for (size_t row = 0; row < slice->rows; row++) {
        const double prob = gbs_metropolis_prob(hmc->log_odds[first + row]);

        hmc->accepted[first + row] += prob;
        if (gbs_row_uniform(path.rng, row, 0) < prob)
            gbs_batch_copy_row(slice, row, &path.point, row);
    }
    gbs_batch_compute_inputs(slice, slice->graph->retained);
}
