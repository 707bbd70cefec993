/* Rows of letters, labels, bits or spins as small numbers, for counting. */
#ifndef GBS_EVAL_LETTERS_H
#define GBS_EVAL_LETTERS_H

#include "data/source/source.h"
#include "device/batch.h"

typedef struct gbs_letters {
    const gbs_units *units;
    size_t rows;
    size_t levels;         /* of the column that has most, and the number of a missing cell */
    uint8_t *cells;        /* a column after another */
    const double *weights; /* of the rows, or NULL where they count alike */
} gbs_letters;

/* Whether a schema's units are all of one such kind. */
bool gbs_has_letters(const gbs_schema *schema);

gbs_letters gbs_letters_alloc(gbs_arena *arena, const gbs_schema *schema, size_t rows);

/* Takes a unit's value, or NaN. */
void gbs_letters_set(const gbs_letters *letters, size_t row, size_t unit, double value);

/* Copies a batch into the rows from `first` on, as far as there is room. */
void gbs_letters_fill(const gbs_letters *letters, size_t first, const gbs_batch *batch);

/* All the rows of a source, without weights. */
gbs_status gbs_letters_read(gbs_letters *letters, gbs_arena *arena, const gbs_source *source);

static inline const uint8_t *gbs_letters_of(const gbs_letters *letters, size_t unit)
{
    return letters->cells + unit * letters->rows;
}

/* The frequencies of two units' first `kept` levels, among the rows that have such in both. The
 * units may be the same. A row of `block` is a level of the first, and has levels + 1 entries, as
 * `block` has rows. */
void gbs_pair_frequencies(const gbs_letters *letters, size_t one, size_t other, size_t kept,
                          double *block);

static inline double *gbs_block_alloc(gbs_arena *arena, const gbs_letters *letters)
{
    return gbs_arena_alloc(arena, (letters->levels + 1) * (letters->levels + 1), sizeof(double));
}

/* Pearson's r between two sets' f(a, b) - f(a) f(b), over all letters of all pairs of columns. */
gbs_status gbs_pair_pearson(const gbs_letters *data, const gbs_letters *samples,
                            const gbs_context *ctx, double *pearson);

/* The weighted mean over the probes of the share of columns in which each equals its nearest row of
 * the data. Where the probes are the data, each is left out in turn. */
gbs_status gbs_nearest_identity(const gbs_letters *data, const gbs_letters *probes,
                                const gbs_context *ctx, double *identity);

#endif
