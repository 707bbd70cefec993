/* The pseudo-likelihood of a fully visible machine (Besag 1975; Ekeberg and others 2013), over all
 * rows at once. One pass of inputs gives every cell's conditional. Its gradient is the sum over
 * rows of each unit's value times every other's residual: the value less its conditional mean. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/run/parallel.h"
#include "base/run/ranks.h"
#include "base/text.h"
#include "device/gradient.h"
#include "device/load.h"
#include "graph/precision.h"
#include "train/learners/centred.h"
#include "train/learners/covariance.h"
#include "train/learners/curvature.h"
#include "train/learners/learner.h"

enum {
    BLOCK_ROWS = 1024, /* for each pass through the weights */
    SLICE_ROWS = 512,
    MANY_WEIGHTS = 1 << 22, /* from which the solver remembers fewer steps */
    FEW_STEPS = 2,
    TASK_STRIPS = 14
};

/* A missing cell is drawn once from its column's frequencies, which weakens couplings in step with
 * their share. Past this share, chains should infer them. */
#define MAX_MISSING 0.05

/* The pull of a bias to its start, as a number of rows. It keeps an unseen category possible. */
#define BIAS_PRIOR 0.1

#define CENTRED_TENSOR "run.centred"
#define CERTAIN 1e3F /* an input that outweighs all others */

typedef struct conditionals {
    gbs_lbfgs solver;
    const gbs_learner *learner;
    gbs_graph slopes; /* whose parameters are the gradient */
    gbs_batch centres;
    gbs_precision precision;

    gbs_rows rows; /* of the block */
    size_t first;
    gbs_batch block;
    gbs_values residuals[GBS_MAX_GROUPS];
    float weights[BLOCK_ROWS], opposites[BLOCK_ROWS];
    double logs[BLOCK_ROWS];

    size_t tasks, task_strips; /* of all couplings, and the most strips of one */
    gbs_outer *outers;         /* as many for each worker */
} conditionals;

/* The gap is the last slot of a column. Where a cell holds one it is made certain, and elsewhere
 * impossible, so that no term with a gap counts. */
static void leave_gaps_out(const gbs_batch *slice)
{
    const gbs_units *units = &slice->graph->groups->units;

    for (size_t row = 0; row < slice->rows; row++) {
        float *input = gbs_reals_of(slice->groups->input, row);

        for (size_t unit = 0; unit < units->count; unit++) {
            const size_t gap = units->first_slot[unit + 1] - 1;

            input[gap] =
                gbs_indices_of(slice->groups->values, row)[unit] == gap ? CERTAIN : -CERTAIN;
        }
    }
}

/* Leaves the cells' conditional means in `residuals`, and adds their logarithms to `logs`. */
static void condition(const gbs_batch *slice, size_t group, gbs_values residuals, double *logs)
{
    const gbs_values values = slice->groups[group].values;

    gbs_batch_mean(slice, group, gbs_untempered(slice->graph), residuals);
    if (values.form != GBS_INDICES) {
        gbs_batch_add_log_conditional(slice, group, group, logs);
        return;
    }

    for (size_t row = 0; row < slice->rows; row++) {
        double product = 1;

        for (size_t unit = 0; unit < values.count; unit++) {
            product *=
                fmaxf(FLT_MIN, gbs_reals_of(residuals, row)[gbs_indices_of(values, row)[unit]]);
            if (product < FLT_MIN || unit + 1 == values.count) {
                logs[row] += log(product);
                product = 1;
            }
        }
    }
}

static void condition_slice(void *context, gbs_range rows, size_t worker)
{
    conditionals *state = context;
    const gbs_source *source = state->rows.source;
    const gbs_graph *graph = state->block.graph;
    const uint64_t seed = (uint64_t)state->learner->ctx->seed;
    gbs_batch slice;

    (void)worker;
    gbs_batch_slice(&slice, &state->block, rows);
    slice.clamps = source->missing > 0;
    gbs_batch_load(&slice, source, state->rows.numbers + rows.first, source->schema->binarize,
                   (gbs_rng_key){seed, GBS_FOR_GREYS}, NULL);
    for (gbs_range row = {0, 1}; slice.clamps && row.first < rows.count; row.first++) {
        gbs_batch one;

        gbs_batch_slice(&one, &slice, row);
        if (gbs_row_has_missing(source, state->rows.numbers[rows.first + row.first]))
            gbs_batch_sample(
                &one, graph->visible, gbs_independent(graph),
                (gbs_rng_key){seed, GBS_FOR_POSITIVE_PHASE, .row = (uint32_t)state->first});
    }
    slice.clamps = false;
    gbs_batch_compute_inputs(&slice, graph->retained);

    memset(state->logs + rows.first, 0, rows.count * sizeof(double));
    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_values residuals = gbs_values_slice(state->residuals[group], rows);

        gbs_batch_merge_inputs(&slice, group);
        if (state->learner->config->gaps == GBS_GAPS_IGNORE)
            leave_gaps_out(&slice);
        condition(&slice, group, residuals, state->logs + rows.first);
        gbs_scale_rows(residuals, state->weights + rows.first);
        for (gbs_range row = {0, 1}; row.first < rows.count; row.first++)
            gbs_values_add_up(gbs_reals_of(residuals, row.first),
                              gbs_values_slice(slice.groups[group].values, row),
                              state->opposites + rows.first + row.first);
    }
}

static size_t task_count(const conditionals *state, const gbs_coupling *sums)
{
    const size_t workers = gbs_thread_count(state->learner->ctx);

    return gbs_min(sums->strips, workers * gbs_div_ceil(sums->strips, workers * TASK_STRIPS));
}

static void add_strips(void *context, size_t task, size_t worker)
{
    const conditionals *state = context;
    const gbs_coupling *sums = state->slopes.couplings;
    const gbs_range rows = {0, state->rows.count};

    for (; task >= task_count(state, sums); sums++)
        task -= task_count(state, sums);

    const gbs_values values[] = {gbs_values_slice(state->block.groups[sums->lower].values, rows),
                                 gbs_values_slice(state->block.groups[sums->upper].values, rows)};
    const gbs_values residuals[] = {state->residuals[sums->lower], state->residuals[sums->upper]};
    sums->ops->add_residuals(sums, gbs_share(sums->strips, task_count(state, sums), task), values,
                             residuals, state->outers + worker * state->task_strips);
}

static void add_unit_params(const conditionals *state)
{
    const gbs_graph *graph = state->block.graph;
    gbs_batch block;

    gbs_batch_slice(&block, &state->block, (gbs_range){0, state->rows.count});
    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_units *units = &graph->groups[group].units;
        const gbs_fields fields = gbs_batch_fields(&block, group, gbs_untempered(graph));
        const gbs_range all = {0, units->count};
        float *params = state->slopes.groups[group].units.params;

        gbs_values_add_up(
            params, gbs_values_slice(state->residuals[group], (gbs_range){0, block.rows}), NULL);
        if (units->kind->param_count > 1) {
            gbs_units_gradient_at(units, all, block.groups[group].values, state->opposites, params);
            gbs_units_gradient_under(units, all, &fields, state->weights, params);
        }
    }
}

static double add_block(conditionals *state, gbs_range rows)
{
    const gbs_dataset *dataset = state->learner->dataset;
    double loss = 0;

    state->first = rows.first;
    state->rows = dataset->train;
    state->rows.numbers += rows.first;
    state->rows.count = rows.count;
    for (size_t row = 0; row < state->rows.count; row++) {
        state->weights[row] = (float)(gbs_row_weight(&state->rows, row) / dataset->mean_weight /
                                      (double)dataset->train.count);
        state->opposites[row] = -state->weights[row];
    }

    gbs_parallel_shares(state->rows.count, gbs_div_ceil(BLOCK_ROWS, SLICE_ROWS), condition_slice,
                        state);
    gbs_parallel_for(state->tasks, add_strips, state);
    add_unit_params(state);
    for (size_t row = 0; row < state->rows.count; row++)
        loss -= state->weights[row] * state->logs[row];
    return loss;
}

/* Each rank adds its share. */
static double pull_biases(const conditionals *state)
{
    const gbs_learner *learner = state->learner;
    const gbs_graph *graph = learner->graph;
    const double rows = learner->dataset->effective_rows * (double)gbs_rank_count(learner->ctx);
    const double pull = learner->config->optimizer.l2 > 0 ? BIAS_PRIOR / rows : 0;
    double loss = 0;

    for (size_t at = 0; at < graph->unit_params_size; at++) {
        const double offset = graph->parameters[at] - graph->base[at];

        state->slopes.parameters[at] += (float)(pull * offset);
        loss += pull / 2 * offset * offset;
    }
    return loss;
}

static double penalise_weights(const conditionals *state)
{
    const double l2 = state->learner->config->optimizer.l2;
    const size_t first = state->slopes.unit_params_size;
    const size_t count = state->solver.size - first;
    const float *weights = state->solver.point + first;

    gbs_cpu()->add_row(state->solver.gradient + first, (float)l2, weights, count);
    return l2 / 2 * gbs_cpu()->dot(weights, weights, count);
}

static double evaluate(void *context)
{
    conditionals *state = context;
    const gbs_lbfgs *solver = &state->solver;
    const gbs_graph *slopes = &state->slopes;
    const gbs_context *ctx = state->learner->ctx;
    const gbs_range rows = gbs_rank_share(ctx, state->learner->dataset->train.count);
    const size_t blocks = gbs_div_ceil(rows.count, BLOCK_ROWS);
    double loss = 0;

    gbs_from_centred(&state->centres, solver->point);
    memset(slopes->parameters, 0, slopes->size * sizeof(float));
    for (size_t i = 0; i < slopes->coupling_count; i++)
        memset(slopes->couplings[i].mirror, 0, slopes->couplings[i].mirror_size * sizeof(float));

    for (size_t block = 0; block < blocks; block++) {
        const gbs_range share = gbs_share(rows.count, blocks, block);

        loss += add_block(state, (gbs_range){rows.first + share.first, share.count});
    }
    loss += pull_biases(state);
    gbs_centre_gradient(&state->centres, slopes, state->outers[0]);
    for (size_t i = 0; i < slopes->coupling_count; i++)
        if (slopes->couplings[i].ops->fold != NULL)
            slopes->couplings[i].ops->fold(&slopes->couplings[i]);
    gbs_graph_pack(slopes, solver->gradient, false);
    gbs_add_up_floats(ctx, solver->gradient, solver->size);
    gbs_add_up_doubles(ctx, &loss, 1);
    return loss + penalise_weights(state);
}

static gbs_status check_missing(const gbs_learner *learner)
{
    const gbs_source *source = &learner->dataset->source;
    const double share =
        (double)source->missing / (double)source->table->rows / (double)source->schema->unit_count;

    if (share > MAX_MISSING)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--method pseudo-likelihood compares whole rows, and %.0f%% of the cells "
                        "of %s are missing; use --method auto",
                        100 * share, source->table->origin);
    if (share > 0)
        gbs_notice(learner->ctx, "%zu missing cell%s drawn once, from their columns' frequencies",
                   source->missing, source->missing == 1 ? " is" : "s are");
    return GBS_OK;
}

static gbs_status create(gbs_learner *learner, gbs_arena *arena)
{
    const gbs_graph *graph = learner->graph;
    const size_t workers = gbs_thread_count(learner->ctx);
    const size_t size = gbs_graph_free_size(graph);
    conditionals *state = gbs_arena_alloc(arena, 1, sizeof *state);

    GBS_TRY(gbs_arena_status(arena));
    GBS_TRY(check_missing(learner));
    GBS_TRY(gbs_graph_twin(&state->slopes, arena, graph));
    learner->self = state;
    learner->cost = (double)learner->dataset->train.count * gbs_graph_sweep_cost(graph) +
                    (double)graph->size / 2;
    state->learner = learner;
    state->solver =
        (gbs_lbfgs){size, size >= MANY_WEIGHTS ? FEW_STEPS : GBS_LBFGS_MEMORY, evaluate, state};
    gbs_lbfgs_alloc(&state->solver, arena, learner->config->optimizer.l1 > 0);
    state->centres = gbs_centres_alloc(arena, graph);
    state->precision = gbs_precision_alloc(arena, graph);
    state->block = gbs_batch_alloc(arena, graph, BLOCK_ROWS, false);
    for (size_t group = 0; group < graph->group_count; group++)
        state->residuals[group] =
            gbs_values_alloc(arena, GBS_REALS, BLOCK_ROWS, graph->groups[group].units.width);

    for (size_t i = 0; i < graph->coupling_count; i++) {
        const size_t tasks = task_count(state, &graph->couplings[i]);

        state->tasks += tasks;
        state->task_strips =
            gbs_max(state->task_strips, gbs_div_ceil(graph->couplings[i].strips, tasks));
    }
    state->outers = gbs_arena_alloc(arena, workers * state->task_strips, sizeof *state->outers);
    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < workers * state->task_strips; i++)
        state->outers[i] = gbs_outer_alloc(arena, BLOCK_ROWS);
    return gbs_arena_status(arena);
}

/* The solver's point is free until the first step. */
static void start(gbs_learner *learner)
{
    const conditionals *state = learner->self;
    const gbs_graph *graph = learner->graph;

    if (gbs_is_all_gaussian(graph) && !learner->pretrained && graph->couplings->holds_twice &&
        learner->dataset->source.missing == 0)
        gbs_invert_covariance(graph, learner->dataset, &state->precision, state->solver.point);
    gbs_find_centres(&state->centres);
    gbs_scale_solver(&state->solver, &state->centres, &state->slopes, learner->config,
                     learner->dataset->effective_rows);
    gbs_to_centred(&state->centres, state->solver.point);
}

/* The conditionals need no positive definite precision, but the model that is handed over does. */
static bool solve(gbs_learner *learner, uint64_t update)
{
    conditionals *state = learner->self;
    const bool gains = gbs_lbfgs_step(&state->solver);

    (void)update;
    if (gbs_precision_constrain(&state->precision, learner->graph)) {
        gbs_to_centred(&state->centres, state->solver.point);
        state->solver.evaluated = false;
    }
    return gains;
}

/* The steps in a checkpoint of 0.1.0 were not centred. It goes on from its parameters alone. */
static gbs_status visit(const gbs_learner *learner, gbs_tensor_visitor visitor)
{
    conditionals *state = learner->self;
    gbs_lbfgs *solver = &state->solver;
    char name[GBS_NUMBER_SIZE];

    if (visitor.restoring)
        gbs_to_centred(&state->centres, solver->point);
    if (visitor.restoring && gbs_archive_find(visitor.archive, CENTRED_TENSOR) == NULL)
        return GBS_OK;

    GBS_TRY(
        gbs_visit_floats(visitor, CENTRED_TENSOR, solver->point, learner->graph->unit_params_size));
    for (size_t i = 0; i < solver->memory; i++) {
        GBS_TRY(gbs_visit_lasting_floats(visitor, gbs_format(name, sizeof name, "run.step%zu", i),
                                         solver->steps[i], solver->size));
        GBS_TRY(gbs_visit_lasting_floats(visitor, gbs_format(name, sizeof name, "run.change%zu", i),
                                         solver->changes[i], solver->size));
    }
    GBS_TRY(gbs_visit_doubles(visitor, "run.steps_made", &solver->made, 1));
    if (!(solver->made >= 0 && solver->made <= INT32_MAX))
        return gbs_archive_damaged(visitor.archive, "its count of steps makes no sense");
    return gbs_visit_doubles(visitor, "run.stalls", &solver->stalls, 1);
}

const gbs_learner_ops gbs_plm = {
    "pseudo-likelihood by L-BFGS", create, start, solve, visit, .is_solver = true};
