/* A list of mutants, one a line. Its commas join substitutions, and part no cells. */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "formats/stream/words.h"
#include "formats/table/formats.h"

static char *unquoted(char *text)
{
    text += strspn(text, "\"");
    text[strcspn(text, "\"")] = '\0';
    return text;
}

bool gbs_mutant_list_claims(const uint8_t *head, size_t size)
{
    char line[GBS_GLIMPSE_SIZE];

    if (!gbs_head_glimpse(&(gbs_head){head, size}, "", line) || strstr(line, "\",") != NULL)
        return false;

    char *first = unquoted(line);
    const size_t length = strcspn(first, ":, \t\r");

    if (length > 2 && isalpha((uint8_t)first[0]) && isdigit((uint8_t)first[1]))
        return true;
    if (first[length + strspn(first + length, " \t\r")] != '\0')
        return false;
    first[length] = '\0';
    return gbs_same_letters(first, GBS_MUTANT_HEADING) || gbs_same_letters(first, "wt");
}

gbs_status gbs_mutant_list_read(gbs_input *input, const gbs_context *ctx,
                                const gbs_read_config *config, gbs_table **table)
{
    gbs_word_reader words = {input};

    (void)ctx, (void)config;
    GBS_TRY(gbs_table_create(gbs_input_origin(input), 0, 1, GBS_CELLS_BYTE, table));
    GBS_TRY(gbs_table_set_name(*table, 0, GBS_MUTANT_HEADING));
    GBS_TRY(gbs_words_next_line(&words));
    while (words.rest != NULL) {
        const char *name = unquoted(words.rest);
        const size_t row = (*table)->rows;

        if (*name != '\0' && (row > 0 || !gbs_same_letters(name, GBS_MUTANT_HEADING))) {
            GBS_TRY(gbs_table_append_rows(*table, &(uint8_t){0}, GBS_CELLS_BYTE, 1));
            GBS_TRY(gbs_table_set_label(*table, row, 0, name));
            GBS_TRY(gbs_table_set_line(*table, row, words.line));
        }
        GBS_TRY(gbs_words_next_line(&words));
    }
    return GBS_OK;
}
