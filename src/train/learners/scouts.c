/* Sends the scouts out, and weighs their wells against those of the chains. */
#include "train/learners/scouts.h"

#include <string.h>

#include "base/run/parallel.h"
#include "sample/transitions/sweep.h"

enum {
    PERIOD = 64, /* updates */
    SCOUTS = 16,
    FALLING_SWEEPS = 24,
    OUTWEIGHED = 10 /* a well is heavy if no more than one chain in so many is in a heavier */
};

gbs_scouts gbs_scouts_alloc(gbs_arena *arena, const gbs_graph *graph, size_t chains)
{
    gbs_scouts scouts = {gbs_batch_alloc(arena, graph, SCOUTS, false)};

    scouts.zeros = gbs_arena_alloc(arena, graph->unit_params_size, sizeof *scouts.zeros);
    scouts.masses = gbs_arena_alloc(arena, SCOUTS + chains, sizeof *scouts.masses);
    scouts.scratch = gbs_arena_alloc(arena, SCOUTS + chains, sizeof *scouts.scratch);
    return scouts;
}

/* Scouts make whole sweeps, so beside thinned ones they go out less often. */
bool gbs_scouts_are_due(const gbs_learner *learner, uint64_t update)
{
    const double rarity = learner->graph->mixture == NULL ? 1 + learner->spared / learner->cost : 1;

    return learner->jumps != NULL && (update + 1) % (uint64_t)(PERIOD * rarity) == 0;
}

/* A well's log weight is about that of a state in it, plus the entropy of each retained unit given
 * the rest. */
static void weigh(const gbs_batch *states, double *masses, double *log_probs)
{
    const gbs_graph *graph = states->graph;

    gbs_batch_compute_inputs(states, graph->retained);
    gbs_batch_compute_inputs(states, graph->marginalized);
    gbs_batch_log_weights(states, graph->retained, gbs_untempered(graph), masses);

    memset(log_probs, 0, states->rows * sizeof *log_probs);
    for (size_t group = 0; gbs_next_in(graph->retained, &group); group++) {
        gbs_batch_merge_inputs(states, group);
        gbs_batch_add_log_conditional(states, group, group, log_probs);
    }
    for (size_t row = 0; row < states->rows; row++)
        masses[row] -= log_probs[row];
}

typedef struct scouting {
    const gbs_scouts *scouts;
    gbs_rng_key rng;
} scouting;

static void fall(void *context, gbs_range rows, size_t worker)
{
    const scouting *job = context;
    const gbs_scouts *scouts = job->scouts;
    const gbs_temperature model = gbs_untempered(scouts->states.graph);
    gbs_batch slice;

    (void)worker;
    gbs_batch_slice(&slice, &scouts->states, rows);
    gbs_disperse_chains(&slice, model, scouts->zeros, job->rng);
    gbs_sweep(&slice, model, (gbs_rng_key){job->rng.seed, job->rng.purpose, .tick = 1},
              (gbs_range){0, FALLING_SWEEPS});
    weigh(&slice, scouts->masses + rows.first, scouts->scratch + rows.first);
}

void gbs_scout(const gbs_scouts *scouts, const gbs_batch *chains, uint64_t seed)
{
    const gbs_graph *graph = chains->graph;
    const size_t replaced = (size_t)(seed % chains->rows);
    scouting job = {scouts, {seed, GBS_FOR_PROBES}};
    size_t best = 0;
    size_t heavier = 0;

    gbs_for_slices(graph, SCOUTS, FALLING_SWEEPS, fall, &job);
    weigh(chains, scouts->masses + SCOUTS, scouts->scratch + SCOUTS);

    for (size_t scout = 1; scout < SCOUTS; scout++)
        best = scouts->masses[scout] > scouts->masses[best] ? scout : best;
    for (size_t chain = 0; chain < chains->rows; chain++)
        heavier += !(scouts->masses[SCOUTS + chain] < scouts->masses[best]);
    for (size_t group = 0; heavier <= chains->rows / OUTWEIGHED && group < graph->group_count;
         group++)
        gbs_values_copy_row(chains->groups[group].values, replaced,
                            scouts->states.groups[group].values, best);
}
