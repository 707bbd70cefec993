/* Held-out checks. They draw random numbers of their own, so they change no step of training. */
#include "train/monitor.h"

#include <string.h>

#include "base/report.h"
#include "eval/rows.h"

enum {
    MOST_ROWS = 10000,
    MOST_ROWS_WITH_HOLES = 500,
    MOST_TRAINING_ROWS = 2000,
    CHAINS = 32,
    LEAST_STEPS = 200,
    MOST_STEPS = 5000
};

/* The share of training's own cost that finding log Z may add. Small runs may always spend the
 * least budget, some 20 ms a check. */
#define BUDGET_SHARE 0.1
#define LEAST_BUDGET 1e8

/* An earlier check stays the best only if it leads by this many errors of the difference. */
#define CLEAR_LEAD 2

gbs_status gbs_monitor_begin(gbs_monitor *monitor, gbs_pool *pool, const gbs_objective *objective,
                             uint64_t updates)
{
    const gbs_graph *graph = objective->graph;
    const gbs_lesson *lesson = objective->lesson;
    const gbs_options *options = objective->options;

    *monitor = (gbs_monitor){graph, .held_out = lesson->valid.count > 0, .updates = updates};
    if (options->monitor == GBS_MONITOR_NONE)
        return GBS_OK;

    const gbs_rows *rows = monitor->held_out ? &lesson->valid : &lesson->train;
    const size_t most = monitor->held_out ? MOST_ROWS : MOST_TRAINING_ROWS;
    monitor->rows =
        gbs_rows_thin(pool, rows, rows->source->holes > 0 ? MOST_ROWS_WITH_HOLES : most);
    monitor->from_start = options->init != NULL;
    monitor->checks = gbs_min(GBS_MOST_CHECKS, (monitor->held_out ? (size_t)options->epochs : 1) +
                                                   monitor->from_start);
    if (monitor->checks > 1)
        monitor->best_parameters = gbs_pool_take(pool, graph->size, sizeof(float));

    const double sweep = gbs_graph_sweep_cost(graph);
    const double training = (double)updates * gbs_objective_cost(objective);
    const double budget = fmax(LEAST_BUDGET, BUDGET_SHARE * training / (double)monitor->checks);
    const double steps = fmax(LEAST_STEPS, fmin(MOST_STEPS, budget / (CHAINS * sweep)));

    monitor->enumeration = gbs_plan_enumeration(graph, NULL, 0);
    if (monitor->enumeration.cost > budget)
        monitor->ais = (gbs_ais){graph, CHAINS, (size_t)steps, GBS_FOR_MONITORING};
    return gbs_pool_status(pool);
}

uint64_t gbs_monitor_due(const gbs_monitor *monitor)
{
    if (monitor->done == monitor->checks)
        return UINT64_MAX;
    return gbs_share(monitor->updates, monitor->checks - monitor->from_start,
                     monitor->done + 1 - monitor->from_start)
        .first;
}

/* Figures are stored in the model, so they are rounded: the last bits may differ by processor. */
static double rounded(double nats)
{
    return round(nats * 1e4) / 1e4;
}

static gbs_status measure(gbs_pool *pool, const gbs_monitor *monitor, const gbs_options *options,
                          gbs_check *check)
{
    const gbs_rows *rows = &monitor->rows;
    const gbs_scan scan = {monitor->graph, rows->source, "scoring", .rows = rows->numbers,
                           rows->count};
    double *weights = gbs_pool_take(pool, rows->count, sizeof *weights);
    gbs_estimate log_z = {0};
    gbs_row_scores scores;

    GBS_TRY(gbs_pool_status(pool));
    for (size_t i = 0; i < rows->count; i++)
        weights[i] = gbs_row_weight(rows, i);

    GBS_TRY(gbs_score_rows(pool, scan, gbs_quick_effort, options, &scores));
    if (monitor->ais.steps > 0)
        GBS_TRY(gbs_forward_ais(&monitor->ais, options, &log_z));
    else
        GBS_TRY(gbs_exact_log_z(monitor->graph, &monitor->enumeration, options, &log_z.value));

    *check = (gbs_check){
        (double)gbs_monitor_due(monitor),
        rounded(gbs_mean_of(scores.log_weights, weights, rows->count).value - log_z.value),
        rounded(log_z.error), rounded(gbs_mean_of(scores.independent, weights, rows->count).value)};
    return GBS_OK;
}

gbs_status gbs_monitor_check(gbs_monitor *monitor, const gbs_options *options)
{
    gbs_check *check = &monitor->history[monitor->done];
    const gbs_check *best = &monitor->history[monitor->best];
    gbs_pool pool = {0};
    const gbs_status status = measure(&pool, monitor, options, check);

    gbs_pool_release(&pool);
    GBS_TRY(status);

    /* Each later check must come within reach of the best of all, or small losses would add up. */
    for (size_t i = 0; i < monitor->done; i++)
        if (monitor->history[i].log_likelihood - CLEAR_LEAD * monitor->history[i].error >
            best->log_likelihood - CLEAR_LEAD * best->error)
            best = &monitor->history[i];
    if (monitor->done == 0 ||
        check->log_likelihood + CLEAR_LEAD * hypot(check->error, best->error) >=
            best->log_likelihood) {
        monitor->best = monitor->done;
        if (monitor->best_parameters != NULL)
            memcpy(monitor->best_parameters, monitor->graph->parameters,
                   monitor->graph->size * sizeof(float));
    }
    monitor->done++;
    return GBS_OK;
}

int gbs_monitor_report(const gbs_monitor *monitor, json_t *report)
{
    const gbs_check *best = &monitor->history[monitor->best];

    if (monitor->done == 0)
        return 0;
    return json_object_update_new(
        report, json_pack("{s:I, s:o, s:o, s:s}", "kept_update", (json_int_t)best->update,
                          monitor->held_out ? "valid_log_likelihood" : "train_log_likelihood",
                          gbs_json_number(best->log_likelihood), "independent_log_likelihood",
                          gbs_json_number(best->independent), "estimator",
                          monitor->ais.steps > 0 ? "short ais" : "exact"));
}

json_t *gbs_monitor_history(const gbs_monitor *monitor)
{
    json_t *history = json_array();
    int failed = 0;

    for (const gbs_check *check = monitor->history; check < monitor->history + monitor->done;
         check++)
        failed |= json_array_append_new(history, json_pack("[I, o]", (json_int_t)check->update,
                                                           gbs_json_number(check->log_likelihood)));
    return gbs_json_unless(failed, history);
}

gbs_status gbs_monitor_keep(gbs_monitor *monitor, gbs_keeper keeper)
{
    double counts[] = {(double)monitor->done, (double)monitor->best};
    double history[GBS_MOST_CHECKS * (sizeof(gbs_check) / sizeof(double))];

    GBS_TRY(gbs_keep_doubles(keeper, "run.checks", counts, GBS_COUNT_OF(counts)));
    if (!(counts[1] >= 0 && counts[1] < fmax(counts[0], 1) && counts[0] >= 0 &&
          counts[0] <= (double)monitor->checks))
        return gbs_archive_damaged(keeper.archive, "its count of checks makes no sense");
    monitor->done = (size_t)counts[0];
    monitor->best = (size_t)counts[1];

    memcpy(history, monitor->history, sizeof history);
    GBS_TRY(gbs_keep_doubles(keeper, "run.history", history, GBS_COUNT_OF(history)));
    memcpy(monitor->history, history, sizeof history);

    if (monitor->best_parameters == NULL)
        return GBS_OK;
    return gbs_keep_parameters(keeper, "run.best.", monitor->graph, monitor->best_parameters);
}
