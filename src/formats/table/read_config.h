/* How a file is to be read. */
#ifndef GBS_FORMATS_TABLE_READ_CONFIG_H
#define GBS_FORMATS_TABLE_READ_CONFIG_H

#include "base/json.h"
#include "base/run/context.h"
#include "formats/table/alphabets.h"

#define GBS_MUTANT_HEADING "mutant"
#define GBS_FIRST_INEXACT 0x1p53 /* from here on, whole numbers share their doubles */

/* Each enumeration follows the order of its option's choices. */
// clang-format off
enum { GBS_FORMAT_AUTO, GBS_FORMAT_DELIMITED, GBS_FORMAT_LIBSVM, GBS_FORMAT_FASTA, GBS_FORMAT_A2M,
       GBS_FORMAT_TEXT };
enum { GBS_TOKENIZE_SPACES, GBS_TOKENIZE_WORDS };
enum { GBS_HEADER_AUTO, GBS_HEADER_YES, GBS_HEADER_NO };
enum { GBS_SEPARATOR_AUTO, GBS_SEPARATOR_COMMA, GBS_SEPARATOR_SEMICOLON, GBS_SEPARATOR_TAB,
       GBS_SEPARATOR_SPACE };
enum { GBS_DECIMAL_AUTO, GBS_DECIMAL_POINT, GBS_DECIMAL_COMMA };
enum { GBS_DATES_AUTO, GBS_DATES_DAY_FIRST, GBS_DATES_MONTH_FIRST };
// clang-format on

/* Each row as a picture: height x width x channels cells. All zero where rows are not pictures. */
typedef struct gbs_picture {
    size_t height, width, channels;
} gbs_picture;

/* What was decided in reading a table. A model keeps that of its training data. */
typedef struct gbs_conventions {
    char decimal_mark; /* 0 where no cell showed one */
    bool has_index_base;
    size_t index_base;    /* of libsvm */
    const char *encoding; /* as the option named it, or NULL */
    gbs_text_list missing;
    gbs_focus focus;
} gbs_conventions;

typedef struct gbs_trained_column {
    const char *name; /* or NULL */
    bool holds_values;
    gbs_text_list labels;
} gbs_trained_column;

/* What a model knows of the file that is read for it. */
typedef struct gbs_precedent {
    gbs_conventions reading;
    bool is_of_0_1; /* NA in any spelling was then a missing cell, and 007 a number */
    gbs_trained_column *columns;
    size_t column_count;
    gbs_picture picture;
} gbs_precedent;

typedef struct gbs_read_config {
    int format, header, separator, decimal, tokenize;
    int64_t skip_lines;
    gbs_text_list missing, not_missing;
    const char *shape, *encoding, *alphabet, *focus;
    const char *label; /* a column that is no part of the shape */
    bool verbatim;

    /* These are the library's to set. */
    const gbs_precedent *precedent; /* NULL unless the table is for a trained model */
    const char *fallback_encoding;  /* of lines that are not UTF-8 */
    bool labels_only;               /* a libsvm file gives the labels that lead its lines */
    bool is_side_file, lists_mutants;
    bool has_ids;        /* a whole number that a double would round is then text */
    bool may_be_prose;   /* lines of words are then sentences, and no table */
    bool keeps_pictures; /* each at its own size, however large, and with its alpha apart */
    bool ignores_grids;  /* a PNG is one picture, even if it was drawn from rows */
} gbs_read_config;

/* For a file beside the data, such as one of labels. The data's dialect is not about it, but it may
 * be in the same encoding. */
static inline gbs_read_config gbs_side_file_config(const gbs_read_config *data)
{
    return (gbs_read_config){.skip_lines = GBS_AUTO,
                             .not_missing = data->not_missing,
                             .fallback_encoding = data->encoding,
                             .is_side_file = true};
}

#endif
