/* The convolutional coupling: filters that every place of a picture shares, with probabilistic
 * max-pooling (Lee, Grosse, Ranganath and Ng 2009).
 *
 * An upper unit is one filter in one pool, and is categorical: it is off, or on at one of the
 * pool's places, row by row. The units go by the pools' rows, their columns, and then the filters.
 * Pools cover every place at which a filter fits, and past the picture's edges are zeros. */
#ifndef GBS_COUPLINGS_CONVOLUTION_H
#define GBS_COUPLINGS_CONVOLUTION_H

#include "couplings/coupling.h"

enum {
    GBS_MAX_TAPS = 512 /* weights of one filter */
};

/* Its layout. The weights are filters x rows x columns x channels. */
typedef struct gbs_filter_bank {
    size_t height, width, channels; /* of the picture */
    size_t filters, side, pool;
} gbs_filter_bank;

static inline size_t gbs_taps(const gbs_filter_bank *bank)
{
    return bank->side * bank->side * bank->channels;
}

/* Along a side of the picture. */
static inline size_t gbs_pools_along(const gbs_filter_bank *bank, size_t pixels)
{
    return gbs_div_ceil(pixels + 1 - bank->side, bank->pool);
}

static inline size_t gbs_pool_count(const gbs_filter_bank *bank)
{
    return gbs_pools_along(bank, bank->height) * gbs_pools_along(bank, bank->width);
}

static inline size_t gbs_pool_levels(const gbs_filter_bank *bank)
{
    return 1 + bank->pool * bank->pool;
}

extern const gbs_coupling_ops gbs_convolution;

#endif
