/* Means under a fully visible machine: over all its states, or over samples. */
#ifndef GBS_EVAL_STATES_H
#define GBS_EVAL_STATES_H

#include "eval/letters.h"
#include "sample/samplers/sampler.h"

typedef struct gbs_states_walk {
    const gbs_graph *graph;
    size_t samples; /* or 0 to enumerate, */
    double log_z;   /* which needs this */

    /* Takes one state. The chances of all add up to one. */
    void (*visit)(void *context, const gbs_batch *batch, size_t row, double log_weight,
                  double chance);
    void *context;
    double budget; /* for the samples' first block */
} gbs_states_walk;

/* `*mixed` says whether the samples can be trusted. */
gbs_status gbs_walk_states(gbs_arena *arena, const gbs_states_walk *walk, const gbs_context *ctx,
                           bool *mixed);

/* Adds the entropy to the report of its likelihood. */
gbs_status gbs_report_entropy(gbs_arena *arena, const gbs_graph *graph, const gbs_letters *data,
                              const gbs_context *ctx, json_t *report);

#endif
