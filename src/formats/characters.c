/* Classes and cases of characters: ASCII by rule, and the rest by search in sorted runs. */
#include "formats/characters.h"

#include <stdlib.h>

enum {
    ASCII_DELETE = 0x7F
};

/* Every `stride`th character from `first` to `last`. Adding `shift` gives its lower case. */
typedef struct run {
    uint32_t first, last, stride;
    int32_t shift;
} run;

#include "formats/characters.inc"

static const run spaces[] = {
    {0x80, 0xA0, 1},     {0x1680, 0x1680, 1}, {0x2000, 0x200B, 1}, {0x2028, 0x2029, 1},
    {0x202F, 0x202F, 1}, {0x205F, 0x205F, 1}, {0x3000, 0x3000, 1}, {0xFEFF, 0xFEFF, 1},
};

/* The joiner, marks on symbols, voicing marks of kana, variation selectors and skin tones. */
static const run modifiers[] = {
    {0x200D, 0x200D, 1}, {0x20D0, 0x20FF, 1},   {0x3099, 0x309A, 1},
    {0xFE00, 0xFE0F, 1}, {0x1F3FB, 0x1F3FF, 1}, {0xE0020, 0xE01EF, 1},
};

static int compare_with_run(const void *key, const void *item)
{
    const uint32_t character = *(const uint32_t *)key;
    const run *span = item;

    return (character > span->last) - (character < span->first);
}

static const run *find_run(uint32_t character, const run *runs, size_t count)
{
    const run *span = bsearch(&character, runs, count, sizeof *runs, compare_with_run);

    return span != NULL && (character - span->first) % span->stride == 0 ? span : NULL;
}

static gbs_character_class classify_ascii(uint32_t character)
{
    const uint32_t lower = gbs_character_lower(character);

    if ((lower >= 'a' && lower <= 'z') || (lower >= '0' && lower <= '9') || lower == '_')
        return GBS_CHARACTER_LETTER;
    return lower <= ' ' || lower == ASCII_DELETE ? GBS_CHARACTER_SPACE : GBS_CHARACTER_SIGN;
}

gbs_character_class gbs_character_classify(uint32_t character)
{
    if (character <= ASCII_DELETE)
        return classify_ascii(character);
    if (find_run(character, spaces, GBS_COUNT_OF(spaces)) != NULL)
        return GBS_CHARACTER_SPACE;
    if (find_run(character, modifiers, GBS_COUNT_OF(modifiers)) != NULL)
        return GBS_CHARACTER_MODIFIER;
    return find_run(character, signs, GBS_COUNT_OF(signs)) != NULL ? GBS_CHARACTER_SIGN
                                                                   : GBS_CHARACTER_LETTER;
}

uint32_t gbs_character_lower(uint32_t character)
{
    if (character <= ASCII_DELETE)
        return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;

    const run *span = find_run(character, capitals, GBS_COUNT_OF(capitals));
    return span != NULL ? character + (uint32_t)span->shift : character;
}
