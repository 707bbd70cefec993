/* Single pictures: changing the shape of one, and drawing it pixel for pixel. */
#ifndef GBS_FORMATS_IMAGE_PHOTO_H
#define GBS_FORMATS_IMAGE_PHOTO_H

#include "formats/image/montage.h"

/* Writes the picture of a table of one row into a row of `to`, in that table's shape and tones.
 * Each new pixel is the mean over the area that it covers. */
gbs_status gbs_resample(const gbs_table *from, gbs_table *to, size_t row);

/* A table of `rows` black pictures, of 8 bits or with a greater `white` of 16. */
gbs_status gbs_pictures_create(const char *origin, size_t rows, gbs_picture shape, double white,
                               gbs_table **table);

/* Replaces a table of one picture by one of this shape. */
gbs_status gbs_reshape_picture(gbs_table **table, gbs_picture shape);

/* A photograph as it is, or any other table as a grid. A `plain` canvas has 8 bits and no alpha. */
gbs_status gbs_canvas_draw(const gbs_table *table, bool plain, gbs_canvas *canvas);

#endif
