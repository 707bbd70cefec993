/* The text of libsvm and SVMlight: on each line labels, then INDEX:VALUE for what is not zero. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "formats/stream/words.h"
#include "formats/table/formats.h"

#define QUERY "qid:"
#define REMEDY "correct it, or give --format delimited if this is a table"

enum {
    LINES_TO_JUDGE = 100 /* the first rows may be all zeros, and show only a label */
};

typedef struct reader {
    gbs_word_reader words;
    gbs_table *table;
    size_t first_index; /* those before it are dropped */
    size_t next_index;  /* the least that the line's next pair may have */
    size_t min_index;   /* in the file */
    size_t index_count; /* one more than the greatest in the file */
} reader;

/* ---- Recognising ----------------------------------------------------------------------------- */

static char *cut_comment(char *line)
{
    line[strcspn(line, "#")] = '\0';
    return line;
}

static bool is_query(const char *word)
{
    return strncmp(word, QUERY, strlen(QUERY)) == 0;
}

static bool is_pair(const char *word)
{
    const char *colon = word + strspn(word, GBS_DIGITS);
    double number = 0;

    return colon > word && *colon == ':' && gbs_word_to_number(colon + 1, &number);
}

/* Whether the word is numbers between commas, or empty. */
static bool are_labels(const char *word)
{
    while (*word != '\0') {
        const size_t length = strcspn(word, ",");
        char label[GBS_GLIMPSE_SIZE];
        double number = 0;

        if (!gbs_word_to_number(gbs_format(label, sizeof label, "%.*s", (int)length, word),
                                &number))
            return false;
        word += length + (word[length] == ',');
    }
    return true;
}

/* Takes the line's labels. A row of a multilabel file may have none. */
static const char *take_labels(gbs_word_reader *words)
{
    return words->rest[strcspn(words->rest, ": \t")] == ':' ? "" : gbs_words_take(words);
}

/* A time of day passes for a pair, but for the zero that pads it, as in 09:30 and 10:05. */
static bool is_padded(const char *number)
{
    return number[0] == '0' && strspn(number, GBS_DIGITS) > 1;
}

/* Further pairs vouch for a line whose label is wrong, which is then reported. */
static bool starts_as_pairs(const char *labels, gbs_word_reader *words)
{
    const char *first = gbs_words_take(words);

    if (is_query(first))
        return true;
    if (!is_pair(first) || is_padded(first) || is_padded(strchr(first, ':') + 1))
        return false;
    return words->rest[0] == '\0' ? are_labels(labels) : is_pair(gbs_words_take(words));
}

/* The first line that has more than labels decides. */
bool gbs_libsvm_claims(const uint8_t *head, size_t size)
{
    gbs_head lines = {head, size};
    char line[GBS_GLIMPSE_SIZE];

    for (size_t at = 0; at < LINES_TO_JUDGE && gbs_head_glimpse(&lines, "#", line); at++) {
        gbs_word_reader words = {.rest = cut_comment(line)};
        const char *labels = take_labels(&words);

        if (labels[0] == '\0' && is_pair(words.rest))
            continue; /* alone on its line, it is as likely a time of day */
        if (words.rest[0] != '\0')
            return starts_as_pairs(labels, &words);
        if (!are_labels(labels))
            return false;
    }
    return false;
}

/* ---- Reading --------------------------------------------------------------------------------- */

static gbs_status read_pair(reader *in, char *word)
{
    char *colon = strchr(word, ':');
    size_t index = 0;
    double number = 0;

    if (colon == NULL)
        return GBS_FAIL_AT(&in->words, "\"%.40s\" is no INDEX:VALUE of libsvm; " REMEDY, word);
    *colon = '\0';
    if (!gbs_word_to_count(word, &index))
        return GBS_FAIL_AT(&in->words, "the index \"%.40s\" is no whole number from 0 up; " REMEDY,
                           word);
    if (index > GBS_MAX_COLUMNS)
        return GBS_FAIL_AT(&in->words,
                           "index %.40s is past the %d columns that a table can have; renumber the "
                           "columns that are in use",
                           word, GBS_MAX_COLUMNS);
    if (!gbs_word_to_number(colon + 1, &number))
        return GBS_FAIL_AT(&in->words, "the value \"%.40s\" of index %zu is no number; " REMEDY,
                           colon + 1, index);
    if (index < in->next_index)
        return GBS_FAIL_AT(&in->words,
                           "index %zu follows index %zu; put a line's indices in rising order, "
                           "each once",
                           index, in->next_index - 1);

    in->next_index = index + 1;
    in->min_index = gbs_min(in->min_index, index);
    in->index_count = gbs_max(in->index_count, index + 1);
    return number != 0 && index >= in->first_index
               ? gbs_table_append_entry(in->table, index, number)
               : GBS_OK;
}

static gbs_status read_row(reader *in)
{
    gbs_word_reader *words = &in->words;
    const char *labels = take_labels(words);

    if (!are_labels(labels))
        return GBS_FAIL_AT(words, "the label \"%.40s\" is no number, as libsvm wants; " REMEDY,
                           labels);
    if (is_query(words->rest))
        gbs_words_take(words);

    in->next_index = 0;
    while (words->rest[0] != '\0')
        GBS_TRY(read_pair(in, gbs_words_take(words)));
    GBS_TRY(gbs_table_end_row(in->table));
    return gbs_table_set_line(in->table, in->table->rows - 1, words->line);
}

/* Indices count as in training, or else from 1 unless the file shows an index 0. */
static void number_columns(const reader *in, const gbs_context *ctx, const gbs_read_config *config)
{
    const gbs_conventions *trained = config->precedent != NULL ? &config->precedent->reading : NULL;
    const size_t base = trained != NULL && trained->has_index_base ? trained->index_base
                                                                   : gbs_min(in->min_index, 1);
    gbs_table *table = in->table;

    if (in->min_index < base)
        gbs_warn(ctx,
                 "%s: index 0 is ignored, as the indices of the training data start at 1; "
                 "if this file counts from 0, add 1 to each",
                 table->origin);
    for (size_t at = 0; at < table->entry_count; at++)
        table->entry_column[at] -= base;
    table->columns = gbs_max(in->index_count, base) - base;
    table->reading = (gbs_conventions){.has_index_base = true, base};
    gbs_notice(ctx,
               "%s: read as libsvm with indices from %zu; the labels that lead its lines "
               "are not columns",
               table->origin, base);
}

static gbs_status read_label(reader *in)
{
    const char *text = take_labels(&in->words);
    double label = NAN;

    if (text[0] != '\0' && !gbs_word_to_number(text, &label))
        return GBS_FAIL_AT(&in->words, "\"%.40s\" is not one number; give each row one label",
                           text);
    GBS_TRY(gbs_table_append_rows(in->table, &label, GBS_CELLS_DOUBLE, 1));
    return gbs_table_set_line(in->table, in->table->rows - 1, in->words.line);
}

static gbs_status read_lines(reader *in, gbs_status (*read_line)(reader *in))
{
    GBS_TRY(gbs_words_next_line(&in->words));
    while (in->words.rest != NULL) {
        if (cut_comment(in->words.rest)[0] != '\0')
            GBS_TRY(read_line(in));
        GBS_TRY(gbs_words_next_line(&in->words));
    }
    return GBS_OK;
}

gbs_status gbs_libsvm_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                           gbs_table **table)
{
    if (config->labels_only) {
        GBS_TRY(gbs_table_create(gbs_input_origin(input), 0, 1, GBS_CELLS_BYTE, table));
        return read_lines(&(reader){{input}, *table}, read_label);
    }
    GBS_TRY(gbs_table_create_sparse(gbs_input_origin(input), 0, table));
    (*table)->open_ended = true;

    reader in = {{input}, *table, .min_index = SIZE_MAX};

    if (config->precedent != NULL)
        in.first_index = config->precedent->reading.index_base;
    GBS_TRY(read_lines(&in, read_row));
    number_columns(&in, ctx, config);
    return GBS_OK;
}
