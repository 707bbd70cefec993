/* Checked sizes and allocation. Every failure here sets the message, for GBS_ERROR_MEMORY. */
#ifndef GBS_BASE_MEMORY_H
#define GBS_BASE_MEMORY_H

#include "base/status.h"

static inline size_t gbs_min(size_t left, size_t right)
{
    return left < right ? left : right;
}

static inline size_t gbs_max(size_t left, size_t right)
{
    return left > right ? left : right;
}

/* How many chunks of `size` cover `count`. */
static inline size_t gbs_div_ceil(size_t count, size_t size)
{
    return count / size + (count % size != 0);
}

/* A product that stops at SIZE_MAX, which no allocation grants. */
static inline size_t gbs_times(size_t left, size_t right)
{
    size_t product = 0;

    return __builtin_mul_overflow(left, right, &product) ? SIZE_MAX : product;
}

/* For qsort. */
static inline int gbs_compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;

    return (a > b) - (a < b);
}

static inline int gbs_compare_uint32(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;

    return (a > b) - (a < b);
}

/* The bytes that this process may hope to use: the machine's, or a lower limit set on it. */
size_t gbs_memory_limit(void);

/* Fails unless this many bytes fit beside all arenas, in the limit and in what is free now. */
gbs_status gbs_check_memory(double bytes);

/* Zeroed memory for `count` items, or NULL. Release it with free(). */
void *gbs_allocate(size_t count, size_t size);

/* Makes the array whose pointer is at `array` hold `needed` items, at least doubling it when it
 * grows. New items are not zeroed. On failure the array stays as it was. */
gbs_status gbs_reserve(void *array, size_t *capacity, size_t needed, size_t size);

/* A copy of `text` to release with free(), or NULL. */
char *gbs_copy_text(const char *text);

/* Allocations that end together. Start from {0}, take all that is needed, then check once. */
typedef struct gbs_arena {
    struct gbs_arena_block *blocks;
    size_t bytes;
    bool failed;
    double denied; /* the bytes that were asked for from then on */
} gbs_arena;

/* Zeroed memory that starts on a cache line, or NULL from the arena's first failure on. */
void *gbs_arena_alloc(gbs_arena *arena, size_t count, size_t size);

/* The same for memory that is all read, over and over. Where the system has huge pages, a large
 * block gets them: they make gathering from weights a tenth faster. */
void *gbs_arena_alloc_hot(gbs_arena *arena, size_t count, size_t size);

void *gbs_arena_copy(gbs_arena *arena, const void *items, size_t count, size_t size);
uint32_t *gbs_numbers_below(gbs_arena *arena, size_t count); /* 0, 1, 2 and so on */
char *gbs_arena_text(gbs_arena *arena, const char *text);
void gbs_arena_release(gbs_arena *arena);

static inline gbs_status gbs_arena_status(const gbs_arena *arena)
{
    return arena->failed ? GBS_ERROR_MEMORY : GBS_OK;
}

#endif
