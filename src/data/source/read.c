/* Encodes a source's rows on demand, so that no copy of the table is made. */
#include <string.h>

#include "data/source/source.h"

enum {
    CACHE_LINE = 64,
    MAX_EXPECTED = 4096 /* bytes of a row to fetch ahead; the processor follows from there */
};

/* The compiler makes a vector loop of each of these, for each type of cell. */
static void read_numbers(const gbs_source *source, size_t group, size_t at, float *restrict cells)
{
    const gbs_table table = *source->table;
    const double *shifts = source->shifts[group];
    const double *factors = source->factors[group];
    const size_t count = source->schema->groups[group].count;

    for (size_t i = 0; i < count; i++)
        cells[i] = (float)((gbs_table_stored(&table, at + i) - shifts[i]) * factors[i]);
}

static void read_greys(const gbs_source *source, size_t at, size_t count, float *restrict cells)
{
    const float divisor = (float)(source->table->divisor * source->schema->scale);
    const uint8_t *restrict bytes = source->table->cells;
    const float *restrict floats = source->table->cells;

    if (source->table->type == GBS_CELLS_DOUBLE)
        for (size_t i = 0; i < count; i++)
            cells[i] = (float)((const double *)source->table->cells)[at + i] / divisor;
    else if (source->table->type == GBS_CELLS_FLOAT)
        for (size_t i = 0; i < count; i++)
            cells[i] = floats[at + i] / divisor;
    else if (divisor != 1)
        for (size_t i = 0; i < count; i++)
            cells[i] = (float)bytes[at + i] / divisor;
    else
        for (size_t i = 0; i < count; i++)
            cells[i] = bytes[at + i];
}

/* Once the cells are checked, all that a column refuses is a label that training did not see, or
 * else a cell of a mapped file that has changed, which is about to be reported. */
static float read_cell(const gbs_source *source, const gbs_column *column, size_t row, size_t place,
                       size_t at)
{
    const float value =
        gbs_source_encode(source, column, place, gbs_table_stored(source->table, at));

    if (!isinf(value))
        return value;
    return gbs_input_missing(source, row) > 0 ? NAN : (float)column->kind->lowest;
}

static void read_sparse(const gbs_source *source, size_t row, float *const cells[])
{
    const gbs_table *table = source->table;

    for (size_t group = 0; group < gbs_input_groups(source->schema); group++)
        memcpy(cells[group], source->zero_row[group],
               source->schema->groups[group].count * sizeof(float));

    for (size_t at = table->row_start[row]; at < table->row_start[row + 1]; at++) {
        const size_t place = table->entry_column[at];
        const gbs_column *column = gbs_source_column(source, place);

        if (column != NULL)
            cells[column->group][column->unit] = read_cell(source, column, row, place, at);
    }
}

void gbs_source_read(const gbs_source *source, size_t row, float *const cells[])
{
    const gbs_schema *schema = source->schema;
    const size_t start = row * source->table->columns;
    const size_t inputs = gbs_input_groups(schema);
    const uint8_t *bytes = source->table->cells;

    if (source->classes != NULL)
        cells[inputs][0] = source->classes[row];
    if (source->table->row_start != NULL) {
        read_sparse(source, row, cells);
        return;
    }
    for (size_t group = 0; group < inputs; group++) {
        const size_t *members = schema->columns_of[group];
        const size_t count = schema->groups[group].count;

        if (source->plain[group]) {
            const size_t at = start + source->place_of[members[0]];

            if (source->shifts[group] != NULL)
                read_numbers(source, group, at, cells[group]);
            else
                read_greys(source, at, count, cells[group]);
            continue;
        }
        for (size_t unit = 0; unit < count; unit++) {
            const size_t place = source->place_of[members[unit]];
            const int known = source->by_byte[group] != NULL
                                  ? source->by_byte[group][unit][bytes[start + place]]
                                  : GBS_NO_SHORTCUT;

            cells[group][unit] =
                known != GBS_NO_SHORTCUT
                    ? (float)known
                    : read_cell(source, &schema->columns[members[unit]], row, place, start + place);
        }
    }
}

/* One product brings the lowest bits of eight bytes together. */
static uint8_t pack_eight(const uint8_t *bytes, size_t count)
{
    uint64_t word = 0;

    memcpy(&word, bytes, count);
    return (uint8_t)((word & 0x0101010101010101U) * 0x0102040810204080U >> 56);
}

static void pack_bytes(uint8_t *packed, const uint8_t *bytes, size_t count)
{
    for (; count >= 8; count -= 8, bytes += 8)
        *packed++ = pack_eight(bytes, 8);
    if (count > 0)
        *packed = pack_eight(bytes, count);
}

void gbs_source_read_bits(const gbs_source *source, size_t row, uint64_t *bits)
{
    const gbs_table *table = source->table;
    const size_t count = source->schema->groups->count;

    memset(bits, 0, gbs_words(count) * sizeof *bits);
    if (table->row_start == NULL) {
        const size_t at = row * table->columns + source->place_of[source->schema->columns_of[0][0]];

        pack_bytes((uint8_t *)bits, (const uint8_t *)table->cells + at, count);
        return;
    }
    for (size_t at = table->row_start[row]; at < table->row_start[row + 1]; at++) {
        const uint32_t bit = source->bit_at[table->entry_column[at]];

        if (bit != UINT32_MAX)
            gbs_set_bit(bits, bit, gbs_table_stored(table, at) != 0);
    }
}

void gbs_source_expect(const gbs_source *source, size_t row)
{
    const gbs_table *table = source->table;
    const size_t size = table->columns * gbs_cell_size(table->type);

    for (size_t at = 0; table->row_start == NULL && at < gbs_min(size, MAX_EXPECTED);
         at += CACHE_LINE)
        __builtin_prefetch((const char *)table->cells + row * size + at, 0, 2);
}
