/* A topic model's graph, its one stage, and its type. */
#include "models/topics/topics.h"

#include "couplings/dense.h"
#include "model/structure.h"
#include "models/shared/plan.h"
#include "train/stages/start.h"

/* Each number was chosen on validation rows. */
enum {
    USUAL_HIDDEN = 64,
    USUAL_UPDATES = 8000,
    FEWEST_UPDATES = 1000
};

#define RATE 0.002
#define L2_PRIOR 3.0
#define FIRST_WEIGHT 0.01F
#define TERM_PRIOR 0.5 /* the count that each word gets before any is seen */

/* The weights for which a run makes its usual updates. With more it makes fewer. */
#define USUAL_WEIGHTS 4e5

static gbs_status add_terms(gbs_model *model)
{
    return gbs_graph_add_units(&model->graph, 0, &gbs_poisson, gbs_term_count(model), 0);
}

static gbs_status connect(gbs_graph *graph)
{
    if (graph->group_count != 2 || graph->groups[GBS_TOPICS].units.kind != &gbs_binary)
        return gbs_senseless("its hidden layer");
    graph->retained = graph->visible;
    graph->marginalized = graph->hidden;
    GBS_TRY(gbs_graph_couple(graph, GBS_TERMS, GBS_TOPICS, &gbs_dense, NULL));
    return gbs_graph_lay_out(graph);
}

static gbs_status restore(gbs_model *model, const gbs_stored *stored)
{
    GBS_TRY(json_object_get(stored->visible, "words") != NULL
                ? gbs_vocabulary_from_json(&model->vocabulary, stored->visible)
                : gbs_schema_from_json(&model->schema, stored->visible));
    if (model->schema.group_count > 1 || gbs_has_context(&model->schema))
        return gbs_senseless("its schema");
    GBS_TRY(add_terms(model));
    GBS_TRY(gbs_restore_hidden(model, stored, 1, NULL));
    return connect(&model->graph);
}

/* ---- Training -------------------------------------------------------------------------------- */

static double count_tokens(const gbs_rows *rows)
{
    double tokens = 0;

    for (size_t i = 0; i < rows->count; i++)
        tokens += gbs_document_length(rows->entries, rows->numbers[i]);
    return tokens;
}

static gbs_status build(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    gbs_graph *graph = &trainer->model->graph;
    gbs_train_config *config = &trainer->config;
    const gbs_dataset *dataset = &trainer->dataset;

    GBS_TRY(add_terms(trainer->model));
    GBS_TRY(gbs_graph_add_units(graph, 1, &gbs_binary, config->model.hidden.of[0], 0));
    GBS_TRY(connect(graph));
    if (config->method != GBS_METHOD_AUTO && config->method != GBS_METHOD_PT)
        return GBS_FAIL(GBS_ERROR_USAGE, "--method: a topic model is trained by pt, with the "
                                         "documents' lengths for temperatures; drop the flag");

    *setup = (gbs_stage_setup){&gbs_topics_learner, &gbs_topics_metric};
    config->method = GBS_METHOD_PT;
    config->steps = (int64_t)gbs_count_or(config->steps, 1);
    config->epochs = (int64_t)gbs_count_or(
        config->epochs,
        (size_t)gbs_epochs_for(
            fmax(FEWEST_UPDATES, USUAL_UPDATES * fmin(1, USUAL_WEIGHTS / (double)graph->size)),
            dataset));
    config->optimizer.l2 =
        gbs_number_or(config->optimizer.l2, L2_PRIOR / count_tokens(&dataset->train));
    GBS_TRY(gbs_choose_uncentred_optimizer(config, RATE));
    config->optimizer.centering = GBS_CENTERING_ON;
    return GBS_OK;
}

/* The base is the unigram. */
static gbs_status start(const gbs_trainer *trainer, gbs_arena *scratch)
{
    const gbs_graph *graph = &trainer->model->graph;
    const gbs_rows *rows = &trainer->dataset.train;
    const gbs_entries *counts = rows->entries;
    const size_t terms = graph->groups[GBS_TERMS].units.count;
    const double total = count_tokens(rows) + TERM_PRIOR * (double)terms;
    double *sums = gbs_arena_alloc(scratch, terms, sizeof *sums);

    GBS_TRY(gbs_arena_status(scratch));
    for (const uint32_t *row = rows->numbers; row < rows->numbers + rows->count; row++)
        for (size_t at = counts->starts[*row]; at < counts->starts[*row + 1]; at++)
            sums[counts->columns[at]] += counts->values[at];
    for (size_t term = 0; term < terms; term++)
        graph->base[term] = (float)log((sums[term] + TERM_PRIOR) / total);
    gbs_start_parameters(graph, &trainer->ctx, &(gbs_optimizer_config){0},
                         (gbs_first_weights){FIRST_WEIGHT});
    return GBS_OK;
}

static gbs_status open_dataset(gbs_trainer *trainer, const gbs_table *data)
{
    gbs_dataset *dataset = &trainer->dataset;
    gbs_model *model = trainer->model;
    const gbs_context *ctx = &trainer->ctx;
    const gbs_table *valid = NULL;
    gbs_documents documents;

    GBS_TRY(gbs_choose_terms(model, data, ctx, &trainer->reading));
    GBS_TRY(gbs_read_documents(&dataset->arena, model, data, ctx, &trainer->reading, &documents));
    dataset->entries = documents.counts;
    dataset->noun = "documents";
    if (gbs_entry_count(&dataset->entries) == 0)
        return GBS_FAIL(GBS_ERROR_DATA, "%s: every count is zero; check the step that wrote it",
                        data->origin);
    if (gbs_is_given(trainer->asked.valid)) {
        GBS_TRY(gbs_dataset_read_valid(dataset, gbs_has_words(model) ? NULL : &model->schema, ctx,
                                       &trainer->reading, &trainer->asked, &valid));
        GBS_TRY(
            gbs_read_documents(&dataset->arena, model, valid, ctx, &trainer->reading, &documents));
        dataset->valid_entries = documents.counts;
        if (gbs_entry_count(&documents.counts) == 0)
            return GBS_FAIL(GBS_ERROR_DATA,
                            "%s: no word of it is in the training data; check the file of --valid",
                            valid->origin);
    }
    GBS_TRY(gbs_dataset_open_entries(dataset, ctx, &trainer->asked));

    const size_t empty =
        dataset->entries.rows - dataset->train.count - (valid != NULL ? 0 : dataset->valid.count);

    if (empty > 0)
        gbs_notice(ctx, "%s: passed over %zu empty document%s", data->origin, empty,
                   gbs_plural(empty));
    return GBS_OK;
}

static gbs_status usual_size(const gbs_trainer *trainer, size_t *size)
{
    *size = gbs_min(USUAL_HIDDEN, gbs_term_count(trainer->model));
    return GBS_OK;
}

static gbs_status plan(gbs_trainer *trainer, const gbs_table *data)
{
    static const gbs_stage stage = {build, start};

    return gbs_follow_plan(trainer, data,
                           &(gbs_plan){&stage, .usual_size = usual_size, .open = open_dataset});
}

const gbs_model_type gbs_topics_type = {
    "topics",
    GBS_ON_DOCUMENTS | GBS_ON_METHOD,
    .has_likelihood = true,
    .may_read_text = true,
    .is_special = true,
    .has_arrays = true,
    .no_chains = "a topic model has another distribution for each length",
    .refusal = "a topic model reads documents; use eval, score, transform or report",
    .restore = restore,
    .plan = plan,
    .evaluate = gbs_evaluate_documents,
    .score = gbs_score_documents,
    .transform = gbs_describe_documents,
    .page = &gbs_topics_page,
};
