/* Systematic and random scans. A unit that keeps its value costs no work on the inputs. */
#include "sample/single_site.h"

enum {
    /* Chains that visit a unit together, while its weights are in cache. */
    RUN_ROWS = 32,

    /* Addresses of random numbers, past those of the groups and of their momenta. */
    FOR_VALUES = 2 * GBS_MOST_GROUPS,
    FOR_ORDER,
    FOR_LAWS
};

typedef struct scanning {
    const gbs_batch *batch;
    float beta;
    gbs_draws draws;
    gbs_set groups;
    gbs_units units[GBS_MOST_GROUPS];
    float theta[GBS_MOST_CATEGORIES];
} scanning;

typedef struct site {
    size_t group, unit;
} site;

static site site_at(const scanning *job, size_t number)
{
    site found = {0, number};

    for (; gbs_next_in(job->groups, &found.group); found.group++) {
        if (found.unit < job->units[found.group].count)
            break;
        found.unit -= job->units[found.group].count;
    }
    return found;
}

static double draw_by_law(const scanning *job, site at, size_t row, size_t visit)
{
    gbs_unit unit = gbs_unit_at(&job->units[at.group], at.unit);
    gbs_draws draws = job->draws;

    draws.group = FOR_LAWS;
    unit.own[0] = job->theta[0];

    gbs_stream stream = gbs_stream_at(&draws, row, visit);
    return job->units[at.group].kind->law->draw(&unit, &stream);
}

static void visit_site(scanning *job, site at, size_t row, size_t visit, float uniform)
{
    const gbs_units *units = &job->units[at.group];
    const gbs_state *state = &job->batch->groups[at.group];
    const size_t first = units->first_slot[at.unit];
    const size_t slots = gbs_unit_slots(units, at.unit);
    const float *lateral = gbs_reals_of(state->lateral, row) + first;

    if (gbs_batch_is_clamped(job->batch, at.group, row, at.unit))
        return;

    for (size_t k = 0; k < slots; k++)
        job->theta[k] = units->own[first + k] + job->beta * lateral[k];
    for (size_t k = 0; job->batch->graph->summed != 0 && k < slots; k++)
        job->theta[k] += job->beta * gbs_reals_of(state->input, row)[first + k];

    const double before = gbs_units_get(units, state->values, row, at.unit);
    const float after = units->kind->pick != NULL ? units->kind->pick(job->theta, slots, uniform)
                                                  : (float)draw_by_law(job, at, row, visit);

    if (after != before) {
        gbs_units_set(units, state->values, row, at.unit, after);
        gbs_batch_flip_laterally(job->batch, row, at.group,
                                 gbs_units_flip(units, at.unit, before, after));
    }
}

static void draw_uniforms(const scanning *job, uint32_t address, float out[][GBS_PANEL],
                          gbs_range rows, size_t first)
{
    gbs_draws draws = job->draws;

    draws.group = address;
    for (size_t row = 0; row < rows.count; row++)
        gbs_cpu()->uniforms(out[row], first, GBS_PANEL, &draws, rows.first + row);
}

static void scan_rows(scanning *job, gbs_range rows, size_t sites)
{
    const bool at_random = job->batch->graph->random_scan;
    float uniforms[RUN_ROWS][GBS_PANEL];
    float places[RUN_ROWS][GBS_PANEL];

    for (size_t visit = 0; visit < sites; visit++) {
        const size_t lane = visit % GBS_PANEL;
        site at = site_at(job, visit);

        if (lane == 0)
            draw_uniforms(job, FOR_VALUES, uniforms, rows, visit);
        if (lane == 0 && at_random)
            draw_uniforms(job, FOR_ORDER, places, rows, visit);
        for (size_t row = 0; row < rows.count; row++) {
            if (at_random)
                at = site_at(job, (size_t)(places[row][lane] * (double)sites));
            visit_site(job, at, rows.first + row, visit, uniforms[row][lane]);
        }
    }
}

void gbs_update_held(const gbs_batch *batch, gbs_temperature temperature, gbs_draws draws)
{
    const gbs_graph *graph = batch->graph;

    if (!graph->lateral) {
        gbs_batch_sample(batch, graph->held, temperature, draws);
        return;
    }

    scanning job = {batch, temperature.beta, draws, graph->held & ~batch->fixed};
    size_t sites = 0;

    job.draws.row += (uint32_t)batch->first;
    for (size_t group = 0; gbs_next_in(job.groups, &group); group++) {
        job.units[group] = gbs_graph_units(graph, group, temperature.own);
        sites += job.units[group].count;
        if (graph->summed != 0)
            gbs_values_copy(batch->groups[group].before, batch->groups[group].values);
    }
    for (size_t row = 0; row < batch->rows; row += RUN_ROWS)
        scan_rows(&job, (gbs_range){row, gbs_min(RUN_ROWS, batch->rows - row)}, sites);
}
