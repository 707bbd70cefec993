/* Quick measures of likelihood, accuracy and reconstruction. */
#include "train/monitor/metric.h"

#include <math.h>

#include "device/classes.h"
#include "eval/rows/class_probs.h"
#include "eval/rows/rows.h"
#include "graph/precision.h"

enum {
    CHAINS = 32,
    MIN_STEPS = 200,
    MAX_STEPS = 5000,
    MAX_INFERRED_ROWS = 500 /* each of which needs chains, or a mean field */
};

static gbs_row_map map_of(const gbs_eval_set *eval_set)
{
    return (gbs_row_map){&eval_set->model->graph, eval_set->rows.source, "scoring",
                         .rows = eval_set->rows.numbers, eval_set->rows.count};
}

gbs_status gbs_weighted_mean(gbs_arena *arena, const gbs_rows *rows, const double *values,
                             double *mean)
{
    double *weights = gbs_arena_alloc(arena, rows->count, sizeof *weights);

    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < rows->count; i++)
        weights[i] = gbs_row_weight(rows, i);
    *mean = gbs_mean_of(values, weights, rows->count).value;
    return GBS_OK;
}

size_t gbs_plan_likelihood(gbs_eval_set *eval_set, double budget)
{
    const gbs_graph *graph = &eval_set->model->graph;
    const double steps = budget / (CHAINS * gbs_graph_sweep_cost(graph));

    eval_set->enumeration = gbs_plan_enumeration(graph, NULL, 0);
    if (eval_set->enumeration.cost > budget && !gbs_is_all_gaussian(graph))
        eval_set->ais = (gbs_ais){graph, CHAINS, (size_t)fmax(MIN_STEPS, fmin(MAX_STEPS, steps)),
                                  GBS_FOR_MONITORING};
    return eval_set->rows.source->missing > 0 || gbs_graph_latent(graph) != 0 ? MAX_INFERRED_ROWS
                                                                              : SIZE_MAX;
}

gbs_status gbs_measure_likelihood(gbs_arena *arena, const gbs_eval_set *eval_set,
                                  const gbs_context *ctx, gbs_check *check)
{
    gbs_ais ais = eval_set->ais;
    gbs_estimate log_z = {0};
    double least = -INFINITY;
    gbs_row_scores scores;

    GBS_TRY(
        eval_set->model->type->score_rows(arena, map_of(eval_set), gbs_quick_effort, ctx, &scores));
    if (eval_set->model->graph.mixture != NULL)
        ais.steps /= 2; /* each costs about twice as much, and has less far to go */
    if (ais.steps > 0)
        GBS_TRY(gbs_forward_ais(&ais, ctx, &log_z));
    else if (!scores.are_normalised && gbs_is_all_gaussian(&eval_set->model->graph))
        GBS_TRY(gbs_gaussian_log_z(&eval_set->model->graph, &log_z.value));
    else if (!scores.are_normalised)
        GBS_TRY(
            gbs_exact_log_z(&eval_set->model->graph, &eval_set->enumeration, ctx, &log_z.value));

    /* A short annealing misses a well that no row lies in, and so flatters the worst models. */
    if (ais.steps > 0 && !eval_set->spares_wells)
        GBS_TRY(gbs_probe_wells(ais.graph, CHAINS, ctx, &least));

    GBS_TRY(gbs_weighted_mean(arena, &eval_set->rows, scores.log_weights, &check->value));
    check->value -= least > log_z.value ? least : log_z.value;
    check->error = log_z.error;
    return gbs_weighted_mean(arena, &eval_set->rows, scores.independent, &check->baseline);
}

const gbs_metric gbs_likelihood_metric = {GBS_LIKELIHOOD_NAMES, gbs_plan_likelihood,
                                          gbs_measure_likelihood};

static size_t plan_accuracy(gbs_eval_set *eval_set, double budget)
{
    (void)budget;
    return gbs_has_chains(eval_set->model) && eval_set->rows.source->input_missing > 0
               ? MAX_INFERRED_ROWS
               : SIZE_MAX;
}

static gbs_status measure_accuracy(gbs_arena *arena, const gbs_eval_set *eval_set,
                                   const gbs_context *ctx, gbs_check *check)
{
    const gbs_rows *rows = &eval_set->rows;
    const size_t classes = gbs_class_count(&eval_set->model->graph);
    double *shares = gbs_arena_alloc(arena, classes, sizeof *shares);
    double *log_probs = NULL;
    double right = 0;
    double total = 0;
    double labelled = 0;

    GBS_TRY(eval_set->model->type->class_log_probs(arena, map_of(eval_set), ctx, &log_probs));
    for (size_t i = 0; i < rows->count; i++) {
        const float given = rows->source->classes[rows->numbers[i]];

        if (isnan(given))
            continue;
        labelled++;
        total += gbs_row_weight(rows, i);
        shares[(size_t)given] += gbs_row_weight(rows, i);
        if (gbs_best_class(log_probs + i * classes, classes) == (size_t)given)
            right += gbs_row_weight(rows, i);
    }

    /* Two checks err mostly on the same rows, so they differ by less than a binomial would. */
    check->value = right / total;
    check->error = 0.5 * sqrt(check->value * (1 - check->value) / labelled);
    check->baseline = shares[gbs_best_class(shares, classes)] / total;
    return GBS_OK;
}

const gbs_metric gbs_accuracy_metric = {
    "accuracy", "majority_accuracy", "accuracy",       "naming the commonest class",
    1,          plan_accuracy,       measure_accuracy, .needs_labels = true};

gbs_status gbs_measure_reconstruction(gbs_arena *arena, const gbs_eval_set *eval_set,
                                      const gbs_context *ctx, gbs_check *check)
{
    double *errors = NULL;

    GBS_TRY(eval_set->model->type->reconstruction_errors(arena, map_of(eval_set), ctx, &errors));
    check->baseline = NAN;
    return gbs_weighted_mean(arena, &eval_set->rows, errors, &check->value);
}

const gbs_metric gbs_reconstruction_metric = {
    "reconstruction_error",    NULL, "reconstruction error", NULL, -1, NULL,
    gbs_measure_reconstruction};
