/* The one parallel-for. Tasks must give the same results whichever thread runs them. */
#ifndef GBS_BASE_RUN_PARALLEL_H
#define GBS_BASE_RUN_PARALLEL_H

#include "base/run/context.h"

/* `worker` is below the team's size, and no two running tasks share it. A task cannot fail. */
typedef void (*gbs_task_fn)(void *context, size_t task, size_t worker);
typedef gbs_status (*gbs_work_fn)(void *context);

/* The threads that work will have: those of the team that is there already, or else what the
 * context asks for, or else the default. */
size_t gbs_thread_count(const gbs_context *ctx);

/* The same context with that count fixed, since scratch is sized by it and the default may change.
 */
static inline gbs_context gbs_with_threads_fixed(gbs_context ctx)
{
    ctx.threads = (int64_t)gbs_thread_count(&ctx);
    return ctx;
}

/* Runs `work` on this thread, with a team standing by for its parallel loops. Inside other such
 * work, the team that is already there serves. */
gbs_status gbs_with_team(const gbs_context *ctx, gbs_work_fn work, void *context);

/* How many threads this thread's parallel loops have: one outside a team, or inside a task. */
size_t gbs_team_size(void);

/* Runs tasks 0 to count - 1, and returns when all are done. */
void gbs_parallel_for(size_t count, gbs_task_fn task, void *context);

/* The rows from `first` on. */
typedef struct gbs_range {
    size_t first, count;
} gbs_range;

/* Chunk number `chunk`, when `count` rows are cut into `chunks` that differ by at most one row. */
static inline gbs_range gbs_share(size_t count, size_t chunks, size_t chunk)
{
    const size_t first = count * chunk / chunks;

    return (gbs_range){first, count * (chunk + 1) / chunks - first};
}

typedef void (*gbs_range_fn)(void *context, gbs_range items, size_t worker);

/* One parallel loop over `count` items, cut into `chunks` as gbs_share() cuts them. */
void gbs_parallel_shares(size_t count, size_t chunks, gbs_range_fn run, void *context);

/* The same for work whose results do not depend on where it is cut. Cores differ in speed, by
 * design or because they are shared, so a thread that has been faster gets longer slices. */
void gbs_parallel_slices(size_t count, size_t chunks, gbs_range_fn run, void *context);

/* Long work, as `count` steps. Progress counts `size` units a step, from `first` up to `total`. */
typedef struct gbs_long_work {
    void (*run)(void *context, gbs_range steps);
    void *context;
    size_t count;
    const char *task, *unit;
    uint64_t size, total, first;
} gbs_long_work;

/* Runs the steps in order with a team, in chunks short enough to report and cancel between. */
gbs_status gbs_run_paced(const gbs_context *ctx, gbs_long_work work);

/* Long work on items that do not depend on each other, which threads take a chunk at a time. */
typedef struct gbs_chunked_work {
    gbs_range_fn run;
    void *context;
    size_t count, size; /* the items in all, and in each chunk but the last */
    const char *task, *unit;
    size_t before, after; /* for progress: the items of the same task that other calls take */
} gbs_chunked_work;

gbs_status gbs_run_chunks(const gbs_context *ctx, gbs_chunked_work work);

/* The steps of the next chunk, after one of `steps` took `seconds`. */
size_t gbs_next_chunk_length(size_t steps, double seconds, size_t least);

/* Seconds on a clock that never goes back. */
double gbs_clock(void);

#endif
