/* Holding out, shuffling and batching. */
#include "train/lesson.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#include "data/weights.h"
#include "train/defaults.h"

#define NO_EPOCH UINT64_MAX

gbs_rows gbs_rows_thin(gbs_pool *pool, const gbs_rows *rows, size_t most)
{
    gbs_rows some = *rows;

    some.count = gbs_min(rows->count, most);
    some.numbers = gbs_pool_take(pool, some.count, sizeof *some.numbers);
    for (size_t i = 0; i < some.count && !pool->failed; i++)
        some.numbers[i] = rows->numbers[gbs_share(rows->count, some.count, i).first];
    return some;
}

static gbs_status all_rows(gbs_pool *pool, const gbs_source *source, gbs_rows *rows)
{
    *rows = (gbs_rows){source, gbs_pool_take(pool, source->table->rows, sizeof *rows->numbers),
                       source->table->rows};
    GBS_TRY(gbs_pool_status(pool));
    for (size_t row = 0; row < rows->count; row++)
        rows->numbers[row] = (uint32_t)row;
    return GBS_OK;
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

static gbs_status open_valid(gbs_lesson *lesson, gbs_options *options)
{
    const gbs_table *table = NULL;

    if (options->valid_fraction > 0)
        return GBS_FAIL(GBS_ERROR_USAGE, "--valid and --valid-fraction both choose the held-out "
                                         "rows; give one of them");
    options->valid_fraction = 0;
    GBS_TRY(gbs_option_table_open(&options->valid, options, &table, &lesson->valid_table));
    GBS_TRY(gbs_source_open(&lesson->valid_source, lesson->source.schema, table, options));
    return all_rows(&lesson->pool, &lesson->valid_source, &lesson->valid);
}

static void hold_out(gbs_lesson *lesson, gbs_options *options)
{
    gbs_rows *train = &lesson->train;

    if (options->valid_fraction == GBS_AUTO)
        options->valid_fraction = gbs_default_valid_fraction(train->count, options);
    if (options->valid_fraction == 0)
        return;

    const size_t wanted = (size_t)round(options->valid_fraction * (double)train->count);
    gbs_shuffle(train->numbers, train->count,
                &(gbs_draws){(uint64_t)options->seed, GBS_FOR_HOLDING_OUT});
    lesson->valid = *train;
    lesson->valid.count = gbs_min(gbs_max(wanted, 1), train->count - 1);
    train->numbers += lesson->valid.count;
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

gbs_status gbs_lesson_open(gbs_lesson *lesson, gbs_schema *schema, const gbs_table *data,
                           gbs_options *options)
{
    GBS_TRY(schema->count > 0 ? gbs_source_open(&lesson->source, schema, data, options)
                              : gbs_source_open_new(&lesson->source, schema, data, options));
    if (schema->unit_count == 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: every column is set aside, the first as \"%s\"; give one a kind with "
                        "--column NAME=KIND",
                        data->origin, schema->columns[0].note);

    GBS_TRY(all_rows(&lesson->pool, &lesson->source, &lesson->train));
    GBS_TRY(weigh_rows(lesson, options));
    if (options->valid.name != NULL || options->valid.table != NULL)
        GBS_TRY(open_valid(lesson, options));
    else
        hold_out(lesson, options);
    count_rows(lesson);

    lesson->batches = gbs_pieces(lesson->train.count, (size_t)options->batch_size);
    lesson->order = gbs_pool_take(&lesson->pool, lesson->train.count, sizeof *lesson->order);
    lesson->epoch = NO_EPOCH;
    return gbs_pool_status(&lesson->pool);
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

gbs_rows gbs_lesson_batch(gbs_lesson *lesson, uint64_t update, const gbs_options *options)
{
    const uint64_t epoch = update / lesson->batches;
    const gbs_range part =
        gbs_share(lesson->train.count, lesson->batches, update % lesson->batches);
    const gbs_rows rows = {&lesson->source, lesson->order + part.first, part.count,
                           lesson->train.weights};

    if (epoch != lesson->epoch) {
        memcpy(lesson->order, lesson->train.numbers, lesson->train.count * sizeof *lesson->order);
        gbs_shuffle(lesson->order, lesson->train.count,
                    &(gbs_draws){(uint64_t)options->seed, GBS_FOR_SHUFFLING, .tick = epoch});
        lesson->epoch = epoch;
    }
    if (lesson->source.holes > 0)
        put_holes_last(&lesson->source, rows.numbers, rows.count);
    return rows;
}

static uLong add_table(uLong sum, const gbs_table *table)
{
    const bool sparse = table->row_start != NULL;
    const size_t cells = sparse ? table->row_start[table->rows] : table->rows * table->columns;

    sum = crc32_z(sum, table->cells, cells * gbs_cell_size(table->type));
    if (sparse) {
        sum = crc32_z(sum, (const Bytef *)table->row_start, table->rows * sizeof(size_t));
        sum = crc32_z(sum, (const Bytef *)table->entry_column, cells * sizeof(uint32_t));
    }
    for (size_t column = 0; table->labels != NULL && column < table->columns; column++) {
        const gbs_labels *labels = &table->labels[column];

        for (size_t i = 0; i < labels->count; i++)
            sum = crc32_z(sum, (const Bytef *)labels->texts[i], strlen(labels->texts[i]) + 1);
    }
    return crc32_z(sum, (const Bytef *)&table->divisor, sizeof table->divisor);
}

uint32_t gbs_lesson_fingerprint(const gbs_lesson *lesson)
{
    const gbs_table *data = lesson->source.table;
    uLong sum = add_table(0, data);

    if (lesson->train.weights != NULL)
        sum = crc32_z(sum, (const Bytef *)lesson->train.weights, data->rows * sizeof(double));
    if (lesson->valid_source.table != NULL)
        sum = add_table(sum, lesson->valid_source.table);
    return (uint32_t)sum;
}

void gbs_lesson_release(gbs_lesson *lesson)
{
    gbs_source_release(&lesson->source);
    gbs_source_release(&lesson->valid_source);
    gbs_table_destroy(lesson->valid_table);
    gbs_pool_release(&lesson->pool);
}
