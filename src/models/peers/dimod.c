/* dimod's BinaryQuadraticModel, as to_serializable() gives it. Its biases are energies, and so
 * minus ours. */
#include <stdlib.h>

#include "base/files/output.h"
#include "formats/stream/json_text.h"
#include "models/machine/machine.h"
#include "models/peers/peers.h"

#define BQM "BinaryQuadraticModel"

typedef struct reader {
    const char *origin;
    gbs_model *model;
    const json_t *labels, *linear, *quadratic, *ends[2];
} reader;

static gbs_status refuse_entry(const reader *in, const char *key, size_t at, const char *wanted)
{
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s, %s[%zu]: it is not %s; write the file again with to_serializable()",
                    in->origin, key, at, wanted);
}

/* Labels that only count from 0 leave the columns without names. */
static gbs_status take_columns(const reader *in, const gbs_kind *kind)
{
    gbs_schema *schema = &in->model->schema;
    bool only_count = true;

    GBS_TRY(gbs_schema_begin(schema, json_array_size(in->labels)));
    for (size_t i = 0; i < schema->count; i++) {
        const json_t *label = json_array_get(in->labels, i);

        only_count &= json_is_integer(label) && json_integer_value(label) == (json_int_t)i;
    }
    for (size_t i = 0; i < schema->count; i++) {
        const json_t *label = json_array_get(in->labels, i);
        char *text =
            json_is_string(label) ? NULL : gbs_json_text(label, JSON_ENCODE_ANY | JSON_COMPACT);

        schema->columns[i].kind = kind;
        schema->columns[i].levels = kind->levels;
        if (!only_count)
            schema->columns[i].name =
                gbs_arena_text(&schema->arena, text != NULL ? text : json_string_value(label));
        free(text);
        if (!only_count && schema->columns[i].name == NULL)
            return gbs_json_failure();
        for (size_t other = 0; !only_count && other < i; other++)
            if (strcmp(schema->columns[other].name, schema->columns[i].name) == 0)
                return refuse_entry(in, "variable_labels", i, "spelt unlike the labels before it");
    }
    schema->scale = 1;
    return gbs_schema_finish(schema);
}

static gbs_status take_bias(const reader *in, const char *key, const json_t *biases, size_t at,
                            float *parameter)
{
    *parameter -= (float)json_number_value(json_array_get(biases, at));
    return json_is_number(json_array_get(biases, at)) && isfinite(*parameter)
               ? GBS_OK
               : refuse_entry(in, key, at, "a number that a float holds");
}

/* A model that leaves some pairs out couples only the others. */
static gbs_status take_parameters(const reader *in)
{
    gbs_model *model = in->model;
    const size_t count = model->schema.count;
    const size_t pairs = json_array_size(in->quadratic);
    uint32_t(*ends)[2] = gbs_arena_alloc(&model->graph.arena, pairs, sizeof *ends);

    GBS_TRY(gbs_arena_status(&model->graph.arena));
    for (size_t at = 0; at < 2 * pairs; at++) {
        const json_t *end = json_array_get(in->ends[at % 2], at / 2);

        if (!json_is_integer(end) || (uint64_t)json_integer_value(end) >= count ||
            json_equal(end, json_array_get(in->ends[1 - at % 2], at / 2)))
            return refuse_entry(in, at % 2 ? "quadratic_tail" : "quadratic_head", at / 2,
                                "the place of another variable");
        ends[at / 2][at % 2] = (uint32_t)json_integer_value(end);
    }
    if (pairs > 0 && pairs < count * (count - 1) / 2)
        GBS_TRY(gbs_model_list_pairs(model, (const uint32_t(*)[2])ends, pairs));
    GBS_TRY(gbs_machine_build(model, &(gbs_model_config){0},
                              (gbs_laterals){true, .pairs = model->pairs}));

    for (size_t i = 0; i < count; i++)
        GBS_TRY(take_bias(in, "linear_biases", in->linear, i, &model->graph.parameters[i]));
    for (size_t at = 0; at < pairs; at++)
        GBS_TRY(take_bias(
            in, "quadratic_biases", in->quadratic, at,
            gbs_weight_at(&model->graph, (gbs_slot){0, ends[at][0]}, (gbs_slot){0, ends[at][1]})));
    return GBS_OK;
}

static bool says(const json_t *object, const char *key, const char *start)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text != NULL && strncmp(text, start, strlen(start)) == 0;
}

static gbs_status take_model(gbs_model *model, const char *origin, const json_t *json)
{
    const reader in = {
        origin,
        model,
        json_object_get(json, "variable_labels"),
        json_object_get(json, "linear_biases"),
        json_object_get(json, "quadratic_biases"),
        {json_object_get(json, "quadratic_head"), json_object_get(json, "quadratic_tail")}};
    const size_t pairs = json_array_size(in.quadratic);
    const char *fault = NULL;

    if (!says(json, "type", BQM))
        fault = "\"type\" is not " BQM;
    else if (!says(json_object_get(json, "version"), "bqm_schema", "3."))
        fault = "\"bqm_schema\" is not 3.0.0";
    else if (!says(json, "variable_type", "SPIN") && !says(json, "variable_type", "BINARY"))
        fault = "\"variable_type\" is neither SPIN nor BINARY";
    else if (json_array_size(in.labels) == 0 ||
             json_array_size(in.linear) != json_array_size(in.labels))
        fault = "\"linear_biases\" does not have a number for each of some \"variable_labels\"";
    else if (!json_is_array(in.quadratic) || json_array_size(in.ends[0]) != pairs ||
             json_array_size(in.ends[1]) != pairs)
        fault = "\"quadratic_biases\" is no list as long as its heads and tails";
    if (fault != NULL)
        return GBS_FAIL(GBS_ERROR_DATA, "%s: its %s; write it with dimod's to_serializable()",
                        origin, fault);

    GBS_TRY(take_columns(&in, says(json, "variable_type", "SPIN") ? &gbs_spin : &gbs_binary));
    return take_parameters(&in);
}

gbs_status gbs_dimod_read(gbs_model *model, gbs_input *input)
{
    const uint8_t *text = NULL;
    size_t length = 0;
    json_t *json = NULL;

    GBS_TRY(gbs_input_peek(input, GBS_LONGEST_JSON + 1, &text, &length));

    gbs_status status = gbs_json_parse_object((const char *)text, length, &json);

    if (status == GBS_ERROR_DATA)
        return GBS_FAIL(status, "%s: it %s; copy it again", gbs_input_origin(input),
                        gbs_last_error());
    if (status == GBS_OK)
        status = take_model(model, gbs_input_origin(input), json);
    json_decref(json);
    return status;
}

/* ---- Writing --------------------------------------------------------------------------------- */

/* A name that spells a whole number or a list becomes that again. */
static json_t *label_of(const gbs_model *model, size_t group, size_t unit)
{
    if (model->graph.groups[group].layer > 0)
        return json_pack("[sII]", "hidden", (json_int_t)model->graph.groups[group].layer,
                         (json_int_t)unit);

    const size_t index = model->schema.columns_of[group][unit];
    const char *name = model->schema.columns[index].name;
    json_t *spelt =
        name != NULL ? json_loads(name, JSON_DECODE_ANY, NULL) : json_integer((json_int_t)index);

    if (json_is_integer(spelt) || json_is_array(spelt))
        return spelt;
    json_decref(spelt);
    return json_string(name);
}

static int add_pairs(const gbs_graph *graph, const gbs_coupling *coupling, json_t *json)
{
    static const char *const keys[] = {"quadratic_head", "quadratic_tail"};
    const size_t groups[] = {coupling->lower, coupling->upper};
    int failed = 0;

    for (size_t number = 0; number < coupling->places; number++) {
        const gbs_weight_place place = coupling->ops->place(coupling, number);

        if (place.slots[0] >= coupling->ends[0].width ||
            place.slots[1] >= coupling->ends[1].width ||
            (coupling->holds_twice && place.slots[0] >= place.slots[1]))
            continue;
        failed |= json_array_append_new(json_object_get(json, "quadratic_biases"),
                                        json_real(0.0 - coupling->weights[place.at]));
        for (size_t end = 0; end < 2; end++)
            failed |= json_array_append_new(
                json_object_get(json, keys[end]),
                json_integer((json_int_t)gbs_graph_slots(graph, gbs_only(groups[end]) - 1) +
                             (json_int_t)place.slots[end]));
    }
    return failed;
}

static json_t *describe(const gbs_model *model)
{
    const gbs_graph *graph = &model->graph;
    json_t *json = json_pack(
        "{s:s, s:{s:s}, s:b, s:s, s:s, s:s, s:f, s:{}, s:[], s:[], s:[], s:[], s:[]}", "type", BQM,
        "version", "bqm_schema", "3.0.0", "use_bytes", false, "index_type", "int32", "bias_type",
        "float64", "variable_type", graph->groups->units.kind == &gbs_spin ? "SPIN" : "BINARY",
        "offset", 0.0, "info", "variable_labels", "linear_biases", "quadratic_biases",
        "quadratic_head", "quadratic_tail");
    int failed = 0;

    for (size_t group = 0; group < graph->group_count; group++) {
        for (size_t unit = 0; unit < graph->groups[group].units.count; unit++) {
            failed |= json_array_append_new(json_object_get(json, "variable_labels"),
                                            label_of(model, group, unit));
            failed |=
                json_array_append_new(json_object_get(json, "linear_biases"),
                                      json_real(0.0 - graph->groups[group].units.params[unit]));
        }
    }
    for (size_t i = 0; i < graph->coupling_count; i++)
        failed |= add_pairs(graph, &graph->couplings[i], json);
    failed |= json_object_update_new(
        json, json_pack("{s:I, s:I}", "num_variables",
                        (json_int_t)json_array_size(json_object_get(json, "linear_biases")),
                        "num_interactions",
                        (json_int_t)json_array_size(json_object_get(json, "quadratic_biases"))));
    return gbs_json_unless(failed, json);
}

gbs_status gbs_dimod_write(gbs_job *job)
{
    const gbs_graph *graph = &job->model->graph;
    const gbs_kind *kind = graph->groups->units.kind;
    bool suits = gbs_has_row_energy(job->model) && (kind == &gbs_binary || kind == &gbs_spin);

    for (size_t group = 0; group < graph->group_count; group++)
        suits &= graph->groups[group].units.kind == kind;
    if (!suits)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: dimod's format holds a machine whose units are all binary or all "
                        "spins; export this model to a folder",
                        job->sink->path);
    return gbs_write_json(describe(job->model), job->sink->path, job->ctx->force);
}
