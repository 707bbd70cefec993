/* A patch model's graph, its file, and its type. */
#include "models/patches/patches.h"

#include "model/structure.h"

gbs_gated gbs_gated_of(const gbs_graph *graph)
{
    const gbs_units *pixels = &graph->groups[GBS_PIXELS].units;
    const gbs_units *gate = &graph->groups[GBS_GATE].units;

    return (gbs_gated){(size_t)lround(sqrt((double)pixels->count)),
                       pixels->count,
                       pixels->stride,
                       gate->width,
                       gate->params,
                       graph->couplings->weights};
}

float gbs_centre_patch(float *patch, size_t pixels)
{
    const float mean = (float)(gbs_cpu()->sum(patch, pixels) / (double)pixels);

    for (size_t i = 0; i < pixels; i++)
        patch[i] -= mean;
    return mean;
}

/* ---- The coupling: a covariance matrix for each level of the gate ------------------------------
 */

static gbs_status shape(gbs_coupling *coupling, gbs_arena *arena, const void *layout)
{
    const gbs_units *pixels = &coupling->ends[0];
    const size_t count = coupling->ends[1].width;

    (void)arena, (void)layout;
    coupling->size = count * pixels->count * pixels->stride;
    coupling->count = count * pixels->count * (pixels->count - 1) / 2;
    coupling->tiles = 0;
    return GBS_OK;
}

static gbs_status tensors(const gbs_coupling *coupling, gbs_tensor_visitor visitor,
                          const char *prefix, const char *name)
{
    const gbs_units *pixels = &coupling->ends[0];
    const size_t rows = coupling->ends[1].width * pixels->count;
    float *stored = NULL;

    (void)prefix;
    GBS_TRY(gbs_visit_matrix(visitor, name, rows, pixels->count, &stored));
    for (size_t row = 0; row < rows; row++)
        gbs_visit_entries(visitor, coupling->weights + row * pixels->stride,
                          stored + row * pixels->count, pixels->count * sizeof *stored);
    return GBS_OK;
}

static const gbs_coupling_ops gated_covariances = {shape, .tensors = tensors};

gbs_status gbs_build_patches(gbs_graph *graph, size_t side, size_t count)
{
    GBS_TRY(gbs_graph_add_units(graph, 0, &gbs_gaussian, side * side, 0));
    GBS_TRY(gbs_graph_add_units(graph, 1, &gbs_categorical, 1, count));
    graph->retained = graph->visible;
    graph->marginalized = graph->learnt = graph->hidden;
    GBS_TRY(gbs_graph_couple(graph, GBS_PIXELS, GBS_GATE, &gated_covariances, NULL));
    return gbs_graph_lay_out(graph);
}

/* ---- The type -------------------------------------------------------------------------------- */

static int describe(const gbs_model *model, json_t *structure)
{
    const gbs_gated gated = gbs_gated_of(&model->graph);

    return json_object_update_new(structure,
                                  json_pack("{s:I, s:I}", "patch", (json_int_t)gated.side,
                                            "components", (json_int_t)gated.count));
}

static gbs_status restore(gbs_model *model, const gbs_stored *stored)
{
    const size_t side = (size_t)json_integer_value(json_object_get(stored->structure, "patch"));
    const size_t count =
        (size_t)json_integer_value(json_object_get(stored->structure, "components"));

    if (side < 2 || side > GBS_MAX_PATCH_SIDE || count < 1 || count > GBS_MAX_CATEGORIES ||
        count * side * side * side * side > stored->numbers)
        return gbs_senseless("a size");
    return gbs_build_patches(&model->graph, side, count);
}

const gbs_model_type gbs_patches_type = {
    "patches",
    GBS_ON_PATCHES,
    .has_likelihood = true,
    .reads_pictures = true,
    .is_special = true,
    .no_chains = "a model of patches draws them exactly",
    .no_estimator = "the likelihood of patches is always exact",
    .refusal = "a model of patches mends pictures; use denoise, impute, eval, score or sample",
    .describe = describe,
    .restore = restore,
    .plan = gbs_plan_patches,
    .evaluate = gbs_evaluate_patches,
    .score = gbs_score_patches,
    .sample = gbs_sample_patches,
    .impute = gbs_inpaint_pictures,
    .denoise = gbs_denoise_pictures,
    .page = &gbs_patches_page,
};
