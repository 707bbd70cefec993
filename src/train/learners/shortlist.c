/* Sampling without replacement, with chances in proportion to size. */
#include "train/learners/shortlist.h"

#include <math.h>

#include "base/sorted.h"

enum {
    ROUNDS = 30 /* of giving the others what the certain choices cannot take */
};

gbs_shortlist gbs_shortlist_alloc(gbs_arena *arena, size_t choices, size_t most)
{
    most = gbs_min(most, choices);
    return (gbs_shortlist){choices,
                           most,
                           gbs_arena_alloc(arena, choices, sizeof(double)),
                           0,
                           gbs_arena_alloc(arena, most, sizeof(uint32_t)),
                           gbs_arena_alloc(arena, most, sizeof(float))};
}

void gbs_shortlist_aim(const gbs_shortlist *list, const float *log_probs, double power)
{
    double *chances = list->reach;

    for (size_t i = 0; i < list->choices; i++)
        chances[i] = list->most == list->choices ? 1 : exp(power * log_probs[i]);
    for (size_t round = 0; round < ROUNDS && list->most < list->choices; round++) {
        double total = 0;

        for (size_t i = 0; i < list->choices; i++)
            total += chances[i];
        for (size_t i = 0; i < list->choices; i++)
            chances[i] = fmin(1, chances[i] * (double)list->most / total);
    }
    for (size_t i = 1; i < list->choices; i++)
        list->reach[i] += list->reach[i - 1];
}

void gbs_shortlist_draw(gbs_shortlist *list, double uniform)
{
    size_t low = 0;

    for (list->count = 0; list->count < list->most; list->count++, low++) {
        low +=
            gbs_count_below(list->reach + low, list->choices - low, uniform + (double)list->count);
        if (low == list->choices)
            return;
        list->listed[list->count] = (uint32_t)low;
        list->log_weights[list->count] = (float)-log(gbs_listing_chance(list, low));
    }
}
