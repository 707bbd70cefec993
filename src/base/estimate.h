/* Estimates, with their standard errors. */
#ifndef GBS_BASE_ESTIMATE_H
#define GBS_BASE_ESTIMATE_H

#include <stddef.h>
#include <stdint.h>

typedef struct gbs_estimate {
    double value, error;
    double effective; /* how many equally weighted draws would tell as much */
} gbs_estimate;

/* NULL weights are equal. */
gbs_estimate gbs_mean_of(const double *numbers, const double *weights, size_t count);

/* The logarithm of the mean of importance weights, from their logarithms. */
gbs_estimate gbs_log_mean_weight(const double *log_weights, size_t count);

/* Systematic resampling by the weights exp(scale * logs), whose mean is exp(log_mean). */
void gbs_choose_parents(const double *logs, double scale, double log_mean, size_t count,
                        double uniform, uint32_t *parents);

#endif
