/* Matches a table's columns to a model's. */
#include <string.h>

#include "data/schema/schema.h"
#include "data/source/label.h"

static void pair(gbs_source *source, size_t column, size_t place)
{
    source->place_of[column] = place;
    source->column_at[place] = column;
}

/* The column of classes that a table without names leaves out, going by its width. */
static size_t absent_label(const gbs_schema *schema, const gbs_table *table)
{
    const gbs_column *label = gbs_schema_label(schema);

    if (table->columns == schema->count && !table->open_ended)
        return GBS_NOWHERE;
    for (size_t i = 0; label == NULL && i < schema->count; i++)
        if (gbs_holds_classes(&schema->columns[i]))
            label = &schema->columns[i];
    if (label == NULL)
        return GBS_NOWHERE;

    const bool has_units =
        table->columns == schema->unit_count && table->columns != schema->count - 1;
    const bool is_absent = table->open_ended ? label->is_appended : !has_units;
    return is_absent ? (size_t)(label - schema->columns) : GBS_NOWHERE;
}

/* All the sequences of a table have one length, so the first stands for them. */
static gbs_status refuse_length(const gbs_table *table, size_t length)
{
    const char *name = gbs_table_row_name(table, 0);
    char line[GBS_NUMBER_SIZE] = "";

    if (table->lines != NULL)
        gbs_format(line, sizeof line, ", line %u", table->lines[0]);
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s%s: the sequence \"%.60s\" has length %zu, but the model's have length %zu; "
                    "align it to the training alignment first, as with hmmalign",
                    table->origin, line, name != NULL ? name : "1", table->columns, length);
}

/* The table has every column of the training data, or only those that have units. The label may be
 * absent, or already paired with the column at `named`. */
static gbs_status match_by_place(gbs_source *source, size_t named, const gbs_context *ctx)
{
    const gbs_schema *schema = source->schema;
    const gbs_table *table = source->table;
    const size_t apart =
        named != GBS_NOWHERE ? source->column_at[named] : absent_label(schema, table);
    const size_t given = table->columns - (named != GBS_NOWHERE);
    const size_t all = schema->count - (apart != GBS_NOWHERE);
    const size_t units =
        schema->unit_count - (apart != GBS_NOWHERE && schema->columns[apart].is_label);
    const bool whole = given == all || (table->open_ended && given > all);

    if (whole && given > all)
        gbs_warn(
            ctx,
            "%s: it has indices past the %zu columns of the training data, and those are ignored",
            table->origin, all);
    if (!whole && given != units && table->alphabet != NULL)
        return refuse_length(table, all);
    if (!whole && given != units && table->is_one_picture && schema->picture.height > 0)
        return GBS_FAIL(
            GBS_ERROR_DATA,
            "%s: it has %zu columns, and the model's pictures %zu; resize it with --shape %zux%zu",
            table->origin, given, units, schema->picture.height, schema->picture.width);
    if (!whole && given != units)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: it has %zu column%s%s, and the model was trained on %zu%s; give data "
                        "with the same columns as the training data",
                        table->origin, given, gbs_plural(given),
                        named != GBS_NOWHERE ? " beside --label" : "", all,
                        apart != GBS_NOWHERE ? " and a label" : "");

    for (size_t column = 0, at = 0; at < gbs_min(given, all); column++) {
        if (column != apart && (whole || schema->columns[column].kind != NULL)) {
            pair(source, column, at + (at >= named));
            at++;
        }
    }
    return GBS_OK;
}

static gbs_status refuse_absent(const gbs_source *source, size_t column)
{
    const gbs_table *table = source->table;
    const char *name = source->schema->columns[column].name;

    for (size_t place = 0; place < table->columns; place++)
        if (source->column_at[place] == GBS_NOWHERE &&
            gbs_nearest_spelling(name, (const char *const *)&table->names[place], 1) != NULL)
            return GBS_FAIL(
                GBS_ERROR_DATA,
                "%s: the model's column \"%s\" is not there; if it is \"%s\", rename it",
                table->origin, name, table->names[place]);
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: the model's column \"%s\" is not among its %zu (the model has %zu); add "
                    "it, with empty cells if its values are unknown",
                    table->origin, name, table->columns, source->schema->unit_count);
}

/* Pairs the columns that are still single, where their names agree. */
static gbs_status pair_by_name(gbs_source *source, bool in_any_case)
{
    gbs_names names = {.distinct.ignores_case = in_any_case};
    gbs_status status = GBS_OK;

    for (size_t place = 0; place < source->table->columns && status == GBS_OK; place++)
        if (source->column_at[place] == GBS_NOWHERE)
            status = gbs_names_add(&names, source->table->names[place], place);
    for (size_t column = 0; column < source->schema->count && status == GBS_OK; column++) {
        const size_t place = gbs_names_find(&names, source->schema->columns[column].name);

        if (place != GBS_NOWHERE && source->place_of[column] == GBS_NOWHERE &&
            source->column_at[place] == GBS_NOWHERE)
            pair(source, column, place);
    }
    gbs_names_release(&names);
    return status;
}

static gbs_status match_by_name(gbs_source *source, const gbs_context *ctx)
{
    const gbs_schema *schema = source->schema;
    const gbs_table *table = source->table;
    size_t extra = 0;
    size_t first_extra = 0;

    GBS_TRY(pair_by_name(source, false));
    GBS_TRY(pair_by_name(source, true));
    for (size_t column = 0; column < schema->count; column++)
        if (source->place_of[column] == GBS_NOWHERE && schema->columns[column].kind != NULL &&
            !schema->columns[column].is_label)
            return refuse_absent(source, column);

    for (size_t place = table->columns; place-- > 0;) {
        if (source->column_at[place] == GBS_NOWHERE) {
            extra++;
            first_extra = place;
        }
    }
    if (extra > 0)
        gbs_warn(ctx, "%s: set aside %zu column%s that the model does not know (\"%s\"%s)",
                 table->origin, extra, gbs_plural(extra), table->names[first_extra],
                 extra > 1 ? ", ..." : "");
    return GBS_OK;
}

/* Pairs the label with the column that the option "label" names, whatever that is called. */
static gbs_status pair_label(gbs_source *source, const gbs_data_config *config, size_t *place)
{
    const gbs_schema *schema = source->schema;
    const gbs_column *label = gbs_schema_label(schema);

    if (label == NULL || config->label == NULL)
        return GBS_OK;
    GBS_TRY(gbs_find_label(source->table, config, place));
    GBS_TRY(gbs_check_not_input(schema, gbs_column_named(schema, source->table, *place)));
    pair(source, (size_t)(label - schema->columns), *place);
    return GBS_OK;
}

gbs_status gbs_match_columns(gbs_source *source, const gbs_context *ctx,
                             const gbs_data_config *config)
{
    const size_t columns = source->schema->count;
    const size_t places = source->table->columns;
    size_t named = GBS_NOWHERE;

    source->place_of = gbs_arena_alloc(&source->arena, columns, sizeof *source->place_of);
    source->column_at = gbs_arena_alloc(&source->arena, places, sizeof *source->column_at);
    GBS_TRY(gbs_arena_status(&source->arena));
    memset(source->place_of, 0xFF, columns * sizeof *source->place_of);
    memset(source->column_at, 0xFF, places * sizeof *source->column_at);

    GBS_TRY(pair_label(source, config, &named));
    if (source->table->names != NULL && source->schema->columns[0].name != NULL)
        return match_by_name(source, ctx);
    return match_by_place(source, named, ctx);
}
