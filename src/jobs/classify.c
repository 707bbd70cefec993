/* Labels in the user's own names, and how often they are right. */
#include "jobs/classify.h"

#include <math.h>

#include "base/text.h"
#include "data/answer.h"
#include "data/cell.h"
#include "eval/chances.h"
#include "jobs/family.h"
#include "model/classes.h"
#include "sample/commands.h"

/* A row for each true class, and a column for each predicted one. */
static json_t *confusion_json(const size_t *counts, size_t classes)
{
    json_t *matrix = json_array();
    int failed = 0;

    for (size_t given = 0; given < classes; given++) {
        json_t *row = json_array();

        for (size_t k = 0; k < classes; k++)
            failed |=
                json_array_append_new(row, json_integer((json_int_t)counts[given * classes + k]));
        failed |= json_array_append_new(matrix, row);
    }
    return gbs_json_unless(failed, matrix);
}

typedef struct marks {
    size_t classes;
    size_t *counts;
    double *shares;
    double right, loss;
} marks;

static gbs_status mark_rows(const gbs_opened *job, gbs_range rows, marks *found)
{
    const size_t classes = found->classes;
    gbs_pool pool = {0};
    double *logs = NULL;
    const gbs_status status = gbs_class_chances(
        &pool, gbs_scan_part(gbs_scan_all(job, "predicting"), rows), job->options, &logs);

    for (size_t row = 0; status == GBS_OK && row < rows.count; row++) {
        if (isnan(job->source.classes[rows.first + row]))
            continue;

        const size_t given = (size_t)job->source.classes[rows.first + row];
        const size_t best = gbs_best_class(logs + row * classes, classes);

        found->counts[given * classes + best]++;
        found->shares[given]++;
        found->right += best == given;
        found->loss -= logs[row * classes + given];
    }
    gbs_pool_release(&pool);
    return status;
}

gbs_status gbs_judge_labels(gbs_opened *job)
{
    const gbs_source *source = &job->source;
    const size_t classes = gbs_class_count(&job->model->graph);
    const double labelled = (double)source->labelled;
    size_t *counts = gbs_pool_take(&job->pool, classes * classes, sizeof *counts);
    double *shares = gbs_pool_take(&job->pool, classes, sizeof *shares);
    marks found = {classes, counts, shares};

    if (source->labelled == 0)
        return GBS_FAIL(
            GBS_ERROR_DATA,
            "%s: no row has a label to be judged by; add --labels FILE or --label COLUMN",
            source->table->origin);
    GBS_TRY(gbs_pool_status(&job->pool));
    for (gbs_range rows = {0}; gbs_next_piece(&rows, source->table->rows, classes);)
        GBS_TRY(mark_rows(job, rows, &found));

    const double accuracy = found.right / labelled;
    return gbs_add_keys(
        job->report, json_pack("{s:I, s:I, s:f, s:f, s:f, s:o, s:o, s:o}", "rows",
                               (json_int_t)source->table->rows, "labelled_rows",
                               (json_int_t)source->labelled, "accuracy", accuracy, "accuracy_error",
                               sqrt(accuracy * (1 - accuracy) / labelled), "majority_accuracy",
                               shares[gbs_best_class(shares, classes)] / labelled, "log_loss",
                               gbs_json_number(found.loss / labelled), "classes",
                               gbs_column_levels_json(gbs_schema_label(source->schema)),
                               "confusion", confusion_json(counts, classes)));
}

/* A column for each class, under its name. */
static gbs_status write_chances(const gbs_column *label, const double *logs, gbs_table *table)
{
    char number[GBS_NUMBER_SIZE];

    for (size_t k = 0; k < label->levels; k++)
        GBS_TRY(gbs_table_set_name(table, k,
                                   label->labels != NULL
                                       ? label->labels[k]
                                       : gbs_format_number(number, label->codes[k], false)));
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

static gbs_status predict_rows(void *context, gbs_range rows, gbs_pool *pool, gbs_table *table)
{
    const gbs_opened *job = context;
    double *logs = NULL;

    GBS_TRY(gbs_class_chances(pool, gbs_scan_part(gbs_scan_all(job, "predicting"), rows),
                              job->options, &logs));
    return (job->options->probabilities ? write_chances : write_labels)(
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

static gbs_status predict(gbs_opened *job)
{
    const gbs_column *label = gbs_schema_label(job->source.schema);
    gbs_answer answer = {job->source.table, label->levels, GBS_CELLS_DOUBLE, predict_rows, job};

    if (!job->options->probabilities) {
        answer.columns = 1;
        answer.type = GBS_CELLS_BYTE;
        GBS_TRY(find_widest(label, &answer.widest));
    }
    return gbs_give_answer(answer, job->options, job->table);
}

gbs_status gbs_predict_labels(const gbs_model *model, const gbs_table *data,
                              const gbs_options *options, gbs_table **answers, gbs_report **report)
{
    if (model->graph.label == 0)
        return gbs_refuse_job(model, "predict");
    if (data == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "there are no rows to label; name a data file after the model");
    GBS_TRY(gbs_with_rows((gbs_opened){model, options, .table = answers, .unlabelled = true}, data,
                          predict));
    return gbs_report_create(json_pack("{s:I}", "rows", (json_int_t)data->rows), report);
}

static gbs_status evaluate(const gbs_model *model, const gbs_table *data,
                           const gbs_options *options, json_t *report)
{
    return gbs_with_rows((gbs_opened){model, options, report}, data, gbs_judge_labels);
}

const gbs_family gbs_classifiers = {"a classifier has no likelihood, and no way back to the rows; "
                                    "use the model that it was made from",
                                    evaluate, gbs_transform_rows, .predict = gbs_predict_labels};
