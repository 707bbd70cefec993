/* Drawing units: a layer at once, one unit at a time, and the coupling of a jump. */
#ifndef GBS_DEVICE_GPU_KERNELS_DRAWS_H
#define GBS_DEVICE_GPU_KERNELS_DRAWS_H

#include "rows.h"

/* A row's fields. The CPU's vector kernels fuse their multiply and add, and its loops do not. */
typedef struct fields {
    GLOBAL const float *bias;
    GLOBAL const float *input;
    float beta;
    bool fuses;
} fields;

FUNCTION fields fields_of(HEAP, gpu_units units, gpu_rows input, uint32_t row)
{
    const fields its = {params_of(heap, units, row), ROW(float, input, row), units.beta,
                        units.law == GPU_BINARY || units.law == GPU_CATEGORICAL};

    return its;
}

FUNCTION float theta_at(fields its, uint32_t slot)
{
    return its.fuses ? fmaf(its.beta, its.input[slot], its.bias[slot])
                     : its.bias[slot] + its.beta * its.input[slot];
}

FUNCTION float peak_of(fields its, uint32_t first, uint32_t end)
{
    float peak = theta_at(its, first);

    for (uint32_t slot = first + 1; slot < end; slot++)
        peak = greater(peak, theta_at(its, slot));
    return peak;
}

FUNCTION float odds_of(uint32_t law, float theta, float peak)
{
    return law == GPU_WIDE ? exponential(theta - peak) : odds_against(peak - theta);
}

FUNCTION uint32_t draw_slot(HEAP, gpu_units units, fields its, uint32_t unit, float chance)
{
    const uint32_t first = first_slot(heap, units, unit);
    const uint32_t end = first_slot(heap, units, unit + 1);
    const float peak = peak_of(its, first, end);
    uint32_t drawn = first;
    float total = 0;
    float running = 0;

    for (uint32_t slot = first; slot < end; slot++)
        total += odds_of(units.law, theta_at(its, slot), peak);
    for (uint32_t slot = first; slot + 1 < end; slot++) {
        running += odds_of(units.law, theta_at(its, slot), peak);
        drawn += running < total * chance;
    }
    return drawn;
}

/* Eight counters give the words of 64 units, which make up eight whole bytes among 128. */
KERNEL(draw_bits)
{
    const gpu_state state = job.state;
    const uint32_t words = (job.units.count + GPU_PANEL - 1) / GPU_PANEL;
    const uint64_t parts = words + words % 2;
    const uint32_t mask = as_uint(1.0F) | (job.key.shared & 0x7F);

    EACH_TASK (task, state.values.rows * parts) {
        const uint32_t row = (uint32_t)(task / parts);
        const uint32_t part = (uint32_t)(task % parts);
        const uint32_t first = part / 2 * 2 * GPU_PANEL + part % 2 * 8;
        const fields its = fields_of(heap, job.units, state.input, row);
        uint64_t bytes = 0;

        for (uint32_t bit = 0; bit < 8; bit++) {
            const random_words random = philox(job.key, row, part * 8 + bit);

            for (uint32_t byte = 0; byte < 8; byte++) {
                const uint32_t unit = first + byte * GPU_BLOCK + bit;
                const uint32_t word = random.of[byte % 4];
                const uint32_t half_word =
                    byte < 4 ? word >> 9 : (word << 7 | word >> 25) & 0x7FFFFF;
                const float u = as_float(half_word ^ mask) - ALMOST_ONE;

                if (unit < job.units.count && fmaf(u, odds_against(theta_at(its, unit)), u) < 1)
                    bytes |= (uint64_t)1 << (8 * byte + bit);
            }
        }
        for (uint32_t at = first / 8; at < at_most(first / 8 + 16, 8 * words);
             at += 2, bytes >>= 8) {
            const uint8_t before = ROW(uint8_t, state.values, row)[at];
            const uint8_t held = state.clamped.at != 0 ? ROW(uint8_t, state.clamped, row)[at] : 0;

            ROW(uint8_t, state.before, row)[at] = before;
            ROW(uint8_t, state.values, row)[at] = (uint8_t)((bytes & ~held) | (before & held));
        }
    }
}

FUNCTION float draw_unit(HEAP, const gpu_draw_units *job, uint32_t row, uint32_t unit)
{
    const fields its = fields_of(heap, job->units, job->state.input, row);

    if (job->units.law == GPU_GAUSSIAN) {
        const float deviation = exponential(-0.5F * its.bias[job->units.stride + unit]);

        return (theta_at(its, unit) * deviation + normal_at(job->key, row, unit)) * deviation;
    }

    const float chance = uniform_at(job->key, row, unit);

    if (job->units.law == GPU_SPIN)
        return sigmoid(fmaf(2 * its.beta, its.input[unit], 2 * its.bias[unit])) >= chance ? 1.0F
                                                                                          : -1.0F;
    return (float)draw_slot(heap, job->units, its, unit, chance);
}

KERNEL(draw_units)
{
    EACH_TASK (task, (uint64_t)job.state.values.rows * job.units.count) {
        const uint32_t row = (uint32_t)(task / job.units.count);
        const uint32_t unit = (uint32_t)(task % job.units.count);

        ROW(uint32_t, job.state.before, row)[unit] = ROW(uint32_t, job.state.values, row)[unit];
        if (!is_clamped(heap, job.state, row, unit))
            set_value(heap, job.state.values, row, unit, draw_unit(heap, &job, row, unit));
    }
}

/* Slot `on` gains `size`, and slot `off`, if it is another, loses as much. */
typedef struct flip {
    uint32_t on, off;
    float size;
} flip;

FUNCTION flip flip_of(gpu_units units, uint32_t unit, float from, float to)
{
    flip change = {unit, unit, to - from};

    if (is_categorical(units)) {
        change.on = (uint32_t)to;
        change.off = (uint32_t)from;
        change.size = to != from ? 1.0F : 0.0F;
    }
    return change;
}

FUNCTION float draw_site(HEAP, const gpu_draw_units *job, uint32_t row, uint32_t unit, float chance)
{
    fields its = fields_of(heap, job->units, job->state.input, row);

    its.fuses = false;
    if (is_categorical(job->units))
        return (float)draw_slot(heap, job->units, its, unit, chance);

    const float lowest = job->units.law == GPU_SPIN ? -1.0F : 0.0F;
    const float theta = theta_at(its, unit);
    const float peak = greater(lowest * theta, theta);
    const float low = odds_against(peak - lowest * theta);

    return low < (low + odds_against(peak - theta)) * chance ? 1 : lowest;
}

FUNCTION flip visit_site(HEAP, const gpu_draw_sites *job, uint32_t row, uint32_t visit)
{
    const gpu_draw_units *draw = &job->draw;
    const uint32_t unit =
        job->at_random ? (uint32_t)(uniform_at(job->order, row, visit) * (double)draw->units.count)
                       : visit;
    const float before = value_at(heap, draw->state.values, row, unit);
    const float after = is_clamped(heap, draw->state, row, unit)
                            ? before
                            : draw_site(heap, draw, row, unit, uniform_at(draw->key, row, visit));

    set_value(heap, draw->state.values, row, unit, after);
    return flip_of(draw->units, unit, before, after);
}

/* A block takes a chain through a whole sweep: one thread draws, and all pass its flip on. */
KERNEL(draw_sites)
{
    const uint64_t columns = job.draw.units.stride;
    SHARED flip change;

    for (uint64_t row = BLOCK; row < job.draw.state.values.rows; row += BLOCKS) {
        GLOBAL float *lateral = ROW(float, job.draw.state.input, row);

        for (uint32_t visit = 0; visit < job.draw.units.count; visit++) {
            if (LANE == 0)
                change = visit_site(heap, &job, (uint32_t)row, visit);
            BARRIER();

            GLOBAL const float *on = AT(float, job.weights) + change.on * columns;
            GLOBAL const float *off = AT(float, job.weights) + change.off * columns;

            for (uint64_t at = LANE; change.size != 0 && at < columns; at += LANES)
                lateral[at] = fmaf(change.size, on != off ? on[at] - off[at] : on[at], lateral[at]);
            BARRIER();
        }
    }
}

/* The units that a jump has changed take the uniforms of their run in turn (device/cpu/jumps.c). */
KERNEL(keep_suitable)
{
    const gpu_state state = job.draw.state;
    const uint64_t runs = (job.draw.units.count + job.run - 1) / job.run;
    gpu_units origins = job.draw.units;

    origins.choices = job.origins;
    EACH_TASK (task, state.values.rows * runs) {
        const uint32_t row = (uint32_t)(task / runs);
        const uint32_t first = (uint32_t)(task % runs) * job.run;
        GLOBAL const float *to = params_of(heap, job.draw.units, row);
        GLOBAL const float *from = params_of(heap, origins, row);

        for (uint32_t unit = first, turn = first; unit < at_most(first + job.run, origins.count);
             unit++) {
            const float old = value_at(heap, state.before, row, unit);
            const flip back = flip_of(origins, unit, value_at(heap, state.values, row, unit), old);

            if (back.size == 0)
                continue;

            const float lost = back.on != back.off ? to[back.off] - from[back.off] : 0;
            const float log_odds = back.size * (to[back.on] - from[back.on] - lost);

            if (uniform_at(job.draw.key, row, turn++) <= exponential(lesser(log_odds, 0)))
                set_value(heap, state.values, row, unit, old);
        }
    }
}

#endif
