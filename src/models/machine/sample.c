/* Draws rows from a model: the clamps that go in, and the table that comes out. */
#include <math.h>

#include "base/run/ranks.h"
#include "data/schema/cell.h"
#include "device/device.h"
#include "models/machine/machine.h"
#include "models/machine/shares.h"
#include "models/shared/settings.h"
#include "sample/samplers/em.h"
#include "sample/samplers/sampler.h"
#include "sample/transitions/ancestral.h"
#include "sample/transitions/sweep.h"

enum {
    DIAGNOSED_ROWS = 128
};

typedef struct sampling {
    const gbs_context *ctx;
    const gbs_job_config *config;
    const gbs_model *model;
    gbs_arena *arena;
    size_t count;
    gbs_graph graph; /* the model's top one, with the config's scan and temperature */
    gbs_descent descent;
    double *log_weights;
    double lowest, total; /* of the free energies of cooled rows */
    gbs_batch clamps;     /* one row */
    gbs_range mine;       /* this rank's rows */
    float *drawn;         /* one row's values, or among ranks those of all rows */
    bool without_label;
    double *given; /* the number that each clamped column was given */
    gbs_samplers samplers;
    gbs_tally tally; /* of all this rank's chains */
    bool trusted;    /* the shares of the clusters */
    gbs_table *table;
} sampling;

static gbs_status clamp(sampling *job, const char *setting)
{
    const gbs_schema *schema = &job->model->schema;
    gbs_clamp asked;

    GBS_TRY(gbs_read_clamp(schema, setting, &asked));

    const gbs_column *column = asked.column;
    const gbs_state *state = &job->clamps.groups[column->group];

    if (gbs_bit(gbs_bits_of(state->clamped, 0), column->unit))
        return gbs_refuse_second_clamp(setting);
    gbs_units_set(&schema->groups[column->group], state->values, 0, column->unit, asked.value);
    gbs_set_bit(gbs_bits_of(state->clamped, 0), column->unit, true);
    job->clamps.clamps = true;
    job->given[column - schema->columns] = asked.number;
    return GBS_OK;
}

static void note_energies(sampling *job, const gbs_batch *chains, size_t rows)
{
    gbs_batch_compute_inputs(chains, job->graph.retained);
    gbs_batch_log_weights(chains, job->graph.retained, gbs_untempered(&job->graph),
                          job->log_weights);
    for (size_t row = 0; row < rows; row++) {
        job->lowest = fmin(job->lowest, -job->log_weights[row]);
        job->total -= job->log_weights[row];
    }
}

/* Turns one row's values, one for each of the schema's columns, into the user's terms. */
static gbs_status write_row(const sampling *job, size_t row, const float *values)
{
    const gbs_schema *schema = &job->model->schema;

    for (size_t i = 0, at = 0; i < schema->count; i++) {
        gbs_column column = schema->columns[i];

        if (column.kind == NULL || (column.is_label && job->without_label))
            continue;

        /* A clamped value comes back as it was given. */
        if (column.codes == NULL &&
            gbs_batch_is_clamped(&job->clamps, column.group, 0, column.unit))
            column = (gbs_column){.kind = column.kind,
                                  .shift = job->given[i],
                                  .style = column.style,
                                  .decimals = GBS_MAX_DECIMALS + 1,
                                  .constant = true};
        GBS_TRY(gbs_decode_cell(&column, values[i], 0, job->table, row, at++));
    }
    return GBS_OK;
}

static gbs_status take_block(sampling *job)
{
    const gbs_schema *schema = &job->model->schema;
    const gbs_sampler *sampler = job->samplers.chosen;
    const size_t first = job->mine.first + sampler->first_row;
    const size_t rows = gbs_min(sampler->chains.rows, job->mine.count - sampler->first_row);
    const gbs_batch *chains = sampler->columns != NULL
                                  ? sampler->columns
                                  : gbs_descend(&job->descent, &sampler->chains, first, job->ctx);
    const bool alone = gbs_rank_count(job->ctx) == 1;

    gbs_tally_add(&job->tally, chains);
    if (sampler->transition->is_optimiser)
        note_energies(job, &sampler->chains, rows);
    for (size_t row = 0; row < rows; row++) {
        float *values = job->drawn + (alone ? 0 : (first + row) * schema->count);

        for (const gbs_column *column = schema->columns; column < schema->columns + schema->count;
             column++, values++)
            if (column->kind != NULL)
                *values =
                    (float)gbs_units_get(&schema->groups[column->group],
                                         chains->groups[column->group].values, row, column->unit);
        if (alone)
            GBS_TRY(write_row(job, first + row, job->drawn));
    }
    return GBS_OK;
}

/* Each rank ran for as long as its own chains needed. The report gives the shortest run. */
static gbs_status join_ranks(sampling *job)
{
    const size_t columns = job->model->schema.count;
    gbs_sampler *sampler = job->samplers.chosen;
    double steps = (double)sampler->steps;

    GBS_TRY(gbs_min_of_ranks(job->ctx, &steps));
    GBS_TRY(gbs_min_of_ranks(job->ctx, &job->lowest));
    GBS_TRY(gbs_add_up_doubles(job->ctx, &job->total, 1));
    GBS_TRY(gbs_add_up_floats(job->ctx, job->drawn, job->count * columns));

    sampler->steps = (size_t)steps;
    sampler->count = job->count;
    for (size_t row = 0; row < job->count; row++)
        GBS_TRY(write_row(job, row, job->drawn + row * columns));
    return GBS_OK;
}

static gbs_status view_graph(sampling *job)
{
    const gbs_graph *graph = &job->model->graph;
    const gbs_job_config *config = job->config;
    const float beta = (float)(1 / gbs_number_or(config->sampler.temperature, 1));

    job->graph = *graph;
    if (job->model->states.rows > 0)
        GBS_TRY(gbs_map_states(&job->graph, job->arena, &job->model->states, job->ctx));
    if (beta != 1 && config->sampler.kind != GBS_SAMPLER_ANNEAL) {
        const gbs_graph mapped = job->graph;

        GBS_TRY(gbs_graph_twin(&job->graph, job->arena, &mapped));
        gbs_heat(graph, beta, job->graph.parameters);
        gbs_cpu()->add_row(job->graph.parameters + graph->unit_params_size, beta,
                           graph->parameters + graph->unit_params_size,
                           graph->size - graph->unit_params_size);
        gbs_graph_refresh(&job->graph);
    }
    gbs_choose_scan(&job->graph, job->ctx, &config->sampler);
    if (!gbs_sees_cells(graph) && config->clamp.count > 0 &&
        config->sampler.kind > GBS_SAMPLER_GIBBS)
        return GBS_FAIL(
            GBS_ERROR_USAGE,
            "--sampler: a dbn holds columns by chains over all its layers; drop the flag");
    return GBS_OK;
}

static gbs_status alloc_scratch(sampling *job, size_t rows)
{
    job->drawn = gbs_arena_alloc(job->arena, gbs_rank_count(job->ctx) > 1 ? job->count : 1,
                                 job->model->schema.count * sizeof *job->drawn);
    job->log_weights = gbs_arena_alloc(job->arena, rows, sizeof *job->log_weights);
    job->tally = gbs_tally_alloc(job->arena, job->model);
    gbs_descent_alloc(&job->descent, job->arena, &job->graph, rows);
    return gbs_arena_status(job->arena);
}

/* Rows that are drawn freely show the shares themselves, if there are enough. */
static gbs_status check_shares(sampling *job)
{
    const gbs_sampler *sampler = job->samplers.chosen;
    const gbs_job_config *config = job->config;

    job->trusted = true;
    if (sampler->transition->is_optimiser || !sampler->mixed)
        return GBS_OK;
    if (!job->clamps.clamps && config->sampler.temperature == GBS_AUTO) {
        job->trusted = gbs_tally_matches(&job->tally, job->model, job->ctx);
        if (!job->trusted ||
            (job->tally.rows >= GBS_VETTING_ROWS && !gbs_is_distrusted(job->model)))
            return GBS_OK;
    }
    return gbs_vet_shares(job->model, job->ctx, &job->config->sampler, &job->trusted);
}

static json_t *conclude(const sampling *job)
{
    json_t *report = gbs_sampler_conclude(job->samplers.chosen, job->ctx);

    if (!job->trusted)
        return gbs_json_unless(json_object_set_new(report, "mixed", json_false()), report);
    if (!job->samplers.chosen->transition->is_optimiser)
        return report;
    return gbs_json_unless(
        json_object_update_new(report, json_pack("{s:o, s:o}", "lowest_free_energy",
                                                 gbs_json_number(job->lowest), "free_energy",
                                                 gbs_json_number(job->total / (double)job->count))),
        report);
}

/* A belief network's clamps are not in its top graph. */
static gbs_status settle(sampling *job)
{
    const bool is_held = job->clamps.clamps && !gbs_sees_cells(&job->graph);
    const gbs_batch top = gbs_sees_cells(&job->graph)
                              ? job->clamps
                              : gbs_batch_alloc(job->arena, &job->graph, 1, false);
    gbs_samplers *samplers = &job->samplers;

    GBS_TRY(gbs_arena_status(job->arena));
    if (!is_held)
        return gbs_samplers_try(samplers, job->arena, &top, job->mine.count, GBS_SAMPLING_BUDGET,
                                job->ctx, &job->config->sampler);
    samplers->first =
        (gbs_sampler){&gbs_held_transition,  job->mine.count, GBS_SAMPLING_BUDGET, job->ctx,
                      &job->config->sampler, &job->clamps};
    samplers->chosen = &samplers->first;
    return gbs_settle_together(samplers->chosen, job->arena, &top);
}

static gbs_status draw_rows(void *context)
{
    sampling *job = context;
    const gbs_schema *schema = &job->model->schema;

    GBS_TRY(view_graph(job));
    const gbs_graph *bottom = gbs_stack_level(&job->graph, 0);

    job->clamps = gbs_batch_alloc(job->arena, bottom, 1, false);
    job->given = gbs_arena_alloc(job->arena, job->model->schema.count, sizeof *job->given);
    GBS_TRY(gbs_arena_status(job->arena));
    gbs_batch_sample(&job->clamps, bottom->visible, gbs_independent(bottom),
                     (gbs_rng_key){0}); /* so that free cells hold values that they can take */
    for (size_t i = 0; i < job->config->clamp.count; i++)
        GBS_TRY(clamp(job, job->config->clamp.items[i]));

    /* A picture or a sequence has no place for a label. */
    job->without_label = gbs_inputs_are_picture(schema) || schema->alphabet != NULL;
    GBS_TRY((job->without_label ? gbs_schema_input_table : gbs_schema_table)(schema, job->count,
                                                                             &job->table));

    GBS_TRY(settle(job));

    gbs_sampler *sampler = job->samplers.chosen;

    GBS_TRY(alloc_scratch(job, sampler->chains.rows));
    GBS_TRY(take_block(job));
    while (sampler->first_row + sampler->chains.rows < job->mine.count) {
        GBS_TRY(gbs_sampler_next(sampler));
        GBS_TRY(take_block(job));
    }
    GBS_TRY(check_shares(job));
    return gbs_rank_count(job->ctx) > 1 ? join_ranks(job) : GBS_OK;
}

gbs_status gbs_sample_rows(gbs_job *job)
{
    const int kind = job->config->sampler.kind;
    gbs_context ctx = *job->ctx;
    sampling work = {&ctx,
                     job->config,
                     job->model,
                     &job->arena,
                     job->count,
                     .lowest = INFINITY,
                     .mine = gbs_rank_share(&ctx, job->count)};

    if (job->config->keep_blanks)
        return GBS_FAIL(GBS_ERROR_USAGE, "--keep-blanks: only a table model learns where the "
                                         "blanks are; drop the flag, or train with --model table");
    if (ctx.device != NULL && (kind == GBS_SAMPLER_HMC || kind == GBS_SAMPLER_EXACT))
        return gbs_refuse_device(&ctx, "its samplers are gibbs, tempering and anneal");
    ctx.seed = (int64_t)gbs_rank_seed(ctx.seed, ctx.rank);

    const gbs_status status = gbs_with_team(&ctx, draw_rows, &work);
    job->table = work.table;
    GBS_TRY(status);
    GBS_TRY(gbs_add_keys(job->report, conclude(&work)));

    if (!gbs_is_generative(job->model))
        gbs_warn(&ctx, "this model learnt only its labels, so its rows will not be like the "
                       "data's; train with a --generative-weight above 0");
    return GBS_OK;
}

gbs_status gbs_diagnose_mixing(gbs_job *job)
{
    job->count = DIAGNOSED_ROWS;
    GBS_TRY(job->model->type->sample(job));
    gbs_table_destroy(job->table);
    job->table = NULL;
    json_object_del(job->report, "rows");
    return gbs_add_keys(job->report,
                        json_pack("{s:s, s:n, s:s}", "mixing_verdict",
                                  json_is_true(json_object_get(job->report, "mixed"))
                                      ? "Yes: chains from dispersed starts agree."
                                      : "No: chains from dispersed starts still differ.",
                                  "fits", "fit_verdict",
                                  "Not checked, for a model of this kind; use eval."));
}
