/* Gaussian units with precision g: A(theta) = theta^2 / 2g + log(2 pi / g) / 2. */
#include <string.h>

#include "units/special.h"
#include "units/strips.h"

static double log_normaliser(const gbs_unit *unit)
{
    return 0.5 *
           (unit->params[0] * unit->params[0] / unit->params[1] + log(2 * M_PI / unit->params[1]));
}

static double variance(const gbs_unit *unit)
{
    return 1 / unit->params[1];
}

static void expect(const gbs_unit *unit, double means[GBS_MAX_UNIT_PARAMS])
{
    means[0] = unit->params[0] / unit->params[1];
    means[1] = -0.5 * (means[0] * means[0] + variance(unit));
}

static double draw(const gbs_unit *unit, gbs_stream *stream)
{
    return unit->params[0] / unit->params[1] + gbs_stream_normal(stream) / sqrt(unit->params[1]);
}

static void start(gbs_unit *unit, double mean, double spread)
{
    unit->params[0] = mean / spread;
    unit->params[1] = 1 / spread;
}

static void add_log_normalisers(const gbs_units *units, const gbs_fields *fields, double *sums)
{
    const float *log_precision = units->params + units->stride;

    for (size_t unit = 0; unit < units->count; unit++) {
        const double half_variance = 0.5 * exp(-(double)log_precision[unit]);
        const double constant = 0.5 * (log(2 * M_PI) - log_precision[unit]);

        for (size_t row = 0; row < fields->input.rows; row++) {
            const double input = fields->input.data[row * fields->input.stride + unit];
            const double theta = fields->bias[unit] + fields->beta * input;

            sums[row] += theta * theta * half_variance + constant;
        }
    }
}

/* The mean, plus noise where there are draws. */
static void samples(const gbs_units *units, const gbs_fields *fields, const gbs_rng_key *rng,
                    gbs_values out)
{
    const float beta = fields->beta;

    for (gbs_range strip = {0}; gbs_next_strip(&strip, units->count);) {
        const float *bias = fields->bias + strip.first;
        float deviation[GBS_STRIP];
        float noise[GBS_STRIP] = {0};

        for (size_t i = 0; i < gbs_padded(strip.count); i++)
            deviation[i] = -0.5F * units->params[units->stride + strip.first + i];
        gbs_cpu()->exponentials(deviation, strip.count);
        for (size_t row = 0; row < fields->input.rows; row++) {
            const float *input = fields->input.data + row * fields->input.stride + strip.first;
            float *x = gbs_reals_of(out, row) + strip.first;

            if (rng != NULL)
                gbs_cpu()->normals(noise, strip.first, strip.count, rng, row);
            for (size_t i = 0; i < strip.count; i++)
                x[i] = ((bias[i] + beta * input[i]) * deviation[i] + noise[i]) * deviation[i];
        }
    }
}

static void means(const gbs_units *units, const gbs_fields *fields, gbs_values out)
{
    samples(units, fields, NULL, out);
}

static void gradient_at(const gbs_units *units, gbs_range part, gbs_values values,
                        const float *weights, float *gradient)
{
    for (gbs_range strip = {0}; gbs_next_strip(&strip, part.count);) {
        const size_t first = part.first + strip.first;
        float precision[GBS_STRIP] = {0};
        float squares[GBS_STRIP];

        memcpy(precision, units->params + units->stride + first, strip.count * sizeof *precision);
        gbs_cpu()->exponentials(precision, strip.count);
        memset(squares, 0, strip.count * sizeof *squares);
        for (size_t row = 0; row < values.rows; row++) {
            const float *x = gbs_reals_of(values, row) + first;

            for (size_t i = 0; i < strip.count; i++)
                squares[i] += weights[row] * x[i] * x[i];
        }
        for (size_t i = 0; i < strip.count; i++)
            gradient[units->stride + first + i] -= 0.5F * precision[i] * squares[i];
    }
}

static const gbs_law law = {log_normaliser, expect, variance, draw, start, gbs_precision_statistic};

const gbs_kind gbs_gaussian = {
    .name = "gaussian",
    .form = GBS_REALS,
    .support = GBS_LINE,
    .param_count = 2,
    .params = {{"bias"}, GBS_LOG_PRECISION("log_precision")},
    .law = &law,
    .add_log_normaliser = add_log_normalisers,
    .mean = means,
    .sample = samples,
    .gradient_at = gradient_at,
};
