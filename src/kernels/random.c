/* Philox, one counter at a time. body/random.h has the vector form. */
#include "kernels/random.h"

#include <math.h>
#include <string.h>

void gbs_philox(uint32_t words[4], uint64_t key)
{
    uint32_t key_0 = (uint32_t)key;
    uint32_t key_1 = (uint32_t)(key >> 32);

    for (int round = 0; round < GBS_PHILOX_ROUNDS; round++) {
        const uint64_t product_0 = (uint64_t)GBS_PHILOX_MULTIPLIER_0 * words[0];
        const uint64_t product_1 = (uint64_t)GBS_PHILOX_MULTIPLIER_1 * words[2];

        words[0] = (uint32_t)(product_1 >> 32) ^ words[1] ^ key_0;
        words[1] = (uint32_t)product_1;
        words[2] = (uint32_t)(product_0 >> 32) ^ words[3] ^ key_1;
        words[3] = (uint32_t)product_0;
        key_0 += GBS_PHILOX_KEY_STEP_0;
        key_1 += GBS_PHILOX_KEY_STEP_1;
    }
}

uint64_t gbs_subseed(uint64_t seed, size_t first, size_t second)
{
    uint32_t words[4] = {(uint32_t)first, (uint32_t)second, 0, UINT32_MAX}; /* no purpose's word */

    gbs_philox(words, seed);
    return (uint64_t)words[0] << 32 | words[1];
}

uint32_t gbs_rng_shared_word(const gbs_rng_key *rng)
{
    uint32_t words[4] = {UINT32_MAX, 0, (uint32_t)rng->tick, gbs_rng_word(rng)}; /* no unit's */

    gbs_philox(words, rng->seed);
    return words[0];
}

gbs_stream gbs_stream_at(const gbs_rng_key *rng, size_t row, size_t unit)
{
    return (gbs_stream){.seed = rng->seed,
                        .counter = {(uint32_t)unit, rng->row + (uint32_t)row, (uint32_t)rng->tick,
                                    gbs_rng_word(rng)}};
}

double gbs_stream_uniform(gbs_stream *stream)
{
    if (stream->unused == 0) {
        memcpy(stream->words, stream->counter, sizeof stream->words);
        gbs_philox(stream->words, stream->seed);
        stream->counter[3]++;
        stream->unused = 4;
    }
    stream->unused -= 2;

    const uint32_t *pair = stream->words + stream->unused;
    return ((double)(((uint64_t)pair[0] << 32 | pair[1]) >> 12) + 0.5) * 0x1p-52;
}

/* Box and Muller (1958). */
double gbs_stream_normal(gbs_stream *stream)
{
    const double radius = sqrt(-2 * log(gbs_stream_uniform(stream)));

    return radius * cos(2 * M_PI * gbs_stream_uniform(stream));
}

double gbs_row_uniform(gbs_rng_key rng, size_t row, size_t number)
{
    rng.group = 63; /* the last, which no graph reaches */

    gbs_stream stream = gbs_stream_at(&rng, row, number);
    return gbs_stream_uniform(&stream);
}

/* Fisher and Yates. */
void gbs_shuffle(uint32_t *items, size_t count, const gbs_rng_key *rng)
{
    for (size_t left = count; left > 1; left--) {
        gbs_stream stream = gbs_stream_at(rng, 0, left);
        const size_t pick = (size_t)(gbs_stream_uniform(&stream) * (double)left);
        const uint32_t item = items[pick];

        items[pick] = items[left - 1];
        items[left - 1] = item;
    }
}
