/* Making, copying and describing models. */
#include "model/model.h"

#include <stdlib.h>
#include <string.h>

#include "base/report.h"

gbs_status gbs_model_create(gbs_model **model)
{
    *model = gbs_allocate(1, sizeof **model);
    return *model != NULL ? GBS_OK : GBS_ERROR_MEMORY;
}

void gbs_model_destroy(gbs_model *model)
{
    if (model == NULL)
        return;
    gbs_schema_release(&model->schema);
    gbs_graph_release(&model->graph);
    json_decref(model->recipe);
    json_decref(model->training);
    free(model);
}

gbs_status gbs_model_unless(gbs_status status, gbs_model **model)
{
    if (status != GBS_OK) {
        gbs_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

gbs_status gbs_model_add_visible(gbs_model *model)
{
    for (size_t group = 0; group < model->schema.group_count; group++)
        GBS_TRY(gbs_graph_add_group(&model->graph, 0, &model->schema.groups[group]));
    return GBS_OK;
}

gbs_status gbs_model_add_hidden(gbs_model *model, const gbs_kind *kind, size_t count, size_t levels)
{
    gbs_graph *graph = &model->graph;
    gbs_units shape = {kind, count};

    for (size_t group = 0; gbs_next_in(graph->hidden, &group); group++)
        if (graph->groups[group].units.kind == kind)
            return GBS_FAIL(GBS_ERROR_USAGE,
                            "--hidden-kind: %s is named twice; name each kind once", kind->name);
    GBS_TRY(gbs_check_memory((double)count * (double)gbs_graph_slots(graph, graph->visible) * 2 *
                             sizeof(float)));

    if (kind->support == GBS_FINITE && kind->levels == 0) {
        uint32_t *each = gbs_pool_take(&graph->pool, count, sizeof *each);

        GBS_TRY(gbs_pool_status(&graph->pool));
        for (size_t unit = 0; unit < count; unit++)
            each[unit] = (uint32_t)levels;
        shape.levels = each;
    }
    return gbs_graph_add_group(graph, 1, &shape);
}

gbs_status gbs_model_build_rbm(gbs_model *model, size_t hidden, const gbs_options *options)
{
    const char *names = options->hidden_kind != NULL ? options->hidden_kind : "";
    size_t kinds = 1;

    for (const char *comma = strchr(names, ','); comma != NULL; comma = strchr(comma + 1, ','))
        kinds++;
    if (kinds > hidden)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--hidden-kind: %zu kinds cannot share %zu hidden unit%s; raise --hidden",
                        kinds, hidden, gbs_plural(hidden));

    GBS_TRY(gbs_model_add_visible(model));
    for (size_t i = 0; i < kinds; i++) {
        const size_t length = strcspn(names, ",");
        const gbs_kind *kind = NULL;
        char name[GBS_NUMBER_SIZE];

        gbs_format(name, sizeof name, "%.*s", (int)length, names);
        GBS_TRY(gbs_kind_named(name, "--hidden-kind", &kind));
        GBS_TRY(gbs_model_add_hidden(model, kind, gbs_share(hidden, kinds, i).count,
                                     (size_t)options->hidden_levels));
        names += length + (names[length] != '\0');
    }
    return gbs_graph_connect(&model->graph);
}

gbs_status gbs_model_copy(const gbs_model *from, gbs_model **model)
{
    GBS_TRY(gbs_model_create(model));

    gbs_status status = gbs_schema_copy(&(*model)->schema, &from->schema);
    if (status == GBS_OK)
        status = gbs_graph_copy(&(*model)->graph, &from->graph);
    return gbs_model_unless(status, model);
}

json_t *gbs_model_layers_json(const gbs_model *model)
{
    json_t *layers = json_array();
    int failed = 0;

    for (size_t i = 0; i < model->graph.group_count; i++) {
        const gbs_group *group = &model->graph.groups[i];
        const gbs_units *units = &group->units;
        json_t *json = json_pack("{s:I, s:s, s:I}", "layer", (json_int_t)group->layer, "kind",
                                 units->kind->name, "units", (json_int_t)units->count);

        if (group->layer > 0 && units->levels[0] != units->kind->levels)
            failed |= json_object_set_new(json, "levels", json_integer(units->levels[0]));
        failed |= json_array_append_new(layers, json);
    }
    return gbs_json_unless(failed, layers);
}

static size_t parameter_count(const gbs_graph *graph)
{
    size_t count = gbs_graph_slots(graph, graph->visible) * gbs_graph_slots(graph, graph->hidden);

    for (size_t i = 0; i < graph->group_count; i++)
        count += graph->groups[i].units.width * graph->groups[i].units.kind->own_count;
    return count;
}

gbs_status gbs_model_describe(const gbs_model *model, gbs_report **report)
{
    return gbs_report_create(
        json_pack("{s:s, s:i, s:I, s:o, s:o, s:o*, s:o*}", "model", "rbm", "format_version",
                  GBS_FORMAT_VERSION, "parameters", (json_int_t)parameter_count(&model->graph),
                  "layers", gbs_model_layers_json(model), "columns",
                  gbs_schema_describe(&model->schema, NULL, 0), "options",
                  json_deep_copy(model->recipe), "training", json_deep_copy(model->training)),
        report);
}
