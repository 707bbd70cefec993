/* Simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983), on a geometric schedule. */
#include <float.h>
#include <math.h>

#include "sample/samplers/sampler.h"

enum {
    COOLING_STEPS = 2000
};

/* It cools from where the largest parameter hardly matters to where a thousandth of it does. */
#define FIRST_HEAT 0.1
#define LAST_HEAT 1e3

typedef struct schedule {
    double first_beta, last_beta;
    float *heated; /* unit parameters for each worker */
} schedule;

static gbs_status begin(gbs_sampler *sampler, gbs_arena *arena, const gbs_batch *clamps)
{
    const gbs_graph *graph = clamps->graph;
    const double temperature = sampler->config->temperature;
    float largest = FLT_MIN;

    for (size_t at = graph->unit_params_size; at < graph->size; at++)
        largest = fmaxf(largest, fabsf(graph->parameters[at]));
    largest = largest > FLT_MIN ? largest : 1;

    const double last = temperature != GBS_AUTO ? 1 / temperature : LAST_HEAT / largest;
    const schedule plan = {fmin(last, FIRST_HEAT / largest), last,
                           gbs_arena_alloc(arena, gbs_thread_count(sampler->ctx),
                                           graph->unit_params_size * sizeof(float))};
    sampler->self = gbs_arena_copy(arena, &plan, 1, sizeof plan);
    sampler->states = &sampler->chains;
    sampler->steps = gbs_count_or(sampler->config->steps, COOLING_STEPS);
    return gbs_arena_status(arena);
}

static void cool(const gbs_sampler *sampler, const gbs_move *move)
{
    const schedule *plan = sampler->self;
    const gbs_graph *graph = move->slice->graph;
    const double share = (double)(move->step + 1) / (double)sampler->steps;
    const float beta = (float)(plan->first_beta * pow(plan->last_beta / plan->first_beta, share));

    gbs_sweep(move->slice,
              gbs_heat(graph, beta, plan->heated + move->worker * graph->unit_params_size),
              move->rng, (gbs_range){move->step, 1});
}

const gbs_transition gbs_cooling_transition = {"anneal", "Cooled chains", begin, cool,
                                               .is_optimiser = true};
