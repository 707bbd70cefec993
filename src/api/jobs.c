/* The public calls that use a model. Each is a job, which the model's type carries out. */
#include <string.h>

#include "api/model_types.h"
#include "api/options.h"
#include "data/source/label.h"
#include "data/source/totals.h"
#include "device/gpu/gpu.h"
#include "diagnose/page/page.h"
#include "formats/table/album.h"
#include "models/arrays/arrays.h"
#include "models/peers/peers.h"

static gbs_job job_of(const gbs_model *model, const gbs_table *data, const gbs_options *options)
{
    options = gbs_options_or_defaults(options);
    return (gbs_job){&options->ctx, &options->data, &options->job, model, data};
}

static gbs_status sample(gbs_job *job)
{
    if (job->count == 0 || job->count > UINT32_MAX)
        return GBS_FAIL(GBS_ERROR_USAGE, "-n: %zu rows cannot be drawn; ask for 1 to %u",
                        job->count, UINT32_MAX);
    if (job->data != NULL && !job->model->type->is_given_rows)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: only a model with --given or --history draws from given rows; leave "
                        "the file out",
                        job->data->origin);
    return job->model->type->sample(job);
}

/* The other jobs do not take the option. */
static gbs_status open_device(gbs_context *ctx, const gbs_model *model, gbs_job_fn work)
{
    const gbs_model_type *type = model->type;

    if (work != sample && work != type->evaluate && work != type->score && work != type->transform)
        return GBS_OK;
    GBS_TRY(gbs_open_device(ctx));
    GBS_TRY(gbs_check_device(ctx, &model->graph));
    gbs_announce_device(ctx);
    return GBS_OK;
}

/* `table` is NULL for a job that makes none. */
static gbs_status run(gbs_job job, gbs_job_fn work, gbs_table **table, gbs_report **report)
{
    gbs_context ctx = gbs_with_threads_fixed(*job.ctx);
    const bool is_foreign =
        job.data != NULL && job.data->album != NULL && !job.model->type->reads_pictures;
    gbs_status status =
        is_foreign ? gbs_refuse_album(job.data) : open_device(&ctx, job.model, work);

    job.ctx = &ctx;
    if (status == GBS_OK)
        status = gbs_job_run(&job, work);
    gbs_close_device(ctx.device);

    gbs_report_clear(report);
    if (status == GBS_OK)
        status = gbs_table_unless(gbs_report_create(job.report, report), &job.table);
    if (table != NULL)
        *table = job.table;
    return status;
}

static void warn_of_unused(const gbs_job *job)
{
    const gbs_model_type *type = job->model->type;
    const int estimator = job->config->log_z.estimator;

    if (job->config->prompt != NULL && !type->reads_text)
        gbs_warn(job->ctx, "--prompt has no effect: only a word model has sentences to start");
    if (estimator == GBS_ESTIMATOR_AIS && type->no_estimator != NULL)
        gbs_warn(job->ctx, "--estimator has no effect: %s", type->no_estimator);
    if (gbs_is_given(job->config->rated) && !gbs_heeds(type, GBS_ON_RATINGS))
        gbs_warn(job->ctx, "--rated has no effect: only a model of ratings has users");
    if (gbs_is_given(job->config->mask) && !gbs_heeds(type, GBS_ON_PATCHES))
        gbs_warn(job->ctx, "--mask has no effect: only a model of patches takes one");
    if (estimator != GBS_ESTIMATOR_AUTO && !type->has_likelihood)
        gbs_warn(job->ctx, "--estimator has no effect: this model has no likelihood");
}

/* A job that the type may lack. One that fails gets no warning, so that its refusal stands alone.
 */
static gbs_status run_typed(gbs_job job, gbs_job_fn work, const char *what, gbs_table **table,
                            gbs_report **report)
{
    gbs_report_clear(report);
    if (table != NULL)
        *table = NULL;
    if (work == NULL)
        return gbs_refuse_job(job.model, what);

    GBS_TRY(run(job, work, table, report));
    if (work != job.model->type->transform)
        warn_of_unused(&job);
    return GBS_OK;
}

/* Totals would count as rows with every cell missing. A file of labels has a line for them. */
gbs_status gbs_evaluate(const gbs_model *model, const gbs_table *data, const gbs_options *options,
                        gbs_report **report)
{
    gbs_job job = job_of(model, data, options);
    const gbs_data_config labelled = gbs_with_folder_labels(*job.reading, data);
    gbs_table *kept = NULL;

    gbs_report_clear(report);
    if (model->graph.label != 0)
        job.reading = &labelled;
    if (gbs_names_label(job.reading) && model->graph.label == 0)
        return gbs_refuse_unlabelled(model, "be judged by labels");
    if (model->schema.skips_totals && !gbs_has_labels_file(job.reading))
        GBS_TRY(gbs_drop_totals(data, job.ctx, &kept));
    job.data = kept != NULL ? kept : data;

    const gbs_status status = run_typed(job, model->type->evaluate, "be evaluated", NULL, report);
    gbs_table_destroy(kept);
    return status;
}

gbs_status gbs_score(const gbs_model *model, const gbs_table *data, const gbs_options *options,
                     gbs_table **scores, gbs_report **report)
{
    return run_typed(job_of(model, data, options), model->type->score, "score rows", scores,
                     report);
}

gbs_status gbs_transform(const gbs_model *model, const gbs_table *data, const gbs_options *options,
                         gbs_table **features, gbs_report **report)
{
    return run_typed(job_of(model, data, options), model->type->transform, "transform rows",
                     features, report);
}

gbs_status gbs_predict(const gbs_model *model, const gbs_table *data, const gbs_options *options,
                       gbs_table **answers, gbs_report **report)
{
    return run_typed(job_of(model, data, options), model->type->predict, "predict", answers,
                     report);
}

gbs_status gbs_recommend(const gbs_model *model, const gbs_table *data, const gbs_options *options,
                         gbs_table **lists, gbs_report **report)
{
    return run(job_of(model, data, options), gbs_list_recommended, lists, report);
}

gbs_status gbs_impute(const gbs_model *model, const gbs_table *data, const gbs_options *options,
                      gbs_table **filled, gbs_report **report)
{
    return run_typed(job_of(model, data, options), model->type->impute, "impute", filled, report);
}

gbs_status gbs_denoise(const gbs_model *model, const gbs_table *data, const gbs_options *options,
                       gbs_table **clean, gbs_report **report)
{
    return run_typed(job_of(model, data, options), model->type->denoise, "denoise", clean, report);
}

gbs_status gbs_mutations(const gbs_model *model, const gbs_table *sequences,
                         const gbs_options *options, gbs_table **mutations, gbs_report **report)
{
    return run_typed(job_of(model, sequences, options), model->type->mutations, "score mutations",
                     mutations, report);
}

gbs_status gbs_sample(const gbs_model *model, size_t count, const gbs_options *options,
                      gbs_table **samples, gbs_report **report)
{
    return gbs_sample_with(model, NULL, count, options, samples, report);
}

gbs_status gbs_sample_with(const gbs_model *model, const gbs_table *data, size_t count,
                           const gbs_options *options, gbs_table **samples, gbs_report **report)
{
    gbs_job job = job_of(model, data, options);

    job.count = count;
    return run_typed(job, model->type->sample != NULL ? sample : NULL, "sample", samples, report);
}

gbs_status gbs_gibbs(const gbs_model *model, const gbs_table *data, const gbs_options *options,
                     gbs_table **rows, gbs_report **report)
{
    return run(job_of(model, data, options), gbs_step_rows, rows, report);
}

gbs_status gbs_couplings(const gbs_model *model, const gbs_options *options, gbs_table **pairs,
                         gbs_report **report)
{
    return gbs_couplings_with(model, NULL, options, pairs, report);
}

gbs_status gbs_couplings_with(const gbs_model *model, const gbs_table *data,
                              const gbs_options *options, gbs_table **pairs, gbs_report **report)
{
    return run(job_of(model, data, options), gbs_list_couplings, pairs, report);
}

gbs_status gbs_coupling_map(const gbs_model *model, const gbs_options *options, gbs_table **map,
                            gbs_report **report)
{
    return run(job_of(model, NULL, options), gbs_draw_couplings, map, report);
}

gbs_status gbs_neighbors(const gbs_model *model, const char *word, const gbs_options *options,
                         gbs_table **neighbors, gbs_report **report)
{
    gbs_job job = job_of(model, NULL, options);

    job.word = word;
    return run(job, gbs_list_neighbors, neighbors, report);
}

gbs_status gbs_diagnose(const gbs_model *model, const gbs_table *data, const gbs_options *options,
                        gbs_report **report)
{
    return run(job_of(model, data, options),
               model->type->diagnose != NULL ? model->type->diagnose : gbs_diagnose_model, NULL,
               report);
}

gbs_status gbs_write_page(const gbs_model *model, const gbs_table *data, const char *path,
                          const gbs_options *options, gbs_report **report)
{
    gbs_job job = job_of(model, data, options);
    const gbs_data_config labelled = gbs_with_folder_labels(*job.reading, data);

    gbs_report_clear(report);
    if (model->graph.label != 0)
        job.reading = &labelled;
    GBS_TRY(gbs_check_output_apart(path, data != NULL ? data->origin : NULL));
    GBS_TRY(gbs_check_output(path, options));
    job.sink = &(gbs_sink){path};
    return run(job, gbs_report_model, NULL, report);
}

gbs_status gbs_model_export_with(const gbs_model *model, const gbs_table *data, const char *path,
                                 const gbs_options *options)
{
    gbs_job job = job_of(model, data, options);

    GBS_TRY(gbs_check_output_apart(path, data != NULL ? data->origin : NULL));
    if (data != NULL && (!gbs_has_extension(path, ".model")))
        gbs_warn(job.ctx, "DATA has no effect: only plmc's .model holds frequencies");
    if (!gbs_names_peer(path))
        return gbs_export(model, path, job.ctx, &job.reading->read);
    job.sink = &(gbs_sink){path};
    return run(job, gbs_export_peer, NULL, NULL);
}

static gbs_status answer(gbs_job job, const char *name, gbs_table **table, gbs_report **report)
{
    const gbs_model_type *type = job.model->type;

    if (strcmp(name, "score") == 0)
        return run_typed(job, type->score, "score rows", table, report);
    if (strcmp(name, "transform") == 0)
        return run_typed(job, type->transform, "transform rows", table, report);
    if (strcmp(name, "predict") == 0)
        return run_typed(job, type->predict, "predict", table, report);
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "\"%s\" is no job with an answer to write; give score, transform or predict",
                    name);
}

gbs_status gbs_write_answers(const gbs_model *model, const gbs_table *data, const char *job,
                             const char *path, const gbs_options *options, gbs_report **report)
{
    gbs_job call = job_of(model, data, options);
    gbs_sink sink = {path};
    gbs_table *table = NULL;
    gbs_report *findings = NULL;

    gbs_report_clear(report);
    GBS_TRY(gbs_check_output_apart(path, data != NULL ? data->origin : NULL));
    call.sink = &sink;

    /* There is a table unless the answer went out in chunks. */
    gbs_status status = answer(call, job, &table, &findings);
    if (table != NULL) {
        sink = (gbs_sink){path, table->rows, table->columns};
        status = path != NULL ? gbs_table_write(table, path, options) : GBS_OK;
    }
    if (status == GBS_OK) {
        json_t *json = json_pack("{s:I, s:I}", "rows", (json_int_t)sink.rows, "columns",
                                 (json_int_t)sink.columns);

        status = gbs_report_create(
            gbs_json_unless(json_object_update(json, gbs_report_object(findings)), json), report);
    }
    gbs_report_destroy(findings);
    gbs_table_destroy(table);
    return status;
}
