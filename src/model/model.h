/* A model: an energy graph, the schema through which it reads tables, and how it came about. */
#ifndef GBS_MODEL_MODEL_H
#define GBS_MODEL_MODEL_H

#include "model/batch.h"

enum {
    GBS_FORMAT_VERSION = 1,
    GBS_QUANTILES = 1001 /* so percentiles come in tenths */
};

struct gbs_model {
    gbs_schema schema;
    gbs_graph graph;
    json_t *recipe;   /* the resolved options, or NULL for an imported model */
    json_t *training; /* what training counted and measured, or NULL */

    /* Of minus the free energy over the training rows, in rising order. */
    double quantiles[GBS_QUANTILES];
    bool has_quantiles;

    /* Visible states that training held in equilibrium, if its method does that. Else no rows. */
    gbs_batch states;
};

/* An empty model, for the caller to give a schema and then a graph. */
gbs_status gbs_model_create(gbs_model **model);

/* Builds a restricted machine over the schema, with `hidden` units of the options' kinds. */
gbs_status gbs_model_build_rbm(gbs_model *model, size_t hidden, const gbs_options *options);

/* Adds the schema's groups to the graph, as its visible layer. */
gbs_status gbs_model_add_visible(gbs_model *model);

/* Adds `count` hidden units that have `levels` values each, if their kind leaves that open. */
gbs_status gbs_model_add_hidden(gbs_model *model, const gbs_kind *kind, size_t count,
                                size_t levels);

/* The schema and the graph of another model. */
gbs_status gbs_model_copy(const gbs_model *from, gbs_model **model);

/* The groups, as a list of {layer, kind, units} and, for hidden ones that need it, levels. */
json_t *gbs_model_layers_json(const gbs_model *model);

/* Hands `*model` to the caller if `status` is good, and otherwise destroys it. Returns `status`. */
gbs_status gbs_model_unless(gbs_status status, gbs_model **model);

#endif
