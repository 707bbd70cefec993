/* Gibbs sweeps (Bengio 2009, equation 36), at one temperature or along the annealing path. */
#ifndef GBS_SAMPLE_SWEEP_H
#define GBS_SAMPLE_SWEEP_H

#include "model/batch.h"
#include "sample/estimate.h"

/* Draws the summed side and then the held, once for each step. What the held side pushes must be
 * right before, and is right after. A run's steps count from 0, and step s draws at draws.tick + s.
 */
void gbs_sweep(const gbs_batch *batch, gbs_temperature temperature, gbs_draws draws,
               gbs_range steps);

/* Draws the unclamped held units from a model without couplings, at draws.tick, and pushes. */
void gbs_start_chains(const gbs_batch *batch, gbs_temperature independent, gbs_draws draws);

/* Starts chains far apart. Even ones begin at random visible states, and odd ones where random
 * hidden states lead, which finds wells too narrow or too far out for the others. `zeros` is laid
 * out like the own parameters. */
void gbs_disperse_chains(const gbs_batch *batch, gbs_temperature temperature, float *zeros,
                         gbs_draws draws);

/* sums += sign * minus each row's free energy at a temperature. `scratch` has a double a row. */
void gbs_add_log_weights(const gbs_batch *batch, gbs_temperature temperature, double sign,
                         double *scratch, double *sums);

/* The chance to accept a move whose odds have this logarithm. NaN is refused. */
static inline double gbs_metropolis_chance(double log_odds)
{
    return log_odds >= 0 ? 1 : fmax(0, exp(log_odds));
}

/* A walk along the path between the independent model and the graph, in `length` equal steps. */
typedef struct gbs_path {
    size_t length;
    bool reversed; /* from the graph down */
} gbs_path;

/* One thread's room for annealing. */
typedef struct gbs_annealer {
    float *own;
    double *log_weights;
} gbs_annealer;

gbs_annealer gbs_annealer_take(gbs_pool *pool, const gbs_graph *graph, size_t rows);

/* Takes some steps of annealed importance sampling (Neal 2001), with one side summed out.
 * Over a whole path, each chain's `log_ratios` gains an estimate of log(Z / Z of the base). */
void gbs_anneal(const gbs_batch *batch, gbs_path path, gbs_draws draws, gbs_range steps,
                gbs_annealer room, double *log_ratios);

#endif
