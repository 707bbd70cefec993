/* Clustal: a title, then blocks of lines with a name, letters and perhaps a running count. */
#include <string.h>

#include "formats/alignment/alignment.h"
#include "formats/stream/words.h"
#include "formats/table/formats.h"

/* A table's first column may be named MUSCLE too. */
bool gbs_clustal_claims(const uint8_t *head, size_t size)
{
    static const char *const programs[] = {"MUSCLE ", "PROBCONS ", "MSAPROBS ", "Kalign ",
                                           "Biopython "};
    char first[GBS_GLIMPSE_SIZE];

    gbs_head_glimpse(&(gbs_head){head, size}, "", first);

    bool claims = gbs_starts_with(first, "CLUSTAL");

    for (size_t i = 0; i < GBS_COUNT_OF(programs); i++)
        claims |= gbs_starts_with(first, programs[i]) &&
                  (strstr(first, "align") != NULL || strchr(first, '(') != NULL);
    return claims && (strpbrk(first, ",;\t") == NULL || strstr(first, " alignment") != NULL);
}

static gbs_status read_line(gbs_word_reader *words, gbs_labels *names, gbs_alignment *alignment)
{
    const char *name = gbs_words_take(words);
    size_t length = strlen(words->rest);
    size_t row = 0;

    while (length > 0 && strchr("0123456789", words->rest[length - 1]) != NULL)
        length--;
    if (length > 0 && strchr(" \t", words->rest[length - 1]) != NULL)
        words->rest[length] = '\0';
    if (words->rest[0] == '\0')
        return GBS_FAIL_AT(words, "\"%.60s\" stands alone; give a name, a space, then the letters",
                           name);

    GBS_TRY(gbs_labels_add(names, name, &row));
    if (row == alignment->count)
        GBS_TRY(gbs_alignment_add(alignment, name, words->line));
    return gbs_alignment_extend(alignment, row, words->rest, words->line);
}

static gbs_status read_blocks(gbs_input *input, gbs_labels *names, gbs_alignment *alignment)
{
    gbs_word_reader words = {input};

    GBS_TRY(gbs_words_next_line(&words));
    for (;;) {
        GBS_TRY(gbs_words_next_line(&words));
        if (words.rest == NULL)
            break;

        /* Other lines mark how conserved each column is. */
        if (words.rest[strspn(words.rest, "*:. \t")] != '\0')
            GBS_TRY(read_line(&words, names, alignment));
    }
    if (alignment->count == 0)
        return GBS_FAIL_AT(&words, "the file ends with no sequence; check the step that wrote it");
    return gbs_alignment_check_blocks(alignment);
}

gbs_status gbs_clustal_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                            gbs_table **table)
{
    gbs_alignment alignment;
    gbs_labels names = {0};
    gbs_status status = gbs_alignment_begin(&alignment, input, config);

    if (status == GBS_OK)
        status = read_blocks(input, &names, &alignment);
    if (status == GBS_OK)
        status = gbs_alignment_to_table(&alignment, false, ctx, config, table);
    gbs_labels_release(&names);
    gbs_alignment_release(&alignment);
    return status;
}
