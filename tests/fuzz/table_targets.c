/* Fuzz targets for the readers of tables, which go on to describe and to write what was read. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "data/source/label.h"
#include "formats/stream/byte_source.h"
#include "formats/stream/bytes.h"
#include "formats/stream/encoding.h"
#include "formats/table/formats.h"
#include "fuzz/harness.h"

enum {
    MAX_USED_CELLS = 1 << 12, /* a sparse table can be far larger than its file */
    PNG_SIGNATURE = 8,
    PNG_WORD = 4,            /* a chunk's length, its name, or its sum */
    PNG_FRAME = 3 * PNG_WORD /* all three */
};

/* The writers are called directly, as an atomic file would take most of the time. */
static void write_everywhere(const gbs_table *table, const gbs_options *options)
{
    FILE *sink = fopen("/dev/null", "wb");

    fuzz_require(sink != NULL, "/dev/null opens");
    if (table->corpus != NULL) {
        fuzz_checked(gbs_corpus_write_lines(table, &options->ctx, sink));
        fuzz_checked(gbs_corpus_write_column(table, &options->ctx, sink));
    } else {
        fuzz_checked(gbs_csv_write(table, &options->ctx, sink));
        fuzz_checked(gbs_txt_write(table, &options->ctx, sink));
        fuzz_checked(gbs_npy_write(table, &options->ctx, sink));
        fuzz_checked(gbs_fasta_write(table, &options->ctx, sink));
    }
    /* Pictures are enlarged, which is slow, so only some tables are drawn. */
    if (table->corpus == NULL && options->data.read.verbatim)
        fuzz_checked(gbs_png_write(table, &options->ctx, sink));
    (void)fclose(sink);
}

/* The same file again, as the option "labels" reads it. */
static void read_as_labels(const gbs_table *table)
{
    gbs_table *labels = NULL;

    fuzz_checked(gbs_read_labels(table, &(gbs_data_config){.labels.name = table->origin}, &labels));
    gbs_table_destroy(labels);
}

static void use_table(const gbs_table *table, const gbs_options *options)
{
    gbs_report *report = NULL;
    gbs_table *last = NULL;

    fuzz_require(fuzz_checked(gbs_table_describe(table, options, &report)) != GBS_ERROR_MEMORY,
                 "a small table fits in memory");
    gbs_report_destroy(report);
    write_everywhere(table, options);
    if (table->columns == 1 || table->columns == 2)
        read_as_labels(table);

    fuzz_require(gbs_table_slice(table, table->rows - 1, 1, &last) == GBS_OK, "a row is copied");
    gbs_table_destroy(last);
}

static gbs_status read_and_use(fuzz_bytes content, const gbs_options *options)
{
    gbs_table *table = NULL;
    const gbs_status status =
        fuzz_checked(gbs_table_read(fuzz_file("table", content), options, &table));

    fuzz_require((status == GBS_OK) == (table != NULL), "only success gives a table");
    if (table != NULL && gbs_times(table->rows, gbs_table_columns(table)) <= MAX_USED_CELLS)
        use_table(table, options);
    gbs_table_destroy(table);
    return status;
}

gbs_status fuzz_delimited(fuzz_bytes content, const gbs_options *options)
{
    return read_and_use(content, options);
}

gbs_status fuzz_arrays(fuzz_bytes content, const gbs_options *options)
{
    if (!gbs_npy_claims(content.at, content.size) && !gbs_idx_claims(content.at, content.size))
        return FUZZ_FOREIGN;
    return read_and_use(content, options);
}

gbs_status fuzz_alignments(fuzz_bytes content, const gbs_options *options)
{
    if (!gbs_fasta_claims(content.at, content.size) &&
        !gbs_stockholm_claims(content.at, content.size) &&
        !gbs_clustal_claims(content.at, content.size) && !gbs_vcf_claims(content.at, content.size))
        return FUZZ_FOREIGN;
    return read_and_use(content, options);
}

/* A libsvm file is read again for the labels that lead its lines. */
gbs_status fuzz_sparse(fuzz_bytes content, const gbs_options *options)
{
    gbs_options for_labels = *options;

    for_labels.data.read.labels_only = true;
    if (gbs_libsvm_claims(content.at, content.size))
        read_and_use(content, &for_labels);
    else if (!gbs_matrix_market_claims(content.at, content.size))
        return FUZZ_FOREIGN;
    return read_and_use(content, options);
}

/* Gives each chunk the right sum, without which libpng would look no further. */
static void mend_chunks(uint8_t *bytes, size_t size)
{
    for (size_t at = PNG_SIGNATURE; at + PNG_FRAME <= size;) {
        const size_t length = gbs_big_endian(bytes + at, PNG_WORD);

        if (length > size - at - PNG_FRAME)
            return;

        const uint32_t sum =
            __builtin_bswap32((uint32_t)crc32_z(0, bytes + at + PNG_WORD, PNG_WORD + length));
        at += PNG_FRAME + length;
        memcpy(bytes + at - PNG_WORD, &sum, PNG_WORD);
    }
}

gbs_status fuzz_png(fuzz_bytes content, const gbs_options *options)
{
    if (!gbs_png_claims(content.at, content.size))
        return FUZZ_FOREIGN;

    gbs_arena arena = {0};
    uint8_t *copy = gbs_arena_copy(&arena, content.at, content.size, 1);

    mend_chunks(copy, content.size);

    const gbs_status status = read_and_use((fuzz_bytes){copy, content.size}, options);
    gbs_arena_release(&arena);
    return status;
}

gbs_status fuzz_jpeg(fuzz_bytes content, const gbs_options *options)
{
    return gbs_jpeg_claims(content.at, content.size) ? read_and_use(content, options)
                                                     : FUZZ_FOREIGN;
}

static void read_lines(const char *path)
{
    gbs_input *input = NULL;
    gbs_line line = {0};
    gbs_status status = fuzz_checked(gbs_input_open(path, &input));

    while (status == GBS_OK && (status = fuzz_checked(gbs_input_line(input, &line))) == GBS_OK &&
           line.text != NULL)
        fuzz_require(strlen(line.text) == line.length && strpbrk(line.text, "\r\n") == NULL &&
                         gbs_is_utf8(line.text, line.length),
                     "a line is UTF-8, without its ending");
    gbs_input_close(input);
}

/* The content over and over, until it crosses the end of a block. */
static fuzz_bytes repeated(gbs_arena *arena, fuzz_bytes content)
{
    const size_t copies = GBS_BLOCK_SIZE / content.size + 2;
    uint8_t *bytes = gbs_arena_alloc(arena, copies, content.size);

    for (size_t copy = 0; copy < copies; copy++)
        memcpy(bytes + copy * content.size, content.at, content.size);
    return (fuzz_bytes){bytes, copies * content.size};
}

/* Gzip, encodings, lines and sentences. A text that starts with a space is made long. */
gbs_status fuzz_text(fuzz_bytes content, const gbs_options *options)
{
    gbs_options as_text = *options;
    gbs_arena arena = {0};

    as_text.data.read.format = GBS_FORMAT_TEXT;
    if (content.size > 1 && content.at[0] == ' ')
        content = repeated(&arena, (fuzz_bytes){content.at + 1, content.size - 1});
    read_lines(fuzz_file("table", content));

    const gbs_status status = read_and_use(content, &as_text);
    gbs_arena_release(&arena);
    return status;
}
