/* The inverse of a positive definite matrix. */
#ifndef GBS_BASE_INVERSE_H
#define GBS_BASE_INVERSE_H

#include <stddef.h>

/* Gauss-Jordan elimination in place, by `count` pivots from `first` on. It is done once it has
 * taken all in order. */
void gbs_invert(double *matrix, size_t size, size_t first, size_t count);

#endif
