/* The effects of mutants that a list names, such as V104I:D111K, on one sequence. */
#include <stdlib.h>
#include <string.h>

#include "data/schema/cell.h"
#include "formats/table_files.h"
#include "models/machine/machine.h"

#define ANSWER "log_probability_change"
#define JOINERS ":, \t"

enum {
    MAX_DIGITS = 9,
    MIN_FLANK = 20
};

typedef struct mutating {
    gbs_job *job;
    const gbs_schema *schema;
    const gbs_table *list;
    size_t names;         /* the list's column of them */
    gbs_table *sequences; /* the given one, and then each mutant */
    bool *is_scored;      /* each mutant, unless one of its residues has no column */
    size_t *changed;      /* for each residue, the latest of those rows that changes it */
} mutating;

static gbs_status find_names(mutating *work)
{
    const gbs_table *list = work->list;

    for (work->names = 0; list->names != NULL && work->names < list->columns; work->names++)
        if (gbs_same_letters(list->names[work->names], GBS_MUTANT_HEADING))
            return GBS_OK;
    work->names = 0;
    if (list->columns == 1)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: it has no column \"" GBS_MUTANT_HEADING
                    "\"; give that heading to the names, such as V104I",
                    list->origin);
}

/* ---- One mutant ------------------------------------------------------------------------------ */

#define REFUSE(work, row, format, ...)                                                             \
    GBS_FAIL(GBS_ERROR_DATA, "%s: " format,                                                        \
             gbs_table_place((work)->list, row, GBS_NOWHERE, (char[GBS_PLACE_SIZE]){0}),           \
             __VA_ARGS__)

typedef struct substitution {
    char from, to;
    int64_t number;
} substitution;

static gbs_status check_residue(const mutating *work, size_t row, substitution change,
                                size_t column)
{
    const gbs_focus *focus = &work->schema->reading.focus;
    const int64_t first = focus->letters != NULL ? focus->first : 1;
    const int64_t count =
        (int64_t)(focus->letters != NULL ? strlen(focus->letters) : work->sequences->columns);
    const long long number = change.number;

    /* An imported focus is known only from its first column to its last, and may go on a little. */
    const bool is_partial = focus->letters != NULL && focus->name == NULL;
    const int64_t flank = is_partial ? (int64_t)gbs_max((size_t)count, MIN_FLANK) : 0;

    if (number < first - flank || number >= first + count + flank)
        return REFUSE(work, row, "there is no residue %lld; the numbers run from %lld to %lld%s",
                      number, (long long)first, (long long)(first + count - 1),
                      focus->letters != NULL ? ""
                                             : ", since the model was trained without --focus");
    if (number < first || number >= first + count)
        return GBS_OK;

    const char *cell = column != GBS_NOWHERE ? gbs_table_label(work->sequences, 0, column) : NULL;
    const char *known = column != GBS_NOWHERE ? cell : &focus->letters[number - first];

    if (known != NULL && *known != '?' &&
        gbs_spell_letter(work->sequences->alphabet, *known) != change.from)
        return REFUSE(work, row,
                      "residue %lld is %c, and not %c; check how the list numbers its residues",
                      number, *known, change.from);
    if (work->changed[number - first] == row + 1)
        return REFUSE(work, row, "residue %lld is changed twice; name it once", number);
    work->changed[number - first] = row + 1;
    return GBS_OK;
}

/* A stop codon and an unknown letter have no score, like a residue that has no column. */
static gbs_status substitute(const mutating *work, size_t row, const char *text, size_t length)
{
    const char *alphabet = work->sequences->alphabet;
    const size_t digits = strspn(text + 1, "0123456789");

    if (digits == 0 || digits > MAX_DIGITS || length != digits + 2)
        return REFUSE(work, row,
                      "\"%.*s\" is no substitution; write one as V104I, and join several by :",
                      (int)gbs_min(length, GBS_NUMBER_SIZE), text);

    const substitution change = {
        gbs_spell_letter(alphabet, text[0]),
        gbs_spell_letter(
            alphabet,
            text[text[length - 1] == '=' && strchr(alphabet, '=') == NULL ? 0 : length - 1]),
        strtol(text + 1, NULL, 10)};
    const size_t column = gbs_column_numbered(work->schema, change.number);
    const char *letter = strchr(alphabet, change.to);

    GBS_TRY(check_residue(work, row, change, column));
    if (letter == NULL && strchr("*X", change.to) == NULL)
        return REFUSE(work, row, "%c is none of the letters %s; correct it", change.to, alphabet);
    if (letter == NULL || column == GBS_NOWHERE || work->schema->columns[column].kind == NULL) {
        work->is_scored[row] = false;
        return GBS_OK;
    }
    return gbs_table_set_number(work->sequences, 1 + row, column, (double)(letter - alphabet));
}

static gbs_status mutate(const mutating *work, size_t row)
{
    const char *name = gbs_table_label(work->list, row, work->names);

    if (name == NULL || name[strspn(name, JOINERS)] == '\0')
        return GBS_OK;
    work->is_scored[row] = true;
    if (gbs_same_letters(name, "wt"))
        return GBS_OK;
    for (name += strspn(name, JOINERS); *name != '\0'; name += strspn(name, JOINERS)) {
        GBS_TRY(substitute(work, row, name, strcspn(name, JOINERS)));
        name += strcspn(name, JOINERS);
    }
    return GBS_OK;
}

/* ---- All of them ----------------------------------------------------------------------------- */

static gbs_status make_sequences(mutating *work)
{
    gbs_job *job = work->job;
    const gbs_schema *schema = work->schema;
    const gbs_focus *focus = &schema->reading.focus;
    const size_t count = work->list->rows;
    const size_t *firsts = gbs_arena_alloc(&job->arena, 1 + count, sizeof *firsts);

    work->is_scored = gbs_arena_alloc(&job->arena, count, sizeof *work->is_scored);
    work->changed = gbs_arena_alloc(&job->arena,
                                    focus->letters != NULL ? strlen(focus->letters) : schema->count,
                                    sizeof(size_t));
    GBS_TRY(gbs_arena_status(&job->arena));
    GBS_TRY(gbs_table_select(job->data, firsts, 1 + count, &work->sequences));
    for (size_t row = 0; row < count; row++)
        GBS_TRY(mutate(work, row));
    return GBS_OK;
}

static gbs_status write_changes(const mutating *work, const double *log_weights)
{
    gbs_job *job = work->job;
    size_t answer = work->list->columns;
    size_t empty = 0;

    GBS_TRY(gbs_table_copy(work->list, true, &job->table));
    if (job->table->names == NULL)
        GBS_TRY(gbs_table_set_name(job->table, 0, GBS_MUTANT_HEADING));
    for (size_t column = 0; column < job->table->columns; column++)
        if (gbs_same_letters(job->table->names[column], ANSWER))
            return GBS_FAIL(GBS_ERROR_DATA,
                            "%s: it has a column \"" ANSWER "\" already; rename that",
                            work->list->origin);
    GBS_TRY(gbs_table_insert_column(job->table, answer, ANSWER));

    for (size_t row = 0; row < work->list->rows; row++) {
        empty += !work->is_scored[row];
        if (work->is_scored[row])
            GBS_TRY(
                gbs_table_set_number(job->table, row, answer,
                                     round(1e5 * (log_weights[1 + row] - log_weights[0])) / 1e5));
    }
    if (empty > 0)
        gbs_notice(
            job->ctx,
            "%zu of %zu mutants get an empty cell: they are blank, change a residue that has no "
            "column, or make a stop or an X",
            empty, work->list->rows);
    return gbs_add_keys(job->report,
                        json_pack("{s:I, s:I}", "mutants", (json_int_t)work->list->rows,
                                  "unscored_mutants", (json_int_t)empty));
}

static gbs_status score(mutating *work)
{
    gbs_job *job = work->job;
    gbs_row_scores scores;

    if (work->list->rows == 0)
        return GBS_FAIL(GBS_ERROR_DATA, "%s: it names no mutant; list some, such as V104I",
                        work->list->origin);
    GBS_TRY(find_names(work));
    GBS_TRY(make_sequences(work));
    GBS_TRY(gbs_source_open(&job->source, work->schema, work->sequences, job->ctx, job->reading));
    GBS_TRY(job->model->type->score_rows(&job->arena, gbs_job_rows(job, "mutating"),
                                         gbs_full_effort, job->ctx, &scores));
    if (scores.estimated > 0 || scores.bounds)
        gbs_notice(job->ctx, "the changes are estimates, since %s",
                   scores.bounds ? "the hidden units are coupled"
                                 : "the sequence has unknown letters");
    return write_changes(work, scores.log_weights);
}

gbs_status gbs_score_mutants(gbs_job *job)
{
    const gbs_table_option option = job->config->mutants;
    mutating work = {job, &job->model->schema, option.table};
    gbs_table *owned = NULL;

    if (work.schema->alphabet == NULL || job->data->alphabet == NULL)
        return GBS_FAIL(
            GBS_ERROR_USAGE,
            "--mutants names the residues of an alignment, and this is none; drop the flag");
    if (job->data->rows != 1)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: it has %zu sequences, and the mutants are of one; give that alone, or "
                        "train with --focus",
                        job->data->origin, job->data->rows);
    GBS_TRY(gbs_job_open(job));
    gbs_source_release(&job->source);
    if (work.list == NULL) {
        gbs_read_config side = gbs_side_file_config(&job->reading->read);

        side.verbatim = side.lists_mutants = true;
        GBS_TRY(gbs_read_table(option.name, job->ctx, &side, &owned));
        work.list = owned;
    }

    const gbs_status status = score(&work);

    gbs_source_release(&job->source);
    gbs_table_destroy(work.sequences);
    gbs_table_destroy(owned);
    return status;
}
