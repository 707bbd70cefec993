/* What L-BFGS is told of a fully visible machine's pseudo-likelihood before its first step. */
#ifndef GBS_TRAIN_LEARNERS_CURVATURE_H
#define GBS_TRAIN_LEARNERS_CURVATURE_H

#include "device/batch.h"
#include "model/train_config.h"
#include "train/optimizers/lbfgs.h"

/* Fills in the solver's scales and L1 penalties, for data that is worth so many rows. It writes
 * over the parameters of `scratch`, a twin of the graph. */
void gbs_scale_solver(const gbs_lbfgs *solver, const gbs_batch *centres, const gbs_graph *scratch,
                      const gbs_train_config *config, double rows);

#endif
