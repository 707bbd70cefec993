/* Atomic files: a reader sees the old file or the whole new one, never a part. */
#ifndef GBS_BASE_FILES_OUTPUT_H
#define GBS_BASE_FILES_OUTPUT_H

#include <stdio.h>

#include "base/status.h"

/* Writes a file's content. It need not check each write: the stream's error is checked after. */
typedef gbs_status (*gbs_content_fn)(FILE *stream, const void *context);

/* Writes beside `path`, then renames. An existing file is an error unless `replace`.
 * "-", devices and pipes are written directly, and a terminal is spared control characters. */
gbs_status gbs_write_file(const char *path, bool replace, gbs_content_fn content,
                          const void *context);

/* Fails if `output` is the same file as `input`, or as a picture in that folder, under any name.
 * Either may be NULL. `role` says what the input is. */
gbs_status gbs_check_not_same(const char *output, const char *input, const char *role);

/* The failure that errno tells of. */
gbs_status gbs_cannot_write(const char *path);

/* Makes the names in the folder that holds `path` outlast a loss of power. */
void gbs_sync_folder_of(const char *path);

/* Fails unless gbs_write_file() could write there. */
gbs_status gbs_check_writable(const char *path, bool force);

#endif
