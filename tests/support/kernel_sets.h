/* Runs a check on every set of kernels and at many sizes, and holds the sets to the same bytes. */
#ifndef GBS_TESTS_SUPPORT_KERNEL_SETS_H
#define GBS_TESTS_SUPPORT_KERNEL_SETS_H

#include "support/models.h"

enum {
    ROWS = 3
};

typedef struct kernel_test {
    void (*check)(const gbs_kernels *cpu, size_t count);
} kernel_test;

void on_every_set(void **state);

#define ON_EVERY_SET(check)                                                                        \
    {                                                                                              \
#check, on_every_set, .initial_state = &(kernel_test)                                      \
        {                                                                                          \
            check                                                                                  \
        }                                                                                          \
    }

/* Within a check: every set must come to these bytes. */
void must_agree(const void *bytes, size_t size);
void tile_must_agree(gbs_tile tile);

/* Its rows are further apart than they need be. Thirds fill a float's every bit. */
gbs_tile random_tile(size_t rows, size_t width, double size);
gbs_tile copy_of(gbs_tile tile);
float *row_of(gbs_tile tile, size_t row);
float *random_row(size_t count, double size);
uint64_t *random_bits(size_t count);

#endif
