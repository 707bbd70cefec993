/* A model's parameters as the plain arrays of `export` and `import`. */
#ifndef GBS_MODELS_ARRAYS_ARRAYS_H
#define GBS_MODELS_ARRAYS_ARRAYS_H

#include "couplings/embedding.h"
#include "model/model.h"

enum {
    GBS_PATH_SIZE = 4096,
    GBS_ARRAY_NAME_SIZE = 64
};

/* The files of a folder that are not on the list of arrays. */
#define GBS_COLUMNS_FILE "columns.json"
#define GBS_EDGES_FILE "edges.csv"
#define GBS_BLOCKS_FILE "edge_couplings.npy"
#define GBS_SYNCHRONY_FILE "synchrony_bias.npy"
#define GBS_VOCABULARY_FILE "vocabulary.json"
#define GBS_VECTORS_FILE "vectors.txt"

/* A layer's slots in the order of the arrays: the visible ones by column, the hidden by group. */
typedef struct gbs_slots {
    gbs_slot *slots;
    size_t count;
} gbs_slots;

/* `layer` is a set of groups of the model's graph, or in a stack of its lowest. */
gbs_slots gbs_layer_slots(gbs_arena *arena, const gbs_model *model, gbs_set layer);

/* A slot's own parameter of this name, or NULL where its kind has none. */
float *gbs_unit_param_at(const gbs_graph *graph, gbs_slot slot, const char *name);

/* Weight number `at` between two columns' units, whose block is read row by row. */
float *gbs_pair_weight(const gbs_model *model, const uint32_t columns[2], size_t at);
size_t gbs_pair_weight_count(const gbs_model *model, const uint32_t columns[2]);

typedef enum gbs_content {
    GBS_ARRAY_WEIGHTS,   /* between the slots of `rows` and those of `columns` */
    GBS_ARRAY_COUPLINGS, /* the same within one layer, and symmetric */
    GBS_ARRAY_EMBEDDING, /* a vector for each word; the slots are only counted */

    /* Vectors, with an entry for each slot of `rows`. */
    GBS_ARRAY_UNIT_PARAMS,
    GBS_ARRAY_SYNCHRONY, /* or for each number of units that are on */
    GBS_ARRAY_LEVELS,
    GBS_ARRAY_SHIFT,
    GBS_ARRAY_SCALE
} gbs_content;

typedef struct gbs_array {
    gbs_content content;
    const gbs_graph *graph;
    gbs_slots rows, columns;
    const char *param; /* the name of a unit parameter */
    bool is_needed;    /* there is no model without it */
    char file[GBS_ARRAY_NAME_SIZE];
} gbs_array;

/* It starts from {0}. Release it even on failure. */
typedef struct gbs_arrays {
    gbs_array *each;
    size_t count, capacity;
    gbs_arena arena;
} gbs_arrays;

/* Every array that the model has, from the lowest layer up. */
gbs_status gbs_arrays_list(gbs_arrays *arrays, const gbs_model *model);
const gbs_array *gbs_arrays_find(const gbs_arrays *arrays, const char *file);
void gbs_arrays_release(gbs_arrays *arrays);

static inline bool gbs_array_is_vector(const gbs_array *array)
{
    return array->content >= GBS_ARRAY_UNIT_PARAMS;
}

/* The parameter behind an entry, or NULL where there is none. */
float *gbs_array_parameter(const gbs_array *array, size_t row, size_t column);

/* An entry. Where the model has no such part, it is NaN in a vector and zero in a matrix. */
double gbs_array_entry(const gbs_model *model, const gbs_array *array, size_t row, size_t column);

/* The column behind entry `row` of a shift or a scale, or NULL if it is not continuous. */
gbs_column *gbs_array_column(const gbs_model *model, const gbs_array *array, size_t row);

/* "hidden_bias.npy" from "hidden_", "bias" and layer 1, and "hidden_bias_2.npy" for layer 2. */
const char *gbs_array_file(char file[GBS_ARRAY_NAME_SIZE], const char *owner, const char *part,
                           size_t layer);

const char *gbs_path_in(char path[GBS_PATH_SIZE], const char *directory, const char *file);

/* Lists the files of a folder that some model's export could have written. */
gbs_status gbs_find_exported(const char *directory, gbs_labels *files);

/* `export`, and its table of filters. `shape` is for a picture of the filters. */
gbs_status gbs_export(const gbs_model *model, const char *path, const gbs_context *ctx,
                      const gbs_read_config *shape);
gbs_status gbs_filter_table(const gbs_model *model, gbs_table **filters);

/* The model is empty. If its type is rbm, the files choose one. */
gbs_status gbs_import(gbs_model *model, const char *directory, const gbs_context *ctx,
                      const gbs_data_config *reading, const gbs_model_config *config);

/* Gives an empty rbm binary columns, and a graph of zeros with the config's one hidden layer. */
gbs_status gbs_build_blank(gbs_model *model, size_t visible, const gbs_data_config *reading,
                           const gbs_model_config *config);

#endif
