/* Jobs that any type can take as they are, given its operations on rows. */
#ifndef GBS_MODELS_SHARED_JOBS_H
#define GBS_MODELS_SHARED_JOBS_H

#include "model/job.h"

gbs_status gbs_score_table(gbs_job *job);
gbs_status gbs_transform_rows(gbs_job *job);
gbs_status gbs_predict_labels(gbs_job *job);

/* For a type whose only score is the log-likelihood: refuses the other options of `score`, and
 * makes the answer. The rows have the data's names if they are as many. */
gbs_status gbs_check_plain_score(const gbs_job *job);
gbs_status gbs_write_scores(const gbs_table *data, const double *scores, size_t rows,
                            gbs_table **table);

/* Adds the accuracy, the log loss and the confusion matrix of an open job's labelled rows. */
gbs_status gbs_judge_labels(gbs_job *job);

/* For `hidden_means`: its arguments, and how a chunk's means, which come by group, get there. */
typedef struct gbs_layer_means {
    size_t layer;
    float *means;
} gbs_layer_means;

void gbs_write_means(const gbs_layer_means *out, const gbs_chunk *chunk, const gbs_values *means);

#endif
