/* Encoding and decoding single cells. */
#include "data/schema/cell.h"

#include <string.h>

#include "base/text.h"
#include "formats/stream/encoding.h"

/* In standardised units. Beyond it, squares would soon overflow a float. */
#define LARGEST_VALUE 1e15

/* Counts may be off by this much after scaling, as 0.3 / 0.1 is. */
#define WHOLE_TOLERANCE 1e-6

enum {
    LABELS_SHOWN = 6
};

bool gbs_holds_booleans(const gbs_column *column)
{
    return column->labels != NULL && column->levels == 2 &&
           gbs_same_letters(column->labels[0], "false") &&
           gbs_same_letters(column->labels[1], "true");
}

gbs_status gbs_column_code_labels(gbs_arena *arena, gbs_column *column, bool is_alphabet)
{
    column->codes = gbs_arena_alloc(arena, column->levels, sizeof *column->codes);
    GBS_TRY(gbs_arena_status(arena));

    for (size_t level = 0; level < column->levels; level++)
        if (!gbs_parse_number(column->labels[level], &column->codes[level]))
            column->codes[level] = is_alphabet || gbs_holds_booleans(column) ? (double)level : NAN;
    return GBS_OK;
}

/* The level at which a text, or with a NULL text a number, would stand if the levels were in
 * order. Training puts them so, but an alphabet or an edited file may not, so it is only a guess.
 */
static size_t likely_level(const gbs_column *column, const char *text, double number)
{
    size_t low = 0;

    for (size_t left = column->levels; left > 1; left -= left / 2) {
        const size_t middle = low + left / 2 - 1;

        low += left / 2 *
               (text != NULL ? strcmp(column->labels[middle], text) < 0
                             : column->codes[middle] < number);
    }
    return low;
}

/* A code also matches itself after a trip through single precision. */
static double encode_code(const gbs_column *column, double number)
{
    const size_t likely = likely_level(column, NULL, number);

    if (column->codes[likely] == number)
        return gbs_level_value(column->kind, likely);
    for (size_t level = 0; level < column->levels; level++)
        if (column->codes[level] == number)
            return gbs_level_value(column->kind, level);
    for (size_t level = 0; level < column->levels && number != floor(number); level++)
        if ((float)column->codes[level] == (float)number)
            return gbs_level_value(column->kind, level);
    return GBS_REFUSED;
}

double gbs_value_of_text(const gbs_column *column, const char *text)
{
    double value = 0;
    const bool is_read = column->style != NULL ? gbs_style_read(column->style, text, &value)
                                               : gbs_parse_number(text, &value);

    return is_read ? value : NAN;
}

double gbs_value_of_number(const gbs_column *column, double number)
{
    char text[GBS_NUMBER_SIZE];

    if (column->style == NULL || isnan(number))
        return number;

    /* An amount need only say whether it takes a bare number, whose decimal mark is settled. */
    if (!column->style->is_date)
        return isnan(gbs_value_of_text(column, number == 0 ? "0" : "1")) ? NAN : number;
    return gbs_value_of_text(column, gbs_format_number(text, number, false));
}

static double encode_value(const gbs_column *column, double number)
{
    const gbs_kind *kind = column->kind;
    const double value = (number - column->shift) / column->scale;

    if (kind->support == GBS_LINE)
        return fabs(value) <= LARGEST_VALUE ? value : GBS_REFUSED;
    if (kind->support == GBS_HALF_LINE)
        return value >= 0 && value <= LARGEST_VALUE ? value : GBS_REFUSED;
    if (kind->form == GBS_BITS)
        return value >= 0 && value <= 1 ? value : GBS_REFUSED;

    const double place = (value - kind->lowest) / kind->spacing;
    const double level = round(place);
    const double most = kind->support == GBS_FINITE ? column->levels - 1.0 : GBS_MAX_COUNT;

    if (level >= 0 && level <= most && fabs(place - level) <= WHOLE_TOLERANCE)
        return gbs_level_value(kind, (size_t)level);
    return GBS_REFUSED;
}

double gbs_encode_number(const gbs_column *column, double number)
{
    if (isnan(number))
        return column->is_ticked ? gbs_level_value(column->kind, 0) : NAN;
    return column->codes != NULL ? encode_code(column, number)
                                 : encode_value(column, gbs_value_of_number(column, number));
}

/* The level of the label that is `text`, or else of the only one with its letters. */
static size_t find_label(const gbs_column *column, const char *text)
{
    const size_t likely = likely_level(column, text, 0);
    size_t found = GBS_NOWHERE;
    size_t alike = 0;

    if (strcmp(column->labels[likely], text) == 0)
        return likely;
    for (size_t level = 0; level < column->levels; level++) {
        if (strcmp(column->labels[level], text) == 0)
            return level;
        if (gbs_compare_folded(column->labels[level], text) == 0) {
            found = level;
            alike++;
        }
    }
    return alike == 1 ? found : GBS_NOWHERE;
}

double gbs_encode_text(const gbs_column *column, const char *text)
{
    const size_t level = column->labels != NULL ? find_label(column, text) : GBS_NOWHERE;

    if (level != GBS_NOWHERE)
        return gbs_level_value(column->kind, level);

    const double value = gbs_value_of_text(column, text);
    if (isnan(value))
        return GBS_REFUSED;
    return column->codes != NULL ? encode_code(column, value) : encode_value(column, value);
}

static void explain_unseen(const gbs_column *column, const char *place, const char *text,
                           gbs_origin origin)
{
    const char *near =
        column->labels != NULL ? gbs_nearest_spelling(text, column->labels, column->levels) : NULL;
    char known[GBS_MESSAGE_SIZE / 2] = "";
    char number[GBS_NUMBER_SIZE];

    for (size_t level = 0; level < gbs_min(column->levels, LABELS_SHOWN); level++)
        gbs_append(known, sizeof known, "%s%s", level > 0 ? ", " : "",
                   gbs_level_name(column, level, number));
    if (column->levels > LABELS_SHOWN)
        gbs_append(known, sizeof known, " and %u more", column->levels - LABELS_SHOWN);
    if (near != NULL && strlen(near) > 1)
        gbs_append(known, sizeof known, " (did you mean \"%s\"?)", near);
    gbs_set_error("%s: \"%s\" was not seen in training, which had %s%s", place, text, known,
                  origin == GBS_FROM_FLAG ? "; correct it, or train on rows that have it" : "");
}

static void explain_range(const gbs_schema *schema, const gbs_column *column, double number,
                          char *cause, size_t size)
{
    const gbs_kind *kind = column->kind;
    const double scale = schema->scale;

    if (kind->form == GBS_BITS)
        gbs_format(cause, size, "is outside [0, %g]", scale);
    else if (gbs_is_continuous(kind))
        gbs_format(cause, size, "is %s",
                   number < 0 && kind->support != GBS_LINE ? "negative" : "too large");
    else if (kind->levels == 2)
        gbs_format(cause, size, "is neither %g nor %g", kind->lowest * scale,
                   gbs_level_value(kind, 1) * scale);
    else
        gbs_format(cause, size, "%sis not a whole number from %d to %.0f",
                   scale != 1 ? "divided by --scale " : "", kind->lowest,
                   kind->support == GBS_FINITE ? gbs_level_value(kind, column->levels - 1)
                                               : GBS_MAX_COUNT);
}

/* Only training can still choose a column's kind. After it, the value must suit the model. */
static void advise_on_range(const gbs_schema *schema, size_t index, double number,
                            gbs_origin origin, char *remedy, size_t size)
{
    const bool is_bit = schema->columns[index].kind->form == GBS_BITS;
    const bool like_pixel = is_bit && number > 1 && number <= 255;
    char title[GBS_NUMBER_SIZE];

    if (origin == GBS_FROM_TRAINING)
        gbs_format(remedy, size, "mend it, or add %s--column '%s=gaussian'",
                   like_pixel ? "--scale 255 (or the largest value) or " : "",
                   gbs_schema_title(schema, index, title));
    else if (is_bit && number == -1)
        gbs_format(remedy, size,
                   "write 0 for it, or if the model's arrays are of spins, import them with "
                   "--visible spin");
    else if (origin == GBS_FROM_FLAG)
        gbs_format(remedy, size, "give a value that the column can take");
    else if (like_pixel && schema->scale == 1)
        gbs_format(remedy, size,
                   "divide pixels by 255 first, as the model was made without --scale 255");
    else
        gbs_format(remedy, size,
                   "give it on the scale of the model's own data, or mark it missing");
}

void gbs_explain_refusal(const gbs_schema *schema, size_t index, const char *place,
                         const char *text, gbs_origin origin)
{
    const gbs_column *column = &schema->columns[index];
    char cause[GBS_MESSAGE_SIZE / 4];
    char remedy[GBS_MESSAGE_SIZE / 4];
    double number = 0;
    const bool is_number = gbs_parse_number(text, &number);

    if (is_number && isinf(number)) {
        gbs_set_error("%s: %s is infinite; give a finite number, or leave the cell missing", place,
                      text);
    } else if (column->codes != NULL) {
        explain_unseen(column, place, text, origin);
    } else if (column->style != NULL && isnan(gbs_value_of_text(column, text))) {
        gbs_set_error("%s: \"%s\" is not clearly %s like those of training; write it as in \"%s\"",
                      place, text, column->style->is_date ? "a date" : "an amount",
                      gbs_style_write(column->style, column->shift, remedy));
    } else if (!is_number && origin == GBS_FROM_FLAG) {
        gbs_set_error("%s: that is not a number, which the column holds; give one", place);
    } else if (!is_number) {
        gbs_set_error("%s: \"%s\" is not a number, which %s units need; mend it, or add --missing "
                      "'%s'",
                      place, text, gbs_kind_name(column), text);
    } else {
        explain_range(schema, column, number, cause, sizeof cause);
        advise_on_range(schema, index, number, origin, remedy, sizeof remedy);
        gbs_set_error("%s: %s %s for %s units; %s", place, text, cause, gbs_kind_name(column),
                      remedy);
    }
}

static double rounded(double number, int decimals)
{
    const double power = pow(10, decimals);

    return round(number * power) / power + 0.0; /* adding zero turns -0 into 0 */
}

/* Unrounded numbers get a float's worth of digits, counted from the column's scale. */
int gbs_written_decimals(const gbs_column *column)
{
    if (column->style != NULL)
        return column->style->amount.places;
    if (column->decimals <= GBS_MAX_DECIMALS)
        return column->decimals;
    return GBS_MAX_DECIMALS - (int)floor(log10(column->scale));
}

double gbs_written_value(const gbs_column *column, double value)
{
    const double number = column->shift + column->scale * value;
    char text[GBS_STYLED_SIZE];

    if (column->style != NULL && column->style->is_date && !isnan(number))
        return gbs_value_of_text(column, gbs_style_write(column->style, number, text));
    return gbs_is_continuous(column->kind) ? rounded(number, gbs_written_decimals(column)) : number;
}

bool gbs_writes_numbers(const gbs_column *column)
{
    const gbs_style *style = column->style;

    if (style == NULL)
        return column->labels == NULL;
    return style->is_date && gbs_date_digits(style->date.day) > 0 && style->date.clock[0] == '\0';
}

static gbs_status write_number(const gbs_column *column, double number, gbs_table *table,
                               size_t row, size_t index)
{
    char text[GBS_STYLED_SIZE];

    if (column->style != NULL) {
        gbs_style_write(column->style, number, text);
        if (gbs_table_holds_text(table, index) || !gbs_writes_numbers(column))
            return gbs_table_set_label(table, row, index, text);
        gbs_parse_number(text, &number);
    }

    number *= table->divisor;
    if (gbs_table_holds_text(table, index))
        return gbs_table_set_label(table, row, index, gbs_format_number(text, number, false));
    return gbs_table_set_number(table, row, index, number);
}

gbs_status gbs_decode_cell(const gbs_column *column, double value, int more_decimals,
                           gbs_table *table, size_t row, size_t index)
{
    const gbs_kind *kind = column->kind;
    const bool is_plain_number = gbs_is_continuous(kind) && column->style == NULL;
    double number = column->shift + column->scale * (column->constant ? column->its_value : value);

    if (column->has_floor && number < 0)
        number = 0;
    if (column->codes != NULL) {
        const size_t level = (size_t)((value - kind->lowest) / kind->spacing);

        if (column->is_ticked && level == 0)
            return gbs_table_set_number(table, row, index, NAN);
        if (column->labels != NULL)
            return gbs_table_set_label(table, row, index, column->labels[level]);
        number = column->codes[level];
    } else if (is_plain_number && column->decimals <= GBS_MAX_DECIMALS) {
        number = rounded(number, column->decimals + more_decimals);
    } else if (is_plain_number && !column->constant) {
        number = rounded(number, gbs_written_decimals(column));
    }
    return write_number(column, number, table, row, index);
}

gbs_status gbs_write_value(const gbs_column *column, double value, gbs_table *table, size_t row,
                           size_t index)
{
    if (isnan(value))
        return gbs_table_set_number(table, row, index, NAN);
    return gbs_is_continuous(column->kind) ? write_number(column, value, table, row, index)
                                           : gbs_decode_cell(column, value, 0, table, row, index);
}

static gbs_status dress(const gbs_schema *schema, bool with_label, gbs_table *table)
{
    if (!with_label && gbs_inputs_are_picture(schema))
        table->picture = schema->picture;
    if (!with_label && gbs_input_groups(schema) == 1 && schema->groups[0].kind->form == GBS_BITS)
        table->white = schema->scale;
    if (!with_label && schema->alphabet != NULL)
        GBS_TRY(gbs_table_set_alphabet(table, schema->alphabet));

    for (size_t i = 0, at = 0; i < schema->count; i++) {
        const gbs_column *column = &schema->columns[i];

        if (column->kind != NULL && column->name != NULL && (with_label || !column->is_label))
            GBS_TRY(gbs_table_set_name(table, at++, column->name));
    }
    return GBS_OK;
}

static gbs_status make_table(const gbs_schema *schema, size_t rows, size_t columns,
                             gbs_table **table)
{
    const bool with_label = gbs_schema_label(schema) != NULL && columns == schema->unit_count;

    GBS_TRY(gbs_table_create("the samples", rows, columns, GBS_CELLS_BYTE, table));
    return gbs_table_unless(dress(schema, with_label, *table), table);
}

gbs_status gbs_schema_table(const gbs_schema *schema, size_t rows, gbs_table **table)
{
    return make_table(schema, rows, schema->unit_count, table);
}

gbs_status gbs_schema_input_table(const gbs_schema *schema, size_t rows, gbs_table **table)
{
    return make_table(schema, rows, schema->unit_count - (gbs_schema_label(schema) != NULL), table);
}

gbs_status gbs_answer_table(const gbs_table *data, size_t columns, gbs_cell_type type,
                            gbs_table **table)
{
    gbs_status status = gbs_table_create("the result", data->rows, columns, type, table);

    for (size_t row = 0; status == GBS_OK && data->row_names != NULL && row < data->rows; row++)
        if (data->row_names[row] != NULL)
            status = gbs_table_set_row_name(*table, row, data->row_names[row]);
    return gbs_table_unless(status, table);
}

/* A level has a label, a code, or else the unit's value in the user's units. */

const char *gbs_level_name(const gbs_column *column, size_t level, char text[GBS_NUMBER_SIZE])
{
    if (column->labels != NULL)
        return column->labels[level];
    if (column->codes != NULL)
        return gbs_format_number(text, column->codes[level], false);
    return gbs_format_number(
        text, column->shift + column->scale * gbs_level_value(column->kind, level), false);
}
