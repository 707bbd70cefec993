/* Ends a run once its chains have the data's pair correlations, as adabmDCA does. */
#ifndef GBS_TRAIN_STAGES_TARGET_H
#define GBS_TRAIN_STAGES_TARGET_H

#include "eval/letters.h"
#include "train/learners/learner.h"

/* It has no learner where the run has no target. */
typedef struct gbs_target {
    gbs_learner *learner;
    gbs_letters data, chains;
    uint64_t period; /* in updates, of its looks at the chains */
} gbs_target;

/* Gives a config with a target the defaults that suit one. */
void gbs_prepare_for_target(gbs_train_config *config);

gbs_status gbs_target_begin(gbs_target *target, gbs_arena *arena, gbs_learner *learner);

/* The Pearson of the chains as they are. They must not be on a device. */
gbs_status gbs_target_measure(const gbs_target *target, double *pearson);

/* Sets `*is_reached` if a look is due after so many updates, and finds that. */
gbs_status gbs_target_look(const gbs_target *target, uint64_t updates, bool *is_reached);

#endif
