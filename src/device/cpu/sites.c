/* Gibbs sampling one unit at a time, for units that are coupled to each other, in a systematic or a
 * random scan. A unit that keeps its value costs no work on the inputs. */
#include <string.h>

#include "device/cpu/cpu.h"
#include "units/special.h"

enum {
    /* Chains that visit a unit together, while its weights are in cache. */
    RUN_ROWS = 4 * GBS_BLOCK
};

typedef struct scanning {
    const gbs_batch *batch;
    float beta;
    gbs_rng_key rng;
    gbs_set groups;
    gbs_units units[GBS_MAX_GROUPS];
    float theta[GBS_MAX_CATEGORIES]; /* of one unit, or of a block of chains side by side */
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

/* One unit's theta in one row. Its slots are written `step` apart. */
static void find_theta(const scanning *job, site at, size_t row, float *restrict theta, size_t step)
{
    const gbs_units *units = &job->units[at.group];
    const gbs_state *state = &job->batch->groups[at.group];
    const size_t first = units->first_slot[at.unit];
    const size_t slots = gbs_unit_slots(units, at.unit);
    const float *bias = units->params + first;
    const float *lateral = gbs_reals_of(state->lateral, row) + first;
    const float *input = gbs_reals_of(state->input, row) + first;
    const float beta = job->beta;

    if (job->batch->graph->marginalized == 0)
        for (size_t k = 0; k < slots; k++)
            theta[k * step] = bias[k] + beta * lateral[k];
    else
        for (size_t k = 0; k < slots; k++)
            theta[k * step] = bias[k] + beta * (lateral[k] + input[k]);
}

static float draw_alone(scanning *job, site at, size_t row, size_t visit)
{
    const gbs_units *units = &job->units[at.group];
    gbs_rng_key rng = job->rng;
    gbs_log_sum seen = gbs_empty_log_sum();
    size_t drawn = 0;

    rng.group = GBS_FOR_SITE_LAWS;
    find_theta(job, at, row, job->theta, 1);

    gbs_stream stream = gbs_stream_at(&rng, row, visit);
    if (units->kind->law != NULL) {
        gbs_unit unit = gbs_unit_at(units, at.unit);

        unit.params[0] = job->theta[0];
        return (float)units->kind->law->draw(&unit, &stream);
    }

    for (size_t k = 0; k < units->levels[at.unit]; k++)
        gbs_log_sum_add(&seen, job->theta[k]);
    for (double left = gbs_stream_uniform(&stream) * seen.scaled;
         drawn + 1 < units->levels[at.unit]; drawn++) {
        left -= exp(job->theta[drawn] - seen.peak);
        if (left < 0)
            break;
    }
    return (float)drawn;
}

/* A kind that is no index has one slot, whose theta each level takes times its value. */
static void draw_together(scanning *job, site at, gbs_range rows, const float *uniforms,
                          float *drawn)
{
    const gbs_kind *kind = job->units[at.group].kind;
    const size_t levels = job->units[at.group].levels[at.unit];

    for (size_t lane = 0; lane < rows.count; lane++)
        find_theta(job, at, rows.first + lane, job->theta + lane, GBS_BLOCK);
    for (size_t level = levels; kind->form != GBS_INDICES && level-- > 0;)
        for (size_t lane = 0; lane < GBS_BLOCK; lane++)
            job->theta[level * GBS_BLOCK + lane] =
                lane < rows.count ? (float)gbs_level_value(kind, level) * job->theta[lane] : 0;

    gbs_cpu()->draw_levels(drawn, job->theta, levels, uniforms);
    for (size_t lane = 0; lane < rows.count; lane++)
        drawn[lane] = (float)gbs_level_value(kind, (size_t)drawn[lane]);
}

/* At most a block of rows. */
static void visit_site(scanning *job, site at, gbs_range rows, size_t visit, const float *uniforms)
{
    const gbs_units *units = &job->units[at.group];
    const gbs_values values = job->batch->groups[at.group].values;
    float drawn[GBS_BLOCK];

    if (gbs_has_plain_levels(units->kind) && units->levels[at.unit] <= GBS_MAX_SITE_LEVELS)
        draw_together(job, at, rows, uniforms, drawn);
    else
        for (size_t lane = 0; lane < rows.count; lane++)
            drawn[lane] = draw_alone(job, at, rows.first + lane, visit);

    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        const double before = gbs_units_get(units, values, row, at.unit);
        const double after = drawn[row - rows.first];

        if (after != before && !gbs_batch_is_clamped(job->batch, at.group, row, at.unit)) {
            gbs_units_set(units, values, row, at.unit, after);
            gbs_batch_flip_laterally(job->batch, row, at.group,
                                     gbs_units_flip(units, at.unit, before, after));
        }
    }
}

/* A panel of visits, from `first` on, with the rows side by side. */
static void draw_uniforms(const scanning *job, uint32_t address, float out[][RUN_ROWS + GBS_BLOCK],
                          gbs_range rows, size_t first)
{
    _Alignas(64) float by_row[RUN_ROWS][GBS_PANEL];
    gbs_rng_key rng = job->rng;

    rng.group = address;
    for (size_t row = 0; row < gbs_padded(rows.count); row++) {
        if (row < rows.count)
            gbs_cpu()->uniforms(by_row[row], first, GBS_PANEL, &rng, rows.first + row);
        else
            memset(by_row[row], 0, sizeof by_row[row]);
    }
    gbs_cpu()->transpose(
        (gbs_tile){out[0], GBS_PANEL, gbs_padded(rows.count), RUN_ROWS + GBS_BLOCK},
        (gbs_tile){by_row[0], gbs_padded(rows.count), GBS_PANEL, GBS_PANEL});
}

/* In a random scan each chain is at a unit of its own, so they go one at a time. */
static void scan_rows(scanning *job, gbs_range rows, size_t sites)
{
    const bool at_random = job->batch->graph->random_scan;
    const size_t together = at_random ? 1 : GBS_BLOCK;
    _Alignas(64) float uniforms[GBS_PANEL][RUN_ROWS + GBS_BLOCK];
    _Alignas(64) float places[GBS_PANEL][RUN_ROWS + GBS_BLOCK];

    for (size_t visit = 0; visit < sites; visit++) {
        const size_t turn = visit % GBS_PANEL;

        if (turn == 0)
            draw_uniforms(job, GBS_FOR_SITE_VALUES, uniforms, rows, visit);
        if (turn == 0 && at_random)
            draw_uniforms(job, GBS_FOR_SITE_ORDER, places, rows, visit);
        for (size_t row = 0; row < rows.count; row += together)
            visit_site(
                job, site_at(job, at_random ? (size_t)(places[turn][row] * (double)sites) : visit),
                (gbs_range){rows.first + row, gbs_min(together, rows.count - row)}, visit,
                uniforms[turn] + row);
    }
}

void gbs_cpu_sample_sites(const gbs_batch *batch, gbs_temperature temperature, gbs_rng_key rng)
{
    const gbs_graph *graph = batch->graph;
    scanning job = {batch, temperature.beta, rng, graph->retained & ~batch->fixed};
    size_t sites = 0;

    job.rng.row += (uint32_t)batch->first;
    for (size_t group = 0; gbs_next_in(job.groups, &group); group++) {
        job.units[group] = gbs_graph_units(graph, group, temperature.params);
        sites += job.units[group].count;
        if (graph->marginalized != 0)
            gbs_values_copy(batch->groups[group].before, batch->groups[group].values);
    }
    for (size_t row = 0; row < batch->rows; row += RUN_ROWS)
        scan_rows(&job, (gbs_range){row, gbs_min(RUN_ROWS, batch->rows - row)}, sites);
}
