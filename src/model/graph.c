/* Building an energy graph. */
#include "model/graph.h"

#include <string.h>

/* What a slot costs to sample, in the units of gbs_graph_sweep_cost(), as profiled. */
#define BIT_COST 1.0
#define VECTOR_KIND_COST 4.0
#define LAW_COST 150.0

/* The share of the weights' rows that a typical sweep over bits or indices adds. */
#define ACTIVE_SHARE 0.2

gbs_status gbs_graph_add_group(gbs_graph *graph, size_t layer, const gbs_units *shape)
{
    const gbs_units units = gbs_units_take(&graph->pool, shape->kind, shape->count, shape->levels);

    GBS_TRY(gbs_pool_status(&graph->pool));
    if (units.width > INT32_MAX)
        return GBS_FAIL(GBS_ERROR_MEMORY, "a layer cannot have %zu units or categories; use fewer",
                        units.width);

    *(layer == 0 ? &graph->visible : &graph->hidden) |= gbs_only(graph->group_count);
    graph->groups[graph->group_count++] = (gbs_group){units, layer, graph->own_size};
    graph->own_size += units.kind->own_count * units.stride;
    return GBS_OK;
}

/* Summing out an unbounded unit leaves a term that grows at least as the square of its input. If
 * its neighbours are unbounded too, large enough weights make that outgrow their own energy. */
static gbs_status check_pairing(const gbs_kind *lower, const gbs_kind *upper)
{
    if (lower->support == GBS_FINITE || upper->support == GBS_FINITE)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "--hidden-kind: %s hidden units cannot face %s visible units: both are "
                    "unbounded, so the partition function can be infinite; use binary, spin, "
                    "categorical or binomial hidden units",
                    upper->name, lower->name);
}

static gbs_status couple(gbs_graph *graph, size_t lower, size_t upper)
{
    const gbs_units *below = &graph->groups[lower].units;
    const gbs_units *above = &graph->groups[upper].units;

    GBS_TRY(check_pairing(below->kind, above->kind));
    graph->couplings[graph->coupling_count++] =
        (gbs_coupling){lower, upper, graph->size, .up = {NULL, below->stride, above->stride},
                       .down = {NULL, above->stride, below->stride}};
    graph->size += below->stride * above->stride;
    return GBS_OK;
}

static gbs_status take_parameters(gbs_graph *graph, gbs_pool *pool)
{
    graph->parameters = gbs_pool_take_hot(pool, graph->size, sizeof(float));
    float *transposes = gbs_pool_take_hot(pool, graph->size - graph->own_size, sizeof(float));
    GBS_TRY(gbs_pool_status(pool));

    for (size_t group = 0; group < graph->group_count; group++)
        graph->groups[group].units = gbs_graph_units(graph, group, graph->parameters);
    for (size_t i = 0; i < graph->coupling_count; i++) {
        gbs_coupling *coupling = &graph->couplings[i];

        coupling->up.data = graph->parameters + coupling->offset;
        coupling->down.data = transposes + (coupling->offset - graph->own_size);
    }
    return GBS_OK;
}

gbs_status gbs_graph_connect(gbs_graph *graph)
{
    const size_t count = graph->group_count;

    graph->couplings = gbs_pool_take(&graph->pool, count * count, sizeof *graph->couplings);
    GBS_TRY(gbs_pool_status(&graph->pool));

    graph->size = graph->own_size;
    for (size_t lower = 0; lower < count; lower++)
        for (size_t upper = 0; upper < count; upper++)
            if (graph->groups[upper].layer == graph->groups[lower].layer + 1)
                GBS_TRY(couple(graph, lower, upper));

    graph->base = gbs_pool_take(&graph->pool, graph->own_size, sizeof(float));
    return take_parameters(graph, &graph->pool);
}

gbs_status gbs_graph_twin(gbs_graph *twin, gbs_pool *pool, const gbs_graph *graph)
{
    *twin = *graph;
    twin->pool = (gbs_pool){0};
    twin->couplings =
        gbs_pool_copy(pool, graph->couplings, graph->coupling_count, sizeof *graph->couplings);
    return take_parameters(twin, pool);
}

void gbs_graph_assign(const gbs_graph *to, const gbs_graph *from)
{
    memcpy(to->parameters, from->parameters, from->size * sizeof(float));
    gbs_graph_refresh(to);
}

gbs_status gbs_graph_copy(gbs_graph *to, const gbs_graph *from)
{
    for (size_t group = 0; group < from->group_count; group++)
        GBS_TRY(gbs_graph_add_group(to, from->groups[group].layer, &from->groups[group].units));
    GBS_TRY(gbs_graph_connect(to));

    memcpy(to->base, from->base, from->own_size * sizeof(float));
    gbs_graph_assign(to, from);
    return GBS_OK;
}

void gbs_graph_refresh(const gbs_graph *graph)
{
    for (size_t i = 0; i < graph->coupling_count; i++)
        gbs_dense_mirror(&graph->couplings[i]);
}

size_t gbs_graph_slots(const gbs_graph *graph, gbs_set groups)
{
    size_t slots = 0;

    for (size_t group = 0; gbs_next_in(groups, &group); group++)
        slots += graph->groups[group].units.width;
    return slots;
}

double gbs_graph_sweep_cost(const gbs_graph *graph)
{
    double cost = 0;

    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_units *units = &graph->groups[group].units;
        const gbs_kind *kind = units->kind;
        const size_t facing = gbs_graph_slots(graph, gbs_graph_opposite(graph, gbs_only(group)));
        const double share = kind->form == GBS_REALS ? 0.5 : ACTIVE_SHARE;
        const double to_sample = kind->form == GBS_BITS ? BIT_COST : VECTOR_KIND_COST;

        cost += (double)gbs_max(units->width, GBS_PANEL) * VECTOR_KIND_COST / 2;
        cost += (double)units->width * (kind->sample != NULL ? to_sample : LAW_COST);
        cost += (double)units->width * share * (double)gbs_pieces(facing, GBS_BLOCK);
    }
    return cost;
}

gbs_temperature gbs_temper(const gbs_graph *graph, float beta, float *room)
{
    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_units units = gbs_graph_units(graph, group, room);
        const size_t offset = graph->groups[group].offset;

        gbs_units_interpolate(&units, graph->base + offset, graph->parameters + offset, beta);
    }
    return (gbs_temperature){beta, room};
}

void gbs_graph_release(gbs_graph *graph)
{
    gbs_pool_release(&graph->pool);
    *graph = (gbs_graph){0};
}
