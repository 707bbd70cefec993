/* What --graph and --tied make of a general machine. */
#include <string.h>

#include "data/schema/edges.h"
#include "graph/ties.h"
#include "models/machine/machine.h"

enum {
    FIELD = GBS_FIRST_TIE, /* the classes of a tied machine */
    BOND,

    TIED_UPDATES = 2000 /* every row tells of its two numbers many times over */
};

static gbs_status read_edges(const gbs_trainer *trainer, const gbs_context *ctx, gbs_edges *edges)
{
    const gbs_sizes *sizes = &trainer->asked.model.hidden;

    edges->may_hide = sizes->count == 0 || sizes->of[0] > 0;
    return gbs_edges_read(edges, trainer->asked.model.graph, &trainer->model->schema, ctx,
                          &trainer->reading);
}

gbs_status gbs_count_named_hidden(const gbs_trainer *trainer, size_t *count)
{
    const gbs_context quiet = gbs_quiet(trainer->ctx);
    gbs_edges edges = {0};
    const gbs_status status =
        gbs_is_given(trainer->asked.model.graph) ? read_edges(trainer, &quiet, &edges) : GBS_OK;

    *count = edges.hidden;
    gbs_edges_release(&edges);
    return status;
}

/* ---- Pairs with hidden units ----------------------------------------------------------------- */

/* The slots of a column or a hidden unit. */
static gbs_range slots_of(const gbs_model *model, size_t node, size_t *group)
{
    const gbs_schema *schema = &model->schema;
    size_t unit = node < schema->count ? schema->columns[node].unit : node - schema->count;

    *group = node < schema->count ? schema->columns[node].group : schema->group_count;
    while (unit >= model->graph.groups[*group].units.count)
        unit -= model->graph.groups[(*group)++].units.count;

    const gbs_units *units = &model->graph.groups[*group].units;

    return (gbs_range){units->first_slot[unit], gbs_unit_slots(units, unit)};
}

static void free_pair(const gbs_model *model, const uint32_t nodes[2], uint32_t *classes)
{
    const gbs_graph *graph = &model->graph;
    size_t groups[2];
    const gbs_range slots[] = {slots_of(model, nodes[0], &groups[0]),
                               slots_of(model, nodes[1], &groups[1])};

    for (size_t at = 0; at < slots[0].count * slots[1].count; at++) {
        const gbs_slot one = {groups[0], slots[0].first + at / slots[1].count};
        const gbs_slot other = {groups[1], slots[1].first + at % slots[1].count};

        classes[gbs_weight_at(graph, one, other) - graph->parameters] = GBS_UNTIED;
        classes[gbs_weight_at(graph, other, one) - graph->parameters] = GBS_UNTIED;
    }
}

/* The weights of hidden units are dense, and those that are not listed stay at zero. */
static gbs_status build_masked(gbs_model *model, const gbs_model_config *config, gbs_edges *edges)
{
    const size_t columns = model->schema.count;
    gbs_graph *graph = &model->graph;
    uint32_t(*pairs)[2] = edges->columns;
    bool within_hidden = false;
    uint32_t *classes = NULL;
    size_t visible = 0;

    if (edges->hidden > config->hidden.of[0])
        return GBS_FAIL(GBS_ERROR_USAGE, "--hidden: the graph names h%zu; give at least that many",
                        edges->hidden);
    for (size_t edge = 0; edge < edges->count; edge++) {
        const uint32_t pair[] = {pairs[edge][0], pairs[edge][1]};

        within_hidden |= gbs_min(pair[0], pair[1]) >= columns;
        if (gbs_max(pair[0], pair[1]) < columns) {
            memmove(pairs[edge], pairs[visible], sizeof pair);
            memcpy(pairs[visible++], pair, sizeof pair);
        }
    }
    if (visible > 0)
        GBS_TRY(gbs_model_list_pairs(model, (const uint32_t(*)[2])pairs, visible));
    GBS_TRY(gbs_machine_build(model, config, (gbs_laterals){false, within_hidden, model->pairs}));

    model->keeps_zeros = true;
    GBS_TRY(gbs_graph_tie(graph, 0, &classes));
    for (const gbs_coupling *its = graph->couplings; its < graph->couplings + graph->coupling_count;
         its++)
        for (size_t at = 0; its->ops != &gbs_sparse && at < its->size; at++)
            classes[its->offset + at] = GBS_AT_ZERO;
    for (size_t edge = visible; edge < edges->count; edge++)
        free_pair(model, pairs[edge], classes);
    return GBS_OK;
}

gbs_status gbs_build_general(gbs_trainer *trainer)
{
    const gbs_model_config *config = &trainer->config.model;
    gbs_model *model = trainer->model;
    gbs_edges edges = {0};
    gbs_status status =
        gbs_is_given(config->graph) ? read_edges(trainer, &trainer->ctx, &edges) : GBS_OK;

    if (status == GBS_OK && edges.hidden > 0 && !config->synchrony) {
        status = build_masked(model, config, &edges);
    } else {
        if (status == GBS_OK && edges.count > 0 && edges.hidden == 0)
            status = gbs_model_list_pairs(model, (const uint32_t(*)[2])edges.columns, edges.count);
        if (status == GBS_OK)
            status = gbs_machine_build(
                model, config,
                (gbs_laterals){true, config->hidden.of[0] > 0, model->pairs, config->synchrony});
    }
    gbs_edges_release(&edges);
    return status;
}

gbs_status gbs_keep_zeros(gbs_graph *graph, const gbs_graph *from)
{
    uint32_t *classes = NULL;

    if (graph->size != from->size ||
        gbs_graph_slots(graph, graph->hidden) != gbs_graph_slots(from, from->hidden))
        return GBS_FAIL(GBS_ERROR_USAGE, "--hidden: the graph of the model of --init lists its "
                                         "hidden units, so none can be added; drop the flag");
    GBS_TRY(gbs_graph_tie(graph, 0, &classes));
    for (size_t at = graph->unit_params_size; at < graph->size; at++)
        classes[at] = from->parameters[at] == 0 ? GBS_AT_ZERO : GBS_UNTIED;
    return GBS_OK;
}

/* ---- One field and one coupling -------------------------------------------------------------- */

gbs_status gbs_tie_machine(gbs_trainer *trainer)
{
    gbs_graph *graph = &trainer->model->graph;
    gbs_train_config *config = &trainer->config;
    const gbs_units *units = &graph->groups->units;
    const gbs_coupling *coupling = graph->couplings;
    uint32_t *classes = NULL;

    if (graph->group_count > 1 || units->kind->levels != 2)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--tied makes an Ising model with one coupling and one field, so it needs "
                        "--hidden 0, and columns that are all bits or all spins");
    GBS_TRY(gbs_graph_tie(graph, 2, &classes));
    for (size_t unit = 0; unit < units->count; unit++)
        classes[unit] = FIELD;
    for (size_t number = 0; number < coupling->places; number++) {
        const gbs_weight_place place = coupling->ops->place(coupling, number);

        if (place.slots[0] != place.slots[1] &&
            gbs_max(place.slots[0], place.slots[1]) < units->count)
            classes[coupling->offset + place.at] = BOND;
    }
    config->epochs = (int64_t)gbs_count_or(config->epochs,
                                           (size_t)gbs_epochs_for(TIED_UPDATES, &trainer->dataset));
    return GBS_OK;
}
