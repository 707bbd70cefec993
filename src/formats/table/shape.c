/* The shape of a table's rows, and the option "shape", which makes each a picture. */
#include <stdlib.h>
#include <string.h>

#include "formats/table/formats.h"

enum {
    COLOUR_CHANNELS = 3,
    MAX_DIGITS = 9 /* so that a side fits in 32 bits */
};

/* Reads a side's length, and moves `*text` past it. Returns 0 where there is none. */
static size_t take_side(const char **text)
{
    const size_t digits = strspn(*text, "0123456789");
    const size_t side = digits > 0 && digits <= MAX_DIGITS ? strtoul(*text, NULL, 10) : 0;

    *text += digits;
    return side;
}

gbs_status gbs_parse_shape(const char *text, gbs_picture *picture)
{
    const char *rest = text;

    *picture = (gbs_picture){.height = take_side(&rest)};
    if (*rest == 'x' || *rest == 'X') {
        rest++;
        picture->width = take_side(&rest);
    }
    if (picture->height == 0 || picture->width == 0 || *rest != '\0')
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--shape: \"%s\" is not a shape; give HEIGHTxWIDTH, such as 28x28", text);
    return GBS_OK;
}

/* A photograph's alpha belongs to its own shape. */
static void set_picture(gbs_table *table, gbs_picture picture)
{
    if (memcmp(&picture, &table->picture, sizeof picture) != 0) {
        table->is_photo = false;
        table->alpha = NULL;
    }
    table->picture = picture;
}

gbs_status gbs_table_set_shape(gbs_table *table, const size_t *sizes, size_t rank)
{
    const size_t channels = rank == 3 ? sizes[2] : 1;
    size_t cells = 1;

    for (size_t axis = 0; axis < rank; axis++)
        cells = gbs_times(cells, sizes[axis]);
    if (cells != table->columns)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: a row has %zu cells, but the shape has %zu; give one with as many",
                        table->origin, table->columns, cells);

    table->is_vector = rank == 0;
    if ((rank == 2 || rank == 3) && (channels == 1 || channels == COLOUR_CHANNELS))
        set_picture(table, (gbs_picture){sizes[0], sizes[1], channels});
    else
        set_picture(table, (gbs_picture){0});
    return GBS_OK;
}

size_t gbs_table_shape(const gbs_table *table, size_t sizes[3])
{
    const gbs_picture *picture = &table->picture;

    sizes[0] = picture->height > 0 ? picture->height : table->columns;
    sizes[1] = picture->width;
    sizes[2] = picture->channels;
    if (picture->height > 0)
        return picture->channels > 1 ? 3 : 2;
    return table->is_vector ? 0 : 1;
}

gbs_status gbs_apply_shape(gbs_table *table, const gbs_read_config *config)
{
    gbs_picture picture;

    if (config->shape == NULL)
        return GBS_OK;
    GBS_TRY(gbs_parse_shape(config->shape, &picture));

    const size_t pixels = gbs_times(picture.height, picture.width);
    const bool can_widen = table->open_ended && table->row_start != NULL && table->names == NULL &&
                           table->labels == NULL && pixels <= GBS_MAX_COLUMNS;
    if (can_widen)
        table->columns = gbs_max(table->columns, pixels);

    /* Such a row is no picture, but a model takes the shape for the cells beside the label. */
    if (config->label != NULL &&
        (table->columns - 1 == pixels || table->columns - 1 == gbs_times(pixels, COLOUR_CHANNELS)))
        return GBS_OK;

    picture.channels = table->columns == pixels ? 1 : COLOUR_CHANNELS;
    if (gbs_times(pixels, picture.channels) != table->columns)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: a row has %zu cells, but --shape %s has %zu pixels; give a shape with "
                        "one cell a pixel, or three for colour",
                        table->origin, table->columns, config->shape, pixels);
    set_picture(table, picture);
    return GBS_OK;
}
