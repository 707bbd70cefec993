/* Defaults for nets and for word models. Each number was chosen on validation rows. */
#include <math.h>

#include "train/defaults.h"

enum {
    LEAST_UPDATES = 1000,
    MOST_UPDATES = 60000,
    MOST_EPOCHS = 500,

    WORD_EPOCHS = 10
};

#define NET_RATE 0.002
#define SGD_RATE 0.1
#define CLASSIFIER_DROPOUT 0.3
#define CLASSIFIER_CORRUPTION 0.25
#define AUTOENCODER_CORRUPTION 0.25

#define WORD_RATE 0.006
#define WORD_PRIOR 3.0

static gbs_status choose_optimizer(gbs_options *options, double adam_rate)
{
    if (options->optimizer == GBS_OPTIMIZER_LBFGS)
        return gbs_refuse_lbfgs();
    if (options->optimizer == GBS_OPTIMIZER_AUTO)
        options->optimizer = GBS_OPTIMIZER_ADAM;
    options->centering = GBS_CENTERING_OFF;
    options->learning_rate = gbs_number_or(
        options->learning_rate, options->optimizer == GBS_OPTIMIZER_ADAM ? adam_rate : SGD_RATE);
    return GBS_OK;
}

gbs_status gbs_resolve_net_options(gbs_options *options, const gbs_graph *graph,
                                   const gbs_lesson *lesson, bool pretrained)
{
    const bool classifies = !graph->wiring.decodes;
    const double batch = (double)gbs_pieces(lesson->train.count, lesson->batches);
    const double affordable = GBS_RUN_BUDGET / (2 * batch * gbs_graph_sweep_cost(graph));
    const int64_t epochs =
        gbs_epochs_for(fmax(LEAST_UPDATES, fmin(MOST_UPDATES, affordable)), lesson);

    (void)pretrained;
    options->epochs = (int64_t)gbs_count_or(options->epochs, gbs_min((size_t)epochs, MOST_EPOCHS));
    options->dropout = gbs_number_or(options->dropout, classifies ? CLASSIFIER_DROPOUT : 0);
    if (options->corruption == GBS_AUTO && classifies)
        options->corruption = CLASSIFIER_CORRUPTION;
    else if (options->corruption == GBS_AUTO)
        options->corruption = options->objective == GBS_OBJECTIVE_RECONSTRUCT ||
                                      (options->noise > 0 && graph->below == NULL)
                                  ? 0
                                  : AUTOENCODER_CORRUPTION;
    options->l2 = gbs_number_or(options->l2, 0);
    return choose_optimizer(options, NET_RATE);
}

gbs_status gbs_resolve_word_options(gbs_options *options, const gbs_lesson *lesson)
{
    if (options->method != GBS_METHOD_AUTO && options->method != GBS_METHOD_CD)
        return GBS_FAIL(GBS_ERROR_USAGE, "--method: a word model is trained by cd, whose chains "
                                         "start at the data's own words; drop the flag");

    options->method = GBS_METHOD_CD;
    options->steps = (int64_t)gbs_count_or(options->steps, 1);
    options->epochs = (int64_t)gbs_count_or(
        options->epochs, gbs_max(WORD_EPOCHS, (size_t)gbs_epochs_for(LEAST_UPDATES, lesson)));
    options->l2 = gbs_number_or(options->l2, WORD_PRIOR / lesson->effective_rows);
    return choose_optimizer(options, WORD_RATE);
}
