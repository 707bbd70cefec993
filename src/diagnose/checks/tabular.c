/* What counts as a table, and the findings on one. */
#include "diagnose/checks/tabular.h"

#define CLEAR_ERRORS 3.5 /* as in the other checks */

bool gbs_rows_are_pictures(const gbs_schema *schema)
{
    if (schema->count == 0)
        return false;
    for (const gbs_column *column = schema->columns; column < schema->columns + schema->count;
         column++)
        if (column->kind != NULL && !column->is_label &&
            (column->labels != NULL || column->kind->form == GBS_INDICES))
            return false;
    return gbs_inputs_are_picture(schema);
}

/* 0 and 1, or -1 and 1. */
static bool is_plain_bit(const gbs_column *column)
{
    const double *codes = column->codes;

    return column->kind->levels == 2 && column->labels == NULL &&
           (codes == NULL || (codes[1] == 1 && (codes[0] == 0 || codes[0] == -1)));
}

bool gbs_is_table(const gbs_schema *schema)
{
    if (schema->unit_count > GBS_TABLE_COLUMNS || schema->alphabet != NULL ||
        gbs_rows_are_pictures(schema))
        return false;
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].kind != NULL && !is_plain_bit(&schema->columns[i]))
            return true;
    return false;
}

static json_t *describe_trees(const gbs_diagnosis *job)
{
    const double errors = (job->auc - 0.5) / job->auc_noise;
    char verdict[GBS_MESSAGE_SIZE];

    gbs_format(verdict, sizeof verdict,
               "Boosted trees %s samples from rows: their AUC is %.3f, where guessing gives 0.5 "
               "give or take %.3f, and 1 is never wrong.%s",
               errors > CLEAR_ERRORS ? "can tell" : "cannot clearly tell", job->auc, job->auc_noise,
               errors < -CLEAR_ERRORS
                   ? " A figure under 0.5 means that samples lie close to single rows; the nearest "
                     "rows show whether they are copies."
                   : "");
    return json_pack("{s:{s:f, s:f}, s:s}", "trees", "auc", job->auc, "noise", job->auc_noise,
                     "trees_verdict", verdict);
}

static json_t *describe_bins(const gbs_histogram *histogram)
{
    const gbs_column *column = histogram->column;
    const bool of_labels = gbs_holds_labels(column);
    json_t *texts = json_array();
    char text[GBS_STYLED_SIZE];
    int failed = 0;

    for (size_t i = 0; i < histogram->bins + !of_labels; i++)
        failed |= json_array_append_new(
            texts, json_string(of_labels ? gbs_level_name(column, histogram->levels[i], text)
                                         : gbs_edge_label(histogram, i, text)));
    texts = gbs_json_unless(failed, texts);

    if (of_labels)
        return json_pack("{s:s, s:o, s:I}", "name", histogram->name, "labels", texts,
                         "other_labels", (json_int_t)(column->levels - histogram->bins));
    return json_pack("{s:s, s:o, s:o}", "name", histogram->name, "edges",
                     gbs_json_numbers(histogram->edges, histogram->bins + 1), "edge_labels", texts);
}

static gbs_status add_histogram(const gbs_diagnosis *job, size_t index, json_t *list)
{
    static const char *const keys[GBS_SIDES] = {"data", "samples"};
    gbs_histogram histogram;

    GBS_TRY(gbs_histogram_count(&histogram, job, index));

    json_t *entry = describe_bins(&histogram);
    int failed = 0;

    for (size_t side = 0; side < GBS_SIDES; side++)
        failed |= json_object_set_new(
            entry, keys[side],
            side < histogram.first_side ? json_null()
                                        : gbs_json_numbers(histogram.shares[side], histogram.bins));
    failed |= json_array_append_new(list, entry);
    return failed ? gbs_json_failure() : GBS_OK;
}

gbs_status gbs_examine_table(gbs_diagnosis *job, json_t *fit)
{
    const gbs_schema *schema = &job->model->schema;

    GBS_TRY(gbs_add_keys(fit, json_pack("{s:n, s:n}", "trees", "histograms")));
    if (!gbs_is_table(schema))
        return GBS_OK;

    if (gbs_min(job->whole.rows, job->samples.rows) >= GBS_TELLING_ROWS) {
        GBS_TRY(gbs_boost_trees(job));
        GBS_TRY(gbs_add_keys(fit, describe_trees(job)));
    }
    if (job->read != &job->source)
        return GBS_OK;

    GBS_TRY(gbs_add_keys(fit, json_pack("{s:[]}", "histograms")));
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].kind != NULL)
            GBS_TRY(add_histogram(job, i, json_object_get(fit, "histograms")));
    return GBS_OK;
}
