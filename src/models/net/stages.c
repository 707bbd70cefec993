/* The stages that train a net: one level of an autoencoder, or a net over pre-trained layers. */
#include <math.h>

#include "models/net/net.h"
#include "models/shared/pretrained.h"
#include "train/stages/start.h"

/* A sigmoid's slope is at most a quarter, so a net needs more than Glorot and Bengio (2010) give.
 */
#define NET_GAIN 2.0

static float first_deviation(const gbs_graph *graph, const gbs_coupling *coupling)
{
    const size_t fans =
        gbs_graph_slots(graph, gbs_graph_layer(graph, graph->groups[coupling->lower].layer) |
                                   gbs_graph_layer(graph, graph->groups[coupling->upper].layer));

    return gbs_scaled_deviation(graph, coupling,
                                graph->hidden & gbs_only(coupling->upper)
                                    ? NET_GAIN * sqrt(2 / (double)fans)
                                    : GBS_FIRST_WEIGHT);
}

static void gather_inputs(const gbs_batch *means)
{
    for (size_t group = 0; gbs_next_in(means->graph->learnt, &group); group++)
        gbs_net_gather(means, group);
}

/* A decoder ends in the independent model of what it is to give back. */
static gbs_status start(const gbs_trainer *trainer, gbs_arena *scratch)
{
    const gbs_graph *graph = &trainer->model->graph;

    GBS_TRY(gbs_fit_base(scratch, graph, &trainer->dataset, true));
    for (size_t group = 0; gbs_graph_decodes(graph) && gbs_next_in(graph->visible, &group);
         group++) {
        const gbs_group *from = &graph->groups[group];

        memcpy(graph->base + graph->groups[gbs_graph_mirror(graph, group)].offset,
               graph->base + from->offset,
               from->units.kind->param_count * from->units.stride * sizeof(float));
    }
    gbs_start_parameters(graph, &trainer->ctx, &trainer->config.optimizer,
                         (gbs_first_weights){.rule = first_deviation});
    return gbs_balance_biases(scratch, graph, gather_inputs);
}

static gbs_status build_encoder(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    gbs_train_config *config = &trainer->config;

    GBS_TRY(gbs_add_level(trainer, &gbs_net_encoder));
    GBS_TRY(gbs_net_connect(&trainer->model->graph, config->model.tied != GBS_TIED_OFF, false));
    if (trainer->stage + 1 < config->model.hidden.count)
        config->code_noise = 0;

    *setup = (gbs_stage_setup){&gbs_back_propagation, &gbs_reconstruction_metric};
    return gbs_resolve_net_config(config, &trainer->model->graph, &trainer->dataset, false);
}

const gbs_stage gbs_encoder_stage = {build_encoder, start};

static gbs_status build_net(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    gbs_train_config *config = &trainer->config;
    gbs_graph *graph = &trainer->model->graph;
    const bool tied = config->model.tied == GBS_TIED_AUTO ? !trainer->finetunes
                                                          : config->model.tied == GBS_TIED_ON;
    const gbs_model *pretrained = NULL;

    GBS_TRY(gbs_trainer_pretrained(trainer, &pretrained));
    GBS_TRY(gbs_model_add_visible(trainer->model));
    GBS_TRY(gbs_add_layers_like(graph, &pretrained->graph));
    GBS_TRY(gbs_net_connect(graph, tied, config->model.see_input));

    *setup =
        (gbs_stage_setup){&gbs_back_propagation,
                          graph->label != 0 ? &gbs_accuracy_metric : &gbs_reconstruction_metric};
    return gbs_resolve_net_config(config, graph, &trainer->dataset, !config->from_scratch);
}

/* A deep machine's inner layers hear from both sides. In a net, the other side is at its mean. */
static void add_other_side(const gbs_model *pretrained, gbs_layer to, gbs_layer old, size_t other)
{
    if (gbs_has_chains(pretrained) && old.layer > 0 && old.layer < old.graph->depth)
        gbs_add_mean_input(to, to.graph->parameters, 1, old, other);
}

/* A net's way up, and if it decodes, its way down (Hinton and Salakhutdinov 2006). */
static void unroll(const gbs_graph *net, const gbs_model *pretrained)
{
    const gbs_graph *from = &pretrained->graph;

    for (size_t layer = 1; layer <= net->top; layer++) {
        const gbs_layer old = gbs_hidden_layer(from, layer);
        const gbs_layer output = {net, net->depth + 1 - layer};
        const bool mirrored = gbs_graph_decodes(old.graph);
        const gbs_layer old_output = {gbs_stack_decoder(from, gbs_stack_height(old.graph) - 1),
                                      mirrored ? old.graph->depth + 1 - old.layer : old.layer - 1};

        gbs_copy_weights((gbs_layer){net, layer}, old, old.layer - 1, 1);
        gbs_copy_unit_params((gbs_layer){net, layer}, old, false);
        add_other_side(pretrained, (gbs_layer){net, layer}, old, old.layer + 1);
        if (!gbs_graph_decodes(net))
            continue;
        gbs_copy_unit_params(output, old_output, false);
        add_other_side(pretrained, output, old_output, old_output.layer - 1);
        if (!gbs_net_is_tied(net))
            gbs_copy_weights(output, old_output, mirrored ? old_output.layer - 1 : old.layer, 1);
    }
}

const gbs_stage gbs_unrolling_stage = {build_net, start, unroll};

gbs_status gbs_plan_net_tuning(gbs_trainer *trainer, const gbs_table *data)
{
    static const gbs_stage fresh = {build_net, start};

    return gbs_plan_tuning(trainer, data,
                           trainer->asked.from_scratch ? &fresh : &gbs_unrolling_stage);
}
