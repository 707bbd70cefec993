/* Questions to numbers in rising order. */
#ifndef GBS_BASE_SORTED_H
#define GBS_BASE_SORTED_H

#include <stddef.h>

static inline size_t gbs_count_below(const double *sorted, size_t count, double bound)
{
    size_t low = 0;

    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (sorted[middle] < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline double gbs_median(const double *sorted, size_t count)
{
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

#endif
