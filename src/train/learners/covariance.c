/* Counts the covariance, and inverts it in place. */
#include "train/learners/covariance.h"

#include <math.h>
#include <string.h>

#include "base/inverse.h"

/* Added to each standardised variance, which keeps every precision within its bound. With few rows
 * for the columns, more is added, since the covariance is then singular or nearly so. */
#define MIN_RIDGE 1.2e-4

static void count(const gbs_dataset *dataset, const gbs_precision *scratch, float *cells)
{
    const gbs_rows *rows = &dataset->train;
    const size_t size = scratch->count;
    const double ridge = MIN_RIDGE + pow(fmin(1, (double)size / dataset->effective_rows), 4);
    double *means = scratch->scratch;

    memset(scratch->factor, 0, size * size * sizeof(double));
    memset(means, 0, size * sizeof(double));
    for (size_t row = 0; row < rows->count; row++) {
        const double weight =
            gbs_row_weight(rows, row) / dataset->mean_weight / (double)rows->count;

        gbs_source_read(rows->source, rows->numbers[row], &cells);
        for (size_t i = 0; i < size; i++) {
            means[i] += weight * cells[i];
            for (size_t j = 0; j < size; j++)
                scratch->factor[i * size + j] += weight * cells[i] * cells[j];
        }
    }
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            scratch->factor[i * size + j] += (i == j ? ridge : 0) - means[i] * means[j];
}

void gbs_invert_covariance(const gbs_graph *graph, const gbs_dataset *dataset,
                           const gbs_precision *scratch, float *cells)
{
    const gbs_units *units = &graph->groups[0].units;
    const size_t size = scratch->count;

    count(dataset, scratch, cells);
    gbs_invert(scratch->factor, size, 0, size);
    for (size_t i = 0; i < size; i++) {
        const double *row = scratch->factor + i * size;
        double bias = 0;

        for (size_t j = 0; j < size; j++)
            bias += row[j] * scratch->scratch[j];
        for (size_t j = i + 1; j < size; j++)
            *gbs_weight_at(graph, scratch->slots[i], scratch->slots[j]) = (float)-row[j];
        units->params[i] = (float)bias;
        units->params[units->stride + i] = (float)log(row[i]);
    }
    gbs_graph_refresh(graph);
}
