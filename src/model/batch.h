/* A batch of states of a graph: rows of data, or chains. Rows never affect each other, so threads
 * may work on slices of one batch. */
#ifndef GBS_MODEL_BATCH_H
#define GBS_MODEL_BATCH_H

#include "data/source.h"
#include "model/graph.h"

typedef struct gbs_state {
    gbs_values values;
    gbs_values before;  /* the values before they were last sampled */
    gbs_values input;   /* the sum of what the neighbours pushed */
    gbs_values clamped; /* a bit for each unit that sampling leaves alone, if the batch clamps */
    gbs_lists lists;
} gbs_state;

/* A view. */
typedef struct gbs_batch {
    const gbs_graph *graph;
    size_t rows;
    size_t first; /* the number of its first row, in the address of random numbers */
    bool clamps;  /* whether the visible groups' `clamped` bits count */
    gbs_state groups[GBS_MOST_GROUPS];
} gbs_batch;

/* With `greys`, visible bits are held as floats, which may lie between 0 and 1. */
gbs_batch gbs_batch_take(gbs_pool *pool, const gbs_graph *graph, size_t rows, bool greys);

void gbs_batch_slice(gbs_batch *slice, const gbs_batch *batch, gbs_range rows);

/* Whether a loaded row has a value in a column: the column has a unit, and the cell is no hole. */
static inline bool gbs_batch_sees(const gbs_batch *batch, size_t row, const gbs_column *column)
{
    return column->kind != NULL &&
           (!batch->clamps ||
            gbs_bit(gbs_bits_of(batch->groups[column->group].clamped, row), column->unit));
}

/* How many slices to cut `rows` into, when each row is to cost `sweeps` sweeps. */
size_t gbs_batch_pieces(const gbs_graph *graph, size_t rows, size_t sweeps);

/* Works out the inputs that the groups in `from`, a whole side, give to the other side. */
void gbs_batch_push(const gbs_batch *batch, gbs_set from);

/* The same from the units that their latest sampling changed, where that is cheaper. The inputs
 * must have been right before that sampling. */
void gbs_batch_push_changes(const gbs_batch *batch, gbs_set from);

gbs_fields gbs_batch_fields(const gbs_batch *batch, size_t group, gbs_temperature temperature);

/* Draws the unclamped units of `groups`, given their inputs. */
void gbs_batch_sample(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                      gbs_draws draws);

void gbs_batch_mean(const gbs_batch *batch, size_t group, gbs_temperature temperature,
                    gbs_values means);

/* The logarithm of exp(-energy) at the values of `side`, summed over the other side, whose inputs
 * must be right. For the visible side this is minus the free energy (Bengio 2009, equation 23). */
void gbs_batch_log_weights(const gbs_batch *batch, gbs_set side, gbs_temperature temperature,
                           double *log_weights);

/* The logarithm of the independent model's sum over all units that one row does not clamp. */
double gbs_batch_base_log_z(const gbs_batch *batch, size_t row);

/* Copies one row's visible values, or exchanges two rows' values and inputs. */
void gbs_batch_copy_row(const gbs_batch *to, size_t to_row, const gbs_batch *from, size_t from_row);
void gbs_batch_swap_rows(const gbs_batch *left, const gbs_batch *right, size_t row);

/* One visible unit at another value. */
typedef struct gbs_change {
    size_t group, unit;
    double value;
} gbs_change;

/* Gives a row of `to` the hidden inputs that a row of `from` would have after the change. */
void gbs_batch_inputs_if(const gbs_batch *to, size_t to_row, const gbs_batch *from, size_t from_row,
                         gbs_change change);

/* Gives every row the visible values and clamps of one row of another batch. */
void gbs_batch_repeat(gbs_batch *batch, const gbs_batch *from, size_t row);

/* Fills the visible groups from rows of a source. A row's missing cells are left at their lowest
 * value and unclamped. Grey values are drawn at `draws` if `binarize` says so, by the row's number;
 * or where `keys` is given, by a hash of its cells, which goes there too. */
void gbs_batch_load(const gbs_batch *batch, const gbs_source *source, const uint32_t *rows,
                    int binarize, gbs_draws draws, uint64_t *keys);

#endif
