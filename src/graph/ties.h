/* Parameters that training keeps equal, or at zero. They start so, and then get equal gradients.
 * The model's file and its jobs see plain parameters. */
#ifndef GBS_GRAPH_TIES_H
#define GBS_GRAPH_TIES_H

#include "graph/graph.h"

/* The classes of parameters. All further ones each share a value. */
enum {
    GBS_UNTIED,
    GBS_AT_ZERO,
    GBS_FIRST_TIE
};

typedef struct gbs_ties {
    uint32_t *classes; /* laid out like the parameters */
    size_t count;      /* of classes */
    double *sums;      /* scratch */
} gbs_ties;

/* Gives a graph that is laid out `shared` classes, and hands over its parameters' own, all untied.
 */
gbs_status gbs_graph_tie(gbs_graph *graph, size_t shared, uint32_t **classes);

/* Gives each of the first `count` numbers, which are laid out like the parameters, the mean of its
 * class. */
void gbs_apply_ties(const gbs_ties *ties, float *numbers, size_t count);

#endif
