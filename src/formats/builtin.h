/* What the built-in data sets know beyond their tables. */
#ifndef GBS_FORMATS_BUILTIN_H
#define GBS_FORMATS_BUILTIN_H

#include <stddef.h>

/* The digit, 0 to 9, that a row of "builtin:digits" shows. */
int gbs_builtin_digit_class(size_t row);

#endif
