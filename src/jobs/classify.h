/* The jobs of any model that has a label. */
#ifndef GBS_CLASSIFY_H
#define GBS_CLASSIFY_H

#include "jobs/opened.h"

/* Adds the accuracy, the log loss and the confusion matrix of the labelled rows to the report. */
gbs_status gbs_judge_labels(gbs_opened *job);

gbs_status gbs_predict_labels(const gbs_model *model, const gbs_table *data,
                              const gbs_options *options, gbs_table **answers, gbs_report **report);

#endif
