/* The exact gradient: the negative states are all the states of the smaller side, each weighted by
 * its probability (Bengio 2009, equation 19). */
#include "sample/enumerate.h"
#include "train/objective.h"

/* States times slots. They are all held at once, in about a gigabyte at this size. */
#define MOST_CELLS 0x1p26

typedef struct enumerated {
    gbs_enumeration plan;
    double *log_weights;
    size_t pieces;
    const gbs_batch *states;
} enumerated;

static gbs_status take(gbs_objective *objective, gbs_pool *pool)
{
    const gbs_graph *graph = objective->graph;
    const gbs_enumeration plan = gbs_plan_enumeration(graph, NULL, 0);
    const size_t slots = gbs_graph_slots(graph, graph->visible | graph->hidden);

    if (plan.states * (double)gbs_max(slots, GBS_PANEL) > MOST_CELLS)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--method exact sums over every state of one side at each update, and both "
                        "sides have too many; use at most %d binary hidden units, or --method pt",
                        (int)log2(MOST_CELLS / (double)gbs_max(slots, GBS_PANEL)));

    enumerated *state = gbs_pool_take(pool, 1, sizeof *state);
    GBS_TRY(gbs_pool_status(pool));
    objective->state = state;
    objective->sweeps = 1;
    objective->negatives = gbs_batch_take(pool, graph, (size_t)plan.states, false);
    *state = (enumerated){plan, gbs_pool_take(pool, objective->negatives.rows, sizeof(double)),
                          .states = &objective->negatives};

    /* Where the hidden side is enumerated, the visible side enters by its means. */
    objective->gradient.by_hidden = plan.side == graph->hidden;
    for (size_t group = 0; plan.side == graph->hidden && gbs_next_in(graph->visible, &group);
         group++)
        objective->negatives.groups[group].values = gbs_values_take(
            pool, GBS_REALS, objective->negatives.rows, graph->groups[group].units.width);
    return gbs_pool_status(pool);
}

static void start(gbs_objective *objective)
{
    const enumerated *state = objective->state;

    for (size_t row = 0; row < objective->negatives.rows; row++)
        gbs_enumeration_set(&state->plan, &objective->negatives, row, row);
}

static void weigh_piece(void *context, size_t piece, size_t worker)
{
    const enumerated *state = context;
    const gbs_range rows = gbs_share(state->states->rows, state->pieces, piece);
    gbs_batch slice;

    (void)worker;
    gbs_batch_slice(&slice, state->states, rows);
    gbs_batch_push(&slice, state->plan.side);
    gbs_batch_log_weights(&slice, state->plan.side, gbs_untempered(slice.graph),
                          state->log_weights + rows.first);
}

static void prepare(gbs_objective *objective, gbs_moment now)
{
    enumerated *state = objective->state;
    const size_t count = objective->negatives.rows;
    float *weights = gbs_gradient_weights(&objective->gradient, GBS_NEGATIVE);
    gbs_log_sum sum = gbs_empty_log_sum();

    (void)now;
    state->pieces = gbs_batch_pieces(objective->graph, count, 1);
    gbs_parallel_for(state->pieces, weigh_piece, state);
    for (size_t row = 0; row < count; row++)
        gbs_log_sum_add(&sum, state->log_weights[row]);

    const double log_mean = gbs_log_sum_value(sum) - log((double)count);
    for (size_t row = 0; row < count; row++) {
        const double log_share = state->log_weights[row] - log_mean;

        weights[row] *= log_share > GBS_LEAST_LOG_WEIGHT ? (float)exp(log_share) : 0;
    }
}

static void fill(const gbs_objective *objective, const gbs_piece *piece)
{
    const gbs_graph *graph = objective->graph;
    gbs_batch slice;

    gbs_batch_slice(&slice, &objective->negatives, piece->negatives);
    for (size_t group = 0; objective->gradient.by_hidden && gbs_next_in(graph->visible, &group);
         group++)
        gbs_batch_mean(&slice, group, gbs_untempered(graph), slice.groups[group].values);
}

const gbs_method gbs_exact_gradient = {"exact", take, fill, start, prepare};
