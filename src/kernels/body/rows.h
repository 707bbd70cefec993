/* Sums and maps over rows of numbers. */
#ifndef GBS_KERNELS_BODY_ROWS_H
#define GBS_KERNELS_BODY_ROWS_H

#include <math.h>

#include "kernels/body/bits.h"
#include "kernels/body/products.h"

enum {
    SOFTPLUS_RUN = 960 /* units whose factors, each at most 2, fit a double */
};

/* softplus(t) = max(t, 0) + log(1 + e) with e = exp(-|t|). A run of units shares one logarithm, of
 * the product of their 1 + e. We keep that product less one, so that a tiny e is not lost. */
INLINE double softplus_run(const gbs_fields *fields, size_t row, size_t first, size_t end)
{
    vdouble linear = {0};
    vfloat excess[BLOCK_VECTORS] = {0};

    for (size_t block = first; block < end; block += GBS_BLOCK) {
        UNROLL
        for (size_t v = 0; v < BLOCK_VECTORS; v++) {
            const vfloat theta = theta_at(fields, row, block + v * LANES);
            const vfloat e =
                keep(first_bits(end - block) >> v * LANES, exponential(minus_magnitude(theta)));

            linear += fold(greater(splat(0), theta));
            excess[v] = fused(excess[v], e, excess[v] + e);
        }
    }

    double lanes[GBS_BLOCK];
    for (size_t lane = 0; lane < GBS_BLOCK; lane++)
        lanes[lane] = excess[lane / LANES][lane % LANES];
    UNROLL
    for (size_t half = GBS_BLOCK / 2; half > 0; half /= 2)
        for (size_t lane = 0; lane < half; lane++)
            lanes[lane] += lanes[lane + half] + lanes[lane] * lanes[lane + half];
    return total(linear) + log1p(lanes[0]);
}

static void add_softplus(double *sums, const gbs_fields *fields)
{
    const gbs_fields these = *fields;
    const size_t count = these.input.width;

    for (size_t row = 0; row < these.input.rows; row++)
        for (size_t first = 0; first < count; first += SOFTPLUS_RUN)
            sums[row] += softplus_run(&these, row, first,
                                      count - first < SOFTPLUS_RUN ? count : first + SOFTPLUS_RUN);
}

static void exponentials(float *x, size_t count)
{
    for (size_t at = 0; at < count; at += LANES)
        store(x + at, keep(first_bits(count - at), exponential(load(x + at))));
}

INLINE vfloat peak_of(const float *theta, size_t levels)
{
    vfloat peak = load(theta);

    for (size_t level = 1; level < levels; level++)
        peak = greater(peak, load(theta + level * GBS_BLOCK));
    return peak;
}

/* The level is the number of running sums that lie below the draw. */
static void draw_levels(float drawn[GBS_BLOCK], float *theta, size_t levels,
                        const float uniforms[GBS_BLOCK])
{
    for (size_t lane = 0; lane < GBS_BLOCK; lane += LANES) {
        float *const end = theta + levels * GBS_BLOCK;
        const vfloat peak = peak_of(theta + lane, levels);
        vfloat sum = {0};
        vint below = {0};

        for (float *level = theta + lane; level < end; level += GBS_BLOCK) {
            sum += odds_against(peak - load(level));
            store(level, sum);
        }
        sum *= load(uniforms + lane);
        for (const float *level = theta + lane; level < end - GBS_BLOCK; level += GBS_BLOCK)
            below -= load(level) < sum;
        store(drawn + lane, __builtin_convertvector(below, vfloat));
    }
}

static void add_log_totals(double sums[GBS_BLOCK], const float *theta, size_t levels)
{
    for (size_t lane = 0; lane < GBS_BLOCK; lane += LANES) {
        const vfloat peak = peak_of(theta + lane, levels);
        vfloat total = {0};

        for (size_t level = 0; level < levels; level++)
            total += exponential(load(theta + lane + level * GBS_BLOCK) - peak);
        total = logarithm(total);
        for (size_t i = 0; i < LANES; i++)
            sums[lane + i] += (double)peak[i] + total[i];
    }
}

static void drop(float *row, const float *uniforms, float prob, size_t count)
{
    const float gain = 1 / (1 - prob);

    for (size_t at = 0; at < count; at += LANES)
        store(row + at, keep(bits_below(splat(prob), load(uniforms + at)), gain * load(row + at)));
}

static double dot(const float *row, const float *vector, size_t count)
{
    vdouble sums = {0};

    for (size_t at = 0; at < count; at += LANES)
        sums += fold(load(row + at) * load(vector + at));
    return total(sums);
}

static double sum(const float *row, size_t count)
{
    vdouble sums = {0};

    for (size_t at = 0; at < count; at += LANES)
        sums += fold(load(row + at));
    return total(sums);
}

/* Each product is first summed to one block, and a square of those is then summed by columns, so
 * that every instruction set adds in the same order. */
static void dot_rows(float *out, gbs_tile table, const uint32_t *indices, size_t count,
                     const float *vector)
{
    _Alignas(64) float parts[GBS_BLOCK * GBS_BLOCK] = {0};
    _Alignas(64) float turned[GBS_BLOCK * GBS_BLOCK];

    for (size_t first = 0; first < count; first += GBS_BLOCK) {
        for (size_t i = 0; i < GBS_BLOCK && first + i < count; i++) {
            const float *row = table.data + indices[first + i] * table.stride;
            const float *later =
                table.data + indices[at_most(first + i + GBS_BLOCK, count - 1)] * table.stride;

            for (size_t at = 0; at < table.width; at += GBS_BLOCK)
                __builtin_prefetch(later + at, 0, 2);

            UNROLL for (size_t lane = 0; lane < GBS_BLOCK; lane += LANES)
            {
                vfloat sum = {0};

                for (size_t at = lane; at < table.width; at += GBS_BLOCK)
                    sum = fused(load(row + at), load(vector + at), sum);
                store(parts + i * GBS_BLOCK + lane, sum);
            }
        }
        transpose((gbs_tile){turned, GBS_BLOCK, GBS_BLOCK, GBS_BLOCK},
                  (gbs_tile){parts, GBS_BLOCK, GBS_BLOCK, GBS_BLOCK});
        UNROLL for (size_t lane = 0; lane < GBS_BLOCK; lane += LANES)
        {
            vfloat sum = {0};

            UNROLL for (size_t i = 0; i < GBS_BLOCK; i++) sum +=
                load(turned + i * GBS_BLOCK + lane);
            store(out + first + lane, sum);
        }
    }
}

static void add_row(float *sums, float weight, const float *row, size_t count)
{
    for (size_t at = 0; at < count; at += LANES)
        store(sums + at, fused(splat(weight), load(row + at), load(sums + at)));
}

static bool all_within(const float *numbers, size_t count, float limit)
{
    vint within = (vint){0} - 1;

    for (size_t at = 0; at < count; at += LANES)
        within &= minus_magnitude(load(numbers + at)) >= -limit;
    for (size_t lane = 0; lane < LANES; lane++)
        if (within[lane] == 0)
            return false;
    return true;
}

static float distance(const float *left, const float *right, size_t count)
{
    vfloat least = {0};
    float largest = 0;

    for (size_t at = 0; at < count; at += LANES)
        least = lesser(least, minus_magnitude(load(left + at) - load(right + at)));
    for (size_t lane = 0; lane < LANES; lane++)
        largest = -least[lane] > largest ? -least[lane] : largest;
    return largest;
}

static void scale_row(float *row, float factor, size_t count)
{
    for (size_t at = 0; at < count; at += LANES)
        store(row + at, factor * load(row + at));
}

static void multiply_row(float *row, float factor, const float *other, size_t count)
{
    for (size_t at = 0; at < count; at += LANES)
        store(row + at, factor * load(other + at) * load(row + at));
}

/* The compiler vectorises these two. */
static void add_moments(double *restrict moments, double weight, const float *restrict cells,
                        size_t count)
{
    for (size_t at = 0; at < count; at++) {
        const double share = isnan(cells[at]) ? 0 : weight;
        const double x = isnan(cells[at]) ? 0 : cells[at];

        moments[at] += share;
        moments[count + at] += share * x;
        moments[2 * count + at] += share * x * x;
    }
}

static size_t count_equal(const uint8_t *left, const uint8_t *right, size_t count)
{
    size_t equal = 0;

    for (size_t first = 0; first < count; first += GBS_PANEL) {
        uint8_t in_panel = 0;

        for (size_t at = first; at < first + GBS_PANEL; at++)
            in_panel += left[at] == right[at];
        equal += in_panel;
    }
    return equal;
}

#endif
