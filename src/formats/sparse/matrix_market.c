/* Matrix Market (Boisvert, Pozo and Remington, 1996): a banner, the sizes, then an entry a line. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "formats/sparse/triplets.h"
#include "formats/stream/words.h"
#include "formats/table/formats.h"

#define BANNER "%%MatrixMarket"
#define SHORT_BANNER "%MatrixMarket" /* what printf leaves of it, in careless writers */

enum {
    BYTES_A_ROW = 3 * sizeof(size_t) /* while the rows' starts are counted, and then grow */
};

/* Each enumeration follows the order of its list of words, which ends in NULL. */
// clang-format off
enum { MATRIX, VECTOR };
enum { COORDINATE, ARRAY };
enum { REAL, DOUBLE, INTEGER, UNSIGNED_INTEGER, PATTERN, COMPLEX };
enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN };
// clang-format on

static const char *const objects[] = {"matrix", "vector", NULL};
static const char *const layouts[] = {"coordinate", "array", NULL};
static const char *const fields[] = {"real",    "double",  "integer", "unsigned-integer",
                                     "pattern", "complex", NULL};
static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                         NULL};

typedef struct reader {
    gbs_word_reader words;
    int object, layout, field, symmetry;
    size_t rows, columns, entries;
    size_t row, column;     /* of the entry at hand, from 0 */
    size_t line_of_side[2]; /* the latest with an entry below the diagonal, and above it */
    gbs_triplets triplets;
} reader;

bool gbs_matrix_market_claims(const uint8_t *head, size_t size)
{
    char first[GBS_GLIMPSE_SIZE];

    gbs_head_glimpse(&(gbs_head){head, size}, "", first);
    return gbs_starts_with(first, "%%") || gbs_starts_with(first, SHORT_BANNER);
}

/* ---- Words ----------------------------------------------------------------------------------- */

static gbs_status next_data_line(gbs_word_reader *words)
{
    do
        GBS_TRY(gbs_words_next_line(words));
    while (words->rest != NULL && words->rest[0] == '%');
    return GBS_OK;
}

static gbs_status end_line(gbs_word_reader *words)
{
    if (words->rest[0] == '\0' || words->rest[0] == '%')
        return GBS_OK;
    return GBS_FAIL_AT(words, "\"%.40s\" is more than the banner allows on this line; remove it",
                       words->rest);
}

static gbs_status bad_word(const gbs_word_reader *words, const char *what, const char *word,
                           const char *wanted)
{
    if (word[0] == '\0')
        return GBS_FAIL_AT(words, "the line ends before the %s; add %s", what, wanted);
    return GBS_FAIL_AT(words, "the %s cannot be \"%.40s\"; give %s", what, word, wanted);
}

static gbs_status take_choice(gbs_word_reader *words, const char *what, const char *const *choices,
                              int *choice)
{
    const char *word = gbs_words_take(words);
    char wanted[GBS_MESSAGE_SIZE] = "one of";

    for (*choice = 0; choices[*choice] != NULL; ++*choice) {
        if (gbs_same_letters(word, choices[*choice]))
            return GBS_OK;
        gbs_append(wanted, sizeof wanted, "%s %s", *choice > 0 ? "," : "", choices[*choice]);
    }
    return bad_word(words, what, word, wanted);
}

static gbs_status take_count(gbs_word_reader *words, const char *what, size_t least, size_t most,
                             size_t *count)
{
    const char *word = gbs_words_take(words);
    char wanted[GBS_MESSAGE_SIZE];

    if (gbs_word_to_count(word, count) && *count >= least && *count <= most)
        return GBS_OK;
    gbs_format(wanted, sizeof wanted, "a whole number from %zu to %zu", least, most);
    return bad_word(words, what, word, wanted);
}

/* ---- The header ------------------------------------------------------------------------------ */

static gbs_status read_banner(reader *in)
{
    gbs_word_reader *words = &in->words;

    GBS_TRY(gbs_words_next_line(words));

    const char *banner = words->rest != NULL ? gbs_words_take(words) : "";
    if (!gbs_same_letters(banner, BANNER) && !gbs_same_letters(banner, SHORT_BANNER))
        return bad_word(words, "banner", banner, BANNER);
    GBS_TRY(take_choice(words, "object", objects, &in->object));
    GBS_TRY(take_choice(words, "format", layouts, &in->layout));
    GBS_TRY(take_choice(words, "field", fields, &in->field));
    GBS_TRY(take_choice(words, "symmetry", symmetries, &in->symmetry));

    if (in->field == COMPLEX)
        return GBS_FAIL_AT(words, "the matrix holds complex numbers, not real ones; save its real "
                                  "part, or its absolute value");
    if (in->field == PATTERN && in->layout == ARRAY)
        return GBS_FAIL_AT(words, "an array cannot be a pattern; write coordinate, or real");
    if (in->field == PATTERN && in->symmetry == SKEW_SYMMETRIC)
        return GBS_FAIL_AT(
            words, "a pattern has no signs, so it cannot be skew-symmetric; write symmetric");
    if (in->object == VECTOR && in->symmetry != GENERAL)
        return GBS_FAIL_AT(words, "a vector cannot be %s; write general", symmetries[in->symmetry]);
    return GBS_OK;
}

/* An array goes down each column. With symmetry it lists only the lower triangle. */
static size_t first_listed_row(const reader *in, size_t column)
{
    return in->symmetry == GENERAL ? 0 : column + (in->symmetry == SKEW_SYMMETRIC);
}

static size_t listed_in_array(const reader *in)
{
    const size_t longest = in->rows - first_listed_row(in, 0);

    return in->symmetry == GENERAL ? in->rows * in->columns : longest * (longest + 1) / 2;
}

static gbs_status read_sizes(reader *in)
{
    gbs_word_reader *words = &in->words;

    GBS_TRY(next_data_line(words));
    if (words->rest == NULL)
        return GBS_FAIL_AT(words, "the file ends before the line of sizes; copy or save it again");

    in->columns = 1;
    GBS_TRY(take_count(words, "number of rows", 1, INT32_MAX, &in->rows));
    if (in->object == MATRIX)
        GBS_TRY(take_count(words, "number of columns", 1, GBS_MAX_COLUMNS, &in->columns));
    in->entries = listed_in_array(in);
    if (in->layout == COORDINATE)
        GBS_TRY(take_count(words, "number of entries", 0, UINT32_MAX, &in->entries));

    if (in->symmetry != GENERAL && in->rows != in->columns)
        return GBS_FAIL_AT(words,
                           "a %s matrix cannot be %zu x %zu; correct the sizes or the banner",
                           symmetries[in->symmetry], in->rows, in->columns);
    if (in->rows > gbs_memory_limit() / BYTES_A_ROW)
        return GBS_FAIL_AT(words, "%zu rows cannot fit in memory; use fewer", in->rows);
    return end_line(words);
}

/* ---- Entries --------------------------------------------------------------------------------- */

static gbs_status take_place(reader *in)
{
    size_t row = 1;
    size_t column = 1;

    GBS_TRY(take_count(&in->words, "row", 1, in->rows, &row));
    if (in->object == MATRIX)
        GBS_TRY(take_count(&in->words, "column", 1, in->columns, &column));
    in->row = row - 1;
    in->column = column - 1;
    return GBS_OK;
}

static void step_through_array(reader *in, size_t entry)
{
    in->row = entry > 0 ? in->row + 1 : first_listed_row(in, 0);
    if (in->row == in->rows) {
        in->column++;
        in->row = first_listed_row(in, in->column);
    }
}

/* The format lists the lower triangle. The upper one is as clear, but both would count twice. */
static gbs_status add_mirror(reader *in, double number)
{
    const bool is_above = in->row < in->column;

    in->line_of_side[is_above] = in->words.line;
    if (in->line_of_side[!is_above] > 0)
        return GBS_FAIL_AT(
            &in->words,
            "this entry and that of line %zu lie on both sides of the diagonal; list "
            "only the lower triangle of a %s matrix, or write general in the banner",
            in->line_of_side[!is_above], symmetries[in->symmetry]);
    return gbs_triplets_add(&in->triplets, in->column, in->row, number);
}

static gbs_status add_number(reader *in, double number)
{
    const bool is_skew = in->symmetry == SKEW_SYMMETRIC;

    if (number == 0)
        return GBS_OK;
    if (is_skew && in->row == in->column)
        return GBS_FAIL_AT(&in->words, "a skew-symmetric matrix has only zeros on its diagonal; "
                                       "remove the entry, or correct the banner");
    if (in->symmetry != GENERAL && in->row != in->column)
        GBS_TRY(add_mirror(in, is_skew ? -number : number));
    return gbs_triplets_add(&in->triplets, in->row, in->column, number);
}

static gbs_status read_entry(reader *in, size_t entry)
{
    gbs_word_reader *words = &in->words;
    double number = 1;

    if (in->layout == COORDINATE)
        GBS_TRY(take_place(in));
    else
        step_through_array(in, entry);

    if (in->field != PATTERN) {
        const char *word = gbs_words_take(words);

        if (!gbs_word_to_number(word, &number))
            return bad_word(words, "value", word, "a number, such as 2.5");
    }
    GBS_TRY(end_line(words));
    return add_number(in, number);
}

static gbs_status read_entries(reader *in)
{
    gbs_word_reader *words = &in->words;

    for (size_t entry = 0; entry < in->entries; entry++) {
        GBS_TRY(next_data_line(words));
        if (words->rest == NULL)
            return GBS_FAIL_AT(words,
                               "the file is cut short after %zu of its %zu entries; "
                               "copy or save it again",
                               entry, in->entries);
        GBS_TRY(read_entry(in, entry));
    }

    GBS_TRY(next_data_line(words));
    if (words->rest != NULL)
        return GBS_FAIL_AT(words,
                           "there are more entries than the %zu that the sizes promise; "
                           "correct the line of sizes",
                           in->entries);
    return GBS_OK;
}

static gbs_status read_matrix(reader *in, gbs_table **table)
{
    GBS_TRY(read_banner(in));
    GBS_TRY(read_sizes(in));
    GBS_TRY(read_entries(in));

    GBS_TRY(gbs_table_create_sparse(gbs_input_origin(in->words.input), in->columns, table));
    (*table)->is_vector = in->object == VECTOR;
    return gbs_triplets_fill(&in->triplets, in->rows, *table);
}

gbs_status gbs_matrix_market_read(gbs_input *input, const gbs_context *ctx,
                                  const gbs_read_config *config, gbs_table **table)
{
    reader in = {{input}};
    const gbs_status status = read_matrix(&in, table);

    (void)ctx, (void)config;
    free(in.triplets.items);
    return status;
}
