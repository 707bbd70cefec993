/* Files for tests, in a temporary folder that is removed when the program ends. A helper that
 * cannot do its job fails the test. Paths and contents last until the program ends. */
#ifndef GBS_TESTS_FILES_H
#define GBS_TESTS_FILES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "gibbsite.h"

/* The path of `name` in the folder. Any file that was there is removed. */
const char *temp_path(const char *name);

/* Each writes a file, and returns its path. */
const char *temp_file(const char *name, const void *bytes, size_t size);
const char *temp_text(const char *name, const char *text);
const char *temp_gzip(const char *name, const void *bytes, size_t size);

/* A file's bytes, with a NUL after them. `size` may be NULL. */
const char *file_content(const char *path, size_t *size);

/* Fails the test, and shows the message, unless the status is GBS_OK. */
#define assert_ok(call) assert_string_equal((call) == GBS_OK ? "" : gbs_last_error(), "")

/* Fails the test unless `text` holds `part`. */
void assert_holds(const char *text, const char *part);

#endif
