/* Between tables and Arrow's columns. docs/files.md says what becomes of each type. */
#ifndef GBS_FORMATS_ARROW_ARROW_H
#define GBS_FORMATS_ARROW_ARROW_H

#include "formats/arrow/abi.h"
#include "formats/table/table.h"

enum {
    GBS_ARROW_BUFFERS = 3 /* which items are present; the items, or the offsets of texts; texts */
};

/* A table with the schema's columns, and no rows yet. Destroy it even on failure. */
gbs_status gbs_arrow_begin(const char *origin, const struct ArrowSchema *schema, gbs_table **table);

/* Copies a batch of that schema to the end of the table. */
gbs_status gbs_arrow_append(gbs_table *table, const struct ArrowSchema *schema,
                            const struct ArrowArray *batch);

/* One column in Arrow's layout. Its memory is an arena's. */
typedef struct gbs_arrow_column {
    const char *name, *format;
    size_t null_count, buffer_count;
    void *buffers[GBS_ARROW_BUFFERS];
    size_t sizes[GBS_ARROW_BUFFERS]; /* in bytes */
} gbs_arrow_column;

/* All the table's columns, with the types that gbs_table_to_arrow() gives them. */
gbs_status gbs_arrow_columns(gbs_arena *arena, const gbs_table *table, const char *const *formats,
                             gbs_arrow_column **columns);

/* Warns of each column whose cells the table could not take. */
void gbs_warn_of_opaque_columns(const gbs_table *table, const gbs_context *ctx);

#endif
