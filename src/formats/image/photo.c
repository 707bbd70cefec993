/* Resampling by areas, and a photograph's canvas. */
#include "formats/image/photo.h"

#include <math.h>
#include <string.h>

gbs_status gbs_pictures_create(const char *origin, size_t rows, gbs_picture shape, double white,
                               gbs_table **table)
{
    GBS_TRY(gbs_table_create(origin, rows, gbs_picture_cells(shape),
                             white > GBS_WHITE ? GBS_CELLS_FLOAT : GBS_CELLS_BYTE, table));
    (*table)->picture = shape;
    (*table)->divisor = (*table)->white = white;
    return GBS_OK;
}

/* Along a side that goes from `old` pixels to `new`, lengths count in 1 / (old x new) of it. This
 * is how much of old pixel `from` lies in new pixel `to`. */
static double overlap(size_t from, size_t old, size_t to, size_t new)
{
    return (double)(gbs_min((from + 1) * new, (to + 1) * old) - gbs_max(from * new, to * old));
}

static void average_area(const gbs_table *from, gbs_picture new, size_t y, size_t x,
                         double colour[GBS_RGB])
{
    const gbs_picture old = from->picture;

    for (size_t i = y * old.height / new.height; i *new.height < (y + 1) * old.height; i++) {
        for (size_t j = x * old.width / new.width; j *new.width < (x + 1) * old.width; j++) {
            const double share = overlap(i, old.height, y, new.height) *
                                 overlap(j, old.width, x, new.width) /
                                 (double)(old.height * old.width);
            const size_t pixel = (i * old.width + j) * old.channels;

            for (size_t channel = 0; channel < GBS_RGB; channel++)
                colour[channel] += share * gbs_table_stored(from, pixel + channel % old.channels);
        }
    }
}

gbs_status gbs_resample(const gbs_table *from, gbs_table *to, size_t row)
{
    const gbs_picture shape = to->picture;

    if (memcmp(&shape, &from->picture, sizeof shape) == 0 && from->white == to->white) {
        const size_t bytes = to->columns * gbs_cell_size(to->type);

        memcpy((char *)to->cells + row * bytes, from->cells, bytes);
        return GBS_OK;
    }
    for (size_t pixel = 0; pixel < shape.height * shape.width; pixel++) {
        double colour[GBS_RGB] = {0};

        average_area(from, shape, pixel / shape.width, pixel % shape.width, colour);
        if (shape.channels == GBS_GREY)
            colour[0] = (colour[0] + colour[1] + colour[2]) / GBS_RGB;
        for (size_t channel = 0; channel < shape.channels; channel++)
            GBS_TRY(gbs_table_set_number(to, row, pixel * shape.channels + channel,
                                         round(colour[channel] * to->white / from->white)));
    }
    return GBS_OK;
}

gbs_status gbs_reshape_picture(gbs_table **table, gbs_picture shape)
{
    gbs_table *old = *table;
    gbs_table *new = NULL;

    GBS_TRY(gbs_check_columns(old->origin, gbs_picture_cells(shape)));
    GBS_TRY(gbs_pictures_create(old->origin, 1, shape, old->white, &new));
    GBS_TRY(gbs_table_unless(gbs_resample(old, new, 0), &new));
    new->is_one_picture = true;
    gbs_table_destroy(old);
    *table = new;
    return GBS_OK;
}

gbs_status gbs_canvas_draw(const gbs_table *table, bool plain, gbs_canvas *canvas)
{
    const gbs_picture shape = table->picture;

    if (!table->is_photo)
        return gbs_montage_draw(table, canvas);

    canvas->is_deep = !plain && table->white > GBS_WHITE;

    const size_t channels = shape.channels + (!plain && table->alpha != NULL);
    const double scale = plain ? GBS_WHITE / table->white : 1;

    canvas->shape = (gbs_picture){shape.height, shape.width, channels << canvas->is_deep};
    GBS_TRY(gbs_canvas_allocate(canvas));

    uint8_t *byte = canvas->pixels;

    for (size_t pixel = 0; pixel < shape.height * shape.width; pixel++) {
        for (size_t channel = 0; channel < channels; channel++) {
            const long tone =
                channel < shape.channels
                    ? lround(scale * gbs_table_stored(table, pixel * shape.channels + channel))
                    : table->alpha[pixel];

            if (canvas->is_deep)
                *byte++ = (uint8_t)(tone / (GBS_WHITE + 1));
            *byte++ = (uint8_t)tone;
        }
    }
    return GBS_OK;
}
