/* Writes a model's answers into a copy of the user's table. */
#include "data/rewrite.h"

#include <stdlib.h>

#include "data/schema/cell.h"
#include "formats/table/mapping.h"

enum {
    MAX_WARNINGS = 20,
    MEAN_DECIMALS = 2 /* beyond the data's own, so that rounding adds nothing to a mean's error */
};

static size_t value_count(const gbs_rewrite *rewrite)
{
    return gbs_times(gbs_times(rewrite->copies, rewrite->count), rewrite->source->schema->count);
}

gbs_status gbs_rewrite_begin(gbs_rewrite *rewrite, gbs_arena *arena)
{
    rewrite->values = gbs_arena_alloc(arena, value_count(rewrite), sizeof *rewrite->values);
    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < value_count(rewrite); i++)
        rewrite->values[i] = NAN;
    return GBS_OK;
}

gbs_status gbs_rewrite_begin_exact(gbs_rewrite *rewrite, gbs_arena *arena)
{
    rewrite->exact = gbs_arena_alloc(arena, value_count(rewrite), sizeof *rewrite->exact);
    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < value_count(rewrite); i++)
        rewrite->exact[i] = NAN;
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

/* A label that training did not see counts as a missing cell, but it was observed. So was a total.
 */
static bool must_stay(const gbs_source *source, const gbs_column *column, size_t row, size_t place)
{
    const char *label = gbs_table_label(source->table, row, place);
    const double number = gbs_table_number(source->table, row, place) / source->table->divisor;

    if (source->is_total != NULL && source->is_total[row])
        return true;
    if (column->codes == NULL || (column->is_label && number == -1))
        return false;
    return isinf(label != NULL ? gbs_encode_text(column, label)
                               : gbs_encode_number(column, number));
}

static gbs_status rewrite_column(const gbs_rewrite *rewrite, size_t index, gbs_table *table)
{
    const gbs_source *source = rewrite->source;
    const size_t place = source->place_of[index];
    gbs_column column = source->schema->columns[index];

    if (column.kind == NULL || place == GBS_NOWHERE)
        return GBS_OK;
    if (!gbs_table_holds_text(table, place) &&
        ((source->schema->alphabet != NULL && !column.is_label) ||
         (gbs_holds_booleans(&column) && source->summaries[place].present > 0)))
        column.labels = NULL; /* the labels came as their numbers, and go back so */
    if (!gbs_table_holds_text(table, place) && !gbs_writes_numbers(&column))
        GBS_TRY(gbs_table_make_text(table, place));

    for (size_t copy = 0; copy < rewrite->copies; copy++) {
        for (size_t i = 0; i < rewrite->count; i++) {
            const size_t row = rewrite->rows != NULL ? rewrite->rows[i] : i;
            const size_t at = gbs_rewrite_at(rewrite, copy, i) + index;
            const size_t to = copy * source->table->rows + row;
            const double value = rewrite->exact != NULL ? rewrite->exact[at] : rewrite->values[at];

            if (isnan(value) || must_stay(source, &column, row, place))
                continue;
            GBS_TRY(rewrite->exact != NULL
                        ? gbs_write_value(&column, value, table, to, place)
                        : gbs_decode_cell(&column, value, rewrite->are_means ? MEAN_DECIMALS : 0,
                                          table, to, place));
        }
    }
    return GBS_OK;
}

static size_t count_missing(const gbs_source *source, size_t place)
{
    size_t missing = 0;

    for (size_t row = 0; row < source->table->rows; row++)
        missing += isnan(gbs_table_number(source->table, row, place)) &&
                   (source->is_total == NULL || !source->is_total[row]);
    return missing;
}

/* Of missing cells that stay, and of those whose fill says nothing. */
static void warn_of_missing(const gbs_source *source, const gbs_context *ctx)
{
    char where[GBS_PLACE_SIZE];
    size_t warnings = 0;

    for (size_t place = 0; place < source->table->columns && warnings < MAX_WARNINGS; place++) {
        const size_t index = source->column_at[place];
        const gbs_column *column = index != GBS_NOWHERE ? &source->schema->columns[index] : NULL;
        const bool has_unit = column != NULL && column->kind != NULL;
        const size_t missing =
            !has_unit || column->constant || column->levels == 1 ? count_missing(source, place) : 0;

        if (missing == 0 || (column != NULL && column->given_kind != NULL))
            continue;
        warnings++;
        gbs_table_place(source->table, GBS_NOWHERE, place, where);
        if (has_unit)
            gbs_warn(ctx, "%s: %zu missing cell%s filled with the only value that training saw",
                     where, missing, missing == 1 ? " is" : "s are");
        else
            gbs_warn(ctx,
                     "%s: %zu missing cell%s not filled, as training set the column aside (%s); "
                     "train with values in it, and --column NAME=KIND",
                     where, missing, missing == 1 ? " is" : "s are",
                     column != NULL ? column->note : "it was not there");
    }
}

gbs_status gbs_rewrite_table(const gbs_rewrite *rewrite, const gbs_context *ctx, gbs_table **table)
{
    gbs_status status = repeat_table(rewrite->source->given, rewrite->copies, table);

    warn_of_missing(rewrite->source, ctx);
    for (size_t i = 0; status == GBS_OK && i < rewrite->source->schema->count; i++)
        status = rewrite_column(rewrite, i, *table);
    return gbs_table_unless(gbs_unless_changed(rewrite->source->given, status), table);
}
