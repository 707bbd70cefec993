/* Online EM (Cappé and Moulines 2009), on fresh patches in every update. The running statistics are
 * the shares and the covariances themselves, so a checkpoint needs nothing else. */
#include <string.h>

#include "models/patches/experts.h"
#include "models/patches/pictures.h"
#include "train/learners/learner.h"

/* Each variance gains that of half a grey level in 255, so that flat patches have a finite density,
 * and a share of the component's own, so that rounding leaves it positive definite. */
#define RIDGE (0.25 / (GBS_WHITE * GBS_WHITE))
#define RELATIVE_RIDGE 1e-4

#define NEGLIGIBLE 0.01F /* a posterior probability that is taken for zero */
#define LEAST_SHARE 1e-12

typedef struct online_em {
    gbs_experts experts;
    float *patches, *posteriors; /* of a batch, a panel after another */

    /* For each worker: a panel of weighted patches and its products, and the sum of those. */
    float *scratch;
    double *sums;

    /* Of the update. */
    const gbs_patch_pool *pool;
    gbs_rng_key rng;
    size_t count;
    double rate;
} online_em;

static size_t scratch_size(const gbs_gated *gated)
{
    return (GBS_PANEL + gated->pixels) * gated->stride;
}

static gbs_status create(gbs_learner *learner, gbs_arena *arena)
{
    const gbs_gated gated = gbs_gated_of(learner->graph);
    const size_t workers = gbs_thread_count(learner->ctx);
    const size_t rows = gbs_words(gbs_dataset_max_rows(learner->dataset)) * GBS_PANEL;
    online_em em = {gbs_experts_alloc(arena, gated, workers, false),
                    gbs_arena_alloc(arena, rows * gated.stride, sizeof(float)),
                    gbs_arena_alloc(arena, rows * gated.count, sizeof(float)),
                    gbs_arena_alloc(arena, workers * scratch_size(&gated), sizeof(float)),
                    gbs_arena_alloc(arena, workers * gbs_matrix_size(&gated), sizeof(double)),
                    learner->dataset->own};

    learner->self = gbs_arena_copy(arena, &em, 1, sizeof em);
    learner->cost = (double)rows * (double)learner->graph->size / GBS_BLOCK;
    return gbs_arena_status(arena);
}

static void start(gbs_learner *learner)
{
    (void)learner;
}

/* The E step, for one panel of patches. */
static void expect(void *context, size_t panel, size_t worker)
{
    const online_em *em = context;
    const gbs_gated *gated = &em->experts.gated;
    float *patches = em->patches + panel * GBS_PANEL * gated->stride;

    for (size_t at = 0; at < GBS_PANEL; at++)
        gbs_draw_patch(em->pool, em->rng, panel * GBS_PANEL + at, patches + at * gated->stride);
    gbs_experts_judge(&em->experts, patches, worker,
                      em->posteriors + panel * GBS_PANEL * gated->count, NULL);
}

/* sums += X' X, for the first rows of the scratch. */
static void add_products(const gbs_gated *gated, float *scratch, size_t rows, double *sums)
{
    const size_t stride = gated->stride;
    float *products = scratch + GBS_PANEL * stride;

    gbs_multiply((gbs_tile){products, gated->pixels, stride, stride},
                 (gbs_factor){scratch, 1, stride}, (gbs_tile){scratch, rows, stride, stride});
    for (size_t at = 0; at < gbs_matrix_size(gated); at++)
        sums[at] += products[at];
}

/* The sum of P(h | x) x x' over the batch. It returns the sum of P(h | x). */
static double gather(const online_em *em, size_t component, float *scratch, double *sums)
{
    const gbs_gated *gated = &em->experts.gated;
    size_t rows = 0;
    double mass = 0;

    memset(sums, 0, gbs_matrix_size(gated) * sizeof *sums);
    for (size_t at = 0; at < em->count; at++) {
        const float posterior =
            em->posteriors[(at / GBS_PANEL * gated->count + component) * GBS_PANEL +
                           at % GBS_PANEL];

        if (posterior > NEGLIGIBLE) {
            float *row = scratch + rows++ * gated->stride;

            memcpy(row, em->patches + at * gated->stride, gated->stride * sizeof *row);
            gbs_cpu()->scale_row(row, sqrtf(posterior), gated->stride);
            mass += posterior;
        }
        if (rows == GBS_PANEL || (rows > 0 && at + 1 == em->count)) {
            add_products(gated, scratch, rows, sums);
            rows = 0;
        }
    }
    return mass;
}

/* The M step, for one component. */
static void maximise(void *context, size_t component, size_t worker)
{
    const online_em *em = context;
    const gbs_gated *gated = &em->experts.gated;
    float *covariance = gbs_covariance(gated, component);
    double *sums = em->sums + worker * gbs_matrix_size(gated);
    const double mass = gather(em, component, em->scratch + worker * scratch_size(gated), sums);
    const double gained = em->rate * mass / (double)em->count;
    const double share =
        fmax(LEAST_SHARE, (1 - em->rate) * exp((double)gated->log_shares[component]) + gained);
    const double pixels = (double)gated->pixels;
    double ridge = RIDGE;

    gated->log_shares[component] = (float)log(share);
    if (mass == 0)
        return;

    for (size_t i = 0; i < gated->pixels; i++)
        ridge += RELATIVE_RIDGE * sums[i * gated->stride + i] / mass / pixels;
    for (size_t i = 0; i < gated->pixels; i++) {
        for (size_t j = 0; j < gated->pixels; j++) {
            const size_t at = i * gated->stride + j;
            const double fresh = sums[at] / mass + ridge * ((i == j) - 1 / pixels);

            covariance[at] += (float)(gained / share * (fresh - covariance[at]));
        }
    }
}

static bool update(gbs_learner *learner, uint64_t number)
{
    online_em *em = learner->self;
    const gbs_optimizer_config *optimizer = &learner->config->optimizer;

    em->rng = (gbs_rng_key){(uint64_t)learner->ctx->seed, GBS_FOR_SHUFFLING, .tick = number};
    em->count = gbs_dataset_max_rows(learner->dataset);
    em->rate = optimizer->learning_rate * gbs_share_left(learner, number);

    gbs_experts_factor(&em->experts, 0);
    gbs_parallel_for(gbs_words(em->count), expect, em);
    gbs_parallel_for(em->experts.gated.count, maximise, em);
    return true;
}

const gbs_learner_ops gbs_patches_learner = {
    "em", create, start, update, .rank_refusal = GBS_RANK_REFUSAL("a model of patches")};
