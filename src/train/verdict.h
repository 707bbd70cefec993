/* The one line with which a run ends: whether its model can be trusted, and if not, what to do.
 * docs/models.md states the rules. */
#ifndef GBS_TRAIN_VERDICT_H
#define GBS_TRAIN_VERDICT_H

#include "train/trainer.h"

/* Adds `trusted` and `verdict` to the record of the training of `model`, which the run has made. */
gbs_status gbs_give_verdict(const gbs_trainer *trainer, gbs_model *model);

#endif
