/* Model files. docs/model-files.md describes the format. */

#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "graph/precision.h"
#include "model/file.h"
#include "model/structure.h"

#define QUANTILES_NAME "training.quantiles"
#define STATES_PREFIX "training.states."

gbs_status gbs_archive_set_json(gbs_archive *archive, const char *key, json_t *json)
{
    char *text = gbs_json_text(json, JSON_COMPACT | JSON_PRESERVE_ORDER);
    const gbs_status status =
        text != NULL ? gbs_archive_set_text(archive, key, text) : gbs_json_failure();

    free(text);
    json_decref(json);
    return status;
}

gbs_status gbs_archive_json(const gbs_archive *archive, const char *key, json_t **json)
{
    const char *text = gbs_archive_text(archive, key);

    *json = NULL;
    return text != NULL ? gbs_archive_parse(archive, key, text, strlen(text), json) : GBS_OK;
}

static gbs_status visit_tensors(gbs_tensor_visitor visitor, gbs_model *model)
{
    gbs_graph *graph = &model->graph;

    GBS_TRY(gbs_visit_graph(visitor, graph));
    if (model->type->tensors != NULL)
        GBS_TRY(model->type->tensors(model, visitor));
    if (model->states.rows > 0)
        GBS_TRY(gbs_visit_chains(visitor, STATES_PREFIX, &model->states, graph->retained));
    if (model->has_quantiles)
        GBS_TRY(gbs_visit_doubles(visitor, QUANTILES_NAME, model->quantiles, GBS_QUANTILES));
    return GBS_OK;
}

gbs_status gbs_model_store(const gbs_model *model, gbs_archive *archive)
{
    char version[GBS_NUMBER_SIZE];

    GBS_TRY(gbs_archive_set_text(archive, "format", "gibbsite"));
    GBS_TRY(gbs_archive_set_text(archive, "format_version",
                                 gbs_format_number(version, gbs_format_version(model), false)));
    GBS_TRY(gbs_structure_store(model, archive));
    if (model->recipe != NULL)
        GBS_TRY(gbs_archive_set_json(archive, "options", gbs_json_copy(model->recipe)));
    if (model->training != NULL)
        GBS_TRY(gbs_archive_set_json(archive, "training", gbs_json_copy(model->training)));

    /* A tensor visitor that stores only reads the model. */
    return visit_tensors((gbs_tensor_visitor){archive, false}, (gbs_model *)model);
}

static gbs_status check_format(const gbs_archive *archive)
{
    const char *path = archive->origin;
    const char *format = gbs_archive_text(archive, "format");
    const char *version = gbs_archive_text(archive, "format_version");
    double number = 0;

    if (format == NULL || strcmp(format, "gibbsite") != 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: it is a safetensors file, but no gibbsite model; make one with "
                        "gibbsite train, or from plain arrays with gibbsite import",
                        path);
    if (version != NULL && gbs_parse_number(version, &number) && number > GBS_FORMAT_VERSION)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: it has format version %s, and gibbsite %s reads up to version %d; "
                        "install a newer gibbsite",
                        path, version, GBS_VERSION, GBS_FORMAT_VERSION);
    if (!(number >= 1) || number != floor(number))
        return gbs_archive_damaged(archive, "it has no format version");
    return GBS_OK;
}

gbs_status gbs_model_file_read(const char *path, gbs_archive *archive)
{
    GBS_TRY(gbs_archive_read(path, check_format, archive));
    return gbs_archive_verify(archive);
}

gbs_status gbs_model_bytes_read(const char *bytes, size_t size, gbs_archive *archive)
{
    GBS_TRY(gbs_archive_from_bytes(bytes, size, check_format, archive));
    return gbs_archive_verify(archive);
}

gbs_status gbs_model_restore(gbs_model *model, const gbs_model_type *const *types,
                             gbs_archive *archive)
{
    const gbs_graph *graph = &model->graph;

    GBS_TRY(gbs_structure_restore(model, types, archive));
    GBS_TRY(gbs_archive_json(archive, "options", &model->recipe));
    GBS_TRY(gbs_archive_json(archive, "training", &model->training));
    model->has_quantiles = gbs_archive_find(archive, QUANTILES_NAME) != NULL;
    model->states = gbs_batch_alloc(&model->graph.arena, graph,
                                    gbs_kept_chain_count(archive, STATES_PREFIX, graph), false);
    GBS_TRY(gbs_arena_status(&graph->arena));
    GBS_TRY(visit_tensors((gbs_tensor_visitor){archive, true}, model));
    GBS_TRY(gbs_check_kept_weights(archive, graph));

    return gbs_archive_blame(archive, gbs_precision_check(graph));
}
