/* A table drawn as a grid of pictures, and such a drawing read as a table again. */
#ifndef GBS_FORMATS_IMAGE_MONTAGE_H
#define GBS_FORMATS_IMAGE_MONTAGE_H

#include "formats/table/table.h"

enum {
    GBS_MONTAGE_NOTE_SIZE = 256
};

typedef struct gbs_canvas {
    gbs_picture shape;
    uint8_t *pixels; /* height x width x channels; release with free() */
    bool is_deep;    /* 16 bits a channel, which it holds as twice the channels */

    /* How a table lies on it. A canvas without a note that fits it is one picture. */
    char note[GBS_MONTAGE_NOTE_SIZE];
} gbs_canvas;

static inline uint8_t *gbs_canvas_line(const gbs_canvas *canvas, size_t y)
{
    return canvas->pixels + y * canvas->shape.width * canvas->shape.channels;
}

/* Gives a canvas its pixels, all black. */
gbs_status gbs_canvas_allocate(gbs_canvas *canvas);

gbs_status gbs_montage_draw(const gbs_table *table, gbs_canvas *canvas);

/* Whether the canvas has a note that fits it. */
bool gbs_is_montage(const gbs_canvas *canvas);
gbs_status gbs_montage_read(const gbs_canvas *canvas, const char *origin, gbs_table **table);

#endif
