/* Sequence weights, from the comparison of every pair of rows in an alignment. */
#include <math.h>

#include "base/run/parallel.h"
#include "data/source/weights.h"
#include "kernels/kernels.h"

enum {
    TASK_ROWS = 64, /* sequences that stay in the first cache while all others pass by */
    UNKNOWN_LETTER = 255
};

typedef struct comparison {
    const uint8_t *letters; /* rows x stride, padded with zeros, which agree */
    size_t rows, stride;
    size_t min_equal; /* padding included */
    uint32_t *alike;  /* for each worker, a count for each row */
    size_t first_task;
} comparison;

static void compare_block(void *context, size_t task, size_t worker)
{
    const comparison *job = context;
    const gbs_kernels *cpu = gbs_cpu();
    const size_t first = (job->first_task + task) * TASK_ROWS;
    uint32_t *alike = job->alike + worker * job->rows;

    for (size_t other = first + 1; other < job->rows; other++) {
        for (size_t row = first; row < gbs_min(first + TASK_ROWS, other); row++) {
            if (cpu->count_equal(job->letters + row * job->stride,
                                 job->letters + other * job->stride,
                                 job->stride) >= job->min_equal) {
                alike[row]++;
                alike[other]++;
            }
        }
    }
}

static void compare_blocks(void *context, gbs_range tasks)
{
    comparison *job = context;

    job->first_task = tasks.first;
    gbs_parallel_for(tasks.count, compare_block, job);
}

static gbs_status weigh(gbs_arena *arena, const gbs_table *table, const gbs_context *ctx,
                        const gbs_data_config *config, double *weights)
{
    const size_t stride = gbs_words(table->columns) * GBS_PANEL;
    const size_t workers = gbs_thread_count(ctx);
    const double needed = ceil(config->identity * (double)table->columns - 1e-9);
    uint8_t *letters = gbs_arena_alloc(arena, table->rows, stride);
    comparison job = {letters, table->rows, stride, (size_t)needed + stride - table->columns,
                      gbs_arena_alloc(arena, gbs_times(workers, table->rows), sizeof *job.alike)};

    GBS_TRY(gbs_arena_status(arena));
    for (size_t row = 0; row < table->rows; row++) {
        for (size_t column = 0; column < table->columns; column++) {
            const double letter = gbs_table_stored(table, row * table->columns + column);

            letters[row * stride + column] = isnan(letter) ? UNKNOWN_LETTER : (uint8_t)letter;
        }
    }

    GBS_TRY(gbs_run_paced(ctx, (gbs_long_work){compare_blocks, &job,
                                               gbs_div_ceil(table->rows, TASK_ROWS), "weighting",
                                               "sequences", TASK_ROWS, table->rows}));

    for (size_t row = 0; row < table->rows; row++) {
        size_t alike = 1;

        for (size_t worker = 0; worker < workers; worker++)
            alike += job.alike[worker * table->rows + row];
        weights[row] = 1 / (double)alike;
    }
    return GBS_OK;
}

gbs_status gbs_sequence_weights(const gbs_table *table, const gbs_context *ctx,
                                const gbs_data_config *config, double *weights)
{
    gbs_arena arena = {0};
    const gbs_status status = weigh(&arena, table, ctx, config, weights);

    gbs_arena_release(&arena);
    return status;
}
