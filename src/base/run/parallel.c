/* A team of threads that take tasks from each other.
 *
 * An update can last 50 microseconds, and a barrier waits for every thread, even one that the
 * system has set aside for another job. So one team spans the whole work, and a loop within it
 * waits only for tasks, which any thread may take.
 *
 * The threads end with the work, so the library can be used after a fork. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#include "base/run/parallel.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/machine.h"

enum {
    MAX_THREADS = 256,
    SPINS = 2000,   /* a few microseconds of looking for work, before we offer the core */
    YIELDS = 10000, /* a few milliseconds of offering it, before we sleep */
    NAP_NANOSECONDS = 100000
};

/* One worker's part of a loop: the next task in the low half, the end in the high half. A worker
 * gets the same part each time, so the memory of its tasks stays in its cache. */
typedef struct share {
    _Alignas(64) _Atomic uint64_t tasks;
    double items, seconds; /* that the worker has taken in a loop over slices */
} share;

typedef struct team {
    share shares[MAX_THREADS];
    _Alignas(64) atomic_size_t unfinished;
    _Alignas(64) atomic_bool dismissed;
    size_t size;
    gbs_task_fn task;
    void *context;
    float leads[MAX_THREADS]; /* how much more than an even share each has lately got through */

    /* The leader's helpers start with the first loop that can use them. */
    pthread_t helpers[MAX_THREADS];
    size_t helper_count;
    atomic_size_t arrived;
    bool has_hired;
} team;

static _Thread_local team *led_team; /* the team that this thread leads */
static _Thread_local bool in_task;

static void wait_a_little(size_t times_waited)
{
    const struct timespec nap = {.tv_nsec = NAP_NANOSECONDS};

    if (times_waited > SPINS + YIELDS)
        nanosleep(&nap, NULL);
    else if (times_waited > SPINS)
        sched_yield();
}

static bool claim(share *from, size_t *task)
{
    uint64_t seen = atomic_load(&from->tasks);

    while ((uint32_t)seen < seen >> 32) {
        if (atomic_compare_exchange_weak(&from->tasks, &seen, seen + 1)) {
            *task = (uint32_t)seen;
            return true;
        }
    }
    return false;
}

/* Runs this worker's tasks, then those that others have not reached. Returns how many it ran. */
static size_t run_tasks(team *crew, size_t worker)
{
    size_t ran = 0;
    size_t task = 0;

    in_task = true;
    for (size_t other = 0; other < crew->size; other++)
        for (; claim(&crew->shares[(worker + other) % crew->size], &task); ran++)
            crew->task(crew->context, task, worker);
    in_task = false;

    if (ran > 0)
        atomic_fetch_sub(&crew->unfinished, ran);
    return ran;
}

static void *stand_by(void *context)
{
    team *crew = context;
    const size_t worker = atomic_fetch_add(&crew->arrived, 1) + 1;

    for (size_t waited = 0; !atomic_load(&crew->dismissed); waited++) {
        if (run_tasks(crew, worker) > 0)
            waited = 0;
        wait_a_little(waited);
    }
    return NULL;
}

/* Where a thread cannot be started, the others take its tasks. */
static void hire(team *crew)
{
    crew->has_hired = true;
    for (size_t worker = 1; worker < crew->size; worker++)
        if (pthread_create(&crew->helpers[crew->helper_count], NULL, stand_by, crew) == 0)
            crew->helper_count++;
}

static void dismiss(team *crew)
{
    atomic_store(&crew->dismissed, true);
    for (size_t at = 0; at < crew->helper_count; at++)
        pthread_join(crew->helpers[at], NULL);
}

static atomic_size_t default_threads;      /* 0 until the caller sets it */
static double asked_threads, thread_limit; /* by the environment */

/* INFINITY unless the variable starts with a count. */
static double count_in(const char *variable)
{
    const char *text = getenv(variable);
    const long count = text != NULL ? strtol(text, NULL, 10) : 0;

    return count > 0 ? (double)count : INFINITY;
}

static void read_environment(void)
{
    asked_threads = count_in("OMP_NUM_THREADS");
    thread_limit = fmin(count_in("OMP_THREAD_LIMIT"), ceil(gbs_own_cgroups().cores));
}

static double usable_cores(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return (double)sysconf(_SC_NPROCESSORS_ONLN);
}

size_t gbs_default_threads(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (default_threads > 0)
        return default_threads;
    pthread_once(&once, read_environment);
    return (size_t)fmax(1,
                        fmin(thread_limit, isinf(asked_threads) ? usable_cores() : asked_threads));
}

void gbs_set_default_threads(size_t threads)
{
    default_threads = threads;
}

size_t gbs_thread_count(const gbs_context *ctx)
{
    if (led_team != NULL)
        return led_team->size;

    return gbs_min(ctx->threads != GBS_AUTO ? (size_t)ctx->threads : gbs_default_threads(),
                   MAX_THREADS);
}

gbs_status gbs_with_team(const gbs_context *ctx, gbs_work_fn work, void *context)
{
    if (led_team != NULL || in_task || gbs_thread_count(ctx) == 1)
        return work(context);

    team crew = {.size = gbs_thread_count(ctx)};

    led_team = &crew;
    const gbs_status status = work(context);
    led_team = NULL;
    dismiss(&crew);
    return status;
}

size_t gbs_team_size(void)
{
    return led_team != NULL && !in_task ? led_team->size : 1;
}

void gbs_parallel_for(size_t count, gbs_task_fn task, void *context)
{
    team *crew = led_team;

    if (count < 2 || gbs_team_size() == 1) {
        for (size_t i = 0; i < count; i++)
            task(context, i, 0);
        return;
    }

    crew->task = task;
    crew->context = context;
    atomic_store(&crew->unfinished, count);
    for (size_t worker = crew->size; worker-- > 0;) {
        const gbs_range part = gbs_share(count, crew->size, worker);

        atomic_store(&crew->shares[worker].tasks,
                     (uint64_t)(part.first + part.count) << 32 | part.first);
    }

    if (!crew->has_hired)
        hire(crew);
    run_tasks(crew, 0);
    for (size_t waited = 0; atomic_load(&crew->unfinished) > 0; waited++)
        wait_a_little(waited);
}

double gbs_clock(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* ---- Loops in ranges and chunks -------------------------------------------------------------- */

/* Stretches grow until they last this long: smooth for a progress bar, and prompt for Ctrl-C. */
#define STRETCH_SECONDS 0.03

size_t gbs_next_chunk_length(size_t steps, double seconds, size_t least)
{
    if (seconds < STRETCH_SECONDS)
        return gbs_times(steps, 2);
    return gbs_max(seconds > 4 * STRETCH_SECONDS ? steps / 2 : steps, least);
}

typedef struct pacing {
    const gbs_context *ctx;
    gbs_long_work work;
} pacing;

static gbs_status run_until_done(void *context)
{
    const pacing *pace = context;
    const gbs_long_work *work = &pace->work;
    size_t length = gbs_team_size();

    for (size_t done = 0; done < work->count;) {
        const gbs_range steps = {done, gbs_min(length, work->count - done)};
        const double start = gbs_clock();

        work->run(work->context, steps);
        done += steps.count;
        length = gbs_next_chunk_length(steps.count, gbs_clock() - start, gbs_team_size());
        GBS_TRY(gbs_progress(pace->ctx, work->task, work->unit,
                             gbs_min(work->first + done * work->size, work->total), work->total));
    }
    return GBS_OK;
}

gbs_status gbs_run_paced(const gbs_context *ctx, gbs_long_work work)
{
    pacing pace = {ctx, work};

    return gbs_with_team(ctx, run_until_done, &pace);
}

typedef struct sharing {
    gbs_range_fn run;
    void *context;
    size_t count, chunks;
} sharing;

static void run_share(void *context, size_t task, size_t worker)
{
    const sharing *job = context;

    job->run(job->context, gbs_share(job->count, job->chunks, task), worker);
}

void gbs_parallel_shares(size_t count, size_t chunks, gbs_range_fn run, void *context)
{
    gbs_parallel_for(chunks, run_share, &(sharing){run, context, count, chunks});
}

/* The part of a loop's speeds that enters the leads, and the furthest that these go. */
#define LEAD_RATE 0.25F
#define MAX_LEAD 0.5F

typedef struct slicing {
    sharing even;
    team *crew;
    size_t starts[MAX_THREADS + 1]; /* of each worker's items */
} slicing;

static void run_slice(void *context, size_t task, size_t worker)
{
    const slicing *job = context;
    const size_t each = job->even.chunks / job->crew->size;
    const size_t *starts = job->starts + task / each;
    gbs_range items = gbs_share(starts[1] - starts[0], each, task % each);
    const double start = gbs_clock();

    items.first += starts[0];
    if (items.count > 0)
        job->even.run(job->even.context, items, worker);
    job->crew->shares[worker].items += (double)items.count;
    job->crew->shares[worker].seconds += gbs_clock() - start;
}

/* A worker that took no task shows nothing of its speed. */
static void learn_leads(team *crew)
{
    double items = 0;
    double seconds = 0;

    for (const share *its = crew->shares; its < crew->shares + crew->size; its++) {
        items += its->items;
        seconds += its->seconds;
    }
    for (size_t worker = 0; worker < crew->size; worker++) {
        share *its = &crew->shares[worker];
        const float lead = (float)(its->items / its->seconds * seconds / items - 1);

        if (its->items > 0)
            crew->leads[worker] +=
                LEAD_RATE * (fmaxf(-MAX_LEAD, fminf(MAX_LEAD, lead)) - crew->leads[worker]);
        its->items = its->seconds = 0;
    }
}

void gbs_parallel_slices(size_t count, size_t chunks, gbs_range_fn run, void *context)
{
    team *crew = led_team;
    double total = 0;
    double before = 0;

    if (gbs_team_size() == 1 || chunks == 0 || chunks % crew->size != 0) {
        gbs_parallel_shares(count, chunks, run, context);
        return;
    }

    slicing job = {{run, context, count, chunks}, crew};
    for (size_t worker = 0; worker < crew->size; worker++)
        total += 1 + crew->leads[worker];
    for (size_t worker = 0; worker < crew->size; worker++) {
        before += 1 + crew->leads[worker];
        job.starts[worker + 1] = (size_t)lround((double)count * before / total);
    }
    gbs_parallel_for(chunks, run_slice, &job);
    learn_leads(crew);
}

typedef struct chunk_job {
    gbs_chunked_work work;
    size_t first_chunk;
} chunk_job;

static void run_chunk(void *context, size_t task, size_t worker)
{
    const chunk_job *at = context;
    const gbs_chunked_work *work = &at->work;
    const size_t first = (at->first_chunk + task) * work->size;

    work->run(work->context, (gbs_range){first, gbs_min(work->size, work->count - first)}, worker);
}

static void run_chunks_of(void *context, gbs_range chunks)
{
    chunk_job *at = context;

    at->first_chunk = chunks.first;
    gbs_parallel_for(chunks.count, run_chunk, at);
}

gbs_status gbs_run_chunks(const gbs_context *ctx, gbs_chunked_work work)
{
    chunk_job at = {work};

    return gbs_run_paced(ctx,
                         (gbs_long_work){run_chunks_of, &at, gbs_div_ceil(work.count, work.size),
                                         work.task, work.unit, work.size,
                                         work.before + work.count + work.after, work.before});
}
