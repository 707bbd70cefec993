/* Building an energy graph. */
#include "graph/graph.h"

#include <math.h>
#include <string.h>

#include "graph/mixture.h"

/* What a slot costs to sample, in the units of gbs_graph_sweep_cost(), as profiled. */
#define BIT_COST 1.0
#define VECTOR_KIND_COST 4.0
#define LAW_COST 150.0
#define SITE_COST 50.0 /* of a unit that is drawn on its own */

gbs_status gbs_graph_add_group(gbs_graph *graph, size_t layer, const gbs_units *shape)
{
    if (graph->group_count == GBS_MAX_GROUPS)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--hidden: the layers have more than %d groups of units of one kind; use "
                        "fewer layers or kinds",
                        GBS_MAX_GROUPS);

    const gbs_units units =
        gbs_units_alloc(&graph->arena, shape->kind, shape->count, shape->levels);

    GBS_TRY(gbs_arena_status(&graph->arena));
    if (units.width > INT32_MAX)
        return GBS_FAIL(GBS_ERROR_MEMORY, "a layer cannot have %zu units or categories; use fewer",
                        units.width);

    *(layer == 0 ? &graph->visible : &graph->hidden) |= gbs_only(graph->group_count);
    graph->learnt |= gbs_only(graph->group_count);
    graph->groups[graph->group_count++] =
        (gbs_group){units, layer, graph->unit_params_size, units.width};
    graph->top = graph->depth = gbs_max(graph->depth, layer);
    graph->unit_params_size += units.kind->param_count * units.stride;
    return GBS_OK;
}

/* Its layer is past any other, so nothing that goes by layers meets it. */
gbs_status gbs_graph_add_given(gbs_graph *graph, size_t count)
{
    const gbs_graph before = *graph;

    GBS_TRY(gbs_graph_add_group(graph, 2 * GBS_MAX_LAYERS + 1, &(gbs_units){&gbs_spin, count}));
    graph->given = gbs_only(before.group_count);
    graph->hidden = before.hidden;
    graph->learnt = before.learnt;
    graph->top = before.top;
    graph->depth = before.depth;
    return GBS_OK;
}

static gbs_status alloc_parameters(gbs_graph *graph, gbs_arena *arena)
{
    size_t mirrored = 0;

    for (size_t i = 0; i < graph->coupling_count; i++)
        mirrored += graph->couplings[i].mirror_size;
    graph->parameters = gbs_arena_alloc_hot(arena, graph->size, sizeof(float));

    float *mirror = gbs_arena_alloc_hot(arena, mirrored, sizeof(float));
    GBS_TRY(gbs_arena_status(arena));

    for (size_t group = 0; group < graph->group_count; group++)
        graph->groups[group].units = gbs_graph_units(graph, group, graph->parameters);
    for (size_t i = 0; i < graph->coupling_count; i++) {
        gbs_coupling *coupling = &graph->couplings[i];

        coupling->weights = graph->parameters + coupling->offset;
        coupling->mirror = mirror;
        mirror += coupling->mirror_size;
    }
    return GBS_OK;
}

gbs_status gbs_graph_couple(gbs_graph *graph, size_t lower, size_t upper,
                            const gbs_coupling_ops *ops, const void *layout)
{
    const gbs_group *groups = graph->groups;

    if (graph->couplings == NULL)
        graph->couplings = gbs_arena_alloc(
            &graph->arena, graph->group_count * graph->group_count + 1, sizeof *graph->couplings);
    GBS_TRY(gbs_arena_status(&graph->arena));

    gbs_coupling *coupling = &graph->couplings[graph->coupling_count++];
    *coupling = (gbs_coupling){ops,
                               lower,
                               upper,
                               {groups[lower].units, groups[upper].units},
                               groups[lower].layer > groups[upper].layer,
                               .tiles = 1,
                               .strips = 1};
    GBS_TRY(ops->shape(coupling, &graph->arena, layout));

    graph->groups[lower].fan_in = coupling->ends[0].width;
    graph->groups[lower].is_fed |= ops->feed != NULL;
    return GBS_OK;
}

gbs_status gbs_graph_lay_out(gbs_graph *graph)
{
    graph->size = graph->unit_params_size;
    for (size_t i = 0; i < graph->coupling_count; i++) {
        graph->couplings[i].offset = graph->size;
        graph->size += graph->couplings[i].size;
    }
    graph->base = gbs_arena_alloc(&graph->arena, graph->unit_params_size, sizeof(float));
    return alloc_parameters(graph, &graph->arena);
}

gbs_status gbs_graph_twin(gbs_graph *twin, gbs_arena *arena, const gbs_graph *graph)
{
    *twin = *graph;
    twin->arena = (gbs_arena){0};
    twin->couplings =
        gbs_arena_copy(arena, graph->couplings, graph->coupling_count, sizeof *graph->couplings);
    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < twin->coupling_count; i++)
        gbs_drop_quantized(&twin->couplings[i]);
    return alloc_parameters(twin, arena);
}

size_t gbs_graph_free_size(const gbs_graph *graph)
{
    size_t size = graph->unit_params_size;

    for (size_t i = 0; i < graph->coupling_count; i++)
        size += graph->couplings[i].count;
    return gbs_padded(size);
}

static void copy_floats(float *own, float *vector, size_t count, bool unpacks)
{
    memcpy(unpacks ? own : vector, unpacks ? vector : own, count * sizeof(float));
}

void gbs_graph_pack(const gbs_graph *graph, float *vector, bool unpacks)
{
    copy_floats(graph->parameters, vector, graph->unit_params_size, unpacks);
    vector += graph->unit_params_size;
    for (const gbs_coupling *its = graph->couplings; its < graph->couplings + graph->coupling_count;
         its++) {
        if (its->ops->pack != NULL)
            its->ops->pack(its, vector, unpacks);
        else
            copy_floats(its->weights, vector, its->count, unpacks);
        vector += its->count;
    }
}

void gbs_graph_assign(const gbs_graph *to, const gbs_graph *from)
{
    memcpy(to->parameters, from->parameters, from->size * sizeof(float));
    gbs_graph_refresh(to);
}

gbs_status gbs_graph_connect_like(gbs_graph *graph, const gbs_graph *from)
{
    graph->visible = from->visible;
    graph->hidden = from->hidden;
    graph->label = from->label;
    graph->top = from->top;
    graph->learnt = from->learnt;
    graph->retained = from->retained;
    graph->marginalized = from->marginalized;
    graph->lateral = from->lateral;
    graph->black_box = from->black_box;
    graph->pooled = from->pooled;

    for (const gbs_coupling *its = from->couplings; its < from->couplings + from->coupling_count;
         its++)
        GBS_TRY(gbs_graph_couple(graph, its->lower, its->upper, its->ops, its->layout));
    return gbs_graph_lay_out(graph);
}

gbs_status gbs_graph_copy(gbs_graph *to, const gbs_graph *from)
{
    for (size_t group = 0; group < from->group_count; group++)
        GBS_TRY(
            from->given & gbs_only(group)
                ? gbs_graph_add_given(to, from->groups[group].units.count)
                : gbs_graph_add_group(to, from->groups[group].layer, &from->groups[group].units));
    GBS_TRY(gbs_graph_connect_like(to, from));
    for (size_t i = 0; i < from->coupling_count; i++)
        to->couplings[i].cost = from->couplings[i].cost;

    memcpy(to->base, from->base, from->unit_params_size * sizeof(float));
    gbs_graph_assign(to, from);
    if (from->mixture != NULL) {
        to->mixture = gbs_mixture_alloc(&to->arena, to);
        GBS_TRY(gbs_arena_status(&to->arena));
        gbs_mixture_assign(to->mixture, from->mixture, to);
    }
    return GBS_OK;
}

bool gbs_are_coupled(const gbs_graph *graph, gbs_set groups)
{
    for (size_t i = 0; i < graph->coupling_count; i++)
        if ((groups & gbs_only(graph->couplings[i].lower)) &&
            (groups & gbs_only(graph->couplings[i].upper)))
            return true;
    return false;
}

void gbs_graph_refresh(const gbs_graph *graph)
{
    for (size_t i = 0; i < graph->coupling_count; i++)
        if (graph->couplings[i].ops->refresh != NULL)
            graph->couplings[i].ops->refresh(&graph->couplings[i]);
}

void gbs_graph_use_quantized(const gbs_graph *graph, bool leads)
{
    for (size_t i = 0; i < graph->coupling_count; i++)
        gbs_coupling_lead(&graph->couplings[i], leads);
    gbs_graph_refresh(graph);
}

void gbs_graph_quantize(const gbs_graph *graph, const gbs_graph *like)
{
    for (size_t i = 0; i < graph->coupling_count; i++)
        gbs_coupling_round(&graph->couplings[i], &like->couplings[i]);
    gbs_graph_use_quantized(graph, false);
}

gbs_set gbs_graph_layer(const gbs_graph *graph, size_t layer)
{
    gbs_set groups = 0;

    for (size_t group = 0; group < graph->group_count; group++)
        if (graph->groups[group].layer == layer)
            groups |= gbs_only(group);
    return groups;
}

const gbs_coupling *gbs_graph_coupling(const gbs_graph *graph, size_t one, size_t other)
{
    for (size_t i = 0; i < graph->coupling_count; i++) {
        const gbs_coupling *coupling = &graph->couplings[i];

        if ((gbs_only(coupling->lower) | gbs_only(coupling->upper)) ==
            (gbs_only(one) | gbs_only(other)))
            return coupling;
    }
    return NULL;
}

float gbs_weight(const gbs_graph *graph, gbs_slot one, gbs_slot other)
{
    const gbs_coupling *coupling = gbs_graph_coupling(graph, one.group, other.group);

    if (coupling == NULL)
        return NAN;
    return coupling->lower == one.group ? coupling->ops->weight(coupling, one.slot, other.slot)
                                        : coupling->ops->weight(coupling, other.slot, one.slot);
}

float *gbs_weight_at(const gbs_graph *graph, gbs_slot one, gbs_slot other)
{
    const gbs_coupling *coupling = gbs_graph_coupling(graph, one.group, other.group);

    if (coupling == NULL || coupling->ops->entry == NULL)
        return NULL;
    return coupling->lower == one.group ? coupling->ops->entry(coupling, one.slot, other.slot)
                                        : coupling->ops->entry(coupling, other.slot, one.slot);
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

    for (size_t group = 0; gbs_next_in(graph->visible | graph->hidden, &group); group++) {
        const gbs_units *units = &graph->groups[group].units;
        const gbs_kind *kind = units->kind;
        const double to_sample = kind->form == GBS_BITS ? BIT_COST : VECTOR_KIND_COST;

        const size_t fan_in = graph->groups[group].fan_in;

        cost += (double)gbs_max(fan_in, GBS_PANEL) * VECTOR_KIND_COST / 2;
        cost += (double)fan_in *
                (kind->sample != NULL ? to_sample : LAW_COST * fmax(1, kind->slowness));
        if (graph->lateral && (graph->retained & gbs_only(group)))
            cost += (double)units->count * (gbs_has_plain_levels(kind) ? SITE_COST : LAW_COST);
    }
    for (size_t i = 0; i < graph->coupling_count; i++)
        cost += gbs_is_given_coupling(graph, &graph->couplings[i]) ? 0 : graph->couplings[i].cost;
    return cost;
}

gbs_temperature gbs_temper_from(const gbs_graph *graph, const float *start, float beta,
                                float *scratch)
{
    for (size_t group = 0; gbs_next_in(graph->visible | graph->hidden, &group); group++) {
        const gbs_units units = gbs_graph_units(graph, group, scratch);
        const size_t offset = graph->groups[group].offset;

        gbs_units_interpolate(&units, start + offset, graph->parameters + offset, beta);
    }
    return (gbs_temperature){beta, scratch};
}

gbs_temperature gbs_heat(const gbs_graph *graph, float beta, float *scratch)
{
    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_units units = gbs_graph_units(graph, group, scratch);

        gbs_units_scale(&units, graph->parameters + graph->groups[group].offset, beta);
    }
    return (gbs_temperature){beta, scratch};
}

void gbs_graph_release(gbs_graph *graph)
{

    gbs_arena_release(&graph->arena);
    *graph = (gbs_graph){0};
}
