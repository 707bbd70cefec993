/* A centred bias is the plain one plus the input from the means. */
#include "train/learners/centred.h"

#include <string.h>

gbs_batch gbs_centres_alloc(gbs_arena *arena, const gbs_graph *graph)
{
    gbs_batch centres = gbs_batch_alloc(arena, graph, 1, false);

    gbs_batch_hold_means(&centres, arena, graph->visible);
    return centres;
}

void gbs_find_centres(const gbs_batch *centres)
{
    for (size_t group = 0; group < centres->graph->group_count; group++)
        gbs_batch_mean(centres, group, gbs_independent(centres->graph),
                       centres->groups[group].values);
}

static void shift_biases(const gbs_batch *centres, float *params, float sign)
{
    const gbs_graph *graph = centres->graph;

    gbs_batch_compute_inputs(centres, graph->retained);
    for (size_t group = 0; group < graph->group_count; group++)
        gbs_cpu()->add_row(params + graph->groups[group].offset, sign,
                           gbs_reals_of(centres->groups[group].lateral, 0),
                           graph->groups[group].units.stride);
}

void gbs_to_centred(const gbs_batch *centres, float *point)
{
    gbs_graph_pack(centres->graph, point, false);
    shift_biases(centres, point, 1);
}

void gbs_from_centred(const gbs_batch *centres, float *point)
{
    const gbs_graph *graph = centres->graph;

    gbs_graph_pack(graph, point, true);
    for (size_t group = 0; group < graph->group_count; group++)
        gbs_units_constrain(&graph->groups[group].units, true);
    memcpy(point, graph->parameters, graph->unit_params_size * sizeof(float));
    gbs_graph_refresh(graph);
    shift_biases(centres, graph->parameters, -1);
}

/* It is one more row, of the means, whose residuals are minus the biases' gradient. */
void gbs_centre_gradient(const gbs_batch *centres, const gbs_graph *slopes, gbs_outer scratch)
{
    for (size_t group = 0; group < slopes->group_count; group++) {
        const gbs_units *units = &slopes->groups[group].units;

        for (size_t slot = 0; slot < units->width; slot++)
            gbs_reals_of(centres->groups[group].input, 0)[slot] = -units->params[slot];
    }
    for (const gbs_coupling *sums = slopes->couplings;
         sums < slopes->couplings + slopes->coupling_count; sums++) {
        const gbs_state *ends[] = {&centres->groups[sums->lower], &centres->groups[sums->upper]};

        for (size_t strip = 0; strip < sums->strips; strip++)
            sums->ops->add_residuals(sums, (gbs_range){strip, 1},
                                     (gbs_values[]){ends[0]->values, ends[1]->values},
                                     (gbs_values[]){ends[0]->input, ends[1]->input}, &scratch);
    }
}
