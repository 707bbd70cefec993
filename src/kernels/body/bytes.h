/* Weights as bytes: rounding them, and adding up their rows. kernels.h gives the layout. */
#ifndef GBS_KERNELS_BODY_BYTES_H
#define GBS_KERNELS_BODY_BYTES_H

#include "kernels/body/products.h"
#include "kernels/body/random.h"

enum {
    BYTE_OFFSET = 128,
    BYTE_DEPTH = 512 /* rows of one line that stay in the first cache */
};

/* sums += scale * row for two rows at once, whose scales are the two bytes of `scales`. */
INLINE void add_two_rows(size_t width, bool negative, vshort sums[][2], const float *one,
                         const float *other, uint32_t scales)
{
    UNROLL
    for (size_t v = 0; v < width / LANES; v++) {
        const vuint a = held((vuint)load(one + v * LANES));
        const vuint b = held((vuint)load(other + v * LANES));

        UNROLL
        for (size_t high = 0; high < 2; high++) {
            const vshort terms = weigh_bytes(a, b, scales, high);

            sums[v][high] = negative ? sums[v][high] - terms : sums[v][high] + terms;
        }
    }
}

INLINE void add_rows(size_t width, bool negative, vshort sums[][2], const uint32_t *index,
                     size_t count, gbs_tile words, const uint8_t *scales, gbs_ahead *ahead)
{
    for (const uint32_t *end = index + count - count % 2; index < end; index += 2) {
        add_two_rows(width, negative, sums, row_at(words, index[0]), row_at(words, index[1]),
                     scales != NULL ? scales[index[0]] | scales[index[1]] << 8U : 0x101);
        fetch_lines(ahead, 1);
    }
    if (count % 2 != 0)
        add_two_rows(width, negative, sums, row_at(words, *index), words.data,
                     scales != NULL ? scales[*index] : 1);
}

/* Vector v of a row's bytes widens to four of floats. This is where number k of them starts. */
INLINE size_t column_of(size_t v, size_t k)
{
    return v / BLOCK_VECTORS * GBS_PANEL + k * GBS_BLOCK + v % BLOCK_VECTORS * LANES;
}

INLINE void store_sums(size_t width, float *out, size_t columns, bool add, vshort sums[][2],
                       const float *steps)
{
    UNROLL
    for (size_t v = 0; v < width / LANES; v++) {
        UNROLL
        for (size_t k = 0; k < GBS_WORD_BYTES; k++) {
            const size_t at = column_of(v, k);
            const vuint half = (vuint)sums[v][k / 2];

            if (at < columns)
                store_steps(out + at, add, (vint)zip_shorts(half, half, k % 2) >> 16,
                            load(steps + at));
        }
    }
}

/* Sums are in 16 bits, so a list goes in runs that cannot overflow them. */
INLINE void gather_byte_rows(size_t width, gbs_tile out, bool add, gbs_lists lists, gbs_bytes panel,
                             gbs_ahead *ahead)
{
    const size_t run = gbs_byte_run(panel.largest_scale);

    for (size_t row = 0; row < out.rows && width <= BYTE_WIDTH; row++) {
        const uint32_t *list = lists.index + row * lists.stride;
        const size_t length = lists.length[row];
        const size_t ones = lists.ones != NULL ? lists.ones[row] : length;
        size_t first = 0;

        fetch_on(ahead);
        do {
            const size_t end = at_most(first + run, length);
            const size_t middle = ones < first ? first : at_most(ones, end);
            vshort sums[BYTE_WIDTH / LANES][2] = {0};

            add_rows(width, false, sums, list + first, middle - first, panel.words, panel.scales,
                     ahead);
            if (lists.ones != NULL)
                add_rows(width, true, sums, list + middle, end - middle, panel.words, panel.scales,
                         ahead);
            store_sums(width, out.data + row * out.stride, out.width, add || first > 0, sums,
                       panel.steps);
            first = end;
        } while (first < length);
    }
}

static void gather_bytes(gbs_tile out, bool add, gbs_lists lists, const gbs_bytes *panel,
                         gbs_ahead ahead)
{
    for (size_t done = 0; done < panel->words.width; done += BYTE_WIDTH) {
        const size_t width = at_most(panel->words.width - done, BYTE_WIDTH);
        const size_t column = GBS_WORD_BYTES * done;
        const gbs_tile part = {out.data + column, out.rows, out.width - column, out.stride};
        gbs_bytes these = *panel;

        these.words.data += done;
        these.steps += column;
        if (these.scales != NULL)
            WITH_CONSTANT_WIDTH(width, gather_byte_rows, part, add, lists, these, &ahead);
        else
            WITH_CONSTANT_WIDTH(width, gather_byte_rows, part, add, lists,
                                (gbs_bytes){these.words, NULL, 1, these.steps}, &ahead);
    }
}

/* From a vector of each of four rows, words that hold one column's four bytes. They go to their
 * columns' places, in a row of 64 words. */
INLINE void interleave(float *out, const vuint rows[GBS_WORD_BYTES])
{
    UNROLL
    for (size_t k = 0; k < GBS_WORD_BYTES; k++)
        store(out + k * GBS_BLOCK, (vfloat)zip_shorts(zip_bytes(rows[0], rows[1], k / 2),
                                                      zip_bytes(rows[2], rows[3], k / 2), k % 2));
}

#ifdef HAS_BYTE_PRODUCTS
/* `job` has the interleaved bytes of the units whose bits these are. */
static void multiply_line(product job, const uint64_t *bits, size_t words, const uint8_t *scales,
                          gbs_ahead *ahead)
{
    _Alignas(64) float factors[MULTIPLY_ROWS][BYTE_DEPTH / GBS_WORD_BYTES];
    const size_t rows = job.out.rows;

    job.factor = (gbs_factor){factors[0], BYTE_DEPTH / GBS_WORD_BYTES, 1};
    for (size_t first = 0; first < rows; first += MULTIPLY_ROWS) {
        job.out.rows = at_most(rows - first, MULTIPLY_ROWS);
        for (size_t row = 0; row < job.out.rows; row++, bits += words)
            for (size_t word = 0; word * GBS_BLOCK < job.panel.rows; word++)
                store(factors[row] + word * GBS_BLOCK,
                      bytes_where(bits[word], scales != NULL ? scales + word * GBS_PANEL : NULL));
        multiply_as(BYTES, job, ahead);
        job.out.data += job.out.rows * job.out.stride;
    }
}

static void multiply_bytes(gbs_tile out, bool add, const uint64_t *bits, const gbs_bytes *panel,
                           gbs_ahead ahead)
{
    _Alignas(64) float fours[BYTE_DEPTH / GBS_WORD_BYTES * GBS_PANEL];
    const gbs_tile words = panel->words;

    for (size_t column = 0; column < out.width; column += GBS_PANEL) {
        const size_t width = at_most(out.width - column, GBS_PANEL);

        for (size_t first = 0; first < words.rows; first += BYTE_DEPTH) {
            const size_t depth = at_most(words.rows - first, BYTE_DEPTH) / GBS_WORD_BYTES;
            const float *from = words.data + first * words.stride + column / GBS_WORD_BYTES;

            for (size_t k = 0; k < depth; k++, from += GBS_WORD_BYTES * words.stride)
                interleave(fours + k * GBS_PANEL,
                           (vuint[]){(vuint)load(from), (vuint)load(from + words.stride),
                                     (vuint)load(from + 2 * words.stride),
                                     (vuint)load(from + 3 * words.stride)});
            multiply_line((product){{out.data + column, out.rows, width, out.stride},
                                    add || first > 0,
                                    .panel = {fours, depth, width, GBS_PANEL},
                                    .column_steps = panel->steps + column},
                          bits + first / GBS_PANEL, gbs_words(words.rows),
                          panel->scales != NULL ? panel->scales + first : NULL, &ahead);
        }
    }
}
#endif

/* The bytes of one vector from each block of a row. `spread` gathers the bits that overflow. */
INLINE vuint round_vector(size_t width, const float *from, const vfloat per_step[GBS_WORD_BYTES],
                          vuint *spread)
{
    vuint counts[GBS_WORD_BYTES] = {0};

    UNROLL
    for (size_t k = 0; k < width / GBS_BLOCK; k++) {
        counts[k] =
            rounded(load(from + k * GBS_BLOCK), per_step[k], BYTE_OFFSET) - (vuint)splat(ROUNDER);
        *spread |= counts[k];
    }
    return narrow(counts) ^ 0x80808080U;
}

/* In `fours`, the word of rows 16 k + 4 j on has row 4 j + k: its place in a line of the transpose.
 */
INLINE void round_fours(size_t width, gbs_tile up, float *fours, gbs_tile weights,
                        const float *per_step, vuint *spread)
{
    for (size_t lane = 0; lane < GBS_BLOCK; lane += LANES) {
        vfloat factors[GBS_WORD_BYTES];

        UNROLL
        for (size_t k = 0; k < width / GBS_BLOCK; k++)
            factors[k] = load(per_step + k * GBS_BLOCK + lane);
        for (size_t four = 0; four < weights.rows / GBS_WORD_BYTES; four++) {
            vuint rows[GBS_WORD_BYTES];

            UNROLL
            for (size_t i = 0; i < GBS_WORD_BYTES; i++) {
                const size_t row = four * GBS_WORD_BYTES + i;

                rows[i] = round_vector(width, weights.data + row * weights.stride + lane, factors,
                                       spread);
                store(up.data + row * up.stride + lane, (vfloat)rows[i]);
            }
            interleave(fours + (four % 4 * 4 + four / 4) * GBS_PANEL + lane, rows);
        }
    }
}

static bool round_block(gbs_tile up, gbs_tile down, gbs_tile weights, const float *per_step)
{
    _Alignas(64) float fours[GBS_BLOCK * GBS_PANEL];
    vuint spread = {0};

    if (weights.rows < GBS_PANEL)
        memset(fours, 0, sizeof fours);
    WITH_CONSTANT_WIDTH(weights.width, round_fours, up, fours, weights, per_step, &spread);
    transpose(down, (gbs_tile){fours, GBS_BLOCK, weights.width, GBS_PANEL});

    for (size_t lane = 0; lane < LANES; lane++)
        if (spread[lane] >= 2 * BYTE_OFFSET)
            return false;
    return true;
}

#endif
