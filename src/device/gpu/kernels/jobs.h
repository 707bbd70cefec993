/* The argument of each kernel, which the host fills. A gpu_at is a place in the device's heap, and
 * 0 is none. */
#ifndef GBS_DEVICE_GPU_KERNELS_JOBS_H
#define GBS_DEVICE_GPU_KERNELS_JOBS_H

#ifndef GBS_DEVICE_GPU_KERNELS_DIALECT_H
#include <stdint.h>
#endif

#define GPU_EACH_KERNEL(EACH)                                                                      \
    EACH(move_rows)                                                                                \
    EACH(spread_weights)                                                                           \
    EACH(gather_inputs)                                                                            \
    EACH(multiply)                                                                                 \
    EACH(draw_bits)                                                                                \
    EACH(draw_units)                                                                               \
    EACH(draw_sites)                                                                               \
    EACH(keep_suitable)                                                                            \
    EACH(add_terms)                                                                                \
    EACH(total_terms)                                                                              \
    EACH(finish_scores)                                                                            \
    EACH(weigh_rows)                                                                               \
    EACH(add_up_rows)                                                                              \
    EACH(gather_gradient)                                                                          \
    EACH(step_weights)                                                                             \
    EACH(find_shifts)

/* The host checks that those which it has too are the same. */
enum {
    GPU_BITS,
    GPU_INDICES,
    GPU_REALS,

    GPU_QUAD = 4, /* the columns of a product that one thread takes */
    GPU_BLOCK = 16,
    GPU_PANEL = 64,
    GPU_COMPONENTS = 32,
    GPU_PAIR_DEPTH = 256,
    GPU_TILE_COLUMNS = 512,
    GPU_TILE_SHIFTS = GPU_PANEL + GPU_TILE_COLUMNS,
    GPU_PHASES = 2
};

/* A wide categorical unit has more levels than the CPU turns across rows. */
enum {
    GPU_BINARY,
    GPU_SPIN,
    GPU_CATEGORICAL,
    GPU_WIDE,
    GPU_GAUSSIAN
};

typedef uint64_t gpu_at;

typedef struct gpu_rows {
    gpu_at at;
    uint64_t stride; /* in bytes */
    uint32_t form, rows, count, unused;
} gpu_rows;

/* Floats, row by row or in the host's panels. */
typedef struct gpu_matrix {
    gpu_at at;
    uint32_t stride;     /* in floats */
    uint32_t panel_rows; /* or 0 */
} gpu_matrix;

/* A group of units at a temperature. */
typedef struct gpu_units {
    gpu_at params, first_slot;
    gpu_at choices; /* for each row, which of several sets of parameters it takes */
    uint32_t law, count, width, stride, set_size;
    float beta;
} gpu_units;

typedef struct gpu_key {
    uint32_t seed[2], row, tick, word, shared;
} gpu_key;

typedef struct gpu_state {
    gpu_rows values, before, input, clamped;
} gpu_state;

/* Row i, or row numbers[i] of a side that has numbers. */
typedef struct gpu_move_rows {
    gpu_rows to, from;
    gpu_at to_numbers, from_numbers, chosen;
    uint32_t rows, swaps;
} gpu_move_rows;

typedef struct gpu_spread_weights {
    gpu_matrix weights;
    gpu_units within;           /* of no units unless the coupling is symmetric */
    gpu_at floats[2], bytes[2]; /* row by row, for each direction */
    gpu_at per_step, overflow;
} gpu_spread_weights;

typedef struct gpu_gather_inputs {
    gpu_rows out, values, before;
    gpu_at floats, bytes;
    gpu_at scales, steps; /* of rows of bytes, or else of their columns */
    uint32_t columns, run, adds;
    float quantum;
} gpu_gather_inputs;

typedef struct gpu_multiply {
    gpu_matrix out, right;
    gpu_rows left;
    uint32_t rows, columns, depth, is_turned, is_rough, adds;
} gpu_multiply;

typedef struct gpu_draw_units {
    gpu_state state;
    gpu_units units;
    gpu_key key;
} gpu_draw_units, gpu_draw_bits;

typedef struct gpu_draw_sites {
    gpu_draw_units draw; /* whose input is the lateral one */
    gpu_key order;
    gpu_at weights;
    uint32_t at_random, unused;
} gpu_draw_sites;

typedef struct gpu_keep_suitable {
    gpu_draw_units draw; /* whose choices are the components that the rows go to */
    gpu_at origins;
    uint32_t run, unused;
} gpu_keep_suitable;

enum {
    GPU_OWN_TERMS,   /* minus the units' own energy */
    GPU_INPUT_TERMS, /* values times inputs */
    GPU_NORMALISERS
};

/* Each row has a block of partial sums. */
typedef struct gpu_add_terms {
    gpu_state state;
    gpu_units units;
    gpu_at partials;
    double factor;
    uint32_t which, adds;
} gpu_add_terms;

typedef struct gpu_total_terms {
    gpu_at totals, partials;
    uint64_t rows;
} gpu_total_terms;

typedef struct gpu_finish_scores {
    gpu_rows scores, values;
    gpu_at normalisers, square_slopes;
} gpu_finish_scores;

/* The rows of a gradient, one phase after the other. */
typedef struct gpu_statistics {
    gpu_rows phases[GPU_PHASES];
    gpu_units units; /* of those values */
    gpu_at weights, weighted, rounded;
    uint32_t columns; /* of the last two */
    float step;
} gpu_statistics;

typedef struct gpu_weigh_rows {
    gpu_statistics of;
    gpu_rows source; /* inputs, or else values */
    uint32_t first, takes_means, dither, unused;
} gpu_weigh_rows;

typedef struct gpu_add_up_rows {
    gpu_statistics of;
    gpu_at sums, positive_sums;
} gpu_add_up_rows;

typedef struct gpu_gather_gradient {
    gpu_statistics of;
    gpu_matrix out;
} gpu_gather_gradient;

/* The step leaves each weight's change in the place of its gradient. */
typedef struct gpu_step_weights {
    gpu_matrix weights;
    gpu_units lower;
    gpu_at gradient, first, second, sizes;
    gpu_at centres[2], bias_gradients[2], shifts;
    float rate, momentum, square_memory, l1, l2;
    uint32_t is_within, tiles, unused;
} gpu_step_weights, gpu_find_shifts;

#endif
