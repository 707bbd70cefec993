/* The built-in data. */
#include "cells.h"
#include "formats/builtin.h"

/* The sums and counts were taken from scikit-learn's copy. */
static void the_digits_are_those_of_the_source(void **state)
{
    static const size_t class_sizes[10] = {178, 182, 177, 183, 181, 182, 181, 179, 174, 180};
    gbs_table *table = table_at("builtin:digits");
    size_t counts[10] = {0};
    double sum = 0;

    (void)state;
    assert_int_equal(table->rows, 1797);
    assert_picture(table, 8, 8, 1);
    assert_true(table->divisor == 1 && table->white == 1);
    assert_true(gbs_table_number(table, 0, 3) == 13.0 / 16);

    for (size_t at = 0; at < table->rows * table->columns; at++)
        sum += gbs_table_stored(table, at);
    for (size_t row = 0; row < table->rows; row++)
        counts[gbs_builtin_digit_class(row)]++;
    assert_true(16 * sum == 561718);
    assert_memory_equal(counts, class_sizes, sizeof counts);
    gbs_table_destroy(table);
}

static void bars_and_stripes_has_each_pattern_once_and_the_plain_ones_twice(void **state)
{
    static const unsigned patterns[] = {0111, 0222, 0333, 0444, 0555, 0666,
                                        0007, 0070, 0077, 0700, 0707, 0770};
    gbs_table *table = table_at("builtin:bars-and-stripes");
    size_t counts[0777 + 1] = {0};

    (void)state;
    assert_int_equal(table->rows, 16);
    assert_picture(table, 3, 3, 1);
    for (size_t row = 0; row < table->rows; row++) {
        unsigned pattern = 0;

        for (size_t column = 0; column < table->columns; column++)
            pattern = 2 * pattern + (gbs_table_number(table, row, column) == 1);
        counts[pattern]++;
    }
    for (size_t at = 0; at < GBS_COUNT_OF(patterns); at++)
        assert_int_equal(counts[patterns[at]], 1);
    assert_true(counts[0] == 2 && counts[0777] == 2);
    gbs_table_destroy(table);
}

static void an_unknown_name_lists_the_known(void **state)
{
    (void)state;
    assert_refused("builtin:digit", "builtin:digits or builtin:bars-and-stripes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_digits_are_those_of_the_source),
        cmocka_unit_test(bars_and_stripes_has_each_pattern_once_and_the_plain_ones_twice),
        cmocka_unit_test(an_unknown_name_lists_the_known),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
