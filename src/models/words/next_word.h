/* P(next word | the words before), from the window's free energy with each word at its end. */
#ifndef GBS_MODELS_WORDS_NEXT_WORD_H
#define GBS_MODELS_WORDS_NEXT_WORD_H

#include "couplings/embedding.h"
#include "data/text/windows.h"
#include "device/batch.h"

enum {
    GBS_CONTEXTS = 16 /* that share each pass over the vocabulary */
};

/* One thread's scratch space. */
typedef struct gbs_context_scratch {
    gbs_batch windows; /* GBS_CONTEXTS rows, whose last words do not matter */
    double *logs;      /* GBS_CONTEXTS x the vocabulary */
} gbs_context_scratch;

typedef struct gbs_predictor {
    const gbs_graph *graph;
    size_t words;
    gbs_values endings; /* what each word gives the hidden units from the last position */
    gbs_context_scratch *scratches; /* one a worker */
} gbs_predictor;

gbs_status gbs_predictor_alloc(gbs_predictor *predictor, gbs_arena *arena, const gbs_graph *graph,
                               const gbs_context *ctx);

/* The logarithms of the unigram at the last position. */
static inline const float *gbs_last_biases(const gbs_graph *graph)
{
    const gbs_units *words = &graph->groups[0].units;

    return words->params + words->first_slot[words->count - 1];
}

/* Puts a window of words, or the one that ends at a position, into a row of a batch. */
void gbs_set_window(const gbs_batch *batch, size_t row, const uint32_t *words);
void gbs_load_window(const gbs_batch *batch, size_t row, const gbs_windows *windows,
                     size_t position);

/* Fills scratch->logs with every word's log-probability after each of the first `count` windows. */
void gbs_predict_words(const gbs_predictor *predictor, const gbs_context_scratch *scratch,
                       size_t count);

/* The log-probability of the token at each of some positions (NULL for the first `count`), under
 * the model and under its unigram. */
typedef struct gbs_token_scores {
    double *model, *unigram;
} gbs_token_scores;

gbs_status gbs_score_tokens(gbs_arena *arena, const gbs_graph *graph, const gbs_windows *windows,
                            const uint32_t *positions, size_t count, const gbs_context *ctx,
                            gbs_token_scores *scores);

#endif
