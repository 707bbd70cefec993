/* plmc's .model, as its OutputParametersFull writes it and EVcouplings reads it. */
#include "base/files/output.h"
#include "models/peers/peers.h"

enum {
    LENGTH,
    LETTERS,
    USED,
    SKIPPED,
    ITERATIONS,
    COUNTS,
    WORD = 4,
    SETTINGS = 5,
    HEADER_SIZE = WORD * (COUNTS + SETTINGS),
    MAX_LETTERS = 94, /* that ASCII can print */
    MAX_LENGTH = 1 << 16,
    MAX_RESIDUES = 1 << 20 /* between the first and the last that have a column */
};

#define FIELD_PENALTY                                                                              \
    0.01F /* plmc's default, with which EVcouplings fits its independent model                     \
           */

/* ---- Reading --------------------------------------------------------------------------------- */

typedef struct reader {
    const char *origin;
    const uint8_t *bytes;
    size_t at;
    bool swaps;
    uint8_t levels[MAX_LETTERS];
} reader;

static uint32_t take_word(reader *in)
{
    uint32_t word = 0;

    memcpy(&word, in->bytes + in->at, WORD);
    in->at += WORD;
    return in->swaps ? __builtin_bswap32(word) : word;
}

static gbs_status take_float(reader *in, float *number)
{
    memcpy(number, &(uint32_t){take_word(in)}, WORD);
    if (isfinite(*number))
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA, "%s, byte %zu: a parameter is not finite; run plmc again",
                    in->origin, in->at - WORD);
}

/* Residues between the columns are known only by their numbers. */
static gbs_status take_focus(reader *in, gbs_schema *schema)
{
    const char *letters = (const char *)in->bytes + in->at;
    const size_t length = schema->count;
    char *kept = gbs_arena_alloc(&schema->arena, length + 1, 1);
    int64_t *numbers = gbs_arena_alloc(&schema->arena, length, sizeof *numbers);

    GBS_TRY(gbs_arena_status(&schema->arena));
    in->at += length;
    for (size_t i = 0; i < length; i++) {
        numbers[i] = (int32_t)take_word(in);
        if ((i > 0 && numbers[i] <= numbers[i - 1]) || numbers[i] - numbers[0] >= MAX_RESIDUES)
            return GBS_FAIL(
                GBS_ERROR_DATA,
                "%s, byte %zu: the residue numbers do not rise in order; copy the file again",
                in->origin, in->at - WORD);
    }

    const size_t span = (size_t)(numbers[length - 1] - numbers[0]) + 1;
    char *residues = gbs_arena_alloc(&schema->arena, span + 1, 1);
    char *marks = gbs_arena_alloc(&schema->arena, span + 1, 1);

    GBS_TRY(gbs_arena_status(&schema->arena));
    memset(kept, GBS_KEPT, length);
    memset(residues, '?', span);
    memset(marks, GBS_DROPPED, span);
    for (size_t i = 0; i < length; i++) {
        if (letters[i] != '\0' && strchr(schema->alphabet, letters[i]) != NULL)
            residues[numbers[i] - numbers[0]] = letters[i];
        marks[numbers[i] - numbers[0]] = GBS_KEPT;
    }
    gbs_focus_copy(&schema->arena, &schema->reading.focus,
                   (gbs_focus){NULL, residues, marks, kept, numbers[0]});
    return gbs_arena_status(&schema->arena);
}

/* Each set of parameters follows as many frequencies. */
static gbs_status take_parameters(reader *in, const gbs_model *model, size_t letters)
{
    const size_t length = model->schema.count;

    in->at += WORD * length * letters;
    for (size_t at = 0; at < length * letters; at++)
        GBS_TRY(take_float(in, gbs_field_at(model, at / letters, in->levels[at % letters])));

    in->at += WORD * (length * (length - 1) / 2) * letters * letters;
    for (size_t i = 0; i < length; i++)
        for (size_t j = i + 1; j < length; j++)
            for (size_t at = 0; at < letters * letters; at++)
                GBS_TRY(take_float(
                    in, gbs_weight_at(&model->graph,
                                      gbs_letter_slot(model, i, in->levels[at / letters]),
                                      gbs_letter_slot(model, j, in->levels[at % letters]))));
    return GBS_OK;
}

gbs_status gbs_plmc_read(gbs_model *model, gbs_input *input)
{
    reader in = {gbs_input_origin(input)};
    size_t counts[COUNTS] = {0};
    size_t size = 0;

    GBS_TRY(gbs_input_peek(input, HEADER_SIZE, &in.bytes, &size));
    in.swaps = in.bytes[WORD] == 0;
    for (size_t i = 0; i < COUNTS && size == HEADER_SIZE; i++)
        counts[i] = take_word(&in);

    const size_t length = counts[LENGTH];
    const size_t letters = counts[LETTERS];

    if (length < 1 || length > MAX_LENGTH || letters < 2 || letters > MAX_LETTERS)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: its first %d bytes are not those of plmc's .model; give that, "
                        "adabmDCA's parameters, dimod's JSON or a folder of .npy arrays",
                        in.origin, HEADER_SIZE);

    const size_t focus = HEADER_SIZE + letters + WORD * (counts[USED] + counts[SKIPPED]);
    const size_t whole =
        focus + (1 + WORD) * length + WORD * length * letters * (2 + (length - 1) * letters);
    char alphabet[MAX_LETTERS + 1] = "";

    GBS_TRY(gbs_input_peek(input, whole + 1, &in.bytes, &size));
    if (size != whole)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: plmc's model of %zu columns and %zu letters has %zu bytes, and this "
                        "file %s byte %zu; copy it again",
                        in.origin, length, letters, whole,
                        size < whole ? "ends at" : "goes on past", gbs_min(size, whole));
    for (size_t i = 0; i < letters; i++)
        alphabet[i] = (char)(in.bytes[HEADER_SIZE + i] != 0 ? in.bytes[HEADER_SIZE + i] : '?');
    GBS_TRY(gbs_build_potts(model, in.origin, alphabet, length, in.levels));
    in.at = focus;
    GBS_TRY(take_focus(&in, &model->schema));
    return take_parameters(&in, model, letters);
}

/* ---- Writing --------------------------------------------------------------------------------- */

typedef struct writer {
    const gbs_model *model;
    double identity;
    gbs_letters data; /* of no rows where there is none */
    double *block;
    size_t letters;
    uint8_t levels[MAX_LETTERS];
} writer;

static void put_float(FILE *stream, double number)
{
    fwrite(&(float){(float)number}, WORD, 1, stream);
}

/* plmc -g has no letter for the gap. */
static bool couples_gaps(const gbs_model *model)
{
    const gbs_units *units = &model->graph.groups->units;

    for (size_t i = 0; i < units->count; i++)
        for (size_t slot = 0; slot < units->width; slot++)
            if (gbs_weight_or_zero(model, gbs_letter_slot(model, i, units->levels[i] - 1),
                                   (gbs_slot){0, slot}) != 0)
                return true;
    return false;
}

static void put_header(FILE *stream, const writer *out)
{
    const gbs_model *model = out->model;
    const double l2 = json_number_value(json_object_get(model->recipe, "l2"));
    const double rows = json_number_value(json_object_get(model->training, "effective_rows"));
    const int32_t counts[COUNTS] = {
        (int32_t)model->schema.count, (int32_t)out->letters, (int32_t)out->data.rows, 0,
        (int32_t)json_integer_value(json_object_get(model->recipe, "epochs"))};
    double effective = out->data.rows > 0 ? 0 : rows;

    for (size_t row = 0; row < out->data.rows; row++)
        effective += out->data.weights != NULL ? out->data.weights[row] : 1;
    fwrite(counts, sizeof counts, 1, stream);
    fwrite((float[SETTINGS]){(float)(1 - out->identity), FIELD_PENALTY, (float)(l2 * rows / 2), 0,
                             (float)effective},
           WORD, SETTINGS, stream);
    for (size_t i = 0; i < out->letters; i++)
        putc(model->schema.alphabet[out->levels[i]], stream);
    for (size_t row = 0; row < out->data.rows; row++)
        put_float(stream, out->data.weights != NULL ? round(1 / out->data.weights[row]) : 1);
}

/* Without a focus, each column gets the letter that is most probable on its own. */
static void put_focus(FILE *stream, const writer *out)
{
    const gbs_schema *schema = &out->model->schema;
    const gbs_focus *focus = &schema->reading.focus;

    for (size_t i = 0; i < schema->count; i++) {
        const float *fields = out->model->graph.base + gbs_letter_slot(out->model, i, 0).slot;
        size_t best = 0;

        for (size_t level = 1; level + gbs_has_gap(schema->alphabet) < strlen(schema->alphabet);
             level++)
            best = fields[level] > fields[best] ? level : best;
        putc(focus->count > 0 ? gbs_spell_letter(schema->alphabet,
                                                 focus->letters[focus->numbers[i] - focus->first])
                              : schema->alphabet[best],
             stream);
    }
    for (size_t i = 0; i < schema->count; i++)
        fwrite(&(int32_t){(int32_t)gbs_column_number(schema, i)}, WORD, 1, stream);
}

static void put_frequencies(FILE *stream, const writer *out, size_t i, size_t j)
{
    const size_t side = out->data.levels + 1;

    gbs_pair_frequencies(&out->data, i, j, out->letters, out->block);
    for (size_t a = 0; a < out->letters; a++)
        for (size_t b = 0; b < out->letters; b++)
            if (i != j || a == b)
                put_float(stream, out->block[out->levels[a] * side + out->levels[b]]);
}

/* A gap that has no letter counts zero, so its field is taken from the others. */
static gbs_status put_all(FILE *stream, const void *context)
{
    const writer *out = context;
    const gbs_model *model = out->model;
    const size_t length = model->schema.count;
    const size_t letters = out->letters;

    put_header(stream, out);
    put_focus(stream, out);
    for (size_t i = 0; i < length; i++)
        put_frequencies(stream, out, i, i);
    for (size_t i = 0; i < length; i++)
        for (size_t a = 0; a < letters; a++)
            put_float(stream,
                      *gbs_field_at(model, i, out->levels[a]) -
                          (letters < out->data.levels ? *gbs_field_at(model, i, letters) : 0));

    for (size_t i = 0; i < length; i++)
        for (size_t j = i + 1; j < length; j++)
            put_frequencies(stream, out, i, j);
    for (size_t i = 0; i < length; i++)
        for (size_t j = i + 1; j < length; j++)
            for (size_t at = 0; at < letters * letters; at++)
                put_float(stream, gbs_weight_or_zero(
                                      model, gbs_letter_slot(model, i, out->levels[at / letters]),
                                      gbs_letter_slot(model, j, out->levels[at % letters])));
    return GBS_OK;
}

gbs_status gbs_plmc_write(gbs_job *job)
{
    const gbs_model *model = job->model;
    const char *alphabet = model->schema.alphabet;

    GBS_TRY(gbs_check_potts(job));

    const bool drops_gap =
        gbs_has_gap(alphabet) && gbs_alphabet_name(alphabet) != alphabet && !couples_gaps(model);
    writer out = {model, gbs_identity_of(model), gbs_letters_alloc(&job->arena, &model->schema, 0),
                  .letters = strlen(alphabet) - drops_gap};

    for (size_t i = 0; i < out.letters; i++)
        out.levels[i] = (uint8_t)gbs_peer_level(alphabet, i + drops_gap);
    if (job->data != NULL) {
        GBS_TRY(gbs_job_open(job));
        GBS_TRY(gbs_read_weighted_letters(&out.data, &job->arena, model, &job->source, job->ctx));
    }
    out.block = gbs_block_alloc(&job->arena, &out.data);
    GBS_TRY(gbs_arena_status(&job->arena));
    GBS_TRY(gbs_write_file(job->sink->path, job->ctx->force, put_all, &out));
    if (job->data == NULL)
        gbs_notice(job->ctx,
                   "%s: its frequencies are zeros; give the alignment as DATA to fill them in",
                   job->sink->path);
    return GBS_OK;
}
