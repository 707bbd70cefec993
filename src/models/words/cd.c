/* Contrastive divergence over windows of words (Dahl, Adams and Larochelle 2012). Only the vectors
 * of the words in a batch and in its chains have a gradient. */
#include <math.h>
#include <string.h>

#include "base/report.h"
#include "models/words/draws.h"
#include "models/words/touches.h"
#include "models/words/words.h"
#include "sample/transitions/sweep.h"

typedef struct word_cd {
    gbs_proposals proposals;
    gbs_touches touches;
    size_t *accepted; /* by each chain, in this update */
    double counts[2]; /* of all proposals so far that were accepted, and made */
} word_cd;

static bool proposes(const gbs_objective *objective)
{
    return objective->config->word_sampler == GBS_WORD_SAMPLER_MH;
}

static gbs_status alloc(gbs_objective *objective, gbs_arena *arena)
{
    const gbs_graph *graph = objective->graph;
    const gbs_tile vectors = gbs_embedding_vectors(graph->couplings);
    const size_t rows = objective->max_rows;
    word_cd *state = gbs_arena_alloc(arena, 1, sizeof *state);

    GBS_TRY(gbs_arena_status(arena));
    objective->state = state;
    objective->each = 1;
    if (!proposes(objective))
        objective->further_cost = (double)(rows * objective->sweeps) *
                                  (double)graph->groups[0].units.width * (double)vectors.stride /
                                  GBS_BLOCK;
    objective->positive.batch = gbs_batch_alloc(arena, graph, rows, false);
    objective->negatives = gbs_batch_alloc(arena, graph, rows, false);
    gbs_gradient_alloc(&objective->gradient, arena, graph, 2 * rows);

    state->touches = gbs_touches_alloc(arena, objective, 2 * rows * graph->groups[0].units.count);
    state->proposals = gbs_proposals_alloc(arena, graph);
    state->accepted = gbs_arena_alloc(arena, rows, sizeof *state->accepted);
    return gbs_arena_status(arena);
}

static gbs_status create(gbs_learner *learner, gbs_arena *arena)
{
    return gbs_objective_create(learner, arena, alloc);
}

static void start(gbs_learner *learner)
{
    const gbs_objective *objective = learner->self;
    const word_cd *state = objective->state;
    const gbs_units *words = &objective->graph->groups[0].units;

    gbs_objective_start(learner);
    gbs_proposals_fill(&state->proposals, objective->graph);
    for (size_t word = 0; word < words->levels[0]; word++)
        state->touches.waits[word] =
            (float)fmin((double)objective->dataset->batches,
                        -1 / expm1(-2 * gbs_expected_touches(objective, word)));
}

static void draw_side(const void *context, const gbs_batch *chains, gbs_set side, gbs_rng_key rng)
{
    const gbs_objective *objective = context;
    const word_cd *state = objective->state;

    if (side == chains->graph->marginalized) {
        gbs_batch_sample(chains, side, gbs_untempered(chains->graph), rng);
        return;
    }
    for (size_t row = 0; row < chains->rows; row++) {
        if (proposes(objective))
            state->accepted[chains->first + row] += gbs_move_words(
                chains, row, &state->proposals, (size_t)objective->config->mh_steps, rng);
        else
            gbs_draw_words(chains, row, rng);
    }
}

static void run_chains(const gbs_objective *objective, const gbs_batch *data,
                       const gbs_batch *chains, gbs_rng_key rng)
{
    const size_t hidden = objective->graph->couplings->upper;

    gbs_values_copy(chains->groups[0].values, data->groups[0].values);
    gbs_values_copy(chains->groups[hidden].input, data->groups[hidden].input);
    gbs_gibbs_sweeps(chains,
                     &(gbs_gibbs_config){.rng = rng, .period = 1, .draw = draw_side, objective},
                     (gbs_range){0, objective->sweeps});
}

/* It leaves the gradient of each row's vectors in the words' input. */
static void collect_chunk(void *context, gbs_range rows, size_t worker)
{
    const gbs_update *job = context;
    const gbs_gradient *gradient = &job->objective->gradient;
    const gbs_coupling *coupling = gradient->graph->couplings;
    gbs_batch slices[2];

    (void)worker;
    for (int phase = 0; phase <= GBS_NEGATIVE; phase++)
        gbs_batch_slice(&slices[phase], &gradient->phases[phase], rows);
    for (size_t row = 0; row < rows.count; row++) {
        uint32_t words[GBS_WIDEST_WINDOW];

        gbs_read_training_window(job, rows.first + row, words);
        gbs_set_window(slices, row, words);
    }
    gbs_batch_compute_inputs(slices, gradient->graph->retained);
    run_chains(job->objective, slices, &slices[GBS_NEGATIVE],
               gbs_objective_rng_key(job->objective, job->now));

    for (int phase = 0; phase <= GBS_NEGATIVE; phase++) {
        gbs_gradient_weigh(gradient, phase, &slices[phase]);
        coupling->ops->input(
            coupling, GBS_DOWN, slices[phase].groups[0].input, false,
            gbs_gradient_weighted(gradient, phase, coupling->upper, &slices[phase]),
            (gbs_lists){0});
    }
}

static bool update(gbs_learner *learner, uint64_t number)
{
    gbs_objective *objective = learner->self;
    gbs_update job = gbs_update_begin(objective, number);
    const gbs_rows *rows = &job.rows;
    word_cd *state = objective->state;
    const size_t draws = objective->sweeps * objective->graph->groups[0].units.count;

    memset(state->accepted, 0, rows->count * sizeof *state->accepted);
    gbs_for_slices(objective->graph, rows->count, objective->sweeps + 1, collect_chunk, &job);
    gbs_gradient_finish(&objective->gradient);
    for (int phase = 0; phase <= GBS_NEGATIVE; phase++)
        gbs_touch_words(&state->touches, &objective->gradient.touched,
                        &objective->gradient.phases[phase],
                        (gbs_range){0, objective->graph->groups[0].units.count});
    for (size_t row = 0; row < rows->count; row++) {
        state->counts[0] += (double)state->accepted[row];
        state->counts[1] += (double)draws * (double)objective->config->mh_steps;
    }
    gbs_update_end(&job);
    gbs_clear_touches(&state->touches, &objective->gradient.touched);
    return true;
}

static gbs_status visit(const gbs_learner *learner, gbs_tensor_visitor visitor)
{
    word_cd *state = ((gbs_objective *)learner->self)->state;

    GBS_TRY(gbs_objective_visit(learner, visitor));
    return gbs_visit_doubles(visitor, "run.proposals", state->counts, GBS_COUNT_OF(state->counts));
}

static int report(const gbs_learner *learner, json_t *json)
{
    const gbs_objective *objective = learner->self;
    const word_cd *state = objective->state;

    if (!proposes(objective))
        return 0;
    return json_object_set_new(
        json, "acceptance",
        gbs_json_number(round(1e4 * state->counts[0] / state->counts[1]) / 1e4));
}

const gbs_learner_ops gbs_word_cd = {"cd",
                                     create,
                                     start,
                                     update,
                                     visit,
                                     report,
                                     .rank_refusal = GBS_RANK_REFUSAL("a word model"),
                                     .steps_few = true};
