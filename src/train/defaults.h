/* What "auto" comes to. docs/training.md states these rules for users. */
#ifndef GBS_TRAIN_DEFAULTS_H
#define GBS_TRAIN_DEFAULTS_H

#include "model/graph.h"
#include "train/lesson.h"

/* Refuses options that contradict each other, and a checkpoint that cannot be written. */
gbs_status gbs_check_training_options(const gbs_options *options);

double gbs_default_valid_fraction(size_t rows, const gbs_options *options);
size_t gbs_default_hidden(const gbs_schema *schema);

/* Settles every other option that was left to the library. */
gbs_status gbs_resolve_options(gbs_options *options, const gbs_graph *graph,
                               const gbs_lesson *lesson);

#endif
