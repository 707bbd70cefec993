/* Each task takes a strip of weights through gradient, step and transpose while it is in cache. */
#include "train/optimizer.h"

#include <math.h>
#include <string.h>

#include "train/start.h"

enum {
    TASK_COLUMNS = 8 * GBS_PANEL, /* enough to repay listing the rows of its 64 lower slots */
    LEAST_SHARED_WEIGHTS = 8192   /* fewer are stepped faster by one thread */
};

/* Kingma and Ba (2015). */
#define ADAM_MOMENTUM 0.9
#define ADAM_SQUARE_MEMORY 0.999

/* The share of a batch's mean that enters the centres (Melchior, Fischer and Wiskott 2016). */
#define CENTRE_RATE 0.01

/* L1 rises to its full strength over this share of the run. Near zero the weights' gradient is as
 * small as they are, so at once it would hold them all at zero for good. */
#define L1_RAMP 0.5

/* The share of its distance from the sparsity target, in log odds, that a bias makes up in a step.
 */
#define SPARSITY_RATE 0.25

typedef struct gbs_weight_task {
    const gbs_coupling *coupling;
    size_t row, column;
    float *row_shift, *column_shift; /* what centring takes from the biases on each side */
} weight_task;

static void add_tasks(gbs_optimizer *optimizer, gbs_pool *pool, const gbs_coupling *coupling)
{
    for (size_t row = 0; row < coupling->up.rows; row += GBS_PANEL) {
        for (size_t column = 0; column < coupling->up.columns; column += TASK_COLUMNS) {
            weight_task *task = &optimizer->tasks[optimizer->task_count++];

            *task = (weight_task){coupling, row, column};
            if (optimizer->centres != NULL) {
                task->row_shift = gbs_pool_take(pool, GBS_PANEL, sizeof(float));
                task->column_shift = gbs_pool_take(pool, TASK_COLUMNS, sizeof(float));
            }
        }
    }
}

gbs_status gbs_optimizer_take(gbs_optimizer *optimizer, gbs_pool *pool, const gbs_graph *graph,
                              size_t rows, const gbs_options *options)
{
    const bool adam = options->optimizer == GBS_OPTIMIZER_ADAM;
    const size_t workers = gbs_thread_count(options);
    size_t tasks = 0;

    *optimizer = (gbs_optimizer){graph, options, "run."};
    if (adam || options->momentum > 0)
        optimizer->first = gbs_pool_take_hot(pool, graph->size, sizeof(float));
    if (adam)
        optimizer->second = gbs_pool_take_hot(pool, graph->size, sizeof(float));

    if (options->centering == GBS_CENTERING_ON)
        optimizer->centres = gbs_pool_take(pool, graph->own_size, sizeof(float));

    for (size_t i = 0; i < graph->coupling_count; i++)
        tasks += gbs_pieces(graph->couplings[i].up.rows, GBS_PANEL) *
                 gbs_pieces(graph->couplings[i].up.columns, TASK_COLUMNS);
    optimizer->tasks = gbs_pool_take(pool, tasks, sizeof *optimizer->tasks);
    optimizer->outers = gbs_pool_take(pool, workers, sizeof *optimizer->outers);
    GBS_TRY(gbs_pool_status(pool));

    for (size_t i = 0; i < graph->coupling_count; i++)
        add_tasks(optimizer, pool, &graph->couplings[i]);
    for (size_t worker = 0; worker < workers; worker++)
        optimizer->outers[worker] = gbs_outer_take(pool, rows);
    return gbs_pool_status(pool);
}

void gbs_optimizer_start(gbs_optimizer *optimizer, uint64_t updates)
{
    const gbs_graph *graph = optimizer->graph;

    optimizer->updates = updates;
    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_units base = gbs_graph_units(graph, group, graph->base);

        optimizer->spreads[group] = (float)gbs_units_spread(&base);
    }
}

typedef struct stepping {
    const gbs_optimizer *optimizer;
    const gbs_gradient *gradient;
    gbs_rule rule;
} stepping;

/* Counts with a large spread need small steps: the rate is that of standardised units. */
static gbs_rule scaled_rule(const stepping *job, float spread)
{
    gbs_rule rule = job->rule;

    rule.rate /= job->optimizer->second != NULL ? spread : spread * spread;
    return rule;
}

static gbs_stepped block_of(const gbs_optimizer *optimizer, gbs_tile values, gbs_tile gradient)
{
    const size_t at = (size_t)(values.data - optimizer->graph->parameters);

    return (gbs_stepped){values, optimizer->first != NULL ? optimizer->first + at : NULL,
                         optimizer->second != NULL ? optimizer->second + at : NULL, gradient};
}

static gbs_centre centre_at(const stepping *job, size_t group, size_t slot, float *shift)
{
    const size_t at = job->optimizer->graph->groups[group].offset + slot;

    return (gbs_centre){job->optimizer->centres + at, job->gradient->own + at, shift};
}

static void step_weights(void *context, size_t number, size_t worker)
{
    const stepping *job = context;
    const gbs_optimizer *optimizer = job->optimizer;
    const weight_task *task = &optimizer->tasks[number];
    const gbs_coupling *coupling = task->coupling;
    const size_t end = gbs_min(task->column + TASK_COLUMNS, coupling->up.columns);
    const bool centred = optimizer->centres != NULL;
    const gbs_rule rule =
        scaled_rule(job, optimizer->spreads[coupling->lower] * optimizer->spreads[coupling->upper]);
    _Alignas(64) float row_shifts[GBS_PANEL][GBS_BLOCK];
    gbs_outer outer = optimizer->outers[worker];
    gbs_outer_term terms[GBS_PHASES];
    const gbs_units *lower = &optimizer->graph->groups[coupling->lower].units;
    float sizes[GBS_PANEL];

    gbs_gradient_terms(job->gradient, coupling->lower, terms);
    gbs_outer_begin(&outer, lower, task->row, terms, GBS_PHASES);

    /* Under plain SGD, the weights of a slot that is off in every row stay as they are. */
    if (!centred && optimizer->first == NULL && rule.l1 == 0 && rule.l2 == 0)
        gbs_outer_trim(&outer);
    for (size_t row = 0; gbs_is_continuous(lower->kind) && row < outer.slots; row++)
        sizes[row] = gbs_unit_size(lower, task->row + row);
    if (centred) {
        memset(row_shifts, 0, sizeof row_shifts);
        memset(task->column_shift, 0, TASK_COLUMNS * sizeof(float));
    }

    for (size_t column = task->column; column < end; column += GBS_PANEL) {
        const gbs_tile gradient =
            gbs_outer_block(&outer, job->gradient->weighted[coupling->upper], column);
        gbs_stepped block =
            block_of(optimizer, gbs_panel_at(coupling->up, outer.first_slot, column), gradient);
        gbs_centre sides[2];

        if (centred) {
            sides[0] = centre_at(job, coupling->lower, task->row, row_shifts[0]);
            sides[1] = centre_at(job, coupling->upper, column,
                                 task->column_shift + (column - task->column));
        }
        block.values.rows = gradient.rows;
        block.row_rates = gbs_is_continuous(lower->kind) ? sizes : NULL;
        gbs_cpu()->step(&block, &rule, centred ? sides : NULL);
        gbs_dense_mirror_block(coupling, (gbs_range){outer.first_slot, outer.slots}, column);
    }

    for (size_t row = 0; centred && row < GBS_PANEL; row++) {
        task->row_shift[row] = 0;
        for (size_t lane = 0; lane < GBS_BLOCK; lane++)
            task->row_shift[row] += row_shifts[row][lane];
    }
}

/* The biases move so that the weights' step changes no field at the centres. */
static void shift_biases(const gbs_optimizer *optimizer)
{
    const gbs_group *groups = optimizer->graph->groups;

    for (size_t i = 0; i < optimizer->task_count; i++) {
        const weight_task *task = &optimizer->tasks[i];
        const gbs_coupling *coupling = task->coupling;

        gbs_cpu()->add_row(groups[coupling->lower].units.own + task->row, -1, task->row_shift,
                           gbs_min(GBS_PANEL, coupling->up.rows - task->row));
        gbs_cpu()->add_row(groups[coupling->upper].units.own + task->column, -1, task->column_shift,
                           gbs_min(TASK_COLUMNS, coupling->up.columns - task->column));
    }
}

/* The sparsity penalty acts on the biases alone (Lee, Ekanadham and Ng 2008). It has a step of its
 * own, because under Adam's the weights would outrun it. */
static void pull_to_target(const stepping *job, const gbs_group *group, double rate_share)
{
    const gbs_options *options = job->optimizer->options;
    const double target = options->sparsity;
    const double rate =
        SPARSITY_RATE * options->sparsity_cost * rate_share / (target * (1 - target));
    const float *means = job->gradient->data_means + group->offset;

    for (size_t unit = 0; unit < group->units.count; unit++)
        group->units.own[unit] += (float)(rate * (target - means[unit]));
}

static void step_own(const stepping *job, size_t group)
{
    const gbs_group *of = &job->optimizer->graph->groups[group];
    const size_t size = of->units.kind->own_count * of->units.stride;
    const gbs_stepped block = block_of(job->optimizer, (gbs_tile){of->units.own, 1, size},
                                       (gbs_tile){job->gradient->own + of->offset, 1, size});
    gbs_rule rule = scaled_rule(job, job->optimizer->spreads[group]);

    rule.l1 = 0;
    rule.l2 = 0;
    gbs_cpu()->step(&block, &rule, NULL);
    gbs_units_constrain(&of->units);
}

/* The kernel keeps running means. For SGD that is the usual momentum at a higher rate, and for Adam
 * the rate makes up for the means' start at zero. */
static gbs_rule rule_at(const gbs_optimizer *optimizer, uint64_t update, double rate_share)
{
    const gbs_options *options = optimizer->options;
    const double rate = options->learning_rate * rate_share;
    const double count = (double)update + 1;
    const double l1_share = fmin(1, count / (L1_RAMP * (double)optimizer->updates));
    gbs_rule rule = {(float)(rate / (1 - options->momentum)), (float)options->momentum, 0,
                     (float)(options->l1 * l1_share), (float)options->l2};

    if (options->optimizer == GBS_OPTIMIZER_ADAM) {
        rule.rate = (float)(rate * sqrt(1 - pow(ADAM_SQUARE_MEMORY, count)) /
                            (1 - pow(ADAM_MOMENTUM, count)));
        rule.momentum = (float)ADAM_MOMENTUM;
        rule.square_memory = (float)ADAM_SQUARE_MEMORY;
    }
    return rule;
}

void gbs_optimizer_step(const gbs_optimizer *optimizer, const gbs_gradient *gradient,
                        uint64_t update, double rate_share)
{
    const gbs_graph *graph = optimizer->graph;
    stepping job = {optimizer, gradient, rule_at(optimizer, update, rate_share)};

    if (optimizer->centres != NULL && gradient->total > 0) {
        const float share = (float)fmax(CENTRE_RATE, 1 / ((double)update + 1));

        gbs_cpu()->scale_row(optimizer->centres, 1 - share, graph->own_size);
        gbs_cpu()->add_row(optimizer->centres, share, gradient->data_means, graph->own_size);
    }

    if (graph->size >= LEAST_SHARED_WEIGHTS)
        gbs_parallel_for(optimizer->task_count, step_weights, &job);
    else
        for (size_t task = 0; task < optimizer->task_count; task++)
            step_weights(&job, task, 0);

    for (size_t group = 0; group < graph->group_count; group++)
        step_own(&job, group);
    if (optimizer->centres != NULL)
        shift_biases(optimizer);
    for (size_t group = 0; gbs_next_in(gbs_sparse_groups(graph, optimizer->options), &group);
         group++)
        pull_to_target(&job, &graph->groups[group], rate_share);
}

gbs_status gbs_optimizer_keep(const gbs_optimizer *optimizer, gbs_keeper keeper)
{
    const gbs_graph *graph = optimizer->graph;
    char prefix[GBS_NUMBER_SIZE];

    gbs_format(prefix, sizeof prefix, "%smomentum.", optimizer->names);
    if (optimizer->first != NULL)
        GBS_TRY(gbs_keep_parameters(keeper, prefix, graph, optimizer->first));
    gbs_format(prefix, sizeof prefix, "%smean_square.", optimizer->names);
    if (optimizer->second != NULL)
        GBS_TRY(gbs_keep_parameters(keeper, prefix, graph, optimizer->second));
    gbs_format(prefix, sizeof prefix, "%scentres.", optimizer->names);
    if (optimizer->centres != NULL)
        GBS_TRY(gbs_keep_own(keeper, prefix, graph, optimizer->centres));
    return GBS_OK;
}
