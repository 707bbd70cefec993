/* Trades between rungs, and the spacing of the rungs. */
#include "sample/annealing/tempering.h"

#include <math.h>
#include <string.h>

/* Every gap counts as rejecting at least this much, so that none can swallow the whole path. */
#define MIN_REJECTION 0.01

#define WANTED_REJECTION (1.0 / 3)

gbs_ladder gbs_ladder_alloc(gbs_arena *arena, const gbs_graph *graph, size_t chains, size_t rungs)
{
    const size_t rows = gbs_times(chains, rungs);
    gbs_ladder ladder = {gbs_batch_alloc(arena, graph, rows, false), chains, rungs};

    ladder.betas = gbs_arena_alloc(arena, rungs, sizeof *ladder.betas);
    ladder.params = gbs_arena_alloc(arena, rungs, graph->unit_params_size * sizeof *ladder.params);
    ladder.accepted = gbs_arena_alloc(arena, rows, sizeof *ladder.accepted);
    ladder.offered = gbs_arena_alloc(arena, rows, sizeof *ladder.offered);
    ladder.renewed = gbs_arena_alloc(arena, rows, sizeof *ladder.renewed);
    ladder.swaps = gbs_arena_alloc(arena, chains, sizeof *ladder.swaps);
    ladder.scratch = gbs_arena_alloc(arena, 2 * chains + rungs, sizeof *ladder.scratch);
    for (size_t rung = 0; rung < rungs && !arena->failed; rung++)
        ladder.betas[rung] = 1 - (double)rung / (double)(rungs - 1);
    return ladder;
}

static gbs_temperature temperature_of(const gbs_ladder *ladder, size_t rung)
{
    return (gbs_temperature){(float)ladder->betas[rung],
                             ladder->params + rung * ladder->states.graph->unit_params_size};
}

void gbs_ladder_temper(const gbs_ladder *ladder)
{
    for (size_t rung = 0; rung < ladder->rungs; rung++)
        gbs_temper(ladder->states.graph, (float)ladder->betas[rung],
                   temperature_of(ladder, rung).params);
}

void gbs_ladder_rung(gbs_batch *slice, const gbs_ladder *ladder, size_t rung, gbs_range chains)
{
    gbs_batch_slice(slice, &ladder->states,
                    (gbs_range){rung * ladder->chains + chains.first, chains.count});
}

void gbs_ladder_start(const gbs_ladder *ladder, gbs_range chains, float *zeros, gbs_rng_key rng)
{
    for (size_t rung = 0; rung < ladder->rungs; rung++) {
        gbs_batch slice;

        gbs_ladder_rung(&slice, ladder, rung, chains);
        gbs_disperse_chains(&slice, temperature_of(ladder, rung), zeros, rng);
        memset(ladder->renewed + rung * ladder->chains + chains.first, 0,
               chains.count * sizeof *ladder->renewed);
    }
}

/* The Metropolis test compares free energies, so the hidden units add no noise to it. */
static void trade(const gbs_ladder *ladder, size_t rung, gbs_range chains, gbs_rng_key rng)
{
    double *log_odds = ladder->scratch + chains.first;
    double *term = log_odds + ladder->chains;
    bool *swaps = ladder->swaps + chains.first;
    gbs_batch pair[2];

    memset(log_odds, 0, chains.count * sizeof *log_odds);
    for (size_t side = 0; side < 2; side++) {
        gbs_ladder_rung(&pair[side], ladder, rung + side, chains);
        gbs_add_log_weights(&pair[side], temperature_of(ladder, rung + side), -1, term, log_odds);
        gbs_add_log_weights(&pair[side], temperature_of(ladder, rung + 1 - side), 1, term,
                            log_odds);
    }

    for (size_t row = 0; row < chains.count; row++) {
        const size_t at = rung * ladder->chains + chains.first + row;
        const double prob = gbs_metropolis_prob(log_odds[row]);

        ladder->accepted[at] += prob;
        ladder->offered[at]++;
        swaps[row] = gbs_row_uniform(rng, pair[0].first + row, 0) < prob;
        if (swaps[row]) {
            const bool renewed = ladder->renewed[at];

            ladder->renewed[at] = ladder->renewed[at + ladder->chains];
            ladder->renewed[at + ladder->chains] = renewed;
        }
    }
    gbs_batch_swap_rows(&pair[0], &pair[1], swaps);
}

void gbs_ladder_step(const gbs_ladder *ladder, gbs_range chains, gbs_rng_key rng, size_t step,
                     uint64_t round)
{
    gbs_rng_key trades = rng;

    trades.tick += step;
    for (size_t rung = round % 2; rung + 1 < ladder->rungs; rung += 2)
        trade(ladder, rung, chains, trades);

    for (size_t rung = 0; rung < ladder->rungs; rung++) {
        gbs_batch slice;

        gbs_ladder_rung(&slice, ladder, rung, chains);
        gbs_sweep(&slice, temperature_of(ladder, rung), rng, (gbs_range){step, 1});
    }
    memset(ladder->renewed + (ladder->rungs - 1) * ladder->chains + chains.first, true,
           chains.count * sizeof *ladder->renewed);
}

double gbs_ladder_swap_rate(const gbs_ladder *ladder, size_t rung)
{
    double accepted = 0;
    double offered = 0;

    for (size_t at = rung * ladder->chains; at < (rung + 1) * ladder->chains; at++) {
        accepted += ladder->accepted[at];
        offered += ladder->offered[at];
    }
    return offered > 0 ? accepted / offered : 0;
}

/* Rounded, so that the last bits of a processor's sums do not reach the betas. */
static double rejection_at(const gbs_ladder *ladder, size_t rung)
{
    return fmax(MIN_REJECTION, round(1000 * (1 - gbs_ladder_swap_rate(ladder, rung))) / 1000);
}

static double total_rejection(const gbs_ladder *ladder)
{
    double total = 0;

    for (size_t rung = 0; rung + 1 < ladder->rungs; rung++)
        total += rejection_at(ladder, rung);
    return total;
}

size_t gbs_ladder_rungs_wanted(const gbs_ladder *ladder)
{
    return 2 + (size_t)ceil(total_rejection(ladder) / WANTED_REJECTION);
}

/* Rejection adds up along the path like a length, which the new rungs cut into equal parts. */
void gbs_ladder_tune(gbs_ladder *ladder, size_t rungs)
{
    const double part = total_rejection(ladder) / (double)(rungs - 1);
    double *betas = ladder->scratch;
    double passed = 0;

    betas[0] = 1;
    for (size_t rung = 1, gap = 0; rung + 1 < rungs; rung++) {
        while (gap + 2 < ladder->rungs && passed + rejection_at(ladder, gap) < part * (double)rung)
            passed += rejection_at(ladder, gap++);

        const double share = (part * (double)rung - passed) / rejection_at(ladder, gap);
        betas[rung] = ladder->betas[gap] + share * (ladder->betas[gap + 1] - ladder->betas[gap]);
    }
    betas[rungs - 1] = 0;

    memcpy(ladder->betas, betas, rungs * sizeof *betas);
    memset(ladder->accepted, 0, ladder->states.rows * sizeof *ladder->accepted);
    memset(ladder->offered, 0, ladder->states.rows * sizeof *ladder->offered);
    ladder->rungs = rungs;
    gbs_ladder_temper(ladder);
}
