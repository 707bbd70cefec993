/* A training run. */
#ifndef GBS_TRAIN_TRAINER_H
#define GBS_TRAIN_TRAINER_H

#include "train/monitor.h"
#include "train/objective.h"
#include "train/optimizer.h"

struct gbs_trainer {
    gbs_options options; /* the caller's, with every "auto" resolved */
    gbs_model *model;
    gbs_model *init; /* the model that the run starts from, or NULL */
    gbs_lesson lesson;
    gbs_objective objective;
    gbs_optimizer optimizer;
    gbs_monitor monitor;

    uint64_t update, updates; /* made so far, and in all */
    uint64_t last_good;       /* the latest update after which the parameters were found sound */
    uint64_t period;          /* updates between such looks */
    bool diverged;
    double started;

    gbs_pool pool;
};

/* Continues from the options' checkpoint, which must be of the same data and options. */
gbs_status gbs_trainer_resume(gbs_trainer *trainer);

/* Tells the progress callback how far the run has come. */
gbs_status gbs_trainer_progress(const gbs_trainer *trainer);

#endif
