/* Annealed importance sampling (Neal 2001), along P_beta(x), which is in proportion to
 *
 *     base(x)^(1 - beta) P(x)^beta                     with one side summed out, or
 *     sum over z of pi_z Q_z(x)^(1 - beta) P(x)^beta   where the graph has a mixture.
 *
 * On the second path each mode has chains of its own all the way, and their weights say how much
 * of the model it holds. */
#ifndef GBS_SAMPLE_ANNEALING_ANNEAL_H
#define GBS_SAMPLE_ANNEALING_ANNEAL_H

#include "sample/transitions/sweep.h"

/* A walk along the path, in `length` equal steps. */
typedef struct gbs_path {
    size_t length;
    bool reversed; /* from the graph down */
} gbs_path;

/* One thread's scratch space for annealing. */
typedef struct gbs_annealer {
    float *params; /* at the present temperature, for each component */
    double *log_weights, *base_weights;
    gbs_by_component *scores;
    uint8_t *components;
} gbs_annealer;

gbs_annealer gbs_annealer_alloc(gbs_arena *arena, const gbs_graph *graph, size_t rows);

/* Draws the unclamped retained units from the start of the path, at rng.tick, and computes the
 * inputs. The chains must all have the same clamps. Returns the start's log Z under those. */
double gbs_start_annealing(const gbs_batch *chains, gbs_rng_key rng);

/* The start's log Z under the clamps of a batch's first row. */
double gbs_start_log_z(const gbs_batch *chains);

/* Takes some steps. Over a whole path, each chain's `log_ratios` gains an estimate of
 * log(Z / Z of the start). */
void gbs_anneal(const gbs_batch *batch, gbs_path path, gbs_rng_key rng, gbs_range steps,
                gbs_annealer scratch, double *log_ratios);

/* A whole path for many chains, shared among threads. A chain's place in `log_ratios` is its number
 * among them all. */
gbs_status gbs_anneal_all(gbs_arena *arena, const gbs_batch *chains, gbs_path path, gbs_rng_key rng,
                          const char *task, const gbs_context *ctx, double *log_ratios);

/* Draws the missing cells and the latent units of loaded rows given their cells, by some sweeps
 * from the start of the path. A batch with either must clamp. It is left with its inputs right, and
 * with nothing clamped.
 */
void gbs_complete_rows(gbs_batch *rows, gbs_rng_key rng);

#endif
