/* A type of model: all that shared code may ask of one. Each is a folder of src/models, and a line
 * in api/model_types.h. */
#ifndef GBS_MODEL_TYPE_H
#define GBS_MODEL_TYPE_H

#include "eval/interactions.h"
#include "eval/rows/conditionals.h"
#include "eval/rows/rows.h"

typedef struct gbs_job gbs_job;       /* job.h */
typedef struct gbs_stored gbs_stored; /* structure.h */

typedef gbs_status (*gbs_job_fn)(gbs_job *job);

/* The options that only some types heed fall into these topics. */
enum {
    GBS_ON_COLUMNS = 1 << 0,
    GBS_ON_WORDS = 1 << 1,
    GBS_ON_PAIRS = 1 << 2, /* couplings within a layer */
    GBS_ON_LABELS = 1 << 3,
    GBS_ON_JOINT_LABELS = 1 << 4, /* learnt together with the rows */
    GBS_ON_METHOD = 1 << 5,
    GBS_ON_CHAINS = 1 << 6,
    GBS_ON_INIT = 1 << 7,
    GBS_ON_PRETRAINING = 1 << 8,
    GBS_ON_NETS = 1 << 9,
    GBS_ON_DECODER = 1 << 10,
    GBS_ON_CLASSIFIER = 1 << 11,
    GBS_ON_LABEL_LOSS = 1 << 12,
    GBS_ON_HIDDEN_KINDS = 1 << 13,
    GBS_ON_CONTEXT = 1 << 14,
    GBS_ON_DOCUMENTS = 1 << 15,
    GBS_ON_RATINGS = 1 << 16,
    GBS_ON_PATCHES = 1 << 17,
    GBS_ON_FILTERS = 1 << 18
};

/* `restore` and `plan` are needed, and so is `score_rows` for a type with a likelihood. A job that
 * is NULL is refused. */
typedef struct gbs_model_type {
    const char *name;
    unsigned topics;
    bool reads_text; /* through a vocabulary, and not a table through a schema */
    bool has_likelihood;
    bool may_read_text;    /* or else counts, whichever its training data is */
    bool reads_pictures;   /* of any sizes, and whole */
    bool is_given_rows;    /* it samples from given rows */
    bool is_special;       /* its layers see no plain columns, so none can be tuned or imported */
    bool has_arrays;       /* it can be exported all the same */
    const char *no_chains; /* why it has none, as a clause; or NULL where it has */
    const char *no_estimator; /* why --estimator is idle, as a clause; or NULL where it is not */
    const char *refusal;      /* why a job is NULL, and what to do instead */

    /* Adds its own keys to the "structure" of its file, if it has any; and builds its graph from
     * that. */
    int (*describe)(const gbs_model *model, json_t *structure);
    gbs_status (*restore)(gbs_model *model, const gbs_stored *stored);

    /* For one with more than a schema and a graph: copies that, visits it, and releases `own`. */
    gbs_status (*copy)(gbs_model *to, const gbs_model *from);
    gbs_status (*tensors)(gbs_model *model, gbs_tensor_visitor visitor);
    void (*release)(void *own);

    /* Each opens the trainer's dataset and lists its stages: for a new model, and for fine-tuning
     * another into one of this type. */
    gbs_status (*plan)(gbs_trainer *trainer, const gbs_table *data);
    gbs_status (*plan_tuning)(gbs_trainer *trainer, const gbs_table *data);

    /* For one that needs no chains: adjusts a trained model so that its samples have the data's
     * shares. Training has been through `learnt` rows. */
    gbs_status (*settle)(gbs_arena *arena, const gbs_model *model, double learnt,
                         const gbs_context *ctx);

    /* For one that is judged neither by its samples' moments nor by a baseline: writes why a
     * finished run cannot be trusted, as a sentence's end, or leaves that empty. */
    gbs_status (*find_fault)(const gbs_trainer *trainer, const gbs_model *model,
                             char fault[GBS_MESSAGE_SIZE]);

    /* What it makes of rows, for the shared jobs and for training's metrics. The last writes the
     * means of a hidden layer, a row after another. */
    gbs_scorer score_rows;
    gbs_row_fn class_log_probs, reconstruction_errors, typicality;
    gbs_status (*cell_losses)(const gbs_graph *graph, const gbs_source *source, gbs_range rows,
                              const gbs_context *ctx, gbs_conditional_fn take, void *context);
    gbs_status (*hidden_means)(gbs_arena *arena, gbs_row_map map, const gbs_context *ctx,
                               size_t layer, float *means);

    /* For one that needs no chains: draws the missing cells of the map's rows, or without a source
     * whole rows. It writes a unit's value for each of the schema's columns. */
    gbs_status (*draw_exactly)(const gbs_model *model, gbs_row_map map, const gbs_context *ctx,
                               float *cells);

    /* For one whose graph is no energy of the columns: how they interact, and the first layer's
     * weights, hidden units x visible slots. */
    gbs_status (*interactions)(gbs_arena *arena, const gbs_model *model, const gbs_context *ctx,
                               gbs_interactions *found);
    gbs_status (*filters)(const gbs_model *model, gbs_table **filters);

    gbs_job_fn evaluate, score, transform, predict, sample, impute, denoise, mutations;
    gbs_job_fn diagnose;             /* in the place of the usual checks */
    const struct gbs_page_ops *page; /* diagnose/page/page.h */
} gbs_model_type;

#endif
