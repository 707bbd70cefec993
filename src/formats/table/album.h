/* An album is a table of pictures that keep their own sizes: each of its rows stands for a table of
 * one picture. Its own cells are one column of zeros. */
#ifndef GBS_FORMATS_TABLE_ALBUM_H
#define GBS_FORMATS_TABLE_ALBUM_H

#include "formats/table/table.h"

/* Takes `picture` over, even if it fails. `*album` is NULL at first, and is then named `origin`. */
gbs_status gbs_album_add(gbs_table **album, const char *origin, gbs_table *picture);

/* The failure for an album that is given to anything but a model of patches. */
static inline gbs_status gbs_refuse_album(const gbs_table *album)
{
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "%s: pictures of any sizes serve only a model of patches; drop --patch, or "
                    "give pictures of one shape",
                    album->origin);
}

#endif
