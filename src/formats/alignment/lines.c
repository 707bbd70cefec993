/* PSICOV's .aln: one aligned sequence a line, with no names. */
#include <string.h>

#include "base/text.h"
#include "formats/alignment/alignment.h"
#include "formats/stream/words.h"
#include "formats/table/formats.h"

enum {
    MIN_LENGTH = 10 /* shorter lines are more likely a column of labels */
};

/* Most lines must be as long as the first, unless that fills half of the head. Where an alphabet is
 * named or inherited, sequences are expected, so a single short one will do. */
bool gbs_are_sequence_lines(const uint8_t *head, size_t size, const gbs_read_config *config)
{
    const char *own = config->alphabet != NULL ? gbs_alphabet_named(config->alphabet) : "";
    size_t first = 0;
    size_t lines = 0;
    size_t alike = 0;

    for (size_t at = 0, length = 0; at <= size; at++) {
        if (at == size || head[at] == '\n' || head[at] == '\r') {
            first = lines == 0 ? length : first;
            lines += length > 0;
            alike += length > 0 && length == first;
            length = 0;
        } else if ((head[at] >= 'A' && head[at] <= 'Z') || head[at] == '-' ||
                   (head[at] != '\0' && strchr(own, head[at]) != NULL)) {
            length++;
        } else if (head[at] != ' ' || (at + 1 < size && head[at + 1] > ' ' && length > 0)) {
            return false;
        }
    }
    if (config->header != GBS_HEADER_AUTO || (3 * alike < 2 * lines && 2 * first < GBS_HEAD_SIZE))
        return false;
    if (*own != '\0' || 2 * first >= GBS_HEAD_SIZE)
        return first > 1;
    return !config->is_side_file && first >= MIN_LENGTH && lines > 1;
}

static gbs_status read_lines(gbs_input *input, gbs_alignment *alignment)
{
    gbs_word_reader words = {input};
    char name[GBS_NUMBER_SIZE];

    GBS_TRY(gbs_words_next_line(&words));
    while (words.rest != NULL) {
        GBS_TRY(gbs_alignment_add(
            alignment, gbs_format(name, sizeof name, "sequence_%zu", alignment->count + 1),
            words.line));
        GBS_TRY(gbs_alignment_extend(alignment, alignment->count - 1, words.rest, words.line));
        GBS_TRY(gbs_words_next_line(&words));
    }
    return GBS_OK;
}

gbs_status gbs_sequence_lines_read(gbs_input *input, const gbs_context *ctx,
                                   const gbs_read_config *config, gbs_table **table)
{
    gbs_alignment alignment;
    gbs_status status = gbs_alignment_begin(&alignment, input, config);

    if (status == GBS_OK)
        status = read_lines(input, &alignment);
    if (status == GBS_OK)
        status = gbs_alignment_to_table(&alignment, false, ctx, config, table);
    gbs_alignment_release(&alignment);
    return status;
}
