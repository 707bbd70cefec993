/* Trains the model for what it is used for. Each update hides a random part of a user's ratings,
 * and raises the probability of those items and their ratings under the mean field of the rest.
 * That is a pseudo-likelihood over blocks.
 *
 * An item's gradient is a sum over the users who rated it, of a number times either their hidden
 * means or the slope at their hidden inputs. */
#include "models/ratings/ratings.h"
#include "train/learners/shortlist.h"
#include "train/optimizers/optimizer.h"

enum {
    SHORTLIST = 2048,
    TASK_USERS = 12,
    TASK_ITEMS = 64
};

#define SHORTLIST_POWER 0.75

/* The shares of a user's ratings that are hidden. */
#define LEAST_HIDDEN 0.1
#define MOST_HIDDEN 0.6

/* The hidden units soon tell users apart by their picks, and could then learn each one's ratings by
 * heart. So the weights of the grades pay the penalty this many more times. */
#define FURTHER_PENALTY 11

#define NO_TERM UINT32_MAX

/* One rating's part in the gradient of its item. */
typedef struct term {
    float factors[2];
    uint32_t vector; /* its row of `vectors` */
    uint32_t next;   /* the item's term before it, or NO_TERM */
} term;

typedef struct masking {
    const gbs_graph *graph;
    const gbs_rating_scale *scale;
    gbs_optimizer optimizer;
    gbs_gradient gradient;
    gbs_shortlist shortlist;
    float *waits;     /* for each item, the mean number of updates between its touches */
    uint32_t *places; /* each item's among the touched, plus one; or zero */
    uint32_t *lasts;  /* each touched item's last term */

    /* Of the update. The listed items are the first that are touched. */
    gbs_rows users;
    gbs_rng_key rng;
    size_t *starts; /* of each user's terms */
    term *terms;
    bool *hidden;              /* each term's rating */
    gbs_values vectors;        /* each user's means, and then each one's slopes */
    gbs_values listed, turned; /* the listed items' vectors */
    gbs_values odds;           /* users x listed items, and then the slopes at those */
} masking;

/* The most terms that a batch can have. */
static size_t most_terms(const gbs_dataset *dataset, size_t users)
{
    size_t longest = 0;

    for (size_t user = 0; user < dataset->entries.rows; user++)
        longest = gbs_max(longest, gbs_row_length(&dataset->entries, user));
    return gbs_min(gbs_entry_count(&dataset->entries), gbs_times(users, longest));
}

static gbs_status create(gbs_learner *learner, gbs_arena *arena)
{
    const gbs_graph *graph = learner->graph;
    const gbs_dataset *dataset = learner->dataset;
    const gbs_tile weights = gbs_item_weights(graph, GBS_PICKS);
    const size_t users = gbs_dataset_max_rows(dataset);
    const size_t terms = most_terms(dataset, users);
    const size_t listed = gbs_padded(gbs_min(weights.rows, SHORTLIST));
    const size_t touched = gbs_min(weights.rows, listed + terms);
    masking *state = learner->self = gbs_arena_alloc(arena, 1, sizeof *state);

    GBS_TRY(gbs_arena_status(arena));
    *state = (masking){graph,
                       .shortlist = gbs_shortlist_alloc(arena, weights.rows, SHORTLIST),
                       gbs_arena_alloc(arena, weights.rows, sizeof(float)),
                       gbs_arena_alloc(arena, weights.rows, sizeof(uint32_t)),
                       gbs_arena_alloc(arena, touched, sizeof(uint32_t)),
                       .starts = gbs_arena_alloc(arena, users + 1, sizeof(size_t)),
                       gbs_arena_alloc(arena, terms, sizeof(term)),
                       gbs_arena_alloc(arena, terms, sizeof(bool)),
                       gbs_values_alloc(arena, GBS_REALS, 2 * users, weights.width),
                       gbs_values_alloc(arena, GBS_REALS, listed, weights.stride),
                       gbs_values_alloc(arena, GBS_REALS, weights.stride, listed),
                       gbs_values_alloc(arena, GBS_REALS, users, listed)};
    state->scale = &((const gbs_ratings *)learner->own)->scale;
    gbs_gradient_alloc(&state->gradient, arena, graph, 0);
    state->gradient.touched =
        (gbs_touched){0, gbs_arena_alloc(arena, touched, sizeof(uint32_t)),
                      gbs_arena_alloc(arena, touched, sizeof(float)),
                      gbs_values_alloc(arena, GBS_REALS, touched, 2 * weights.stride)};
    learner->cost = (double)weights.stride / GBS_BLOCK *
                    (3 * (double)(users * listed) +
                     40 * (double)gbs_entry_count(&dataset->entries) / (double)dataset->batches);
    return gbs_optimizer_alloc(&state->optimizer, arena, graph, 0, learner->ctx,
                               &learner->config->optimizer);
}

static void start(gbs_learner *learner)
{
    masking *state = learner->self;
    const gbs_units *picks = &state->graph->groups[GBS_PICKS].units;
    const double each =
        (double)gbs_entry_count(&learner->dataset->entries) / (double)learner->dataset->batches;

    gbs_optimizer_start(&state->optimizer, learner->updates);
    gbs_shortlist_aim(&state->shortlist, picks->params, SHORTLIST_POWER);
    for (size_t item = 0; item < picks->count; item++)
        state->waits[item] = (float)(1 / (1 - (1 - gbs_listing_chance(&state->shortlist, item)) *
                                                  exp(-each * exp((double)picks->params[item]))));
}

static size_t touch(masking *state, uint32_t item)
{
    gbs_touched *touched = &state->gradient.touched;

    if (state->places[item] == 0) {
        touched->categories[touched->count] = item;
        touched->waits[touched->count] = state->waits[item];
        state->lasts[touched->count] = NO_TERM;
        state->places[item] = (uint32_t)++touched->count;
    }
    return state->places[item] - 1;
}

static void list_terms(masking *state)
{
    const gbs_entries *ratings = state->users.entries;
    gbs_touched *touched = &state->gradient.touched;
    size_t count = 0;

    for (; touched->count > 0; touched->count--)
        state->places[touched->categories[touched->count - 1]] = 0;
    for (size_t i = 0; i < state->shortlist.count; i++) {
        touch(state, state->shortlist.listed[i]);
        memcpy(gbs_reals_of(state->listed, i),
               gbs_item_vector(state->graph, GBS_PICKS, state->shortlist.listed[i]),
               state->listed.count * sizeof(float));
    }
    gbs_cpu()->transpose(gbs_tile_of(state->turned), gbs_tile_of(state->listed));

    for (size_t row = 0; row < state->users.count; row++) {
        const size_t user = state->users.numbers[row];

        for (size_t at = ratings->starts[user]; at < ratings->starts[user + 1]; at++) {
            uint32_t *last = &state->lasts[touch(state, ratings->columns[at])];

            state->terms[count].next = *last;
            *last = (uint32_t)count++;
        }
        state->starts[row + 1] = count;
    }
}

/* At least one is hidden. */
static gbs_profile hide_some(const masking *state, size_t row)
{
    const size_t user = state->users.numbers[row];
    const size_t count = gbs_row_length(state->users.entries, user);
    const double share =
        LEAST_HIDDEN + (MOST_HIDDEN - LEAST_HIDDEN) * gbs_row_uniform(state->rng, user, 0);
    bool *hidden = state->hidden + state->starts[row];
    float uniforms[GBS_PANEL];

    for (size_t i = 0; i < count; i++) {
        if (i % GBS_PANEL == 0)
            gbs_cpu()->uniforms(uniforms, i, GBS_PANEL, &state->rng, user);
        hidden[i] = uniforms[i % GBS_PANEL] < share;
    }
    hidden[(size_t)(gbs_row_uniform(state->rng, user, 1) * (double)count)] = true;
    return gbs_find_tastes(state->graph, state->scale, state->users.entries, user, hidden,
                           gbs_reals_of(state->vectors, row));
}

/* Turns the user's row of odds into the slopes of the objective, and gives each term its factors. A
 * user's own items are left out of the shortlist: the hidden ones enter the softmax exactly. */
static void judge_guesses(const masking *state, size_t row, gbs_profile profile)
{
    const gbs_kernels *cpu = gbs_cpu();
    const gbs_graph *graph = state->graph;
    const gbs_entries *ratings = state->users.entries;
    const size_t first = ratings->starts[state->users.numbers[row]] - state->starts[row];
    const float *biases = graph->groups[GBS_PICKS].units.params;
    const float *means = gbs_reals_of(state->vectors, row);
    const size_t listed = state->shortlist.count;
    const double weight = 1 / (double)state->users.count;
    float *odds = gbs_reals_of(state->odds, row);
    double picks = 0;
    double total = 0;

    for (size_t i = 0; i < listed; i++)
        odds[i] += biases[state->shortlist.listed[i]] + state->shortlist.log_weights[i];
    cpu->exponentials(odds, listed);
    for (size_t at = state->starts[row]; at < state->starts[row + 1]; at++) {
        const size_t item = ratings->columns[first + at];
        const float grade =
            gbs_centred_rating(graph, state->scale, item, ratings->values[first + at]) -
            profile.bias;
        term *its = &state->terms[at];

        if (state->places[item] <= listed)
            odds[state->places[item] - 1] = 0;
        its->vector = (uint32_t)(state->hidden[at] ? row : state->vectors.rows / 2 + row);
        if (!state->hidden[at]) {
            its->factors[GBS_PICKS] = profile.gains[GBS_PICKS];
            its->factors[GBS_GRADES] = profile.gains[GBS_GRADES] * grade;
            continue;
        }
        its->factors[GBS_PICKS] =
            (float)exp(fmin(60, biases[item] + cpu->dot(gbs_item_vector(graph, GBS_PICKS, item),
                                                        means, state->vectors.count)));
        its->factors[GBS_GRADES] =
            (float)(weight / pow(state->scale->residual, 2) *
                    (grade - cpu->dot(gbs_item_vector(graph, GBS_GRADES, item), means,
                                      state->vectors.count)));
        total += its->factors[GBS_PICKS];
        picks++;
    }

    total += cpu->sum(odds, listed) + 1e-30;
    cpu->scale_row(odds, (float)(-weight * picks / total), listed);
    for (size_t at = state->starts[row]; at < state->starts[row + 1]; at++)
        if (state->hidden[at])
            state->terms[at].factors[GBS_PICKS] =
                (float)(weight * (1 - picks * state->terms[at].factors[GBS_PICKS] / total));
}

/* The slopes have the shortlist's part on entry. */
static void find_slopes(const masking *state, size_t row)
{
    const gbs_entries *ratings = state->users.entries;
    const size_t first = ratings->starts[state->users.numbers[row]] - state->starts[row];
    const float *means = gbs_reals_of(state->vectors, row);
    float *slopes = gbs_reals_of(state->vectors, state->vectors.rows / 2 + row);

    for (size_t at = state->starts[row]; at < state->starts[row + 1]; at++)
        for (size_t group = 0; state->hidden[at] && group < GBS_TASTES; group++)
            gbs_cpu()->add_row(slopes, state->terms[at].factors[group],
                               gbs_item_vector(state->graph, group, ratings->columns[first + at]),
                               state->vectors.count);
    for (size_t unit = 0; unit < state->vectors.count; unit++)
        slopes[unit] *= 1 - means[unit] * means[unit];
}

static void take_users(void *context, gbs_range rows, size_t worker)
{
    const masking *state = context;
    const gbs_tile means = gbs_tile_of(gbs_values_slice(state->vectors, rows));
    const gbs_tile odds = gbs_tile_of(gbs_values_slice(state->odds, rows));
    gbs_profile profiles[TASK_USERS];

    (void)worker;
    for (size_t i = 0; i < rows.count; i++)
        profiles[i] = hide_some(state, rows.first + i);
    gbs_multiply(odds, (gbs_factor){means.data, means.stride, 1}, gbs_tile_of(state->turned));
    for (size_t i = 0; i < rows.count; i++)
        judge_guesses(state, rows.first + i, profiles[i]);
    gbs_multiply(
        gbs_tile_of(gbs_values_slice(
            state->vectors, (gbs_range){state->vectors.rows / 2 + rows.first, rows.count})),
        (gbs_factor){odds.data, odds.stride, 1},
        gbs_tile_of(gbs_values_slice(state->listed, (gbs_range){0, state->shortlist.count})));
    for (size_t i = 0; i < rows.count; i++)
        find_slopes(state, rows.first + i);
}

static void take_items(void *context, size_t task, size_t worker)
{
    const masking *state = context;
    const gbs_touched *touched = &state->gradient.touched;
    const size_t first = task * TASK_ITEMS;
    const size_t count = gbs_min(TASK_ITEMS, touched->count - first);
    const size_t width = state->listed.count;
    gbs_tile sums = gbs_tile_of(gbs_values_slice(touched->sums, (gbs_range){first, count}));

    (void)worker;
    memset(gbs_reals_of(touched->sums, first), 0, count * touched->sums.stride);
    sums.width = width;
    sums.rows = gbs_min(count, state->shortlist.count - gbs_min(first, state->shortlist.count));
    if (sums.rows > 0)
        gbs_multiply(
            sums,
            (gbs_factor){gbs_reals_of(state->odds, 0) + first, 1, gbs_tile_of(state->odds).stride},
            gbs_tile_of(gbs_values_slice(state->vectors, (gbs_range){0, state->users.count})));

    for (size_t i = 0; i < count; i++) {
        gbs_cpu()->add_row(
            sums.data + i * sums.stride + width,
            (float)(-FURTHER_PENALTY * state->optimizer.config->l2) * touched->waits[first + i],
            gbs_item_vector(state->graph, GBS_GRADES, touched->categories[first + i]), width);
        for (uint32_t at = state->lasts[first + i]; at != NO_TERM; at = state->terms[at].next)
            for (size_t group = 0; group < GBS_TASTES; group++)
                gbs_cpu()->add_row(sums.data + i * sums.stride + group * width,
                                   state->terms[at].factors[group],
                                   gbs_reals_of(state->vectors, state->terms[at].vector), width);
    }
}

static bool update(gbs_learner *learner, uint64_t number)
{
    masking *state = learner->self;
    const gbs_group *tastes = &state->graph->groups[GBS_TASTES];
    float *biases = state->gradient.params + tastes->offset;

    state->users = gbs_dataset_batch(learner->dataset, number, learner->ctx);
    state->rng = (gbs_rng_key){(uint64_t)learner->ctx->seed, GBS_FOR_DROPOUT,
                               .tick = learner->dataset->epoch};
    gbs_shortlist_draw(
        &state->shortlist,
        gbs_row_uniform((gbs_rng_key){state->rng.seed, GBS_FOR_NEGATIVE_PHASE, .tick = number}, 0,
                        0));
    list_terms(state);
    gbs_parallel_shares(state->users.count, gbs_div_ceil(state->users.count, TASK_USERS),
                        take_users, state);
    gbs_parallel_for(gbs_div_ceil(state->gradient.touched.count, TASK_ITEMS), take_items, state);

    memset(biases, 0, tastes->units.stride * sizeof *biases);
    gbs_values_add_up(
        biases,
        gbs_values_slice(state->vectors, (gbs_range){state->vectors.rows / 2, state->users.count}),
        NULL);
    gbs_optimizer_step(&state->optimizer, &state->gradient, number,
                       gbs_share_left(learner, number));
    return true;
}

static gbs_status visit(const gbs_learner *learner, gbs_tensor_visitor visitor)
{
    return gbs_optimizer_visit(&((const masking *)learner->self)->optimizer, visitor);
}

const gbs_learner_ops gbs_ratings_learner = {
    "masked",         create, start,
    update,           visit,  .rank_refusal = GBS_RANK_REFUSAL("a model of ratings"),
    .steps_few = true};
