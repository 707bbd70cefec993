/* Decides the type of each column from its cells. */
#include "data/source/column_type.h"

#include <string.h>

#include "data/schema/cell.h"
#include "data/source/ids.h"
#include "formats/stream/numerals.h"

#define TOO_MANY_NOTE "too many labels for the rows"

enum {
    MIN_DOSAGES = 10,
    FEW_LABELS = 20,    /* this many labels make a category, unless no two rows share one */
    MANY_LABELS = 1000, /* and so do this many, if they are common enough: */
    ROWS_A_LABEL = 10,
    ROWS_A_POOLED_LABEL = 2,
    MIN_DISTINCT = 6, /* labels, from which it is no chance that no two rows share one */
    FEW_VALUES = 10,  /* amounts or dates that recur, such as three rates of tax, are labels */
    SENTENCE_WORDS = 3,
    WIDE_MATRIX = 32, /* columns, from which a table of numbers is taken for one kind of thing */
    MIN_PIXELS = 16,
    MIN_COMPACT_DATE = 100000,
    MAX_COUNT_DIGITS = 3 /* longer runs of digits in a column of text are codes */
};

/* In a wide matrix of numbers, two values are two labels only if the rarer has this share. */
#define COMMON_SHARE 0.05

/* Beside one label, this share of blanks means "no". Fewer are missing cells. */
#define MIN_UNTICKED_SHARE 0.1

static bool is_open(const gbs_column *column)
{
    return column->kind == NULL && column->note == NULL;
}

/* A number whose kind the user has left open. */
static void make_number(const gbs_typing *at, gbs_column *column)
{
    column->kind = &gbs_gaussian;
    column->is_ordinal = at->config->is_tabular;
}

static bool are_too_many(size_t labels, size_t cells)
{
    return labels > FEW_LABELS && (labels > MANY_LABELS || labels * ROWS_A_LABEL > cells);
}

/* A table model pools the rare labels, so it is enough that they recur. */
static bool can_pool(const gbs_typing *at, size_t index, size_t labels)
{
    return at->config->is_tabular && labels <= GBS_MAX_LABELS &&
           labels * ROWS_A_POOLED_LABEL <= at->summaries[index].present;
}

/* ---- Text  ------------------------------------------------------------------------------------
 */

/* How well a column's text reads as values. */
typedef struct spelling {
    gbs_style style;
    bool is_order_guessed;
    size_t stray_labels; /* which are no values */
} spelling;

static size_t count_strays(const gbs_style *style, const gbs_labels *labels)
{
    size_t count = 0;

    for (size_t i = 0; i < labels->count; i++)
        count += !gbs_style_read(style, labels->texts[i], &(double){0});
    return count;
}

static spelling find_spelling(const gbs_typing *at, size_t index)
{
    const gbs_labels *labels = &at->table->labels[index];
    spelling date = {{.is_date = true}, .stray_labels = labels->count};
    spelling amount = {.stray_labels = labels->count};
    int order = at->config->dates;

    if (gbs_date_guess(labels, &order, &date.style.date))
        date.stray_labels = count_strays(&date.style, labels);
    date.is_order_guessed = order != at->config->dates;
    if (date.stray_labels > 0 &&
        gbs_amount_guess(labels, at->table->reading.decimal_mark, &amount.style.amount))
        amount.stray_labels = count_strays(&amount.style, labels);
    return date.stray_labels < amount.stray_labels ? date : amount;
}

static bool has_unit(const spelling *found)
{
    return found->style.is_date || strcmp(found->style.amount.positive, "#") != 0;
}

static gbs_status take_spelling(const gbs_typing *at, size_t index, const spelling *found)
{
    char place[GBS_PLACE_SIZE];

    at->schema->columns[index].style =
        gbs_arena_copy(&at->schema->arena, &found->style, 1, sizeof found->style);
    if (found->is_order_guessed) {
        const bool is_day_first =
            strchr(found->style.date.day, 'd') < strchr(found->style.date.day, 'm');

        gbs_warn(at->ctx,
                 "%s: no date shows whether the day or the month comes first, so the %s is taken "
                 "to; if not, add --dates %s-first",
                 gbs_table_place(at->table, GBS_NOWHERE, index, place),
                 is_day_first ? "day" : "month", is_day_first ? "month" : "day");
    }
    return gbs_arena_status(&at->schema->arena);
}

/* Values with a few stray words are a slip or a missing mark more often than they are labels. */
static gbs_status check_strays(const gbs_typing *at, size_t index, const spelling *found)
{
    const size_t labels = at->table->labels[index].count;
    const size_t present = at->summaries[index].present;
    size_t strays = 0;
    size_t first = 0;

    if (found->stray_labels == 0 || found->stray_labels == labels)
        return GBS_OK;
    for (size_t row = at->table->rows; row-- > 0;) {
        const char *text = gbs_table_label(at->table, row, index);

        if (text != NULL && !gbs_style_read(&found->style, text, &(double){0})) {
            strays++;
            first = row;
        }
    }
    if (strays * ROWS_A_LABEL > present && (strays > 1 || present < 3) &&
        (found->stray_labels > 2 || labels <= FEW_LABELS))
        return GBS_OK;

    char place[GBS_PLACE_SIZE];
    char title[GBS_NUMBER_SIZE];
    const char *text = gbs_table_label(at->table, first, index);
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: \"%s\" stands in a column of %s; mend it, or add --missing '%s' or "
                    "--column '%s=categorical'",
                    gbs_table_place(at->table, first, index, place), text,
                    found->style.is_date ? "dates" : "numbers", text,
                    gbs_schema_title(at->schema, index, title));
}

/* Plain numbers that came as text are labels or codes, unless they are too many and too short. */
static bool are_values(const gbs_typing *at, size_t index, const spelling *found)
{
    const gbs_labels *labels = &at->table->labels[index];
    bool are_digits = true;
    size_t longest = 0;

    if (found->stray_labels > 0 || labels->count <= 2)
        return false;
    for (size_t i = 0; i < labels->count; i++) {
        are_digits &= labels->texts[i][strspn(labels->texts[i], GBS_DIGITS)] == '\0';
        longest = gbs_max(longest, strlen(labels->texts[i]));
    }
    if (has_unit(found))
        return labels->count > FEW_VALUES ||
               labels->count * ROWS_A_LABEL > at->summaries[index].present;
    if (!are_digits)
        return found->style.amount.group[0] != '\0' || found->style.amount.negative[0] != '-' ||
               labels->count > FEW_LABELS || labels->count == at->summaries[index].present;
    return are_too_many(labels->count, at->summaries[index].present) &&
           longest <= MAX_COUNT_DIGITS && !gbs_is_named_as_code(at->schema->columns[index].name);
}

static bool is_sentence(const char *text)
{
    size_t words = 1;

    for (const char *space = strchr(text, ' '); space != NULL; space = strchr(space + 1, ' '))
        words++;
    return words >= SENTENCE_WORDS && strchr(".!?", text[strlen(text) - 1]) != NULL;
}

/* Why labels cannot be learnt, or NULL. */
static const char *objection_to(const gbs_typing *at, size_t index)
{
    const gbs_labels *labels = &at->table->labels[index];
    const size_t cells = at->summaries[index].present;
    size_t sentences = 0;

    for (size_t i = 0; i < labels->count; i++)
        sentences += is_sentence(labels->texts[i]);
    if (labels->count > 2 && 2 * sentences > labels->count)
        return "free text";
    if (labels->count == cells && cells >= MIN_DISTINCT)
        return "ids or free text";
    if (gbs_labels_are_ids(labels))
        return "ids";
    return are_too_many(labels->count, cells) && !can_pool(at, index, labels->count) ? TOO_MANY_NOTE
                                                                                     : NULL;
}

static gbs_status take_ticks(const gbs_typing *at, size_t index)
{
    gbs_arena *arena = &at->schema->arena;
    gbs_column *column = &at->schema->columns[index];
    const char *labels[] = {"", gbs_arena_text(arena, at->table->labels[index].texts[0])};
    char place[GBS_PLACE_SIZE];

    *column = (gbs_column){column->name, &gbs_binary, .levels = 2, .scale = 1, .is_ticked = true};
    column->labels = gbs_arena_copy(arena, (const void *)labels, 2, sizeof *labels);
    GBS_TRY(gbs_arena_status(arena));
    gbs_warn(at->ctx,
             "%s: it has only \"%s\" and blanks, so a blank is learnt as a value, and is never "
             "filled; if the blanks are missing cells, add --column '%s=categorical'",
             gbs_table_place(at->table, GBS_NOWHERE, index, place), labels[1],
             gbs_schema_title(at->schema, index, (char[GBS_NUMBER_SIZE]){0}));
    return gbs_column_code_labels(arena, column, false);
}

static gbs_status judge_text(const gbs_typing *at, size_t index)
{
    gbs_column *column = &at->schema->columns[index];
    const gbs_labels *labels = &at->table->labels[index];
    const size_t present = at->summaries[index].present;

    if (gbs_labels_are_named_as_ids(column->name, labels)) {
        column->note = "ids";
        return GBS_OK;
    }
    if (labels->count == 1 &&
        (double)present <= (1 - MIN_UNTICKED_SHARE) * (double)at->table->rows &&
        present + 1 < at->table->rows)
        return take_ticks(at, index);

    const spelling found = find_spelling(at, index);

    if (are_values(at, index, &found)) {
        make_number(at, column);
        return take_spelling(at, index, &found);
    }
    if (check_strays(at, index, &found) != GBS_OK) {
        if (!at->lenient)
            return GBS_ERROR_DATA;
        gbs_warn(at->ctx, "training would stop at %s", gbs_last_error());
        column->note = "numbers mixed with text";
        return GBS_OK;
    }

    column->note = objection_to(at, index);
    if (column->note == NULL)
        column->kind = labels->count == 2 ? &gbs_binary : &gbs_categorical;
    return GBS_OK;
}

/* ---- Whole numbers that are no quantities ---------------------------------------------------- */

static bool are_compact_dates(const gbs_typing *at, size_t index, spelling *found)
{
    const gbs_summary *summary = &at->summaries[index];
    const gbs_column column = {.style = &found->style};

    *found = (spelling){{.is_date = true}};
    if (summary->low < MIN_COMPACT_DATE ||
        !gbs_compact_date_guess(summary->low, gbs_is_named_as_date(at->schema->columns[index].name),
                                &found->style.date))
        return false;
    for (size_t row = 0; row < at->table->rows; row++) {
        const double number = gbs_table_number(at->table, row, index);

        if (!isnan(number) && isnan(gbs_value_of_number(&column, number)))
            return false;
    }
    return true;
}

/* Numbers that are only named like "tax code" are quantities unless they recur. */
static gbs_status take_codes(const gbs_typing *at, size_t index)
{
    gbs_column *column = &at->schema->columns[index];
    const size_t cells = at->summaries[index].present;
    const bool is_postal = gbs_is_named_as_postcode(column->name);

    column->kind = &gbs_categorical;

    const gbs_status status =
        gbs_schema_code_column(at->schema, index, at->table, &at->summaries[index]);
    if ((are_too_many(column->levels, cells) &&
         !(is_postal && can_pool(at, index, column->levels))) ||
        (!is_postal && 2 * (size_t)column->levels > cells))
        *column = (gbs_column){column->name, .note = is_postal ? TOO_MANY_NOTE : NULL, .scale = 1};
    return status == GBS_ERROR_DATA ? GBS_OK : status;
}

static gbs_status judge_whole_numbers(const gbs_typing *at, size_t index)
{
    gbs_column *column = &at->schema->columns[index];
    const bool may_be_id = at->table->columns > 1;
    const bool is_named_as_id =
        may_be_id && gbs_numbers_are_named_as_ids(column->name, &at->summaries[index]);
    spelling found;

    if (!is_named_as_id && are_compact_dates(at, index, &found)) {
        make_number(at, column);
        return take_spelling(at, index, &found);
    }
    if (gbs_is_named_as_code(column->name))
        return take_codes(at, index);
    if (is_named_as_id || (may_be_id && gbs_numbers_are_ids(at->table, at->summaries, index)))
        column->note = "ids";
    return GBS_OK;
}

/* ---- Other numbers --------------------------------------------------------------------------- */

/* The share of a column of at most two values that its rarer value has. */
static double rarer_share(const gbs_summary *summary)
{
    if (summary->low == summary->high)
        return 0;

    const double share = (summary->mean - summary->low) / (summary->high - summary->low);
    return fmin(share, 1 - share);
}

/* What the open columns of numbers have in common. */
typedef struct matrix {
    size_t columns, many_valued, spins;
    bool within_one; /* they are all bits, or shades between them */
} matrix;

bool gbs_holds_only(const gbs_typing *at, size_t index, double first, double second)
{
    const gbs_summary *summary = &at->summaries[index];
    const double low = summary->low / at->unit;
    const double high = summary->high / at->unit;

    return !summary->between && (low == first || low == second) &&
           (high == first || high == second);
}

static bool is_square(size_t count)
{
    const size_t side = (size_t)lround(sqrt((double)count));

    return side * side == count;
}

/* Fractions in a narrow table, or under names of their own, are shares and not shades of bits. */
static bool could_be_pixels(const gbs_typing *at, size_t columns)
{
    if (at->config->is_tabular && !at->config->is_trial)
        return false;
    if (at->schema->picture.height > 0 || at->unit != 1 || at->table->row_start != NULL ||
        at->config->binarize != GBS_BINARIZE_SAMPLE)
        return true;
    return columns >= MIN_PIXELS &&
           (at->table->names == NULL ||
            (columns >= WIDE_MATRIX &&
             (is_square(columns) || (columns % 3 == 0 && is_square(columns / 3)))));
}

static matrix survey(const gbs_typing *at)
{
    matrix numbers = {.within_one = true};

    for (size_t i = 0; i < at->schema->count; i++) {
        const gbs_summary *summary = &at->summaries[i];

        if (at->schema->columns[i].kind != NULL && gbs_table_holds_text(at->table, i))
            numbers.within_one = false;
        if (!is_open(&at->schema->columns[i]))
            continue;
        numbers.columns++;
        numbers.many_valued += summary->between;
        numbers.spins += gbs_holds_only(at, i, -1, 1);
        numbers.within_one &= summary->low >= 0 && summary->high <= at->unit;
    }
    numbers.within_one &= could_be_pixels(at, numbers.columns);
    return numbers;
}

static const gbs_kind *judge_numbers(const gbs_typing *at, size_t index, const matrix *numbers)
{
    const gbs_summary *summary = &at->summaries[index];
    const bool mostly_many = 2 * numbers->many_valued > numbers->columns;

    if (numbers->within_one)
        return &gbs_binary;
    if (summary->between ||
        (mostly_many && (at->schema->picture.height > 0 ||
                         (numbers->columns >= WIDE_MATRIX && rarer_share(summary) < COMMON_SHARE))))
        return &gbs_gaussian;
    if (gbs_holds_only(at, index, -1, 1) &&
        (summary->low < 0 || numbers->spins == numbers->columns))
        return &gbs_spin;
    if (gbs_holds_only(at, index, 0, 1))
        return &gbs_binary;

    /* Two other numbers are two labels, if they repeat enough to show it. */
    const bool repeats = rarer_share(summary) * (double)summary->present > 1.5;
    return repeats ? &gbs_binary : &gbs_gaussian;
}

static gbs_status make_binomial(gbs_column *column, uint32_t trials)
{
    column->levels = trials + 1;
    return gbs_kind_named("binomial", "", &column->kind);
}

static bool may_be_dosage(const gbs_typing *at, size_t index)
{
    const gbs_summary *summary = &at->summaries[index];

    return is_open(&at->schema->columns[index]) && !gbs_table_holds_text(at->table, index) &&
           summary->present > 0 && summary->decimals == 0 && summary->low >= 0 &&
           summary->high <= 2;
}

/* The other columns have been judged, and must all be set aside. */
static gbs_status judge_dosages(const gbs_typing *at)
{
    gbs_schema *schema = at->schema;
    size_t count = 0;
    bool has_zero = false;
    bool has_two = false;

    for (size_t i = 0; i < schema->count; i++) {
        if (!may_be_dosage(at, i) && schema->columns[i].note == NULL)
            return GBS_OK;
        count += may_be_dosage(at, i);
        has_zero |= may_be_dosage(at, i) && at->summaries[i].low == 0;
        has_two |= may_be_dosage(at, i) && at->summaries[i].high == 2;
    }
    if (count < MIN_DOSAGES || !has_zero || !has_two || at->unit != 1 ||
        schema->picture.height > 0 || at->table->row_start != NULL)
        return GBS_OK;

    for (size_t i = 0; i < schema->count; i++)
        if (may_be_dosage(at, i))
            GBS_TRY(make_binomial(&schema->columns[i], 2));
    gbs_notice(at->ctx,
               "%s: %zu columns of 0, 1 and 2 are taken as dosages, which are binomial:2; "
               "--visible categorical or ordinal reads them otherwise",
               at->table->origin, count);
    return GBS_OK;
}

static gbs_status judge_alone(const gbs_typing *at, size_t index)
{
    gbs_column *column = &at->schema->columns[index];
    const gbs_summary *summary = &at->summaries[index];
    const bool is_text = gbs_table_holds_text(at->table, index);

    if (is_text && column->kind != NULL && !gbs_holds_labels(column)) {
        const spelling found = find_spelling(at, index);

        return found.stray_labels < at->table->labels[index].count && has_unit(&found)
                   ? take_spelling(at, index, &found)
                   : GBS_OK;
    }
    if (!is_open(column))
        return GBS_OK;

    if (at->table->alphabet != NULL)
        column->kind = &gbs_categorical;
    else if (summary->present == 0)
        column->note = "no values";
    else if (at->table->trials != NULL && at->table->trials[index] == 0)
        column->note = "names of samples";
    else if (at->table->trials != NULL)
        return make_binomial(column, at->table->trials[index]);
    else if (is_text)
        return judge_text(at, index);
    else if (summary->decimals == 0 && summary->between && at->schema->picture.height == 0)
        return judge_whole_numbers(at, index);
    return GBS_OK;
}

gbs_status gbs_choose_types(const gbs_typing *at)
{
    gbs_schema *schema = at->schema;
    const bool is_plain = at->table->alphabet == NULL && at->table->trials == NULL;

    for (size_t i = 0; i < schema->count; i++)
        if (!is_plain || !may_be_dosage(at, i))
            GBS_TRY(judge_alone(at, i));
    GBS_TRY(judge_dosages(at));
    for (size_t i = 0; i < schema->count; i++)
        if (may_be_dosage(at, i))
            GBS_TRY(judge_alone(at, i));

    bool has_dates = false;
    for (size_t i = 0; i < schema->count; i++)
        has_dates |= schema->columns[i].style != NULL && schema->columns[i].style->is_date;
    if (at->config->dates != GBS_DATES_AUTO && !has_dates)
        gbs_warn(at->ctx, "--dates has no effect: no column is read as dates in that order");

    const matrix numbers = survey(at);
    for (size_t i = 0; i < schema->count; i++) {
        gbs_column *column = &schema->columns[i];

        if (!is_open(column))
            continue;
        column->kind = judge_numbers(at, i, &numbers);
        if (column->kind == &gbs_gaussian)
            make_number(at, column);
        if (column->kind == &gbs_binary && !numbers.within_one && !gbs_holds_only(at, i, 0, 1))
            GBS_TRY(gbs_schema_code_column(schema, i, at->table, &at->summaries[i]));
    }
    return GBS_OK;
}
