/* Rows of bits: drawing them, listing them and adding them up. */
#ifndef GBS_KERNELS_BODY_BITS_H
#define GBS_KERNELS_BODY_BITS_H

#include "kernels/body/random.h"

INLINE vfloat theta_at(const gbs_fields *fields, size_t row, size_t unit)
{
    const float *input = fields->input.data + row * fields->input.stride;

    return fused(splat(fields->beta), load(input + unit), load(fields->bias + unit));
}

/* A random word serves two units, 64 apart: each takes one half as the leading bits of its uniform.
 * The last seven bits matter once in 65,536 draws, and come from the other half, masked by bits
 * that are drawn for the whole call. So each unit's chance is right, and two units depend on each
 * other only where both need their last bits, once in 2^32. `mask` also holds the exponent of one.
 */
INLINE vfloat uniform_of_half(vuint word, bool second, uint32_t mask)
{
    const vuint fraction = second ? (word << 7 | word >> 25) & 0x7FFFFF : word >> 9;

    return (vfloat)(fraction ^ mask) - (1 - 0x1p-24F);
}

/* u < sigmoid(theta) is u (1 + exp(-theta)) < 1, which needs no division. */
INLINE void draw_two_words(uint64_t *bits, const gbs_fields *fields, const gbs_rng_key *rng,
                           uint32_t mask, size_t row, size_t first, size_t count)
{
    vuint words[PANEL_VECTORS];

    draw_words(words, rng, row, first / 2);
    UNROLL
    for (size_t half = 0; half < 2; half++, first += GBS_PANEL, count -= GBS_PANEL) {
        uint64_t word = 0;

        UNROLL
        for (size_t v = 0; v < PANEL_VECTORS; v++) {
            if (v * LANES < count) {
                const vfloat u = uniform_of_half(words[v], half, mask);
                const vfloat against = odds_against(theta_at(fields, row, first + v * LANES));

                word |= bits_below(fused(u, against, u), splat(1)) << v * LANES;
            }
        }
        bits[first / GBS_PANEL] = word & first_bits(count);
        if (count <= GBS_PANEL)
            break;
    }
}

static void draw_bits(uint64_t *bits, size_t words, const gbs_fields *fields,
                      const gbs_rng_key *rng)
{
    const gbs_fields these = *fields;
    const gbs_rng_key address = *rng;
    const size_t both = 2 * (size_t)GBS_PANEL;
    const size_t rest = these.input.width % both;
    const size_t whole = these.input.width - rest;
    const uint32_t mask = ((vuint)splat(1))[0] | (gbs_rng_shared_word(rng) & 0x7F);

    for (size_t row = 0; row < these.input.rows; row++, bits += words) {
        for (size_t first = 0; first < whole; first += both)
            draw_two_words(bits, &these, &address, mask, row, first, both);
        if (rest > 0)
            draw_two_words(bits, &these, &address, mask, row, whole, rest);
    }
}

static void sigmoid(gbs_tile out, const gbs_fields *fields)
{
    const gbs_fields these = *fields;
    const size_t count = these.input.width;

    for (size_t row = 0; row < these.input.rows; row++) {
        for (size_t unit = 0; unit < count; unit += LANES) {
            const vfloat mean = 1 / (1 + exponential(-theta_at(&these, row, unit)));

            store(out.data + row * out.stride + unit, keep(first_bits(count - unit), mean));
        }
    }
}

static void cut_bits(uint64_t *bits, const float *greys, const float *cuts, size_t count)
{
    for (size_t first = 0; first < count; first += GBS_PANEL) {
        uint64_t word = 0;

        for (size_t at = first; at < count && at < first + GBS_PANEL; at += LANES)
            word |= bits_below(cuts != NULL ? load(cuts + at) : splat(0.5F), load(greys + at))
                    << (at - first);
        bits[first / GBS_PANEL] = word & first_bits(count - first);
    }
}

static size_t list_bits(uint32_t *list, const uint64_t *bits, const uint64_t *except, size_t words,
                        uint32_t first)
{
    size_t length = 0;

    for (size_t word = 0; word < words; word++, first += GBS_PANEL)
        length += list_word(list + length, except != NULL ? bits[word] & ~except[word] : bits[word],
                            first);
    return length;
}

static size_t count_bits(const uint64_t *bits, const uint64_t *before, size_t words)
{
    size_t count = 0;

    for (size_t word = 0; word < words; word++)
        count +=
            (size_t)__builtin_popcountll(before != NULL ? bits[word] ^ before[word] : bits[word]);
    return count;
}

/* Swaps the off-diagonal quarters of ever smaller squares. */
INLINE void transpose_bits(uint64_t words[GBS_PANEL])
{
    uint64_t low_halves = UINT32_MAX;

    UNROLL
    for (size_t half = GBS_PANEL / 2; half > 0; half /= 2) {
        for (size_t square = 0; square < GBS_PANEL; square += 2 * half) {
            for (size_t i = square; i < square + half; i++) {
                const uint64_t differ = (words[i] >> half ^ words[i + half]) & low_halves;

                words[i] ^= differ << half;
                words[i + half] ^= differ;
            }
        }
        low_halves ^= low_halves << half / 2;
    }
}

static void list_columns(gbs_lists lists, uint64_t words[GBS_PANEL], uint32_t first)
{
    if (count_bits(words, NULL, GBS_PANEL) < GBS_PANEL) {
        for (uint32_t row = 0; row < GBS_PANEL; row++) {
            for (uint64_t word = words[row]; word != 0; word &= word - 1) {
                const size_t column = (size_t)__builtin_ctzll(word);

                lists.index[column * lists.stride + lists.length[column]++] = first + row;
            }
        }
        return;
    }
    transpose_bits(words);
    for (size_t column = 0; column < GBS_PANEL; column++)
        lists.length[column] += (uint32_t)list_word(
            lists.index + column * lists.stride + lists.length[column], words[column], first);
}

INLINE uint64_t bits_from(const uint64_t *bits, size_t at)
{
    return bits[at / GBS_PANEL] >> at % GBS_PANEL;
}

static double dot_bits(const uint64_t *bits, const float *vector, size_t count)
{
    vdouble sums = {0};

    for (size_t at = 0; at < count; at += LANES)
        sums += fold(keep(bits_from(bits, at), load(vector + at)));
    return total(sums);
}

static void add_bits(float *sums, float weight, const uint64_t *bits, size_t count)
{
    for (size_t first = 0; first < count; first += GBS_PANEL) {
        const uint64_t word = bits[first / GBS_PANEL];

        if (word == 0)
            continue;
        UNROLL
        for (size_t at = 0; at < GBS_PANEL; at += LANES)
            if (first + at < count)
                store(sums + first + at, load(sums + first + at) + keep(word >> at, splat(weight)));
    }
}

#endif
