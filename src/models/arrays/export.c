/* Writes a model's parameters as .npy arrays, and its weights as pictures. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/folder.h"
#include "base/files/output.h"
#include "base/report.h"
#include "formats/corpus/word2vec.h"
#include "formats/stream/json_text.h"
#include "formats/table_files.h"
#include "graph/layers.h"
#include "models/arrays/arrays.h"

enum {
    /* The widest dense matrix that is written for a sparse machine. It takes 256 MiB. */
    MAX_DENSE_SLOTS = 8192
};

typedef struct exporting {
    const gbs_model *model;
    const char *directory;
    const gbs_context *ctx;
    const gbs_read_config *shape;
    gbs_arrays arrays;
    gbs_labels files;   /* to write */
    gbs_labels earlier; /* that the folder already holds */
} exporting;

/* ---- Arrays ---------------------------------------------------------------------------------- */

static gbs_status array_table(const gbs_model *model, const gbs_array *array, gbs_table **table)
{
    const bool single = array->content != GBS_ARRAY_SHIFT && array->content != GBS_ARRAY_SCALE;

    GBS_TRY(gbs_table_create(array->file, array->rows.count, array->columns.count,
                             single ? GBS_CELLS_FLOAT : GBS_CELLS_DOUBLE, table));
    (*table)->single = single;
    (*table)->is_vector = gbs_array_is_vector(array);
    for (size_t row = 0; row < array->rows.count; row++)
        for (size_t column = 0; column < array->columns.count; column++)
            GBS_TRY(gbs_table_set_number(*table, row, column,
                                         gbs_array_entry(model, array, row, column)));
    return GBS_OK;
}

gbs_status gbs_filter_table(const gbs_model *model, gbs_table **filters)
{
    const gbs_picture picture = model->schema.picture;
    gbs_arrays arrays = {0};

    *filters = NULL;
    if (model->type->filters != NULL)
        return model->type->filters(model, filters);
    if (model->type->reads_text)
        return GBS_FAIL(GBS_ERROR_USAGE, "a word model has no filters, as its hidden units see "
                                         "word vectors; export it to a folder, or to a .txt file");
    if (model->type->is_special && !model->type->has_arrays)
        return GBS_FAIL(GBS_ERROR_USAGE, "this model has no filters: %s", model->type->refusal);
    if (model->graph.hidden == 0)
        return GBS_FAIL(GBS_ERROR_USAGE, "a fully visible machine has no filters, as it has no "
                                         "hidden units; draw it with gibbsite couplings");

    gbs_status status = gbs_arrays_list(&arrays, model);
    if (status == GBS_OK)
        status = array_table(model, gbs_arrays_find(&arrays, "weights.npy"), filters);
    if (status == GBS_OK && gbs_inputs_are_picture(&model->schema) &&
        (*filters)->columns == picture.height * picture.width * picture.channels)
        (*filters)->picture = picture;
    gbs_arrays_release(&arrays);
    return gbs_table_unless(status, filters);
}

/* ---- A sparse machine ------------------------------------------------------------------------ */

static void pair_columns(const gbs_model *model, size_t number, uint32_t columns[2])
{
    const gbs_pair *pair = &model->pairs.each[number];

    for (size_t end = 0; end < 2; end++)
        columns[end] = (uint32_t)model->schema.columns_of[pair->group[end]][pair->unit[end]];
}

static size_t listed_weights(const gbs_model *model)
{
    uint32_t columns[2];
    size_t count = 0;

    for (size_t pair = 0; pair < model->pairs.count; pair++) {
        pair_columns(model, pair, columns);
        count += gbs_pair_weight_count(model, columns);
    }
    return count;
}

/* Where each pair has one weight, that is the third column. */
static gbs_status write_edges(FILE *stream, const void *context)
{
    const gbs_model *model = context;
    const bool has_couplings = listed_weights(model) == model->pairs.count;
    char numeral[GBS_NUMBER_SIZE];
    uint32_t columns[2];

    fputs(has_couplings ? "i,j,coupling\n" : "i,j\n", stream);
    for (size_t pair = 0; pair < model->pairs.count; pair++) {
        pair_columns(model, pair, columns);
        fprintf(stream, "%lld,%lld", (long long)gbs_column_number(&model->schema, columns[0]),
                (long long)gbs_column_number(&model->schema, columns[1]));
        if (has_couplings)
            fprintf(stream, ",%s",
                    gbs_format_number(numeral, *gbs_pair_weight(model, columns, 0), true));
        putc('\n', stream);
    }
    return GBS_OK;
}

static gbs_status blocks_table(const gbs_model *model, gbs_table **table)
{
    uint32_t columns[2];

    GBS_TRY(gbs_table_create(GBS_BLOCKS_FILE, listed_weights(model), 1, GBS_CELLS_FLOAT, table));
    (*table)->is_vector = true;

    float *cells = (*table)->cells;
    for (size_t pair = 0; pair < model->pairs.count; pair++) {
        pair_columns(model, pair, columns);
        for (size_t at = 0; at < gbs_pair_weight_count(model, columns); at++)
            *cells++ = *gbs_pair_weight(model, columns, at);
    }
    return GBS_OK;
}

static bool is_too_wide(const gbs_model *model)
{
    return model->pairs.each != NULL && gbs_schema_slots(&model->schema) > MAX_DENSE_SLOTS;
}

/* ---- Columns and words ----------------------------------------------------------------------- */

/* Whether one kind, and the arrays, tell how to read the data. */
static bool has_plain_columns(const gbs_schema *schema)
{
    for (size_t i = 0; i < schema->count; i++) {
        const gbs_column *column = &schema->columns[i];

        if (column->kind != schema->columns[0].kind || column->kind == NULL || column->is_label ||
            column->labels != NULL || column->style != NULL)
            return false;
        for (size_t level = 0; column->codes != NULL && level < column->levels; level++)
            if (column->codes[level] != gbs_level_value(column->kind, level))
                return false;
    }
    return true;
}

static gbs_status write_vectors(const gbs_model *model, const char *path, const gbs_context *ctx)
{
    if (!model->type->reads_text)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: only a word model has word vectors to write as text; name a folder "
                        "for the arrays",
                        path);

    const gbs_tile vectors = gbs_embedding_vectors(model->graph.couplings);
    return gbs_word2vec_write(path, &model->vocabulary.words, vectors.data, vectors.stride,
                              vectors.width, ctx->force);
}

/* ---- The folder ------------------------------------------------------------------------------ */

static gbs_status plan_if(exporting *job, bool wanted, const char *file)
{
    return wanted ? gbs_labels_add(&job->files, file, &(size_t){0}) : GBS_OK;
}

static gbs_status plan(exporting *job)
{
    const gbs_model *model = job->model;
    const bool too_wide = is_too_wide(model);

    GBS_TRY(gbs_arrays_list(&job->arrays, model));
    for (size_t i = 0; i < job->arrays.count; i++) {
        const char *file = job->arrays.each[i].file;

        GBS_TRY(plan_if(job, !too_wide || strcmp(file, "visible_couplings.npy") != 0, file));
    }
    GBS_TRY(plan_if(job, !has_plain_columns(&model->schema), GBS_COLUMNS_FILE));
    GBS_TRY(plan_if(job, model->pairs.each != NULL, GBS_EDGES_FILE));
    GBS_TRY(plan_if(job, too_wide && listed_weights(model) > model->pairs.count, GBS_BLOCKS_FILE));
    GBS_TRY(plan_if(job, gbs_has_words(model), GBS_VOCABULARY_FILE));
    return plan_if(job, model->type->reads_text, GBS_VECTORS_FILE);
}

static gbs_status write_one(const exporting *job, const char *folder, const char *file)
{
    const gbs_model *model = job->model;
    const gbs_array *array = gbs_arrays_find(&job->arrays, file);
    gbs_table *table = NULL;
    char path[GBS_PATH_SIZE];

    gbs_path_in(path, folder, file);
    if (strcmp(file, GBS_COLUMNS_FILE) == 0)
        return gbs_write_json(gbs_schema_to_json(&model->schema), path, job->ctx->force);
    if (strcmp(file, GBS_VOCABULARY_FILE) == 0)
        return gbs_write_json(gbs_vocabulary_to_json(&model->vocabulary), path, job->ctx->force);
    if (strcmp(file, GBS_VECTORS_FILE) == 0)
        return write_vectors(model, path, job->ctx);
    if (strcmp(file, GBS_EDGES_FILE) == 0)
        return gbs_write_file(path, job->ctx->force, write_edges, model);

    gbs_status status =
        array != NULL ? array_table(model, array, &table) : blocks_table(model, &table);
    if (status == GBS_OK)
        status = gbs_write_table(table, path, job->ctx, job->shape);
    gbs_table_destroy(table);
    return status;
}

/* A file of an earlier export that this model lacks would be imported with the others. */
static gbs_status remove_stale(const exporting *job, const char *file)
{
    char path[GBS_PATH_SIZE];

    if (gbs_labels_find(&job->files, file) != GBS_NOWHERE)
        return GBS_OK;
    if (unlink(gbs_path_in(path, job->directory, file)) != 0)
        return GBS_FAIL(GBS_ERROR_FILE,
                        "%s: this model has no such part, and the file cannot be removed (%s); "
                        "choose another folder",
                        path, strerror(errno));
    gbs_notice(job->ctx, "%s: removed, as this model has no such part", path);
    return GBS_OK;
}

static void tell_of_omission(const exporting *job)
{
    const size_t slots = gbs_schema_slots(&job->model->schema);
    const bool has_blocks = gbs_labels_find(&job->files, GBS_BLOCKS_FILE) != GBS_NOWHERE;

    gbs_notice(job->ctx,
               "%s: visible_couplings.npy is left out, as it would be %zu x %zu; the couplings "
               "are in %s",
               job->directory, slots, slots, has_blocks ? GBS_BLOCKS_FILE : GBS_EDGES_FILE);
}

/* The flags without which an import would make another model of the arrays. */
static void list_import_flags(const gbs_model *model, char *flags, size_t size)
{
    const gbs_schema *schema = &model->schema;
    const gbs_graph *graph = &model->graph;
    const gbs_set hidden = gbs_graph_layer(graph, 1);
    const char *lead = " --hidden-kind ";

    if (gbs_layer_count(graph) > 1)
        gbs_append(flags, size, " --model %s", model->type->name);
    if (schema->count > 0 && has_plain_columns(schema)) {
        const gbs_kind *kind = schema->columns[0].kind;
        char number[GBS_NUMBER_SIZE];

        if (kind != &gbs_binary)
            gbs_append(flags, size, " --visible %s", kind->name);
        if (schema->scale != 1 && !gbs_is_continuous(kind))
            gbs_append(flags, size, " --scale %s", gbs_format_number(number, schema->scale, false));
    }
    for (size_t group = 0; gbs_next_in(hidden, &group); group++, lead = ",") {
        const gbs_kind *kind = graph->groups[group].units.kind;

        if (kind != &gbs_binary || hidden != gbs_only(group))
            gbs_append(flags, size, "%s%s", lead, kind->name);
    }
}

static void tell_how_to_import(const exporting *job)
{
    char flags[GBS_MESSAGE_SIZE / 2] = "";

    if (job->model->type->has_likelihood && !job->model->type->is_special)
        list_import_flags(job->model, flags, sizeof flags);
    if (flags[0] != '\0')
        gbs_notice(job->ctx,
                   "%s: arrays do not say what kind of model or units they are for; import these "
                   "with%s",
                   job->directory, flags);
}

static gbs_status replace_files(const exporting *job, const gbs_staging *staging)
{
    for (size_t i = 0; i < job->files.count; i++)
        GBS_TRY(write_one(job, staging->path, job->files.texts[i]));
    GBS_TRY(gbs_staging_move(staging));
    for (size_t i = 0; i < job->earlier.count; i++)
        GBS_TRY(remove_stale(job, job->earlier.texts[i]));
    return GBS_OK;
}

/* Nothing is written until every file is known to be free. */
static gbs_status write_all(exporting *job)
{
    char path[GBS_PATH_SIZE];
    gbs_staging staging;

    GBS_TRY(plan(job));
    if (mkdir(job->directory, S_IRWXU | S_IRWXG | S_IRWXO) != 0 && errno != EEXIST)
        return GBS_FAIL(GBS_ERROR_FILE, "%s: the folder cannot be made (%s); choose another place",
                        job->directory, strerror(errno));

    GBS_TRY(gbs_find_exported(job->directory, &job->earlier));
    for (size_t i = 0; i < job->earlier.count; i++)
        GBS_TRY(gbs_check_writable(gbs_path_in(path, job->directory, job->earlier.texts[i]),
                                   job->ctx->force));

    GBS_TRY(gbs_staging_begin(&staging, job->directory, (const char *const *)job->files.texts,
                              job->files.count));
    GBS_TRY(gbs_staging_end(&staging, replace_files(job, &staging)));
    if (is_too_wide(job->model))
        tell_of_omission(job);
    tell_how_to_import(job);
    return GBS_OK;
}

static gbs_status draw_filters(const exporting *job, const char *path)
{
    gbs_table *filters = NULL;

    GBS_TRY(gbs_check_table_format(path, job->shape->shape));
    GBS_TRY(gbs_check_writable(path, job->ctx->force));
    GBS_TRY(gbs_filter_table(job->model, &filters));

    const gbs_status status = gbs_write_table(filters, path, job->ctx, job->shape);
    gbs_table_destroy(filters);
    return status;
}

gbs_status gbs_export(const gbs_model *model, const char *path, const gbs_context *ctx,
                      const gbs_read_config *shape)
{
    exporting job = {model, path, ctx, shape};

    if (gbs_has_extension(path, ".txt") || gbs_has_extension(path, ".vec"))
        return write_vectors(model, path, ctx);
    if (gbs_has_extension(path, ".png"))
        return draw_filters(&job, path);

    if (model->type->is_special && !model->type->has_arrays)
        return GBS_FAIL(GBS_ERROR_USAGE, "this model cannot be exported as arrays: %s",
                        model->type->refusal);

    const gbs_status status = write_all(&job);
    gbs_arrays_release(&job.arrays);
    gbs_labels_release(&job.files);
    gbs_labels_release(&job.earlier);
    return status;
}
