/* The exact log-likelihood of patches, beside that of one Gaussian with the model's covariance. */
#include "models/patches/experts.h"
#include "models/patches/pictures.h"
#include "models/shared/jobs.h"

typedef struct scoring {
    const gbs_context *ctx;
    gbs_experts mixture, gaussian;
    float *patches, *posteriors; /* a panel for each worker */

    /* The patches, of which `cut` gives any. */
    void (*cut)(const struct scoring *job, size_t number, float *patch);
    size_t count;
    const gbs_patch_pool *pool;
    const size_t *owners; /* of the tiles: each one's picture */

    double *log_probs, *baselines;
} scoring;

/* The mixture's covariance, as a model of one component. */
static gbs_gated pool_components(gbs_arena *arena, const gbs_gated *gated)
{
    const size_t size = gbs_matrix_size(gated);
    gbs_gated one = *gated;
    double z = 0;

    one.count = 1;
    one.log_shares = gbs_arena_alloc(arena, 1, sizeof(float));
    one.covariances = gbs_arena_alloc(arena, size, sizeof(float));
    for (size_t at = 0; at < gated->count; at++)
        z += exp((double)gated->log_shares[at]);
    for (size_t at = 0; at < gated->count && !arena->failed; at++)
        gbs_cpu()->add_row(one.covariances, (float)(exp((double)gated->log_shares[at]) / z),
                           gbs_covariance(gated, at), size);
    return one;
}

static void score_panel(void *context, gbs_range some, size_t worker)
{
    const scoring *job = context;
    const gbs_gated *gated = &job->mixture.gated;
    float *patches = job->patches + worker * GBS_PANEL * gated->stride;
    float *posteriors = job->posteriors + worker * GBS_PANEL * gated->count;

    for (size_t at = 0; at < some.count; at++)
        job->cut(job, some.first + at, patches + at * gated->stride);
    gbs_experts_judge(&job->mixture, patches, worker, posteriors, job->log_probs + some.first);
    gbs_experts_judge(&job->gaussian, patches, worker, posteriors, job->baselines + some.first);
}

static gbs_status score_all(void *context)
{
    scoring *job = context;

    gbs_experts_factor(&job->mixture, 0);
    gbs_experts_factor(&job->gaussian, 0);
    GBS_TRY(gbs_experts_check(&job->mixture));
    return gbs_run_chunks(job->ctx, (gbs_chunked_work){score_panel, job, job->count, GBS_PANEL,
                                                       "scoring", "patches"});
}

static gbs_status score(gbs_arena *arena, const gbs_graph *graph, scoring *job)
{
    const gbs_gated gated = gbs_gated_of(graph);
    const size_t workers = gbs_thread_count(job->ctx);

    job->mixture = gbs_experts_alloc(arena, gated, workers, false);
    job->gaussian = gbs_experts_alloc(arena, pool_components(arena, &gated), workers, false);
    job->patches = gbs_arena_alloc(arena, workers * GBS_PANEL * gated.stride, sizeof(float));
    job->posteriors = gbs_arena_alloc(arena, workers * GBS_PANEL * gated.count, sizeof(float));
    job->log_probs = gbs_arena_alloc(arena, job->count + GBS_PANEL, sizeof(double));
    job->baselines = gbs_arena_alloc(arena, job->count + GBS_PANEL, sizeof(double));
    GBS_TRY(gbs_arena_status(arena));
    return gbs_with_team(job->ctx, score_all, job);
}

/* ---- Checks in training ---------------------------------------------------------------------- */

static void cut_at_random(const scoring *job, size_t number, float *patch)
{
    gbs_draw_patch(job->pool, (gbs_rng_key){(uint64_t)job->ctx->seed, GBS_FOR_MONITORING}, number,
                   patch);
}

static gbs_status measure(gbs_arena *arena, const gbs_eval_set *eval_set, const gbs_context *ctx,
                          gbs_check *check)
{
    const gbs_patch_pool *pools = eval_set->dataset->own;
    scoring job = {
        ctx, .cut = cut_at_random, eval_set->rows.count,
        &pools[eval_set->dataset->valid.count > 0 ? GBS_HELD_OUT_POOL : GBS_TRAINING_POOL]};

    GBS_TRY(score(arena, &eval_set->model->graph, &job));
    check->value = gbs_mean_of(job.log_probs, NULL, job.count).value;
    check->baseline = gbs_mean_of(job.baselines, NULL, job.count).value;
    return GBS_OK;
}

const gbs_metric gbs_patches_metric = {
    "log_likelihood",  "gaussian_log_likelihood", "log-likelihood", "a single Gaussian", 1,
    .measure = measure};

/* ---- Pictures, as tiles that do not overlap -------------------------------------------------- */

static void cut_tile(const scoring *job, size_t number, float *patch)
{
    const gbs_patch_pool *pool = job->pool;
    const gbs_photo *photo = &pool->photos[job->owners[number]];
    const size_t across = photo->shape.width / pool->side;
    const size_t place = number - pool->starts[job->owners[number]];

    gbs_cut_patch(photo, pool->side, place / across * pool->side, place % across * pool->side, 0,
                  patch);
}

static gbs_status score_tiles(gbs_job *call, gbs_patch_pool *pool, scoring *job)
{
    const size_t side = gbs_gated_of(&call->model->graph).side;
    const size_t rows = call->data->rows;
    size_t *starts = gbs_arena_alloc(&call->arena, rows + 1, sizeof *starts);
    gbs_photo *photos = NULL;

    GBS_TRY(gbs_open_photos(&call->arena, call->data, false, &photos));
    for (size_t row = 0; row < rows; row++)
        starts[row + 1] =
            starts[row] + (photos[row].shape.height / side) * (photos[row].shape.width / side);
    if (starts[rows] == 0)
        return gbs_refuse_small(call->data, side);

    size_t *owners = gbs_arena_alloc(&call->arena, starts[rows], sizeof *owners);

    GBS_TRY(gbs_arena_status(&call->arena));
    for (size_t row = 0; row < rows; row++)
        for (size_t at = starts[row]; at < starts[row + 1]; at++)
            owners[at] = row;
    *pool = (gbs_patch_pool){photos, rows, side, .starts = starts};
    *job = (scoring){call->ctx, .cut = cut_tile, starts[rows], pool, owners};
    GBS_TRY(score(&call->arena, &call->model->graph, job));
    return gbs_add_keys(
        call->report,
        json_pack("{s:I, s:I, s:o, s:o, s:s, s:b}", "rows", (json_int_t)rows, "patches",
                  (json_int_t)job->count, "log_likelihood",
                  gbs_json_number(gbs_mean_of(job->log_probs, NULL, job->count).value),
                  "gaussian_log_likelihood",
                  gbs_json_number(gbs_mean_of(job->baselines, NULL, job->count).value), "estimator",
                  "exact", "reliable", true));
}

gbs_status gbs_evaluate_patches(gbs_job *job)
{
    return score_tiles(job, &(gbs_patch_pool){0}, &(scoring){0});
}

gbs_status gbs_score_patches(gbs_job *job)
{
    double *means = gbs_arena_alloc(&job->arena, job->data->rows, sizeof *means);
    gbs_patch_pool pool = {0};
    scoring tiles = {0};

    GBS_TRY(gbs_check_plain_score(job));
    GBS_TRY(score_tiles(job, &pool, &tiles));
    for (size_t row = 0; row < pool.count; row++)
        means[row] = gbs_mean_of(tiles.log_probs + pool.starts[row], NULL,
                                 pool.starts[row + 1] - pool.starts[row])
                         .value;
    return gbs_write_scores(job->data, means, pool.count, &job->table);
}
