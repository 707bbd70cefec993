/* Least squares for the trend. Eliminating the regressors in order from one matrix of products
 * gives the regression at every level on the way. */
#include "base/inverse.h"
#include "models/conditional/conditional.h"

enum {
    ROWS_A_REGRESSOR = 2 /* with fewer, a level keeps the regression of the one before */
};

#define PRODUCTS_BUDGET 3e9 /* multiplications */
#define RIDGE 1e-7          /* for each row, and beside that */
#define PRIOR_ROWS 0.01

/* In the column's own deviations. Without a floor, a counter would have an infinite likelihood. */
#define MIN_DEVIATION 1e-3

/* The terms are a constant, the regressors and then the Gaussian cells. */
typedef struct fitting {
    const gbs_schema *schema;
    gbs_trend_shape shape;
    size_t terms;
    double *products; /* terms x terms */
    double rows;
    bool has_gaps; /* among the given cells */
} fitting;

/* Whether the row and the `lags` before it have all their Gaussian cells. */
static bool is_whole(const fitting *job, gbs_row_context context, size_t lags)
{
    const float *cells = context.now + gbs_frame_offset(job->schema, job->shape.group);
    bool is = context.depth >= lags;

    for (size_t lag = 0; is && lag <= lags; lag++)
        for (size_t unit = 0; unit < job->shape.units; unit++)
            is &= !isnan((cells - lag * job->schema->unit_count)[unit]);
    return is;
}

static void add_row(fitting *job, gbs_row_context context, float *features, double *terms)
{
    const gbs_schema *schema = job->schema;
    const float *cells = context.now + gbs_frame_offset(schema, job->shape.group);

    gbs_context_features(schema, context, features);
    terms[0] = 1;
    for (size_t i = 0; i < job->shape.regressors; i++)
        terms[1 + i] = features[i];
    for (size_t unit = 0; unit < job->shape.units; unit++)
        terms[1 + job->shape.regressors + unit] = isnan(cells[unit]) ? 0 : cells[unit];
    for (size_t i = 0; i < gbs_given_count(schema); i++)
        job->has_gaps |= isnan(context.given[i]);

    /* The cells' products with each other are not needed. */
    for (size_t i = 0; i < job->terms; i++) {
        const size_t end = i <= job->shape.regressors ? job->terms : i + 1;

        for (size_t j = i; terms[i] != 0 && j < end; j++)
            job->products[i * job->terms + j] += terms[i] * terms[j];
    }
    job->rows++;
}

/* The rows with a whole history, or with as much of one as many have. If few are whole at all, any.
 */
static gbs_status add_rows(fitting *job, gbs_arena *arena, const gbs_rows *all, size_t *levels)
{
    gbs_rows rows = gbs_rows_thin(arena, all, all->count);
    float *features = gbs_arena_alloc(arena, gbs_padded(job->schema->context.count), sizeof(float));
    double *terms = gbs_arena_alloc(arena, job->terms, sizeof *terms);
    const double each = (double)(job->shape.regressors + 1) * (double)job->terms;

    GBS_TRY(gbs_arena_status(arena));
    for (*levels = job->shape.levels;; --*levels) {
        rows.count = 0;
        for (size_t i = 0; i < all->count; i++)
            if (*levels == 1 ||
                is_whole(job, gbs_context_at(all->source, all->numbers[i]), *levels - 2))
                rows.numbers[rows.count++] = all->numbers[i];
        if (*levels == 1 || 4 * rows.count >= all->count)
            break;
    }

    rows = gbs_rows_thin(arena, &rows, (size_t)(PRODUCTS_BUDGET / each) + 1);
    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < rows.count; i++)
        add_row(job, gbs_context_at(rows.source, rows.numbers[i]), features, terms);
    for (size_t i = 0; i < job->terms; i++)
        for (size_t j = 0; j < i; j++)
            job->products[i * job->terms + j] = job->products[j * job->terms + i];
    for (size_t i = 1; i <= job->shape.regressors; i++)
        job->products[i * job->terms + i] += PRIOR_ROWS + RIDGE * job->rows;
    return GBS_OK;
}

/* The deviation is that of new rows, by generalised cross-validation. Where it is no smaller than
 * at the level before, that level's regression serves. */
static void read_level(const fitting *job, size_t level, size_t regressors, bool is_fitted)
{
    const size_t slopes = job->shape.stride - GBS_BLOCK;
    const double left = 1 - (double)(regressors + 1) / (job->rows + 1);

    for (size_t unit = 0; unit < job->shape.units; unit++) {
        const size_t own = 1 + job->shape.regressors + unit;
        const double squares = fmax(0, job->products[own * job->terms + own]);
        const double deviation = fmax(MIN_DEVIATION, sqrt(squares / job->rows) / left);
        float *regression = gbs_regression_at(job->schema, job->shape, level, unit);

        if (level > 0) {
            memcpy(regression, gbs_regression_at(job->schema, job->shape, level - 1, unit),
                   job->shape.stride * sizeof *regression);
            if (!is_fitted || !(deviation < regression[slopes + GBS_TREND_DEVIATION]))
                continue;
        }
        for (size_t i = 0; i < regressors; i++)
            regression[i] = (float)job->products[(1 + i) * job->terms + own];
        regression[slopes + GBS_TREND_INTERCEPT] = (float)job->products[own];
        regression[slopes + GBS_TREND_DEVIATION] =
            (float)(squares > 0 || level > 0 ? deviation : 1);
        regression[slopes + GBS_TREND_KNOWS_GAPS] = job->has_gaps;
    }
}

gbs_status gbs_fit_trend(gbs_arena *arena, const gbs_schema *schema, const gbs_rows *rows)
{
    fitting job = {schema, gbs_trend_shape_of(schema)};
    size_t levels = 0;

    if (job.shape.units == 0)
        return GBS_OK;
    job.terms = 1 + job.shape.regressors + job.shape.units;
    job.products = gbs_arena_alloc(arena, job.terms, job.terms * sizeof *job.products);
    GBS_TRY(add_rows(&job, arena, rows, &levels));

    for (size_t level = 0, done = 0; level < job.shape.levels; level++) {
        const size_t regressors =
            level == 0 ? 0 : schema->context.of_given + (level - 1) * schema->context.of_frame;
        const bool is_fitted =
            level == 0 || (level < levels && (double)(ROWS_A_REGRESSOR * regressors) < job.rows);

        if (is_fitted) {
            gbs_invert(job.products, job.terms, done, regressors + 1 - done);
            done = regressors + 1;
        }
        read_level(&job, level, regressors, is_fitted);
    }
    return GBS_OK;
}
