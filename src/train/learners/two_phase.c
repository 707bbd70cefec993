/* Where a machine's gradient is formed: each task takes some rows through both phases. */
#include "train/learners/two_phase.h"

#include <string.h>

#include "base/run/ranks.h"
#include "base/text.h"
#include "sample/transitions/sweep.h"

static const gbs_method *method_of(const gbs_objective *objective)
{
    return (const gbs_method *)objective->learner->ops;
}

static gbs_status alloc(gbs_objective *objective, gbs_arena *arena)
{
    const gbs_graph *graph = objective->graph;
    const gbs_batch *trials = &objective->discriminator.candidates;

    GBS_TRY(method_of(objective)->alloc(objective, arena));
    gbs_discriminator_alloc(&objective->discriminator, arena, graph, objective->dataset,
                            objective->config);
    gbs_gradient_alloc(&objective->gradient, arena, graph,
                       objective->max_rows + objective->negatives.rows + trials->rows);
    GBS_TRY(gbs_positive_begin(&objective->positive, arena, graph, &objective->dataset->source,
                               objective->max_rows));

    objective->positive.hides_label = trials->rows > 0;
    objective->gradient.averaged[GBS_POSITIVE] |= objective->positive.averaged;
    if (objective->config->positive_phase != GBS_POSITIVE_DRAWS)
        return GBS_OK;
    if (objective->config->method > GBS_METHOD_PTT || objective->positive.averaged != 0 ||
        objective->learner->ctx->device != NULL || trials->rows > 0)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--positive-phase draws is for chains on the CPU, with no mean field and "
                        "no label; give --method cd, or drop the flag");
    objective->gradient.averaged[GBS_POSITIVE] = 0;
    return GBS_OK;
}

gbs_status gbs_two_phase_create(gbs_learner *learner, gbs_arena *arena)
{
    return gbs_objective_create(learner, arena, alloc);
}

void gbs_two_phase_start_steps(gbs_learner *learner)
{
    gbs_objective_start(learner);
    learner->quantizes =
        method_of(learner->self)->allows_quantized && learner->config->rounding == GBS_ROUNDING_ON;
    if (learner->quantizes)
        gbs_graph_use_quantized(learner->graph, true);
}

void gbs_two_phase_start(gbs_learner *learner)
{
    if (method_of(learner->self)->start != NULL)
        method_of(learner->self)->start(learner->self);
    gbs_two_phase_start_steps(learner);
}

/* The data's rows and the chains are cut at the same shares of this many. */
static size_t longer_phase(const gbs_objective *objective)
{
    const gbs_batch *phases = objective->gradient.phases;

    return gbs_max(phases[GBS_POSITIVE].rows, phases[GBS_NEGATIVE].rows);
}

static gbs_range same_share(gbs_range part, size_t of, size_t count)
{
    const size_t first = part.first * count / of;

    return (gbs_range){first, (part.first + part.count) * count / of - first};
}

static void collect_chunk(void *context, gbs_range part, size_t worker)
{
    const gbs_update *update = context;
    const gbs_objective *objective = update->objective;
    const gbs_gradient *gradient = &objective->gradient;
    const gbs_range rows = same_share(part, longer_phase(objective), update->rows.count);
    gbs_batch slice;
    gbs_train_chunk chunk = {
        update->now, &slice, {rows.first * objective->each, rows.count * objective->each}};

    (void)worker;
    if (objective->each == 0)
        chunk.negatives = same_share(part, longer_phase(objective), objective->negatives.rows);

    gbs_batch_slice(&slice, &gradient->phases[GBS_POSITIVE], rows);
    gbs_positive_fill(&objective->positive, &slice, update->rows.numbers + rows.first, update->now);
    if (objective->config->positive_phase ==
        GBS_POSITIVE_DRAWS) /* the states that cd starts from */
        gbs_batch_sample(&slice, slice.graph->marginalized, gbs_untempered(slice.graph),
                         gbs_objective_rng_key(objective, update->now));
    method_of(objective)->fill(objective, &chunk);
    gbs_gradient_weigh(gradient, GBS_POSITIVE, &slice);

    gbs_batch_slice(&slice, &gradient->phases[GBS_NEGATIVE], chunk.negatives);
    gbs_gradient_weigh(gradient, GBS_NEGATIVE, &slice);
}

bool gbs_two_phase_update(gbs_learner *learner, uint64_t update)
{
    gbs_objective *objective = learner->self;
    const gbs_method *method = method_of(objective);
    const bool discriminates = objective->discriminator.candidates.rows > 0;
    gbs_update job = gbs_update_begin(objective, update);

    if (learner->quantizes && !discriminates)
        gbs_gradient_choose_quantum(&objective->gradient, update);
    if (method->prepare != NULL)
        method->prepare(objective, job.now);

    gbs_for_slices_of(&objective->negatives, longer_phase(objective), objective->sweeps + 1,
                      collect_chunk, &job);
    if (method->conclude != NULL)
        method->conclude(objective);
    else
        gbs_gradient_finish(&objective->gradient);
    if (discriminates)
        gbs_discriminate(&objective->discriminator, &objective->gradient, &job.rows,
                         objective->batch_rows);

    gbs_update_end(&job);
    if (method->follow != NULL)
        method->follow(objective, job.now);
    return true;
}

static gbs_status visit_rank(const gbs_objective *objective, gbs_tensor_visitor visitor,
                             size_t rank)
{
    char prefix[GBS_NUMBER_SIZE];

    visitor.prefix = rank > 0 ? gbs_format(prefix, sizeof prefix, "rank%zu.", rank) : NULL;
    if (method_of(objective)->visit != NULL)
        GBS_TRY(method_of(objective)->visit(objective, visitor));
    return gbs_positive_visit(&objective->positive, visitor);
}

/* Every rank's tensors have the same shapes. So each stores its own under every rank's names, and
 * a sum in which all but the owner give zeros brings the right ones to all. */
gbs_status gbs_two_phase_visit(const gbs_learner *learner, gbs_tensor_visitor visitor)
{
    const gbs_objective *objective = learner->self;
    const gbs_context *ctx = learner->ctx;
    const gbs_archive *archive = visitor.archive;

    GBS_TRY(gbs_objective_visit(learner, visitor));
    for (size_t i = 0; learner->quantizes && i < learner->graph->coupling_count; i++) {
        char name[GBS_NUMBER_SIZE];

        GBS_TRY(gbs_coupling_visit_scales(&learner->graph->couplings[i], visitor,
                                          gbs_format(name, sizeof name, "run.grid.%zu", i)));
    }
    if (visitor.restoring || gbs_rank_count(ctx) == 1)
        return visit_rank(objective, visitor, ctx->rank);

    for (size_t rank = 0; rank < ctx->ranks; rank++) {
        size_t at = archive->count;

        GBS_TRY(visit_rank(objective, visitor, rank));
        for (; at < archive->count; at++) {
            const gbs_tensor *tensor = &archive->tensors[at];
            const size_t bytes = gbs_tensor_bytes(tensor);

            if (rank != ctx->rank)
                memset(tensor->data, 0, bytes);
            GBS_TRY(tensor->type == GBS_TENSOR_F64
                        ? gbs_add_up_doubles(ctx, tensor->data, bytes / sizeof(double))
                        : gbs_add_up_floats(ctx, tensor->data, bytes / sizeof(float)));
        }
    }
    return GBS_OK;
}

void gbs_relocate_chains(gbs_learner *learner, bool up)
{
    gbs_objective *objective = learner->self;
    gbs_device *device = learner->ctx->device;
    const gbs_method *method = method_of(objective);
    const bool jumps = learner->jumps != NULL && learner->graph->mixture != NULL;
    gbs_batch *const batches[] = {method->all_states != NULL ? method->all_states(objective) : NULL,
                                  jumps ? &learner->jumps->proposals : NULL,
                                  &objective->positive.batch, &objective->negatives};

    if (up) {
        device->ops->keep_rows(device, objective->positive.source, &objective->positive.batch);
        gbs_upload_weights(device, learner->graph);
        gbs_optimizer_upload(&objective->optimizer, device);
    }
    for (size_t i = 0; i < GBS_COUNT_OF(batches); i++) {
        if (batches[i] != NULL && up)
            gbs_upload_batch(device, batches[i]);
        else if (batches[i] != NULL)
            batches[i]->device = NULL;
    }
}

/* ---- The first chains ------------------------------------------------------------------------ */

/* Starts a method's chains: from the independent model, and under a trained one by annealing. */

enum {
    SETTLING_STEPS = 200
};

typedef struct settling {
    const gbs_batch *chains;
    float *scratch;
    gbs_rng_key rng;
    gbs_temperature temperature;
    size_t step;
} settling;

static void settle_chunk(void *context, gbs_range rows, size_t worker)
{
    const settling *job = context;
    gbs_batch slice;

    (void)worker;
    gbs_batch_slice(&slice, job->chains, rows);
    gbs_sweep(&slice, job->temperature, job->rng, (gbs_range){job->step, 1});
}

static gbs_status settle(void *context)
{
    settling *job = context;
    const gbs_graph *graph = job->chains->graph;

    for (; job->step < SETTLING_STEPS; job->step++) {
        job->temperature = gbs_temper(graph, (float)(job->step + 1) / SETTLING_STEPS, job->scratch);
        gbs_for_slices(graph, job->chains->rows, 1, settle_chunk, job);
    }
    return GBS_OK;
}

/* The gradient's memory is free until the first update. */
void gbs_objective_start_chains(const gbs_objective *objective, const gbs_batch *chains)
{
    settling job = {chains, objective->gradient.params, {objective->seed, GBS_FOR_FIRST_CHAINS}};

    gbs_start_chains(chains, gbs_independent(chains->graph), job.rng);
    job.rng.tick++;
    if (objective->learner->pretrained)
        gbs_with_team(objective->learner->ctx, settle, &job);
}
