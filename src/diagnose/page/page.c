/* The report: one page, with the verdicts first and then the pictures that bear them out. */
#include "diagnose/page/page.h"

#include <string.h>

#include "base/files/output.h"
#include "data/source/label.h"

typedef struct reporting {
    gbs_diagnosis *job;

    /* A model without a label gets a schema with one, to read the rows' classes. */
    gbs_schema labelled_schema;
    gbs_source labelled_source;
} reporting;

gbs_status gbs_show_layers(FILE *page, gbs_diagnosis *job, bool with_code)
{
    const gbs_graph *graph = &job->graph;
    const bool is_alignment = job->model->schema.alphabet != NULL;

    if (json_object_get(job->summary, "confusion") != NULL)
        GBS_TRY(gbs_show_confusion(page, job, job->summary));
    if (with_code && job->source.table != NULL && graph->hidden != 0)
        GBS_TRY(gbs_show_code(page, job, job->classes));

    if ((is_alignment || gbs_are_coupled(graph, graph->visible)) && gbs_has_pair_scores(job->model))
        GBS_TRY(gbs_show_pairs(page, job));
    else if (is_alignment)
        gbs_html(page, "<h2>Contact map</h2><p>That needs an rbm or a bm.</p>\n");

    if (graph->hidden == 0)
        return GBS_OK;
    return is_alignment ? gbs_show_logos(page, job) : gbs_show_weights(page, job);
}

static gbs_status write_page(FILE *page, const void *context)
{
    const reporting *run = context;
    gbs_diagnosis *job = run->job;

    gbs_html_begin(page, "Model report");
    gbs_show_verdicts(page, job);
    GBS_TRY(gbs_show_learning(page, job));
    GBS_TRY(job->model->type->page->sections(page, job));
    if (job->model->recipe != NULL) {
        gbs_html(page, "<h2>Training options</h2><p>As training resolved them.</p>");
        gbs_show_members(page, job->model->recipe);
    }
    gbs_html_end(page);
    return GBS_OK;
}

static gbs_status find_classes(reporting *run, const gbs_table *data)
{
    gbs_diagnosis *job = run->job;

    if (job->source.labelled > 0)
        job->classes = &job->source;
    if (job->graph.label != 0 || job->graph.hidden == 0 || !gbs_names_label(&job->reading))
        return GBS_OK;

    GBS_TRY(gbs_schema_add_label(&run->labelled_schema, &job->model->schema, data, &job->quiet,
                                 &job->reading));
    job->classes = &run->labelled_source;
    return gbs_source_open(&run->labelled_source, &run->labelled_schema, data, &job->quiet,
                           &job->reading);
}

/* Evaluation opens the table again, so only one of the two gives notices: the one that has the
 * warnings on a likelihood to add, where there is a likelihood. */
static gbs_status evaluate(reporting *run, const gbs_table *data)
{
    gbs_diagnosis *job = run->job;
    const gbs_model *model = job->model;
    const bool generative = gbs_is_generative(model);
    gbs_job call = {generative ? job->ctx : &job->quiet, &job->reading, job->config, model, data};

    if (gbs_heeds(model->type, GBS_ON_COLUMNS)) {
        GBS_TRY(gbs_diagnosis_read(job, data, !generative));
        GBS_TRY(find_classes(run, data));
    }
    if (!generative && job->graph.label != 0 && job->source.labelled == 0)
        return gbs_add_keys(job->summary, json_pack("{s:I}", "rows", (json_int_t)data->rows));

    GBS_TRY(gbs_job_run(&call, model->type->evaluate));
    return gbs_add_keys(job->summary, call.report);
}

static gbs_status gather(reporting *run, const gbs_table *data)
{
    gbs_diagnosis *job = run->job;

    if (data != NULL)
        GBS_TRY(evaluate(run, data));
    if (gbs_names_label(&job->reading) && job->classes == NULL)
        gbs_warn(job->ctx, "the labels have no effect: the page has no rows to colour by them");
    if (!gbs_draws_rows(job->model))
        return GBS_OK;

    GBS_TRY(gbs_diagnosis_run(job));
    return gbs_add_keys(job->summary, json_pack("{s:b, s:O}", "mixed", job->mixed, "fits",
                                                json_object_get(job->findings, "fits")));
}

gbs_status gbs_report_model(gbs_job *call)
{
    gbs_diagnosis job;
    reporting run = {&job};

    if (call->model->type->page == NULL)
        return gbs_refuse_job(call->model, "write a report");

    gbs_status status = gbs_diagnosis_open(&job, call);
    job.summary = call->report;
    if (status == GBS_OK)
        status = gather(&run, call->data);
    if (status == GBS_OK)
        status = gbs_write_file(call->sink->path, call->ctx->force, write_page, &run);

    gbs_source_release(&run.labelled_source);
    gbs_schema_release(&run.labelled_schema);
    gbs_diagnosis_release(&job);
    return status;
}

/* ---- What training stored -------------------------------------------------------------------- */

static void show_value(FILE *page, const json_t *value)
{
    if (json_is_string(value))
        gbs_html(page, "%s", json_string_value(value));
    else if (json_is_number(value))
        gbs_html(page, json_is_integer(value) ? "%.0f" : "%.4g", json_number_value(value));
    else if (json_is_boolean(value))
        gbs_html(page, "%s", json_is_true(value) ? "yes" : "no");
    else if (json_array_size(value) == 0)
        gbs_html(page, "none");

    for (size_t i = 0; i < json_array_size(value); i++) {
        gbs_html(page, "%s", i > 0 ? ", " : "");
        show_value(page, json_array_get(value, i));
    }
}

void gbs_show_members(FILE *page, json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;

    gbs_html(page, "<dl>");
    json_object_foreach(object, key, value)
    {
        if (strcmp(key, "history") == 0)
            continue;
        gbs_html(page, "<div><dt>%s</dt><dd>", key);
        show_value(page, value);
        gbs_html(page, "</dd></div>\n");
    }
    gbs_html(page, "</dl>\n");
}
