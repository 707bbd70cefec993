/* Marks of missing cells, and the escape that keeps text from being a formula. */
#include "formats/cell_text.h"

#include <math.h>
#include <string.h>

#define FORMULA_STARTS "=+-@\t\r"

static bool is_usual_mark(const char *text)
{
    return text[0] == '\0' || strcmp(text, "?") == 0 || gbs_same_letters(text, "NA");
}

/* A mark that is a number, such as -999, also matches its other spellings. */
static bool is_users_mark(const gbs_notation *notation, const char *text, double number)
{
    for (size_t at = 0; at < notation->missing.count; at++) {
        const char *mark = notation->missing.items[at];
        double marked = 0;

        if (gbs_same_letters(text, mark))
            return true;
        if (gbs_numeral_read(mark, '.', &marked) != GBS_NUMERAL_NONE && marked == number)
            return true;
    }
    return false;
}

gbs_cell gbs_cell_read(const gbs_notation *notation, const char *text)
{
    double number = NAN;
    const gbs_numeral numeral = gbs_numeral_read(text, notation->decimal_mark, &number);
    const bool is_number = numeral != GBS_NUMERAL_NONE;

    if (is_number ? isnan(number) : is_usual_mark(text))
        return (gbs_cell){GBS_CELL_MISSING, GBS_NUMERAL_NONE, NAN};
    if (is_users_mark(notation, text, is_number ? number : NAN))
        return (gbs_cell){GBS_CELL_MISSING, GBS_NUMERAL_NONE, NAN};
    return is_number ? (gbs_cell){GBS_CELL_NUMBER, numeral, number}
                     : (gbs_cell){GBS_CELL_LABEL, numeral, NAN};
}

/* Text that would look escaped is escaped too, so that reading undoes writing exactly. */
bool gbs_needs_escape(const char *text)
{
    double number = 0;

    while (*text == GBS_ESCAPE)
        text++;
    if (text[0] == '\0' || text[1] == '\0' || strchr(FORMULA_STARTS, text[0]) == NULL)
        return false;
    return !gbs_parse_number(text, &number) || !isfinite(number);
}

const char *gbs_unescape(const char *text)
{
    return text[0] == GBS_ESCAPE && gbs_needs_escape(text + 1) ? text + 1 : text;
}
