/* The model of a user's energy, its file, and its jobs. */
#include "models/energy/energy.h"

#include <stdlib.h>
#include <string.h>

#include "base/run/ranks.h"
#include "eval/rows/likelihood.h"
#include "model/structure.h"
#include "models/machine/machine.h"

enum {
    /* The log Z of a density of a few columns is cheap enough to get more chains. */
    FEW_COLUMNS = 4,
    MORE_CHAINS = 512
};

/* Any that is lower is a share of the hard wall. */
#define LEAST_LOG_Z (-1e20)

static const gbs_kind *kind_of(const gbs_energy *energy)
{
    static const gbs_kind *const kinds[] = {&gbs_binary, &gbs_spin, &gbs_categorical};

    for (size_t i = 0; energy->visible != NULL && i < GBS_COUNT_OF(kinds); i++)
        if (strcmp(energy->visible, kinds[i]->name) == 0)
            return kinds[i];
    return energy->visible != NULL && strcmp(energy->visible, "real") == 0 ? &gbs_gaussian : NULL;
}

gbs_status gbs_keep_energy(gbs_arena *arena, const gbs_energy *energy, const gbs_energy **kept)
{
    const gbs_kind *kind = kind_of(energy);
    gbs_energy copy = *energy;

    if (energy->energy == NULL || energy->columns == 0 || energy->columns > GBS_MAX_COLUMNS)
        return GBS_FAIL(GBS_ERROR_USAGE, "an energy needs its function and at least one column; "
                                         "give energy and columns");
    if (kind == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "visible: give binary, spin, categorical or real");
    if (kind != &gbs_gaussian && energy->row_gradient != NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "row_gradient: only real columns have one; leave it out");
    for (size_t i = 0; i < energy->parameter_count; i++)
        if (energy->parameters == NULL || !isfinite((float)energy->parameters[i]))
            return GBS_FAIL(GBS_ERROR_USAGE, "parameters: number %zu is not finite; give a number",
                            i + 1);

    copy.visible = gbs_arena_text(arena, energy->visible);
    if (energy->parameter_count > 0)
        copy.parameters =
            gbs_arena_copy(arena, energy->parameters, energy->parameter_count, sizeof(double));
    *kept = gbs_arena_copy(arena, &copy, 1, sizeof copy);
    return gbs_arena_status(arena);
}

static gbs_status alloc_curvature(gbs_model *model, size_t parameters)
{
    model->own = gbs_allocate(gbs_curvature_size(parameters) + 1, sizeof(double));
    return model->own != NULL ? GBS_OK : GBS_ERROR_MEMORY;
}

static gbs_status connect(gbs_model *model, size_t parameters)
{
    gbs_graph *graph = &model->graph;

    graph->retained = graph->visible;
    graph->learnt = 0;
    graph->lateral = true;
    graph->black_box = &gbs_energy_box;
    GBS_TRY(alloc_curvature(model, parameters));
    GBS_TRY(gbs_graph_couple(graph, 0, 0, &gbs_energy_coupling, &(gbs_energy_layout){parameters}));
    return gbs_graph_lay_out(graph);
}

gbs_status gbs_build_unfitted(gbs_model *model, const gbs_energy *energy)
{
    const gbs_kind *kind = kind_of(energy);
    gbs_schema *schema = &model->schema;

    if (kind == &gbs_categorical && (energy->levels < 2 || energy->levels > GBS_MAX_CATEGORIES))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "levels: a categorical column has from 2 to %d values; say how many",
                        GBS_MAX_CATEGORIES);
    GBS_TRY(gbs_schema_begin(schema, energy->columns));
    for (gbs_column *column = schema->columns; column < schema->columns + schema->count; column++) {
        column->kind = kind;
        column->levels = kind == &gbs_categorical ? (uint32_t)energy->levels : kind->levels;
        column->decimals = GBS_MAX_DECIMALS + 1;
    }
    schema->scale = 1;
    GBS_TRY(gbs_schema_finish(schema));
    GBS_TRY(gbs_model_add_visible(model));
    GBS_TRY(connect(model, energy->parameter_count));
    for (size_t i = 0; i < energy->parameter_count; i++)
        model->graph.couplings->weights[i] = (float)energy->parameters[i];
    return GBS_OK;
}

/* ---- Its file -------------------------------------------------------------------------------- */

static size_t curvature_size(const gbs_model *model)
{
    return gbs_curvature_size(model->graph.couplings->count);
}

static int describe(const gbs_model *model, json_t *structure)
{
    return json_object_set_new(structure, "parameters",
                               json_integer((json_int_t)model->graph.couplings->count));
}

static gbs_status restore(gbs_model *model, const gbs_stored *stored)
{
    const size_t count =
        (size_t)json_integer_value(json_object_get(stored->structure, "parameters"));

    GBS_TRY(gbs_restore_visible(model, stored));
    if (count > stored->numbers || model->schema.group_count != 1 ||
        model->schema.unit_count != model->schema.count)
        return gbs_senseless("a size");
    return connect(model, count);
}

static gbs_status copy(gbs_model *to, const gbs_model *from)
{
    GBS_TRY(alloc_curvature(to, from->graph.couplings->count));
    memcpy(to->own, from->own, curvature_size(from) * sizeof(double));
    return GBS_OK;
}

static gbs_status tensors(gbs_model *model, gbs_tensor_visitor visitor)
{
    return curvature_size(model) > 0
               ? gbs_visit_doubles(visitor, "curvature", model->own, curvature_size(model))
               : GBS_OK;
}

/* ---- Jobs ------------------------------------------------------------------------------------ */

static gbs_status check_energy(const gbs_model *model, const gbs_energy *energy)
{
    const gbs_units *units = model->schema.groups;

    if (energy == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "this model has only the parameters of its energy; give the function too, "
                        "by EnergyModel.load in Python or gbs_options_set_energy in C");
    if (kind_of(energy) == units->kind && energy->columns == units->count &&
        energy->parameter_count == model->graph.couplings->count &&
        (units->kind != &gbs_categorical || energy->levels == 0 ||
         energy->levels == units->levels[0]))
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "the energy has other columns or parameters than the model; give its own");
}

typedef struct relay {
    const gbs_context *ctx;
    const gbs_oracle *oracle;
} relay;

/* What the work makes of the zeros after a failure is not worth telling. */
static void relay_notice(void *user, bool is_warning, const char *text)
{
    const relay *its = user;

    if (its->ctx->notice != NULL && !its->oracle->has_failed)
        its->ctx->notice(its->ctx->notice_user, is_warning, text);
}

static gbs_status consult(gbs_job *job, gbs_model *copied, gbs_job_fn work, bool surveys)
{
    const gbs_context *own_ctx = job->ctx;
    const gbs_job_config *own_config = job->config;
    gbs_job_config config = *own_config;
    gbs_context ctx = gbs_alone(*own_ctx);
    gbs_oracle *oracle = NULL;

    GBS_TRY(gbs_bind_energy(&job->arena, copied, own_ctx, &oracle));
    oracle->flies &= config.sampler.kind != GBS_SAMPLER_GIBBS;
    if (config.sampler.kind == GBS_SAMPLER_HMC && !oracle->flies)
        return GBS_FAIL(GBS_ERROR_USAGE, "--sampler hmc follows a gradient; give row_gradient");
    if (config.sampler.kind == GBS_SAMPLER_HMC)
        config.sampler.kind = GBS_SAMPLER_GIBBS;
    if (config.sampler.kind != GBS_SAMPLER_ANNEAL) {
        oracle->temperature = gbs_number_or(config.sampler.temperature, 1);
        config.sampler.temperature = GBS_AUTO;
    }
    if (gbs_is_continuous(copied->schema.groups->kind) && copied->schema.count <= FEW_COLUMNS)
        config.log_z.ais_chains = (int64_t)gbs_count_or(config.log_z.ais_chains, MORE_CHAINS);
    ctx.threads = 1;
    ctx.notice = relay_notice;
    ctx.notice_user = &(relay){own_ctx, oracle};

    gbs_status status = surveys ? gbs_survey(&job->arena, oracle, &ctx) : GBS_OK;

    /* A clamp may cost more than the wall is deep. */
    if (config.clamp.count > 0)
        oracle->wall = GBS_HARD_WALL;
    job->ctx = &ctx;
    job->config = &config;
    if (status == GBS_OK)
        status = work(job);
    job->ctx = own_ctx;
    job->config = own_config;
    GBS_TRY(gbs_check_black_box(&copied->graph));
    if (status == GBS_OK && json_number_value(json_object_get(job->report, "log_z")) < LEAST_LOG_Z)
        return GBS_FAIL(GBS_ERROR_ENERGY,
                        "there is no log Z, since the energy is infinite on nearly every row that "
                        "was tried; let it rise towards impossible rows");
    return status;
}

/* Calls may share a model, so each works on a copy that is bound to its own energy. */
static gbs_status with_energy(gbs_job *job, gbs_job_fn work, bool surveys)
{
    const gbs_model *model = job->model;
    gbs_model *copied = NULL;

    GBS_TRY(check_energy(model, job->ctx->energy));
    GBS_TRY(gbs_model_copy(model, &copied));
    job->model = copied;

    const gbs_status status = consult(job, copied, work, surveys);

    job->model = model;
    gbs_model_destroy(copied);
    return status;
}

/* An impossible row scores minus infinity, whatever annealing takes it for. */
static gbs_status score_rows(gbs_arena *arena, gbs_row_map map, gbs_effort effort,
                             const gbs_context *ctx, gbs_row_scores *scores)
{
    gbs_oracle *oracle = gbs_oracle_of(map.graph->couplings);
    const double wall = oracle->wall;

    oracle->wall = GBS_HARD_WALL;

    const gbs_status status = gbs_score_rows(arena, map, effort, ctx, scores);

    oracle->wall = wall;
    for (size_t row = 0; status == GBS_OK && row < map.count; row++)
        if (scores->log_weights[row] <= GBS_HARD_WALL / 2)
            scores->log_weights[row] = -INFINITY;
    return status;
}

/* The base only covers the model, and says nothing of the data. */
static gbs_status find_likelihood(gbs_job *job)
{
    double *values = NULL;

    GBS_TRY(gbs_job_open(job));
    GBS_TRY(gbs_log_likelihoods(&job->arena, score_rows, &job->model->graph, &job->source, job->ctx,
                                &job->config->log_z, &values, job->report));
    json_object_del(job->report, "independent_log_likelihood");
    return GBS_OK;
}

static gbs_status evaluate(gbs_job *job)
{
    return with_energy(job, find_likelihood, true);
}

static gbs_status score(gbs_job *job)
{
    const gbs_job_config *config = job->config;

    if (config->quantity > GBS_QUANTITY_FREE_ENERGY || config->explain > 0 || config->percentile)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "your own energy scores a row by its log-likelihood or its "
                        "free energy alone; drop the flag");
    GBS_TRY(with_energy(job, gbs_score_table, config->quantity == GBS_QUANTITY_LOG_LIKELIHOOD));
    json_object_del(job->report, "independent_log_likelihood");
    return GBS_OK;
}

static gbs_status draw(gbs_job *job)
{
    gbs_oracle *oracle = gbs_oracle_of(job->model->graph.couplings);
    const size_t columns = oracle->energy->columns;

    GBS_TRY(gbs_sample_rows(job));
    for (size_t first = 0; first < job->count; first += GBS_ASKED_ROWS) {
        const size_t count = gbs_min(GBS_ASKED_ROWS, job->count - first);

        for (size_t at = 0; at < count * columns; at++)
            oracle->rows[at] = gbs_table_number(job->table, first + at / columns, at % columns);

        const double *energies = gbs_ask_energies(oracle, count);

        for (size_t row = 0; row < count; row++)
            if (isinf(energies[row]))
                return GBS_FAIL(GBS_ERROR_ENERGY,
                                "a chain has found no row of finite energy; try --sampler "
                                "tempering, or let the energy rise towards impossible rows. Where "
                                "the density is infinite at such an edge, model the logarithm");
    }
    if (oracle->flies && strcmp(json_string_value(json_object_get(job->report, "sampler")),
                                gbs_gibbs_transition.name) == 0)
        return gbs_add_keys(job->report, json_pack("{s:s}", "sampler", gbs_hmc_transition.name));
    return GBS_OK;
}

gbs_status gbs_sample_energy(gbs_job *job)
{
    return with_energy(job, draw, true);
}

const gbs_model_type gbs_energy_type = {
    "energy",
    GBS_ON_METHOD | GBS_ON_CHAINS | GBS_ON_COLUMNS,
    .has_likelihood = true,
    .is_special = true,
    .no_chains = "its energy is your own",
    .refusal = "your own energy has no layers; use eval, score, sample or diagnose",
    .describe = describe,
    .restore = restore,
    .copy = copy,
    .tensors = tensors,
    .release = free,
    .plan = gbs_plan_energy,
    .find_fault = gbs_judge_energy,
    .score_rows = score_rows,
    .evaluate = evaluate,
    .score = score,
    .sample = gbs_sample_energy,
    .diagnose = gbs_diagnose_mixing,
};
