/* The pictures of a table, and the patches that can be cut from them. */
#ifndef GBS_MODELS_PATCHES_PICTURES_H
#define GBS_MODELS_PATCHES_PICTURES_H

#include "models/patches/patches.h"

/* A view of one picture. */
typedef struct gbs_photo {
    const gbs_table *table;
    size_t first; /* its first stored cell */
    gbs_picture shape;
    double white;
} gbs_photo;

/* One for each row. It fails unless each cell is a tone, or is missing where that is allowed. */
gbs_status gbs_open_photos(gbs_arena *arena, const gbs_table *data, bool allows_missing,
                           gbs_photo **photos);

/* In the picture's own units. */
static inline double gbs_tone(const gbs_photo *photo, size_t pixel, size_t channel)
{
    return gbs_table_stored(photo->table, photo->first + pixel * photo->shape.channels + channel);
}

/* The mean-free luminance of the patch whose first pixel is at (y, x). `turn` is one of the eight
 * ways to turn or mirror a square, and 0 leaves it as it is. */
void gbs_cut_patch(const gbs_photo *photo, size_t side, size_t y, size_t x, unsigned turn,
                   float *patch);

/* All the patches in some lines of each of some pictures. */
typedef struct gbs_patch_pool {
    const gbs_photo *photos;
    size_t count, side;
    size_t *tops;   /* each picture's first such line */
    size_t *starts; /* the number of its first patch, and last of all their count */
} gbs_patch_pool;

/* A run's dataset has two as its own. */
enum {
    GBS_TRAINING_POOL,
    GBS_HELD_OUT_POOL
};

static inline size_t gbs_pool_size(const gbs_patch_pool *pool)
{
    return pool->starts[pool->count];
}

/* Any of its patches, turned in any way, with equal chances. */
void gbs_draw_patch(const gbs_patch_pool *pool, gbs_rng_key rng, size_t number, float *patch);

/* The failure for data without a single patch. */
gbs_status gbs_refuse_small(const gbs_table *data, size_t side);

#endif
