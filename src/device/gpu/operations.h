/* The GPU's operations, which device/device.h describes, and the arguments that they share. */
#ifndef GBS_DEVICE_GPU_OPERATIONS_H
#define GBS_DEVICE_GPU_OPERATIONS_H

#include "device/gpu/heap.h"

extern const gbs_device_ops gbs_gpu_device;

static inline gbs_gpu *gbs_gpu_of(const gbs_batch *batch)
{
    return (gbs_gpu *)batch->device;
}

/* Uploaded values, to read or to write. */
gpu_rows gbs_gpu_rows(gbs_gpu *gpu, gbs_values values);
gpu_rows gbs_gpu_new_rows(gbs_gpu *gpu, gbs_values values);

/* A group's state, to read. */
gpu_state gbs_gpu_state(const gbs_batch *batch, size_t group);

/* A group's units, with the parameters of a batch's rows at a temperature. */
gpu_units gbs_gpu_units(const gbs_batch *batch, size_t group, gbs_temperature temperature);

/* arguments.c */
const char *gbs_gpu_refusal(const gbs_graph *graph);

/* inputs.c */
gpu_matrix gbs_gpu_weights(gbs_gpu *gpu, const gbs_coupling *coupling);
gpu_at gbs_gpu_float_copy(gbs_gpu *gpu, const gbs_coupling *coupling, gbs_direction direction);

/* Makes the copies of a coupling's weights. A weight that outgrows its byte sets the word at
 * `overflow`, which may be 0 where none can. */
void gbs_gpu_spread(gbs_gpu *gpu, const gbs_coupling *coupling, gpu_at overflow);
void gbs_gpu_compute_inputs(const gbs_batch *batch, gbs_set from);
void gbs_gpu_update_inputs(const gbs_batch *batch, gbs_set from);

/* loads.c */
void gbs_gpu_keep_rows(gbs_device *device, const gbs_source *source, const gbs_batch *batch);
void gbs_gpu_load_rows(const gbs_batch *batch, const gbs_source *source, const uint32_t *rows,
                       int binarize, gbs_rng_key rng, uint64_t *keys);

/* states.c */
void gbs_gpu_sample(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                    gbs_rng_key rng);
void gbs_gpu_sample_sites(const gbs_batch *batch, gbs_temperature temperature, gbs_rng_key rng);
void gbs_gpu_keep_suitable(const gbs_batch *batch, gbs_set side, gbs_temperature from,
                           gbs_temperature to, gbs_rng_key rng);
void gbs_gpu_log_weights(const gbs_batch *batch, gbs_set side, gbs_temperature temperature,
                         double *log_weights);
void gbs_gpu_state_weights(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                           double *log_weights);
void gbs_gpu_mixture_scores(const gbs_mixture *mixture, const gbs_batch *batch, gbs_set groups,
                            gbs_by_component *scores);

/* updates.c */
void gbs_gpu_weigh(const gbs_gradient *gradient, int phase, const gbs_batch *slice);
void gbs_gpu_finish(gbs_gradient *gradient);
void gbs_gpu_sum_gradient(const gbs_graph *graph, const gbs_gradient *gradient,
                          const gbs_coupling_update *updates, const gbs_outer *scratch);
void gbs_gpu_step(const gbs_graph *graph, const gbs_gradient *gradient,
                  const gbs_coupling_update *updates, const gbs_outer *scratch);

/* self_test.c: fails unless some sweeps and an update give the CPU's bytes. */
gbs_status gbs_gpu_self_test(gbs_gpu *gpu);

#endif
