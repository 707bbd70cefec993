/* A word model's graph, its one stage, and its type. */
#include "models/words/words.h"

#include <math.h>

#include "model/structure.h"
#include "models/shared/plan.h"
#include "train/stages/start.h"

/* Each number was chosen on validation rows. */
enum {
    USUAL_HIDDEN = 256,
    USUAL_EPOCHS = 10,
    CONDITIONAL_EPOCHS = 5, /* more suit the text's own windows, and later text less */
    MIN_UPDATES = 2000,
    MIN_TOKENS = 64 /* of a check */
};

#define RATE 0.006
#define L2_PRIOR 3.0
#define DROPOUT 0.2

/* A word's weights are products of two numbers, and neither grows while the other is near zero. */
#define FIRST_FACTOR 0.1F

/* The count that each word gets at each position before any is seen. */
#define WORD_PRIOR 0.2
#define NEVER (-60.0F) /* the log-probability of what cannot happen */

gbs_status gbs_add_words(gbs_model *model, size_t window, size_t width)
{
    GBS_TRY(gbs_graph_add_units(&model->graph, 0, &gbs_categorical, window,
                                model->vocabulary.words.count));
    model->graph.groups[0].fan_in = window * gbs_padded(width);
    return GBS_OK;
}

/* The words keep their unigram for biases. */
gbs_status gbs_words_connect(gbs_graph *graph, size_t width)
{
    const gbs_units *words = &graph->groups[0].units;

    if (graph->group_count != 2)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--hidden-kind: a word model's hidden units are all of one kind; name one");

    graph->retained = graph->visible;
    graph->marginalized = graph->learnt = graph->hidden;
    GBS_TRY(gbs_graph_couple(graph, 0, 1, &gbs_embedding,
                             &(gbs_embedding_layout){words->count, words->levels[0], width}));
    return gbs_graph_lay_out(graph);
}

static int describe(const gbs_model *model, json_t *structure)
{
    return json_object_set_new(
        structure, "embedding",
        json_integer((json_int_t)gbs_embedding_vectors(model->graph.couplings).width));
}

static gbs_status restore(gbs_model *model, const gbs_stored *stored)
{
    const json_int_t window =
        json_integer_value(json_object_get(json_array_get(stored->layers, 0), "units"));
    const json_int_t width = json_integer_value(json_object_get(stored->structure, "embedding"));

    GBS_TRY(gbs_vocabulary_from_json(&model->vocabulary, stored->visible));
    if (window < 2 || window > GBS_WIDEST_WINDOW || width < 1 || (size_t)width > stored->numbers)
        return gbs_senseless("its window");

    GBS_TRY(gbs_add_words(model, (size_t)window, (size_t)width));
    GBS_TRY(gbs_restore_hidden(model, stored, 1, NULL));
    return gbs_words_connect(&model->graph, (size_t)width);
}

/* ---- Training -------------------------------------------------------------------------------- */

/* Each token costs a pass over the vocabulary, of some ten operations a block. */
static size_t plan_perplexity(gbs_eval_set *eval_set, double budget)
{
    const gbs_coupling *coupling = eval_set->model->graph.couplings;

    return gbs_max(MIN_TOKENS, (size_t)(budget / (10.0 / GBS_BLOCK *
                                                  (double)gbs_embedding_vectors(coupling).rows *
                                                  (double)coupling->ends[1].stride)));
}

static gbs_status measure_perplexity(gbs_arena *arena, const gbs_eval_set *eval_set,
                                     const gbs_context *ctx, gbs_check *check)
{
    const gbs_rows *rows = &eval_set->rows;
    gbs_token_scores scores;

    GBS_TRY(gbs_score_tokens(arena, &eval_set->model->graph, rows->windows, rows->numbers,
                             rows->count, ctx, &scores));

    /* Two checks share most of their sampling error. */
    const gbs_estimate mean = gbs_mean_of(scores.model, NULL, rows->count);

    check->value = exp(-mean.value);
    check->error = 0.2 * check->value * mean.error;
    check->baseline = exp(-gbs_mean_of(scores.unigram, NULL, rows->count).value);
    return GBS_OK;
}

static const gbs_metric perplexity = {
    "perplexity", "unigram_perplexity", "perplexity",      "the unigram",
    -1,           plan_perplexity,      measure_perplexity};

/* The flags of its chains ask for cd, and a checkpoint goes on as it began. */
static gbs_status choose_method(gbs_trainer *trainer)
{
    gbs_train_config *config = &trainer->config;
    const bool is_plain = trainer->model->graph.groups[1].units.kind->param_count == 1;
    bool wants_chains = !is_plain || config->steps != GBS_AUTO ||
                        config->word_sampler != GBS_WORD_SAMPLER_MH ||
                        config->mh_steps != GBS_USUAL_MH_STEPS;

    if (config->method == GBS_METHOD_AUTO && config->resume && gbs_has_checkpoint(config)) {
        json_t *kept = NULL;

        GBS_TRY(gbs_kept_options(config->checkpoint, &kept));

        const char *method = json_string_value(json_object_get(kept, "method"));

        wants_chains |= method != NULL && strcmp(method, "cd") == 0;
        json_decref(kept);
    }
    if (config->method == GBS_METHOD_AUTO)
        config->method = wants_chains ? GBS_METHOD_CD : GBS_METHOD_NEXT_WORD;
    if (config->method == GBS_METHOD_CD || (config->method == GBS_METHOD_NEXT_WORD && is_plain))
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "--method: a word model is trained by cd, or with hidden units "
                    "that have only a bias by conditional; drop the flag");
}

static gbs_status build(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    gbs_graph *graph = &trainer->model->graph;
    gbs_train_config *config = &trainer->config;
    const size_t width = (size_t)config->model.embedding;

    GBS_TRY(gbs_add_words(trainer->model, (size_t)config->model.window, width));
    GBS_TRY(gbs_graph_add_layer(graph, config->model.hidden.of[0], &config->model));
    GBS_TRY(gbs_words_connect(graph, width));
    GBS_TRY(choose_method(trainer));

    const bool is_conditional = config->method == GBS_METHOD_NEXT_WORD;

    *setup = (gbs_stage_setup){is_conditional ? &gbs_word_softmax : &gbs_word_cd, &perplexity};
    config->dropout = gbs_number_or(config->dropout, is_conditional ? DROPOUT : 0);
    config->steps = (int64_t)gbs_count_or(config->steps, 1);
    config->epochs = (int64_t)gbs_count_or(
        config->epochs, gbs_max(is_conditional ? CONDITIONAL_EPOCHS : USUAL_EPOCHS,
                                (size_t)gbs_epochs_for(MIN_UPDATES, &trainer->dataset)));
    config->optimizer.l2 =
        gbs_number_or(config->optimizer.l2, L2_PRIOR / trainer->dataset.effective_rows);
    return gbs_choose_uncentred_optimizer(config, RATE);
}

/* Each position's biases are the logarithms of its own unigram. */
static gbs_status fit_unigrams(gbs_arena *arena, const gbs_graph *graph, const gbs_rows *rows)
{
    const gbs_units units = gbs_graph_units(graph, 0, graph->base);
    const double total = (double)rows->count + WORD_PRIOR * units.levels[0];
    double *counts = gbs_arena_alloc(arena, units.width, sizeof *counts);
    uint32_t words[GBS_WIDEST_WINDOW];

    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < rows->count; i++) {
        gbs_windows_read(rows->windows, rows->numbers[i], words);
        for (size_t position = 0; position < units.count; position++) {
            const double unknown = rows->windows->prob_unknown[words[position]];

            counts[units.first_slot[position] + words[position]] += 1 - unknown;
            counts[units.first_slot[position] + GBS_UNKNOWN_WORD] += unknown;
        }
    }
    for (size_t slot = 0; slot < units.width; slot++)
        units.params[slot] = (float)log((counts[slot] + WORD_PRIOR) / (total - WORD_PRIOR));

    for (size_t position = 0; position < units.count; position++)
        units.params[units.first_slot[position] +
                     (position + 1 < units.count ? GBS_SENTENCE_END : GBS_SENTENCE_START)] = NEVER;
    return GBS_OK;
}

static gbs_status start(const gbs_trainer *trainer, gbs_arena *scratch)
{
    GBS_TRY(fit_unigrams(scratch, &trainer->model->graph, &trainer->dataset.train));
    gbs_start_parameters(&trainer->model->graph, &trainer->ctx, &trainer->config.optimizer,
                         (gbs_first_weights){FIRST_FACTOR});
    return GBS_OK;
}

static gbs_status plan(gbs_trainer *trainer, const gbs_table *data)
{
    static const gbs_stage stage = {build, start};

    return gbs_follow_plan(trainer, data, &(gbs_plan){&stage, .hidden = USUAL_HIDDEN});
}

const gbs_model_type gbs_words_type = {
    "words",
    GBS_ON_WORDS | GBS_ON_HIDDEN_KINDS | GBS_ON_METHOD,
    .reads_text = true,
    .has_likelihood = true,
    .no_chains = "a word model draws each word exactly",
    .no_estimator = "a word model's likelihood is always exact",
    .refusal =
        "a word model reads sentences, and not tables of cells; use score, predict or sample",
    .describe = describe,
    .restore = restore,
    .plan = plan,
    .evaluate = gbs_evaluate_sentences,
    .score = gbs_score_sentences,
    .transform = gbs_describe_sentences,
    .predict = gbs_predict_next,
    .sample = gbs_sample_sentences,
    .page = &gbs_words_page,
};
