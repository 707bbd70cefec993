/* Checks a run's config against its type, opens its dataset and lists its stages. */
#include "models/shared/plan.h"

#include <math.h>

#include "data/source/label.h"
#include "model/structure.h"

enum {
    MAX_HIDDEN = 512,
    MAX_SLOW_HIDDEN = 128, /* of the rectified kinds, each of which says more than a bit */
    ADAM_COPIES = 8        /* of the weights at a run's peak, as measured; two fewer for SGD */
};

static bool is_fully_visible(const gbs_trainer *trainer)
{
    const gbs_sizes *sizes = &trainer->asked.model.hidden;

    return trainer->init != NULL ? trainer->init->graph.hidden == 0
                                 : sizes->count == 1 && sizes->of[0] == 0;
}

static gbs_status check_config(const gbs_trainer *trainer, const gbs_plan *plan)
{
    const gbs_model_type *type = trainer->type;
    const gbs_sizes *sizes = &trainer->asked.model.hidden;
    const bool has_labels = gbs_has_labels_file(&trainer->reading);

    if (sizes->count > 1 && plan->each == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--hidden: --model %s has one hidden layer; give one size, or use --model "
                        "dbn, dbm or autoencoder",
                        type->name);
    for (size_t i = 0; i < sizes->count; i++)
        if (sizes->of[i] == 0 && !gbs_heeds(type, GBS_ON_PAIRS))
            return GBS_FAIL(GBS_ERROR_USAGE,
                            "--hidden: only --model bm can have 0 hidden units; give at least 1");

    if (gbs_is_given(trainer->asked.model.graph) &&
        (!gbs_heeds(type, GBS_ON_PAIRS) || trainer->init != NULL))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--graph lists the pairs of columns that a new general machine couples; "
                        "use it with --model bm, and without --init");

    if (trainer->asked.model.synchrony && !gbs_heeds(type, GBS_ON_PAIRS))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--synchrony belongs to a pairwise machine; add --model bm --hidden 0");

    if (has_labels && (type->reads_text || (sizes->count == 1 && sizes->of[0] == 0)))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--labels: a %s learns without labels; drop the flag, or train a "
                        "classifier with --model rbm and hidden units",
                        type->reads_text ? "word model" : "fully visible machine");
    if (has_labels && !gbs_heeds(type, GBS_ON_JOINT_LABELS))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--labels: --model %s learns without labels; drop the flag, and give them "
                        "to gibbsite finetune afterwards",
                        type->name);
    return GBS_OK;
}

/* A fully visible machine has one optimum, which a held-out share would only move. */
static gbs_status open_dataset(gbs_trainer *trainer, const gbs_table *data)
{
    gbs_train_config *config = &trainer->asked;
    gbs_model *model = trainer->model;
    const gbs_dataset_plan plan = {config->generative_weight == 0 &&
                                       config->label_loss != GBS_LABEL_LOSS_NONE,
                                   !is_fully_visible(trainer)};

    if (trainer->type->reads_text)
        return gbs_dataset_open_text(&trainer->dataset, &model->vocabulary, data, &trainer->ctx,
                                     &trainer->reading, config);

    GBS_TRY(trainer->init != NULL ? gbs_schema_copy(&model->schema, &trainer->init->schema)
                                  : gbs_read_inherited_schema(config, &model->schema));
    trainer->reading.label_aside = !gbs_heeds(trainer->type, GBS_ON_JOINT_LABELS);
    return gbs_dataset_open(&trainer->dataset, &model->schema, data, plan, &trainer->ctx,
                            &trainer->reading, config);
}

gbs_status gbs_size_like_visible(const gbs_trainer *trainer, size_t *size)
{
    const char *name = trainer->asked.model.hidden_kind;
    const gbs_kind *kind = NULL;

    /* A mixture of kinds, or a wrong name, is for the constructor to deal with. */
    const bool is_slow =
        name != NULL && gbs_kind_named(name, "", &kind) == GBS_OK && kind->slowness > 1;

    *size =
        gbs_min(is_slow ? MAX_SLOW_HIDDEN : MAX_HIDDEN,
                gbs_max(GBS_USUAL_HIDDEN, gbs_padded(gbs_schema_slots(&trainer->model->schema))));
    return GBS_OK;
}

/* Fails, before any memory is taken, if the run's weights and chains cannot fit. */
static gbs_status check_memory(const gbs_trainer *trainer)
{
    const gbs_train_config *config = &trainer->asked;
    const double slots = (double)gbs_schema_slots(&trainer->model->schema);
    const double chains =
        (double)gbs_count_or(config->chains, 0) *
        (double)(config->method == GBS_METHOD_PT ? gbs_count_or(config->rungs, GBS_USUAL_RUNGS)
                                                 : 1);
    const int copies = ADAM_COPIES - (config->optimizer.rule == GBS_OPTIMIZER_SGD ? 2 : 0);
    double weights = gbs_heeds(trainer->type, GBS_ON_PAIRS) && !gbs_is_given(config->model.graph)
                         ? slots * slots / 2
                         : 0;
    double below = slots;

    for (size_t layer = 0; layer < config->model.hidden.count; layer++) {
        weights = fmax(weights, below * (double)config->model.hidden.of[layer]);
        below = (double)config->model.hidden.of[layer];
    }
    return gbs_check_memory(sizeof(float) * (copies * weights + chains * (slots + below)));
}

gbs_status gbs_follow_plan(gbs_trainer *trainer, const gbs_table *data, const gbs_plan *plan)
{
    gbs_train_config *config = &trainer->asked;
    gbs_sizes *sizes = &config->model.hidden;

    GBS_TRY(check_config(trainer, plan));
    gbs_prepare_for_target(config);
    trainer->dataset.data = data;
    GBS_TRY((plan->open != NULL ? plan->open : open_dataset)(trainer, data));
    config->objective = GBS_OBJECTIVE_CLASSIFY;

    if (sizes->count == 0 && trainer->init == NULL) {
        size_t size = plan->hidden;

        if (plan->usual_size != NULL)
            GBS_TRY(plan->usual_size(trainer, &size));
        *sizes = (gbs_sizes){plan->is_deep ? 2 : 1, {size, size}};
    }
    GBS_TRY(check_memory(trainer));

    if (trainer->init != NULL || sizes->count == 1) {
        gbs_add_stage(trainer, trainer->init != NULL ? plan->continued : plan->alone);
        return GBS_OK;
    }
    while (trainer->stage_count < sizes->count)
        gbs_add_stage(trainer, plan->each);
    if (plan->last != NULL)
        gbs_add_stage(trainer, plan->last);
    return GBS_OK;
}

gbs_status gbs_add_level(gbs_trainer *trainer, const gbs_encoder_ops *ops)
{
    gbs_graph *graph = &trainer->model->graph;
    gbs_train_config *config = &trainer->config;
    const bool is_pretraining = trainer->stage_count > config->model.hidden.count;

    if (is_pretraining && config->pretrain_epochs != GBS_AUTO)
        config->epochs = config->pretrain_epochs;
    GBS_TRY(trainer->stage > 0 ? gbs_stack_push(graph, ops)
                               : gbs_model_add_visible(trainer->model));
    return gbs_graph_add_layer(graph, config->model.hidden.of[trainer->stage], &config->model);
}

static gbs_status check_origin(const gbs_trainer *trainer)
{
    const gbs_train_config *config = &trainer->asked;
    const gbs_model *from = trainer->init;
    const gbs_graph *graph = &from->graph;

    if (from->type->reads_text || graph->hidden == 0)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s has no layers over a table to fine-tune; start from an rbm, dbn, dbm "
                        "or autoencoder",
                        graph->hidden == 0 ? "a fully visible machine" : "a word model");
    if (from->type->is_special)
        return GBS_FAIL(GBS_ERROR_USAGE, "this model cannot be fine-tuned: %s",
                        from->type->refusal);
    if (config->objective == GBS_OBJECTIVE_UP_DOWN &&
        (gbs_sees_cells(graph) || !gbs_has_chains(from) || config->from_scratch))
        return GBS_FAIL(
            GBS_ERROR_USAGE, "--objective up-down improves a trained dbn of two or more layers; %s",
            config->from_scratch ? "drop --from-scratch" : "train one with --model dbn");
    if (config->objective == GBS_OBJECTIVE_RECONSTRUCT && !gbs_has_chains(from) &&
        !gbs_graph_decodes(graph))
        return GBS_FAIL(GBS_ERROR_USAGE, "--objective reconstruct: a classifier has no way down; "
                                         "start from the model that it was made from");
    if (config->objective != GBS_OBJECTIVE_CLASSIFY && gbs_has_labels_file(&trainer->reading))
        return GBS_FAIL(
            GBS_ERROR_USAGE,
            "--labels: only --objective classify learns from labels; drop one of the two");
    if (config->objective == GBS_OBJECTIVE_CLASSIFY && !gbs_names_label(&trainer->reading) &&
        graph->label == 0)
        return GBS_FAIL(GBS_ERROR_USAGE, "there are no labels to learn from; add --labels FILE or "
                                         "--label COLUMN, or choose --objective reconstruct");
    return GBS_OK;
}

gbs_status gbs_plan_tuning(gbs_trainer *trainer, const gbs_table *data, const gbs_stage *stage)
{
    const gbs_model *from = trainer->init;
    gbs_train_config *config = &trainer->asked;
    gbs_schema *schema = &trainer->model->schema;

    GBS_TRY(check_origin(trainer));
    config->init = NULL;
    config->model.hidden = gbs_layer_sizes(&from->graph);
    gbs_add_stage(trainer, stage);

    GBS_TRY(gbs_hold_labels(&trainer->reading, data, &trainer->labels));
    GBS_TRY(
        config->objective == GBS_OBJECTIVE_CLASSIFY
            ? gbs_schema_add_label(schema, &from->schema, data, &trainer->ctx, &trainer->reading)
            : gbs_schema_drop_label(schema, &from->schema));
    return gbs_dataset_open(&trainer->dataset, schema, data,
                            (gbs_dataset_plan){true, true, config->self_training > 0},
                            &trainer->ctx, &trainer->reading, config);
}
