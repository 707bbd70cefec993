/* Judges the columns as a table model would, and looks at what comes of it. */
#include "data/tabular.h"

#include <string.h>

#include "data/source/label.h"

enum {
    WIDE_MATRIX = 32, /* columns of numbers without names */
    MAX_COLUMNS = 128 /* a row's draw costs their cube */
};

static bool is_plainly_other(const gbs_table *table, const gbs_data_config *config)
{
    return table->corpus != NULL || table->row_start != NULL || table->picture.height > 0 ||
           table->alphabet != NULL || table->divisor != 1 || table->columns > 2 * MAX_COLUMNS ||
           config->read.shape != NULL || config->scale != 1 ||
           config->binarize != GBS_BINARIZE_SAMPLE || gbs_has_labels_file(config) ||
           (config->visible != NULL && strcmp(config->visible, "auto") != 0);
}

static bool has_table_columns(const gbs_schema *schema, const gbs_source *source)
{
    size_t ordinals = 0, gaussians = 0, labels = 0;

    for (size_t i = 0; i < schema->count; i++) {
        const gbs_column *column = &schema->columns[i];

        if (column->kind == &gbs_binary && column->codes == NULL && source->summaries[i].between)
            return false;
        ordinals += column->is_ordinal;
        gaussians += column->kind == &gbs_gaussian;
        labels += column->labels != NULL || column->kind == &gbs_categorical;
    }
    if (gbs_find_untabular(schema) != NULL || schema->unit_count > MAX_COLUMNS ||
        (source->table->names == NULL && labels == 0 && schema->unit_count >= WIDE_MATRIX))
        return false;
    return ordinals > 0 || (labels > 0 && gaussians == 0);
}

/* Pooled classes could not be told apart. */
static bool has_many_classes(gbs_source *source, const gbs_context *ctx,
                             const gbs_data_config *config)
{
    gbs_column label = {0};
    size_t place = 0;

    return config->label != NULL && gbs_find_label(source->table, config, &place) == GBS_OK &&
           gbs_fit_classes(&source->arena, &label, source->table, place, ctx, config) == GBS_OK &&
           label.levels > GBS_MAX_OWN_LABELS;
}

static bool asks_for_ordinal(const gbs_data_config *config)
{
    bool asks = config->visible != NULL && strcmp(config->visible, GBS_ORDINAL) == 0;

    for (size_t i = 0; i < config->column.count; i++) {
        const char *sign = strrchr(config->column.items[i], '=');

        asks |= sign != NULL && strcmp(sign + 1, GBS_ORDINAL) == 0;
    }
    return asks;
}

gbs_status gbs_judge_tabular(const gbs_table *table, const gbs_data_config *config,
                             bool *is_tabular)
{
    const gbs_context quiet = {.threads = 1};
    gbs_data_config asked = *config;
    gbs_schema schema = {0};
    gbs_source source = {0};

    *is_tabular = asks_for_ordinal(config);
    if (*is_tabular || is_plainly_other(table, config))
        return GBS_OK;

    asked.is_tabular = asked.is_trial = asked.label_aside = true;
    gbs_status status = gbs_source_begin(&source, &schema, table, &quiet, &asked);
    if (status == GBS_OK) {
        source.summaries = gbs_summarise(&source.arena, source.table);
        status = gbs_arena_status(&source.arena);
    }
    if (status == GBS_OK)
        status = gbs_schema_infer(&schema, source.table, source.summaries, &quiet, &asked, true);
    *is_tabular = status == GBS_OK && has_table_columns(&schema, &source) &&
                  !has_many_classes(&source, &quiet, config);
    if (status == GBS_OK)
        status = gbs_arena_status(&source.arena);

    gbs_source_release(&source);
    gbs_schema_release(&schema);
    return status == GBS_ERROR_MEMORY ? status : GBS_OK;
}
