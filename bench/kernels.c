/* The hot kernels on one thread at 784 x 500 and batch 100, each beside what limits it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "couplings/dense.h"
#include "couplings/outer.h"
#include "couplings/quantized.h"
#include "couplings/rough.h"

/* From OpenBLAS. */
void cblas_sgemm(int order, int turn_a, int turn_b, int rows, int columns, int depth, float alpha,
                 const float *a, int a_stride, const float *b, int b_stride, float beta, float *c,
                 int c_stride);
void openblas_set_num_threads(int count);
const char *openblas_get_corename(void);

enum {
    ROW_MAJOR = 101,
    AS_IT_IS = 111,
    TURNED = 112,
    VISIBLE = 784,
    HIDDEN = 500,
    BATCH = 100,
    ROUNDS = 300,
    CACHED_FLOATS = 1 << 16 /* in the second cache, and not the first */
};

static gbs_arena arena;
static gbs_units layers[2];
static gbs_coupling coupling = {.upper = 1};
static gbs_values bits[2], reals[2], inputs[2];
static gbs_lists lists[2];
static gbs_outer outer;
static float *spare;
static gbs_direction direction;

static void push_bits(void)
{
    gbs_dense.input(&coupling, direction, inputs[1 - direction], false, bits[direction],
                    lists[direction]);
}

static void push_unlisted(void)
{
    gbs_dense.input(&coupling, direction, inputs[1 - direction], false, bits[direction],
                    (gbs_lists){0});
}

static void push_reals(void)
{
    gbs_dense.input(&coupling, direction, inputs[1 - direction], false, reals[direction],
                    lists[direction]);
}

static void push_roughly(void)
{
    gbs_rough_input(inputs[1 - direction], false, reals[direction],
                    gbs_dense_panels(&coupling, direction));
}

static void push_by_blas(void)
{
    const gbs_tile in = gbs_tile_of(reals[direction]);
    const gbs_tile out = gbs_tile_of(inputs[1 - direction]);

    cblas_sgemm(ROW_MAJOR, AS_IT_IS, direction == GBS_UP ? AS_IT_IS : TURNED, BATCH, (int)out.width,
                (int)in.width, 1, in.data, (int)in.stride, coupling.weights, (int)layers[1].stride,
                0, out.data, (int)out.stride);
}

static void find_gradient(void)
{
    const gbs_outer_term term = {reals[0]};

    for (size_t row = 0; row < VISIBLE; row += GBS_PANEL) {
        gbs_outer_begin(&outer, layers, row, &term, 1);
        for (size_t column = 0; column < HIDDEN; column += GBS_PANEL)
            gbs_outer_add(
                &outer, (gbs_weighted){reals[1]}, column,
                gbs_panel_at((gbs_panels){spare, VISIBLE, layers[1].stride}, row, column));
    }
}

static void find_gradient_by_blas(void)
{
    const gbs_tile lower = gbs_tile_of(reals[0]);
    const gbs_tile upper = gbs_tile_of(reals[1]);

    cblas_sgemm(ROW_MAJOR, TURNED, AS_IT_IS, VISIBLE, HIDDEN, BATCH, 1, lower.data,
                (int)lower.stride, upper.data, (int)upper.stride, 1, spare, (int)layers[1].stride);
}

/* Reads as many bytes as the gather adds, from the second cache and in order. */
static void stream(void)
{
    typedef uint32_t line __attribute__((vector_size(64), may_alias));
    line sum = {0};
    size_t floats = 0;

    for (size_t row = 0; row < BATCH; row++)
        floats += lists[direction].length[row] * layers[1 - direction].stride /
                  (gbs_coupling_is_exact(&coupling) ? GBS_WORD_BYTES : 1);
    for (size_t at = 0; at < floats / GBS_BLOCK; at += 4) {
        const line *lines = (const line *)(void *)spare + at % (CACHED_FLOATS / GBS_BLOCK);

        sum ^= lines[0] ^ lines[1] ^ lines[2] ^ lines[3];
    }
    memcpy(outer.block.data, &sum, sizeof sum);
}

static void draw_bits(void)
{
    gbs_cpu()->draw_bits((uint64_t *)(void *)spare, gbs_words(VISIBLE),
                         &(gbs_fields){coupling.weights, gbs_tile_of(inputs[0]), 1},
                         &(gbs_rng_key){0});
}

static void draw_uniforms(void)
{
    for (size_t row = 0; row < BATCH; row++)
        gbs_cpu()->uniforms(spare, 0, VISIBLE / 2, &(gbs_rng_key){0}, row);
}

static double seconds_of(void (*work)(void))
{
    const double start = gbs_clock();

    work();
    return gbs_clock() - start;
}

/* The two take turns, and each keeps its best time. */
static void compare(const char *title, void (*work)(void), const char *limit_title,
                    void (*limit)(void))
{
    double ours = INFINITY;
    double theirs = INFINITY;

    for (size_t round = 0; round < ROUNDS; round++) {
        ours = fmin(ours, seconds_of(work));
        theirs = fmin(theirs, seconds_of(limit));
    }
    printf("| %s | %.0f | %s | %.0f | %.0f%% |\n", title, 1e6 * ours, limit_title, 1e6 * theirs,
           100 * theirs / ours);
}

/* As many bits are on as in MNIST and in a machine trained on it. */
static void take_layer(size_t layer, size_t count, double share)
{
    layers[layer] = gbs_units_alloc(&arena, &gbs_binary, count, NULL);
    bits[layer] = gbs_values_alloc(&arena, GBS_BITS, BATCH, count);
    reals[layer] = gbs_values_alloc(&arena, GBS_REALS, BATCH, count);
    inputs[layer] = gbs_values_alloc(&arena, GBS_REALS, BATCH, count);
    lists[layer] = gbs_lists_alloc(&arena, bits[layer]);
    if (arena.failed)
        return;
    for (size_t row = 0; row < BATCH; row++)
        for (size_t unit = 0; unit < count; unit++)
            gbs_set_bit(gbs_bits_of(bits[layer], row), unit,
                        gbs_row_uniform((gbs_rng_key){.tick = unit}, row, 0) < share);
    gbs_values_as_reals(reals[layer], bits[layer]);
    lists[layer] = gbs_list_active(lists[layer], bits[layer]);
}

static void compare_pushes(const char *const titles[2], void (*work)(void), const char *limit_title,
                           void (*limit)(void))
{
    for (direction = GBS_UP; direction <= GBS_DOWN; direction++)
        compare(titles[direction], work, limit_title, limit);
}

int main(void)
{
    take_layer(0, VISIBLE, 0.13);
    take_layer(1, HIDDEN, 0.3);
    memcpy(coupling.ends, layers, sizeof coupling.ends);
    gbs_quantized_dense.shape(&coupling, &arena, NULL);

    float *weights = gbs_arena_alloc_hot(&arena, 3 * coupling.size, sizeof(float));

    if (arena.failed || coupling.quantized == NULL)
        return EXIT_FAILURE;
    outer = gbs_outer_alloc(&arena, BATCH);
    coupling.weights = weights;
    coupling.mirror = weights + coupling.size;
    spare = weights + 2 * coupling.size;
    for (size_t at = 0; at < 3 * coupling.size; at++)
        weights[at] = GBS_QUANTUM * (float)(at % 7);
    gbs_dense.refresh(&coupling);
    openblas_set_num_threads(1);

    printf("Kernels: %s; OpenBLAS: %s\n\n| Kernel | us | Beside | us | Share of that speed "
           "|\n|---|---|---|---|---|\n",
           gbs_cpu()->name, openblas_get_corename());
    compare_pushes((const char *[]){"byte gather, up", "byte gather, down"}, push_bits,
                   "reading the second cache", stream);
    if (gbs_cpu()->multiply_bytes != NULL)
        compare_pushes((const char *[]){"byte product, up", "byte product, down"}, push_unlisted,
                       "OpenBLAS", push_by_blas);
    compare_pushes((const char *[]){"16-bit product, up", "16-bit product, down"}, push_roughly,
                   "OpenBLAS", push_by_blas);
    coupling.quantized->in_use = false;
    compare_pushes((const char *[]){"float gather, up", "float gather, down"}, push_bits,
                   "reading the second cache", stream);
    compare("drawing bits", draw_bits, "Philox alone", draw_uniforms);
    compare_pushes((const char *[]){"product, up", "product, down"}, push_reals, "OpenBLAS",
                   push_by_blas);
    compare("product, gradient", find_gradient, "OpenBLAS", find_gradient_by_blas);
    gbs_arena_release(&arena);
    return EXIT_SUCCESS;
}
