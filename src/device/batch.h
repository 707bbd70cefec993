/* A batch of states of a graph: rows of data, or chains. Rows never affect each other, so threads
 * may work on slices of one batch. */
#ifndef GBS_DEVICE_BATCH_H
#define GBS_DEVICE_BATCH_H

#include "data/source/source.h"
#include "graph/stack.h"

enum {
    GBS_MAX_SITE_LEVELS = 256, /* of laterally coupled units that are drawn side by side */

    /* Addresses of their random numbers, past those of the groups and of their momenta. */
    GBS_FOR_SITE_VALUES = 2 * GBS_MAX_GROUPS,
    GBS_FOR_SITE_ORDER,
    GBS_FOR_SITE_LAWS
};

typedef struct gbs_state {
    gbs_values values;
    gbs_values before;  /* the values before they were last sampled */
    gbs_values input;   /* the sum of what the other side sends */
    gbs_values lateral; /* and of what its own side did, where there are lateral couplings */
    gbs_values clamped; /* a bit for each unit that sampling leaves alone, if the batch clamps */
    gbs_values fed;   /* what it sends, if not its values: their vectors, or a net's noisy input */
    gbs_values shift; /* what a context sends, which is part of `input` too */
    gbs_lists lists;
} gbs_state;

static inline gbs_values gbs_outgoing(const gbs_state *state)
{
    return state->fed.data != NULL ? state->fed : state->values;
}

/* A view. */
typedef struct gbs_batch {
    const gbs_graph *graph;
    size_t rows;
    size_t first;  /* the number of its first row, in the address of random numbers */
    bool clamps;   /* whether the visible groups' `clamped` bits count */
    gbs_set fixed; /* groups that sampling leaves alone altogether */

    /* The rows of its encoder's graph, from `encoded_first` on, in a batch that loads through a
     * stack. */
    const struct gbs_batch *encoded;
    size_t encoded_first;
    bool means; /* it passes up its means, and not draws */

    struct gbs_device
        *device; /* that holds its states and its graph's weights, or NULL for the host */

    gbs_state groups[GBS_MAX_GROUPS];
} gbs_batch;

/* The first two take the place of the device's operations. None can fail: after a failure they do
 * nothing, and `check` tells of it. */
typedef struct gbs_black_box {
    void (*log_weights)(const gbs_batch *batch, gbs_temperature temperature, double *log_weights);
    void (*sample_sites)(const gbs_batch *batch, gbs_temperature temperature, gbs_rng_key rng);
    gbs_status (*check)(const gbs_graph *graph);
} gbs_black_box;

static inline gbs_status gbs_check_black_box(const gbs_graph *graph)
{
    return graph->black_box != NULL ? graph->black_box->check(graph) : GBS_OK;
}

/* With `greys`, visible bits are held as floats, which may lie between 0 and 1. */
gbs_batch gbs_batch_alloc(gbs_arena *arena, const gbs_graph *graph, size_t rows, bool greys);

/* Makes some groups hold a float for each slot, so that their values can be means. */
void gbs_batch_hold_means(gbs_batch *batch, gbs_arena *arena, gbs_set groups);

void gbs_batch_slice(gbs_batch *slice, const gbs_batch *batch, gbs_range rows);

static inline bool gbs_batch_clamps(const gbs_batch *batch, size_t group)
{
    return batch->clamps && (batch->graph->visible & gbs_only(group));
}

static inline bool gbs_batch_is_clamped(const gbs_batch *batch, size_t group, size_t row,
                                        size_t unit)
{
    return gbs_batch_clamps(batch, group) &&
           gbs_bit(gbs_bits_of(batch->groups[group].clamped, row), unit);
}

/* Whether a loaded row has a value in a column: the column has a unit, and the cell is no missing
 * cell. */
static inline bool gbs_batch_sees(const gbs_batch *batch, size_t row, const gbs_column *column)
{
    return column->kind != NULL &&
           (!batch->clamps ||
            gbs_bit(gbs_bits_of(batch->groups[column->group].clamped, row), column->unit));
}

/* Cuts `rows` into slices for the threads, when each row is to cost `sweeps` sweeps. Where the cuts
 * fall varies from run to run. */
void gbs_for_slices(const gbs_graph *graph, size_t rows, size_t sweeps, gbs_range_fn run,
                    void *context);

/* The same for a batch, of which a device takes all rows at once. */
void gbs_for_slices_of(const gbs_batch *batch, size_t rows, size_t sweeps, gbs_range_fn run,
                       void *context);

/* Whether the inputs from some groups can follow their changes. */
bool gbs_batch_lists_changes(const gbs_batch *batch, gbs_set groups);

/* Works out the shifts from the given group's values, if the graph has one. */
void gbs_batch_condition(const gbs_batch *batch);

/* Works out the inputs that the groups in `from`, a whole side, give: lateral ones too. */
void gbs_batch_compute_inputs(const gbs_batch *batch, gbs_set from);

/* The same from the units that their latest sampling changed, where that is cheaper. The inputs
 * must have been right before that sampling, which itself keeps the lateral ones right. */
void gbs_batch_update_inputs(const gbs_batch *batch, gbs_set from);

/* Sets one group's input, or adds to it, through one coupling. */
void gbs_batch_add_input(const gbs_batch *batch, const gbs_coupling *coupling,
                         gbs_direction direction, size_t from, size_t to, bool add);

/* Adds a retained group's lateral input to its input, which must be fresh, so that it is the whole.
 */
void gbs_batch_merge_inputs(const gbs_batch *batch, size_t group);

/* Brings one row's lateral inputs up to date with a change of one unit. */
void gbs_batch_flip_laterally(const gbs_batch *batch, size_t row, size_t group, gbs_flip flip);

gbs_fields gbs_batch_fields(const gbs_batch *batch, size_t group, gbs_temperature temperature);

/* Draws the unclamped units of `groups` all at once, given their inputs from the other side. */
void gbs_batch_sample(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                      gbs_rng_key rng);

/* Draws one side given the other: at once if it can, and otherwise as many single units as there
 * are, in the graph's order of scan. The lateral inputs are right before and after. */
void gbs_sample_side(const gbs_batch *batch, gbs_set side, gbs_temperature temperature,
                     gbs_rng_key rng);

void gbs_batch_mean(const gbs_batch *batch, size_t group, gbs_temperature temperature,
                    gbs_values means);

/* The logarithm of exp(-energy) at the values of `side`, summed over the other side, whose inputs
 * must be right. For the retained side this is minus the free energy (Bengio 2009, equation 23). */
void gbs_batch_log_weights(const gbs_batch *batch, gbs_set side, gbs_temperature temperature,
                           double *log_weights);

/* Minus the own energies of some groups at their values. Unless beta is zero, they must be all the
 * groups, and the couplings count too. */
void gbs_batch_state_weights(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                             double *log_weights);

/* Each unit of `side` has a value x from one independent model in `before`, and a fresh y from
 * another. A Metropolis exchange of the two leaves it with a draw from the second, which is x
 * wherever that can be. Both temperatures choose among the same sets of parameters. */
void gbs_batch_keep_suitable(const gbs_batch *batch, gbs_set side, gbs_temperature from,
                             gbs_temperature to, gbs_rng_key rng);

/* sums[row] += log P(the values of `target` | the input of `group`), which is the same group or one
 * of its shape. Where the batch clamps the target, only the clamped units count. */
void gbs_batch_add_log_conditional(const gbs_batch *batch, size_t group, size_t target,
                                   double *sums);

/* The logarithm of the independent model's sum over all units that one row does not clamp. */
double gbs_batch_base_log_z(const gbs_batch *batch, size_t row);

/* Copies one row's retained values. */
void gbs_batch_copy_row(const gbs_batch *to, size_t to_row, const gbs_batch *from, size_t from_row);

/* The chosen rows, or all for NULL: copies some values on a batch's device, or exchanges two
 * batches' values and inputs. */
void gbs_copy_rows(const gbs_batch *batch, gbs_values to, gbs_values from, const bool *chosen);
void gbs_batch_swap_rows(const gbs_batch *left, const gbs_batch *right, const bool *chosen);

/* Exchanges two rows of one batch, with all that they hold but their clamps. */
void gbs_batch_trade_places(const gbs_batch *batch, size_t one, size_t other);

/* One visible unit at another value. */
typedef struct gbs_change {
    size_t group, unit;
    double value;
} gbs_change;

/* Gives a row of `to` the marginalized and lateral inputs that a row of `from` would have after the
 * change. */
void gbs_batch_inputs_if(const gbs_batch *to, size_t to_row, const gbs_batch *from, size_t from_row,
                         gbs_change change);

/* Gives every row the visible values, clamps and shifts of one row of another batch. */
void gbs_batch_repeat(gbs_batch *batch, const gbs_batch *from, size_t row);

#endif
