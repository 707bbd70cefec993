/* Such a matrix needs no exchange of rows. */
#include "base/inverse.h"

#include <math.h>

void gbs_invert(double *matrix, size_t size, size_t first, size_t count)
{
    for (size_t k = first; k < first + count; k++) {
        double *lead = matrix + k * size;
        const double inverse = 1 / lead[k];

        lead[k] = 1;
        for (size_t j = 0; j < size; j++)
            lead[j] *= inverse;
        for (double *row = matrix; row < matrix + size * size; row += size) {
            const double factor = row[k];

            if (row == lead)
                continue;
            row[k] = 0;
            for (size_t j = 0; j < size; j++)
                row[j] -= factor * lead[j];
        }
    }
}

/* Unlike gbs_dot(), it keeps four sums, which need not wait for each other: training factorises at
 * every update. */
static double dot(const double *left, const double *right, size_t count)
{
    double sums[4] = {0};
    size_t at = 0;

    for (; at + 4 <= count; at += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += left[at + lane] * right[at + lane];
    for (; at < count; at++)
        sums[0] += left[at] * right[at];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

bool gbs_cholesky(double *lower, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        double *row = lower + i * size;

        for (size_t j = 0; j < i; j++)
            row[j] = (row[j] - dot(row, lower + j * size, j)) / lower[j * size + j];

        const double left = row[i] - dot(row, row, i);

        row[i] = sqrt(left);
        if (!(left > 0))
            return false;
    }
    return true;
}
