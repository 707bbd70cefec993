/* Proposes and judges jumps. */
#include "sample/transitions/jump.h"

#include <string.h>

#include "sample/transitions/sweep.h"

/* Under a clamp, this share of the jumps still aim by the unclamped weights, in case the mixture is
 * surer of the clamp's meaning than the model is. */
#define DEFENSIVE_SHARE 0.05F

enum {
    FROM,
    TO,
    ACCEPTANCE
}; /* the numbers of a row's uniforms */

gbs_jumps gbs_jumps_alloc(gbs_arena *arena, const gbs_graph *graph, size_t chains, bool greys)
{
    gbs_jumps jumps = {.proposals = gbs_batch_alloc(arena, graph, chains, greys)};

    jumps.scores = gbs_arena_alloc(arena, chains, sizeof *jumps.scores);
    jumps.log_odds = gbs_arena_alloc(arena, chains, sizeof *jumps.log_odds);
    jumps.scratch = gbs_arena_alloc(arena, chains, sizeof *jumps.scratch);
    jumps.from = gbs_arena_alloc(arena, chains, sizeof *jumps.from);
    jumps.to = gbs_arena_alloc(arena, chains, sizeof *jumps.to);
    jumps.are_accepted = gbs_arena_alloc(arena, chains, sizeof *jumps.are_accepted);
    jumps.passes = gbs_arena_alloc(arena, chains, sizeof *jumps.passes);
    return jumps;
}

void gbs_jumps_aim(gbs_jumps *jumps, const gbs_mixture *mixture, const gbs_batch *chains)
{
    const gbs_by_component clamped = gbs_mixture_clamp_scores(mixture, chains);

    gbs_mixture_posterior(mixture, &mixture->log_weights, &clamped, 1, &jumps->prior);
    jumps->mixture = mixture;
    for (size_t z = 0; z < mixture->count; z++) {
        jumps->prior.of[z] += DEFENSIVE_SHARE * (mixture->weights[z] - jumps->prior.of[z]);
        jumps->log_prior.of[z] =
            logf(jumps->prior.of[z]) - (chains->graph->lateral ? clamped.of[z] : 0);
    }
}

/* log_odds += sign * log(P(x) / Q(x)). It leaves the rows' scores. */
static void add_log_ratios(const gbs_jumps *jumps, const gbs_batch *batch, gbs_set side,
                           double sign)
{
    const gbs_graph *graph = batch->graph;
    gbs_by_component *scores = jumps->scores + batch->first;
    double *log_odds = jumps->log_odds + batch->first;
    double *terms = jumps->scratch + batch->first;

    gbs_batch_log_weights(batch, side, gbs_untempered(graph), terms);
    for (size_t row = 0; row < batch->rows; row++)
        log_odds[row] += sign * terms[row];

    gbs_mixture_scores(jumps->mixture, batch, side, scores);
    gbs_batch_state_weights(batch, side, gbs_independent(graph), terms);
    for (size_t row = 0; row < batch->rows; row++)
        log_odds[row] -=
            sign * (terms[row] + gbs_mixture_posterior(jumps->mixture, &jumps->log_prior,
                                                       &scores[row], 1, NULL));
}

static void propose(const gbs_jumps *jumps, const gbs_batch *proposals, gbs_set side,
                    gbs_rng_key rng)
{
    const gbs_mixture *mixture = jumps->mixture;
    const gbs_temperature from = {0, mixture->params, jumps->from + proposals->first};
    const gbs_temperature to = {0, mixture->params, jumps->to + proposals->first};

    for (size_t chain = proposals->first; chain < proposals->first + proposals->rows; chain++) {
        gbs_by_component posterior;

        gbs_mixture_posterior(mixture, &jumps->log_prior, &jumps->scores[chain], 1, &posterior);
        jumps->from[chain] =
            (uint8_t)gbs_pick_component(mixture, posterior.of, gbs_row_uniform(rng, chain, FROM));
        jumps->to[chain] =
            (uint8_t)gbs_pick_component(mixture, jumps->prior.of, gbs_row_uniform(rng, chain, TO));
    }
    gbs_batch_sample(proposals, side, to, rng);
    rng.purpose = GBS_FOR_COUPLING;
    gbs_batch_keep_suitable(proposals, side, from, to, rng);
}

/* Copies the values on the jumping side, and the inputs that they give. */
static void copy_states(const gbs_batch *to, const gbs_batch *from, gbs_set side,
                        const bool *chosen)
{
    for (size_t group = 0; group < from->graph->group_count; group++) {
        const gbs_state *state = &from->groups[group];

        if (side & gbs_only(group))
            gbs_copy_rows(to, to->groups[group].values, state->values, chosen);
        else
            gbs_copy_rows(to, to->groups[group].input, state->input, chosen);
        if (state->lateral.data != NULL)
            gbs_copy_rows(to, to->groups[group].lateral, state->lateral, chosen);
    }
}

void gbs_jump(const gbs_jumps *jumps, const gbs_batch *chains, gbs_set side, gbs_rng_key rng)
{
    const gbs_graph *graph = chains->graph;
    gbs_batch proposals;

    if (jumps == NULL || jumps->mixture == NULL || side != gbs_jump_side(graph))
        return;

    /* The proposals read the clamps, and the clamped values, from the chains. */
    gbs_batch_slice(&proposals, &jumps->proposals, (gbs_range){chains->first, chains->rows});
    proposals.graph = graph;
    proposals.device = chains->device;
    proposals.clamps = chains->clamps;
    for (size_t group = 0; group < graph->group_count; group++) {
        proposals.groups[group].clamped = chains->groups[group].clamped;
        if (side & gbs_only(group))
            gbs_copy_rows(chains, proposals.groups[group].before, chains->groups[group].values,
                          NULL);
        else
            proposals.groups[group].values = chains->groups[group].values;
    }

    rng.purpose = GBS_FOR_JUMPS;
    memset(jumps->log_odds + chains->first, 0, chains->rows * sizeof *jumps->log_odds);
    add_log_ratios(jumps, chains, side, -1);
    copy_states(&proposals, chains, side, NULL);
    propose(jumps, &proposals, side, rng);
    if (graph->lateral)
        gbs_batch_compute_inputs(&proposals, side);
    else
        gbs_batch_update_inputs(&proposals, side);
    add_log_ratios(jumps, &proposals, side, 1);

    for (size_t chain = chains->first; chain < chains->first + chains->rows; chain++) {
        const double prob = gbs_metropolis_prob(jumps->log_odds[chain]);

        jumps->passes[chain] += jumps->from[chain] != jumps->to[chain] ? prob : 0;
        jumps->are_accepted[chain] = gbs_row_uniform(rng, chain, ACCEPTANCE) < prob;
    }
    copy_states(chains, &proposals, side, jumps->are_accepted + chains->first);
}
