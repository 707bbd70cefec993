/* Stockholm: a header, then blocks of "NAME LETTERS" and annotation, then "//". */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "formats/alignment/alignment.h"
#include "formats/stream/words.h"
#include "formats/table/formats.h"

#define HEADER "# STOCKHOLM 1"
#define GAP_MARKS ".-_~"

typedef struct reader {
    gbs_word_reader words;
    gbs_alignment alignment;
    gbs_labels names;     /* numbered as the sequences are */
    gbs_labels annotated; /* the names that #=GS and #=GR speak of */

    char *reference; /* the line #=GC RF, which has a gap in each column of insertions */
    size_t reference_length, reference_capacity;
} reader;

bool gbs_stockholm_claims(const uint8_t *head, size_t size)
{
    char first[GBS_GLIMPSE_SIZE];

    gbs_head_glimpse(&(gbs_head){head, size}, "", first);
    return gbs_starts_with(first, HEADER);
}

/* ---- Lines ----------------------------------------------------------------------------------- */

static gbs_status read_sequence(reader *in)
{
    gbs_word_reader *words = &in->words;
    const char *name = gbs_words_take(words);
    size_t row = 0;

    if (words->rest[0] == '\0')
        return GBS_FAIL_AT(words, "\"%.60s\" stands alone; give a name, a space, then the letters",
                           name);
    GBS_TRY(gbs_labels_add(&in->names, name, &row));
    if (row == in->alignment.count)
        GBS_TRY(gbs_alignment_add(&in->alignment, name, words->line));
    return gbs_alignment_extend(&in->alignment, row, words->rest, words->line);
}

static gbs_status extend_reference(reader *in, const char *marks)
{
    const size_t length = strlen(marks);

    GBS_TRY(
        gbs_reserve(&in->reference, &in->reference_capacity, in->reference_length + length + 1, 1));
    memcpy(in->reference + in->reference_length, marks, length + 1);
    in->reference_length += length;
    return GBS_OK;
}

/* Annotation is about the file (GF), the columns (GC), a sequence (GS) or its letters (GR). */
static gbs_status read_annotation(reader *in)
{
    gbs_word_reader *words = &in->words;
    const char *kind = gbs_words_take(words);
    const bool has_name = strcmp(kind, "#=GS") == 0 || strcmp(kind, "#=GR") == 0;
    const bool of_columns = strcmp(kind, "#=GC") == 0;
    size_t number = 0;

    if (!has_name && !of_columns && strcmp(kind, "#=GF") != 0)
        return GBS_FAIL_AT(words, "\"%.40s\" is no annotation; write #=GF, #=GC, #=GS or #=GR",
                           kind);
    if (has_name)
        GBS_TRY(gbs_labels_add(&in->annotated, gbs_words_take(words), &number));

    const char *tag = gbs_words_take(words);
    if (tag[0] == '\0')
        return GBS_FAIL_AT(words, "%s has no tag; complete the line, or remove it", kind);
    if (words->rest[0] == '\0' && (of_columns || strcmp(tag, "ID") == 0 || strcmp(tag, "AC") == 0))
        return GBS_FAIL_AT(words, "%s %.40s has no value; complete the line, or remove it", kind,
                           tag);
    return of_columns && strcmp(tag, "RF") == 0 ? extend_reference(in, words->rest) : GBS_OK;
}

static gbs_status read_lines(reader *in)
{
    gbs_word_reader *words = &in->words;

    for (;;) {
        GBS_TRY(gbs_words_next_line(words));
        if (words->rest == NULL)
            return GBS_FAIL_AT(words, "the file ends without the \"//\" that closes an alignment; "
                                      "copy or save it again");
        if (strncmp(words->rest, "//", 2) == 0)
            return GBS_OK;
        if (words->rest[0] == '#' && in->alignment.count > 0 &&
            gbs_starts_with(words->rest, HEADER))
            return GBS_FAIL_AT(words,
                               "another alignment starts before the \"//\" that closes the "
                               "first; check that the first is whole, and keep one in a file");
        if (strncmp(words->rest, "#=G", 3) == 0)
            GBS_TRY(read_annotation(in));
        else if (words->rest[0] != '#')
            GBS_TRY(read_sequence(in));
    }
}

/* ---- The whole ------------------------------------------------------------------------------- */

static gbs_status check_alignment(const reader *in)
{
    if (in->alignment.count == 0)
        return GBS_FAIL_AT(&in->words, "the alignment ends with no sequence; check the step that "
                                       "wrote it");
    for (size_t at = 0; at < in->annotated.count; at++)
        if (gbs_labels_find(&in->names, in->annotated.texts[at]) == GBS_NOWHERE)
            return GBS_FAIL_AT(&in->words,
                               "the alignment ends without the sequence \"%.60s\", which it "
                               "annotates; add the sequence, or remove its annotation",
                               in->annotated.texts[at]);
    GBS_TRY(gbs_alignment_check_blocks(&in->alignment));

    const size_t length = in->alignment.sequences[0].length;
    if (in->reference != NULL && in->reference_length != length)
        return GBS_FAIL_AT(&in->words,
                           "the alignment ends with %zu columns, but #=GC RF has %zu; correct that "
                           "line, or remove it",
                           length, in->reference_length);
    return GBS_OK;
}

/* Spells the sequences as A2M would. */
static void mark_insertions(reader *in, const gbs_context *ctx)
{
    size_t kept = 0;

    for (size_t column = 0; column < in->reference_length; column++) {
        const bool is_kept = strchr(GAP_MARKS, in->reference[column]) == NULL;

        kept += is_kept;
        for (size_t row = 0; row < in->alignment.count; row++) {
            char *letter = &in->alignment.sequences[row].letters[column];

            if (isalpha((uint8_t)*letter))
                *letter = (char)(is_kept ? toupper((uint8_t)*letter) : tolower((uint8_t)*letter));
            else if (!is_kept || *letter == '.')
                *letter = is_kept ? '-' : '.';
        }
    }
    if (kept < in->reference_length)
        gbs_notice(ctx, "%s: %zu of %zu columns were kept; #=GC RF marks the rest as insertions",
                   in->alignment.origin, kept, in->reference_length);
}

static gbs_status read_alignment(reader *in, const gbs_context *ctx, const gbs_read_config *config,
                                 gbs_table **table)
{
    GBS_TRY(read_lines(in));
    GBS_TRY(check_alignment(in));

    GBS_TRY(gbs_words_next_line(&in->words));
    if (in->words.rest != NULL)
        gbs_warn(ctx, "%s, line %zu: only the first alignment was read; keep one in a file",
                 in->alignment.origin, in->words.line);

    if (in->reference != NULL)
        mark_insertions(in, ctx);
    return gbs_alignment_to_table(&in->alignment, in->reference != NULL, ctx, config, table);
}

gbs_status gbs_stockholm_read(gbs_input *input, const gbs_context *ctx,
                              const gbs_read_config *config, gbs_table **table)
{
    reader in = {{input}};
    gbs_status status = gbs_alignment_begin(&in.alignment, input, config);

    if (status == GBS_OK)
        status = read_alignment(&in, ctx, config, table);
    gbs_alignment_release(&in.alignment);
    gbs_labels_release(&in.names);
    gbs_labels_release(&in.annotated);
    free(in.reference);
    return status;
}
