/* Values, parameters and weights in the heap, and moving rows. */
#ifndef GBS_DEVICE_GPU_KERNELS_ROWS_H
#define GBS_DEVICE_GPU_KERNELS_ROWS_H

#include "numbers.h"

#define ROW(type, rows, row) AT(type, (rows).at + (row) * (rows).stride)

FUNCTION bool bit_at(HEAP, gpu_rows rows, uint32_t row, uint32_t at)
{
    return (ROW(uint8_t, rows, row)[at / 8] >> at % 8 & 1) != 0;
}

FUNCTION bool is_clamped(HEAP, gpu_state state, uint32_t row, uint32_t unit)
{
    return state.clamped.at != 0 && bit_at(heap, state.clamped, row, unit);
}

/* A unit's bit, its number, or the slot of it that is on. */
FUNCTION float value_at(HEAP, gpu_rows rows, uint32_t row, uint32_t unit)
{
    if (rows.form == GPU_BITS)
        return bit_at(heap, rows, row, unit) ? 1.0F : 0.0F;
    return rows.form == GPU_REALS ? ROW(float, rows, row)[unit]
                                  : (float)ROW(uint32_t, rows, row)[unit];
}

/* A byte of bits must be one thread's alone. */
FUNCTION void set_value(HEAP, gpu_rows rows, uint32_t row, uint32_t unit, float value)
{
    if (rows.form == GPU_REALS)
        ROW(float, rows, row)[unit] = value;
    else if (rows.form == GPU_INDICES)
        ROW(uint32_t, rows, row)[unit] = (uint32_t)value;
    else if (value != value_at(heap, rows, row, unit))
        ROW(uint8_t, rows, row)[unit / 8] ^= (uint8_t)(1U << unit % 8);
}

FUNCTION bool is_categorical(gpu_units units)
{
    return units.law == GPU_CATEGORICAL || units.law == GPU_WIDE;
}

FUNCTION uint32_t first_slot(HEAP, gpu_units units, uint32_t unit)
{
    return is_categorical(units) ? AT(uint32_t, units.first_slot)[unit] : unit;
}

/* A slot of padding has a unit past the last. */
FUNCTION uint32_t unit_of_slot(HEAP, gpu_units units, uint32_t slot)
{
    uint32_t low = 0;

    if (!is_categorical(units) || slot >= units.width)
        return slot;
    for (uint32_t left = units.count; left > 1; left -= left / 2)
        low += first_slot(heap, units, low + left / 2) <= slot ? left / 2 : 0;
    return low;
}

FUNCTION float slot_value(HEAP, gpu_rows rows, uint32_t row, uint32_t unit, uint32_t slot)
{
    if (unit >= rows.count)
        return 0;
    if (rows.form == GPU_INDICES)
        return ROW(uint32_t, rows, row)[unit] == slot ? 1.0F : 0.0F;
    return value_at(heap, rows, row, unit);
}

FUNCTION GLOBAL float *params_of(HEAP, gpu_units units, uint32_t row)
{
    const uint64_t set = units.choices != 0 ? AT(uint8_t, units.choices)[row] : 0;

    return AT(float, units.params) + set * units.set_size;
}

FUNCTION uint64_t place_in(gpu_matrix matrix, uint32_t row, uint32_t column)
{
    const uint32_t panel = column - column % GPU_PANEL;

    if (matrix.panel_rows == 0)
        return (uint64_t)row * matrix.stride + column;
    return (uint64_t)panel * matrix.panel_rows +
           (uint64_t)row * at_most(matrix.stride - panel, GPU_PANEL) + column % GPU_PANEL;
}

FUNCTION GLOBAL float *entry_of(HEAP, gpu_matrix matrix, uint32_t row, uint32_t column)
{
    return AT(float, matrix.at) + place_in(matrix, row, column);
}

KERNEL(move_rows)
{
    const uint64_t words = job.from.stride / sizeof(uint32_t);

    EACH_TASK (task, job.rows * words) {
        const uint32_t row = (uint32_t)(task / words);
        const uint32_t to_row = job.to_numbers != 0 ? AT(uint32_t, job.to_numbers)[row] : row;
        const uint32_t from_row = job.from_numbers != 0 ? AT(uint32_t, job.from_numbers)[row] : row;
        GLOBAL uint32_t *to = ROW(uint32_t, job.to, to_row) + task % words;
        GLOBAL uint32_t *from = ROW(uint32_t, job.from, from_row) + task % words;

        if (job.chosen != 0 && AT(uint8_t, job.chosen)[row] == 0)
            continue;

        const uint32_t word = *from;

        if (job.swaps)
            *from = *to;
        *to = word;
    }
}

#endif
