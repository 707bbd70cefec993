/* Delimited text into a table, a line at a time. */
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "formats/delimited/dialect.h"
#include "formats/delimited/header.h"
#include "formats/table/formats.h"
#include "formats/table/spellings.h"
#include "formats/values/missing.h"
#include "formats/values/style.h"

enum {
    /* Odd spellings are kept in case their column turns out to hold labels. Past this many bytes
     * of them, the file is surely one of numbers, and we stop unless told to be verbatim. */
    SPELLING_BUDGET = 1 << 24,

    MIN_UNNAMED_CODE = 4,  /* digits; without names, 007 is likelier a pixel in a fixed width */
    MIN_SENTENCE_WORDS = 3 /* two are often a name */
};

/* Lines that were passed over, and the first of them. */
typedef struct line_tally {
    size_t count, first;
} line_tally;

typedef struct reader {
    gbs_records records;
    gbs_dialect dialect;
    gbs_table *table;

    double *numbers; /* one row */
    uint8_t *digits; /* one row */

    line_tally empty_rows; /* rows of separators, which count only if data follows */
    line_tally blanks, inner_blanks, comments, commented_rows;
    bool has_local_numerals;
} reader;

static void tally_line(line_tally *tally, size_t line)
{
    if (tally->count++ == 0)
        tally->first = line;
}

/* ---- Cells ----------------------------------------------------------------------------------- */

/* Makes labels of the numbers that a column holds so far, spelt as the file had them. */
static gbs_status turn_into_labels(reader *self, size_t column)
{
    gbs_table *table = self->table;
    char place[GBS_PLACE_SIZE];

    if (!self->dialect.config->verbatim && gbs_spellings_size(table) >= SPELLING_BUDGET)
        gbs_warn(self->dialect.ctx,
                 "%s: the first label comes so late that numbers above it may have lost their "
                 "spelling; move a row with a label to the top to keep it",
                 gbs_table_place(table, GBS_NOWHERE, column, place));
    return gbs_table_make_text(table, column);
}

/* Records the spelling of the next row's cell, if the table would write that cell otherwise. */
static gbs_status keep_spelling(reader *self, size_t column, const gbs_field *field, gbs_cell cell)
{
    gbs_table *table = self->table;
    const bool verbatim = self->dialect.config->verbatim;
    const bool is_affordable = verbatim || gbs_spellings_size(table) < SPELLING_BUDGET;
    const char *spelling = field->text;
    bool keep = false;

    if (cell.kind == GBS_CELL_MISSING) {
        keep = spelling[0] != '\0' && (is_affordable || gbs_table_holds_text(table, column));
    } else if (gbs_table_holds_text(table, column)) {
        keep = verbatim && field->whole != field->text;
        spelling = gbs_unescape(field->whole);
    } else if (cell.numeral != GBS_NUMERAL_PLAIN) {
        keep = is_affordable;
        self->has_local_numerals |= cell.numeral == GBS_NUMERAL_LOCAL;
    }
    return keep ? gbs_spellings_add(table,
                                    (gbs_spelling){table->rows, column, spelling, field->quoted})
                : GBS_OK;
}

static bool is_code(const reader *self, const char *text)
{
    const gbs_precedent *precedent = self->dialect.config->precedent;

    return gbs_has_leading_zeros(text) && (precedent == NULL || !precedent->is_of_0_1) &&
           (self->table->names != NULL || strlen(text) >= MIN_UNNAMED_CODE);
}

/* A code such as 02134 is text. Every mark is a missing cell until gbs_settle_marks() has seen the
 * table.
 */
static gbs_cell classify(const reader *self, const char *text)
{
    gbs_cell cell = gbs_cell_read(&self->dialect.notation, text);

    if ((cell.numeral == GBS_NUMERAL_OTHER && is_code(self, text)) ||
        (self->dialect.config->has_ids && fabs(cell.number) >= GBS_FIRST_INEXACT &&
         text[strspn(text, "-" GBS_DIGITS)] == '\0'))
        cell.kind = GBS_CELL_LABEL;
    else if (cell.kind == GBS_CELL_LABEL && gbs_mark_of(text) == GBS_WEAK_MARK &&
             !gbs_is_listed(&self->dialect.notation.not_missing, text, NAN))
        cell.kind = GBS_CELL_MISSING;
    return cell;
}

static gbs_status read_cell(reader *self, size_t column, const gbs_field *field)
{
    const gbs_cell cell = classify(self, field->text);
    const bool holds_text = gbs_table_holds_text(self->table, column);
    size_t label = 0;

    self->numbers[column] = cell.number;
    if (cell.kind == GBS_CELL_LABEL && !holds_text)
        GBS_TRY(turn_into_labels(self, column));
    if (cell.kind == GBS_CELL_LABEL || (cell.kind == GBS_CELL_NUMBER && holds_text)) {
        GBS_TRY(gbs_table_add_label(self->table, column, gbs_unescape(field->text), &label));
        self->numbers[column] = (double)label;
    }
    return keep_spelling(self, column, field, cell);
}

/* ---- Rows ------------------------------------------------------------------------------------ */

static gbs_status add_row(reader *self, const void *cells, gbs_cell_type type, size_t line)
{
    GBS_TRY(gbs_table_append_rows(self->table, cells, type, 1));
    return gbs_table_set_line(self->table, self->table->rows - 1, line);
}

/* Data has come, so the empty rows and blank lines before it were not the end of the file. */
static gbs_status resume_data(reader *self)
{
    for (size_t at = 0; at < self->empty_rows.count; at++) {
        for (size_t column = 0; column < self->table->columns; column++)
            self->numbers[column] = NAN;
        GBS_TRY(add_row(self, self->numbers, GBS_CELLS_DOUBLE, self->empty_rows.first + at));
    }
    self->empty_rows.count = 0;
    self->inner_blanks = self->blanks;
    return GBS_OK;
}

/* The short cut for bits: a row of single digits is read without splitting it. */
static bool read_digits(reader *self, const gbs_line *line)
{
    const size_t last = self->table->columns - 1;
    const size_t length = 2 * last + 1;
    const uint8_t separator = (uint8_t)self->records.separator;
    const uint8_t *restrict text = (const uint8_t *)line->text;
    uint8_t *restrict digits = self->digits;

    if (self->table->labels != NULL || self->dialect.has_index ||
        self->dialect.notation.missing.count > 0)
        return false;
    if (line->length != length && (line->length != length + 1 || text[length] != ' '))
        return false;

    digits[last] = text[2 * last] - '0';
    uint8_t largest = digits[last];
    uint8_t misplaced = 0;
    for (size_t column = 0; column < last; column++) {
        digits[column] = text[2 * column] - '0';
        largest = digits[column] > largest ? digits[column] : largest;
        misplaced |= text[2 * column + 1] ^ separator;
    }
    return largest <= 9 && misplaced == 0;
}

/* Mostly words, with no separator that only a table would have. */
static bool is_sentence(const char *text)
{
    size_t words = 0;
    size_t others = 0; /* numbers, commas and semicolons */

    for (const char *at = text; *at != '\0'; at++) {
        const uint8_t byte = (uint8_t)*at;
        const bool is_mark = byte == ',' || byte == ';';
        const bool starts_token = at == text || at[-1] == ' ';

        if (byte == '\t' || (is_mark && at[1] != ' ' && at[1] != '\0'))
            return false;
        words += starts_token && (isalpha(byte) || byte > SCHAR_MAX);
        others += is_mark || (starts_token && isdigit(byte));
    }
    return words >= MIN_SENTENCE_WORDS && words > 2 * others;
}

static bool looks_like_sentences(const gbs_records *records)
{
    size_t sentences = 0;
    size_t lines = 0;

    for (size_t i = 0; i < records->kept_count; i++) {
        sentences += is_sentence(records->kept[i].text);
        lines += !gbs_is_blank(records->kept[i].text, ' ');
    }
    return 2 * sentences > lines;
}

static const char *ragged_remedy(const reader *self, const gbs_record *record)
{
    const size_t width = self->dialect.width;
    const bool by_commas = self->records.separator == ',';

    if (!self->dialect.config->labels_only && looks_like_sentences(&self->records))
        return "the lines look like sentences, so train with --model words, or give info --format "
               "text; if this is a table, correct the row";
    if (by_commas && gbs_max(width, record->count) == 2)
        return "correct the row, or for one column with commas in it, add --decimal comma or "
               "--separator tab";
    if (by_commas && record->count > width)
        return "correct the row, and quote any cell that holds a comma";
    if (record->count < width && self->table->rows > 1)
        return "complete the row, with NA for a missing cell, and check that the file is whole";
    return "correct the row, or give --skip-lines for a title, or the right --separator";
}

static gbs_status check_width(const reader *self, const gbs_record *record)
{
    const gbs_dialect *dialect = &self->dialect;
    const bool is_padded = dialect->padded && record->count > dialect->width &&
                           gbs_used_count(record) <= dialect->width;

    if (record->count == dialect->width || is_padded)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA, "%s, line %zu: has %zu cell%s, but line %zu has %zu; %s",
                    dialect->origin, record->line, record->count, gbs_plural(record->count),
                    dialect->width_line, dialect->width, ragged_remedy(self, record));
}

static gbs_status read_record(reader *self, const gbs_record *record)
{
    gbs_table *table = self->table;
    const gbs_field *fields = record->fields + self->dialect.has_index;

    if (record->count > 1 && gbs_used_count(record) == 0) {
        tally_line(&self->empty_rows, record->line);
        return GBS_OK;
    }
    GBS_TRY(resume_data(self));
    GBS_TRY(check_width(self, record));

    for (size_t column = 0; column < table->columns; column++)
        GBS_TRY(read_cell(self, column, &fields[column]));
    GBS_TRY(add_row(self, self->numbers, GBS_CELLS_DOUBLE, record->line));
    if (self->dialect.has_index)
        GBS_TRY(gbs_table_set_row_name(table, table->rows - 1, gbs_unescape(fields[-1].text)));
    return GBS_OK;
}

/* Whether a comment among the rows has as many cells as they do. */
static bool could_be_row(const reader *self, const char *line)
{
    const char separator = self->records.separator;
    size_t cells = 1;
    bool is_quoted = false;

    for (const char *at = line; *at != '\0'; at++) {
        is_quoted ^= *at == '"';
        cells += !is_quoted && *at == separator && (separator != ' ' || at[1] > ' ');
    }
    return cells == self->dialect.width || (separator == ' ' && cells == self->dialect.width + 1);
}

static gbs_status read_line(reader *self, const gbs_line *line)
{
    gbs_record record;

    if (line->number == self->dialect.header.line)
        return gbs_records_split(&self->records, *line, &record);

    if (read_digits(self, line)) {
        GBS_TRY(resume_data(self));
        return add_row(self, self->digits, GBS_CELLS_BYTE, line->number);
    }
    if (gbs_is_blank(line->text, self->records.separator)) {
        tally_line(&self->blanks, line->number);
    } else if (gbs_comment_text(line->text) != NULL) {
        tally_line(could_be_row(self, line->text) ? &self->commented_rows : &self->comments,
                   line->number);
    } else {
        GBS_TRY(gbs_records_split(&self->records, *line, &record));
        GBS_TRY(read_record(self, &record));
    }
    return GBS_OK;
}

static gbs_status read_lines(reader *self)
{
    gbs_line line;

    self->records.next = 0;
    self->records.kept_only = false;
    for (;;) {
        GBS_TRY(gbs_records_line(&self->records, &line));
        if (line.text == NULL)
            return GBS_OK;
        if (line.number >= self->dialect.first_line)
            GBS_TRY(read_line(self, &line));
    }
}

/* ---- The file -------------------------------------------------------------------------------- */

/* What we write has decimal points, so the spellings that we keep must have them too. */
static void standardise_spellings(const reader *self)
{
    const gbs_table *table = self->table;

    for (size_t row = 0; row < table->rows; row++) {
        for (size_t column = 0; column < table->columns; column++) {
            char *spelling = gbs_spellings_find(table, row, column);

            if (spelling != NULL && !gbs_table_holds_text(table, column))
                gbs_numeral_standardise(spelling, self->dialect.notation.decimal_mark);
        }
    }
}

static void tell_of_skipped_lines(const reader *self)
{
    const gbs_dialect *dialect = &self->dialect;
    const line_tally *blanks = &self->inner_blanks;
    const line_tally *comments = &self->comments;

    if (dialect->width == 1 && blanks->count > 0)
        gbs_warn(dialect->ctx,
                 "%s, line %zu: skipped %zu blank line%s; write NA where a cell is missing",
                 dialect->origin, blanks->first, blanks->count, gbs_plural(blanks->count));
    if (self->commented_rows.count > 0)
        gbs_warn(dialect->ctx,
                 "%s, line %zu: skipped %zu line%s like a row, which # marks as a comment; quote a "
                 "first cell that is data",
                 dialect->origin, self->commented_rows.first, self->commented_rows.count,
                 gbs_plural(self->commented_rows.count));
    if (comments->count > 0)
        gbs_notice(dialect->ctx,
                   "%s, line %zu: skipped %zu comment line%s; quote a first cell that is data",
                   dialect->origin, comments->first, comments->count, gbs_plural(comments->count));
}

static gbs_quoting find_quoting(const gbs_dialect *dialect)
{
    size_t quoted_labels = 0;
    size_t bare_labels = 0;
    size_t bare_others = 0;
    size_t quoted = 0;

    for (const gbs_record *row = dialect->excerpt.rows;
         row < dialect->excerpt.rows + dialect->excerpt.count; row++) {
        for (size_t at = 0; row->line >= dialect->first_line && row->line != dialect->header.line &&
                            at < row->count;
             at++) {
            const gbs_field *field = &row->fields[at];
            const bool is_label = gbs_field_cell(dialect, row, at).kind == GBS_CELL_LABEL;

            /* A label with a separator in it says nothing, as it must be quoted. */
            quoted_labels += is_label && field->quoted && strpbrk(field->text, ",;|\t\" ") == NULL;
            quoted += field->quoted;
            bare_labels += is_label && !field->quoted;
            bare_others += !is_label && !field->quoted && field->text[0] != '\0';
        }
    }
    if (quoted == 0 || (quoted_labels == 0 && bare_labels > 0))
        return GBS_QUOTES_AS_NEEDED;
    return bare_labels + bare_others > 0 ? GBS_QUOTES_LABELS : GBS_QUOTES_ALL;
}

static gbs_status start_table(reader *self)
{
    gbs_dialect *dialect = &self->dialect;
    const size_t columns = dialect->width - dialect->has_index;

    GBS_TRY(gbs_table_create(dialect->origin, 0, columns, GBS_CELLS_BYTE, &self->table));
    self->numbers = gbs_arena_alloc(&dialect->arena, columns, sizeof *self->numbers);
    self->digits = gbs_arena_alloc(&dialect->arena, columns, sizeof *self->digits);
    GBS_TRY(gbs_arena_status(&dialect->arena));
    self->table->reading.decimal_mark = dialect->settled_mark;
    return gbs_name_columns(dialect, self->table);
}

static gbs_status read_all(reader *self, gbs_input *input)
{
    gbs_dialect *dialect = &self->dialect;
    const int64_t skip = dialect->config->skip_lines;

    GBS_TRY(gbs_records_open(&self->records, input, skip == GBS_AUTO ? 0 : (size_t)skip));
    GBS_TRY(gbs_find_separator(dialect, &self->records));
    GBS_TRY(gbs_find_decimal_mark(dialect, self->records.separator));
    GBS_TRY(gbs_find_layout(dialect, &self->records));
    GBS_TRY(start_table(self));
    if (dialect->width > 0)
        GBS_TRY(read_lines(self));
    if (self->table->rows == 0 && dialect->header.count > 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: has no rows below its header on line %zu; check the step that wrote "
                        "it, or add --header no if that line is data",
                        dialect->origin, dialect->header.line);

    if (self->table->spellings != NULL)
        GBS_TRY(
            gbs_settle_marks(self->table, find_quoting(dialect), dialect->ctx, dialect->config));
    if (!dialect->config->verbatim)
        gbs_spellings_release(self->table);
    else if (self->has_local_numerals)
        standardise_spellings(self);
    tell_of_skipped_lines(self);
    gbs_voice_doubts(self->table, dialect);
    return GBS_OK;
}

gbs_status gbs_delimited_read(gbs_input *input, const gbs_context *ctx,
                              const gbs_read_config *config, gbs_table **table)
{
    reader self = {.dialect = {.origin = gbs_input_origin(input), .ctx = ctx, .config = config}};
    const gbs_status status = read_all(&self, input);

    *table = self.table;
    gbs_arena_release(&self.dialect.arena);
    gbs_records_release(&self.records);
    return status;
}
