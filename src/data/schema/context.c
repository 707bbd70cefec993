/* The features of a context, and the trend that they predict. */
#include "data/schema/context.h"

#include <math.h>

enum {
    MAX_REGRESSORS = 512 /* whose fit takes a fraction of a second */
};

/* A given number also acts through how far it is past each of these, in deviations, so that its
 * effect can bend. */
static const float knots[] = {-1.3F, -0.8F, -0.4F, 0, 0.4F, 0.8F, 1.3F};

/* At first, the row k back is scaled by k to this power, which tightens the prior on its weights.
 * What the rows have in common, such as a melody's key, comes through their mean. */
#define LAG_POWER (-1.5)
#define MEAN_SCALE 2

size_t gbs_frame_offset(const gbs_schema *schema, size_t group)
{
    size_t offset = 0;

    for (size_t earlier = 0; earlier < group; earlier++)
        offset += schema->groups[earlier].count;
    return offset;
}

void gbs_make_given(gbs_column *column)
{
    column->given_kind = column->kind;
    column->kind = NULL;
    column->note = GBS_GIVEN_NOTE;
}

static bool bends(const gbs_kind *kind)
{
    return kind->form == GBS_REALS && kind->levels != 2;
}

size_t gbs_given_features(const gbs_units *units, size_t unit)
{
    return 1 + gbs_unit_slots(units, unit) + (bends(units->kind) ? GBS_COUNT_OF(knots) : 0);
}

static gbs_status view_given(gbs_schema *schema)
{
    gbs_schema *view = schema->context.given = gbs_arena_alloc(&schema->arena, 1, sizeof *view);

    GBS_TRY(gbs_arena_status(&schema->arena));
    GBS_TRY(gbs_schema_begin(view, schema->count));
    view->scale = schema->scale;
    view->alphabet = schema->alphabet;
    view->reading = schema->reading;
    for (size_t i = 0; i < schema->count; i++) {
        view->columns[i] = schema->columns[i];
        view->columns[i].kind = schema->columns[i].given_kind;
        view->columns[i].given_kind = NULL;
    }
    GBS_TRY(gbs_schema_finish(view));

    for (const gbs_units *units = view->groups; units < view->groups + view->group_count; units++)
        for (size_t unit = 0; unit < units->count; unit++)
            schema->context.of_given += gbs_given_features(units, unit);
    return GBS_OK;
}

gbs_status gbs_lay_out_context(gbs_schema *schema)
{
    gbs_context_layout *layout = &schema->context;

    for (size_t i = 0; i < schema->count && layout->given == NULL; i++)
        if (schema->columns[i].given_kind != NULL)
            GBS_TRY(view_given(schema));

    layout->of_frame = gbs_schema_slots(schema) + 1;
    layout->count = layout->of_given + (layout->history + (layout->history > 1)) * layout->of_frame;
    layout->scales = gbs_arena_alloc(&schema->arena, layout->history, sizeof *layout->scales);
    for (size_t lag = 1; lag <= layout->history && layout->scales != NULL; lag++)
        layout->scales[lag - 1] = (float)pow((double)lag, LAG_POWER);
    return gbs_arena_status(&schema->arena);
}

/* A count acts by its logarithm, as it would on a rate. */
static float feature_of(const gbs_units *units, size_t unit, float cell)
{
    if (units->kind->support == GBS_COUNTS)
        return log1pf(cell);
    return gbs_has_trials(units->kind) ? 2 * cell / (float)(units->levels[unit] - 1) : cell;
}

/* A missing cell leaves its features at zero, between those of a bit's two values, but for a flag.
 */
static float *write_given(const gbs_units *units, const float *cells, float *features)
{
    for (size_t unit = 0; unit < units->count; unit++) {
        const float cell = cells[unit];
        const bool is_seen = !isnan(cell);

        *features++ = !is_seen;
        if (is_seen && units->kind->form == GBS_INDICES)
            features[(size_t)cell] = 1;
        else if (is_seen)
            *features =
                units->kind->form == GBS_BITS ? 2 * cell - 1 : feature_of(units, unit, cell);

        const float number = *features;

        features += gbs_unit_slots(units, unit);
        for (size_t k = 0; bends(units->kind) && k < GBS_COUNT_OF(knots); k++)
            *features++ =
                is_seen ? fmaxf(0, knots[k] < 0 ? knots[k] - number : number - knots[k]) : 0;
    }
    return features;
}

void gbs_frame_features(const gbs_schema *schema, const float *cells, float *features)
{
    *features++ = 1;
    for (const gbs_units *units = schema->groups; units < schema->groups + schema->group_count;
         cells += units->count, features += units++->width) {
        const bool is_plain = units->kind->form == GBS_BITS || gbs_is_continuous(units->kind);

        for (size_t unit = 0; is_plain && unit < units->count; unit++)
            features[unit] = isnan(cells[unit]) ? features[unit] : cells[unit];
        for (size_t unit = 0; !is_plain && unit < units->count; unit++) {
            float *own = features + units->first_slot[unit];

            if (isnan(cells[unit]))
                continue;
            memset(own, 0, gbs_unit_slots(units, unit) * sizeof *own);
            if (units->kind->form == GBS_INDICES)
                own[(size_t)cells[unit]] = 1;
            else
                *own = feature_of(units, unit, cells[unit]);
        }
    }
}

static void write_history(const gbs_schema *schema, gbs_row_context context, float *features)
{
    const size_t width = schema->context.of_frame;
    const size_t history = schema->context.history;
    const size_t depth = gbs_min(context.depth, history);
    float *mean = features + history * width;

    for (size_t lag = depth; lag > 0; lag--) {
        float *frame = features + (lag - 1) * width;

        if (lag < depth)
            memcpy(frame, frame + width, width * sizeof *frame);
        gbs_frame_features(schema, context.now - lag * schema->unit_count, frame);
    }
    for (size_t lag = 1; lag <= depth && history > 1; lag++) {
        float *frame = features + (lag - 1) * width;
        const float scale = schema->context.scales[lag - 1];
        const float share = MEAN_SCALE / (float)depth;

        for (size_t i = 0; i < width; i++) {
            mean[i] += frame[i] * share;
            frame[i] *= scale;
        }
    }
}

void gbs_context_features(const gbs_schema *schema, gbs_row_context context, float *features)
{
    const gbs_schema *given = schema->context.given;

    memset(features, 0, schema->context.count * sizeof *features);
    for (size_t group = 0; given != NULL && group < given->group_count; group++)
        features = write_given(&given->groups[group],
                               context.given + gbs_frame_offset(given, group), features);
    write_history(schema, context, features);
}

/* ---- The trend ------------------------------------------------------------------------------- */

gbs_trend_shape gbs_trend_shape_of(const gbs_schema *schema)
{
    const gbs_context_layout *layout = &schema->context;
    gbs_trend_shape shape = {.levels = 1};

    for (size_t group = 0; group < schema->group_count; group++)
        if (schema->groups[group].kind == &gbs_gaussian)
            shape = (gbs_trend_shape){group, schema->groups[group].count, 1};
    if (layout->of_given <= MAX_REGRESSORS) {
        const size_t lags =
            gbs_min(layout->history, (MAX_REGRESSORS - layout->of_given) / layout->of_frame);

        shape.levels = 2 + lags;
        shape.regressors = layout->of_given + lags * layout->of_frame;
    }
    shape.stride = gbs_padded(shape.regressors) + GBS_BLOCK;
    return shape;
}

static bool lacks_given(const gbs_schema *schema, gbs_row_context context)
{
    bool lacks = false;

    for (size_t i = 0; schema->context.given != NULL && i < schema->context.given->unit_count; i++)
        lacks |= isnan(context.given[i]);
    return lacks;
}

gbs_expectation gbs_expect_cell(const gbs_schema *schema, gbs_row_context context,
                                const float *features, size_t group, size_t unit)
{
    if (schema->groups[group].kind != &gbs_gaussian)
        return (gbs_expectation){0, 1};

    const gbs_trend_shape shape = gbs_trend_shape_of(schema);
    const size_t slopes = shape.stride - GBS_BLOCK;
    const size_t at = gbs_frame_offset(schema, group) + unit;
    size_t level = 0;

    if (shape.levels > 1 &&
        (gbs_regression_at(schema, shape, 1, unit)[slopes + GBS_TREND_KNOWS_GAPS] != 0 ||
         !lacks_given(schema, context)))
        level = 1;
    while (level > 0 && level + 1 < shape.levels && level <= context.depth &&
           !isnan((context.now - level * schema->unit_count)[at]))
        level++;

    const float *regression = gbs_regression_at(schema, shape, level, unit);

    return (gbs_expectation){regression[slopes + GBS_TREND_INTERCEPT] +
                                 gbs_cpu()->dot(regression, features, slopes),
                             regression[slopes + GBS_TREND_DEVIATION]};
}

void gbs_enter_context(const gbs_schema *schema, gbs_row_context context, float *const cells[],
                       float *features)
{
    const gbs_trend_shape shape = gbs_trend_shape_of(schema);

    gbs_context_features(schema, context, features);
    for (size_t unit = 0; unit < shape.units; unit++) {
        const gbs_expectation expected =
            gbs_expect_cell(schema, context, features, shape.group, unit);

        cells[shape.group][unit] =
            (float)((cells[shape.group][unit] - expected.mean) / expected.deviation);
    }
}
