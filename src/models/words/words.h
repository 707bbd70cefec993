/* The word model (Dahl, Adams and Larochelle 2012): an RBM over windows of words, which act through
 * one table of vectors. */
#ifndef GBS_MODELS_WORDS_WORDS_H
#define GBS_MODELS_WORDS_WORDS_H

#include "model/job.h"
#include "models/words/next_word.h"
#include "train/learners/learner.h"

extern const gbs_model_type gbs_words_type;

/* The first and the last step of its graph, between which comes one hidden layer. */
gbs_status gbs_add_words(gbs_model *model, size_t window, size_t width);
gbs_status gbs_words_connect(gbs_graph *graph, size_t width);

extern const gbs_learner_ops gbs_word_cd, gbs_word_softmax;
extern const struct gbs_page_ops gbs_words_page;

/* Opens the job's data as its windows, or its prompt if it has no data. */
gbs_status gbs_open_sentences(gbs_job *job);

gbs_status gbs_evaluate_sentences(gbs_job *job);
gbs_status gbs_score_sentences(gbs_job *job);
gbs_status gbs_describe_sentences(gbs_job *job);
gbs_status gbs_predict_next(gbs_job *job);
gbs_status gbs_sample_sentences(gbs_job *job);
gbs_status gbs_list_neighbors(gbs_job *job);

#endif
