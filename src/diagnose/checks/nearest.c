/* Whether samples lie closer to the data's rows than held-out rows do.
 *
 * The held-out rows are the user's, or else those of the data, each measured against all the
 * others, duplicates included. A sample stands in for one of them: it gets that row's missing
 * cells, and is measured against the same rows. Under a true model the two are then alike, however
 * often rows repeat. */
#include <stdlib.h>

#include "base/run/parallel.h"
#include "base/sorted.h"
#include "diagnose/checks/tabular.h"

enum {
    FEWEST_PROBES = 64,
    MAX_PROBES = 512,
    NEAR_ONE_IN = 20 /* held-out rows counts as near */
};

#define CELL_COST 150 /* as a part of the budget, which by default so allows a second or two */

#define MISSING_DISTANCE 0.5F /* a missing cell in the other row may or may not differ */

/* Copying must move a share by this much, and by this many standard errors. */
#define MIN_EFFECT 0.15
#define MIN_ERRORS 3.5

typedef struct probing {
    const gbs_sample_matrix *data, *samples;
    const gbs_sample_matrix *held_out; /* which may be the data */
    float *weights; /* for each column, one over its deviation; zero where it holds categories */
    size_t data_probes, sample_probes;
    double *from_data, *from_samples;
} probing;

static float weight_of(const gbs_sample_matrix *data, size_t index)
{
    const gbs_column *column = &data->schema->columns[index];
    double count = 0, sum = 0, squares = 0;

    if (column->kind == NULL || column->kind->form != GBS_REALS || column->levels == 2)
        return 0;
    for (size_t row = 0; row < data->rows; row++) {
        const double cell = gbs_sample_matrix_row(data, row)[index];

        if (isnan(cell))
            continue;
        count++;
        sum += cell;
        squares += cell * cell;
    }

    const double variance = squares / count - pow(sum / count, 2);
    return variance > 0 ? (float)(1 / sqrt(variance)) : 1;
}

/* A differing category counts one, and a number its difference in deviations. The sum stops once
 * it has reached `limit`. */
static double distance(const probing *run, const float *probe, const float *missing,
                       const float *other, double limit)
{
    double sum = 0;

    for (size_t i = 0; i < run->data->schema->count && sum < limit; i++) {
        const float difference = fabsf(probe[i] - other[i]);

        if (isnan(missing[i]))
            continue;
        if (isnan(difference))
            sum += MISSING_DISTANCE;
        else
            sum += run->weights[i] > 0 ? run->weights[i] * difference : (float)(difference > 0);
    }
    return sum;
}

static double nearest(const probing *run, const float *probe, size_t held_row)
{
    const float *missing = gbs_sample_matrix_row(run->held_out, held_row);
    double least = INFINITY;

    for (size_t row = 0; row < run->data->rows; row++)
        if (row != held_row || run->held_out != run->data)
            least = fmin(
                least, distance(run, probe, missing, gbs_sample_matrix_row(run->data, row), least));
    return least;
}

static void probe_one(void *context, gbs_range probes, size_t worker)
{
    const probing *run = context;
    const size_t probe = probes.first;

    (void)worker;
    run->from_samples[probe] =
        nearest(run, gbs_sample_matrix_row(run->samples, probe), probe % run->data_probes);
    if (probe < run->data_probes)
        run->from_data[probe] = nearest(run, gbs_sample_matrix_row(run->held_out, probe), probe);
}

/* The chance that a sample is the closer of the two, with ties as halves (Mann and Whitney). */
static double closer_share(const probing *run)
{
    double wins = 0;

    for (size_t i = 0; i < run->sample_probes; i++)
        for (size_t j = 0; j < run->data_probes; j++)
            wins += 1 + gbs_compare_doubles(&run->from_data[j], &run->from_samples[i]);
    return wins / (2 * (double)(run->sample_probes * run->data_probes));
}

static double share_within(const double *distances, size_t count, double limit)
{
    size_t within = 0;

    for (size_t i = 0; i < count; i++)
        within += distances[i] <= limit;
    return (double)within / (double)count;
}

static json_t *median(const double *sorted, size_t count)
{
    return gbs_json_number(gbs_median(sorted, count));
}

/* `variance` is that of one probe's part in the share. */
static bool is_clear_excess(const probing *run, double excess, double variance)
{
    const double error =
        sqrt(variance / (double)run->data_probes + variance / (double)run->sample_probes);

    return excess > MIN_EFFECT && excess > MIN_ERRORS * error;
}

/* Exact copies are counted as well, since a model may copy in some samples and stray in others. */
static json_t *judge(const probing *run, bool *copying)
{
    const double closer = closer_share(run);
    const double copies = share_within(run->from_samples, run->sample_probes, 0);
    const double duplicates = share_within(run->from_data, run->data_probes, 0);
    const double either = (copies + duplicates) / 2;

    *copying = is_clear_excess(run, closer - 0.5, 1.0 / 12) ||
               is_clear_excess(run, copies - duplicates, either * (1 - either));
    return json_pack("{s:{s:o, s:o, s:f, s:f, s:f, s:b}}", "nearest_rows", "from_samples",
                     median(run->from_samples, run->sample_probes), "from_data",
                     median(run->from_data, run->data_probes), "closer_share", closer,
                     "copied_share", copies, "duplicate_share", duplicates, "copying", *copying);
}

static gbs_status add_near_shares(const probing *run, json_t *fit)
{
    const double limit = run->from_data[(run->data_probes - 1) / NEAR_ONE_IN];
    const double samples = share_within(run->from_samples, run->sample_probes, limit);
    const double held_out = share_within(run->from_data, run->data_probes, limit);
    char verdict[GBS_MESSAGE_SIZE];

    gbs_format(verdict, sizeof verdict,
               "%.1f%% of the samples are as near to a row of the data as the nearest %.1f%% of "
               "%s. The first share is far the larger where a model gives rows away. This is no "
               "formal privacy guarantee.",
               100 * samples, 100 * held_out,
               run->held_out != run->data ? "the held-out rows"
                                          : "its own rows, each left out in turn");
    GBS_TRY(gbs_add_keys(
        json_object_get(fit, "nearest_rows"),
        json_pack("{s:f, s:f}", "near_share", samples, "held_out_near_share", held_out)));
    return gbs_add_keys(fit, json_pack("{s:s}", "nearness_verdict", verdict));
}

/* A table's numbers are rounded as they would be written, or a copy of a row would not equal it. */
static gbs_sample_matrix as_written(gbs_diagnosis *job, gbs_sample_matrix matrix)
{
    const gbs_schema *schema = &job->model->schema;

    if (!gbs_is_table(schema))
        return matrix;

    matrix.cells =
        gbs_arena_copy(&job->arena, matrix.cells, matrix.rows, schema->count * sizeof(float));
    for (size_t i = 0; matrix.cells != NULL && i < schema->count; i++) {
        const gbs_column *column = &schema->columns[i];

        if (column->kind == NULL || !gbs_is_continuous(column->kind))
            continue;
        for (size_t row = 0; row < matrix.rows; row++) {
            float *cell = &matrix.cells[row * schema->count + i];

            *cell = (float)((gbs_written_value(column, *cell) - column->shift) / column->scale);
        }
    }
    return matrix;
}

gbs_status gbs_measure_nearness(gbs_diagnosis *job, json_t *fit)
{
    const size_t columns = job->model->schema.count;
    const double affordable = job->budget / (CELL_COST * (double)job->data.rows * (double)columns);
    const size_t probes =
        gbs_min(job->samples.rows, (size_t)fmin(MAX_PROBES, fmax(FEWEST_PROBES, affordable)));
    const gbs_sample_matrix data = as_written(job, job->data);
    const gbs_sample_matrix samples = as_written(job, job->samples);
    const gbs_sample_matrix valid = as_written(job, job->valid);
    probing run = {&data, &samples, valid.rows > 0 ? &valid : &data};

    run.data_probes = gbs_min(probes, run.held_out->rows);
    run.sample_probes = probes;
    run.weights = gbs_arena_alloc(&job->arena, columns, sizeof *run.weights);
    run.from_data = gbs_arena_alloc(&job->arena, probes, sizeof *run.from_data);
    run.from_samples = gbs_arena_alloc(&job->arena, probes, sizeof *run.from_samples);
    GBS_TRY(gbs_arena_status(&job->arena));

    for (size_t i = 0; i < columns; i++)
        run.weights[i] = weight_of(&data, i);
    GBS_TRY(gbs_run_chunks(
        job->ctx, (gbs_chunked_work){probe_one, &run, probes, 1, "finding nearest rows", "rows"}));

    qsort(run.from_data, run.data_probes, sizeof(double), gbs_compare_doubles);
    qsort(run.from_samples, run.sample_probes, sizeof(double), gbs_compare_doubles);
    GBS_TRY(gbs_add_keys(fit, judge(&run, &job->copying)));
    return add_near_shares(&run, fit);
}

/* ---- The user's held-out rows ---------------------------------------------------------------- */

/* A file of labels is of the data's rows, so these go without. */
static gbs_status load_some(gbs_diagnosis *job, const gbs_table *table, gbs_source *source)
{
    gbs_data_config reading = job->reading;

    reading.labels = (gbs_table_option){0};
    GBS_TRY(gbs_source_open(source, &job->model->schema, table, job->ctx, &reading));

    uint32_t *rows = gbs_numbers_below(&job->arena, table->rows);

    GBS_TRY(gbs_arena_status(&job->arena));
    gbs_shuffle(rows, table->rows, &(gbs_rng_key){(uint64_t)job->ctx->seed, GBS_FOR_SHUFFLING});

    const gbs_row_map map = {&job->model->graph, source, .rows = rows,
                             gbs_min(table->rows, MAX_PROBES)};
    return gbs_sample_matrix_load(&job->valid, &job->arena, map, job->ctx);
}

gbs_status gbs_load_valid(gbs_diagnosis *job)
{
    const gbs_table_option valid = job->config->valid;
    gbs_table *from_file = NULL;
    gbs_source source = {0};

    if (!gbs_is_given(valid) || !gbs_draws_rows(job->model))
        return GBS_OK;
    if (valid.name != NULL)
        GBS_TRY(gbs_schema_read_table(&job->model->schema, valid.name, job->ctx, &job->reading.read,
                                      &from_file));

    const gbs_status status = load_some(job, from_file != NULL ? from_file : valid.table, &source);
    gbs_source_release(&source);
    gbs_table_destroy(from_file);
    return status;
}
