/* Bits, indices and reals: the only file that needs to tell the three apart at each turn. */
#include "units/values.h"

#include <string.h>

gbs_values gbs_values_alloc(gbs_arena *arena, gbs_form form, size_t rows, size_t count)
{
    /* An odd number of cache lines, or a column would crowd into a few of the cache's sets. */
    const size_t lines = gbs_div_ceil(count, GBS_BLOCK) | 1;
    const size_t stride =
        form == GBS_BITS ? gbs_words(count) * sizeof(uint64_t) : lines * GBS_BLOCK * sizeof(float);

    return (gbs_values){form, rows, count, stride, gbs_arena_alloc(arena, rows, stride)};
}

void gbs_values_copy(gbs_values to, gbs_values from)
{
    memcpy(to.data, from.data, from.rows * from.stride);
}

void gbs_values_copy_where(gbs_values to, gbs_values from, gbs_values chosen)
{
    const size_t size = sizeof(float); /* of an index too */

    for (size_t row = 0; row < from.rows; row++) {
        for (size_t word = 0; word < gbs_words(chosen.count); word++) {
            uint64_t units = gbs_bits_of(chosen, row)[word];

            if (from.form == GBS_BITS) {
                uint64_t *bits = gbs_bits_of(to, row) + word;

                *bits = (*bits & ~units) | (gbs_bits_of(from, row)[word] & units);
                continue;
            }
            for (; units != 0; units &= units - 1) {
                const size_t at =
                    row * from.stride + (word * GBS_PANEL + __builtin_ctzll(units)) * size;

                memcpy(to.data + at, from.data + at, size);
            }
        }
    }
}

void gbs_values_swap(gbs_values left, gbs_values right, size_t row)
{
    char *restrict these = left.data + row * left.stride;
    char *restrict those = right.data + row * right.stride;

    for (size_t at = 0; at < left.stride; at++) {
        const char byte = these[at];

        these[at] = those[at];
        those[at] = byte;
    }
}

void gbs_values_add_up(float *sums, gbs_values values, const float *weights)
{
    const gbs_kernels *cpu = gbs_cpu();

    for (size_t row = 0; row < values.rows; row++) {
        const float weight = weights != NULL ? weights[row] : 1;

        if (values.form == GBS_BITS)
            cpu->add_bits(sums, weight, gbs_bits_of(values, row), values.count);
        else if (values.form == GBS_REALS)
            cpu->add_row(sums, weight, gbs_reals_of(values, row), values.count);
        else
            for (size_t unit = 0; unit < values.count; unit++)
                sums[gbs_indices_of(values, row)[unit]] += weight;
    }
}

void gbs_multiply(gbs_tile out, gbs_factor left, gbs_tile right)
{
    const size_t width = gbs_padded(out.width);

    for (size_t column = 0; column < width; column += GBS_PANEL) {
        out.width = right.width = gbs_min(GBS_PANEL, width - column);
        gbs_cpu()->multiply(out, false, left, right, (gbs_ahead){0});
        out.data += GBS_PANEL;
        right.data += GBS_PANEL;
    }
}

void gbs_values_as_reals(gbs_values reals, gbs_values values)
{
    memset(reals.data, 0, values.rows * reals.stride);
    for (gbs_range row = {0, 1}; row.first < values.rows; row.first++)
        gbs_values_add_up(gbs_reals_of(reals, row.first), gbs_values_slice(values, row), NULL);
}

double gbs_values_dot(gbs_values values, size_t row, const float *vector)
{
    if (values.form == GBS_BITS)
        return gbs_cpu()->dot_bits(gbs_bits_of(values, row), vector, values.count);
    if (values.form == GBS_REALS)
        return gbs_cpu()->dot(gbs_reals_of(values, row), vector, values.count);

    double sum = 0;
    for (size_t unit = 0; unit < values.count; unit++)
        sum += vector[gbs_indices_of(values, row)[unit]];
    return sum;
}

gbs_lists gbs_lists_alloc(gbs_arena *arena, gbs_values values)
{
    if (values.form == GBS_REALS)
        return (gbs_lists){0};

    /* A unit that changes its category makes two entries. */
    const size_t most = values.form == GBS_INDICES ? 2 * values.count : values.count;
    const size_t stride = ((gbs_div_ceil(most, GBS_BLOCK) + 1) | 1) * GBS_BLOCK;
    gbs_lists lists = {.stride = stride};

    lists.index = gbs_arena_alloc(arena, values.rows, stride * sizeof *lists.index);
    lists.ones = gbs_arena_alloc(arena, values.rows, sizeof *lists.ones);
    lists.length = gbs_arena_alloc(arena, values.rows, sizeof *lists.length);
    return lists;
}

gbs_lists gbs_lists_from(gbs_lists lists, size_t first_row)
{
    if (lists.index != NULL) {
        lists.index += first_row * lists.stride;
        lists.ones += first_row;
        lists.length += first_row;
    }
    return lists;
}

gbs_lists gbs_list_active(gbs_lists lists, gbs_values values)
{
    const gbs_kernels *cpu = gbs_cpu();

    lists.ones = NULL;
    if (values.form == GBS_INDICES) {
        lists.index = gbs_indices_of(values, 0);
        lists.stride = values.stride / sizeof *lists.index;
    }
    for (size_t row = 0; row < values.rows; row++)
        lists.length[row] =
            values.form == GBS_INDICES
                ? values.count
                : cpu->list_bits(lists.index + row * lists.stride, gbs_bits_of(values, row), NULL,
                                 gbs_words(values.count), 0);
    return lists;
}

/* Lists one row's slots that are on in `these` and off in `those`. */
static size_t list_only_in(uint32_t *list, gbs_values these, gbs_values those, size_t row)
{
    if (these.form == GBS_BITS)
        return gbs_cpu()->list_bits(list, gbs_bits_of(these, row), gbs_bits_of(those, row),
                                    gbs_words(these.count), 0);

    size_t length = 0;
    for (size_t unit = 0; unit < these.count; unit++) {
        list[length] = gbs_indices_of(these, row)[unit];
        length += list[length] != gbs_indices_of(those, row)[unit];
    }
    return length;
}

gbs_lists gbs_list_changes(gbs_lists lists, gbs_values values, gbs_values before)
{
    for (size_t row = 0; row < values.rows; row++) {
        uint32_t *list = lists.index + row * lists.stride;

        lists.ones[row] = list_only_in(list, values, before, row);
        lists.length[row] =
            lists.ones[row] + list_only_in(list + lists.ones[row], before, values, row);
    }
    return lists;
}
