/* Boltzmann machines over a table: the restricted and the general one, and what the deep types take
 * from them. */
#ifndef GBS_MODELS_MACHINE_MACHINE_H
#define GBS_MODELS_MACHINE_MACHINE_H

#include "eval/rows/class_probs.h"
#include "eval/rows/reconstruction.h"
#include "models/shared/jobs.h"
#include "models/shared/plan.h"

extern const gbs_model_type gbs_rbm_type, gbs_bm_type;

/* What is coupled, beyond each layer to the next. */
typedef struct gbs_laterals {
    bool within_visible, within_hidden;
    gbs_pairs pairs; /* the only visible units that are coupled; or none for all */
    bool synchrony;
} gbs_laterals;

/* Chooses a graph's two sides and couples it. Refuses a pairing whose partition function can be
 * infinite. */
gbs_status gbs_machine_connect(gbs_graph *graph, gbs_laterals laterals);

/* A whole graph, for a model that has its schema. A size of zero adds no layer. */
gbs_status gbs_machine_build(gbs_model *model, const gbs_model_config *config,
                             gbs_laterals laterals);

/* ---- Training -------------------------------------------------------------------------------- */

/* The stage of a machine with one hidden layer or none, and that of --init. */
extern const gbs_stage gbs_machine_stage, gbs_continued_stage;

/* For other stages: the end of `build`, then `start`, and a plan's `usual_size`. */
gbs_status gbs_settle_machine(gbs_trainer *trainer, gbs_stage_setup *setup, bool pretrained);
gbs_status gbs_start_machine(const gbs_trainer *trainer, gbs_arena *scratch);
gbs_status gbs_usual_machine_size(const gbs_trainer *trainer, size_t *size);

/* For a general machine's `build`: its graph, by any --graph; the ties of --tied; and those that
 * keep the zeros of a trained one. */
gbs_status gbs_build_general(gbs_trainer *trainer);
gbs_status gbs_tie_machine(gbs_trainer *trainer);
gbs_status gbs_keep_zeros(gbs_graph *graph, const gbs_graph *from);

/* The highest hidden unit that --graph names, or 0. */
gbs_status gbs_count_named_hidden(const gbs_trainer *trainer, size_t *count);

/* The end of `build` under --method grow. */
gbs_status gbs_settle_growth(gbs_trainer *trainer, gbs_stage_setup *setup);

/* The sequel of a stage whose fit can run away, or NULL. */
const gbs_stage *gbs_refit_stage(const gbs_trainer *trainer);

/* Trains an RBM further, in place, with chains that the caller keeps from one call to the next. The
 * trainer has its context, its configs and the model. */
gbs_status gbs_train_in_place(gbs_trainer *trainer, const gbs_table *data, float *chains,
                              size_t count);

/* ---- Jobs ------------------------------------------------------------------------------------ */

gbs_status gbs_machine_means(gbs_arena *arena, gbs_row_map map, const gbs_context *ctx,
                             size_t layer, float *means);

gbs_status gbs_evaluate_machine(gbs_job *job);
gbs_status gbs_sample_rows(gbs_job *job);
gbs_status gbs_diagnose_mixing(gbs_job *job); /* the report of the type's own `sample` */
gbs_status gbs_impute_rows(gbs_job *job);
gbs_status gbs_denoise_rows(gbs_job *job);
gbs_status gbs_list_mutations(gbs_job *job);
gbs_status gbs_score_mutants(gbs_job *job); /* its part for the option "mutants" */

/* These refuse a model that does not suit them. */
gbs_status gbs_step_rows(gbs_job *job);
gbs_status gbs_list_couplings(gbs_job *job);
gbs_status gbs_draw_couplings(gbs_job *job);

extern const struct gbs_page_ops gbs_machine_page;

/* The members of a type that all machines share, and those of one that is not a stack. */
#define GBS_ANY_MACHINE                                                                            \
    .has_likelihood = true, .typicality = gbs_typicality, .cell_losses = gbs_map_conditionals,     \
    .class_log_probs = gbs_class_log_probs, .reconstruction_errors = gbs_reconstruction_errors,    \
    .hidden_means = gbs_machine_means, .evaluate = gbs_evaluate_machine,                           \
    .transform = gbs_transform_rows, .predict = gbs_predict_labels, .sample = gbs_sample_rows,     \
    .page = &gbs_machine_page
#define GBS_ONE_MACHINE                                                                            \
    GBS_ANY_MACHINE, .score_rows = gbs_score_rows, .score = gbs_score_table,                       \
                     .impute = gbs_impute_rows, .denoise = gbs_denoise_rows,                       \
                     .mutations = gbs_list_mutations

enum {
    GBS_MACHINE_TOPICS = GBS_ON_COLUMNS | GBS_ON_HIDDEN_KINDS | GBS_ON_METHOD | GBS_ON_CHAINS
};

#endif
