/* The replicated softmax (Salakhutdinov and Hinton 2009): an RBM over a document's counts n, whose
 * total D is its context. log P(the words, in one order) = n . b + sum softplus(W n + D c) - log
 * Z(D).
 *
 * With the words summed out, the hidden units have P(h) = exp(D f(h)) / Z(D), where their *merit*
 * is f(h) = c . h + log sum exp(b + W' h). So a length is an inverse temperature. The graph's
 * visible group holds a document's frequencies n / D, and everything else goes by that. */
#ifndef GBS_MODELS_TOPICS_TOPICS_H
#define GBS_MODELS_TOPICS_TOPICS_H

#include "model/job.h"
#include "train/monitor/monitor.h"

enum {
    GBS_TERMS, /* the groups */
    GBS_TOPICS
};

enum {
    GBS_FEW_TOPICS = 10 /* whose states chains all visit, and checks enumerate */
};

extern const gbs_model_type gbs_topics_type;
extern const gbs_learner_ops gbs_topics_learner;
extern const gbs_metric gbs_topics_metric;
extern const struct gbs_page_ops gbs_topics_page;

/* ---- Documents ------------------------------------------------------------------------------- */

/* Gives a new model the vocabulary of a text, or the columns of a matrix. */
gbs_status gbs_choose_terms(gbs_model *model, const gbs_table *data, const gbs_context *ctx,
                            const gbs_data_config *reading);

static inline size_t gbs_term_count(const gbs_model *model)
{
    return gbs_has_words(model) ? model->vocabulary.words.count - GBS_FIRST_WORD
                                : model->schema.unit_count;
}

const char *gbs_term_name(const gbs_model *model, size_t term, char text[GBS_NUMBER_SIZE]);

typedef struct gbs_documents {
    gbs_entries counts;
    size_t unknown; /* words that the vocabulary lacks, and that are left out */
} gbs_documents;

gbs_status gbs_read_documents(gbs_arena *arena, const gbs_model *model, const gbs_table *data,
                              const gbs_context *ctx, const gbs_data_config *reading,
                              gbs_documents *documents);

double gbs_document_length(const gbs_entries *counts, size_t row);

/* Loads some documents into a batch that holds means. The hidden input becomes W n + D c, and the
 * hidden values its sigmoid. */
void gbs_load_documents(const gbs_batch *batch, const gbs_entries *counts, const uint32_t *rows);

/* ---- Chains ---------------------------------------------------------------------------------- */

/* Chains over the hidden units alone. Their visible values are the words' probabilities. */
typedef struct gbs_topic_chains {
    gbs_batch batch;
    double *merits, *lengths;
    gbs_values factors;  /* exp(W), a row for each unit, and then exp(-W) */
    gbs_values uniforms; /* scratch */
} gbs_topic_chains;

gbs_topic_chains gbs_topic_chains_alloc(gbs_arena *arena, const gbs_graph *graph, size_t count);

/* Brings the factors up to date with the weights. */
void gbs_topic_chains_follow(const gbs_topic_chains *chains);

/* Finds every chain's probabilities and merit afresh, and then makes some Gibbs sweeps. */
void gbs_topic_chains_run(const gbs_topic_chains *chains, size_t sweeps, gbs_rng_key rng);

/* Sets a chain to the hidden state that is most probable in a row of loaded documents. */
void gbs_topic_chain_start_at(const gbs_topic_chains *chains, size_t chain,
                              const gbs_batch *documents, size_t row);

/* ---- Echoes ---------------------------------------------------------------------------------- */

/* A word's *echo* is the hidden state that a document of that word alone would have. Where the
 * word's weights add up to much, that state makes the word likely enough to sustain it: a peak of
 * merit that no real document is near, and that chains do not find. This is the logarithm of the
 * word's own term in that state's exp(merit). */
double gbs_echo_merit(const gbs_graph *graph, size_t term);

/* Shrinks the word's weights until that is about `most`. */
void gbs_damp_echo(const gbs_graph *graph, size_t term, double most);

void gbs_topic_chain_start_at_echo(const gbs_topic_chains *chains, size_t chain, size_t term);

/* ---- log Z ----------------------------------------------------------------------------------- */

typedef struct gbs_length_effort {
    size_t chains, steps; /* no steps for enumeration */
    size_t rounds;        /* of climbs, at least three */
    bool goes_back;
} gbs_length_effort;

/* For each of some documents: log Z at its length, and the same by annealing back, if asked. */
gbs_status gbs_topics_log_z(gbs_arena *arena, const gbs_graph *graph, const gbs_rows *rows,
                            gbs_length_effort effort, const gbs_context *ctx, double *log_z,
                            double *reverse);

gbs_status gbs_evaluate_documents(gbs_job *job);
gbs_status gbs_score_documents(gbs_job *job);
gbs_status gbs_describe_documents(gbs_job *call);

#endif
