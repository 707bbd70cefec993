/* Cuts a run of chains into slices of rows and chunks of steps. */
#include "sample/annealing/chains.h"

#include "base/run/parallel.h"

typedef struct chunk_job {
    const gbs_chain_run *run;
    gbs_range steps;
} chunk_job;

static void advance_slice(void *context, gbs_range rows, size_t worker)
{
    const chunk_job *job = context;
    gbs_batch slice;

    gbs_batch_slice(&slice, job->run->chains, rows);
    job->run->advance(job->run->context, &slice, rows.first, job->steps, worker);
}

static void advance_all(void *context, gbs_range steps)
{
    chunk_job *job = context;
    const gbs_batch *chains = job->run->chains;

    job->steps = (gbs_range){job->run->steps.first + steps.first, steps.count};
    gbs_for_slices(chains->graph, chains->rows, steps.count, advance_slice, job);
}

gbs_status gbs_run_chains(const gbs_chain_run *run, const gbs_context *ctx)
{
    const uint64_t sweeps = (uint64_t)run->chains->rows * run->steps.count;
    chunk_job job = {run};

    return gbs_run_paced(
        ctx, (gbs_long_work){
                 advance_all, &job, run->steps.count, run->task, "sweeps", run->chains->rows,
                 gbs_max(run->sweeps_in_all, run->sweeps_before + sweeps), run->sweeps_before});
}
