/* Adding pictures to an album. */
#include "formats/table/album.h"

#include <math.h>

#include "base/text.h"
#include "formats/table/items.h"

static gbs_status add_row(gbs_table **album, const char *origin)
{
    if (*album == NULL)
        GBS_TRY(gbs_table_create(origin, 0, 1, GBS_CELLS_BYTE, album));

    gbs_table *table = *album;

    GBS_TRY(
        gbs_reserve(&table->album, &table->album_capacity, table->rows + 1, sizeof(gbs_table *)));
    return gbs_table_append_rows(table, &(uint8_t){0}, GBS_CELLS_BYTE, 1);
}

gbs_status gbs_album_add(gbs_table **album, const char *origin, gbs_table *picture)
{
    GBS_TRY(gbs_table_unless(add_row(album, origin), &picture));
    (*album)->album[(*album)->rows - 1] = picture;
    return GBS_OK;
}

gbs_status gbs_table_add_picture(gbs_table **album, const void *items, const char *type,
                                 const size_t sizes[3], double white)
{
    const gbs_item_type *item = gbs_item_type_find(type);
    const size_t cells = gbs_times(gbs_times(sizes[0], sizes[1]), sizes[2]);
    char origin[2 * GBS_NUMBER_SIZE];
    gbs_table *picture = NULL;

    gbs_format(origin, sizeof origin, "picture %zu", *album != NULL ? (*album)->rows + 1 : 1);
    if (item == NULL || cells == 0 || (sizes[2] != GBS_GREY && sizes[2] != GBS_RGB) ||
        !(white >= 0 && isfinite(white)) || (*album != NULL && (*album)->album == NULL))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: it cannot be added; give at least one pixel of 1 or 3 real numbers, a "
                        "white of 0 or more, and a table that this call began",
                        origin);
    GBS_TRY(gbs_check_memory((double)cells));
    GBS_TRY(gbs_table_create(origin, 0, 1, GBS_CELLS_BYTE, &picture));
    GBS_TRY(gbs_table_unless(gbs_items_append(picture, item, items, cells), &picture));

    picture->rows = picture->row_capacity = 1;
    picture->columns = cells;
    picture->picture = (gbs_picture){sizes[0], sizes[1], sizes[2]};
    picture->white = white;
    return gbs_album_add(album, "the data", picture);
}
