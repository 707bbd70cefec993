/* UTF-16 and Windows-1252 into UTF-8. */
#include "formats/unicode.h"

#include <string.h>

enum {
    HIGH_SURROGATES = 0xD800,
    LOW_SURROGATES = 0xDC00,
    SURROGATE_RANGE = 0x400,
    FIRST_PAIRED = 0x10000,
    LAST_CHARACTER = 0x10FFFF,
    REPLACEMENT = 0xFFFD,
    UNITS_TO_JUDGE = 256 /* a few lines, which are enough to show a pattern of zero bytes */
};

/* Without a mark, UTF-16 shows in the zero byte of most characters, always on the same side. */
static gbs_charset unmarked_charset(const uint8_t *head, size_t size)
{
    const size_t units = gbs_min(size / 2, UNITS_TO_JUDGE);
    size_t little = 0;
    size_t big = 0;

    for (size_t unit = 0; unit < units; unit++) {
        little += head[2 * unit] != 0 && head[2 * unit + 1] == 0;
        big += head[2 * unit] == 0 && head[2 * unit + 1] != 0;
    }
    if (2 * little > units)
        return GBS_CHARSET_UTF16_LITTLE;
    return 2 * big > units ? GBS_CHARSET_UTF16_BIG : GBS_CHARSET_BYTES;
}

gbs_charset gbs_detect_charset(const uint8_t *head, size_t size, size_t *mark_size)
{
    static const char *const marks[] = {
        [GBS_CHARSET_BYTES] = "\xEF\xBB\xBF",
        [GBS_CHARSET_UTF16_LITTLE] = "\xFF\xFE",
        [GBS_CHARSET_UTF16_BIG] = "\xFE\xFF",
    };

    for (size_t charset = 0; charset < GBS_COUNT_OF(marks); charset++) {
        *mark_size = strlen(marks[charset]);
        if (size >= *mark_size && memcmp(head, marks[charset], *mark_size) == 0)
            return (gbs_charset)charset;
    }
    *mark_size = 0;
    return unmarked_charset(head, size);
}

/* The length of a character's one valid form in UTF-8. */
static size_t encoded_length(uint32_t character)
{
    return 1 + (character >= 0x80) + (character >= 0x800) + (character >= FIRST_PAIRED);
}

size_t gbs_utf8_encode(uint32_t character, uint8_t *utf8)
{
    static const uint8_t leads[] = {0, 0, 0xC0, 0xE0, 0xF0};
    const size_t length = encoded_length(character);

    for (size_t at = length - 1; at > 0; at--) {
        utf8[at] = 0x80 | (character & 0x3F);
        character >>= 6;
    }
    utf8[0] = (uint8_t)(leads[length] | character);
    return length;
}

static bool is_among(uint32_t unit, uint32_t surrogates)
{
    return unit >= surrogates && unit < surrogates + SURROGATE_RANGE;
}

size_t gbs_utf16_to_utf8(const uint8_t *bytes, size_t size, gbs_charset charset, uint32_t *pending,
                         uint8_t *utf8)
{
    const size_t high_byte = charset == GBS_CHARSET_UTF16_LITTLE;
    size_t length = 0;

    for (size_t at = 0; at + 1 < size; at += 2) {
        const uint32_t first = *pending;
        uint32_t unit = (uint32_t)bytes[at + high_byte] << 8 | bytes[at + 1 - high_byte];

        if (first != 0 && is_among(unit, LOW_SURROGATES))
            unit += FIRST_PAIRED + (first - HIGH_SURROGATES) * SURROGATE_RANGE - LOW_SURROGATES;
        else if (first != 0)
            length += gbs_utf8_encode(REPLACEMENT, utf8 + length);

        *pending = is_among(unit, HIGH_SURROGATES) ? unit : 0;
        if (*pending == 0)
            length +=
                gbs_utf8_encode(is_among(unit, LOW_SURROGATES) ? REPLACEMENT : unit, utf8 + length);
    }
    return length;
}

size_t gbs_windows1252_to_utf8(const uint8_t *bytes, size_t size, uint8_t *utf8)
{
    /* Bytes 0x80 to 0x9F. Every other byte is its own character, as in Latin-1. */
    static const uint16_t extras[] = {
        0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
        0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};
    size_t length = 0;

    for (size_t at = 0; at < size; at++) {
        const uint8_t extra = bytes[at] - 0x80;

        length += gbs_utf8_encode(extra < GBS_COUNT_OF(extras) ? extras[extra] : bytes[at],
                                  utf8 + length);
    }
    return length;
}

size_t gbs_utf8_decode(const uint8_t *bytes, size_t size, uint32_t *decoded)
{
    *decoded = bytes[0];
    if (bytes[0] < 0x80)
        return 1;

    const size_t length = 2 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t character = bytes[0] & (0xFF >> length);

    if (bytes[0] < 0xC0 || length > size)
        return 0;
    for (size_t at = 1; at < length; at++) {
        if ((bytes[at] & 0xC0) != 0x80)
            return 0;
        character = character << 6 | (bytes[at] & 0x3F);
    }
    if (is_among(character, HIGH_SURROGATES) || is_among(character, LOW_SURROGATES))
        return 0;
    *decoded = character;
    return character <= LAST_CHARACTER && encoded_length(character) == length ? length : 0;
}

bool gbs_is_utf8(const uint8_t *bytes, size_t size)
{
    uint8_t all_bits = 0;

    /* Most lines are ASCII, which this loop shows a vector at a time. */
    for (size_t at = 0; at < size; at++)
        all_bits |= bytes[at];
    if (all_bits < 0x80)
        return true;

    for (size_t at = 0, length = 0; at < size; at += length) {
        length = gbs_utf8_decode(bytes + at, size - at, &(uint32_t){0});
        if (length == 0)
            return false;
    }
    return true;
}
