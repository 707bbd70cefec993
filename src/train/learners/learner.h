/* A learner makes the updates of one stage, and owns all that they need. The trainer only counts
 * them, monitors and saves. */
#ifndef GBS_TRAIN_LEARNERS_LEARNER_H
#define GBS_TRAIN_LEARNERS_LEARNER_H

#include "model/file.h"
#include "sample/transitions/jump.h"
#include "train/dataset/dataset.h"

typedef struct gbs_learner gbs_learner;

typedef struct gbs_learner_ops {
    const char *name;

    /* Refuses a graph or data that does not suit it. Otherwise it takes all its memory, and sets
     * `self` and `cost`. */
    gbs_status (*create)(gbs_learner *learner, gbs_arena *arena);

    /* Runs once the graph has its first parameters. */
    void (*start)(gbs_learner *learner);

    /* Makes update number `update`, from 0. Returns false once it has converged. */
    bool (*update)(gbs_learner *learner, uint64_t update);

    /* Visits its state for a checkpoint, after the graph. It is NULL where that is all. */
    gbs_status (*tensors)(const gbs_learner *learner, gbs_tensor_visitor visitor);

    int (*report)(const gbs_learner *learner, json_t *report); /* adds to it, or is NULL */

    /* Moves its work to the context's device, or with `up` false, back from it before a download.
     * It is NULL for one that no device runs. */
    void (*relocate)(gbs_learner *learner, bool up);

    const char *rank_refusal; /* the message of one that ranks cannot share, or NULL */
    bool is_solver;           /* an update takes all the rows, and it is to converge */
    bool steps_few;           /* an update touches only a small part of the parameters */
    bool jumps;               /* its chains make the jumps that it is given */
    bool moves_encoders;      /* it trains a whole stack */
} gbs_learner_ops;

struct gbs_learner {
    const gbs_learner_ops *ops;
    const gbs_context *ctx;
    const gbs_train_config *config; /* with every "auto" resolved */
    const gbs_graph *graph;
    gbs_dataset *dataset;
    uint64_t updates;  /* of the stage */
    gbs_range closing; /* the updates that end it sooner, or none */
    double
        halving; /* the updates in which its rate halves at first, beside any other decay; or 0 */
    bool pretrained;  /* the graph starts far from the independent model */
    gbs_jumps *jumps; /* to make while the graph has a mixture, or NULL */
    bool is_uploaded; /* it works on the device */
    const void *own;  /* the model's */

    /* The learner's to set. */
    void *self;
    double cost;                /* of one update, in the units of gbs_graph_sweep_cost() */
    double spared;              /* that it would cost besides, if its sweeps were not thinned */
    const gbs_batch *negatives; /* the states of its negative phase, or NULL */
    bool quantizes; /* the rounded weights lead, and the model is to be rounded to them */
};

/* Fails unless the context's device is the CPU or can make the learner's updates. */
gbs_status gbs_check_learner_device(const gbs_learner *learner);

/* Puts its work on the device, if there is one, or brings all back for the host to look at. */
void gbs_learner_upload(gbs_learner *learner);
gbs_status gbs_learner_download(gbs_learner *learner);

/* The share of its first rate that a learner has left. */
static inline double gbs_share_left(const gbs_learner *learner, uint64_t update)
{
    if (learner->config->optimizer.decay != GBS_DECAY_LINEAR)
        return 1;

    const gbs_range closing = learner->closing;
    const double left = (1 - (double)update / (double)learner->updates) /
                        (learner->halving > 0 ? 1 + (double)update / learner->halving : 1);

    return closing.count > 0
               ? left * fmax(0, 1 - (double)(update - closing.first) / (double)closing.count)
               : left;
}

/* L-BFGS on the pseudo-likelihood of a fully visible machine. The others are in two_phase.h, or
 * belong to one type of model. */
extern const gbs_learner_ops gbs_plm;

#define GBS_RANK_REFUSAL(model)                                                                    \
    "the training of " model                                                                       \
    " cannot be shared among ranks; run it as one process, with more --threads"

#endif
