/* A coupling: a linear map between the slots of two groups, or among those of one. Its energy is
 * minus the sum, over each pair of slots that it joins, of their values times a weight. */
#ifndef GBS_COUPLINGS_COUPLING_H
#define GBS_COUPLINGS_COUPLING_H

#include "couplings/outer.h"
#include "formats/safetensors/safetensors.h"

/* From the lower group's values to the upper group's input, or back. */
typedef enum gbs_direction {
    GBS_UP,
    GBS_DOWN
} gbs_direction;

typedef struct gbs_coupling gbs_coupling;

/* One stored weight: the slots that it joins, and its place among the coupling's. */
typedef struct gbs_weight_place {
    size_t slots[2], at;
} gbs_weight_place;

/* The gradient of an embedding, which is zero but for the vectors of a few categories. */
typedef struct gbs_touched {
    size_t count;
    uint32_t *categories;
    float *waits; /* the mean number of updates from one touch of each to the next */
    gbs_values sums;
} gbs_touched;

/* A coupling's gradient is the sum, over the rows of each term, of the lower group's values times
 * the upper group's weighted means. */
typedef struct gbs_statistics {
    const gbs_units *lower;
    const gbs_outer_term *terms;
    size_t term_count;
    gbs_weighted upper;
    const gbs_touched *touched;

    /* NULL, or for each lower slot the mean number of updates from one in which it is on to the
     * next. A dense coupling then steps only the slots that are on, and leaves its transpose
     * behind. */
    const float *waits;
    const float *weights; /* of the rows */
} gbs_statistics;

/* One update of a coupling's weights. */
typedef struct gbs_weight_step {
    gbs_statistics statistics;
    float *summed;         /* the gradient, where ranks have added it up; or NULL */
    float *first, *second; /* the optimiser's memory, laid out like the weights; or NULL */
    gbs_rule rule;
    float rate_divisor; /* for the spread of the two groups */
    bool sizes_rows;    /* steps grow with the root of a lower unit's precision */
    bool needs_mirror;  /* keep the floats' transpose fresh too: mean field needs it */

    /* Under centring, each side's running means, bias gradient and biases. Else NULL. */
    float *centres[2], *bias_gradients[2], *biases[2];
    float *scratch; /* `step_scratch` floats */
} gbs_weight_step;

/* A kind of coupling. Only the first five are needed. */
typedef struct gbs_coupling_ops {
    /* Sets the sizes of a coupling whose groups are set, and copies what it needs of `layout`. */
    gbs_status (*shape)(gbs_coupling *coupling, gbs_arena *arena, const void *layout);

    /* input = values x weights, or input += that. Bits and indices also come as `lists`, which an
     * exact coupling can do without for bits. */
    void (*input)(const gbs_coupling *coupling, gbs_direction direction, gbs_values input, bool add,
                  gbs_values values, gbs_lists lists);

    /* Brings one row's input up to date with a change of one unit. */
    void (*flip)(const gbs_coupling *coupling, gbs_direction direction, float *input,
                 gbs_flip flip);

    /* The weight between a lower and an upper slot, or NaN where they are not joined. */
    float (*weight)(const gbs_coupling *coupling, size_t lower, size_t upper);

    /* Adds one tile of the gradient to `sums`, which are zero and laid out like the weights. */
    void (*add_gradient)(const gbs_coupling *coupling, size_t tile,
                         const gbs_statistics *statistics, gbs_outer scratch, float *sums);

    /* Where each pair has a weight of its own: its address or NULL, and number `number` of the
     * `places`. Centring, importing and growing a model need these. */
    float *(*entry)(const gbs_coupling *coupling, size_t lower, size_t upper);
    gbs_weight_place (*place)(const gbs_coupling *coupling, size_t number);

    /* Makes the features through which the lower group acts, from its values. */
    void (*feed)(const gbs_coupling *coupling, gbs_values values, gbs_values features);

    /* Restores what follows from the weights, after they were written to. */
    void (*refresh)(const gbs_coupling *coupling);

    /* Draws the first weights with this deviation. By default they are zero. */
    void (*init)(const gbs_coupling *coupling, gbs_rng_key rng, float deviation);

    /* Visits the weights as `name`, and any further tensor under `prefix`. By default they are one
     * vector. */
    gbs_status (*tensors)(const gbs_coupling *coupling, gbs_tensor_visitor visitor,
                          const char *prefix, const char *name);

    /* Takes one tile through gradient, step and refresh while it is in cache, and then ends the
     * update. By default the optimiser steps the whole block. */
    void (*step)(const gbs_coupling *coupling, size_t tile, const gbs_weight_step *step,
                 gbs_outer scratch);
    void (*end_step)(const gbs_coupling *coupling, const gbs_weight_step *step);

    /* For pseudo-likelihood, on a coupling whose weights are sums. With a scratch for each, adds
     * some strips of each end's values times the other's residuals, and then adds the second
     * direction to the free weights.
     */
    void (*add_residuals)(const gbs_coupling *sums, gbs_range strips, const gbs_values values[2],
                          const gbs_values residuals[2], gbs_outer *scratch);
    void (*fold)(const gbs_coupling *sums);

    /* Copies the `count` free weights into a vector, or back from it. By default they are the
     * first. */
    void (*pack)(const gbs_coupling *coupling, float *vector, bool unpacks);

    /* For a kind within a group whose energy is no sum over pairs, in the place of `flip` and
     * `weight`. The first brings a row's input up to date once a unit has changed. The second is
     * the row's log weight, less half of its values times their inputs. */
    void (*follow)(const gbs_coupling *coupling, float *input, gbs_values values, size_t row,
                   gbs_flip flip);
    double (*excess)(const gbs_coupling *coupling, gbs_values values, size_t row);
} gbs_coupling_ops;

struct gbs_coupling {
    const gbs_coupling_ops *ops;
    size_t lower, upper; /* groups, which may be one and the same */
    gbs_units ends[2];   /* their shapes, without parameters */
    bool turned;         /* the lower group is of the later layer */

    /* What `shape` sets. */
    const void *layout;
    size_t count;             /* of free weights */
    size_t size, mirror_size; /* floats for those, and for what is kept beside them */
    size_t places, tiles, strips;
    size_t step_scratch;
    bool holds_twice; /* each pair, as a symmetric matrix does */
    double cost;      /* of its inputs in one sweep, as gbs_graph_sweep_cost() counts */
    struct gbs_quantized *quantized; /* the weights as bytes, or NULL */

    size_t offset; /* of the weights among the graph's parameters */
    float *weights, *mirror;
};

/* A coupling within one group joins each pair once, and no unit to itself. It has one direction. */
static inline bool gbs_is_within(const gbs_coupling *coupling)
{
    return coupling->lower == coupling->upper;
}

static inline gbs_direction gbs_last_direction(const gbs_coupling *coupling)
{
    return gbs_is_within(coupling) ? GBS_UP : GBS_DOWN;
}

static inline size_t gbs_direction_from(const gbs_coupling *coupling, gbs_direction direction)
{
    return direction == GBS_UP ? coupling->lower : coupling->upper;
}

static inline size_t gbs_direction_to(const gbs_coupling *coupling, gbs_direction direction)
{
    return direction == GBS_UP ? coupling->upper : coupling->lower;
}

/* `weight`, for a kind that has `entry`. */
float gbs_entry_weight(const gbs_coupling *coupling, size_t lower, size_t upper);

/* `cost`, for a kind that adds this many of its `size` weights at once. */
double gbs_input_cost(const gbs_coupling *coupling, size_t at_once);

/* Some of the weights, with the optimiser's memory of them. */
static inline gbs_stepped gbs_stepped_at(const gbs_coupling *coupling, const gbs_weight_step *step,
                                         gbs_tile weights, gbs_tile gradient)
{
    const size_t at = (size_t)(weights.data - coupling->weights);

    return (gbs_stepped){weights, step->first != NULL ? step->first + at : NULL,
                         step->second != NULL ? step->second + at : NULL, gradient};
}

/* Steps all the weights of a kind that has no `step`. It takes 2 x `size` floats of scratch. */
void gbs_step_whole(const gbs_coupling *coupling, const gbs_weight_step *step, gbs_outer scratch);

/* Inputs may come from rounded weights while the floats accumulate the updates, or no longer. */
void gbs_coupling_lead(const gbs_coupling *coupling, bool quantized);

/* Rounds the weights to the scales of a coupling of the same shape, which may be itself, or to
 * larger ones where they need those. Weights that would lose too much stay as they are. The copy
 * then leads.
 */
void gbs_coupling_round(const gbs_coupling *coupling, const gbs_coupling *like);

/* While the copy leads, its scales depend on the whole run so far, so a checkpoint keeps them. */
gbs_status gbs_coupling_visit_scales(const gbs_coupling *coupling, gbs_tensor_visitor visitor,
                                     const char *name);

/* Whether inputs from bits are sums on a grid, which are the same in any order. */
bool gbs_coupling_is_exact(const gbs_coupling *coupling);

static inline bool gbs_can_quantize(const gbs_coupling *coupling)
{
    return coupling->quantized != NULL;
}

/* What it costs to compute the inputs from some rows of bits with no lists, counted in entries of a
 * list. */
size_t gbs_unlisted_cost(size_t rows, size_t count);

static inline void gbs_drop_quantized(gbs_coupling *coupling)
{
    coupling->quantized = NULL;
}

#endif
