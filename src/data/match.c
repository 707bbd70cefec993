/* Matches a table's columns to a model's. */
#include <string.h>

#include "data/source.h"

static void pair(gbs_source *source, size_t column, size_t place)
{
    source->place_of[column] = place;
    source->column_at[place] = column;
}

/* The table has every column of the training data, or only those that have units. */
static gbs_status match_by_place(gbs_source *source)
{
    const gbs_schema *schema = source->schema;
    const gbs_table *table = source->table;
    const bool whole =
        table->columns == schema->count || (table->open_ended && table->columns < schema->count);

    if (!whole && table->columns != schema->unit_count)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: it has %zu column%s, and the model was trained on %zu; give data "
                        "with the same columns as the training data",
                        table->origin, table->columns, gbs_plural(table->columns), schema->count);

    for (size_t column = 0, place = 0; place < table->columns; column++)
        if (whole || schema->columns[column].kind != NULL)
            pair(source, column, place++);
    return GBS_OK;
}

static gbs_status refuse_absent(const gbs_source *source, size_t column)
{
    const gbs_table *table = source->table;
    const char *name = source->schema->columns[column].name;

    for (size_t place = 0; place < table->columns; place++)
        if (source->column_at[place] == GBS_NOWHERE &&
            gbs_nearest_word(name, (const char *const *)&table->names[place], 1) != NULL)
            return GBS_FAIL(
                GBS_ERROR_DATA,
                "%s: the model's column \"%s\" is not there; if it is \"%s\", rename it",
                table->origin, name, table->names[place]);
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: the model's column \"%s\" is not among its %zu (the model has %zu); add "
                    "it, with empty cells if its values are unknown",
                    table->origin, name, table->columns, source->schema->unit_count);
}

static gbs_status pair_equal_names(gbs_source *source)
{
    gbs_labels names = {0};
    gbs_status status = GBS_OK;
    size_t *place_of_name = gbs_pool_take(&source->pool, source->table->columns, sizeof(size_t));

    GBS_TRY(gbs_pool_status(&source->pool));
    for (size_t place = source->table->columns; place-- > 0 && status == GBS_OK;) {
        size_t number = 0;

        status = gbs_labels_add(&names, source->table->names[place], &number);
        place_of_name[number] = place;
    }
    for (size_t column = 0; column < source->schema->count && status == GBS_OK; column++) {
        const size_t number = gbs_labels_find(&names, source->schema->columns[column].name);

        if (number != GBS_NOWHERE)
            pair(source, column, place_of_name[number]);
    }
    gbs_labels_release(&names);
    return status;
}

static gbs_status match_by_name(gbs_source *source, const gbs_options *options)
{
    const gbs_schema *schema = source->schema;
    const gbs_table *table = source->table;
    size_t extra = 0;
    size_t first_extra = 0;

    GBS_TRY(pair_equal_names(source));
    for (size_t column = 0; column < schema->count; column++) {
        for (size_t place = 0; place < table->columns && source->place_of[column] == GBS_NOWHERE;
             place++)
            if (source->column_at[place] == GBS_NOWHERE &&
                gbs_same_letters(table->names[place], schema->columns[column].name))
                pair(source, column, place);
        if (source->place_of[column] == GBS_NOWHERE && schema->columns[column].kind != NULL)
            return refuse_absent(source, column);
    }

    for (size_t place = table->columns; place-- > 0;) {
        if (source->column_at[place] == GBS_NOWHERE) {
            extra++;
            first_extra = place;
        }
    }
    if (extra > 0)
        gbs_notice(options, "%s: set aside %zu column%s that the model does not know (\"%s\"%s)",
                   table->origin, extra, gbs_plural(extra), table->names[first_extra],
                   extra > 1 ? ", ..." : "");
    return GBS_OK;
}

gbs_status gbs_match_columns(gbs_source *source, const gbs_options *options)
{
    const size_t columns = source->schema->count;
    const size_t places = source->table->columns;

    source->place_of = gbs_pool_take(&source->pool, columns, sizeof *source->place_of);
    source->column_at = gbs_pool_take(&source->pool, places, sizeof *source->column_at);
    GBS_TRY(gbs_pool_status(&source->pool));
    memset(source->place_of, 0xFF, columns * sizeof *source->place_of);
    memset(source->column_at, 0xFF, places * sizeof *source->column_at);

    if (source->table->names != NULL && source->schema->columns[0].name != NULL)
        return match_by_name(source, options);
    return match_by_place(source);
}
