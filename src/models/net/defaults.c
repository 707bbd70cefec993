/* Defaults for nets. Each number was chosen on validation rows. */
#include <math.h>

#include "models/net/net.h"

enum {
    MIN_UPDATES = 2000,
    MAX_UPDATES = 60000,
    MAX_EPOCHS = 500,
    SELF_TRAINING_UPDATES = 4000,

    /* With fewer labels, Adam's even steps wear the pre-trained features away, and SGD does better.
     */
    FEW_LABELS = 500,

    /* A narrower layer cannot spare as many of its units, and gets less noise in proportion. */
    WIDE_LAYER = 256
};

#define NET_RATE 0.003
#define SGD_MOMENTUM 0.9
#define CLASSIFIER_DROPOUT 0.25
#define CLASSIFIER_CORRUPTION 0.35
#define SELF_TRAINING_CORRUPTION 0.5
#define AUTOENCODER_CORRUPTION 0.25

/* The share of the usual noise that the narrowest of some layers can bear. */
static double tolerance(const gbs_graph *graph, size_t first_layer, size_t last_layer)
{
    size_t narrowest = WIDE_LAYER;

    for (size_t layer = first_layer; layer <= last_layer; layer++) {
        size_t units = 0;

        for (size_t group = 0; gbs_next_in(gbs_graph_layer(graph, layer), &group); group++)
            units += graph->groups[group].units.count;
        narrowest = gbs_min(narrowest, units);
    }
    return (double)narrowest / WIDE_LAYER;
}

static void resolve_classifier(gbs_train_config *config, const gbs_graph *graph,
                               const gbs_dataset *dataset, bool pretrained)
{
    const double corruption =
        dataset->unlabelled.count > 0 ? SELF_TRAINING_CORRUPTION : CLASSIFIER_CORRUPTION;

    config->dropout =
        gbs_number_or(config->dropout, CLASSIFIER_DROPOUT * tolerance(graph, 1, graph->top));
    config->corruption = gbs_number_or(config->corruption, corruption * tolerance(graph, 0, 0));
    if (config->optimizer.rule == GBS_OPTIMIZER_AUTO &&
        config->optimizer.learning_rate == GBS_AUTO && pretrained &&
        dataset->train.count < FEW_LABELS && gbs_are_bounded(graph, graph->hidden)) {
        config->optimizer.rule = GBS_OPTIMIZER_SGD;
        config->optimizer.momentum = SGD_MOMENTUM;
    }
}

static void resolve_autoencoder(gbs_train_config *config, const gbs_graph *graph)
{
    const bool is_plain = config->objective == GBS_OBJECTIVE_RECONSTRUCT ||
                          (config->noise > 0 && gbs_sees_cells(graph));

    config->dropout = gbs_number_or(config->dropout, 0);
    config->corruption = gbs_number_or(config->corruption, is_plain ? 0 : AUTOENCODER_CORRUPTION);
}

gbs_status gbs_resolve_net_config(gbs_train_config *config, const gbs_graph *graph,
                                  const gbs_dataset *dataset, bool pretrained)
{
    const double affordable =
        gbs_affordable_updates(graph, dataset, 1.5 * (double)gbs_dataset_max_rows(dataset));
    const double updates =
        fmin(MAX_EPOCHS * (double)dataset->batches, fmin(MAX_UPDATES, affordable));

    config->epochs = (int64_t)gbs_count_or(
        config->epochs,
        (size_t)gbs_epochs_for(
            fmax(updates, dataset->unlabelled.count > 0 ? SELF_TRAINING_UPDATES : MIN_UPDATES),
            dataset));
    config->optimizer.l2 = gbs_number_or(config->optimizer.l2, 0);
    if (gbs_graph_decodes(graph))
        resolve_autoencoder(config, graph);
    else
        resolve_classifier(config, graph, dataset, pretrained);
    return gbs_choose_uncentred_optimizer(config, NET_RATE);
}
