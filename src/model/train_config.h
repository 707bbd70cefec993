/* How a model is to be trained. */
#ifndef GBS_MODEL_TRAIN_CONFIG_H
#define GBS_MODEL_TRAIN_CONFIG_H

#include "graph/layers.h"

/* Each enumeration follows the order of its option's choices. */
// clang-format off
enum { GBS_OBJECTIVE_CLASSIFY, GBS_OBJECTIVE_RECONSTRUCT, GBS_OBJECTIVE_UP_DOWN };
enum { GBS_LABEL_LOSS_LOG, GBS_LABEL_LOSS_MARGIN, GBS_LABEL_LOSS_NONE };
enum { GBS_WORD_SAMPLER_MH, GBS_WORD_SAMPLER_EXACT };
enum { GBS_METHOD_AUTO, GBS_METHOD_CD, GBS_METHOD_PCD, GBS_METHOD_FPCD, GBS_METHOD_PT, GBS_METHOD_PTT,
       GBS_METHOD_EXACT, GBS_METHOD_PSEUDO_LIKELIHOOD, GBS_METHOD_SCORE_MATCHING,
       GBS_METHOD_RATIO_MATCHING, GBS_METHOD_NEXT_WORD, GBS_METHOD_GROW };
enum { GBS_POSITIVE_MEANS, GBS_POSITIVE_DRAWS };
enum { GBS_OPTIMIZER_AUTO, GBS_OPTIMIZER_SGD, GBS_OPTIMIZER_ADAM, GBS_OPTIMIZER_LBFGS };
enum { GBS_DECAY_LINEAR, GBS_DECAY_NONE };
enum { GBS_CENTERING_ON, GBS_CENTERING_OFF };
enum { GBS_ROUNDING_ON, GBS_ROUNDING_OFF };
enum { GBS_JUMPS_ON, GBS_JUMPS_OFF };
enum { GBS_GAPS_LETTER, GBS_GAPS_IGNORE };
enum { GBS_MONITOR_AUTO, GBS_MONITOR_NONE };
// clang-format on

enum {
    GBS_USUAL_MH_STEPS = 50
};

typedef struct gbs_optimizer_config {
    int rule; /* a GBS_OPTIMIZER_ */
    int decay, centering;
    double learning_rate, momentum, l1, l2;
    double sparsity, sparsity_cost;
} gbs_optimizer_config;

typedef struct gbs_train_config {
    gbs_model_config model;
    gbs_optimizer_config optimizer;

    int64_t epochs, pretrain_epochs, batch_size, patience;
    gbs_table_option valid, valid_labels;
    double valid_fraction;
    int monitor;

    const char *checkpoint, *init;
    double checkpoint_seconds;
    bool resume;

    /* Chains */
    int method, scan, rounding, jumps, word_sampler;
    int64_t steps, chains, rungs, mh_steps;

    /* Fully visible machines */
    int gaps;
    double target_pearson;

    int positive_phase;
    bool forget_users;

    /* Labels */
    int label_loss;
    double generative_weight;

    /* Nets */
    int objective;
    double self_training, dropout, corruption, noise, code_noise;
    bool from_scratch;
} gbs_train_config;

#endif
