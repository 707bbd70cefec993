/* Aligned FASTA, A2M and A3M: a line with ">" and a name, then lines of letters. */
#include <string.h>

#include "base/text.h"
#include "formats/alignment/alignment.h"
#include "formats/stream/words.h"
#include "formats/table/formats.h"

#define COMMENT_MARKS "#;"

/* HH-suite writes notes on structure into A3M as if they were sequences. */
static bool is_annotation(const char *name)
{
    return strncmp(name, "ss_", 3) == 0 || strncmp(name, "sa_", 3) == 0 ||
           strncmp(name, "aa_", 3) == 0;
}

/* A table's first name may start with ">" too, but cells follow it, not letters. */
bool gbs_fasta_claims(const uint8_t *head, size_t size)
{
    gbs_head lines = {head, size};
    char line[GBS_GLIMPSE_SIZE];

    if (!gbs_head_glimpse(&lines, COMMENT_MARKS, line) || line[0] != '>')
        return false;
    if (is_annotation(line + 1))
        return true;

    gbs_head_glimpse(&lines, ">" COMMENT_MARKS, line);
    return strpbrk(line, ",;") == NULL && !(line[0] >= '0' && line[0] <= '9');
}

/* ---- Reading --------------------------------------------------------------------------------- */

static gbs_status read_line(const gbs_word_reader *words, bool *skipping, size_t *notes,
                            gbs_alignment *alignment)
{
    const char *text = words->rest;

    if (text[0] == '>') {
        const char *name = text + 1 + strspn(text + 1, " \t");

        *skipping = is_annotation(name);
        *notes += *skipping;
        return *skipping ? GBS_OK : gbs_alignment_add(alignment, name, words->line);
    }
    if (*skipping || strchr(COMMENT_MARKS, text[0]) != NULL)
        return GBS_OK;
    if (alignment->count == 0)
        return GBS_FAIL_AT(words, "text comes before the first name; start each sequence with a "
                                  "line such as \">name\"");
    return gbs_alignment_extend(alignment, alignment->count - 1, text, words->line);
}

/* In the A3M of ColabFold and MMseqs2, a zero byte ends each alignment. */
static gbs_status warn_of_further_alignments(const gbs_word_reader *words, const gbs_context *ctx)
{
    const uint8_t *rest = NULL;
    size_t size = 0;

    GBS_TRY(gbs_input_peek(words->input, GBS_HEAD_SIZE, &rest, &size));
    while (size > 0 && rest[size - 1] <= ' ')
        size--;
    if (size > 0)
        gbs_warn(ctx,
                 "%s, line %zu: a zero byte ends the alignment, and what follows it is not read; "
                 "give each alignment a file of its own",
                 gbs_input_origin(words->input), words->line + 1);
    return GBS_OK;
}

static gbs_status read_alignment(gbs_input *input, const gbs_context *ctx,
                                 const gbs_read_config *config, gbs_alignment *alignment,
                                 gbs_table **table)
{
    gbs_word_reader words = {input};
    bool skipping = false;
    size_t notes = 0;

    gbs_input_end_at_zero(input);
    GBS_TRY(gbs_words_next_line(&words));
    while (words.rest != NULL) {
        GBS_TRY(read_line(&words, &skipping, &notes, alignment));
        GBS_TRY(gbs_words_next_line(&words));
    }
    if (notes > 0)
        gbs_notice(ctx, "%s: skipped %zu record%s named ss_, sa_ or aa_, as HH-suite's notes are",
                   alignment->origin, notes, gbs_plural(notes));
    if (alignment->count == 0)
        return GBS_FAIL_AT(&words, "the file ends with no sequence; check the step that wrote it");

    GBS_TRY(warn_of_further_alignments(&words, ctx));
    return gbs_alignment_to_table(alignment, false, ctx, config, table);
}

gbs_status gbs_fasta_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                          gbs_table **table)
{
    gbs_alignment alignment;
    gbs_status status = gbs_alignment_begin(&alignment, input, config);

    if (status == GBS_OK)
        status = read_alignment(input, ctx, config, &alignment, table);
    gbs_alignment_release(&alignment);
    return status;
}

/* ---- Writing --------------------------------------------------------------------------------- */

static gbs_status require_letters(const gbs_table *table)
{
    char place[GBS_PLACE_SIZE];

    for (size_t column = 0; column < table->columns; column++) {
        bool is_letters = gbs_table_holds_text(table, column);

        for (size_t at = 0; is_letters && at < table->labels[column].count; at++)
            is_letters = strlen(table->labels[column].texts[at]) == 1;
        if (!is_letters)
            return GBS_FAIL(GBS_ERROR_DATA,
                            "%s: does not hold single letters, as FASTA must; write .csv instead",
                            gbs_table_place(table, GBS_NOWHERE, column, place));
    }
    return GBS_OK;
}

static void write_name(const gbs_table *table, size_t row, FILE *stream)
{
    const char *name = table->row_names != NULL ? table->row_names[row] : NULL;

    if (name != NULL && name[0] != '\0')
        fprintf(stream, ">%.*s\n", (int)strcspn(name, "\r\n"), name);
    else
        fprintf(stream, ">sequence_%zu\n", row + 1);
}

static char unknown_letter(const char *alphabet)
{
    if (alphabet == NULL || strcmp(alphabet, GBS_PROTEIN) == 0)
        return 'X';
    return gbs_alphabet_name(alphabet) != alphabet ? 'N' : '?';
}

gbs_status gbs_fasta_write(const gbs_table *table, const gbs_context *ctx, FILE *stream)
{
    const char unknown = unknown_letter(table->alphabet);

    (void)ctx;
    GBS_TRY(require_letters(table));

    for (size_t row = 0; row < table->rows; row++) {
        write_name(table, row, stream);
        for (size_t column = 0; column < table->columns; column++) {
            const char *letter = gbs_table_label(table, row, column);

            putc(letter != NULL ? letter[0] : unknown, stream);
        }
        putc('\n', stream);
    }
    return GBS_OK;
}
