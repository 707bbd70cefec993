/* A table in memory: what every reader makes and every writer takes. It knows no model. */
#ifndef GBS_FORMATS_TABLE_TABLE_H
#define GBS_FORMATS_TABLE_TABLE_H

#include "base/text.h"
#include "formats/stream/limits.h"
#include "formats/table/read_config.h"

/* Cells take the narrowest type that holds all of them exactly, and widen as they are added, so
 * that bits cost a byte each however the file spelt them. NaN is a missing cell. */
typedef enum gbs_cell_type {
    GBS_CELLS_BYTE,
    GBS_CELLS_FLOAT,
    GBS_CELLS_DOUBLE
} gbs_cell_type;

/* Distinct texts, numbered in the order of their first appearance. */
typedef struct gbs_labels {
    char **texts;
    size_t count, capacity;
    uint32_t *index; /* a hash table over the texts */
    size_t index_size;
    bool ignores_case; /* texts that differ only in the case of ASCII letters count as one */
} gbs_labels;

enum {
    GBS_GREY = 1, /* channels */
    GBS_RGB = 3,
    GBS_WHITE = 255
};

static inline size_t gbs_picture_cells(gbs_picture shape)
{
    return gbs_times(gbs_times(shape.height, shape.width), shape.channels);
}

struct gbs_table {
    char *origin; /* the file, as messages name it */
    size_t rows, columns;

    gbs_cell_type type;
    void *cells;     /* rows x columns; in a sparse table, one for each entry */
    size_t capacity; /* in cells */
    bool borrowed;   /* the cells are another's, and must be neither changed nor released */

    /* The read-only file in which the cells lie, or NULL. They may be wider than they need be. */
    struct gbs_mapping *mapping;

    /* A sparse table lists each row's entries in column order, and its other cells are zero. */
    size_t *row_start; /* rows + 1, or NULL in a dense table */
    uint32_t *entry_column;
    size_t entry_count, entry_capacity;

    char **names;         /* one a column, or NULL */
    char **arrow_formats; /* the Arrow type that each column came in, or NULL; so may an item be */
    gbs_labels *labels;   /* one a column, or NULL. A column with labels holds their numbers */
    uint32_t *lines;      /* the line on which each row starts, or NULL where there are no lines */
    char **row_names;     /* the names of sequences or the index of a data frame, or NULL */
    size_t row_capacity;  /* of row_start, lines and row_names */

    gbs_picture picture;
    double divisor;   /* cells are divided by it on their way to a model: 255 for pixels, else 1 */
    double white;     /* the value that a picture shows as white, or 0 to go by the cells' range */
    bool single;      /* the numbers are floats by origin, and are written with a float's digits */
    bool is_vector;   /* one number a row, written to .npy with one dimension */
    bool has_bare_na; /* a label such as NA came without quotes, and goes out so under "verbatim" */
    bool open_ended;  /* the format cannot state its width, so further columns are all zero */

    bool is_one_picture; /* the whole of a PNG or JPEG file, and no grid of rows */
    bool is_photo;       /* one picture of whole tones, which is drawn pixel for pixel */
    uint16_t *alpha;     /* such a picture's opacity, from 0 to `white` for each pixel; or NULL */
    bool has_subfolders; /* its origin is a folder of pictures, with some of them in classes */
    gbs_table **album;   /* a picture for each row (album.h), or NULL */
    size_t album_capacity;

    /* Where the table is one chunk of an output: the rows that are written before and after it. */
    size_t rows_before, rows_after;

    /* In an alignment, the letters that every column has for its labels. Else NULL. */
    const char *alphabet;

    /* In a table of genotypes, the alleles that each column counts among, or 0 for the names. Else
     * NULL. */
    const uint8_t *trials;

    gbs_conventions reading;
    gbs_arena arena; /* of its texts */

    struct gbs_spellings *spellings; /* numbers as the file wrote them, under "verbatim" */
    struct gbs_corpus *corpus;       /* the sentences of a text, in place of any cells, or NULL */
};

enum {
    GBS_PLACE_SIZE = 512
};
#define GBS_NOWHERE SIZE_MAX

/* The text by which a cell that is not missing names something, so that 7 is one id in a column of
 * numbers and in one of labels. It refuses a number that may have been rounded. */
gbs_status gbs_table_id(const gbs_table *table, size_t row, size_t column,
                        char number[GBS_NUMBER_SIZE], const char **id);

/* Fails, with a message that starts with `origin`, past GBS_MAX_COLUMNS. */
gbs_status gbs_check_columns(const char *origin, size_t columns);

/* A dense table of zeros. Set `type` to the widest that is needed, to save widening later. */
gbs_status gbs_table_create(const char *origin, size_t rows, size_t columns, gbs_cell_type type,
                            gbs_table **table);

/* Leaves `*table` to the caller if `status` is good, and otherwise destroys it. */
static inline gbs_status gbs_table_unless(gbs_status status, gbs_table **table)
{
    if (status != GBS_OK) {
        gbs_table_destroy(*table);
        *table = NULL;
    }
    return status;
}

/* A sparse table with no rows yet. */
gbs_status gbs_table_create_sparse(const char *origin, size_t columns, gbs_table **table);

/* Adds `count` rows to a dense table. `cells` are of the given type, and aligned for it. */
gbs_status gbs_table_append_rows(gbs_table *table, const void *cells, gbs_cell_type type,
                                 size_t count);

/* Adds an entry to a sparse table's next row, to the right of those it has, and widens the table
 * to hold the column, whose number fits 32 bits. The row counts once it is ended. */
gbs_status gbs_table_append_entry(gbs_table *table, size_t column, double number);
gbs_status gbs_table_end_row(gbs_table *table);

/* A copy that may be changed. A sparse table stays so, unless `dense`. */
gbs_status gbs_table_copy(const gbs_table *table, bool dense, gbs_table **copied);

/* A dense table of the given rows, in the given order, with all else that `table` knows. */
gbs_status gbs_table_select(const gbs_table *table, const size_t *rows, size_t count,
                            gbs_table **selection);

/* Sets a cell of a dense table, widening the table if it must. */
gbs_status gbs_table_set_number(gbs_table *table, size_t row, size_t column, double number);
gbs_status gbs_table_set_label(gbs_table *table, size_t row, size_t column, const char *text);

/* The same for stored cell number `at`, dense or sparse. */
gbs_status gbs_table_set_stored(gbs_table *table, size_t at, double number);

/* Makes labels of the numbers in a column that has no labels yet, spelt as the file had them. */
gbs_status gbs_table_make_text(gbs_table *table, size_t column);

/* Forgets the labels that no cell of a dense table holds. */
gbs_status gbs_table_prune_labels(gbs_table *table);

/* The number of one of a column's labels, which is added if it is new. */
gbs_status gbs_table_add_label(gbs_table *table, size_t column, const char *text, size_t *number);

/* Names a column. A table has names for all of its columns, or for none. */
gbs_status gbs_table_set_name(gbs_table *table, size_t column, const char *name);

/* The same for a row that the table already has, and for the line on which it starts. */
gbs_status gbs_table_set_row_name(gbs_table *table, size_t row, const char *name);
gbs_status gbs_table_set_line(gbs_table *table, size_t row, size_t line);

/* Notes the type that a column came in, as a format string of the Arrow C data interface. */
gbs_status gbs_table_set_arrow_format(gbs_table *table, size_t column, const char *format);

/* Makes a dense table's columns those of an alignment. */
gbs_status gbs_table_set_alphabet(gbs_table *table, const char *alphabet);

/* Adds a column of missing cells to a dense table, before column `at`. `name` is used if the
 * table has names. */
gbs_status gbs_table_insert_column(gbs_table *table, size_t at, const char *name);

/* Copies the texts of `from` into the arena. */
gbs_status gbs_conventions_copy(gbs_arena *arena, gbs_conventions *to, const gbs_conventions *from);

/* All of a row's cells, dense or sparse, as `columns` doubles. */
void gbs_table_get_row(const gbs_table *table, size_t row, double *numbers);

static inline size_t gbs_cell_size(gbs_cell_type type)
{
    if (type == GBS_CELLS_BYTE)
        return sizeof(uint8_t);
    return type == GBS_CELLS_FLOAT ? sizeof(float) : sizeof(double);
}

static inline size_t gbs_stored_count(const gbs_table *table)
{
    return table->row_start != NULL ? table->entry_count : table->rows * table->columns;
}

/* Stored cell number `at`: row * columns + column, or the number of a sparse entry. */
static inline double gbs_table_stored(const gbs_table *table, size_t at)
{
    if (table->type == GBS_CELLS_BYTE)
        return ((const uint8_t *)table->cells)[at];
    if (table->type == GBS_CELLS_FLOAT)
        return ((const float *)table->cells)[at];
    return ((const double *)table->cells)[at];
}

static inline bool gbs_table_holds_text(const gbs_table *table, size_t column)
{
    return table->labels != NULL && table->labels[column].count > 0;
}

/* How a message starts: `pixels.csv, line 12, column "p407"`, or `x.npy, row 3, column 5`.
 * Either `row` or `column` may be GBS_NOWHERE. Returns `place`. */
const char *gbs_table_place(const gbs_table *table, size_t row, size_t column,
                            char place[GBS_PLACE_SIZE]);

/* The number of `text`, which is added if it is new. Labels start from {0}. */
gbs_status gbs_labels_add(gbs_labels *labels, const char *text, size_t *number);

/* The number of `text`, or GBS_NOWHERE. */
size_t gbs_labels_find(const gbs_labels *labels, const char *text);

void gbs_labels_release(gbs_labels *labels);

#endif
