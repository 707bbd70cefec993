/* Chooses the rows that a run learns from, weighs them and holds some out. */
#include "train/dataset/dataset.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#include "data/source/label.h"
#include "data/source/weights.h"
#include "formats/table/mapping.h"
#include "formats/table_files.h"

gbs_rows gbs_rows_thin(gbs_arena *arena, const gbs_rows *rows, size_t most)
{
    gbs_rows some = *rows;

    some.count = gbs_min(rows->count, most);
    some.numbers = gbs_arena_alloc(arena, some.count, sizeof *some.numbers);
    for (size_t i = 0; i < some.count && !arena->failed; i++)
        some.numbers[i] = rows->numbers[gbs_share(rows->count, some.count, i).first];
    return some;
}

gbs_rows gbs_rows_draw(gbs_arena *arena, const gbs_rows *rows, size_t most)
{
    gbs_rows some = gbs_rows_thin(arena, rows, most);
    double total = 0;
    double before = 0;

    for (size_t at = 0; at < rows->count; at++)
        total += gbs_row_weight(rows, at);
    for (size_t i = 0, at = 0; i < some.count && !arena->failed; i++) {
        const double place = (double)i + gbs_row_uniform((gbs_rng_key){0, GBS_FOR_SHUFFLING}, i, 0);

        while (at + 1 < rows->count &&
               before + gbs_row_weight(rows, at) < place / (double)some.count * total)
            before += gbs_row_weight(rows, at++);
        some.numbers[i] = rows->numbers[at];
    }
    some.weights = NULL;
    return some;
}

static gbs_status all_rows(gbs_arena *arena, const gbs_source *source, const gbs_windows *windows,
                           gbs_rows *rows)
{
    const size_t count = windows != NULL ? windows->count : source->table->rows;

    *rows = (gbs_rows){source, gbs_arena_alloc(arena, count, sizeof *rows->numbers),
                       .windows = windows};
    GBS_TRY(gbs_arena_status(arena));
    for (size_t row = 0; row < count; row++)
        if (windows != NULL || source->is_total == NULL || !source->is_total[row])
            rows->numbers[rows->count++] = (uint32_t)row;
    return GBS_OK;
}

static gbs_status list_unlabelled(gbs_dataset *dataset)
{
    const gbs_rows *all = &dataset->train;
    gbs_rows *rows = &dataset->unlabelled;

    rows->numbers = gbs_arena_alloc(&dataset->arena, all->count, sizeof *rows->numbers);
    dataset->mixed = gbs_arena_alloc(&dataset->arena, all->count, 2 * sizeof *dataset->mixed);
    GBS_TRY(gbs_arena_status(&dataset->arena));
    for (size_t i = 0; i < all->count; i++)
        if (isnan(dataset->source.classes[all->numbers[i]]))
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

gbs_rows gbs_rows_labelled(gbs_arena *arena, const gbs_rows *rows)
{
    gbs_rows some = gbs_rows_thin(arena, rows, rows->count);

    if (!arena->failed)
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
static gbs_status weigh_rows(gbs_dataset *dataset, const gbs_context *ctx,
                             const gbs_data_config *reading)
{
    gbs_rows *train = &dataset->train;
    double *weights = NULL;
    size_t kept = 0;

    GBS_TRY(gbs_row_weights(&dataset->arena, dataset->source.given, dataset->source.is_total, ctx,
                            reading, &weights));
    train->weights = weights;
    for (size_t i = 0; i < train->count; i++) {

        dataset->total_weight += gbs_row_weight(train, i);
        if (gbs_row_weight(train, i) > 0)
            train->numbers[kept++] = train->numbers[i];
    }
    train->count = kept;
    return GBS_OK;
}

gbs_status gbs_dataset_read_valid(gbs_dataset *dataset, const gbs_schema *schema,
                                  const gbs_context *ctx, const gbs_data_config *reading,
                                  gbs_train_config *config, const gbs_table **table)
{
    gbs_read_config read = reading->read;

    if (config->valid_fraction > 0)
        return GBS_FAIL(GBS_ERROR_USAGE, "--valid and --valid-fraction both choose the held-out "
                                         "rows; give one of them");
    config->valid_fraction = 0;
    if (dataset->data->corpus != NULL)
        read.format = GBS_FORMAT_TEXT;
    if (config->valid.name != NULL)
        GBS_TRY(schema != NULL
                    ? gbs_schema_read_table(schema, config->valid.name, ctx, &read,
                                            &dataset->valid_table)
                    : gbs_read_table(config->valid.name, ctx, &read, &dataset->valid_table));
    *table = config->valid.name != NULL ? dataset->valid_table : config->valid.table;
    return GBS_OK;
}

static gbs_status open_valid(gbs_dataset *dataset, const gbs_context *ctx,
                             const gbs_data_config *reading, gbs_train_config *config)
{
    const gbs_table *table = NULL;
    gbs_data_config labelling = *reading;

    labelling.labels = config->valid_labels;
    if (gbs_has_labels_file(&labelling))
        labelling.label = NULL;
    GBS_TRY(gbs_dataset_read_valid(dataset, dataset->source.schema, ctx, reading, config, &table));
    if (dataset->source.classes != NULL)
        labelling = gbs_with_folder_labels(labelling, table);
    dataset->valid_source.seeks_totals = !dataset->source.schema->is_of_0_1;
    GBS_TRY(
        gbs_source_open(&dataset->valid_source, dataset->source.schema, table, ctx, &labelling));
    GBS_TRY(all_rows(&dataset->arena, &dataset->valid_source, NULL, &dataset->valid));
    return dataset->valid_source.classes != NULL ? keep_labelled(&dataset->valid) : GBS_OK;
}

enum {
    MIN_ROWS_TO_HOLD_OUT = 200,    /* a tenth of fewer says too little, and is missed in training */
    MIN_LABELS_TO_HOLD_OUT = 2000, /* each of fewer is worth more in training */
    MIN_TOKENS_TO_HOLD_OUT = 20000,
    MAX_HELD_OUT = 2000,
    HELD_OUT_STRETCH = 64,
    MIN_STRETCHES = 100
};

#define HELD_OUT_SHARE 0.1

static size_t min_to_hold_out(const gbs_rows *rows)
{
    if (rows->windows != NULL)
        return MIN_TOKENS_TO_HOLD_OUT;
    return rows->source != NULL && rows->source->classes != NULL ? MIN_LABELS_TO_HOLD_OUT
                                                                 : MIN_ROWS_TO_HOLD_OUT;
}

static double default_valid_fraction(const gbs_rows *rows, const gbs_train_config *config)
{
    const bool labelled = rows->source != NULL && rows->source->classes != NULL;

    if (config->monitor == GBS_MONITOR_NONE ||
        (labelled ? rows->source->labelled : rows->count) < min_to_hold_out(rows))
        return 0;
    return fmin(HELD_OUT_SHARE, MAX_HELD_OUT / (double)rows->count);
}

/* A row of a sequence is much like its neighbours, so those held out come in stretches. */
static void shuffle_stretches(const gbs_rows *rows, gbs_rng_key rng)
{
    const size_t length = gbs_max(1, gbs_min(HELD_OUT_STRETCH, rows->count / MIN_STRETCHES));

    for (size_t left = rows->count / length; left > 1; left--) {
        const size_t other = (size_t)(gbs_row_uniform(rng, left, 0) * (double)left);

        for (size_t i = 0; i < length; i++) {
            const uint32_t row = rows->numbers[other * length + i];

            rows->numbers[other * length + i] = rows->numbers[(left - 1) * length + i];
            rows->numbers[(left - 1) * length + i] = row;
        }
    }
}

static void hold_out(gbs_dataset *dataset, const gbs_context *ctx, gbs_train_config *config)
{
    gbs_rows *train = &dataset->train;

    if (config->valid_fraction == 0)
        return;

    const size_t wanted = (size_t)round(config->valid_fraction * (double)train->count);
    dataset->valid = *train;
    dataset->valid.count = gbs_min(gbs_max(wanted, 1), train->count - 1);

    /* Windows overlap, so those held out are the last, and not a scattering. */
    if (train->windows != NULL) {
        dataset->valid.numbers += train->count - dataset->valid.count;
    } else {
        const gbs_rng_key rng = {(uint64_t)ctx->seed, GBS_FOR_HOLDING_OUT};

        if (train->source != NULL && train->source->schema->context.history > 0)
            shuffle_stretches(train, rng);
        else
            gbs_shuffle(train->numbers, train->count, &rng);
        train->numbers += dataset->valid.count;
    }
    train->count -= dataset->valid.count;
}

/* Kish's (1965) effective size, which does not depend on the scale of the weights. */
static void count_rows(gbs_dataset *dataset)
{
    const gbs_rows *train = &dataset->train;
    double squares = 0;

    for (size_t i = 0; i < train->count; i++)
        dataset->mean_weight += gbs_row_weight(train, i) / (double)train->count;
    for (size_t i = 0; i < train->count; i++)
        squares += pow(gbs_row_weight(train, i) / dataset->mean_weight, 2);
    dataset->effective_rows = (double)train->count * (double)train->count / squares;
    if (train->weights == NULL) {
        dataset->mean_weight = 1;
        dataset->effective_rows = (double)train->count;
    }
}

/* Into batches, and into held-out rows where the user has given none. */
static gbs_status divide(gbs_dataset *dataset, const gbs_context *ctx, gbs_train_config *config,
                         bool has_valid)
{
    if (!has_valid) {
        config->valid_fraction =
            gbs_number_or(config->valid_fraction, default_valid_fraction(&dataset->train, config));
        hold_out(dataset, ctx, config);
    }
    count_rows(dataset);
    return gbs_dataset_make_batches(dataset, config);
}

gbs_status gbs_dataset_open(gbs_dataset *dataset, gbs_schema *schema, const gbs_table *data,
                            gbs_dataset_plan plan, const gbs_context *ctx,
                            const gbs_data_config *reading, gbs_train_config *config)
{
    dataset->data = data;
    GBS_TRY(schema->count > 0 ? gbs_source_open(&dataset->source, schema, data, ctx, reading)
                              : gbs_source_open_new(&dataset->source, schema, data, ctx, reading));
    if (gbs_input_groups(schema) == 0 && schema->context.given != NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "--given: no column is left to model; name fewer");
    if (gbs_input_groups(schema) == 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: every column is set aside, the first as \"%s\"; give one a kind with "
                        "--column NAME=KIND%s",
                        data->origin, schema->columns[0].note,
                        data->columns == 1 && gbs_table_holds_text(data, 0)
                            ? ", or for sentences add --model words"
                            : "");

    GBS_TRY(all_rows(&dataset->arena, &dataset->source, NULL, &dataset->train));
    GBS_TRY(weigh_rows(dataset, ctx, reading));
    if (plan.mixes && dataset->source.classes != NULL)
        GBS_TRY(list_unlabelled(dataset));
    if (plan.labelled_only && dataset->source.classes != NULL)
        GBS_TRY(keep_labelled(&dataset->train));

    if (!plan.holds_out && !gbs_is_given(config->valid))
        config->valid_fraction = gbs_number_or(config->valid_fraction, 0);
    if (gbs_is_given(config->valid))
        GBS_TRY(open_valid(dataset, ctx, reading, config));
    return divide(dataset, ctx, config, gbs_is_given(config->valid));
}

gbs_status gbs_dataset_open_text(gbs_dataset *dataset, gbs_vocabulary *vocabulary,
                                 const gbs_table *data, const gbs_context *ctx,
                                 const gbs_data_config *reading, gbs_train_config *config)
{
    const size_t width = (size_t)config->model.window;
    const gbs_table *valid = NULL;

    dataset->data = data;
    dataset->noun = "tokens";
    GBS_TRY(gbs_vocabulary_build(vocabulary, data, ctx, reading));
    GBS_TRY(gbs_windows_open(&dataset->windows, vocabulary, data, width));
    GBS_TRY(gbs_windows_expect_unknown(&dataset->windows, vocabulary));
    GBS_TRY(all_rows(&dataset->arena, NULL, &dataset->windows, &dataset->train));

    if (gbs_is_given(config->valid)) {
        GBS_TRY(gbs_dataset_read_valid(dataset, NULL, ctx, reading, config, &valid));
        GBS_TRY(gbs_windows_open(&dataset->valid_windows, vocabulary, valid, width));
        GBS_TRY(all_rows(&dataset->arena, NULL, &dataset->valid_windows, &dataset->valid));
    }
    return divide(dataset, ctx, config, gbs_is_given(config->valid));
}

static gbs_status filled_rows(gbs_arena *arena, const gbs_entries *entries, gbs_rows *rows)
{
    *rows = (gbs_rows){.numbers = gbs_arena_alloc(arena, entries->rows, sizeof *rows->numbers),
                       .entries = entries};
    GBS_TRY(gbs_arena_status(arena));
    for (size_t row = 0; row < entries->rows; row++)
        if (gbs_row_length(entries, row) > 0)
            rows->numbers[rows->count++] = (uint32_t)row;
    return GBS_OK;
}

gbs_status gbs_dataset_open_entries(gbs_dataset *dataset, const gbs_context *ctx,
                                    gbs_train_config *config)
{
    GBS_TRY(filled_rows(&dataset->arena, &dataset->entries, &dataset->train));
    if (dataset->valid_entries.rows > 0)
        GBS_TRY(filled_rows(&dataset->arena, &dataset->valid_entries, &dataset->valid));
    return divide(dataset, ctx, config, dataset->valid_entries.rows > 0);
}

gbs_status gbs_dataset_unless_changed(const gbs_dataset *dataset, gbs_status status)
{
    return gbs_unless_changed(dataset->data,
                              gbs_unless_changed(dataset->valid_source.given, status));
}

void gbs_dataset_release(gbs_dataset *dataset)
{
    gbs_source_release(&dataset->source);
    gbs_source_release(&dataset->valid_source);
    gbs_windows_release(&dataset->windows);
    gbs_windows_release(&dataset->valid_windows);
    gbs_table_destroy(dataset->valid_table);
    dataset->valid_table = NULL;
    gbs_arena_release(&dataset->arena);
}

/* ---- The checksum ---------------------------------------------------------------------------- */

/* The checksum of a dataset, by which a resumed run and each rank know that they have the same
 * data. */

static void add_run(void *sum, const void *bytes, size_t size)
{
    *(uLong *)sum = crc32_z(*(uLong *)sum, bytes, size);
}

uint32_t gbs_add_to_checksum(uint32_t before, const gbs_table *table)
{
    uLong sum = before;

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
    return (uint32_t)crc32_z(sum, (const Bytef *)&table->divisor, sizeof table->divisor);
}

static uLong add_rows(uLong sum, const gbs_source *source, const gbs_windows *windows)
{
    if (windows->stream != NULL)
        return crc32_z(sum, (const Bytef *)windows->stream, windows->count * sizeof(uint32_t));
    if (source->classes != NULL)
        sum = crc32_z(sum, (const Bytef *)source->classes, source->table->rows * sizeof(float));
    return source->table != NULL ? gbs_add_to_checksum((uint32_t)sum, source->table) : sum;
}

static uLong add_entries(uLong sum, const gbs_entries *entries)
{
    const size_t count = gbs_entry_count(entries);

    if (count == 0)
        return sum;
    sum = crc32_z(sum, (const Bytef *)entries->starts, entries->rows * sizeof(size_t));
    sum = crc32_z(sum, (const Bytef *)entries->columns, count * sizeof(uint32_t));
    return crc32_z(sum, (const Bytef *)entries->values, count * sizeof(float));
}

uint32_t gbs_dataset_fingerprint(const gbs_dataset *dataset)
{
    uLong sum = add_rows(dataset->own_checksum, &dataset->source, &dataset->windows);

    sum = add_entries(add_entries(sum, &dataset->entries), &dataset->valid_entries);
    if (dataset->train.weights != NULL)
        sum = crc32_z(sum, (const Bytef *)dataset->train.weights,
                      dataset->data->rows * sizeof(double));
    return (uint32_t)add_rows(sum, &dataset->valid_source, &dataset->valid_windows);
}
