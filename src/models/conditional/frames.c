/* Between frames, which are in the columns' own terms, and the rows of a batch. */
#include "models/conditional/conditional.h"

static float *features_of(const gbs_batch *batch, size_t row)
{
    return gbs_reals_of(batch->groups[gbs_given_group(batch->graph)].values, row);
}

void gbs_set_context(const gbs_batch *batch, size_t row, const gbs_schema *schema,
                     gbs_row_context context, bool is_seen)
{
    const float *cells = context.now;

    gbs_context_features(schema, context, features_of(batch, row));
    for (size_t group = 0; is_seen && group < schema->group_count; group++) {
        const gbs_units *units = &schema->groups[group];
        const gbs_state *state = &batch->groups[group];

        for (size_t unit = 0; unit < units->count; unit++, cells++) {
            const gbs_expectation expected =
                gbs_expect_cell(schema, context, features_of(batch, row), group, unit);
            const double value = units->kind->form == GBS_BITS
                                     ? *cells > 0.5F
                                     : (*cells - expected.mean) / expected.deviation;

            gbs_set_bit(gbs_bits_of(state->clamped, row), unit, !isnan(*cells));
            gbs_units_set(units, state->values, row, unit,
                          isnan(*cells) ? units->kind->lowest : value);
        }
    }
}

void gbs_get_frame(const gbs_batch *batch, size_t row, const gbs_schema *schema,
                   gbs_row_context context, float *frame)
{
    for (size_t group = 0; group < schema->group_count; group++) {
        const gbs_units *units = &schema->groups[group];

        for (size_t unit = 0; unit < units->count; unit++) {
            const gbs_expectation expected =
                gbs_expect_cell(schema, context, features_of(batch, row), group, unit);

            *frame++ = (float)(expected.mean +
                               expected.deviation *
                                   gbs_units_get(units, batch->groups[group].values, row, unit));
        }
    }
}

double gbs_trend_log_jacobian(const gbs_schema *schema, gbs_row_context context,
                              const float *features)
{
    const gbs_trend_shape shape = gbs_trend_shape_of(schema);
    const float *cells = context.now + gbs_frame_offset(schema, shape.group);
    double sum = 0;

    for (size_t unit = 0; unit < shape.units; unit++)
        if (!isnan(cells[unit]))
            sum -= log(gbs_expect_cell(schema, context, features, shape.group, unit).deviation);
    return sum;
}
