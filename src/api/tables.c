/* The public calls that read, write and describe tables. */
#include "api/model_types.h"
#include "api/option_table.h"
#include "api/options.h"
#include "base/files/output.h"
#include "formats/table/corpus.h"
#include "formats/table_files.h"
#include "model/structure.h"

gbs_status gbs_table_read(const char *path, const gbs_options *options, gbs_table **table)
{
    options = gbs_options_or_defaults(options);
    return gbs_read_table(path, &options->ctx, &options->data.read, table);
}

gbs_status gbs_table_read_for(const gbs_model *model, const char *path, const gbs_options *options,
                              gbs_table **table)
{
    options = gbs_options_or_defaults(options);

    gbs_read_config reading = options->data.read;
    if (model != NULL ? gbs_has_words(model) : gbs_model_types[options->model]->reads_text)
        reading.format = GBS_FORMAT_TEXT;
    reading.may_be_prose = model == NULL && gbs_model_types[options->model]->may_read_text;
    reading.has_ids = options->data.by != NULL ||
                      gbs_heeds(model != NULL ? model->type : gbs_model_types[options->model],
                                GBS_ON_RATINGS | GBS_ON_CONTEXT);
    reading.keeps_pictures =
        model != NULL ? model->type->reads_pictures : gbs_wants_patches(options);
    if (model != NULL && model->schema.count == 0)
        return gbs_read_table(path, &options->ctx, &reading, table);
    if (model != NULL)
        return gbs_schema_read_table(&model->schema, path, &options->ctx, &reading, table);

    gbs_schema inherited = {0};
    gbs_status status = gbs_read_inherited_schema(&options->train, &inherited);

    *table = NULL;
    if (status == GBS_OK)
        status = inherited.count > 0
                     ? gbs_schema_read_table(&inherited, path, &options->ctx, &reading, table)
                     : gbs_read_table(path, &options->ctx, &reading, table);
    gbs_schema_release(&inherited);
    return status;
}

gbs_status gbs_table_from_text(const char *text, const gbs_options *options, gbs_table **table)
{
    GBS_TRY(gbs_corpus_from_text("the text", text != NULL ? text : "",
                                 gbs_options_or_defaults(options)->data.read.tokenize, table));
    return gbs_table_unless(gbs_corpus_require(*table), table);
}

gbs_status gbs_table_write(const gbs_table *table, const char *path, const gbs_options *options)
{
    options = gbs_options_or_defaults(options);
    return gbs_write_table(table, path, &options->ctx, &options->data.read);
}

gbs_status gbs_table_describe(const gbs_table *table, const gbs_options *options,
                              gbs_report **report)
{
    options = gbs_options_or_defaults(options);

    gbs_data_config reading = options->data;
    const gbs_model_type *type = NULL;

    gbs_report_clear(report);
    if (table->album != NULL)
        return gbs_report_create(json_pack("{s:I}", "rows", (json_int_t)table->rows), report);
    GBS_TRY(gbs_choose_model(options, table, &type));
    reading.is_tabular = type == &gbs_table_type;
    return gbs_describe_table(table, &options->ctx, &reading, report);
}

gbs_status gbs_check_output(const char *path, const gbs_options *options)
{
    options = gbs_options_or_defaults(options);
    for (const gbs_option *its = gbs_option_table; its < gbs_option_table + gbs_option_count;
         its++) {
        char flag[GBS_NUMBER_SIZE];
        char role[2 * GBS_NUMBER_SIZE];

        if (its->type != GBS_TYPE_TABLE)
            continue;

        const gbs_table_option *given = (const void *)((const char *)options + its->offsets[0]);

        gbs_format(role, sizeof role, "the file of %s",
                   gbs_option_flag(its->name, flag, sizeof flag));
        GBS_TRY(gbs_check_not_same(path, given->name, role));
    }
    return gbs_check_writable(path, options->ctx.force);
}

gbs_status gbs_check_table_output(const char *path, const gbs_options *options)
{
    GBS_TRY(gbs_check_table_format(path, gbs_options_or_defaults(options)->data.read.shape));
    return gbs_check_output(path, options);
}
