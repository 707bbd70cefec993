/* Exact draws from a model one of whose sides can be enumerated: that side by inversion, and the
 * other given it. */
#include "base/sorted.h"
#include "sample/samplers/sampler.h"
#include "sample/transitions/enumerate.h"

/* The table holds 32 MB at most, and takes a second or two. */
#define MAX_STATES 0x1p22
#define BUDGET 1e10

typedef struct state_table {
    gbs_enumeration plan;
    double *cumulative; /* the probability of each state and those before it */
} state_table;

static gbs_enumeration plan_under(const gbs_batch *clamps)
{
    return gbs_plan_enumeration(clamps->graph, clamps->clamps ? clamps : NULL, 0);
}

bool gbs_can_draw_exactly(const gbs_batch *clamps, double budget)
{
    const gbs_enumeration plan = plan_under(clamps);

    return plan.states <= MAX_STATES && plan.cost <= fmin(budget, BUDGET);
}

static gbs_status begin(gbs_sampler *sampler, gbs_arena *arena, const gbs_batch *clamps)
{
    state_table *table = sampler->self = gbs_arena_alloc(arena, 1, sizeof *table);

    GBS_TRY(gbs_arena_status(arena));
    if (!gbs_can_draw_exactly(clamps, BUDGET))
        return GBS_FAIL(GBS_ERROR_USAGE, "--sampler exact: this model has too many states to list, "
                                         "or infinitely many; use --sampler auto");

    table->plan = plan_under(clamps);
    const size_t states = table->plan.rows * table->plan.batches;
    gbs_batch scratch = gbs_batch_alloc(arena, clamps->graph, table->plan.rows, false);
    gbs_log_sum sum = gbs_empty_log_sum();
    double below = 0;

    table->cumulative = gbs_arena_alloc(arena, states, sizeof *table->cumulative);
    GBS_TRY(gbs_arena_status(arena));
    gbs_batch_repeat(&scratch, clamps, 0);
    gbs_enumerate(&table->plan, &scratch, (gbs_range){0, table->plan.batches}, &sum,
                  table->cumulative);

    const double log_z = gbs_log_sum_value(sum);
    for (size_t state = 0; state < states; state++) {
        below += exp(table->cumulative[state] - log_z);
        table->cumulative[state] = below;
    }
    return GBS_OK;
}

static size_t state_at(const state_table *table, double uniform)
{
    const size_t last = table->plan.rows * table->plan.batches - 1;

    return gbs_count_below(table->cumulative, last, uniform * table->cumulative[last]);
}

static void draw(const gbs_sampler *sampler, const gbs_move *move)
{
    const state_table *table = sampler->self;
    const gbs_batch *rows = move->slice;
    const gbs_rng_key rng = move->rng;
    const gbs_graph *graph = rows->graph;

    for (size_t row = 0; row < rows->rows; row++)
        gbs_enumeration_set(&table->plan, rows, row,
                            state_at(table, gbs_row_uniform(rng, rows->first + row, 0)));
    if (table->plan.side == graph->marginalized) {
        gbs_batch_compute_inputs(rows, graph->marginalized);
        gbs_batch_sample(rows, graph->retained, gbs_untempered(graph), rng);
    }
    gbs_batch_compute_inputs(rows, graph->retained);
}

const gbs_transition gbs_exact_transition = {"exact", "Exact draws", begin, .start = draw,
                                             .is_exact = true};
