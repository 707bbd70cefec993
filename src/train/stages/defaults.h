/* What "auto" comes to. docs/models.md states these rules for users. */
#ifndef GBS_TRAIN_STAGES_DEFAULTS_H
#define GBS_TRAIN_STAGES_DEFAULTS_H

#include "graph/graph.h"
#include "train/dataset/dataset.h"
#include "train/learners/learner.h"

/* What a machine gets, unless its size or its data's calls for another number. */
enum {
    GBS_USUAL_HIDDEN = 64,
    GBS_USUAL_STEPS = 8,
    GBS_USUAL_CHAINS = 100,
    GBS_USUAL_RUNGS = 8,
    GBS_USUAL_UPDATES = 24000
};

#define GBS_GROWTH_REFUSAL                                                                         \
    "--method grow adds binary hidden units to a trained rbm; give it by --init, with a larger "   \
    "--hidden"

/* Settles every option of a machine that was left to the library. `pretrained` says that the graph
 * starts from layers that were trained already. */
gbs_status gbs_resolve_config(const gbs_context *ctx, gbs_train_config *config,
                              const gbs_graph *graph, const gbs_dataset *dataset, bool pretrained);

/* The learner that a machine's config names, once it is resolved. */
const gbs_learner_ops *gbs_learner_of(const gbs_context *ctx, const gbs_graph *graph,
                                      const gbs_train_config *config, const gbs_dataset *dataset);

/* The optimiser and its rate, for a learner that takes neither centring nor L-BFGS. */
gbs_status gbs_choose_uncentred_optimizer(gbs_train_config *config, double adam_rate);

/* The work of an update that sweeps this many rows, and steps every weight. */
double gbs_update_cost(const gbs_graph *graph, double sweeps);

/* How many of those a run can make within the budget. */
double gbs_affordable_updates(const gbs_graph *graph, const gbs_dataset *dataset, double sweeps);

/* The epochs that come to about this many updates. */
int64_t gbs_epochs_for(double updates, const gbs_dataset *dataset);

/* The work of a run, in the units of gbs_graph_sweep_cost(): a minute or two on two cores. */
#define GBS_RUN_BUDGET 4e11

#endif
