/* Exact draws of patches. The model says nothing of a patch's mean, so each gets mid-grey. */
#include "models/patches/experts.h"

#define MID_GREY 0.5F

static size_t draw_component(const gbs_gated *gated, double uniform)
{
    double left = 0;
    size_t component = 0;

    for (size_t at = 0; at < gated->count; at++)
        left += uniform * exp((double)gated->log_shares[at]);
    for (; component + 1 < gated->count; component++) {
        left -= exp((double)gated->log_shares[component]);
        if (left < 0)
            break;
    }
    return component;
}

/* Solves W x = z, for standard normal z. */
static void draw_patch(const gbs_experts *experts, gbs_stream stream, float *cells)
{
    const gbs_gated *gated = &experts->gated;
    const float *whitener =
        experts->whiteners +
        draw_component(gated, gbs_stream_uniform(&stream)) * gbs_matrix_size(gated);
    double patch[GBS_MAX_PATCH_SIDE * GBS_MAX_PATCH_SIDE];
    double mean = 0;

    for (size_t i = 0; i < gated->pixels; i++) {
        double rest = gbs_stream_normal(&stream);

        for (size_t j = 0; j < i; j++)
            rest -= whitener[i * gated->stride + j] * patch[j];
        patch[i] = rest / whitener[i * gated->stride + i];
        mean += patch[i] / (double)gated->pixels;
    }
    for (size_t i = 0; i < gated->pixels; i++)
        cells[i] = (float)(patch[i] - mean) + MID_GREY;
}

typedef struct drawing {
    const gbs_job *job;
    gbs_experts experts;
} drawing;

static void draw_some(void *context, gbs_range rows, size_t worker)
{
    const drawing *work = context;
    const gbs_table *table = work->job->table;
    const gbs_rng_key rng = {(uint64_t)work->job->ctx->seed, GBS_FOR_SAMPLING};

    (void)worker;
    for (size_t row = rows.first; row < rows.first + rows.count; row++)
        draw_patch(&work->experts, gbs_stream_at(&rng, row, 0),
                   (float *)table->cells + row * table->columns);
}

gbs_status gbs_sample_patches(gbs_job *job)
{
    const gbs_gated gated = gbs_gated_of(&job->model->graph);
    drawing work = {job, gbs_experts_alloc(&job->arena, gated, gbs_thread_count(job->ctx), false)};

    if (job->config->clamp.count > 0 || gbs_number_or(job->config->sampler.temperature, 1) != 1 ||
        job->config->sampler.kind == GBS_SAMPLER_ANNEAL)
        return GBS_FAIL(GBS_ERROR_USAGE, "a model of patches draws them exactly, and whole; drop "
                                         "--clamp, --temperature and --sampler");
    GBS_TRY(gbs_arena_status(&job->arena));
    gbs_experts_factor(&work.experts, 0);
    GBS_TRY(gbs_experts_check(&work.experts));

    GBS_TRY(
        gbs_table_create("the samples", job->count, gated.pixels, GBS_CELLS_FLOAT, &job->table));
    job->table->picture = (gbs_picture){gated.side, gated.side, GBS_GREY};
    job->table->white = 1;
    job->table->single = true;
    GBS_TRY(gbs_run_chunks(job->ctx, (gbs_chunked_work){draw_some, &work, job->count, GBS_PANEL,
                                                        "sampling", "patches"}));
    return gbs_report_rows(job, job->count);
}
