/* The baseline: each item's share of the ratings, and a bias for each user and item. The biases are
 * normal random effects, whose variances are fitted with them. */
#include <stdlib.h>

#include "base/sorted.h"
#include "models/ratings/ratings.h"

enum {
    ROUNDS = 20,
    MEDIAN_SAMPLE = 1 << 20
};

#define PICK_PRIOR 0.5    /* the count that each item gets before any is seen */
#define MIN_VARIANCE 1e-4 /* in the ratings' own */

/* The biases of the users, or of the items. */
typedef struct side {
    size_t count;
    double *biases, *sums, *counts;
    double variance;
} side;

static side alloc_side(gbs_arena *arena, size_t count)
{
    return (side){count, gbs_arena_alloc(arena, count, sizeof(double)),
                  gbs_arena_alloc(arena, count, sizeof(double)),
                  gbs_arena_alloc(arena, count, sizeof(double)), 0.2};
}

/* Takes the biases from `sums`, and then the variance that maximises the evidence. Returns how many
 * numbers the data has fixed. */
static double update_side(side *its, double noise)
{
    const double prior = noise / its->variance;
    double squares = 0;
    double fixed = 0;

    for (size_t i = 0; i < its->count; i++) {
        its->biases[i] = its->sums[i] / (its->counts[i] + prior);
        its->sums[i] = 0;
        squares += its->biases[i] * its->biases[i];
        fixed += its->counts[i] / (its->counts[i] + prior);
    }
    its->variance = fmax(MIN_VARIANCE, squares / fixed);
    return fixed;
}

static gbs_status describe_scale(gbs_arena *arena, const gbs_entries *ratings,
                                 gbs_rating_scale *scale)
{
    const size_t count = gbs_entry_count(ratings);
    const size_t sampled = gbs_min(count, MEDIAN_SAMPLE);
    double *sample = gbs_arena_alloc(arena, sampled, sizeof *sample);
    gbs_summary summary = {0};

    GBS_TRY(gbs_arena_status(arena));
    for (size_t at = 0; at < count; at++)
        gbs_summary_add(&summary, ratings->values[at]);
    for (size_t i = 0; i < sampled; i++)
        sample[i] = ratings->values[gbs_share(count, sampled, i).first];
    qsort(sample, sampled, sizeof *sample, gbs_compare_doubles);

    const double median = gbs_median(sample, sampled);
    size_t below = sampled / 2;

    while (below > 0 && sample[below] >= median)
        below--;
    *scale =
        (gbs_rating_scale){summary.mean,
                           summary.low < summary.high ? sqrt(summary.squares / (double)count) : 0,
                           summary.low,
                           summary.high,
                           median,
                           (median + sample[below]) / 2,
                           1,
                           1};
    return GBS_OK;
}

static void fit_effects(const gbs_entries *ratings, side *users, side *items,
                        gbs_rating_scale *scale)
{
    const double count = (double)gbs_entry_count(ratings);
    double noise = 0.6;

    for (size_t round = 0; round < ROUNDS; round++) {
        double squares = 0;
        double total = 0;

        for (size_t user = 0; user < ratings->rows; user++)
            for (size_t at = ratings->starts[user]; at < ratings->starts[user + 1]; at++)
                users->sums[user] += (ratings->values[at] - scale->mean) / scale->deviation -
                                     items->biases[ratings->columns[at]];

        double fixed = update_side(users, noise);

        for (size_t user = 0; user < ratings->rows; user++) {
            for (size_t at = ratings->starts[user]; at < ratings->starts[user + 1]; at++) {
                const double left =
                    (ratings->values[at] - scale->mean) / scale->deviation - users->biases[user];
                const double error = left - items->biases[ratings->columns[at]];

                items->sums[ratings->columns[at]] += left;
                squares += error * error;
                total += error;
            }
        }
        fixed += update_side(items, noise);
        noise = fmax(MIN_VARIANCE, fmin(1, squares / fmax(1, count - fixed)));
        scale->mean += scale->deviation * total / count;
    }
    scale->user_prior = (float)(noise / users->variance);
    scale->residual = (float)sqrt(noise);
}

gbs_status gbs_fit_biases(gbs_arena *arena, const gbs_graph *graph, const gbs_entries *ratings,
                          gbs_rating_scale *scale)
{
    const size_t count = gbs_entry_count(ratings);
    side users = alloc_side(arena, ratings->rows);
    side items = alloc_side(arena, graph->groups[GBS_PICKS].units.count);

    GBS_TRY(describe_scale(arena, ratings, scale));
    for (size_t user = 0; user < ratings->rows; user++)
        users.counts[user] = (double)gbs_row_length(ratings, user);
    for (size_t at = 0; at < count; at++)
        items.counts[ratings->columns[at]]++;
    if (scale->deviation > 0)
        fit_effects(ratings, &users, &items, scale);

    for (size_t item = 0; item < items.count; item++) {
        graph->base[graph->groups[GBS_PICKS].offset + item] = (float)log(
            (items.counts[item] + PICK_PRIOR) / ((double)count + PICK_PRIOR * (double)items.count));
        graph->base[graph->groups[GBS_GRADES].offset + item] = (float)items.biases[item];
    }
    return GBS_OK;
}
