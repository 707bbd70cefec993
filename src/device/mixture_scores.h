/* How probable each row of a batch is under the components of a mixture. */
#ifndef GBS_DEVICE_MIXTURE_SCORES_H
#define GBS_DEVICE_MIXTURE_SCORES_H

#include "device/batch.h"
#include "graph/mixture.h"

/* scores[row].of[z] = log Q_z(x) - log base(x), where x is the row's values in `groups`. */
void gbs_mixture_scores(const gbs_mixture *mixture, const gbs_batch *batch, gbs_set groups,
                        gbs_by_component *scores);

/* The CPU's way to that. */
void gbs_cpu_mixture_scores(const gbs_mixture *mixture, const gbs_batch *batch, gbs_set groups,
                            gbs_by_component *scores);

/* The same where x is the row's observed cells: its visible values, or if the batch clamps, the
 * clamped ones. */
void gbs_mixture_observed_scores(const gbs_mixture *mixture, const gbs_batch *batch,
                                 gbs_by_component *scores);

/* The same for the clamps of a batch's first row. They are zero where it has none. */
gbs_by_component gbs_mixture_clamp_scores(const gbs_mixture *mixture, const gbs_batch *clamps);

/* Sets posterior_z in proportion to exp(log_prior_z + power * score_z), adding up to one, and
 * returns the logarithm of their sum. `posterior` may be NULL. */
double gbs_mixture_posterior(const gbs_mixture *mixture, const gbs_by_component *log_prior,
                             const gbs_by_component *scores, float power,
                             gbs_by_component *posterior);

/* That posterior given the clamps of a batch's first row, with the logarithm of Q / base at those.
 * Without clamps they are pi and zero. */
double gbs_mixture_given(const gbs_mixture *mixture, const gbs_batch *clamps,
                         gbs_by_component *posterior);

/* The component at `uniform` along the running sum of some probabilities. */
size_t gbs_pick_component(const gbs_mixture *mixture, const float *probabilities, double uniform);

#endif
