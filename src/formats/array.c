/* Arrays of binary numbers, streamed into the narrowest cells that hold them. */
#include "formats/array.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK = 4096, /* items at a time, which stay in the cache between the passes over them */
    BAND = 128,   /* rows that are transposed together, for the same reason */
    WIDEST_ITEM = 16
};

/* ---- Items ----------------------------------------------------------------------------------- */

typedef void (*decode_fn)(const void *items, size_t count, double *numbers);

struct gbs_item_type {
    const char *code;
    size_t size;
    decode_fn decode; /* NULL where this machine lacks the type */
    bool single;      /* a float, or narrower */
};

#define DEFINE_DECODER(name, type)                                                                 \
    static void name(const void *items, size_t count, double *numbers)                             \
    {                                                                                              \
        for (size_t at = 0; at < count; at++)                                                      \
            numbers[at] = (double)((const type *)items)[at];                                       \
    }

DEFINE_DECODER(decode_i1, int8_t)
DEFINE_DECODER(decode_i2, int16_t)
DEFINE_DECODER(decode_i4, int32_t)
DEFINE_DECODER(decode_i8, int64_t)
DEFINE_DECODER(decode_u1, uint8_t)
DEFINE_DECODER(decode_u2, uint16_t)
DEFINE_DECODER(decode_u4, uint32_t)
DEFINE_DECODER(decode_u8, uint64_t)
DEFINE_DECODER(decode_f4, float)
DEFINE_DECODER(decode_f8, double)
DEFINE_DECODER(decode_long_double, long double)

static void decode_bool(const void *items, size_t count, double *numbers)
{
    for (size_t at = 0; at < count; at++)
        numbers[at] = ((const uint8_t *)items)[at] != 0;
}

/* IEEE 754 binary16: a sign, 5 bits of exponent with bias 15, and 10 bits of fraction. */
static void decode_f2(const void *items, size_t count, double *numbers)
{
    for (size_t at = 0; at < count; at++) {
        const unsigned bits = ((const uint16_t *)items)[at];
        const unsigned exponent = bits >> 10 & 0x1F;
        const unsigned fraction = bits & 0x3FF;
        double size = fraction * 0x1p-24;

        if (exponent == 0x1F)
            size = fraction == 0 ? INFINITY : NAN;
        else if (exponent > 0)
            size = (0x400 + fraction) * 0x1p-25 * (1U << exponent);
        numbers[at] = bits >> 15 ? -size : size;
    }
}

/* A file does not say which long double it holds. Like NumPy, we take it for this machine's. */
static const gbs_item_type item_types[] = {
    {"b1", 1, decode_bool},
    {"i1", 1, decode_i1},
    {"i2", 2, decode_i2},
    {"i4", 4, decode_i4},
    {"i8", 8, decode_i8},
    {"u1", 1, decode_u1},
    {"u2", 2, decode_u2},
    {"u4", 4, decode_u4},
    {"u8", 8, decode_u8},
    {"f2", 2, decode_f2, .single = true},
    {"f4", 4, decode_f4, .single = true},
    {"f8", 8, decode_f8},
    {"f12", 12, sizeof(long double) == 12 ? decode_long_double : NULL},
    {"f16", 16, sizeof(long double) == 16 ? decode_long_double : NULL},
};

const gbs_item_type *gbs_item_type_find(const char *code)
{
    for (size_t at = 0; at < GBS_COUNT_OF(item_types); at++)
        if (strcmp(item_types[at].code, code) == 0 && item_types[at].decode != NULL)
            return &item_types[at];
    return NULL;
}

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
    const gbs_array *array;
    size_t rows, columns;

    /* A chunk at each stage. */
    _Alignas(WIDEST_ITEM) uint8_t items[CHUNK * WIDEST_ITEM];
    double numbers[CHUNK];
    uint8_t bytes[CHUNK];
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

static gbs_status take_items(reader *in, size_t count)
{
    const size_t size = in->array->type->size;
    size_t got = 0;

    GBS_TRY(gbs_input_read(in->input, in->items, count * size, &got));
    if (got < count * size)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: the file is cut short of the %zu x %zu numbers that its header "
                        "promises; copy or save it again",
                        gbs_input_origin(in->input), in->rows, in->columns);
    if (in->array->big_endian && size > 1)
        reverse_bytes(in->items, count, size);
    return GBS_OK;
}

static uint64_t bits_of(double number)
{
    uint64_t bits = 0;

    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* Whether all the numbers are bytes. Adding 2^52 leaves a whole number in the low bits, so the
 * loop has no branch and no cast out of range, and compilers turn it into vector code. */
static bool narrow_to_bytes(const double *restrict numbers, size_t count, uint8_t *restrict bytes)
{
    const uint64_t zero = bits_of(0x1p52);
    uint64_t misfits = 0;

    for (size_t at = 0; at < count; at++) {
        const double shifted = numbers[at] + 0x1p52;
        const uint64_t whole = bits_of(shifted) ^ zero;

        bytes[at] = (uint8_t)whole;
        misfits |= whole >> CHAR_BIT | (bits_of(shifted - 0x1p52) ^ bits_of(numbers[at]));
    }
    return misfits == 0;
}

static gbs_status append_items(reader *in, size_t count, gbs_table *list)
{
    const decode_fn decode = in->array->type->decode;

    if (decode == decode_u1)
        return gbs_table_append_rows(list, in->items, GBS_CELLS_BYTE, count);
    if (decode == decode_f4 && list->type == GBS_CELLS_FLOAT)
        return gbs_table_append_rows(list, in->items, GBS_CELLS_FLOAT, count);

    decode(in->items, count, in->numbers);
    if (list->type == GBS_CELLS_BYTE && narrow_to_bytes(in->numbers, count, in->bytes))
        return gbs_table_append_rows(list, in->bytes, GBS_CELLS_BYTE, count);
    return gbs_table_append_rows(list, in->numbers, GBS_CELLS_DOUBLE, count);
}

/* The items go into one long column, which grows with what the file holds, not what it claims. */
static gbs_status read_cells(reader *in, gbs_table **table)
{
    const size_t count = in->rows * in->columns;

    GBS_TRY(gbs_table_create(gbs_input_origin(in->input), 0, 1, GBS_CELLS_BYTE, table));
    while ((*table)->rows < count) {
        const size_t chunk = gbs_min(CHUNK, count - (*table)->rows);

        GBS_TRY(take_items(in, chunk));
        GBS_TRY(append_items(in, chunk, *table));
    }
    (*table)->rows = in->rows;
    (*table)->row_capacity = in->rows;
    (*table)->columns = in->columns;
    return GBS_OK;
}

/* ---- Shapes ---------------------------------------------------------------------------------- */

/* In Fortran order each column is one run, and the runs count through the indices in reverse. */
static size_t column_of_run(const gbs_array *array, size_t run)
{
    size_t column = 0;

    for (size_t axis = 1; axis < array->rank; axis++) {
        column = column * array->shape[axis] + run % array->shape[axis];
        run /= array->shape[axis];
    }
    return column;
}

static gbs_status undo_fortran_order(const gbs_array *array, gbs_table *table)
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
    const gbs_array *array = in->array;

    in->rows = array->rank > 0 ? array->shape[0] : 1;
    in->columns = 1;
    for (size_t axis = 1; axis < array->rank; axis++)
        in->columns = gbs_times(in->columns, array->shape[axis]);

    if (in->rows == 0 || in->columns == 0)
        return GBS_FAIL(GBS_ERROR_DATA, "%s: the array is empty (%zu x %zu); give one with data",
                        gbs_input_origin(in->input), in->rows, in->columns);
    if (gbs_times(in->rows, in->columns) > gbs_memory_limit())
        return GBS_FAIL(GBS_ERROR_MEMORY,
                        "%s: the header promises %zu x %zu numbers, which cannot fit in %.3g GB of "
                        "memory; save fewer rows, or save the file again if it is damaged",
                        gbs_input_origin(in->input), in->rows, in->columns,
                        (double)gbs_memory_limit() / 1e9);
    return GBS_OK;
}

static gbs_picture picture_of(const gbs_array *array)
{
    const size_t channels = array->rank == 4 ? array->shape[3] : 1;

    if ((array->rank != 3 && array->rank != 4) || (channels != 1 && channels != 3))
        return (gbs_picture){0};
    return (gbs_picture){array->shape[1], array->shape[2], channels};
}

/* Reading on to the end also makes gzip check its sum. */
static gbs_status check_end(gbs_input *input, const gbs_options *options)
{
    uint8_t byte = 0;
    size_t got = 0;

    GBS_TRY(gbs_input_read(input, &byte, 1, &got));
    if (got > 0)
        gbs_warn(options, "%s: bytes after the array were left unread; keep one array in a file",
                 gbs_input_origin(input));
    return GBS_OK;
}

static gbs_status read_array(reader *in, const gbs_options *options, gbs_table **table)
{
    const gbs_array *array = in->array;

    GBS_TRY(measure(in));
    GBS_TRY(read_cells(in, table));
    if (array->fortran_order)
        GBS_TRY(undo_fortran_order(array, *table));

    (*table)->picture = picture_of(array);
    (*table)->is_vector = array->rank <= 1;
    (*table)->single = array->type->single;
    return check_end(in->input, options);
}

gbs_status gbs_array_read(gbs_input *input, const gbs_array *array, const gbs_options *options,
                          gbs_table **table)
{
    reader *in = gbs_allocate(1, sizeof *in);

    if (in == NULL)
        return GBS_ERROR_MEMORY;
    in->input = input;
    in->array = array;

    const gbs_status status = read_array(in, options, table);
    free(in);
    return status;
}

gbs_status gbs_require_numbers(const gbs_table *table, const char *extension)
{
    char place[GBS_PLACE_SIZE];

    if (table->alphabet != GBS_ALPHABET_AUTO)
        return GBS_OK;
    for (size_t column = 0; column < table->columns; column++)
        if (gbs_table_holds_text(table, column))
            return GBS_FAIL(GBS_ERROR_DATA, "%s: holds text, which %s cannot; write .csv instead",
                            gbs_table_place(table, GBS_NOWHERE, column, place), extension);
    return GBS_OK;
}
