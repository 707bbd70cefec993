/* adabmDCA's parameters: lines of "J i j a b value" and "h i a value". */
#include <stdlib.h>

#include "base/files/output.h"
#include "formats/stream/words.h"
#include "models/peers/peers.h"

enum {
    MAX_COLUMN = UINT16_MAX,
    NUMBERED = 128, /* a token from here on is a number of two digits, as in older files */
    TOKENS = NUMBERED + 100
};

/* A field has the same column and letter at both ends. */
typedef struct record {
    uint16_t columns[2];
    uint8_t tokens[2];
    float value;
    uint32_t line;
} record;

typedef struct reader {
    gbs_word_reader words;
    record *records;
    size_t count, capacity;
    size_t length;
    uint8_t tokens[TOKENS + 1]; /* those of the fields, in the order in which they come */
} reader;

static bool read_token(const char *word, uint8_t *token)
{
    size_t number = 0;

    *token = (uint8_t)word[0];
    if (strlen(word) == 2 && gbs_word_to_count(word, &number))
        *token = (uint8_t)(NUMBERED + number);
    return *token >= NUMBERED ? strlen(word) == 2 && number >= 10 : strlen(word) == 1;
}

static gbs_status read_record(reader *in)
{
    const char *kind = gbs_words_take(&in->words);
    const size_t ends = kind[0] == 'J' ? 2 : 1;
    bool is_sound = strcmp(kind, "J") == 0 || strcmp(kind, "h") == 0;
    record found = {.line = (uint32_t)in->words.line};
    size_t column = 0;
    double value = 0;

    for (size_t end = 0; end < ends; end++) {
        is_sound = is_sound && gbs_word_to_count(gbs_words_take(&in->words), &column) &&
                   column <= MAX_COLUMN;
        found.columns[end] = found.columns[1] = (uint16_t)column;
        in->length = gbs_max(in->length, found.columns[1] + (size_t)1);
    }
    for (size_t end = 0; end < ends; end++)
        is_sound = is_sound && read_token(gbs_words_take(&in->words), &found.tokens[end]);
    found.tokens[1] = found.tokens[ends - 1];
    if (!is_sound || !gbs_word_to_number(gbs_words_take(&in->words), &value) ||
        !isfinite((float)value) || *gbs_words_take(&in->words) != '\0')
        return GBS_FAIL_AT(&in->words, "this is neither \"J i j a b value\" nor \"h i a value\"; "
                                       "mend it, or copy the file again");
    if (ends == 2 && found.columns[0] == found.columns[1])
        return value == 0 ? GBS_OK
                          : GBS_FAIL_AT(&in->words, "it couples a column to itself; remove it");

    found.value = (float)value;
    if (ends == 1 && strchr((char *)in->tokens, found.tokens[0]) == NULL)
        in->tokens[strlen((char *)in->tokens)] = found.tokens[0];
    GBS_TRY(gbs_reserve(&in->records, &in->capacity, in->count + 1, sizeof found));
    in->records[in->count++] = found;
    return GBS_OK;
}

static size_t number_of(uint8_t token)
{
    return token >= NUMBERED ? (size_t)token - NUMBERED : (size_t)token - '0';
}

/* Numbers stand for the letters of the option's alphabet, or of the usual one that has as many. */
static gbs_status spell_tokens(const reader *in, gbs_arena *arena, const char *given, char *letters)
{
    const size_t count = strlen((const char *)in->tokens);
    const char *alphabet = count == strlen(GBS_RNA) ? GBS_RNA : GBS_PROTEIN;
    bool are_numbers = true;

    if (given != NULL)
        GBS_TRY(gbs_make_alphabet(arena, given, "--alphabet", &alphabet));
    for (size_t i = 0; i < count; i++)
        are_numbers &= number_of(in->tokens[i]) < count;
    are_numbers &= count == strlen(alphabet) && strchr(alphabet, '0') == NULL;
    for (size_t i = 0; i < count; i++) {
        if (!are_numbers && in->tokens[i] >= NUMBERED)
            return GBS_FAIL(GBS_ERROR_DATA, "%s: it numbers %zu letters; list them with --alphabet",
                            gbs_input_origin(in->words.input), count);
        letters[i] =
            (char)(are_numbers ? alphabet[gbs_peer_level(alphabet, number_of(in->tokens[i]))]
                               : in->tokens[i]);
    }
    return GBS_OK;
}

/* Both halves of the matrix may be there, if they agree. */
static gbs_status enter(reader *in, const gbs_model *model, const uint8_t *levels,
                        const record *one)
{
    gbs_slot slots[2];

    in->words.line = one->line;
    for (size_t end = 0; end < 2; end++) {
        const uint8_t *token = (const uint8_t *)strchr((char *)in->tokens, one->tokens[end]);

        if (token == NULL)
            return GBS_FAIL_AT(
                &in->words,
                "it has a letter that no line of h has; copy the file again, as it may be cut");
        slots[end] = gbs_letter_slot(model, one->columns[end], levels[token - in->tokens]);
    }

    float *parameter = one->columns[0] == one->columns[1]
                           ? &model->graph.parameters[slots[0].slot]
                           : gbs_weight_at(&model->graph, slots[0], slots[1]);

    if (*parameter != 0 && *parameter != one->value)
        return GBS_FAIL_AT(&in->words,
                           "an earlier line gives this parameter as %g; remove one of the two",
                           *parameter);
    *parameter = one->value;
    return GBS_OK;
}

static gbs_status read_all(reader *in, gbs_model *model, const char *alphabet)
{
    char letters[TOKENS + 1] = "";
    uint8_t levels[TOKENS];
    size_t fields = 0;

    GBS_TRY(gbs_words_next_line(&in->words));
    while (in->words.rest != NULL) {
        if (in->words.rest[0] != '#')
            GBS_TRY(read_record(in));
        GBS_TRY(gbs_words_next_line(&in->words));
    }
    for (size_t i = 0; i < in->count; i++)
        fields += in->records[i].columns[0] == in->records[i].columns[1];
    if (fields == 0 || fields != in->length * strlen((char *)in->tokens))
        return GBS_FAIL_AT(&in->words,
                           "the file ends after %zu lines of h, and needs one for each letter of "
                           "%zu columns; copy it again, as it may be cut",
                           fields, in->length);

    GBS_TRY(spell_tokens(in, &model->schema.arena, alphabet, letters));
    GBS_TRY(gbs_build_potts(model, gbs_input_origin(in->words.input), letters, in->length, levels));
    for (size_t i = 0; i < in->count; i++)
        GBS_TRY(enter(in, model, levels, &in->records[i]));
    return GBS_OK;
}

gbs_status gbs_adabm_read(gbs_model *model, gbs_input *input, const char *alphabet)
{
    reader in = {{input}};
    const gbs_status status = read_all(&in, model, alphabet);

    free(in.records);
    return status;
}

/* ---- Writing --------------------------------------------------------------------------------- */

static void put_pair(FILE *stream, const gbs_model *model, size_t i, size_t j)
{
    const char *alphabet = model->schema.alphabet;
    const size_t letters = strlen(alphabet);
    char numeral[GBS_NUMBER_SIZE];

    for (size_t at = 0; at < letters * letters; at++) {
        const size_t a = gbs_peer_level(alphabet, at / letters);
        const size_t b = gbs_peer_level(alphabet, at % letters);
        const float weight =
            gbs_weight_or_zero(model, gbs_letter_slot(model, i, a), gbs_letter_slot(model, j, b));

        if (weight != 0)
            fprintf(stream, "J %zu %zu %c %c %s\n", i, j, alphabet[a], alphabet[b],
                    gbs_format_number(numeral, weight, true));
    }
}

static gbs_status put_all(FILE *stream, const void *context)
{
    const gbs_model *model = context;
    const char *alphabet = model->schema.alphabet;
    char numeral[GBS_NUMBER_SIZE];

    for (size_t i = 0; i < model->schema.count; i++)
        for (size_t j = i + 1; j < model->schema.count; j++)
            put_pair(stream, model, i, j);
    for (size_t i = 0; i < model->schema.count; i++) {
        for (size_t place = 0; alphabet[place] != '\0'; place++) {
            const size_t level = gbs_peer_level(alphabet, place);

            fprintf(stream, "h %zu %c %s\n", i, alphabet[level],
                    gbs_format_number(numeral, *gbs_field_at(model, i, level), true));
        }
    }
    return GBS_OK;
}

gbs_status gbs_adabm_write(gbs_job *job)
{
    GBS_TRY(gbs_check_potts(job));
    return gbs_write_file(job->sink->path, job->ctx->force, put_all, job->model);
}
