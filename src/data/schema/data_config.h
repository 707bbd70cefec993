/* How a table or a corpus becomes the values of visible units. */
#ifndef GBS_DATA_SCHEMA_DATA_CONFIG_H
#define GBS_DATA_SCHEMA_DATA_CONFIG_H

#include "formats/table/read_config.h"

/* It follows the order of its option's choices. */
// clang-format off
enum { GBS_BINARIZE_SAMPLE, GBS_BINARIZE_THRESHOLD, GBS_BINARIZE_NONE };
// clang-format on

/* A table that the caller holds, or else the name of one. Both are NULL when none was given. */
typedef struct gbs_table_option {
    const gbs_table *table;
    const char *name;
} gbs_table_option;

static inline bool gbs_is_given(gbs_table_option option)
{
    return option.table != NULL || option.name != NULL;
}

typedef struct gbs_data_config {
    gbs_read_config read;

    const char *visible;
    gbs_text_list column;
    double scale;
    int binarize, dates;
    bool as_given, keep_totals;
    bool is_tabular; /* the library's: numbers are ordinal, and rare labels will be pooled */
    bool is_trial;   /* the library's: that is only being tried, so the data may yet be pixels */

    const char *label;
    gbs_table_option labels;
    bool label_aside; /* the library's: a new schema sets that column aside, and has no label */

    gbs_text_list given;
    const char *by;
    int64_t history;

    gbs_table_option weights;
    double identity;

    int64_t vocabulary, min_count;
    bool skips_marks; /* the library's: punctuation is no word */
} gbs_data_config;

#endif
