/* The operations of the CPU device, which device/device.h describes. */
#ifndef GBS_DEVICE_CPU_CPU_H
#define GBS_DEVICE_CPU_CPU_H

#include "device/device.h"

void gbs_cpu_load_rows(const gbs_batch *batch, const gbs_source *source, const uint32_t *rows,
                       int binarize, gbs_rng_key rng, uint64_t *keys);
void gbs_cpu_compute_inputs(const gbs_batch *batch, gbs_set from);
void gbs_cpu_update_inputs(const gbs_batch *batch, gbs_set from);
void gbs_cpu_log_weights(const gbs_batch *batch, gbs_set side, gbs_temperature temperature,
                         double *log_weights);
void gbs_cpu_state_weights(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                           double *log_weights);
void gbs_cpu_keep_suitable(const gbs_batch *batch, gbs_set side, gbs_temperature from,
                           gbs_temperature to, gbs_rng_key rng);
void gbs_cpu_weigh(const gbs_gradient *gradient, int phase, const gbs_batch *slice);
void gbs_cpu_finish(gbs_gradient *gradient);
void gbs_cpu_sample_sites(const gbs_batch *batch, gbs_temperature temperature, gbs_rng_key rng);

#endif
