/* Watches for modes that Gibbs chains cannot pass between. While there are some, and jumps do pass,
 * the graph has a mixture that maps them. docs/models.md states the rules. */
#ifndef GBS_TRAIN_STAGES_MODES_H
#define GBS_TRAIN_STAGES_MODES_H

#include "sample/samplers/em.h"
#include "train/learners/learner.h"

/* It starts from a graph and a learner alone, and takes room only once chains are stuck. */
typedef struct gbs_modes {
    gbs_graph *graph;
    const gbs_learner *learner;
    gbs_mixture *mixture; /* the graph's, if it has one */
    gbs_em em;
    gbs_jumps jumps; /* of the learner's chains */
    gbs_arena arena;
} gbs_modes;

/* Before an update at which it is due: looks, or keeps the mixture up with the weights. */
bool gbs_modes_are_due(const gbs_modes *modes, uint64_t update);
gbs_status gbs_modes_watch(gbs_modes *modes, uint64_t update);

/* Gives a finished graph a mixture that suits its present weights, or none if it needs none. */
gbs_status gbs_modes_look(gbs_modes *modes, uint64_t update);

/* Whether a run of this length is long enough that looks add little to it. */
bool gbs_is_worth_watching(const gbs_learner *learner, uint64_t updates);

/* Carries on with the mixture that a checkpoint has given the graph, if any. */
gbs_status gbs_modes_resume(gbs_modes *modes);

#endif
