/* Tells the formats apart, and holds what the two for Potts models share. */
#include "models/peers/peers.h"

#include "base/files/output.h"
#include "data/schema/cell.h"
#include "eval/letters.h"
#include "formats/stream/words.h"
#include "models/machine/machine.h"

enum {
    HEAD_SIZE = 4096
};

static const struct {
    const char *extension;
    gbs_job_fn write;
} writers[] = {{".model", gbs_plmc_write}, {".dat", gbs_adabm_write}, {".json", gbs_dimod_write}};

static gbs_job_fn writer_of(const char *path)
{
    for (size_t i = 0; i < GBS_COUNT_OF(writers); i++)
        if (gbs_has_extension(path, writers[i].extension))
            return writers[i].write;
    return NULL;
}

bool gbs_names_peer(const char *path)
{
    return writer_of(path) != NULL;
}

gbs_status gbs_export_peer(gbs_job *job)
{
    const gbs_graph *graph = &job->model->graph;
    const gbs_job_fn write = writer_of(job->sink->path);

    if (gbs_synchrony_of(graph) != NULL)
        return GBS_FAIL(
            GBS_ERROR_USAGE,
            "%s: this format has no place for --synchrony; export the model to a folder",
            job->sink->path);
    GBS_TRY(gbs_check_writable(job->sink->path, job->ctx->force));
    return write(job);
}

/* plmc's file has no mark of its own, but the zero bytes of its counts tell it from text. */
static gbs_status read_any(gbs_model *model, gbs_input *input, const char *alphabet)
{
    gbs_head head = {0};
    char line[GBS_GLIMPSE_SIZE];

    GBS_TRY(gbs_input_peek(input, GBS_LENGTH_BYTES, &head.bytes, &head.size));
    if (head.size == GBS_LENGTH_BYTES && head.bytes[5] == 0 && head.bytes[6] == 0)
        return gbs_plmc_read(model, input);

    GBS_TRY(gbs_input_decode(input));
    GBS_TRY(gbs_input_peek(input, HEAD_SIZE, &head.bytes, &head.size));
    gbs_head_glimpse(&head, "#", line);
    if (line[0] == '{')
        return gbs_dimod_read(model, input);
    if ((line[0] == 'J' || line[0] == 'h') && (line[1] == ' ' || line[1] == '\t'))
        return gbs_adabm_read(model, input, alphabet);
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: it starts like none of plmc's .model, adabmDCA's parameters and dimod's "
                    "JSON; give one of those, or a folder of .npy arrays",
                    gbs_input_origin(input));
}

gbs_status gbs_import_peer(gbs_model *model, const char *path, const gbs_context *ctx,
                           const gbs_read_config *config)
{
    const bool has_alphabet =
        config->alphabet != NULL && *gbs_alphabet_named(config->alphabet) != '\0';
    gbs_input *input = NULL;

    if (model->type != &gbs_rbm_type && model->type != &gbs_bm_type)
        return GBS_FAIL(GBS_ERROR_USAGE, "--model: %s makes a bm; drop the flag", path);
    model->type = &gbs_bm_type;
    GBS_TRY(gbs_input_open(path, &input));
    gbs_input_watch(input, ctx, NULL, NULL);

    const gbs_status status = read_any(model, input, has_alphabet ? config->alphabet : NULL);

    gbs_input_close(input);
    if (status == GBS_OK)
        gbs_graph_refresh(&model->graph);
    return status;
}

/* ---- Potts models ---------------------------------------------------------------------------- */

static gbs_status choose_alphabet(gbs_schema *schema, const char *origin, const char *letters)
{
    static const char *const named[] = {GBS_PROTEIN, GBS_DNA, GBS_RNA};

    if (gbs_alphabet_named(letters) != letters)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: its letters spell \"%s\", the name of another alphabet; list them in "
                        "another order",
                        origin, letters);
    if (gbs_make_alphabet(&schema->arena, letters, origin, &schema->alphabet) != GBS_OK)
        return schema->arena.failed ? GBS_ERROR_MEMORY : GBS_ERROR_DATA;
    for (size_t i = 0; i < GBS_COUNT_OF(named); i++)
        if (strspn(letters, named[i]) == strlen(letters) &&
            strspn(named[i], letters) + 1 >= strlen(named[i]))
            schema->alphabet = named[i];
    return GBS_OK;
}

gbs_status gbs_build_potts(gbs_model *model, const char *origin, const char *letters, size_t length,
                           uint8_t *levels)
{
    gbs_schema *schema = &model->schema;
    const double slots = (double)length * (double)(strlen(letters) + 1);
    char *spelt = gbs_arena_text(&schema->arena, letters);

    GBS_TRY(gbs_check_memory(slots * slots * sizeof(float)));
    GBS_TRY(gbs_schema_begin(schema, length));
    if (spelt[0] == '.' && !gbs_has_gap(spelt))
        spelt[0] = '-';
    GBS_TRY(choose_alphabet(schema, origin, spelt));
    for (size_t i = 0; spelt[i] != '\0'; i++)
        levels[i] = (uint8_t)(strchr(schema->alphabet, spelt[i]) - schema->alphabet);

    const size_t count = strlen(schema->alphabet);
    gbs_column column = {.kind = &gbs_categorical,
                         .levels = (uint32_t)count,
                         .scale = 1,
                         .labels =
                             (const char **)gbs_arena_alloc(&schema->arena, count, sizeof(char *))};

    GBS_TRY(gbs_arena_status(&schema->arena));
    for (size_t level = 0; level < count; level++)
        column.labels[level] = gbs_arena_text(&schema->arena, (char[2]){schema->alphabet[level]});
    GBS_TRY(gbs_arena_status(&schema->arena));
    GBS_TRY(gbs_column_code_labels(&schema->arena, &column, true));
    for (size_t i = 0; i < length; i++)
        schema->columns[i] = column;
    schema->scale = 1;
    GBS_TRY(gbs_schema_finish(schema));
    return gbs_machine_build(model, &(gbs_model_config){0}, (gbs_laterals){true});
}

gbs_status gbs_check_potts(const gbs_job *job)
{
    const gbs_model *model = job->model;
    const gbs_schema *schema = &model->schema;

    if (model->graph.hidden == 0 && schema->alphabet != NULL && gbs_has_letters(schema) &&
        schema->groups->kind == &gbs_categorical && schema->unit_count == schema->count)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "%s: this format holds a Potts model of a whole alignment; train one with "
                    "--model bm --hidden 0, or export to a folder",
                    job->sink->path);
}
