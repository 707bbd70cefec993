/* Hands the work on a batch to its device. */
#include "device/device.h"

gbs_status gbs_refuse_device(const gbs_context *ctx, const char *reason)
{
    return GBS_FAIL(GBS_ERROR_USAGE, "--device %s cannot do this: %s; use --device cpu",
                    ctx->device_name, reason);
}

gbs_status gbs_check_device(const gbs_context *ctx, const gbs_graph *graph)
{
    const char *reason = ctx->device != NULL ? ctx->device->ops->refusal(graph) : NULL;

    return reason != NULL ? gbs_refuse_device(ctx, reason) : GBS_OK;
}

void gbs_announce_device(const gbs_context *ctx)
{
    if (ctx->device != NULL)
        gbs_notice(ctx, "the device is %s", ctx->device->name);
}

void gbs_note_host_work(const gbs_context *ctx, const char *work)
{
    if (ctx->device != NULL)
        gbs_notice(ctx, "%s on the CPU, and not on the device", work);
}

bool gbs_upload_weights(gbs_device *device, const gbs_graph *graph)
{
    if (device == NULL || device->ops->refusal(graph) != NULL)
        return false;
    device->ops->upload_weights(device, graph);
    return true;
}

void gbs_fetch(const gbs_batch *batch, gbs_values values)
{
    if (batch->device != NULL)
        batch->device->ops->transfer(batch->device, values, false);
}

void gbs_store(const gbs_batch *batch, gbs_values values)
{
    if (batch->device != NULL)
        batch->device->ops->transfer(batch->device, values, true);
}

void gbs_upload_batch(gbs_device *device, gbs_batch *batch)
{
    batch->device = device;
    for (const gbs_state *state = batch->groups; state < batch->groups + batch->graph->group_count;
         state++) {
        const gbs_values all[] = {state->values,  state->before,  state->input,
                                  state->lateral, state->clamped, state->fed};

        for (size_t i = 0; i < GBS_COUNT_OF(all); i++)
            device->ops->upload(device, all[i].data, all[i].rows * all[i].stride);
    }
}

void gbs_batch_load(const gbs_batch *batch, const gbs_source *source, const uint32_t *rows,
                    int binarize, gbs_rng_key rng, uint64_t *keys)
{
    gbs_ops_of(batch->device)->load_rows(batch, source, rows, binarize, rng, keys);
}

void gbs_batch_compute_inputs(const gbs_batch *batch, gbs_set from)
{
    gbs_ops_of(batch->device)->compute_inputs(batch, from);
}

void gbs_batch_update_inputs(const gbs_batch *batch, gbs_set from)
{
    gbs_ops_of(batch->device)->update_inputs(batch, from);
}

void gbs_batch_sample(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                      gbs_rng_key rng)
{
    gbs_ops_of(batch->device)->sample(batch, groups, temperature, rng);
}

void gbs_batch_log_weights(const gbs_batch *batch, gbs_set side, gbs_temperature temperature,
                           double *log_weights)
{
    if (batch->graph->black_box != NULL)
        batch->graph->black_box->log_weights(batch, temperature, log_weights);
    else
        gbs_ops_of(batch->device)->log_weights(batch, side, temperature, log_weights);
}

void gbs_batch_state_weights(const gbs_batch *batch, gbs_set groups, gbs_temperature temperature,
                             double *log_weights)
{
    gbs_ops_of(batch->device)->state_weights(batch, groups, temperature, log_weights);
}

void gbs_batch_keep_suitable(const gbs_batch *batch, gbs_set side, gbs_temperature from,
                             gbs_temperature to, gbs_rng_key rng)
{
    gbs_ops_of(batch->device)->keep_suitable(batch, side, from, to, rng);
}

void gbs_mixture_scores(const gbs_mixture *mixture, const gbs_batch *batch, gbs_set groups,
                        gbs_by_component *scores)
{
    gbs_ops_of(batch->device)->mixture_scores(mixture, batch, groups, scores);
}

void gbs_copy_rows(const gbs_batch *batch, gbs_values to, gbs_values from, const bool *chosen)
{
    gbs_ops_of(batch->device)->move_rows(batch, to, from, chosen, false);
}

void gbs_batch_swap_rows(const gbs_batch *left, const gbs_batch *right, const bool *chosen)
{
    const gbs_device_ops *ops = gbs_ops_of(left->device);

    for (size_t group = 0; group < left->graph->group_count; group++) {
        const gbs_state *these = &left->groups[group];
        const gbs_state *those = &right->groups[group];

        ops->move_rows(left, these->values, those->values, chosen, true);
        ops->move_rows(left, these->input, those->input, chosen, true);
        if (these->lateral.data != NULL)
            ops->move_rows(left, these->lateral, those->lateral, chosen, true);
    }
}

void gbs_gradient_weigh(const gbs_gradient *gradient, int phase, const gbs_batch *slice)
{
    gbs_ops_of(slice->device)->weigh(gradient, phase, slice);
}

void gbs_gradient_finish(gbs_gradient *gradient)
{
    gradient->total = 0;
    for (size_t row = 0; row < gradient->phases[GBS_POSITIVE].rows; row++)
        gradient->total += gradient->weights[row];
    gbs_ops_of(gradient->phases[GBS_POSITIVE].device)->finish(gradient);
}

void gbs_sample_side(const gbs_batch *batch, gbs_set side, gbs_temperature temperature,
                     gbs_rng_key rng)
{
    if (batch->graph->black_box != NULL && side == batch->graph->retained)
        batch->graph->black_box->sample_sites(batch, temperature, rng);
    else if (batch->graph->lateral && side == batch->graph->retained)
        gbs_ops_of(batch->device)->sample_sites(batch, temperature, rng);
    else
        gbs_batch_sample(batch, side, temperature, rng);
}
