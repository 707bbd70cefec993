/* One number for each row, and what else marks a row as odd. */

#include "data/answer.h"
#include "eval/rows/conditionals.h"
#include "eval/rows/likelihood.h"
#include "models/shared/jobs.h"

static const char *const quantity_names[] = {"log_likelihood", "free_energy", "pseudo_likelihood",
                                             "reconstruction_error"};

typedef struct culprit {
    size_t column; /* GBS_NOWHERE where the row has no more cells */
    double loss;
} culprit;

typedef struct scoring {
    const gbs_context *ctx;
    const gbs_job_config *config;
    const gbs_model *model;
    gbs_arena *arena;
    const gbs_source *source;
    size_t explained;
    double *log_likelihoods; /* of all rows, since log Z is judged against their mean */
    double sum;              /* of the values so far */

    /* The chunk in hand. */
    gbs_range rows;
    gbs_arena *scratch;
    double *values;
    double *pseudo_likelihoods;
    culprit *culprits; /* rows x explained */
    gbs_table *table;
} scoring;

static gbs_row_map map_chunk(const scoring *job, const char *task)
{
    return gbs_row_map_part(
        (gbs_row_map){&job->model->graph, job->source, task, .count = job->source->table->rows},
        job->rows);
}

static void add_cell_losses(void *context, size_t row, double *losses)
{
    const scoring *job = context;
    const gbs_schema *schema = &job->model->schema;

    for (size_t i = 0; i < schema->count; i++)
        if (!isnan(losses[i]))
            job->pseudo_likelihoods[row] += gbs_log_jacobian(&schema->columns[i]) - losses[i];

    for (size_t rank = 0; rank < job->explained; rank++) {
        culprit worst = {GBS_NOWHERE, -INFINITY};

        for (size_t i = 0; i < schema->count; i++)
            if (losses[i] > worst.loss)
                worst = (culprit){i, losses[i]};
        if (worst.column != GBS_NOWHERE)
            losses[worst.column] = NAN;
        job->culprits[row * job->explained + rank] = worst;
    }
}

static gbs_status score_cells(scoring *job)
{
    const size_t rows = job->rows.count;

    job->pseudo_likelihoods = gbs_arena_alloc(job->scratch, rows, sizeof *job->pseudo_likelihoods);
    job->culprits = gbs_arena_alloc(job->scratch, rows, job->explained * sizeof *job->culprits);
    GBS_TRY(gbs_arena_status(job->scratch));
    return job->model->type->cell_losses(&job->model->graph, job->source, job->rows, job->ctx,
                                         add_cell_losses, job);
}

static gbs_status find_free_energies(scoring *job)
{
    gbs_row_map map = map_chunk(job, "scoring");
    gbs_row_scores scores;

    map.keeps_greys = true;
    GBS_TRY(job->model->type->score_rows(job->scratch, map, gbs_full_effort, job->ctx, &scores));
    job->values = scores.log_weights;
    for (size_t row = 0; row < map.count; row++)
        job->values[row] = -job->values[row];
    return GBS_OK;
}

static gbs_status find_values(scoring *job)
{
    const int quantity = job->config->quantity;

    if (quantity == GBS_QUANTITY_PSEUDO_LIKELIHOOD || job->explained > 0)
        GBS_TRY(score_cells(job));
    if (quantity == GBS_QUANTITY_FREE_ENERGY)
        return find_free_energies(job);
    if (quantity == GBS_QUANTITY_RECONSTRUCTION_ERROR)
        return job->model->type->reconstruction_errors(
            job->scratch, map_chunk(job, "reconstructing"), job->ctx, &job->values);

    job->values = quantity == GBS_QUANTITY_PSEUDO_LIKELIHOOD
                      ? job->pseudo_likelihoods
                      : job->log_likelihoods + job->rows.first;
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
    const gbs_row_map map = map_chunk(job, "ranking");
    double *typicality = NULL;

    GBS_TRY(job->model->type->typicality(job->scratch, map, job->ctx, &typicality));
    GBS_TRY(gbs_table_set_name(job->table, column, "percentile"));
    for (size_t row = 0; row < map.count; row++)
        GBS_TRY(gbs_table_set_number(job->table, row, column,
                                     percentile_of(job->model->quantiles, (float)typicality[row])));
    return GBS_OK;
}

/* Two columns: a column's name, or its number where there are no names, and its loss. */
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
                                     any ? round(found->loss * 1000) / 1000 : NAN));
    }
    return GBS_OK;
}

static size_t first_culprit(const scoring *job)
{
    return job->config->percentile ? 2 : 1;
}

static gbs_status score_chunk(void *context, gbs_range rows, gbs_arena *scratch, gbs_table *table)
{
    scoring *job = context;
    const gbs_table *data = job->source->table;

    job->rows = rows;
    job->scratch = scratch;
    job->table = table;
    GBS_TRY(find_values(job));

    table->is_vector = table->columns == 1;
    if (data->names != NULL || data->row_names != NULL || table->columns > 1)
        GBS_TRY(gbs_table_set_name(table, 0, quantity_names[job->config->quantity]));
    for (size_t row = 0; row < rows.count; row++) {
        GBS_TRY(gbs_table_set_number(table, row, 0, job->values[row]));
        job->sum += job->values[row];
    }

    if (job->config->percentile)
        GBS_TRY(write_percentiles(job, 1));
    for (size_t rank = 0; rank < job->explained; rank++)
        GBS_TRY(write_culprits(job, rank, first_culprit(job) + 2 * rank));
    return GBS_OK;
}

gbs_status gbs_score_table(gbs_job *job)
{
    const gbs_job_config *config = job->config;
    const gbs_model *model = job->model;
    const bool is_likelihood = config->quantity == GBS_QUANTITY_LOG_LIKELIHOOD;
    scoring work = {job->ctx,     job->config,
                    job->model,   &job->arena,
                    &job->source, gbs_min((size_t)config->explain, model->schema.unit_count)};

    if (config->percentile && !model->has_quantiles)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "--percentile: this model has no ranking of its training "
                        "rows; use a table model, rbm, bm or dbm that train has finished");

    GBS_TRY(gbs_job_open(job));
    if (is_likelihood)
        GBS_TRY(gbs_log_likelihoods(&job->arena, model->type->score_rows, &model->graph,
                                    &job->source, job->ctx, &config->log_z, &work.log_likelihoods,
                                    job->report));
    else if (job->source.missing > 0)
        gbs_notice(job->ctx, "the scores of rows with missing cells may be estimates");

    if (model->type->has_likelihood && !gbs_is_generative(model)) {
        gbs_warn(job->ctx,
                 "this model learnt only its labels, so its scores do not say how probable "
                 "a row is; train with a --generative-weight above 0");
        if (is_likelihood)
            GBS_TRY(gbs_add_keys(job->report, json_pack("{s:b}", "reliable", false)));
    }

    const size_t columns = first_culprit(&work) + 2 * work.explained;
    GBS_TRY(gbs_give_answer((gbs_answer){job->data, columns, GBS_CELLS_DOUBLE, score_chunk, &work},
                            job->ctx, job->sink, &job->table));
    if (is_likelihood)
        return GBS_OK;
    return gbs_add_keys(job->report,
                        json_pack("{s:I, s:o}", "rows", (json_int_t)job->data->rows,
                                  quantity_names[config->quantity],
                                  gbs_json_number(work.sum / (double)job->data->rows)));
}

gbs_status gbs_check_plain_score(const gbs_job *job)
{
    const gbs_job_config *config = job->config;

    if (config->quantity == GBS_QUANTITY_LOG_LIKELIHOOD && config->explain == 0 &&
        !config->percentile)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "a model of the kind %s scores by the log-likelihood alone; drop --quantity, "
                    "--explain and --percentile",
                    job->model->type->name);
}

gbs_status gbs_write_scores(const gbs_table *data, const double *scores, size_t rows,
                            gbs_table **table)
{
    GBS_TRY(rows == data->rows ? gbs_answer_table(data, 1, GBS_CELLS_DOUBLE, table)
                               : gbs_table_create("the result", rows, 1, GBS_CELLS_DOUBLE, table));
    (*table)->is_vector = true;
    if (data->names != NULL || data->row_names != NULL)
        GBS_TRY(gbs_table_set_name(*table, 0, quantity_names[GBS_QUANTITY_LOG_LIKELIHOOD]));
    memcpy((*table)->cells, scores, rows * sizeof *scores);
    return GBS_OK;
}
