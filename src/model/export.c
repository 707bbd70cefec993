/* Writes a model's parameters as .npy arrays, and its weights as pictures. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/arrays.h"

enum {
    MOST_ARRAYS = 32
};

typedef struct array {
    const char *layer, *name;
    gbs_table *table; /* NULL where the model has no such part */
} array;

typedef struct exporting {
    const gbs_model *model;
    gbs_slots visible, hidden;
    array arrays[MOST_ARRAYS];
    size_t count;
    gbs_pool pool;
} exporting;

static gbs_status weights_table(exporting *job, gbs_table **table)
{
    const gbs_graph *graph = &job->model->graph;

    job->visible = gbs_layer_slots(&job->pool, job->model, graph->visible);
    job->hidden = gbs_layer_slots(&job->pool, job->model, graph->hidden);
    GBS_TRY(gbs_pool_status(&job->pool));
    GBS_TRY(gbs_table_create("the weights", job->hidden.count, job->visible.count, GBS_CELLS_FLOAT,
                             table));

    float *cells = (*table)->cells;
    for (size_t row = 0; row < job->hidden.count; row++)
        for (size_t column = 0; column < job->visible.count; column++)
            *cells++ = *gbs_weight_at(graph, job->visible.slots[column], job->hidden.slots[row]);
    (*table)->single = true;
    return GBS_OK;
}

gbs_status gbs_model_filters(const gbs_model *model, gbs_table **filters)
{
    exporting job = {model};

    *filters = NULL;
    const gbs_status status = weights_table(&job, filters);
    if (status == GBS_OK && job.visible.count == model->schema.count)
        (*filters)->picture = model->schema.picture;
    gbs_pool_release(&job.pool);
    return status;
}

/* Sets one entry of a vector, which is made on first use. Entries never set are NaN. */
static gbs_status set_entry(array *vector, size_t count, gbs_cell_type type, size_t at,
                            double value)
{
    if (vector->table == NULL) {
        GBS_TRY(gbs_table_create(vector->name, count, 1, type, &vector->table));
        vector->table->is_vector = true;
        for (size_t i = 0; i < count; i++)
            GBS_TRY(gbs_table_set_number(vector->table, i, 0, NAN));
    }
    return gbs_table_set_number(vector->table, at, 0, value);
}

static gbs_status add_own(exporting *job, const char *layer, gbs_slots slots, const char *name)
{
    for (size_t i = 0; i < job->count; i++)
        if (job->arrays[i].layer == layer && strcmp(job->arrays[i].name, name) == 0)
            return GBS_OK;

    array *vector = &job->arrays[job->count++];
    *vector = (array){layer, name};
    for (size_t i = 0; i < slots.count; i++) {
        const float *own = gbs_own_at(&job->model->graph, slots.slots[i], name);

        if (own != NULL)
            GBS_TRY(set_entry(vector, slots.count, GBS_CELLS_FLOAT, i, *own));
    }
    return GBS_OK;
}

/* Continuous units are standardised: the user's value is shift + scale * the unit's. */
static gbs_status add_standardisation(exporting *job)
{
    const gbs_schema *schema = &job->model->schema;
    array *shift = &job->arrays[job->count++];
    array *scale = &job->arrays[job->count++];

    *shift = (array){"visible", "shift"};
    *scale = (array){"visible", "scale"};
    for (size_t i = 0; i < job->visible.count; i++) {
        const gbs_slot slot = job->visible.slots[i];

        if (gbs_is_continuous(schema->groups[slot.group].kind)) {
            const gbs_column *column = &schema->columns[schema->columns_of[slot.group][slot.slot]];

            GBS_TRY(set_entry(shift, job->visible.count, GBS_CELLS_DOUBLE, i, column->shift));
            GBS_TRY(set_entry(scale, job->visible.count, GBS_CELLS_DOUBLE, i, column->scale));
        }
    }
    return GBS_OK;
}

/* A unit with an open number of values has that number at its first slot. */
static gbs_status add_levels(exporting *job, const char *layer, gbs_slots slots)
{
    array *levels = &job->arrays[job->count++];
    size_t unit_in[GBS_MOST_GROUPS] = {0};

    *levels = (array){layer, "levels"};
    for (size_t i = 0; i < slots.count;) {
        const gbs_units *units = &job->model->graph.groups[slots.slots[i].group].units;
        const size_t unit = unit_in[slots.slots[i].group]++;

        if (units->levels[unit] != units->kind->levels)
            GBS_TRY(set_entry(levels, slots.count, GBS_CELLS_FLOAT, i, units->levels[unit]));
        i += units->first_slot[unit + 1] - units->first_slot[unit];
    }
    return GBS_OK;
}

static gbs_status collect(exporting *job)
{
    job->arrays[job->count++].name = "weights";
    GBS_TRY(weights_table(job, &job->arrays[0].table));

    const char *const layers[] = {"visible", "hidden"};
    const gbs_slots slots[] = {job->visible, job->hidden};
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; gbs_kind_at(i) != NULL; i++)
            for (size_t k = 0; k < gbs_kind_at(i)->own_count; k++)
                GBS_TRY(add_own(job, layers[side], slots[side], gbs_kind_at(i)->own[k].name));
        GBS_TRY(add_levels(job, layers[side], slots[side]));
    }
    return add_standardisation(job);
}

/* Nothing is written until every file is known to be free. An array that an earlier export left,
 * and that this model lacks, is removed: it would be imported with the others. */
static gbs_status write_all(const exporting *job, const char *directory, const gbs_options *options)
{
    char path[GBS_PATH_SIZE];

    if (mkdir(directory, S_IRWXU | S_IRWXG | S_IRWXO) != 0 && errno != EEXIST)
        return GBS_FAIL(GBS_ERROR_FILE, "%s: the folder cannot be made (%s); choose another place",
                        directory, strerror(errno));

    for (const array *each = job->arrays; each < job->arrays + job->count; each++)
        GBS_TRY(
            gbs_check_output(gbs_array_path(path, directory, each->layer, each->name), options));
    for (const array *each = job->arrays; each < job->arrays + job->count; each++) {
        gbs_array_path(path, directory, each->layer, each->name);
        if (each->table != NULL)
            GBS_TRY(gbs_table_write(each->table, path, options));
        else
            unlink(path);
    }
    return GBS_OK;
}

gbs_status gbs_model_export(const gbs_model *model, const char *directory,
                            const gbs_options *options)
{
    exporting job = {model};
    gbs_status status = collect(&job);

    if (status == GBS_OK)
        status = write_all(&job, directory, options);
    for (size_t i = 0; i < job.count; i++)
        gbs_table_destroy(job.arrays[i].table);
    gbs_pool_release(&job.pool);
    return status;
}
