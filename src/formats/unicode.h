/* The encodings in which people save text, and their way into UTF-8. */
#ifndef GBS_FORMATS_UNICODE_H
#define GBS_FORMATS_UNICODE_H

#include "base/memory.h"

typedef enum gbs_charset {
    GBS_CHARSET_BYTES, /* UTF-8, or a byte a character */
    GBS_CHARSET_UTF16_LITTLE,
    GBS_CHARSET_UTF16_BIG
} gbs_charset;

enum {
    GBS_UTF8_LONGEST = 4, /* the bytes of one character */
    GBS_UTF8_GROWTH = 3   /* the most bytes of UTF-8 that one byte of another encoding gives */
};

/* The encoding of a text that starts with `head`, and the size of its byte-order mark. */
gbs_charset gbs_detect_charset(const uint8_t *head, size_t size, size_t *mark_size);

/* Converts the whole units of `size` bytes, and returns the length of the UTF-8. `*pending` starts
 * from 0, and carries half of a surrogate pair from one call to the next. */
size_t gbs_utf16_to_utf8(const uint8_t *bytes, size_t size, gbs_charset charset, uint32_t *pending,
                         uint8_t *utf8);

size_t gbs_windows1252_to_utf8(const uint8_t *bytes, size_t size, uint8_t *utf8);

/* Each returns the character's length in bytes. Decoding gives 0 where it is not valid. */
size_t gbs_utf8_encode(uint32_t character, uint8_t *utf8);
size_t gbs_utf8_decode(const uint8_t *bytes, size_t size, uint32_t *decoded);

bool gbs_is_utf8(const uint8_t *bytes, size_t size);

#endif
