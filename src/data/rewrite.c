/* Writes a model's answers into a copy of the user's table. */
#include "data/rewrite.h"

#include <stdlib.h>

#include "data/cell.h"

enum {
    MEAN_DECIMALS = 2 /* beyond the data's own, so that rounding adds nothing to a mean's error */
};

gbs_status gbs_rewrite_begin(gbs_rewrite *rewrite, gbs_pool *pool)
{
    const size_t count =
        gbs_times(gbs_times(rewrite->copies, rewrite->count), rewrite->source->schema->count);

    rewrite->values = gbs_pool_take(pool, count, sizeof *rewrite->values);
    GBS_TRY(gbs_pool_status(pool));
    for (size_t i = 0; i < count; i++)
        rewrite->values[i] = NAN;
    return GBS_OK;
}

static gbs_status repeat_table(const gbs_table *data, size_t copies, gbs_table **table)
{
    const size_t count = gbs_times(copies, data->rows);
    size_t *rows = gbs_allocate(count, sizeof *rows);

    if (rows == NULL)
        return GBS_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++)
        rows[i] = i % data->rows;

    const gbs_status status = gbs_table_select(data, rows, count, table);
    free(rows);
    return status;
}

/* A column whose labels in this file all happen to be numbers must be able to take the others. */
static gbs_status make_text(gbs_table *table, size_t place)
{
    char text[GBS_NUMBER_SIZE];

    for (size_t row = 0; row < table->rows; row++) {
        const double number = gbs_table_number(table, row, place);

        if (!isnan(number))
            GBS_TRY(gbs_table_set_label(table, row, place,
                                        gbs_format_number(text, number, table->single)));
    }
    return GBS_OK;
}

static gbs_status rewrite_column(const gbs_rewrite *rewrite, size_t index, gbs_table *table)
{
    const gbs_source *source = rewrite->source;
    const size_t place = source->place_of[index];
    gbs_column column = source->schema->columns[index];

    if (column.kind == NULL || place == GBS_NOWHERE)
        return GBS_OK;
    if (!gbs_table_holds_text(table, place) && source->schema->alphabet != GBS_ALPHABET_AUTO &&
        !column.is_label)
        column.labels = NULL; /* the letters came as their numbers, and go back so */
    if (!gbs_table_holds_text(table, place) && column.labels != NULL)
        GBS_TRY(make_text(table, place));

    for (size_t copy = 0; copy < rewrite->copies; copy++) {
        for (size_t i = 0; i < rewrite->count; i++) {
            const size_t row = rewrite->rows != NULL ? rewrite->rows[i] : i;
            const float value = gbs_rewrite_row(rewrite, copy, i)[index];

            if (!isnan(value))
                GBS_TRY(gbs_decode_cell(&column, value, rewrite->are_means ? MEAN_DECIMALS : 0,
                                        table, copy * source->table->rows + row, place));
        }
    }
    return GBS_OK;
}

gbs_status gbs_rewrite_table(const gbs_rewrite *rewrite, gbs_table **table)
{
    gbs_status status = repeat_table(rewrite->source->table, rewrite->copies, table);

    for (size_t i = 0; status == GBS_OK && i < rewrite->source->schema->count; i++)
        status = rewrite_column(rewrite, i, *table);
    return gbs_table_unless(status, table);
}
