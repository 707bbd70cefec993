/* How a delimited file is written, as its first lines show. */
#ifndef GBS_FORMATS_DELIMITED_DIALECT_H
#define GBS_FORMATS_DELIMITED_DIALECT_H

#include "formats/delimited/records.h"
#include "formats/table/table.h"
#include "formats/values/cell_text.h"

/* The records of the kept lines under one separator, less blank lines and comments. */
typedef struct gbs_excerpt {
    gbs_record *rows;
    size_t count;
    size_t usual_width; /* the commonest number of fields above one, or else one */
} gbs_excerpt;

typedef struct gbs_dialect {
    const char *origin;
    const gbs_context *ctx;
    const gbs_read_config *config;
    gbs_notation notation;
    char settled_mark; /* the decimal mark, unless no cell shows it or the file is plain CSV */
    gbs_excerpt excerpt;

    gbs_record header; /* with no fields where there is none */
    size_t first_line; /* of the first record after the title */
    size_t width;      /* the fields of a row, with the index and without the padding */
    size_t width_line; /* the line that set the width */
    bool padded;       /* empty fields may follow a row's last cell */
    bool has_index;    /* the first field names the row */

    gbs_arena arena;
} gbs_dialect;

/* Each step adds to a dialect that starts with its origin and config, and tells the user of any
 * choice that was not certain. The first also sets the separator of `records`. */
gbs_status gbs_find_separator(gbs_dialect *dialect, gbs_records *records);
gbs_status gbs_find_decimal_mark(gbs_dialect *dialect, char separator);
gbs_status gbs_find_layout(gbs_dialect *dialect, gbs_records *records);

/* What a cell is before the decimal mark is known: a number, if either mark makes it one. */
gbs_cell_kind gbs_kind_under_either_mark(const gbs_read_config *config, const char *text);

/* A copy of a record that lasts as long as the arena, after `gap` empty fields. */
gbs_status gbs_record_keep(const gbs_record *record, size_t gap, gbs_arena *arena,
                           gbs_record *copy);

/* The text of a field, which is empty past the record's end. */
static inline const char *gbs_field_text(const gbs_record *record, size_t column)
{
    return column < record->count ? record->fields[column].text : "";
}

static inline gbs_cell gbs_field_cell(const gbs_dialect *dialect, const gbs_record *record,
                                      size_t column)
{
    return gbs_cell_read(&dialect->notation, gbs_field_text(record, column));
}

/* Warns of a word among numbers. */
void gbs_voice_doubts(const gbs_table *table, const gbs_dialect *dialect);

#endif
