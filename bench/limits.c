/* What one core can do at best, as JSON: bytes a second from its second cache, and multiply-adds a
 * second on floats. limits.py builds and runs it. */
#include <stdio.h>
#include <time.h>

#ifdef __AVX512F__
#define BYTES 64
#elif defined(__AVX__)
#define BYTES 32
#else
#define BYTES 16
#endif

typedef float floats __attribute__((vector_size(BYTES)));
typedef int words __attribute__((vector_size(BYTES)));

enum {
    CACHED = (1 << 18) / BYTES, /* in the second cache, and not the first */
    SUMS = 12,                  /* enough not to wait for each other */
    PASSES = 64,
    ROUNDS = 1000
};

static volatile words memory[CACHED];
static volatile floats factor;

static void read_cache(void)
{
    for (int pass = 0; pass < PASSES; pass++)
        for (int at = 0; at < CACHED; at += 4)
            (void)(memory[at] | memory[at + 1] | memory[at + 2] | memory[at + 3]);
}

static void multiply(void)
{
    const floats by = factor;
    floats sums[SUMS];

    for (int i = 0; i < SUMS; i++)
        sums[i] = factor;
    for (int step = 0; step < PASSES * CACHED / SUMS; step++)
#pragma GCC unroll 12
        for (int i = 0; i < SUMS; i++)
            sums[i] = sums[i] * by + by;
    for (int i = 0; i < SUMS; i++)
        factor = sums[i];
}

static double vectors_a_second(void (*work)(void))
{
    double best = 0;

    for (int round = 0; round < ROUNDS; round++) {
        struct timespec start, end;

        clock_gettime(CLOCK_MONOTONIC, &start);
        work();
        clock_gettime(CLOCK_MONOTONIC, &end);

        const double rate =
            PASSES * CACHED /
            ((double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec));
        best = rate > best ? rate : best;
    }
    return best;
}

int main(void)
{
    for (int at = 0; at < CACHED; at++)
        memory[at] = (words){at};
    printf("{\"cache\": %g, \"arithmetic\": %g}\n", BYTES * vectors_a_second(read_cache),
           BYTES * vectors_a_second(multiply) / sizeof(float));
    return 0;
}
