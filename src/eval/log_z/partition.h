/* The partition function: by enumeration, or by annealed importance sampling. */
#ifndef GBS_EVAL_LOG_Z_PARTITION_H
#define GBS_EVAL_LOG_Z_PARTITION_H

#include "sample/transitions/enumerate.h"
#include "sample/transitions/sweep.h"

gbs_status gbs_exact_log_z(const gbs_graph *graph, const gbs_enumeration *plan,
                           const gbs_context *ctx, double *log_z);

typedef struct gbs_ais {
    const gbs_graph *graph;
    size_t chains, steps;
    gbs_purpose purpose;
} gbs_ais;

/* From the independent model up. Its logarithm errs low, which flatters the model. */
gbs_status gbs_forward_ais(const gbs_ais *ais, const gbs_context *ctx, gbs_estimate *log_z);

/* From rows of the data down (Burda, Grosse and Salakhutdinov 2015), which errs the other way. */
gbs_status gbs_reverse_ais(const gbs_ais *ais, const gbs_source *source, const gbs_context *ctx,
                           gbs_estimate *log_z);

/* It follows the order of its option's choices. */
// clang-format off
enum { GBS_ESTIMATOR_AUTO, GBS_ESTIMATOR_EXACT, GBS_ESTIMATOR_AIS };
// clang-format on

typedef struct gbs_log_z_config {
    int estimator;
    int64_t ais_steps, ais_chains;
} gbs_log_z_config;

/* log Z as `eval` and `score` report it, with a verdict. */
typedef struct gbs_partition {
    bool exact, reliable;
    bool bounds; /* the rows' own terms are lower bounds, which the caller sets */
    gbs_estimate forward, reverse;
    double least;
    size_t chains, steps;
} gbs_partition;

/* Follows the config, and warns if the result is unreliable. `log_weight` is the rows' mean
 * unnormalised log-probability, against which the precision is judged. */
gbs_status gbs_find_partition(const gbs_graph *graph, const gbs_source *source, double log_weight,
                              const gbs_context *ctx, const gbs_log_z_config *config,
                              gbs_partition *partition);

/* Adds log_z, log_z_error, estimator and reliable to a report, with the size of an annealing. */
int gbs_partition_report(const gbs_partition *partition, json_t *report);

/* The least that log Z can be, by the wells that some dispersed chains fall into. */
gbs_status gbs_probe_wells(const gbs_graph *graph, size_t chains, const gbs_context *ctx,
                           double *log_z);

/* The keys that say how a model with a log Z for each row found those. No steps is exactly. */
gbs_status gbs_report_estimator(json_t *report, bool reliable, size_t steps, size_t chains);

#endif
