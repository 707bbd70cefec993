/* What all alignment formats share: letters, insertions, lengths and alphabets. */
#include "formats/alignment/alignment.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define BASES "ACGTUN"
#define AMBIGUOUS_BASES "RYSWKMBDHVNX" /* IUPAC's codes, and the X of masked repeats */
#define PROTEIN_ONLY "EFIJLOPQZ"
#define UNKNOWN_MARKS "*?"

/* The letters of BASES make up under a third of a usual protein, and nearly all of a gene. */
#define MIN_SHARE_OF_BASES 0.7

/* Those of PROTEIN_ONLY make up a third of one. Far fewer are slips in DNA, to be reported. */
#define MAX_SHARE_OF_SLIPS 0.01

enum {
    CHARACTERS = UCHAR_MAX + 1,
    FOREIGN = -1 /* the code of a letter that the alphabet lacks */
};

static bool is_lower(char letter)
{
    return letter >= 'a' && letter <= 'z';
}

static bool is_upper(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

static uint8_t to_upper(char letter)
{
    return (uint8_t)(is_lower(letter) ? letter - 'a' + 'A' : letter);
}

/* ---- Gathering ------------------------------------------------------------------------------- */

gbs_status gbs_alignment_begin(gbs_alignment *alignment, const gbs_input *input,
                               const gbs_read_config *config)
{
    *alignment = (gbs_alignment){gbs_input_origin(input)};
    if (config->alphabet == NULL || *gbs_alphabet_named(config->alphabet) == '\0')
        return GBS_OK;
    return gbs_make_alphabet(&alignment->arena, config->alphabet, "--alphabet",
                             &alignment->alphabet);
}

gbs_status gbs_alignment_add(gbs_alignment *alignment, const char *name, size_t line)
{
    GBS_TRY(gbs_reserve(&alignment->sequences, &alignment->capacity, alignment->count + 1,
                        sizeof *alignment->sequences));

    char *copy = gbs_copy_text(name);
    if (copy == NULL)
        return GBS_ERROR_MEMORY;
    alignment->sequences[alignment->count++] = (gbs_sequence){.name = copy, .line = line};
    return GBS_OK;
}

static gbs_status not_a_letter(const gbs_alignment *alignment, size_t row, char mark, size_t line)
{
    const bool is_visible = mark > ' ' && mark <= '~';
    char shown[GBS_NUMBER_SIZE];

    gbs_format(shown, sizeof shown, is_visible ? "\"%c\"" : "the byte 0x%02X", (uint8_t)mark);
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s, line %zu, sequence \"%.60s\": %s is neither a letter nor a gap; remove "
                    "it, or list your own letters with --alphabet",
                    alignment->origin, line, alignment->sequences[row].name, shown);
}

gbs_status gbs_alignment_extend(gbs_alignment *alignment, size_t row, const char *text, size_t line)
{
    gbs_sequence *sequence = &alignment->sequences[row];

    sequence->chunks++;
    GBS_TRY(
        gbs_reserve(&sequence->letters, &sequence->capacity, sequence->length + strlen(text), 1));
    for (; *text != '\0'; text++) {
        if (is_upper(*text) || is_lower(*text) || strchr("." UNKNOWN_MARKS, *text) != NULL ||
            (alignment->alphabet != NULL && strchr(alignment->alphabet, *text) != NULL))
            sequence->letters[sequence->length++] = *text;
        else if (strchr("-_~", *text) != NULL)
            sequence->letters[sequence->length++] = '-';
        else if (*text != ' ' && *text != '\t')
            return not_a_letter(alignment, row, *text, line);
    }
    return GBS_OK;
}

void gbs_alignment_release(gbs_alignment *alignment)
{
    for (size_t row = 0; row < alignment->count; row++) {
        free(alignment->sequences[row].name);
        free(alignment->sequences[row].letters);
    }
    free(alignment->sequences);
    gbs_arena_release(&alignment->arena);
}

/* ---- Lengths and insertions ------------------------------------------------------------------ */

static size_t full_length(const gbs_sequence *sequence)
{
    return sequence->length;
}

static size_t matched_length(const gbs_sequence *sequence)
{
    size_t length = 0;

    for (size_t at = 0; at < sequence->length; at++)
        length += !gbs_is_insertion(sequence->letters[at]);
    return length;
}

/* How many sequences, from the first on, have the length of the first. */
static size_t agreeing(const gbs_alignment *alignment, size_t (*length_of)(const gbs_sequence *))
{
    const size_t length = length_of(&alignment->sequences[0]);
    size_t row = 1;

    while (row < alignment->count && length_of(&alignment->sequences[row]) == length)
        row++;
    return row;
}

static gbs_status check_lengths(const gbs_alignment *alignment)
{
    const gbs_sequence *first = &alignment->sequences[0];
    const size_t row = agreeing(alignment, full_length);

    if (row == alignment->count)
        return GBS_OK;

    const gbs_sequence *odd = &alignment->sequences[row];
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s, line %zu: the sequence \"%.60s\" has length %zu, but \"%.60s\" has length "
                    "%zu; align the sequences first, as with mafft or hmmalign",
                    alignment->origin, odd->line, odd->name, odd->length, first->name,
                    first->length);
}

/* A name that two sequences share shows in its length. */
gbs_status gbs_alignment_check_blocks(const gbs_alignment *alignment)
{
    const gbs_sequence *first = alignment->sequences;

    for (const gbs_sequence *other = first + 1; other < first + alignment->count; other++)
        if (other->length != first->length && other->chunks != first->chunks)
            return GBS_FAIL(
                GBS_ERROR_DATA,
                "%s, line %zu: the sequence \"%.60s\" has length %zu on %zu line%s, but "
                "\"%.60s\" has length %zu on %zu; give each sequence its own name, and "
                "one line in every block",
                alignment->origin, other->line, other->name, other->length, other->chunks,
                gbs_plural(other->chunks), first->name, first->length, first->chunks);
    return check_lengths(alignment);
}

static bool any_letter(const gbs_alignment *alignment, bool (*test)(char))
{
    for (size_t row = 0; row < alignment->count; row++)
        for (size_t at = 0; at < alignment->sequences[row].length; at++)
            if (test(alignment->sequences[row].letters[at]))
                return true;
    return false;
}

/* Case also marks repeats or poor quality, and '.' is also a plain gap. So we want both cases, and
 * lengths that agree at least as far without the insertions as with them. */
static bool shows_insertions(const gbs_alignment *alignment)
{
    return any_letter(alignment, is_upper) && any_letter(alignment, is_lower) &&
           agreeing(alignment, matched_length) >= agreeing(alignment, full_length);
}

static bool seems_to_have_insertions(const gbs_alignment *alignment, const gbs_context *ctx,
                                     int format)
{
    if (format == GBS_FORMAT_FASTA || gbs_heeds_case(alignment->alphabet) ||
        !shows_insertions(alignment))
        return false;
    gbs_notice(ctx,
               "%s: lower case and \".\" were taken as insertions, and dropped; "
               "--format fasta keeps them in a FASTA file",
               alignment->origin);
    return true;
}

static void drop_insertions(gbs_alignment *alignment)
{
    for (size_t row = 0; row < alignment->count; row++) {
        gbs_sequence *sequence = &alignment->sequences[row];
        size_t kept = 0;

        for (size_t at = 0; at < sequence->length; at++)
            if (!gbs_is_insertion(sequence->letters[at]))
                sequence->letters[kept++] = sequence->letters[at];
        sequence->length = kept;
    }
}

/* ---- Alphabets ------------------------------------------------------------------------------- */

static double total(const size_t counts[CHARACTERS], const char *letters)
{
    size_t sum = 0;

    for (; *letters != '\0'; letters++)
        sum += counts[(uint8_t)*letters];
    return (double)sum;
}

static const char *detect_alphabet(const gbs_alignment *alignment)
{
    size_t counts[CHARACTERS] = {0};

    for (size_t row = 0; row < alignment->count; row++)
        for (size_t at = 0; at < alignment->sequences[row].length; at++)
            counts[to_upper(alignment->sequences[row].letters[at])]++;

    const double letters = total(counts, UPPER_CASE);
    if (total(counts, BASES) < MIN_SHARE_OF_BASES * letters ||
        total(counts, PROTEIN_ONLY) > MAX_SHARE_OF_SLIPS * letters)
        return GBS_PROTEIN;
    return counts['U'] > counts['T'] ? GBS_RNA : GBS_DNA;
}

static bool has_bases(const char *alphabet)
{
    return strcmp(alphabet, GBS_DNA) == 0 || strcmp(alphabet, GBS_RNA) == 0;
}

static const char *unknown_letters(const char *alphabet)
{
    if (strcmp(alphabet, GBS_PROTEIN) == 0)
        return UPPER_CASE UNKNOWN_MARKS;
    return has_bases(alphabet) ? AMBIGUOUS_BASES UNKNOWN_MARKS : UNKNOWN_MARKS;
}

/* The cell for each character: a letter's number, NaN, or FOREIGN. */
static void list_codes(const char *alphabet, double codes[CHARACTERS])
{
    for (size_t at = 0; at < CHARACTERS; at++)
        codes[at] = FOREIGN;
    for (const char *unknown = unknown_letters(alphabet); *unknown != '\0'; unknown++)
        codes[(uint8_t)*unknown] = NAN;
    for (size_t number = 0; alphabet[number] != '\0'; number++)
        codes[(uint8_t)alphabet[number]] = (double)number;

    if (strchr(alphabet, '.') == NULL)
        codes['.'] = codes['-'];
    if (has_bases(alphabet))
        codes['T'] = codes['U'] = fmax(codes['T'], codes['U']);
    for (char letter = 'a'; letter <= 'z' && !gbs_heeds_case(alphabet); letter++)
        codes[(uint8_t)letter] = codes[to_upper(letter)];
}

/* ---- The table ------------------------------------------------------------------------------- */

static gbs_status encode(const gbs_sequence *sequence, const double codes[CHARACTERS], size_t row,
                         gbs_table *table)
{
    for (size_t column = 0; column < table->columns; column++) {
        const double code = codes[(uint8_t)sequence->letters[column]];

        if (code == FOREIGN)
            return GBS_FAIL(
                GBS_ERROR_DATA, "%s, line %zu, sequence \"%.60s\", position %zu: \"%c\" is %s%s",
                table->origin, sequence->line, sequence->name, column + 1,
                sequence->letters[column],
                has_bases(table->alphabet) ? "no base of DNA or RNA" : "not in the alphabet",
                has_bases(table->alphabet) ? "; correct it, or give --alphabet protein"
                                           : "; correct it, or add it to --alphabet");
        GBS_TRY(gbs_table_set_number(table, row, column, code));
    }
    return GBS_OK;
}

static gbs_status fill(const gbs_alignment *alignment, const char *alphabet, gbs_table *table)
{
    double codes[CHARACTERS];

    GBS_TRY(gbs_table_set_alphabet(table, alphabet));
    list_codes(alphabet, codes);
    gbs_focus_copy(&table->arena, &table->reading.focus, alignment->focus);
    GBS_TRY(gbs_arena_status(&table->arena));

    for (size_t row = 0; row < table->rows; row++) {
        const gbs_sequence *sequence = &alignment->sequences[row];

        GBS_TRY(encode(sequence, codes, row, table));
        GBS_TRY(gbs_table_set_line(table, row, sequence->line));
        GBS_TRY(gbs_table_set_row_name(table, row, sequence->name));
    }
    return GBS_OK;
}

gbs_status gbs_alignment_to_table(gbs_alignment *alignment, bool has_insertions,
                                  const gbs_context *ctx, const gbs_read_config *config,
                                  gbs_table **table)
{
    const gbs_sequence *first = &alignment->sequences[0];

    has_insertions = has_insertions || config->format == GBS_FORMAT_A2M ||
                     seems_to_have_insertions(alignment, ctx, config->format);
    if (config->focus != NULL)
        GBS_TRY(gbs_alignment_focus(alignment, has_insertions, ctx, config->focus));
    else if (config->precedent != NULL)
        alignment->focus = config->precedent->reading.focus;
    if (has_insertions)
        drop_insertions(alignment);

    GBS_TRY(check_lengths(alignment));
    if (alignment->focus.letters != NULL)
        gbs_alignment_keep(alignment, &alignment->focus);
    if (first->length == 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s, line %zu: the sequence \"%.60s\" has no aligned letters; check that "
                        "the file is whole",
                        alignment->origin, first->line, first->name);

    GBS_TRY(gbs_check_columns(alignment->origin, first->length));
    GBS_TRY(gbs_table_create(alignment->origin, alignment->count, first->length, GBS_CELLS_BYTE,
                             table));
    return fill(alignment,
                alignment->alphabet != NULL ? alignment->alphabet : detect_alphabet(alignment),
                *table);
}
