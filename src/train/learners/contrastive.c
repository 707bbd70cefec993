/* Contrastive divergence. The negative chains restart at the data (CD-k: Bengio 2009, Algorithm 1),
 * carry on from the last update (PCD: Tieleman 2008), or carry on under fast weights that push them
 * away from where they have been (FPCD: Tieleman and Hinton 2009).
 *
 * Between updates, a chain's state is its marginalized side, which saves a pass through the
 * weights. With lateral couplings it is both sides. */
#include <string.h>

#include "device/classes.h"
#include "sample/transitions/sweep.h"
#include "train/learners/scouts.h"
#include "train/learners/two_phase.h"
#include "train/optimizers/optimizer.h"

#define FAST_MEMORY 0.95F /* the share of the fast weights that is left after an update */

/* The fast weights' constant rate, as a share of the slow weights' first. With Adam's momentum on
 * top of their own memory, the whole rate makes the chains swing between modes. */
#define FAST_RATE 0.2

/* h -> v -> ... -> v, for as many visible draws as there are steps. Where those are many, a
 * jump takes the place of some. Returns the next free tick. */
static gbs_rng_key run_chains(const gbs_objective *objective, const gbs_batch *chains,
                              gbs_rng_key rng)
{
    const gbs_graph *graph = chains->graph;
    const gbs_jumps *jumps = graph->mixture != NULL ? objective->learner->jumps : NULL;
    const size_t steps =
        objective->sweeps -
        (jumps != NULL && objective->sweeps >= 2 * (size_t)GBS_JUMP_SWEEPS ? GBS_JUMP_SWEEPS : 0);

    gbs_gibbs_sweeps(
        chains, &(gbs_gibbs_config){gbs_untempered(graph), rng, jumps, .from_marginalized = true},
        (gbs_range){0, 1});
    gbs_sweep(chains, gbs_untempered(graph), rng, (gbs_range){1, steps - 1});
    rng.tick += steps;
    return rng;
}

static gbs_status alloc_restarting(gbs_objective *objective, gbs_arena *arena)
{
    objective->each = 1;
    objective->negatives = gbs_batch_alloc(arena, objective->graph, objective->max_rows, false);
    return gbs_arena_status(arena);
}

static void fill_restarting(const gbs_objective *objective, const gbs_train_chunk *chunk)
{
    const gbs_graph *graph = objective->graph;
    const gbs_rng_key rng = gbs_objective_rng_key(objective, chunk->now);
    gbs_batch chains;
    gbs_batch data;

    gbs_batch_slice(&chains, &objective->negatives, chunk->negatives);
    gbs_batch_slice(&data, chunk->data, (gbs_range){0, chains.rows});
    for (size_t group = 0; gbs_next_in(graph->marginalized, &group); group++) {
        data.groups[group].values = chains.groups[group].values;
        data.groups[group].before = chains.groups[group].before;
    }
    for (size_t group = 0; graph->lateral && gbs_next_in(graph->retained, &group); group++)
        gbs_copy_rows(&chains, chains.groups[group].values, data.groups[group].values, NULL);
    for (size_t group = 0; graph->given != 0 && group < graph->group_count; group++) {
        if (group == gbs_given_group(graph))
            gbs_values_copy(chains.groups[group].values, data.groups[group].values);
        else
            chains.groups[group].shift = data.groups[group].shift;
    }
    gbs_batch_sample(&data, graph->marginalized, gbs_untempered(graph), rng);
    run_chains(objective, &chains, rng);
}

const gbs_method gbs_cd = {{GBS_TWO_PHASE("cd"), .relocate = gbs_relocate_chains},
                           alloc_restarting,
                           fill_restarting,
                           .allows_quantized = true};

/* Where a label is learnt, CD is the default, so its clusters' shares must come right too. */
const gbs_method gbs_jumping_cd = {{GBS_TWO_PHASE("cd"), .jumps = true},
                                   alloc_restarting,
                                   fill_restarting,
                                   .allows_quantized = true};

static gbs_status alloc_nothing(gbs_objective *objective, gbs_arena *arena)
{
    objective->negatives = gbs_batch_alloc(arena, objective->graph, 0, false);
    return gbs_arena_status(arena);
}

static void fill_nothing(const gbs_objective *objective, const gbs_train_chunk *chunk)
{
    (void)objective, (void)chunk;
}

/* For a label that is learnt without a generative term. */
const gbs_method gbs_no_chains = {{GBS_TWO_PHASE("discriminative")}, alloc_nothing, fill_nothing};

static gbs_status alloc_persistent(gbs_objective *objective, gbs_arena *arena)
{
    const gbs_scouts scouts = gbs_scouts_alloc(arena, objective->graph, objective->chains);

    objective->state = gbs_arena_copy(arena, &scouts, 1, sizeof scouts);
    objective->negatives = gbs_batch_alloc(arena, objective->graph, objective->chains, false);
    return gbs_arena_status(arena);
}

static void start_persistent(gbs_objective *objective)
{
    const gbs_graph *graph = objective->negatives.graph;

    gbs_objective_start_chains(objective, &objective->negatives);
    gbs_batch_sample(&objective->negatives, graph->marginalized, gbs_untempered(graph),
                     (gbs_rng_key){objective->seed, GBS_FOR_FIRST_CHAINS});
}

static void fill_persistent(const gbs_objective *objective, const gbs_train_chunk *chunk)
{
    gbs_batch chains;

    gbs_batch_slice(&chains, &objective->negatives, chunk->negatives);

    const gbs_rng_key next =
        run_chains(objective, &chains, gbs_objective_rng_key(objective, chunk->now));
    gbs_batch_sample(&chains, chains.graph->marginalized, gbs_untempered(chains.graph), next);
}

static void send_scouts(gbs_objective *objective, gbs_train_step now)
{
    if (gbs_scouts_are_due(objective->learner, now.update) &&
        gbs_learner_download(objective->learner) == GBS_OK)
        gbs_scout(objective->state, &objective->negatives, gbs_subseed(now.seed, now.update, 0));
}

static gbs_status visit_persistent(const gbs_objective *objective, gbs_tensor_visitor visitor)
{
    const gbs_batch *chains = &objective->negatives;
    const gbs_graph *graph = objective->graph;

    /* In checkpoints of 0.1.0's ptt, which have a reservoir, a chain's state is its retained side.
     */
    if (visitor.restoring &&
        gbs_archive_find(visitor.archive, "run.reservoir.log_weights") != NULL) {
        GBS_TRY(gbs_visit_chains(visitor, "run.chains.", chains, graph->retained));
        gbs_batch_compute_inputs(chains, graph->retained);
        gbs_batch_sample(chains, graph->marginalized, gbs_untempered(graph),
                         (gbs_rng_key){objective->seed, GBS_FOR_FIRST_CHAINS});
        return GBS_OK;
    }
    return gbs_visit_chains(visitor, "run.chains.", chains,
                            graph->marginalized | (graph->lateral ? graph->retained : 0));
}

const gbs_method gbs_pcd = {{GBS_TWO_PHASE("pcd"), .relocate = gbs_relocate_chains, .jumps = true},
                            alloc_persistent,
                            fill_persistent,
                            start_persistent,
                            .follow = send_scouts,
                            .visit = visit_persistent,
                            .allows_quantized = true};

typedef struct fast_weights {
    gbs_graph fast; /* whose parameters are the fast weights alone */
    gbs_graph sum;  /* slow plus fast, under which the chains run */
    gbs_optimizer_config config;
    gbs_optimizer optimizer;
    gbs_precision precision; /* of the sum */
} fast_weights;

static gbs_status alloc_fast(gbs_objective *objective, gbs_arena *arena)
{
    const size_t chains = objective->chains;
    fast_weights *state = gbs_arena_alloc(arena, 1, sizeof *state);

    GBS_TRY(gbs_arena_status(arena));
    objective->state = state;
    state->config = objective->config->optimizer;
    state->config.learning_rate *= FAST_RATE;
    state->config.decay = GBS_DECAY_NONE;
    state->config.l1 = 0;
    state->config.l2 = 0;
    state->config.sparsity = 0;

    GBS_TRY(gbs_graph_twin(&state->fast, arena, objective->graph));
    GBS_TRY(gbs_graph_twin(&state->sum, arena, objective->graph));
    objective->negatives = gbs_batch_alloc(arena, &state->sum, chains, false);
    GBS_TRY(
        gbs_optimizer_alloc(&state->optimizer, arena, &state->fast,
                            objective->max_rows * (1 + gbs_class_count(objective->graph)) + chains,
                            objective->learner->ctx, &state->config));
    state->precision = state->optimizer.precision;
    state->optimizer.precision.count = 0;
    state->optimizer.names = "run.fast.";
    return GBS_OK;
}

static void add_fast_to_slow(gbs_objective *objective, gbs_train_step now)
{
    const fast_weights *state = objective->state;
    const gbs_graph *sum = &state->sum;

    (void)now;
    memcpy(sum->parameters, objective->graph->parameters, sum->size * sizeof(float));
    gbs_cpu()->add_row(sum->parameters, 1, state->fast.parameters, sum->size);
    gbs_graph_refresh(sum);
    gbs_precision_constrain(&state->precision, sum);
}

static void start_fast(gbs_objective *objective)
{
    fast_weights *state = objective->state;

    gbs_optimizer_start(&state->optimizer, 1);
    add_fast_to_slow(objective, (gbs_train_step){0});
    start_persistent(objective);
}

static void step_fast(gbs_objective *objective, gbs_train_step now)
{
    const fast_weights *state = objective->state;

    gbs_cpu()->scale_row(state->fast.parameters, FAST_MEMORY, state->fast.size);
    gbs_optimizer_step(&state->optimizer, &objective->gradient, now.update, 1);
}

static gbs_status visit_fast(const gbs_objective *objective, gbs_tensor_visitor visitor)
{
    const fast_weights *state = objective->state;

    GBS_TRY(gbs_visit_parameters(visitor, "run.fast.", &state->fast, state->fast.parameters));
    GBS_TRY(gbs_optimizer_visit(&state->optimizer, visitor));
    return visit_persistent(objective, visitor);
}

const gbs_method gbs_fast_pcd = {{GBS_TWO_PHASE("fpcd")}, alloc_fast, fill_persistent, start_fast,
                                 add_fast_to_slow,        step_fast,  visit_fast};
