/* The copies of the weights that the kernels read, and the inputs that they give. */
#include "couplings/dense.h"
#include "couplings/quantized.h"
#include "device/gpu/operations.h"

gpu_matrix gbs_gpu_weights(gbs_gpu *gpu, const gbs_coupling *coupling)
{
    return (gpu_matrix){gbs_gpu_input(gpu, coupling->weights), (uint32_t)coupling->ends[1].stride,
                        (uint32_t)coupling->ends[0].stride};
}

/* Floats for each direction, and then bytes for each. */
gpu_at gbs_gpu_float_copy(gbs_gpu *gpu, const gbs_coupling *coupling, gbs_direction direction)
{
    const size_t bytes = gbs_is_within(coupling) ? sizeof(float) : 2 * (sizeof(float) + 1);

    return gbs_gpu_room(gpu, GBS_COPIES + coupling->lower, bytes * coupling->size) +
           direction * coupling->size * sizeof(float);
}

static gpu_at byte_copy(gbs_gpu *gpu, const gbs_coupling *coupling, gbs_direction direction)
{
    return gbs_gpu_float_copy(gpu, coupling, GBS_UP) +
           (2 * sizeof(float) + direction) * coupling->size;
}

void gbs_gpu_spread(gbs_gpu *gpu, const gbs_coupling *coupling, gpu_at overflow)
{
    const gbs_batch none = {gpu->graph, .device = &gpu->device};

    GPU_RUN(
        gpu, spread_weights, coupling->size, gbs_gpu_weights(gpu, coupling),
        gbs_is_within(coupling) ? gbs_gpu_units(&none, coupling->lower, gbs_untempered(gpu->graph))
                                : (gpu_units){0},
        {gbs_gpu_float_copy(gpu, coupling, GBS_UP), gbs_gpu_float_copy(gpu, coupling, GBS_DOWN)},
        {byte_copy(gpu, coupling, GBS_UP), byte_copy(gpu, coupling, GBS_DOWN)},
        gbs_coupling_is_exact(coupling)
            ? gbs_gpu_lend(gpu, GBS_PER_STEP + coupling->lower, coupling->quantized->per_step,
                           coupling->ends[1].stride * sizeof(float))
            : 0,
        overflow);
}

static void take_bytes(gbs_gpu *gpu, const gbs_coupling *coupling, gbs_direction direction,
                       gpu_gather_inputs *job)
{
    const gbs_quantized *quantized = coupling->quantized;
    const size_t slots = coupling->ends[1].stride;

    job->bytes = byte_copy(gpu, coupling, direction);
    job->quantum = GBS_QUANTUM;
    job->run = (uint32_t)gbs_byte_run(direction == GBS_UP ? 1 : quantized->largest_scale);
    if (direction == GBS_UP)
        job->steps =
            gbs_gpu_lend(gpu, GBS_STEPS + coupling->lower, quantized->steps, slots * sizeof(float));
    else
        job->scales = gbs_gpu_lend(gpu, GBS_SCALES + coupling->lower, quantized->scales, slots);
}

/* It goes the ways of gbs_dense_input(). */
static void send(const gbs_batch *batch, const gbs_coupling *coupling, gbs_direction direction,
                 bool adds, bool by_changes)
{
    gbs_gpu *gpu = gbs_gpu_of(batch);
    const gbs_state *from = &batch->groups[gbs_direction_from(coupling, direction)];
    const gbs_state *to = &batch->groups[gbs_direction_to(coupling, direction)];
    const gpu_rows out = gbs_gpu_new_rows(gpu, gbs_is_within(coupling) ? to->lateral : to->input);
    const gpu_rows values = gbs_gpu_rows(gpu, from->values);
    const gpu_at floats = gbs_gpu_float_copy(gpu, coupling, direction);
    const uint32_t columns = (uint32_t)coupling->ends[1 - direction].stride;
    const size_t tasks = batch->rows * columns / GPU_QUAD;
    const bool is_rough = gbs_dense_is_rough(coupling, direction, from->values.form);

    if (is_rough || from->values.form == GBS_REALS) {
        GPU_RUN(gpu, multiply, tasks, {out.at, (uint32_t)(out.stride / sizeof(float))},
                {floats, columns}, values, out.rows, columns, values.count, false, is_rough, adds);
        return;
    }

    gpu_gather_inputs job = {out,
                             values,
                             gbs_gpu_rows(gpu, by_changes ? from->before : (gbs_values){0}),
                             floats,
                             .columns = columns,
                             .adds = adds};

    if (gbs_coupling_is_exact(coupling))
        take_bytes(gpu, coupling, direction, &job);
    gbs_gpu_launch(gpu, GPU_RUN_gather_inputs, tasks, &job, sizeof job);
}

static void send_all(const gbs_batch *batch, gbs_set from, bool by_changes)
{
    const gbs_graph *graph = batch->graph;
    gbs_set begun = by_changes ? ~(gbs_set)0 : 0;

    for (size_t group = 0; gbs_next_in(from, &group); group++) {
        for (size_t i = 0; i < graph->coupling_count; i++) {
            const gbs_coupling *coupling = &graph->couplings[i];
            const gbs_direction direction = coupling->lower == group ? GBS_UP : GBS_DOWN;
            const gbs_set to = gbs_only(gbs_direction_to(coupling, direction));

            if (gbs_direction_from(coupling, direction) != group)
                continue;
            send(batch, coupling, direction, begun & to, by_changes);
            begun |= to;
        }
    }
}

void gbs_gpu_compute_inputs(const gbs_batch *batch, gbs_set from)
{
    send_all(batch, from, false);
}

void gbs_gpu_update_inputs(const gbs_batch *batch, gbs_set from)
{
    const gbs_set changed = from & ~batch->fixed;
    const bool by_changes = gbs_batch_lists_changes(batch, changed);

    if (batch->graph->marginalized != 0)
        send_all(batch, by_changes ? changed : from, by_changes);
}
