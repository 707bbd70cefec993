/* The few best of many numbered things. */
#ifndef GBS_BASE_RANKING_H
#define GBS_BASE_RANKING_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct gbs_ranked {
    double score;
    size_t number;
} gbs_ranked;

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
    ranking->best[at] = (gbs_ranked){score, number};
}

#endif
