/* Works out which model a folder of arrays holds, and builds it with every parameter at zero. */
#include <math.h>
#include <string.h>

#include "base/run/parallel.h"
#include "formats/stream/input.h"
#include "formats/stream/json_text.h"
#include "models/arrays/import.h"
#include "models/dbn/dbn.h"
#include "models/words/words.h"

/* ---- The kind of model ----------------------------------------------------------------------- */

static size_t count_layers(const gbs_importing *job)
{
    char file[GBS_ARRAY_NAME_SIZE];
    size_t layers = 0;

    while (layers < GBS_MAX_LAYERS &&
           gbs_import_has(job, gbs_array_file(file, "", "weights", layers + 1)))
        layers++;
    return layers;
}

/* The option's default is rbm, so that choice leaves the kind to the files. */
static gbs_status choose_type(const gbs_importing *job, bool has_couplings)
{
    const gbs_model_type *type = job->model->type;

    if (!type->has_likelihood || gbs_import_has(job, "decoder_weights.npy") ||
        gbs_import_has(job, "output_weights.npy"))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: an autoencoder or a classifier cannot be imported; keep its model "
                        "file, or import a dbn and use gibbsite finetune",
                        job->directory);
    if (type == &gbs_rbm_type && gbs_import_has(job, "embedding.npy"))
        type = &gbs_words_type;
    if (type == &gbs_rbm_type && has_couplings)
        type = &gbs_bm_type;

    if (has_couplings && type != &gbs_bm_type)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: only a bm has couplings within a layer, and this is a %s; drop "
                        "--model, or the couplings and any graph",
                        job->directory, type->name);
    if (count_layers(job) > 1 && type != &gbs_dbm_type && type != &gbs_dbn_type)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: weights_2.npy is a second hidden layer, which only a deep model has; "
                        "give --model dbm or --model dbn%s",
                        job->directory, has_couplings ? ", and no couplings" : "");
    job->model->type = type;
    return GBS_OK;
}

/* ---- The visible layer ----------------------------------------------------------------------- */

/* A failure of the content has a few words for its message. */
static gbs_status take_description(gbs_model *model, const uint8_t *text, size_t length)
{
    json_t *json = NULL;
    gbs_status status = gbs_json_parse_object((const char *)text, length, &json);

    if (status == GBS_OK)
        status = model->type == &gbs_words_type ? gbs_vocabulary_from_json(&model->vocabulary, json)
                                                : gbs_schema_from_json(&model->schema, json);
    json_decref(json);
    return status;
}

static gbs_status read_json(gbs_model *model, gbs_input *input)
{
    const uint8_t *text = NULL;
    size_t length = 0;

    GBS_TRY(gbs_input_decode(input));
    GBS_TRY(gbs_input_peek(input, GBS_LONGEST_JSON + 1, &text, &length));

    const gbs_status status = take_description(model, text, length);
    if (status != GBS_ERROR_DATA)
        return status;
    return GBS_FAIL(status, "%s: %s; mend it, or export the model again", gbs_input_origin(input),
                    gbs_last_error());
}

/* Reads the schema of a table model, or the vocabulary of a word model. */
static gbs_status read_description(const gbs_importing *job, const char *file)
{
    char path[GBS_PATH_SIZE];
    gbs_input *input = NULL;

    gbs_path_in(path, job->directory, file);
    if (!gbs_import_has(job, file))
        return GBS_FAIL(GBS_ERROR_FILE, "%s: there is no such file; export the model again", path);
    GBS_TRY(gbs_input_open(path, &input));

    const gbs_status status = read_json(job->model, input);
    gbs_input_close(input);
    return status;
}

/* `kind` is the one that a flag names, or NULL. */
static gbs_status read_columns(const gbs_importing *job, const gbs_kind *kind)
{
    gbs_schema *schema = &job->model->schema;
    const char *flag = NULL;
    char path[GBS_PATH_SIZE];

    GBS_TRY(read_description(job, GBS_COLUMNS_FILE));
    if (kind != NULL && (gbs_input_groups(schema) > 1 || schema->groups[0].kind != kind))
        flag = "--visible";
    if (job->reading->scale != 1 && job->reading->scale != schema->scale)
        flag = "--scale";
    if (job->reading->binarize != GBS_BINARIZE_SAMPLE)
        schema->binarize = job->reading->binarize;
    if (flag == NULL)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "%s: it describes the columns, and %s disagrees; drop the flag, or move the "
                    "file away",
                    gbs_path_in(path, job->directory, GBS_COLUMNS_FILE), flag);
}

/* Entry `at` of job->table, as a unit's number of values. */
static gbs_status take_levels(const gbs_importing *job, size_t at, gbs_range allowed,
                              uint32_t *levels)
{
    const double given = gbs_table_stored(job->table, at);

    if (!(given >= (double)allowed.first && given < (double)(allowed.first + allowed.count)) ||
        given != floor(given))
        return gbs_import_refuse(job, at, "the unit's number of values");
    *levels = (uint32_t)given;
    return GBS_OK;
}

static gbs_status add_columns(gbs_importing *job, const gbs_kind *kind, size_t slots)
{
    gbs_schema *schema = &job->model->schema;
    const bool open_levels = kind->support == GBS_FINITE && kind->levels == 0;

    GBS_TRY(gbs_schema_begin(schema, slots + 1));
    if (open_levels)
        GBS_TRY(gbs_import_read_shaped(job, "visible_levels.npy", slots, 1));

    schema->count = 0;
    for (size_t at = 0; at < slots;) {
        const gbs_range categories = {1, gbs_min(slots - at, GBS_MAX_CATEGORIES)};
        const gbs_range counts = {2, GBS_MAX_COUNT - 1};
        gbs_column *column = &schema->columns[schema->count++];

        column->kind = kind;
        column->levels = kind->levels;
        column->scale = job->reading->scale;
        if (open_levels)
            GBS_TRY(
                take_levels(job, at, gbs_has_trials(kind) ? counts : categories, &column->levels));
        at += kind->form == GBS_INDICES ? column->levels : 1;
    }
    return GBS_OK;
}

/* Arrays name no classes, so those count from 0, and come from a file of labels. */
static gbs_status add_label(gbs_importing *job)
{
    gbs_schema *schema = &job->model->schema;
    gbs_column *label = &schema->columns[schema->count++];

    GBS_TRY(gbs_import_read(job, "label_weights.npy"));
    if (job->table->columns < 2 || job->table->columns > GBS_MAX_CATEGORIES)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: it has %zu column%s; give one for each of 2 to %d classes",
                        job->table->origin, job->table->columns, gbs_plural(job->table->columns),
                        GBS_MAX_CATEGORIES);

    label->kind = &gbs_categorical;
    label->levels = (uint32_t)job->table->columns;
    label->is_label = label->is_appended = true;
    label->codes = gbs_arena_alloc(&schema->arena, label->levels, sizeof *label->codes);
    GBS_TRY(gbs_arena_status(&schema->arena));
    for (size_t level = 0; level < label->levels; level++)
        label->codes[level] = (double)level;
    return GBS_OK;
}

static gbs_status make_columns(gbs_importing *job, const gbs_kind *kind, size_t layers)
{
    gbs_schema *schema = &job->model->schema;

    GBS_TRY(gbs_import_read(job, layers > 0 ? "weights.npy" : "visible_bias.npy"));
    GBS_TRY(add_columns(job, kind, job->table->columns * (layers > 0 ? 1 : job->table->rows)));
    if (gbs_import_has(job, "label_weights.npy"))
        GBS_TRY(add_label(job));
    schema->binarize = job->reading->binarize;
    schema->scale = job->reading->scale;
    return gbs_schema_finish(schema);
}

static gbs_status add_table(gbs_importing *job, size_t layers)
{
    const char *name = job->reading->visible;
    const gbs_kind *kind = NULL;

    if (name != NULL && strcmp(name, "auto") != 0)
        GBS_TRY(gbs_kind_named(name, "--visible", &kind));
    GBS_TRY(gbs_import_has(job, GBS_COLUMNS_FILE)
                ? read_columns(job, kind)
                : make_columns(job, kind != NULL ? kind : &gbs_binary, layers));
    if (gbs_schema_label(&job->model->schema) != NULL && job->model->type != &gbs_rbm_type)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: only an rbm has a label, and this is a %s; drop --model, or move the "
                        "files of the label or of the couplings away",
                        job->directory, job->model->type->name);
    return gbs_model_add_visible(job->model);
}

static gbs_status add_words(gbs_importing *job, size_t *width)
{
    GBS_TRY(read_description(job, GBS_VOCABULARY_FILE));
    GBS_TRY(gbs_import_read(job, "embedding.npy"));

    *width = job->table->columns;
    GBS_TRY(gbs_import_read(job, "weights.npy"));

    const size_t window = job->table->columns / *width;
    if (window < 2 || window > GBS_WIDEST_WINDOW || job->table->columns % *width != 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: its %zu columns are not a window of vectors; give %zu, the width of "
                        "embedding.npy, for each of 2 to %d words",
                        job->table->origin, job->table->columns, *width, GBS_WIDEST_WINDOW);
    return gbs_add_words(job->model, window, *width);
}

/* The option comes before the folder's own list. */
static gbs_status add_pairs(gbs_importing *job)
{
    gbs_table_option source = job->config->graph;
    char path[GBS_PATH_SIZE];

    if (!gbs_is_given(job->config->graph))
        source.name = gbs_path_in(path, job->directory, GBS_EDGES_FILE);
    GBS_TRY(gbs_edges_read(&job->edges, source, &job->model->schema, job->ctx, job->reading));
    return gbs_model_list_pairs(job->model, (const uint32_t(*)[2])job->edges.columns,
                                job->edges.count);
}

/* ---- Hidden layers --------------------------------------------------------------------------- */

/* The slots of this many units, which the config's kinds share. */
static size_t slots_for(size_t units, const gbs_model_config *config)
{
    const char *names = config->hidden_kind != NULL ? config->hidden_kind : "";
    const char *categorical = strstr(names, gbs_categorical.name);
    size_t kinds = 1;
    size_t place = 0;

    if (categorical == NULL)
        return units;
    for (const char *comma = strchr(names, ','); comma != NULL; comma = strchr(comma + 1, ',')) {
        kinds++;
        place += comma < categorical;
    }
    return units + gbs_share(units, kinds, place).count * (size_t)(config->hidden_levels - 1);
}

static gbs_status read_hidden_levels(gbs_importing *job, const char *file, size_t slots,
                                     gbs_model_config *config)
{
    uint32_t levels = 0;
    size_t at = 0;

    GBS_TRY(gbs_import_read_shaped(job, file, slots, 1));
    while (at + 1 < slots && isnan(gbs_table_stored(job->table, at)))
        at++;
    GBS_TRY(take_levels(job, at, (gbs_range){2, GBS_MAX_CATEGORIES - 1}, &levels));
    config->hidden_levels = levels;
    return GBS_OK;
}

static gbs_status add_hidden(gbs_importing *job, size_t layer)
{
    gbs_model_config config = *job->config;
    char file[GBS_ARRAY_NAME_SIZE];
    char path[GBS_PATH_SIZE];

    GBS_TRY(gbs_import_read(job, gbs_array_file(file, "", "weights", layer)));
    gbs_path_in(path, job->directory, file);

    const size_t slots = job->table->rows;
    if (gbs_import_has(job, gbs_array_file(file, "hidden_", "levels", layer)))
        GBS_TRY(read_hidden_levels(job, file, slots, &config));

    for (size_t units = slots; units > 0; units--)
        if (slots_for(units, &config) == slots)
            return gbs_graph_add_layer(&job->model->graph, units, &config);
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: its %zu rows are not whole units of %d categories; set --hidden-levels",
                    path, slots, (int)config.hidden_levels);
}

gbs_status gbs_import_shape(gbs_importing *job)
{
    gbs_model *model = job->model;
    const bool has_pairs = gbs_is_given(job->config->graph) || gbs_import_has(job, GBS_EDGES_FILE);
    const bool has_visible = gbs_import_has(job, "visible_couplings.npy");
    const bool has_hidden = gbs_import_has(job, "hidden_couplings.npy");

    GBS_TRY(choose_type(job, has_pairs || has_visible || has_hidden));

    const bool is_general = model->type == &gbs_bm_type;
    const size_t layers = gbs_max(count_layers(job), !is_general || has_hidden);
    size_t width = 0;

    GBS_TRY(model->type->reads_text ? add_words(job, &width) : add_table(job, layers));
    if (has_pairs)
        GBS_TRY(add_pairs(job));

    for (size_t layer = 1; layer <= layers; layer++) {
        if (layer > 1 && model->type == &gbs_dbn_type)
            GBS_TRY(
                gbs_dbn_next_level(&model->graph, gbs_import_has(job, "generative_weights.npy")));
        GBS_TRY(add_hidden(job, layer));
    }
    if (model->type->reads_text)
        return gbs_words_connect(&model->graph, width);
    return gbs_machine_connect(
        &model->graph,
        (gbs_laterals){has_visible || (is_general && !has_hidden), has_hidden, model->pairs,
                       is_general && gbs_import_has(job, GBS_SYNCHRONY_FILE)});
}
