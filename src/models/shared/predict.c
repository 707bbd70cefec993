/* Predicted labels, in the user's own names. */

#include <math.h>

#include "data/answer.h"
#include "data/schema/cell.h"
#include "eval/rows/class_probs.h"
#include "models/shared/jobs.h"

/* A column for each class, under its name. */
static gbs_status write_probs(const gbs_column *label, const double *logs, gbs_table *table)
{
    char number[GBS_NUMBER_SIZE];

    for (size_t k = 0; k < label->levels; k++)
        GBS_TRY(gbs_table_set_name(table, k, gbs_level_name(label, k, number)));
    for (size_t row = 0; row < table->rows; row++)
        for (size_t k = 0; k < label->levels; k++)
            GBS_TRY(gbs_table_set_number(table, row, k, exp(*logs++)));
    return GBS_OK;
}

static gbs_status write_labels(const gbs_column *label, const double *logs, gbs_table *table)
{
    table->is_vector = true;
    if (label->name != NULL || label->labels != NULL || table->row_names != NULL)
        GBS_TRY(gbs_table_set_name(table, 0, label->name != NULL ? label->name : "label"));
    for (size_t row = 0; row < table->rows; row++, logs += label->levels)
        GBS_TRY(
            gbs_decode_cell(label, (double)gbs_best_class(logs, label->levels), 0, table, row, 0));
    return GBS_OK;
}

static gbs_status predict_rows(void *context, gbs_range rows, gbs_arena *arena, gbs_table *table)
{
    const gbs_job *job = context;
    double *logs = NULL;

    GBS_TRY(job->model->type->class_log_probs(
        arena, gbs_row_map_part(gbs_job_rows(job, "predicting"), rows), job->ctx, &logs));
    return (job->config->probabilities ? write_probs : write_labels)(
        gbs_schema_label(job->source.schema), logs, table);
}

/* The type of the cells, if every class were predicted. */
static gbs_status find_widest(const gbs_column *label, gbs_cell_type *widest)
{
    gbs_table *all = NULL;

    GBS_TRY(gbs_table_create("the classes", 0, 1, GBS_CELLS_BYTE, &all));

    const gbs_status status =
        label->labels == NULL
            ? gbs_table_append_rows(all, label->codes, GBS_CELLS_DOUBLE, label->levels)
            : GBS_OK;
    *widest = all->type;
    gbs_table_destroy(all);
    return status;
}

static gbs_status predict(gbs_job *job)
{
    const gbs_column *label = gbs_schema_label(job->source.schema);
    gbs_answer answer = {job->source.table, label->levels, GBS_CELLS_DOUBLE, predict_rows, job};

    if (!job->config->probabilities) {
        answer.columns = 1;
        answer.type = GBS_CELLS_BYTE;
        answer.has_text = label->labels != NULL;
        GBS_TRY(find_widest(label, &answer.widest));
    }
    return gbs_give_answer(answer, job->ctx, job->sink, &job->table);
}

gbs_status gbs_predict_labels(gbs_job *job)
{
    if (job->model->graph.label == 0)
        return gbs_refuse_unlabelled(job->model, "predict");
    if (job->data == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "there are no rows to label; name a data file after the model");

    job->source.skips_labels = true;
    GBS_TRY(gbs_job_open(job));
    GBS_TRY(predict(job));
    return gbs_report_rows(job, job->data->rows);
}
