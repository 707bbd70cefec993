/* A folder of pictures as a table, and its subfolders as their classes. */
#ifndef GBS_FORMATS_IMAGE_FOLDER_H
#define GBS_FORMATS_IMAGE_FOLDER_H

#include "formats/table/table.h"

/* A row for each picture, named by its path within the folder. On failure it may leave a table in
 * `*table`, which the caller destroys. */
gbs_status gbs_folder_read(const char *folder, const gbs_context *ctx,
                           const gbs_read_config *config, gbs_table **table);

/* One column, in the same order: the subfolder that each picture is under, or a missing cell. */
gbs_status gbs_folder_classes(const char *folder, gbs_table **classes);

/* Gives a file's one picture the size of the option "shape", and the channels of any model. */
gbs_status gbs_fit_picture(gbs_table **table, const gbs_read_config *config);

#endif
