/* The table of every single substitution, by name. */
#include <string.h>

#include "data/schema/cell.h"
#include "eval/rows/substitutions.h"
#include "models/machine/machine.h"

enum {
    ROW,
    MUTATION,
    CHANGE,
    COLUMNS
};

static bool is_alignment(const gbs_schema *schema)
{
    return schema->alphabet != NULL;
}

/* To or from the gap, the last level, is a deletion or an insertion and no substitution. */
static size_t open_levels(const gbs_schema *schema, const gbs_substitutions *found, size_t row,
                          size_t index)
{
    const size_t levels = found->first[index + 1] - found->first[index];
    const size_t letters = levels - (gbs_has_gap(schema->alphabet) && levels > 0);

    return found->seen[row * schema->count + index] < letters ? letters : 0;
}

/* "A24G" in an alignment, and elsewhere "colour:red>blue". */
static const char *mutation_name(const gbs_schema *schema, size_t index, size_t from, size_t to,
                                 char name[GBS_MESSAGE_SIZE])
{
    char texts[3][GBS_NUMBER_SIZE];
    const char *before = gbs_level_name(&schema->columns[index], from, texts[0]);
    const char *after = gbs_level_name(&schema->columns[index], to, texts[1]);

    if (is_alignment(schema))
        return gbs_format(name, GBS_MESSAGE_SIZE, "%s%lld%s", before,
                          (long long)gbs_column_number(schema, index), after);
    return gbs_format(name, GBS_MESSAGE_SIZE, "%s:%s>%s", gbs_schema_title(schema, index, texts[2]),
                      before, after);
}

/* The cell that names a row: the number of its name's label, or else its own from 1. */
static gbs_status find_row_cell(const gbs_job *job, size_t row, double *cell)
{
    const char *name = gbs_table_row_name(job->source.table, row);
    char number[GBS_NUMBER_SIZE];
    size_t label = row + 1;

    if (name == NULL || name[0] == '\0')
        name = gbs_format(number, sizeof number, "%zu", row + 1);
    if (job->source.table->row_names != NULL)
        GBS_TRY(gbs_table_add_label(job->table, ROW, name, &label));
    *cell = (double)label;
    return GBS_OK;
}

static gbs_status write_row(const gbs_job *job, const gbs_substitutions *found, size_t row,
                            size_t *line)
{
    const gbs_schema *schema = &job->model->schema;
    const float *changes = found->changes + row * found->first[schema->count];
    char name[GBS_MESSAGE_SIZE];
    double row_cell = 0;

    GBS_TRY(find_row_cell(job, row, &row_cell));
    for (size_t i = 0; i < schema->count; i++) {
        const size_t seen = found->seen[row * schema->count + i];

        for (size_t level = 0; level < open_levels(schema, found, row, i); level++) {
            if (level == seen)
                continue;
            GBS_TRY(gbs_table_set_number(job->table, *line, ROW, row_cell));
            GBS_TRY(gbs_table_set_label(job->table, *line, MUTATION,
                                        mutation_name(schema, i, seen, level, name)));
            GBS_TRY(gbs_table_set_number(job->table, (*line)++, CHANGE,
                                         changes[found->first[i] + level]));
        }
    }
    return GBS_OK;
}

static gbs_status create_table(gbs_job *job, const gbs_substitutions *found)
{
    const gbs_schema *schema = &job->model->schema;
    const char *const headings[] = {is_alignment(schema) ? "sequence" : "row", "mutation",
                                    "log_probability_change"};
    size_t lines = 0;

    for (size_t row = 0; row < job->source.table->rows; row++)
        for (size_t i = 0; i < schema->count; i++)
            lines += gbs_max(open_levels(schema, found, row, i), 1) - 1;
    if (lines == 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: no cell holds a letter, a label or a bit, so there is nothing to "
                        "substitute; give rows that have some, or compare rows with gibbsite score",
                        job->source.table->origin);

    GBS_TRY(gbs_table_create("the mutations", lines, COLUMNS, GBS_CELLS_FLOAT, &job->table));
    job->table->single = true;
    for (size_t at = 0; at < COLUMNS; at++)
        GBS_TRY(gbs_table_set_name(job->table, at, headings[at]));
    return GBS_OK;
}

static gbs_status list_all(gbs_job *job)
{
    const gbs_table *data = job->data;
    gbs_substitutions found = {0};

    GBS_TRY(gbs_job_open(job));

    if (job->source.has_greys && job->model->schema.binarize != GBS_BINARIZE_THRESHOLD)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: it has grey values, which cannot be flipped; round them to 0 or 1",
                        data->origin);

    GBS_TRY(
        gbs_find_substitutions(&job->arena, &job->model->graph, &job->source, job->ctx, &found));
    GBS_TRY(create_table(job, &found));
    for (size_t row = 0, line = 0; row < data->rows; row++)
        GBS_TRY(write_row(job, &found, row, &line));

    if (found.estimated > 0)
        gbs_notice(job->ctx, "the changes of %zu row%s are estimates, by chains over %s",
                   found.estimated, gbs_plural(found.estimated),
                   gbs_graph_latent(&job->model->graph) != 0 ? "coupled hidden units"
                                                             : "the unknown cells");
    return gbs_add_keys(job->report, json_pack("{s:I, s:I}", "sequences", (json_int_t)data->rows,
                                               "estimated_sequences", (json_int_t)found.estimated));
}

static gbs_status make_focus_row(const gbs_schema *schema, gbs_table **table)
{
    const gbs_focus *focus = &schema->reading.focus;

    GBS_TRY(gbs_table_create("the focus", 1, focus->count, GBS_CELLS_BYTE, table));
    GBS_TRY(gbs_table_set_alphabet(*table, schema->alphabet));
    for (size_t column = 0; column < focus->count; column++) {
        const char *letter =
            strchr(schema->alphabet,
                   gbs_spell_letter(schema->alphabet,
                                    focus->letters[focus->numbers[column] - focus->first]));

        GBS_TRY(gbs_table_set_number(*table, 0, column,
                                     letter != NULL ? (double)(letter - schema->alphabet) : NAN));
    }
    return gbs_table_set_row_name(*table, 0, focus->name != NULL ? focus->name : "focus");
}

gbs_status gbs_list_mutations(gbs_job *job)
{
    gbs_table *focus = NULL;
    gbs_status status = GBS_OK;

    if (job->data == NULL && job->model->schema.reading.focus.letters == NULL)
        return GBS_FAIL(
            GBS_ERROR_USAGE,
            "SEQUENCES is missing; give the sequences to mutate, or train with --focus");
    if (job->data == NULL) {
        status = make_focus_row(&job->model->schema, &focus);
        job->data = focus;
    }
    if (status == GBS_OK)
        status = gbs_is_given(job->config->mutants) ? gbs_score_mutants(job) : list_all(job);
    gbs_source_release(&job->source);
    gbs_table_destroy(focus);
    return status;
}
