/* What the model makes of a user: one mean-field step up from their ratings, and one down. */
#include "models/ratings/ratings.h"
#include "units/special.h"

/* The inputs are divided by a power of the number of ratings plus a prior's worth, so that a heavy
 * user's hidden units do not all saturate. These are part of the model's file. */
#define PICKS_GAIN 1.25
#define PICKS_POWER 0.5
#define PICKS_PRIOR 1
#define GRADES_GAIN 35
#define GRADES_POWER 0.8
#define GRADES_PRIOR 20

#define PROBIT_SLOPE 1.7 /* with which a sigmoid is nearest to the normal distribution function */

gbs_profile gbs_find_tastes(const gbs_graph *graph, const gbs_rating_scale *scale,
                            const gbs_entries *ratings, size_t user, const bool *unseen,
                            float *means)
{
    const gbs_kernels *cpu = gbs_cpu();
    const gbs_units *tastes = &graph->groups[GBS_TASTES].units;
    const uint32_t *items = ratings->columns + ratings->starts[user];
    const float *values = ratings->values + ratings->starts[user];
    const size_t count = gbs_row_length(ratings, user);
    double seen = 0;
    double sum = 0;

    for (size_t i = 0; i < count; i++) {
        if (unseen == NULL || !unseen[i]) {
            sum += gbs_centred_rating(graph, scale, items[i], values[i]);
            seen++;
        }
    }

    const gbs_profile profile = {(float)(sum / (seen + scale->user_prior)),
                                 {(float)(PICKS_GAIN * pow(seen + PICKS_PRIOR, -PICKS_POWER)),
                                  (float)(GRADES_GAIN * pow(seen + GRADES_PRIOR, -GRADES_POWER))}};

    memset(means, 0, tastes->stride * sizeof *means);
    for (size_t i = 0; i < count; i++) {
        if (unseen != NULL && unseen[i])
            continue;
        cpu->add_row(means, profile.gains[GBS_PICKS], gbs_item_vector(graph, GBS_PICKS, items[i]),
                     tastes->count);
        if (scale->deviation > 0)
            cpu->add_row(means,
                         profile.gains[GBS_GRADES] *
                             (gbs_centred_rating(graph, scale, items[i], values[i]) - profile.bias),
                         gbs_item_vector(graph, GBS_GRADES, items[i]), tastes->count);
    }

    const gbs_values row = {GBS_REALS, 1, tastes->count, tastes->stride * sizeof *means,
                            (char *)means};

    gbs_units_mean(tastes, &(gbs_fields){tastes->params, gbs_tile_of(row), 1}, row);
    return profile;
}

/* In deviations from the mean, and perhaps past the scale's ends. An item past the model's is new.
 */
static double guess_grade(const gbs_model *model, const gbs_user *user, size_t item, bool by_biases)
{
    const gbs_graph *graph = &model->graph;
    const gbs_units *grades = &graph->groups[GBS_GRADES].units;

    if (item >= grades->count)
        return user->profile.bias;
    return (double)user->profile.bias + grades->params[item] +
           (by_biases ? 0
                      : gbs_cpu()->dot(gbs_item_vector(graph, GBS_GRADES, item), user->tastes,
                                       graph->groups[GBS_TASTES].units.count));
}

double gbs_guess_rating(const gbs_model *model, const gbs_user *user, size_t item, bool by_biases)
{
    const gbs_rating_scale *scale = &((const gbs_ratings *)model->own)->scale;

    return fmax(scale->low,
                fmin(scale->high,
                     scale->mean + scale->deviation * guess_grade(model, user, item, by_biases)));
}

/* To like an item is to rate it at the median or above. That only lowers an item's odds, so most
 * need no guess. */
void gbs_rank_items(const gbs_model *model, const gbs_user *user, bool by_popularity,
                    gbs_ranking *ranking)
{
    const gbs_rating_scale *scale = &((const gbs_ratings *)model->own)->scale;
    const gbs_units *picks = &model->graph.groups[GBS_PICKS].units;
    const bool has_likes = scale->median > scale->low && !by_popularity;

    for (size_t item = 0; item < picks->count; item++) {
        double score = user->odds[item * GBS_PANEL];

        if (by_popularity && isfinite(score))
            score = picks->params[item];
        if (has_likes && gbs_would_rank(ranking, score))
            score -= gbs_softplus(PROBIT_SLOPE / scale->residual *
                                  ((scale->liked - scale->mean) / scale->deviation -
                                   guess_grade(model, user, item, false)));
        gbs_offer(ranking, item, score);
    }
}

/* ---- A pass over users ----------------------------------------------------------------------- */

/* One thread's, for a panel of users. */
typedef struct room {
    gbs_values tastes, turned, odds;
} room;

typedef struct passing {
    const gbs_user_pass *pass;
    room *rooms;
} passing;

static void find_odds(const gbs_user_pass *pass, const room *its, gbs_user *users, size_t count)
{
    const gbs_kernels *cpu = gbs_cpu();
    const gbs_graph *graph = &pass->model->graph;
    const gbs_tile vectors = gbs_item_weights(graph, GBS_PICKS);
    const float *biases = graph->groups[GBS_PICKS].units.params;
    const gbs_entries *known = pass->known;
    _Alignas(64) float terms[GBS_PANEL];
    double totals[GBS_PANEL] = {0};
    gbs_tile tastes = gbs_tile_of(its->tastes);

    tastes.width = vectors.stride;
    cpu->transpose(gbs_tile_of(its->turned), tastes);
    gbs_multiply(gbs_tile_of(its->odds), (gbs_factor){vectors.data, vectors.stride, 1},
                 gbs_tile_of(its->turned));
    for (size_t i = 0; i < count; i++) {
        double shares = 1;

        for (size_t at = known->starts[users[i].number]; at < known->starts[users[i].number + 1];
             at++) {
            gbs_reals_of(its->odds, known->columns[at])[i] = -INFINITY;
            shares -= exp((double)biases[known->columns[at]]);
        }
        users[i].odds = gbs_reals_of(its->odds, 0) + i;
        users[i].log_shares = log(shares);
    }

    for (size_t item = 0; item < vectors.rows; item++) {
        float *odds = gbs_reals_of(its->odds, item);

        for (size_t i = 0; i < GBS_PANEL; i++)
            terms[i] = odds[i] += biases[item];
        cpu->exponentials(terms, GBS_PANEL);
        for (size_t i = 0; i < GBS_PANEL; i++)
            totals[i] += terms[i];
    }
    for (size_t i = 0; i < count; i++)
        users[i].log_total = log(totals[i]);
}

static void visit_some(void *context, gbs_range some, size_t worker)
{
    const passing *job = context;
    const gbs_user_pass *pass = job->pass;
    const gbs_ratings *ratings = pass->model->own;
    const room *its = &job->rooms[worker];
    gbs_user users[GBS_PANEL];

    for (size_t i = 0, at = some.first; i < some.count; i++, at++) {
        const size_t number = pass->users != NULL ? pass->users[at] : at;
        float *tastes = gbs_reals_of(its->tastes, i);

        users[i] = (gbs_user){number, at,
                              gbs_find_tastes(&pass->model->graph, &ratings->scale, pass->known,
                                              number, NULL, tastes),
                              tastes};
    }
    if (pass->needs_odds)
        find_odds(pass, its, users, some.count);
    for (size_t i = 0; i < some.count; i++)
        pass->visit(pass->context, &users[i]);
}

gbs_status gbs_visit_users(gbs_arena *arena, const gbs_user_pass *pass, const gbs_context *ctx)
{
    const gbs_tile vectors = gbs_item_weights(&pass->model->graph, GBS_PICKS);
    const size_t workers = gbs_thread_count(ctx);
    passing job = {pass, gbs_arena_alloc(arena, workers, sizeof *job.rooms)};

    for (size_t worker = 0; worker < workers && !arena->failed; worker++)
        job.rooms[worker] = (room){
            gbs_values_alloc(arena, GBS_REALS, GBS_PANEL, vectors.width),
            gbs_values_alloc(arena, GBS_REALS, vectors.stride, GBS_PANEL),
            gbs_values_alloc(arena, GBS_REALS, pass->needs_odds ? vectors.rows : 0, GBS_PANEL)};
    GBS_TRY(gbs_arena_status(arena));
    for (size_t worker = 0; worker < workers; worker++)
        job.rooms[worker].odds.stride = GBS_PANEL * sizeof(float);
    return gbs_run_chunks(
        ctx, (gbs_chunked_work){visit_some, &job, pass->count, GBS_PANEL, "predicting", "users"});
}
