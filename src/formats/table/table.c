/* A table's life, and looking into it. */
#include "formats/table/table.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "formats/table/corpus.h"
#include "formats/table/mapping.h"
#include "formats/table/spellings.h"

gbs_status gbs_check_columns(const char *origin, size_t columns)
{
    if (columns <= GBS_MAX_COLUMNS)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: has %zu columns, and %d is the most; keep fewer, and check that rows and "
                    "columns are not swapped",
                    origin, columns, GBS_MAX_COLUMNS);
}

gbs_status gbs_table_create(const char *origin, size_t rows, size_t columns, gbs_cell_type type,
                            gbs_table **table)
{
    gbs_table *made = gbs_allocate(1, sizeof *made);

    *table = NULL;
    if (made == NULL)
        return GBS_ERROR_MEMORY;

    *made = (gbs_table){.rows = rows, .columns = columns, .type = type, .divisor = 1};
    made->row_capacity = rows;
    made->capacity = gbs_times(rows, columns);
    made->cells = gbs_allocate(made->capacity, gbs_cell_size(type));
    made->origin = gbs_copy_text(origin);
    if (made->cells == NULL || made->origin == NULL) {
        gbs_table_destroy(made);
        return GBS_ERROR_MEMORY;
    }
    *table = made;
    return GBS_OK;
}

gbs_status gbs_table_create_sparse(const char *origin, size_t columns, gbs_table **table)
{
    GBS_TRY(gbs_table_create(origin, 0, columns, GBS_CELLS_BYTE, table));

    (*table)->row_start = gbs_allocate(1, sizeof(size_t));
    return gbs_table_unless((*table)->row_start != NULL ? GBS_OK : GBS_ERROR_MEMORY, table);
}

static void free_texts(char **texts, size_t count)
{
    for (size_t at = 0; texts != NULL && at < count; at++)
        free(texts[at]);
    free(texts);
}

void gbs_table_destroy(gbs_table *table)
{
    if (table == NULL)
        return;
    for (size_t column = 0; table->labels != NULL && column < table->columns; column++)
        gbs_labels_release(&table->labels[column]);
    for (size_t row = 0; table->album != NULL && row < table->rows; row++)
        gbs_table_destroy(table->album[row]);
    free((void *)table->album);
    gbs_spellings_release(table);
    gbs_corpus_destroy(table->corpus);
    free_texts(table->names, table->columns);
    free_texts(table->arrow_formats, table->columns);
    free_texts(table->row_names, table->rows);
    free(table->labels);
    free(table->lines);
    free(table->entry_column);
    free(table->row_start);
    if (!table->borrowed)
        free(table->cells);
    gbs_mapping_destroy(table->mapping);
    gbs_arena_release(&table->arena);
    free(table->origin);
    free(table);
}

size_t gbs_table_rows(const gbs_table *table)
{
    return table->rows;
}

size_t gbs_table_columns(const gbs_table *table)
{
    return table->corpus != NULL ? 1 : table->columns;
}

const char *gbs_table_column_name(const gbs_table *table, size_t column)
{
    if (table->corpus != NULL && column == 0)
        return GBS_SENTENCE_COLUMN;
    return table->names != NULL && column < table->columns ? table->names[column] : NULL;
}

static double sparse_number(const gbs_table *table, size_t row, size_t column)
{
    size_t low = table->row_start[row];
    size_t high = table->row_start[row + 1];

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (table->entry_column[middle] == column)
            return gbs_table_stored(table, middle);
        if (table->entry_column[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

double gbs_table_number(const gbs_table *table, size_t row, size_t column)
{
    if (row >= table->rows || column >= gbs_table_columns(table))
        return NAN;
    if (table->corpus != NULL)
        return (double)row;
    if (table->row_start != NULL)
        return sparse_number(table, row, column);
    return gbs_table_stored(table, row * table->columns + column);
}

const char *gbs_table_label(const gbs_table *table, size_t row, size_t column)
{
    const double number = gbs_table_number(table, row, column);

    if (!isnan(number) && table->corpus != NULL)
        return gbs_corpus_sentence(table->corpus, row);
    if (isnan(number) || !gbs_table_holds_text(table, column))
        return NULL;

    const gbs_labels *labels = &table->labels[column];
    return number >= 0 && number < (double)labels->count ? labels->texts[(size_t)number] : NULL;
}

void gbs_table_get_row(const gbs_table *table, size_t row, double *numbers)
{
    if (table->row_start == NULL) {
        for (size_t column = 0; column < table->columns; column++)
            numbers[column] = gbs_table_stored(table, row * table->columns + column);
        return;
    }

    for (size_t column = 0; column < table->columns; column++)
        numbers[column] = 0;
    for (size_t at = table->row_start[row]; at < table->row_start[row + 1]; at++)
        numbers[table->entry_column[at]] = gbs_table_stored(table, at);
}

const char *gbs_table_place(const gbs_table *table, size_t row, size_t column,
                            char place[GBS_PLACE_SIZE])
{
    const char *name = gbs_table_column_name(table, column);

    gbs_format(place, GBS_PLACE_SIZE, "%s", table->origin);
    if (row < table->rows && table->lines != NULL)
        gbs_append(place, GBS_PLACE_SIZE, ", line %zu", (size_t)table->lines[row]);
    else if (row != GBS_NOWHERE)
        gbs_append(place, GBS_PLACE_SIZE, ", row %zu", row + 1);

    if (name != NULL)
        gbs_append(place, GBS_PLACE_SIZE, ", column \"%s\"", name);
    else if (column != GBS_NOWHERE)
        gbs_append(place, GBS_PLACE_SIZE, ", column %zu", column + 1);
    return place;
}

gbs_status gbs_table_id(const gbs_table *table, size_t row, size_t column,
                        char number[GBS_NUMBER_SIZE], const char **id)
{
    const double cell = gbs_table_number(table, row, column);
    char place[GBS_PLACE_SIZE];

    *id = gbs_table_label(table, row, column);
    if (*id == NULL && fabs(cell) >= GBS_FIRST_INEXACT)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: the id has more digits than a number holds; give the ids as text",
                        gbs_table_place(table, row, column, place));
    if (*id == NULL && cell != floor(cell))
        *id = gbs_spellings_find(table, row, column);
    if (*id == NULL)
        *id = gbs_format_number(number, cell, false);
    return GBS_OK;
}
