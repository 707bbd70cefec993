/* Finds totals by their arithmetic, so that their name may be in any language. */
#include "data/source/totals.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "formats/values/style.h"

enum {
    MAX_COLUMNS = 1000, /* a wider table is no spreadsheet */
    MIN_ROWS = 4,
    MAX_SEARCHED_ROWS = 100000, /* of a longer table, only the foot is looked at */
    FOOT_ROWS = 3,              /* at the end, which may be a total and an average */
    MAX_DECIMALS = 6,
    STEP_ROWS = 1000 /* that show a column's decimals */
};

/* How unlikely a match must be, as the digits that agree: for a row at the foot that has a label
 * of its own, for any other, for each of several subtotals, and for an average, which lies among
 * its terms. */
#define END_DIGITS 1.3
#define INNER_DIGITS 3.0
#define SUBTOTAL_DIGITS 2.0
#define MEAN_DIGITS 5.0

static const char *const total_names[] = {"total", "totals", "grand total", "subtotal", "sum"};

typedef struct sum {
    double value, size; /* the second adds magnitudes */
    size_t terms;       /* that are not zero */
} sum;

typedef struct tally {
    double *of_labels; /* the amounts that a column's labels spell, or NULL */
    double step;       /* of its last decimal */
    size_t count;      /* of its numbers */
    sum block, all;    /* since the last subtotal, and of all rows that are no totals */
} tally;

typedef struct adding {
    const gbs_table *table;
    tally *columns;
    bool *is_total;
} adding;

typedef enum reach {
    BLOCK,
    OTHERS,
    OTHERS_TWICE /* with their subtotals */,
    MEAN
} reach;

static double value_at(const adding *job, size_t row, size_t column)
{
    const double number = gbs_table_number(job->table, row, column);
    const double *of_labels = job->columns[column].of_labels;

    if (!isfinite(number))
        return NAN;
    if (!gbs_table_holds_text(job->table, column))
        return number;
    return of_labels != NULL ? of_labels[(size_t)number] : NAN;
}

static void read_amounts(gbs_arena *arena, const gbs_labels *labels, char mark, tally *column)
{
    gbs_amount_style style;

    if (!gbs_is_amount(labels->texts[0]) || !gbs_amount_guess(labels, mark, &style))
        return;
    column->of_labels = gbs_arena_alloc(arena, labels->count, sizeof *column->of_labels);
    for (size_t at = 0; at < labels->count && !arena->failed; at++)
        if (!gbs_amount_read(&style, labels->texts[at], &column->of_labels[at]))
            column->of_labels[at] = NAN;
}

static double step_of(double value)
{
    double step = 1;

    for (int place = 0; place < MAX_DECIMALS && fabs(remainder(value, step)) > 1e-9 * fabs(value);
         place++)
        step /= 10;
    return step;
}

static void add_to(sum *total, double value)
{
    *total = (sum){total->value + value, total->size + fabs(value), total->terms + (value != 0)};
}

static void add_row(const adding *job, size_t row, reach over)
{
    for (size_t column = 0; column < job->table->columns; column++) {
        tally *own = &job->columns[column];
        const double value = value_at(job, row, column);

        if (isnan(value))
            continue;
        if (over != BLOCK && ++own->count < gbs_min(STEP_ROWS, job->table->rows - FOOT_ROWS + 1))
            own->step = fmin(own->step, step_of(value));
        add_to(over == BLOCK ? &own->block : &own->all, value);
    }
}

static void add_all_rows(const adding *job)
{
    for (tally *own = job->columns; own < job->columns + job->table->columns; own++)
        *own = (tally){own->of_labels, .step = 1};
    for (size_t row = 0; row < job->table->rows; row++)
        if (!job->is_total[row])
            add_row(job, row, OTHERS);
}

/* The digits in which a cell is the sum that it would be as a total, or 0. Terms that were rounded
 * for show add up to within a few steps. Terms that mostly cancel, as changes do, show nothing. */
static double sum_digits(const tally *own, double value, reach over)
{
    const sum total = over == BLOCK ? own->block
                                    : (sum){own->all.value - value, own->all.size - fabs(value),
                                            own->all.terms - 1};
    const double gap = fabs(value - total.value / (over == OTHERS_TWICE ? 2 : 1));
    const double slack =
        gap < own->step / 2 ? own->step / 2 : own->step * sqrt((double)total.terms);

    if (value == 0 || total.terms < 2 || gap > slack || fabs(total.value) < total.size / 2)
        return 0;
    return fmax(0, log10(fabs(value) / (2 * slack)));
}

/* A mean is rounded to no fewer places than its terms have. */
static double mean_digits(const tally *own, double value)
{
    const double mean = (own->all.value - value) / (double)(own->count - 1);
    const double step = fmin(own->step, step_of(value));

    return fabs(value - mean) <= step * 0.501 ? 1 + log10(own->step / step) + (own->step < 1) : 0;
}

/* The digits in which a row agrees, or 0 unless most of its numbers do. A total may have rates and
 * averages beside its sums. A subtotal or an average is easier to match, so all numbers must. */
static double agreement(const adding *job, size_t row, reach over)
{
    double digits = 0;
    size_t numbers = 0;
    size_t matches = 0;

    for (size_t column = 0; column < job->table->columns; column++) {
        const tally *own = &job->columns[column];
        const double value = value_at(job, row, column);

        if (isnan(value) || value == 0)
            continue;

        const double found = over == MEAN ? mean_digits(own, value) : sum_digits(own, value, over);
        if (found == 0 && (over == BLOCK || over == MEAN))
            return 0;
        numbers++;
        matches +=
            found > 0 || (row + FOOT_ROWS >= job->table->rows && mean_digits(own, value) > 0);
        digits += found;
    }
    return 2 * matches >= numbers ? digits : 0;
}

/* Whether a row has a blank or a label where no other row has it, in its first column of labels. */
static bool has_own_label(const adding *job, size_t row)
{
    const gbs_table *table = job->table;
    size_t column = 0;

    while (column < table->columns &&
           (!gbs_table_holds_text(table, column) || job->columns[column].of_labels != NULL))
        column++;
    for (size_t other = 0; column < table->columns && other < table->rows; other++)
        if (other != row &&
            gbs_table_number(table, other, column) == gbs_table_number(table, row, column))
            return false;
    return true;
}

static bool is_named_as_total(const adding *job, size_t row)
{
    const gbs_table *table = job->table;
    const char *name =
        table->row_names != NULL ? table->row_names[row] : gbs_table_label(table, row, 0);

    for (size_t at = 0; name != NULL && at < GBS_COUNT_OF(total_names); at++)
        if (gbs_same_letters(name, total_names[at]))
            return has_own_label(job, row);
    return false;
}

/* An average is one of the last rows, and so is a total beside one. */
static size_t mark_foot(const adding *job)
{
    const size_t rows = job->table->rows;

    for (size_t first = rows;
         first-- > gbs_max(MIN_ROWS, rows - FOOT_ROWS) && has_own_label(job, first);) {
        for (size_t row = first + 1; row < rows; row++)
            job->is_total[row] = true;
        add_all_rows(job);

        const double sums = agreement(job, first, OTHERS);
        job->is_total[first] = sums >= (rows > 2 * (size_t)MIN_ROWS ? END_DIGITS : INNER_DIGITS) ||
                               agreement(job, first, MEAN) >= MEAN_DIGITS;
        if (job->is_total[first])
            return rows - first;
    }
    memset(job->is_total, 0, rows * sizeof *job->is_total);
    return 0;
}

static size_t mark_grand_totals(const adding *job)
{
    size_t count = 0;

    add_all_rows(job);
    for (size_t row = 0; row < job->table->rows; row++) {
        if (job->is_total[row])
            continue;

        const double digits = fmax(agreement(job, row, OTHERS), agreement(job, row, OTHERS_TWICE));
        job->is_total[row] = digits >= 2 * INNER_DIGITS ||
                             (digits >= INNER_DIGITS && has_own_label(job, row)) ||
                             is_named_as_total(job, row);
        count += job->is_total[row];
    }
    return count;
}

/* Each follows its group, or leads it. They count only if they sum up nearly all the rows, since a
 * few rows may match by chance. `commits` marks them. */
static size_t find_subtotals(const adding *job, bool leads, bool commits)
{
    const size_t rows = job->table->rows;
    size_t count = 0;
    size_t open_rows = 0;

    for (size_t at = 0; at <= rows; at++) {
        for (size_t column = 0; open_rows == 0 && column < job->table->columns; column++)
            job->columns[column].block = (sum){0};

        const size_t row = leads ? rows - 1 - at : at;
        if (at == rows || job->is_total[row])
            continue;
        if (open_rows > 1 && agreement(job, row, BLOCK) >= SUBTOTAL_DIGITS) {
            job->is_total[row] = commits;
            open_rows = 0;
            count++;
        } else {
            add_row(job, row, BLOCK);
            open_rows++;
        }
    }
    return count > 1 && open_rows <= FOOT_ROWS ? count : 0;
}

static size_t mark_totals(const adding *job)
{
    size_t count = mark_foot(job);

    if (job->table->rows > MAX_SEARCHED_ROWS)
        return count;
    count += mark_grand_totals(job);
    for (int leads = 0; leads <= 1; leads++)
        if (find_subtotals(job, leads, false) > 0)
            return count + find_subtotals(job, leads, true);
    return count;
}

gbs_status gbs_find_totals(gbs_arena *arena, const gbs_table *table, bool **is_total)
{
    *is_total = NULL;
    if (table->rows < MIN_ROWS || table->columns < 2 || table->columns > MAX_COLUMNS ||
        table->row_start != NULL || table->alphabet != NULL ||
        (table->labels == NULL && (table->names == NULL || table->type == GBS_CELLS_BYTE)))
        return GBS_OK;

    const adding job = {table, gbs_arena_alloc(arena, table->columns, sizeof *job.columns),
                        gbs_arena_alloc(arena, table->rows, sizeof *job.is_total)};

    for (size_t column = 0; column < table->columns && !arena->failed; column++)
        if (gbs_table_holds_text(table, column))
            read_amounts(arena, &table->labels[column], table->reading.decimal_mark,
                         &job.columns[column]);
    GBS_TRY(gbs_arena_status(arena));
    *is_total = mark_totals(&job) > 0 ? job.is_total : NULL;
    return GBS_OK;
}

void gbs_warn_of_totals(const gbs_table *table, const bool *is_total, const char *remedy,
                        const gbs_context *ctx)
{
    size_t first = GBS_NOWHERE;
    size_t count = 0;
    char place[GBS_PLACE_SIZE];

    for (size_t row = table->rows; row-- > 0;) {
        first = is_total[row] ? row : first;
        count += is_total[row];
    }
    gbs_warn(ctx, "%s: this row sums up others, so it is left out%s%s",
             gbs_table_place(table, first, GBS_NOWHERE, place),
             count > 1 ? " with those like it" : "", remedy);
}

gbs_status gbs_drop_totals(const gbs_table *table, const gbs_context *ctx, gbs_table **kept)
{
    gbs_arena arena = {0};
    size_t *rows = gbs_arena_alloc(&arena, table->rows, sizeof *rows);
    bool *is_total = NULL;
    size_t count = 0;
    gbs_status status = rows != NULL ? gbs_find_totals(&arena, table, &is_total) : GBS_ERROR_MEMORY;

    *kept = NULL;
    if (is_total != NULL) {
        for (size_t row = 0; row < table->rows; row++)
            if (!is_total[row])
                rows[count++] = row;
        gbs_warn_of_totals(table, is_total, "", ctx);
        status = gbs_table_select(table, rows, count, kept);
    }
    gbs_arena_release(&arena);
    return status;
}
