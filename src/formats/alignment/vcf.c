/* VCF 4: a line for each variant. The table has a row for each sample, and a column for each
 * variant that counts the alleles other than the reference's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "formats/stream/words.h"
#include "formats/table/formats.h"

enum {
    CHROM,
    POS,
    ID,
    REF,
    ALT,
    FORMAT = 8,
    FIXED_FIELDS,

    NO_CALL = UINT8_MAX
};

typedef struct reader {
    gbs_word_reader words;
    gbs_labels samples, variants;
    uint8_t *calls; /* for each variant its ploidy, and then a count for each sample */
    size_t capacity;
} reader;

bool gbs_vcf_claims(const uint8_t *head, size_t size)
{
    char first[GBS_GLIMPSE_SIZE];

    gbs_head_glimpse(&(gbs_head){head, size}, "", first);
    return gbs_starts_with(first, "##fileformat=VCF") || gbs_starts_with(first, "#CHROM\tPOS\t");
}

/* NULL after the line's last. */
static char *take_field(gbs_word_reader *words)
{
    char *field = words->rest;
    char *tab = field != NULL ? strchr(field, '\t') : NULL;

    words->rest = tab != NULL ? tab + 1 : NULL;
    if (tab != NULL)
        *tab = '\0';
    return field;
}

static gbs_status read_header(reader *in)
{
    gbs_word_reader *words = &in->words;

    do {
        GBS_TRY(gbs_words_next_line(words));
    } while (words->rest != NULL && gbs_starts_with(words->rest, "##"));
    if (words->rest == NULL || !gbs_starts_with(words->rest, "#CHROM\t"))
        return GBS_FAIL_AT(words, "the line that names the fields should come here; start it with "
                                  "#CHROM, and part the fields by tabs");

    for (size_t field = 0, number = 0; words->rest != NULL; field++) {
        const char *name = take_field(words);

        if (field < FIXED_FIELDS)
            continue;
        GBS_TRY(gbs_labels_add(&in->samples, name, &number));
        if (number != field - FIXED_FIELDS)
            return GBS_FAIL_AT(words, "two samples are named \"%.60s\"; rename one", name);
    }
    if (in->samples.count == 0)
        return GBS_FAIL_AT(words, "the file has sites but no samples; give one with genotypes");
    return GBS_OK;
}

/* Reads a genotype such as "0/1" or "|1|2:30". Returns its number of alleles, or 0 if it is none.
 */
static size_t count_alleles(const char *text, uint8_t *call)
{
    size_t alleles = 0;
    size_t others = 0;
    bool is_called = true;

    for (text += *text == '/' || *text == '|'; alleles + 1 < NO_CALL; text++) {
        const size_t length = *text == '.' ? 1 : strspn(text, "0123456789");

        if (length == 0)
            return 0;
        alleles++;
        is_called &= *text != '.';
        others += strspn(text, "0") < length;
        text += length;
        if (*text != '/' && *text != '|')
            break;
    }
    *call = is_called ? (uint8_t)others : NO_CALL;
    return *text == '\0' || *text == ':' ? alleles : 0;
}

/* Lines that were split from one variant share its ID, and later ones go by their alleles. */
static gbs_status name_variant(reader *in, char *const fields[FIXED_FIELDS])
{
    const size_t count = in->variants.count;
    char name[GBS_MESSAGE_SIZE];
    size_t number = 0;

    if (strcmp(fields[ID], ".") != 0 && !gbs_same_letters(fields[ID], "sample"))
        GBS_TRY(gbs_labels_add(&in->variants, fields[ID], &number));
    for (size_t repeat = 1; in->variants.count == count; repeat++) {
        gbs_format(name, sizeof name, "%.200s:%.20s:%.300s:%.300s", fields[CHROM], fields[POS],
                   fields[REF], fields[ALT]);
        if (repeat > 1)
            gbs_append(name, sizeof name, ":%zu", repeat);
        GBS_TRY(gbs_labels_add(&in->variants, name, &number));
    }
    return gbs_check_columns(gbs_input_origin(in->words.input), in->variants.count + 1);
}

static gbs_status refuse_fields(const reader *in, const char *how_many)
{
    return GBS_FAIL_AT(&in->words,
                       "it has %s fields than the %zu of the line #CHROM; check that the file is "
                       "whole, and that tabs part the fields",
                       how_many, FIXED_FIELDS + in->samples.count);
}

static gbs_status read_variant(reader *in)
{
    const size_t size = 1 + in->samples.count;
    gbs_word_reader *words = &in->words;
    char *fields[FIXED_FIELDS];

    for (size_t field = 0; field < FIXED_FIELDS; field++)
        fields[field] = take_field(words);
    if (words->rest == NULL)
        return refuse_fields(in, "fewer");
    GBS_TRY(name_variant(in, fields));
    GBS_TRY(gbs_reserve(&in->calls, &in->capacity, in->variants.count, size));

    const bool has_genotypes =
        strcmp(fields[FORMAT], "GT") == 0 || gbs_starts_with(fields[FORMAT], "GT:");
    uint8_t *calls = in->calls + (in->variants.count - 1) * size;

    calls[0] = 1;
    for (size_t sample = 0; sample < in->samples.count; sample++) {
        const char *text = take_field(words);

        if (text == NULL)
            return refuse_fields(in, "fewer");

        const size_t alleles = count_alleles(has_genotypes ? text : ".", &calls[1 + sample]);

        if (alleles == 0)
            return GBS_FAIL_AT(
                words,
                "\"%.40s\", of the sample \"%.60s\", is no genotype; write one such as 0/1 or ./.",
                text, in->samples.texts[sample]);
        calls[0] = (uint8_t)gbs_max(calls[0], alleles);
    }
    return words->rest == NULL ? GBS_OK : refuse_fields(in, "more");
}

static gbs_status fill(const reader *in, gbs_table *table)
{
    const size_t size = 1 + in->samples.count;
    uint8_t *trials = gbs_arena_alloc(&table->arena, table->columns, 1);

    GBS_TRY(gbs_arena_status(&table->arena));
    table->trials = trials;
    GBS_TRY(gbs_table_set_name(table, 0, "sample"));
    for (size_t variant = 0; variant < in->variants.count; variant++) {
        GBS_TRY(gbs_table_set_name(table, 1 + variant, in->variants.texts[variant]));
        trials[1 + variant] = in->calls[variant * size];
    }

    for (size_t row = 0; row < table->rows; row++) {
        GBS_TRY(gbs_table_set_label(table, row, 0, in->samples.texts[row]));
        for (size_t variant = 0; variant < in->variants.count; variant++) {
            const uint8_t call = in->calls[variant * size + 1 + row];

            GBS_TRY(gbs_table_set_number(table, row, 1 + variant,
                                         call != NO_CALL ? (double)call : NAN));
        }
    }
    return GBS_OK;
}

static gbs_status read_all(reader *in, gbs_table **table)
{
    GBS_TRY(read_header(in));
    GBS_TRY(gbs_words_next_line(&in->words));
    while (in->words.rest != NULL) {
        GBS_TRY(read_variant(in));
        GBS_TRY(gbs_words_next_line(&in->words));
    }
    if (in->variants.count == 0)
        return GBS_FAIL_AT(&in->words,
                           "the file ends with no variant; check the step that wrote it");

    GBS_TRY(gbs_table_create(gbs_input_origin(in->words.input), in->samples.count,
                             1 + in->variants.count, GBS_CELLS_BYTE, table));
    return fill(in, *table);
}

gbs_status gbs_vcf_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                        gbs_table **table)
{
    reader in = {{input}};
    const gbs_status status = read_all(&in, table);

    (void)ctx, (void)config;
    gbs_labels_release(&in.samples);
    gbs_labels_release(&in.variants);
    free(in.calls);
    return status;
}
