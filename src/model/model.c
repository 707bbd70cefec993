/* Making, copying and describing models. */
#include "model/model.h"

#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "data/source/weights.h"

#define USUAL_IDENTITY 0.8

gbs_status gbs_model_create(const gbs_model_type *type, gbs_model **model)
{
    *model = gbs_allocate(1, sizeof **model);
    if (*model == NULL)
        return GBS_ERROR_MEMORY;
    (*model)->type = type;
    return GBS_OK;
}

/* Only a coding can make units of these. */
static gbs_status check_plain(const gbs_schema *schema, size_t index)
{
    const gbs_column *column = &schema->columns[index];
    char number[GBS_NUMBER_SIZE];

    if (column->is_ordinal)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "column %s is ordinal, which only --model table takes; make it gaussian",
                        gbs_schema_title(schema, index, number));
    if (column->kind == &gbs_categorical && column->levels > GBS_MAX_CATEGORIES)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "column %s has %u distinct values, and categorical units take 1 to %d; use "
                        "--model table, which pools the rare ones, or --column '%s=ignore'",
                        gbs_schema_title(schema, index, number), column->levels, GBS_MAX_CATEGORIES,
                        gbs_schema_title(schema, index, number));
    return GBS_OK;
}

gbs_status gbs_model_add_visible(gbs_model *model)
{
    const gbs_column *label = gbs_schema_label(&model->schema);

    for (size_t i = 0; model->schema.coding == NULL && i < model->schema.count; i++)
        GBS_TRY(check_plain(&model->schema, i));
    for (size_t group = 0; group < model->schema.group_count; group++)
        GBS_TRY(gbs_graph_add_group(&model->graph, 0, &model->schema.groups[group]));
    model->graph.label = label != NULL ? gbs_only(label->group) : 0;
    return GBS_OK;
}

static int compare_pairs(const void *left, const void *right)
{
    const gbs_pair *a = left;
    const gbs_pair *b = right;
    const uint32_t these[] = {a->group[0], a->group[1], a->unit[0], a->unit[1]};
    const uint32_t those[] = {b->group[0], b->group[1], b->unit[0], b->unit[1]};

    for (size_t i = 0; i < GBS_COUNT_OF(these); i++)
        if (these[i] != those[i])
            return these[i] < those[i] ? -1 : 1;
    return 0;
}

gbs_status gbs_model_list_pairs(gbs_model *model, const uint32_t (*columns)[2], size_t count)
{
    gbs_pair *pairs = gbs_arena_alloc(&model->graph.arena, count, sizeof *pairs);
    size_t kept = 0;

    GBS_TRY(gbs_arena_status(&model->graph.arena));
    for (size_t i = 0; i < count; i++) {
        const gbs_column *a = &model->schema.columns[columns[i][0]];
        const gbs_column *b = &model->schema.columns[columns[i][1]];
        const size_t first = a->group != b->group ? a->group > b->group : a->unit > b->unit;

        pairs[i].group[first] = (uint32_t)a->group;
        pairs[i].unit[first] = (uint32_t)a->unit;
        pairs[i].group[1 - first] = (uint32_t)b->group;
        pairs[i].unit[1 - first] = (uint32_t)b->unit;
    }
    qsort(pairs, count, sizeof *pairs, compare_pairs);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || compare_pairs(&pairs[kept - 1], &pairs[i]) != 0)
            pairs[kept++] = pairs[i];

    model->pairs = (gbs_pairs){pairs, kept};
    return GBS_OK;
}

gbs_status gbs_model_copy_pairs(gbs_model *to, const gbs_model *from)
{
    to->pairs = from->pairs;
    to->keeps_zeros = from->keeps_zeros;
    if (from->pairs.each != NULL)
        to->pairs.each =
            gbs_arena_copy(&to->graph.arena, from->pairs.each, from->pairs.count, sizeof(gbs_pair));
    return gbs_arena_status(&to->graph.arena);
}

bool gbs_is_generative(const gbs_model *model)
{
    const json_t *weight = json_object_get(model->recipe, "generative_weight");

    return model->type->has_likelihood &&
           (!json_is_number(weight) || json_number_value(weight) > 0);
}

void gbs_model_destroy(gbs_model *model)
{
    if (model == NULL)
        return;
    if (model->own != NULL)
        model->type->release(model->own);
    gbs_schema_release(&model->schema);
    gbs_vocabulary_release(&model->vocabulary);
    gbs_stack_release(&model->graph);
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

gbs_status gbs_check_restricted(const gbs_model *model, const char *job)
{
    const gbs_graph *graph = &model->graph;

    if (gbs_has_row_energy(model) && graph->depth == 1 && !graph->lateral)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_USAGE, "this model is of the kind %s, and only an rbm can %s",
                    model->type->name, job);
}

void gbs_model_forget_training(gbs_model *model)
{
    json_decref(model->recipe);
    json_decref(model->training);
    model->recipe = NULL;
    model->training = NULL;
    model->has_quantiles = false;
    model->states = (gbs_batch){0};
    model->graph.mixture = NULL;
}

gbs_status gbs_model_copy(const gbs_model *from, gbs_model **model)
{
    GBS_TRY(gbs_model_create(from->type, model));

    gbs_status status =
        from->schema.count > 0 ? gbs_schema_copy(&(*model)->schema, &from->schema) : GBS_OK;
    if (status == GBS_OK && gbs_has_words(from))
        status = gbs_vocabulary_copy(&(*model)->vocabulary, &from->vocabulary);
    if (status == GBS_OK)
        status = gbs_stack_copy(&(*model)->graph, &from->graph);
    if (status == GBS_OK)
        status = gbs_model_copy_pairs(*model, from);
    if (status == GBS_OK && from->type->copy != NULL)
        status = from->type->copy(*model, from);
    return gbs_model_unless(status, model);
}

static int list_groups(json_t *layers, const gbs_graph *graph)
{
    const size_t under = gbs_stack_height(graph) - 1;
    int failed = !gbs_sees_cells(graph) ? list_groups(layers, &graph->encoder->graph) : 0;

    for (size_t i = 0; i < graph->group_count; i++) {
        const gbs_group *group = &graph->groups[i];
        const gbs_units *units = &group->units;
        const size_t layer = graph->visible & gbs_only(i) ? 0 : group->layer;

        if (layer > graph->top || (layer == 0 && under > 0))
            continue;

        const size_t number = under + layer;
        json_t *json = json_pack("{s:I, s:s, s:I}", "layer", (json_int_t)number, "kind",
                                 units->kind->name, "units", (json_int_t)units->count);

        if (layer > 0 && units->levels[0] != units->kind->levels)
            failed |= json_object_set_new(json, "levels", json_integer(units->levels[0]));
        failed |= json_array_append_new(layers, json);
    }
    return failed;
}

json_t *gbs_model_layers_json(const gbs_model *model)
{
    json_t *layers = json_array();

    return gbs_json_unless(list_groups(layers, &model->graph), layers);
}

/* Without a likelihood, the inputs have no use for parameters of their own. */
static size_t parameter_count(const gbs_model *model)
{
    size_t total = 0;

    for (size_t level = 0; level < gbs_stack_height(&model->graph); level++) {
        const gbs_graph *graph = gbs_stack_level(&model->graph, level);
        size_t count = 0;

        for (size_t i = 0; i < graph->coupling_count; i++)
            count += graph->couplings[i].count;
        for (size_t i = 0; i < graph->group_count; i++)
            if ((model->type->has_likelihood || graph->groups[i].layer > 0) &&
                !(graph->given & gbs_only(i)))
                count += graph->groups[i].units.width * graph->groups[i].units.kind->param_count;
        total += count * (gbs_stack_decoder(&model->graph, level) != graph ? 2 : 1);
    }
    return total;
}

json_t *gbs_model_json(const gbs_model *model)
{
    json_t *json =
        json_pack("{s:s, s:i, s:I, s:o}", "model", model->type->name, "format_version",
                  gbs_format_version(model), "parameters", (json_int_t)parameter_count(model),
                  "layers", gbs_model_layers_json(model));
    int failed = 0;

    if (gbs_has_words(model))
        failed |= json_object_set_new(json, "vocabulary",
                                      json_integer((json_int_t)model->vocabulary.words.count));
    if (model->schema.count > 0)
        failed |=
            json_object_set_new(json, "columns", gbs_schema_describe(&model->schema, NULL, 0));
    if (model->recipe != NULL)
        failed |= json_object_set_new(json, "options", gbs_json_copy(model->recipe));
    if (model->training != NULL)
        failed |= json_object_set_new(json, "training", gbs_json_copy(model->training));
    return gbs_json_unless(failed, json);
}

double gbs_identity_of(const gbs_model *model)
{
    const json_t *identity = json_object_get(model->recipe, "identity");

    return json_is_number(identity) ? json_number_value(identity) : USUAL_IDENTITY;
}

gbs_status gbs_read_weighted_letters(gbs_letters *letters, gbs_arena *arena, const gbs_model *model,
                                     const gbs_source *source, const gbs_context *ctx)
{
    double *weights = NULL;

    GBS_TRY(gbs_row_weights(arena, source->given, NULL, ctx,
                            &(gbs_data_config){.identity = gbs_identity_of(model)}, &weights));
    GBS_TRY(gbs_letters_read(letters, arena, source));
    letters->weights = weights;
    return GBS_OK;
}
