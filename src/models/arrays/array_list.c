/* Which arrays a model has, and in what order their entries come. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/arrays/arrays.h"
#include "models/net/net.h"

/* ---- Slots ----------------------------------------------------------------------------------- */

static void add_unit(gbs_slots *list, const gbs_graph *graph, size_t group, size_t unit)
{
    const uint32_t *first_slot = graph->groups[group].units.first_slot;

    for (size_t slot = first_slot[unit]; slot < first_slot[unit + 1]; slot++)
        list->slots[list->count++] = (gbs_slot){group, slot};
}

static gbs_slots slots_of(gbs_arena *arena, const gbs_model *model, const gbs_graph *graph,
                          gbs_set groups)
{
    const gbs_set by_column = gbs_sees_cells(graph) && model->schema.count > 0 ? graph->visible : 0;
    gbs_slots list = {gbs_arena_alloc(arena, gbs_graph_slots(graph, groups), sizeof *list.slots)};

    if (arena->failed)
        return list;
    for (size_t i = 0; i < model->schema.count; i++) {
        const gbs_column *column = &model->schema.columns[i];

        if (column->kind != NULL && (groups & by_column & gbs_only(column->group)))
            add_unit(&list, graph, column->group, column->unit);
    }
    for (size_t group = 0; gbs_next_in(groups & ~by_column, &group); group++)
        for (size_t unit = 0; unit < graph->groups[group].units.count; unit++)
            add_unit(&list, graph, group, unit);
    return list;
}

gbs_slots gbs_layer_slots(gbs_arena *arena, const gbs_model *model, gbs_set layer)
{
    return slots_of(arena, model, gbs_stack_level(&model->graph, 0), layer);
}

/* The twins of some slots, in the decoder. */
static gbs_slots mirror_slots(gbs_arena *arena, const gbs_graph *graph, gbs_slots slots)
{
    gbs_slots list = {gbs_arena_alloc(arena, slots.count, sizeof *list.slots)};

    for (; !arena->failed && list.count < slots.count; list.count++)
        list.slots[list.count] = (gbs_slot){gbs_graph_mirror(graph, slots.slots[list.count].group),
                                            slots.slots[list.count].slot};
    return list;
}

/* The numbers of a window's vectors, side by side, without their padding. */
static gbs_slots vector_slots(gbs_arena *arena, const gbs_graph *graph)
{
    const size_t width = gbs_embedding_vectors(graph->couplings).width;
    const size_t count = graph->groups[0].units.count * width;
    gbs_slots list = {gbs_arena_alloc(arena, count, sizeof *list.slots)};

    for (; !arena->failed && list.count < count; list.count++)
        list.slots[list.count].slot = list.count / width * gbs_padded(width) + list.count % width;
    return list;
}

/* ---- The list -------------------------------------------------------------------------------- */

/* One layer of a model, and the one below it. */
typedef struct storey {
    gbs_arrays *arrays;
    const gbs_model *model;
    const gbs_graph *graph;
    size_t layer; /* counted through the whole of a stack */
    gbs_slots lower, upper;
} storey;

static bool is_blank(const gbs_model *model, const gbs_array *vector)
{
    for (size_t row = 0; row < vector->rows.count; row++)
        if (!isnan(gbs_array_entry(model, vector, row, 0)))
            return false;
    return true;
}

/* An array with nothing in it is left out. */
static gbs_status add(const storey *at, const char *owner, const char *part, gbs_array array)
{
    gbs_arrays *arrays = at->arrays;

    GBS_TRY(gbs_arena_status(&arrays->arena));
    array.graph = at->graph;
    if (gbs_array_is_vector(&array))
        array.columns.count = 1;
    if (array.rows.count == 0 || array.columns.count == 0 ||
        gbs_arrays_find(arrays, gbs_array_file(array.file, owner, part, at->layer)) != NULL ||
        (gbs_array_is_vector(&array) && is_blank(at->model, &array)))
        return GBS_OK;

    GBS_TRY(gbs_reserve(&arrays->each, &arrays->capacity, arrays->count + 1, sizeof array));
    arrays->each[arrays->count++] = array;
    return GBS_OK;
}

static gbs_status add_weights(const storey *at, const char *owner, gbs_slots rows,
                              gbs_slots columns)
{
    return add(at, owner, "weights",
               (gbs_array){GBS_ARRAY_WEIGHTS, NULL, rows, columns, .is_needed = true});
}

static gbs_status add_unit_params(const storey *at, const char *owner, gbs_slots slots,
                                  bool needs_bias)
{
    for (size_t i = 0; gbs_kind_at(i) != NULL; i++) {
        for (size_t k = 0; k < gbs_kind_at(i)->param_count; k++) {
            const char *name = gbs_kind_at(i)->params[k].name;

            GBS_TRY(add(at, owner, name,
                        (gbs_array){GBS_ARRAY_UNIT_PARAMS, .rows = slots, .param = name,
                                    .is_needed = needs_bias && k == 0}));
        }
    }
    return GBS_OK;
}

static gbs_status add_layer(const storey *at)
{
    GBS_TRY(add_weights(at, "", at->upper, at->lower));
    GBS_TRY(add_unit_params(at, "hidden_", at->upper, true));
    return add(at, "hidden_", "levels", (gbs_array){GBS_ARRAY_LEVELS, .rows = at->upper});
}

/* A tied decoder's weights are the encoder's, transposed. */
static gbs_status add_decoder(const storey *at)
{
    const gbs_slots output = mirror_slots(&at->arrays->arena, at->graph, at->lower);
    const gbs_slots input = mirror_slots(&at->arrays->arena, at->graph, at->upper);

    GBS_TRY(gbs_net_is_tied(at->graph) ? add_weights(at, "decoder_", at->lower, at->upper)
                                       : add_weights(at, "decoder_", output, input));
    return add_unit_params(at, "decoder_", output, true);
}

static gbs_status add_generator(storey at)
{
    at.graph = gbs_stack_decoder(&at.model->graph, at.layer - 1);
    GBS_TRY(add_weights(&at, "generative_", at.upper, at.lower));
    return add_unit_params(&at, "generative_visible_", at.lower, true);
}

/* How the table's values become the units'. */
static gbs_status add_reading(const storey *at)
{
    GBS_TRY(add(at, "visible_", "levels", (gbs_array){GBS_ARRAY_LEVELS, .rows = at->lower}));
    GBS_TRY(add(at, "visible_", "shift", (gbs_array){GBS_ARRAY_SHIFT, .rows = at->lower}));
    return add(at, "visible_", "scale", (gbs_array){GBS_ARRAY_SCALE, .rows = at->lower});
}

static gbs_status add_couplings(const storey *at, const char *owner, gbs_slots slots)
{
    return add(at, owner, "couplings", (gbs_array){GBS_ARRAY_COUPLINGS, NULL, slots, slots});
}

static gbs_status add_embedding(storey *at)
{
    const gbs_tile vectors = gbs_embedding_vectors(at->graph->couplings);

    at->lower = vector_slots(&at->arrays->arena, at->graph);
    return add(at, "", "embedding",
               (gbs_array){GBS_ARRAY_EMBEDDING, .rows.count = vectors.rows,
                           .columns.count = vectors.width, .is_needed = true});
}

/* What only the first layer of a graph has. */
static gbs_status add_ground(storey *at)
{
    const gbs_graph *graph = at->graph;
    const gbs_model_type *type = at->model->type;

    if (type->has_likelihood)
        GBS_TRY(add_unit_params(at, "visible_", at->lower, at->layer == 1));
    if (type->reads_text)
        return add_embedding(at);
    if (at->layer == 1 && at->model->schema.count > 0)
        GBS_TRY(add_reading(at));
    if (graph->lateral && gbs_are_coupled(graph, graph->visible))
        GBS_TRY(add_couplings(at, "visible_", at->lower));
    if (gbs_synchrony_of(graph) != NULL)
        GBS_TRY(add(at, "synchrony_", "bias",
                    (gbs_array){GBS_ARRAY_SYNCHRONY, .rows.count = at->lower.count + 1}));
    if (graph->lateral && gbs_are_coupled(graph, graph->hidden))
        GBS_TRY(add_couplings(at, "hidden_", at->upper));
    return gbs_stack_decoder(&at->model->graph, at->layer - 1) != graph ? add_generator(*at)
                                                                        : GBS_OK;
}

/* A machine's label is a visible unit beside the inputs. A net's is its output. */
static gbs_status add_label(storey at, gbs_slots inputs)
{
    const gbs_slots classes = gbs_layer_slots(&at.arrays->arena, at.model, at.graph->label);

    at.layer = 1;
    if (at.model->type->has_likelihood) {
        GBS_TRY(add_weights(&at, "label_", at.upper, classes));
        return add_unit_params(&at, "label_", classes, true);
    }
    GBS_TRY(add_weights(&at, "output_", classes, at.upper));
    if (gbs_net_sees_input(at.graph))
        GBS_TRY(add_weights(&at, "skip_", classes, inputs));
    return add_unit_params(&at, "output_", classes, true);
}

static gbs_status add_graph(gbs_arrays *arrays, const gbs_model *model, size_t level)
{
    const gbs_graph *graph = gbs_stack_level(&model->graph, level);
    const gbs_slots inputs = slots_of(&arrays->arena, model, graph, graph->visible & ~graph->label);
    storey at = {arrays, model, graph, .upper = inputs};

    for (size_t layer = 1; layer <= gbs_max(1, graph->top); layer++) {
        at.layer = level + layer;
        at.lower = at.upper;
        at.upper = slots_of(&arrays->arena, model, graph, gbs_graph_layer(graph, layer));
        if (layer == 1)
            GBS_TRY(add_ground(&at));
        GBS_TRY(add_layer(&at));
        if (gbs_graph_decodes(graph))
            GBS_TRY(add_decoder(&at));
    }
    return graph->label != 0 ? add_label(at, inputs) : GBS_OK;
}

gbs_status gbs_arrays_list(gbs_arrays *arrays, const gbs_model *model)
{
    for (size_t level = 0; level < gbs_stack_height(&model->graph); level++)
        GBS_TRY(add_graph(arrays, model, level));
    return GBS_OK;
}

const gbs_array *gbs_arrays_find(const gbs_arrays *arrays, const char *file)
{
    for (size_t i = 0; i < arrays->count; i++)
        if (strcmp(arrays->each[i].file, file) == 0)
            return &arrays->each[i];
    return NULL;
}

void gbs_arrays_release(gbs_arrays *arrays)
{
    free(arrays->each);
    gbs_arena_release(&arrays->arena);
    *arrays = (gbs_arrays){0};
}
