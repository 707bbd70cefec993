/* A model so small that all of its states can be listed, and its Gibbs chain written down. */
#ifndef GBS_DIAGNOSE_TINY_H
#define GBS_DIAGNOSE_TINY_H

#include "diagnose/diagnosis.h"
#include "diagnose/markov.h"

typedef struct gbs_tiny {
    /* A row for each state of one side, pushed to the other. They count upwards, with the levels of
     * the columns as digits and the last column changing fastest. */
    gbs_batch visible, hidden;

    double *probabilities; /* of the visible states, from their free energies */
    gbs_markov chain;      /* of one sweep, from the two conditionals */
} gbs_tiny;

/* Adds the bias of CD-k, for several k, to `exact`. */
gbs_status gbs_measure_bias(gbs_diagnosis *job, const gbs_tiny *tiny, json_t *exact);

#endif
