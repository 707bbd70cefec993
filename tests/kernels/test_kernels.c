/* Every set of kernels, against plain code in double and against the other sets. */
#include <string.h>

#include "support/kernel_sets.h"

static const gbs_rng_key rng = {0x123456789ABCDEF, GBS_FOR_SAMPLING, 3, 0x5500000007, 11};

static gbs_fields random_fields(size_t count, double size)
{
    const float *bias = random_row(count, 2);

    return (gbs_fields){bias, random_tile(ROWS, count, size), 0.75F};
}

static double theta_of(const gbs_fields *fields, size_t row, size_t unit)
{
    return fields->bias[unit] + (double)fields->beta * row_of(fields->input, row)[unit];
}

static void transposes_swap_rows_and_columns(const gbs_kernels *cpu, size_t count)
{
    const gbs_tile in = random_tile(48, gbs_padded(count), 1);
    const gbs_tile out = random_tile(in.width, in.rows, 1);
    const uint64_t *bits = random_bits((size_t)GBS_PANEL * GBS_PANEL);
    uint64_t *turned = gbs_arena_copy(lasting_arena(), bits, GBS_PANEL, sizeof *bits);

    cpu->transpose(out, in);
    for (size_t row = 0; row < in.rows; row++)
        for (size_t column = 0; column < in.width; column++)
            assert_near(row_of(out, column)[row], row_of(in, row)[column], 0);

    const gbs_lists lists =
        gbs_lists_alloc(lasting_arena(), (gbs_values){GBS_BITS, GBS_PANEL, GBS_PANEL});

    cpu->list_columns(lists, turned, 100);
    for (size_t column = 0; column < GBS_PANEL; column++) {
        size_t found = 0;

        for (size_t row = 0; row < GBS_PANEL; row++)
            if (gbs_bit(&bits[row], column))
                assert_int_equal(lists.index[column * lists.stride + found++], 100 + row);
        assert_int_equal(lists.length[column], found);
    }
}

static void list_bits_lists_those_that_are_on_in_order(const gbs_kernels *cpu, size_t count)
{
    const uint64_t *bits = random_bits(count);
    const uint64_t *exceptions[] = {NULL, random_bits(count), bits};

    for (size_t i = 0; i < GBS_COUNT_OF(exceptions); i++) {
        uint32_t *list = lasting(count + GBS_BLOCK, sizeof *list);
        const size_t length = cpu->list_bits(list, bits, exceptions[i], gbs_words(count), 100);
        size_t found = 0;

        for (size_t at = 0; at < count; at++)
            if (gbs_bit(bits, at) && (exceptions[i] == NULL || !gbs_bit(exceptions[i], at)))
                assert_int_equal(list[found++], 100 + at);
        assert_int_equal(length, found);
        if (exceptions[i] == NULL)
            assert_int_equal(cpu->count_bits(bits, NULL, gbs_words(count)), found);
        else
            assert_int_equal(cpu->count_bits(bits, exceptions[i], gbs_words(count)),
                             found +
                                 cpu->list_bits(list, exceptions[i], bits, gbs_words(count), 0));
    }
}

static double uniform_of_bit(size_t row, size_t unit)
{
    uint32_t words[4] = {unit / 128 * 16 + unit % 16, rng.row + row, (uint32_t)rng.tick,
                         gbs_rng_word(&rng)};

    gbs_philox(words, rng.seed);

    const uint32_t word = words[unit / 16 % 4];
    const uint32_t own_first = unit % 128 < 64 ? word : word << 16 | word >> 16;

    return (((own_first >> 9) ^ (gbs_rng_shared_word(&rng) & 127)) + 0.5) * 0x1p-23;
}

static void a_bit_is_drawn_where_its_uniform_is_below_its_mean(const gbs_kernels *cpu, size_t count)
{
    const gbs_fields fields = random_fields(count, 6);
    const size_t words = gbs_words(count);
    uint64_t *bits = random_bits(ROWS * words * GBS_PANEL);

    cpu->draw_bits(bits, words, &fields, &rng);
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t unit = 0; unit < words * GBS_PANEL; unit++) {
            const double mean = unit < count ? 1 / (1 + exp(-theta_of(&fields, row, unit))) : -1;

            if (fabs(uniform_of_bit(row, unit) - mean) > 1e-6)
                assert_int_equal(gbs_bit(bits + row * words, unit),
                                 uniform_of_bit(row, unit) < mean);
        }
    }
    must_agree(bits, ROWS * words * sizeof *bits);
}

/* Units 64 apart share a random word. The first of each pair is on in a quarter of the draws whose
 * 16 leading bits are zero, which without the mask would need a low number in the second. */
static void a_rare_bit_has_its_chance_and_says_nothing_of_its_neighbour(void **state)
{
    const size_t count = 1 << 16;
    const size_t ticks = 800;
    const gbs_fields fields = {random_row(count, 0), random_tile(1, count, 0), 1};
    uint64_t *bits = random_bits(count);
    double found[3] = {(double)ticks * (double)count / 2};

    (void)state;
    for (size_t unit = 0; unit < count; unit++)
        fields.input.data[unit] = unit % 128 < 64 ? -18 * (float)M_LN2 : 0;
    for (uint64_t tick = 0; tick < ticks; tick++) {
        gbs_cpu()->draw_bits(bits, gbs_words(count), &fields, &(gbs_rng_key){.tick = tick});
        for (size_t word = 0; word < gbs_words(count); word += 2) {
            found[0] -= __builtin_popcountll(bits[word]);
            found[1] += __builtin_popcountll(bits[word] & bits[word + 1]);
            found[2] += __builtin_popcountll(bits[word] & ~bits[word + 1]);
        }
    }
    assert_likely(p_value_of_fit(found, (double[]){1 - 0x1p-18, 0x1p-19, 0x1p-19}, 3));
}

static void sigmoid_and_softplus_hold_for_any_field(const gbs_kernels *cpu, size_t count)
{
    const double field_sizes[] = {0, 3, 30, 1000};

    for (size_t i = 0; i < GBS_COUNT_OF(field_sizes); i++) {
        const gbs_fields fields = random_fields(count, field_sizes[i]);
        const gbs_tile means = random_tile(ROWS, count, 1);
        double sums[ROWS] = {5, 5, 5};

        cpu->sigmoid(means, &fields);
        cpu->add_softplus(sums, &fields);
        for (size_t row = 0; row < ROWS; row++) {
            double sum = 5;

            for (size_t unit = 0; unit < count; unit++) {
                const double theta = theta_of(&fields, row, unit);

                assert_near(row_of(means, row)[unit], 1 / (1 + exp(-theta)), 1e-6);
                sum += log_add(0, theta);
            }
            for (size_t unit = count; unit < means.stride; unit++)
                assert_near(row_of(means, row)[unit], 0, 0);
            assert_near(sums[row], sum, 1e-6);
        }
        tile_must_agree(means);
    }
}

static void exponentials_keep_their_relative_precision(const gbs_kernels *cpu, size_t count)
{
    const gbs_tile x = random_tile(1, count, 50);

    for (size_t at = 0; at < count; at++)
        x.data[at] = -fabsf(x.data[at]);

    const gbs_tile y = copy_of(x);
    cpu->exponentials(y.data, count);
    for (size_t at = 0; at < gbs_padded(count); at++)
        assert_near(y.data[at] / exp((double)x.data[at]), at < count, 1e-6);
    tile_must_agree(y);
}

static void cut_bits_are_on_where_a_grey_exceeds_its_cut(const gbs_kernels *cpu, size_t count)
{
    float *greys = random_row(count, 1);
    const float *cuts[] = {NULL, random_row(count, 1)};

    greys[count / 3] = 0.5F;
    greys[count / 2] = NAN;
    for (size_t i = 0; i < GBS_COUNT_OF(cuts); i++) {
        uint64_t *bits = random_bits(gbs_words(count) * GBS_PANEL);

        cpu->cut_bits(bits, greys, cuts[i], count);
        for (size_t at = 0; at < gbs_words(count) * GBS_PANEL; at++)
            assert_int_equal(gbs_bit(bits, at),
                             at < count && greys[at] > (cuts[i] != NULL ? cuts[i][at] : 0.5F));
    }
}

static void rows_of_bits_and_floats_add_up(const gbs_kernels *cpu, size_t count)
{
    const uint64_t *bits = random_bits(count);
    const float *row = random_row(count, 1);
    const gbs_tile vector = random_tile(1, count, 1);
    const gbs_tile sums = copy_of(vector);
    double dot_bits = 0;
    double dot = 0;
    double sum = 0;

    cpu->add_bits(sums.data, 0.3F, bits, count);
    cpu->add_row(sums.data, -1.7F, row, count);
    cpu->scale_row(sums.data, 0.6F, count);
    cpu->multiply_row(sums.data, 0.5F, row, count);
    for (size_t at = 0; at < gbs_padded(count); at++) {
        assert_near(sums.data[at],
                    0.3 * row[at] * (vector.data[at] + 0.3 * gbs_bit(bits, at) - 1.7 * row[at]),
                    1e-6);
        sum += row[at];
        dot_bits += gbs_bit(bits, at) ? vector.data[at] : 0;
        dot += (double)row[at] * vector.data[at];
    }
    assert_near(cpu->dot_bits(bits, vector.data, count), dot_bits, 1e-5);
    assert_near(cpu->dot(row, vector.data, count), dot, 1e-5);
    assert_near(cpu->sum(row, count), sum, 1e-5);
    tile_must_agree(sums);
}

static void a_flip_adds_one_row_and_takes_another_away(const gbs_kernels *cpu, size_t count)
{
    const size_t columns = gbs_padded(count);
    const gbs_panels matrix = {random_row(GBS_BLOCK * columns, 1), GBS_BLOCK, columns};
    const gbs_flip flips[] = {{3, 3, -0.7F}, {GBS_BLOCK - 1, 0, 1}, {2, 9, 1.3F}};

    for (const gbs_flip *flip = flips; flip < flips + GBS_COUNT_OF(flips); flip++) {
        const gbs_tile before = random_tile(1, columns, 1);
        const gbs_tile out = copy_of(before);

        cpu->add_flip(out.data, matrix, *flip);
        for (size_t at = 0; at < columns; at++) {
            const double on = *gbs_panels_entry(matrix, flip->on, at);
            const double off = flip->off != flip->on ? *gbs_panels_entry(matrix, flip->off, at) : 0;

            assert_near(out.data[at], before.data[at] + flip->size * (on - off), 1e-6);
        }
        assert_near(out.data[columns], 0, 0);
        tile_must_agree(out);
    }
}

static void check_dot_rows(const gbs_kernels *cpu, gbs_tile table, size_t count)
{
    const float *vector = random_row(table.width, 1);
    uint32_t *indices = lasting(count, sizeof *indices);
    float *out = lasting(gbs_padded(count), sizeof *out);

    for (size_t i = 0; i < count; i++)
        indices[i] = random_below(table.rows);
    cpu->dot_rows(out, table, indices, count, vector);
    for (size_t i = 0; i < count; i++) {
        double sum = 0;

        for (size_t at = 0; at < table.width; at++)
            sum += (double)row_of(table, indices[i])[at] * vector[at];
        assert_near(out[i], sum, 1e-5);
    }
    must_agree(out, count * sizeof *out);
}

static void dot_rows_multiplies_the_listed_rows_by_a_vector(const gbs_kernels *cpu, size_t count)
{
    check_dot_rows(cpu, random_tile(9, count, 1), GBS_BLOCK + 3);
    check_dot_rows(cpu, random_tile(9, GBS_BLOCK + 3, 1), count);
}

static void distance_is_the_largest_difference_either_way(const gbs_kernels *cpu, size_t count)
{
    const float *one = random_row(count, 1);
    float *other = random_row(count, 1);
    float largest = 0;

    for (size_t at = 0; at < count; at++)
        largest = fmaxf(largest, fabsf(one[at] - other[at]));
    assert_near(cpu->distance(one, other, count), largest, 0);
    assert_near(cpu->distance(other, one, count), largest, 0);
    assert_near(cpu->distance(one, one, count), 0, 0);

    other[count - 1] = one[count - 1] + 5;
    assert_near(cpu->distance(one, other, count), 5, 1e-6);
}

static void a_level_is_drawn_by_inverting_its_softmax(const gbs_kernels *cpu, size_t levels)
{
    float *theta = random_row(levels * GBS_BLOCK, 3);
    float uniforms[GBS_BLOCK] = {0};
    float wanted[GBS_BLOCK] = {0};
    float drawn[GBS_BLOCK];
    double sums[GBS_BLOCK];

    /* Each lane aims at the middle of its likeliest level's stretch. */
    for (size_t lane = 0; lane < GBS_BLOCK; lane++) {
        double total = 0;
        double most = 0;

        for (size_t level = 0; level < levels; level++) {
            const double odds = exp((double)theta[level * GBS_BLOCK + lane]);

            if (odds > most) {
                most = odds;
                wanted[lane] = (float)level;
                uniforms[lane] = (float)(total + odds / 2);
            }
            total += odds;
        }
        uniforms[lane] /= (float)total;
        sums[lane] = -log(total);
    }
    cpu->add_log_totals(sums, theta, levels);
    for (size_t lane = 0; lane < GBS_BLOCK; lane++)
        assert_near(sums[lane], 0, 2e-6);
    cpu->draw_levels(drawn, theta, levels, uniforms);
    assert_memory_equal(drawn, wanted, sizeof wanted);
}

static void dropping_zeroes_some_and_scales_the_rest(const gbs_kernels *cpu, size_t count)
{
    const float *uniforms = random_row(count, 1);
    const float *before = random_row(count, 1);
    float *row = random_row(count, 1);

    memcpy(row, before, count * sizeof *row);
    cpu->drop(row, uniforms, 0.2F, count);
    for (size_t at = 0; at < count; at++)
        assert_near(row[at], uniforms[at] > 0.2F ? before[at] / 0.8 : 0, 1e-6);
}

static void all_within_finds_one_number_that_is_not(const gbs_kernels *cpu, size_t count)
{
    const float outside[] = {2.5F, -2.5F, INFINITY, NAN};
    float *numbers = random_row(count, 2);

    numbers[0] = -2;
    assert_true(cpu->all_within(numbers, count, 2));
    for (size_t i = 0; i < GBS_COUNT_OF(outside); i++) {
        numbers[count - 1] = outside[i];
        assert_false(cpu->all_within(numbers, count, 2));
    }
}

static void moments_leave_out_missing_cells(const gbs_kernels *cpu, size_t count)
{
    float *cells = random_row(count, 4);
    double *moments = lasting(3 * count, sizeof *moments);

    cells[count / 2] = NAN;
    cpu->add_moments(moments, 0.5, cells, count);
    cpu->add_moments(moments, 2, cells, count);
    for (size_t power = 0; power < 3; power++)
        for (size_t at = 0; at < count; at++)
            assert_near(moments[power * count + at],
                        at == count / 2 ? 0 : 2.5 * pow(cells[at], (double)power), 1e-12);
}

static void count_equal_counts_agreeing_bytes(const gbs_kernels *cpu, size_t count)
{
    const size_t size = gbs_words(count) * GBS_PANEL;
    uint8_t *left = lasting(size, 1);
    uint8_t *right = lasting(size, 1);
    size_t equal = 0;

    for (size_t at = 0; at < size; at++) {
        left[at] = 127 * random_below(3);
        right[at] = 127 * random_below(3);
        equal += left[at] == right[at];
    }
    assert_int_equal(cpu->count_equal(left, right, size), equal);
    assert_int_equal(cpu->count_equal(left, left, size), size);
}

/* The rules themselves are checked in tests/train, against a whole run. */
static void a_centred_step_shifts_each_side_by_the_others_means(const gbs_kernels *cpu,
                                                                size_t count)
{
    const gbs_rule rule = {0.1F, 0.9F, 0.999F, 0.01F, 0.02F};
    const gbs_tile before = random_tile(1 + count % GBS_PANEL, gbs_padded(1 + count % 60), 1);
    const gbs_tile memories = random_tile(2 * before.rows, before.width, 0);
    const gbs_stepped block = {copy_of(before), memories.data, row_of(memories, before.rows),
                               random_tile(before.rows, before.width, 1)};
    gbs_centre sides[2];

    for (int side = 0; side < 2; side++) {
        sides[side].mean = random_row(GBS_PANEL, 1);
        sides[side].gradient = random_row(GBS_PANEL, 1);
        sides[side].shift = random_row((size_t)GBS_PANEL * GBS_BLOCK, 0);
    }
    cpu->step(&block, &rule, sides);
    tile_must_agree(block.values);
    tile_must_agree(memories);
    for (int side = 0; side < 2; side++)
        must_agree(sides[side].shift, sizeof(float) * GBS_PANEL * GBS_BLOCK);

    double row_shifts[GBS_PANEL] = {0};
    double column_shifts[GBS_PANEL] = {0};
    for (size_t row = 0; row < before.rows; row++) {
        for (size_t column = 0; column < before.width; column++) {
            const double change = row_of(block.values, row)[column] - row_of(before, row)[column];

            row_shifts[row] += change * sides[1].mean[column];
            column_shifts[column] += change * sides[0].mean[row];
        }
    }
    for (size_t at = 0; at < GBS_PANEL; at++) {
        double shift = 0;

        for (size_t lane = 0; lane < GBS_BLOCK; lane++)
            shift += sides[0].shift[at * GBS_BLOCK + lane];
        assert_near(shift, row_shifts[at], 1e-5);
        assert_near(sides[1].shift[at], column_shifts[at], 1e-5);
    }
}

static void vector_uniforms_are_the_words_of_scalar_philox(const gbs_kernels *cpu, size_t count)
{
    const size_t first = (size_t)2 * GBS_PANEL;
    const uint32_t row = 5;
    float *uniforms = random_row(count, 0);

    cpu->uniforms(uniforms, first, count, &rng, row);
    for (size_t unit = first; unit < first + count; unit++) {
        uint32_t words[4] = {unit / 64 * 16 + unit % 16, rng.row + row, (uint32_t)rng.tick,
                             gbs_rng_word(&rng)};

        gbs_philox(words, rng.seed);
        assert_near(uniforms[unit - first], (double)(words[unit / 16 % 4] >> 8 | 1) * 0x1p-24, 0);
    }
}

static void normals_fit_the_bell_curve(const gbs_kernels *cpu, size_t count)
{
    const value_grid grid = {-8, 0.125, 128, true};
    double *counts = lasting(grid.cells + 1, sizeof *counts);
    double *chances = lasting(grid.cells + 1, sizeof *chances);
    float *normals = random_row(count, 0);

    for (size_t row = 0; row < 2000 + 20000 / count; row += 1 + count / 100) {
        cpu->normals(normals, 0, count, &rng, row);
        must_agree(normals, count * sizeof *normals);
        for (size_t at = 0; at < count; at++)
            counts[cell_of(grid, normals[at])]++;
    }
    for (size_t cell = 0; cell < grid.cells; cell++) {
        const double low = grid.first + grid.step * (double)cell;

        chances[cell] = (erf((low + grid.step) / M_SQRT2) - erf(low / M_SQRT2)) / 2;
    }
    assert_likely(p_value_of_fit(counts, chances, grid.cells + 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_SET(transposes_swap_rows_and_columns),
        ON_EVERY_SET(list_bits_lists_those_that_are_on_in_order),
        ON_EVERY_SET(a_bit_is_drawn_where_its_uniform_is_below_its_mean),
        cmocka_unit_test(a_rare_bit_has_its_chance_and_says_nothing_of_its_neighbour),
        ON_EVERY_SET(sigmoid_and_softplus_hold_for_any_field),
        ON_EVERY_SET(exponentials_keep_their_relative_precision),
        ON_EVERY_SET(cut_bits_are_on_where_a_grey_exceeds_its_cut),
        ON_EVERY_SET(rows_of_bits_and_floats_add_up),
        ON_EVERY_SET(a_flip_adds_one_row_and_takes_another_away),
        ON_EVERY_SET(dot_rows_multiplies_the_listed_rows_by_a_vector),
        ON_EVERY_SET(distance_is_the_largest_difference_either_way),
        ON_EVERY_SET(a_level_is_drawn_by_inverting_its_softmax),
        ON_EVERY_SET(dropping_zeroes_some_and_scales_the_rest),
        ON_EVERY_SET(all_within_finds_one_number_that_is_not),
        ON_EVERY_SET(moments_leave_out_missing_cells),
        ON_EVERY_SET(count_equal_counts_agreeing_bytes),
        ON_EVERY_SET(a_centred_step_shifts_each_side_by_the_others_means),
        ON_EVERY_SET(vector_uniforms_are_the_words_of_scalar_philox),
        ON_EVERY_SET(normals_fit_the_bell_curve),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
