/* The inner loops, compiled once for each instruction set and chosen at run time.
 *
 * Kernels allocate nothing. Rows of floats start on a cache line and are padded with zeros to whole
 * blocks, and rows of bits to whole words. Every output adds its terms in one fixed order. */
#ifndef GBS_KERNELS_KERNELS_H
#define GBS_KERNELS_KERNELS_H

#include <stdbool.h>

#include "kernels/random.h"

enum {
    GBS_BLOCK = 16, /* floats in a cache line, and in the widest vector */
    GBS_PANEL = 64  /* floats whose sums fit in registers, and bits in a word */
};

static inline size_t gbs_padded(size_t count)
{
    return (count + GBS_BLOCK - 1) / GBS_BLOCK * GBS_BLOCK;
}

static inline size_t gbs_words(size_t bits)
{
    return (bits + GBS_PANEL - 1) / GBS_PANEL;
}

/* Part of a matrix. Row r starts at data + r * stride. */
typedef struct gbs_tile {
    float *data;
    size_t rows, width, stride;
} gbs_tile;

/* A matrix stored as panels of 64 columns, one after another, so that each is one stretch of memory
 * and stays in cache while a batch goes through it. Both sides are padded to whole blocks. */
typedef struct gbs_panels {
    float *data;
    size_t rows, columns;
} gbs_panels;

/* The part of a panel that starts at (row, column), where `column` is a panel's first. */
static inline gbs_tile gbs_panel_at(gbs_panels matrix, size_t row, size_t column)
{
    const size_t left = matrix.columns - column;
    const size_t width = left < GBS_PANEL ? left : GBS_PANEL;

    return (gbs_tile){matrix.data + column * matrix.rows + row * width, matrix.rows - row, width,
                      width};
}

static inline float *gbs_panels_entry(gbs_panels matrix, size_t row, size_t column)
{
    return gbs_panel_at(matrix, row, column - column % GBS_PANEL).data + column % GBS_PANEL;
}

/* One unit's change: slot `on` gains `size`, and slot `off`, if it is another, loses as much. */
typedef struct gbs_flip {
    size_t on, off;
    float size;
} gbs_flip;

/* A sparse matrix of ones and minus ones. Row r has length[r] entries, from index + r * stride on.
 */
typedef struct gbs_lists {
    uint32_t *index;
    uint32_t *ones; /* how many of a row's first entries are +1, or NULL where all are */
    uint32_t *length;
    size_t stride;
} gbs_lists;

/* Memory that the caller will want next, which a kernel fetches into cache while it works. */
typedef struct gbs_ahead {
    const float *next, *end;
    const struct gbs_ahead *then; /* or NULL */
} gbs_ahead;

static inline gbs_ahead gbs_ahead_of(const float *numbers, size_t count, const gbs_ahead *then)
{
    return numbers != NULL ? (gbs_ahead){numbers, numbers + count, then} : (gbs_ahead){0};
}

/* The panel after the one at `column`, or nothing. */
static inline gbs_ahead gbs_next_panel(gbs_panels matrix, size_t column)
{
    if (column + GBS_PANEL >= matrix.columns)
        return (gbs_ahead){0};

    const gbs_tile panel = gbs_panel_at(matrix, 0, column + GBS_PANEL);
    return gbs_ahead_of(panel.data, panel.rows * panel.width, NULL);
}

/* A panel of signed bytes, four to a word, with a cache line for each 64 columns of a row. There,
 * column 16 k + 4 j + i has place 16 j + 4 k + i, which is how processors narrow and widen.
 *
 * An entry stands for its byte times its row's scale times its column's step. The steps are whole
 * multiples of one power of two, so sums are exact in floats, and their order does not matter. */
typedef struct gbs_bytes {
    gbs_tile words;
    const uint8_t *scales; /* or NULL for ones */
    size_t largest_scale;
    const float *steps;
} gbs_bytes;

enum {
    GBS_WORD_BYTES = 4,
    GBS_MAX_SCALE = 32,
    GBS_MEAN_STEPS = 31,
    GBS_PAIR_DEPTH = 256 /* terms that one product of pairs may add */
};

/* How many rows of bytes can be added up in 16 bits. */
static inline size_t gbs_byte_run(size_t largest_scale)
{
    return INT16_MAX / -INT8_MIN / largest_scale;
}

/* A dense matrix in either orientation: entry (r, k) is data[r * row_step + k * depth_step]. */
typedef struct gbs_factor {
    const float *data;
    size_t row_step, depth_step;
} gbs_factor;

/* A factor of a product in 16-bit integers, with two terms of a sum to a word. Each of the left
 * factor's rows, and each of the right one's columns, counts in steps of its own. */
typedef struct gbs_paired {
    gbs_factor words;
    const float *steps;
} gbs_paired;

/* The natural parameters of a batch of units: theta = bias + beta * input. */
typedef struct gbs_fields {
    const float *bias;
    gbs_tile input; /* its width counts real units, not padding */
    float beta;
} gbs_fields;

/* How a gradient becomes a step uphill. */
typedef struct gbs_rule {
    float rate;
    float momentum;      /* how much of `first` is kept */
    float square_memory; /* how much of `second` is kept */
    float l1, l2;
} gbs_rule;

/* The parameters that one call of `step` changes. Their memories are laid out alike. */
typedef struct gbs_stepped {
    gbs_tile values;
    float *first;  /* momentum, or NULL for plain SGD */
    float *second; /* Adam's mean square, or NULL for SGD */
    gbs_tile gradient;
    const float *row_sizes; /* the unit in which each row steps and meets L2, or NULL for one */
} gbs_stepped;

/* One side of a centred block of weights (Melchior, Fischer and Wiskott 2016). */
typedef struct gbs_centre {
    const float *mean;
    const float *gradient; /* of this side's biases */
    float *shift;          /* gains the weights' change times the other side's means */
} gbs_centre;

typedef struct gbs_kernels {
    const char *name;

    /* out = lists x panel, or out += that. The panel has out's width, at most GBS_PANEL. */
    void (*gather)(gbs_tile out, bool add, gbs_lists lists, gbs_tile panel, gbs_ahead ahead);

    /* The same with a dense factor, as deep as the panel has rows. */
    void (*multiply)(gbs_tile out, bool add, gbs_factor factor, gbs_tile panel, gbs_ahead ahead);

    /* The same from a panel of bytes, so for four times as many columns. */
    void (*gather_bytes)(gbs_tile out, bool add, gbs_lists lists, const gbs_bytes *panel,
                         gbs_ahead ahead);

    /* That again, straight from rows of bits, in a time that does not depend on how many are on.
     * It is NULL where it would never be faster. */
    void (*multiply_bytes)(gbs_tile out, bool add, const uint64_t *bits, const gbs_bytes *panel,
                           gbs_ahead ahead);

    /* Rounds a block of at most 64 x 64 weights to bytes, given each column's steps in one: along
     * their rows (`up`), and along the rows of their transpose (`down`). Returns whether all fit.
     */
    bool (*round_block)(gbs_tile up, gbs_tile down, gbs_tile weights, const float *per_step);

    /* Rounds row * per_step + offset to whole numbers of at most GBS_MEAN_STEPS either way, with a
     * cache line of `words` for each 64. */
    void (*round_means)(float *words, const float *row, size_t count, float per_step, float offset);

    /* `gather` from such rows, for any number of columns. The lists hold only ones. */
    void (*gather_means)(gbs_tile out, bool add, gbs_lists lists, gbs_tile words, float step,
                         gbs_ahead ahead);

    /* Each rounds a factor to 12 bits and a sign, into `words` and `steps`. The first takes rows,
     * and the second the columns of a panel, of at most GBS_PAIR_DEPTH numbers. */
    gbs_paired (*pair_rows)(float *words, float *steps, gbs_tile rows);
    gbs_paired (*pair_columns)(float *words, float *steps, gbs_tile panel);

    /* out = left x right, or out += that, over `depth` terms. `right` is from pair_columns. */
    void (*multiply_pairs)(gbs_tile out, bool add, gbs_paired left, gbs_paired right, size_t depth,
                           gbs_ahead ahead);

    /* out += the change that a flip makes to a row times the matrix. */
    void (*add_flip)(float *out, gbs_panels matrix, gbs_flip flip);

    /* Both sides must be whole blocks. */
    void (*transpose)(gbs_tile out, gbs_tile in);

    /* Adds `first` + r to list c, for each bit c that is on in words[r]. It overwrites the words.
     */
    void (*list_columns)(gbs_lists lists, uint64_t words[GBS_PANEL], uint32_t first);

    /* Lists `first` plus the place of each bit that is on in `bits` and off in `except` (which may
     * be NULL), and returns their number. It may scribble on GBS_BLOCK entries past them. */
    size_t (*list_bits)(uint32_t *list, const uint64_t *bits, const uint64_t *except, size_t words,
                        uint32_t first);

    /* The bits that are on, or that differ from `before` unless it is NULL. */
    size_t (*count_bits)(const uint64_t *bits, const uint64_t *before, size_t words);

    /* Bits that are on with probability sigmoid(theta): field, draw and packing in one pass. */
    void (*draw_bits)(uint64_t *bits, size_t words, const gbs_fields *fields,
                      const gbs_rng_key *rng);

    void (*sigmoid)(gbs_tile out, const gbs_fields *fields);

    /* sums[r] += the sum of softplus(theta) over row r. */
    void (*add_softplus)(double *sums, const gbs_fields *fields);

    /* One row of bits, each on where its grey value exceeds its cut, or one half where `cuts` is
     * NULL. NaN gives off. */
    void (*cut_bits)(uint64_t *bits, const float *greys, const float *cuts, size_t count);

    /* One row of draws: uniform in (0, 1), or standard normal. They fill whole panels. */
    void (*uniforms)(float *out, size_t first, size_t count, const gbs_rng_key *rng, size_t row);
    void (*normals)(float *out, size_t first, size_t count, const gbs_rng_key *rng, size_t row);

    /* A block of draws side by side, each of one level with probability softmax(theta). `theta` has
     * a block for each level, and is overwritten. */
    void (*draw_levels)(float drawn[GBS_BLOCK], float *theta, size_t levels,
                        const float uniforms[GBS_BLOCK]);

    /* sums[i] += log sum exp(theta), for such a block. */
    void (*add_log_totals)(double sums[GBS_BLOCK], const float *theta, size_t levels);

    /* Sets a number to zero where its uniform is below `prob`, and divides the rest by 1 -
     * chance. */
    void (*drop)(float *row, const float *uniforms, float prob, size_t count);

    /* x = exp(x), with x held to 60 either way. It fills whole blocks. */
    void (*exponentials)(float *x, size_t count);

    /* Dot products with a vector, added up in double. */
    double (*dot_bits)(const uint64_t *bits, const float *vector, size_t count);
    double (*dot)(const float *row, const float *vector, size_t count);

    /* The same with ones. */
    double (*sum)(const float *row, size_t count);

    /* out[i] = a vector times row indices[i] of a table, in float. It fills whole blocks. */
    void (*dot_rows)(float *out, gbs_tile table, const uint32_t *indices, size_t count,
                     const float *vector);

    /* sums += weight * row. */
    void (*add_bits)(float *sums, float weight, const uint64_t *bits, size_t count);
    void (*add_row)(float *sums, float weight, const float *row, size_t count);

    /* Whether every number's size is at most `limit`. NaN is not. */
    bool (*all_within)(const float *numbers, size_t count, float limit);

    /* The largest difference between two rows. */
    float (*distance)(const float *left, const float *right, size_t count);

    /* row *= factor. */
    void (*scale_row)(float *row, float factor, size_t count);

    /* row *= factor * other, place by place. */
    void (*multiply_row)(float *row, float factor, const float *other, size_t count);

    /* Weighted count, sum and sum of squares, `count` of each, over the cells that are not NaN. */
    void (*add_moments)(double *moments, double weight, const float *cells, size_t count);

    /* The places at which two rows of bytes agree. `count` is a whole number of panels. */
    size_t (*count_equal)(const uint8_t *left, const uint8_t *right, size_t count);

    /* One step of the optimiser. `sides` is NULL, or the centring of the rows and of the columns.
     * A row's shift is GBS_BLOCK partial sums. */
    void (*step)(const gbs_stepped *block, const gbs_rule *rule, const gbs_centre sides[2]);
} gbs_kernels;

/* The kernels in use. */
const gbs_kernels *gbs_cpu(void);

/* Set number `index` among those that this processor can run, fastest first, or NULL. */
const gbs_kernels *gbs_kernels_available(size_t index);

#endif
