/* Lines of words between white space. */
#include "formats/stream/words.h"

#include <string.h>

#include "base/text.h"
#include "formats/stream/numerals.h"

static bool is_space(char mark)
{
    return (unsigned char)mark <= ' ' && mark != '\0';
}

static char *skip_spaces(char *text)
{
    while (is_space(*text))
        text++;
    return text;
}

gbs_status gbs_words_next_line(gbs_word_reader *words)
{
    gbs_line line;

    do {
        GBS_TRY(gbs_input_line(words->input, &line));
        while (line.length > 0 && is_space(line.text[line.length - 1]))
            line.text[--line.length] = '\0';
    } while (line.text != NULL && line.length == 0);

    words->line = line.number;
    words->rest = line.text != NULL ? skip_spaces(line.text) : NULL;
    return GBS_OK;
}

char *gbs_words_take(gbs_word_reader *words)
{
    char *const word = words->rest;
    char *end = word;

    while ((unsigned char)*end > ' ')
        end++;
    words->rest = skip_spaces(end);
    *end = '\0';
    return word;
}

bool gbs_word_to_count(const char *word, size_t *count)
{
    const char *digit = word;
    size_t sum = 0;

    for (; *digit >= '0' && *digit <= '9'; digit++)
        sum = sum < SIZE_MAX / 10 ? sum * 10 + (size_t)(*digit - '0') : SIZE_MAX;
    *count = sum;
    return digit > word && *digit == '\0';
}

/* Programs write these formats, so a mark between thousands is a fault. */
bool gbs_word_to_number(const char *word, double *number)
{
    const gbs_numeral numeral = gbs_numeral_read(word, '.', number);

    return numeral == GBS_NUMERAL_PLAIN || numeral == GBS_NUMERAL_OTHER;
}

void gbs_words_set_error(const gbs_word_reader *words, const char *format, ...)
{
    char text[GBS_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    gbs_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    gbs_set_error("%s, line %zu: %s", gbs_input_origin(words->input), words->line, text);
}

/* ---- The start of a file --------------------------------------------------------------------- */

/* The length of the head's next line, which is then passed with its ending. */
static size_t pass_line(gbs_head *head)
{
    size_t length = 0;

    while (length < head->size && head->bytes[length] != '\n' && head->bytes[length] != '\r')
        length++;

    const size_t passed = gbs_min(length + 1, head->size);
    head->bytes += passed;
    head->size -= passed;
    return length;
}

bool gbs_head_glimpse(gbs_head *head, const char *comment_marks, char glimpse[GBS_GLIMPSE_SIZE])
{
    while (head->size > 0) {
        const char *line = (const char *)head->bytes;
        const char *end = line + pass_line(head);

        while (line < end && *line != '\0' && (uint8_t)*line <= ' ')
            line++;
        if (line < end && strchr(comment_marks, *line) == NULL) {
            gbs_format(glimpse, GBS_GLIMPSE_SIZE, "%.*s", (int)(end - line), line);
            return true;
        }
    }
    glimpse[0] = '\0';
    return false;
}

bool gbs_starts_with(const char *text, const char *start)
{
    char front[GBS_GLIMPSE_SIZE];

    gbs_format(front, sizeof front, "%.*s", (int)strlen(start), text);
    return gbs_same_letters(front, start);
}
