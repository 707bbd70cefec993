/* Trains on log P(the last word | those before), which is equation 24 of Bengio (2009) with the
 * free energy of a window. The sum below the line is over the true word and a shortlist.
 *
 * A window's hidden input is its context's plus its last word's. So the gradient's first phase has
 * the contexts, with no last word, and its second has last words alone: the true ones, and then the
 * listed ones. */
#include "models/words/touches.h"
#include "models/words/words.h"
#include "train/learners/shortlist.h"

enum {
    SHORTLIST = 128,
    TASK_ROWS = 25,
    RIVALS = 16
};

#define SHORTLIST_POWER 0.75

typedef struct word_softmax {
    gbs_touches touches;
    gbs_shortlist shortlist;
    gbs_values kept;  /* for each context, the factors that dropout gives its vectors' numbers */
    gbs_values means; /* a row for each task */
    gbs_values sums;  /* for each task, its part of the listed words' weighted means */
    double *odds;     /* for each task, those of the listed words */
    size_t tasks;
    float dropout;
} word_softmax;

static gbs_status alloc(gbs_objective *objective, gbs_arena *arena)
{
    const gbs_graph *graph = objective->graph;
    const size_t rows = objective->max_rows;
    const size_t hidden = graph->groups[1].units.width;
    const size_t tasks = gbs_div_ceil(rows, TASK_ROWS);
    word_softmax state = {
        .shortlist = gbs_shortlist_alloc(arena, graph->groups[0].units.levels[0], SHORTLIST)};
    const size_t listed = state.shortlist.most;

    objective->positive.batch = gbs_batch_alloc(arena, graph, rows, false);
    objective->negatives = gbs_batch_alloc(arena, graph, rows + listed, false);
    objective->further_cost = (double)(rows * listed * hidden) * 20 / GBS_BLOCK;
    gbs_gradient_alloc(&objective->gradient, arena, graph, 2 * rows + listed);
    state.touches =
        gbs_touches_alloc(arena, objective, rows * graph->groups[0].units.count + listed);
    state.kept =
        gbs_values_alloc(arena, GBS_REALS, rows, gbs_words(graph->groups[0].fan_in) * GBS_PANEL);
    state.means = gbs_values_alloc(arena, GBS_REALS, tasks, hidden);
    state.sums = gbs_values_alloc(arena, GBS_REALS, tasks * listed, hidden);
    state.odds = gbs_arena_alloc(arena, tasks * listed, sizeof *state.odds);
    state.dropout = (float)objective->config->dropout;
    objective->state = gbs_arena_copy(arena, &state, 1, sizeof state);
    return gbs_arena_status(arena);
}

static gbs_status create(gbs_learner *learner, gbs_arena *arena)
{
    return gbs_objective_create(learner, arena, alloc);
}

static void start(gbs_learner *learner)
{
    const gbs_objective *objective = learner->self;
    const word_softmax *state = objective->state;

    gbs_objective_start(learner);
    gbs_shortlist_aim(&state->shortlist, gbs_last_biases(objective->graph), SHORTLIST_POWER);
    for (size_t word = 0; word < state->shortlist.choices; word++)
        state->touches.waits[word] =
            (float)fmin((double)objective->dataset->batches,
                        1 / (1 - (1 - gbs_listing_chance(&state->shortlist, word)) *
                                     exp(-gbs_expected_touches(objective, word))));
}

/* Multiplies the contexts' vectors, or their slopes, by what dropout keeps. */
static void drop(const word_softmax *state, const gbs_batch *contexts, gbs_values vectors)
{
    for (size_t row = 0; row < contexts->rows; row++)
        gbs_cpu()->multiply_row(gbs_reals_of(vectors, row), 1,
                                gbs_reals_of(state->kept, contexts->first + row), vectors.count);
}

static void send_contexts(const gbs_update *job, const gbs_batch *contexts)
{
    const word_softmax *state = job->objective->state;
    const gbs_coupling *coupling = contexts->graph->couplings;
    const gbs_state *words = &contexts->groups[0];
    const gbs_rng_key rng = gbs_objective_rng_key(job->objective, job->now);
    const size_t before = words->fed.count - gbs_embedding_vectors(coupling).stride;

    coupling->ops->feed(coupling, words->values, words->fed);
    for (size_t row = contexts->first; row < contexts->first + contexts->rows; row++) {
        float *kept = gbs_reals_of(state->kept, row);

        gbs_cpu()->uniforms(kept, 0, before, &rng, row);
        for (size_t i = 0; i < before; i++)
            kept[i] = kept[i] < state->dropout ? 0 : 1 / (1 - state->dropout);
        memset(kept + before, 0, (words->fed.count - before) * sizeof *kept);
    }
    drop(state, contexts, words->fed);
    gbs_batch_add_input(contexts, coupling, GBS_UP, 0, coupling->upper, false);
}

static void send_endings(const gbs_batch *endings)
{
    const gbs_coupling *coupling = endings->graph->couplings;
    const gbs_state *words = &endings->groups[0];

    coupling->ops->feed(coupling, words->values, words->fed);
    for (size_t row = 0; row < endings->rows; row++)
        memset(gbs_reals_of(words->fed, row), 0,
               (words->fed.count - gbs_embedding_vectors(coupling).stride) * sizeof(float));
    gbs_batch_add_input(endings, coupling, GBS_UP, 0, coupling->upper, false);
}

/* The listed words' rows of the second phase. */
static void slice_listed(gbs_batch *slice, const gbs_update *job, gbs_range some)
{
    gbs_batch_slice(slice, &job->objective->negatives,
                    (gbs_range){job->rows.count + some.first, some.count});
}

static void send_listed(void *context, gbs_range some, size_t worker)
{
    const gbs_update *job = context;
    const word_softmax *state = job->objective->state;
    uint32_t words[GBS_WIDEST_WINDOW] = {0};
    gbs_batch listed;

    (void)worker;
    slice_listed(&listed, job, some);
    for (size_t row = 0; row < some.count; row++) {
        words[listed.graph->groups[0].units.count - 1] = state->shortlist.listed[some.first + row];
        gbs_set_window(&listed, row, words);
    }
    send_endings(&listed);
}

/* Fills the weighted means of a context and of its true word, and adds to those of the listed. */
static void compare_words(const gbs_update *job, size_t row, uint32_t word, size_t task)
{
    const gbs_kernels *cpu = gbs_cpu();
    const gbs_gradient *gradient = &job->objective->gradient;
    const word_softmax *state = job->objective->state;
    const gbs_shortlist *list = &state->shortlist;
    const gbs_units *hidden = &gradient->graph->groups[1].units;
    const float *biases = gbs_last_biases(gradient->graph);
    const gbs_values endings = gradient->phases[GBS_NEGATIVE].groups[1].input;
    const gbs_values means = gbs_values_slice(state->means, (gbs_range){task, 1});
    const gbs_values own =
        gbs_values_slice(gradient->weighted[1], (gbs_range){job->rows.count + row, 1});
    float *context = gbs_reals_of(gradient->phases[GBS_POSITIVE].groups[1].input, row);
    float *slopes = gbs_reals_of(gradient->weighted[1], row);
    double *odds = state->odds + task * list->most;
    double own_odds = biases[word];
    double total = 1;

    cpu->add_row(context, 1, hidden->params, hidden->width);

    const gbs_fields truth = {context, gbs_tile_of(gbs_values_slice(endings, (gbs_range){row, 1})),
                              1};
    const gbs_fields others = {
        context, gbs_tile_of(gbs_values_slice(endings, (gbs_range){job->rows.count, list->count})),
        1};

    gbs_units_add_log_normaliser(hidden, &truth, &own_odds);
    for (size_t i = 0; i < list->count; i++)
        odds[i] = biases[list->listed[i]] + list->log_weights[i] - own_odds;
    gbs_units_add_log_normaliser(hidden, &others, odds);
    for (size_t i = 0; i < list->count; i++) {
        odds[i] = list->listed[i] != word ? exp(fmin(odds[i], 60)) : 0;
        total += odds[i];
    }

    gbs_units_mean(hidden, &truth, own);
    cpu->scale_row(gbs_reals_of(own, 0), (float)(gradient->weights[row] * (1 - 1 / total)),
                   hidden->width);
    memcpy(slopes, own.data, hidden->stride * sizeof *slopes);

    /* A word's means cost more than its odds, so only a few words are drawn to stand for all. */
    const double each = (total - 1) / RIVALS;
    double reached = gbs_row_uniform(gbs_objective_rng_key(job->objective, job->now), row, 1);

    for (size_t i = 0; i < list->count && each > 0; i++) {
        const double draws = floor(reached += odds[i] / each);
        const float weight = (float)(-gradient->weights[row] * draws * each / total);

        if (draws == 0)
            continue;
        reached -= draws;
        gbs_units_mean(
            hidden,
            &(gbs_fields){
                context,
                gbs_tile_of(gbs_values_slice(endings, (gbs_range){job->rows.count + i, 1})), 1},
            means);
        cpu->add_row(slopes, weight, gbs_reals_of(means, 0), hidden->width);
        cpu->add_row(gbs_reals_of(state->sums, task * list->most + i), weight,
                     gbs_reals_of(means, 0), hidden->width);
    }
}

/* Leaves the gradient of each row's vectors in the words' input. */
static void send_back(const gbs_gradient *gradient, int phase, const gbs_batch *slice)
{
    const gbs_coupling *coupling = gradient->graph->couplings;

    coupling->ops->input(coupling, GBS_DOWN, slice->groups[0].input, false,
                         gbs_gradient_weighted(gradient, phase, coupling->upper, slice),
                         (gbs_lists){0});
}

/* The tasks do not depend on the threads, so neither do their sums. */
static void take_windows(void *context, size_t task, size_t worker)
{
    const gbs_update *job = context;
    const gbs_gradient *gradient = &job->objective->gradient;
    const word_softmax *state = job->objective->state;
    const gbs_range rows = gbs_share(job->rows.count, state->tasks, task);
    uint32_t words[TASK_ROWS][GBS_WIDEST_WINDOW];
    gbs_batch contexts;
    gbs_batch endings;

    (void)worker;
    gbs_batch_slice(&contexts, &gradient->phases[GBS_POSITIVE], rows);
    gbs_batch_slice(&endings, &gradient->phases[GBS_NEGATIVE], rows);
    for (size_t row = 0; row < rows.count; row++) {
        gbs_read_training_window(job, rows.first + row, words[row]);
        gbs_set_window(&contexts, row, words[row]);
        gbs_set_window(&endings, row, words[row]);
    }
    send_contexts(job, &contexts);
    send_endings(&endings);

    memset(gbs_reals_of(state->sums, task * state->shortlist.most), 0,
           state->shortlist.most * state->sums.stride);
    for (size_t row = 0; row < rows.count; row++)
        compare_words(job, rows.first + row, words[row][gradient->graph->groups[0].units.count - 1],
                      task);
    send_back(gradient, GBS_POSITIVE, &contexts);
    drop(state, &contexts, contexts.groups[0].input);
    send_back(gradient, GBS_NEGATIVE, &endings);
}

static void take_listed(void *context, gbs_range some, size_t worker)
{
    const gbs_update *job = context;
    const gbs_gradient *gradient = &job->objective->gradient;
    const word_softmax *state = job->objective->state;
    gbs_batch listed;

    (void)worker;
    slice_listed(&listed, job, some);

    const gbs_values sums = gbs_gradient_weighted(gradient, GBS_NEGATIVE, 1, &listed);

    memset(sums.data, 0, sums.rows * sums.stride);
    for (size_t task = 0; task < state->tasks; task++)
        gbs_cpu()->add_row(gbs_reals_of(sums, 0), 1,
                           gbs_reals_of(state->sums, task * state->shortlist.most + some.first),
                           sums.rows * sums.stride / sizeof(float));
    send_back(gradient, GBS_NEGATIVE, &listed);
}

static bool update(gbs_learner *learner, uint64_t number)
{
    gbs_objective *objective = learner->self;
    gbs_gradient *gradient = &objective->gradient;
    word_softmax *state = objective->state;
    const gbs_group *hidden = &objective->graph->groups[1];
    const size_t last = objective->graph->groups[0].units.count - 1;
    gbs_update job = gbs_update_begin(objective, number);

    gbs_shortlist_draw(&state->shortlist,
                       gbs_row_uniform(gbs_objective_rng_key(objective, job.now), 0, 0));
    gbs_batch_slice(&gradient->phases[GBS_NEGATIVE], &objective->negatives,
                    (gbs_range){0, job.rows.count + state->shortlist.count});
    state->tasks = gbs_div_ceil(job.rows.count, TASK_ROWS);
    gbs_for_slices(objective->graph, state->shortlist.count, 1, send_listed, &job);
    gbs_parallel_for(state->tasks, take_windows, &job);
    gbs_for_slices(objective->graph, state->shortlist.count, 1, take_listed, &job);

    memset(gradient->params + hidden->offset, 0, hidden->units.stride * sizeof(float));
    gbs_values_add_up(gradient->params + hidden->offset,
                      gbs_values_slice(gradient->weighted[1], (gbs_range){0, job.rows.count}),
                      NULL);
    gbs_touch_words(&state->touches, &gradient->touched, &gradient->phases[GBS_POSITIVE],
                    (gbs_range){0, last});
    gbs_touch_words(&state->touches, &gradient->touched, &gradient->phases[GBS_NEGATIVE],
                    (gbs_range){last, 1});
    gbs_update_end(&job);
    gbs_clear_touches(&state->touches, &gradient->touched);
    return true;
}

const gbs_learner_ops gbs_word_softmax = {"conditional",
                                          create,
                                          start,
                                          update,
                                          gbs_objective_visit,
                                          .rank_refusal = GBS_RANK_REFUSAL("a word model"),
                                          .steps_few = true};
