/* Turns a gradient into a step: SGD with momentum or Adam, centring, and the penalties. */
#ifndef GBS_TRAIN_OPTIMIZERS_OPTIMIZER_H
#define GBS_TRAIN_OPTIMIZERS_OPTIMIZER_H

#include "device/device.h"
#include "graph/precision.h"
#include "model/file.h"
#include "model/train_config.h"

typedef struct gbs_optimizer {
    const gbs_graph *graph;
    const gbs_context *ctx;
    const gbs_optimizer_config *config;
    const char *names;     /* how its tensors' names start in a checkpoint */
    float *first, *second; /* laid out like the parameters, or NULL where the rule needs none */
    float *centres;        /* the running mean of each slot, or NULL without centring */

    float spreads[GBS_MAX_GROUPS];
    uint64_t updates; /* of the whole run */

    float hidden_pace; /* of the hidden units' own parameters, beside the rate; one at first */
    bool sizes_rows;   /* as in gbs_weight_step */

    gbs_coupling_update *couplings;
    gbs_outer *outers; /* one a worker */
    gbs_precision precision;

    /* Among several ranks, the whole gradient, and then the data's sums and their weight. Else
     * NULL. */
    float *shared;
} gbs_optimizer;

/* `rows` is the most that a gradient will have. */
gbs_status gbs_optimizer_alloc(gbs_optimizer *optimizer, gbs_arena *arena, const gbs_graph *graph,
                               size_t rows, const gbs_context *ctx,
                               const gbs_optimizer_config *config);

/* Sizes the steps, once the graph has its base. */
void gbs_optimizer_start(gbs_optimizer *optimizer, uint64_t updates);

/* Makes update number `update`, counted from 0, at a share of the config's rate. */
void gbs_optimizer_step(const gbs_optimizer *optimizer, const gbs_gradient *gradient,
                        uint64_t update, double rate_share);

gbs_status gbs_optimizer_visit(const gbs_optimizer *optimizer, gbs_tensor_visitor visitor);

/* The groups that have a sparsity target: the binary hidden ones, if there is one. */
gbs_set gbs_sparse_groups(const gbs_graph *graph, const gbs_optimizer_config *config);

/* Uploads its memory of the weights. */
void gbs_optimizer_upload(const gbs_optimizer *optimizer, gbs_device *device);

#endif
