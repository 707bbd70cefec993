/* log Z by annealed importance sampling (Salakhutdinov and Murray 2008), in both directions. */
#include "base/ranks.h"
#include "eval/partition.h"
#include "model/load.h"
#include "sample/chains.h"
#include "sample/infer.h"

enum {
    PROBES = 128,
    PROBE_SWEEPS = 32 /* enough to fall to the bottom of a well */
};

typedef struct annealing {
    gbs_path path;
    gbs_draws draws;
    gbs_batch chains;
    gbs_annealer *rooms;
    double *log_ratios;
    gbs_pool pool;
} annealing;

/* `source` is NULL unless the chains are to start at its rows. */
static gbs_status begin(annealing *job, const gbs_ais *ais, const gbs_source *source,
                        const gbs_options *options)
{
    const size_t workers = gbs_thread_count(options);

    job->path.length = ais->steps;
    job->draws = (gbs_draws){gbs_subseed((uint64_t)options->seed, ais->steps, job->path.reversed),
                             ais->purpose};
    job->chains = source != NULL
                      ? gbs_batch_take_for(&job->pool, ais->graph, source, ais->chains, false)
                      : gbs_batch_take(&job->pool, ais->graph, ais->chains, false);
    job->log_ratios = gbs_pool_take(&job->pool, ais->chains, sizeof *job->log_ratios);
    job->rooms = gbs_pool_take(&job->pool, workers, sizeof *job->rooms);
    for (size_t worker = 0; worker < workers && !job->pool.failed; worker++)
        job->rooms[worker] = gbs_annealer_take(&job->pool, ais->graph, ais->chains);
    return gbs_pool_status(&job->pool);
}

static void advance(void *context, const gbs_batch *slice, size_t first, gbs_range steps,
                    size_t worker)
{
    const annealing *job = context;

    (void)first;
    gbs_anneal(slice, job->path, job->draws, steps, job->rooms[worker],
               job->log_ratios + slice->first);
}

/* A chain's random numbers go by its place among them all, whichever rank runs it. */
static gbs_status walk(annealing *job, const char *task, const gbs_options *options)
{
    gbs_batch mine;
    const gbs_chain_run run = {&mine, advance, job, {0, job->path.length}, task};

    gbs_batch_slice(&mine, &job->chains, gbs_rank_share(options, job->chains.rows));
    job->draws.tick++;
    GBS_TRY(gbs_run_chains(&run, options));
    return gbs_add_up_doubles(options, job->log_ratios, job->chains.rows);
}

gbs_status gbs_forward_ais(const gbs_ais *ais, const gbs_options *options, gbs_estimate *log_z)
{
    annealing job = {0};
    gbs_status status = begin(&job, ais, NULL, options);

    if (status == GBS_OK) {
        gbs_start_chains(&job.chains, gbs_independent(ais->graph), job.draws);
        status = walk(&job, "annealing", options);
    }
    if (status == GBS_OK) {
        *log_z = gbs_log_mean_weight(job.log_ratios, ais->chains);
        log_z->value += gbs_batch_base_log_z(&job.chains, 0);
    }
    gbs_pool_release(&job.pool);
    return status;
}

/* Starts the chains at rows spread evenly through the data, with any holes drawn given the rest. */
static gbs_status start_at_rows(annealing *job, const gbs_source *source)
{
    gbs_batch *chains = &job->chains;
    uint32_t *rows = gbs_pool_take(&job->pool, chains->rows, sizeof *rows);
    double *unused = gbs_pool_take(&job->pool, chains->rows, sizeof *unused);

    GBS_TRY(gbs_pool_status(&job->pool));
    for (size_t chain = 0; chain < chains->rows; chain++)
        rows[chain] = (uint32_t)gbs_share(source->table->rows, chains->rows, chain).first;

    chains->clamps =
        gbs_holes_under(chains->graph, source) > 0 || gbs_graph_latent(chains->graph) != 0;
    gbs_batch_load(chains, source, rows, source->schema->binarize,
                   (gbs_draws){job->draws.seed, GBS_FOR_GREYS}, NULL);
    if (chains->clamps)
        gbs_start_chains(chains, gbs_independent(chains->graph),
                         (gbs_draws){job->draws.seed, GBS_FOR_FIRST_CHAINS});
    else
        gbs_batch_push(chains, chains->graph->held);
    if (chains->clamps)
        gbs_anneal(chains, (gbs_path){GBS_INFERENCE_STEPS},
                   (gbs_draws){job->draws.seed, GBS_FOR_INFERENCE},
                   (gbs_range){0, GBS_INFERENCE_STEPS}, job->rooms[0], unused);
    chains->clamps = false;
    return GBS_OK;
}

/* Each chain bounds its own row's likelihood, so it is the logarithms that are averaged. */
gbs_status gbs_reverse_ais(const gbs_ais *ais, const gbs_source *source, const gbs_options *options,
                           gbs_estimate *log_z)
{
    annealing job = {.path.reversed = true};
    gbs_status status = begin(&job, ais, source, options);

    if (status == GBS_OK)
        status = start_at_rows(&job, source);
    if (status == GBS_OK)
        status = walk(&job, "annealing back", options);
    if (status == GBS_OK) {
        *log_z = gbs_mean_of(job.log_ratios, NULL, ais->chains);
        log_z->value += gbs_batch_base_log_z(&job.chains, 0);
    }
    gbs_pool_release(&job.pool);
    return status;
}

static void probe(const annealing *job, float *zeros, double *log_z)
{
    const gbs_graph *graph = job->chains.graph;
    const gbs_set sides[] = {graph->held, graph->summed};
    gbs_draws draws = job->draws;

    gbs_disperse_chains(&job->chains, gbs_untempered(graph), zeros, draws);
    draws.tick++;
    gbs_sweep(&job->chains, gbs_untempered(graph), draws, (gbs_range){0, PROBE_SWEEPS});

    /* A density is no probability, so a side with continuous units gives no bound. */
    for (size_t side = 0; side < (graph->lateral ? 1U : 2U); side++) {
        bool discrete = true;

        for (size_t group = 0; gbs_next_in(sides[side], &group); group++)
            discrete &= !gbs_is_continuous(graph->groups[group].units.kind);
        gbs_batch_log_weights(&job->chains, sides[side], gbs_untempered(graph), job->log_ratios);
        for (size_t chain = 0; discrete && chain < job->chains.rows; chain++)
            *log_z = fmax(*log_z, job->log_ratios[chain]);
    }
}

gbs_status gbs_least_log_z(const gbs_graph *graph, const gbs_options *options, double *log_z)
{
    annealing job = {0};
    float *zeros = gbs_pool_take(&job.pool, graph->own_size, sizeof *zeros);
    const gbs_status status =
        begin(&job, &(gbs_ais){graph, PROBES, 0, GBS_FOR_EVALUATION}, NULL, options);

    *log_z = -INFINITY;
    if (status == GBS_OK)
        probe(&job, zeros, log_z);
    gbs_pool_release(&job.pool);
    return status;
}
