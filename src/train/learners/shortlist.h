/* A softmax over very many choices is normalised, in training, over a random shortlist of them.
 * Dividing each term by its chance to be listed keeps the sum unbiased. */
#ifndef GBS_TRAIN_LEARNERS_SHORTLIST_H
#define GBS_TRAIN_LEARNERS_SHORTLIST_H

#include "base/memory.h"

typedef struct gbs_shortlist {
    size_t choices, most;
    double *reach; /* the sum of the chances of the choices up to each, and with it */

    size_t count;
    uint32_t *listed;   /* in rising order */
    float *log_weights; /* minus the logarithm of each one's chance */
} gbs_shortlist;

/* For at most `most` of the choices. If they are no more than that, all are listed. */
gbs_shortlist gbs_shortlist_alloc(gbs_arena *arena, size_t choices, size_t most);

/* The chances follow a power of the choices' probabilities, whose logarithms are given. */
void gbs_shortlist_aim(const gbs_shortlist *list, const float *log_probs, double power);

static inline double gbs_listing_chance(const gbs_shortlist *list, size_t choice)
{
    return list->reach[choice] - (choice > 0 ? list->reach[choice - 1] : 0);
}

/* Systematic sampling, from one uniform number. */
void gbs_shortlist_draw(gbs_shortlist *list, double uniform);

#endif
