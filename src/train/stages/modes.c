/* Training's own chains cannot tell whether they are stuck, because the changing weights push them
 * about. So a look starts probes at rows of the data, under weights that stand still. */
#include "train/stages/modes.h"

#include "base/run/parallel.h"
#include "base/run/ranks.h"
#include "device/load.h"
#include "sample/annealing/anneal.h"
#include "sample/samplers/r_hat.h"

enum {
    PROBES = 128,
    PROBE_SWEEPS = 32,
    PROBE_JUMPS = 4,
    FIRST_LOOK = 32,    /* updates; each later look waits as long as all before it, */
    LOOK_PERIOD = 2048, /* up to this */
    IMAGE_PERIOD = 64,
    MAX_ROWS = 4096, /* of the mixture, which so has 200 for a cluster of 5% */
    MIN_ROWS = 512,
    MAX_CELLS = 1 << 24
};

/* A run is worth watching if it is this many times the work of a look. */
#define MIN_LOOKS_OF_WORK 50

/* Jumping starts if Gibbs chains remember their start for so many sweeps, so many of the jumps pass
 * to another component, and the product of the two is this large. */
#define MIN_MEMORY 64.0
#define MIN_PASSES 0.01
#define MIN_GAIN 12.0

/* The share of each at which it goes on, and at which a finished model keeps a mixture. */
#define LOWER_BAR 0.5

static uint64_t seed_of(const gbs_modes *modes)
{
    return (uint64_t)modes->learner->ctx->seed;
}

static void load(const gbs_batch *batch, const gbs_rows *rows, size_t first)
{
    gbs_batch_load(batch, rows->source, rows->numbers + first, rows->source->schema->binarize,
                   (gbs_rng_key){0, GBS_FOR_GREYS}, NULL);
}

static gbs_batch alloc_batch(gbs_arena *arena, const gbs_modes *modes, size_t rows)
{
    const gbs_source *source = &modes->learner->dataset->source;
    gbs_batch batch = gbs_batch_alloc_for(arena, modes->graph, source, rows, false);

    batch.clamps =
        gbs_missing_under(modes->graph, source) > 0 || gbs_graph_latent(modes->graph) != 0;
    return batch;
}

/* ---- The mixture ----------------------------------------------------------------------------- */

static gbs_status read_rows(gbs_modes *modes)
{
    const size_t most =
        gbs_max(MIN_ROWS, MAX_CELLS / gbs_graph_slots(modes->graph, modes->graph->visible));
    const gbs_rows rows =
        gbs_rows_draw(&modes->arena, &modes->learner->dataset->train, gbs_min(MAX_ROWS, most));
    const gbs_batch scratch = alloc_batch(&modes->arena, modes, PROBES);
    gbs_batch batch;

    modes->em = gbs_em_alloc(&modes->arena, modes->graph, rows.count, modes->learner->ctx);
    modes->em.rows.clamps = gbs_missing_under(modes->graph, rows.source) > 0;
    GBS_TRY(gbs_arena_status(&modes->arena));
    for (size_t first = 0; first < rows.count; first += PROBES) {
        gbs_batch_slice(&batch, &scratch, (gbs_range){0, gbs_min(PROBES, rows.count - first)});
        load(&batch, &rows, first);
        gbs_em_fill(&modes->em, first, &batch);
    }
    return GBS_OK;
}

/* The mixture is fitted once, unless the graph has it already. */
static gbs_status map(gbs_modes *modes)
{
    gbs_graph *graph = modes->graph;
    const gbs_batch *chains = modes->learner->negatives;

    if (modes->mixture != NULL)
        return GBS_OK;
    GBS_TRY(read_rows(modes));
    modes->jumps = gbs_jumps_alloc(&modes->arena, graph, chains != NULL ? chains->rows : 0, false);
    GBS_TRY(gbs_arena_status(&modes->arena));
    modes->mixture =
        graph->mixture != NULL ? graph->mixture : gbs_mixture_alloc(&graph->arena, graph);
    GBS_TRY(gbs_arena_status(&graph->arena));

    if (graph->mixture == NULL)
        gbs_em_fit(&modes->em, modes->mixture, seed_of(modes));
    gbs_em_assign(&modes->em, modes->mixture, seed_of(modes));
    gbs_jumps_aim(&modes->jumps, modes->mixture, &(gbs_batch){graph});
    return GBS_OK;
}

gbs_status gbs_modes_resume(gbs_modes *modes)
{
    return modes->graph->mixture != NULL ? map(modes) : GBS_OK;
}

/* ---- A look ---------------------------------------------------------------------------------- */

typedef struct probing {
    gbs_rows rows;
    gbs_batch probes;
    gbs_trace trace;
    gbs_jumps jumps;
    gbs_rng_key rng;
    gbs_arena arena;
} probing;

static void run_probes(void *context, gbs_range rows, size_t worker)
{
    const probing *job = context;
    gbs_batch slice;

    (void)worker;
    gbs_batch_slice(&slice, &job->probes, rows);
    load(&slice, &job->rows, rows.first);
    gbs_complete_rows(&slice, job->rng);

    if (job->jumps.mixture != NULL) {
        gbs_gibbs_sweeps(&slice,
                         &(gbs_gibbs_config){gbs_untempered(slice.graph), job->rng, &job->jumps},
                         (gbs_range){0, PROBE_JUMPS});
        return;
    }
    gbs_trace_record(&job->trace, 0, &slice, rows.first);
    gbs_sweep(&slice, gbs_untempered(slice.graph), job->rng, (gbs_range){0, PROBE_SWEEPS});
    gbs_trace_record(&job->trace, 1, &slice, rows.first);
}

static gbs_status look(gbs_modes *modes, probing *job, double bar)
{
    gbs_graph *graph = modes->graph;
    const gbs_learner *learner = modes->learner;
    double passes = 0;

    job->rows = gbs_rows_draw(&job->arena, &learner->dataset->train, PROBES);
    const size_t count = job->rows.count;

    job->probes = alloc_batch(&job->arena, modes, count);
    job->trace = gbs_trace_alloc(&job->arena, graph, count);
    job->jumps = gbs_jumps_alloc(&job->arena, graph, count, false);
    GBS_TRY(gbs_arena_status(&job->arena));
    gbs_for_slices(graph, count, PROBE_SWEEPS, run_probes, job);

    const double memory = PROBE_SWEEPS * gbs_trace_memory(&job->trace, 2);

    if (memory >= bar * MIN_MEMORY) {
        GBS_TRY(map(modes));
        gbs_em_fit_hidden(&modes->em, modes->mixture, seed_of(modes));
        gbs_jumps_aim(&job->jumps, modes->mixture, &(gbs_batch){graph});
        gbs_for_slices(graph, count, PROBE_SWEEPS, run_probes, job);
        for (size_t probe = 0; probe < count; probe++)
            passes += job->jumps.passes[probe] / (double)(count * PROBE_JUMPS);
    }
    graph->mixture =
        passes >= bar * MIN_PASSES && passes * memory >= bar * MIN_GAIN ? modes->mixture : NULL;
    return GBS_OK;
}

static gbs_status look_at(gbs_modes *modes, uint64_t update, double bar)
{
    probing job = {.rng = {gbs_subseed(seed_of(modes), update, 0), GBS_FOR_PROBES}};

    gbs_graph_refresh(modes->graph); /* quantized updates leave the transpose behind */

    const gbs_status status = look(modes, &job, bar);

    gbs_arena_release(&job.arena);
    return status;
}

gbs_status gbs_modes_look(gbs_modes *modes, uint64_t update)
{
    return look_at(modes, update, LOWER_BAR);
}

bool gbs_is_worth_watching(const gbs_learner *learner, uint64_t updates)
{
    return (double)(updates * gbs_rank_count(learner->ctx)) * (learner->cost + learner->spared) >=
           MIN_LOOKS_OF_WORK * PROBES * PROBE_SWEEPS * gbs_graph_sweep_cost(learner->graph);
}

static bool is_look_due(uint64_t update)
{
    return update >= FIRST_LOOK && ((update & (update - 1)) == 0 || update % LOOK_PERIOD == 0);
}

bool gbs_modes_are_due(const gbs_modes *modes, uint64_t update)
{
    return is_look_due(update) || (modes->graph->mixture != NULL && update % IMAGE_PERIOD == 0);
}

gbs_status gbs_modes_watch(gbs_modes *modes, uint64_t update)
{
    if (is_look_due(update))
        return look_at(modes, update, modes->graph->mixture != NULL ? LOWER_BAR : 1);
    gbs_em_fit_hidden(&modes->em, modes->mixture, seed_of(modes));
    return GBS_OK;
}
