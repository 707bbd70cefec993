/* The matrix kernels of every set, against plain code in double and against the other sets. */
#include <string.h>

#include "support/kernel_sets.h"

static gbs_lists random_lists(size_t rows, size_t most, bool signed_entries)
{
    gbs_lists lists = {lasting(rows * most, sizeof(uint32_t)),
                       signed_entries ? lasting(rows, sizeof(uint32_t)) : NULL,
                       lasting(rows, sizeof(uint32_t)), most};

    for (size_t row = 1; row < rows; row++)
        lists.length[row] = random_below(most + 1);
    for (size_t row = 0; signed_entries && row < rows; row++)
        lists.ones[row] = random_below(lists.length[row] + 1);
    for (size_t at = 0; at < rows * lists.stride; at++)
        lists.index[at] = random_below(most);
    return lists;
}

/* `out` must have gained the listed rows of `panel` since `before`. */
static void check_sums(gbs_tile out, gbs_tile before, bool add, gbs_lists lists, gbs_tile panel,
                       double tolerance)
{
    for (size_t row = 0; row < out.rows; row++) {
        for (size_t column = 0; column < out.width; column++) {
            double sum = add ? row_of(before, row)[column] : 0;

            for (size_t entry = 0; entry < lists.length[row]; entry++)
                sum += (lists.ones == NULL || entry < lists.ones[row] ? 1.0 : -1.0) *
                       row_of(panel, lists.index[row * lists.stride + entry])[column];
            assert_near(row_of(out, row)[column], sum, tolerance);
        }
        assert_near(row_of(out, row)[out.width], 0, 0);
    }
    tile_must_agree(out);
}

static void gather_adds_the_listed_rows(const gbs_kernels *cpu, size_t count)
{
    for (size_t width = GBS_BLOCK; width <= GBS_PANEL; width += GBS_BLOCK) {
        const gbs_tile panel = random_tile(count, width, 1);

        for (int variant = 0; variant < 4; variant++) {
            const gbs_lists lists = random_lists(ROWS, count, variant & 2);
            const gbs_tile before = random_tile(ROWS, width, 1);
            const gbs_tile out = copy_of(before);

            cpu->gather(out, variant & 1, lists, panel,
                        gbs_ahead_of(panel.data, panel.stride, NULL));
            check_sums(out, before, variant & 1, lists, panel, 1e-4);
        }
    }
}

/* Whole numbers. Two columns stay at the limits, where sums overflow soonest. */
static gbs_tile whole_numbers(size_t rows, size_t width, float least, float most)
{
    const gbs_tile tile = random_tile(rows, width, 1.2 * most);

    for (size_t row = 0; row < rows; row++) {
        for (float *x = row_of(tile, row); x < row_of(tile, row) + width; x++)
            *x = fmaxf(least, fminf(most, roundf(*x)));
        row_of(tile, row)[1] = least;
        row_of(tile, row)[2] = most;
    }
    return tile;
}

static int8_t *byte_at(gbs_tile words, size_t row, size_t column)
{
    return (int8_t *)row_of(words, row) + column / 64 * 64 + column % 16 / 4 * 16 +
           column % 64 / 16 * 4 + column % 4;
}

/* Packs whole numbers by the documented layout, and turns them into the weights that they stand
 * for. */
static gbs_bytes pack(gbs_tile numbers, size_t largest_scale)
{
    uint8_t *scales = lasting(numbers.rows, 1);
    float *steps = random_row(numbers.width, 0);
    const gbs_bytes bytes = {random_tile(numbers.rows, gbs_words(numbers.width) * GBS_BLOCK, 1),
                             largest_scale > 1 ? scales : NULL, largest_scale, steps};

    for (size_t column = 0; column < numbers.width; column++)
        steps[column] = (float)(1 + column % 2) / 256;
    for (size_t row = 0; row < numbers.rows; row++) {
        scales[row] = random_below(4) > 0 ? largest_scale : 1 + random_below(largest_scale);
        for (size_t column = 0; column < numbers.width; column++) {
            *byte_at(bytes.words, row, column) = (int8_t)row_of(numbers, row)[column];
            row_of(numbers, row)[column] *= (float)scales[row] * steps[column];
        }
    }
    return bytes;
}

static const size_t widths[] = {16, 48, 64, 96, 176, 208, 256};

static void bytes_add_up_exactly_from_lists(const gbs_kernels *cpu, size_t count)
{
    static const size_t scales[] = {1, 3, GBS_MAX_SCALE};

    for (size_t i = 0; i < GBS_COUNT_OF(widths); i++) {
        const gbs_tile weights = whole_numbers(count, widths[i], INT8_MIN, INT8_MAX);
        const gbs_bytes bytes = pack(weights, scales[i % 3]);

        for (int variant = 0; variant < 4; variant++) {
            const gbs_lists lists = random_lists(ROWS, count, variant & 2);
            const gbs_tile before = whole_numbers(ROWS, widths[i], -9, 9);
            const gbs_tile out = copy_of(before);

            cpu->gather_bytes(out, variant & 1, lists, &bytes, (gbs_ahead){0});
            check_sums(out, before, variant & 1, lists, weights, 0);
        }
    }
}

/* A set that has no such product gathers, and must come to the same bytes. */
static void bytes_add_up_exactly_from_bits(const gbs_kernels *cpu, size_t count)
{
    for (size_t i = 0; i < GBS_COUNT_OF(widths); i++) {
        const gbs_values bits = gbs_values_alloc(lasting_arena(), GBS_BITS, 1 + 2 * i, count);
        const gbs_tile weights = whole_numbers(gbs_padded(count), widths[i], INT8_MIN, INT8_MAX);
        const gbs_bytes bytes = pack(weights, i % 3 == 0 ? 1 : GBS_MAX_SCALE);
        const gbs_tile before = whole_numbers(bits.rows, widths[i], -9, 9);
        const gbs_tile out = copy_of(before);

        for (size_t row = 0; row < bits.rows; row++)
            memcpy(gbs_bits_of(bits, row), random_bits(count), bits.stride);

        const gbs_lists lists = gbs_list_active(gbs_lists_alloc(lasting_arena(), bits), bits);
        if (cpu->multiply_bytes != NULL)
            cpu->multiply_bytes(out, i % 2, gbs_bits_of(bits, 0), &bytes, (gbs_ahead){0});
        else
            cpu->gather_bytes(out, i % 2, lists, &bytes, (gbs_ahead){0});
        check_sums(out, before, i % 2, lists, weights, 0);
    }
}

static void a_block_rounds_to_nearest_both_ways_and_finds_what_does_not_fit(const gbs_kernels *cpu,
                                                                            size_t count)
{
    static const float misfits[] = {127.6F, -128.6F, 1e30F, NAN};

    for (size_t i = 0; i < GBS_COUNT_OF(misfits); i++) {
        const gbs_tile whole =
            whole_numbers(GBS_BLOCK * (1 + count % 4), GBS_BLOCK * (1 + i), INT8_MIN, INT8_MAX);
        const gbs_tile weights = copy_of(whole);
        const gbs_tile up = random_tile(weights.rows, GBS_BLOCK, 0);
        const gbs_tile down = random_tile(weights.width, GBS_BLOCK, 0);
        float per_step[GBS_PANEL];

        for (size_t column = 0; column < weights.width; column++) {
            per_step[column] = 256.0F / (float)(1 + column % 7);
            for (size_t row = 0; row < weights.rows; row++)
                row_of(weights, row)[column] =
                    (row_of(whole, row)[column] + random_float(0.49)) / per_step[column];
        }
        assert_true(cpu->round_block(up, down, weights, per_step));
        for (size_t row = 0; row < weights.rows; row++) {
            for (size_t column = 0; column < weights.width; column++) {
                assert_near(*byte_at(up, row, column), row_of(whole, row)[column], 0);
                assert_int_equal(*byte_at(down, column, row), *byte_at(up, row, column));
            }
        }

        const size_t column = random_below(weights.width);
        row_of(weights, random_below(weights.rows))[column] = misfits[i] / per_step[column];
        assert_false(cpu->round_block(up, down, weights, per_step));
    }
}

static void rounded_means_add_up_as_their_whole_numbers_do(const gbs_kernels *cpu, size_t count)
{
    for (size_t i = 0; i < GBS_COUNT_OF(widths); i++) {
        const gbs_tile whole = whole_numbers(count, widths[i], -GBS_MEAN_STEPS, GBS_MEAN_STEPS);
        const gbs_tile words = random_tile(count, GBS_PANEL, 1);
        const gbs_lists lists = random_lists(ROWS, count, false);
        const gbs_tile before = whole_numbers(ROWS, widths[i], -9, 9);
        const gbs_tile out = copy_of(before);
        float *means = random_row(whole.width, 0);

        for (size_t row = 0; row < count; row++) {
            const float offset = random_float(0.49);

            for (size_t column = 0; column < whole.width; column++) {
                means[column] = (row_of(whole, row)[column] + random_float(0.49) - offset) / 4;
                row_of(whole, row)[column] /= 4;
            }
            cpu->round_means(row_of(words, row), means, whole.width, 4, offset);
        }
        cpu->gather_means(out, i % 2, lists, words, 0.25F, (gbs_ahead){0});
        check_sums(out, before, i % 2, lists, whole, 0);
    }
}

static void check_multiply(const gbs_kernels *cpu, gbs_tile panel, size_t rows, bool add,
                           bool transposed)
{
    const gbs_factor factor = {random_row(rows * panel.rows, 1), transposed ? 1 : panel.rows,
                               transposed ? rows : 1};
    const gbs_tile before = random_tile(rows, panel.width, 1);
    const gbs_tile out = copy_of(before);

    cpu->multiply(out, add, factor, panel, (gbs_ahead){0});
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < out.width; column++) {
            double sum = add ? row_of(before, row)[column] : 0;

            for (size_t k = 0; k < panel.rows; k++)
                sum += (double)factor.data[row * factor.row_step + k * factor.depth_step] *
                       row_of(panel, k)[column];
            assert_near(row_of(out, row)[column], sum, 1e-4);
        }
    }
    tile_must_agree(out);
}

static void multiply_gives_the_matrix_product(const gbs_kernels *cpu, size_t count)
{
    for (size_t width = GBS_BLOCK; width <= GBS_PANEL; width += GBS_BLOCK) {
        const gbs_tile panel = random_tile(count, width, 1);

        for (int variant = 0; variant < 4; variant++)
            check_multiply(cpu, panel, 1 + random_below(17), variant & 1, variant & 2);
    }
}

/* Rows and columns differ in size by many powers of ten, and the first of each is constant, which
 * takes its sum to the limit of a word. */
static void pairs_give_the_product_to_within_their_steps(const gbs_kernels *cpu, size_t count)
{
    const size_t depth = gbs_min(count, GBS_PAIR_DEPTH);

    for (size_t width = GBS_BLOCK; width <= GBS_PANEL; width += GBS_BLOCK) {
        const gbs_tile left = random_tile(1 + random_below(12), depth, 1);
        const gbs_tile right = random_tile(depth, width, 1);
        const gbs_tile out = random_tile(left.rows, width, 0);

        for (size_t k = 0; k < depth; k++) {
            row_of(left, 0)[k] = row_of(right, k)[0] = -1;
            for (size_t row = 0; row < left.rows; row++)
                row_of(left, row)[k] *= powf(10, (float)row);
            for (size_t column = 0; column < width; column++)
                row_of(right, k)[column] *= powf(10, -(float)(column % 9));
        }

        const gbs_paired rows = cpu->pair_rows(random_row(left.rows * GBS_PAIR_DEPTH, 0),
                                               random_row(left.rows, 0), left);
        const gbs_paired columns =
            cpu->pair_columns(random_row(depth * GBS_PANEL, 0), random_row(width, 0), right);

        cpu->multiply_pairs(out, false, rows, columns, depth, (gbs_ahead){0});
        cpu->multiply_pairs(out, true, rows, columns, depth, (gbs_ahead){0});
        for (size_t at = 0; at < left.rows * width; at++) {
            const double size = pow(10, (int)(at / width) - (int)(at % width % 9));
            double sum = 0;

            for (size_t k = 0; k < depth; k++)
                sum += (double)row_of(left, at / width)[k] * row_of(right, k)[at % width];
            assert_true(fabs(row_of(out, at / width)[at % width] / 2 - sum) <
                        4e-4 * sqrt((double)depth) * size);
        }
        tile_must_agree(out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_SET(gather_adds_the_listed_rows),
        ON_EVERY_SET(bytes_add_up_exactly_from_lists),
        ON_EVERY_SET(bytes_add_up_exactly_from_bits),
        ON_EVERY_SET(a_block_rounds_to_nearest_both_ways_and_finds_what_does_not_fit),
        ON_EVERY_SET(rounded_means_add_up_as_their_whole_numbers_do),
        ON_EVERY_SET(multiply_gives_the_matrix_product),
        ON_EVERY_SET(pairs_give_the_product_to_within_their_steps),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
