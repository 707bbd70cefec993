/* Rows of data or of samples, in one form, so that the two can be compared. */
#ifndef GBS_DIAGNOSE_CLOUD_H
#define GBS_DIAGNOSE_CLOUD_H

#include "model/model.h"
#include "model/scan.h"

enum {
    GBS_NAME_SIZE = 128 /* holds a column's name and a label, each cut to a line's worth */
};

/* A unit's value for each of the schema's columns. Holes and columns set aside are NaN. */
typedef struct gbs_cloud {
    const gbs_schema *schema;
    size_t rows;
    float *cells;
} gbs_cloud;

static inline float *gbs_cloud_row(const gbs_cloud *cloud, size_t row)
{
    return cloud->cells + row * cloud->schema->count;
}

gbs_cloud gbs_cloud_take(gbs_pool *pool, const gbs_schema *schema, size_t rows);

/* Copies the visible values of a batch into the rows from `first` on, as far as there is room. */
void gbs_cloud_fill(const gbs_cloud *cloud, size_t first, const gbs_batch *batch);

/* The rows of a scan, whose graph, source, rows and greys the caller sets. Those of a stack are
 * read at its bottom. */
gbs_status gbs_cloud_scan(gbs_cloud *cloud, gbs_pool *pool, gbs_scan scan,
                          const gbs_options *options);

/* One number that a row has: a column's value, or whether the column is at a level. There is one
 * for each visible slot, in the order of the columns. */
typedef struct gbs_feature {
    size_t column;
    size_t level; /* GBS_NOWHERE for the value itself */
} gbs_feature;

gbs_feature *gbs_list_features(gbs_pool *pool, const gbs_model *model);

/* The feature's slot, in the graph at the bottom of the model. */
gbs_slot gbs_feature_slot(gbs_feature feature, const gbs_schema *schema);

/* Writes the feature's number for each row of the cloud. A hole stays NaN. */
void gbs_feature_read(gbs_feature feature, const gbs_cloud *cloud, float *numbers);

/* "body_mass_g", "species=Adelie" or "column 7". Returns `name`. */
const char *gbs_feature_name(gbs_feature feature, const gbs_schema *schema,
                             char name[GBS_NAME_SIZE]);

/* A column's level as the user writes it. */
const char *gbs_level_name(const gbs_column *column, size_t level, char text[GBS_NUMBER_SIZE]);

#endif
