/* What each entry of a model's arrays stands for. */
#include "models/arrays/arrays.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

float *gbs_unit_param_at(const gbs_graph *graph, gbs_slot slot, const char *name)
{
    const gbs_units *units = &graph->groups[slot.group].units;

    for (size_t k = 0; k < units->kind->param_count; k++)
        if (strcmp(units->kind->params[k].name, name) == 0)
            return units->params + k * units->stride + slot.slot;
    return NULL;
}

static gbs_range column_slots(const gbs_model *model, const gbs_column *column)
{
    const gbs_units *units = &model->schema.groups[column->group];

    return (gbs_range){units->first_slot[column->unit], gbs_unit_slots(units, column->unit)};
}

size_t gbs_pair_weight_count(const gbs_model *model, const uint32_t columns[2])
{
    return column_slots(model, &model->schema.columns[columns[0]]).count *
           column_slots(model, &model->schema.columns[columns[1]]).count;
}

float *gbs_pair_weight(const gbs_model *model, const uint32_t columns[2], size_t at)
{
    const gbs_column *one = &model->schema.columns[columns[0]];
    const gbs_column *other = &model->schema.columns[columns[1]];
    const gbs_range across = column_slots(model, other);

    return gbs_weight_at(&model->graph,
                         (gbs_slot){one->group, column_slots(model, one).first + at / across.count},
                         (gbs_slot){other->group, across.first + at % across.count});
}

float *gbs_array_parameter(const gbs_array *array, size_t row, size_t column)
{
    if (array->content == GBS_ARRAY_EMBEDDING)
        return gbs_vector_of(array->graph->couplings, row) + column;
    if (array->content == GBS_ARRAY_UNIT_PARAMS)
        return gbs_unit_param_at(array->graph, array->rows.slots[row], array->param);
    if (array->content == GBS_ARRAY_SYNCHRONY)
        return gbs_synchrony_of(array->graph)->weights + row;
    if (gbs_array_is_vector(array))
        return NULL;
    return gbs_weight_at(array->graph, array->columns.slots[column], array->rows.slots[row]);
}

gbs_column *gbs_array_column(const gbs_model *model, const gbs_array *array, size_t row)
{
    const gbs_schema *schema = &model->schema;
    const gbs_slot slot = array->rows.slots[row];

    if (!gbs_is_continuous(schema->groups[slot.group].kind))
        return NULL;
    return &schema->columns[schema->columns_of[slot.group][slot.slot]];
}

/* A unit with an open number of values has that number at its first slot. */
static double levels_at(const gbs_graph *graph, gbs_slot slot)
{
    const gbs_units *units = &graph->groups[slot.group].units;
    const size_t unit = gbs_unit_of_slot(units, slot.slot);

    if (units->first_slot[unit] != slot.slot || units->levels[unit] == units->kind->levels)
        return NAN;
    return units->levels[unit];
}

double gbs_array_entry(const gbs_model *model, const gbs_array *array, size_t row, size_t column)
{
    if (array->content == GBS_ARRAY_LEVELS)
        return levels_at(array->graph, array->rows.slots[row]);
    if (array->content == GBS_ARRAY_SHIFT || array->content == GBS_ARRAY_SCALE) {
        const gbs_column *continuous = gbs_array_column(model, array, row);

        if (continuous == NULL)
            return NAN;
        return array->content == GBS_ARRAY_SHIFT ? continuous->shift : continuous->scale;
    }

    const float *parameter = gbs_array_parameter(array, row, column);
    if (parameter != NULL)
        return *parameter;
    return gbs_array_is_vector(array) ? NAN : 0;
}

/* ---- The names of the files ------------------------------------------------------------------ */

static const char *const single_files[] = {
    GBS_COLUMNS_FILE,        GBS_EDGES_FILE,         GBS_BLOCKS_FILE,      GBS_VOCABULARY_FILE,
    GBS_VECTORS_FILE,        "embedding.npy",        "visible_shift.npy",  "visible_scale.npy",
    "visible_couplings.npy", "hidden_couplings.npy", "visible_levels.npy", GBS_SYNCHRONY_FILE};
static const char *const weight_owners[] = {"",       "generative_", "decoder_",
                                            "label_", "output_",     "skip_"};
static const char *const unit_owners[] = {"visible_", "hidden_", "generative_visible_",
                                          "decoder_", "label_",  "output_"};

const char *gbs_array_file(char file[GBS_ARRAY_NAME_SIZE], const char *owner, const char *part,
                           size_t layer)
{
    if (layer == 1)
        return gbs_format(file, GBS_ARRAY_NAME_SIZE, "%s%s.npy", owner, part);
    return gbs_format(file, GBS_ARRAY_NAME_SIZE, "%s%s_%zu.npy", owner, part, layer);
}

const char *gbs_path_in(char path[GBS_PATH_SIZE], const char *directory, const char *file)
{
    const size_t length = strlen(directory);
    const bool has_slash = length == 0 || directory[length - 1] == '/';

    return gbs_format(path, GBS_PATH_SIZE, "%s%s%s", directory, has_slash ? "" : "/", file);
}

/* One layer too many counts too, so that an import can refuse it. */
static bool is_array_of(const char *file, const char *owner, const char *part)
{
    char name[GBS_ARRAY_NAME_SIZE];

    if (strncmp(file, owner, strlen(owner)) != 0)
        return false;
    for (size_t layer = 1; layer <= GBS_MAX_LAYERS + 1; layer++)
        if (strcmp(file, gbs_array_file(name, owner, part, layer)) == 0)
            return true;
    return false;
}

static bool is_exported(const char *file)
{
    bool found = is_array_of(file, "hidden_", "levels");

    for (size_t i = 0; i < GBS_COUNT_OF(single_files); i++)
        found |= strcmp(file, single_files[i]) == 0;
    for (size_t i = 0; i < GBS_COUNT_OF(weight_owners); i++)
        found |= is_array_of(file, weight_owners[i], "weights");
    for (size_t i = 0; i < GBS_COUNT_OF(unit_owners); i++)
        for (size_t kind = 0; gbs_kind_at(kind) != NULL; kind++)
            for (size_t k = 0; k < gbs_kind_at(kind)->param_count; k++)
                found |= is_array_of(file, unit_owners[i], gbs_kind_at(kind)->params[k].name);
    return found;
}

gbs_status gbs_find_exported(const char *directory, gbs_labels *files)
{
    struct dirent **entries = NULL;
    const int count = scandir(directory, &entries, NULL, alphasort);
    gbs_status status = GBS_OK;

    if (count < 0)
        return GBS_FAIL(GBS_ERROR_FILE,
                        "%s: the folder cannot be read (%s); name a folder for .npy arrays",
                        directory, strerror(errno));
    for (int i = 0; i < count; i++) {
        if (status == GBS_OK && is_exported(entries[i]->d_name))
            status = gbs_labels_add(files, entries[i]->d_name, &(size_t){0});
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}
