/* The order of a dataset's rows in each epoch, and the batches that it is cut into. */
#include <stdlib.h>
#include <string.h>

#include "train/dataset/dataset.h"

#define NO_EPOCH UINT64_MAX

/* Large data is shuffled by blocks, so that an epoch reads each part of a file once. The sizes are
 * in cells, whatever their type, and are part of "same seed, same bytes". */
enum {
    MIN_BLOCKED_CELLS = 1 << 27, /* four windows */
    BLOCK_CELLS = 1 << 17,       /* in bytes, as much as Linux reads ahead by default */
    WINDOW_BLOCKS = 256          /* so a window takes 32 MiB as bytes, and 256 MiB as doubles */
};

/* Puts the training rows back in the table's order, which holding out has upset. */
static gbs_status restore_order(gbs_rows *train, size_t rows)
{
    bool *trains = gbs_allocate(rows, sizeof *trains);

    if (trains == NULL)
        return GBS_ERROR_MEMORY;
    for (size_t i = 0; i < train->count; i++)
        trains[train->numbers[i]] = true;
    for (size_t row = 0, i = 0; row < rows; row++)
        if (trains[row])
            train->numbers[i++] = (uint32_t)row;
    free(trains);
    return GBS_OK;
}

static gbs_status make_blocks(gbs_dataset *dataset)
{
    const gbs_table *data = dataset->data;

    if (gbs_times(data->rows, data->columns) < MIN_BLOCKED_CELLS)
        return GBS_OK;
    dataset->block_count =
        gbs_div_ceil(dataset->train.count, gbs_div_ceil(BLOCK_CELLS, data->columns));
    dataset->blocks =
        gbs_arena_alloc(&dataset->arena, dataset->block_count, sizeof *dataset->blocks);
    GBS_TRY(gbs_arena_status(&dataset->arena));
    return restore_order(&dataset->train, data->rows);
}

gbs_status gbs_dataset_make_batches(gbs_dataset *dataset, const gbs_train_config *config)
{
    if (dataset->source.table != NULL)
        GBS_TRY(make_blocks(dataset));
    dataset->batches = gbs_div_ceil(dataset->train.count, (size_t)config->batch_size);
    dataset->order = gbs_arena_alloc(&dataset->arena, dataset->train.count, sizeof *dataset->order);
    dataset->epoch = NO_EPOCH;
    return gbs_arena_status(&dataset->arena);
}

static void put_missing_last(const gbs_source *source, uint32_t *rows, size_t count)
{
    for (size_t i = 0, complete = 0; i < count; i++) {
        const uint32_t row = rows[i];

        if (!gbs_row_has_missing(source, row)) {
            rows[i] = rows[complete];
            rows[complete++] = row;
        }
    }
}

static gbs_rows mix(const gbs_dataset *dataset, gbs_rows rows, gbs_rng_key rng)
{
    const gbs_rows *others = &dataset->unlabelled;

    for (size_t i = 0; i < rows.count; i++) {
        dataset->mixed[2 * i] = rows.numbers[i];
        dataset->mixed[2 * i + 1] =
            others->numbers[(size_t)(gbs_row_uniform(rng, i, 0) * (double)others->count)];
    }
    rows.numbers = dataset->mixed;
    rows.count *= 2;
    return rows;
}

/* The blocks are cut into WINDOW_BLOCKS stretches, and each window takes one at random from every
 * stretch. So it has the whole table's share of each class, even if the rows are sorted by class.
 */
static void deal_blocks(const gbs_dataset *dataset, size_t windows, gbs_rng_key rng)
{
    for (size_t block = 0; block < dataset->block_count; block++)
        dataset->blocks[block] = (uint32_t)block;
    for (size_t first = 0; first < dataset->block_count; first += windows, rng.row++)
        gbs_shuffle(dataset->blocks + first, gbs_min(windows, dataset->block_count - first), &rng);
}

static void shuffle_by_blocks(const gbs_dataset *dataset, gbs_rng_key rng)
{
    const size_t windows = gbs_div_ceil(dataset->block_count, WINDOW_BLOCKS);
    uint32_t *window = dataset->order;

    deal_blocks(dataset, windows, rng);
    rng.group++;
    for (rng.row = 0; rng.row < windows; rng.row++) {
        size_t count = 0;

        for (size_t at = rng.row; at < dataset->block_count; at += windows) {
            const gbs_range block =
                gbs_share(dataset->train.count, dataset->block_count, dataset->blocks[at]);

            memcpy(window + count, dataset->train.numbers + block.first,
                   block.count * sizeof *window);
            count += block.count;
        }
        gbs_shuffle(window, count, &rng);
        window += count;
    }
}

static void shuffle(const gbs_dataset *dataset, gbs_rng_key rng)
{
    if (dataset->blocks != NULL) {
        shuffle_by_blocks(dataset, rng);
        return;
    }
    memcpy(dataset->order, dataset->train.numbers, dataset->train.count * sizeof *dataset->order);
    gbs_shuffle(dataset->order, dataset->train.count, &rng);
}

gbs_rows gbs_dataset_batch(gbs_dataset *dataset, uint64_t update, const gbs_context *ctx)
{
    const uint64_t epoch = update / dataset->batches;
    const gbs_range part =
        gbs_share(dataset->train.count, dataset->batches, update % dataset->batches);
    const gbs_rows rows = {
        &dataset->source,       dataset->order + part.first, part.count,
        dataset->train.weights, dataset->train.windows,      dataset->train.entries};

    if (epoch != dataset->epoch) {
        shuffle(dataset, (gbs_rng_key){(uint64_t)ctx->seed, GBS_FOR_SHUFFLING, .tick = epoch});
        dataset->epoch = epoch;
    }
    if (dataset->unlabelled.count > 0)
        return mix(dataset, rows,
                   (gbs_rng_key){(uint64_t)ctx->seed, GBS_FOR_SHUFFLING, .tick = update});
    if (dataset->source.missing > 0)
        put_missing_last(&dataset->source, rows.numbers, rows.count);
    return rows;
}
