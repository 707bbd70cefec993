/* The context's input to the hidden units serves as their bias, under each word's own input. */
#include "models/words/next_word.h"

#include <math.h>
#include <string.h>

#include "base/run/parallel.h"
#include "couplings/dense.h"
#include "device/classes.h"

enum {
    RUN = 256 /* words whose inputs stay in cache while the contexts pass over them */
};

static void find_endings(const gbs_predictor *predictor, const gbs_coupling *coupling)
{
    const gbs_tile vectors = gbs_embedding_vectors(coupling);
    const size_t last = coupling->ends[0].stride - vectors.stride;

    for (size_t column = 0; column < coupling->ends[1].stride; column += GBS_PANEL) {
        const gbs_tile panel = gbs_panel_at(gbs_dense_panels(coupling, GBS_UP), last, column);
        gbs_tile out = gbs_tile_of(predictor->endings);

        out.data += column;
        out.width = panel.width;
        gbs_cpu()->multiply(out, false, (gbs_factor){vectors.data, vectors.stride, 1}, panel,
                            (gbs_ahead){0});
    }
}

gbs_status gbs_predictor_alloc(gbs_predictor *predictor, gbs_arena *arena, const gbs_graph *graph,
                               const gbs_context *ctx)
{
    const size_t workers = gbs_thread_count(ctx);
    const gbs_coupling *coupling = graph->couplings;

    *predictor = (gbs_predictor){graph, gbs_embedding_vectors(coupling).rows};
    predictor->scratches = gbs_arena_alloc(arena, workers, sizeof *predictor->scratches);
    predictor->endings = gbs_values_alloc(arena, GBS_REALS, predictor->words,
                                          graph->groups[coupling->upper].units.width);
    for (size_t worker = 0; worker < workers && !arena->failed; worker++) {
        predictor->scratches[worker].windows = gbs_batch_alloc(arena, graph, GBS_CONTEXTS, false);
        predictor->scratches[worker].logs =
            gbs_arena_alloc(arena, GBS_CONTEXTS * predictor->words, sizeof(double));
    }
    GBS_TRY(gbs_arena_status(arena));
    find_endings(predictor, coupling);
    return GBS_OK;
}

void gbs_set_window(const gbs_batch *batch, size_t row, const uint32_t *words)
{
    const gbs_units *units = &batch->graph->groups[0].units;

    for (size_t position = 0; position < units->count; position++)
        gbs_units_set(units, batch->groups[0].values, row, position, words[position]);
}

void gbs_load_window(const gbs_batch *batch, size_t row, const gbs_windows *windows,
                     size_t position)
{
    uint32_t words[GBS_WIDEST_WINDOW];

    gbs_windows_read(windows, position, words);
    gbs_set_window(batch, row, words);
}

/* Leaves the hidden biases, plus what the words before the last give, in the hidden inputs. */
static void compute_context_inputs(const gbs_batch *windows)
{
    const gbs_coupling *coupling = windows->graph->couplings;
    const gbs_units *hidden = &windows->graph->groups[coupling->upper].units;
    const gbs_state *words = &windows->groups[0];
    const size_t width = gbs_embedding_vectors(coupling).stride;

    coupling->ops->feed(coupling, words->values, words->fed);
    for (size_t row = 0; row < windows->rows; row++)
        memset(gbs_reals_of(words->fed, row) + words->fed.count - width, 0, width * sizeof(float));
    gbs_batch_add_input(windows, coupling, GBS_UP, 0, coupling->upper, false);
    for (size_t row = 0; row < windows->rows; row++)
        gbs_cpu()->add_row(gbs_reals_of(windows->groups[coupling->upper].input, row), 1,
                           hidden->params, hidden->width);
}

void gbs_predict_words(const gbs_predictor *predictor, const gbs_context_scratch *scratch,
                       size_t count)
{
    const gbs_graph *graph = predictor->graph;
    const size_t hidden = graph->couplings->upper;
    const float *biases = gbs_last_biases(graph);
    gbs_batch windows;

    gbs_batch_slice(&windows, &scratch->windows, (gbs_range){0, count});
    compute_context_inputs(&windows);
    for (gbs_range run = {0}; run.first < predictor->words; run.first += RUN) {
        run.count = gbs_min(RUN, predictor->words - run.first);
        for (size_t row = 0; row < count; row++) {
            const gbs_fields fields = {gbs_reals_of(windows.groups[hidden].input, row),
                                       gbs_tile_of(gbs_values_slice(predictor->endings, run)), 1};
            double *logs = scratch->logs + row * predictor->words + run.first;

            for (size_t i = 0; i < run.count; i++)
                logs[i] = biases[run.first + i];
            gbs_units_add_log_normaliser(&graph->groups[hidden].units, &fields, logs);
        }
    }
    for (size_t row = 0; row < count; row++) {
        scratch->logs[row * predictor->words + GBS_SENTENCE_START] = -INFINITY;
        gbs_normalise_logs(scratch->logs + row * predictor->words, predictor->words);
    }
}

typedef struct scoring {
    gbs_predictor predictor;
    const gbs_windows *windows;
    const uint32_t *positions;
    gbs_token_scores *scores;
} scoring;

static size_t position_at(const scoring *job, size_t at)
{
    return job->positions != NULL ? job->positions[at] : at;
}

static void score_chunk(void *context, gbs_range tokens, size_t worker)
{
    const scoring *job = context;
    const gbs_context_scratch *scratch = &job->predictor.scratches[worker];

    for (size_t row = 0; row < tokens.count; row++)
        gbs_load_window(&scratch->windows, row, job->windows, position_at(job, tokens.first + row));
    gbs_predict_words(&job->predictor, scratch, tokens.count);
    for (size_t row = 0; row < tokens.count; row++) {
        const uint32_t word = job->windows->stream[position_at(job, tokens.first + row)];

        job->scores->model[tokens.first + row] = scratch->logs[row * job->predictor.words + word];
        job->scores->unigram[tokens.first + row] = gbs_last_biases(job->predictor.graph)[word];
    }
}

gbs_status gbs_score_tokens(gbs_arena *arena, const gbs_graph *graph, const gbs_windows *windows,
                            const uint32_t *positions, size_t count, const gbs_context *ctx,
                            gbs_token_scores *scores)
{
    scoring job = {.windows = windows, positions, scores};

    scores->model = gbs_arena_alloc(arena, count, sizeof(double));
    scores->unigram = gbs_arena_alloc(arena, count, sizeof(double));
    GBS_TRY(gbs_predictor_alloc(&job.predictor, arena, graph, ctx));
    return gbs_run_chunks(
        ctx, (gbs_chunked_work){score_chunk, &job, count, GBS_CONTEXTS, "scoring", "tokens"});
}
