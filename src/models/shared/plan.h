/* A type's stages, and the steps that every type's plan has. */
#ifndef GBS_MODELS_SHARED_PLAN_H
#define GBS_MODELS_SHARED_PLAN_H

#include "train/stages/defaults.h"
#include "train/trainer.h"

typedef struct gbs_plan {
    const gbs_stage *alone; /* for one hidden layer */
    const gbs_stage *each,
        *last;                  /* for each of several, and then for them all; either may be NULL */
    const gbs_stage *continued; /* for --init */

    /* Where the sizes are left to the library: what this chooses, or without it `hidden`. */
    gbs_status (*usual_size)(const gbs_trainer *trainer, size_t *size);
    bool is_deep; /* it then has two layers */
    size_t hidden;

    /* Opens the dataset, where the data is no table of cells or windows of words. */
    gbs_status (*open)(gbs_trainer *trainer, const gbs_table *data);
} gbs_plan;

/* A type's `plan`. */
gbs_status gbs_follow_plan(gbs_trainer *trainer, const gbs_table *data, const gbs_plan *plan);

/* A type's `plan_tuning`. */
gbs_status gbs_plan_tuning(gbs_trainer *trainer, const gbs_table *data, const gbs_stage *stage);

/* A `usual_size`: about a hidden unit for each visible slot. */
gbs_status gbs_size_like_visible(const gbs_trainer *trainer, size_t *size);

/* For the stage of one level of a stack: gives it its layers, and its share of the epochs. */
gbs_status gbs_add_level(gbs_trainer *trainer, const gbs_encoder_ops *ops);

#endif
