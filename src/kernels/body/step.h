/* The optimiser's pass: centring, penalties and the step itself, while a block is in cache. */
#ifndef GBS_KERNELS_BODY_STEP_H
#define GBS_KERNELS_BODY_STEP_H

#include "kernels/body/math.h"

/* Added to Adam's mean square, so that it is never zero or subnormal. Its root is the usual 1e-8.
 */
#define LEAST_SQUARE 1e-16F

/* The new value of the parameters at `at`, given their gradient. */
INLINE vfloat stepped(const gbs_stepped *block, const gbs_rule *rule, size_t at, vfloat value,
                      vfloat gradient)
{
    vfloat rate = splat(rule->rate);

    gradient = fused(splat(-rule->l2), value, gradient);

    if (block->second != NULL) {
        const vfloat square = fused(gradient, gradient, splat(LEAST_SQUARE));
        const vfloat second =
            fused(splat(rule->square_memory), load(block->second + at) - square, square);

        store(block->second + at, second);
        rate /= root(second);
    }
    if (block->first != NULL) {
        gradient = fused(splat(rule->momentum), load(block->first + at) - gradient, gradient);
        store(block->first + at, gradient);
    }
    value = fused(rate, gradient, value);

    /* The proximal step of L1, which sets small weights to exactly zero. */
    if (rule->l1 > 0)
        value -= lesser(rate * rule->l1, greater(rate * -rule->l1, value));
    return value;
}

/* Centred, the gradient is that of (v - mu)(h - lambda): a correction of rank two. */
INLINE void step_rows(bool centred, gbs_stepped block, gbs_rule common, gbs_centre rows,
                      gbs_centre columns)
{
    for (size_t row = 0; row < block.values.rows; row++) {
        gbs_rule rule = common;

        if (block.row_rates != NULL)
            rule.rate *= block.row_rates[row];
        for (size_t column = 0; column < block.values.width; column += LANES) {
            const size_t at = row * block.values.stride + column;
            const vfloat before = load(block.values.data + at);
            vfloat gradient = load(block.gradient.data + row * block.gradient.stride + column);

            if (centred) {
                gradient = fused(splat(-rows.gradient[row]), load(columns.mean + column), gradient);
                gradient = fused(splat(-rows.mean[row]), load(columns.gradient + column), gradient);
            }

            const vfloat after = stepped(&block, &rule, at, before, gradient);
            store(block.values.data + at, after);

            if (centred) {
                float *row_shift = rows.shift + row * GBS_BLOCK + column % GBS_BLOCK;
                float *column_shift = columns.shift + column;

                store(row_shift,
                      fused(after - before, load(columns.mean + column), load(row_shift)));
                store(column_shift,
                      fused(after - before, splat(rows.mean[row]), load(column_shift)));
            }
        }
    }
}

static void step(const gbs_stepped *block, const gbs_rule *rule, const gbs_centre sides[2])
{
    const gbs_centre none = {0};

    if (sides != NULL)
        step_rows(true, *block, *rule, sides[0], sides[1]);
    else
        step_rows(false, *block, *rule, none, none);
}

#endif
