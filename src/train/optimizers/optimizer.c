/* The rule of each update, each coupling's part of it, and the step of the units' own parameters.
 */
#include "train/optimizers/optimizer.h"

#include <math.h>
#include <string.h>

#include "base/run/ranks.h"
#include "graph/ties.h"

/* Kingma and Ba (2015). */
#define ADAM_MOMENTUM 0.9
#define ADAM_SQUARE_MEMORY 0.999

/* The share of a batch's mean that enters the centres (Melchior, Fischer and Wiskott 2016). */
#define CENTRE_RATE 0.01

/* Clusters spread a hidden unit's input over tens of nats. At Adam's own pace its bias would not
 * get across in a run, and far clusters would come out too near and too large. */
#define CLUSTER_BIAS_HASTE 10

/* L1 rises to its full strength over this share of the run. Near zero the weights' gradient is as
 * small as they are, so at once it would hold them all at zero for good. */
#define L1_RAMP 0.5

/* The share of its distance from the sparsity target, in log odds, that a bias makes up in a step.
 */
#define SPARSITY_RATE 0.25

/* Counts with a large spread need small steps: the rate is that of standardised units. */
static float rate_divisor(const gbs_optimizer *optimizer, float spread)
{
    return optimizer->second != NULL ? spread : spread * spread;
}

static gbs_status alloc_updates(gbs_optimizer *optimizer, gbs_arena *arena, size_t rows)
{
    const gbs_graph *graph = optimizer->graph;
    const size_t workers = gbs_thread_count(optimizer->ctx);

    optimizer->couplings =
        gbs_arena_alloc(arena, graph->coupling_count, sizeof *optimizer->couplings);
    optimizer->outers = gbs_arena_alloc(arena, workers, sizeof *optimizer->outers);
    GBS_TRY(gbs_arena_status(arena));

    for (size_t i = 0; i < graph->coupling_count; i++) {
        const gbs_coupling *coupling = &graph->couplings[i];

        optimizer->couplings[i].step.scratch = gbs_arena_alloc(
            arena, coupling->ops->step != NULL ? coupling->step_scratch : 2 * coupling->size,
            sizeof(float));
    }
    for (size_t worker = 0; worker < workers; worker++)
        optimizer->outers[worker] = gbs_outer_alloc(arena, rows);
    return gbs_arena_status(arena);
}

static float *at_offset(float *buffer, size_t offset)
{
    return buffer != NULL ? buffer + offset : NULL;
}

static void describe_updates(const gbs_optimizer *optimizer, const gbs_gradient *gradient,
                             gbs_rule rule)
{
    const gbs_graph *graph = optimizer->graph;

    for (size_t i = 0; i < graph->coupling_count; i++) {
        const gbs_coupling *coupling = &graph->couplings[i];

        gbs_coupling_update *update = &optimizer->couplings[i];

        update->step =
            (gbs_weight_step){gbs_gradient_statistics(gradient, coupling, update->terms),
                              at_offset(optimizer->shared, coupling->offset),
                              at_offset(optimizer->first, coupling->offset),
                              at_offset(optimizer->second, coupling->offset),
                              rule,
                              rate_divisor(optimizer, optimizer->spreads[coupling->lower] *
                                                          optimizer->spreads[coupling->upper]),
                              optimizer->sizes_rows,
                              gbs_graph_latent(graph) != 0,
                              .scratch = update->step.scratch};
        update->step.statistics.lower = &graph->groups[coupling->lower].units;

        if (optimizer->centres != NULL)
            gbs_centre_step(&update->step, graph, coupling, optimizer->centres, gradient->params);
    }
}

gbs_status gbs_optimizer_alloc(gbs_optimizer *optimizer, gbs_arena *arena, const gbs_graph *graph,
                               size_t rows, const gbs_context *ctx,
                               const gbs_optimizer_config *config)
{
    const bool adam = config->rule == GBS_OPTIMIZER_ADAM;

    *optimizer = (gbs_optimizer){graph, ctx, config, "run.", .hidden_pace = 1, .sizes_rows = true};
    if (adam || config->momentum > 0)
        optimizer->first = gbs_arena_alloc_hot(arena, graph->size, sizeof(float));
    if (adam)
        optimizer->second = gbs_arena_alloc_hot(arena, graph->size, sizeof(float));

    if (config->centering == GBS_CENTERING_ON)
        optimizer->centres = gbs_arena_alloc(arena, graph->unit_params_size, sizeof(float));

    if (gbs_rank_count(ctx) > 1 || graph->ties != NULL)
        optimizer->shared =
            gbs_arena_alloc_hot(arena, graph->size + graph->unit_params_size + 1, sizeof(float));
    optimizer->precision = gbs_precision_alloc(arena, graph);
    return alloc_updates(optimizer, arena, rows);
}

void gbs_optimizer_start(gbs_optimizer *optimizer, uint64_t updates)
{
    const gbs_graph *graph = optimizer->graph;

    optimizer->updates = updates;
    if (graph->ties != NULL) {
        gbs_apply_ties(graph->ties, graph->parameters, graph->size);
        gbs_graph_refresh(graph);
    }
    for (size_t group = 0; group < graph->group_count; group++) {
        const gbs_units base = gbs_graph_units(graph, group, graph->base);

        optimizer->spreads[group] = (float)gbs_units_spread(&base);
    }
}

/* The sparsity penalty acts on the biases alone (Lee, Ekanadham and Ng 2008). It has a step of its
 * own, because under Adam's the weights would outrun it. */
static void pull_to_target(const gbs_optimizer *optimizer, const gbs_gradient *gradient,
                           const gbs_group *group, double rate_share)
{
    const gbs_optimizer_config *config = optimizer->config;
    const size_t levels =
        gbs_unit_slots(&group->units, 0); /* of a pool, which is on at any but 0 */
    const double target = config->sparsity / (double)gbs_max(1, levels - 1);
    const double rate =
        SPARSITY_RATE * config->sparsity_cost * rate_share / (target * (1 - target));
    const float *means = gradient->data_means + group->offset;

    for (size_t slot = 0; slot < group->units.width; slot++)
        if (levels == 1 || slot % levels != 0)
            group->units.params[slot] += (float)(rate * (target - means[slot]));
}

static void step_unit_params(const gbs_optimizer *optimizer, const gbs_gradient *gradient,
                             size_t group, gbs_rule rule)
{
    const gbs_graph *graph = optimizer->graph;
    const gbs_group *of = &graph->groups[group];
    const size_t size = of->units.kind->param_count * of->units.stride;
    const gbs_stepped block = {{of->units.params, 1, size},
                               optimizer->first != NULL ? optimizer->first + of->offset : NULL,
                               optimizer->second != NULL ? optimizer->second + of->offset : NULL,
                               {gradient->params + of->offset, 1, size}};

    rule.rate /= rate_divisor(optimizer, optimizer->spreads[group]);
    if (graph->mixture != NULL && optimizer->second != NULL && of->layer > 0 &&
        of->units.kind->param_count == 1)
        rule.rate *= CLUSTER_BIAS_HASTE;
    if (of->layer > 0)
        rule.rate *= optimizer->hidden_pace;
    rule.l1 = 0;
    rule.l2 = 0;
    gbs_cpu()->step(&block, &rule, NULL);
    gbs_units_constrain(&of->units, graph->lateral);
}

/* The kernel keeps running means. For SGD that is the usual momentum at a higher rate, and for Adam
 * the rate makes up for the means' start at zero. */
static gbs_rule rule_at(const gbs_optimizer *optimizer, uint64_t update, double rate_share)
{
    const gbs_optimizer_config *config = optimizer->config;
    const double rate = config->learning_rate * rate_share;
    const double count = (double)update + 1;
    const double l1_share = fmin(1, count / (L1_RAMP * (double)optimizer->updates));
    gbs_rule rule = {(float)(rate / (1 - config->momentum)), (float)config->momentum, 0,
                     (float)(config->l1 * l1_share), (float)config->l2};

    if (config->rule == GBS_OPTIMIZER_ADAM) {
        rule.rate = (float)(rate * sqrt(1 - pow(ADAM_SQUARE_MEMORY, count)) /
                            (1 - pow(ADAM_MOMENTUM, count)));
        rule.momentum = (float)ADAM_MOMENTUM;
        rule.square_memory = (float)ADAM_SQUARE_MEMORY;
    }
    return rule;
}

/* Adds the ranks' gradients up, evens out those of tied parameters, and points a copy of this
 * rank's at the sums. */
static void share(const gbs_optimizer *optimizer, gbs_gradient *gradient)
{
    const gbs_graph *graph = optimizer->graph;
    float *means = optimizer->shared + graph->size;

    memset(optimizer->shared, 0, (graph->size + graph->unit_params_size) * sizeof(float));
    describe_updates(optimizer, gradient, (gbs_rule){0});
    gbs_ops_of(gradient->phases->device)
        ->sum_gradient(graph, gradient, optimizer->couplings, optimizer->outers);
    memcpy(optimizer->shared, gradient->params, graph->unit_params_size * sizeof(float));
    gbs_cpu()->add_row(means, gradient->total, gradient->data_means, graph->unit_params_size);
    means[graph->unit_params_size] = gradient->total;
    gbs_add_up_floats(optimizer->ctx, optimizer->shared, graph->size + graph->unit_params_size + 1);

    gradient->params = optimizer->shared;
    gradient->data_means = means;
    gradient->total = means[graph->unit_params_size];
    if (gradient->total > 0)
        gbs_cpu()->scale_row(means, 1 / gradient->total, graph->unit_params_size);
    if (graph->ties != NULL) {
        gbs_apply_ties(graph->ties, optimizer->shared, graph->size);
        gbs_apply_ties(graph->ties, means, graph->unit_params_size);
    }
}

void gbs_optimizer_step(const gbs_optimizer *optimizer, const gbs_gradient *gradient,
                        uint64_t update, double rate_share)
{
    gbs_gradient total;

    if (optimizer->shared != NULL) {
        total = *gradient;
        share(optimizer, &total);
        gradient = &total;
    }

    const gbs_graph *graph = optimizer->graph;
    const gbs_rule rule = rule_at(optimizer, update, rate_share);

    if (optimizer->centres != NULL && gradient->total > 0) {
        const float part = (float)fmax(CENTRE_RATE, 1 / ((double)update + 1));

        gbs_cpu()->scale_row(optimizer->centres, 1 - part, graph->unit_params_size);
        gbs_cpu()->add_row(optimizer->centres, part, gradient->data_means, graph->unit_params_size);
    }

    describe_updates(optimizer, gradient, rule);
    gbs_ops_of(gradient->phases->device)
        ->step(graph, gradient, optimizer->couplings, optimizer->outers);
    for (size_t group = 0; gbs_next_in(graph->learnt, &group); group++)
        step_unit_params(optimizer, gradient, group, rule);
    gbs_precision_constrain(&optimizer->precision, graph);

    /* Centring moves a bias by its own weights, of which units may have different numbers. */
    if (graph->ties != NULL && optimizer->centres != NULL)
        gbs_apply_ties(graph->ties, graph->parameters, graph->unit_params_size);

    /* Centring has moved these too, and they stand for nothing. */
    for (size_t group = 0; gbs_next_in(graph->given, &group); group++)
        memset(graph->groups[group].units.params, 0,
               graph->groups[group].units.stride * sizeof(float));
    for (size_t group = 0; gbs_next_in(gbs_sparse_groups(graph, optimizer->config), &group);
         group++)
        pull_to_target(optimizer, gradient, &graph->groups[group], rate_share);
}

gbs_status gbs_optimizer_visit(const gbs_optimizer *optimizer, gbs_tensor_visitor visitor)
{
    const gbs_graph *graph = optimizer->graph;
    char prefix[GBS_NUMBER_SIZE];

    gbs_format(prefix, sizeof prefix, "%smomentum.", optimizer->names);
    if (optimizer->first != NULL)
        GBS_TRY(gbs_visit_parameters(visitor, prefix, graph, optimizer->first));
    gbs_format(prefix, sizeof prefix, "%smean_square.", optimizer->names);
    if (optimizer->second != NULL)
        GBS_TRY(gbs_visit_parameters(visitor, prefix, graph, optimizer->second));
    gbs_format(prefix, sizeof prefix, "%scentres.", optimizer->names);
    if (optimizer->centres != NULL)
        GBS_TRY(gbs_visit_unit_params(visitor, prefix, graph, optimizer->centres));
    return GBS_OK;
}

gbs_set gbs_sparse_groups(const gbs_graph *graph, const gbs_optimizer_config *config)
{
    gbs_set groups = 0;

    for (size_t group = 0; config->sparsity > 0 && gbs_next_in(graph->hidden, &group); group++)
        if (graph->groups[group].units.kind->form == GBS_BITS &&
            graph->groups[group].layer <= graph->top)
            groups |= gbs_only(group);
    return groups | (config->sparsity > 0 ? graph->pooled : 0);
}

void gbs_optimizer_upload(const gbs_optimizer *optimizer, gbs_device *device)
{
    const size_t first = optimizer->graph->unit_params_size;
    const size_t bytes = (optimizer->graph->size - first) * sizeof(float);

    if (optimizer->first != NULL)
        device->ops->upload(device, optimizer->first + first, bytes);
    if (optimizer->second != NULL)
        device->ops->upload(device, optimizer->second + first, bytes);
}
