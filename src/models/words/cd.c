/* Contrastive divergence over windows of words (Dahl, Adams and Larochelle 2012). Only the vectors
 * of the words in a batch and in its chains have a gradient. */
#include <math.h>
#include <string.h>

#include "base/report.h"
#include "models/words/draws.h"
#include "models/words/words.h"
#include "sample/transitions/sweep.h"
#include "train/learners/objective.h"

typedef struct word_cd {
    gbs_proposals proposals;
    float *waits;     /* for each word, the mean number of updates between its touches */
    uint32_t *places; /* each word's among the touched, plus one; or zero */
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
    const size_t most = gbs_min(vectors.rows, 2 * rows * graph->groups[0].units.count);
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
    objective->gradient.touched =
        (gbs_touched){0, gbs_arena_alloc(arena, most, sizeof(uint32_t)),
                      gbs_arena_alloc(arena, most, sizeof(float)),
                      gbs_values_alloc(arena, GBS_REALS, most, vectors.width)};

    state->proposals = gbs_proposals_alloc(arena, graph);
    state->waits = gbs_arena_alloc(arena, vectors.rows, sizeof *state->waits);
    state->places = gbs_arena_alloc(arena, vectors.rows, sizeof *state->places);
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
    for (size_t word = 0; word < words->levels[0]; word++) {
        double touches = 0;

        for (size_t position = 0; position < words->count; position++)
            touches += 2 * (double)objective->max_rows *
                       exp((double)words->params[words->first_slot[position] + word]);
        state->waits[word] = (float)fmin((double)objective->dataset->batches, -1 / expm1(-touches));
    }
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

static void load_window(const gbs_update *job, const gbs_batch *slice, size_t row)
{
    const gbs_windows *windows = job->rows.windows;
    const gbs_rng_key rng = {job->now.seed, GBS_FOR_DROPOUT, .tick = job->now.epoch};
    const size_t last = job->rows.numbers[slice->first + row];
    uint32_t words[GBS_WIDEST_WINDOW];

    gbs_windows_read(windows, last, words);
    for (size_t at = 0; windows->discount > 0 && at < windows->width; at++)
        if (words[at] >= GBS_FIRST_WORD && gbs_row_uniform(rng, last + 1 + at - windows->width, 0) <
                                               gbs_prob_unknown(windows, words[at]))
            words[at] = GBS_UNKNOWN_WORD;
    gbs_set_window(slice, row, words);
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
    for (size_t row = 0; row < rows.count; row++)
        load_window(job, slices, row);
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

static void touch(const word_cd *state, gbs_touched *touched, uint32_t word, const float *slope)
{
    if (state->places[word] == 0) {
        memset(gbs_reals_of(touched->sums, touched->count), 0, touched->sums.stride);
        touched->categories[touched->count] = word;
        touched->waits[touched->count] = state->waits[word];
        state->places[word] = (uint32_t)++touched->count;
    }
    gbs_cpu()->add_row(gbs_reals_of(touched->sums, state->places[word] - 1), 1, slope,
                       touched->sums.count);
}

static void gather_vectors(const word_cd *state, gbs_gradient *gradient)
{
    const gbs_units *words = &gradient->graph->groups[0].units;
    const size_t width = gbs_embedding_vectors(gradient->graph->couplings).stride;
    gbs_touched *touched = &gradient->touched;

    touched->count = 0;
    for (int phase = 0; phase <= GBS_NEGATIVE; phase++) {
        const gbs_state *windows = &gradient->phases[phase].groups[0];

        for (size_t row = 0; row < gradient->phases[phase].rows; row++)
            for (size_t position = 0; position < words->count; position++)
                touch(state, touched,
                      (uint32_t)gbs_units_get(words, windows->values, row, position),
                      gbs_reals_of(windows->input, row) + position * width);
    }
    for (size_t i = 0; i < touched->count; i++)
        state->places[touched->categories[i]] = 0;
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
    gather_vectors(state, &objective->gradient);
    for (size_t row = 0; row < rows->count; row++) {
        state->counts[0] += (double)state->accepted[row];
        state->counts[1] += (double)draws * (double)objective->config->mh_steps;
    }
    gbs_update_end(&job);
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

const gbs_learner_ops gbs_word_cd = {
    "cd",
    create,
    start,
    update,
    visit,
    report,
    .rank_refusal = "the training of a word model cannot be shared among ranks; "
                    "run it as one process, with more --threads",
    .steps_few = true};
