/* Reads pairs of columns, by name or by number from 1. */
#include "data/schema/edges.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/schema/schema.h"
#include "formats/table_files.h"

enum {
    HIDDEN_DIGITS = 6
};

static const char *const usual_headers[][2] = {{"i", "j"}, {"source", "target"}, {"from", "to"}};
static const char *const coupling_headers[] = {"coupling", "weight"};

typedef struct reading {
    gbs_edges *edges;
    const gbs_schema *schema;
    gbs_names exact, any_case;
    bool numbers_are_names;
} reading;

typedef struct cell {
    const char *word; /* NULL for a number, or a missing cell */
    double number;    /* NaN for a word, or a missing cell */
} cell;

static cell cell_at(const gbs_table *table, size_t row, size_t column)
{
    const char *text = gbs_table_label(table, row, column);
    double number = gbs_table_number(table, row, column);

    if (text != NULL && !(gbs_parse_number(text, &number) && isfinite(number)))
        return (cell){text, NAN};
    return (cell){NULL, number};
}

/* ---- Columns --------------------------------------------------------------------------------- */

static gbs_status index_names(reading *job)
{
    const gbs_schema *schema = job->schema;

    for (size_t column = 0; schema->columns[0].name != NULL && column < schema->count; column++) {
        GBS_TRY(gbs_names_add(&job->exact, schema->columns[column].name, column));
        GBS_TRY(gbs_names_add(&job->any_case, schema->columns[column].name, column));
    }
    return GBS_OK;
}

static size_t column_named(const reading *job, double number)
{
    char text[GBS_NUMBER_SIZE];

    return gbs_names_find(&job->exact, gbs_format_number(text, number, false));
}

/* 0 for a word that names no hidden unit. */
static size_t hidden_number(const char *word)
{
    const size_t digits = word[0] == 'h' || word[0] == 'H' ? strspn(word + 1, GBS_DIGITS) : 0;

    return digits > 0 && digits <= HIDDEN_DIGITS && word[1 + digits] == '\0'
               ? strtoul(word + 1, NULL, 10)
               : 0;
}

/* A failure's message starts with ": ", to follow a place. */
static gbs_status find_column(const reading *job, cell given, size_t *column)
{
    const size_t count = job->schema->count;

    if (given.word != NULL) {
        *column = gbs_names_find(&job->exact, given.word);
        if (*column == GBS_NOWHERE)
            *column = gbs_names_find(&job->any_case, given.word);
        if (*column == GBS_NOWHERE && job->edges->may_hide && hidden_number(given.word) > 0)
            *column = count + hidden_number(given.word) - 1;
        return *column != GBS_NOWHERE ? GBS_OK
                                      : gbs_schema_find(job->schema, given.word, "", column);
    }
    if (isnan(given.number))
        return GBS_FAIL(GBS_ERROR_DATA, ": the cell is missing; give two columns for each pair");
    if (job->numbers_are_names) {
        *column = column_named(job, given.number);
        return GBS_OK;
    }
    if (job->schema->reading.focus.count > 0)
        return gbs_schema_find(job->schema,
                               gbs_format_number((char[GBS_NUMBER_SIZE]){0}, given.number, false),
                               "", column);
    if (given.number == 0)
        return GBS_FAIL(GBS_ERROR_DATA, ": there is no column 0, as columns count from 1; add 1 to "
                                        "numbers that count from 0");
    if (given.number != floor(given.number))
        return GBS_FAIL(GBS_ERROR_DATA,
                        ": %.15g is not a whole number; start each pair with its two columns, by "
                        "name or by number from 1",
                        given.number);
    if (given.number < 1 || given.number > (double)count)
        return GBS_FAIL(GBS_ERROR_DATA, ": there is no column %.15g; give a number from 1 to %zu",
                        given.number, count);
    *column = (size_t)given.number - 1;
    return GBS_OK;
}

static gbs_status read_end(const reading *job, size_t edge, size_t end)
{
    gbs_edges *edges = job->edges;
    const size_t row = edges->first_row + edge;
    const size_t at = edges->ends[end];
    char place[GBS_PLACE_SIZE];
    char title[GBS_NUMBER_SIZE];
    size_t column = 0;

    if (find_column(job, cell_at(edges->table, row, at), &column) != GBS_OK)
        return GBS_FAIL(GBS_ERROR_DATA, "%s%s", gbs_table_place(edges->table, row, at, place),
                        gbs_last_error());

    edges->columns[edge][end] = (uint32_t)column;
    if (column >= job->schema->count) {
        edges->hidden = gbs_max(edges->hidden, column + 1 - job->schema->count);
        return GBS_OK;
    }

    const gbs_column *found = &job->schema->columns[column];
    if (found->kind == NULL)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: column \"%s\" is set aside (%s), so it has no unit to couple; drop "
                        "the pair, or give the column a kind with --column",
                        gbs_table_place(edges->table, row, at, place),
                        gbs_schema_title(job->schema, column, title),
                        found->note != NULL ? found->note : "it is ignored");
    return GBS_OK;
}

static gbs_status read_pair(const reading *job, size_t edge)
{
    const uint32_t *pair = job->edges->columns[edge];
    char place[GBS_PLACE_SIZE];
    char title[GBS_NUMBER_SIZE];

    GBS_TRY(read_end(job, edge, 0));
    GBS_TRY(read_end(job, edge, 1));
    if (pair[0] != pair[1])
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: column \"%s\" is paired with itself, and a unit can have no self-loop; "
                    "drop the pair",
                    gbs_edge_place(job->edges, edge, place),
                    pair[0] < job->schema->count ? gbs_schema_title(job->schema, pair[0], title)
                                                 : gbs_format(title, sizeof title, "h%zu",
                                                              pair[0] + 1 - job->schema->count));
}

/* ---- The first line -------------------------------------------------------------------------- */

static bool is_usual_header(cell one, cell other)
{
    for (size_t i = 0; i < GBS_COUNT_OF(usual_headers); i++)
        if (gbs_same_letters(one.word, usual_headers[i][0]) &&
            gbs_same_letters(other.word, usual_headers[i][1]))
            return true;
    return false;
}

/* Whether the first line has a word in this column, and the second a number. */
static bool heads_numbers(const gbs_table *table, size_t column)
{
    return table->rows > 1 && column < table->columns && cell_at(table, 0, column).word != NULL &&
           !isnan(cell_at(table, 1, column).number);
}

/* Two names of columns are a pair, unless they are also a usual header and stand above numbers.
 * Two other words are a header. One of each is a pair with a misspelt name. */
static bool starts_with_header(const reading *job, const gbs_context *ctx)
{
    const gbs_table *table = job->edges->table;
    const size_t first = job->edges->ends[0];
    const cell one = cell_at(table, 0, first);
    const cell other = cell_at(table, 0, first + 1);
    char place[GBS_PLACE_SIZE];

    if (one.word == NULL || other.word == NULL)
        return false;

    const int known = (find_column(job, one, &(size_t){0}) == GBS_OK) +
                      (find_column(job, other, &(size_t){0}) == GBS_OK);
    const bool over_numbers = heads_numbers(table, first) && heads_numbers(table, first + 1);

    if (heads_numbers(table, first + 2) || (known == 0 && over_numbers))
        return true;
    if (is_usual_header(one, other))
        return known < 2 || over_numbers;
    if (known > 0 || table->rows == 1)
        return false;
    gbs_notice(ctx, "%s: neither \"%s\" nor \"%s\" is a column, so they are taken for a header",
               gbs_table_place(table, 0, GBS_NOWHERE, place), one.word, other.word);
    return true;
}

/* pandas and R write the rows' numbers first, under an empty name. */
static bool starts_with_index(const gbs_table *table)
{
    const cell corner = cell_at(table, 0, 0);

    return table->columns > 2 && corner.word == NULL && isnan(corner.number) &&
           cell_at(table, 0, 1).word != NULL && cell_at(table, 0, 2).word != NULL;
}

/* A column's name, or else the word in its first line. It is never NULL. */
static const char *heading(const gbs_table *table, size_t column)
{
    const char *word = table->names != NULL ? table->names[column] : cell_at(table, 0, column).word;

    return word != NULL ? word : "";
}

static size_t find_heading(const gbs_table *table, const char *name)
{
    for (size_t column = 0; column < table->columns; column++)
        if (gbs_same_letters(heading(table, column), name))
            return column;
    return GBS_NOWHERE;
}

/* Sets `ends` only if the table has both headings of a usual pair. */
static bool find_usual_pair(const gbs_table *table, size_t ends[2])
{
    for (size_t i = 0; i < GBS_COUNT_OF(usual_headers); i++) {
        const size_t one = find_heading(table, usual_headers[i][0]);
        const size_t other = find_heading(table, usual_headers[i][1]);

        if (one != GBS_NOWHERE && other != GBS_NOWHERE) {
            ends[0] = one;
            ends[1] = other;
            return true;
        }
    }
    return false;
}

/* A ranking of pairs has a score after each pair, and the signed coupling after that. */
static size_t find_coupling(const gbs_edges *edges, bool has_header)
{
    for (size_t i = 0; has_header && i < GBS_COUNT_OF(coupling_headers); i++) {
        const size_t column = find_heading(edges->table, coupling_headers[i]);

        if (column != GBS_NOWHERE && column != edges->ends[0] && column != edges->ends[1])
            return column;
    }
    return gbs_max(edges->ends[0], edges->ends[1]) + 1;
}

/* A usual pair that is not in the first two columns can only be part of a header. */
static void find_layout(const reading *job, const gbs_context *ctx)
{
    gbs_edges *edges = job->edges;
    const gbs_table *table = edges->table;
    const bool is_named = table->names != NULL;
    const size_t first = !is_named && starts_with_index(table);
    size_t usual[2] = {0};
    const bool has_usual = find_usual_pair(table, usual);
    const bool is_moved = gbs_max(usual[0], usual[1]) > 1;

    edges->ends[0] = is_moved ? usual[0] : first;
    edges->ends[1] = is_moved ? usual[1] : first + 1;

    const bool has_header = is_named || is_moved || first > 0 || starts_with_header(job, ctx);

    edges->first_row = has_header && !is_named;
    edges->coupling = find_coupling(edges, has_header);
    if (has_header && !has_usual && table->columns > first + 2)
        gbs_notice(ctx,
                   "%s: the pairs are taken from the columns \"%s\" and \"%s\"; to take two "
                   "others, name them from and to",
                   table->origin, heading(table, first), heading(table, first + 1));
}

/* ---- The list -------------------------------------------------------------------------------- */

/* Numbers are names if all of them are. Under the headings i and j, which `couplings` writes, they
 * are places if they can be. */
static void judge_numbers(reading *job, const gbs_context *ctx)
{
    const gbs_edges *edges = job->edges;
    bool are_places = true;
    bool differ = false;

    for (size_t at = 0; at < 2 * edges->count; at++) {
        const double number =
            cell_at(edges->table, edges->first_row + at / 2, edges->ends[at % 2]).number;

        if (isnan(number))
            continue;
        if (column_named(job, number) == GBS_NOWHERE)
            return;
        are_places &=
            number >= 1 && number <= (double)job->schema->count && number == floor(number);
        differ |= (double)column_named(job, number) + 1 != number;
    }
    job->numbers_are_names =
        !are_places || !gbs_same_letters(heading(edges->table, edges->ends[0]), "i");
    if (job->numbers_are_names && are_places && differ)
        gbs_warn(ctx,
                 "%s: its numbers are taken as the names of columns; if they count columns from 1, "
                 "give it the header i,j",
                 edges->table->origin);
}

/* Only we know the columns' names, so we judge the first line, and 1,234 is a pair. */
static gbs_status open_table(gbs_edges *edges, gbs_table_option source,
                             const gbs_data_config *config)
{
    const gbs_context quiet = {.threads = GBS_AUTO};
    gbs_read_config plain = gbs_side_file_config(&config->read);

    plain.header = GBS_HEADER_NO;
    plain.decimal = GBS_DECIMAL_POINT;
    plain.skip_lines = 0;
    if (source.table == NULL)
        GBS_TRY(gbs_read_table(source.name, &quiet, &plain, &edges->owned));
    edges->table = source.table != NULL ? source.table : edges->owned;
    return GBS_OK;
}

static gbs_status read_pairs(reading *job, const gbs_context *ctx)
{
    gbs_edges *edges = job->edges;
    const gbs_table *table = edges->table;

    if (table->columns < 2 ||
        (table->lines == NULL && table->names == NULL && table->rows == 2 && table->columns > 3))
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: it is %zu x %zu, and a graph has a row for each pair; give two "
                        "columns, by name or by number from 1, in each row",
                        table->origin, table->rows, table->columns);

    GBS_TRY(index_names(job));
    if (table->rows > 0)
        find_layout(job, ctx);
    edges->count = table->rows - edges->first_row;
    if (edges->count == 0)
        return GBS_FAIL(GBS_ERROR_DATA, "%s: it lists no pairs; give at least one, as in 1,2",
                        table->origin);

    if (!job->schema->is_of_0_1)
        judge_numbers(job, ctx);
    edges->columns = gbs_allocate(edges->count, sizeof *edges->columns);
    if (edges->columns == NULL)
        return GBS_ERROR_MEMORY;
    for (size_t edge = 0; edge < edges->count; edge++)
        GBS_TRY(read_pair(job, edge));
    return GBS_OK;
}

gbs_status gbs_edges_read(gbs_edges *edges, gbs_table_option source, const gbs_schema *schema,
                          const gbs_context *ctx, const gbs_data_config *config)
{
    reading job = {edges, schema, .any_case.distinct.ignores_case = true};

    GBS_TRY(open_table(edges, source, config));

    const gbs_status status = read_pairs(&job, ctx);
    gbs_names_release(&job.exact);
    gbs_names_release(&job.any_case);
    return status;
}

bool gbs_edges_have_couplings(const gbs_edges *edges)
{
    return edges->coupling < edges->table->columns;
}

gbs_status gbs_edge_coupling(const gbs_edges *edges, size_t edge, double *coupling)
{
    const size_t row = edges->first_row + edge;
    const size_t column = edges->coupling;
    char place[GBS_PLACE_SIZE];

    *coupling = cell_at(edges->table, row, column).number;
    if (fabs(*coupling) <= FLT_MAX)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: this is no coupling; give a finite number, with a decimal point",
                    gbs_table_place(edges->table, row, column, place));
}

const char *gbs_edge_place(const gbs_edges *edges, size_t edge, char place[GBS_PLACE_SIZE])
{
    return gbs_table_place(edges->table, edges->first_row + edge, GBS_NOWHERE, place);
}

void gbs_edges_release(gbs_edges *edges)
{
    free(edges->columns);
    gbs_table_destroy(edges->owned);
    *edges = (gbs_edges){0};
}
