/* Draws rows from a model: one from each of many independent chains. */
#include <math.h>

#include "base/report.h"
#include "data/cell.h"
#include "model/model.h"
#include "sample/chains.h"
#include "sample/mixing.h"

enum {
    BLOCK_CHAINS = 256, /* chains that run together; the first block is the one judged */
    LEAST_CHAINS = 32,  /* enough to judge by, however few rows are wanted */
    FIRST_STEPS = 128,
    MOST_STEPS = 1 << 17
};

/* Chains stop growing when the run would cost more than this, some ten seconds on two cores. */
#define BUDGET 1e11

typedef struct sampling {
    const gbs_model *model;
    const gbs_options *options;
    size_t count;
    gbs_batch clamps; /* one row */
    gbs_batch chains;
    float *broad; /* own parameters that are all zero */
    gbs_trace trace;
    size_t steps;
    double r_hat;
    gbs_table *table;
    gbs_pool pool;
} sampling;

static gbs_status clamp(sampling *job, const char *setting)
{
    const gbs_schema *schema = &job->model->schema;
    const char *text = NULL;
    char place[GBS_PLACE_SIZE];
    size_t index = 0;

    GBS_TRY(gbs_schema_find_setting(schema, setting, "--clamp", &index, &text));
    gbs_format(place, sizeof place, "--clamp %s", setting);

    const gbs_column *column = &schema->columns[index];
    if (column->kind == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: training set that column aside (%s); clamp one that the model has",
                        place, column->note);

    const double value = gbs_encode_text(column, text);
    if (isinf(value)) {
        gbs_explain_refusal(schema, index, place, text, false);
        return GBS_ERROR_USAGE;
    }
    if (column->kind->form == GBS_BITS && value != floor(value))
        return GBS_FAIL(GBS_ERROR_USAGE, "%s: a binary unit cannot stay grey; give 0 or %g", place,
                        column->scale);

    const gbs_state *state = &job->clamps.groups[column->group];
    if (gbs_bit(gbs_bits_of(state->clamped, 0), column->unit))
        return GBS_FAIL(GBS_ERROR_USAGE, "%s: that column is clamped twice; give it one value",
                        place);
    gbs_units_set(&schema->groups[column->group], state->values, 0, column->unit, value);
    gbs_set_bit(gbs_bits_of(state->clamped, 0), column->unit, true);
    job->clamps.clamps = true;
    return GBS_OK;
}

static gbs_draws draws_at(const sampling *job, uint64_t tick)
{
    return (gbs_draws){(uint64_t)job->options->seed, GBS_FOR_SAMPLING, .tick = tick};
}

/* Snapshots are evenly spread over the second half of the run, the last at its end. */
static size_t snapshot_count(const sampling *job)
{
    return gbs_min(GBS_SNAPSHOTS, job->steps / 2);
}

static void advance(void *context, const gbs_batch *slice, size_t first, gbs_range steps,
                    size_t worker)
{
    const sampling *job = context;
    const size_t snapshots = job->chains.first == 0 ? snapshot_count(job) : 0;
    const size_t spacing = gbs_max(1, job->steps / 2 / GBS_SNAPSHOTS);

    (void)worker;
    if (steps.first == 0)
        gbs_start_chains(slice, (gbs_temperature){0, job->broad}, draws_at(job, 0));

    for (size_t step = steps.first; step < steps.first + steps.count; step++) {
        const size_t left = job->steps - 1 - step;

        gbs_sweep(slice, gbs_untempered(slice->graph), draws_at(job, 1), (gbs_range){step, 1});
        if (left % spacing == 0 && left / spacing < snapshots)
            gbs_trace_record(&job->trace, snapshots - 1 - left / spacing, slice, first);
    }
}

static gbs_status run_block(sampling *job, size_t first_step)
{
    const bool is_first = job->chains.first == 0;
    const size_t rows = is_first ? job->chains.rows : job->count;
    const gbs_chain_run run = {&job->chains,
                               advance,
                               job,
                               {first_step, job->steps - first_step},
                               "sampling",
                               job->chains.first * job->steps + job->chains.rows * first_step,
                               rows * job->steps};

    return gbs_run_chains(&run, job->options);
}

/* Runs the first block for the steps that were asked, or doubles them until its chains agree. */
static gbs_status settle_steps(sampling *job)
{
    const bool automatic = job->options->steps == GBS_AUTO;
    const double cost = gbs_graph_sweep_cost(&job->model->graph) * BLOCK_CHAINS;

    job->steps = automatic ? FIRST_STEPS : (size_t)job->options->steps;
    for (size_t done = 0;; done = job->steps, job->steps *= 2) {
        GBS_TRY(run_block(job, done));
        job->r_hat = gbs_trace_r_hat(&job->trace, snapshot_count(job));
        if (!automatic || job->r_hat <= GBS_MOST_R_HAT || job->steps >= MOST_STEPS ||
            2 * cost * (double)job->steps > BUDGET)
            return GBS_OK;
    }
}

static gbs_status write_block(const sampling *job)
{
    const gbs_schema *schema = &job->model->schema;
    const gbs_batch *chains = &job->chains;

    for (size_t row = 0; row < gbs_min(chains->rows, job->count - chains->first); row++) {
        for (size_t i = 0, at = 0; i < schema->count; i++) {
            gbs_column column = schema->columns[i];

            if (column.kind == NULL)
                continue;

            const gbs_state *state = &chains->groups[column.group];
            const double value =
                gbs_units_get(&schema->groups[column.group], state->values, row, column.unit);

            /* A clamped value comes back as it was given. */
            if (gbs_bit(gbs_bits_of(state->clamped, row), column.unit)) {
                column.constant = false;
                column.decimals = GBS_MOST_DECIMALS + 1;
            }
            GBS_TRY(gbs_decode_cell(&column, value, 0, job->table, chains->first + row, at++));
        }
    }
    return GBS_OK;
}

static gbs_status draw_rows(void *context)
{
    sampling *job = context;
    const gbs_graph *graph = &job->model->graph;
    const size_t rows = gbs_min(gbs_max(job->count, LEAST_CHAINS), BLOCK_CHAINS);

    job->clamps = gbs_batch_take(&job->pool, graph, 1, false);
    job->chains = gbs_batch_take(&job->pool, graph, rows, false);
    job->broad = gbs_pool_take(&job->pool, graph->own_size, sizeof *job->broad);
    job->trace = gbs_trace_take(&job->pool, graph, rows);
    GBS_TRY(gbs_pool_status(&job->pool));

    for (size_t i = 0; i < job->options->clamp.count; i++)
        GBS_TRY(clamp(job, job->options->clamp.items[i]));
    gbs_batch_repeat(&job->chains, &job->clamps, 0);
    GBS_TRY(gbs_schema_table(&job->model->schema, job->count, &job->table));

    GBS_TRY(settle_steps(job));
    GBS_TRY(write_block(job));
    for (size_t first = rows; first < job->count; first += rows) {
        gbs_batch_slice(&job->chains, &job->chains,
                        (gbs_range){0, gbs_min(rows, job->count - first)});
        job->chains.first = first;
        GBS_TRY(run_block(job, 0));
        GBS_TRY(write_block(job));
    }
    return GBS_OK;
}

static gbs_status conclude(const sampling *job, gbs_report **report)
{
    const bool mixed = job->r_hat <= GBS_MOST_R_HAT;

    if (!mixed)
        gbs_warn(job->options,
                 "chains from dispersed starts do not agree after %zu sweep%s, so the rows may not "
                 "have the model's proportions; try --steps %zu",
                 job->steps, gbs_plural(job->steps), gbs_max(FIRST_STEPS, 10 * job->steps));
    return gbs_report_create(json_pack("{s:I, s:s, s:I, s:b, s:o}", "rows", (json_int_t)job->count,
                                       "sampler", "gibbs", "steps", (json_int_t)job->steps, "mixed",
                                       mixed, "r_hat", gbs_json_number(job->r_hat)),
                             report);
}

gbs_status gbs_sample(const gbs_model *model, size_t count, const gbs_options *options,
                      gbs_table **samples, gbs_report **report)
{
    sampling job = {model, gbs_options_or_defaults(options), count};

    gbs_report_clear(report);
    *samples = NULL;
    if (count == 0 || count > UINT32_MAX)
        return GBS_FAIL(GBS_ERROR_USAGE, "-n: %zu rows cannot be drawn; ask for 1 to %u", count,
                        UINT32_MAX);

    gbs_status status = gbs_with_team(job.options, draw_rows, &job);
    if (status == GBS_OK)
        status = conclude(&job, report);
    gbs_pool_release(&job.pool);
    *samples = job.table;
    return gbs_table_unless(status, samples);
}
