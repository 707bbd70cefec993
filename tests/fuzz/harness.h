/* What the fuzz targets share. A target takes any bytes through a reader, uses what was read, and
 * returns the reader's status. It aborts where the library breaks a promise. */
#ifndef GBS_TESTS_FUZZ_HARNESS_H
#define GBS_TESTS_FUZZ_HARNESS_H

#include "api/options.h"

typedef struct fuzz_bytes {
    const uint8_t *at;
    size_t size;
} fuzz_bytes;

/* The status of a target for bytes that are another reader's. */
#define FUZZ_FOREIGN GBS_ERROR_RANK

typedef gbs_status (*fuzz_fn)(fuzz_bytes content, const gbs_options *options);

gbs_status fuzz_delimited(fuzz_bytes content, const gbs_options *options);
gbs_status fuzz_arrays(fuzz_bytes content, const gbs_options *options);
gbs_status fuzz_png(fuzz_bytes content, const gbs_options *options);
gbs_status fuzz_jpeg(fuzz_bytes content, const gbs_options *options);
gbs_status fuzz_sparse(fuzz_bytes content, const gbs_options *options);
gbs_status fuzz_alignments(fuzz_bytes content, const gbs_options *options);
gbs_status fuzz_text(fuzz_bytes content, const gbs_options *options);
gbs_status fuzz_folder(fuzz_bytes content, const gbs_options *options);
gbs_status fuzz_peers(fuzz_bytes content, const gbs_options *options);
gbs_status fuzz_model(fuzz_bytes content, const gbs_options *options);

/* The target of a folder of corpus/, or NULL. */
fuzz_fn fuzz_target(const char *name);

/* An input is any lines such as "--header=no", which set options, and then the content. */
gbs_status fuzz_run(fuzz_fn target, fuzz_bytes input);

/* Aborts unless `holds`. */
void fuzz_require(bool holds, const char *promise);

/* Passes a status on, once a failure is seen to come with a message of one line. */
gbs_status fuzz_checked(gbs_status status);

/* The path of `name` in a temporary folder, until the next call. The second also writes it. */
const char *fuzz_path(const char *name);
const char *fuzz_file(const char *name, fuzz_bytes content);

#endif
