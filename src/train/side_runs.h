/* Short runs beside a stage, with its method: pilots that choose the penalty before it, and one
 * that settles the clusters' shares after it. docs/models.md states the rules. */
#ifndef GBS_TRAIN_SIDE_RUNS_H
#define GBS_TRAIN_SIDE_RUNS_H

#include "train/trainer.h"

/* Chooses the stage's --l2 on held-out rows, if it was left to the library. */
gbs_status gbs_choose_l2(gbs_trainer *trainer);

/* Lets a model that was kept from the middle of the stage come to rest. */
gbs_status gbs_settle_shares(const gbs_trainer *trainer, gbs_model *model);

#endif
