/* Fuzz targets for model files, folders of arrays and other programs' files, which go on to use the
 * model. */
#include <string.h>
#include <unistd.h>

#include "formats/safetensors/safetensors.h"
#include "formats/table/table.h"
#include "fuzz/harness.h"
#include "model/model.h"

#define FILE_MARK "==> " /* then a name and a new line, as from tail */
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_."

enum {
    LENGTH_BYTES = 8,
    NAME_SIZE = 48,
    MAX_TENSOR_BYTES = 1 << 16,
    MAX_USED_PARAMETERS = 1 << 16
};

/* ---- Using a model --------------------------------------------------------------------------- */

typedef gbs_status (*rows_fn)(const gbs_model *, const gbs_table *, const gbs_options *,
                              gbs_table **, gbs_report **);

static void drop(gbs_status status, gbs_table **table)
{
    fuzz_checked(status);
    gbs_table_destroy(*table);
    *table = NULL;
}

static void use_on_rows(const gbs_model *model, const gbs_table *rows, const gbs_options *options)
{
    static const rows_fn jobs[] = {gbs_score, gbs_predict, gbs_impute, gbs_transform};
    gbs_table *answer = NULL;

    for (size_t at = 0; at < GBS_COUNT_OF(jobs); at++)
        drop(jobs[at](model, rows, options, &answer, NULL), &answer);
}

static void save_and_load(const gbs_model *model)
{
    gbs_model *again = NULL;
    char *bytes = NULL;
    size_t size = 0;

    fuzz_require(gbs_model_to_bytes(model, NULL, &bytes, &size) == GBS_OK, "a model is saved");
    fuzz_require(gbs_model_from_bytes(bytes, size, NULL, &again) == GBS_OK, "a saved model loads");
    gbs_bytes_destroy(bytes);
    gbs_model_destroy(again);
}

static void use_model(const gbs_model *model, const gbs_options *options)
{
    gbs_options brief = *options;
    gbs_report *report = NULL;
    gbs_table *table = NULL;

    if (model == NULL || model->graph.size > MAX_USED_PARAMETERS)
        return;
    brief.job.sampler.kind = GBS_SAMPLER_GIBBS;
    brief.job.quantity = GBS_QUANTITY_FREE_ENERGY;
    brief.job.percentile = model->has_quantiles;
    brief.job.sampler.steps = brief.job.sampler.chains = brief.job.longest = 2;

    fuzz_require(gbs_model_describe(model, NULL, &report) == GBS_OK, "a model is described");
    gbs_report_destroy(report);
    save_and_load(model);
    drop(gbs_model_filters(model, NULL, &table), &table);
    drop(gbs_couplings(model, &brief, &table, NULL), &table);

    if (fuzz_checked(gbs_sample(model, 2, &brief, &table, NULL)) == GBS_OK)
        use_on_rows(model, table, &brief);
    gbs_table_destroy(table);
}

/* ---- Model files ----------------------------------------------------------------------------- */

/* Adds a tensor of the stated shape, with whatever the data holds from its first offset on. */
static void add_tensor(gbs_archive *archive, const char *name, json_t *entry, fuzz_bytes data)
{
    json_t *shape = json_object_get(entry, "shape");
    const char *type = "";
    json_int_t start = 0;
    gbs_tensor form = {(char *)name, GBS_TENSOR_F32, json_array_size(shape) > 1 ? 2 : 1};

    if (json_unpack(entry, "{s:s, s:[I]}", "dtype", &type, "data_offsets", &start) != 0)
        return;
    if (strcmp(type, "F32") != 0)
        form.type = strcmp(type, "F64") == 0 ? GBS_TENSOR_F64 : GBS_TENSOR_U8;
    for (size_t axis = 0; axis < form.rank; axis++)
        form.shape[axis] = (size_t)json_integer_value(json_array_get(shape, axis));

    const size_t size = gbs_tensor_bytes(&form);
    const size_t first = gbs_min((size_t)start, data.size);
    if (size <= MAX_TENSOR_BYTES && gbs_archive_add_like(archive, &form) == GBS_OK)
        memcpy(archive->tensors[archive->count - 1].data, data.at + first,
               gbs_min(size, data.size - first));
}

/* What a file would hold if its header's length and its offsets were right. */
static void salvage(fuzz_bytes file, gbs_archive *archive)
{
    const size_t size = file.size - LENGTH_BYTES;
    json_error_t stop;
    json_t *header =
        json_loadb((const char *)file.at + LENGTH_BYTES, size, JSON_DISABLE_EOF_CHECK, &stop);
    size_t end = LENGTH_BYTES + gbs_min((size_t)stop.position, size);
    const char *name = NULL;
    json_t *entry = NULL;

    while (end < file.size && file.at[end] == ' ')
        end++;
    json_object_foreach(header, name, entry)
    {
        if (strcmp(name, "__metadata__") != 0)
            add_tensor(archive, name, entry, (fuzz_bytes){file.at + end, file.size - end});
        else if (json_is_object(entry))
            archive->metadata = json_incref(entry);
    }
    json_decref(header);
}

static gbs_status load_and_use(const void *bytes, size_t size, const gbs_options *options)
{
    gbs_model *model = NULL;
    const gbs_status status = fuzz_checked(gbs_model_from_bytes(bytes, size, NULL, &model));

    use_model(model, options);
    gbs_model_destroy(model);
    return status;
}

/* A file that is refused is written anew with a right checksum, and gets a second try. */
gbs_status fuzz_model(fuzz_bytes content, const gbs_options *options)
{
    gbs_status status = load_and_use(content.at, content.size, options);
    gbs_archive archive = {0};
    char *bytes = NULL;
    size_t size = 0;

    if (status != GBS_OK && content.size > LENGTH_BYTES)
        salvage(content, &archive);
    if (archive.metadata != NULL && gbs_archive_to_bytes(&archive, &bytes, &size) == GBS_OK)
        status = load_and_use(bytes, size, options);
    gbs_bytes_destroy(bytes);
    gbs_archive_release(&archive);
    return status;
}

/* ---- Folders --------------------------------------------------------------------------------- */

static size_t find_mark(fuzz_bytes content, size_t at)
{
    const size_t length = strlen(FILE_MARK);

    for (; at + length <= content.size; at++)
        if (memcmp(content.at + at, FILE_MARK, length) == 0)
            return at;
    return content.size;
}

/* `part` is a name, a new line and the file's bytes. */
static void unpack(fuzz_bytes part, gbs_labels *files)
{
    char name[NAME_SIZE] = "";

    memcpy(name, part.at, gbs_min(part.size, NAME_SIZE - 1));

    const size_t length = strspn(name, NAME_LETTERS);
    if (length == 0 || name[0] == '.' || name[length] != '\n')
        return;
    name[length] = '\0';
    fuzz_file(name, (fuzz_bytes){part.at + length + 1, part.size - length - 1});
    fuzz_require(gbs_labels_add(files, name, &(size_t){0}) == GBS_OK, "a name is kept");
}

/* The arrays of `import`, with their columns, their vocabulary or their list of pairs. */
gbs_status fuzz_folder(fuzz_bytes content, const gbs_options *options)
{
    gbs_labels files = {0};
    gbs_model *model = NULL;

    for (size_t at = find_mark(content, 0); at < content.size;) {
        const size_t start = at + strlen(FILE_MARK);

        at = find_mark(content, start);
        unpack((fuzz_bytes){content.at + start, at - start}, &files);
    }

    const gbs_status status = fuzz_checked(gbs_model_import(fuzz_path(""), options, &model));
    use_model(model, options);

    for (size_t at = 0; at < files.count; at++)
        unlink(fuzz_path(files.texts[at]));
    gbs_labels_release(&files);
    gbs_model_destroy(model);
    return status;
}

gbs_status fuzz_peers(fuzz_bytes content, const gbs_options *options)
{
    gbs_model *model = NULL;
    const gbs_status status =
        fuzz_checked(gbs_model_import(fuzz_file("peer", content), options, &model));

    use_model(model, options);
    gbs_model_destroy(model);
    return status;
}
