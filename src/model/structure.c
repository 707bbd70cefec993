/* The metadata "structure", "schema" and "vocabulary", and any listed pairs. */
#include "model/structure.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/report.h"

static json_t *structure_json(const gbs_model *model)
{
    const gbs_encoder *encoder = model->graph.encoder;
    json_t *json =
        json_pack("{s:s, s:o}", "model", model->type->name, "layers", gbs_model_layers_json(model));
    int failed = gbs_set_flag(json, "stacked", encoder != NULL);

    failed |= gbs_set_flag(json, "untied", encoder != NULL && encoder->generative != NULL);
    if (model->type->describe != NULL)
        failed |= model->type->describe(model, json);
    return gbs_json_unless(failed, json);
}

/* Columns count from 1, as users write them. */
static gbs_status store_pairs(const gbs_model *model, gbs_archive *archive)
{
    const gbs_pairs *pairs = &model->pairs;
    double *stored = NULL;

    GBS_TRY(gbs_archive_add(archive, GBS_PAIRS_TENSOR, GBS_TENSOR_F64, pairs->count, 2, &stored));
    for (const gbs_pair *pair = pairs->each; pair < pairs->each + pairs->count; pair++)
        for (size_t end = 0; end < 2; end++)
            *stored++ = (double)model->schema.columns_of[pair->group[end]][pair->unit[end]] + 1;
    return GBS_OK;
}

gbs_status gbs_structure_store(const gbs_model *model, gbs_archive *archive)
{
    GBS_TRY(gbs_archive_set_json(archive, "structure", structure_json(model)));
    if (gbs_has_words(model))
        return gbs_archive_set_json(archive, "vocabulary",
                                    gbs_vocabulary_to_json(&model->vocabulary));
    if (model->pairs.each != NULL)
        GBS_TRY(store_pairs(model, archive));
    return model->schema.count > 0
               ? gbs_archive_set_json(archive, "schema", gbs_schema_to_json(&model->schema))
               : GBS_OK;
}

gbs_status gbs_restore_visible(gbs_model *model, const gbs_stored *stored)
{
    const gbs_model_type *type = model->type;

    GBS_TRY(gbs_schema_from_json(&model->schema, stored->visible));
    if (!gbs_heeds(type, GBS_ON_JOINT_LABELS) &&
        (gbs_schema_label(&model->schema) != NULL) != gbs_heeds(type, GBS_ON_LABELS))
        return gbs_senseless("its label");
    if (gbs_has_context(&model->schema) != gbs_heeds(type, GBS_ON_CONTEXT))
        return gbs_senseless("its context");
    return gbs_model_add_visible(model);
}

gbs_status gbs_restore_hidden(gbs_model *model, const gbs_stored *stored, size_t max_layers,
                              gbs_status (*next_level)(gbs_graph *graph, const gbs_stored *stored))
{
    const json_t *layers = stored->layers;
    gbs_graph *graph = &model->graph;
    json_int_t last = 0;

    for (size_t i = graph->group_count; i < json_array_size(layers); i++) {
        const gbs_kind *units = NULL;
        const char *name = NULL;
        json_int_t layer = 0, count = 0;
        int levels = 2;

        GBS_TRY(gbs_json_unpack(json_array_get(layers, i), "a layer" GBS_SENSELESS,
                                "{s:I, s:s, s:I, s?i}", "layer", &layer, "kind", &name, "units",
                                &count, "levels", &levels));
        if (layer < 1 || layer < last || layer > last + 1 || layer > (json_int_t)max_layers ||
            count < 1 || (size_t)count > stored->numbers || levels < 2 ||
            levels > GBS_MAX_CATEGORIES)
            return gbs_senseless("a layer");
        if (gbs_kind_named(name, "", &units) != GBS_OK)
            return GBS_FAIL(GBS_ERROR_DATA, "a layer is of an unknown kind");
        if (next_level != NULL && layer > last && last > 0)
            GBS_TRY(next_level(graph, stored));
        GBS_TRY(gbs_graph_add_units(graph, next_level != NULL ? 1 : (size_t)layer, units,
                                    (size_t)count, (size_t)levels));
        last = layer;
    }
    if (last == 0 && !gbs_heeds(model->type, GBS_ON_PAIRS))
        return GBS_FAIL(GBS_ERROR_DATA, "it has no hidden layer");
    return GBS_OK;
}

static gbs_status restore(gbs_model *model, const gbs_model_type *const *types, gbs_stored *stored)
{
    const char *name = NULL;

    GBS_TRY(gbs_json_unpack(stored->structure, "its structure" GBS_SENSELESS, "{s:s, s:o}", "model",
                            &name, "layers", &stored->layers));
    while (*types != NULL && strcmp((*types)->name, name) != 0)
        types++;
    if (*types == NULL)
        return GBS_FAIL(GBS_ERROR_DATA, "it is of an unknown kind");

    model->type = *types;
    return model->type->restore(model, stored);
}

gbs_status gbs_structure_restore(gbs_model *model, const gbs_model_type *const *types,
                                 gbs_archive *archive)
{
    const bool has_words = gbs_archive_text(archive, "vocabulary") != NULL;
    gbs_stored stored = {archive, archive->arena.bytes / sizeof(float)};

    GBS_TRY(gbs_archive_json(archive, "structure", &stored.structure));

    gbs_status status =
        gbs_archive_json(archive, has_words ? "vocabulary" : "schema", &stored.visible);
    if (status == GBS_OK)
        status = gbs_archive_blame(archive, restore(model, types, &stored));
    json_decref(stored.structure);
    json_decref(stored.visible);
    return status;
}

static gbs_status read_stored_schema(const char *path, gbs_schema *schema)
{
    gbs_archive archive = {0};
    json_t *json = NULL;
    gbs_status status = gbs_model_file_read(path, &archive);

    if (status == GBS_OK && gbs_archive_text(&archive, "schema") != NULL)
        status = gbs_archive_json(&archive, "schema", &json);
    if (json != NULL)
        status = gbs_archive_blame(&archive, gbs_schema_from_json(schema, json));
    json_decref(json);
    gbs_archive_release(&archive);
    return status;
}

gbs_status gbs_read_inherited_schema(const gbs_train_config *config, gbs_schema *schema)
{
    if (config->init != NULL)
        return read_stored_schema(config->init, schema);
    if (!config->resume || config->checkpoint == NULL || access(config->checkpoint, F_OK) != 0)
        return GBS_OK;

    GBS_TRY(read_stored_schema(config->checkpoint, schema));
    if (!schema->is_of_0_1)
        gbs_schema_release(schema);
    return GBS_OK;
}
