/* What a monitor measures. Each kind of training has the metric of what it is for. */
#ifndef GBS_TRAIN_MONITOR_METRIC_H
#define GBS_TRAIN_MONITOR_METRIC_H

#include "eval/log_z/partition.h"
#include "model/model.h"
#include "train/dataset/dataset.h"

/* All doubles, so that a checkpoint holds it as one tensor. */
typedef struct gbs_check {
    double update;
    double value;
    double error;    /* what differs by chance between two checks */
    double baseline; /* NaN where there is none */
} gbs_check;

/* The rows of every check of a run, and how it finds log Z. */
typedef struct gbs_eval_set {
    const gbs_model *model;
    gbs_rows rows;
    gbs_enumeration enumeration;
    gbs_ais ais;                /* of no steps where log Z is not annealed */
    bool spares_wells;          /* it does not look for any that annealing has missed */
    const gbs_dataset *dataset; /* of the run, in a monitor's */
} gbs_eval_set;

typedef struct gbs_metric {
    const char *key, *baseline_key;   /* in reports */
    const char *name, *baseline_name; /* in notices: the measure, and the baseline's model */
    double sign;                      /* -1 where less is better */

    /* Fits an evaluation set to a budget for each check, in the units of gbs_graph_sweep_cost(). It
     * may be NULL. Returns the most rows that the budget allows. */
    size_t (*plan)(gbs_eval_set *eval_set, double budget);
    gbs_status (*measure)(gbs_arena *arena, const gbs_eval_set *eval_set, const gbs_context *ctx,
                          gbs_check *check);
    bool needs_labels;
} gbs_metric;

extern const gbs_metric gbs_likelihood_metric, gbs_accuracy_metric, gbs_reconstruction_metric;

/* Their parts, for a model that checks otherwise. */
#define GBS_LIKELIHOOD_NAMES                                                                       \
    "log_likelihood", "independent_log_likelihood", "log-likelihood",                              \
        "one of independent columns", 1
size_t gbs_plan_likelihood(gbs_eval_set *eval_set, double budget);
gbs_status gbs_measure_reconstruction(gbs_arena *arena, const gbs_eval_set *eval_set,
                                      const gbs_context *ctx, gbs_check *check);
gbs_status gbs_measure_likelihood(gbs_arena *arena, const gbs_eval_set *eval_set,
                                  const gbs_context *ctx, gbs_check *check);

/* The mean of a value for each of the rows, by their weights. */
gbs_status gbs_weighted_mean(gbs_arena *arena, const gbs_rows *rows, const double *values,
                             double *mean);

#endif
