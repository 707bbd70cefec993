/* Counter-based random numbers: Philox4x32-7 (Salmon, Moraes, Dror and Shaw 2011).
 *
 * A number is a function of its address (seed, purpose, group, tick, row and unit). No thread holds
 * a generator, so results depend neither on the thread count nor on where a run was resumed. */
#ifndef GBS_KERNELS_RANDOM_H
#define GBS_KERNELS_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* Purposes share no numbers. Their values are part of "same seed, same bytes": add at the end. */
typedef enum gbs_purpose {
    GBS_FOR_WEIGHTS,
    GBS_FOR_HOLDING_OUT,
    GBS_FOR_SHUFFLING,
    GBS_FOR_GREYS,
    GBS_FOR_POSITIVE_PHASE,
    GBS_FOR_NEGATIVE_PHASE,
    GBS_FOR_MONITORING,
    GBS_FOR_EVALUATION,
    GBS_FOR_SAMPLING,
    GBS_FOR_INFERENCE,
    GBS_FOR_FIRST_CHAINS,
    GBS_FOR_DROPOUT,
    GBS_FOR_NOISE,
    GBS_FOR_DREAMS,
    GBS_FOR_MIXTURE,
    GBS_FOR_JUMPS,
    GBS_FOR_COUPLING,
    GBS_FOR_PROBES,
    GBS_FOR_THINNING
} gbs_purpose;

/* The address of the numbers for one group of units, in the rows from `row` on. */
typedef struct gbs_rng_key {
    uint64_t seed;
    gbs_purpose purpose; /* 5 bits */
    uint32_t group;      /* 6 bits */
    uint64_t tick;       /* 40 bits */
    uint32_t row;
} gbs_rng_key;

enum {
    GBS_PHILOX_ROUNDS = 7 /* the fewest with which its authors found it to pass BigCrush */
};
#define GBS_PHILOX_MULTIPLIER_0 0xD2511F53U
#define GBS_PHILOX_MULTIPLIER_1 0xCD9E8D57U
#define GBS_PHILOX_KEY_STEP_0 0x9E3779B9U
#define GBS_PHILOX_KEY_STEP_1 0xBB67AE85U

/* A counter is (position, row, low tick, this word). Its last 13 bits number a stream's blocks. */
static inline uint32_t gbs_rng_word(const gbs_rng_key *rng)
{
    return (uint32_t)rng->purpose << 27 | rng->group << 21 |
           (uint32_t)(rng->tick >> 32 & 0xFF) << 13;
}

/* Turns a counter into four random words, in place. */
void gbs_philox(uint32_t words[4], uint64_t key);

/* One word for all the rows and units at an address, and independent of theirs. */
uint32_t gbs_rng_shared_word(const gbs_rng_key *rng);

/* A seed of its own for each pair of numbers, for work that uses up the rest of an address. */
uint64_t gbs_subseed(uint64_t seed, size_t first, size_t second);

/* A seed for each of several processes. The first keeps the one that it was given. */
static inline uint64_t gbs_rank_seed(int64_t seed, size_t rank)
{
    return rank == 0 ? (uint64_t)seed : gbs_subseed((uint64_t)seed, UINT32_MAX, rank) >> 1;
}

/* The numbers of one unit in one row, for samplers that cannot say how many they will need. */
typedef struct gbs_stream {
    uint64_t seed;
    uint32_t counter[4];
    uint32_t words[4];
    size_t unused;
} gbs_stream;

gbs_stream gbs_stream_at(const gbs_rng_key *rng, size_t row, size_t unit);

/* In (0, 1), with 52 random bits. */
double gbs_stream_uniform(gbs_stream *stream);
double gbs_stream_normal(gbs_stream *stream);

/* A uniform for a choice that belongs to a row, and to none of its units, such as a Metropolis
 * test. One row can make several, by their `number`. */
double gbs_row_uniform(gbs_rng_key rng, size_t row, size_t number);

/* Puts `items` in a random order. */
void gbs_shuffle(uint32_t *items, size_t count, const gbs_rng_key *rng);

#endif
