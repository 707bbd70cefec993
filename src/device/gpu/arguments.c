/* The graphs that the kernels know, and their parts as the kernels see them. */
#include "couplings/dense.h"
#include "device/gpu/operations.h"
#include "units/turned.h"

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #theirs)

SAME(GBS_BITS, GPU_BITS);
SAME(GBS_INDICES, GPU_INDICES);
SAME(GBS_REALS, GPU_REALS);
SAME(GBS_BLOCK, GPU_BLOCK);
SAME(GBS_PANEL, GPU_PANEL);
SAME(GBS_MAX_COMPONENTS, GPU_COMPONENTS);
SAME(GBS_PAIR_DEPTH, GPU_PAIR_DEPTH);
SAME(GBS_TILE_COLUMNS, GPU_TILE_COLUMNS);
SAME(GBS_CLASSES, GPU_PHASES);

static const gbs_kind *const kinds[] = {[GPU_BINARY] = &gbs_binary,
                                        [GPU_SPIN] = &gbs_spin,
                                        [GPU_CATEGORICAL] = &gbs_categorical,
                                        [GPU_GAUSSIAN] = &gbs_gaussian};

/* It is past the last for a kind that has none. */
static uint32_t law_of(const gbs_units *units)
{
    uint32_t law = 0;

    while (law < GBS_COUNT_OF(kinds) && kinds[law] != units->kind)
        law++;
    return law;
}

static const char *pairwise_refusal(const gbs_graph *graph)
{
    const gbs_units *units = &graph->groups->units;

    if (graph->hidden != 0)
        return "it runs a bm only with --hidden 0";
    if (gbs_synchrony_of(graph) != NULL)
        return "it has no --synchrony";
    if (graph->group_count > 1 || law_of(units) > GPU_CATEGORICAL)
        return "it runs a bm only on columns that are all binary, all spins or all categorical";
    for (size_t unit = 0; unit < units->count; unit++)
        if (units->levels[unit] > GBS_MAX_SITE_LEVELS)
            return "it runs a bm only with at most 256 labels in a column";
    return graph->couplings->ops == &gbs_dense ? NULL : "it has no couplings along a --graph";
}

const char *gbs_gpu_refusal(const gbs_graph *graph)
{
    bool is_rbm = graph->depth == 1 && gbs_sees_cells(graph);

    if (graph->ties != NULL)
        return "it ties no parameters together, and holds none at zero";
    if (graph->lateral && graph->couplings->ops->entry != NULL)
        return pairwise_refusal(graph);
    for (size_t i = 0; i < graph->coupling_count; i++)
        is_rbm &= graph->couplings[i].ops == &gbs_quantized_dense;
    if (!is_rbm)
        return "it runs only --model rbm, or bm with --hidden 0, and a table gets another by "
               "default";
    if (graph->hidden != gbs_only(graph->group_count - 1) ||
        law_of(&graph->groups[graph->group_count - 1].units) != GPU_BINARY)
        return "it runs only binary hidden units";
    for (size_t group = 0; group < graph->group_count; group++)
        if (law_of(&graph->groups[group].units) == GBS_COUNT_OF(kinds))
            return "it runs only binary, spin, categorical and gaussian columns";
    return NULL;
}

gpu_rows gbs_gpu_rows(gbs_gpu *gpu, gbs_values values)
{
    return (gpu_rows){values.rows > 0 ? gbs_gpu_input(gpu, values.data) : 0, values.stride,
                      values.form, (uint32_t)values.rows, (uint32_t)values.count};
}

gpu_rows gbs_gpu_new_rows(gbs_gpu *gpu, gbs_values values)
{
    gbs_gpu_output(gpu, values.rows > 0 ? values.data : NULL);
    return gbs_gpu_rows(gpu, values);
}

gpu_state gbs_gpu_state(const gbs_batch *batch, size_t group)
{
    gbs_gpu *gpu = gbs_gpu_of(batch);
    const gbs_state *state = &batch->groups[group];

    return (gpu_state){
        gbs_gpu_rows(gpu, state->values), gbs_gpu_rows(gpu, state->before),
        gbs_gpu_rows(gpu, batch->graph->lateral ? state->lateral : state->input),
        gbs_gpu_rows(gpu, gbs_batch_clamps(batch, group) ? state->clamped : (gbs_values){0})};
}

gpu_units gbs_gpu_units(const gbs_batch *batch, size_t group, gbs_temperature temperature)
{
    gbs_gpu *gpu = gbs_gpu_of(batch);
    const gbs_graph *graph = batch->graph;
    const gbs_units *units = &graph->groups[group].units;
    const bool is_indexed = units->kind->form == GBS_INDICES;
    const size_t sets = temperature.choices != NULL ? graph->mixture->count : 1;

    return (gpu_units){gbs_gpu_lend(gpu, GBS_PARAMS, temperature.params,
                                    sets * graph->unit_params_size * sizeof(float)) +
                           graph->groups[group].offset * sizeof(float),
                       gbs_gpu_lend(gpu, GBS_SLOTS + group, units->first_slot,
                                    is_indexed ? (units->count + 1) * sizeof(uint32_t) : 0),
                       gbs_gpu_lend(gpu, GBS_CHOICES, temperature.choices, batch->rows),
                       is_indexed && !gbs_can_turn(units) ? GPU_WIDE : law_of(units),
                       (uint32_t)units->count,
                       (uint32_t)units->width,
                       (uint32_t)units->stride,
                       (uint32_t)graph->unit_params_size,
                       temperature.beta};
}
