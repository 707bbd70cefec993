/* Means and their errors. */
#include "base/estimate.h"

#include <math.h>

gbs_estimate gbs_mean_of(const double *numbers, const double *weights, size_t count)
{
    double total = 0;
    double squared_weights = 0;
    double mean = 0;
    double squares = 0;

    for (size_t i = 0; i < count; i++) {
        const double weight = weights != NULL ? weights[i] : 1;

        total += weight;
        squared_weights += weight * weight;
        mean += weight * numbers[i];
    }
    mean /= total;
    for (size_t i = 0; i < count; i++)
        squares += (weights != NULL ? weights[i] : 1) * (numbers[i] - mean) * (numbers[i] - mean);

    const double effective = total * total / squared_weights;
    return (gbs_estimate){mean, sqrt(squares / total / fmax(1, effective - 1)), effective};
}

gbs_estimate gbs_log_mean_weight(const double *log_weights, size_t count)
{
    const double n = (double)count;
    double peak = -INFINITY;
    double sum = 0;
    double squares = 0;

    for (size_t i = 0; i < count; i++)
        peak = fmax(peak, log_weights[i]);
    for (size_t i = 0; i < count; i++) {
        const double weight = exp(log_weights[i] - peak);

        sum += weight;
        squares += weight * weight;
    }

    /* The error of the logarithm is the relative error of the mean. */
    const double effective = sum * sum / squares;
    return (gbs_estimate){peak + log(sum / n), sqrt(fmax(0, n / effective - 1) / fmax(1, n - 1)),
                          effective};
}

void gbs_choose_parents(const double *logs, double scale, double log_mean, size_t count,
                        double uniform, uint32_t *parents)
{
    double reached = exp(scale * logs[0] - log_mean);

    for (size_t child = 0, parent = 0; child < count; child++) {
        while (parent + 1 < count && reached < (double)child + uniform)
            reached += exp(scale * logs[++parent] - log_mean);
        parents[child] = (uint32_t)parent;
    }
}
