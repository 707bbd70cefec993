/* The one stage of a patch model: its patches, its defaults and its start. */
#include <zlib.h>

#include "formats/table/mapping.h"
#include "models/patches/pictures.h"
#include "models/shared/plan.h"

/* Each number was chosen on photographs that bench/photographs.py does not measure on. */
enum {
    USUAL_SIDE = 8,
    USUAL_COMPONENTS = 100,
    EPOCH_PATCHES = 500000,
    USUAL_EPOCHS = 10,
    FEWEST_UPDATES = 50,
    PATCHES_PER_PIXEL = 20, /* that small data must have for each component */
    MOST_HELD_OUT = 10000
};

#define RATE 0.1 /* at 0.5, one component in seven dies out */
#define HELD_OUT_SHARE 0.05

/* The first components' deviations run between these, and their pixels are alike over so many
 * pixels along a direction, and across it. */
#define FAINTEST 0.005
#define STRONGEST 0.3
#define ALONG 24.0
#define ACROSS 3.0
#define GOLDEN 0.6180339887498949

/* ---- The data -------------------------------------------------------------------------------- */

static size_t patches_in(size_t height, size_t width, size_t side)
{
    return height >= side && width >= side ? (height - side + 1) * (width - side + 1) : 0;
}

/* Patches overlap, so what is held out is a strip at the foot of each picture that can spare one.
 */
static gbs_status fill_pool(gbs_arena *arena, gbs_patch_pool *pool, double share, bool takes_foot)
{
    pool->tops = gbs_arena_alloc(arena, pool->count, sizeof *pool->tops);
    pool->starts = gbs_arena_alloc(arena, pool->count + 1, sizeof *pool->starts);
    GBS_TRY(gbs_arena_status(arena));

    for (size_t at = 0; at < pool->count; at++) {
        const gbs_picture shape = pool->photos[at].shape;
        const size_t wanted = (size_t)(share * (double)shape.height);
        const size_t foot = gbs_min(wanted, shape.height - wanted) >= pool->side ? wanted : 0;

        pool->tops[at] = takes_foot ? shape.height - foot : 0;
        pool->starts[at + 1] =
            pool->starts[at] +
            patches_in(takes_foot ? foot : shape.height - foot, shape.width, pool->side);
    }
    return GBS_OK;
}

static gbs_status open_pool(gbs_dataset *dataset, const gbs_table *data, size_t side, double share,
                            gbs_patch_pool *pool)
{
    gbs_photo *photos = NULL;

    GBS_TRY(gbs_open_photos(&dataset->arena, data, false, &photos));
    for (const gbs_photo *its = photos; its < photos + data->rows; its++) {
        dataset->own_checksum =
            (uint32_t)crc32_z(dataset->own_checksum, (const Bytef *)&its->shape, sizeof its->shape);
        if (its->first == 0)
            dataset->own_checksum = gbs_add_to_checksum(dataset->own_checksum, its->table);
    }
    *pool = (gbs_patch_pool){photos, data->rows, side};
    GBS_TRY(fill_pool(&dataset->arena, pool, share, false));
    return gbs_pool_size(pool) > 0 ? GBS_OK : gbs_refuse_small(data, side);
}

static gbs_status open_pools(gbs_trainer *trainer, gbs_patch_pool *pools)
{
    gbs_dataset *dataset = &trainer->dataset;
    gbs_train_config *config = &trainer->asked;
    const size_t side = (size_t)config->model.patch;
    const gbs_table *valid = NULL;

    trainer->reading.read.keeps_pictures = true;
    if (gbs_is_given(config->valid))
        GBS_TRY(gbs_dataset_read_valid(dataset, NULL, &trainer->ctx, &trainer->reading, config,
                                       &valid));
    config->valid_fraction = gbs_number_or(
        config->valid_fraction, config->monitor == GBS_MONITOR_NONE ? 0 : HELD_OUT_SHARE);
    GBS_TRY(open_pool(dataset, dataset->data, side, config->valid_fraction, pools));
    if (valid != NULL)
        return open_pool(dataset, valid, side, 0, &pools[GBS_HELD_OUT_POOL]);
    pools[GBS_HELD_OUT_POOL] = pools[GBS_TRAINING_POOL];
    return fill_pool(&dataset->arena, &pools[GBS_HELD_OUT_POOL], config->valid_fraction, true);
}

/* A row's number is the address of a random patch. */
static gbs_rows number_rows(gbs_arena *arena, size_t count)
{
    return (gbs_rows){.numbers = gbs_numbers_below(arena, count), count};
}

static gbs_status open_dataset(gbs_trainer *trainer, const gbs_table *data)
{
    gbs_dataset *dataset = &trainer->dataset;
    gbs_model_config *model = &trainer->asked.model;
    gbs_patch_pool *pools = gbs_arena_alloc(&dataset->arena, 2, sizeof *pools);

    (void)data;
    GBS_TRY(gbs_arena_status(&dataset->arena));
    model->patch = (int64_t)gbs_count_or(model->patch, USUAL_SIDE);
    GBS_TRY(open_pools(trainer, pools));

    dataset->own = pools;
    dataset->noun = "patches";
    dataset->train = number_rows(&dataset->arena, gbs_min(EPOCH_PATCHES, gbs_pool_size(pools)));
    dataset->valid = number_rows(&dataset->arena,
                                 gbs_min(MOST_HELD_OUT, gbs_pool_size(&pools[GBS_HELD_OUT_POOL])));
    return gbs_arena_status(&dataset->arena);
}

/* ---- The stage ------------------------------------------------------------------------------- */

static gbs_status check_config(const gbs_trainer *trainer)
{
    const gbs_optimizer_config *optimizer = &trainer->config.optimizer;

    if (trainer->config.model.hidden.of[0] > GBS_MAX_CATEGORIES)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--hidden: a model of patches has at most %d components; give fewer",
                        GBS_MAX_CATEGORIES);
    if (optimizer->rule != GBS_OPTIMIZER_AUTO || optimizer->l1 > 0 || optimizer->l2 > 0)
        return GBS_FAIL(GBS_ERROR_USAGE, "a model of patches is learnt by EM, with no gradient; "
                                         "drop --optimizer, --l1 and --l2");
    if (optimizer->learning_rate > 1)
        return GBS_FAIL(GBS_ERROR_USAGE, "--learning-rate: in EM it is the share of the statistics "
                                         "that a batch replaces; give at most 1");
    return GBS_OK;
}

/* A batch has the config's number of patches for each component. */
static gbs_status build(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    gbs_train_config *config = &trainer->config;
    gbs_dataset *dataset = &trainer->dataset;
    const size_t count = config->model.hidden.of[0];

    GBS_TRY(check_config(trainer));
    GBS_TRY(gbs_build_patches(&trainer->model->graph, (size_t)config->model.patch, count));
    *setup = (gbs_stage_setup){&gbs_patches_learner, &gbs_patches_metric};
    dataset->batches = gbs_div_ceil(dataset->train.count, count * (size_t)config->batch_size);
    config->epochs = (int64_t)gbs_count_or(
        config->epochs, gbs_max(USUAL_EPOCHS, gbs_div_ceil(FEWEST_UPDATES, dataset->batches)));
    config->optimizer.learning_rate = gbs_number_or(config->optimizer.learning_rate, RATE);
    return GBS_OK;
}

/* Streaks at an angle, with the means of the rows and then of the columns taken out. */
static void start_component(const gbs_gated *gated, float *covariance, double deviation,
                            double angle)
{
    const size_t side = gated->side;

    for (size_t i = 0; i < gated->pixels; i++) {
        for (size_t j = 0; j < gated->pixels; j++) {
            const ptrdiff_t lines = (ptrdiff_t)(i / side) - (ptrdiff_t)(j / side);
            const double down = (double)lines;
            const double right = (double)(i % side) - (double)(j % side);
            const double distance = hypot((right * cos(angle) + down * sin(angle)) / ALONG,
                                          (down * cos(angle) - right * sin(angle)) / ACROSS);

            covariance[i * gated->stride + j] = (float)(deviation * deviation * exp(-distance));
        }
        gbs_centre_patch(covariance + i * gated->stride, gated->pixels);
    }
    for (size_t j = 0; j < gated->pixels; j++) {
        double sum = 0;

        for (size_t i = 0; i < gated->pixels; i++)
            sum += covariance[i * gated->stride + j];
        for (size_t i = 0; i < gated->pixels; i++)
            covariance[i * gated->stride + j] -= (float)(sum / (double)gated->pixels);
    }
}

/* Components start out different, in contrast and in direction. */
static gbs_status start(const gbs_trainer *trainer, gbs_arena *scratch)
{
    const gbs_gated gated = gbs_gated_of(&trainer->model->graph);

    (void)scratch;
    for (size_t at = 0; at < gated.count; at++) {
        const double rank = ((double)at + 0.5) / (double)gated.count;

        gated.log_shares[at] = (float)-log((double)gated.count);
        start_component(&gated, gbs_covariance(&gated, at),
                        FAINTEST * pow(STRONGEST / FAINTEST, sqrt(rank)),
                        M_PI * GOLDEN * (double)at);
    }
    return GBS_OK;
}

static gbs_status usual_size(const gbs_trainer *trainer, size_t *size)
{
    const size_t side = (size_t)trainer->asked.model.patch;

    *size = gbs_min(USUAL_COMPONENTS,
                    gbs_div_ceil(trainer->dataset.train.count, PATCHES_PER_PIXEL * side * side));
    return GBS_OK;
}

gbs_status gbs_plan_patches(gbs_trainer *trainer, const gbs_table *data)
{
    static const gbs_stage stage = {build, start};

    if (gbs_is_given(trainer->reading.labels) || gbs_is_given(trainer->reading.weights))
        return GBS_FAIL(
            GBS_ERROR_USAGE,
            "a model of patches learns from the pictures alone; drop --labels and --weights");
    return gbs_follow_plan(trainer, data,
                           &(gbs_plan){&stage, .usual_size = usual_size, .open = open_dataset});
}
