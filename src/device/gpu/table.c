/* The GPU device's table, with its operations on memory. */
#include "device/gpu/operations.h"

static void move_rows(const gbs_batch *batch, gbs_values to, gbs_values from, const bool *chosen,
                      bool swaps)
{
    gbs_gpu *gpu = gbs_gpu_of(batch);

    GPU_RUN(gpu, move_rows, from.rows * from.stride / sizeof(uint32_t), gbs_gpu_new_rows(gpu, to),
            (swaps ? gbs_gpu_new_rows : gbs_gpu_rows)(gpu, from),
            .chosen = gbs_gpu_lend(gpu, GBS_CHOSEN, chosen, from.rows), (uint32_t)from.rows, swaps);
}

static void upload(gbs_device *device, void *buffer, size_t bytes)
{
    gbs_gpu_upload((gbs_gpu *)device, buffer, bytes);
}

static void upload_weights(gbs_device *device, const gbs_graph *graph)
{
    gbs_gpu *gpu = (gbs_gpu *)device;

    gpu->graph = graph;
    for (size_t i = 0; i < graph->coupling_count; i++) {
        const gbs_coupling *coupling = &graph->couplings[i];

        gbs_gpu_upload(gpu, coupling->weights, coupling->size * sizeof(float));
        gbs_gpu_spread(gpu, coupling, 0);
    }
}

static void transfer(gbs_device *device, gbs_values values, bool up)
{
    gbs_gpu *gpu = (gbs_gpu *)device;
    const size_t bytes = values.rows * values.stride;

    if (up)
        gbs_gpu_write(gpu, gbs_gpu_new_rows(gpu, values).at, values.data, bytes);
    else
        gbs_gpu_read(gpu, values.data, gbs_gpu_rows(gpu, values).at, bytes);
}

static gbs_status wait_for(gbs_device *device)
{
    return gbs_gpu_wait((gbs_gpu *)device);
}

static gbs_status download(gbs_device *device)
{
    return gbs_gpu_download((gbs_gpu *)device);
}

const gbs_device_ops gbs_gpu_device = {gbs_gpu_load_rows,
                                       gbs_gpu_compute_inputs,
                                       gbs_gpu_update_inputs,
                                       gbs_gpu_sample,
                                       gbs_gpu_sample_sites,
                                       gbs_gpu_keep_suitable,
                                       gbs_gpu_log_weights,
                                       gbs_gpu_state_weights,
                                       gbs_gpu_mixture_scores,
                                       move_rows,
                                       gbs_gpu_weigh,
                                       gbs_gpu_finish,
                                       gbs_gpu_sum_gradient,
                                       gbs_gpu_step,
                                       gbs_gpu_refusal,
                                       gbs_gpu_keep_rows,
                                       upload_weights,
                                       upload,
                                       transfer,
                                       wait_for,
                                       download};
