/* Text and numbers, the same in every locale. */
#ifndef GBS_BASE_TEXT_H
#define GBS_BASE_TEXT_H

#include <locale.h>
#include <stdarg.h>

#include "base/status.h"

#define GBS_DIGITS "0123456789"
#define GBS_CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    GBS_NUMBER_SIZE = 32 /* holds any double as text */
};

/* Puts this thread in the C locale, and returns the one to go back to with uselocale(). */
locale_t gbs_enter_plain_locale(void);

/* snprintf with a decimal point. Text that does not fit is cut. Each returns `text`. */
char *gbs_format(char *text, size_t size, const char *format, ...) GBS_PRINTF(3);
char *gbs_vformat(char *text, size_t size, const char *format, va_list arguments);
char *gbs_append(char *text, size_t size, const char *format, ...) GBS_PRINTF(3);

/* A short text that reads back as the same double, or as the same float when `single`. */
char *gbs_format_number(char text[GBS_NUMBER_SIZE], double number, bool single);

/* Reads the whole of `text` as a decimal number, or as "inf" or "nan". */
bool gbs_parse_number(const char *text, double *number);

/* Orders two texts, whatever the case of their ASCII letters. */
int gbs_compare_letters(const char *left, const char *right);

static inline bool gbs_same_letters(const char *left, const char *right)
{
    return gbs_compare_letters(left, right) == 0;
}

/* The ending of an English plural: "%zu row%s". */
static inline const char *gbs_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* An option as the command spells it, which is how every message names it. Returns `flag`. */
const char *gbs_option_flag(const char *name, char *flag, size_t size);

/* Whether a path ends in an extension such as ".png", in either case. */
bool gbs_has_extension(const char *path, const char *extension);

#endif
