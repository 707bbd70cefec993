/* The report on what was understood of a table. */
#include "base/report.h"
#include "data/source/label.h"
#include "formats/table/corpus.h"

enum {
    REPORT_BYTES = 1024 /* about what a column takes, with its JSON, whose memory nobody checks */
};

json_t *gbs_schema_describe(const gbs_schema *schema, const gbs_summary *summaries, size_t rows)
{
    json_t *columns = json_array();
    int failed = 0;

    for (size_t i = 0; i < schema->count && !failed; i++) {
        const gbs_column *column = &schema->columns[i];
        char title[GBS_NUMBER_SIZE];
        json_t *json = json_pack("{s:s, s:s}", "name", gbs_schema_title(schema, i, title), "kind",
                                 gbs_kind_name(column));

        if (summaries != NULL && !column->is_label)
            failed |= json_object_set_new(
                json, "missing",
                json_integer(column->is_ticked ? 0 : (json_int_t)(rows - summaries[i].present)));
        if (column->codes != NULL)
            failed |= json_object_set_new(json, "labels", gbs_column_levels_json(column));
        if (column->style != NULL)
            failed |= json_object_set_new(json, "example",
                                          json_string(gbs_style_write(column->style, column->shift,
                                                                      (char[GBS_STYLED_SIZE]){0})));
        if (column->note != NULL)
            failed |= json_object_set_new(json, "note", json_string(column->note));
        if (column->is_label)
            failed |= json_object_set_new(json, "note", json_string("the label"));
        failed |= json_array_append_new(columns, json);
    }
    return gbs_json_unless(failed, columns);
}

static json_t *table_to_json(const gbs_table *table, const gbs_schema *schema,
                             const gbs_source *source)
{
    const gbs_picture *picture = table->picture.height > 0 ? &table->picture : &schema->picture;
    json_t *json = json_pack("{s:I}", "rows", (json_int_t)table->rows);
    size_t rows = table->rows;
    char shape[3 * GBS_NUMBER_SIZE];
    int failed = 0;

    gbs_format(shape, sizeof shape, "%zux%zu", picture->height, picture->width);
    if (picture->channels > 1)
        gbs_append(shape, sizeof shape, "x%zu", picture->channels);
    for (size_t row = 0; source->is_total != NULL && row < table->rows; row++)
        rows -= source->is_total[row];
    if (source->labelled > 0)
        failed |=
            json_object_set_new(json, "labelled_rows", json_integer((json_int_t)source->labelled));
    if (picture->height > 0)
        failed |= json_object_set_new(json, "picture", json_string(shape));
    if (table->row_start != NULL)
        failed |= json_object_set_new(json, "sparse_entries",
                                      json_integer((json_int_t)table->row_start[table->rows]));
    if (table->alphabet != NULL)
        failed |= json_object_set_new(json, "alphabet", json_string(table->alphabet));
    failed |=
        json_object_set_new(json, "columns", gbs_schema_describe(schema, source->summaries, rows));
    return gbs_json_unless(failed, json);
}

/* As in training and evaluation, the end of each sentence is a token too. */
static json_t *corpus_to_json(const gbs_table *table)
{
    const json_int_t rows = (json_int_t)table->rows;
    const json_int_t words = (json_int_t)table->corpus->starts[table->rows];

    return json_pack("{s:I, s:I, s:I, s:I}", "rows", rows, "tokens", words + rows, "words", words,
                     "distinct_words", (json_int_t)table->corpus->words.count);
}

/* A file is worth looking at even if it cannot be trained on, so a bad cell is only a warning. */
static gbs_status describe(gbs_source *source, gbs_schema *schema, const gbs_table *table,
                           const gbs_context *ctx, const gbs_data_config *config,
                           gbs_report **report)
{
    GBS_TRY(gbs_source_begin(source, schema, table, ctx, config));

    const gbs_summary *summaries = source->summaries = gbs_summarise(&schema->arena, source->table);

    GBS_TRY(gbs_arena_status(&schema->arena));
    GBS_TRY(gbs_schema_infer(schema, source->table, summaries, ctx, config, true));
    gbs_warn_of_alike_labels(schema, ctx);

    const gbs_status status = gbs_source_bind(source, ctx, config, GBS_FROM_TRAINING);
    if (status == GBS_ERROR_DATA)
        gbs_warn(ctx, "training would stop at %s", gbs_last_error());
    else
        GBS_TRY(status);
    return gbs_report_create(table_to_json(table, schema, source), report);
}

gbs_status gbs_describe_table(const gbs_table *table, const gbs_context *ctx,
                              const gbs_data_config *config, gbs_report **report)
{
    gbs_schema schema = {0};
    gbs_source source = {0};
    gbs_data_config with_labels = *config;
    gbs_table *labels = NULL;

    gbs_report_clear(report);
    if (table->corpus != NULL)
        return gbs_report_create(corpus_to_json(table), report);
    GBS_TRY(gbs_check_memory((double)table->columns * REPORT_BYTES));
    GBS_TRY(gbs_hold_labels(&with_labels, table, &labels));

    const gbs_status status = describe(&source, &schema, table, ctx, &with_labels, report);
    gbs_table_destroy(labels);
    gbs_source_release(&source);
    gbs_schema_release(&schema);
    return status;
}
