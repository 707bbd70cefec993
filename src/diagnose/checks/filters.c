/* Gathers the weights at the bottom of any model into one matrix. */
#include "diagnose/checks/filters.h"

#include <stdlib.h>

gbs_range gbs_filters_column(const gbs_filters *filters, size_t first)
{
    size_t end = first;

    while (end < filters->feature_count &&
           filters->features[end].column == filters->features[first].column)
        end++;
    return (gbs_range){first, end - first};
}

static void centre_columns(const gbs_filters *filters, float *weights)
{
    for (size_t first = 0; first < filters->feature_count;) {
        const size_t count = gbs_filters_column(filters, first).count;
        double mean = 0;

        for (size_t i = first; count > 1 && i < first + count; i++)
            mean += weights[i] / (double)count;
        for (size_t i = first; i < first + count; i++)
            weights[i] -= (float)mean;
        first += count;
    }
}

static void read_filter(const gbs_filters *filters, const gbs_model *model, gbs_slot hidden,
                        size_t index)
{
    const gbs_graph *graph = gbs_stack_level(&model->graph, 0);
    float *weights = filters->weights + index * filters->feature_count;

    for (size_t i = 0; i < filters->feature_count; i++)
        weights[i] =
            gbs_weight(graph, gbs_feature_slot(filters->features[i], &model->schema), hidden);
    if (model->schema.alphabet != NULL)
        centre_columns(filters, weights);

    filters->by_slot[index].number = index;
    for (size_t i = 0; i < filters->feature_count; i++) {
        filters->by_feature[i] = (gbs_ranked){i, filters->by_feature[i].score + pow(weights[i], 2)};
        filters->by_slot[index].score += pow(weights[i], 2);
    }
}

gbs_status gbs_filters_alloc(gbs_filters *filters, gbs_diagnosis *job, bool inputs_only)
{
    const gbs_graph *graph = gbs_stack_level(&job->model->graph, 0);
    const gbs_set layer = gbs_graph_layer(graph, 1) & graph->hidden;
    const bool with_label = !inputs_only && gbs_has_chains(job->model);
    const size_t slots = gbs_graph_slots(graph, layer);
    gbs_arena *arena = &job->arena;

    *filters =
        (gbs_filters){gbs_arena_alloc(arena, job->feature_count, sizeof(gbs_feature)), 0, slots};
    filters->weights = gbs_arena_alloc(arena, slots, job->feature_count * sizeof(float));
    filters->by_feature = gbs_arena_alloc(arena, job->feature_count, sizeof(gbs_ranked));
    filters->by_slot = gbs_arena_alloc(arena, slots, sizeof(gbs_ranked));
    GBS_TRY(gbs_arena_status(arena));

    for (size_t i = 0; i < job->feature_count; i++)
        if (with_label || !job->model->schema.columns[job->features[i].column].is_label)
            filters->features[filters->feature_count++] = job->features[i];
    for (size_t group = 0, index = 0; gbs_next_in(layer, &group); group++)
        for (size_t slot = 0; slot < graph->groups[group].units.width; slot++)
            read_filter(filters, job->model, (gbs_slot){group, slot}, index++);

    qsort(filters->by_feature, filters->feature_count, sizeof(gbs_ranked), gbs_by_falling_score);
    qsort(filters->by_slot, slots, sizeof(gbs_ranked), gbs_by_falling_score);
    return GBS_OK;
}
