/* The safetensors container: named arrays, and metadata of strings. */
#ifndef GBS_FORMATS_SAFETENSORS_SAFETENSORS_H
#define GBS_FORMATS_SAFETENSORS_SAFETENSORS_H

#include <string.h>

#include "base/json.h"
#include "base/run/context.h"

#define GBS_METADATA_KEY "__metadata__"
#define GBS_IN_MEMORY "the model's bytes" /* what messages say in place of a file's name */

enum {
    GBS_LENGTH_BYTES = 8 /* which give the header's length */
};

typedef enum gbs_tensor_type {
    GBS_TENSOR_F32,
    GBS_TENSOR_F64,
    GBS_TENSOR_U8
} gbs_tensor_type;

typedef struct gbs_tensor {
    char *name;
    gbs_tensor_type type;
    size_t rank;     /* 1 or 2 */
    size_t shape[2]; /* a vector's length is shape[0] */
    void *data;      /* row by row, aligned for its type */
} gbs_tensor;

/* As a header spells it. */
const char *gbs_tensor_type_name(gbs_tensor_type type);

/* The size of a tensor's data, or SIZE_MAX where that overflows. */
size_t gbs_tensor_bytes(const gbs_tensor *tensor);

/* The content of one file. It starts from {0}, and owns all that it points to. */
typedef struct gbs_archive {
    char *origin; /* the file that it was read from, for messages */
    json_t *metadata;
    gbs_tensor *tensors;
    size_t count, capacity;
    gbs_arena arena;
} gbs_archive;

/* Adds a zeroed rows x columns tensor for the caller to fill through `*data`, where `data` is the
 * address of a pointer. With `rows` 0 it is a vector of `columns`. */
gbs_status gbs_archive_add(gbs_archive *archive, const char *name, gbs_tensor_type type,
                           size_t rows, size_t columns, void *data);

/* Adds a zeroed tensor with the name, type and shape of `form`. */
gbs_status gbs_archive_add_like(gbs_archive *archive, const gbs_tensor *form);

/* Points `*data` at a tensor. One that is absent, or of another type or shape, is damage. */
gbs_status gbs_archive_get(const gbs_archive *archive, const char *name, gbs_tensor_type type,
                           size_t rows, size_t columns, void *data);

/* The tensor of this name, or NULL. */
const gbs_tensor *gbs_archive_find(const gbs_archive *archive, const char *name);

gbs_status gbs_archive_set_text(gbs_archive *archive, const char *key, const char *text);

/* A metadata value, or NULL. */
const char *gbs_archive_text(const gbs_archive *archive, const char *key);

/* Writes atomically. Equal archives give equal bytes. The metadata gains "checksum", which covers
 * the tensors (names, types, shapes and data) and the rest of the metadata. */
gbs_status gbs_archive_write(const gbs_archive *archive, const char *path, bool replace);

/* Judges a file by its metadata, before its tensors are looked at. Those of another program's file,
 * or of a later version's, may be of types and shapes that we do not know. */
typedef gbs_status (*gbs_admit_fn)(const gbs_archive *archive);

/* Reads a file and checks its layout, but not its checksum. `admit` may be NULL. Release the
 * archive even on failure. */
gbs_status gbs_archive_read(const char *path, gbs_admit_fn admit, gbs_archive *archive);

/* The same two in memory. Release `*bytes` with free(). */
gbs_status gbs_archive_to_bytes(const gbs_archive *archive, char **bytes, size_t *size);
gbs_status gbs_archive_from_bytes(const char *bytes, size_t size, gbs_admit_fn admit,
                                  gbs_archive *archive);

/* Fails unless the checksum is there and right. */
gbs_status gbs_archive_verify(const gbs_archive *archive);

/* The failure for a file whose content makes no sense: "FILE: the model is damaged (...); ...". */
gbs_status gbs_archive_damaged(const gbs_archive *archive, const char *cause);

/* Makes such a failure of a step's, whose message is a few words. A lack of memory passes on. */
gbs_status gbs_archive_blame(const gbs_archive *archive, gbs_status status);

/* Parses the `part` of an archive that is a JSON object. Any other text is damage. */
gbs_status gbs_archive_parse(const gbs_archive *archive, const char *part, const char *text,
                             size_t length, json_t **object);

void gbs_archive_release(gbs_archive *archive);

/* ---- The tensor visitor ---------------------------------------------------------------------- */

/* Moves state into an archive or back out of it. Each owner of state lists it once, for both
 * directions. Tensors are plain arrays, free of the padding and panels that the kernels like. */

enum {
    GBS_TENSOR_NAME_SIZE = 160
};

typedef struct gbs_tensor_visitor {
    gbs_archive *archive;
    bool restoring;
    const char *prefix; /* of every name, or NULL */
} gbs_tensor_visitor;

gbs_status gbs_visit_floats(gbs_tensor_visitor visitor, const char *name, float *numbers,
                            size_t count);
gbs_status gbs_visit_doubles(gbs_tensor_visitor visitor, const char *name, double *numbers,
                             size_t count);

/* The first, for numbers that outlive the archive. It stores no copy of them. */
gbs_status gbs_visit_lasting_floats(gbs_tensor_visitor visitor, const char *name, float *numbers,
                                    size_t count);

/* Finds or adds a tensor, whose entries the caller then passes to gbs_visit_entries(). */
gbs_status gbs_visit_matrix(gbs_tensor_visitor visitor, const char *name, size_t rows,
                            size_t columns, float **stored);

static inline void gbs_visit_entries(gbs_tensor_visitor visitor, void *live, void *stored,
                                     size_t bytes)
{
    memcpy(visitor.restoring ? live : stored, visitor.restoring ? stored : live, bytes);
}

#endif
