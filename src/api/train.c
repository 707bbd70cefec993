/* The public calls that train, and what a run leaves in its checkpoint when it ends early. */
#include <stdlib.h>

#include "api/model_types.h"
#include "api/options.h"
#include "base/files/output.h"
#include "base/run/ranks.h"
#include "data/source/label.h"
#include "device/gpu/gpu.h"
#include "formats/table/album.h"
#include "model/structure.h"

/* A trainer, with what it was asked. */
typedef struct request {
    gbs_trainer trainer;
    gbs_options options;
} request;

/* The caller's options, as the trainer has resolved them in `config`. */
static gbs_options options_of(const gbs_trainer *trainer, const gbs_train_config *config)
{
    gbs_options options = ((const request *)trainer)->options;

    options.data = trainer->reading;
    options.train = *config;
    for (options.model = 1; gbs_model_types[options.model] != trainer->type;)
        options.model++;
    return options;
}

/* Gives a recipe the options that the first model has settled, such as the kinds and the scale.
 * Refuses one that was given another value. */
static gbs_status inherit_options(json_t *recipe, const gbs_model *init)
{
    static const char *const settled[] = {"visible",       "column", "hidden_kind",
                                          "hidden_levels", "scale",  "binarize"};
    json_t *defaults = gbs_options_recipe(gbs_options_or_defaults(NULL));
    gbs_status status = defaults != NULL ? GBS_OK : gbs_json_failure();
    char flag[GBS_NUMBER_SIZE];

    for (size_t i = 0; i < GBS_COUNT_OF(settled) && status == GBS_OK; i++) {
        const json_t *given = json_object_get(recipe, settled[i]);
        const json_t *inherited = json_object_get(init->recipe, settled[i]);

        if (given == NULL)
            continue;
        if (!json_equal(given, json_object_get(defaults, settled[i])) &&
            !json_equal(given, inherited))
            status =
                GBS_FAIL(GBS_ERROR_USAGE, "%s: the model of --init settles that; drop the flag",
                         gbs_option_flag(settled[i], flag, sizeof flag));
        else if (inherited == NULL)
            json_object_del(recipe, settled[i]);
        else if (json_object_set_new(recipe, settled[i], gbs_json_copy(inherited)) != 0)
            status = gbs_json_failure();
    }
    json_decref(defaults);
    return status;
}

static gbs_status record(const gbs_trainer *trainer)
{
    const gbs_options options = options_of(trainer, &trainer->config);
    gbs_model *model = trainer->model;

    json_decref(model->recipe);
    model->recipe = gbs_options_recipe(&options);
    if (model->recipe == NULL)
        return gbs_json_failure();
    return trainer->init != NULL ? inherit_options(model->recipe, trainer->init) : GBS_OK;
}

static gbs_status check_options(const gbs_options *options)
{
    const gbs_train_config *config = &options->train;
    gbs_options replacing = *options;

    if (config->optimizer.momentum > 0 && config->optimizer.rule != GBS_OPTIMIZER_SGD)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--momentum belongs to sgd, and Adam has its own; add --optimizer sgd");
    if (config->resume && config->checkpoint == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "--resume needs a file to resume from; give --checkpoint");

    replacing.ctx.force = true;
    return config->checkpoint != NULL && options->ctx.rank == 0
               ? gbs_check_output(config->checkpoint, &replacing)
               : GBS_OK;
}

static gbs_status open_init(gbs_trainer *trainer)
{
    const char *path = trainer->asked.init;

    GBS_TRY(gbs_model_load(path, NULL, &trainer->init));

    const gbs_model_type *type = trainer->init->type;
    if (!gbs_heeds(type, GBS_ON_INIT) && !gbs_has_row_energy(trainer->init))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--init: %s is of the kind %s, and only a table model, rbm, bm or dbm can "
                        "be trained on; %s",
                        path, type->name,
                        type->reads_text ? "drop the flag" : "see gibbsite finetune");
    if (trainer->reading.given.count > 0 || trainer->reading.history > 0)
        return GBS_FAIL(GBS_ERROR_USAGE, "--init: a conditional model starts from its own "
                                         "regression; drop the flag");
    if (trainer->type != type &&
        (trainer->type != &gbs_rbm_type ||
         (type == &gbs_table_type && ((const request *)trainer)->options.model != 0)))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--model: %s is of the kind %s, which --init keeps; drop the flag", path,
                        type->name);
    trainer->type = type;
    return GBS_OK;
}

static gbs_status copy_pretrained(gbs_trainer *trainer, const gbs_model *from)
{
    static const gbs_model_type *const tuned[] = {[GBS_OBJECTIVE_CLASSIFY] = &gbs_classifier_type,
                                                  [GBS_OBJECTIVE_RECONSTRUCT] =
                                                      &gbs_autoencoder_type,
                                                  [GBS_OBJECTIVE_UP_DOWN] = &gbs_dbn_type};

    trainer->type = tuned[trainer->asked.objective];
    trainer->finetunes = true;
    GBS_TRY(gbs_model_copy(from, &trainer->init));
    trainer->init->recipe = gbs_json_copy(from->recipe);
    return from->recipe == NULL || trainer->init->recipe != NULL ? GBS_OK : gbs_json_failure();
}

/* A checkpoint of 0.1.0 goes on as the RBM that it is. */
static gbs_status choose_type(request *run, const gbs_table *data)
{
    gbs_schema inherited = {0};
    gbs_status status = gbs_read_inherited_schema(&run->options.train, &inherited);

    if (status == GBS_OK && inherited.count == 0)
        status = gbs_choose_model(&run->options, data, &run->trainer.type);
    if (run->options.model == 0 && run->trainer.type == &gbs_bm_type)
        run->trainer.asked.model.hidden = (gbs_sizes){1};
    gbs_schema_release(&inherited);
    return status;
}

static gbs_status set_up(request *run, const gbs_model *from, const gbs_table *data)
{
    gbs_trainer *trainer = &run->trainer;
    const gbs_train_config *config = &run->options.train;

    GBS_TRY(gbs_check_not_same(config->checkpoint, data->origin, "the training data"));
    GBS_TRY(gbs_check_not_same(config->checkpoint, config->init, "the model of --init"));
    GBS_TRY(check_options(&run->options));
    GBS_TRY(gbs_open_device(&trainer->ctx));
    if (from != NULL && config->objective == GBS_OBJECTIVE_CLASSIFY)
        trainer->reading = gbs_with_folder_labels(trainer->reading, data);
    if (from != NULL)
        GBS_TRY(copy_pretrained(trainer, from));
    else if (trainer->ctx.energy != NULL)
        trainer->type = &gbs_energy_type;
    else if (config->init != NULL)
        GBS_TRY(open_init(trainer));
    else
        GBS_TRY(choose_type(run, data));
    if (data->album != NULL && !(from != NULL ? from->type : trainer->type)->reads_pictures)
        return gbs_refuse_album(data);
    GBS_TRY(gbs_trainer_set_up(trainer, data));

    const gbs_options asked = options_of(trainer, &trainer->asked);
    if (trainer->model->schema.count > 0)
        gbs_schema_announce(&trainer->model->schema, &trainer->ctx);
    gbs_warn_of_foreign_options(&asked);
    gbs_announce_run(trainer);
    return GBS_OK;
}

gbs_status gbs_trainer_create_from(const gbs_model *model, const gbs_table *data,
                                   const gbs_options *options, gbs_trainer **trainer)
{
    request *run = gbs_allocate(1, sizeof *run);

    *trainer = NULL;
    if (run == NULL)
        return GBS_ERROR_MEMORY;
    options = gbs_options_or_defaults(options);
    *run = (request){{gbs_with_threads_fixed(options->ctx), options->data, options->train,
                      .type = gbs_model_types[options->model], record, .started = gbs_clock()},
                     *options};

    const gbs_status status = set_up(run, model, data);
    if (status == GBS_OK)
        *trainer = &run->trainer;
    else
        gbs_trainer_destroy(&run->trainer);
    return status;
}

gbs_status gbs_trainer_create(const gbs_table *data, const gbs_options *options,
                              gbs_trainer **trainer)
{
    return gbs_trainer_create_from(NULL, data, options, trainer);
}

static gbs_status keep_interrupted(const gbs_trainer *trainer)
{
    const char *path = trainer->config.checkpoint;

    GBS_TRY(gbs_trainer_save(trainer, path));
    return GBS_FAIL(GBS_CANCELLED,
                    "interrupted after %llu of %llu updates; the run is kept in %s, and the same "
                    "command with --resume continues it",
                    (unsigned long long)trainer->update,
                    (unsigned long long)trainer->learner.updates, path);
}

/* A run repeats exactly. So the last good state costs no memory: we go back and reach it again. */
static gbs_status keep_last_good(gbs_trainer *trainer)
{
    const uint64_t last_good = trainer->before + trainer->last_good;
    const char *path = trainer->asked.checkpoint;
    gbs_options again = ((const request *)trainer)->options;
    const gbs_table *data = trainer->dataset.data;
    gbs_trainer *replay = NULL;
    char cause[GBS_MESSAGE_SIZE];

    gbs_format(cause, sizeof cause, "%s", gbs_last_error());
    again.train.resume |= trainer->has_saved;
    again.ctx.notice = NULL;
    trainer->broken = true;
    gbs_trainer_release_buffers(trainer);
    gbs_dataset_release(&trainer->dataset);
    gbs_stack_release(&trainer->model->graph);
    gbs_close_device(trainer->ctx.device);
    trainer->ctx.device = NULL;

    gbs_status status =
        gbs_trainer_create_from(trainer->finetunes ? trainer->init : NULL, data, &again, &replay);
    if (status == GBS_OK)
        status = gbs_trainer_step(replay, last_good - replay->before - replay->update);
    if (status == GBS_OK)
        status = gbs_trainer_save(replay, path);
    gbs_trainer_destroy(replay);
    GBS_TRY(status);
    return GBS_FAIL(GBS_ERROR_DIVERGED, "%s; the last good state, after %llu updates, is in %s",
                    cause, (unsigned long long)last_good, path);
}

/* Passes `status` on. Ranks can save only where all have stopped at the same update. */
static gbs_status keep_unfinished(gbs_trainer *trainer, gbs_status status)
{
    if (trainer->asked.checkpoint == NULL)
        return status;
    if (status == GBS_CANCELLED && (gbs_rank_count(&trainer->ctx) == 1 || trainer->all_stopped))
        return keep_interrupted(trainer);
    if (status != GBS_OK && trainer->has_saved && trainer->ctx.device != NULL &&
        trainer->ctx.device->ops->wait(trainer->ctx.device) != GBS_OK)
        return GBS_FAIL(status, "%s; --resume continues from %s", gbs_last_error(),
                        trainer->asked.checkpoint);
    return status == GBS_ERROR_DIVERGED ? keep_last_good(trainer) : status;
}

gbs_status gbs_trainer_run(gbs_trainer *trainer)
{
    if (trainer->broken)
        return gbs_trainer_check(trainer);
    return keep_unfinished(trainer, gbs_run_to_end(trainer));
}

gbs_status gbs_finetune(const gbs_model *model, const gbs_table *data, const gbs_options *options,
                        gbs_model **tuned, gbs_report **report)
{
    gbs_trainer *trainer = NULL;

    gbs_report_clear(report);
    *tuned = NULL;
    GBS_TRY(gbs_trainer_create_from(model, data, options, &trainer));

    gbs_status status = gbs_trainer_run(trainer);
    if (status == GBS_OK)
        status = keep_unfinished(trainer, gbs_trainer_result(trainer, tuned, report));
    gbs_trainer_destroy(trainer);
    return status;
}

gbs_status gbs_train(const gbs_table *data, const gbs_options *options, gbs_model **model,
                     gbs_report **report)
{
    return gbs_finetune(NULL, data, options, model, report);
}

gbs_status gbs_train_further(gbs_model *model, const gbs_table *data, const gbs_options *options,
                             float *chains, size_t count, gbs_report **report)
{
    gbs_options asked = *gbs_options_or_defaults(options);

    gbs_report_clear(report);
    asked.train.checkpoint = NULL;
    GBS_TRY(gbs_check_restricted(model, "be trained further in place"));
    GBS_TRY(check_options(&asked));

    gbs_trainer trainer = {gbs_with_threads_fixed(asked.ctx), asked.data, asked.train,
                           .model = model, .stage_count = 1};
    gbs_status status = gbs_open_device(&trainer.ctx);

    if (status == GBS_OK)
        status = gbs_train_in_place(&trainer, data, chains, count);
    gbs_close_device(trainer.ctx.device);
    gbs_dataset_release(&trainer.dataset);
    gbs_trainer_release_buffers(&trainer);
    return gbs_report_or_empty(status, report);
}
