/* Inference on one row: what its missing cells, and the hidden units, are given the rest.
 *
 * Chains are annealed from the independent model, or the mixture, with the row's cells clamped.
 * Their importance weights then give each explanation of the row its share, even where Gibbs
 * sampling could not pass from one to another. */
#ifndef GBS_SAMPLE_ANNEALING_INFER_H
#define GBS_SAMPLE_ANNEALING_INFER_H

#include "device/map_rows.h"
#include "sample/annealing/anneal.h"
#include "sample/transitions/belief.h"

/* Enough for the shares of a row's explanations to some five percent. */
enum {
    GBS_INFERENCE_CHAINS = 16,
    GBS_INFERENCE_STEPS = 32,
    GBS_INFERENCE_ROWS = 8 /* in a chunk of a row map that infers each */
};

/* One thread's scratch space. */
typedef struct gbs_inference {
    gbs_batch chains;
    size_t steps;
    gbs_annealer annealer;
    gbs_jumps jumps;
    double *log_weights;
    float *weights;                   /* which add up to one */
    gbs_values means[GBS_MAX_GROUPS]; /* of each chain */
    float *average;                   /* of each slot, laid out like the graph's biases */
    gbs_batch candidates;             /* of one row's classes */
    gbs_values codes[GBS_MAX_GROUPS]; /* the hidden means of a chunk's rows */

    /* NULL, or a belief network whose first level the chains are of, and its own chains. */
    const gbs_graph *stack;
    gbs_belief *belief;
} gbs_inference;

/* Scratch for each of the context's threads, or NULL if the arena has failed. */
gbs_inference *gbs_inference_alloc(gbs_arena *arena, const gbs_graph *graph, size_t chains,
                                   size_t steps, bool greys, const gbs_context *ctx);

/* The same for the first level of a stack. If that has further levels, gbs_infer_average() goes on
 * through them all. */
gbs_inference *gbs_inference_alloc_under(gbs_arena *arena, const gbs_graph *stack, size_t chains,
                                         size_t steps, bool greys, const gbs_context *ctx);

/* Anneals the chains under one row of a batch, and estimates the log of the sum over its missing
 * cells and the hidden units: the row's unnormalised log-probability. */
gbs_estimate gbs_infer(gbs_inference *scratch, const gbs_batch *rows, size_t row, gbs_rng_key rng);

/* Runs the chains on for as many steps again, and fills `average` with their weighted conditional
 * means. Those of clamped units mean nothing. */
void gbs_infer_average(gbs_inference *scratch, gbs_rng_key rng);

/* From `average`: a unit's mean if it is a number, and otherwise its most probable value. */
double gbs_infer_best(const gbs_inference *scratch, size_t group, size_t unit);

/* Scratch space with `codes`, for a row map whose chunks it also sizes. */
gbs_inference *gbs_inference_for_means(gbs_arena *arena, gbs_row_map *map, const gbs_context *ctx);

/* Fills `codes`: from the row map's own means for complete rows, and by inference for the others.
 */
void gbs_infer_hidden_means(gbs_inference *scratch, const gbs_chunk *chunk);

/* One of the chains, drawn by weight. */
size_t gbs_infer_pick(const gbs_inference *scratch, gbs_rng_key rng);

#endif
