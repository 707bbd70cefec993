/* Fits the parameters of a user's energy with the usual learners (Bengio 2009, equation 20).
 *
 * Nothing is known of their units, and each question is dear. So by default the gradient is divided
 * by the covariance of the rows' own gradients, which for a MaxEnt model is Newton's method. */
#include <string.h>

#include "base/dot.h"
#include "base/inverse.h"
#include "base/run/ranks.h"
#include "models/energy/energy.h"
#include "train/stages/defaults.h"
#include "train/stages/start.h"
#include "train/trainer.h"

enum {
    USUAL_UPDATES = 1000,
    MIN_UPDATES = 200,
    ADAM_PATIENCE = 5, /* it takes this many times as many */
    FEW_STATES = 1 << 14,
    TEMPERED_COLUMNS = 32, /* up to which tempering is cheap enough to be the default */
    JUDGED_ROWS = 512
};

#define NATURAL_RATE 0.1
#define CURVATURE_RATE 0.05 /* the share of an update's own covariance in the running one */
#define RIDGE 1e-3

/* A slope is clear if it is this many deviations of the rows' gradients, and standard errors. */
#define MIN_EFFECT 0.25
#define MIN_ERRORS 5.0

/* ---- The gradient ---------------------------------------------------------------------------- */

/* The oracle's `moments`. Both phases count alike in the mean and the covariance. */
typedef struct moments {
    size_t count;
    bool is_full;
    double *gradient, *mean, *step, *covariance, *inverse;
    double total;
} moments;

static size_t moments_size(size_t count)
{
    return 3 * count + 2 * gbs_curvature_size(count);
}

static moments moments_in(double *scratch, size_t count)
{
    return (moments){count,
                     count <= GBS_FULL_CURVATURE,
                     scratch,
                     scratch + count,
                     scratch + 2 * count,
                     scratch + 3 * count,
                     scratch + 3 * count + gbs_curvature_size(count)};
}

static size_t diagonal_at(const moments *its, size_t i)
{
    return its->is_full ? i * (its->count + 1) : i;
}

/* Welford's update, which loses nothing to a large mean. `step` is scratch here. */
static void add_row(moments *its, const double *slopes, double weight)
{
    if (weight == 0)
        return;

    const double share = fabs(weight) / (its->total + fabs(weight));

    its->total += fabs(weight);
    for (size_t i = 0; i < its->count; i++) {
        its->gradient[i] -= weight * slopes[i];
        its->step[i] = slopes[i] - its->mean[i];
        its->mean[i] += share * its->step[i];
    }
    for (size_t i = 0; i < its->count; i++) {
        const double factor = fabs(weight) * (1 - share) * its->step[i];
        double *row = its->covariance + diagonal_at(its, i) - i;

        for (size_t j = its->is_full ? 0 : i; j < (its->is_full ? its->count : i + 1); j++)
            row[j] += factor * its->step[j];
    }
}

/* The curvature is that of the earlier updates, whose noise is not this gradient's. A step is at
 * most a deviation of the rows' gradients, and at most doubles a large parameter. */
static void precondition(const moments *its, const float *parameters, double *curvature,
                         uint64_t updates)
{
    const size_t size = gbs_curvature_size(its->count);
    const double rate = fmax(CURVATURE_RATE, 1 / ((double)updates + 1));
    double squared_length = 0;
    double excess = 1;

    for (size_t at = 0; at < size; at++) {
        its->covariance[at] /= its->total;
        its->inverse[at] = updates > 0 ? curvature[at] : its->covariance[at];
        curvature[at] += rate * (its->covariance[at] - curvature[at]);
    }
    for (size_t i = 0; i < its->count; i++) {
        double *own = &its->inverse[diagonal_at(its, i)];

        *own = (1 + RIDGE) * fmax(*own, curvature[diagonal_at(its, i)] / 2);
        *own = *own > 0 ? *own : 1;
    }
    if (its->is_full)
        gbs_invert(its->inverse, its->count, 0, its->count);

    for (size_t i = 0; i < its->count; i++) {
        its->step[i] = its->is_full
                           ? gbs_dot(its->inverse + i * its->count, its->gradient, its->count)
                           : its->gradient[i] / its->inverse[i];
        squared_length += its->step[i] * its->gradient[i];
        excess = fmax(excess, fabs(its->step[i]) * NATURAL_RATE / (1 + fabsf(parameters[i])));
    }
    for (size_t i = 0; i < its->count; i++)
        its->gradient[i] = its->step[i] / fmax(excess, sqrt(fmax(0, squared_length)));
}

void gbs_add_energy_gradient(const gbs_coupling *coupling, size_t tile,
                             const gbs_statistics *statistics, gbs_outer scratch, float *sums)
{
    gbs_oracle *oracle = gbs_oracle_of(coupling);
    moments its = moments_in(oracle->moments, coupling->count);

    (void)tile, (void)scratch;
    memset(oracle->moments, 0, moments_size(its.count) * sizeof(double));
    for (const gbs_outer_term *term = statistics->terms;
         term < statistics->terms + statistics->term_count; term++) {
        for (size_t first = 0; first < term->values.rows; first += GBS_ASKED_ROWS) {
            const size_t rows = gbs_min(GBS_ASKED_ROWS, term->values.rows - first);

            gbs_show_rows(oracle, gbs_values_slice(term->values, (gbs_range){first, rows}));

            const double *slopes = gbs_ask_gradients(oracle, rows, true);

            for (size_t row = 0; row < rows; row++)
                add_row(&its, slopes + row * its.count,
                        statistics->weights[term->first + first + row]);
        }
    }
    if (oracle->updates != NULL && its.total > 0)
        precondition(&its, coupling->weights, oracle->model->own, *oracle->updates);
    for (size_t i = 0; i < its.count; i++)
        sums[i] += (float)its.gradient[i];
}

/* ---- The stage ------------------------------------------------------------------------------- */

static gbs_status measure(gbs_arena *arena, const gbs_eval_set *eval_set, const gbs_context *ctx,
                          gbs_check *check)
{
    GBS_TRY(gbs_measure_likelihood(arena, eval_set, ctx, check));
    check->baseline = NAN;
    return gbs_check_black_box(&eval_set->model->graph);
}

static gbs_status choose_method(gbs_train_config *config, const gbs_graph *graph,
                                const gbs_oracle *oracle)
{
    const bool is_small = gbs_plan_enumeration(graph, NULL, 0).states <= FEW_STATES &&
                          config->steps == GBS_AUTO && config->chains == GBS_AUTO;

    if (config->method == GBS_METHOD_AUTO && is_small)
        config->method = GBS_METHOD_EXACT;
    if (config->method == GBS_METHOD_AUTO)
        config->method = oracle->flies || oracle->energy->columns <= TEMPERED_COLUMNS
                             ? GBS_METHOD_PT
                             : GBS_METHOD_PCD;
    if (config->method > GBS_METHOD_EXACT || config->method == GBS_METHOD_FPCD)
        return GBS_FAIL(
            GBS_ERROR_USAGE,
            "--method: your own energy is fitted by cd, pcd, pt or exact; drop the flag");
    if (config->method != GBS_METHOD_EXACT)
        config->steps = (int64_t)gbs_count_or(config->steps, 1);
    return GBS_OK;
}

static gbs_status build(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    static const gbs_metric metric = {GBS_LIKELIHOOD_NAMES, gbs_plan_likelihood, measure};
    const gbs_graph *graph = &trainer->model->graph;
    gbs_train_config *config = &trainer->config;
    gbs_optimizer_config *optimizer = &config->optimizer;
    const bool is_natural =
        optimizer->rule == GBS_OPTIMIZER_AUTO && optimizer->l1 == 0 && optimizer->l2 <= 0;
    gbs_oracle *oracle = NULL;

    GBS_TRY(gbs_bind_energy(&trainer->model->graph.arena, trainer->model, &trainer->ctx, &oracle));
    oracle->moments =
        gbs_arena_alloc(&trainer->arena, moments_size(graph->couplings->count), sizeof(double));
    GBS_TRY(gbs_arena_status(&trainer->arena));
    GBS_TRY(choose_method(config, graph, oracle));
    if (is_natural) {
        oracle->updates = &trainer->update;
        optimizer->rule = GBS_OPTIMIZER_SGD;
        optimizer->learning_rate = gbs_number_or(optimizer->learning_rate, NATURAL_RATE);
    }
    optimizer->l2 = gbs_number_or(optimizer->l2, 0);
    optimizer->centering = GBS_CENTERING_OFF;
    config->jumps = GBS_JUMPS_OFF;

    const double affordable = GBS_RUN_BUDGET / (GBS_USUAL_CHAINS * gbs_graph_sweep_cost(graph));
    const double updates =
        fmax(MIN_UPDATES, fmin(config->method == GBS_METHOD_EXACT ? 2 * MIN_UPDATES : USUAL_UPDATES,
                               affordable));

    config->epochs = (int64_t)gbs_count_or(
        config->epochs,
        (size_t)gbs_epochs_for(updates * (is_natural ? 1 : ADAM_PATIENCE), &trainer->dataset));
    GBS_TRY(gbs_resolve_config(&trainer->ctx, config, graph, &trainer->dataset, false));
    *setup =
        (gbs_stage_setup){gbs_learner_of(&trainer->ctx, graph, config, &trainer->dataset), &metric};
    return GBS_OK;
}

/* Writes a row of a table at a place among the oracle's. False if it has a missing cell. */
static bool show_row(const gbs_oracle *oracle, size_t place, const gbs_table *table, size_t row)
{
    double *cells = oracle->rows + place * table->columns;
    double sum = 0;

    for (size_t i = 0; i < table->columns; i++) {
        cells[i] = gbs_table_number(table, row, i) / table->divisor;
        sum += cells[i];
    }
    return !isnan(sum);
}

static gbs_status refuse_impossible_rows(gbs_oracle *oracle, const gbs_table *data)
{
    size_t numbers[GBS_ASKED_ROWS];

    for (size_t row = 0; row < data->rows;) {
        size_t taken = 0;

        for (; row < data->rows && taken < GBS_ASKED_ROWS; row++) {
            numbers[taken] = row;
            taken += show_row(oracle, taken, data, row);
        }

        const double *energies = taken > 0 ? gbs_ask_energies(oracle, taken) : NULL;

        for (size_t place = 0; place < taken && !oracle->has_failed; place++)
            if (isinf(energies[place]))
                return GBS_FAIL(GBS_ERROR_DATA,
                                "%s: row %zu has an infinite energy, so no parameters can explain "
                                "it; drop the row, or allow it in the energy",
                                data->origin, numbers[place] + 1);
    }
    return gbs_check_black_box(&oracle->model->graph);
}

static gbs_status start(const gbs_trainer *trainer, gbs_arena *scratch)
{
    const gbs_graph *graph = &trainer->model->graph;

    if (!gbs_is_continuous(graph->groups->units.kind))
        GBS_TRY(gbs_fit_base(scratch, graph, &trainer->dataset, false));
    memcpy(graph->parameters, graph->base, graph->unit_params_size * sizeof(float));
    return refuse_impossible_rows(gbs_oracle_of(graph->couplings), trainer->dataset.data);
}

static gbs_status standardise(gbs_arena *arena, const gbs_schema *schema, const gbs_table *data)
{
    const gbs_summary *summaries = gbs_summarise(arena, data);

    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; gbs_is_continuous(schema->groups->kind) && i < schema->count; i++) {
        schema->columns[i].shift = summaries[i].mean / data->divisor;
        if (summaries[i].squares > 0)
            schema->columns[i].scale =
                sqrt(summaries[i].squares / (double)summaries[i].present) / data->divisor;
    }
    return GBS_OK;
}

gbs_status gbs_plan_energy(gbs_trainer *trainer, const gbs_table *data)
{
    static const gbs_stage stage = {build, start};
    const gbs_energy *energy = trainer->ctx.energy;
    gbs_model *model = trainer->model;

    if (energy->parameter_count == 0 || energy->parameter_gradient == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "there is nothing to fit; give parameters and "
                                         "parameter_gradient, or use the energy as it is");
    if (gbs_rank_count(&trainer->ctx) > 1 || trainer->asked.init != NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "your own energy is fitted by one process, from its own "
                                         "parameters; start one rank, without --init");
    if (data->columns != energy->columns)
        return GBS_FAIL(GBS_ERROR_DATA, "%s: it has %zu columns, and the energy %zu; give as many",
                        data->origin, data->columns, energy->columns);

    trainer->ctx.threads = 1;
    trainer->asked.model.hidden = (gbs_sizes){1};
    trainer->dataset.data = data;
    gbs_add_stage(trainer, &stage);
    GBS_TRY(gbs_build_unfitted(model, energy));
    GBS_TRY(standardise(&trainer->arena, &model->schema, data));
    return gbs_dataset_open(&trainer->dataset, &model->schema, data, (gbs_dataset_plan){0},
                            &trainer->ctx, &trainer->reading, &trainer->asked);
}

/* ---- The verdict ----------------------------------------------------------------------------- */

/* Of each parameter's gradient, over some rows of a table. Those with a missing cell are left out.
 */
static void summarise(gbs_oracle *oracle, const gbs_table *table, gbs_rows rows,
                      gbs_summary *summaries)
{
    const size_t count = oracle->energy->parameter_count;

    for (size_t at = 0; at < rows.count;) {
        size_t taken = 0;

        for (; at < rows.count && taken < GBS_ASKED_ROWS; at++)
            taken += show_row(oracle, taken, table, rows.numbers != NULL ? rows.numbers[at] : at);

        const double *slopes = taken > 0 ? gbs_ask_gradients(oracle, taken, true) : NULL;

        for (size_t i = 0; i < taken * count; i++)
            gbs_summary_add(&summaries[i % count], slopes[i]);
    }
}

static gbs_status compare(gbs_arena *arena, const gbs_trainer *trainer, const gbs_table *samples,
                          char fault[GBS_MESSAGE_SIZE])
{
    gbs_oracle *oracle = gbs_oracle_of(trainer->model->graph.couplings);
    const size_t count = oracle->energy->parameter_count;
    const gbs_rows rows = gbs_rows_draw(arena, &trainer->dataset.train, (size_t)4 * JUDGED_ROWS);
    gbs_summary *ours = gbs_arena_alloc(arena, count, 2 * sizeof *ours);

    GBS_TRY(gbs_arena_status(arena));
    summarise(oracle, samples, (gbs_rows){.count = samples->rows}, ours);
    summarise(oracle, trainer->dataset.data, rows, ours + count);
    for (size_t i = 0; i < count && fault[0] == '\0'; i++) {
        const gbs_summary *theirs = &ours[count + i];
        const double sizes[] = {(double)ours[i].present, (double)theirs->present};
        const double deviation = sqrt((ours[i].squares + theirs->squares) / (sizes[0] + sizes[1]));
        const double least =
            deviation * fmax(MIN_EFFECT, MIN_ERRORS * sqrt(1 / sizes[0] + 1 / sizes[1]));

        if (fabs(ours[i].mean - theirs->mean) > least + 1e-9 * fabs(theirs->mean))
            gbs_format(fault, GBS_MESSAGE_SIZE,
                       "the gradient of parameter %zu has a mean of %.4g in the data and %.4g in "
                       "fresh samples. Check parameter_gradient against the energy, start from "
                       "parameters that put the samples near the data, or train it again with "
                       "--epochs %lld",
                       i + 1, theirs->mean, ours[i].mean, 4 * (long long)trainer->config.epochs);
    }
    return gbs_check_black_box(&trainer->model->graph);
}

gbs_status gbs_judge_energy(const gbs_trainer *trainer, const gbs_model *model,
                            char fault[GBS_MESSAGE_SIZE])
{
    const gbs_context ctx = gbs_quiet(trainer->ctx);
    const gbs_job_config automatic = {gbs_automatic_sampler()};
    gbs_job job = {&ctx, &trainer->reading, &automatic, model, .count = JUDGED_ROWS};
    gbs_arena arena = {0};
    gbs_status status = gbs_job_run(&job, gbs_sample_energy);

    if (status == GBS_ERROR_ENERGY) {
        gbs_format(fault, GBS_MESSAGE_SIZE, "%s", gbs_last_error());
        return GBS_OK;
    }
    if (status == GBS_OK && !json_is_true(json_object_get(job.report, "mixed")))
        gbs_format(fault, GBS_MESSAGE_SIZE,
                   "its chains do not mix, so its wells may have the wrong shares. Train it again "
                   "with --method pt and more --rungs");
    else if (status == GBS_OK)
        status = compare(&arena, trainer, job.table, fault);
    json_decref(job.report);
    gbs_table_destroy(job.table);
    gbs_arena_release(&arena);
    return status;
}
