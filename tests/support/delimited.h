/* Delimited text in and out of tables, for tests. */
#ifndef GBS_TESTS_DELIMITED_H
#define GBS_TESTS_DELIMITED_H

#include "support/files.h"

/* Reads a file, with one option unless `name` is NULL, and keeps the notices for said(). */
gbs_status read_with(const char *path, const char *name, const char *value, gbs_table **table);

/* The notices and warnings of the latest read, one a line. */
const char *said(void);

/* The table that `text` gives, which must read. */
gbs_table *table_of(const char *text, const char *name, const char *value);

/* What the table looks like in a file of this name. */
const char *written_as(const gbs_table *table, const char *file_name);

/* `text` read and written again as CSV. */
const char *tidied(const char *text, const char *name, const char *value);

/* The message with which `text` is refused. */
const char *refusal(const char *text, const char *name, const char *value);

#endif
