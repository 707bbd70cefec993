/* The weighted means of a gradient in six bits each, so that four of them add up within a byte.
 * A line holds 64: byte k of word i is column 16 k + i, plus an offset that keeps it positive. */
#ifndef GBS_KERNELS_BODY_MEANS_H
#define GBS_KERNELS_BODY_MEANS_H

#include "kernels/body/bytes.h"

enum {
    MEAN_OFFSET = GBS_MEAN_STEPS + 1,
    MEAN_RUN = 4,
    MEAN_ENTRIES = 1024 /* whose sum fits in 16 bits */
};

static void round_means(float *words, const float *row, size_t count, float per_step, float offset)
{
    for (size_t first = 0; first < count; first += GBS_PANEL, words += GBS_BLOCK) {
        for (size_t lane = 0; lane < GBS_BLOCK; lane += LANES) {
            vuint word = {0};

            UNROLL
            for (size_t k = 0; k < GBS_WORD_BYTES; k++) {
                const size_t at = first + k * GBS_BLOCK + lane;
                const vfloat steps = fused(at < count ? load(row + at) : splat(0), splat(per_step),
                                           splat(offset + MEAN_OFFSET));

                word |= ((vuint)(steps + ROUNDER) & (2 * MEAN_OFFSET - 1)) << 8 * k;
            }
            store(words + lane, (vfloat)word);
        }
    }
}

typedef uint16_t vushort __attribute__((vector_size(4 * LANES)));

/* Sums of pairs of bytes may wrap, but with the sums of the odd bytes they give back the even. */
typedef struct mean_sums {
    vushort pairs[BYTE_WIDTH / LANES], odds[BYTE_WIDTH / LANES];
} mean_sums;

INLINE void add_run(size_t width, mean_sums *sums, const float *const *terms, size_t count)
{
    UNROLL
    for (size_t v = 0; v < width / LANES; v++) {
        vushort bytes = {0};

        UNROLL
        for (size_t i = 0; i < count; i++)
            bytes += (vushort)load(terms[i] + v * LANES);
        sums->pairs[v] += bytes;
        sums->odds[v] += bytes >> 8;
    }
}

/* The last run is filled up with zeros, which costs less than a branch that cannot be foreseen. */
INLINE void add_means(size_t width, mean_sums *sums, const uint32_t *index, size_t count,
                      gbs_tile words, gbs_ahead *ahead)
{
    static _Alignas(64) const float zeros[GBS_PANEL];
    const uint32_t *const end = index + count - count % MEAN_RUN;
    const float *terms[MEAN_RUN];

    if (count == 0)
        return;
    UNROLL
    for (size_t i = 0; i < MEAN_RUN - 1; i++) {
        const float *const either[] = {zeros,
                                       row_at(words, index[count - 1 - (i < count ? i : 0)])};

        terms[i] = either[i < count % MEAN_RUN];
    }
    add_run(width, sums, terms, MEAN_RUN - 1);

    for (; index < end; index += MEAN_RUN) {
        UNROLL
        for (size_t i = 0; i < MEAN_RUN; i++)
            terms[i] = row_at(words, index[i]);
        add_run(width, sums, terms, MEAN_RUN);
        fetch_lines(ahead, width / GBS_BLOCK);
    }
}

INLINE void store_means(size_t width, float *out, size_t columns, bool add, const mean_sums *sums,
                        size_t count, float step)
{
    UNROLL
    for (size_t v = 0; v < width / LANES; v++) {
        const vushort offsets = (vushort){0} + (uint16_t)(MEAN_OFFSET * count);
        const vuint halves[] = {(vuint)(sums->pairs[v] - (sums->odds[v] << 8) - offsets),
                                (vuint)(sums->odds[v] - offsets)};

        UNROLL
        for (size_t k = 0; k < GBS_WORD_BYTES; k++)
            if (column_of(v, k) < columns)
                store_steps(out + column_of(v, k), add,
                            (vint)(k < 2 ? halves[k] << 16 : halves[k - 2]) >> 16, splat(step));
    }
}

INLINE void gather_mean_rows(size_t width, gbs_tile out, bool add, gbs_lists lists, gbs_tile words,
                             float step, gbs_ahead *ahead)
{
    for (size_t row = 0; row < out.rows && width <= BYTE_WIDTH; row++) {
        size_t first = 0;

        fetch_on(ahead);
        fetch_lines(ahead, width / GBS_BLOCK);
        do {
            const size_t count = at_most(lists.length[row] - first, MEAN_ENTRIES);
            mean_sums sums = {0};

            add_means(width, &sums, lists.index + row * lists.stride + first, count, words, ahead);
            store_means(width, out.data + row * out.stride, out.width, add || first > 0, &sums,
                        count, step);
            first += count;
        } while (first < lists.length[row]);
    }
}

static void gather_means(gbs_tile out, bool add, gbs_lists lists, gbs_tile words, float step,
                         gbs_ahead ahead)
{
    const size_t columns = out.width;

    for (size_t done = 0; done < columns; done += GBS_WORD_BYTES * (size_t)BYTE_WIDTH) {
        out.width = columns - done;
        WITH_CONSTANT_WIDTH(at_most(gbs_words(out.width) * GBS_BLOCK, BYTE_WIDTH), gather_mean_rows,
                            out, add, lists, words, step, &ahead);
        out.data += GBS_WORD_BYTES * (size_t)BYTE_WIDTH;
        words.data += BYTE_WIDTH;
    }
}

#endif
