/* A device does the work on batches and weights. Sweeps, jumps, tempering, annealing and the
 * updates of persistent or restarted chains ask for nothing else, so they run on any.
 *
 * A buffer is named by its address on the host. Once it is uploaded, the host may offset that
 * address but not follow it, until it fetches some rows or all is downloaded. Other arguments, such
 * as unit parameters and rows' weights, stay the host's. Functions on a batch that are not in this
 * table are for the host alone. */
#ifndef GBS_DEVICE_DEVICE_H
#define GBS_DEVICE_DEVICE_H

#include "device/gradient.h"
#include "device/load.h"
#include "device/mixture_scores.h"

typedef struct gbs_device gbs_device;

/* One coupling's part of an update. */
typedef struct gbs_coupling_update {
    gbs_weight_step step;
    gbs_outer_term terms[GBS_PHASES];
} gbs_coupling_update;

typedef struct gbs_device_ops {
    /* Each is the work of the function in the headers above. None can fail. */
    void (*load_rows)(const gbs_batch *batch, const gbs_source *source, const uint32_t *rows,
                      int binarize, gbs_rng_key rng, uint64_t *keys);
    void (*compute_inputs)(const gbs_batch *batch, gbs_set from);
    void (*update_inputs)(const gbs_batch *batch, gbs_set from);
    void (*sample)(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                   gbs_rng_key rng);
    void (*sample_sites)(const gbs_batch *batch, gbs_temperature temperature, gbs_rng_key rng);
    void (*keep_suitable)(const gbs_batch *batch, gbs_set side, gbs_temperature from,
                          gbs_temperature to, gbs_rng_key rng);
    void (*log_weights)(const gbs_batch *batch, gbs_set side, gbs_temperature temperature,
                        double *log_weights);
    void (*state_weights)(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                          double *log_weights);
    void (*mixture_scores)(const gbs_mixture *mixture, const gbs_batch *batch, gbs_set groups,
                           gbs_by_component *scores);
    void (*move_rows)(const gbs_batch *batch, gbs_values to, gbs_values from, const bool *chosen,
                      bool swaps);
    void (*weigh)(const gbs_gradient *gradient, int phase, const gbs_batch *slice);
    void (*finish)(gbs_gradient *gradient);

    /* Every coupling's gradient, into its `summed`; and its step, which forms the gradient on the
     * way where that is NULL. `scratch` has one for each worker. */
    void (*sum_gradient)(const gbs_graph *graph, const gbs_gradient *gradient,
                         const gbs_coupling_update *updates, const gbs_outer *scratch);
    void (*step)(const gbs_graph *graph, const gbs_gradient *gradient,
                 const gbs_coupling_update *updates, const gbs_outer *scratch);

    /* The CPU needs none of the rest. */

    /* Why it cannot work on a graph, as in "its hidden units are binary"; or NULL. */
    const char *(*refusal)(const gbs_graph *graph);

    /* Before any upload: it may keep the rows of this source that such a batch loads. */
    void (*keep_rows)(gbs_device *device, const gbs_source *source, const gbs_batch *batch);

    void (*upload_weights)(gbs_device *device, const gbs_graph *graph);
    void (*upload)(gbs_device *device, void *buffer, size_t bytes);
    void (*transfer)(gbs_device *device, gbs_values values, bool up);

    /* Any failure since the device was opened shows at these two. Weights that were stepped come
     * back without their transpose and their bytes. */
    gbs_status (*wait)(gbs_device *device);
    gbs_status (*download)(gbs_device *device);
} gbs_device_ops;

/* The first member of a device's own state. */
struct gbs_device {
    const gbs_device_ops *ops;
    const char *name;
};

extern const gbs_device_ops gbs_cpu_device;

static inline const gbs_device_ops *gbs_ops_of(const gbs_device *device)
{
    return device != NULL ? device->ops : &gbs_cpu_device;
}

/* Fails, with the reason, unless the context's device is the CPU or can work on the graph. */
gbs_status gbs_check_device(const gbs_context *ctx, const gbs_graph *graph);
gbs_status gbs_refuse_device(const gbs_context *ctx, const char *reason);

/* If there is a device, these tell the user its name, and of work that the CPU does all the same.
 */
void gbs_announce_device(const gbs_context *ctx);
void gbs_note_host_work(const gbs_context *ctx, const char *work);

/* Uploads a graph's weights, if there is a device and it can work on them. Says whether it did. */
bool gbs_upload_weights(gbs_device *device, const gbs_graph *graph);

/* A batch then goes by the device, until the caller sets that member to NULL again. A slice of one
 * that is uploaded already takes no more memory. */
void gbs_upload_batch(gbs_device *device, gbs_batch *batch);

/* Bring some of a batch's values from its device, or send them there. */
void gbs_fetch(const gbs_batch *batch, gbs_values values);
void gbs_store(const gbs_batch *batch, gbs_values values);

#endif
