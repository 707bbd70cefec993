/* How a call runs, whatever its job. Of all this, only the seed and the ranks change a result. */
#ifndef GBS_BASE_RUN_CONTEXT_H
#define GBS_BASE_RUN_CONTEXT_H

#include "base/memory.h"

/* A number that was left to the library. Settings that may be automatic are never negative. */
#define GBS_AUTO (-1)

static inline size_t gbs_count_or(int64_t option, size_t automatic)
{
    return option != GBS_AUTO ? (size_t)option : automatic;
}

static inline double gbs_number_or(double option, double automatic)
{
    return option != GBS_AUTO ? option : automatic;
}

typedef struct gbs_context {
    int64_t seed;
    int64_t threads; /* or GBS_AUTO */
    bool force;      /* an output may replace a file */

    const char *device_name;   /* as the user gave it */
    struct gbs_device *device; /* once that is open (device/device.h); NULL is the CPU */

    gbs_progress_fn progress;
    void *progress_user;
    gbs_notice_fn notice;
    void *notice_user;

    const gbs_energy *energy; /* the caller's own, or NULL */

    /* The processes that share the work. `reduce` is NULL where this one is alone. */
    size_t rank, ranks;
    gbs_reduce_fn reduce;
    void *reduce_user;
} gbs_context;

/* For work that each rank does whole, by itself. */
static inline gbs_context gbs_alone(gbs_context ctx)
{
    ctx.rank = 0;
    ctx.ranks = 1;
    ctx.reduce = NULL;
    return ctx;
}

/* For work that has nothing to tell the user. */
static inline gbs_context gbs_quiet(gbs_context ctx)
{
    ctx.notice = NULL;
    return ctx;
}

enum {
    GBS_MAX_ALIKE_WARNINGS = 3 /* one slip can spoil every column, and a few show the cause */
};

/* Each passes a sentence to the caller's notice callback. */
void gbs_notice(const gbs_context *ctx, const char *format, ...) GBS_PRINTF(2);
void gbs_warn(const gbs_context *ctx, const char *format, ...) GBS_PRINTF(2);

/* Tells the caller's progress callback, and fails with GBS_CANCELLED if it asks to stop. */
gbs_status gbs_progress(const gbs_context *ctx, const char *task, const char *unit, uint64_t done,
                        uint64_t total);

#endif
