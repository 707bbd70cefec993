/* The label: where the config says that it is, its classes, and each row's class. */
#ifndef GBS_DATA_SOURCE_LABEL_H
#define GBS_DATA_SOURCE_LABEL_H

#include "data/source/source.h"

static inline bool gbs_has_labels_file(const gbs_data_config *config)
{
    return gbs_is_given(config->labels);
}

static inline bool gbs_names_label(const gbs_data_config *config)
{
    return config->label != NULL || gbs_has_labels_file(config);
}

/* The config, with the subfolders of `data` as its labels if it names no others. */
static inline gbs_data_config gbs_with_folder_labels(gbs_data_config config, const gbs_table *data)
{
    if (data != NULL && data->has_subfolders && !gbs_names_label(&config))
        config.labels.name = data->origin;
    return config;
}

/* Fails if the config gives both "label" and "labels". */
gbs_status gbs_check_label_options(const gbs_data_config *config);

/* The option "labels" as a new table of one column, with a row for each row of `data`. */
gbs_status gbs_read_labels(const gbs_table *data, const gbs_data_config *config,
                           gbs_table **labels);

/* Makes a copy of the config hold the labels file that it names, since a pipe can be read only
 * once. The caller destroys `*labels`, which is NULL where there is no such file. */
gbs_status gbs_hold_labels(gbs_data_config *copy, const gbs_table *data, gbs_table **labels);

/* The table's column that the option "label" names. */
gbs_status gbs_find_label(const gbs_table *table, const gbs_data_config *config, size_t *place);

/* The schema's column that has the name of the table's at `place`, or GBS_NOWHERE. */
size_t gbs_column_named(const gbs_schema *schema, const gbs_table *table, size_t place);

/* Fails if the column that "label" names is one of the model's inputs. It may be GBS_NOWHERE. */
gbs_status gbs_check_not_input(const gbs_schema *schema, size_t index);

/* Gives a schema the label that the config names: at `index`, or in a new column if that is
 * GBS_NOWHERE. The schema must then be finished. */
gbs_status gbs_schema_set_label(gbs_schema *schema, size_t index, const gbs_table *table,
                                const gbs_context *ctx, const gbs_data_config *config);

/* Gives a label its sorted classes, from the table's column at `place`. */
gbs_status gbs_fit_classes(gbs_arena *arena, gbs_column *label, const gbs_table *table,
                           size_t place, const gbs_context *ctx, const gbs_data_config *config);

/* Sets a source's `classes` and `labelled`, once its columns are matched. */
gbs_status gbs_source_classify(gbs_source *source, const gbs_context *ctx,
                               const gbs_data_config *config);

#endif
