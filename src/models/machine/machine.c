/* The graph of a machine, and the types rbm and bm. */
#include "models/machine/machine.h"

#include <math.h>

#include "couplings/dense.h"
#include "model/structure.h"

/* Summing out an unbounded unit leaves a term that grows at least as the square of its input. If
 * its neighbours are unbounded too, large enough weights make that outgrow their own energy. Only
 * among Gaussians is there a test for that, which precision.h makes. */
static gbs_status check_pairing(const gbs_graph *graph, size_t lower, size_t upper)
{
    const gbs_kind *below = graph->groups[lower].units.kind;
    const gbs_kind *above = graph->groups[upper].units.kind;

    if (below->support == GBS_FINITE || above->support == GBS_FINITE ||
        (graph->lateral && below == &gbs_gaussian && above == &gbs_gaussian))
        return GBS_OK;
    if (graph->lateral)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--model bm: %s units cannot be coupled to %s units: both are unbounded, "
                        "so the partition function can be infinite; use gaussian or bounded units",
                        above->name, below->name);
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "--hidden-kind: %s hidden units cannot face %s %s units: both are "
                    "unbounded, so the partition function can be infinite; use binary, spin, "
                    "categorical or binomial hidden units",
                    above->name, below->name,
                    gbs_sees_cells(graph) && graph->depth == 1 ? "visible" : "neighbouring");
}

static void choose_sides(gbs_graph *graph, gbs_laterals laterals)
{
    const gbs_set all = graph->visible | graph->hidden;

    graph->lateral = laterals.within_visible || laterals.within_hidden;
    if (!laterals.within_hidden && (!graph->lateral || gbs_are_bounded(graph, all)))
        for (size_t layer = 1; layer <= graph->depth; layer += 2)
            graph->marginalized |= gbs_graph_layer(graph, layer);
    graph->retained = all & ~graph->marginalized;
}

static gbs_status couple(gbs_graph *graph, size_t lower, size_t upper, const gbs_pairs *pairs)
{
    const bool turned = graph->marginalized & gbs_only(lower);

    GBS_TRY(check_pairing(graph, lower, upper));
    if (pairs->each != NULL && graph->groups[upper].layer == 0)
        return gbs_graph_couple(graph, lower, upper, &gbs_sparse, pairs);
    return gbs_graph_couple(graph, turned ? upper : lower, turned ? lower : upper,
                            graph->lateral ? &gbs_dense : &gbs_quantized_dense, NULL);
}

static gbs_status add_synchrony(gbs_graph *graph)
{
    if (graph->group_count == 1 && graph->groups->units.kind->levels == 2)
        return gbs_graph_couple(graph, 0, 0, &gbs_synchrony, NULL);
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "--synchrony counts the units that are on, so it needs --model bm --hidden 0, "
                    "and columns that are all bits or all spins");
}

gbs_status gbs_machine_connect(gbs_graph *graph, gbs_laterals laterals)
{
    laterals.within_visible |= laterals.pairs.each != NULL;
    choose_sides(graph, laterals);

    for (size_t lower = 0; lower < graph->group_count; lower++) {
        const size_t layer = graph->groups[lower].layer;
        const bool within = layer == 0 ? laterals.within_visible : laterals.within_hidden;

        for (size_t upper = lower; upper < graph->group_count; upper++)
            if (graph->groups[upper].layer == layer + 1 ||
                (within && graph->groups[upper].layer == layer))
                GBS_TRY(couple(graph, lower, upper, &laterals.pairs));
    }
    for (size_t upper = 0; graph->given != 0 && upper < gbs_given_group(graph); upper++)
        GBS_TRY(gbs_graph_couple(graph, gbs_given_group(graph), upper, &gbs_dense, NULL));
    if (laterals.synchrony)
        GBS_TRY(add_synchrony(graph));
    return gbs_graph_lay_out(graph);
}

gbs_status gbs_machine_build(gbs_model *model, const gbs_model_config *config,
                             gbs_laterals laterals)
{
    GBS_TRY(gbs_model_add_visible(model));
    for (size_t i = 0; i < config->hidden.count; i++)
        if (config->hidden.of[i] > 0)
            GBS_TRY(gbs_graph_add_layer(&model->graph, config->hidden.of[i], config));
    if (gbs_has_context(&model->schema))
        GBS_TRY(gbs_graph_add_given(&model->graph, model->schema.context.count));
    return gbs_machine_connect(&model->graph, laterals);
}

/* ---- The restricted machine ------------------------------------------------------------------ */

static gbs_status restore_rbm(gbs_model *model, const gbs_stored *stored)
{
    GBS_TRY(gbs_restore_visible(model, stored));
    GBS_TRY(gbs_restore_hidden(model, stored, 1, NULL));
    return gbs_machine_connect(&model->graph, (gbs_laterals){0});
}

static gbs_status plan_rbm(gbs_trainer *trainer, const gbs_table *data)
{
    return gbs_follow_plan(
        trainer, data,
        &(gbs_plan){&gbs_machine_stage, .continued = &gbs_continued_stage, gbs_usual_machine_size});
}

const gbs_model_type gbs_rbm_type = {"rbm",
                                     GBS_MACHINE_TOPICS | GBS_ON_INIT | GBS_ON_LABELS |
                                         GBS_ON_JOINT_LABELS | GBS_ON_LABEL_LOSS,
                                     .restore = restore_rbm, .plan = plan_rbm, GBS_ONE_MACHINE};

/* ---- The general machine --------------------------------------------------------------------- */

static int describe_bm(const gbs_model *model, json_t *structure)
{
    const gbs_graph *graph = &model->graph;
    const int failed =
        gbs_set_flag(structure, "within_visible", gbs_are_coupled(graph, graph->visible)) |
        (gbs_synchrony_of(graph) != NULL && gbs_set_flag(structure, "synchrony", true)) |
        gbs_set_flag(structure, "keeps_zeros", model->keeps_zeros);

    return failed | gbs_set_flag(structure, "within_hidden", gbs_are_coupled(graph, graph->hidden));
}

static gbs_status restore_pairs(gbs_model *model, gbs_archive *archive, size_t count)
{
    const gbs_schema *schema = &model->schema;
    double *stored = NULL;

    if (count == 0 ||
        gbs_archive_get(archive, GBS_PAIRS_TENSOR, GBS_TENSOR_F64, count, 2, &stored) != GBS_OK)
        return gbs_senseless("its list of pairs");

    uint32_t(*columns)[2] = gbs_arena_alloc(&model->graph.arena, count, sizeof *columns);
    GBS_TRY(gbs_arena_status(&model->graph.arena));
    for (size_t at = 0; at < 2 * count; at++) {
        const double number = stored[at];

        if (!(number >= 1 && number <= (double)schema->count) || number != floor(number) ||
            number == stored[at ^ 1] || schema->columns[(size_t)number - 1].kind == NULL)
            return gbs_senseless("a listed pair");
        columns[at / 2][at % 2] = (uint32_t)number - 1;
    }
    return gbs_model_list_pairs(model, (const uint32_t(*)[2])columns, count);
}

static gbs_status restore_bm(gbs_model *model, const gbs_stored *stored)
{
    const gbs_tensor *pairs = gbs_archive_find(stored->archive, GBS_PAIRS_TENSOR);
    const bool within_visible = pairs != NULL || gbs_stored_flag(stored, "within_visible");

    model->keeps_zeros = gbs_stored_flag(stored, "keeps_zeros");
    GBS_TRY(gbs_restore_visible(model, stored));
    if (pairs != NULL)
        GBS_TRY(restore_pairs(model, stored->archive, pairs->shape[0]));
    GBS_TRY(gbs_restore_hidden(model, stored, 1, NULL));
    if (model->graph.hidden == 0 && !within_visible)
        return GBS_FAIL(GBS_ERROR_DATA, "it has no hidden layer");
    return gbs_machine_connect(
        &model->graph, (gbs_laterals){within_visible, gbs_stored_flag(stored, "within_hidden"),
                                      model->pairs, gbs_stored_flag(stored, "synchrony")});
}

static gbs_status usual_bm_size(const gbs_trainer *trainer, size_t *size)
{
    GBS_TRY(gbs_count_named_hidden(trainer, size));
    if (*size == 0)
        *size = gbs_min(GBS_USUAL_HIDDEN, trainer->model->schema.unit_count);
    return GBS_OK;
}

static gbs_status plan_bm(gbs_trainer *trainer, const gbs_table *data)
{
    return gbs_follow_plan(
        trainer, data,
        &(gbs_plan){&gbs_machine_stage, .continued = &gbs_continued_stage, usual_bm_size});
}

const gbs_model_type gbs_bm_type = {"bm",
                                    GBS_MACHINE_TOPICS | GBS_ON_INIT | GBS_ON_PAIRS,
                                    .describe = describe_bm,
                                    .restore = restore_bm,
                                    .plan = plan_bm,
                                    GBS_ONE_MACHINE};
