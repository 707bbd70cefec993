/* Text and numbers, the same in every locale. */
#include "base/text.h"

#include <float.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static locale_t plain_locale;

static void create_plain_locale(void)
{
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t gbs_enter_plain_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, create_plain_locale);
    return uselocale(plain_locale);
}

char *gbs_vformat(char *text, size_t size, const char *format, va_list arguments)
{
    locale_t previous = gbs_enter_plain_locale();

    if (vsnprintf(text, size, format, arguments) < 0)
        text[0] = '\0';
    uselocale(previous);
    return text;
}

char *gbs_format(char *text, size_t size, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    gbs_vformat(text, size, format, arguments);
    va_end(arguments);
    return text;
}

char *gbs_append(char *text, size_t size, const char *format, ...)
{
    size_t length = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    gbs_vformat(text + length, size - length, format, arguments);
    va_end(arguments);
    return text;
}

char *gbs_format_number(char text[GBS_NUMBER_SIZE], double number, bool single)
{
    const double exact_integers = single ? 0x1p24 : 0x1p53;
    const int most = single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;

    if (number >= -exact_integers && number <= exact_integers && number == (double)(int64_t)number)
        return gbs_format(text, GBS_NUMBER_SIZE, "%lld", (long long)number);

    for (int digits = single ? FLT_DIG : DBL_DIG; digits < most; digits++) {
        double back = 0;

        gbs_parse_number(gbs_format(text, GBS_NUMBER_SIZE, "%.*g", digits, number), &back);
        if (single ? (float)back == (float)number : back == number)
            return text;
    }
    return gbs_format(text, GBS_NUMBER_SIZE, "%.*g", most, number);
}

bool gbs_parse_number(const char *text, double *number)
{
    /* strtod would also take leading space, hexadecimal and "nan(...)". */
    if ((unsigned char)text[0] <= ' ' || strpbrk(text, "xX(") != NULL)
        return false;

    locale_t previous = gbs_enter_plain_locale();
    char *end = NULL;

    *number = strtod(text, &end);
    uselocale(previous);
    return *end == '\0';
}

static int lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

int gbs_compare_letters(const char *left, const char *right)
{
    while (*left != '\0' && lower_case(*left) == lower_case(*right)) {
        left++;
        right++;
    }
    return lower_case(*left) - lower_case(*right);
}

/* U+202A to U+202E, and U+2066 to U+2069. */
static bool forces_direction(const unsigned char *byte)
{
    return byte[0] == 0xE2 && ((byte[1] == 0x80 && byte[2] >= 0xAA && byte[2] <= 0xAE) ||
                               (byte[1] == 0x81 && byte[2] >= 0xA6 && byte[2] <= 0xA9));
}

/* The upper controls, 0x80 to 0x9F, come as UTF-8, or as lone bytes in a name that is not. */
void gbs_blank_controls(char *text)
{
    size_t owed = 0; /* bytes that continue the character in hand */

    for (unsigned char *byte = (unsigned char *)text; *byte != '\0'; byte++) {
        const bool continues = owed > 0 && (*byte & 0xC0) == 0x80;

        if (byte[0] == 0xC2 && byte[1] >= 0x80 && byte[1] <= 0x9F)
            memset(byte, ' ', 2);
        else if (forces_direction(byte))
            memset(byte, ' ', 3);
        else if (*byte < ' ' || (*byte >= 0x7F && *byte <= 0x9F && !continues))
            *byte = ' ';
        owed = continues ? owed - 1 : (size_t)(*byte >= 0xC2) + (*byte >= 0xE0) + (*byte >= 0xF0);
    }
}

const char *gbs_option_flag(const char *name, char *flag, size_t size)
{
    gbs_format(flag, size, "--%s", name);
    for (char *bar = strchr(flag, '_'); bar != NULL; bar = strchr(bar, '_'))
        *bar = '-';
    return flag;
}

/* ---- Mistyped words -------------------------------------------------------------------------- */

enum {
    LONGEST = 48,      /* longer words get no suggestion */
    SHORTEST_STEM = 3, /* "batch" suggests "batch-size"; "b" suggests nothing */
    LETTERS_A_SLIP = 3
};

/* Insertions, deletions, substitutions and swaps of neighbours (Damerau 1964). */
static size_t edit_distance(const char *left, size_t rows, const char *right, size_t columns)
{
    size_t cost[LONGEST + 1][LONGEST + 1];

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = gbs_min(gbs_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + (left[i - 1] != right[j - 1]));
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                cost[i][j] = gbs_min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *gbs_nearest_spelling(const char *word, const char *const *candidates, size_t count)
{
    const size_t length = strlen(word);
    const size_t allowed = gbs_max(1, length / LETTERS_A_SLIP);
    const char *nearest = NULL;
    size_t least = allowed + 1;

    for (size_t i = 0; i < count && length <= LONGEST; i++) {
        if (candidates[i] == NULL || strlen(candidates[i]) > LONGEST)
            continue;

        size_t distance = edit_distance(word, length, candidates[i], strlen(candidates[i]));
        if (length >= SHORTEST_STEM && strncmp(word, candidates[i], length) == 0)
            distance = gbs_min(distance, allowed);
        if (distance < least) {
            least = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}

bool gbs_has_extension(const char *path, const char *extension)
{
    const char *own = strrchr(path, '.');

    return own != NULL && gbs_same_letters(own, extension);
}
