/* Limited-memory BFGS (Nocedal 1980), with the orthant-wise steps of Andrew and Gao (2007) under an
 * L1 penalty. It minimises a smooth function of a vector of floats. */
#ifndef GBS_TRAIN_OPTIMIZERS_LBFGS_H
#define GBS_TRAIN_OPTIMIZERS_LBFGS_H

#include "base/memory.h"

enum {
    GBS_LBFGS_MEMORY = 6 /* pairs of steps at most; more saved no time on protein families */
};

typedef struct gbs_lbfgs {
    /* The caller's. `evaluate` gives the function at `point`, which it may first bring within
     * bounds, and writes its gradient. */
    size_t size; /* whole blocks */
    size_t memory;
    double (*evaluate)(void *context);
    void *context;

    /* The caller fills these in: the start, a guess at the inverse of the Hessian's diagonal, and
     * the L1 penalty on each number. The last is NULL where there is none. A number whose scale is
     * zero never moves. */
    float *point, *scales, *l1;

    /* The latest steps and the changes of the gradient over them, in a ring. */
    float *steps[GBS_LBFGS_MEMORY], *changes[GBS_LBFGS_MEMORY];
    double made;   /* steps so far; a double, like all that a checkpoint holds */
    double stalls; /* the latest steps that gained next to nothing */

    bool evaluated;
    double value;
    float *gradient, *slope, *direction; /* the slope counts the L1 penalty */
} gbs_lbfgs;

/* Makes room in a solver that has its size. */
void gbs_lbfgs_alloc(gbs_lbfgs *solver, gbs_arena *arena, bool has_l1);

/* Makes one step, and says whether another would gain anything. */
bool gbs_lbfgs_step(gbs_lbfgs *solver);

#endif
