/* Buffers as named tensors. */
#include "model/keeper.h"

#include <math.h>
#include <string.h>

enum {
    NAME_SIZE = 160
};

static gbs_status tensor(gbs_keeper keeper, const char *name, gbs_tensor_type type, size_t rows,
                         size_t columns, void *data)
{
    return keeper.restoring ? gbs_archive_get(keeper.archive, name, type, rows, columns, data)
                            : gbs_archive_add(keeper.archive, name, type, rows, columns, data);
}

static void move(gbs_keeper keeper, void *live, void *stored, size_t bytes)
{
    memcpy(keeper.restoring ? live : stored, keeper.restoring ? stored : live, bytes);
}

gbs_status gbs_keep_floats(gbs_keeper keeper, const char *name, float *numbers, size_t count)
{
    float *stored = NULL;

    GBS_TRY(tensor(keeper, name, GBS_TENSOR_F32, 0, count, &stored));
    move(keeper, numbers, stored, count * sizeof *numbers);
    return GBS_OK;
}

gbs_status gbs_keep_doubles(gbs_keeper keeper, const char *name, double *numbers, size_t count)
{
    double *stored = NULL;

    GBS_TRY(tensor(keeper, name, GBS_TENSOR_F64, 0, count, &stored));
    move(keeper, numbers, stored, count * sizeof *numbers);
    return GBS_OK;
}

/* Adds "visible.binary" or "hidden.relu". */
static char *append_group(char name[NAME_SIZE], const gbs_group *group)
{
    return gbs_append(name, NAME_SIZE, "%s.%s", group->layer == 0 ? "visible" : "hidden",
                      group->units.kind->name);
}

gbs_status gbs_keep_own(gbs_keeper keeper, const char *prefix, const gbs_graph *graph, float *own)
{
    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_units units = gbs_graph_units(graph, group, own);

        for (size_t k = 0; k < units.kind->own_count; k++) {
            char name[NAME_SIZE];

            append_group(gbs_format(name, sizeof name, "%s", prefix), &graph->groups[group]);
            gbs_append(name, sizeof name, ".%s", units.kind->own[k].name);
            GBS_TRY(gbs_keep_floats(keeper, name, units.own + k * units.stride, units.width));
        }
    }
    return GBS_OK;
}

/* Stored upper x lower, as scikit-learn has its components. */
static gbs_status keep_weights(gbs_keeper keeper, const char *prefix, const gbs_graph *graph,
                               const gbs_coupling *coupling, float *parameters)
{
    const gbs_group *lower = &graph->groups[coupling->lower];
    const gbs_group *upper = &graph->groups[coupling->upper];
    gbs_panels weights = coupling->up;
    char name[NAME_SIZE];
    float *stored = NULL;

    append_group(gbs_format(name, sizeof name, "%sweights.", prefix), upper);
    append_group(gbs_append(name, sizeof name, "."), lower);
    GBS_TRY(tensor(keeper, name, GBS_TENSOR_F32, upper->units.width, lower->units.width, &stored));

    weights.data = parameters + coupling->offset;
    for (size_t column = 0; column < upper->units.width; column++)
        for (size_t row = 0; row < lower->units.width; row++)
            move(keeper, gbs_panels_entry(weights, row, column), stored++, sizeof *stored);
    return GBS_OK;
}

gbs_status gbs_keep_parameters(gbs_keeper keeper, const char *prefix, const gbs_graph *graph,
                               float *parameters)
{
    GBS_TRY(gbs_keep_own(keeper, prefix, graph, parameters));
    for (size_t i = 0; i < graph->coupling_count; i++)
        GBS_TRY(keep_weights(keeper, prefix, graph, &graph->couplings[i], parameters));
    return GBS_OK;
}

static gbs_status keep_values(gbs_keeper keeper, const char *prefix, const gbs_group *group,
                              gbs_values values)
{
    const gbs_units *units = &group->units;
    char name[NAME_SIZE];
    float *stored = NULL;

    append_group(gbs_format(name, sizeof name, "%s", prefix), group);
    GBS_TRY(tensor(keeper, name, GBS_TENSOR_F32, values.rows, units->count, &stored));

    for (size_t row = 0; row < values.rows; row++) {
        for (size_t unit = 0; unit < units->count; unit++, stored++) {
            if (!keeper.restoring)
                *stored = (float)gbs_units_get(units, values, row, unit);
            else if (gbs_unit_can_take(units, unit, *stored))
                gbs_units_set(units, values, row, unit, *stored);
            else
                return gbs_archive_damaged(keeper.archive, "a chain is in no possible state");
        }
    }
    return GBS_OK;
}

gbs_status gbs_keep_chains(gbs_keeper keeper, const char *prefix, const gbs_batch *chains,
                           gbs_set groups)
{
    for (size_t group = 0; gbs_next_in(groups, &group); group++)
        GBS_TRY(keep_values(keeper, prefix, &chains->graph->groups[group],
                            chains->groups[group].values));
    return GBS_OK;
}

size_t gbs_kept_chain_count(const gbs_archive *archive, const char *prefix, const gbs_graph *graph)
{
    char name[NAME_SIZE];
    const gbs_tensor *found = gbs_archive_find(
        archive, append_group(gbs_format(name, sizeof name, "%s", prefix), &graph->groups[0]));

    return found != NULL ? found->shape[0] : 0;
}
