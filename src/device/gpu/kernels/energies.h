/* The terms of log weights, and of a mixture's scores. */
#ifndef GBS_DEVICE_GPU_KERNELS_ENERGIES_H
#define GBS_DEVICE_GPU_KERNELS_ENERGIES_H

#include "draws.h"

enum {
    SOFTPLUS_RUN = 960
};

#define LOG_TWO_PI 1.8378770664093453

FUNCTION double softplus(double x)
{
    return fmax(x, 0.0) + log1p(exp(-fabs(x)));
}

FUNCTION double exact_theta(fields its, uint32_t slot)
{
    return its.bias[slot] + (its.beta != 0 ? (double)its.beta * its.input[slot] : 0);
}

/* Minus a unit's energy at its value. */
FUNCTION double exact_term(gpu_units units, fields its, uint32_t unit, double x)
{
    if (is_categorical(units))
        return exact_theta(its, (uint32_t)x);
    return exact_theta(its, unit) * x -
           (units.law == GPU_GAUSSIAN ? 0.5 * x * x * exp((double)its.bias[units.stride + unit])
                                      : 0);
}

FUNCTION double exact_normaliser(HEAP, gpu_units units, fields its, uint32_t unit)
{
    const uint32_t first = first_slot(heap, units, unit);
    double theta = exact_theta(its, first);

    if (units.law == GPU_GAUSSIAN) {
        const double log_precision = its.bias[units.stride + unit];

        return 0.5 * (theta * theta * exp(-log_precision) + LOG_TWO_PI - log_precision);
    }
    if (!is_categorical(units))
        return units.law == GPU_SPIN ? softplus(2 * theta) - theta : softplus(theta);
    for (uint32_t slot = first + 1; slot < first_slot(heap, units, unit + 1); slot++)
        theta += softplus(exact_theta(its, slot) - theta);
    return theta;
}

FUNCTION double log_total(HEAP, gpu_units units, fields its, uint32_t unit)
{
    const uint32_t first = first_slot(heap, units, unit);
    const uint32_t end = first_slot(heap, units, unit + 1);
    const float peak = peak_of(its, first, end);
    float total = 0;
    double wide_total = 0;

    for (uint32_t slot = first; slot < end; slot++) {
        total += exponential(theta_at(its, slot) - peak);
        wide_total += exponential(theta_at(its, slot) - peak);
    }
    return peak + (units.law == GPU_WIDE ? log(wide_total) : (double)logarithm(total));
}

FUNCTION double softplus_of_lane(fields its, uint32_t count, uint32_t lane)
{
    double sum = 0;

    for (uint32_t first = 0; first < count; first += SOFTPLUS_RUN) {
        float excess = 0;

        for (uint32_t unit = first + lane; unit < at_most(first + SOFTPLUS_RUN, count);
             unit += GPU_BLOCK) {
            const float e = exponential(-fabsf(theta_at(its, unit)));

            sum += greater(0, theta_at(its, unit));
            excess = fmaf(excess, e, excess + e);
        }
        sum += log1p((double)excess);
    }
    return sum;
}

FUNCTION double term_of(HEAP, const gpu_add_terms *job, fields its, uint32_t row, uint32_t unit)
{
    const gpu_units units = job->units;
    const float x = value_at(heap, job->state.values, row, unit);
    GLOBAL const float *vector = job->which == GPU_OWN_TERMS ? its.bias : its.input;

    if (job->which == GPU_OWN_TERMS && units.law == GPU_GAUSSIAN) {
        its.beta = 0;
        return exact_term(units, its, unit, x);
    }
    if (job->which != GPU_NORMALISERS)
        return is_categorical(units) ? vector[(uint32_t)x] : x * vector[unit];
    if (is_clamped(heap, job->state, row, unit))
        return exact_term(units, its, unit, x);
    return is_categorical(units) && job->state.clamped.at == 0
               ? log_total(heap, units, its, unit)
               : exact_normaliser(heap, units, its, unit);
}

KERNEL(add_terms)
{
    const bool by_softplus =
        job.which == GPU_NORMALISERS && job.units.law == GPU_BINARY && job.state.clamped.at == 0;

    EACH_TASK (task, (uint64_t)job.state.values.rows * GPU_BLOCK) {
        const uint32_t row = (uint32_t)(task / GPU_BLOCK);
        const uint32_t lane = (uint32_t)(task % GPU_BLOCK);
        const fields its = fields_of(heap, job.units, job.state.input, row);
        GLOBAL double *partial = AT(double, job.partials) + task;
        double sum = by_softplus ? softplus_of_lane(its, job.units.count, lane) : 0;

        for (uint32_t unit = lane; !by_softplus && unit < job.units.count; unit += GPU_BLOCK)
            sum += term_of(heap, &job, its, row, unit);
        *partial = job.factor * sum + (job.adds ? *partial : 0);
    }
}

KERNEL(total_terms)
{
    EACH_TASK (row, job.rows) {
        double total = 0;

        for (uint32_t lane = 0; lane < GPU_BLOCK; lane++)
            total += AT(double, job.partials)[row * GPU_BLOCK + lane];
        AT(double, job.totals)[row] = total;
    }
}

/* What a group adds beside its values times their slopes. */
KERNEL(finish_scores)
{
    EACH_TASK (task, (uint64_t)job.scores.rows * GPU_COMPONENTS) {
        const uint32_t row = (uint32_t)(task / GPU_COMPONENTS);
        const uint32_t z = (uint32_t)(task % GPU_COMPONENTS);
        float score = ROW(float, job.scores, row)[z] - AT(float, job.normalisers)[z];

        for (uint32_t unit = 0; job.square_slopes != 0 && unit < job.values.count; unit++) {
            const double x = ROW(float, job.values, row)[unit];

            score += (float)(-0.5 * x * x) *
                     AT(float, job.square_slopes)[(uint64_t)unit * GPU_COMPONENTS + z];
        }
        ROW(float, job.scores, row)[z] = score;
    }
}

#endif
