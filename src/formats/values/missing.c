/* The marks of missing cells, and the labels that look like them. */
#include "formats/values/missing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/stream/numerals.h"
#include "formats/table/spellings.h"
#include "formats/values/style.h"

#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"

enum {
    MAX_MARK = 12 /* bytes */
};

static const char *usual_marks[] = {"", "?", "NA", "NaN", "N/A", "#N/A", "NULL", "<NA>", "\\N"};
static const char *weak_marks[] = {"None", ".", "n.a.", "NaT", "missing", "#NV", "0000-00-00"};
static const char *answers[] = {"TRUE", "FALSE", "YES", "NO"};

static bool is_among(const char *text, const char *const *words, size_t count)
{
    for (size_t at = 0; at < count; at++)
        if ((text[0] | ' ') == (words[at][0] | ' ') && gbs_same_letters(text, words[at]))
            return true;
    return false;
}

gbs_mark gbs_mark_of(const char *text)
{
    if (strnlen(text, MAX_MARK) == MAX_MARK)
        return GBS_NO_MARK;
    if (is_among(text, usual_marks, GBS_COUNT_OF(usual_marks)))
        return GBS_USUAL_MARK;

    /* A spreadsheet's errors, such as #DIV/0! and #NAME?, are spelt in its language. */
    const bool is_error = text[0] == '#' && strchr("!?", text[strlen(text) - 1]) != NULL;
    return is_error || is_among(text, weak_marks, GBS_COUNT_OF(weak_marks)) ? GBS_WEAK_MARK
                                                                            : GBS_NO_MARK;
}

static double number_in(const char *text)
{
    double number = 0;

    return gbs_numeral_read(text, '.', &number) != GBS_NUMERAL_NONE ? number : NAN;
}

bool gbs_is_listed(const gbs_text_list *list, const char *text, double number)
{
    for (size_t at = 0; at < list->count; at++)
        if (gbs_same_letters(text, list->items[at]) || number_in(list->items[at]) == number)
            return true;
    return false;
}

gbs_status gbs_add_marks(gbs_arena *arena, gbs_text_list *list, const gbs_text_list *more)
{
    if (more->count == 0)
        return GBS_OK;

    gbs_text_list all = {gbs_arena_alloc(arena, list->count + more->count, sizeof *all.items)};

    GBS_TRY(gbs_arena_status(arena));
    for (; all.count < list->count; all.count++)
        all.items[all.count] = list->items[all.count];
    for (size_t at = 0; at < more->count; at++)
        if (!gbs_is_listed(&all, more->items[at], NAN))
            all.items[all.count++] = more->items[at];
    *list = all;
    return GBS_OK;
}

/* ---- Marks that are labels ------------------------------------------------------------------- */

/* What stands beside the marks of one column. */
typedef struct company {
    const gbs_trained_column *trained; /* or NULL */
    bool is_known, was_told;
    bool has_values; /* numbers, amounts or dates */
    bool has_labels, has_quoted_mark;
    bool are_short;                     /* no label has over two bytes */
    bool are_capitals, are_small;       /* no label has a letter of the other case */
    size_t labels, letter_pairs, words; /* such as ZA; and of several letters, other than YES */
} company;

typedef struct settling {
    gbs_table *table;
    gbs_quoting quoting;
    const gbs_context *ctx;
    const gbs_read_config *config;
    company *columns;
    bool has_na_among_values;
    size_t warnings;
} settling;

static void look_at_column(const gbs_table *table, size_t column, company *found)
{
    size_t values = 0;

    found->is_known = true;
    if (!gbs_table_holds_text(table, column)) {
        for (size_t row = 0; row < table->rows && !found->has_values; row++)
            found->has_values = !isnan(gbs_table_number(table, row, column));
        return;
    }

    found->are_short = found->are_capitals = found->are_small = true;
    for (; found->labels < table->labels[column].count; found->labels++) {
        const char *label = table->labels[column].texts[found->labels];
        const size_t letters = strspn(label, GBS_CAPITALS SMALL_LETTERS);
        const bool is_word = letters > 1 && !is_among(label, answers, GBS_COUNT_OF(answers));

        values += values == found->labels && gbs_is_styled(label);
        found->are_short &= strlen(label) <= 2;
        found->are_capitals &= strpbrk(label, SMALL_LETTERS) == NULL;
        found->are_small &= strpbrk(label, GBS_CAPITALS) == NULL;
        found->letter_pairs += is_word && strlen(label) == 2;
        found->words += is_word;
    }
    found->has_values = values == found->labels;
    found->has_labels = !found->has_values;
}

static const gbs_trained_column *find_trained(const settling *job, size_t column)
{
    const gbs_precedent *precedent = job->config->precedent;
    const char *name = gbs_table_column_name(job->table, column);

    /* The search starts at the column's own place, where it mostly is. */
    for (size_t at = 0; precedent != NULL && at < precedent->column_count; at++) {
        const gbs_trained_column *trained =
            &precedent->columns[(column + at) % precedent->column_count];

        if (name == NULL || trained->name == NULL || gbs_same_letters(name, trained->name))
            return trained;
    }
    return NULL;
}

static bool was_label(const gbs_trained_column *trained, const char *text)
{
    for (size_t at = 0; trained != NULL && at < trained->labels.count; at++)
        if (strcmp(trained->labels.items[at], text) == 0)
            return true;
    return false;
}

typedef struct ruling {
    bool is_label, is_doubtful;
} ruling;

/* NA among ZA and AO is a country, unless the file shows that it writes its missing cells so. */
static ruling rule_on_na(const settling *job, const company *beside, bool is_small)
{
    if (!(is_small ? beside->are_small : beside->are_capitals))
        return (ruling){false};
    if (2 * beside->letter_pairs > beside->labels)
        return (ruling){!job->has_na_among_values, true};
    return (ruling){false, !is_small && beside->words > 0 && !job->has_na_among_values};
}

static ruling rule_on(const settling *job, gbs_spelling mark)
{
    const gbs_precedent *precedent = job->config->precedent;
    const company *beside = &job->columns[mark.column];
    const bool is_weak = gbs_mark_of(mark.text) == GBS_WEAK_MARK;
    const bool is_na = gbs_same_letters(mark.text, "NA");
    const bool is_bare =
        !mark.quoted && (job->quoting != GBS_QUOTES_AS_NEEDED || beside->has_quoted_mark);

    if (gbs_is_listed(&job->config->missing, mark.text, NAN))
        return (ruling){false};
    if (was_label(beside->trained, mark.text))
        return (ruling){!is_bare || !is_na || precedent->is_of_0_1};
    if (beside->trained != NULL && beside->trained->holds_values)
        return (ruling){false};
    if (is_weak)
        return (ruling){!beside->has_values, beside->has_values && precedent == NULL};
    if (!beside->has_labels || is_bare || (precedent != NULL && precedent->is_of_0_1))
        return (ruling){false};
    if (mark.quoted &&
        (job->quoting == GBS_QUOTES_AS_NEEDED || (job->quoting == GBS_QUOTES_LABELS && is_na)))
        return (ruling){true};

    /* No program writes its missing cells as Na, Nan or Null, which are an element and names. */
    if (strchr(GBS_CAPITALS, mark.text[0]) != NULL &&
        mark.text[1 + strspn(mark.text + 1, SMALL_LETTERS)] == '\0')
        return (ruling){true, !beside->are_short && precedent == NULL};
    return is_na && precedent == NULL ? rule_on_na(job, beside, mark.text[0] == 'n')
                                      : (ruling){false};
}

static gbs_status settle_mark(settling *job, gbs_spelling mark)
{
    const ruling ruled = rule_on(job, mark);
    company *beside = &job->columns[mark.column];
    char place[GBS_PLACE_SIZE];

    if (ruled.is_doubtful && !beside->was_told && job->warnings++ < GBS_MAX_ALIKE_WARNINGS)
        gbs_warn(job->ctx, "%s: \"%s\" is read as a %s; if it is a %s, add --%smissing '%s'",
                 gbs_table_place(job->table, mark.row, mark.column, place), mark.text,
                 ruled.is_label ? "label" : "missing cell",
                 ruled.is_label ? "missing cell" : "label", ruled.is_label ? "" : "not-",
                 mark.text);
    beside->was_told |= ruled.is_doubtful;
    if (!ruled.is_label)
        return GBS_OK;
    job->table->has_bare_na |=
        job->config->verbatim && !mark.quoted && gbs_mark_of(mark.text) == GBS_USUAL_MARK;
    if (!gbs_table_holds_text(job->table, mark.column))
        GBS_TRY(gbs_table_make_text(job->table, mark.column));
    return gbs_table_set_label(job->table, mark.row, mark.column, mark.text);
}

gbs_status gbs_settle_marks(gbs_table *table, gbs_quoting quoting, const gbs_context *ctx,
                            const gbs_read_config *config)
{
    gbs_spelling mark;

    if (!gbs_spellings_next_mark(table, &(size_t){0}, &mark))
        return GBS_OK;

    settling job = {table, quoting, ctx, config, gbs_allocate(table->columns, sizeof *job.columns)};
    gbs_status status = job.columns != NULL ? GBS_OK : GBS_ERROR_MEMORY;

    for (size_t at = 0; status == GBS_OK && gbs_spellings_next_mark(table, &at, &mark);) {
        company *beside = &job.columns[mark.column];

        if (!beside->is_known) {
            beside->trained = find_trained(&job, mark.column);
            look_at_column(table, mark.column, beside);
        }
        beside->has_quoted_mark |= mark.quoted;
        job.has_na_among_values |= beside->has_values && gbs_same_letters(mark.text, "NA");
    }
    for (size_t at = 0; status == GBS_OK && gbs_spellings_next_mark(table, &at, &mark);)
        status = settle_mark(&job, mark);
    free(job.columns);
    return status;
}

/* ---- The user's marks, in a table of any origin ---------------------------------------------- */

typedef struct masking {
    const gbs_text_list *marks;
    double *numbers; /* of the marks, as the table would store them */
} masking;

static bool is_marked(const gbs_table *table, masking job, size_t at)
{
    const double cell = gbs_table_stored(table, at);

    if (table->labels != NULL && gbs_table_holds_text(table, at % table->columns)) {
        const char *label = gbs_table_label(table, at / table->columns, at % table->columns);

        return label != NULL && gbs_is_listed(job.marks, label, number_in(label));
    }
    for (size_t mark = 0; mark < job.marks->count; mark++)
        if (cell == job.numbers[mark])
            return true;
    return false;
}

static gbs_status mask(const gbs_table *table, masking job, gbs_table **masked)
{
    const bool marks_zeros = table->row_start != NULL && gbs_is_listed(job.marks, "0", 0);
    size_t first = 0;

    while (!marks_zeros && first < gbs_stored_count(table) && !is_marked(table, job, first))
        first++;
    if (!marks_zeros && first == gbs_stored_count(table))
        return GBS_OK;

    GBS_TRY(gbs_table_copy(table, marks_zeros, masked));
    for (size_t at = first; at < gbs_stored_count(*masked); at++)
        if (is_marked(*masked, job, at))
            GBS_TRY(gbs_table_set_stored(*masked, at, NAN));
    return gbs_table_prune_labels(*masked);
}

gbs_status gbs_table_mask(const gbs_table *table, const gbs_text_list *marks, gbs_table **masked)
{
    *masked = NULL;
    if (marks->count == 0 || table->corpus != NULL || table->alphabet != NULL)
        return GBS_OK;

    const masking job = {marks, gbs_allocate(marks->count, sizeof *job.numbers)};

    if (job.numbers == NULL)
        return GBS_ERROR_MEMORY;
    for (size_t at = 0; at < marks->count; at++) {
        const double number = number_in(marks->items[at]);

        job.numbers[at] = table->single ? (float)number : number;
    }

    const gbs_status status = mask(table, job, masked);
    free(job.numbers);
    return gbs_table_unless(status, masked);
}
