/* Runs chains from dispersed starts until they agree, and then gives rows a block at a time. */
#ifndef GBS_SAMPLE_SAMPLERS_SAMPLER_H
#define GBS_SAMPLE_SAMPLERS_SAMPLER_H

#include "base/report.h"
#include "sample/samplers/r_hat.h"
#include "sample/transitions/sweep.h"

enum {
    GBS_FIRST_STEPS = 128,
    GBS_FORECAST_STEPS = 1024 /* from here on, R-hat says roughly how many steps would be needed */
};

#define GBS_SAMPLING_BUDGET 1.5e11 /* some half a minute on two cores */

/* The transitions that --sampler can name, beside auto. */
#define GBS_EACH_TRANSITION(TRANSITION)                                                            \
    TRANSITION(GIBBS, gbs_gibbs_transition, "gibbs")                                               \
    TRANSITION(TEMPERING, gbs_tempered_transition, "tempering")                                    \
    TRANSITION(HMC, gbs_hmc_transition, "hmc")                                                     \
    TRANSITION(EXACT, gbs_exact_transition, "exact")                                               \
    TRANSITION(ANNEAL, gbs_cooling_transition, "anneal")                                           \
    /* the end */

#define GBS_TRANSITION_NUMBER(number, transition, name) GBS_SAMPLER_##number,

enum {
    GBS_SAMPLER_AUTO,
    GBS_EACH_TRANSITION(GBS_TRANSITION_NUMBER)
};

enum {
    GBS_SCAN_SYSTEMATIC,
    GBS_SCAN_RANDOM
};

typedef struct gbs_sampler_config {
    int kind, scan;
    int64_t steps, chains, rungs;
    double temperature;
} gbs_sampler_config;

static inline gbs_sampler_config gbs_automatic_sampler(void)
{
    return (gbs_sampler_config){
        .steps = GBS_AUTO, .chains = GBS_AUTO, .rungs = GBS_AUTO, .temperature = GBS_AUTO};
}

typedef struct gbs_sampler gbs_sampler;

/* One step of a slice of a sampler's chains. */
typedef struct gbs_move {
    const gbs_batch *slice;
    size_t first; /* its place among the chains */
    size_t step, worker;
    gbs_rng_key rng; /* the step draws at rng.tick + step */
} gbs_move;

/* A way to move chains. Only the first four members are needed. */
typedef struct gbs_transition {
    const char *name;
    const char *subject; /* of a verdict on its chains */

    /* Makes the sampler's `self`. It may replace its chains, which hold the one row of `clamps`. */
    gbs_status (*begin)(gbs_sampler *sampler, gbs_arena *arena, const gbs_batch *clamps);

    /* Leaves the model's distribution as it is. The hidden inputs are right before and after. */
    void (*move)(const gbs_sampler *sampler, const gbs_move *move);

    /* Starts a slice before step 0, at move->rng.tick. By default the chains are dispersed. */
    void (*start)(const gbs_sampler *sampler, const gbs_move *move);

    int (*report)(const gbs_sampler *sampler, json_t *report); /* adds to it */

    /* For one whose chains are too dear to start anew for each block of rows, and so run on:
     * whether a chain still holds a state that is left over from the start. */
    bool (*is_stale)(const gbs_sampler *sampler, size_t chain);

    size_t block;      /* the most chains at once, if fewer than usual */
    bool is_exact;     /* its start is an independent draw, and it has no move */
    bool is_optimiser; /* it seeks low energies, and has no equilibrium to judge */
} gbs_transition;

#define GBS_TRANSITION_DECLARED(number, transition, name) extern const gbs_transition transition;
GBS_EACH_TRANSITION(GBS_TRANSITION_DECLARED)

/* For a sampler that has `held`. */
extern const gbs_transition gbs_held_transition;

struct gbs_sampler {
    const gbs_transition *transition;
    size_t count;
    double budget; /* for its first block, in the units of gbs_graph_sweep_cost() */
    const gbs_context *ctx;
    const gbs_sampler_config *config;
    const gbs_batch *held; /* NULL, or one row of clamps at the bottom of a belief network */

    gbs_batch chains; /* the latest block */
    size_t first_row; /* of that block, among the `count` */
    float *broad;     /* unit parameters that are all zero */

    /* The transition may set these, and `steps`. */
    void *self;
    gbs_batch *states;        /* as in gbs_chain_run, where a device can make its moves */
    const gbs_batch *columns; /* the chains' own rows at the bottom of a stack, or NULL */
    const char *subject;
    size_t copies;          /* states that each chain has */
    size_t sweeps;          /* what a step costs each of those */
    const double *accepted; /* for each chain, the sum of its moves' probabilities of acceptance */
    const char *acceptance_key; /* of their mean, in the report */

    /* Of the first block, which is the one judged. */
    gbs_trace trace;
    bool judging;
    size_t steps, spacing;
    size_t *stale; /* for each chain, the snapshots of a state that had never been renewed */
    double r_hat, autocorrelation_time, acceptance;
    bool agree; /* the chains do, with each other */
    bool mixed; /* and with annealed ones */
};

/* Gives a copy of a graph the config's scan, with a warning where that has no effect. */
void gbs_choose_scan(gbs_graph *graph, const gbs_context *ctx, const gbs_sampler_config *config);

/* Runs a sampler whose first five or six members are set, for the config's steps or until its
 * chains agree. That draws the first block. `clamps` is one row. */
gbs_status gbs_sampler_settle(gbs_sampler *sampler, gbs_arena *arena, const gbs_batch *clamps);

/* The same on every rank. Each takes the verdict of the worst, so that all make the same choice. */
gbs_status gbs_settle_together(gbs_sampler *sampler, gbs_arena *arena, const gbs_batch *clamps);

/* For transitions: some steps of the chains, with random numbers of their own for each `block`. */
gbs_status gbs_sampler_run(const gbs_sampler *sampler, gbs_range steps, size_t block,
                           const char *task);

/* Whether the states under one row of clamps can be listed in memory, within a budget. */
bool gbs_can_draw_exactly(const gbs_batch *clamps, double budget);

/* Whether a budget allows tuning a ladder and running it a little. */
bool gbs_can_temper(const gbs_graph *graph, double budget);

typedef struct gbs_samplers {
    gbs_sampler first;
    gbs_sampler ladder; /* of no steps unless it had to be tried */
    gbs_sampler *chosen;
} gbs_samplers;

/* Settles the config's sampler for `count` rows. Under auto that is exact draws if the model allows
 * them, or else Gibbs, and then tempering. Ranks all call it, and all end with the same choice. */
gbs_status gbs_samplers_try(gbs_samplers *samplers, gbs_arena *arena, const gbs_batch *clamps,
                            size_t count, double budget, const gbs_context *ctx,
                            const gbs_sampler_config *config);

/* Draws the next block. */
gbs_status gbs_sampler_next(gbs_sampler *sampler);

/* Warns if the chains did not agree, and says how they ran. */
json_t *gbs_sampler_conclude(const gbs_sampler *sampler, const gbs_context *ctx);

/* The same report of rows that were drawn with no sampler. */
static inline json_t *gbs_exact_draws_json(size_t rows)
{
    return json_pack("{s:I, s:s, s:i, s:b, s:n, s:n}", "rows", (json_int_t)rows, "sampler", "exact",
                     "steps", 0, "mixed", true, "r_hat", "autocorrelation_time");
}

#endif
