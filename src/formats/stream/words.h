/* Lines of words between white space, of which the sparse and alignment formats are made. */
#ifndef GBS_FORMATS_STREAM_WORDS_H
#define GBS_FORMATS_STREAM_WORDS_H

#include "base/memory.h"
#include "formats/stream/input.h"

/* A text file, a line and a word at a time. It starts from {input}. */
typedef struct gbs_word_reader {
    gbs_input *input;
    char *rest;  /* of the line, from its next word on; NULL after the last line */
    size_t line; /* from 1 */
} gbs_word_reader;

/* Moves to the next line that is not blank, and trims it. */
gbs_status gbs_words_next_line(gbs_word_reader *words);

/* Takes the line's next word, which is "" when none is left. */
char *gbs_words_take(gbs_word_reader *words);

/* Each reads the whole of a word. A count too large to hold becomes SIZE_MAX. */
bool gbs_word_to_count(const char *word, size_t *count);
bool gbs_word_to_number(const char *word, double *number);

/* Sets the message to the file and the line, then the formatted cause and remedy. */
void gbs_words_set_error(const gbs_word_reader *words, const char *format, ...) GBS_PRINTF(2);

#define GBS_FAIL_AT(words, ...) (gbs_words_set_error(words, __VA_ARGS__), GBS_ERROR_DATA)

/* ---- The start of a file --------------------------------------------------------------------- */

/* The first bytes of a text file, by which a format knows its own. */

/* The head of a file, to be looked at a line at a time. */
typedef struct gbs_head {
    const uint8_t *bytes;
    size_t size;
} gbs_head;

enum {
    GBS_GLIMPSE_SIZE = 256 /* enough of a line to tell its format */
};

/* Copies the start of the next line that has words and does not open with one of `comment_marks`.
 * Returns false, with `glimpse` empty, where there is none. */
bool gbs_head_glimpse(gbs_head *head, const char *comment_marks, char glimpse[GBS_GLIMPSE_SIZE]);

/* Whether `text` starts with `start`, in any letter case. */
bool gbs_starts_with(const char *text, const char *start);

#endif
