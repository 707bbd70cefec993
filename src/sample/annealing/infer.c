/* Clamped annealing, and averages under its weights. */
#include "sample/annealing/infer.h"

#include <math.h>
#include <string.h>

#include "device/classes.h"

gbs_inference *gbs_inference_alloc(gbs_arena *arena, const gbs_graph *graph, size_t chains,
                                   size_t steps, bool greys, const gbs_context *ctx)
{
    const size_t workers = gbs_thread_count(ctx);
    gbs_inference *scratches = gbs_arena_alloc(arena, workers, sizeof *scratches);

    for (size_t worker = 0; worker < workers && !arena->failed; worker++) {
        gbs_inference *scratch = &scratches[worker];

        scratch->chains = gbs_batch_alloc(arena, graph, chains, greys);
        scratch->steps = steps;
        scratch->annealer = gbs_annealer_alloc(arena, graph, chains);
        if (graph->mixture != NULL)
            scratch->jumps = gbs_jumps_alloc(arena, graph, chains, greys);
        scratch->log_weights = gbs_arena_alloc(arena, chains, sizeof *scratch->log_weights);
        scratch->weights = gbs_arena_alloc(arena, chains, sizeof *scratch->weights);
        scratch->average =
            gbs_arena_alloc(arena, graph->unit_params_size, sizeof *scratch->average);
        for (size_t group = 0; group < graph->group_count; group++)
            scratch->means[group] =
                gbs_values_alloc(arena, GBS_REALS, chains, graph->groups[group].units.width);
    }
    return arena->failed ? NULL : scratches;
}

gbs_inference *gbs_inference_alloc_under(gbs_arena *arena, const gbs_graph *stack, size_t chains,
                                         size_t steps, bool greys, const gbs_context *ctx)
{
    gbs_inference *scratches =
        gbs_inference_alloc(arena, gbs_stack_level(stack, 0), chains, steps, greys, ctx);

    for (size_t worker = 0;
         !gbs_sees_cells(stack) && !arena->failed && worker < gbs_thread_count(ctx); worker++) {
        scratches[worker].stack = stack;
        scratches[worker].belief =
            gbs_belief_alloc(arena, stack, chains, NULL, &scratches[worker].chains);
    }
    return arena->failed ? NULL : scratches;
}

gbs_estimate gbs_infer(gbs_inference *scratch, const gbs_batch *rows, size_t row, gbs_rng_key rng)
{
    gbs_batch *chains = &scratch->chains;

    gbs_batch_repeat(chains, rows, row);
    const double start = gbs_start_annealing(chains, rng);

    rng.tick++;
    memset(scratch->log_weights, 0, chains->rows * sizeof *scratch->log_weights);
    gbs_anneal(chains, (gbs_path){scratch->steps}, rng, (gbs_range){0, scratch->steps},
               scratch->annealer, scratch->log_weights);

    gbs_estimate estimate = gbs_log_mean_weight(scratch->log_weights, chains->rows);
    for (size_t chain = 0; chain < chains->rows; chain++)
        scratch->weights[chain] =
            (float)(exp(scratch->log_weights[chain] - estimate.value) / (double)chains->rows);
    estimate.value += start;
    return estimate;
}

/* Each unit's mean given all the others. */
static void find_means(const gbs_batch *chains, size_t group, gbs_values means)
{
    const gbs_graph *graph = chains->graph;
    gbs_batch view = *chains;

    if (graph->lateral && (graph->retained & gbs_only(group))) {
        view.groups[group].input = means;
        gbs_values_copy(means, chains->groups[group].input);
        gbs_batch_merge_inputs(&view, group);
    }
    gbs_batch_mean(&view, group, gbs_untempered(graph), means);
}

/* Each chain starts again at one of the annealed ones, which is drawn by weight. */
static void resample(gbs_inference *scratch, gbs_rng_key rng)
{
    const gbs_batch *chains = &scratch->chains;

    for (size_t group = 0; gbs_next_in(chains->graph->visible, &group); group++) {
        const gbs_state *state = &chains->groups[group];

        gbs_values_copy(state->before, state->values);
        for (rng.row = 0; rng.row < chains->rows; rng.row++)
            gbs_values_copy_row(state->values, rng.row, state->before,
                                gbs_infer_pick(scratch, rng));
    }
    for (size_t chain = 0; chain < chains->rows; chain++)
        scratch->weights[chain] = 1 / (float)chains->rows;
}

/* The first quarter of the steps only forget the first level's own answer. */
static void average_by_stack(gbs_inference *scratch, gbs_rng_key rng)
{
    gbs_belief *belief = scratch->belief;
    const gbs_batch *bottom = belief->levels;
    const gbs_graph *graph = bottom->graph;
    float total = 0;

    rng.tick += 1 + scratch->steps;
    belief->levels->clamps = scratch->chains.clamps;
    resample(scratch, rng);
    gbs_belief_ascend(belief, scratch->stack, rng);
    memset(scratch->average, 0, graph->unit_params_size * sizeof *scratch->average);
    for (size_t step = 0; step < scratch->steps; step++, rng.tick++) {
        gbs_belief_sweep(belief, rng);
        if (step < scratch->steps / 4)
            continue;
        for (size_t group = 0; gbs_next_in(graph->visible, &group); group++) {
            gbs_batch_mean(bottom, group, gbs_belief_columns(belief), scratch->means[group]);
            gbs_values_add_up(scratch->average + graph->groups[group].offset, scratch->means[group],
                              scratch->weights);
        }
        for (size_t chain = 0; chain < bottom->rows; chain++)
            total += scratch->weights[chain];
    }
    gbs_batch_sample(bottom, graph->visible, gbs_belief_columns(belief), rng);
    for (size_t at = 0; at < graph->unit_params_size; at++)
        scratch->average[at] /= total;
}

void gbs_infer_average(gbs_inference *scratch, gbs_rng_key rng)
{
    const gbs_batch *chains = &scratch->chains;
    const gbs_graph *graph = chains->graph;

    float total = 0; /* rounded as the sums are, so that no mean leaves its range */

    if (scratch->belief != NULL) {
        average_by_stack(scratch, rng);
        return;
    }
    if (graph->mixture != NULL)
        gbs_jumps_aim(&scratch->jumps, graph->mixture, chains);
    rng.tick += 1 + scratch->steps;
    memset(scratch->average, 0, graph->unit_params_size * sizeof *scratch->average);
    for (size_t step = 0; step < scratch->steps; step++) {
        gbs_gibbs_sweeps(chains,
                         &(gbs_gibbs_config){gbs_untempered(chains->graph), rng, &scratch->jumps},
                         (gbs_range){step, 1});
        for (size_t group = 0; group < graph->group_count; group++) {
            find_means(chains, group, scratch->means[group]);
            gbs_values_add_up(scratch->average + graph->groups[group].offset, scratch->means[group],
                              scratch->weights);
        }
        for (size_t chain = 0; chain < chains->rows; chain++)
            total += scratch->weights[chain];
    }
    for (size_t at = 0; at < graph->unit_params_size; at++)
        scratch->average[at] /= total;
}

double gbs_infer_best(const gbs_inference *scratch, size_t group, size_t unit)
{
    const gbs_group *of = &scratch->chains.graph->groups[group];

    return gbs_unit_best(&of->units, unit,
                         scratch->average + of->offset + of->units.first_slot[unit]);
}

gbs_inference *gbs_inference_for_means(gbs_arena *arena, gbs_row_map *map, const gbs_context *ctx)
{
    const gbs_graph *graph = map->graph;
    const bool missing = gbs_missing_under(graph, map->source) > 0;
    const size_t chains = gbs_max(GBS_INFERENCE_CHAINS, gbs_class_count(graph));
    gbs_inference *scratches = gbs_inference_alloc(
        arena, graph, missing ? chains : 0, GBS_INFERENCE_STEPS, gbs_row_map_has_greys(map), ctx);

    map->chunk_rows =
        gbs_min(map->count, missing && map->source->input_missing > 0 ? GBS_INFERENCE_ROWS
                                                                      : GBS_MAX_CHUNK_ROWS);
    for (size_t worker = 0; scratches != NULL && worker < gbs_thread_count(ctx); worker++) {
        if (graph->label != 0)
            scratches[worker].candidates = gbs_candidates_alloc(arena, graph, 1);
        for (size_t group = 0; gbs_next_in(graph->hidden, &group); group++)
            scratches[worker].codes[group] = gbs_values_alloc(arena, GBS_REALS, map->chunk_rows,
                                                              graph->groups[group].units.width);
    }
    return scratches;
}

/* A row that lacks only its label needs no chains: its classes are its explanations. */
static void average_over_classes(const gbs_inference *scratch, const gbs_batch *rows, size_t row)
{
    const gbs_graph *graph = rows->graph;
    gbs_batch one;

    gbs_batch_slice(&one, rows, (gbs_range){row, 1});
    gbs_try_classes(&scratch->candidates, &one, scratch->log_weights);
    for (size_t k = 0; k < scratch->candidates.rows; k++)
        scratch->weights[k] = (float)exp(scratch->log_weights[k]);

    memset(scratch->average, 0, graph->unit_params_size * sizeof *scratch->average);
    for (size_t group = 0; gbs_next_in(graph->hidden, &group); group++) {
        const gbs_values means =
            gbs_values_slice(scratch->means[group], (gbs_range){0, scratch->candidates.rows});

        gbs_batch_mean(&scratch->candidates, group, gbs_untempered(graph), means);
        gbs_values_add_up(scratch->average + graph->groups[group].offset, means, scratch->weights);
    }
}

void gbs_infer_hidden_means(gbs_inference *scratch, const gbs_chunk *chunk)
{
    const gbs_graph *graph = chunk->batch->graph;

    for (size_t group = 0; gbs_next_in(graph->hidden, &group); group++) {
        if (graph->retained & gbs_only(group))
            gbs_values_copy(scratch->codes[group], chunk->batch->groups[group].values);
        else
            gbs_batch_mean(chunk->batch, group, gbs_untempered(graph), scratch->codes[group]);
    }

    for (size_t row = 0; row < chunk->batch->rows; row++) {
        if (!gbs_chunk_has_missing(chunk, row))
            continue;
        if (gbs_input_missing(chunk->source, chunk->rows[row]) == 0) {
            average_over_classes(scratch, chunk->batch, row);
        } else {
            gbs_infer(scratch, chunk->batch, row, gbs_chunk_rng_key(chunk, row));
            gbs_infer_average(scratch, gbs_chunk_rng_key(chunk, row));
        }
        for (size_t group = 0; gbs_next_in(graph->hidden, &group); group++)
            memcpy(gbs_reals_of(scratch->codes[group], row),
                   scratch->average + graph->groups[group].offset,
                   scratch->codes[group].count * sizeof(float));
    }
}

size_t gbs_infer_pick(const gbs_inference *scratch, gbs_rng_key rng)
{
    double left = gbs_row_uniform(rng, 0, 0);
    size_t chain = 0;

    while (chain + 1 < scratch->chains.rows && left > scratch->weights[chain])
        left -= scratch->weights[chain++];
    return chain;
}
