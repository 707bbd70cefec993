/* The sizes at which kernels are tried, and their random arguments. */
#include "support/kernel_sets.h"

#include <zlib.h>

/* Either side of a vector, a block, a panel, and a run of softplus terms. */
static const size_t sizes[] = {1, 7, 16, 17, 63, 64, 65, 131, 1000, 2001};

/* A checksum of the floats and bits that one set has made. Sums in double are left out: their last
 * bits depend on the width of the vectors. */
static uLong checksum;

void must_agree(const void *bytes, size_t size)
{
    checksum = crc32_z(checksum, bytes, size);
}

void tile_must_agree(gbs_tile tile)
{
    must_agree(tile.data, tile.rows * tile.stride * sizeof(float));
}

float *row_of(gbs_tile tile, size_t row)
{
    return tile.data + row * tile.stride;
}

gbs_tile random_tile(size_t rows, size_t width, double size)
{
    const size_t stride = gbs_words(width) * GBS_PANEL + GBS_BLOCK;
    const gbs_tile tile = {lasting(rows * stride, sizeof(float)), rows, width, stride};

    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < width; column++)
            row_of(tile, row)[column] = random_float(3 * size) / 3;
    return tile;
}

gbs_tile copy_of(gbs_tile tile)
{
    tile.data = gbs_arena_copy(lasting_arena(), tile.data, tile.rows * tile.stride, sizeof(float));
    return tile;
}

float *random_row(size_t count, double size)
{
    return random_tile(1, count, size).data;
}

uint64_t *random_bits(size_t count)
{
    uint64_t *bits = lasting(gbs_words(count), sizeof *bits);

    for (size_t at = 0; at < count; at++)
        gbs_set_bit(bits, at, random_below(2));
    return bits;
}

void on_every_set(void **state)
{
    const kernel_test *test = *state;

    for (size_t i = 0; i < GBS_COUNT_OF(sizes); i++) {
        uLong of_first_set = 0;

        for (size_t set = 0; gbs_kernels_available(set) != NULL; set++) {
            name_case("%s kernels, size %zu", gbs_kernels_available(set)->name, sizes[i]);
            seed_random(i);
            checksum = 0;
            test->check(gbs_kernels_available(set), sizes[i]);
            of_first_set = set == 0 ? checksum : of_first_set;
            assert_near((double)checksum, (double)of_first_set, 0);
        }
    }
}
