/* A model's parameters as the plain arrays of `export` and `import`. */
#ifndef GBS_MODEL_ARRAYS_H
#define GBS_MODEL_ARRAYS_H

#include "model/model.h"

enum {
    GBS_PATH_SIZE = 4096
};

/* A layer's slots in the order of the arrays: the visible ones by column, the hidden by group. */
typedef struct gbs_slots {
    gbs_slot *slots;
    size_t count;
} gbs_slots;

gbs_slots gbs_layer_slots(gbs_pool *pool, const gbs_model *model, gbs_set layer);

/* A slot's own parameter of this name, or NULL where its kind has none. */
float *gbs_own_at(const gbs_graph *graph, gbs_slot slot, const char *name);

/* "DIRECTORY/visible_bias.npy", or "DIRECTORY/weights.npy" where `layer` is NULL. */
const char *gbs_array_path(char path[GBS_PATH_SIZE], const char *directory, const char *layer,
                           const char *name);

#endif
