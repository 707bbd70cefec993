/* The stage that trains a machine: its graph, its learner and its first parameters. */
#include <math.h>
#include <string.h>

#include "data/clusters.h"
#include "models/machine/machine.h"
#include "train/gradient/discriminator.h"
#include "train/stages/start.h"

enum {
    ROWS_A_CLUSTER_UNIT = 64
};

/* A first principal component that is this strong and this cleanly cut marks far-apart clusters. */
#define CLUSTER_STRENGTH 30
#define CLUSTER_SEPARATION 0.8

/* Among a few bits or labels, a rule such as parity may show in no pair. Small weights then have no
 * gradient, so they start at this number over the slots, and at most one. */
#define PARITY_WEIGHT 5.0
#define MAX_PARITY_COLUMNS 32

/* On far-apart clusters, spare units all learn the same clusters. That makes the shares swing with
 * each step, and jumps rare. A checkpoint of 0.1.0 takes no heed of that. */
gbs_status gbs_usual_machine_size(const gbs_trainer *trainer, size_t *size)
{
    const gbs_dataset *dataset = &trainer->dataset;
    const size_t on_clusters =
        gbs_max(GBS_USUAL_HIDDEN, gbs_padded(dataset->train.count / ROWS_A_CLUSTER_UNIT));
    gbs_clustering clustering = {0};
    size_t kept = 0;

    if (trainer->asked.resume && gbs_has_checkpoint(&trainer->asked))
        GBS_TRY(gbs_kept_hidden(trainer->asked.checkpoint, &kept));
    GBS_TRY(gbs_size_like_visible(trainer, size));
    if (*size > on_clusters && *size != kept)
        GBS_TRY(gbs_find_clustering(&dataset->source, dataset->train.numbers, dataset->train.count,
                                    &clustering));
    if (clustering.strength >= CLUSTER_STRENGTH && clustering.separation >= CLUSTER_SEPARATION)
        *size = on_clusters;
    return GBS_OK;
}

gbs_status gbs_settle_machine(gbs_trainer *trainer, gbs_stage_setup *setup, bool pretrained)
{
    const gbs_graph *graph = &trainer->model->graph;
    gbs_train_config *config = &trainer->config;

    if (config->model.tied == GBS_TIED_ON && gbs_heeds(trainer->type, GBS_ON_PAIRS))
        GBS_TRY(gbs_tie_machine(trainer));
    GBS_TRY(gbs_resolve_config(&trainer->ctx, config, graph, &trainer->dataset, pretrained));
    if (gbs_synchrony_of(graph) != NULL && config->method >= GBS_METHOD_PSEUDO_LIKELIHOOD)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--synchrony is fitted by maximum likelihood; use --method auto");
    if (config->model.synchrony && gbs_synchrony_of(graph) == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--synchrony: the model of --init has none; drop one of the two");
    *setup = (gbs_stage_setup){gbs_learner_of(&trainer->ctx, graph, config, &trainer->dataset),
                               gbs_learns_label(graph, config) ? &gbs_accuracy_metric
                                                               : &gbs_likelihood_metric,
                               gbs_refit_stage(trainer)};
    return GBS_OK;
}

static gbs_status build(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    GBS_TRY(gbs_heeds(trainer->type, GBS_ON_PAIRS)
                ? gbs_build_general(trainer)
                : gbs_machine_build(trainer->model, &trainer->config.model, (gbs_laterals){0}));
    return gbs_settle_machine(trainer, setup, false);
}

static float first_deviation(const gbs_graph *graph, const gbs_coupling *coupling)
{
    const gbs_group *lower = &graph->groups[coupling->lower];
    const double columns = (double)gbs_graph_slots(graph, gbs_graph_layer(graph, lower->layer));
    const bool may_hide_rule =
        lower->units.kind->form != GBS_REALS && columns <= MAX_PARITY_COLUMNS;

    return gbs_scaled_deviation(graph, coupling,
                                may_hide_rule ? PARITY_WEIGHT / fmax(PARITY_WEIGHT, columns)
                                              : GBS_FIRST_WEIGHT);
}

static void gather_inputs(const gbs_batch *means)
{
    gbs_batch_compute_inputs(means, means->graph->retained);
    gbs_batch_compute_inputs(means, means->graph->marginalized);
    for (size_t group = 0; gbs_next_in(means->graph->retained, &group); group++)
        gbs_batch_merge_inputs(means, group);
}

gbs_status gbs_start_machine(const gbs_trainer *trainer, gbs_arena *scratch)
{
    const gbs_graph *graph = &trainer->model->graph;

    GBS_TRY(gbs_fit_base(scratch, graph, &trainer->dataset, false));
    gbs_start_parameters(graph, &trainer->ctx, &trainer->config.optimizer,
                         (gbs_first_weights){.rule = first_deviation});
    return gbs_balance_biases(scratch, graph, gather_inputs);
}

const gbs_stage gbs_machine_stage = {build, gbs_start_machine};

/* ---- Starting from a trained machine --------------------------------------------------------- */

/* Starts from a trained machine, perhaps with more hidden units (Bengio 2009, section 5.3). */

#define NEW_UNIT_SHARE 0.002F /* of the usual first weights; Adam soon makes up for it */

/* The new units join the last hidden group. */
static gbs_status build_from_initial(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    gbs_model *model = trainer->model;
    gbs_train_config *config = &trainer->config;
    const gbs_graph *graph = &trainer->init->graph;
    const gbs_sizes own = gbs_layer_sizes(graph);
    const size_t last = own.count - 1;
    const gbs_sizes wanted = config->model.hidden.count > 0 ? config->model.hidden : own;

    if (wanted.count != own.count || memcmp(wanted.of, own.of, last * sizeof *own.of) != 0 ||
        wanted.of[last] < own.of[last] || (own.of[last] == 0 && wanted.of[last] > 0))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--hidden: %s has %zu hidden units in its last layer, and --init can only "
                        "add to those; give at least as many, with any other layers as they are",
                        config->init, own.of[last]);

    config->model.hidden = wanted;
    GBS_TRY(gbs_model_copy_pairs(model, trainer->init));
    GBS_TRY(gbs_model_add_visible(model));
    for (size_t group = 0; gbs_next_in(graph->hidden, &group); group++) {
        const gbs_units *old = &graph->groups[group].units;
        const size_t added = group + 1 == graph->group_count ? wanted.of[last] - own.of[last] : 0;

        GBS_TRY(gbs_graph_add_units(&model->graph, graph->groups[group].layer, old->kind,
                                    old->count + added, old->levels[0]));
    }
    GBS_TRY(gbs_graph_connect_like(&model->graph, graph));
    if (model->keeps_zeros)
        GBS_TRY(gbs_keep_zeros(&model->graph, graph));
    return config->method == GBS_METHOD_GROW ? gbs_settle_growth(trainer, setup)
                                             : gbs_settle_machine(trainer, setup, false);
}

/* The new units keep their first weights, made so small that they change the likelihood by less
 * than can be measured. */
static void inherit(const gbs_graph *graph, const gbs_model *pretrained)
{
    const gbs_graph *init = &pretrained->graph;

    gbs_cpu()->scale_row(graph->parameters, NEW_UNIT_SHARE, graph->size);

    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_units *to = &graph->groups[group].units;
        const gbs_units *from = &init->groups[group].units;

        for (size_t k = 0; k < to->kind->param_count; k++)
            memcpy(to->params + k * to->stride, from->params + k * from->stride,
                   from->width * sizeof(float));
    }
    for (size_t i = 0; i < graph->coupling_count; i++) {
        const gbs_coupling *from = &init->couplings[i];

        if (from->ops->place == NULL) {
            memcpy(graph->couplings[i].weights, from->weights, from->size * sizeof(float));
            continue;
        }
        for (size_t number = 0; number < from->places; number++) {
            const gbs_weight_place place = from->ops->place(from, number);
            const bool is_padding =
                place.slots[0] >= from->ends[0].width || place.slots[1] >= from->ends[1].width;
            float *to =
                is_padding ? NULL
                           : from->ops->entry(&graph->couplings[i], place.slots[0], place.slots[1]);

            if (to != NULL)
                *to = from->weights[place.at];
        }
    }
    gbs_graph_refresh(graph);
}

const gbs_stage gbs_continued_stage = {build_from_initial, gbs_start_machine, inherit};
