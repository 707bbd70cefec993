/* Such a matrix needs no exchange of rows. */
#include "base/inverse.h"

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
