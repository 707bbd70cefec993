/* Rows that list a few of very many columns: a document's counts, or a user's ratings. */
#ifndef GBS_DATA_ENTRIES_H
#define GBS_DATA_ENTRIES_H

#include "base/run/parallel.h"

/* A view. A row's entries are in the order of their columns. */
typedef struct gbs_entries {
    size_t rows;
    size_t *starts; /* rows + 1 */
    uint32_t *columns;
    float *values;
} gbs_entries;

/* Empty rows, with room for `most` entries in all. */
static inline gbs_entries gbs_entries_alloc(gbs_arena *arena, size_t rows, size_t most)
{
    return (gbs_entries){rows, gbs_arena_alloc(arena, rows + 1, sizeof(size_t)),
                         gbs_arena_alloc(arena, most, sizeof(uint32_t)),
                         gbs_arena_alloc(arena, most, sizeof(float))};
}

static inline size_t gbs_entry_count(const gbs_entries *entries)
{
    return entries->rows > 0 ? entries->starts[entries->rows] : 0;
}

static inline size_t gbs_row_length(const gbs_entries *entries, size_t row)
{
    return entries->starts[row + 1] - entries->starts[row];
}

/* Rows are filled in order: each is begun, and then given its entries. */
static inline void gbs_begin_row(const gbs_entries *entries, size_t row)
{
    entries->starts[row + 1] = entries->starts[row];
}

static inline void gbs_add_entry(const gbs_entries *entries, size_t row, size_t column, float value)
{
    const size_t at = entries->starts[row + 1]++;

    entries->columns[at] = (uint32_t)column;
    entries->values[at] = value;
}

#endif
