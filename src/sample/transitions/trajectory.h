/* One trajectory of hybrid Monte Carlo (Duane, Kennedy, Pendleton and Roweth 1987), for the
 * continuous visible units. Each unit's mass is its precision, so one step size suits them all. */
#ifndef GBS_SAMPLE_TRANSITIONS_TRAJECTORY_H
#define GBS_SAMPLE_TRANSITIONS_TRAJECTORY_H

#include "sample/transitions/sweep.h"

typedef struct gbs_dynamics {
    gbs_set moved;   /* the continuous visible groups */
    gbs_batch point; /* whose hidden values are means */
    gbs_values momenta[GBS_MAX_GROUPS];
    float *deviations; /* of each unit given the hidden ones, laid out like the biases */
    double step_size;
    double *log_odds, *scratch, *accepted; /* for each chain */

    /* These are the caller's to set. The first leaves the gradient of the log weight in the visible
     * inputs. The second turns a uniform into the share of the step size that a trajectory takes,
     * so that none is periodic. */
    void (*find_forces)(const gbs_batch *point, gbs_temperature temperature);
    double (*share)(double uniform);
} gbs_dynamics;

gbs_dynamics gbs_dynamics_alloc(gbs_arena *arena, const gbs_graph *graph, size_t chains);

/* Moves a slice, which is at place `first` among the chains, and leaves its inputs right. */
void gbs_fly(const gbs_dynamics *hmc, const gbs_batch *slice, size_t first,
             gbs_temperature temperature, gbs_rng_key rng);

#endif
