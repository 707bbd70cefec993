/* Layers of the same units have the same groups in the same order, so they pair off by rank. */
#include "train/transplant.h"

#include <string.h>

#include "model/build.h"
#include "model/net.h"

/* One layer of one graph. A label is never a part of it. */
typedef struct place {
    const gbs_graph *graph;
    size_t layer;
} place;

static size_t group_count(place at)
{
    return (size_t)__builtin_popcount(gbs_graph_layer(at.graph, at.layer) & ~at.graph->label);
}

static size_t group_at(place at, size_t rank)
{
    return (size_t)__builtin_ctz(gbs_graph_layer(at.graph, at.layer)) + rank;
}

static float *own_at(place at, size_t rank, float *parameters)
{
    return parameters + at.graph->groups[group_at(at, rank)].offset;
}

/* to = keep * to + share * from, for the own parameters or for the base. */
static void mix_own(place to, float keep, place from, float share, bool base)
{
    for (size_t rank = 0; rank < group_count(to); rank++) {
        const gbs_units *units = &to.graph->groups[group_at(to, rank)].units;
        const size_t size = units->kind->own_count * units->stride;
        float *own = own_at(to, rank, base ? to.graph->base : to.graph->parameters);

        gbs_cpu()->scale_row(own, keep, size);
        gbs_cpu()->add_row(
            own, share, own_at(from, rank, base ? from.graph->base : from.graph->parameters), size);
    }
}

/* The weights from one group into another, with a row for each slot of the first. */
static gbs_panels weights_between(const gbs_graph *graph, size_t from, size_t to)
{
    gbs_way way = GBS_UP;
    const gbs_coupling *coupling = graph->wiring.directed ? gbs_net_link(graph, from, to, &way)
                                                          : gbs_graph_coupling(graph, from, to);

    return (graph->wiring.directed ? way == GBS_UP : coupling->lower == from) ? coupling->up
                                                                              : coupling->down;
}

/* Copies the weights that lead from layer `start` into `from`, as those into `to` from the layer
 * before it. Both copies of the new weights are written. */
static void copy_weights(place to, place from, size_t start, float gain)
{
    const place to_start = {to.graph, to.layer - 1};
    const place from_start = {from.graph, start};

    for (size_t i = 0; i < group_count(to_start); i++) {
        for (size_t k = 0; k < group_count(to); k++) {
            const gbs_coupling *coupling =
                gbs_graph_coupling(to.graph, group_at(to_start, i), group_at(to, k));
            const gbs_panels old =
                weights_between(from.graph, group_at(from_start, i), group_at(from, k));
            gbs_coupling turned = *coupling;

            if (coupling->lower != group_at(to_start, i)) {
                turned.up = coupling->down;
                turned.down = coupling->up;
            }
            memcpy(turned.up.data, old.data, coupling->size * sizeof(float));
            gbs_cpu()->scale_row(turned.up.data, gain, coupling->size);
            turned.kind->refresh(&turned);
        }
    }
}

static place hidden_layer(const gbs_graph *graph, size_t layer)
{
    place found;

    found.graph = gbs_graph_with_layer(graph, layer, &found.layer);
    return found;
}

gbs_status gbs_add_layers_like(gbs_graph *graph, const gbs_graph *from)
{
    for (size_t layer = 1; layer <= gbs_layer_count(from); layer++) {
        const place old = hidden_layer(from, layer);

        GBS_TRY(gbs_graph_add_layer_like(graph, old.graph, old.layer));
    }
    return GBS_OK;
}

/* A middle layer was trained twice, each time on a doubled input. It takes half of each bias. */
void gbs_join_stack(const gbs_graph *graph, const gbs_graph *stack)
{
    for (size_t layer = 1; layer <= graph->depth; layer++) {
        const place old = hidden_layer(stack, layer);
        const place below = {graph, layer - 1};
        const float share = layer > 1 ? 0.5F : 1;

        copy_weights((place){graph, layer}, old, 0, 1);
        mix_own((place){graph, layer}, 0, old, 1, false);
        mix_own(below, 1 - share, (place){old.graph, 0}, share, false);
        mix_own(below, 0, (place){old.graph, 0}, 1, true);
    }
}

/* A deep machine's inner layers hear from both sides. In a net they hear from one, twice as loudly.
 */
static float gain_into(const gbs_graph *graph, size_t layer)
{
    return !graph->wiring.directed && layer > 0 && layer < graph->depth ? 2 : 1;
}

void gbs_unroll(const gbs_graph *net, const gbs_graph *from)
{
    for (size_t layer = 1; layer <= gbs_graph_top(net); layer++) {
        const place old = hidden_layer(from, layer);
        const place output = {net, net->depth + 1 - layer};
        const bool mirrored = old.graph->wiring.decodes;
        const place old_output = {gbs_graph_generator(old.graph),
                                  mirrored ? old.graph->depth + 1 - old.layer : old.layer - 1};

        copy_weights((place){net, layer}, old, old.layer - 1, gain_into(old.graph, old.layer));
        mix_own((place){net, layer}, 0, old, 1, false);
        if (!net->wiring.decodes)
            continue;
        mix_own(output, 0, old_output, 1, false);
        if (!net->wiring.tied)
            copy_weights(output, old_output, mirrored ? old_output.layer - 1 : old.layer,
                         gain_into(old.graph, old_output.layer));
    }
}
