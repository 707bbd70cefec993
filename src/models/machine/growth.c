/* Grows an RBM by hidden units that are each built to raise its likelihood, while all else stays as
 * it is (Le Roux and Bengio 2008; Bengio 2009, section 5.3).
 *
 * A unit with the input a(v) multiplies P(v) by 1 + exp(a), so the mean log-likelihood gains
 *
 *     mean over the data of log(1 + exp(a))  -  log of the mean over the model of (1 + exp(a)).
 *
 * That is zero for a bias of minus infinity. Several candidates climb it side by side, each from a
 * unit that is on only near one row of the data. */
#include <string.h>

#include "device/load.h"
#include "models/machine/machine.h"
#include "sample/transitions/sweep.h"

enum {
    CANDIDATES = GBS_BLOCK,
    MAX_ROWS = 4096, /* of the data, and of chains */
    MAX_STATES = 1 << 14,
    SWEEPS = 100,
    CLIMBS = 200
};

#define RATE 0.5           /* over the root of the slots */
#define FIRST_REACH 4.0    /* a candidate's input falls by this from its row to the mean */
#define LARGEST_INPUT 60.0 /* whose exponential still fits a float */
#define MEMORY 0.9         /* of the gradient's mean square */

/* The rows of the data, and then the model's. Where those are samples, alternate rows are fitted
 * and judged, so that a gain is no luck. */
typedef struct growing {
    gbs_rows rows;
    gbs_batch data, states;
    gbs_enumeration plan;
    bool is_exact;
    size_t slots, first_unit;

    gbs_values cells; /* less the data's means, and then a one */
    float *means;
    double *weights;
    gbs_values inputs, candidates, slopes, squares;
    float *best;
} growing;

static gbs_status create(gbs_learner *learner, gbs_arena *arena)
{
    const gbs_graph *graph = learner->graph;
    const gbs_rows *train = &learner->dataset->train;
    growing *job = learner->self = gbs_arena_alloc(arena, 1, sizeof *job);

    GBS_TRY(gbs_arena_status(arena));
    job->plan = gbs_plan_side(graph, graph->visible, NULL, 0);
    job->is_exact = job->plan.states <= MAX_STATES;
    job->rows =
        job->is_exact || train->count <= MAX_ROWS ? *train : gbs_rows_draw(arena, train, MAX_ROWS);
    job->data = gbs_batch_alloc_for(arena, graph, train->source, job->rows.count, false);
    job->states =
        gbs_batch_alloc(arena, graph, job->is_exact ? (size_t)job->plan.states : MAX_ROWS, false);
    job->slots = gbs_graph_slots(graph, graph->visible);
    job->first_unit = graph->groups[graph->group_count - 1].units.count - learner->updates;

    const size_t rows = job->data.rows + job->states.rows;

    job->cells = gbs_values_alloc(arena, GBS_REALS, rows, job->slots + 1);
    job->means = gbs_arena_alloc(arena, job->slots, sizeof *job->means);
    job->weights = gbs_arena_alloc(arena, rows, sizeof *job->weights);
    job->inputs = gbs_values_alloc(arena, GBS_REALS, rows, CANDIDATES);
    job->candidates = gbs_values_alloc(arena, GBS_REALS, job->slots + 1, CANDIDATES);
    job->slopes = gbs_values_alloc(arena, GBS_REALS, job->slots + 1, CANDIDATES);
    job->squares = gbs_values_alloc(arena, GBS_REALS, job->slots + 1, CANDIDATES);
    job->best = gbs_arena_alloc(arena, job->slots + 1, sizeof *job->best);
    learner->cost = (double)job->states.rows * SWEEPS * gbs_graph_sweep_cost(graph);
    return gbs_arena_status(arena);
}

/* From `best`, whose last number is the input at the data's means. */
static void set_unit(const growing *job, const gbs_graph *graph, size_t unit)
{
    const size_t hidden = graph->group_count - 1;
    double bias = job->best[job->slots];
    size_t at = 0;

    for (size_t group = 0; gbs_next_in(graph->visible, &group); group++) {
        for (size_t slot = 0; slot < graph->groups[group].units.width; slot++, at++) {
            *gbs_weight_at(graph, (gbs_slot){group, slot}, (gbs_slot){hidden, unit}) =
                job->best[at];
            bias -= (double)job->best[at] * job->means[at];
        }
    }
    graph->groups[hidden].units.params[unit] = (float)bias;
    gbs_graph_refresh(graph);
}

/* A unit without weights changes no probability. */
static void start(gbs_learner *learner)
{
    const growing *job = learner->self;

    for (size_t added = 0; added < learner->updates; added++)
        set_unit(job, learner->graph, job->first_unit + added);
}

/* ---- The rows -------------------------------------------------------------------------------- */

typedef struct chain_run {
    const growing *job;
    gbs_rng_key rng;
} chain_run;

static void run_chains(void *context, gbs_range rows, size_t worker)
{
    const chain_run *run = context;
    gbs_batch slice;

    (void)worker;
    gbs_batch_slice(&slice, &run->job->states, rows);
    gbs_batch_compute_inputs(&slice, slice.graph->retained);
    gbs_sweep(&slice, gbs_untempered(slice.graph), run->rng, (gbs_range){0, SWEEPS});
}

static void weigh_states(const growing *job, gbs_rng_key rng)
{
    const gbs_batch *states = &job->states;
    const gbs_graph *graph = states->graph;
    double *weights = job->weights + job->data.rows;

    memset(weights, 0, states->rows * sizeof *weights);
    for (size_t row = 0; row < states->rows; row++) {
        if (job->is_exact)
            gbs_enumeration_set(&job->plan, states, row, row);
        else
            gbs_batch_copy_row(states, row, &job->data, row / 2 % job->data.rows);
    }
    if (job->is_exact) {
        gbs_batch_compute_inputs(states, graph->retained);
        gbs_batch_log_weights(states, graph->retained, gbs_untempered(graph), weights);
    } else {
        gbs_for_slices(graph, states->rows, SWEEPS, run_chains, &(chain_run){job, rng});
    }

    const double mean = gbs_log_mean_weight(weights, states->rows).value;

    for (size_t row = 0; row < states->rows; row++)
        weights[row] = exp(weights[row] - mean);
}

static void copy_cells(const growing *job, const gbs_batch *batch, size_t first)
{
    const gbs_graph *graph = batch->graph;

    for (size_t row = 0; row < batch->rows; row++) {
        float *cells = gbs_reals_of(job->cells, first + row);

        memset(cells, 0, job->cells.stride);
        for (size_t group = 0; gbs_next_in(graph->visible, &group); group++) {
            const gbs_units *units = &graph->groups[group].units;

            for (size_t unit = 0; unit < units->count; unit++) {
                const double value = gbs_units_get(units, batch->groups[group].values, row, unit);
                const bool is_index = units->kind->form == GBS_INDICES;

                cells[units->first_slot[unit] + (is_index ? (size_t)value : 0)] =
                    is_index ? 1 : (float)value;
            }
            cells += units->width;
        }
        *cells = 1;
    }
}

static void gather_rows(const growing *job, gbs_rng_key rng)
{
    const gbs_source *source = job->rows.source;
    const size_t count = job->data.rows;

    gbs_batch_load(&job->data, source, job->rows.numbers, source->schema->binarize,
                   (gbs_rng_key){rng.seed, GBS_FOR_GREYS}, NULL);
    weigh_states(job, rng);
    copy_cells(job, &job->data, 0);
    copy_cells(job, &job->states, count);

    memset(job->means, 0, job->slots * sizeof *job->means);
    for (size_t row = 0; row < count; row++) {
        job->weights[row] = gbs_row_weight(&job->rows, row);
        for (size_t slot = 0; slot < job->slots; slot++)
            job->means[slot] += gbs_reals_of(job->cells, row)[slot] / (float)count;
    }
    for (size_t row = 0; row < job->cells.rows; row++)
        for (size_t slot = 0; slot < job->slots; slot++)
            gbs_reals_of(job->cells, row)[slot] -= job->means[slot];
}

/* ---- The climb ------------------------------------------------------------------------------- */

static void place_candidates(const growing *job, gbs_rng_key rng)
{
    for (size_t k = 0; k < CANDIDATES; k++) {
        const float *cells =
            gbs_reals_of(job->cells, (size_t)(gbs_row_uniform(rng, k, 0) * (double)job->data.rows));
        const double length = gbs_cpu()->dot(cells, cells, job->slots + 1);

        for (size_t slot = 0; slot < job->slots; slot++)
            gbs_reals_of(job->candidates, slot)[k] = (float)(FIRST_REACH * cells[slot] / length);
        gbs_reals_of(job->candidates, job->slots)[k] = (float)-FIRST_REACH;
    }
    memset(job->squares.data, 0, job->squares.rows * job->squares.stride);
}

/* Candidate k's gain on the judged rows. It turns its inputs into the slopes of its gain on the
 * fitted ones. */
static double weigh_candidate(const growing *job, size_t k)
{
    double totals[2][2] = {0}; /* of the weights: by side, and fitted or judged */
    double sums[2][2] = {0};

    for (size_t row = 0; row < job->inputs.rows; row++) {
        const size_t side = row >= job->data.rows;
        float *input = gbs_reals_of(job->inputs, row) + k;
        const double odds = exp(fmin(*input, LARGEST_INPUT));
        const double term = side == 0 ? log1p(odds) : 1 + odds;

        for (size_t half = 0; half < 2; half++) {
            const double weight = job->is_exact || row % 2 == half ? job->weights[row] : 0;

            totals[side][half] += weight;
            sums[side][half] += weight * term;
        }
        *input = job->is_exact || row % 2 == 0
                     ? (float)(job->weights[row] * (side == 0 ? odds / (1 + odds) : -odds))
                     : 0;
    }
    for (size_t row = 0; row < job->inputs.rows; row++)
        gbs_reals_of(job->inputs, row)[k] /=
            (float)(row < job->data.rows ? totals[0][0] : sums[1][0]);
    return sums[0][1] / totals[0][1] - log(sums[1][1] / totals[1][1]);
}

static void step_candidates(const growing *job, double rate, double l2)
{
    const gbs_tile cells = gbs_tile_of(job->cells);

    gbs_multiply(gbs_tile_of(job->slopes), (gbs_factor){cells.data, 1, cells.stride},
                 gbs_tile_of(job->inputs));
    for (size_t slot = 0; slot <= job->slots; slot++) {
        for (size_t k = 0; k < CANDIDATES; k++) {
            float *weight = gbs_reals_of(job->candidates, slot) + k;
            float *square = gbs_reals_of(job->squares, slot) + k;
            const bool is_bias = slot == job->slots;
            const double slope = gbs_reals_of(job->slopes, slot)[k] - (is_bias ? 0 : l2 * *weight);

            *square = (float)fmax(slope * slope, MEMORY * *square);
            if (*square > 0)
                *weight +=
                    (float)(rate * slope / sqrt(*square * (is_bias ? 1 : (double)job->slots)));
        }
    }
}

static bool update(gbs_learner *learner, uint64_t number)
{
    const growing *job = learner->self;
    const gbs_tile cells = gbs_tile_of(job->cells);
    const gbs_rng_key rng = {gbs_subseed((uint64_t)learner->ctx->seed, number, 0),
                             GBS_FOR_NEGATIVE_PHASE};
    double most = 0;

    gather_rows(job, rng);
    place_candidates(job, rng);
    memset(job->best, 0, (job->slots + 1) * sizeof *job->best);
    for (size_t climb = 0; climb < CLIMBS; climb++) {
        gbs_multiply(gbs_tile_of(job->inputs), (gbs_factor){cells.data, cells.stride, 1},
                     gbs_tile_of(job->candidates));
        for (size_t k = 0; k < CANDIDATES; k++) {
            const double gain = weigh_candidate(job, k);

            for (size_t slot = 0; gain > most && slot <= job->slots; slot++)
                job->best[slot] = gbs_reals_of(job->candidates, slot)[k];
            most = gain > most ? gain : most;
        }
        step_candidates(job, RATE * (1 - (double)climb / CLIMBS), learner->config->optimizer.l2);
    }
    set_unit(job, learner->graph, job->first_unit + number);
    return number + 1 < learner->updates;
}

gbs_status gbs_settle_growth(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    static const gbs_learner_ops growth = {"grow",
                                           create,
                                           start,
                                           update,
                                           .rank_refusal =
                                               "--method grow runs on one rank; start just one",
                                           .is_solver = true};
    const gbs_graph *graph = &trainer->model->graph;
    const size_t last = graph->group_count - 1;
    const size_t added =
        graph->groups[last].units.count - trainer->init->graph.groups[last].units.count;
    gbs_train_config *config = &trainer->config;

    if (graph->lateral || graph->depth != 1 || graph->groups[last].units.kind != &gbs_binary ||
        added == 0)
        return GBS_FAIL(GBS_ERROR_USAGE, GBS_GROWTH_REFUSAL);
    if (trainer->dataset.source.missing > 0 || trainer->dataset.train.count < 2)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--method grow compares whole rows, and needs two or more; "
                        "impute the missing cells, or drop the flag");
    if (config->epochs != GBS_AUTO)
        gbs_warn(&trainer->ctx, "--epochs has no effect: each new unit takes one");
    config->epochs = (int64_t)added;
    config->generative_weight = 1;
    config->optimizer.l2 = gbs_number_or(config->optimizer.l2, 1 / trainer->dataset.effective_rows);
    *setup = (gbs_stage_setup){&growth, &gbs_likelihood_metric};
    return GBS_OK;
}
