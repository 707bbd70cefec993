/* Fits one column of a schema to its data: levels and codes, or units. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/schema/cell.h"

/* A column's scale is its deviation, but at least this share of its range, so that the one odd row
 * of a nearly constant column does not stand hundreds of deviations out. */
#define MIN_SCALE_OF_RANGE 0.02

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Labels are sorted, so that the order of the rows does not matter. Letters keep their order. */
static gbs_status code_labels(gbs_arena *arena, gbs_column *column, const gbs_labels *labels,
                              bool is_alphabet)
{
    column->levels = (uint32_t)labels->count;
    column->labels = gbs_arena_alloc(arena, labels->count, sizeof *column->labels);
    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < labels->count; i++)
        column->labels[i] = gbs_arena_text(arena, labels->texts[i]);
    GBS_TRY(gbs_arena_status(arena));

    if (!is_alphabet)
        qsort((void *)column->labels, labels->count, sizeof *column->labels, compare_texts);
    return gbs_column_code_labels(arena, column, is_alphabet);
}

/* Makes the distinct finite ones of `values` the codes, in rising order. */
static gbs_status code_values(gbs_arena *arena, gbs_column *column, double *values, size_t given)
{
    size_t count = 0;

    for (size_t i = 0; i < given; i++)
        if (isfinite(values[i]))
            values[count++] = values[i];
    qsort(values, count, sizeof *values, gbs_compare_doubles);

    column->levels = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || values[i] != values[column->levels - 1])
            values[column->levels++] = values[i];
    column->codes = gbs_arena_copy(arena, values, column->levels, sizeof *values);
    return gbs_arena_status(arena);
}

/* The summary holds the values of a column that has two, which spares a sparse table's zeros. */
static gbs_status code_numbers(gbs_arena *arena, gbs_column *column, const gbs_table *table,
                               size_t index, const gbs_summary *summary)
{
    double ends[] = {summary->low / table->divisor, summary->high / table->divisor};

    if (!summary->between)
        return code_values(arena, column, ends, gbs_min(summary->present, GBS_COUNT_OF(ends)));

    double *values = gbs_allocate(table->rows, sizeof *values);
    if (values == NULL)
        return GBS_ERROR_MEMORY;
    for (size_t row = 0; row < table->rows; row++)
        values[row] = gbs_table_number(table, row, index) / table->divisor;

    const gbs_status status = code_values(arena, column, values, table->rows);
    free(values);
    return status;
}

gbs_status gbs_schema_code_column(gbs_schema *schema, size_t index, const gbs_table *table,
                                  const gbs_summary *summary)
{
    gbs_column *column = &schema->columns[index];
    const size_t most = column->kind->levels > 0 ? column->kind->levels : GBS_MAX_LABELS;
    const size_t least = column->kind->levels > 0 ? column->kind->levels : 1;
    char place[GBS_PLACE_SIZE];
    char title[GBS_NUMBER_SIZE];

    if (gbs_table_holds_text(table, index))
        GBS_TRY(
            code_labels(&schema->arena, column, &table->labels[index], table->alphabet != NULL));
    else
        GBS_TRY(code_numbers(&schema->arena, column, table, index, summary));

    if (column->levels >= least && column->levels <= most)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: it has %u distinct value%s, and %s units take %s%zu; choose another kind "
                    "with --column '%s=KIND', or ignore",
                    gbs_table_place(table, GBS_NOWHERE, index, place), column->levels,
                    gbs_plural(column->levels), column->kind->name, least < most ? "1 to " : "",
                    most, gbs_schema_title(schema, index, title));
}

/* Whole-line units are centred and scaled. Half-line units are only scaled, to keep their zero. */
static void standardise(gbs_column *column, const gbs_summary *summary, double divisor)
{
    const double variance = summary->squares / (double)gbs_max(summary->present, 1);
    const bool centred = column->kind->support == GBS_LINE;
    const double spread = sqrt(centred ? variance : variance + summary->mean * summary->mean);
    const double scale = fmax(spread, MIN_SCALE_OF_RANGE * (summary->high - summary->low));

    /* An infinite cell is refused later, with its place. */
    if (!isfinite(scale) || !isfinite(summary->mean))
        return;
    column->shift = centred ? summary->mean / divisor : 0;
    if (scale > 0)
        column->scale = scale / divisor;
}

/* Labels that are all numbers but for a few are numbers with a slip, to be refused at its place. */
static bool is_coded_text(const gbs_column *column, const gbs_table *table, size_t index)
{
    double number = 0;

    if (!gbs_table_holds_text(table, index) || column->kind->levels != 2)
        return false;
    for (size_t i = 0; i < table->labels[index].count; i++)
        if (gbs_parse_number(table->labels[index].texts[i], &number))
            return table->labels[index].count == 2;
    return true;
}

/* A table's own summary of such a column is of its labels' numbers, or of a date's digits. */
static gbs_summary summarise_values(const gbs_column *column, const gbs_table *table, size_t index)
{
    gbs_summary summary = {0};

    for (size_t row = 0; row < table->rows; row++) {
        const char *text = gbs_table_label(table, row, index);

        gbs_summary_add(&summary, text != NULL ? gbs_value_of_text(column, text)
                                               : gbs_value_of_number(
                                                     column, gbs_table_number(table, row, index)));
    }
    return summary;
}

gbs_status gbs_schema_fit_column(gbs_schema *schema, size_t index, const gbs_table *table,
                                 const gbs_summary *summary)
{
    gbs_column *column = &schema->columns[index];
    const gbs_kind *kind = column->kind;
    const bool is_text = gbs_table_holds_text(table, index);

    if (column->codes == NULL && (kind->form == GBS_INDICES || is_coded_text(column, table, index)))
        GBS_TRY(gbs_schema_code_column(schema, index, table, summary));
    if (column->codes != NULL)
        return GBS_OK;

    const gbs_summary values =
        is_text || column->style != NULL ? summarise_values(column, table, index) : *summary;

    summary = &values;
    column->scale = schema->scale;
    column->decimals = table->divisor == 1 ? summary->decimals : GBS_MAX_DECIMALS + 1;
    if (gbs_is_continuous(kind))
        standardise(column, summary, table->divisor);
    else if (kind->levels > 0)
        column->levels = kind->levels;
    else if (gbs_has_trials(kind) && column->levels == 0)
        column->levels = 1 + (uint32_t)fmax(1, fmin(summary->high / table->divisor / column->scale,
                                                    GBS_MAX_COUNT));

    column->constant =
        summary->present > 1 && summary->low == summary->high && isfinite(summary->low);
    if (column->constant)
        column->its_value = (summary->low / table->divisor - column->shift) / column->scale;
    return GBS_OK;
}
