/* The steps from which every model's graph is made: its visible layer, its hidden layers from the
 * bottom up, and then gbs_graph_complete() with the wiring set. */
#ifndef GBS_BUILD_H
#define GBS_BUILD_H

#include "model/model.h"

/* Adds the schema's groups. */
gbs_status gbs_model_add_visible(gbs_model *model);

/* Adds one categorical unit over the vocabulary for each word of a window. */
gbs_status gbs_model_add_words(gbs_model *model, size_t window);

/* Adds `count` units that have `levels` values each, if their kind leaves that open. */
gbs_status gbs_graph_add_units(gbs_graph *graph, size_t layer, const gbs_kind *kind, size_t count,
                               size_t levels);

/* Adds a further layer: `count` units of the options' hidden kinds, or those of another's layer. */
gbs_status gbs_graph_add_layer(gbs_graph *graph, size_t count, const gbs_options *options);
gbs_status gbs_graph_add_layer_like(gbs_graph *graph, const gbs_graph *from, size_t layer);

/* Couples only these pairs of columns, by their numbers in the schema. They must differ, and have
 * units. Their order, and repeats, do not matter. */
gbs_status gbs_model_list_pairs(gbs_model *model, const uint32_t (*columns)[2], size_t count);

/* Gives a net its last layers, and connects the graph. */
gbs_status gbs_graph_complete(gbs_graph *graph);

/* All the steps, for layers of these sizes. A size of zero adds no layer. */
gbs_status gbs_model_build(gbs_model *model, const gbs_sizes *sizes, const gbs_options *options);

/* Where hidden layer `layer` of a stack or a deep graph lives. `*local` is its number there. */
const gbs_graph *gbs_graph_with_layer(const gbs_graph *graph, size_t layer, size_t *local);

/* The units of each hidden layer, or one zero where there is none. */
gbs_sizes gbs_layer_sizes(const gbs_graph *graph);

/* The hidden layers, up to the top one. */
static inline size_t gbs_layer_count(const gbs_graph *graph)
{
    return gbs_graph_height(graph) - 1 + gbs_graph_top(graph);
}

#endif
