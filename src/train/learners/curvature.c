/* The Hessian's diagonal at the independent model. Rare categories need far longer steps. */
#include "train/learners/curvature.h"

/* Columns vary together, so the diagonal understates the curvature. Only the first step needs this.
 */
#define FIRST_STEP 0.05

/* Each slot's variance under the independent model. */
static void find_variances(const gbs_batch *centres, float *variances)
{
    const gbs_graph *graph = centres->graph;

    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_units base = gbs_graph_units(graph, group, graph->base);
        const float *means = gbs_reals_of(centres->groups[group].values, 0);

        for (size_t slot = 0; slot < base.width; slot++) {
            const gbs_unit one = base.kind->law != NULL ? gbs_unit_at(&base, slot) : (gbs_unit){0};

            variances[graph->groups[group].offset + slot] =
                base.kind->law != NULL ? (float)base.kind->law->variance(&one)
                                       : means[slot] * (1 - means[slot]);
        }
    }
}

static bool is_gap(const gbs_coupling *coupling, size_t slot)
{
    return (slot + 1) % coupling->ends->levels[0] == 0;
}

/* The solver's gradient is free until the first step. */
void gbs_scale_solver(const gbs_lbfgs *solver, const gbs_batch *centres, const gbs_graph *scratch,
                      const gbs_train_config *config, double rows)
{
    const double floor = config->optimizer.l2 + 1 / rows;
    float *variances = solver->gradient;

    find_variances(centres, variances);
    for (size_t at = 0; at < scratch->unit_params_size; at++)
        scratch->parameters[at] =
            (float)(FIRST_STEP / (variances[at] > 0 ? variances[at] + 1 / rows : 0.5));

    for (size_t i = 0; i < scratch->coupling_count; i++) {
        const gbs_coupling *coupling = &scratch->couplings[i];

        for (size_t number = 0; number < coupling->places; number++) {
            const gbs_weight_place place = coupling->ops->place(coupling, number);
            const size_t lower = scratch->groups[coupling->lower].offset + place.slots[0];
            const size_t upper = scratch->groups[coupling->upper].offset + place.slots[1];
            const double curvature = 2.0 * variances[lower] * variances[upper];
            const bool is_pinned =
                config->gaps == GBS_GAPS_IGNORE &&
                (is_gap(coupling, place.slots[0]) || is_gap(coupling, place.slots[1]));

            coupling->weights[place.at] = is_pinned ? 0 : (float)(FIRST_STEP / (curvature + floor));
        }
    }
    gbs_graph_pack(scratch, solver->scales, false);
    for (size_t at = scratch->unit_params_size; solver->l1 != NULL && at < solver->size; at++)
        solver->l1[at] = (float)config->optimizer.l1;
}
