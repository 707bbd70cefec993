/* The gradient, and the step of the weights. */
#ifndef GBS_DEVICE_GPU_KERNELS_UPDATES_H
#define GBS_DEVICE_GPU_KERNELS_UPDATES_H

#include "draws.h"
#include "products.h"

enum {
    MEAN_OFFSET = 32,
    MEAN_ENTRIES = 1024
};

#define MIN_SQUARE 1e-16F
#define FLUSH 1e-20F

KERNEL(weigh_rows)
{
    const gpu_statistics of = job.of;

    EACH_TASK (task, (uint64_t)job.source.rows * of.columns) {
        const uint32_t row = (uint32_t)(task / of.columns);
        const uint32_t slot = (uint32_t)(task % of.columns);
        const uint64_t at = (uint64_t)job.first * of.columns + task;
        const uint32_t turn = (job.dither + job.first + row) * 0x9E3779B9U;
        const float offset = ((float)(turn >> 18) + 0.5F) * 0x1p-14F - 0.5F;
        float mean = 0;

        if (!job.takes_means)
            mean = slot_value(heap, job.source, row, unit_of_slot(heap, of.units, slot), slot);
        else if (slot < of.units.count)
            mean = sigmoid(theta_at(fields_of(heap, of.units, job.source, row), slot));
        AT(float, of.weighted)[at] = mean *= AT(float, of.weights)[job.first + row];

        if (of.rounded != 0) {
            const uint32_t steps = as_uint(fmaf(mean, 1 / of.step, offset + MEAN_OFFSET) + ROUNDER);
            GLOBAL int8_t *rounded = AT(int8_t, of.rounded);

            rounded[at] = (int8_t)((int32_t)(steps % (2 * MEAN_OFFSET)) - MEAN_OFFSET);
        }
    }
}

/* Adds a phase's rows to one slot's sum: its weighted means if it has them, and else its values. */
FUNCTION float add_phase(HEAP, const gpu_statistics *of, uint32_t phase, uint32_t slot, float sum)
{
    const gpu_rows values = of->phases[phase];
    const uint64_t first = phase > 0 ? of->phases[0].rows : 0;
    const uint32_t unit = unit_of_slot(heap, of->units, slot);
    int32_t steps = 0;

    for (uint32_t row = 0; row < values.rows; row++) {
        const uint64_t at = (first + row) * of->columns + slot;

        if (of->weighted == 0) {
            sum = fmaf(AT(float, of->weights)[first + row],
                       slot_value(heap, values, row, unit, slot), sum);
        } else if (of->rounded == 0) {
            sum += AT(float, of->weighted)[at];
        } else {
            steps += AT(int8_t, of->rounded)[at];
            if (row % GPU_PANEL == GPU_PANEL - 1 || row + 1 == values.rows) {
                sum = fmaf((float)steps, of->step, sum);
                steps = 0;
            }
        }
    }
    return sum;
}

FUNCTION float precision_gradient(HEAP, const gpu_statistics *of, uint32_t unit)
{
    const float precision = exponential(AT(float, of->units.params)[of->units.stride + unit]);
    GLOBAL const float *weight = AT(float, of->weights);
    float gradient = 0;

    for (uint32_t phase = 0; phase < GPU_PHASES; phase++) {
        float squares = 0;

        for (uint32_t row = 0; row < of->phases[phase].rows; row++, weight++) {
            const float x = ROW(float, of->phases[phase], row)[unit];

            squares += *weight * x * x;
        }
        gradient -= 0.5F * precision * squares;
    }
    return gradient;
}

KERNEL(add_up_rows)
{
    const gpu_units units = job.of.units;

    EACH_TASK (task, units.stride) {
        const uint32_t slot = (uint32_t)task;
        const float positive = add_phase(heap, &job.of, 0, slot, 0);
        GLOBAL float *sums = AT(float, job.sums);

        AT(float, job.positive_sums)[slot] = positive;
        sums[slot] = add_phase(heap, &job.of, 1, slot, positive);
        if (units.law == GPU_GAUSSIAN)
            sums[units.stride + slot] =
                slot < units.count ? precision_gradient(heap, &job.of, slot) : 0;
    }
}

/* Phases of reals are left to `multiply`. */
KERNEL(gather_gradient)
{
    const gpu_statistics of = job.of;
    const uint64_t quads = of.columns / GPU_QUAD;

    EACH_TASK (task, of.units.stride * quads) {
        const uint32_t slot = (uint32_t)(task / quads);
        const uint32_t column = (uint32_t)(task % quads) * GPU_QUAD;
        const uint32_t unit = unit_of_slot(heap, of.units, slot);
        GLOBAL float *out = entry_of(heap, job.out, slot, column);
        quad_sum its = start_quad(out, false, MEAN_ENTRIES, of.step);

        for (uint32_t phase = 0; phase < GPU_PHASES; phase++) {
            const gpu_rows values = of.phases[phase];
            const uint64_t first = phase > 0 ? of.phases[0].rows : 0;

            for (uint32_t row = 0; values.form != GPU_REALS && row < values.rows; row++) {
                const uint64_t at = (first + row) * of.columns + column;

                if (slot_value(heap, values, row, unit, slot) == 0)
                    continue;
                if (of.rounded != 0)
                    add_bytes(&its, *AT(uint32_t, of.rounded + at), 1);
                else
                    add_floats(&its, AT(float, of.weighted) + at, 1);
            }
        }
        store_quad(out, its);
    }
}

FUNCTION float stepped(HEAP, const gpu_step_weights *job, uint64_t at, float size, float gradient)
{
    float value = AT(float, job->weights.at)[at];
    float rate = job->rate * size;

    gradient = fmaf(-(job->l2 / (size * size)), value, gradient);
    if (job->second != 0) {
        GLOBAL float *second = AT(float, job->second) + at;
        const float square = fmaf(gradient, gradient, MIN_SQUARE);

        *second = fmaf(job->square_memory, *second - square, square);
        rate *= inverse_root(*second);
    }
    if (job->first != 0) {
        GLOBAL float *first = AT(float, job->first) + at;

        gradient = fmaf(job->momentum, *first - gradient, gradient);
        *first = gradient + FLUSH - FLUSH;
    }
    value = fmaf(rate, gradient, value);
    return job->l1 > 0 ? value - lesser(rate * job->l1, greater(rate * -job->l1, value)) : value;
}

/* A symmetric coupling steps its blocks from the diagonal on. */
KERNEL(step_weights)
{
    const uint32_t columns = job.weights.stride;

    EACH_TASK (task, (uint64_t)job.lower.width * columns) {
        const uint32_t row = (uint32_t)(task / columns);
        const uint32_t column = (uint32_t)(task % columns);
        const uint64_t at = place_in(job.weights, row, column);

        if (job.is_within && column < row - row % GPU_PANEL)
            continue;

        float gradient = AT(float, job.gradient)[at];

        if (job.centres[0] != 0) {
            gradient = fmaf(-AT(float, job.bias_gradients[0])[row],
                            AT(float, job.centres[1])[column], gradient);
            gradient = fmaf(-AT(float, job.centres[0])[row],
                            AT(float, job.bias_gradients[1])[column], gradient);
        }

        const float after =
            stepped(heap, &job, at, job.sizes != 0 ? AT(float, job.sizes)[row] : 1, gradient);

        AT(float, job.gradient)[at] = after - AT(float, job.weights.at)[at];
        AT(float, job.weights.at)[at] = after;
    }
}

FUNCTION bool is_loop(HEAP, const gpu_find_shifts *job, uint32_t row, uint32_t column)
{
    return job->is_within &&
           unit_of_slot(heap, job->lower, row) == unit_of_slot(heap, job->lower, column);
}

FUNCTION float row_shift(HEAP, const gpu_find_shifts *job, uint32_t row, uint32_t first,
                         uint32_t end)
{
    GLOBAL const float *means = AT(float, job->centres[1]);
    float shift = 0;

    for (uint32_t lane = 0; lane < GPU_BLOCK; lane++) {
        float sum = 0;

        for (uint32_t panel = first; panel < end; panel += GPU_PANEL) {
            const uint32_t last = at_most(panel + GPU_PANEL, end);
            float part = 0;

            for (uint32_t column = panel + lane; column < last; column += GPU_BLOCK)
                part = fmaf(AT(float, job->gradient)[place_in(job->weights, row, column)],
                            means[column], part);
            sum += part;
            for (uint32_t column = panel; lane == 0 && column < last; column++)
                if (is_loop(heap, job, row, column))
                    sum -= *entry_of(heap, job->weights, row, column) * means[column];
        }
        shift += sum;
    }
    return shift;
}

FUNCTION float column_shift(HEAP, const gpu_find_shifts *job, uint32_t column, uint32_t first)
{
    GLOBAL const float *means = AT(float, job->centres[0]);
    const uint32_t end = at_most(first + GPU_PANEL, job->lower.width);
    float shift = 0;

    for (uint32_t row = first; row < end; row++)
        shift =
            fmaf(AT(float, job->gradient)[place_in(job->weights, row, column)], means[row], shift);
    for (uint32_t row = first; row < end; row++)
        if (is_loop(heap, job, row, column))
            shift -= *entry_of(heap, job->weights, row, column) * means[row];
    return shift;
}

FUNCTION uint32_t tiles_from(const gpu_find_shifts *job, uint32_t column)
{
    return (job->weights.stride - column + GPU_TILE_COLUMNS - 1) / GPU_TILE_COLUMNS;
}

/* What centring takes from the biases, in the tiles of couplings/dense_steps.c. */
KERNEL(find_shifts)
{
    EACH_TASK (task, (uint64_t)job.tiles * GPU_TILE_SHIFTS) {
        const uint32_t place = (uint32_t)(task % GPU_TILE_SHIFTS);
        uint64_t tile = task / GPU_TILE_SHIFTS;
        uint32_t row = job.is_within ? 0 : (uint32_t)(tile / tiles_from(&job, 0)) * GPU_PANEL;
        float shift = 0;

        if (!job.is_within)
            tile %= tiles_from(&job, 0);
        for (; job.is_within && tile >= tiles_from(&job, row); row += GPU_PANEL)
            tile -= tiles_from(&job, row);

        const uint32_t first = (job.is_within ? row : 0) + (uint32_t)tile * GPU_TILE_COLUMNS;
        const uint32_t end = at_most(first + GPU_TILE_COLUMNS, job.weights.stride);
        const uint32_t column = first + place - GPU_PANEL;

        if (place < GPU_PANEL && row + place < job.lower.width)
            shift = row_shift(heap, &job, row + place, first, end);
        else if (place >= GPU_PANEL && column < end && !(job.is_within && column < row + GPU_PANEL))
            shift = column_shift(heap, &job, column, row);
        AT(float, job.shifts)[task] = shift;
    }
}

#endif
