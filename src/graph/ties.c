/* Means over classes of parameters. */
#include "graph/ties.h"

#include <string.h>

gbs_status gbs_graph_tie(gbs_graph *graph, size_t shared, uint32_t **classes)
{
    gbs_arena *arena = &graph->arena;
    gbs_ties ties = {gbs_arena_alloc(arena, graph->size, sizeof *ties.classes),
                     GBS_FIRST_TIE + shared};

    ties.sums = gbs_arena_alloc(arena, ties.count, 2 * sizeof *ties.sums);
    graph->ties = gbs_arena_copy(arena, &ties, 1, sizeof ties);
    *classes = ties.classes;
    return gbs_arena_status(arena);
}

void gbs_apply_ties(const gbs_ties *ties, float *numbers, size_t count)
{
    double *members = ties->sums + ties->count;

    memset(ties->sums, 0, 2 * ties->count * sizeof *ties->sums);
    for (size_t i = 0; i < count; i++) {
        if (ties->classes[i] >= GBS_FIRST_TIE) {
            ties->sums[ties->classes[i]] += numbers[i];
            members[ties->classes[i]]++;
        }
    }
    members[GBS_AT_ZERO] = 1;
    for (size_t i = 0; i < count; i++)
        if (ties->classes[i] != GBS_UNTIED)
            numbers[i] = (float)(ties->sums[ties->classes[i]] / members[ties->classes[i]]);
}
