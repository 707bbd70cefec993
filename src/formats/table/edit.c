/* Changing a table: cells that widen as they must, new rows and columns, and names. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/stream/numerals.h"
#include "formats/table/spellings.h"
#include "formats/table/table.h"

enum {
    LABEL_BYTES = 48 /* the least that one takes, with its pointer and its share of the index */
};

/* ---- Cells ----------------------------------------------------------------------------------- */

static gbs_cell_type narrowest_type(double number)
{
    if (!signbit(number) && number <= UINT8_MAX && number == (uint8_t)number)
        return GBS_CELLS_BYTE;
    if (!isfinite(number) || (fabs(number) <= FLT_MAX && number == (float)number))
        return GBS_CELLS_FLOAT;
    return GBS_CELLS_DOUBLE;
}

static void store(gbs_table *table, size_t at, double number)
{
    if (table->type == GBS_CELLS_BYTE)
        ((uint8_t *)table->cells)[at] = (uint8_t)number;
    else if (table->type == GBS_CELLS_FLOAT)
        ((float *)table->cells)[at] = (float)number;
    else
        ((double *)table->cells)[at] = number;
}

static gbs_status widen(gbs_table *table, gbs_cell_type type)
{
    if (type <= table->type)
        return GBS_OK;

    const gbs_table narrow = *table;
    const size_t count = gbs_stored_count(table);
    void *cells = gbs_allocate(count, gbs_cell_size(type));

    if (cells == NULL)
        return GBS_ERROR_MEMORY;
    table->type = type;
    table->cells = cells;
    table->capacity = count;
    for (size_t at = 0; at < count; at++)
        store(table, at, gbs_table_stored(&narrow, at));
    free(narrow.cells);
    return GBS_OK;
}

/* Makes room for `count` more stored cells, of at least the given type. */
static gbs_status reserve_cells(gbs_table *table, size_t count, gbs_cell_type type)
{
    const size_t used = gbs_stored_count(table);
    const size_t needed = count < SIZE_MAX - used ? used + count : SIZE_MAX;

    GBS_TRY(widen(table, type));
    return gbs_reserve(&table->cells, &table->capacity, needed, gbs_cell_size(table->type));
}

gbs_status gbs_table_set_stored(gbs_table *table, size_t at, double number)
{
    GBS_TRY(widen(table, narrowest_type(number)));
    store(table, at, number);
    return GBS_OK;
}

gbs_status gbs_table_set_number(gbs_table *table, size_t row, size_t column, double number)
{
    gbs_spellings_forget(table, row, column);
    return gbs_table_set_stored(table, row * table->columns + column, number);
}

gbs_status gbs_table_add_label(gbs_table *table, size_t column, const char *text, size_t *number)
{
    if (table->labels == NULL)
        table->labels = gbs_allocate(table->columns, sizeof *table->labels);
    if (table->labels == NULL)
        return GBS_ERROR_MEMORY;
    return gbs_labels_add(&table->labels[column], text, number);
}

gbs_status gbs_table_set_label(gbs_table *table, size_t row, size_t column, const char *text)
{
    size_t number = 0;

    GBS_TRY(gbs_table_add_label(table, column, text, &number));
    return gbs_table_set_number(table, row, column, (double)number);
}

gbs_status gbs_table_make_text(gbs_table *table, size_t column)
{
    char plain[GBS_NUMBER_SIZE];

    for (size_t row = 0; row < table->rows; row++) {
        const double number = gbs_table_number(table, row, column);
        const char *spelling = gbs_spellings_find(table, row, column);

        if (isnan(number))
            continue;
        gbs_numeral_write(plain, number, table->single);
        GBS_TRY(gbs_table_set_label(table, row, column, spelling != NULL ? spelling : plain));
    }
    return GBS_OK;
}

gbs_status gbs_table_prune_labels(gbs_table *table)
{
    gbs_status status = GBS_OK;

    for (size_t column = 0; table->labels != NULL && column < table->columns; column++) {
        gbs_labels all = table->labels[column];

        table->labels[column] = (gbs_labels){0};
        for (size_t row = 0; all.count > 0 && row < table->rows && status == GBS_OK; row++) {
            const double number = gbs_table_number(table, row, column);

            if (!isnan(number))
                status = gbs_table_set_label(table, row, column, all.texts[(size_t)number]);
        }
        gbs_labels_release(&all);
    }
    return status;
}

/* ---- Rows ------------------------------------------------------------------------------------ */

/* Grows each array that has an item a row. row_start has one item more than the others. */
static gbs_status reserve_rows(gbs_table *table, size_t rows)
{
    if (rows <= table->row_capacity)
        return GBS_OK;

    const size_t wanted = gbs_max(rows, 2 * table->row_capacity);

    if (table->row_start != NULL)
        GBS_TRY(gbs_reserve(&table->row_start, &(size_t){0}, wanted + 1, sizeof(size_t)));
    if (table->lines != NULL)
        GBS_TRY(gbs_reserve(&table->lines, &(size_t){0}, wanted, sizeof(uint32_t)));
    if (table->row_names != NULL)
        GBS_TRY(gbs_reserve(&table->row_names, &(size_t){0}, wanted, sizeof(char *)));
    table->row_capacity = wanted;
    return GBS_OK;
}

static gbs_status add_rows(gbs_table *table, size_t count)
{
    const size_t rows = table->rows + count;

    GBS_TRY(reserve_rows(table, rows));
    for (size_t row = table->rows; table->lines != NULL && row < rows; row++)
        table->lines[row] = 0;
    for (size_t row = table->rows; table->row_names != NULL && row < rows; row++)
        table->row_names[row] = NULL;
    table->rows = rows;
    return GBS_OK;
}

gbs_status gbs_table_append_rows(gbs_table *table, const void *cells, gbs_cell_type type,
                                 size_t count)
{
    const gbs_table given = {.type = type, .cells = (void *)cells};
    const size_t first = gbs_stored_count(table);
    const size_t total = gbs_times(count, table->columns);
    gbs_cell_type needed = table->type;

    GBS_TRY(reserve_cells(table, total, needed));
    for (size_t at = 0; at < total && needed < type; at++)
        needed = (gbs_cell_type)gbs_max(needed, narrowest_type(gbs_table_stored(&given, at)));
    GBS_TRY(reserve_cells(table, total, needed));

    if (table->type == type && total > 0)
        memcpy((char *)table->cells + first * gbs_cell_size(type), cells,
               total * gbs_cell_size(type));
    else
        for (size_t at = 0; at < total; at++)
            store(table, first + at, gbs_table_stored(&given, at));
    return add_rows(table, count);
}

gbs_status gbs_table_append_entry(gbs_table *table, size_t column, double number)
{
    GBS_TRY(reserve_cells(table, 1, narrowest_type(number)));
    GBS_TRY(gbs_reserve(&table->entry_column, &table->entry_capacity, table->entry_count + 1,
                        sizeof *table->entry_column));

    store(table, table->entry_count, number);
    table->entry_column[table->entry_count++] = (uint32_t)column;
    table->columns = gbs_max(table->columns, column + 1);
    return GBS_OK;
}

gbs_status gbs_table_end_row(gbs_table *table)
{
    GBS_TRY(add_rows(table, 1));
    table->row_start[table->rows] = table->entry_count;
    return GBS_OK;
}

gbs_status gbs_table_set_line(gbs_table *table, size_t row, size_t line)
{
    if (table->lines == NULL)
        table->lines = gbs_allocate(table->row_capacity, sizeof *table->lines);
    if (table->lines == NULL)
        return GBS_ERROR_MEMORY;
    table->lines[row] = (uint32_t)gbs_min(line, UINT32_MAX);
    return GBS_OK;
}

/* ---- Names ----------------------------------------------------------------------------------- */

/* Sets one of `count` texts. The array is made on first use. */
static gbs_status set_text(char ***texts, size_t count, size_t at, const char *text)
{
    if (*texts == NULL)
        *texts = gbs_allocate(count, sizeof **texts);

    char *copy = *texts != NULL ? gbs_copy_text(text) : NULL;
    if (copy == NULL)
        return GBS_ERROR_MEMORY;
    free((*texts)[at]);
    (*texts)[at] = copy;
    return GBS_OK;
}

gbs_status gbs_table_set_name(gbs_table *table, size_t column, const char *name)
{
    return set_text(&table->names, table->columns, column, name);
}

gbs_status gbs_table_set_row_name(gbs_table *table, size_t row, const char *name)
{
    return set_text(&table->row_names, table->row_capacity, row, name);
}

gbs_status gbs_table_set_arrow_format(gbs_table *table, size_t column, const char *format)
{
    return set_text(&table->arrow_formats, table->columns, column, format);
}

/* ---- Columns --------------------------------------------------------------------------------- */

gbs_status gbs_table_set_alphabet(gbs_table *table, const char *alphabet)
{
    const size_t letters = strlen(alphabet);
    size_t number = 0;

    GBS_TRY(gbs_check_memory((double)table->columns * (double)letters * LABEL_BYTES));
    for (size_t column = 0; column < table->columns; column++) {
        if (table->labels != NULL)
            gbs_labels_release(&table->labels[column]);
        for (const char *letter = alphabet; *letter != '\0'; letter++)
            GBS_TRY(gbs_table_add_label(table, column, (char[]){*letter, '\0'}, &number));
    }
    table->alphabet = gbs_arena_text(&table->arena, alphabet);
    return gbs_arena_status(&table->arena);
}

/* Moves the items from `at` on up by one, and zeroes item `at`. `items` may be NULL. */
static void open_gap(void *items, size_t count, size_t size, size_t at)
{
    if (items == NULL)
        return;

    char *gap = (char *)items + at * size;
    memmove(gap + size, gap, (count - at) * size);
    memset(gap, 0, size);
}

/* Spreads the rows in place, last row first, to put a missing cell before column `at` of each. */
static void spread_cells(gbs_table *table, size_t at)
{
    const size_t size = gbs_cell_size(table->type);
    const size_t width = table->columns;
    char *cells = table->cells;

    for (size_t row = table->rows; row-- > 0;) {
        char *moved = cells + row * (width + 1) * size;

        memmove(moved, cells + row * width * size, width * size);
        open_gap(moved, width, size, at);
        store(table, row * (width + 1) + at, NAN);
    }
}

gbs_status gbs_table_insert_column(gbs_table *table, size_t at, const char *name)
{
    const size_t width = table->columns;

    GBS_TRY(reserve_cells(table, table->rows, narrowest_type(NAN)));
    if (table->names != NULL)
        GBS_TRY(gbs_reserve(&table->names, &(size_t){0}, width + 1, sizeof *table->names));
    if (table->arrow_formats != NULL)
        GBS_TRY(gbs_reserve(&table->arrow_formats, &(size_t){0}, width + 1, sizeof(char *)));
    if (table->labels != NULL)
        GBS_TRY(gbs_reserve(&table->labels, &(size_t){0}, width + 1, sizeof *table->labels));

    spread_cells(table, at);
    open_gap(table->names, width, sizeof *table->names, at);
    open_gap(table->arrow_formats, width, sizeof *table->arrow_formats, at);
    open_gap(table->labels, width, sizeof *table->labels, at);
    gbs_spellings_insert_column(table, at);

    /* The wider row is no longer a picture, a single number or a sequence. */
    table->columns++;
    table->picture = (gbs_picture){0};
    table->is_vector = false;
    table->alphabet = NULL;
    table->trials = NULL;
    return table->names != NULL ? gbs_table_set_name(table, at, name) : GBS_OK;
}
