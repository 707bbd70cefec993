/* Arrays of binary numbers, mapped, or streamed into the narrowest cells that hold them. */
#include "formats/arrays/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/table/mapping.h"

enum {
    BAND = 128 /* rows that are transposed together, so that they stay in the cache */
};

static void reverse_bytes(uint8_t *items, size_t count, size_t size)
{
    for (uint8_t *item = items; item < items + count * size; item += size) {
        for (size_t low = 0, high = size - 1; low < high; low++, high--) {
            const uint8_t byte = item[low];

            item[low] = item[high];
            item[high] = byte;
        }
    }
}

/* ---- Streaming ------------------------------------------------------------------------------- */

typedef struct reader {
    gbs_input *input;
    const gbs_array_header *array;
    size_t rows, columns;
    _Alignas(GBS_WIDEST_ITEM) uint8_t items[GBS_ITEM_CHUNK * GBS_WIDEST_ITEM];
} reader;

gbs_status gbs_read_header(gbs_input *input, void *bytes, size_t size)
{
    size_t got = 0;

    GBS_TRY(gbs_input_read(input, bytes, size, &got));
    if (got < size)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: the file ends within its header; copy or save it again",
                        gbs_input_origin(input));
    return GBS_OK;
}

static gbs_status cut_short(const reader *in)
{
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: the file is cut short of the %zu x %zu numbers that its header "
                    "promises; copy or save it again",
                    gbs_input_origin(in->input), in->rows, in->columns);
}

static gbs_status take_items(reader *in, size_t count)
{
    const size_t size = in->array->type->size;
    size_t got = 0;

    GBS_TRY(gbs_input_read(in->input, in->items, count * size, &got));
    if (got < count * size)
        return cut_short(in);
    if (in->array->big_endian && size > 1)
        reverse_bytes(in->items, count, size);
    return GBS_OK;
}

/* The items go into one long column, which grows with what the file holds, not what it claims. */
static gbs_status read_cells(reader *in, gbs_table **table)
{
    const size_t count = in->rows * in->columns;

    GBS_TRY(gbs_table_create(gbs_input_origin(in->input), 0, 1, GBS_CELLS_BYTE, table));
    while ((*table)->rows < count) {
        const size_t chunk = gbs_min(GBS_ITEM_CHUNK, count - (*table)->rows);

        GBS_TRY(take_items(in, chunk));
        GBS_TRY(gbs_items_append(*table, in->array->type, in->items, chunk));
    }
    (*table)->rows = in->rows;
    (*table)->row_capacity = in->rows;
    (*table)->columns = in->columns;
    return GBS_OK;
}

/* ---- Shapes ---------------------------------------------------------------------------------- */

/* In Fortran order each column is one run, and the runs count through the indices in reverse. */
static size_t column_of_run(const gbs_array_header *array, size_t run)
{
    size_t column = 0;

    for (size_t axis = 1; axis < array->rank; axis++) {
        column = column * array->shape[axis] + run % array->shape[axis];
        run /= array->shape[axis];
    }
    return column;
}

static gbs_status undo_fortran_order(const gbs_array_header *array, gbs_table *table)
{
    const size_t size = gbs_cell_size(table->type);
    const uint8_t *runs = table->cells;
    uint8_t *cells = gbs_allocate(table->rows * table->columns, size);

    if (cells == NULL)
        return GBS_ERROR_MEMORY;
    for (size_t first = 0; first < table->rows; first += BAND) {
        for (size_t run = 0; run < table->columns; run++) {
            const size_t column = column_of_run(array, run);

            for (size_t row = first; row < gbs_min(first + BAND, table->rows); row++)
                memcpy(cells + (row * table->columns + column) * size,
                       runs + (run * table->rows + row) * size, size);
        }
    }
    free(table->cells);
    table->cells = cells;
    table->capacity = table->rows * table->columns;
    return GBS_OK;
}

static gbs_status measure(reader *in)
{
    const gbs_array_header *array = in->array;

    in->rows = array->rank > 0 ? array->shape[0] : 1;
    in->columns = 1;
    for (size_t axis = 1; axis < array->rank; axis++)
        in->columns = gbs_times(in->columns, array->shape[axis]);

    if (in->rows == 0 || in->columns == 0)
        return GBS_FAIL(GBS_ERROR_DATA, "%s: the array is empty (%zu x %zu); give one with data",
                        gbs_input_origin(in->input), in->rows, in->columns);
    return gbs_check_columns(gbs_input_origin(in->input), in->columns);
}

static gbs_status check_room(const reader *in)
{
    if (gbs_times(in->rows, in->columns) > gbs_memory_limit())
        return GBS_FAIL(GBS_ERROR_MEMORY,
                        "%s: the header promises %zu x %zu numbers, which cannot fit in %.3g GB of "
                        "memory; save fewer rows, or save the file again if it is damaged",
                        gbs_input_origin(in->input), in->rows, in->columns,
                        (double)gbs_memory_limit() / 1e9);
    return GBS_OK;
}

/* Reading on to the end also makes gzip check its sum. */
static gbs_status copy_array(reader *in, gbs_table **table, size_t *left)
{
    uint8_t byte = 0;

    GBS_TRY(read_cells(in, table));
    if (in->array->fortran_order)
        GBS_TRY(undo_fortran_order(in->array, *table));
    return gbs_input_read(in->input, &byte, 1, left);
}

/* `*left` is above zero if bytes follow the array. */
static gbs_status map_or_copy(reader *in, gbs_table **table, size_t *left)
{
    const gbs_array_header *array = in->array;
    const size_t bytes = gbs_times(gbs_times(in->rows, in->columns), array->type->size);
    gbs_file_rest file = {0};
    const bool is_plain = gbs_input_rest(in->input, &file);

    *table = NULL;
    if (is_plain && bytes <= file.size && !array->fortran_order &&
        (!array->big_endian || array->type->size == 1)) {
        *left = file.size - bytes;
        GBS_TRY(gbs_table_map(gbs_input_origin(in->input), file, array->type, in->rows, in->columns,
                              table));
    }
    if (*table != NULL)
        return GBS_OK;

    GBS_TRY(check_room(in));
    return is_plain && bytes > file.size ? cut_short(in) : copy_array(in, table, left);
}

/* From 2^53 on, not every whole number is a double. */
static bool may_be_rounded(const gbs_item_type *type, const gbs_table *table)
{
    const bool is_wide = type == gbs_item_type_find("i8") || type == gbs_item_type_find("u8");

    for (size_t at = 0;
         is_wide && table->type != GBS_CELLS_BYTE && at < table->rows * table->columns; at++)
        if (fabs(gbs_table_stored(table, at)) >= 0x1p53)
            return true;
    return false;
}

static gbs_status read_array(reader *in, const gbs_context *ctx, gbs_table **table)
{
    const gbs_array_header *array = in->array;
    size_t left = 0;

    GBS_TRY(measure(in));
    GBS_TRY(map_or_copy(in, table, &left));
    GBS_TRY(gbs_table_set_shape(*table, array->shape + 1, gbs_max(array->rank, 1) - 1));
    (*table)->single = array->type->single;
    if (may_be_rounded(array->type, *table))
        gbs_warn(ctx,
                 "%s: integers beyond 2^53 were rounded to doubles; if they are ids or labels, "
                 "number them from 0",
                 gbs_input_origin(in->input));
    if (left > 0)
        gbs_warn(ctx, "%s: bytes after the array were left unread; keep one array in a file",
                 gbs_input_origin(in->input));
    return GBS_OK;
}

gbs_status gbs_array_read(gbs_input *input, const gbs_array_header *array, const gbs_context *ctx,
                          gbs_table **table)
{
    reader *in = gbs_allocate(1, sizeof *in);

    if (in == NULL)
        return GBS_ERROR_MEMORY;
    in->input = input;
    in->array = array;

    const gbs_status status = read_array(in, ctx, table);
    free(in);
    return status;
}

gbs_status gbs_require_numbers(const gbs_table *table, const char *extension)
{
    char place[GBS_PLACE_SIZE];

    if (table->alphabet != NULL)
        return GBS_OK;
    for (size_t column = 0; column < table->columns; column++)
        if (gbs_table_holds_text(table, column))
            return GBS_FAIL(GBS_ERROR_DATA, "%s: holds text, which %s cannot; write .csv instead",
                            gbs_table_place(table, GBS_NOWHERE, column, place), extension);
    return GBS_OK;
}
