/* The few best of many numbered things. */
#ifndef GBS_BASE_RANKING_H
#define GBS_BASE_RANKING_H

#include <math.h>

#include "base/memory.h"

typedef struct gbs_ranked {
    size_t number;
    double score;
} gbs_ranked;

/* The two orders for qsort. */
static inline int gbs_by_number(const void *left, const void *right)
{
    const gbs_ranked *a = left;
    const gbs_ranked *b = right;

    return (a->number > b->number) - (a->number < b->number);
}

static inline int gbs_by_falling_score(const void *left, const void *right)
{
    const gbs_ranked *a = left;
    const gbs_ranked *b = right;
    const int order = gbs_compare_doubles(&b->score, &a->score);

    return order != 0 ? order : gbs_by_number(left, right);
}

/* It starts from {best, most}, and keeps those in falling order. Of equals, the earlier wins. */
typedef struct gbs_ranking {
    gbs_ranked *best;
    size_t most, count;
} gbs_ranking;

static inline bool gbs_would_rank(const gbs_ranking *ranking, double score)
{
    return isfinite(score) &&
           (ranking->count < ranking->most ||
            (ranking->most > 0 && score > ranking->best[ranking->most - 1].score));
}

static inline void gbs_offer(gbs_ranking *ranking, size_t number, double score)
{
    if (!gbs_would_rank(ranking, score))
        return;

    size_t at = ranking->count < ranking->most ? ranking->count++ : ranking->most - 1;

    for (; at > 0 && ranking->best[at - 1].score < score; at--)
        ranking->best[at] = ranking->best[at - 1];
    ranking->best[at] = (gbs_ranked){number, score};
}

#endif
