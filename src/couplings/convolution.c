/* The way up and the gradient are products with patches. The way down adds the filters of the few
 * units that are on. */
#include "couplings/convolution.h"

#include <string.h>

enum {
    RUN_POOLS = 32 /* whose patches are cut out together */
};

static gbs_status shape(gbs_coupling *coupling, gbs_arena *arena, const void *layout)
{
    const gbs_filter_bank *bank = layout;

    coupling->layout = gbs_arena_copy(arena, bank, 1, sizeof *bank);
    coupling->count = bank->filters * gbs_taps(bank);
    coupling->size = gbs_padded(coupling->count);
    coupling->mirror_size = gbs_taps(bank) * gbs_padded(bank->filters);
    coupling->tiles = gbs_div_ceil(bank->filters, GBS_BLOCK);
    coupling->cost = (double)coupling->ends[1].width * (2 + (double)gbs_taps(bank) / GBS_BLOCK);
    return gbs_arena_status(arena);
}

/* The part of a filter that lies in the picture, at one place. */
typedef struct window {
    size_t first;       /* pixel's slot */
    size_t rows, cells; /* and the slots in each row */
} window;

static window window_at(const gbs_filter_bank *bank, size_t pool, size_t place)
{
    const size_t across = gbs_pools_along(bank, bank->width);
    const size_t y = pool / across * bank->pool + place / bank->pool;
    const size_t x = pool % across * bank->pool + place % bank->pool;

    if (y >= bank->height || x >= bank->width)
        return (window){0};
    return (window){(y * bank->width + x) * bank->channels, gbs_min(bank->side, bank->height - y),
                    gbs_min(bank->side, bank->width - x) * bank->channels};
}

/* The patches at one place of some pools, a row each. */
static gbs_tile cut_patches(const gbs_filter_bank *bank, const float *picture, size_t first_pool,
                            size_t place, float *patches)
{
    const size_t stride = gbs_padded(gbs_taps(bank));
    const size_t count = gbs_min(RUN_POOLS, gbs_pool_count(bank) - first_pool);

    memset(patches, 0, count * stride * sizeof *patches);
    for (size_t i = 0; i < count; i++) {
        const window its = window_at(bank, first_pool + i, place);

        for (size_t row = 0; row < its.rows; row++)
            memcpy(patches + i * stride + row * bank->side * bank->channels,
                   picture + its.first + row * bank->width * bank->channels,
                   its.cells * sizeof *patches);
    }
    return (gbs_tile){patches, count, stride, stride};
}

static void add_upwards(const gbs_coupling *coupling, const float *picture, float *input)
{
    const gbs_filter_bank *bank = coupling->layout;
    const size_t levels = gbs_pool_levels(bank);
    const size_t padded = gbs_padded(bank->filters);
    _Alignas(64) float cut[RUN_POOLS * GBS_MAX_TAPS];
    _Alignas(64) float sums[RUN_POOLS][GBS_PANEL];

    for (size_t pool = 0; pool < gbs_pool_count(bank); pool += RUN_POOLS) {
        for (size_t place = 0; place + 1 < levels; place++) {
            const gbs_tile patches = cut_patches(bank, picture, pool, place, cut);

            for (size_t first = 0; first < bank->filters; first += GBS_PANEL) {
                const size_t count = gbs_min(GBS_PANEL, bank->filters - first);

                gbs_multiply((gbs_tile){sums[0], patches.rows, count, GBS_PANEL},
                             (gbs_factor){cut, patches.stride, 1},
                             (gbs_tile){coupling->mirror + first, gbs_taps(bank), count, padded});
                for (size_t i = 0; i < patches.rows; i++) {
                    float *to = input + ((pool + i) * bank->filters + first) * levels + 1 + place;

                    for (size_t filter = 0; filter < count; filter++)
                        to[filter * levels] += sums[i][filter];
                }
            }
        }
    }
}

static void add_filter(const gbs_coupling *coupling, float *picture, size_t slot, float size)
{
    const gbs_filter_bank *bank = coupling->layout;
    const size_t levels = gbs_pool_levels(bank);
    const size_t unit = slot / levels;

    if (slot % levels == 0 || size == 0)
        return;

    const window its = window_at(bank, unit / bank->filters, slot % levels - 1);
    const float *restrict filter = coupling->weights + unit % bank->filters * gbs_taps(bank);

    for (size_t row = 0; row < its.rows; row++, filter += bank->side * bank->channels) {
        float *restrict cells = picture + its.first + row * bank->width * bank->channels;

        for (size_t at = 0; at < its.cells; at++)
            cells[at] += size * filter[at];
    }
}

static void add_inputs(const gbs_coupling *coupling, gbs_direction direction, gbs_values input,
                       bool add, gbs_values values, gbs_lists lists)
{
    if (!add)
        memset(input.data, 0, input.rows * input.stride);
    for (size_t row = 0; row < input.rows; row++) {
        float *sums = gbs_reals_of(input, row);

        if (direction == GBS_UP)
            add_upwards(coupling, gbs_reals_of(values, row), sums);
        else if (values.form == GBS_REALS)
            for (size_t slot = 0; slot < values.count; slot++)
                add_filter(coupling, sums, slot, gbs_reals_of(values, row)[slot]);
        else
            for (size_t i = 0; i < lists.length[row]; i++)
                add_filter(coupling, sums, lists.index[row * lists.stride + i],
                           lists.ones == NULL || i < lists.ones[row] ? 1 : -1);
    }
}

/* Bits become floats once, and not in every patch. */
static void feed(const gbs_coupling *coupling, gbs_values values, gbs_values features)
{
    (void)coupling;
    gbs_values_as_reals(features, values);
}

static float weight(const gbs_coupling *coupling, size_t lower, size_t upper)
{
    const gbs_filter_bank *bank = coupling->layout;
    const size_t levels = gbs_pool_levels(bank);
    const size_t line = bank->width * bank->channels;
    const window its = upper % levels > 0
                           ? window_at(bank, upper / levels / bank->filters, upper % levels - 1)
                           : (window){0};
    const size_t row = lower / line - its.first / line;
    const size_t cell = lower % line - its.first % line;

    if (row >= its.rows || cell >= its.cells)
        return 0;
    return coupling->weights[upper / levels % bank->filters * gbs_taps(bank) +
                             row * bank->side * bank->channels + cell];
}

static void flip(const gbs_coupling *coupling, gbs_direction direction, float *input,
                 gbs_flip change)
{
    for (size_t slot = 0; direction == GBS_UP && slot < coupling->ends[1].width; slot++)
        input[slot] += change.size * weight(coupling, change.on, slot);
    if (direction == GBS_DOWN) {
        add_filter(coupling, input, change.on, change.size);
        add_filter(coupling, input, change.off, -change.size);
    }
}

static void add_picture(const gbs_filter_bank *bank, const float *picture, const float *means,
                        gbs_tile sums)
{
    const size_t levels = gbs_pool_levels(bank);
    _Alignas(64) float cut[RUN_POOLS * GBS_MAX_TAPS];

    for (size_t pool = 0; pool < gbs_pool_count(bank); pool += RUN_POOLS) {
        for (size_t place = 0; place + 1 < levels; place++) {
            const gbs_tile patches = cut_patches(bank, picture, pool, place, cut);
            const gbs_factor factor = {means + pool * bank->filters * levels + 1 + place, levels,
                                       bank->filters * levels};

            for (size_t tap = 0; tap < patches.width; tap += GBS_PANEL) {
                const size_t width = gbs_min(GBS_PANEL, patches.width - tap);

                gbs_cpu()->multiply(
                    (gbs_tile){sums.data + tap, sums.rows, width, sums.stride}, true, factor,
                    (gbs_tile){cut + tap, patches.rows, width, patches.stride}, (gbs_ahead){0});
            }
        }
    }
}

/* A tile is a block of filters. */
static void add_gradient(const gbs_coupling *coupling, size_t tile,
                         const gbs_statistics *statistics, gbs_outer scratch, float *sums)
{
    const gbs_filter_bank *bank = coupling->layout;
    const size_t first = tile * GBS_BLOCK;
    const size_t taps = gbs_taps(bank);
    _Alignas(64) float own[GBS_BLOCK][GBS_MAX_TAPS] = {0};
    const gbs_tile block = {own[0], gbs_min(GBS_BLOCK, bank->filters - first), taps, GBS_MAX_TAPS};

    (void)scratch;
    for (const gbs_outer_term *term = statistics->terms;
         term < statistics->terms + statistics->term_count; term++)
        for (size_t row = 0; row < term->values.rows; row++)
            add_picture(bank, gbs_reals_of(term->values, row),
                        gbs_reals_of(statistics->upper.floats, term->first + row) +
                            first * gbs_pool_levels(bank),
                        block);
    for (size_t filter = 0; filter < block.rows; filter++)
        for (size_t tap = 0; tap < taps; tap++)
            sums[(first + filter) * taps + tap] += own[filter][tap];
}

static void refresh(const gbs_coupling *coupling)
{
    const gbs_filter_bank *bank = coupling->layout;
    const size_t taps = gbs_taps(bank);

    for (size_t at = 0; at < coupling->count; at++)
        coupling->mirror[at % taps * gbs_padded(bank->filters) + at / taps] = coupling->weights[at];
}

static void init(const gbs_coupling *coupling, gbs_rng_key rng, float deviation)
{
    for (size_t at = 0; at < coupling->count; at++) {
        gbs_stream stream = gbs_stream_at(&rng, 0, at);

        coupling->weights[at] = deviation * (float)gbs_stream_normal(&stream);
    }
}

const gbs_coupling_ops gbs_convolution = {
    shape, add_inputs, flip, weight, add_gradient, .feed = feed, .refresh = refresh, .init = init};
