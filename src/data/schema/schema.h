/* How a model reads a table: each column's name, kind and units, and the unit that stands for it.
 */
#ifndef GBS_DATA_SCHEMA_SCHEMA_H
#define GBS_DATA_SCHEMA_SCHEMA_H

#include <string.h>

#include "base/text.h"
#include "data/schema/data_config.h"
#include "data/schema/summary.h"
#include "formats/table/table.h"
#include "formats/values/style.h"
#include "units/units.h"

enum {
    GBS_MAX_LABELS = 1 << 16, /* of a column whose rare labels a table model pools */
    GBS_MAX_KINDS = 12        /* groups in one layer, which has one for each kind that it uses */
};

/* The notes of columns that are set aside at the user's word. */
#define GBS_LABEL_NOTE "it is the label"
#define GBS_WEIGHTS_NOTE "the row weights"
#define GBS_ASKED_NOTE "as asked"
#define GBS_GIVEN_NOTE "given"
#define GBS_BY_NOTE "it names the sequence"

#define GBS_ORDINAL "ordinal"

typedef struct gbs_column {
    const char *name;           /* NULL where the columns have no names */
    const gbs_kind *kind;       /* NULL where the column is set aside */
    const char *note;           /* why it is set aside */
    const gbs_kind *given_kind; /* of one that is set aside as part of the context */
    uint32_t levels;

    /* A coded column gives each level a number, and perhaps a text. A text's number may be NaN. */
    double *codes;
    const char **labels;
    bool is_ticked; /* level 0 is a blank cell, as in a column of x and nothing */

    /* In any other, the user's value is shift + scale * the unit's. */
    double shift, scale;
    const gbs_style *style; /* of an amount or a date, or NULL */
    int decimals; /* of the training data; more than GBS_MAX_DECIMALS where it was unrounded */

    bool has_floor; /* no cell that is written is negative */

    bool is_ordinal; /* a Gaussian column that a table model cuts into bins */

    bool constant;    /* every training row had the same value, */
    double its_value; /* which is this one of the unit's */

    bool is_label;    /* it holds the class: categorical, and alone in the last group */
    bool is_appended; /* a label that came from a file of its own */

    size_t group, unit;
} gbs_column;

/* What a row is modelled given: some of its columns, and the rows before it (context.h). */
typedef struct gbs_context_layout {
    size_t history;           /* in rows */
    struct gbs_schema *given; /* a view in which just those columns have units, or NULL */

    /* Of features: those of the given columns, those of each earlier row, and all. */
    size_t of_given, of_frame, count;

    float *scales; /* of the features of each earlier row */
    float *trend;  /* or NULL */
} gbs_context_layout;

/* It starts from {0}. */
typedef struct gbs_schema {
    gbs_column *columns;
    size_t count;
    gbs_picture picture;  /* of the columns that hold no classes */
    const char *alphabet; /* or NULL */
    int binarize;
    double scale; /* as the option gave it; each column's own scale includes it */

    gbs_conventions reading;
    bool skips_totals; /* the training data had rows of totals, so later data may */
    bool is_of_0_1;    /* it was stored by release 0.1.0, and reads data by the rules of that */

    json_t *coding; /* a table model's bins and ties (models/table/coding.h), or NULL */
    gbs_context_layout context;

    /* The visible groups, without parameters, and the columns of their units. */
    size_t group_count, unit_count;
    gbs_units groups[GBS_MAX_KINDS];
    size_t *columns_of[GBS_MAX_KINDS];

    gbs_arena arena;
} gbs_schema;

static inline bool gbs_has_context(const gbs_schema *schema)
{
    return schema->context.count > 0;
}

static inline bool gbs_has_note(const gbs_column *column, const char *note)
{
    return column->note != NULL && strcmp(column->note, note) == 0;
}

/* The label, or NULL. */
static inline const gbs_column *gbs_schema_label(const gbs_schema *schema)
{
    if (schema->group_count == 0)
        return NULL;

    const gbs_column *last = &schema->columns[schema->columns_of[schema->group_count - 1][0]];
    return last->is_label ? last : NULL;
}

/* How many groups come before the label's: all of them, where there is no label. */
static inline size_t gbs_input_groups(const gbs_schema *schema)
{
    return schema->group_count - (gbs_schema_label(schema) != NULL);
}

/* As users name it. */
static inline const char *gbs_kind_name(const gbs_column *column)
{
    if (column->kind == NULL)
        return column->given_kind != NULL ? column->given_kind->name : "ignore";
    return column->is_ordinal ? GBS_ORDINAL : column->kind->name;
}

/* The first column of a kind that a table model cannot take, or NULL. */
const gbs_column *gbs_find_untabular(const gbs_schema *schema);

/* Whether a column is the label, or was set aside for being one. */
bool gbs_holds_classes(const gbs_column *column);

/* Whether the picture has one cell for each column that holds no classes. */
bool gbs_picture_fits(const gbs_schema *schema);

/* Whether the units beside the label are all the cells of a picture. */
bool gbs_inputs_are_picture(const gbs_schema *schema);

/* Copies `from` and gives it the label that the config names, in place of any that it has. If it
 * names none, it is a plain copy. The other groups keep their numbers and units. */
gbs_status gbs_schema_add_label(gbs_schema *to, const gbs_schema *from, const gbs_table *table,
                                const gbs_context *ctx, const gbs_data_config *config);

/* Copies `from` without its label. A column of the table is set aside, and an appended one goes. */
gbs_status gbs_schema_drop_label(gbs_schema *to, const gbs_schema *from);

/* Makes `count` columns that are set aside, and have a scale of one. */
gbs_status gbs_schema_begin(gbs_schema *schema, size_t count);

/* Sorts the columns into groups, once their kinds are settled. */
gbs_status gbs_schema_finish(gbs_schema *schema);

/* Decides every column's kind, from its values and the config. `summaries` are the table's.
 * A column that is too doubtful to train on is an error, or if `lenient` a warning. */
gbs_status gbs_schema_infer(gbs_schema *schema, const gbs_table *table,
                            const gbs_summary *summaries, const gbs_context *ctx,
                            const gbs_data_config *config, bool lenient);

/* Gives a column of a known kind its levels, codes or units, from the table's column `index`. */
gbs_status gbs_schema_fit_column(gbs_schema *schema, size_t index, const gbs_table *table,
                                 const gbs_summary *summary);

/* Makes each distinct value of the table's column `index` one level of the schema's. */
gbs_status gbs_schema_code_column(gbs_schema *schema, size_t index, const gbs_table *table,
                                  const gbs_summary *summary);

/* Reads later data as the training data was read. */
gbs_status gbs_schema_read_table(const gbs_schema *schema, const char *path, const gbs_context *ctx,
                                 const gbs_read_config *config, gbs_table **table);

/* Tells the notice callback what was decided. */
void gbs_schema_announce(const gbs_schema *schema, const gbs_context *ctx);

/* Warns of one pair of labels that differ only in letter case, which is more often a slip than not.
 */
void gbs_warn_of_alike_labels(const gbs_schema *schema, const gbs_context *ctx);

size_t gbs_schema_slots(const gbs_schema *schema);

/* The column that a user means by a name or a number from 1. `flag` starts the message if none. */
gbs_status gbs_schema_find(const gbs_schema *schema, const char *name, const char *flag,
                           size_t *index);

/* Splits "COLUMN=VALUE" and finds the column. `*value` points into `setting`. */
gbs_status gbs_schema_find_setting(const gbs_schema *schema, const char *setting, const char *flag,
                                   size_t *index, const char **value);

/* The number that users know a column by: that of the focus's residue, or else its own from 1. The
 * second gives GBS_NOWHERE if there is no such column. */
int64_t gbs_column_number(const gbs_schema *schema, size_t index);
size_t gbs_column_numbered(const gbs_schema *schema, int64_t number);

/* A column's name, or its number, as a user would give it. */
const char *gbs_schema_title(const gbs_schema *schema, size_t index, char text[GBS_NUMBER_SIZE]);

/* Whether a column with a unit holds bits or categories, which noise changes into each other. */
static inline bool gbs_holds_labels(const gbs_column *column)
{
    return column->kind->levels == 2 || column->kind->form == GBS_INDICES;
}

/* Fails for such a column if that chance of a change would leave nothing of it. */
gbs_status gbs_schema_check_noise(const gbs_schema *schema, size_t index, double noise);

/* The stored form, and back. Reading fails with GBS_ERROR_DATA and a few words on the damage. */
json_t *gbs_schema_to_json(const gbs_schema *schema);
gbs_status gbs_schema_from_json(gbs_schema *schema, json_t *json);
gbs_status gbs_schema_copy(gbs_schema *to, const gbs_schema *from);

/* A coded column's labels, or its codes where it has no labels. */
json_t *gbs_column_levels_json(const gbs_column *column);

/* The columns as `info` lists them. `summaries` may be NULL, and then `rows` is unused. */
json_t *gbs_schema_describe(const gbs_schema *schema, const gbs_summary *summaries, size_t rows);

void gbs_schema_release(gbs_schema *schema);

/* The report of `info` on a table. */
gbs_status gbs_describe_table(const gbs_table *table, const gbs_context *ctx,
                              const gbs_data_config *config, gbs_report **report);

/* ---- Columns by name ------------------------------------------------------------------------- */

/* Columns by name, where there are too many to search one by one. */

/* It starts from {0}, or from {.distinct.ignores_case = true}. Release it even on failure. */
typedef struct gbs_names {
    gbs_labels distinct;
    size_t *columns; /* the first that was added under each distinct name */
    size_t capacity;
} gbs_names;

gbs_status gbs_names_add(gbs_names *names, const char *name, size_t column);

/* The column, or GBS_NOWHERE. */
size_t gbs_names_find(const gbs_names *names, const char *name);

void gbs_names_release(gbs_names *names);

#endif
