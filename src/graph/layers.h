/* The layers of which a model's graph is made, from the bottom up. */
#ifndef GBS_GRAPH_LAYERS_H
#define GBS_GRAPH_LAYERS_H

#include "graph/stack.h"

/* The size of each layer, from the bottom up. With no layers, the sizes are left to the library. */
typedef struct gbs_sizes {
    size_t count;
    size_t of[GBS_MAX_LAYERS];
} gbs_sizes;

enum {
    GBS_TIED_AUTO,
    GBS_TIED_ON,
    GBS_TIED_OFF
};

/* The shape of a new model. */
typedef struct gbs_model_config {
    gbs_sizes hidden;
    const char *hidden_kind;
    int64_t hidden_levels;
    gbs_table_option graph;
    int64_t window, embedding;
    int64_t filter, pool;
    int64_t patch;
    int tied;
    bool see_input;
    bool synchrony;
} gbs_model_config;

/* Adds `count` units that have `levels` values each, if their kind leaves that open. */
gbs_status gbs_graph_add_units(gbs_graph *graph, size_t layer, const gbs_kind *kind, size_t count,
                               size_t levels);

/* Adds a further layer: `count` units of the config's hidden kinds, or those of another's layer. */
gbs_status gbs_graph_add_layer(gbs_graph *graph, size_t count, const gbs_model_config *config);
gbs_status gbs_graph_add_layer_like(gbs_graph *graph, const gbs_graph *from, size_t layer);

/* Whether the layers above the top one mirror those below it. */
static inline bool gbs_graph_decodes(const gbs_graph *graph)
{
    return graph->label == 0 && graph->top < graph->depth;
}

/* In such a graph: a group's twin, as far above the top as it is below, or the reverse. */
size_t gbs_graph_mirror(const gbs_graph *graph, size_t group);

/* The units of each hidden layer, or one zero where there is none. */
gbs_sizes gbs_layer_sizes(const gbs_graph *graph);

/* One size as a number, and several as a list. NULL if memory ran out. */
json_t *gbs_sizes_json(const gbs_sizes *sizes);

#endif
