/* A table's names, labels and cells, set or shown all at once for a binding. */
#include <math.h>
#include <string.h>

#include "formats/stream/encoding.h"
#include "formats/table/items.h"

/* Names and labels end up in a model's JSON, which holds nothing but UTF-8. */
static gbs_status check_texts(const gbs_table *table, const char *noun, const char *const *texts,
                              size_t count)
{
    for (size_t at = 0; at < count; at++)
        if (texts[at] == NULL || !gbs_is_utf8(texts[at], strlen(texts[at])))
            return GBS_FAIL(GBS_ERROR_DATA, "%s: %s %zu is not UTF-8 text; encode it so",
                            table->origin, noun, at + 1);
    return GBS_OK;
}

static gbs_status number_texts(const gbs_table *table, const char *noun, const char *const *texts,
                               size_t count, gbs_labels *distinct)
{
    size_t number = 0;

    GBS_TRY(check_texts(table, noun, texts, count));
    for (size_t at = 0; at < count; at++) {
        GBS_TRY(gbs_labels_add(distinct, texts[at], &number));
        if (number != at)
            return GBS_FAIL(GBS_ERROR_DATA, "%s: the %s \"%s\" is there twice; rename one",
                            table->origin, noun, texts[at]);
    }
    return GBS_OK;
}

static gbs_status check_distinct(const gbs_table *table, const char *noun, const char *const *texts,
                                 size_t count)
{
    gbs_labels distinct = {0};
    const gbs_status status = number_texts(table, noun, texts, count, &distinct);

    gbs_labels_release(&distinct);
    return status;
}

gbs_status gbs_table_set_column_names(gbs_table *table, const char *const *names)
{
    GBS_TRY(check_distinct(table, "column name", names, table->columns));
    for (size_t column = 0; column < table->columns; column++)
        GBS_TRY(gbs_table_set_name(table, column, names[column]));
    return GBS_OK;
}

gbs_status gbs_table_set_row_names(gbs_table *table, const char *const *names)
{
    GBS_TRY(check_texts(table, "row name", names, table->rows));
    for (size_t row = 0; row < table->rows; row++)
        GBS_TRY(gbs_table_set_row_name(table, row, names[row]));
    return GBS_OK;
}

static gbs_status check_label_numbers(const gbs_table *table, size_t column, size_t count)
{
    char place[GBS_PLACE_SIZE];

    for (size_t row = 0; row < table->rows; row++) {
        const double number = gbs_table_number(table, row, column);

        if (!isnan(number) && !(number >= 0 && number < (double)count && number == floor(number)))
            return GBS_FAIL(GBS_ERROR_DATA,
                            "%s: it is not the number of one of %zu labels; count them from 0",
                            gbs_table_place(table, row, column, place), count);
    }
    return GBS_OK;
}

gbs_status gbs_table_set_labels(gbs_table *table, size_t column, const char *const *labels,
                                size_t count)
{
    size_t number = 0;

    if (column >= table->columns || table->row_start != NULL || gbs_table_holds_text(table, column))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: column %zu cannot take labels; give a dense table's column of numbers",
                        table->origin, column + 1);
    GBS_TRY(check_distinct(table, "label", labels, count));
    GBS_TRY(check_label_numbers(table, column, count));

    for (size_t at = 0; at < count; at++)
        GBS_TRY(gbs_table_add_label(table, column, labels[at], &number));
    return GBS_OK;
}

const void *gbs_table_cells(const gbs_table *table, const char **type, const size_t **row_starts,
                            const uint32_t **entry_columns)
{
    *type = gbs_cell_code(table->type);
    *row_starts = table->row_start;
    *entry_columns = table->entry_column;
    return table->cells;
}

const char *gbs_table_alphabet(const gbs_table *table)
{
    return table->alphabet;
}

double gbs_table_divisor(const gbs_table *table)
{
    return table->divisor;
}

const char *const *gbs_table_labels(const gbs_table *table, size_t column, size_t *count)
{
    const bool any = column < table->columns && gbs_table_holds_text(table, column);

    *count = any ? table->labels[column].count : 0;
    return any ? (const char *const *)table->labels[column].texts : NULL;
}

const char *gbs_table_arrow_format(const gbs_table *table, size_t column)
{
    return table->arrow_formats != NULL && column < table->columns ? table->arrow_formats[column]
                                                                   : NULL;
}

const char *gbs_table_row_name(const gbs_table *table, size_t row)
{
    return table->row_names != NULL && row < table->rows ? table->row_names[row] : NULL;
}
