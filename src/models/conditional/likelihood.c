/* log P(row | context) = -FreeEnergy(row, context) - log Z(context). Rows with the same context
 * share one log Z, which is enumerated or annealed. */
#include <stdlib.h>

#include "eval/log_z/partition.h"
#include "eval/log_z/sums.h"
#include "models/conditional/conditional.h"
#include "sample/annealing/infer.h"

enum {
    CHAINS = 16,
    FIRST_STEPS = 100,
    GROWTH = 3,
    PROBES = 200, /* rows from which annealing also runs in reverse */
    MONITOR_CHAINS = 2,
    MONITOR_STEPS = 150,
    MIN_MONITORED = 500
};

/* In the units of gbs_graph_sweep_cost(), for all contexts together. */
#define AUTOMATIC_EXACT_BUDGET 1e10
#define EXACT_BUDGET 2e14
#define ANNEALING_BUDGET 3e11

/* The two directions agree when they differ by at most this share of the log-likelihood, or by the
 * nats below. Annealing is lengthened until they are within a part of that. */
#define AGREEMENT_SHARE 0.01
#define TIGHTEST_AGREEMENT 0.1
#define WANTED_PART 0.4

typedef struct keyed {
    uint64_t key; /* a hash of the context */
    uint32_t at;  /* the row's place in the map */
} keyed;

typedef struct scoring {
    gbs_row_map map;
    const gbs_context *ctx;
    gbs_arena *arena;

    gbs_row_scores scores; /* whose log weights become log-probabilities */
    keyed *order;          /* of the rows, by context */
    uint32_t *firsts;      /* the source's number of one row for each distinct context */
    size_t contexts;
    gbs_enumeration plan;
    bool is_exact;
    size_t chains, steps;

    /* Of the pass in hand. */
    gbs_batch *enumerations;
    gbs_inference *inferences;
    double *log_z, *gaps;
} scoring;

static const float *features_in(const gbs_chunk *chunk, size_t row)
{
    return gbs_reals_of(chunk->batch->groups[gbs_given_group(chunk->batch->graph)].values, row);
}

static uint64_t key_of(const gbs_chunk *chunk, size_t row)
{
    const float *features = features_in(chunk, row);
    uint64_t key = 0;

    for (size_t i = 0; i < chunk->source->schema->context.count; i++) {
        uint32_t bits = 0;

        memcpy(&bits, &features[i], sizeof bits);
        if (bits != 0)
            key = gbs_subseed(key, i, bits);
    }
    return key;
}

/* The baseline is of columns that are independent of the context too, so it has no trend. */
static double independent_log_prob(const gbs_chunk *chunk, size_t row)
{
    const gbs_schema *schema = chunk->source->schema;
    const gbs_trend_shape shape = gbs_trend_shape_of(schema);
    const float *cells = gbs_context_at(chunk->source, chunk->rows[row]).now;
    const gbs_input_row none = {0};
    double sum = gbs_row_log_jacobian(schema, chunk->batch, row);

    for (size_t group = 0; group < schema->group_count; group++) {
        const gbs_units base =
            gbs_graph_units(chunk->batch->graph, group, chunk->batch->graph->base);

        for (size_t unit = 0; unit < base.count; unit++, cells++) {
            if (isnan(*cells))
                continue;
            if (base.kind == &gbs_gaussian) {
                const float *plain =
                    gbs_regression_at(schema, shape, 0, unit) + shape.stride - GBS_BLOCK;
                const double deviation = plain[GBS_TREND_DEVIATION];

                sum -= 0.5 * pow((*cells - plain[GBS_TREND_INTERCEPT]) / deviation, 2) +
                       log(deviation * sqrt(2 * M_PI));
            } else {
                sum -= gbs_unit_energy(
                           &base, unit, none,
                           gbs_units_get(&base, chunk->batch->groups[group].values, row, unit)) +
                       gbs_unit_log_normaliser(&base, unit, none);
            }
        }
    }
    return sum;
}

static void note_contexts(void *context, const gbs_chunk *chunk)
{
    const scoring *job = context;

    for (size_t row = 0, at = chunk->first; row < chunk->batch->rows; row++, at++) {
        job->order[at] = (keyed){key_of(chunk, row), (uint32_t)at};
        job->scores.independent[at] = independent_log_prob(chunk, row);
        job->scores.log_weights[at] += gbs_trend_log_jacobian(
            chunk->source->schema, gbs_context_at(chunk->source, chunk->rows[row]),
            features_in(chunk, row));
    }
}

static int compare_keys(const void *left, const void *right)
{
    const keyed *a = left;
    const keyed *b = right;

    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->at > b->at) - (a->at < b->at);
}

static gbs_status weigh_rows(scoring *job, gbs_effort effort)
{
    gbs_row_map map = job->map;

    GBS_TRY(gbs_score_rows(job->arena, map, effort, job->ctx, &job->scores));
    job->order = gbs_arena_alloc(job->arena, map.count, sizeof *job->order);
    job->firsts = gbs_arena_alloc(job->arena, map.count, sizeof *job->firsts);
    job->log_z = gbs_arena_alloc(job->arena, map.count, sizeof *job->log_z);
    GBS_TRY(gbs_arena_status(job->arena));
    map.visit = note_contexts;
    map.context = job;
    map.only_loads = true;
    GBS_TRY(gbs_map_rows(&map, job->ctx));

    qsort(job->order, map.count, sizeof *job->order, compare_keys);
    for (size_t i = 0; i < map.count; i++)
        if (i == 0 || job->order[i].key != job->order[i - 1].key)
            job->firsts[job->contexts++] =
                map.rows != NULL ? map.rows[job->order[i].at] : job->order[i].at;
    job->plan = gbs_plan_enumeration(map.graph, NULL, 0);
    return GBS_OK;
}

/* From the row down (Burda, Grosse and Salakhutdinov 2015). The chains' mean weight is an unbiased
 * estimate of 1 / Z for a model that anneals so far, and so its logarithm errs the other way. */
static double anneal_back(gbs_inference *scratch, const gbs_chunk *chunk, size_t row,
                          gbs_rng_key rng)
{
    gbs_batch *chains = &scratch->chains;

    gbs_batch_repeat(chains, chunk->batch, row);
    gbs_complete_rows(chains, rng);
    memset(scratch->log_weights, 0, chains->rows * sizeof *scratch->log_weights);
    gbs_anneal(chains, (gbs_path){scratch->steps, true}, rng, (gbs_range){0, scratch->steps},
               scratch->annealer, scratch->log_weights);
    for (size_t chain = 0; chain < chains->rows; chain++)
        scratch->log_weights[chain] = -scratch->log_weights[chain];
    return gbs_start_log_z(chains) - gbs_log_mean_weight(scratch->log_weights, chains->rows).value;
}

static void normalise_chunk(void *context, const gbs_chunk *chunk)
{
    const scoring *job = context;
    gbs_batch unclamped = *chunk->batch;

    unclamped.clamps = false;
    for (size_t row = 0, at = chunk->first; row < unclamped.rows; row++, at++) {
        if (job->is_exact) {
            job->log_z[at] = gbs_sum_over_missing(&job->plan, &job->enumerations[chunk->worker],
                                                  &unclamped, row);
            continue;
        }

        gbs_inference *scratch = &job->inferences[chunk->worker];
        gbs_rng_key rng = {chunk->seed ^ key_of(chunk, row), GBS_FOR_EVALUATION};

        job->log_z[at] = gbs_infer(scratch, &unclamped, row, rng).value;
        rng.seed = gbs_subseed(rng.seed, 1, 0);
        if (job->gaps != NULL)
            job->gaps[at] = anneal_back(scratch, chunk, row, rng) - job->log_z[at];
    }
}

static gbs_status find_log_z(scoring *job, const uint32_t *rows, size_t count, const char *task)
{
    const gbs_graph *graph = job->map.graph;

    if (job->is_exact)
        job->enumerations =
            gbs_worker_batches_alloc(job->arena, graph, GBS_ENUMERATION_ROWS, false, job->ctx);
    else
        job->inferences =
            gbs_inference_alloc(job->arena, graph, job->chains, job->steps, false, job->ctx);
    GBS_TRY(gbs_arena_status(job->arena));
    return gbs_map_rows(&(gbs_row_map){graph, job->map.source, task, normalise_chunk, job, rows,
                                       count, GBS_INFERENCE_ROWS, .only_loads = true},
                        job->ctx);
}

static gbs_status normalise(scoring *job)
{
    job->gaps = NULL;
    GBS_TRY(find_log_z(job, job->firsts, job->contexts, job->is_exact ? "summing" : "annealing"));
    for (size_t i = 0, context = 0; i < job->map.count; i++) {
        context += i > 0 && job->order[i].key != job->order[i - 1].key;
        job->scores.log_weights[job->order[i].at] -= job->log_z[context];
    }
    return GBS_OK;
}

static double annealing_cost(const gbs_graph *graph, size_t chains, size_t steps)
{
    return 2 * gbs_graph_sweep_cost(graph) * (double)chains * (double)steps;
}

/* ---- For training ---------------------------------------------------------------------------- */

static size_t plan_check(gbs_eval_set *eval_set, double budget)
{
    const gbs_graph *graph = &eval_set->model->graph;
    const double cost = annealing_cost(graph, MONITOR_CHAINS, MONITOR_STEPS);

    eval_set->enumeration = gbs_plan_enumeration(graph, NULL, 0);
    if (eval_set->enumeration.cost > cost)
        eval_set->ais = (gbs_ais){graph, MONITOR_CHAINS, MONITOR_STEPS};
    return gbs_max(MIN_MONITORED, (size_t)(budget / fmin(cost, eval_set->enumeration.cost)));
}

static gbs_status measure(gbs_arena *arena, const gbs_eval_set *eval_set, const gbs_context *ctx,
                          gbs_check *check)
{
    const gbs_rows *rows = &eval_set->rows;
    scoring job = {
        {&eval_set->model->graph, rows->source, "scoring", .rows = rows->numbers, rows->count},
        ctx,
        arena,
        .is_exact = eval_set->ais.steps == 0,
        eval_set->ais.chains,
        eval_set->ais.steps};

    GBS_TRY(weigh_rows(&job, gbs_quick_effort));
    GBS_TRY(normalise(&job));
    GBS_TRY(gbs_weighted_mean(arena, rows, job.scores.log_weights, &check->value));
    return gbs_weighted_mean(arena, rows, job.scores.independent, &check->baseline);
}

const gbs_metric gbs_conditional_metric = {GBS_LIKELIHOOD_NAMES, plan_check, measure};

/* ---- The jobs -------------------------------------------------------------------------------- */

/* Tries longer and longer runs on some rows, in both directions. `gap` is what is left between
 * them. */
static gbs_status choose_steps(scoring *job, const gbs_log_z_config *config, double *gap,
                               double *allowed)
{
    const size_t rows = job->map.count;
    const size_t count = gbs_min(PROBES, rows);
    uint32_t *probes = gbs_arena_alloc(job->arena, count, sizeof *probes);

    job->gaps = gbs_arena_alloc(job->arena, count, sizeof *job->gaps);
    GBS_TRY(gbs_arena_status(job->arena));
    for (size_t i = 0; i < count; i++)
        probes[i] = (uint32_t)gbs_share(rows, count, i).first;

    for (job->steps = gbs_count_or(config->ais_steps, FIRST_STEPS);; job->steps *= GROWTH) {
        double log_likelihood = 0;

        GBS_TRY(find_log_z(job, probes, count, "trying a length"));
        for (size_t i = 0; i < count; i++)
            log_likelihood += (job->scores.log_weights[probes[i]] - job->log_z[i]) / (double)count;
        *gap = gbs_mean_of(job->gaps, NULL, count).value;
        *allowed = fmax(TIGHTEST_AGREEMENT, AGREEMENT_SHARE * fabs(log_likelihood));
        if (fabs(*gap) <= WANTED_PART * *allowed || config->ais_steps != GBS_AUTO ||
            (double)(job->contexts + 2 * count) *
                    annealing_cost(job->map.graph, job->chains, GROWTH * job->steps) >
                ANNEALING_BUDGET)
            return GBS_OK;
    }
}

static gbs_status report_annealing(const gbs_job *call, const scoring *job, double gap,
                                   double allowed)
{
    const double mean = gbs_mean_of(job->scores.log_weights, NULL, job->map.count).value;

    if (!(fabs(gap) <= allowed))
        gbs_warn(call->ctx,
                 "log Z is not reliable: annealing up and back differ by %.2f nats a row; try "
                 "--ais-steps %zu",
                 gap, 10 * job->steps);
    GBS_TRY(gbs_add_keys(
        call->report, json_pack("{s:o}", "reverse_log_likelihood", gbs_json_number(mean - gap))));
    return gbs_report_estimator(call->report, fabs(gap) <= allowed, job->steps, job->chains);
}

static gbs_status judge(gbs_job *call, double **log_likelihoods)
{
    const gbs_log_z_config *config = &call->config->log_z;
    double gap = 0;
    double allowed = 0;

    GBS_TRY(gbs_job_open(call));

    scoring job = {gbs_job_rows(call, "scoring"), call->ctx, &call->arena,
                   .chains = gbs_count_or(config->ais_chains, CHAINS)};
    const size_t rows = job.map.count;

    GBS_TRY(weigh_rows(&job, gbs_full_effort));

    const double exact_cost = job.plan.cost * (double)job.contexts;

    job.is_exact = config->estimator == GBS_ESTIMATOR_EXACT ||
                   (config->estimator == GBS_ESTIMATOR_AUTO &&
                    (exact_cost <= AUTOMATIC_EXACT_BUDGET ||
                     job.plan.cost <= annealing_cost(job.map.graph, CHAINS, FIRST_STEPS)));
    if (config->estimator == GBS_ESTIMATOR_EXACT && exact_cost > EXACT_BUDGET)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "--estimator exact: both layers have too many states to enumerate for %zu "
                        "contexts; use --estimator ais",
                        job.contexts);
    if (!job.is_exact)
        GBS_TRY(choose_steps(&job, config, &gap, &allowed));
    GBS_TRY(normalise(&job));

    const gbs_estimate mean = gbs_mean_of(job.scores.log_weights, NULL, rows);

    *log_likelihoods = job.scores.log_weights;
    GBS_TRY(gbs_add_keys(
        call->report,
        json_pack("{s:I, s:o, s:o, s:o, s:I}", "rows", (json_int_t)rows, "log_likelihood",
                  gbs_json_number(mean.value), "log_likelihood_error", gbs_json_number(mean.error),
                  "independent_log_likelihood",
                  gbs_json_number(gbs_mean_of(job.scores.independent, NULL, rows).value),
                  "contexts", (json_int_t)job.contexts)));
    return job.is_exact ? gbs_report_estimator(call->report, true, 0, 0)
                        : report_annealing(call, &job, gap, allowed);
}

gbs_status gbs_evaluate_given(gbs_job *job)
{
    return judge(job, &(double *){NULL});
}

gbs_status gbs_score_given(gbs_job *job)
{
    double *log_likelihoods = NULL;

    GBS_TRY(gbs_check_plain_score(job));
    GBS_TRY(judge(job, &log_likelihoods));
    return gbs_write_scores(job->data, log_likelihoods, job->data->rows, &job->table);
}
