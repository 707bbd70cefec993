/* Many chains at once, shared among threads, with progress. */
#ifndef GBS_SAMPLE_ANNEALING_CHAINS_H
#define GBS_SAMPLE_ANNEALING_CHAINS_H

#include "sample/transitions/sweep.h"

/* Takes a slice of the chains through some steps. `first` is its place in the whole batch. */
typedef void (*gbs_advance_fn)(void *context, const gbs_batch *slice, size_t first, gbs_range steps,
                               size_t worker);

typedef struct gbs_chain_run {
    const gbs_batch *chains;
    gbs_advance_fn advance;
    void *context;
    gbs_range steps;

    const char *task;
    uint64_t sweeps_before, sweeps_in_all; /* of single chains, where the run is one of several */

    /* For a run that a device can make: the other states that it uses, or else the chains. Those
     * may be a part of them. */
    gbs_batch *states;
} gbs_chain_run;

gbs_status gbs_run_chains(const gbs_chain_run *run, const gbs_context *ctx);

#endif
