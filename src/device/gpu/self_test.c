/* Holds a device to the CPU on two small machines, which between them have every kind of unit and
 * every way to multiply. A wrong bit anywhere spreads to the weights. */
#include <math.h>
#include <string.h>

#include "couplings/dense.h"
#include "device/gpu/operations.h"

enum {
    ROWS = 2,
    LABELS = 5
};

#define TOLERANCE 1e-9

typedef struct trial {
    gbs_graph graph;
    gbs_arena arena;
    gbs_gradient gradient;
    gbs_coupling_update updates[GBS_MAX_GROUPS];
    gbs_outer outer;
    float *memory; /* the optimiser's */
    double log_weights[ROWS];
} trial;

static gbs_status make_graph(gbs_graph *graph, bool is_pairwise)
{
    static const uint32_t levels[LABELS] = {2, 3, 21, 4, 40};
    const gbs_units layers[] = {{&gbs_categorical, LABELS, .levels = levels},
                                {&gbs_binary, 250},
                                {&gbs_spin, 7},
                                {&gbs_gaussian, 260},
                                {&gbs_binary, 130}};
    const size_t last = is_pairwise ? 0 : GBS_COUNT_OF(layers) - 1;

    for (size_t group = 0; group <= last; group++)
        GBS_TRY(gbs_graph_add_group(graph, group > 0 && group == last, &layers[group]));
    graph->lateral = is_pairwise;
    graph->retained = graph->visible;
    graph->marginalized = graph->hidden;
    for (size_t group = 0; gbs_next_in(graph->visible, &group); group++)
        GBS_TRY(gbs_graph_couple(graph, group, last,
                                 is_pairwise ? &gbs_dense : &gbs_quantized_dense, NULL));
    GBS_TRY(gbs_graph_lay_out(graph));

    for (uint32_t i = 0; i < graph->coupling_count; i++)
        graph->couplings[i].ops->init(&graph->couplings[i], (gbs_rng_key){.group = i}, 0.05F);
    gbs_graph_use_quantized(graph, true);
    gbs_graph_refresh(graph);
    return GBS_OK;
}

static gbs_status prepare(trial *its, bool is_pairwise)
{
    const gbs_graph *graph = &its->graph;

    GBS_TRY(make_graph(&its->graph, is_pairwise));
    gbs_gradient_alloc(&its->gradient, &its->arena, graph, 2 * (size_t)ROWS);
    for (int phase = 0; phase <= GBS_NEGATIVE; phase++)
        its->gradient.phases[phase] = gbs_batch_alloc(&its->arena, graph, ROWS, false);
    its->outer = gbs_outer_alloc(&its->arena, 2 * (size_t)ROWS);
    its->memory = gbs_arena_alloc(&its->arena, 2 * graph->size, sizeof(float));
    for (size_t i = 0; i < graph->coupling_count; i++)
        its->updates[i].step.scratch =
            gbs_arena_alloc(&its->arena, graph->couplings[i].step_scratch, sizeof(float));
    GBS_TRY(gbs_arena_status(&its->arena));

    for (size_t row = 0; row < 2 * (size_t)ROWS; row++)
        its->gradient.weights[row] = (row < ROWS ? 1.0F : -1.0F) / ROWS;
    return GBS_OK;
}

static void step(trial *its)
{
    const gbs_graph *graph = &its->graph;
    gbs_gradient *gradient = &its->gradient;

    gbs_gradient_finish(gradient);
    for (size_t i = 0; i < graph->coupling_count; i++) {
        const gbs_coupling *coupling = &graph->couplings[i];
        gbs_coupling_update *update = &its->updates[i];
        float *memory = its->memory + coupling->offset;

        update->step = (gbs_weight_step){gbs_gradient_statistics(gradient, coupling, update->terms),
                                         NULL,
                                         memory,
                                         memory + graph->size,
                                         {0.01F, 0.9F, 0.999F, 1e-4F, 1e-3F},
                                         1,
                                         .scratch = update->step.scratch};
        gbs_centre_step(&update->step, graph, coupling, gradient->data_means, gradient->params);
    }
    gbs_ops_of(gradient->phases->device)->step(graph, gradient, its->updates, &its->outer);
}

static gbs_status run(trial *its, gbs_device *device, bool is_pairwise)
{
    const gbs_graph *graph = &its->graph;
    gbs_batch *phases = its->gradient.phases;
    gbs_rng_key rng = {.seed = UINT64_MAX / 3};

    GBS_TRY(prepare(its, is_pairwise));
    if (device != NULL && gbs_upload_weights(device, graph)) {
        gbs_upload_batch(device, &phases[GBS_POSITIVE]);
        gbs_upload_batch(device, &phases[GBS_NEGATIVE]);
        device->ops->upload(device, its->memory, 2 * graph->size * sizeof(float));
    }

    if (!is_pairwise)
        gbs_gradient_choose_quantum(&its->gradient, 0);
    for (gbs_batch *batch = phases; batch <= phases + GBS_NEGATIVE; batch++, rng.tick++) {
        gbs_batch_sample(batch, graph->visible | graph->hidden, gbs_untempered(graph), rng);
        gbs_batch_compute_inputs(batch, is_pairwise ? graph->visible : graph->hidden);
        gbs_sample_side(batch, graph->visible, gbs_untempered(graph), rng);
        gbs_batch_compute_inputs(batch, graph->visible);
        gbs_gradient_weigh(&its->gradient, (int)(batch - phases), batch);
    }
    step(its);
    gbs_batch_log_weights(phases, graph->visible, gbs_untempered(graph), its->log_weights);
    return device != NULL ? device->ops->download(device) : GBS_OK;
}

static gbs_status compare(trial pair[2], gbs_device *device, bool is_pairwise)
{
    GBS_TRY(run(&pair[0], NULL, is_pairwise));
    GBS_TRY(run(&pair[1], device, is_pairwise));

    bool agree = true;

    for (size_t at = 0; at < pair->graph.size; at++)
        agree &= pair[0].graph.parameters[at] == pair[1].graph.parameters[at];
    for (size_t row = 0; row < ROWS; row++)
        agree &= fabs(pair[0].log_weights[row] - pair[1].log_weights[row]) < TOLERANCE;
    return agree ? GBS_OK
                 : GBS_FAIL(GBS_ERROR_DEVICE,
                            "it fails the self-test, in which it must give the CPU's results");
}

gbs_status gbs_gpu_self_test(gbs_gpu *gpu)
{
    gbs_status status = GBS_OK;

    for (int is_pairwise = 0; is_pairwise < 2 && status == GBS_OK; is_pairwise++) {
        trial pair[2] = {0};

        status = compare(pair, &gpu->device, is_pairwise);
        for (size_t i = 0; i < GBS_COUNT_OF(pair); i++) {
            gbs_graph_release(&pair[i].graph);
            gbs_arena_release(&pair[i].arena);
        }
    }
    return status;
}
