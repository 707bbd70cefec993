/* Measures the held-out log-likelihood now and then, and keeps the best parameters. */
#ifndef GBS_TRAIN_MONITOR_H
#define GBS_TRAIN_MONITOR_H

#include "eval/partition.h"
#include "model/keeper.h"
#include "train/objective.h"

enum {
    GBS_MOST_CHECKS = 20
};

/* All doubles, so that a checkpoint holds it as one tensor. */
typedef struct gbs_check {
    double update;
    double log_likelihood;
    double error; /* of log Z, which is what differs by chance between two checks */
    double independent;
} gbs_check;

typedef struct gbs_monitor {
    const gbs_graph *graph;
    gbs_rows rows;
    bool held_out; /* otherwise they are training rows, and are checked only at the end */
    uint64_t updates;
    size_t checks;
    bool from_start; /* the first is of the model that the run starts from, which may be kept */
    gbs_enumeration enumeration;
    gbs_ais ais; /* of no steps where log Z is enumerated */

    gbs_check history[GBS_MOST_CHECKS];
    size_t done, best;
    float *best_parameters;
} gbs_monitor;

gbs_status gbs_monitor_begin(gbs_monitor *monitor, gbs_pool *pool, const gbs_objective *objective,
                             uint64_t updates);

/* The number of updates after which the next check is due, or UINT64_MAX if none is left. */
uint64_t gbs_monitor_due(const gbs_monitor *monitor);

gbs_status gbs_monitor_check(gbs_monitor *monitor, const gbs_options *options);

/* Adds what was measured to a report. */
int gbs_monitor_report(const gbs_monitor *monitor, json_t *report);

/* The learning curve, as a list of [update, log-likelihood]. */
json_t *gbs_monitor_history(const gbs_monitor *monitor);

gbs_status gbs_monitor_keep(gbs_monitor *monitor, gbs_keeper keeper);

#endif
