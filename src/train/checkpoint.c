/* A checkpoint is a model file with the rest of the run's state, under names that start "run.". */
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/report.h"
#include "base/run/ranks.h"
#include "graph/ties.h"
#include "train/trainer.h"

static gbs_status visit_run(gbs_trainer *trainer, gbs_tensor_visitor visitor)
{
    double update = (double)trainer->update;
    double converged = trainer->converged;

    GBS_TRY(gbs_visit_doubles(visitor, "run.update", &update, 1));
    if (!(update >= 0 && update <= (double)trainer->learner.updates))
        return gbs_archive_damaged(visitor.archive, "its count of updates makes no sense");
    trainer->update = (uint64_t)update;

    GBS_TRY(gbs_visit_doubles(visitor, "run.converged", &converged, 1));
    trainer->converged = converged != 0;
    if (trainer->learner.ops->tensors != NULL)
        GBS_TRY(trainer->learner.ops->tensors(&trainer->learner, visitor));
    return gbs_monitor_visit(&trainer->monitor, visitor);
}

/* The stage, the updates before it, and the ranks. A stage's graph needs only the shape of those
 * before. */
static gbs_status visit_stage(gbs_trainer *trainer, gbs_tensor_visitor visitor)
{
    double counts[] = {(double)trainer->stage, (double)trainer->before,
                       (double)gbs_rank_count(&trainer->ctx)};

    GBS_TRY(gbs_visit_doubles(visitor, "run.stage", counts, GBS_COUNT_OF(counts)));
    if (counts[2] != (double)gbs_rank_count(&trainer->ctx))
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: that run had %g rank%s, each with chains of its own; start as many, "
                        "or remove that file to start again",
                        trainer->config.checkpoint, counts[2], counts[2] == 1 ? "" : "s");
    if (counts[0] == (double)trainer->stage_count && trainer->sequel != NULL)
        gbs_add_stage(trainer, trainer->sequel);
    if (!(counts[0] >= 0 && counts[0] < (double)trainer->stage_count && counts[1] >= 0 &&
          counts[1] < 0x1p62))
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: that run had more layers than this one; repeat its command, or remove "
                        "that file to start again",
                        trainer->config.checkpoint);
    while (trainer->stage < (size_t)counts[0])
        GBS_TRY(gbs_trainer_advance(trainer));
    trainer->before = (uint64_t)counts[1];
    return GBS_OK;
}

static const char *fingerprint_of(const gbs_trainer *trainer, char text[GBS_NUMBER_SIZE])
{
    uLong sum = gbs_dataset_fingerprint(&trainer->dataset);

    const gbs_pairs *pairs = &trainer->model->pairs;
    const gbs_graph *own = &trainer->model->graph;

    for (const gbs_graph *graph = trainer->init != NULL ? &trainer->init->graph : NULL;
         graph != NULL; graph = graph->encoder != NULL ? &graph->encoder->graph : NULL)
        sum = crc32_z(sum, (const Bytef *)graph->parameters, graph->size * sizeof(float));
    if (pairs->each != NULL)
        sum = crc32_z(sum, (const Bytef *)pairs->each, pairs->count * sizeof(gbs_pair));
    if (own->ties != NULL)
        sum = crc32_z(sum, (const Bytef *)own->ties->classes, own->size * sizeof(uint32_t));
    return gbs_format(text, GBS_NUMBER_SIZE, "%08lx", sum);
}

static gbs_status store(const gbs_trainer *trainer, gbs_archive *archive)
{
    gbs_trainer copy = *trainer; /* visit_run() serves both ways, so it writes to its trainer */
    char fingerprint[GBS_NUMBER_SIZE];

    GBS_TRY(gbs_model_store(trainer->model, archive));
    GBS_TRY(gbs_archive_set_text(archive, "data", fingerprint_of(trainer, fingerprint)));
    GBS_TRY(visit_stage(&copy, (gbs_tensor_visitor){archive, false}));
    return visit_run(&copy, (gbs_tensor_visitor){archive, false});
}

gbs_status gbs_trainer_save(const gbs_trainer *trainer, const char *path)
{
    gbs_archive archive = {0};

    if (gbs_trainer_check(trainer) != GBS_OK)
        return GBS_FAIL(gbs_trainer_check(trainer), "%s: nothing is saved, because %s", path,
                        gbs_last_error());

    gbs_status status = store(trainer, &archive);
    if (status == GBS_OK && trainer->ctx.rank == 0)
        status = gbs_archive_write(&archive, path, true);
    gbs_archive_release(&archive);
    return status;
}

static const char *as_text(const json_t *value, char text[GBS_MESSAGE_SIZE / 4])
{
    const size_t size = GBS_MESSAGE_SIZE / 4;

    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_number(value))
        return gbs_format_number(text, json_number_value(value), false);
    text[gbs_min(json_dumpb(value, text, size - 1, JSON_ENCODE_ANY), size - 1)] = '\0';
    return text;
}

/* What the run chose for itself stands, whatever it would choose now. Of the method, that is only
 * the name: 0.1.0 chose ptt where pcd serves now. */
static gbs_status adopt_choices(gbs_trainer *trainer, const json_t *stored)
{
    json_t *recipe = trainer->model->recipe;
    const json_t *l2 = json_object_get(stored, "l2");
    const char *method = json_string_value(json_object_get(stored, "method"));
    int failed = 0;

    if (trainer->asked.optimizer.l2 == GBS_AUTO && json_is_number(l2) &&
        json_number_value(l2) >= 0) {
        trainer->config.optimizer.l2 = json_number_value(l2);
        failed |= json_object_set_new(recipe, "l2", gbs_json_copy(l2));
    }
    if (trainer->config.method == GBS_METHOD_PCD && method != NULL && strcmp(method, "ptt") == 0)
        failed |= json_object_set_new(recipe, "method", json_string(method));
    return failed ? gbs_json_failure() : GBS_OK;
}

/* An option that the checkpoint does not know came with a later release, and cannot be compared. */
static gbs_status compare_options(const gbs_trainer *trainer, json_t *stored, const char *path)
{
    const char *name = NULL;
    json_t *value = NULL;

    json_object_foreach(stored, name, value)
    {
        const json_t *ours = json_object_get(trainer->model->recipe, name);
        char flag[GBS_NUMBER_SIZE];
        char then[GBS_MESSAGE_SIZE / 4] = "";
        char now[GBS_MESSAGE_SIZE / 4] = "";

        if (ours != NULL && !json_equal(value, ours))
            return GBS_FAIL(GBS_ERROR_DATA,
                            "%s: that run had %s %s, and this one has %s; give it that value, or "
                            "remove that file to start again",
                            path, gbs_option_flag(name, flag, sizeof flag), as_text(value, then),
                            as_text(ours, now));
    }
    return GBS_OK;
}

static gbs_status restore(gbs_trainer *trainer, gbs_archive *archive)
{
    const char *path = trainer->config.checkpoint;
    const gbs_tensor_visitor visitor = {archive, true};
    gbs_graph *graph = &trainer->model->graph;
    char fingerprint[GBS_NUMBER_SIZE];

    GBS_TRY(gbs_model_file_read(path, archive));
    if (gbs_archive_text(archive, "data") == NULL)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: it is a finished model, and no checkpoint; drop --resume", path);
    if (strcmp(gbs_archive_text(archive, "data"), fingerprint_of(trainer, fingerprint)) != 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: that run had other data than %s, or other weights, labels, held-out "
                        "rows, --graph or first model; "
                        "give the same, or remove that file to start again",
                        path, trainer->dataset.data->origin);
    GBS_TRY(visit_stage(trainer, visitor));

    json_t *stored = NULL;
    GBS_TRY(gbs_archive_json(archive, "options", &stored));

    gbs_status status = adopt_choices(trainer, stored);

    if (status == GBS_OK)
        status = compare_options(trainer, stored, path);
    json_decref(stored);
    GBS_TRY(status);

    GBS_TRY(gbs_visit_graph(visitor, graph));
    if (trainer->model->type->tensors != NULL)
        GBS_TRY(trainer->model->type->tensors(trainer->model, visitor));

    GBS_TRY(visit_run(trainer, visitor));
    trainer->last_good = trainer->update;
    return gbs_modes_resume(&trainer->modes);
}

bool gbs_has_checkpoint(const gbs_train_config *config)
{
    return config->checkpoint != NULL && access(config->checkpoint, F_OK) == 0;
}

gbs_status gbs_kept_options(const char *checkpoint, json_t **options)
{
    gbs_archive archive = {0};
    gbs_status status = gbs_model_file_read(checkpoint, &archive);

    *options = NULL;
    if (status == GBS_OK)
        status = gbs_archive_json(&archive, "options", options);
    gbs_archive_release(&archive);
    return status;
}

gbs_status gbs_kept_hidden(const char *checkpoint, size_t *size)
{
    json_t *stored = NULL;

    GBS_TRY(gbs_kept_options(checkpoint, &stored));

    const json_t *hidden = json_object_get(stored, "hidden");

    *size = (size_t)json_integer_value(json_is_array(hidden) ? json_array_get(hidden, 0) : hidden);
    json_decref(stored);
    return GBS_OK;
}

gbs_status gbs_trainer_resume(gbs_trainer *trainer)
{
    gbs_archive archive = {0};
    const gbs_status status = restore(trainer, &archive);

    gbs_archive_release(&archive);
    return status;
}
