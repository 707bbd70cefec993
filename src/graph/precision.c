/* Cholesky's factorisation, as a test and as the way to a Gaussian's log Z. */
#include "graph/precision.h"

#include <math.h>
#include <stdlib.h>

#include "base/dot.h"
#include "base/inverse.h"

/* The share of its diagonal that the matrix must be able to spare. It covers the rounding of
 * floats, and allows correlations up to about 0.9999. */
#define MARGIN 2e-5

/* The first cut to the weights, which doubles until it is enough. */
#define FIRST_CUT 1e-3F

static gbs_set coupled_gaussians(const gbs_graph *graph)
{
    gbs_set groups = 0;

    for (size_t group = 0; graph->lateral && graph->black_box == NULL && group < graph->group_count;
         group++)
        if (graph->groups[group].units.kind == &gbs_gaussian)
            groups |= gbs_only(group);
    return groups;
}

gbs_precision gbs_precision_alloc(gbs_arena *arena, const gbs_graph *graph)
{
    const gbs_set groups = coupled_gaussians(graph);
    gbs_precision scratch = {gbs_graph_slots(graph, groups)};

    scratch.slots = gbs_arena_alloc(arena, scratch.count, sizeof *scratch.slots);
    scratch.factor = gbs_arena_alloc(arena, scratch.count, scratch.count * sizeof *scratch.factor);
    scratch.scratch = gbs_arena_alloc(arena, scratch.count, sizeof *scratch.scratch);
    for (size_t group = 0, at = 0; !arena->failed && gbs_next_in(groups, &group); group++)
        for (size_t slot = 0; slot < graph->groups[group].units.width; slot++)
            scratch.slots[at++] = (gbs_slot){group, slot};
    return scratch;
}

static gbs_unit unit_at(const gbs_graph *graph, gbs_slot slot)
{
    return gbs_unit_at(&graph->groups[slot.group].units, slot.slot);
}

static bool factorise(const gbs_precision *scratch, const gbs_graph *graph, double margin)
{
    for (size_t i = 0; i < scratch->count; i++) {
        double *row = scratch->factor + i * scratch->count;

        for (size_t j = 0; j < i; j++) {
            const float weight = gbs_weight(graph, scratch->slots[j], scratch->slots[i]);

            row[j] = isnan(weight) ? 0 : -weight;
        }
        row[i] = (1 - margin) * unit_at(graph, scratch->slots[i]).params[1];
    }
    return gbs_cholesky(scratch->factor, scratch->count);
}

bool gbs_precision_constrain(const gbs_precision *scratch, const gbs_graph *graph)
{
    const gbs_set groups = coupled_gaussians(graph);
    float cut = FIRST_CUT;

    /* Past a cut of one, a parameter is not finite, and the trainer finds that. */
    while (cut < 2 && !factorise(scratch, graph, MARGIN)) {
        for (size_t i = 0; i < graph->coupling_count; i++) {
            const gbs_coupling *coupling = &graph->couplings[i];

            if ((groups & gbs_only(coupling->lower)) && (groups & gbs_only(coupling->upper)))
                gbs_cpu()->scale_row(coupling->weights, fmaxf(0, 1 - cut), coupling->size);
        }
        gbs_graph_refresh(graph);
        cut *= 2;
    }
    return cut > FIRST_CUT;
}

/* With P = L L', log Z = |L^-1 b|^2 / 2 + the sum of log(root(2 pi) / L[i][i]). */
gbs_status gbs_gaussian_log_z(const gbs_graph *graph, double *log_z)
{
    gbs_arena arena = {0};
    const gbs_precision scratch = gbs_precision_alloc(&arena, graph);
    gbs_status status = gbs_arena_status(&arena);

    if (status == GBS_OK && !factorise(&scratch, graph, 0))
        status = GBS_FAIL(GBS_ERROR_DATA, "the precision matrix of its gaussian units is not "
                                          "positive definite, so it has no distribution");

    *log_z = 0;
    for (size_t i = 0; status == GBS_OK && i < scratch.count; i++) {
        const double *row = scratch.factor + i * scratch.count;

        scratch.scratch[i] =
            (unit_at(graph, scratch.slots[i]).params[0] - gbs_dot(row, scratch.scratch, i)) /
            row[i];
        *log_z += 0.5 * (scratch.scratch[i] * scratch.scratch[i] + log(2 * M_PI)) - log(row[i]);
    }
    gbs_arena_release(&arena);
    return status;
}

/* A matrix whose diagonal outweighs the rest of each row is positive definite (Gershgorin 1931).
 * That spares a large lattice the dense factor. `pulls` is laid out like the biases, and zero. */
static bool is_dominant(const gbs_graph *graph, double *pulls)
{
    const gbs_set groups = coupled_gaussians(graph);

    for (size_t i = 0; i < graph->coupling_count; i++) {
        const gbs_coupling *coupling = &graph->couplings[i];

        if (!(groups & gbs_only(coupling->lower)) || !(groups & gbs_only(coupling->upper)))
            continue;
        if (coupling->ops->place == NULL)
            return false;
        for (size_t number = 0; number < coupling->places; number++) {
            const gbs_weight_place place = coupling->ops->place(coupling, number);

            for (gbs_direction end = GBS_UP; end <= GBS_DOWN; end++)
                pulls[graph->groups[gbs_direction_from(coupling, end)].offset + place.slots[end]] +=
                    fabsf(coupling->weights[place.at]);
        }
    }

    for (gbs_slot at = {0}; gbs_next_in(groups, &at.group); at.group++)
        for (at.slot = 0; at.slot < graph->groups[at.group].units.width; at.slot++)
            if (!(pulls[graph->groups[at.group].offset + at.slot] < unit_at(graph, at).params[1]))
                return false;
    return true;
}

gbs_status gbs_precision_check(const gbs_graph *graph)
{
    if (coupled_gaussians(graph) == 0)
        return GBS_OK;

    double *pulls = gbs_allocate(graph->unit_params_size, sizeof *pulls);
    if (pulls == NULL)
        return GBS_ERROR_MEMORY;

    const gbs_status status =
        is_dominant(graph, pulls) ? GBS_OK : gbs_gaussian_log_z(graph, &(double){0});
    free(pulls);
    return status;
}

bool gbs_is_all_gaussian(const gbs_graph *graph)
{
    return coupled_gaussians(graph) == (graph->visible | graph->hidden);
}
