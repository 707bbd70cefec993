/* A table seen through a schema: it gives any row as the values of the visible units. */
#ifndef GBS_DATA_SOURCE_SOURCE_H
#define GBS_DATA_SOURCE_SOURCE_H

#include "data/schema/cell.h"

enum {
    GBS_NO_SHORTCUT = UINT8_MAX
};

/* It starts from {0}, borrows the table and the schema, and is read-only once it is open. */
typedef struct gbs_source {
    const gbs_table *table; /* `given`, or else `masked` */
    const gbs_schema *schema;
    const gbs_table *given;
    gbs_table widened; /* a view, where `given` is sparse and stops short of the model's columns */
    gbs_table
        *masked; /* a copy in which the user's marks and rows of totals are missing, or NULL */
    gbs_text_list marks;          /* all of those */
    bool *is_total;               /* each row, or NULL where none is */
    const gbs_summary *summaries; /* of the table's columns, or NULL if none were needed */

    size_t *place_of;  /* each of the schema's columns in the table, or GBS_NOWHERE */
    size_t *column_at; /* and each of the table's in the schema */
    double **encoded;  /* for each of the table's columns of text, the value of each label */
    float *zero_row[GBS_MAX_KINDS]; /* what a sparse table's absent entries come to */
    bool plain[GBS_MAX_KINDS]; /* a group is a run of the table's columns of numbers, uncoded */
    double *shifts[GBS_MAX_KINDS], *factors[GBS_MAX_KINDS]; /* that standardise such a group */

    /* For another group in a table of bytes: each unit's value for each byte, or GBS_NO_SHORTCUT.
     */
    uint8_t (*by_byte[GBS_MAX_KINDS])[UINT8_MAX + 1];

    bool holds_bits;  /* its rows are a run of bytes of 0 and 1, or entries that turn bits on */
    uint32_t *bit_at; /* in the second case, each column's bit, or UINT32_MAX; else NULL */

    bool has_greys;           /* some binary unit is given a value between 0 and 1 */
    bool as_given;            /* or even outside them: the option of that name is in force */
    uint32_t *missing_in_row; /* each row, or NULL where no row has any */
    size_t missing;
    size_t input_missing; /* without the unlabelled rows, each of which is one missing cell above */

    float *classes; /* each row's, or NaN if it is unlabelled; NULL where the schema has no label */
    size_t labelled;
    bool seeks_totals; /* even if the training data had none */
    bool skips_labels; /* it counts every row as unlabelled, whatever the table says */

    struct gbs_contexts *contexts; /* of its rows (contexts.h), where the schema has them */

    gbs_arena arena;
} gbs_source;

/* Matches the table's columns to a model's, and checks every cell. A label's classes come from the
 * option "labels" or "label", or else from its own column. Without that, no row is labelled. */
gbs_status gbs_source_open(gbs_source *source, const gbs_schema *schema, const gbs_table *table,
                           const gbs_context *ctx, const gbs_data_config *config);

/* Its two steps, between which a schema may be inferred from the source's table. */
gbs_status gbs_source_begin(gbs_source *source, const gbs_schema *schema, const gbs_table *table,
                            const gbs_context *ctx, const gbs_data_config *config);
gbs_status gbs_source_bind(gbs_source *source, const gbs_context *ctx,
                           const gbs_data_config *config, gbs_origin origin);

/* The same for training data, from which the schema is first inferred. */
gbs_status gbs_source_open_new(gbs_source *source, gbs_schema *schema, const gbs_table *table,
                               const gbs_context *ctx, const gbs_data_config *config);

/* Writes one row's values, a float for each unit of each group. A missing cell is NaN, as is a
 * label that training did not see. A categorical unit's value is its category. */
void gbs_source_read(const gbs_source *source, size_t row, float *const cells[]);

/* The same as a row of bits, where the source `holds_bits`. */
void gbs_source_read_bits(const gbs_source *source, size_t row, uint64_t *bits);

/* Starts to bring a row into cache, for a read that will follow. */
void gbs_source_expect(const gbs_source *source, size_t row);

static inline bool gbs_row_has_missing(const gbs_source *source, size_t row)
{
    return source->missing_in_row != NULL && source->missing_in_row[row] > 0;
}

/* A row's missing cells, not counting its label. */
static inline uint32_t gbs_input_missing(const gbs_source *source, size_t row)
{
    if (source->input_missing == 0)
        return 0;
    return source->missing_in_row[row] - (source->classes != NULL && isnan(source->classes[row]));
}

/* The schema's column at a place in the table, if it has a unit and is not the label. */
static inline const gbs_column *gbs_source_column(const gbs_source *source, size_t place)
{
    const size_t index = source->column_at[place];

    if (index == GBS_NOWHERE || source->schema->columns[index].kind == NULL ||
        source->schema->columns[index].is_label)
        return NULL;
    return &source->schema->columns[index];
}

/* The unit's value for a stored cell at that place. */
static inline float gbs_source_encode(const gbs_source *source, const gbs_column *column,
                                      size_t place, double cell)
{
    if (source->encoded[place] != NULL && !isnan(cell))
        return (float)source->encoded[place][(size_t)cell];
    if (source->as_given)
        return (float)(cell / source->table->divisor / column->scale);
    return (float)gbs_encode_number(column, cell / source->table->divisor);
}

/* The same for a column of numbers, in the user's units and in full. */
static inline double gbs_source_number(const gbs_source *source, const gbs_column *column,
                                       size_t place, double cell)
{
    const double number = source->encoded[place] != NULL && !isnan(cell)
                              ? column->shift + column->scale * source->encoded[place][(size_t)cell]
                              : gbs_value_of_number(column, cell / source->table->divisor);

    return isfinite(number) ? number : NAN;
}

/* Warns that `count` cells count as `fate`, for holding labels that training did not see. The last
 * error tells of the first. */
void gbs_warn_of_unseen(size_t count, const char *fate, const gbs_context *ctx);

/* Finds each of the schema's columns in the table, by name where both have names. */
gbs_status gbs_match_columns(gbs_source *source, const gbs_context *ctx,
                             const gbs_data_config *config);

/* Checks the cells of a source that is ready to read, if they are all bits or greys. */
gbs_status gbs_source_check_bits(gbs_source *source, const gbs_context *ctx,
                                 const gbs_data_config *config, bool *is_done);

void gbs_source_release(gbs_source *source);

#endif
