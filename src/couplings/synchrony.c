/* A unit's input is the step in the weight that it makes by turning on, given the others. */
#include "couplings/synchrony.h"

#include "base/text.h"

static gbs_status shape(gbs_coupling *coupling, gbs_arena *arena, const void *layout)
{
    (void)arena, (void)layout;
    coupling->count = coupling->ends->count + 1;
    coupling->size = gbs_padded(coupling->count);
    coupling->cost = (double)coupling->count;
    return GBS_OK;
}

static bool is_on(gbs_values values, size_t row, size_t unit)
{
    return values.form == GBS_BITS ? gbs_bit(gbs_bits_of(values, row), unit)
                                   : gbs_reals_of(values, row)[unit] > 0.5F;
}

static size_t count_on(gbs_values values, size_t row)
{
    size_t count = 0;

    for (size_t word = 0; values.form == GBS_BITS && word < gbs_words(values.count); word++)
        count += (size_t)__builtin_popcountll(gbs_bits_of(values, row)[word]);
    for (size_t unit = 0; values.form != GBS_BITS && unit < values.count; unit++)
        count += is_on(values, row, unit);
    return count;
}

/* It is zero where no unit can see so many others, or so few. */
static float input_at(const gbs_coupling *coupling, size_t others)
{
    if (others >= coupling->count - 1)
        return 0;
    return (coupling->weights[others + 1] - coupling->weights[others]) /
           (float)coupling->ends->kind->spacing;
}

static void add_to_inputs(float *input, gbs_values values, size_t row, float if_off, float if_on)
{
    for (size_t unit = 0; unit < values.count; unit++)
        input[unit] += is_on(values, row, unit) ? if_on : if_off;
}

static void add_inputs(const gbs_coupling *coupling, gbs_direction direction, gbs_values input,
                       bool add, gbs_values values, gbs_lists lists)
{
    (void)direction, (void)add, (void)lists;
    for (size_t row = 0; row < input.rows; row++) {
        const size_t on = count_on(values, row);

        add_to_inputs(gbs_reals_of(input, row), values, row, input_at(coupling, on),
                      input_at(coupling, on - 1));
    }
}

static void follow(const gbs_coupling *coupling, float *input, gbs_values values, size_t row,
                   gbs_flip flip)
{
    const size_t now = count_on(values, row);
    const size_t before = flip.size > 0 ? now - 1 : now + 1;
    const float own = input[flip.on];

    add_to_inputs(input, values, row, input_at(coupling, now) - input_at(coupling, before),
                  input_at(coupling, now - 1) - input_at(coupling, before - 1));
    input[flip.on] = own;
}

static double excess(const gbs_coupling *coupling, gbs_values values, size_t row)
{
    const size_t on = count_on(values, row);
    const double sums[] = {(double)(values.count - on) * coupling->ends->kind->lowest, (double)on};

    return coupling->weights[on] -
           (sums[0] * input_at(coupling, on) + sums[1] * input_at(coupling, on - 1)) / 2;
}

static void add_gradient(const gbs_coupling *coupling, size_t tile,
                         const gbs_statistics *statistics, gbs_outer scratch, float *sums)
{
    (void)coupling, (void)tile, (void)scratch;
    for (const gbs_outer_term *term = statistics->terms;
         term < statistics->terms + statistics->term_count; term++)
        for (size_t row = 0; row < term->values.rows; row++)
            sums[count_on(term->values, row)] += statistics->weights[term->first + row];
}

static gbs_status tensors(const gbs_coupling *coupling, gbs_tensor_visitor visitor,
                          const char *prefix, const char *name)
{
    char own[GBS_TENSOR_NAME_SIZE];

    (void)name;
    return gbs_visit_floats(visitor, gbs_format(own, sizeof own, "%sweights.synchrony", prefix),
                            coupling->weights, coupling->count);
}

const gbs_coupling_ops gbs_synchrony = {
    shape,           add_inputs, .add_gradient = add_gradient, .tensors = tensors, .follow = follow,
    .excess = excess};
