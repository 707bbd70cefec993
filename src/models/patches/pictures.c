/* Finding a table's pictures and their white, and cutting patches. */
#include "models/patches/pictures.h"

/* As multiples of white: how far noise may carry a tone, and what is surely none. */
#define NOISY_RANGE 4
#define WIDEST_RANGE 20

enum {
    TURNS = 8
};

/* An array does not say what white is, so that is the least usual one that suits its values. */
static double white_of(const gbs_table *table)
{
    double most = 0;

    if (table->white > 0 || table->divisor != 1)
        return table->white > 0 ? table->white : table->divisor;
    for (size_t at = 0; at < gbs_stored_count(table); at++)
        most = gbs_table_stored(table, at) > most ? gbs_table_stored(table, at) : most;
    if (most <= NOISY_RANGE)
        return 1;
    return most <= NOISY_RANGE * GBS_WHITE ? GBS_WHITE : UINT16_MAX;
}

static gbs_status check_tones(const gbs_table *table, double white, bool allows_missing)
{
    char place[GBS_PLACE_SIZE];

    for (size_t at = 0; !table->is_one_picture && at < gbs_stored_count(table); at++) {
        const double tone = gbs_table_stored(table, at);

        if (isnan(tone) ? allows_missing : fabs(tone) <= WIDEST_RANGE * white)
            continue;
        gbs_table_place(table, table->rows > 1 ? at / table->columns : GBS_NOWHERE,
                        at % table->columns, place);
        if (isnan(tone))
            return GBS_FAIL(GBS_ERROR_DATA, "%s: the pixel is missing; fill it with impute first",
                            place);
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: %g is no tone between black at 0 and white at %g; scale the picture",
                        place, tone, white);
    }
    return GBS_OK;
}

static gbs_status open_rows(const gbs_table *table, bool allows_missing, gbs_photo *photos)
{
    if (table->picture.height == 0 || table->row_start != NULL || table->labels != NULL)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: its rows are no pictures; give a PNG or JPEG file, a folder of them, "
                        "or a dense array of pictures, with --shape if its rows are flat",
                        table->origin);

    const double white = white_of(table);

    for (size_t row = 0; row < table->rows; row++)
        photos[row] = (gbs_photo){table, row * table->columns, table->picture, white};
    return check_tones(table, white, allows_missing);
}

gbs_status gbs_open_photos(gbs_arena *arena, const gbs_table *data, bool allows_missing,
                           gbs_photo **photos)
{
    *photos = gbs_arena_alloc(arena, data->rows, sizeof **photos);
    GBS_TRY(gbs_arena_status(arena));
    if (data->album == NULL)
        return open_rows(data, allows_missing, *photos);
    for (size_t row = 0; row < data->rows; row++)
        GBS_TRY(open_rows(data->album[row], allows_missing, *photos + row));
    return GBS_OK;
}

void gbs_cut_patch(const gbs_photo *photo, size_t side, size_t y, size_t x, unsigned turn,
                   float *patch)
{
    const double scale = 1 / (photo->white * (double)photo->shape.channels);

    for (size_t i = 0; i < side; i++) {
        for (size_t j = 0; j < side; j++) {
            const size_t down = turn & 1 ? side - 1 - i : i;
            const size_t across = turn & 2 ? side - 1 - j : j;
            double sum = 0;

            for (size_t channel = 0; channel < photo->shape.channels; channel++)
                sum += gbs_tone(photo, (y + i) * photo->shape.width + x + j, channel);
            patch[turn & 4 ? across * side + down : down * side + across] = (float)(sum * scale);
        }
    }
    gbs_centre_patch(patch, side * side);
}

void gbs_draw_patch(const gbs_patch_pool *pool, gbs_rng_key rng, size_t number, float *patch)
{
    gbs_stream stream = gbs_stream_at(&rng, number, 0);
    const size_t drawn = (size_t)(gbs_stream_uniform(&stream) * (double)gbs_pool_size(pool));
    size_t low = 0;

    for (size_t high = pool->count; high - low > 1;) {
        const size_t middle = (low + high) / 2;

        if (pool->starts[middle] <= drawn)
            low = middle;
        else
            high = middle;
    }

    const size_t across = pool->photos[low].shape.width - pool->side + 1;
    const size_t place = drawn - pool->starts[low];

    gbs_cut_patch(&pool->photos[low], pool->side, pool->tops[low] + place / across, place % across,
                  (unsigned)(gbs_stream_uniform(&stream) * TURNS), patch);
}

gbs_status gbs_refuse_small(const gbs_table *data, size_t side)
{
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: no picture holds a patch of %zu x %zu pixels; give larger pictures, or "
                    "train with a smaller --patch",
                    data->origin, side, side);
}
