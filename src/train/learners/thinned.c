/* PCD on wide sparse data, at a cost that follows its entries. The chains make thinned sweeps, and
 * an update steps only the weights of the columns that are on in some row.
 *
 * A jump weighs every column. So while the graph has a mixture, this is plain PCD. */
#include "sample/transitions/thinning.h"
#include "train/learners/scouts.h"
#include "train/learners/two_phase.h"
#include "units/special.h"

#define MAX_SHARE 0.7 /* of a Gibbs sweep's cost, above which thinning does not pay */
#define MAX_WAIT 1000 /* updates, by when Adam has forgotten a gradient */

typedef struct thinned {
    gbs_scouts scouts; /* all of PCD's own state */
    gbs_thinning thinning;
    float *waits;
} thinned;

double gbs_thinned_share(const gbs_graph *graph, const gbs_dataset *dataset)
{
    const gbs_table *table = dataset->source.table;

    if (dataset->source.bit_at == NULL || !gbs_sees_cells(graph))
        return 1;

    const double share =
        gbs_thinning_share(graph, (double)table->row_start[table->rows] / (double)table->rows);
    return share < MAX_SHARE ? share : 1;
}

static gbs_status alloc(gbs_objective *objective, gbs_arena *arena)
{
    thinned *state = gbs_arena_alloc(arena, 1, sizeof *state);

    GBS_TRY(gbs_pcd.alloc(objective, arena));
    *state =
        (thinned){*(gbs_scouts *)objective->state, gbs_thinning_alloc(arena, objective->graph),
                  gbs_arena_alloc(arena, objective->graph->groups->units.count, sizeof(float))};
    objective->state = state;
    return gbs_arena_status(arena);
}

static gbs_status create(gbs_learner *learner, gbs_arena *arena)
{
    GBS_TRY(gbs_two_phase_create(learner, arena));
    learner->spared = learner->cost * (1 - gbs_thinned_share(learner->graph, learner->dataset));
    learner->cost -= learner->spared;
    return GBS_OK;
}

/* Thinned updates leave behind the weights' transpose, and any copy in bytes. */
static void choose_way(gbs_objective *objective)
{
    gbs_learner *learner = objective->learner;
    const thinned *state = objective->state;
    const bool thins = objective->graph->mixture == NULL;

    if (thins == (objective->gradient.waits != NULL))
        return;
    objective->gradient.waits = thins ? state->waits : NULL;
    objective->gradient.step = 0;
    learner->quantizes = !thins && learner->config->rounding == GBS_ROUNDING_ON;
    gbs_graph_use_quantized(objective->graph, learner->quantizes);
}

static void start(gbs_objective *objective)
{
    const gbs_graph *graph = objective->graph;
    thinned *state = objective->state;
    const double rows = (double)(objective->max_rows + objective->chains);

    gbs_pcd.start(objective);
    gbs_thinning_aim(&state->thinning, graph);
    for (size_t unit = 0; unit < graph->groups->units.count; unit++)
        state->waits[unit] =
            (float)fmin(MAX_WAIT, -1 / expm1(-rows * gbs_softplus(graph->base[unit])));
}

static bool update(gbs_learner *learner, uint64_t number)
{
    choose_way(learner->self);
    return gbs_two_phase_update(learner, number);
}

static void fill(const gbs_objective *objective, const gbs_train_chunk *chunk)
{
    const thinned *state = objective->state;
    gbs_batch chains;

    if (objective->gradient.waits == NULL) {
        gbs_pcd.fill(objective, chunk);
        return;
    }
    gbs_batch_slice(&chains, &objective->negatives, chunk->negatives);
    gbs_thinned_sweeps(&state->thinning, &chains, gbs_objective_rng_key(objective, chunk->now),
                       objective->sweeps);
}

static void follow(gbs_objective *objective, gbs_train_step now)
{
    if (objective->gradient.waits != NULL && gbs_scouts_are_due(objective->learner, now.update))
        gbs_graph_refresh(objective->graph);
    gbs_pcd.follow(objective, now);
}

/* Both sides are a chain's state. */
static gbs_status visit_chains(const gbs_objective *objective, gbs_tensor_visitor visitor)
{
    return gbs_visit_chains(visitor, "run.chains.", &objective->negatives,
                            objective->graph->visible | objective->graph->hidden);
}

static gbs_status visit(const gbs_learner *learner, gbs_tensor_visitor visitor)
{
    if (visitor.restoring)
        choose_way(learner->self);
    return gbs_two_phase_visit(learner, visitor);
}

const gbs_method gbs_thinned_pcd = {
    {"pcd", create, gbs_two_phase_start, update, visit, .jumps = true},
    alloc,
    fill,
    start,
    .follow = follow,
    .visit = visit_chains,
    .allows_quantized = true};
