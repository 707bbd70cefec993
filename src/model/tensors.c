/* Buffers as named tensors. */
#include "model/file.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "graph/mixture.h"

enum {
    NAME_SIZE = GBS_TENSOR_NAME_SIZE
};

#define SHARES_TOLERANCE 1e-4 /* of their sum, in floats */

/* Adds "visible.binary", "label.categorical", "hidden.relu" or "hidden2.binary". */
static char *append_group(char name[NAME_SIZE], const gbs_graph *graph, size_t group)
{
    const gbs_group *of = &graph->groups[group];

    if (graph->given & gbs_only(group))
        return gbs_append(name, NAME_SIZE, "given");
    if (graph->label & gbs_only(group))
        gbs_append(name, NAME_SIZE, "label");
    else if (of->layer > 1)
        gbs_append(name, NAME_SIZE, "hidden%zu", of->layer);
    else
        gbs_append(name, NAME_SIZE, of->layer == 0 ? "visible" : "hidden");
    return gbs_append(name, NAME_SIZE, ".%s", of->units.kind->name);
}

gbs_status gbs_visit_unit_params(gbs_tensor_visitor visitor, const char *prefix,
                                 const gbs_graph *graph, float *params)
{
    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_units units = gbs_graph_units(graph, group, params);

        for (size_t k = 0; k < units.kind->param_count; k++) {
            char name[NAME_SIZE];

            append_group(gbs_format(name, sizeof name, "%s", prefix), graph, group);
            gbs_append(name, sizeof name, ".%s", units.kind->params[k].name);
            GBS_TRY(gbs_visit_floats(visitor, name, units.params + k * units.stride, units.width));
        }
    }
    return GBS_OK;
}

static gbs_status visit_weights(gbs_tensor_visitor visitor, const char *prefix,
                                const gbs_graph *graph, gbs_coupling coupling, float *parameters)
{
    char name[NAME_SIZE];

    coupling.weights = parameters + coupling.offset;
    append_group(gbs_format(name, sizeof name, "%sweights.", prefix), graph,
                 coupling.turned ? coupling.lower : coupling.upper);
    append_group(gbs_append(name, sizeof name, "."), graph,
                 coupling.turned ? coupling.upper : coupling.lower);

    if (coupling.ops->tensors != NULL)
        return coupling.ops->tensors(&coupling, visitor, prefix, name);
    return coupling.size > 0 ? gbs_visit_floats(visitor, name, coupling.weights, coupling.count)
                             : GBS_OK;
}

gbs_status gbs_visit_parameters(gbs_tensor_visitor visitor, const char *prefix,
                                const gbs_graph *graph, float *parameters)
{
    GBS_TRY(gbs_visit_unit_params(visitor, prefix, graph, parameters));
    for (size_t i = 0; i < graph->coupling_count; i++)
        GBS_TRY(visit_weights(visitor, prefix, graph, graph->couplings[i], parameters));
    return GBS_OK;
}

static gbs_status visit_level(gbs_tensor_visitor visitor, const char *level, const char *part,
                              const gbs_graph *graph)
{
    char prefix[NAME_SIZE];

    GBS_TRY(gbs_visit_parameters(visitor, gbs_format(prefix, sizeof prefix, "%s%s", level, part),
                                 graph, graph->parameters));
    if (!visitor.restoring)
        return GBS_OK;
    if (!gbs_cpu()->all_within(graph->parameters, graph->size, FLT_MAX) ||
        !gbs_cpu()->all_within(graph->base, graph->unit_params_size, FLT_MAX))
        return gbs_archive_damaged(visitor.archive, "a parameter is not finite");
    gbs_graph_refresh(graph);
    return GBS_OK;
}

/* A row for each component. */
static gbs_status visit_components(gbs_tensor_visitor visitor, const char *prefix,
                                   const gbs_graph *graph, size_t group)
{
    const gbs_mixture *mixture = graph->mixture;
    const gbs_units *units = &graph->groups[group].units;

    for (size_t k = 0; k < units->kind->param_count; k++) {
        char name[NAME_SIZE];
        float *stored = NULL;

        append_group(gbs_format(name, sizeof name, "%s", prefix), graph, group);
        gbs_append(name, sizeof name, ".%s", units->kind->params[k].name);
        GBS_TRY(gbs_visit_matrix(visitor, name, mixture->count, units->width, &stored));
        for (size_t z = 0; z < mixture->count; z++)
            gbs_visit_entries(visitor,
                              gbs_component(mixture, graph, z).params +
                                  graph->groups[group].offset + k * units->stride,
                              stored + z * units->width, units->width * sizeof *stored);
    }
    return GBS_OK;
}

static gbs_status visit_mixture(gbs_tensor_visitor visitor, const char *level, gbs_graph *graph)
{
    char prefix[NAME_SIZE];
    char name[NAME_SIZE];
    double total = 0;

    gbs_format(prefix, sizeof prefix, "%smixture.", level);
    gbs_format(name, sizeof name, "%sshares", prefix);
    if (visitor.restoring) {
        const gbs_tensor *shares = gbs_archive_find(visitor.archive, name);

        graph->mixture = shares != NULL ? gbs_mixture_alloc(&graph->arena, graph) : NULL;
        GBS_TRY(gbs_arena_status(&graph->arena));
        if (shares != NULL)
            graph->mixture->count =
                gbs_min(GBS_MAX_COMPONENTS, gbs_tensor_bytes(shares) / sizeof(float));
    }

    gbs_mixture *mixture = graph->mixture;
    if (mixture == NULL)
        return GBS_OK;
    GBS_TRY(gbs_visit_floats(visitor, name, mixture->weights, mixture->count));
    for (size_t group = 0; group < graph->group_count; group++)
        GBS_TRY(visit_components(visitor, prefix, graph, group));
    if (!visitor.restoring)
        return GBS_OK;

    for (size_t z = 0; z < mixture->count; z++)
        total += mixture->weights[z] > 0 ? mixture->weights[z] : NAN;
    if (!(fabs(total - 1) < SHARES_TOLERANCE) ||
        !gbs_cpu()->all_within(mixture->params, mixture->count * graph->unit_params_size, FLT_MAX))
        return gbs_archive_damaged(visitor.archive, "its mixture is no distribution");
    gbs_mixture_refresh(mixture, graph, graph->visible | graph->hidden);
    return GBS_OK;
}

gbs_status gbs_visit_graph(gbs_tensor_visitor visitor, gbs_graph *top)
{
    for (size_t number = 0; number < gbs_stack_height(top); number++) {
        gbs_graph *graph = gbs_stack_level(top, number);
        const gbs_graph *decoder = gbs_stack_decoder(top, number);
        char level[GBS_NUMBER_SIZE] = "";
        char prefix[NAME_SIZE];

        if (number > 0)
            gbs_format(level, sizeof level, "level%zu.", number + 1);
        GBS_TRY(gbs_visit_unit_params(visitor, gbs_format(prefix, sizeof prefix, "%sbase.", level),
                                      graph, graph->base));
        GBS_TRY(visit_level(visitor, level, "", graph));
        GBS_TRY(visit_mixture(visitor, level, graph));
        if (decoder != graph)
            GBS_TRY(visit_level(visitor, level, "generator.", decoder));
    }
    return GBS_OK;
}

gbs_status gbs_check_kept_weights(const gbs_archive *archive, const gbs_graph *top)
{
    size_t kept = 0;
    size_t known = 0;

    for (const gbs_tensor *its = archive->tensors; its < archive->tensors + archive->count; its++)
        kept += strncmp(its->name, "run.", strlen("run.")) != 0 &&
                strstr(its->name, "weights.") != NULL;
    for (size_t level = 0; level < gbs_stack_height(top); level++) {
        const gbs_graph *graph = gbs_stack_level(top, level);

        for (size_t i = 0; i < graph->coupling_count; i++)
            if (graph->couplings[i].size > 0)
                known += gbs_stack_decoder(top, level) != graph ? 2 : 1;
    }
    return kept <= known ? GBS_OK
                         : gbs_archive_damaged(archive, "it has weights that its structure lacks");
}

static gbs_status visit_values(gbs_tensor_visitor visitor, const char *prefix,
                               const gbs_graph *graph, size_t group, gbs_values values)
{
    const gbs_units *units = &graph->groups[group].units;
    char name[NAME_SIZE];
    float *stored = NULL;

    append_group(gbs_format(name, sizeof name, "%s", prefix), graph, group);
    GBS_TRY(gbs_visit_matrix(visitor, name, values.rows, units->count, &stored));

    for (size_t row = 0; row < values.rows; row++) {
        for (size_t unit = 0; unit < units->count; unit++, stored++) {
            if (!visitor.restoring)
                *stored = (float)gbs_units_get(units, values, row, unit);
            else if (gbs_unit_can_take(units, unit, *stored))
                gbs_units_set(units, values, row, unit, *stored);
            else
                return gbs_archive_damaged(visitor.archive, "a chain is in no possible state");
        }
    }
    return GBS_OK;
}

gbs_status gbs_visit_chains(gbs_tensor_visitor visitor, const char *prefix, const gbs_batch *chains,
                            gbs_set groups)
{
    for (size_t group = 0; gbs_next_in(groups, &group); group++)
        GBS_TRY(visit_values(visitor, prefix, chains->graph, group, chains->groups[group].values));
    return GBS_OK;
}

size_t gbs_kept_chain_count(const gbs_archive *archive, const char *prefix, const gbs_graph *graph)
{
    char name[NAME_SIZE];
    const gbs_tensor *found = gbs_archive_find(
        archive, append_group(gbs_format(name, sizeof name, "%s", prefix), graph, 0));

    /* A tensor without columns could claim any number of rows at no cost. */
    return found != NULL ? gbs_min(found->shape[0], gbs_tensor_bytes(found) + 1) : 0;
}
