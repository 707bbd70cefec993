/* Inputs, and dense products. Neighbouring threads take neighbouring columns of one row. */
#ifndef GBS_DEVICE_GPU_KERNELS_PRODUCTS_H
#define GBS_DEVICE_GPU_KERNELS_PRODUCTS_H

#include "rows.h"

#define MAX_STEPS 2896.0F
#define MIN_PEAK 1e-15F

/* The sums of some columns. Whole steps join the floats after each `run` of terms, as the CPU's
 * sixteen bits make them do. */
typedef struct quad_sum {
    float sums[GPU_QUAD], steps[GPU_QUAD];
    int32_t counts[GPU_QUAD];
    uint32_t terms, run;
} quad_sum;

FUNCTION void flush(quad_sum *its)
{
    for (uint32_t i = 0; i < GPU_QUAD; i++) {
        its->sums[i] = fmaf((float)its->counts[i], its->steps[i], its->sums[i]);
        its->counts[i] = 0;
    }
    its->terms = 0;
}

FUNCTION void add_bytes(quad_sum *its, uint32_t bytes, int32_t factor)
{
    for (uint32_t i = 0; i < GPU_QUAD; i++)
        its->counts[i] += factor * (int8_t)(bytes >> 8 * i);
    if (++its->terms == its->run)
        flush(its);
}

FUNCTION void add_floats(quad_sum *its, GLOBAL const float *terms, float factor)
{
    for (uint32_t i = 0; i < GPU_QUAD; i++)
        its->sums[i] = fmaf(factor, terms[i], its->sums[i]);
}

FUNCTION quad_sum start_quad(GLOBAL const float *out, bool adds, uint32_t run, float step)
{
    quad_sum its = {{0}, {step, step, step, step}, {0}, 0, run};

    if (adds)
        add_floats(&its, out, 1);
    return its;
}

FUNCTION void store_quad(GLOBAL float *out, quad_sum its)
{
    flush(&its);
    for (uint32_t i = 0; i < GPU_QUAD; i++)
        out[i] = its.sums[i];
}

FUNCTION void add_slot(HEAP, const gpu_gather_inputs *job, quad_sum *its, uint32_t column,
                       uint32_t slot, int32_t sign)
{
    const uint64_t at = (uint64_t)slot * job->columns + column;

    if (job->bytes == 0)
        add_floats(its, AT(float, job->floats) + at, (float)sign);
    else
        add_bytes(its, *AT(uint32_t, job->bytes + at),
                  job->scales != 0 ? sign * AT(uint8_t, job->scales)[slot] : sign);
}

/* The slots that are on in `these`, and off in `those` if they are given. */
FUNCTION void add_slots(HEAP, const gpu_gather_inputs *job, quad_sum *its, uint32_t row,
                        uint32_t column, gpu_rows these, gpu_rows those, int32_t sign)
{
    const uint32_t words = these.form == GPU_BITS ? (these.count + 31) / 32 : these.count;

    for (uint32_t at = 0; at < words; at++) {
        const uint32_t word = ROW(uint32_t, these, row)[at];
        const uint32_t other = those.at != 0 ? ROW(uint32_t, those, row)[at] : ~word;

        if (these.form == GPU_INDICES && word != other)
            add_slot(heap, job, its, column, word, sign);
        for (uint32_t on = these.form == GPU_BITS ? word & ~other : 0; on != 0; on &= on - 1)
            add_slot(heap, job, its, column, 32 * at + 31 - leading_zeros(on & ~(on - 1)), sign);
    }
}

KERNEL(gather_inputs)
{
    const uint64_t quads = job.columns / GPU_QUAD;

    EACH_TASK (task, job.out.rows * quads) {
        const uint32_t row = (uint32_t)(task / quads);
        const uint32_t column = (uint32_t)(task % quads) * GPU_QUAD;
        GLOBAL float *out = ROW(float, job.out, row) + column;
        quad_sum its = start_quad(out, job.adds, job.run, job.quantum);

        for (uint32_t i = 0; job.steps != 0 && i < GPU_QUAD; i++)
            its.steps[i] = AT(float, job.steps)[column + i];
        add_slots(heap, &job, &its, row, column, job.values, job.before, 1);
        if (job.before.at != 0)
            add_slots(heap, &job, &its, row, column, job.before, job.values, -1);
        store_quad(out, its);
    }
}

FUNCTION float left_at(HEAP, const gpu_multiply *job, uint32_t row, uint32_t term)
{
    return job->is_turned ? value_at(heap, job->left, term, row)
                          : value_at(heap, job->left, row, term);
}

/* Both factors in 13 bits, each with the step that its largest term sets (couplings/rough.h). */
FUNCTION void add_roughly(HEAP, const gpu_multiply *job, quad_sum *its, uint32_t row,
                          uint32_t column, uint32_t first)
{
    const uint32_t end = at_most(first + GPU_PAIR_DEPTH, job->depth);
    float peaks[GPU_QUAD + 1] = {MIN_PEAK, MIN_PEAK, MIN_PEAK, MIN_PEAK, MIN_PEAK};
    float per_step[GPU_QUAD + 1];

    for (uint32_t term = first; term < end; term++) {
        for (uint32_t i = 0; i < GPU_QUAD; i++)
            peaks[i] = greater(fabsf(entry_of(heap, job->right, term, column)[i]), peaks[i]);
        peaks[GPU_QUAD] = greater(fabsf(left_at(heap, job, row, term)), peaks[GPU_QUAD]);
    }
    for (uint32_t i = 0; i <= GPU_QUAD; i++)
        per_step[i] = MAX_STEPS / peaks[i];

    for (uint32_t term = first; term < end; term++) {
        const int32_t left = rounded(left_at(heap, job, row, term), per_step[GPU_QUAD]);

        for (uint32_t i = 0; i < GPU_QUAD; i++)
            its->counts[i] = (int32_t)((uint32_t)its->counts[i] +
                                       (uint32_t)left * (uint32_t)rounded(entry_of(heap, job->right,
                                                                                   term, column)[i],
                                                                          per_step[i]));
    }
    for (uint32_t i = 0; i < GPU_QUAD; i++)
        its->steps[i] = peaks[i] / MAX_STEPS * (peaks[GPU_QUAD] / MAX_STEPS);
    flush(its);
}

KERNEL(multiply)
{
    const uint64_t quads = job.columns / GPU_QUAD;

    EACH_TASK (task, job.rows * quads) {
        const uint32_t row = (uint32_t)(task / quads);
        const uint32_t column = (uint32_t)(task % quads) * GPU_QUAD;
        GLOBAL float *out = entry_of(heap, job.out, row, column);
        quad_sum its = start_quad(out, job.adds, 0, 0);

        for (uint32_t term = 0; term < job.depth; term += job.is_rough ? GPU_PAIR_DEPTH : 1) {
            if (job.is_rough)
                add_roughly(heap, &job, &its, row, column, term);
            else
                add_floats(&its, entry_of(heap, job.right, term, column),
                           left_at(heap, &job, row, term));
        }
        store_quad(out, its);
    }
}

/* Makes the copies that inputs read. A symmetric coupling's weights count above its diagonal. */
KERNEL(spread_weights)
{
    const uint32_t rows = job.weights.panel_rows;
    const uint32_t columns = job.weights.stride;

    EACH_TASK (task, (uint64_t)rows * columns) {
        const uint32_t row = (uint32_t)(task / columns);
        const uint32_t column = (uint32_t)(task % columns);
        const uint64_t turned = (uint64_t)column * rows + row;
        GLOBAL float *weight = entry_of(heap, job.weights, row, column);

        if (job.within.count > 0 &&
            unit_of_slot(heap, job.within, row) == unit_of_slot(heap, job.within, column))
            *weight = 0;
        else if (job.within.count > 0 && row > column)
            *weight = *entry_of(heap, job.weights, column, row);

        AT(float, job.floats[0])[task] = *weight;
        if (job.within.count == 0)
            AT(float, job.floats[1])[turned] = *weight;
        if (job.per_step == 0)
            continue;

        const int32_t steps = rounded(*weight, AT(float, job.per_step)[column]);

        AT(int8_t, job.bytes[0])[task] = AT(int8_t, job.bytes[1])[turned] = (int8_t)steps;
        if (steps != (int8_t)steps)
            *AT(uint32_t, job.overflow) = 1;
    }
}

#endif
