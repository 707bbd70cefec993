/* The alphabets that have names, the check of a user's own, and the numbers of a focus. */
#include "formats/table/alphabets.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

static const struct {
    const char *name, *letters;
} named[] = {{"protein", GBS_PROTEIN}, {"dna", GBS_DNA}, {"rna", GBS_RNA}, {"auto", ""}};

const char *gbs_alphabet_named(const char *name)
{
    for (size_t i = 0; i < GBS_COUNT_OF(named); i++)
        if (gbs_same_letters(name, named[i].name))
            return named[i].letters;
    return name;
}

const char *gbs_alphabet_name(const char *letters)
{
    for (size_t i = 0; i < GBS_COUNT_OF(named); i++)
        if (strcmp(letters, named[i].letters) == 0)
            return named[i].name;
    return letters;
}

gbs_status gbs_make_alphabet(gbs_arena *arena, const char *text, const char *place,
                             const char **letters)
{
    const char *given = gbs_alphabet_named(text);
    const size_t count = strlen(given);
    char *ordered = gbs_arena_alloc(arena, count + 1, 1);

    GBS_TRY(gbs_arena_status(arena));
    *letters = ordered;
    for (const char *at = given; *at != '\0'; at++) {
        if (*at <= ' ' || *at > '~' || strchr(">#;?", *at) != NULL || strchr(at + 1, *at) != NULL)
            break;
        *(*at == '-' ? &ordered[count - 1] : &ordered[strlen(ordered)]) = *at;
    }
    if (count > 1 && strlen(ordered) == count)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "%s: \"%.100s\" is no alphabet; give protein, dna, rna, or two or more ASCII "
                    "letters, each once, without spaces or any of >#;?",
                    place, text);
}

bool gbs_has_gap(const char *letters)
{
    return letters != NULL && strchr(letters, '-') != NULL;
}

bool gbs_heeds_case(const char *letters)
{
    return letters != NULL && strpbrk(letters, "abcdefghijklmnopqrstuvwxyz") != NULL;
}

char gbs_spell_letter(const char *alphabet, char letter)
{
    const char upper = (char)(gbs_heeds_case(alphabet) ? letter : toupper((uint8_t)letter));

    if (upper == 'T' && strcmp(alphabet, GBS_RNA) == 0)
        return 'U';
    return upper == 'U' && strcmp(alphabet, GBS_DNA) == 0 ? 'T' : upper;
}

void gbs_focus_copy(gbs_arena *arena, gbs_focus *to, gbs_focus from)
{
    *to = (gbs_focus){0};
    if (from.letters == NULL)
        return;

    int64_t *numbers = gbs_arena_alloc(arena, strlen(from.marks), sizeof *numbers);

    *to = (gbs_focus){gbs_arena_text(arena, from.name),
                      gbs_arena_text(arena, from.letters),
                      gbs_arena_text(arena, from.marks),
                      gbs_arena_text(arena, from.columns),
                      from.first,
                      numbers};
    for (int64_t at = 0; numbers != NULL && from.marks[at] != '\0'; at++)
        if (from.marks[at] == GBS_KEPT)
            numbers[to->count++] = from.first + at;
}
