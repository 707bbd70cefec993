/* A row's context, as the features through which it shifts a machine's biases. Their order and
 * scales are part of the model's file, and docs/sequences.md lists them.
 *
 * The next number of a smooth series is known far more closely than its column's spread, and a
 * machine would have to find that out as the small difference of large inputs. So a Gaussian unit
 * holds only what a linear regression on the features leaves, in that regression's own deviations.
 * The regressions are the *trend*: one for each number of earlier rows that a cell may have. */
#ifndef GBS_DATA_SCHEMA_CONTEXT_H
#define GBS_DATA_SCHEMA_CONTEXT_H

#include "data/schema/schema.h"

enum {
    GBS_MAX_HISTORY = 1000
};

/* A *frame* has a float for each unit of a schema, one group after another. NaN is missing. */
typedef struct gbs_row_context {
    const float *given; /* a frame of the given columns */
    const float *now;   /* where the row's own frame would be, right after the earlier ones */
    size_t depth;       /* how many of those there are */
} gbs_row_context;

/* Where a group starts in a frame. */
size_t gbs_frame_offset(const gbs_schema *schema, size_t group);

/* Sets a column that has its kind aside, as part of the context. */
void gbs_make_given(gbs_column *column);

/* How many features a given column has. */
size_t gbs_given_features(const gbs_units *units, size_t unit);

/* The last step of gbs_schema_finish(). */
gbs_status gbs_lay_out_context(gbs_schema *schema);

/* Those of one row, unscaled. A missing cell keeps what `features` has on entry. */
void gbs_frame_features(const gbs_schema *schema, const float *cells, float *features);

void gbs_context_features(const gbs_schema *schema, gbs_row_context context, float *features);

/* The trend has a regression for each Gaussian unit at each level. Level 0 has no regressor, 1 has
 * the given columns' features, and each further one those of another earlier row. */
typedef struct gbs_trend_shape {
    size_t group, units; /* of the Gaussian columns; 0 units where there are none */
    size_t levels;
    size_t regressors; /* at the last level */
    size_t stride;     /* of a regression: padded slopes, then a block of the numbers below */
} gbs_trend_shape;

enum {
    GBS_TREND_INTERCEPT,
    GBS_TREND_DEVIATION,
    GBS_TREND_KNOWS_GAPS /* nonzero if it was fitted on rows that lacked given cells */
};

gbs_trend_shape gbs_trend_shape_of(const gbs_schema *schema);

static inline size_t gbs_trend_size(gbs_trend_shape shape)
{
    return shape.levels * shape.units * shape.stride;
}

static inline float *gbs_regression_at(const gbs_schema *schema, gbs_trend_shape shape,
                                       size_t level, size_t unit)
{
    return schema->context.trend + (level * shape.units + unit) * shape.stride;
}

/* A cell is mean + deviation * its unit's value. */
typedef struct gbs_expectation {
    double mean, deviation;
} gbs_expectation;

gbs_expectation gbs_expect_cell(const gbs_schema *schema, gbs_row_context context,
                                const float *features, size_t group, size_t unit);

/* Writes a context's features, and turns the row's cells, which come by group, into units' values.
 */
void gbs_enter_context(const gbs_schema *schema, gbs_row_context context, float *const cells[],
                       float *features);

#endif
