/* The option "shape", which makes each row of a table a picture. */
#include <stdlib.h>
#include <string.h>

#include "formats/formats.h"

enum {
    COLOUR_CHANNELS = 3,
    MOST_DIGITS = 9 /* so that a side fits in 32 bits */
};

/* Reads a side's length, and moves `*text` past it. Returns 0 where there is none. */
static size_t take_side(const char **text)
{
    const size_t digits = strspn(*text, "0123456789");
    const size_t side = digits > 0 && digits <= MOST_DIGITS ? strtoul(*text, NULL, 10) : 0;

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

gbs_status gbs_apply_shape(gbs_table *table, const gbs_options *options)
{
    gbs_picture picture;

    if (options->shape == NULL)
        return GBS_OK;
    GBS_TRY(gbs_parse_shape(options->shape, &picture));

    const size_t pixels = gbs_times(picture.height, picture.width);
    const bool can_widen = table->open_ended && table->row_start != NULL && table->names == NULL &&
                           table->labels == NULL && pixels < UINT32_MAX;
    if (can_widen)
        table->columns = gbs_max(table->columns, pixels);

    /* Such a row is no picture, but a model takes the shape for the cells beside the label. */
    if (options->label != NULL &&
        (table->columns - 1 == pixels || table->columns - 1 == gbs_times(pixels, COLOUR_CHANNELS)))
        return GBS_OK;

    picture.channels = table->columns == pixels ? 1 : COLOUR_CHANNELS;
    if (gbs_times(pixels, picture.channels) != table->columns)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: a row has %zu cells, but --shape %s has %zu pixels; give a shape with "
                        "one cell a pixel, or three for colour",
                        table->origin, table->columns, options->shape, pixels);
    table->picture = picture;
    return GBS_OK;
}
