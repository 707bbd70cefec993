/* The inverse and the factor of a positive definite matrix. */
#ifndef GBS_BASE_INVERSE_H
#define GBS_BASE_INVERSE_H

#include <stdbool.h>
#include <stddef.h>

/* Gauss-Jordan elimination in place, by `count` pivots from `first` on. It is done once it has
 * taken all in order. */
void gbs_invert(double *matrix, size_t size, size_t first, size_t count);

/* Turns a lower triangle into its Cholesky factor. False if the matrix is not positive definite. */
bool gbs_cholesky(double *lower, size_t size);

#endif
