/* Rows into the means of the hidden units. */
#include <string.h>

#include "data/cell.h"
#include "model/model.h"
#include "model/scan.h"
#include "sample/infer.h"

typedef struct transforming {
    const gbs_graph *graph;
    gbs_source source;
    gbs_inference *inferences;
    gbs_table *features;
    gbs_pool pool;
} transforming;

static void transform_chunk(void *context, const gbs_chunk *chunk)
{
    const transforming *job = context;
    gbs_inference *room = &job->inferences[chunk->worker];
    float *features = (float *)job->features->cells + chunk->first * job->features->columns;

    gbs_infer_hidden_means(room, chunk);
    for (size_t row = 0; row < chunk->batch->rows; row++) {
        for (size_t group = 0; gbs_next_in(job->graph->hidden, &group); group++) {
            memcpy(features, gbs_reals_of(room->codes[group], row),
                   room->codes[group].count * sizeof *features);
            features += room->codes[group].count;
        }
    }
}

static gbs_status transform(transforming *job, const gbs_table *data, const gbs_options *options)
{
    const size_t width = gbs_graph_slots(job->graph, job->graph->hidden);
    gbs_scan scan = {job->graph, &job->source,        "transforming",     transform_chunk,
                     job,        .count = data->rows, .keeps_greys = true};
    char name[GBS_NUMBER_SIZE];

    GBS_TRY(gbs_answer_table(data, width, GBS_CELLS_FLOAT, &job->features));
    job->features->single = true;
    for (size_t i = 0; data->names != NULL && i < width; i++)
        GBS_TRY(gbs_table_set_name(job->features, i, gbs_format(name, sizeof name, "h%zu", i + 1)));

    job->inferences = gbs_inference_for_means(&job->pool, &scan, options);
    GBS_TRY(gbs_pool_status(&job->pool));
    return gbs_scan_run(&scan, options);
}

gbs_status gbs_transform(const gbs_model *model, const gbs_table *data, const gbs_options *options,
                         gbs_table **features)
{
    transforming job = {&model->graph};

    *features = NULL;
    options = gbs_options_or_defaults(options);
    if (options->layer > 1)
        return GBS_FAIL(GBS_ERROR_USAGE, "--layer: the model has one hidden layer; give 1");

    gbs_status status = gbs_source_open(&job.source, &model->schema, data, options);
    if (status == GBS_OK)
        status = transform(&job, data, options);
    gbs_source_release(&job.source);
    gbs_pool_release(&job.pool);
    *features = job.features;
    return gbs_table_unless(status, features);
}
