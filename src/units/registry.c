/* The list of unit kinds. */
#include "units/kind.h"

#include <string.h>

#include "base/text.h"

#define EACH_KIND(KIND)                                                                            \
    KIND(gbs_binary)                                                                               \
    KIND(gbs_spin)                                                                                 \
    KIND(gbs_categorical)                                                                          \
    KIND(gbs_gaussian)                                                                             \
    KIND(gbs_relu)                                                                                 \
    KIND(gbs_double_relu)                                                                          \
    KIND(gbs_binomial)                                                                             \
    KIND(gbs_poisson)

#define DECLARE(kind) extern const gbs_kind kind;
#define POINT_AT(kind) &(kind),

EACH_KIND(DECLARE) // NOLINT(readability-redundant-declaration): kind.h repeats a few
static const gbs_kind *const kinds[] = {EACH_KIND(POINT_AT) NULL};

const gbs_kind *gbs_kind_at(size_t index)
{
    return kinds[index];
}

gbs_status gbs_kind_named(const char *name, const char *where, const gbs_kind **kind)
{
    char names[GBS_MESSAGE_SIZE] = "";

    for (size_t i = 0; kinds[i] != NULL; i++) {
        if (strcmp(kinds[i]->name, name) == 0) {
            *kind = kinds[i];
            return GBS_OK;
        }
    }
    for (size_t i = 0; kinds[i] != NULL; i++)
        gbs_append(names, sizeof names, "%s%s", i > 0 ? ", " : "", kinds[i]->name);
    return GBS_FAIL(GBS_ERROR_USAGE, "%s: \"%s\" is no kind of unit; give one of: %s", where, name,
                    names);
}
