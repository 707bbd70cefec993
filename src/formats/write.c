/* Writing a table: the extension names the format. */
#include "formats/table_files.h"

#include <string.h>

#include "base/files/output.h"
#include "base/text.h"
#include "formats/arrow/arrow.h"
#include "formats/table/album.h"
#include "formats/table/formats.h"
#include "formats/table/mapping.h"

#define DEVICE_FOLDER "/dev/"

typedef gbs_status (*write_fn)(const gbs_table *table, const gbs_context *ctx, FILE *stream);

typedef struct format {
    const char *extension;
    write_fn write;
    write_fn write_corpus; /* NULL where the format cannot hold sentences */
    bool takes_chunks;
    bool is_picture;
    bool needs_numbers;
    gbs_status (*check)(const char *path); /* that what it needs is installed; or NULL */
} format;

// clang-format off
static const format formats[] = {
    {".csv", gbs_csv_write, gbs_corpus_write_column, .takes_chunks = true},
    {".tsv", gbs_tsv_write, gbs_corpus_write_column, .takes_chunks = true},
    {".txt", gbs_txt_write, gbs_corpus_write_lines, .takes_chunks = true},
    {".npy", gbs_npy_write, .takes_chunks = true, .needs_numbers = true},
    {".parquet", gbs_parquet_write, gbs_parquet_write, .check = gbs_parquet_check},
    {".png", gbs_png_write, .is_picture = true, .needs_numbers = true},
    {".jpg", gbs_jpeg_write, .is_picture = true, .needs_numbers = true},
    {".jpeg", gbs_jpeg_write, .is_picture = true, .needs_numbers = true},
    {".fasta", gbs_fasta_write},
    {".fa", gbs_fasta_write},
};
// clang-format on

/* The format of standard output and of devices. */
static const format unnamed = {"", gbs_csv_write, gbs_corpus_write_lines, .takes_chunks = true};

typedef struct write_job {
    const format *format;
    gbs_table table; /* a view of the caller's, which may have another picture shape */
    const gbs_context *ctx;
} write_job;

static gbs_status find_format(const char *path, const format **found)
{
    const char *extension = strrchr(path, '.');
    char known[GBS_MESSAGE_SIZE] = "";

    for (size_t at = 0; at < GBS_COUNT_OF(formats); at++) {
        *found = &formats[at];
        if (extension != NULL && gbs_same_letters(extension, formats[at].extension))
            return GBS_OK;
        gbs_append(known, sizeof known, "%s, ", formats[at].extension);
    }

    *found = &unnamed;
    if (strcmp(path, "-") == 0 ||
        (extension == NULL && strncmp(path, DEVICE_FOLDER, strlen(DEVICE_FOLDER)) == 0))
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "%s: the extension names no format that we write; use %sor - for standard "
                    "output",
                    path, known);
}

static bool holds_codes(const gbs_table *table, size_t column)
{
    bool are_numbers = gbs_table_holds_text(table, column);

    for (size_t at = 0; are_numbers && at < table->labels[column].count; at++)
        are_numbers = gbs_parse_number(table->labels[column].texts[at], &(double){0});
    return are_numbers;
}

/* A code such as 007 is text in a table, and its number in an array. */
static gbs_status make_numbers_of_codes(gbs_table *table)
{
    for (size_t column = 0; column < table->columns; column++) {
        if (!holds_codes(table, column))
            continue;
        for (size_t row = 0; row < table->rows; row++) {
            const char *label = gbs_table_label(table, row, column);
            double number = 0;

            if (label != NULL && gbs_parse_number(label, &number))
                GBS_TRY(gbs_table_set_number(table, row, column, number));
        }
        gbs_labels_release(&table->labels[column]);
    }
    return GBS_OK;
}

static gbs_status write_as_numbers(const write_job *job, FILE *stream)
{
    gbs_table *copy = NULL;

    GBS_TRY(gbs_table_copy(&job->table, true, &copy));

    gbs_status status = make_numbers_of_codes(copy);
    if (status == GBS_OK)
        status = job->format->write(copy, job->ctx, stream);
    gbs_table_destroy(copy);
    return status;
}

static gbs_status write_content(FILE *stream, const void *context)
{
    const write_job *job = context;

    if (job->table.corpus != NULL)
        return job->format->write_corpus(&job->table, job->ctx, stream);
    if (job->format->needs_numbers && job->table.labels != NULL && job->table.alphabet == NULL)
        return write_as_numbers(job, stream);
    return gbs_unless_changed(&job->table, job->format->write(&job->table, job->ctx, stream));
}

gbs_status gbs_write_table(const gbs_table *table, const char *path, const gbs_context *ctx,
                           const gbs_read_config *config)
{
    write_job job = {.table = *table, .ctx = ctx};

    GBS_TRY(find_format(path, &job.format));
    if (table->album != NULL)
        return gbs_refuse_album(table);
    if (table->corpus != NULL && job.format->write_corpus == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "%s: %s cannot hold sentences; use .txt, .csv or .tsv",
                        path, job.format->extension);
    if (job.format->is_picture)
        GBS_TRY(gbs_apply_shape(&job.table, config));
    gbs_warn_of_opaque_columns(table, ctx);
    return gbs_write_file(path, ctx->force, write_content, &job);
}

bool gbs_takes_chunks(const char *path, bool of_text)
{
    const format *found = NULL;

    return find_format(path, &found) == GBS_OK && found->takes_chunks &&
           !(of_text && found->needs_numbers);
}

typedef struct chunks_job {
    const format *format;
    gbs_table_chunk_fn make;
    const void *context;
    const gbs_context *ctx;
} chunks_job;

static gbs_status write_chunks(FILE *stream, const void *context)
{
    const chunks_job *job = context;

    for (size_t done = 0, left = 1; left > 0 && !ferror(stream);) {
        gbs_table *chunk = NULL;

        GBS_TRY(job->make(job->context, done, &chunk));
        done += chunk->rows;
        left = chunk->rows_after;

        const gbs_status status = job->format->write(chunk, job->ctx, stream);
        gbs_table_destroy(chunk);
        GBS_TRY(status);
    }
    return GBS_OK;
}

gbs_status gbs_write_chunks(const char *path, const gbs_context *ctx, gbs_table_chunk_fn make,
                            const void *context)
{
    chunks_job job = {NULL, make, context, ctx};

    GBS_TRY(find_format(path, &job.format));
    return gbs_write_file(path, ctx->force, write_chunks, &job);
}

gbs_status gbs_check_table_format(const char *path, const char *shape)
{
    const format *found = NULL;

    GBS_TRY(find_format(path, &found));
    if (found->check != NULL)
        GBS_TRY(found->check(path));
    return shape != NULL ? gbs_parse_shape(shape, &(gbs_picture){0}) : GBS_OK;
}
