/* The label's column in a schema: finding it, adding it and taking it away. */
#include "data/source/label.h"

#include <string.h>

#define APPENDED_NAME "label"

gbs_status gbs_check_label_options(const gbs_data_config *config)
{
    if (config->label != NULL && gbs_has_labels_file(config))
        return GBS_FAIL(GBS_ERROR_USAGE, "--label and --labels: both say where the labels are; "
                                         "keep --label for a column, or --labels for a file");
    return GBS_OK;
}

gbs_status gbs_find_label(const gbs_table *table, const gbs_data_config *config, size_t *place)
{
    gbs_schema names = {0};
    char flag[GBS_PLACE_SIZE];
    gbs_status status = gbs_schema_begin(&names, table->columns);

    names.reading.focus = table->reading.focus;
    for (size_t i = 0; i < names.count; i++)
        names.columns[i].name = gbs_table_column_name(table, i);
    if (status == GBS_OK)
        status =
            gbs_schema_find(&names, config->label,
                            gbs_format(flag, sizeof flag, "%s, --label", table->origin), place);
    gbs_schema_release(&names);
    return status;
}

/* An exact name comes before one in another letter case. */
static size_t index_of(const gbs_schema *schema, const char *name)
{
    size_t found = GBS_NOWHERE;

    for (size_t i = 0; name != NULL && i < schema->count && schema->columns[i].name != NULL; i++)
        if (strcmp(schema->columns[i].name, name) == 0 ||
            (found == GBS_NOWHERE && gbs_same_letters(schema->columns[i].name, name)))
            found = i;
    return found;
}

size_t gbs_column_named(const gbs_schema *schema, const gbs_table *table, size_t place)
{
    return index_of(schema, gbs_table_column_name(table, place));
}

gbs_status gbs_check_not_input(const gbs_schema *schema, size_t index)
{
    char number[GBS_NUMBER_SIZE];

    if (index == GBS_NOWHERE || schema->columns[index].kind == NULL ||
        schema->columns[index].is_label)
        return GBS_OK;

    const char *title = gbs_schema_title(schema, index, number);
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "--label: the model was trained with column %s as an input, so it would be "
                    "shown the answer; train it with --label '%s' or --column '%s=ignore'",
                    title, title, title);
}

/* ---- Adding ---------------------------------------------------------------------------------- */

/* "label", or "label_2" and so on where that is taken. */
static const char *free_name(const gbs_schema *schema, char name[GBS_NUMBER_SIZE])
{
    gbs_format(name, GBS_NUMBER_SIZE, APPENDED_NAME);
    for (size_t suffix = 2; index_of(schema, name) != GBS_NOWHERE; suffix++)
        gbs_format(name, GBS_NUMBER_SIZE, APPENDED_NAME "_%zu", suffix);
    return name;
}

/* Makes room for a column before number `at`. `name` may be NULL. */
static gbs_status insert_column(gbs_schema *schema, size_t at, const char *name)
{
    gbs_column *columns = gbs_arena_alloc(&schema->arena, schema->count + 1, sizeof *columns);
    char spare[GBS_NUMBER_SIZE];

    GBS_TRY(gbs_arena_status(&schema->arena));
    for (size_t i = 0; i < schema->count; i++)
        columns[i + (i >= at)] = schema->columns[i];
    if (schema->columns[0].name != NULL)
        columns[at].name =
            gbs_arena_text(&schema->arena, name != NULL ? name : free_name(schema, spare));
    schema->columns = columns;
    schema->count++;
    return gbs_arena_status(&schema->arena);
}

static gbs_status fit_from_file(gbs_arena *arena, gbs_column *label, const gbs_table *data,
                                const gbs_context *ctx, const gbs_data_config *config)
{
    gbs_table *labels = NULL;

    GBS_TRY(gbs_read_labels(data, config, &labels));

    const gbs_status status = gbs_fit_classes(arena, label, labels, 0, ctx, config);
    gbs_table_destroy(labels);
    return status;
}

static gbs_status check_inputs(const gbs_schema *schema, const gbs_table *table)
{
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].kind != NULL)
            return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: no column is left to tell the label from; give data with further columns, "
                    "or bring one back with --column NAME=KIND",
                    table->origin);
}

gbs_status gbs_schema_set_label(gbs_schema *schema, size_t index, const gbs_table *table,
                                const gbs_context *ctx, const gbs_data_config *config)
{
    size_t place = GBS_NOWHERE;

    GBS_TRY(check_inputs(schema, table));
    if (config->label != NULL)
        GBS_TRY(gbs_find_label(table, config, &place));
    if (index == GBS_NOWHERE) {
        index = gbs_min(place, schema->count);
        GBS_TRY(insert_column(schema, index, gbs_table_column_name(table, place)));
    }

    gbs_column *label = &schema->columns[index];
    *label = (gbs_column){label->name, &gbs_categorical, .scale = 1, .is_label = true,
                          .is_appended = place == GBS_NOWHERE};
    return label->is_appended ? fit_from_file(&schema->arena, label, table, ctx, config)
                              : gbs_fit_classes(&schema->arena, label, table, place, ctx, config);
}

/* The schema's column for the option "label", or GBS_NOWHERE if the schema lacks it. */
static gbs_status locate(const gbs_schema *schema, const gbs_table *table,
                         const gbs_data_config *config, size_t *index)
{
    size_t place = 0;

    GBS_TRY(gbs_find_label(table, config, &place));
    if (table->names != NULL && schema->columns[0].name != NULL)
        *index = gbs_column_named(schema, table, place);
    else if (table->columns == schema->count ||
             (table->open_ended && table->columns < schema->count))
        *index = place;
    return gbs_check_not_input(schema, *index);
}

gbs_status gbs_schema_add_label(gbs_schema *to, const gbs_schema *from, const gbs_table *table,
                                const gbs_context *ctx, const gbs_data_config *config)
{
    size_t index = GBS_NOWHERE;

    GBS_TRY(gbs_check_label_options(config));
    if (!gbs_names_label(config))
        return gbs_schema_copy(to, from);

    GBS_TRY(gbs_schema_drop_label(to, from));
    if (config->label != NULL)
        GBS_TRY(locate(to, table, config, &index));
    GBS_TRY(gbs_schema_set_label(to, index, table, ctx, config));
    return gbs_schema_finish(to);
}

/* ---- Dropping -------------------------------------------------------------------------------- */

gbs_status gbs_schema_drop_label(gbs_schema *to, const gbs_schema *from)
{
    size_t kept = 0;

    GBS_TRY(gbs_schema_copy(to, from));
    for (size_t i = 0; i < to->count; i++) {
        const gbs_column column = to->columns[i];

        if (!column.is_label)
            to->columns[kept++] = column;
        else if (!column.is_appended)
            to->columns[kept++] = (gbs_column){column.name, .note = GBS_LABEL_NOTE, .scale = 1};
    }
    to->count = kept;
    return gbs_schema_finish(to);
}
