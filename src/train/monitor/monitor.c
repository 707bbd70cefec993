/* Held-out checks. They draw random numbers of their own, so they change no step of training. */
#include "train/monitor/monitor.h"

#include <string.h>

#include "base/report.h"
#include "base/text.h"

enum {
    MAX_ROWS = 10000,
    MAX_TRAINING_ROWS = 2000,
    FLAT_CHECKS = 6,   /* in a row, that show that learning has stopped */
    CLOSING_CHECKS = 2 /* over which the rate then falls to zero */
};

/* The share of training's own cost that the checks may add. Small runs may always spend the
 * least budget, some 20 ms a check. */
#define BUDGET_SHARE 0.1
#define MIN_BUDGET 1e8
#define SOLVER_UPDATES 10.0 /* after which one may have converged, whatever its limit */

/* An earlier check stays the best only if it leads by this many errors of the difference. */
#define CLEAR_LEAD 2

/* As shares of the lead over the baseline: how far flat checks may differ, and how far the later
 * half of them may be above the earlier. */
#define FLAT_RANGE 0.02
#define FLAT_RISE 0.001

static double budget_of_check(double training, size_t checks)
{
    return fmax(MIN_BUDGET, BUDGET_SHARE * training / (double)checks);
}

/* Checks that choose nothing only draw the curve. They are made where the last loses nothing by
 * sharing its budget with them: it needs no annealing, and no fewer rows. */
static size_t checks_for_curve(const gbs_monitor *monitor, size_t epochs, double training)
{
    const size_t checks = gbs_min(GBS_USUAL_CHECKS, epochs);
    gbs_eval_set eval_set = monitor->eval_set;

    if (monitor->metric->plan != NULL &&
        monitor->metric->plan(&eval_set, budget_of_check(training, checks)) < eval_set.rows.count)
        return 1;
    return eval_set.ais.steps > 0 ? 1 : checks;
}

gbs_status gbs_monitor_begin(gbs_monitor *monitor, gbs_arena *arena, const gbs_metric *metric,
                             const gbs_model *model, const gbs_learner *learner)
{
    const gbs_graph *graph = learner->graph;
    const gbs_dataset *dataset = learner->dataset;
    const gbs_train_config *config = learner->config;
    const bool held_out = dataset->valid.count > 0;

    *monitor =
        (gbs_monitor){metric,
                      {model, held_out ? dataset->valid : dataset->train, .dataset = dataset},
                      held_out,
                      learner->updates};

    /* Patience is to have room to run out. */
    const size_t most = gbs_max(GBS_USUAL_CHECKS, gbs_min(2 * gbs_count_or(config->patience, 0),
                                                          gbs_count_or(config->epochs, 0)));

    monitor->history = gbs_arena_alloc(arena, most, sizeof *monitor->history);
    GBS_TRY(gbs_arena_status(arena));
    if (metric == NULL || config->monitor == GBS_MONITOR_NONE)
        return GBS_OK;

    if (metric->needs_labels)
        monitor->eval_set.rows = gbs_rows_labelled(arena, &monitor->eval_set.rows);
    if (metric->needs_labels && dataset->source.labelled == 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: this model learns a label, and no row has one; add --labels FILE or "
                        "--label COLUMN",
                        dataset->data->origin);
    if (monitor->eval_set.rows.count == 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: none of the rows to monitor has a label; change --valid-fraction, or "
                        "use --monitor none",
                        dataset->data->origin);

    /* Only the top graph is kept, so a run that changes those below must end with its last. */
    const bool chooses = held_out && !learner->ops->moves_encoders;

    monitor->from_start = config->init != NULL;
    monitor->checks = gbs_min(most, (chooses ? (size_t)config->epochs : 1) + monitor->from_start);
    if (monitor->checks > 1)
        monitor->best_parameters = gbs_arena_alloc(arena, graph->size, sizeof(float));

    const double training =
        fmin((double)learner->updates, learner->ops->is_solver ? SOLVER_UPDATES : INFINITY) *
        learner->cost;
    const double budget = budget_of_check(training, monitor->checks);
    const size_t affordable =
        metric->plan != NULL ? metric->plan(&monitor->eval_set, budget) : SIZE_MAX;

    monitor->eval_set.rows =
        gbs_rows_thin(arena, &monitor->eval_set.rows,
                      gbs_min(affordable, held_out ? MAX_ROWS : MAX_TRAINING_ROWS));
    if (!held_out && !monitor->from_start) {
        monitor->checks = checks_for_curve(monitor, (size_t)config->epochs, training);
        monitor->early = learner->ops->is_solver;
    }
    return gbs_arena_status(arena);
}

uint64_t gbs_monitor_due(const gbs_monitor *monitor)
{
    if (monitor->done == monitor->checks)
        return UINT64_MAX;

    const uint64_t evenly = gbs_share(monitor->updates, monitor->checks - monitor->from_start,
                                      monitor->done + 1 - monitor->from_start)
                                .first;

    return monitor->early && monitor->done + 1 < monitor->checks
               ? gbs_min(evenly, (size_t)1 << monitor->done)
               : evenly;
}

/* Figures are stored in the model, so they are rounded: the last bits may differ by processor. */
static double rounded(double nats)
{
    return round(nats * 1e4) / 1e4;
}

gbs_status gbs_monitor_check(gbs_monitor *monitor, uint64_t update, const gbs_context *ctx)
{
    const gbs_graph *graph = &monitor->eval_set.model->graph;
    const double sign = monitor->metric->sign;
    gbs_check *check = &monitor->history[monitor->done];
    const gbs_check *best = &monitor->history[monitor->best];
    gbs_check found = {0};
    gbs_arena arena = {0};
    const gbs_status status = monitor->metric->measure(&arena, &monitor->eval_set, ctx, &found);

    gbs_arena_release(&arena);
    GBS_TRY(status);
    *check = (gbs_check){(double)update, rounded(found.value), rounded(found.error),
                         rounded(found.baseline)};

    /* Each later check must come within reach of the best of all, or small losses would add up. */
    for (const gbs_check *each = monitor->history; each < check; each++)
        if (sign * each->value - CLEAR_LEAD * each->error >
            sign * best->value - CLEAR_LEAD * best->error)
            best = each;
    if (monitor->best_parameters == NULL || isnan(best->value) ||
        sign * (check->value - best->value) + CLEAR_LEAD * hypot(check->error, best->error) >= 0) {
        monitor->best = monitor->done;
        if (monitor->best_parameters != NULL)
            memcpy(monitor->best_parameters, graph->parameters, graph->size * sizeof(float));
    }
    monitor->done++;
    return GBS_OK;
}

size_t gbs_monitor_wait(const gbs_monitor *monitor)
{
    size_t best = 0;

    if (monitor->best_parameters == NULL)
        return 0;
    for (size_t i = 1; i < monitor->done; i++)
        if (monitor->metric->sign * (monitor->history[i].value - monitor->history[best].value) > 0)
            best = i;
    return monitor->done > 0 ? monitor->done - 1 - best : 0;
}

static bool is_flat(const gbs_check *checks)
{
    double least = INFINITY;
    double most = -INFINITY;
    double rise = 0;

    for (size_t i = 0; i < FLAT_CHECKS; i++) {
        least = checks[i].value < least ? checks[i].value : least;
        most = checks[i].value > most ? checks[i].value : most;
        rise += (2 * i < FLAT_CHECKS ? -2 : 2) * checks[i].value / FLAT_CHECKS;
    }
    return most - least < FLAT_RANGE * (least - checks->baseline) &&
           rise < FLAT_RISE * (least - checks->baseline);
}

gbs_range gbs_monitor_closing(const gbs_monitor *monitor, uint64_t update)
{
    for (size_t end = FLAT_CHECKS; end <= monitor->done && end + CLOSING_CHECKS < monitor->checks;
         end++) {
        const gbs_range closing = {(size_t)monitor->history[end - 1].update,
                                   CLOSING_CHECKS * monitor->updates / monitor->checks};

        if (update < closing.first + closing.count && is_flat(monitor->history + end - FLAT_CHECKS))
            return closing;
    }
    return (gbs_range){0};
}

void gbs_monitor_recall(const gbs_monitor *monitor, const gbs_graph *graph)
{
    if (monitor->best_parameters != NULL && monitor->done > 0) {
        memcpy(graph->parameters, monitor->best_parameters, graph->size * sizeof(float));
        gbs_graph_refresh(graph);
    }
}

const gbs_check *gbs_monitor_kept(const gbs_monitor *monitor, uint64_t update)
{
    const gbs_check *best = &monitor->history[monitor->best];

    return monitor->done > 0 && (monitor->best_parameters != NULL || best->update == (double)update)
               ? best
               : NULL;
}

static const char *estimator_of(const gbs_eval_set *eval_set)
{
    if (!gbs_sees_cells(&eval_set->model->graph) || gbs_graph_latent(&eval_set->model->graph) != 0)
        return "quick bound";
    return eval_set->ais.steps > 0 ? "short ais" : "exact";
}

int gbs_monitor_report(const gbs_monitor *monitor, uint64_t update, json_t *report)
{
    const gbs_check *best = gbs_monitor_kept(monitor, update);
    const gbs_metric *metric = monitor->metric;
    char key[2 * GBS_NUMBER_SIZE];

    if (best == NULL)
        return 0;

    gbs_format(key, sizeof key, "%s_%s", monitor->held_out ? "valid" : "train", metric->key);
    int failed = json_object_update_new(report, json_pack("{s:I, s:o}", "kept_update",
                                                          (json_int_t)best->update, key,
                                                          gbs_json_number(best->value)));

    if (metric->baseline_key != NULL)
        failed |=
            json_object_set_new(report, metric->baseline_key, gbs_json_number(best->baseline));
    if (monitor->eval_set.enumeration.states > 0)
        failed |=
            json_object_set_new(report, "estimator", json_string(estimator_of(&monitor->eval_set)));
    return failed;
}

json_t *gbs_monitor_history(const gbs_monitor *monitor)
{
    json_t *history = json_array();
    int failed = 0;

    for (const gbs_check *check = monitor->history; check < monitor->history + monitor->done;
         check++)
        failed |= json_array_append_new(
            history, json_pack("[I, o]", (json_int_t)check->update, gbs_json_number(check->value)));
    return gbs_json_unless(failed, history);
}

gbs_status gbs_monitor_visit(gbs_monitor *monitor, gbs_tensor_visitor visitor)
{
    double counts[] = {(double)monitor->done, (double)monitor->best};
    const gbs_tensor *kept =
        visitor.restoring ? gbs_archive_find(visitor.archive, "run.history") : NULL;

    /* A run of 0.1.0 has the usual number of checks, whatever its patience. */
    if (kept != NULL && gbs_tensor_bytes(kept) == GBS_USUAL_CHECKS * sizeof(gbs_check))
        monitor->checks = gbs_min(monitor->checks, GBS_USUAL_CHECKS);
    GBS_TRY(gbs_visit_doubles(visitor, "run.checks", counts, GBS_COUNT_OF(counts)));
    if (!(counts[1] >= 0 && counts[1] < fmax(counts[0], 1) && counts[0] >= 0 &&
          counts[0] <= (double)monitor->checks))
        return gbs_archive_damaged(visitor.archive, "its count of checks makes no sense");
    monitor->done = (size_t)counts[0];
    monitor->best = (size_t)counts[1];

    GBS_TRY(gbs_visit_doubles(visitor, "run.history", &monitor->history->update,
                              gbs_max(GBS_USUAL_CHECKS, monitor->checks) *
                                  (sizeof(gbs_check) / sizeof(double))));

    if (monitor->best_parameters == NULL)
        return GBS_OK;
    return gbs_visit_parameters(visitor, "run.best.", &monitor->eval_set.model->graph,
                                monitor->best_parameters);
}
