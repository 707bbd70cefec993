/* The content of a safetensors file, in memory. */
#include "formats/safetensors/safetensors.h"

#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "base/text.h"
#include "formats/stream/json_text.h"

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [GBS_TENSOR_F32] = {"F32", sizeof(float)},
    [GBS_TENSOR_F64] = {"F64", sizeof(double)},
    [GBS_TENSOR_U8] = {"U8", sizeof(uint8_t)},
};

const char *gbs_tensor_type_name(gbs_tensor_type type)
{
    return types[type].name;
}

size_t gbs_tensor_bytes(const gbs_tensor *tensor)
{
    size_t bytes = types[tensor->type].size;

    for (size_t axis = 0; axis < tensor->rank; axis++)
        bytes = gbs_times(bytes, tensor->shape[axis]);
    return bytes;
}

static gbs_tensor form_of(const char *name, gbs_tensor_type type, size_t rows, size_t columns)
{
    if (rows == 0)
        return (gbs_tensor){(char *)name, type, 1, {columns}};
    return (gbs_tensor){(char *)name, type, 2, {rows, columns}};
}

static bool same_form(const gbs_tensor *left, const gbs_tensor *right)
{
    return left->type == right->type && left->rank == right->rank &&
           memcmp(left->shape, right->shape, left->rank * sizeof left->shape[0]) == 0;
}

gbs_status gbs_archive_add_like(gbs_archive *archive, const gbs_tensor *form)
{
    gbs_tensor tensor = *form;

    GBS_TRY(gbs_reserve(&archive->tensors, &archive->capacity, archive->count + 1, sizeof tensor));
    tensor.name = gbs_arena_text(&archive->arena, form->name);
    tensor.data = gbs_arena_alloc(&archive->arena, gbs_tensor_bytes(form), 1);
    GBS_TRY(gbs_arena_status(&archive->arena));

    archive->tensors[archive->count++] = tensor;
    return GBS_OK;
}

gbs_status gbs_archive_add(gbs_archive *archive, const char *name, gbs_tensor_type type,
                           size_t rows, size_t columns, void *data)
{
    const gbs_tensor form = form_of(name, type, rows, columns);

    if (gbs_archive_find(archive, name) != NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "two tensors are named \"%s\"; rename one", name);
    GBS_TRY(gbs_archive_add_like(archive, &form));
    memcpy(data, &archive->tensors[archive->count - 1].data, sizeof(void *));
    return GBS_OK;
}

const gbs_tensor *gbs_archive_find(const gbs_archive *archive, const char *name)
{
    for (size_t at = 0; at < archive->count; at++)
        if (strcmp(archive->tensors[at].name, name) == 0)
            return &archive->tensors[at];
    return NULL;
}

gbs_status gbs_archive_get(const gbs_archive *archive, const char *name, gbs_tensor_type type,
                           size_t rows, size_t columns, void *data)
{
    const gbs_tensor form = form_of(name, type, rows, columns);
    const gbs_tensor *tensor = gbs_archive_find(archive, name);
    char cause[GBS_MESSAGE_SIZE];

    if (tensor == NULL || !same_form(tensor, &form)) {
        gbs_format(cause, sizeof cause, "the tensor \"%s\" %s", name,
                   tensor == NULL ? "is absent" : "has the wrong type or shape");
        return gbs_archive_damaged(archive, cause);
    }
    memcpy(data, &tensor->data, sizeof tensor->data);
    return GBS_OK;
}

gbs_status gbs_archive_set_text(gbs_archive *archive, const char *key, const char *text)
{
    if (archive->metadata == NULL)
        archive->metadata = json_object();
    if (json_object_set_new(archive->metadata, key, json_string(text)) != 0)
        return gbs_json_failure();
    return GBS_OK;
}

const char *gbs_archive_text(const gbs_archive *archive, const char *key)
{
    return json_string_value(json_object_get(archive->metadata, key));
}

gbs_status gbs_archive_damaged(const gbs_archive *archive, const char *cause)
{
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: the model is damaged (%s); copy it again, or train it anew",
                    archive->origin != NULL ? archive->origin : "in memory", cause);
}

gbs_status gbs_archive_blame(const gbs_archive *archive, gbs_status status)
{
    if (status == GBS_OK || status == GBS_ERROR_MEMORY)
        return status;
    return gbs_archive_damaged(archive, gbs_last_error());
}

gbs_status gbs_archive_parse(const gbs_archive *archive, const char *part, const char *text,
                             size_t length, json_t **object)
{
    const gbs_status status = gbs_json_parse_object(text, length, object);

    if (status == GBS_ERROR_DATA)
        gbs_set_error("its %s %s", part, gbs_last_error());
    return gbs_archive_blame(archive, status);
}

void gbs_archive_release(gbs_archive *archive)
{
    json_decref(archive->metadata);
    free(archive->tensors);
    gbs_arena_release(&archive->arena);
    *archive = (gbs_archive){0};
}

/* ---- The tensor visitor ---------------------------------------------------------------------- */

static gbs_status tensor(gbs_tensor_visitor visitor, const char *name, gbs_tensor_type type,
                         size_t rows, size_t columns, void *data)
{
    char whole[GBS_TENSOR_NAME_SIZE];

    if (visitor.prefix != NULL)
        name = gbs_format(whole, sizeof whole, "%s%s", visitor.prefix, name);
    return visitor.restoring ? gbs_archive_get(visitor.archive, name, type, rows, columns, data)
                             : gbs_archive_add(visitor.archive, name, type, rows, columns, data);
}

gbs_status gbs_visit_matrix(gbs_tensor_visitor visitor, const char *name, size_t rows,
                            size_t columns, float **stored)
{
    return tensor(visitor, name, GBS_TENSOR_F32, rows, columns, stored);
}

gbs_status gbs_visit_floats(gbs_tensor_visitor visitor, const char *name, float *numbers,
                            size_t count)
{
    float *stored = NULL;

    GBS_TRY(tensor(visitor, name, GBS_TENSOR_F32, 0, count, &stored));
    gbs_visit_entries(visitor, numbers, stored, count * sizeof *numbers);
    return GBS_OK;
}

gbs_status gbs_visit_lasting_floats(gbs_tensor_visitor visitor, const char *name, float *numbers,
                                    size_t count)
{
    GBS_TRY(gbs_visit_floats(visitor, name, numbers, visitor.restoring ? count : 1));
    if (!visitor.restoring) {
        gbs_tensor *added = &visitor.archive->tensors[visitor.archive->count - 1];

        added->shape[0] = count;
        added->data = numbers;
    }
    return GBS_OK;
}

gbs_status gbs_visit_doubles(gbs_tensor_visitor visitor, const char *name, double *numbers,
                             size_t count)
{
    double *stored = NULL;

    GBS_TRY(tensor(visitor, name, GBS_TENSOR_F64, 0, count, &stored));
    gbs_visit_entries(visitor, numbers, stored, count * sizeof *numbers);
    return GBS_OK;
}
