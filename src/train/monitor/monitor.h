/* Measures the held-out rows now and then, and keeps the best parameters. */
#ifndef GBS_TRAIN_MONITOR_MONITOR_H
#define GBS_TRAIN_MONITOR_MONITOR_H

#include "model/file.h"
#include "train/learners/learner.h"
#include "train/monitor/metric.h"

enum {
    GBS_USUAL_CHECKS = 20
};

typedef struct gbs_monitor {
    const gbs_metric *metric;
    gbs_eval_set eval_set;
    bool held_out; /* otherwise they are training rows */
    uint64_t updates;
    size_t checks;
    bool from_start; /* the first is of the model that the run starts from, which may be kept */
    bool early; /* they come after updates 1, 2, 4 and so on, for a solver that may soon converge */

    gbs_check *history;
    size_t done, best;
    float
        *best_parameters; /* NULL where the checks choose nothing, and the run ends with its last */
} gbs_monitor;

/* Without a metric, it makes no checks. */
gbs_status gbs_monitor_begin(gbs_monitor *monitor, gbs_arena *arena, const gbs_metric *metric,
                             const gbs_model *model, const gbs_learner *learner);

/* The number of updates after which the next check is due, or UINT64_MAX if none is left. */
uint64_t gbs_monitor_due(const gbs_monitor *monitor);

/* Makes the next check, after `update` updates. */
gbs_status gbs_monitor_check(gbs_monitor *monitor, uint64_t update, const gbs_context *ctx);

/* How many checks have come since the one with the best value. */
size_t gbs_monitor_wait(const gbs_monitor *monitor);

/* Once a rising measure has gone flat: the updates that are to end the run, unless `update` is past
 * them. Else none. */
gbs_range gbs_monitor_closing(const gbs_monitor *monitor, uint64_t update);

/* Gives a graph of the run's shape the parameters that were kept, if any were. */
void gbs_monitor_recall(const gbs_monitor *monitor, const gbs_graph *graph);

/* The check of the parameters that a run hands over after `update` updates, or NULL for none. */
const gbs_check *gbs_monitor_kept(const gbs_monitor *monitor, uint64_t update);

/* Whether a check is worse than its baseline, by more than a fit of pure noise may be. */
static inline bool gbs_is_poor(const gbs_monitor *monitor, const gbs_check *check)
{
    return !isnan(check->baseline) && !(monitor->metric->sign * (check->value - check->baseline) +
                                            check->error + 0.002 * fabs(check->baseline) >=
                                        0);
}

/* Adds what that check measured to a report. */
int gbs_monitor_report(const gbs_monitor *monitor, uint64_t update, json_t *report);

/* The learning curve, as a list of [update, value]. */
json_t *gbs_monitor_history(const gbs_monitor *monitor);

gbs_status gbs_monitor_visit(gbs_monitor *monitor, gbs_tensor_visitor visitor);

#endif
