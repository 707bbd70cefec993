/* Class probabilities: a net's last layer, or a restricted machine's free energies. */
#include "eval/chances.h"

#include <float.h>
#include <math.h>

#include "model/classes.h"
#include "model/net.h"
#include "sample/infer.h"

typedef struct classifying {
    size_t classes;
    double *log_chances;
    gbs_batch *trials; /* with `inferences`, one a worker */
    gbs_inference *inferences;
} classifying;

static void run_net(void *context, const gbs_chunk *chunk)
{
    const classifying *job = context;
    const gbs_graph *graph = chunk->batch->graph;
    const size_t label = gbs_label_group(graph);

    gbs_net_run(chunk->batch, graph->depth);
    for (size_t row = 0; row < chunk->batch->rows; row++) {
        const float *input = gbs_reals_of(chunk->batch->groups[label].input, row);
        double *logs = job->log_chances + (chunk->first + row) * job->classes;

        for (size_t k = 0; k < job->classes; k++)
            logs[k] = (double)graph->groups[label].units.own[k] + input[k];
        gbs_normalise_logs(logs, job->classes);
    }
}

/* The label is one more hole. */
static void infer_class(const classifying *job, const gbs_chunk *chunk, size_t row, double *logs)
{
    const gbs_graph *graph = chunk->batch->graph;
    const size_t label = gbs_label_group(graph);
    gbs_inference *room = &job->inferences[chunk->worker];

    gbs_set_bit(gbs_bits_of(chunk->batch->groups[label].clamped, row), 0, false);
    gbs_infer(room, chunk->batch, row, gbs_chunk_draws(chunk, row));
    gbs_infer_average(room, gbs_chunk_draws(chunk, row));
    for (size_t k = 0; k < job->classes; k++)
        logs[k] = log(fmax(FLT_MIN, room->average[graph->groups[label].offset + k]));
    gbs_normalise_logs(logs, job->classes);
}

static void try_classes(void *context, const gbs_chunk *chunk)
{
    const classifying *job = context;
    gbs_batch one;

    for (size_t row = 0; row < chunk->batch->rows; row++) {
        double *logs = job->log_chances + (chunk->first + row) * job->classes;

        gbs_batch_slice(&one, chunk->batch, (gbs_range){row, 1});
        if (gbs_input_holes(chunk->source, chunk->rows[row]) > 0)
            infer_class(job, chunk, row, logs);
        else
            gbs_try_classes(&job->trials[chunk->worker], &one, logs);
    }
}

gbs_status gbs_class_chances(gbs_pool *pool, gbs_scan scan, const gbs_options *options,
                             double **log_chances)
{
    const size_t workers = gbs_thread_count(options);
    const bool directed = scan.graph->wiring.directed;
    classifying job = {gbs_class_count(scan.graph)};

    scan.keeps_greys = true;
    scan.visit = directed ? run_net : try_classes;
    scan.context = &job;
    job.log_chances = gbs_pool_take(pool, scan.count, job.classes * sizeof(double));
    job.trials = gbs_pool_take(pool, workers, sizeof *job.trials);
    for (size_t worker = 0; !directed && worker < workers && !pool->failed; worker++)
        job.trials[worker] = gbs_trials_take(pool, scan.graph, 1);
    if (!directed && scan.source->input_holes > 0) {
        scan.chunk_rows = GBS_INFERENCE_ROWS;
        job.inferences =
            gbs_inference_take(pool, scan.graph, GBS_INFERENCE_CHAINS, GBS_INFERENCE_STEPS,
                               gbs_scan_has_greys(&scan), options);
    }
    GBS_TRY(gbs_pool_status(pool));
    *log_chances = job.log_chances;
    return gbs_scan_run(&scan, options);
}

size_t gbs_best_class(const double *log_chances, size_t classes)
{
    size_t best = 0;

    for (size_t k = 1; k < classes; k++)
        if (log_chances[k] > log_chances[best])
            best = k;
    return best;
}
