/* Tables from files, and into files. */
#ifndef GBS_FORMATS_TABLE_FILES_H
#define GBS_FORMATS_TABLE_FILES_H

#include "formats/table/table.h"

/* The content decides the format. */
gbs_status gbs_read_table(const char *path, const gbs_context *ctx, const gbs_read_config *config,
                          gbs_table **table);

/* The extension decides the format. The config may give a picture's shape. */
gbs_status gbs_write_table(const gbs_table *table, const char *path, const gbs_context *ctx,
                           const gbs_read_config *config);

/* Fails if that would, for the extension, for a library that is absent, or for any shape. */
gbs_status gbs_check_table_format(const char *path, const char *shape);

/* Makes the dense chunk that starts at row `first`, and sets its rows_before and rows_after. All
 * chunks have the same columns and type, and the first has two rows or more. */
typedef gbs_status (*gbs_table_chunk_fn)(const void *context, size_t first, gbs_table **chunk);

/* Whether `path` names a format that can be written so. */
bool gbs_takes_chunks(const char *path, bool of_text);

/* Writes the bytes that gbs_write_table() would for the whole, and as atomically. */
gbs_status gbs_write_chunks(const char *path, const gbs_context *ctx, gbs_table_chunk_fn make,
                            const void *context);

#endif
