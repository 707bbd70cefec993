/* Reading a table: the format is recognised by the content, never by the name. */
#include <string.h>

#include "base/files/listing.h"
#include "formats/image/folder.h"
#include "formats/table/formats.h"
#include "formats/table_files.h"
#include "formats/values/missing.h"

#define BUILTIN_PREFIX "builtin:"

enum {
    BYTES_PER_STRAY = 32 /* text may have a stray control, while random bytes have one in ten */
};

typedef gbs_status (*read_fn)(gbs_input *input, const gbs_context *ctx,
                              const gbs_read_config *config, gbs_table **table);

typedef struct format {
    bool (*claims)(const uint8_t *head, size_t size);
    read_fn read;
} format;

/* The first format to claim a file reads it. The last of each list takes what is left. */
static const format binary_formats[] = {
    {gbs_npy_claims, gbs_npy_read},         {gbs_png_claims, gbs_png_read},
    {gbs_jpeg_claims, gbs_jpeg_read},       {gbs_idx_claims, gbs_idx_read},
    {gbs_parquet_claims, gbs_parquet_read}, {NULL, NULL},
};

static const format text_formats[] = {
    {gbs_matrix_market_claims, gbs_matrix_market_read},
    {gbs_stockholm_claims, gbs_stockholm_read},
    {gbs_clustal_claims, gbs_clustal_read},
    {gbs_vcf_claims, gbs_vcf_read},
    {gbs_fasta_claims, gbs_fasta_read},
    {gbs_libsvm_claims, gbs_libsvm_read},
    {NULL, gbs_delimited_read},
};

static const read_fn chosen_formats[] = {
    [GBS_FORMAT_DELIMITED] = gbs_delimited_read, [GBS_FORMAT_LIBSVM] = gbs_libsvm_read,
    [GBS_FORMAT_FASTA] = gbs_fasta_read,         [GBS_FORMAT_A2M] = gbs_fasta_read,
    [GBS_FORMAT_TEXT] = gbs_corpus_read,
};

static read_fn find_reader(const format *formats, const uint8_t *head, size_t size)
{
    while (formats->claims != NULL && !formats->claims(head, size))
        formats++;
    return formats->read;
}

static bool reads_picture(read_fn reader)
{
    return reader == gbs_png_read || reader == gbs_jpeg_read;
}

/* Text has few control characters other than white space. */
static bool is_text(const uint8_t *head, size_t size)
{
    size_t controls = 0;

    for (size_t at = 0; at < size; at++)
        controls += head[at] < '\t' || (head[at] > '\r' && head[at] < ' ');
    return controls <= size / BYTES_PER_STRAY;
}

/* More words than numbers, between spaces, and not several cells of numbers on each line. A first
 * line may be a long header. */
static bool is_prose(const uint8_t *head, size_t size)
{
    const uint8_t *second = memchr(head, '\n', size);
    size_t words = 0;
    size_t numbers = 0;
    size_t cells = 0;
    size_t lines = 0;

    for (const uint8_t *at = second != NULL && second + 1 < head + size ? second : head;
         at + 1 < head + size; at++) {
        const bool is_digit = at[1] >= '0' && at[1] <= '9';

        words += (*at == ' ' || *at == '\n') && !is_digit && at[1] >= 'A';
        numbers += is_digit && *at != '\0' && strchr(" \t\n,;|", *at) != NULL;
        cells += is_digit && *at != '\0' && strchr("\t,;|", *at) != NULL;
        lines += *at == '\n';
    }
    return words > numbers && cells < 2 * gbs_max(1, lines) && is_text(head, size) &&
           !gbs_matrix_market_claims(head, size) && !gbs_libsvm_claims(head, size);
}

static gbs_status refuse_as_sentences(const gbs_input *input, const char *content)
{
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: is %s, not text; give a text file with one sentence a line",
                    gbs_input_origin(input), content);
}

static gbs_status recognise(gbs_input *input, const gbs_read_config *config, read_fn *reader)
{
    const uint8_t *head = NULL;
    size_t size = 0;

    GBS_TRY(gbs_input_peek(input, GBS_HEAD_SIZE, &head, &size));
    *reader = find_reader(binary_formats, head, size);
    if (*reader == gbs_parquet_read && config->format == GBS_FORMAT_TEXT)
        return refuse_as_sentences(input, "a Parquet file");
    if (*reader != NULL && config->format == GBS_FORMAT_TEXT)
        return refuse_as_sentences(input, reads_picture(*reader) ? "a picture" : "a binary array");
    if (*reader != NULL)
        return GBS_OK;
    GBS_TRY(gbs_refuse_foreign(gbs_input_origin(input), head, size));

    GBS_TRY(gbs_input_decode(input));
    GBS_TRY(gbs_input_peek(input, GBS_HEAD_SIZE, &head, &size));
    if (config->format == GBS_FORMAT_TEXT && !is_text(head, size))
        return refuse_as_sentences(input, "a binary file");
    if (config->format != GBS_FORMAT_AUTO)
        *reader = chosen_formats[config->format];
    else if (config->may_be_prose && is_prose(head, size))
        *reader = gbs_corpus_read;
    else if (config->lists_mutants && gbs_mutant_list_claims(head, size))
        *reader = gbs_mutant_list_read;
    else if (gbs_are_sequence_lines(head, size, config))
        *reader = gbs_sequence_lines_read;
    else if (is_text(head, size) || gbs_fasta_claims(head, size))
        *reader = find_reader(text_formats, head, size);
    if (*reader == NULL)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: is neither text nor a known binary format (.npy, Parquet, IDX, PNG, "
                        "JPEG); save the "
                        "data as CSV or .npy",
                        gbs_input_origin(input));
    return GBS_OK;
}

/* The allocation that failed knows no file, and may have been a small one after many others. */
static void explain_lack_of_memory(const char *origin)
{
    if (strncmp(gbs_last_error(), origin, strlen(origin)) != 0)
        gbs_set_error("%s: out of memory while reading it, with %.3g GB in all; use a part of it, "
                      "or save it as .npy, which need not fit in memory",
                      origin, (double)gbs_memory_limit() / 1e9);
}

static void warn_of_idle_options(const char *origin, read_fn reader, bool is_alignment,
                                 const gbs_context *ctx, const gbs_read_config *config)
{
    const bool is_delimited = reader == gbs_delimited_read;
    const bool is_binary = reader == gbs_npy_read || reads_picture(reader) ||
                           reader == gbs_idx_read || reader == gbs_parquet_read;
    const struct {
        bool is_idle;
        const char *flag;
    } flags[] = {
        {!is_delimited && config->header != GBS_HEADER_AUTO, "--header"},
        {!is_delimited && config->separator != GBS_SEPARATOR_AUTO, "--separator"},
        {!is_delimited && config->decimal != GBS_DECIMAL_AUTO, "--decimal"},
        {!is_delimited && config->skip_lines != GBS_AUTO, "--skip-lines"},
        {is_binary && config->encoding != NULL, "--encoding"},
        {is_binary && config->format != GBS_FORMAT_AUTO, "--format"},
        {(is_alignment || reader == gbs_corpus_read) && config->missing.count > 0, "--missing"},
        {!is_alignment && config->alphabet != NULL &&
             *gbs_alphabet_named(config->alphabet) != '\0' && config->precedent == NULL,
         "--alphabet"},
        {!is_alignment && config->focus != NULL, "--focus"},
    };

    for (size_t at = 0; at < GBS_COUNT_OF(flags); at++)
        if (flags[at].is_idle)
            gbs_warn(ctx, "%s has no effect on a file of the format of %s", flags[at].flag, origin);
}

/* Applies the user's marks, and notes what a model should remember. */
static gbs_status conclude(gbs_table **table, bool is_marked, const gbs_read_config *config)
{
    gbs_conventions reading = (*table)->reading;
    gbs_table *masked = NULL;

    /* Zeros past the last index count too, so the marks wait for the model's width. */
    if ((*table)->open_ended && config->precedent != NULL)
        return GBS_OK;
    if (!is_marked)
        GBS_TRY(gbs_table_mask(*table, &config->missing, &masked));
    if (masked != NULL) {
        masked->has_subfolders = (*table)->has_subfolders;
        gbs_table_destroy(*table);
        *table = masked;
    }
    reading.encoding = config->encoding;
    reading.missing = config->missing;
    return gbs_conventions_copy(&(*table)->arena, &(*table)->reading, &reading);
}

static gbs_status read_file(const char *path, const gbs_context *ctx, const gbs_read_config *config,
                            gbs_table **table)
{
    gbs_input *input = NULL;
    read_fn reader = NULL;

    GBS_TRY(gbs_input_open(path, &input));
    gbs_input_watch(input, ctx, config->encoding, config->fallback_encoding);

    gbs_status status = recognise(input, config, &reader);
    if (status == GBS_OK)
        status = reader(input, ctx, config, table);
    if (status == GBS_OK && (*table)->is_one_picture)
        status = gbs_fit_picture(table, config);
    if (status == GBS_OK) {
        warn_of_idle_options(gbs_input_origin(input), reader, (*table)->alphabet != NULL, ctx,
                             config);
        status = conclude(table, reader == gbs_delimited_read, config);
    }
    if (status == GBS_ERROR_MEMORY)
        explain_lack_of_memory(gbs_input_origin(input));
    gbs_input_close(input);
    return status;
}

static gbs_status read_folder(const char *path, const gbs_context *ctx,
                              const gbs_read_config *config, gbs_table **table)
{
    if (config->format == GBS_FORMAT_TEXT)
        return GBS_FAIL(GBS_ERROR_FILE, "%s: is a folder; give the name of a text file in it",
                        path);
    GBS_TRY(gbs_folder_read(path, ctx, config, table));
    warn_of_idle_options(path, gbs_png_read, false, ctx, config);
    return conclude(table, (*table)->album != NULL, config);
}

static gbs_status read_table(const char *path, const gbs_context *ctx,
                             const gbs_read_config *config, gbs_table **table)
{
    const size_t prefix = strlen(BUILTIN_PREFIX);

    if (strncmp(path, BUILTIN_PREFIX, prefix) == 0)
        GBS_TRY(gbs_builtin_read(path + prefix, table));
    else
        GBS_TRY((gbs_is_folder(path) ? read_folder : read_file)(path, ctx, config, table));

    if ((*table)->corpus != NULL || (*table)->album != NULL ||
        ((*table)->is_one_picture && config->keeps_pictures))
        return GBS_OK;
    if ((*table)->rows == 0 || (*table)->columns == 0)
        return GBS_FAIL(GBS_ERROR_DATA, "%s: has no %s of data; check the step that wrote it",
                        (*table)->origin, (*table)->rows == 0 ? "rows" : "columns");
    GBS_TRY(gbs_check_columns((*table)->origin, (*table)->columns));
    return gbs_apply_shape(*table, config);
}

gbs_status gbs_read_table(const char *path, const gbs_context *ctx, const gbs_read_config *config,
                          gbs_table **table)
{
    *table = NULL;
    return gbs_table_unless(read_table(path, ctx, config, table), table);
}
