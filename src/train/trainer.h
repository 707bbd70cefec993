/* A training run: one stage, or several one after another. Each trains one graph in the one loop.
 */
#ifndef GBS_TRAIN_TRAINER_H
#define GBS_TRAIN_TRAINER_H

#include "train/monitor/monitor.h"
#include "train/stages/modes.h"
#include "train/stages/target.h"

typedef struct gbs_stage gbs_stage;

/* What a stage chooses, once it has its graph and has resolved the config. */
typedef struct gbs_stage_setup {
    const gbs_learner_ops *learner;
    const gbs_metric *metric; /* NULL where nothing can be measured */
    const gbs_stage *sequel;  /* a further stage that its end may call for, or NULL */
} gbs_stage_setup;

struct gbs_stage {
    /* Gives the model the stage's graph, with no parameters yet, and resolves the config. */
    gbs_status (*build)(gbs_trainer *trainer, gbs_stage_setup *setup);

    /* Gives the graph its base and its first parameters. */
    gbs_status (*start)(const gbs_trainer *trainer, gbs_arena *scratch);

    /* Puts what was learnt earlier over those. It may be NULL. */
    void (*inherit)(const gbs_graph *graph, const gbs_model *pretrained);

    /* For a sequel: whether the stage that has just ended calls for it. */
    gbs_status (*is_needed)(const gbs_trainer *trainer, bool *needed);
};

struct gbs_trainer {
    gbs_context ctx;
    gbs_data_config reading;
    gbs_train_config asked;     /* the caller's, with what holds for all stages resolved */
    gbs_train_config config;    /* that of the stage, with every "auto" resolved */
    const gbs_model_type *type; /* of the finished model */

    /* Gives the model the stage's config as its recipe, by the names of the options. */
    gbs_status (*record)(const gbs_trainer *trainer);

    gbs_model *model;
    gbs_model *init;    /* the model that the run starts from, or NULL */
    bool finetunes;     /* the run turns `init` into a model of another type */
    gbs_model *earlier; /* the result of the stages before, while the last one takes it over */
    gbs_table *labels;  /* if we read them ourselves */
    gbs_dataset dataset;

    const gbs_stage *stages[GBS_MAX_LAYERS + 1];
    size_t stage, stage_count;
    uint64_t before; /* the updates of the earlier stages */

    /* Of the stage. */
    gbs_learner learner;
    const gbs_stage *sequel;
    gbs_monitor monitor;
    gbs_target target;
    gbs_modes modes;
    uint64_t usual_updates; /* of a default run, where its type has a rule of its own; else 0 */
    uint64_t update;        /* made so far */
    uint64_t last_good;     /* the latest update after which the parameters were found sound */
    uint64_t period;        /* updates between such looks */
    bool converged;
    gbs_arena arena;

    bool diverged;
    bool broken;      /* a stage could not be set up */
    bool has_saved;   /* this run has written its checkpoint */
    bool all_stopped; /* every rank has been cancelled at the same update */
    double started;
};

/* Plans the run of a trainer that has its configs, its type and any `init`, and begins its first
 * stage or resumes it. */
gbs_status gbs_trainer_set_up(gbs_trainer *trainer, const gbs_table *data);

/* Tells the notice callback of the run, and then of each further stage. */
void gbs_announce_run(const gbs_trainer *trainer);
void gbs_announce_stage(const gbs_trainer *trainer);

static inline void gbs_add_stage(gbs_trainer *trainer, const gbs_stage *stage)
{
    trainer->stages[trainer->stage_count++] = stage;
}

/* Empties the model's graph for a stage that starts from pre-trained layers, and finds those: the
 * model being fine-tuned, or else the result of the earlier stages. The trainer owns them. */
gbs_status gbs_trainer_pretrained(gbs_trainer *trainer, const gbs_model **pretrained);

/* Makes the learner and the monitor, once the config is resolved. */
gbs_status gbs_trainer_alloc_buffers(gbs_trainer *trainer, gbs_stage_setup setup);

/* Gives back all that gbs_trainer_alloc_buffers() and the stage's updates took. */
void gbs_trainer_release_buffers(gbs_trainer *trainer);

/* Gives the stage's graph, or a copy of it, the best parameters that the stage has kept. */
void gbs_trainer_recall(const gbs_trainer *trainer, const gbs_graph *graph);

/* Ends the present stage, with the best that it has kept, and begins the next. */
gbs_status gbs_trainer_advance(gbs_trainer *trainer);

/* Makes all the updates that are left, with progress, and with checkpoints by the clock. */
gbs_status gbs_run_to_end(gbs_trainer *trainer);

/* Whether there is a file where the config names a checkpoint. */
bool gbs_has_checkpoint(const gbs_train_config *config);

/* Continues from the checkpoint, which must be of the same data and options. */
gbs_status gbs_trainer_resume(gbs_trainer *trainer);

/* A checkpoint's options, and the size of the first hidden layer in them, or 0. */
gbs_status gbs_kept_options(const char *checkpoint, json_t **options);
gbs_status gbs_kept_hidden(const char *checkpoint, size_t *size);

/* Fails if the run has diverged, is broken or has lost its device. */
gbs_status gbs_trainer_check(const gbs_trainer *trainer);

#endif
