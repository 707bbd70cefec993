/* Makes a model from .npy arrays. */
#include <float.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "model/arrays.h"
#include "model/build.h"

typedef struct importing {
    const char *directory;
    const gbs_options *options;
    gbs_model *model;
    gbs_table *weights;
    gbs_table *vector; /* the one most lately read */
    gbs_pool pool;
} importing;

/* Leaves job->vector NULL if the file is absent and not needed. */
static gbs_status read_vector(importing *job, const char *layer, const char *name, size_t count,
                              bool needed)
{
    char path[GBS_PATH_SIZE];

    gbs_table_destroy(job->vector);
    job->vector = NULL;
    gbs_array_path(path, job->directory, layer, name);
    if (!needed && access(path, F_OK) != 0)
        return GBS_OK;

    GBS_TRY(gbs_table_read(path, NULL, &job->vector));
    if (job->vector->rows * job->vector->columns == count && job->vector->row_start == NULL &&
        gbs_min(job->vector->rows, job->vector->columns) == 1)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: it has %zu numbers, and weights.npy (%zu hidden x %zu visible) needs %zu; "
                    "check the sizes, or transpose the weights",
                    path, job->vector->rows * job->vector->columns, job->weights->rows,
                    job->weights->columns, count);
}

static gbs_status refuse_entry(const gbs_table *table, size_t at, const char *wanted)
{
    char place[GBS_PLACE_SIZE];

    if (table->is_vector && isnan(gbs_table_stored(table, at)))
        wanted =
            "a number; the arrays of a layer of mixed kinds have such gaps, and cannot be imported";
    return GBS_FAIL(GBS_ERROR_DATA, "%s: %g cannot stand here; give %s",
                    gbs_table_place(table, at / table->columns, at % table->columns, place),
                    gbs_table_stored(table, at), wanted);
}

static gbs_status take_parameter(const gbs_table *table, size_t at, float *parameter)
{
    if (!(fabs(gbs_table_stored(table, at)) <= FLT_MAX))
        return refuse_entry(table, at, "a finite number");
    *parameter = (float)gbs_table_stored(table, at);
    return GBS_OK;
}

/* The levels of the unit whose first slot is `at`, from job->vector. */
static gbs_status take_levels(const importing *job, const gbs_kind *kind, size_t at, size_t slots,
                              uint32_t *levels)
{
    const double given = gbs_table_stored(job->vector, at);
    const double most = kind->form == GBS_INDICES ? (double)gbs_min(slots - at, GBS_MOST_CATEGORIES)
                                                  : GBS_MOST_COUNT;

    if (!(given >= 1 + gbs_has_trials(kind) && given <= most) || given != floor(given))
        return refuse_entry(job->vector, at, "the unit's number of values");
    *levels = (uint32_t)given;
    return GBS_OK;
}

static gbs_status add_columns(importing *job, const gbs_kind *kind)
{
    gbs_schema *schema = &job->model->schema;
    const size_t slots = job->weights->columns;
    const bool open_levels = kind->support == GBS_FINITE && kind->levels == 0;

    GBS_TRY(gbs_schema_begin(schema, slots));
    if (open_levels)
        GBS_TRY(read_vector(job, "visible", "levels", slots, true));

    schema->count = 0;
    for (size_t at = 0; at < slots;) {
        gbs_column *column = &schema->columns[schema->count++];

        column->kind = kind;
        column->levels = kind->levels;
        column->scale = job->options->scale;
        if (open_levels)
            GBS_TRY(take_levels(job, kind, at, slots, &column->levels));
        at += kind->form == GBS_INDICES ? column->levels : 1;
    }
    return GBS_OK;
}

static gbs_status take_standardisation(importing *job)
{
    const gbs_schema *schema = &job->model->schema;

    GBS_TRY(read_vector(job, "visible", "shift", schema->count, false));
    for (size_t i = 0; job->vector != NULL && i < schema->count; i++) {
        schema->columns[i].shift = gbs_table_stored(job->vector, i);
        if (!isfinite(schema->columns[i].shift))
            return refuse_entry(job->vector, i, "a finite number");
    }
    GBS_TRY(read_vector(job, "visible", "scale", schema->count, false));
    for (size_t i = 0; job->vector != NULL && i < schema->count; i++) {
        schema->columns[i].scale = gbs_table_stored(job->vector, i);
        if (!isnormal(schema->columns[i].scale) || schema->columns[i].scale < 0)
            return refuse_entry(job->vector, i, "a positive number");
    }
    return GBS_OK;
}

static gbs_status build(importing *job)
{
    const gbs_options *options = job->options;
    const bool chosen = options->visible != NULL && strcmp(options->visible, "auto") != 0;
    gbs_schema *schema = &job->model->schema;
    const gbs_kind *kind = &gbs_binary;
    gbs_options hidden = *options;
    size_t units = job->weights->rows;

    if (chosen)
        GBS_TRY(gbs_kind_named(options->visible, "--visible", &kind));
    GBS_TRY(add_columns(job, kind));
    if (gbs_is_continuous(kind))
        GBS_TRY(take_standardisation(job));
    schema->binarize = options->binarize;
    schema->scale = options->scale;
    GBS_TRY(gbs_schema_finish(schema));

    GBS_TRY(gbs_kind_named(options->hidden_kind != NULL ? options->hidden_kind : "",
                           "--hidden-kind", &kind));
    GBS_TRY(read_vector(job, "hidden", "levels", units, false));
    if (job->vector != NULL) {
        uint32_t levels = 0;

        GBS_TRY(take_levels(job, kind, 0, units, &levels));
        hidden.hidden_levels = levels;
    }
    if (kind->form == GBS_INDICES && units % (size_t)hidden.hidden_levels != 0)
        return GBS_FAIL(
            GBS_ERROR_DATA,
            "%s: its %zu rows are not whole units of %d categories; set --hidden-levels",
            job->weights->origin, units, (int)hidden.hidden_levels);
    if (kind->form == GBS_INDICES)
        units /= (size_t)hidden.hidden_levels;
    return gbs_model_build(job->model, &(gbs_sizes){1, {units}}, &hidden);
}

/* Biases are needed. A further parameter that has no file stays at zero: a precision of one. */
static gbs_status take_own(importing *job, const char *layer, gbs_slots slots)
{
    const gbs_graph *graph = &job->model->graph;
    const gbs_kind *kind = graph->groups[slots.slots[0].group].units.kind;

    for (size_t k = 0; k < kind->own_count; k++) {
        GBS_TRY(read_vector(job, layer, kind->own[k].name, slots.count, k == 0));
        for (size_t i = 0; job->vector != NULL && i < slots.count; i++)
            GBS_TRY(take_parameter(job->vector, i,
                                   gbs_own_at(graph, slots.slots[i], kind->own[k].name)));
    }
    return GBS_OK;
}

/* An array that would be ignored means that the model would not be the one that was meant. */
static gbs_status refuse_unused(const importing *job, const char *layer, gbs_slot first)
{
    const gbs_graph *graph = &job->model->graph;
    const gbs_kind *kind = graph->groups[first.group].units.kind;
    const char *flag = first.group == 0 ? "--visible" : "--hidden-kind";
    char path[GBS_PATH_SIZE];
    bool unused = (kind->levels > 0 || kind->support != GBS_FINITE) &&
                  access(gbs_array_path(path, job->directory, layer, "levels"), F_OK) == 0;

    for (size_t i = 0; gbs_kind_at(i) != NULL && !unused; i++) {
        for (size_t k = 1; k < gbs_kind_at(i)->own_count && !unused; k++) {
            const char *name = gbs_kind_at(i)->own[k].name;

            unused = gbs_own_at(graph, first, name) == NULL &&
                     access(gbs_array_path(path, job->directory, layer, name), F_OK) == 0;
        }
    }
    if (unused)
        return GBS_FAIL(GBS_ERROR_DATA, "%s: %s units have no such part; name the kind with %s",
                        path, kind->name, flag);
    if (access(gbs_array_path(path, job->directory, layer, "couplings"), F_OK) == 0 ||
        access(gbs_array_path(path, job->directory, NULL, "weights_2"), F_OK) == 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: a restricted machine has no such part; move the file away to import "
                        "the rest",
                        path);
    return GBS_OK;
}

static gbs_status import(importing *job)
{
    const gbs_graph *graph = &job->model->graph;
    char path[GBS_PATH_SIZE];

    GBS_TRY(
        gbs_table_read(gbs_array_path(path, job->directory, NULL, "weights"), NULL, &job->weights));
    if (job->weights->row_start != NULL)
        return GBS_FAIL(GBS_ERROR_DATA, "%s: it is no .npy array; write it with numpy.save", path);
    GBS_TRY(build(job));

    const gbs_slots visible = gbs_layer_slots(&job->pool, job->model, graph->visible);
    const gbs_slots hidden = gbs_layer_slots(&job->pool, job->model, graph->hidden);
    GBS_TRY(gbs_pool_status(&job->pool));
    GBS_TRY(refuse_unused(job, "visible", visible.slots[0]));
    GBS_TRY(refuse_unused(job, "hidden", hidden.slots[0]));

    GBS_TRY(take_own(job, "visible", visible));
    GBS_TRY(take_own(job, "hidden", hidden));
    for (size_t row = 0; row < hidden.count; row++)
        for (size_t column = 0; column < visible.count; column++)
            GBS_TRY(take_parameter(job->weights, row * visible.count + column,
                                   gbs_weight_at(graph, visible.slots[column], hidden.slots[row])));
    gbs_graph_refresh(graph);
    return GBS_OK;
}

gbs_status gbs_model_import(const char *directory, const gbs_options *options, gbs_model **model)
{
    GBS_TRY(gbs_model_create(model));

    importing job = {directory, gbs_options_or_defaults(options), *model};
    const gbs_status status = import(&job);

    gbs_table_destroy(job.weights);
    gbs_table_destroy(job.vector);
    gbs_pool_release(&job.pool);
    return gbs_model_unless(status, model);
}
