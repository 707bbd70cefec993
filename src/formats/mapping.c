/* Maps an array's file, and narrows its cells on demand. */
#include "formats/mapping.h"

#include <stdlib.h>
#include <sys/mman.h>

typedef struct gbs_mapping {
    void *start;
    size_t size;
    gbs_cell_type narrow_type;
} gbs_mapping;

void gbs_mapping_destroy(gbs_mapping *mapping)
{
    if (mapping != NULL && mapping->start != MAP_FAILED)
        munmap(mapping->start, mapping->size);
    free(mapping);
}

/* Any byte but zero is true, and only a copy could make a 1 of it. */
static bool are_bits(const uint8_t *bytes, size_t count)
{
    uint8_t all = 0;

    for (size_t at = 0; at < count; at++)
        all |= bytes[at];
    return all <= 1;
}

/* Copies the items as a reader would, but keeps none, until they prove to need their own type. */
static gbs_status find_narrow_type(const gbs_table *table, const gbs_item_type *type)
{
    const size_t count = table->rows * table->columns;
    gbs_table *list = NULL;
    gbs_status status = GBS_OK;

    GBS_TRY(gbs_table_create(table->origin, 0, 1, GBS_CELLS_BYTE, &list));
    for (size_t at = 0; at < count && list->type < table->type && status == GBS_OK;
         at += GBS_ITEM_CHUNK) {
        list->rows = 0;
        status = gbs_items_append(list, type, (const char *)table->cells + at * type->size,
                                  gbs_min(GBS_ITEM_CHUNK, count - at));
    }
    table->mapping->narrow_type = list->type;
    gbs_table_destroy(list);
    return status;
}

/* Gives an empty table the file's cells, or none where the system refuses to map them. */
static gbs_status attach(gbs_table *table, gbs_file_rest file, size_t rows)
{
    const size_t size = file.offset + rows * table->columns * gbs_cell_size(table->type);

    table->mapping = gbs_allocate(1, sizeof *table->mapping);
    if (table->mapping == NULL)
        return GBS_ERROR_MEMORY;
    *table->mapping =
        (gbs_mapping){mmap(NULL, size, PROT_READ, MAP_SHARED, file.descriptor, 0), size};
    if (table->mapping->start == MAP_FAILED)
        return GBS_OK;

    free(table->cells);
    table->cells = (char *)table->mapping->start + file.offset;
    table->borrowed = true;
    table->rows = rows;
    table->row_capacity = rows;
    table->capacity = rows * table->columns;
    return GBS_OK;
}

gbs_status gbs_table_map(const char *origin, gbs_file_rest file, const gbs_item_type *type,
                         size_t rows, size_t columns, gbs_table **table)
{
    const bool is_boolean = type == gbs_item_type_find("b1");
    gbs_cell_type cells = GBS_CELLS_BYTE;

    *table = NULL;
    if (rows * columns * type->size < GBS_LEAST_MAPPED_BYTES || file.offset % type->size != 0 ||
        !(is_boolean || gbs_items_are_cells(type, &cells)))
        return GBS_OK;

    GBS_TRY(gbs_table_create(origin, 0, columns, cells, table));
    GBS_TRY(attach(*table, file, rows));
    if ((*table)->rows > 0 && (!is_boolean || are_bits((*table)->cells, rows * columns)))
        return find_narrow_type(*table, type);

    gbs_table_destroy(*table);
    *table = NULL;
    return GBS_OK;
}

gbs_cell_type gbs_narrow_type(const gbs_table *table)
{
    return table->mapping != NULL ? table->mapping->narrow_type : table->type;
}

const void *gbs_narrow_cells(const gbs_table *table, size_t first, size_t count, void *room)
{
    const void *cells = (const char *)table->cells + first * gbs_cell_size(table->type);
    uint8_t *restrict bytes = room;
    float *restrict floats = room;

    if (gbs_narrow_type(table) == table->type)
        return cells;

    if (gbs_narrow_type(table) == GBS_CELLS_FLOAT)
        for (size_t at = 0; at < count; at++)
            floats[at] = (float)((const double *)cells)[at];
    else if (table->type == GBS_CELLS_FLOAT)
        for (size_t at = 0; at < count; at++)
            bytes[at] = (uint8_t)((const float *)cells)[at];
    else
        for (size_t at = 0; at < count; at++)
            bytes[at] = (uint8_t)((const double *)cells)[at];
    return room;
}

void gbs_each_narrow_run(const gbs_table *table,
                         void (*take)(void *context, const void *bytes, size_t size), void *context)
{
    const size_t total =
        table->row_start != NULL ? table->row_start[table->rows] : table->rows * table->columns;
    const size_t run = gbs_narrow_type(table) == table->type ? total : GBS_ITEM_CHUNK;
    float room[GBS_ITEM_CHUNK];

    for (size_t first = 0; first < total; first += run) {
        const size_t count = gbs_min(run, total - first);

        take(context, gbs_narrow_cells(table, first, count, room),
             count * gbs_cell_size(gbs_narrow_type(table)));
    }
}
