/* What each format offers to read.c and write.c.
 *
 * - `claims` says whether a file that starts with `head` is meant to be of the format. The head is
 *   GBS_HEAD_SIZE bytes, or the whole of a shorter file. No NUL follows it. Text formats get it
 *   without a byte-order mark, and with UTF-16 turned into UTF-8.
 * - `read` gets the input at its start, and a config that is not NULL. On failure it may leave a
 *   table in `*table`, which the caller destroys.
 * - `write` need not check each write: the stream's error is checked after. */
#ifndef GBS_FORMATS_TABLE_FORMATS_H
#define GBS_FORMATS_TABLE_FORMATS_H

#include <stdio.h>

#include "formats/stream/input.h"
#include "formats/table/table.h"

enum {
    GBS_HEAD_SIZE = 1 << 16 /* reaches past the comments at the top of a text file */
};

bool gbs_npy_claims(const uint8_t *head, size_t size);
bool gbs_idx_claims(const uint8_t *head, size_t size);
bool gbs_png_claims(const uint8_t *head, size_t size);
bool gbs_jpeg_claims(const uint8_t *head, size_t size);
bool gbs_parquet_claims(const uint8_t *head, size_t size);
bool gbs_matrix_market_claims(const uint8_t *head, size_t size);
bool gbs_libsvm_claims(const uint8_t *head, size_t size);
bool gbs_fasta_claims(const uint8_t *head, size_t size);
bool gbs_stockholm_claims(const uint8_t *head, size_t size);
bool gbs_clustal_claims(const uint8_t *head, size_t size);
bool gbs_vcf_claims(const uint8_t *head, size_t size);
bool gbs_mutant_list_claims(const uint8_t *head, size_t size);
bool gbs_are_sequence_lines(const uint8_t *head, size_t size, const gbs_read_config *config);

gbs_status gbs_npy_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                        gbs_table **table);
gbs_status gbs_idx_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                        gbs_table **table);
gbs_status gbs_png_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                        gbs_table **table);
gbs_status gbs_jpeg_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                         gbs_table **table);
gbs_status gbs_parquet_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                            gbs_table **table);
gbs_status gbs_matrix_market_read(gbs_input *input, const gbs_context *ctx,
                                  const gbs_read_config *config, gbs_table **table);
gbs_status gbs_libsvm_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                           gbs_table **table);
gbs_status gbs_fasta_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                          gbs_table **table);
gbs_status gbs_stockholm_read(gbs_input *input, const gbs_context *ctx,
                              const gbs_read_config *config, gbs_table **table);
gbs_status gbs_clustal_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                            gbs_table **table);
gbs_status gbs_sequence_lines_read(gbs_input *input, const gbs_context *ctx,
                                   const gbs_read_config *config, gbs_table **table);
gbs_status gbs_vcf_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                        gbs_table **table);
gbs_status gbs_mutant_list_read(gbs_input *input, const gbs_context *ctx,
                                const gbs_read_config *config, gbs_table **table);
gbs_status gbs_delimited_read(gbs_input *input, const gbs_context *ctx,
                              const gbs_read_config *config, gbs_table **table);
gbs_status gbs_corpus_read(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                           gbs_table **table);

/* `name` is what follows "builtin:". */
gbs_status gbs_builtin_read(const char *name, gbs_table **table);

gbs_status gbs_npy_write(const gbs_table *table, const gbs_context *ctx, FILE *stream);
gbs_status gbs_png_write(const gbs_table *table, const gbs_context *ctx, FILE *stream);
gbs_status gbs_jpeg_write(const gbs_table *table, const gbs_context *ctx, FILE *stream);
gbs_status gbs_parquet_write(const gbs_table *table, const gbs_context *ctx, FILE *stream);
gbs_status gbs_fasta_write(const gbs_table *table, const gbs_context *ctx, FILE *stream);
gbs_status gbs_csv_write(const gbs_table *table, const gbs_context *ctx, FILE *stream);
gbs_status gbs_tsv_write(const gbs_table *table, const gbs_context *ctx, FILE *stream);
gbs_status gbs_txt_write(const gbs_table *table, const gbs_context *ctx, FILE *stream);
gbs_status gbs_corpus_write_lines(const gbs_table *table, const gbs_context *ctx, FILE *stream);
gbs_status gbs_corpus_write_column(const gbs_table *table, const gbs_context *ctx, FILE *stream);

/* Fails, with what to install, unless Parquet can be written. */
gbs_status gbs_parquet_check(const char *path);

/* Fails, with a way to convert it, on a file that we know by its head and do not read. */
gbs_status gbs_refuse_foreign(const char *origin, const uint8_t *head, size_t size);

/* Reads the text of the option "shape", such as "28x28". The channels are left at zero. */
gbs_status gbs_parse_shape(const char *text, gbs_picture *picture);

/* Makes each row a picture of the option "shape", if that was given. */
gbs_status gbs_apply_shape(gbs_table *table, const gbs_read_config *config);

#endif
