/* Pictures are read into an album, and then joined into one table unless they keep their sizes. */
#include "formats/image/folder.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/files/listing.h"
#include "base/text.h"
#include "formats/image/photo.h"
#include "formats/stream/encoding.h"
#include "formats/table/album.h"
#include "formats/table/formats.h"

static gbs_status list(const char *folder, gbs_listing *listing)
{
    GBS_TRY(gbs_list_pictures(folder, listing));
    if (listing->count > 0)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_FILE,
                    "%s: is a folder with no .png, .jpg or .jpeg file; give the name of a file in "
                    "it, or a folder of pictures",
                    folder);
}

gbs_status gbs_fit_picture(gbs_table **table, const gbs_read_config *config)
{
    const gbs_picture own = (*table)->picture;
    gbs_picture shape = own;

    if (config->shape != NULL)
        GBS_TRY(gbs_parse_shape(config->shape, &shape));
    shape.channels = own.channels;
    if (config->precedent != NULL && config->precedent->picture.height == shape.height &&
        config->precedent->picture.width == shape.width)
        shape.channels = config->precedent->picture.channels;
    return memcmp(&shape, &own, sizeof own) != 0 ? gbs_reshape_picture(table, shape) : GBS_OK;
}

static gbs_status decode(gbs_input *input, const gbs_context *ctx, const gbs_read_config *config,
                         gbs_table **picture)
{
    gbs_read_config whole = *config;
    const uint8_t *head = NULL;
    size_t size = 0;

    whole.ignores_grids = true;
    GBS_TRY(gbs_input_peek(input, GBS_HEAD_SIZE, &head, &size));
    if (!gbs_png_claims(head, size) && !gbs_jpeg_claims(head, size))
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: is neither PNG nor JPEG, despite its name; save it as one, or move it "
                        "out of the folder",
                        gbs_input_origin(input));
    GBS_TRY(
        (gbs_png_claims(head, size) ? gbs_png_read : gbs_jpeg_read)(input, ctx, &whole, picture));
    return gbs_fit_picture(picture, config);
}

static gbs_status read_picture(const char *path, const gbs_context *ctx,
                               const gbs_read_config *config, gbs_table **picture)
{
    gbs_input *input = NULL;

    GBS_TRY(gbs_input_open(path, &input));

    const gbs_status status = decode(input, ctx, config, picture);

    gbs_input_close(input);
    return gbs_table_unless(status, picture);
}

static gbs_status check_same_size(const gbs_table *first, const gbs_table *other,
                                  const gbs_read_config *config)
{
    const gbs_picture one = first->picture;
    const gbs_picture two = other->picture;

    if (config->keeps_pictures || (one.height == two.height && one.width == two.width))
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: it is %zux%zu, and %s is %zux%zu; resize them all with a flag such as "
                    "--shape %zux%zu%s",
                    other->origin, two.height, two.width, first->origin, one.height, one.width,
                    one.height, one.width,
                    config->precedent != NULL ? "" : ", or train on their patches with --patch 8");
}

static gbs_status read_album(const char *folder, const gbs_listing *listing, const gbs_context *ctx,
                             const gbs_read_config *config, gbs_table **album)
{
    double bytes = 0;

    for (size_t row = 0; row < listing->count; row++) {
        gbs_table *picture = NULL;

        GBS_TRY(read_picture(listing->paths[row], ctx, config, &picture));
        GBS_TRY(gbs_album_add(album, folder, picture));
        GBS_TRY(check_same_size((*album)->album[0], picture, config));
        if (!config->keeps_pictures && picture->columns > GBS_MAX_COLUMNS)
            return GBS_FAIL(GBS_ERROR_DATA,
                            "%s: it is too large to be one row; shrink the pictures with a flag "
                            "such as --shape 32x32, or train on their patches with --patch 8",
                            picture->origin);
        bytes += (double)(picture->columns * gbs_cell_size(picture->type));
        if (bytes > (double)gbs_memory_limit())
            return GBS_FAIL(GBS_ERROR_MEMORY,
                            "%s: its first %zu pictures fill the memory; use fewer, or shrink them "
                            "with --shape",
                            folder, row + 1);
        GBS_TRY(gbs_progress(ctx, "reading", "pictures", row + 1, listing->count));
    }
    return GBS_OK;
}

/* The table has colour if any picture has, and 16 bits likewise. */
static gbs_status join(gbs_table *album, gbs_table **table)
{
    gbs_picture shape = album->album[0]->picture;
    double white = GBS_WHITE;

    for (size_t row = 0; row < album->rows; row++) {
        shape.channels = gbs_max(shape.channels, album->album[row]->picture.channels);
        white = album->album[row]->white > white ? album->album[row]->white : white;
    }
    GBS_TRY(gbs_pictures_create(album->origin, album->rows, shape, white, table));
    for (size_t row = 0; row < album->rows; row++) {
        GBS_TRY(gbs_resample(album->album[row], *table, row));
        gbs_table_destroy(album->album[row]);
        album->album[row] = NULL;
    }
    return GBS_OK;
}

static gbs_status read_listed(const char *folder, gbs_listing *listing, const gbs_context *ctx,
                              const gbs_read_config *config, gbs_table **table)
{
    GBS_TRY(list(folder, listing));
    GBS_TRY(read_album(folder, listing, ctx, config, table));
    if (!config->keeps_pictures) {
        gbs_table *album = *table;

        *table = NULL;

        const gbs_status status = join(album, table);
        gbs_table_destroy(album);
        GBS_TRY(status);
    }

    for (size_t row = 0; row < listing->count; row++) {
        const char *name = listing->paths[row] + listing->prefix;

        GBS_TRY(gbs_table_set_row_name(*table, row, name));
        (*table)->has_subfolders |= strchr(name, '/') != NULL;
    }
    if (listing->others > 0)
        gbs_notice(ctx, "%s: passed over %zu file%s that %s not .png, .jpg or .jpeg", folder,
                   listing->others, gbs_plural(listing->others),
                   listing->others == 1 ? "is" : "are");
    return GBS_OK;
}

gbs_status gbs_folder_read(const char *folder, const gbs_context *ctx,
                           const gbs_read_config *config, gbs_table **table)
{
    const gbs_precedent *trained = config->precedent;
    gbs_read_config sized = *config;
    gbs_listing listing = {0};
    char shape[2 * GBS_NUMBER_SIZE];

    if (config->shape == NULL && !config->keeps_pictures && trained != NULL &&
        trained->picture.height > 0)
        sized.shape = gbs_format(shape, sizeof shape, "%zux%zu", trained->picture.height,
                                 trained->picture.width);

    const gbs_status status = read_listed(folder, &listing, ctx, &sized, table);

    gbs_listing_release(&listing);
    return status;
}

static gbs_status name_classes(const char *folder, gbs_listing *listing, gbs_table **classes)
{
    char name[PATH_MAX];

    GBS_TRY(list(folder, listing));
    GBS_TRY(gbs_table_create(folder, listing->count, 1, GBS_CELLS_BYTE, classes));
    for (size_t row = 0; row < listing->count; row++) {
        const char *path = listing->paths[row] + listing->prefix;
        const size_t length = strcspn(path, "/");

        gbs_format(name, sizeof name, "%.*s", (int)length, path);
        if (path[length] != '\0' && !gbs_is_utf8(name, length))
            return GBS_FAIL(
                GBS_ERROR_DATA,
                "%s: its subfolder's name is not UTF-8, so it names no class; rename it",
                listing->paths[row]);
        GBS_TRY(path[length] != '\0' ? gbs_table_set_label(*classes, row, 0, name)
                                     : gbs_table_set_number(*classes, row, 0, NAN));
    }
    if (gbs_table_holds_text(*classes, 0))
        return GBS_OK;
    return GBS_FAIL(
        GBS_ERROR_DATA,
        "%s: no picture is in a subfolder; put those of each class into one of its name", folder);
}

gbs_status gbs_folder_classes(const char *folder, gbs_table **classes)
{
    gbs_listing listing = {0};

    *classes = NULL;

    const gbs_status status = name_classes(folder, &listing, classes);

    gbs_listing_release(&listing);
    return gbs_table_unless(status, classes);
}
