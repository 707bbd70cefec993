/* A machine's likelihood and accuracy, and its hidden means. */
#include "diagnose/page/page.h"
#include "eval/rows/likelihood.h"
#include "eval/states.h"
#include "models/machine/machine.h"
#include "sample/annealing/infer.h"

gbs_status gbs_evaluate_machine(gbs_job *job)
{
    const gbs_model *model = job->model;
    double *values = NULL;
    gbs_letters letters;

    GBS_TRY(gbs_job_open(job));
    if (job->source.labelled > 0 || !gbs_is_generative(model))
        GBS_TRY(gbs_judge_labels(job));
    if (!gbs_is_generative(model))
        return GBS_OK;
    GBS_TRY(gbs_log_likelihoods(&job->arena, model->type->score_rows, &model->graph, &job->source,
                                job->ctx, &job->config->log_z, &values, job->report));
    if (model->graph.hidden != 0 || !gbs_has_letters(&model->schema))
        return GBS_OK;
    GBS_TRY(gbs_read_weighted_letters(&letters, &job->arena, model, &job->source, job->ctx));
    return gbs_report_entropy(&job->arena, &model->graph, &letters, job->ctx, job->report);
}

typedef struct averaging {
    gbs_layer_means out;
    gbs_inference *inferences;
} averaging;

static void average_chunk(void *context, const gbs_chunk *chunk)
{
    const averaging *job = context;

    gbs_infer_hidden_means(&job->inferences[chunk->worker], chunk);
    gbs_write_means(&job->out, chunk, job->inferences[chunk->worker].codes);
}

gbs_status gbs_machine_means(gbs_arena *arena, gbs_row_map map, const gbs_context *ctx,
                             size_t layer, float *means)
{
    averaging job = {{layer}, gbs_inference_for_means(arena, &map, ctx)};

    GBS_TRY(gbs_arena_status(arena));
    job.out.means = means;
    map.visit = average_chunk;
    map.context = &job;
    return gbs_map_rows(&map, ctx);
}

/* ---- The report ------------------------------------------------------------------------------ */

static void show_subject(FILE *page, const gbs_model *model)
{
    const gbs_graph *graph = &model->graph;
    const char *subject =
        graph->depth > 1 ? "A deep Boltzmann machine" : "A restricted Boltzmann machine";

    if (graph->lateral)
        subject = graph->hidden == 0 ? "A fully visible Boltzmann machine" : "A Boltzmann machine";
    gbs_show_visible(page, model, gbs_sees_cells(graph) ? subject : "A deep belief network");
}

static void show_cards(FILE *page, const gbs_diagnosis *job)
{
    gbs_show_row_cards(page, job);
    gbs_show_chain_cards(page, job);
}

static gbs_status show_sections(FILE *page, gbs_diagnosis *job)
{
    GBS_TRY(gbs_show_layers(page, job, gbs_layer_count(&job->graph) > 1 || job->classes != NULL));
    GBS_TRY(gbs_show_samples(page, job));
    if (job->source.table == NULL)
        return GBS_OK;
    gbs_show_moments(page, job);
    return gbs_show_synchrony(page, job);
}

const gbs_page_ops gbs_machine_page = {show_subject, show_cards, show_sections};
