/* One number for each row, and what else marks a row as odd. */
#include "eval/score.h"
#include "base/report.h"
#include "data/cell.h"
#include "eval/likelihood.h"
#include "eval/reconstruction.h"
#include "eval/surprise.h"
#include "model/model.h"

static const char *const quantity_names[] = {"log_likelihood", "free_energy", "pseudo_likelihood",
                                             "reconstruction_error"};

typedef struct culprit {
    size_t column; /* GBS_NOWHERE where the row has no more cells */
    double surprise;
} culprit;

typedef struct scoring {
    const gbs_model *model;
    const gbs_options *options;
    gbs_source source;
    double *values;
    double *pseudo_likelihoods;
    size_t explained;
    culprit *culprits; /* rows x explained */
    json_t *report;
    gbs_table *table;
    gbs_pool pool;
} scoring;

static void take_surprises(void *context, size_t row, double *surprises)
{
    const scoring *job = context;
    const gbs_schema *schema = &job->model->schema;

    for (size_t i = 0; i < schema->count; i++)
        if (!isnan(surprises[i]))
            job->pseudo_likelihoods[row] += gbs_log_jacobian(&schema->columns[i]) - surprises[i];

    for (size_t rank = 0; rank < job->explained; rank++) {
        culprit worst = {GBS_NOWHERE, -INFINITY};

        for (size_t i = 0; i < schema->count; i++)
            if (surprises[i] > worst.surprise)
                worst = (culprit){i, surprises[i]};
        if (worst.column != GBS_NOWHERE)
            surprises[worst.column] = NAN;
        job->culprits[row * job->explained + rank] = worst;
    }
}

static gbs_status find_surprises(scoring *job, size_t rows)
{
    job->pseudo_likelihoods = gbs_pool_take(&job->pool, rows, sizeof *job->pseudo_likelihoods);
    job->culprits = gbs_pool_take(&job->pool, rows, job->explained * sizeof *job->culprits);
    GBS_TRY(gbs_pool_status(&job->pool));
    return gbs_scan_surprises(&job->model->graph, &job->source, job->options, take_surprises, job);
}

static gbs_status find_free_energies(scoring *job, size_t rows)
{
    const gbs_scan scan = {&job->model->graph, &job->source, "scoring", .count = rows,
                           .keeps_greys = true};
    gbs_row_scores scores;

    GBS_TRY(gbs_score_rows(&job->pool, scan, gbs_full_effort, job->options, &scores));
    job->values = scores.log_weights;
    for (size_t row = 0; row < rows; row++)
        job->values[row] = -job->values[row];
    return GBS_OK;
}

static gbs_status find_values(scoring *job, size_t rows)
{
    const gbs_graph *graph = &job->model->graph;
    const int quantity = job->options->quantity;

    if (quantity == GBS_QUANTITY_PSEUDO_LIKELIHOOD || job->explained > 0)
        GBS_TRY(find_surprises(job, rows));
    if (quantity == GBS_QUANTITY_LOG_LIKELIHOOD)
        return gbs_log_likelihoods(&job->pool, graph, &job->source, job->options, &job->values,
                                   &job->report);

    if (job->source.holes > 0)
        gbs_notice(job->options, "the scores of rows with missing cells may be estimates");
    if (quantity == GBS_QUANTITY_FREE_ENERGY) {
        GBS_TRY(find_free_energies(job, rows));
    } else if (quantity == GBS_QUANTITY_PSEUDO_LIKELIHOOD) {
        job->values = job->pseudo_likelihoods;
    } else {
        const gbs_scan scan = {graph, &job->source, "reconstructing", .count = rows};

        GBS_TRY(gbs_reconstruction_errors(&job->pool, scan, job->options, &job->values));
    }
    job->report = json_pack("{s:I, s:o}", "rows", (json_int_t)rows, quantity_names[quantity],
                            gbs_json_number(gbs_mean_of(job->values, NULL, rows).value));
    return GBS_OK;
}

/* The share of the quantiles that lie below, with ties counted half. */
static double percentile_of(const double *quantiles, float typicality)
{
    size_t halves = 0;

    for (size_t i = 0; i < GBS_QUANTILES; i++)
        halves += (quantiles[i] < typicality) + (quantiles[i] <= typicality);
    return round(1000 * (double)halves / (2 * GBS_QUANTILES)) / 10;
}

static gbs_status write_percentiles(scoring *job, size_t column)
{
    const gbs_scan scan = {&job->model->graph, &job->source, "ranking", .count = job->table->rows};
    double *typicality = NULL;

    GBS_TRY(gbs_typicality(&job->pool, scan, job->options, &typicality));
    GBS_TRY(gbs_table_set_name(job->table, column, "percentile"));
    for (size_t row = 0; row < scan.count; row++)
        GBS_TRY(gbs_table_set_number(job->table, row, column,
                                     percentile_of(job->model->quantiles, (float)typicality[row])));
    return GBS_OK;
}

/* Two columns: a column's name, or its number where there are no names, and its surprise. */
static gbs_status write_culprits(const scoring *job, size_t rank, size_t column)
{
    const gbs_column *columns = job->model->schema.columns;
    gbs_table *table = job->table;
    char name[GBS_NUMBER_SIZE];

    GBS_TRY(
        gbs_table_set_name(table, column, gbs_format(name, sizeof name, "column_%zu", rank + 1)));
    GBS_TRY(gbs_table_set_name(table, column + 1,
                               gbs_format(name, sizeof name, "surprise_%zu", rank + 1)));

    for (size_t row = 0; row < table->rows; row++) {
        const culprit *found = &job->culprits[row * job->explained + rank];
        const bool any = found->column != GBS_NOWHERE;

        if (any && columns[0].name != NULL)
            GBS_TRY(gbs_table_set_label(table, row, column, columns[found->column].name));
        else
            GBS_TRY(
                gbs_table_set_number(table, row, column, any ? (double)found->column + 1 : NAN));
        GBS_TRY(gbs_table_set_number(table, row, column + 1,
                                     any ? round(found->surprise * 1000) / 1000 : NAN));
    }
    return GBS_OK;
}

static gbs_status score(scoring *job, const gbs_table *data)
{
    const gbs_options *options = job->options;
    const size_t first_culprit = options->percentile ? 2 : 1;

    if (options->percentile && !job->model->has_quantiles)
        return GBS_FAIL(GBS_ERROR_DATA, "--percentile: this model has no ranking of its training "
                                        "rows; use an rbm, bm or dbm that train has finished");
    job->explained = gbs_min((size_t)options->explain, job->model->schema.unit_count);
    GBS_TRY(gbs_source_open(&job->source, &job->model->schema, data, options));
    GBS_TRY(find_values(job, data->rows));

    GBS_TRY(
        gbs_answer_table(data, first_culprit + 2 * job->explained, GBS_CELLS_DOUBLE, &job->table));
    job->table->is_vector = job->table->columns == 1;
    if (data->names != NULL || data->row_names != NULL || job->table->columns > 1)
        GBS_TRY(gbs_table_set_name(job->table, 0, quantity_names[options->quantity]));
    for (size_t row = 0; row < data->rows; row++)
        GBS_TRY(gbs_table_set_number(job->table, row, 0, job->values[row]));

    if (options->percentile)
        GBS_TRY(write_percentiles(job, 1));
    for (size_t rank = 0; rank < job->explained; rank++)
        GBS_TRY(write_culprits(job, rank, first_culprit + 2 * rank));
    return GBS_OK;
}

gbs_status gbs_score_table(const gbs_model *model, const gbs_table *data,
                           const gbs_options *options, gbs_table **scores, gbs_report **report)
{
    scoring job = {model, options};

    gbs_status status = score(&job, data);
    if (status == GBS_OK)
        status = gbs_report_create(json_incref(job.report), report);
    json_decref(job.report);
    gbs_source_release(&job.source);
    gbs_pool_release(&job.pool);
    *scores = job.table;
    return gbs_table_unless(status, scores);
}
