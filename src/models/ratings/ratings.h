/* The RBM for ratings (Salakhutdinov, Mnih and Hinton 2007). A user is a row in which only the
 * rated items have units, and which items those are is a context of the hidden units.
 *
 * A rating's Gaussian unit holds what the biases of its user and item leave of it. The weights of
 * the context act both ways, as those of a softmax over the items, so the same hidden units also
 * say what the user will rate next. */
#ifndef GBS_MODELS_RATINGS_RATINGS_H
#define GBS_MODELS_RATINGS_RATINGS_H

#include "base/ranking.h"
#include "formats/values/style.h"
#include "model/job.h"
#include "train/monitor/monitor.h"

/* The groups. The first two have a unit for each item, and their couplings have their numbers. */
enum {
    GBS_PICKS,  /* whose biases are the logarithms of the items' shares */
    GBS_GRADES, /* whose biases are the items' own, in the ratings' deviations */
    GBS_TASTES
};

/* All doubles, so that a file holds it as one tensor. */
typedef struct gbs_rating_scale {
    double mean, deviation; /* which is zero for clicks */
    double low, high, median;
    double liked;      /* halfway from the median down to the next rating that was seen */
    double user_prior; /* the ratings at their item's mean that a user's bias starts from */
    double residual;   /* the deviation that the biases leave, in deviations */
} gbs_rating_scale;

/* A model's `own`. */
typedef struct gbs_ratings {
    gbs_labels users, items;
    gbs_entries kept; /* a row for each user */
    gbs_rating_scale scale;
    gbs_arena arena;
} gbs_ratings;

extern const gbs_model_type gbs_ratings_type;
extern const gbs_learner_ops gbs_ratings_learner;
extern const gbs_coupling_ops gbs_item_vectors;
extern const struct gbs_page_ops gbs_ratings_page;

/* Gives a model an empty `own`, and once that has its items, its graph. */
gbs_status gbs_begin_ratings(gbs_model *model, gbs_ratings **ratings);
gbs_status gbs_build_ratings(gbs_model *model, size_t hidden);

gbs_status gbs_plan_ratings(gbs_trainer *trainer, const gbs_table *data);

static inline gbs_tile gbs_item_weights(const gbs_graph *graph, size_t group)
{
    const gbs_coupling *coupling = &graph->couplings[group];

    return (gbs_tile){coupling->weights, coupling->ends[0].count, coupling->ends[1].count,
                      coupling->ends[1].stride};
}

static inline float *gbs_item_vector(const gbs_graph *graph, size_t group, size_t item)
{
    const gbs_tile weights = gbs_item_weights(graph, group);

    return weights.data + item * weights.stride;
}

/* ---- Reading --------------------------------------------------------------------------------- */

#define GBS_NO_ID UINT32_MAX

/* A table as users, items and ratings, with an item of each list for every row. It starts from {0}.
 * Release it even on failure. */
typedef struct gbs_rating_log {
    const gbs_table *table;
    size_t user_column, item_column, rating_column, time_column; /* or GBS_NOWHERE */
    gbs_labels user_names, item_names;
    uint32_t *users, *items; /* or GBS_NO_ID */
    bool has_dates;          /* for its times */
    gbs_date_style dates;
    gbs_table *own_table;
    gbs_arena arena;
} gbs_rating_log;

/* `items` are numbered first, and may be NULL. */
gbs_status gbs_read_log(gbs_rating_log *log, const gbs_table *table, const gbs_labels *items);

/* The same for an option that may name a file. */
gbs_status gbs_read_side_log(gbs_rating_log *log, gbs_table_option option, const gbs_labels *items,
                             const gbs_context *ctx, const gbs_data_config *reading);

/* A row for each of its users, with each pair once. Clicks have the value 1. `needs_ratings`
 * refuses a log of those. */
gbs_status gbs_group_ratings(gbs_arena *arena, const gbs_rating_log *log, bool needs_ratings,
                             const gbs_context *ctx, gbs_entries *ratings);

void gbs_rating_log_release(gbs_rating_log *log);
gbs_status gbs_copy_labels(gbs_labels *to, const gbs_labels *from);

/* ---- Users ----------------------------------------------------------------------------------- */

/* Fills the graph's base and the scale from the training ratings. */
gbs_status gbs_fit_biases(gbs_arena *arena, const gbs_graph *graph, const gbs_entries *ratings,
                          gbs_rating_scale *scale);

/* What some of a user's ratings say, before any weights. */
typedef struct gbs_profile {
    float bias;
    float gains[2]; /* of the inputs from the picks and the grades, which fall with their number */
} gbs_profile;

/* A rating less the mean and its item's bias, in deviations. */
static inline float gbs_centred_rating(const gbs_graph *graph, const gbs_rating_scale *scale,
                                       size_t item, float rating)
{
    return scale->deviation > 0 ? (float)((rating - scale->mean) / scale->deviation) -
                                      graph->groups[GBS_GRADES].units.params[item]
                                : 0;
}

/* Finds the means of a user's hidden units. `unseen` is NULL, or marks entries to leave out. */
gbs_profile gbs_find_tastes(const gbs_graph *graph, const gbs_rating_scale *scale,
                            const gbs_entries *ratings, size_t user, const bool *unseen,
                            float *means);

/* One user in a pass over many. */
typedef struct gbs_user {
    size_t number; /* its row of the known ratings */
    size_t at;     /* its place in the pass */
    gbs_profile profile;
    const float *tastes;

    /* For each item, GBS_PANEL floats apart: the log odds that it is picked next, or minus infinity
     * if it is rated already. With the logarithm of their sum, and that of the unrated items'
     * shares. */
    const float *odds;
    double log_total, log_shares;
} gbs_user;

typedef struct gbs_user_pass {
    const gbs_model *model;
    const gbs_entries *known;
    const uint32_t *users; /* or NULL for all */
    size_t count;
    bool needs_odds;
    void (*visit)(void *context, const gbs_user *user);
    void *context;
} gbs_user_pass;

gbs_status gbs_visit_users(gbs_arena *arena, const gbs_user_pass *pass, const gbs_context *ctx);

/* The same in the ratings' own terms. */
double gbs_guess_rating(const gbs_model *model, const gbs_user *user, size_t item, bool by_biases);

/* The unrated items that the user is likeliest to pick and to like, or else the most popular. */
void gbs_rank_items(const gbs_model *model, const gbs_user *user, bool by_popularity,
                    gbs_ranking *ranking);

gbs_status gbs_predict_ratings(gbs_job *job);
gbs_status gbs_score_picks(gbs_job *job);
gbs_status gbs_evaluate_ratings(gbs_job *job);

/* It refuses a model of another type. */
gbs_status gbs_list_recommended(gbs_job *job);

#endif
