/* The order and the names of plain arrays. */
#include "model/arrays.h"

#include <string.h>

static void add_unit(gbs_slots *list, const gbs_graph *graph, size_t group, size_t unit)
{
    const uint32_t *first_slot = graph->groups[group].units.first_slot;

    for (size_t slot = first_slot[unit]; slot < first_slot[unit + 1]; slot++)
        list->slots[list->count++] = (gbs_slot){group, slot};
}

gbs_slots gbs_layer_slots(gbs_pool *pool, const gbs_model *model, gbs_set layer)
{
    const gbs_graph *graph = &model->graph;
    gbs_slots list = {gbs_pool_take(pool, gbs_graph_slots(graph, layer), sizeof *list.slots)};

    if (pool->failed)
        return list;
    for (size_t i = 0; layer == graph->visible && i < model->schema.count; i++) {
        const gbs_column *column = &model->schema.columns[i];

        if (column->kind != NULL)
            add_unit(&list, graph, column->group, column->unit);
    }
    for (size_t group = 0; gbs_next_in(layer & graph->hidden, &group); group++)
        for (size_t unit = 0; unit < graph->groups[group].units.count; unit++)
            add_unit(&list, graph, group, unit);
    return list;
}

float *gbs_own_at(const gbs_graph *graph, gbs_slot slot, const char *name)
{
    const gbs_units *units = &graph->groups[slot.group].units;

    for (size_t k = 0; k < units->kind->own_count; k++)
        if (strcmp(units->kind->own[k].name, name) == 0)
            return units->own + k * units->stride + slot.slot;
    return NULL;
}

const char *gbs_array_path(char path[GBS_PATH_SIZE], const char *directory, const char *layer,
                           const char *name)
{
    const size_t length = strlen(directory);
    const bool has_slash = length == 0 || directory[length - 1] == '/';

    return gbs_format(path, GBS_PATH_SIZE, "%s%s%s%s%s.npy", directory, has_slash ? "" : "/",
                      layer != NULL ? layer : "", layer != NULL ? "_" : "", name);
}
