/* The focus of an alignment: the sequence whose residues choose and number the columns. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/alignment/alignment.h"

enum {
    MAX_RESIDUE_DIGITS = 9
};

/* Reads the "/START-END" that ends a name's first word. Returns the length before that. */
static size_t split_name(const char *name, long range[2])
{
    const size_t word = strcspn(name, " \t");
    size_t slash = word;

    while (slash > 0 && name[slash] != '/')
        slash--;

    const char *start = name + slash + (name[slash] == '/');
    const size_t digits = strspn(start, "0123456789");
    const char *end = start + digits + (start[digits] == '-');

    if (slash == 0 || digits == 0 || digits > MAX_RESIDUE_DIGITS || start[digits] != '-' ||
        !isdigit((uint8_t)*end) || end + strspn(end, "0123456789") != name + word)
        return word;
    range[0] = strtol(start, NULL, 10);
    range[1] = strtol(end, NULL, 10);
    return slash;
}

static bool is_named(const gbs_sequence *sequence, const char *wanted)
{
    const size_t length = strlen(wanted);
    const char *name = sequence->name;

    return strncmp(name, wanted, length) == 0 &&
           (name[length] == '\0' || length == strcspn(name, " \t") ||
            length == split_name(name, (long[2]){0}));
}

/* ColabFold writes its query once for each database. */
static bool is_repeat(const gbs_sequence *one, const gbs_sequence *other)
{
    return strcmp(one->name, other->name) == 0 && one->length == other->length &&
           (one->length == 0 || memcmp(one->letters, other->letters, one->length) == 0);
}

static gbs_status find_focus(const gbs_alignment *alignment, const char *wanted,
                             const gbs_sequence **found)
{
    const gbs_sequence *first = alignment->sequences;
    const gbs_sequence *near = first;

    *found = NULL;
    for (const gbs_sequence *its = first; its < first + alignment->count; its++) {
        if (strstr(its->name, wanted) != NULL && strstr(near->name, wanted) == NULL)
            near = its;
        if (!is_named(its, wanted) || (*found != NULL && is_repeat(its, *found)))
            continue;
        if (*found != NULL)
            return GBS_FAIL(GBS_ERROR_DATA,
                            "%s, lines %zu and %zu: --focus %s names both \"%.60s\" and \"%.60s\"; "
                            "give the range too, or rename one",
                            alignment->origin, (*found)->line, its->line, wanted, (*found)->name,
                            its->name);
        *found = its;
    }
    if (*found != NULL)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: no sequence is named \"%s\"; give --focus a name such as \"%.*s\", on "
                    "line %zu",
                    alignment->origin, wanted, (int)split_name(near->name, (long[2]){0}),
                    near->name, near->line);
}

/* A sequence that is all in lower case marks nothing by that. */
static bool marks_by_case(const gbs_alignment *alignment, const gbs_sequence *sequence)
{
    for (size_t at = 0; at < sequence->length && !gbs_heeds_case(alignment->alphabet); at++)
        if (isupper((uint8_t)sequence->letters[at]))
            return true;
    return false;
}

gbs_status gbs_alignment_focus(gbs_alignment *alignment, bool has_insertions,
                               const gbs_context *ctx, const char *wanted)
{
    const gbs_sequence *sequence = NULL;
    long range[2] = {1, -1};
    size_t count = 0;

    GBS_TRY(find_focus(alignment, wanted, &sequence));

    const bool by_case = has_insertions || marks_by_case(alignment, sequence);
    char *letters = gbs_arena_alloc(&alignment->arena, sequence->length + 1, 1);
    char *marks = gbs_arena_alloc(&alignment->arena, sequence->length + 1, 1);
    char *kept = gbs_arena_alloc(&alignment->arena, sequence->length + 1, 1);

    GBS_TRY(gbs_arena_status(&alignment->arena));
    split_name(sequence->name, range);
    if (range[1] >= 0 && range[1] < range[0]) {
        gbs_notice(ctx, "%s: the range of \"%.60s\" runs backwards, so its residues count from 1",
                   alignment->origin, sequence->name);
        range[0] = 1;
        range[1] = -1;
    }
    alignment->focus = (gbs_focus){sequence->name, letters, marks, kept, range[0]};
    for (const char *at = sequence->letters; at < sequence->letters + sequence->length; at++) {
        const bool is_gap = *at == '-' || *at == '.';
        const char mark = is_gap || (by_case && islower((uint8_t)*at)) ? GBS_DROPPED : GBS_KEPT;

        if (!has_insertions || !gbs_is_insertion(*at))
            *kept++ = mark;
        if (is_gap)
            continue;
        letters[count] = (char)(gbs_heeds_case(alignment->alphabet) ? *at : toupper((uint8_t)*at));
        marks[count++] = mark;
    }

    if (strchr(marks, GBS_KEPT) == NULL)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s, line %zu: the focus \"%.60s\" has no aligned letter; choose another",
                        alignment->origin, sequence->line, sequence->name);
    if (range[1] >= 0 && range[0] + (long)count - 1 != range[1])
        gbs_warn(ctx,
                 "%s, line %zu: the %zu residues of \"%.60s\" count from %ld to %ld, and not to "
                 "%ld; check the numbers, since some may have been cut from the alignment",
                 alignment->origin, sequence->line, count, sequence->name, range[0],
                 range[0] + (long)count - 1, range[1]);
    return GBS_OK;
}

void gbs_alignment_keep(gbs_alignment *alignment, const gbs_focus *focus)
{
    const size_t length = alignment->sequences->length;
    const char *marks = length == strlen(focus->columns) ? focus->columns : focus->marks;

    for (size_t row = 0; length == strlen(marks) && row < alignment->count; row++) {
        gbs_sequence *sequence = &alignment->sequences[row];

        sequence->length = 0;
        for (size_t at = 0; at < length; at++)
            if (marks[at] == GBS_KEPT)
                sequence->letters[sequence->length++] = sequence->letters[at];
    }
}
