/* Rows into the means of one hidden layer. */
#include "base/text.h"
#include "models/shared/jobs.h"

typedef struct transforming {
    const gbs_job *job;
    const gbs_graph *graph; /* the one that has the layer */
    size_t layer;
} transforming;

static gbs_status transform(void *context, gbs_range rows, gbs_arena *arena, gbs_table *features)
{
    const transforming *work = context;
    const gbs_job *job = work->job;
    gbs_row_map map = gbs_row_map_part(gbs_job_rows(job, "transforming"), rows);
    char name[GBS_NUMBER_SIZE];

    map.graph = work->graph;
    map.keeps_greys = true;
    map.by_number =
        job->source.missing == 0 && gbs_sees_cells(map.graph) && gbs_graph_latent(map.graph) == 0;

    features->single = true;
    for (size_t i = 0; job->source.table->names != NULL && i < features->columns; i++)
        GBS_TRY(gbs_table_set_name(features, i, gbs_format(name, sizeof name, "h%zu", i + 1)));
    return job->model->type->hidden_means(arena, map, job->ctx, work->layer, features->cells);
}

gbs_status gbs_transform_rows(gbs_job *job)
{
    const size_t layers = gbs_layer_count(&job->model->graph);
    const size_t layer = gbs_count_or(job->config->layer, layers);
    transforming work = {job};

    if (layers == 0)
        return GBS_FAIL(
            GBS_ERROR_USAGE,
            "a fully visible machine has no hidden units to give; train one with --hidden above 0");
    if (layer > layers)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--layer: the model has %zu hidden layer%s; give at most that", layers,
                        gbs_plural(layers));

    work.graph = gbs_stack_layer(&job->model->graph, layer, &work.layer);
    job->source.skips_labels = true;
    GBS_TRY(gbs_job_open(job));

    const gbs_set groups = gbs_graph_layer(work.graph, work.layer);
    const size_t width = groups == work.graph->pooled
                             ? work.graph->groups[__builtin_ctz(groups)].units.count
                             : gbs_graph_slots(work.graph, groups);

    return gbs_give_answer((gbs_answer){job->data, width, GBS_CELLS_FLOAT, transform, &work},
                           job->ctx, job->sink, &job->table);
}

void gbs_write_means(const gbs_layer_means *out, const gbs_chunk *chunk, const gbs_values *means)
{
    const gbs_graph *graph = chunk->batch->graph;
    const gbs_set groups = gbs_graph_layer(graph, out->layer);
    const size_t width = gbs_graph_slots(graph, groups);
    float *to = out->means + chunk->first * width;

    for (size_t group = 0; gbs_next_in(groups, &group); to += means[group++].count)
        for (size_t row = 0; row < chunk->batch->rows; row++)
            memcpy(to + row * width, gbs_reals_of(means[group], row),
                   means[group].count * sizeof *to);
}
