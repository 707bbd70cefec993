/* Rows of data. The host packs them, and the device keeps those that are the same at each visit, if
 * all would fit. Any others are sent batch by batch. */
#include "device/gpu/operations.h"

#define MAX_KEPT_SHARE 0.5 /* of the device's memory */

void gbs_gpu_keep_rows(gbs_device *device, const gbs_source *source, const gbs_batch *batch)
{
    gbs_gpu *gpu = (gbs_gpu *)device;
    size_t bytes = 0;

    for (size_t group = 0; gbs_next_in(batch->graph->visible, &group); group++)
        bytes += batch->groups[group].values.stride * source->table->rows;
    if (gpu->kept.table != NULL || gpu->used > 0 || source->missing > 0 || source->has_greys ||
        (double)bytes > MAX_KEPT_SHARE * (double)gpu->queue.capacity)
        return;

    bool *has_row = gbs_allocate(source->table->rows, sizeof *has_row);

    if (has_row != NULL)
        gpu->kept = (gbs_kept_rows){source->table, bytes, has_row};
}

typedef struct loading {
    gbs_batch batch;
    const gbs_source *source;
    const uint32_t *rows;
    int binarize;
    gbs_rng_key rng;
    uint64_t *keys;
} loading;

static void load_slice(void *context, gbs_range rows, size_t worker)
{
    const loading *job = context;
    gbs_batch slice;

    (void)worker;
    gbs_batch_slice(&slice, &job->batch, rows);
    gbs_batch_load(&slice, job->source, job->rows + rows.first, job->binarize, job->rng,
                   job->keys != NULL ? job->keys + rows.first : NULL);
}

/* The kept rows of one group follow those of the one before. */
static void move_kept(const gbs_batch *batch, gpu_at numbers, bool keeps)
{
    gbs_gpu *gpu = gbs_gpu_of(batch);
    gpu_at at = gbs_gpu_kept_rows(gpu);

    for (size_t group = 0; gbs_next_in(batch->graph->visible, &group); group++) {
        const gpu_rows values = gbs_gpu_new_rows(gpu, batch->groups[group].values);
        const gpu_rows kept = {at, values.stride};

        GPU_RUN(gpu, move_rows, values.rows * values.stride / sizeof(uint32_t),
                keeps ? kept : values, keeps ? values : kept, keeps ? numbers : 0,
                keeps ? 0 : numbers, 0, values.rows);
        at += values.stride * gpu->kept.table->rows;
    }
}

void gbs_gpu_load_rows(const gbs_batch *batch, const gbs_source *source, const uint32_t *rows,
                       int binarize, gbs_rng_key rng, uint64_t *keys)
{
    gbs_gpu *gpu = gbs_gpu_of(batch);
    const bool is_kept = gpu->kept.table == source->table && keys == NULL;
    const gpu_at numbers =
        gbs_gpu_lend(gpu, GBS_NUMBERS, is_kept ? rows : NULL, batch->rows * sizeof *rows);
    const bool keeps = is_kept && gpu->kept.bytes > 0;
    loading job = {*batch, source, rows, binarize, rng};
    bool has_all = keeps;

    for (size_t row = 0; has_all && row < batch->rows; row++)
        has_all = gpu->kept.has_row[rows[row]];
    if (has_all) {
        move_kept(batch, numbers, false);
        return;
    }

    job.batch.device = NULL;
    job.keys = keys;
    gbs_for_slices(batch->graph, batch->rows, 1, load_slice, &job);
    for (size_t group = 0; gbs_next_in(batch->graph->visible, &group); group++) {
        gbs_store(batch, batch->groups[group].values);
        if (batch->clamps)
            gbs_store(batch, batch->groups[group].clamped);
    }
    if (keeps)
        move_kept(batch, numbers, true);
    for (size_t row = 0; keeps && row < batch->rows; row++)
        gpu->kept.has_row[rows[row]] = true;
}
