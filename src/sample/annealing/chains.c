/* Cuts a run of chains into slices of rows and chunks of steps. */
#include "sample/annealing/chains.h"

#include "device/device.h"

typedef struct chunk_job {
    const gbs_chain_run *run;
    gbs_batch chains;
    gbs_range steps;
} chunk_job;

static void advance_slice(void *context, gbs_range rows, size_t worker)
{
    const chunk_job *job = context;
    gbs_batch slice;

    gbs_batch_slice(&slice, &job->chains, rows);
    job->run->advance(job->run->context, &slice, rows.first, job->steps, worker);
}

/* A device would take on all the steps at once, and leave no time to stop. */
static void advance_all(void *context, gbs_range steps)
{
    chunk_job *job = context;
    gbs_device *device = job->chains.device;

    job->steps = (gbs_range){job->run->steps.first + steps.first, steps.count};
    gbs_for_slices_of(&job->chains, job->chains.rows, steps.count, advance_slice, job);
    if (device != NULL)
        device->ops->wait(device);
}

gbs_status gbs_run_chains(const gbs_chain_run *run, const gbs_context *ctx)
{
    const uint64_t sweeps = (uint64_t)run->chains->rows * run->steps.count;
    chunk_job job = {run, *run->chains};
    const bool is_uploaded =
        run->states != NULL && gbs_upload_weights(ctx->device, job.chains.graph);

    if (is_uploaded) {
        gbs_upload_batch(ctx->device, run->states);
        gbs_upload_batch(ctx->device, &job.chains);
    }

    const gbs_status status =
        gbs_run_paced(ctx, (gbs_long_work){advance_all, &job, run->steps.count, run->task, "sweeps",
                                           run->chains->rows,
                                           gbs_max(run->sweeps_in_all, run->sweeps_before + sweeps),
                                           run->sweeps_before});

    if (is_uploaded) {
        run->states->device = NULL;
        GBS_TRY(ctx->device->ops->download(ctx->device));
    }
    return status;
}
