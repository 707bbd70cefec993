/* Matrix products, a panel at a time. Both add their terms in the order of the panel's rows, so a
 * row of bits gives the same sums as a list and as floats. */
#ifndef GBS_KERNELS_BODY_PRODUCTS_H
#define GBS_KERNELS_BODY_PRODUCTS_H

#include "kernels/simd/vector.h"

/* Calls `body` with a constant width, so that its sums live in registers. */
#define WITH_CONSTANT_WIDTH(width, body, ...)                                                      \
    do {                                                                                           \
        if ((width) == 64)                                                                         \
            body(64, __VA_ARGS__);                                                                 \
        else if ((width) == 48)                                                                    \
            body(48, __VA_ARGS__);                                                                 \
        else if ((width) == 32)                                                                    \
            body(32, __VA_ARGS__);                                                                 \
        else                                                                                       \
            body(16, __VA_ARGS__);                                                                 \
    } while (0)

/* A line or two with each few terms keeps the fetching in step with the work, and in proportion to
 * it. */
INLINE void fetch_lines(gbs_ahead *ahead, size_t lines)
{
    if (ahead->next < ahead->end) {
        UNROLL
        for (size_t line = 0; line < lines; line++)
            __builtin_prefetch(ahead->next + line * GBS_BLOCK, 0, 2);
        ahead->next += lines * GBS_BLOCK;
    }
}

INLINE void fetch_on(gbs_ahead *ahead)
{
    if (ahead->next >= ahead->end && ahead->then != NULL)
        *ahead = *ahead->then;
}

/* Hiding the sum from the compiler keeps it from indexed loads, which cost Intel's cores double. */
INLINE const float *row_at(gbs_tile panel, uint32_t index)
{
    const float *row = panel.data + index * panel.stride;

    __asm__("" : "+r"(row));
    return row;
}

INLINE void add_terms(size_t width, bool negative, vfloat *sums, const uint32_t *index,
                      const uint32_t *end, gbs_tile panel, gbs_ahead *ahead)
{
    for (; index < end; index++) {
        const float *term = row_at(panel, *index);

        UNROLL
        for (size_t v = 0; v < width / LANES; v++)
            sums[v] =
                negative ? sums[v] - load(term + v * LANES) : sums[v] + load(term + v * LANES);
        fetch_lines(ahead, 1);
    }
}

INLINE void gather_rows(size_t width, gbs_tile out, bool add, gbs_lists lists, gbs_tile panel,
                        gbs_ahead ahead)
{
    const uint32_t *ones = lists.ones != NULL ? lists.ones : lists.length;

    for (size_t row = 0; row < out.rows; row++) {
        float *result = out.data + row * out.stride;
        const uint32_t *list = lists.index + row * lists.stride;
        vfloat sums[GBS_PANEL / LANES];

        UNROLL
        for (size_t v = 0; v < width / LANES; v++)
            sums[v] = add ? load(result + v * LANES) : splat(0);

        fetch_on(&ahead);
        add_terms(width, false, sums, list, list + ones[row], panel, &ahead);
        add_terms(width, true, sums, list + ones[row], list + lists.length[row], panel, &ahead);

        UNROLL
        for (size_t v = 0; v < width / LANES; v++)
            store(result + v * LANES, sums[v]);
    }
}

static void gather(gbs_tile out, bool add, gbs_lists lists, gbs_tile panel, gbs_ahead ahead)
{
    WITH_CONSTANT_WIDTH(out.width, gather_rows, out, add, lists, panel, ahead);
}

/* What a word of a factor holds: one float, two 16-bit terms of a sum, or four bytes. */
typedef enum number_form {
    FLOATS,
    PAIRS,
    BYTES
} number_form;

/* out = factor x panel, or out += that. Integers count in steps, where those are given. */
typedef struct product {
    gbs_tile out;
    bool add;
    gbs_factor factor;
    gbs_tile panel;
    const float *row_steps, *column_steps;
} product;

INLINE vuint multiply_add(number_form form, vuint sum, const float *word, vfloat terms)
{
    uint32_t bits = 0;

    memcpy(&bits, word, sizeof bits);

    const vuint by = (vuint){0} + bits;
#ifdef HAS_BYTE_PRODUCTS
    if (form == BYTES)
        return add_byte_products(sum, by, (vuint)terms);
#endif
    return form == PAIRS ? add_pair_products(sum, by, (vuint)terms)
                         : (vuint)fused((vfloat)by, terms, (vfloat)sum);
}

INLINE void store_steps(float *to, bool add, vint count, vfloat steps)
{
    store(to, fused(__builtin_convertvector(count, vfloat), steps, add ? load(to) : splat(0)));
}

/* One block of the product that fits in registers. */
INLINE void multiply_block(number_form form, size_t width, size_t rows, const product *job,
                           gbs_ahead *ahead)
{
    const gbs_tile out = job->out;
    const gbs_factor factor = job->factor;
    vuint sums[MULTIPLY_ROWS][MULTIPLY_WIDTH / LANES];

    UNROLL
    for (size_t row = 0; row < rows; row++) {
        UNROLL
        for (size_t v = 0; v < width / LANES; v++)
            sums[row][v] =
                (vuint)(form == FLOATS && job->add ? load(out.data + row * out.stride + v * LANES)
                                                   : splat(0));
    }

    for (size_t k = 0; k < job->panel.rows; k++) {
        const float *term = job->panel.data + k * job->panel.stride;

        fetch_lines(ahead, 1);

        UNROLL
        for (size_t row = 0; row < rows; row++) {
            UNROLL
            for (size_t v = 0; v < width / LANES; v++)
                sums[row][v] = multiply_add(
                    form, sums[row][v], factor.data + row * factor.row_step + k * factor.depth_step,
                    load(term + v * LANES));
        }
    }

    UNROLL
    for (size_t row = 0; row < rows; row++) {
        UNROLL
        for (size_t v = 0; v < width / LANES; v++) {
            float *to = out.data + row * out.stride + v * LANES;

            if (form == FLOATS)
                store(to, (vfloat)sums[row][v]);
            else
                store_steps(to, job->add, (vint)sums[row][v],
                            load(job->column_steps + v * LANES) *
                                (form == PAIRS ? job->row_steps[row] : 1));
        }
    }
}

INLINE void multiply_strip(size_t width, number_form form, product job, gbs_ahead *ahead)
{
    while (job.out.rows > 0 && width <= MULTIPLY_WIDTH) {
        size_t rows = MULTIPLY_ROWS;

        fetch_on(ahead);
        if (job.out.rows >= MULTIPLY_ROWS)
            multiply_block(form, width, rows, &job, ahead);
        else if (job.out.rows >= 4 && MULTIPLY_ROWS > 4)
            multiply_block(form, width, rows = 4, &job, ahead);
        else if (job.out.rows >= 2)
            multiply_block(form, width, rows = 2, &job, ahead);
        else
            multiply_block(form, width, rows = 1, &job, ahead);
        job.out.rows -= rows;
        job.out.data += rows * job.out.stride;
        job.factor.data += rows * job.factor.row_step;
        if (form == PAIRS)
            job.row_steps += rows;
    }
}

INLINE void multiply_as(number_form form, product job, gbs_ahead *ahead)
{
    for (size_t done = 0; done < job.out.width; done += MULTIPLY_WIDTH) {
        WITH_CONSTANT_WIDTH(at_most(job.out.width - done, MULTIPLY_WIDTH), multiply_strip, form,
                            job, ahead);
        job.out.data += MULTIPLY_WIDTH;
        job.panel.data += MULTIPLY_WIDTH;
        if (form != FLOATS)
            job.column_steps += MULTIPLY_WIDTH;
    }
}

static void multiply(gbs_tile out, bool add, gbs_factor factor, gbs_tile panel, gbs_ahead ahead)
{
    multiply_as(FLOATS, (product){out, add, factor, panel}, &ahead);
}

INLINE void flip_panel(size_t width, float *out, gbs_tile panel, gbs_flip flip)
{
    const float *on = panel.data + flip.on * width;
    const float *off = panel.data + flip.off * width;

    UNROLL for (size_t at = 0; at < width; at += LANES)
    {
        const vfloat change = flip.on != flip.off ? load(on + at) - load(off + at) : load(on + at);

        store(out + at, fused(splat(flip.size), change, load(out + at)));
    }
}

static void add_flip(float *out, gbs_panels matrix, gbs_flip flip)
{
    for (size_t column = 0; column < matrix.columns; column += GBS_PANEL) {
        const gbs_tile panel = gbs_panel_at(matrix, 0, column);

        WITH_CONSTANT_WIDTH(panel.width, flip_panel, out + column, panel, flip);
    }
}

/* Zipping the first half of the rows with the second, log2(LANES) times, transposes a square. */
INLINE void transpose_square(float *out, size_t out_stride, const float *in, size_t in_stride)
{
    vfloat rows[LANES];

    UNROLL
    for (size_t i = 0; i < LANES; i++)
        rows[i] = load(in + i * in_stride);

    UNROLL
    for (int round = 0; round < __builtin_ctz(LANES); round++) {
        vfloat zipped[LANES];

        UNROLL
        for (size_t i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = zip_low(rows[i], rows[i + LANES / 2]);
            zipped[2 * i + 1] = zip_high(rows[i], rows[i + LANES / 2]);
        }
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            rows[i] = zipped[i];
    }

    UNROLL
    for (size_t i = 0; i < LANES; i++)
        store(out + i * out_stride, rows[i]);
}

static void transpose(gbs_tile out, gbs_tile in)
{
    for (size_t column = 0; column < in.width; column += LANES)
        for (size_t row = 0; row < in.rows; row += LANES)
            transpose_square(out.data + column * out.stride + row, out.stride,
                             in.data + row * in.stride + column, in.stride);
}

#endif
