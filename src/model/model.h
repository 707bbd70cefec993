/* A model: an energy graph, the schema through which it reads tables, and how it came about. */
#ifndef GBS_MODEL_MODEL_H
#define GBS_MODEL_MODEL_H

#include "couplings/sparse.h"
#include "data/text/vocabulary.h"
#include "eval/letters.h"
#include "graph/layers.h"
#include "model/type.h"

enum {
    GBS_FORMAT_VERSION = 2, /* the latest */
    GBS_QUANTILES = 1001    /* so percentiles come in tenths */
};

struct gbs_model {
    const gbs_model_type *type;
    gbs_schema schema;
    gbs_vocabulary vocabulary; /* of a model of text, which has no schema */
    gbs_graph graph;           /* the top one, in a stack */
    gbs_pairs pairs;  /* the only visible units that are coupled, in order; or none for all */
    bool keeps_zeros; /* its hidden units have only the weights that are not zero */
    json_t *recipe;   /* the resolved options, or NULL for an imported model */
    json_t *training; /* what training counted and measured, or NULL */

    /* Of minus the free energy over the training rows, in rising order. */
    double quantiles[GBS_QUANTILES];
    bool has_quantiles;

    /* Visible states that a file of 0.1.0 may have in the place of a mixture. Else no rows. */
    gbs_batch states;

    void *own; /* whatever else its type needs */
};

/* An empty model, for the caller to give a schema and then a graph. */
gbs_status gbs_model_create(const gbs_model_type *type, gbs_model **model);

/* Gives the graph the schema's groups. */
gbs_status gbs_model_add_visible(gbs_model *model);

/* Sets `pairs` to these pairs of columns, by their numbers in the schema. They must differ, and
 * have units. Their order, and repeats, do not matter. */
gbs_status gbs_model_list_pairs(gbs_model *model, const uint32_t (*columns)[2], size_t count);
gbs_status gbs_model_copy_pairs(gbs_model *to, const gbs_model *from);

/* All of another model but the record of its training. */
gbs_status gbs_model_copy(const gbs_model *from, gbs_model **model);

/* The oldest format that holds the model, so that the most releases read it. */
static inline int gbs_format_version(const gbs_model *model)
{
    const gbs_schema *schema = &model->schema;
    const bool has_own_alphabet =
        schema->alphabet != NULL && gbs_alphabet_name(schema->alphabet) == schema->alphabet;

    return model->type->is_special || has_own_alphabet || schema->reading.focus.count > 0 ||
                   gbs_synchrony_of(&model->graph) != NULL
               ? 2
               : 1;
}

/* The report of `info`, or NULL if memory ran out. */
json_t *gbs_model_json(const gbs_model *model);

/* The groups up to the top layer, as a list of {layer, kind, units} and, for hidden ones that need
 * it, levels. */
json_t *gbs_model_layers_json(const gbs_model *model);

static inline bool gbs_heeds(const gbs_model_type *type, unsigned topic)
{
    return topic == 0 || (type->topics & topic) != 0;
}

static inline bool gbs_has_words(const gbs_model *model)
{
    return model->vocabulary.words.count > 0;
}

static inline bool gbs_has_chains(const gbs_model *model)
{
    return model->type->no_chains == NULL;
}

/* Whether it draws rows of a table, by chains or exactly. */
static inline bool gbs_draws_rows(const gbs_model *model)
{
    return gbs_has_chains(model) || model->type->draw_exactly != NULL;
}

/* Whether the graph by itself gives a row of a table an energy. */
static inline bool gbs_has_row_energy(const gbs_model *model)
{
    return gbs_has_chains(model) && gbs_sees_cells(&model->graph);
}

/* Whether eval/interactions.h suits the model. */
static inline bool gbs_has_pair_scores(const gbs_model *model)
{
    return gbs_has_row_energy(model) && model->graph.depth <= 1;
}

/* Whether a model has a likelihood of its rows, and learnt it: it may have learnt only its labels.
 */
bool gbs_is_generative(const gbs_model *model);

static inline bool gbs_is_distrusted(const gbs_model *model)
{
    return json_is_false(json_object_get(model->training, "trusted"));
}

static inline void gbs_warn_if_distrusted(const gbs_model *model, const gbs_context *ctx)
{
    if (gbs_is_distrusted(model))
        gbs_warn(ctx, "training found that this model cannot be trusted; gibbsite info says why");
}

/* The option "identity" of its training, or else the usual one. */
double gbs_identity_of(const gbs_model *model);

/* A source's rows. Those of an alignment are weighted as training would. */
gbs_status gbs_read_weighted_letters(gbs_letters *letters, gbs_arena *arena, const gbs_model *model,
                                     const gbs_source *source, const gbs_context *ctx);

/* Fails unless the model is one RBM over a table. `job` ends "only an rbm can". */
gbs_status gbs_check_restricted(const gbs_model *model, const char *job);

/* Drops all that training recorded, for a model whose parameters change afterwards. */
void gbs_model_forget_training(gbs_model *model);

/* Hands `*model` to the caller if `status` is good, and otherwise destroys it. Returns `status`. */
gbs_status gbs_model_unless(gbs_status status, gbs_model **model);

#endif
