/* Maximum likelihood, with a persistent chain at each quantile of the lengths. Neighbours trade
 * their lengths as in parallel tempering, so what the short, hot chains find reaches the long ones.
 */
#include <stdlib.h>

#include "couplings/dense.h"
#include "models/topics/topics.h"
#include "sample/transitions/sweep.h"
#include "train/learners/objective.h"

enum {
    CHAINS = 64,
    SCOUTS = 8,
    COMPARED_ECHOES = 16
};

/* A unit's bias is multiplied by the length, so it takes smaller steps than the weights. */
#define BIAS_PACE 0.02F

/* A word may take this share of its echo, or the greatest that it has in any document, with so many
 * other words added to that. */
#define ECHO_SHARE 0.06
#define OTHER_WORDS 200

typedef struct ladder {
    gbs_topic_chains chains; /* and after those, the scouts */
    double *lengths;         /* of the rungs, which hold equal shares of the tokens */
    double *occupants;       /* each rung's chain */
    double *sorted;          /* scratch, for the training rows' lengths */
    double *loudest;         /* each word's greatest share of an echo, as a logarithm */
    double mean_length;
} ladder;

static gbs_status alloc(gbs_objective *objective, gbs_arena *arena)
{
    const gbs_graph *graph = objective->graph;
    ladder state = {gbs_topic_chains_alloc(arena, graph, CHAINS + SCOUTS),
                    gbs_arena_alloc(arena, CHAINS, sizeof(double)),
                    gbs_arena_alloc(arena, CHAINS, sizeof(double)),
                    gbs_arena_alloc(arena, objective->dataset->train.count, sizeof(double)),
                    gbs_arena_alloc(arena, graph->groups[GBS_TERMS].units.count, sizeof(double))};

    objective->state = gbs_arena_copy(arena, &state, 1, sizeof state);
    objective->positive.batch = gbs_batch_alloc(arena, graph, objective->max_rows, false);
    gbs_batch_hold_means(&objective->positive.batch, arena, graph->hidden);
    gbs_batch_slice(&objective->negatives, &state.chains.batch, (gbs_range){0, CHAINS});
    gbs_gradient_alloc(&objective->gradient, arena, graph, objective->max_rows + CHAINS);
    objective->gradient.averaged[GBS_POSITIVE] = objective->gradient.averaged[GBS_NEGATIVE] = 0;
    return gbs_arena_status(arena);
}

static gbs_status create(gbs_learner *learner, gbs_arena *arena)
{
    return gbs_objective_create(learner, arena, alloc);
}

static void note_shares(const ladder *state, const gbs_entries *counts, size_t row, double length)
{
    for (size_t at = counts->starts[row]; at < counts->starts[row + 1]; at++)
        state->loudest[counts->columns[at]] =
            fmax(state->loudest[counts->columns[at]], counts->values[at] / (length + OTHER_WORDS));
}

static void start(gbs_learner *learner)
{
    gbs_objective *objective = learner->self;
    ladder *state = objective->state;
    const gbs_rows *rows = &learner->dataset->train;
    const gbs_graph *graph = learner->graph;
    double total = 0;
    double passed = 0;

    gbs_objective_start(learner);
    objective->optimizer.hidden_pace = BIAS_PACE;
    for (size_t i = 0; i < rows->count; i++) {
        total += state->sorted[i] = gbs_document_length(rows->entries, rows->numbers[i]);
        note_shares(state, rows->entries, rows->numbers[i], state->sorted[i]);
    }
    state->mean_length = total / (double)rows->count;

    /* Among few words, each must have room to rise well above its mean. */
    for (size_t term = 0; term < graph->groups[GBS_TERMS].units.count; term++)
        state->loudest[term] =
            fmax(graph->base[term] / 2, log(fmax(ECHO_SHARE, state->loudest[term])));

    qsort(state->sorted, rows->count, sizeof *state->sorted, gbs_compare_doubles);
    for (size_t rung = 0, i = 0; rung < CHAINS; rung++) {
        while (i + 1 < rows->count &&
               passed + state->sorted[i] < ((double)rung + 0.5) / CHAINS * total)
            passed += state->sorted[i++];
        state->lengths[rung] = state->sorted[i];
        state->occupants[rung] = (double)rung;
    }
}

static void trade_lengths(const ladder *state, gbs_rng_key rng)
{
    const double *merits = state->chains.merits;

    for (size_t round = 0; round < CHAINS / 4; round++) {
        for (size_t rung = round % 2; rung + 1 < CHAINS; rung += 2) {
            const double lower = state->occupants[rung];
            const double upper = state->occupants[rung + 1];
            const double log_odds = (state->lengths[rung + 1] - state->lengths[rung]) *
                                    (merits[(size_t)lower] - merits[(size_t)upper]);

            if (gbs_row_uniform(rng, rung, round) < gbs_metropolis_prob(log_odds)) {
                state->occupants[rung] = upper;
                state->occupants[rung + 1] = lower;
            }
        }
    }
}

/* A peak that is narrow at every length can still hold all the weight of long documents. Scouts
 * climb from documents and from echoes, and one that ends above the coldest chain takes its place.
 */
static void relieve_scout(const ladder *state, const gbs_batch *documents, gbs_rng_key rng,
                          uint64_t update)
{
    const gbs_topic_chains *chains = &state->chains;
    const gbs_values states = chains->batch.groups[GBS_TOPICS].values;
    const size_t scout = CHAINS + update % SCOUTS;
    const size_t coldest = (size_t)state->occupants[CHAINS - 1];

    if (chains->merits[scout] > chains->merits[coldest])
        gbs_values_copy_row(states, coldest, states, scout);
    if (scout % 2 == 0) {
        gbs_topic_chain_start_at(chains, scout, documents, 0);
        return;
    }

    /* The loudest of a few words. */
    size_t loudest = 0;
    double most = -INFINITY;

    for (size_t i = 0; i < COMPARED_ECHOES; i++) {
        const size_t term =
            (size_t)(gbs_row_uniform(rng, CHAINS, i) * (double)chains->factors.count);
        const double merit = gbs_echo_merit(chains->batch.graph, term);

        loudest = merit > most ? term : loudest;
        most = merit > most ? merit : most;
    }
    gbs_topic_chain_start_at_echo(chains, scout, loudest);
}

static void damp_some(void *context, gbs_range panels, size_t worker)
{
    const ladder *state = context;
    const gbs_graph *graph = state->chains.batch.graph;
    const gbs_coupling *coupling = graph->couplings;
    const double usual = state->chains.merits[(size_t)state->occupants[CHAINS / 2]];

    (void)worker;
    for (size_t first = panels.first * GBS_PANEL; first < (panels.first + panels.count) * GBS_PANEL;
         first += GBS_PANEL) {
        for (size_t term = first; term < gbs_min(first + GBS_PANEL, coupling->ends[0].count);
             term++)
            gbs_damp_echo(graph, term, usual + state->loudest[term]);
        for (size_t column = 0; column < coupling->ends[1].stride; column += GBS_PANEL)
            gbs_dense_mirror_block(coupling, (gbs_range){first, GBS_PANEL}, column);
    }
}

static void load_some(void *context, gbs_range rows, size_t worker)
{
    const gbs_update *job = context;
    const gbs_gradient *gradient = &job->objective->gradient;
    gbs_batch slice;

    (void)worker;
    gbs_batch_slice(&slice, &gradient->phases[GBS_POSITIVE], rows);
    gbs_load_documents(&slice, job->rows.entries, job->rows.numbers + rows.first);
    gbs_gradient_weigh(gradient, GBS_POSITIVE, &slice);
}

/* A document counts for its tokens. */
static void set_weights(const gbs_update *job, const ladder *state)
{
    float *weights = job->objective->gradient.weights;
    double total = 0;

    for (size_t row = 0; row < job->rows.count; row++) {
        weights[row] *= (float)(gbs_document_length(job->rows.entries, job->rows.numbers[row]) /
                                state->mean_length);
        total += weights[row];
    }
    for (size_t chain = 0; chain < CHAINS; chain++)
        weights[job->rows.count + chain] = (float)(-total / CHAINS);
}

static bool update(gbs_learner *learner, uint64_t number)
{
    gbs_objective *objective = learner->self;
    gbs_gradient *gradient = &objective->gradient;
    const ladder *state = objective->state;
    gbs_update job = gbs_update_begin(objective, number);
    const gbs_rng_key rng = gbs_objective_rng_key(objective, job.now);

    set_weights(&job, state);
    gbs_for_slices(objective->graph, job.rows.count, 1, load_some, &job);

    for (size_t rung = 0; rung < CHAINS + SCOUTS; rung++)
        state->chains.lengths[rung < CHAINS ? (size_t)state->occupants[rung] : rung] =
            state->lengths[gbs_min(rung, CHAINS - 1)];
    gbs_topic_chains_follow(&state->chains);
    gbs_topic_chains_run(&state->chains, objective->sweeps, rng);
    gbs_gradient_weigh(gradient, GBS_NEGATIVE, &gradient->phases[GBS_NEGATIVE]);
    gbs_gradient_finish(gradient);
    gbs_update_end(&job);

    if (objective->graph->groups[GBS_TOPICS].units.count > GBS_FEW_TOPICS)
        gbs_parallel_shares(gbs_words(objective->graph->groups[GBS_TERMS].units.count),
                            gbs_team_size(), damp_some, objective->state);
    trade_lengths(state, rng);
    relieve_scout(state, &gradient->phases[GBS_POSITIVE], rng, number);
    return true;
}

static gbs_status visit(const gbs_learner *learner, gbs_tensor_visitor visitor)
{
    const ladder *state = ((const gbs_objective *)learner->self)->state;

    GBS_TRY(gbs_objective_visit(learner, visitor));
    GBS_TRY(gbs_visit_chains(visitor, "run.chains.", &state->chains.batch, learner->graph->hidden));
    GBS_TRY(gbs_visit_doubles(visitor, "run.rungs", state->occupants, CHAINS));
    for (size_t rung = 0; rung < CHAINS; rung++)
        if (!(state->occupants[rung] >= 0 && state->occupants[rung] < CHAINS))
            return gbs_archive_damaged(visitor.archive, "a rung has no chain");
    return GBS_OK;
}

const gbs_learner_ops gbs_topics_learner = {
    "pt", create, start, update, visit, .rank_refusal = GBS_RANK_REFUSAL("a topic model")};
