/* Where training starts: the independent model of the data, and small random weights. */
#ifndef GBS_TRAIN_START_H
#define GBS_TRAIN_START_H

#include "model/graph.h"
#include "train/lesson.h"

/* Sets the graph's base and its parameters. */
gbs_status gbs_start_graph(const gbs_graph *graph, const gbs_lesson *lesson, uint64_t seed);

#endif
