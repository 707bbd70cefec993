/* Holding out, shuffling and batching. */
#include "train/lesson.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "data/label.h"
#include "data/weights.h"
#include "formats/mapping.h"
#include "train/defaults.h"

#define NO_EPOCH UINT64_MAX

/* Large data is shuffled by blocks, so that an epoch reads each part of a file once. The sizes are
 * in cells, whatever their type, and are part of "same seed, same bytes". */
enum {
    LEAST_BLOCKED_CELLS = 1 << 27, /* four windows */
    BLOCK_CELLS = 1 << 17,         /* in bytes, as much as Linux reads ahead by default */
    WINDOW_BLOCKS = 256            /* so a window takes 32 MiB as bytes, and 256 MiB as doubles */
};

gbs_rows gbs_rows_thin(gbs_pool *pool, const gbs_rows *rows, size_t most)
{
    gbs_rows some = *rows;

    some.count = gbs_min(rows->count, most);
    some.numbers = gbs_pool_take(pool, some.count, sizeof *some.numbers);
    for (size_t i = 0; i < some.count && !pool->failed; i++)
        some.numbers[i] = rows->numbers[gbs_share(rows->count, some.count, i).first];
    return some;
}

static gbs_status all_rows(gbs_pool *pool, const gbs_source *source, const gbs_windows *windows,
                           gbs_rows *rows)
{
    const size_t count = windows != NULL ? windows->count : source->table->rows;

    *rows = (gbs_rows){source, gbs_pool_take(pool, count, sizeof *rows->numbers), count,
                       .windows = windows};
    GBS_TRY(gbs_pool_status(pool));
    for (size_t row = 0; row < count; row++)
        rows->numbers[row] = (uint32_t)row;
    return GBS_OK;
}

static gbs_status list_unlabelled(gbs_lesson *lesson)
{
    const gbs_rows *all = &lesson->train;
    gbs_rows *rows = &lesson->unlabelled;

    rows->numbers = gbs_pool_take(&lesson->pool, all->count, sizeof *rows->numbers);
    lesson->mixed = gbs_pool_take(&lesson->pool, all->count, 2 * sizeof *lesson->mixed);
    GBS_TRY(gbs_pool_status(&lesson->pool));
    for (size_t i = 0; i < all->count; i++)
        if (isnan(lesson->source.classes[all->numbers[i]]))
            rows->numbers[rows->count++] = all->numbers[i];
    return GBS_OK;
}

static void drop_unlabelled(gbs_rows *rows)
{
    size_t kept = 0;

    for (size_t i = 0; i < rows->count; i++)
        if (!isnan(rows->source->classes[rows->numbers[i]]))
            rows->numbers[kept++] = rows->numbers[i];
    rows->count = kept;
}

gbs_rows gbs_rows_labelled(gbs_pool *pool, const gbs_rows *rows)
{
    gbs_rows some = gbs_rows_thin(pool, rows, rows->count);

    if (!pool->failed)
        drop_unlabelled(&some);
    return some;
}

static gbs_status keep_labelled(gbs_rows *rows)
{
    drop_unlabelled(rows);
    if (rows->count > 0)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: none of the rows to use has a label; give --label or --labels, and "
                    "--valid-labels for the rows of --valid",
                    rows->source->table->origin);
}

/* Rows of weight zero are left out altogether. */
static gbs_status weigh_rows(gbs_lesson *lesson, const gbs_options *options)
{
    gbs_rows *train = &lesson->train;
    double *weights = NULL;
    size_t kept = 0;

    GBS_TRY(gbs_row_weights(&lesson->pool, lesson->source.table, options, &weights));
    train->weights = weights;
    for (size_t i = 0; i < train->count; i++) {
        lesson->total_weight += gbs_row_weight(train, i);
        if (gbs_row_weight(train, i) > 0)
            train->numbers[kept++] = train->numbers[i];
    }
    train->count = kept;
    return GBS_OK;
}

static bool names_valid(const gbs_options *options)
{
    return options->valid.name != NULL || options->valid.table != NULL;
}

static gbs_status read_valid(gbs_lesson *lesson, gbs_options *options, const gbs_table **table)
{
    gbs_options reading = *options;

    if (options->valid_fraction > 0)
        return GBS_FAIL(GBS_ERROR_USAGE, "--valid and --valid-fraction both choose the held-out "
                                         "rows; give one of them");
    options->valid_fraction = 0;
    if (lesson->data->corpus != NULL)
        reading.format = GBS_FORMAT_TEXT;
    return gbs_option_table_open(&options->valid, &reading, table, &lesson->valid_table);
}

static gbs_status open_valid(gbs_lesson *lesson, gbs_options *options)
{
    const gbs_table *table = NULL;
    gbs_options labelling = *options;

    labelling.labels = options->valid_labels;
    if (gbs_has_labels_file(&labelling))
        labelling.label = NULL;
    GBS_TRY(read_valid(lesson, options, &table));
    GBS_TRY(gbs_source_open(&lesson->valid_source, lesson->source.schema, table, &labelling));
    GBS_TRY(all_rows(&lesson->pool, &lesson->valid_source, NULL, &lesson->valid));
    return lesson->valid_source.classes != NULL ? keep_labelled(&lesson->valid) : GBS_OK;
}

static void hold_out(gbs_lesson *lesson, gbs_options *options)
{
    gbs_rows *train = &lesson->train;

    if (options->valid_fraction == 0)
        return;

    const size_t wanted = (size_t)round(options->valid_fraction * (double)train->count);
    lesson->valid = *train;
    lesson->valid.count = gbs_min(gbs_max(wanted, 1), train->count - 1);

    /* Windows overlap, so those held out are the last, and not a scattering. */
    if (train->windows != NULL) {
        lesson->valid.numbers += train->count - lesson->valid.count;
    } else {
        gbs_shuffle(train->numbers, train->count,
                    &(gbs_draws){(uint64_t)options->seed, GBS_FOR_HOLDING_OUT});
        train->numbers += lesson->valid.count;
    }
    train->count -= lesson->valid.count;
}

/* Kish's (1965) effective size, which does not depend on the scale of the weights. */
static void count_rows(gbs_lesson *lesson)
{
    const gbs_rows *train = &lesson->train;
    double squares = 0;

    for (size_t i = 0; i < train->count; i++)
        lesson->mean_weight += gbs_row_weight(train, i) / (double)train->count;
    for (size_t i = 0; i < train->count; i++)
        squares += pow(gbs_row_weight(train, i) / lesson->mean_weight, 2);
    lesson->effective_rows = (double)train->count * (double)train->count / squares;
    if (train->weights == NULL) {
        lesson->mean_weight = 1;
        lesson->effective_rows = (double)train->count;
    }
}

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

static gbs_status make_blocks(gbs_lesson *lesson)
{
    const gbs_table *data = lesson->data;

    if (gbs_times(data->rows, data->columns) < LEAST_BLOCKED_CELLS)
        return GBS_OK;
    lesson->block_count = gbs_pieces(lesson->train.count, gbs_pieces(BLOCK_CELLS, data->columns));
    lesson->blocks = gbs_pool_take(&lesson->pool, lesson->block_count, sizeof *lesson->blocks);
    GBS_TRY(gbs_pool_status(&lesson->pool));
    return restore_order(&lesson->train, data->rows);
}

static gbs_status make_batches(gbs_lesson *lesson, const gbs_options *options)
{
    count_rows(lesson);
    lesson->batches = gbs_pieces(lesson->train.count, (size_t)options->batch_size);
    lesson->order = gbs_pool_take(&lesson->pool, lesson->train.count, sizeof *lesson->order);
    lesson->epoch = NO_EPOCH;
    return gbs_pool_status(&lesson->pool);
}

gbs_status gbs_lesson_open(gbs_lesson *lesson, gbs_schema *schema, const gbs_table *data,
                           gbs_lesson_plan plan, gbs_options *options)
{
    lesson->data = data;
    GBS_TRY(schema->count > 0 ? gbs_source_open(&lesson->source, schema, data, options)
                              : gbs_source_open_new(&lesson->source, schema, data, options));
    if (gbs_input_groups(schema) == 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: every column is set aside, the first as \"%s\"; give one a kind with "
                        "--column NAME=KIND%s",
                        data->origin, schema->columns[0].note,
                        data->columns == 1 && gbs_table_holds_text(data, 0)
                            ? ", or for sentences add --model words"
                            : "");

    GBS_TRY(all_rows(&lesson->pool, &lesson->source, NULL, &lesson->train));
    GBS_TRY(weigh_rows(lesson, options));
    if (plan.mixes && lesson->source.classes != NULL)
        GBS_TRY(list_unlabelled(lesson));
    if (plan.labelled_only && lesson->source.classes != NULL)
        GBS_TRY(keep_labelled(&lesson->train));

    if (names_valid(options)) {
        GBS_TRY(open_valid(lesson, options));
    } else {
        options->valid_fraction =
            gbs_number_or(options->valid_fraction,
                          plan.holds_out ? gbs_default_valid_fraction(&lesson->train, options) : 0);
        hold_out(lesson, options);
    }
    GBS_TRY(make_blocks(lesson));
    return make_batches(lesson, options);
}

gbs_status gbs_lesson_open_text(gbs_lesson *lesson, gbs_vocabulary *vocabulary,
                                const gbs_table *data, gbs_options *options)
{
    const size_t width = (size_t)options->window;
    const gbs_table *valid = NULL;

    lesson->data = data;
    GBS_TRY(gbs_vocabulary_build(vocabulary, data, options));
    GBS_TRY(gbs_windows_open(&lesson->windows, vocabulary, data, width));
    GBS_TRY(all_rows(&lesson->pool, NULL, &lesson->windows, &lesson->train));

    if (names_valid(options)) {
        GBS_TRY(read_valid(lesson, options, &valid));
        GBS_TRY(gbs_windows_open(&lesson->valid_windows, vocabulary, valid, width));
        GBS_TRY(all_rows(&lesson->pool, NULL, &lesson->valid_windows, &lesson->valid));
    } else {
        options->valid_fraction = gbs_number_or(
            options->valid_fraction, gbs_default_valid_fraction(&lesson->train, options));
        hold_out(lesson, options);
    }
    return make_batches(lesson, options);
}

static void put_holes_last(const gbs_source *source, uint32_t *rows, size_t count)
{
    for (size_t i = 0, complete = 0; i < count; i++) {
        const uint32_t row = rows[i];

        if (!gbs_row_has_holes(source, row)) {
            rows[i] = rows[complete];
            rows[complete++] = row;
        }
    }
}

static gbs_rows mix(const gbs_lesson *lesson, gbs_rows rows, gbs_draws draws)
{
    const gbs_rows *others = &lesson->unlabelled;

    for (size_t i = 0; i < rows.count; i++) {
        lesson->mixed[2 * i] = rows.numbers[i];
        lesson->mixed[2 * i + 1] =
            others->numbers[(size_t)(gbs_row_uniform(draws, i, 0) * (double)others->count)];
    }
    rows.numbers = lesson->mixed;
    rows.count *= 2;
    return rows;
}

/* The blocks are cut into WINDOW_BLOCKS stretches, and each window takes one at random from every
 * stretch. So it has the whole table's share of each class, even if the rows are sorted by class.
 */
static void deal_blocks(const gbs_lesson *lesson, size_t windows, gbs_draws draws)
{
    for (size_t block = 0; block < lesson->block_count; block++)
        lesson->blocks[block] = (uint32_t)block;
    for (size_t first = 0; first < lesson->block_count; first += windows, draws.row++)
        gbs_shuffle(lesson->blocks + first, gbs_min(windows, lesson->block_count - first), &draws);
}

static void shuffle_by_blocks(const gbs_lesson *lesson, gbs_draws draws)
{
    const size_t windows = gbs_pieces(lesson->block_count, WINDOW_BLOCKS);
    uint32_t *window = lesson->order;

    deal_blocks(lesson, windows, draws);
    draws.group++;
    for (draws.row = 0; draws.row < windows; draws.row++) {
        size_t count = 0;

        for (size_t at = draws.row; at < lesson->block_count; at += windows) {
            const gbs_range block =
                gbs_share(lesson->train.count, lesson->block_count, lesson->blocks[at]);

            memcpy(window + count, lesson->train.numbers + block.first,
                   block.count * sizeof *window);
            count += block.count;
        }
        gbs_shuffle(window, count, &draws);
        window += count;
    }
}

static void shuffle(const gbs_lesson *lesson, gbs_draws draws)
{
    if (lesson->blocks != NULL) {
        shuffle_by_blocks(lesson, draws);
        return;
    }
    memcpy(lesson->order, lesson->train.numbers, lesson->train.count * sizeof *lesson->order);
    gbs_shuffle(lesson->order, lesson->train.count, &draws);
}

gbs_rows gbs_lesson_batch(gbs_lesson *lesson, uint64_t update, const gbs_options *options)
{
    const uint64_t epoch = update / lesson->batches;
    const gbs_range part =
        gbs_share(lesson->train.count, lesson->batches, update % lesson->batches);
    const gbs_rows rows = {&lesson->source, lesson->order + part.first, part.count,
                           lesson->train.weights, lesson->train.windows};

    if (epoch != lesson->epoch) {
        shuffle(lesson, (gbs_draws){(uint64_t)options->seed, GBS_FOR_SHUFFLING, .tick = epoch});
        lesson->epoch = epoch;
    }
    if (lesson->unlabelled.count > 0)
        return mix(lesson, rows,
                   (gbs_draws){(uint64_t)options->seed, GBS_FOR_SHUFFLING, .tick = update});
    if (lesson->source.holes > 0)
        put_holes_last(&lesson->source, rows.numbers, rows.count);
    return rows;
}

static void add_run(void *sum, const void *bytes, size_t size)
{
    *(uLong *)sum = crc32_z(*(uLong *)sum, bytes, size);
}

static uLong add_table(uLong sum, const gbs_table *table)
{
    gbs_each_narrow_run(table, add_run, &sum);
    if (table->row_start != NULL) {
        sum = crc32_z(sum, (const Bytef *)table->row_start, table->rows * sizeof(size_t));
        sum = crc32_z(sum, (const Bytef *)table->entry_column,
                      table->row_start[table->rows] * sizeof(uint32_t));
    }
    for (size_t column = 0; table->labels != NULL && column < table->columns; column++) {
        const gbs_labels *labels = &table->labels[column];

        for (size_t i = 0; i < labels->count; i++)
            sum = crc32_z(sum, (const Bytef *)labels->texts[i], strlen(labels->texts[i]) + 1);
    }
    return crc32_z(sum, (const Bytef *)&table->divisor, sizeof table->divisor);
}

static uLong add_rows(uLong sum, const gbs_source *source, const gbs_windows *windows)
{
    if (windows->stream != NULL)
        return crc32_z(sum, (const Bytef *)windows->stream, windows->count * sizeof(uint32_t));
    if (source->classes != NULL)
        sum = crc32_z(sum, (const Bytef *)source->classes, source->table->rows * sizeof(float));
    return source->table != NULL ? add_table(sum, source->table) : sum;
}

uint32_t gbs_lesson_fingerprint(const gbs_lesson *lesson)
{
    uLong sum = add_rows(0, &lesson->source, &lesson->windows);

    if (lesson->train.weights != NULL)
        sum =
            crc32_z(sum, (const Bytef *)lesson->train.weights, lesson->data->rows * sizeof(double));
    return (uint32_t)add_rows(sum, &lesson->valid_source, &lesson->valid_windows);
}

void gbs_lesson_release(gbs_lesson *lesson)
{
    gbs_source_release(&lesson->source);
    gbs_source_release(&lesson->valid_source);
    gbs_windows_release(&lesson->windows);
    gbs_windows_release(&lesson->valid_windows);
    gbs_table_destroy(lesson->valid_table);
    gbs_pool_release(&lesson->pool);
}
