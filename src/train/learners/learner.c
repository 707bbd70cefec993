/* Moves a learner to its device and back. */
#include "train/learners/learner.h"

#include "base/text.h"
#include "device/device.h"

gbs_status gbs_check_learner_device(const gbs_learner *learner)
{
    const gbs_context *ctx = learner->ctx;
    const gbs_source *source = &learner->dataset->source;
    char reason[GBS_PLACE_SIZE];

    if (ctx->device == NULL)
        return GBS_OK;
    GBS_TRY(gbs_check_device(ctx, learner->graph));
    if (learner->graph->label != 0)
        return gbs_refuse_device(ctx, "it learns no labels");
    if (source->missing > 0 && source->has_greys && source->schema->binarize == GBS_BINARIZE_NONE)
        return gbs_refuse_device(ctx, "it fills no missing cells among greys that stay grey");
    if (learner->spared > 0)
        return gbs_refuse_device(
            ctx, "it has no thinned sweeps, which such sparse rows get unless --method is cd");
    if (learner->ops->relocate != NULL)
        return GBS_OK;
    return gbs_refuse_device(
        ctx, gbs_format(reason, sizeof reason,
                        "this run is by %s, and the device needs --method cd, pcd or pt",
                        learner->ops->name));
}

void gbs_learner_upload(gbs_learner *learner)
{
    if (learner->ctx->device != NULL && !learner->is_uploaded) {
        learner->is_uploaded = true;
        learner->ops->relocate(learner, true);
    }
}

gbs_status gbs_learner_download(gbs_learner *learner)
{
    gbs_device *device = learner->ctx->device;

    if (!learner->is_uploaded)
        return device != NULL ? device->ops->wait(device) : GBS_OK;
    learner->is_uploaded = false;
    learner->ops->relocate(learner, false);

    const gbs_status status = device->ops->download(device);

    gbs_graph_refresh(learner->graph);
    return status;
}
