/* Back-propagation (Rumelhart, Hinton and Williams 1986) of the log-probability of a net's targets.
 *
 * A coupling's gradient is its lower group's values times its upper group's error, which is the
 * form of a positive phase. A tied decoder adds the reverse, and that stands as the negative phase.
 */
#include <math.h>
#include <string.h>

#include "device/classes.h"
#include "models/net/net.h"
#include "models/net/noise.h"
#include "train/learners/objective.h"

/* A guess teaches only when the net is this sure of it. Guesses come to their full weight over this
 * share of the run, since the first are poor. Both were chosen on validation rows of MNIST. */
#define MIN_CONFIDENCE 0.9F
#define GUESS_RAMP 0.5

/* Only an autoencoder takes noise on its cells, and in a stack only its first level. */
static double cell_noise(const gbs_objective *objective)
{
    const gbs_graph *graph = objective->graph;

    return gbs_graph_decodes(graph) && gbs_sees_cells(graph) ? objective->config->noise : 0;
}

static gbs_status alloc(gbs_objective *objective, gbs_arena *arena)
{
    const gbs_graph *graph = objective->graph;
    const gbs_train_config *config = objective->config;
    const gbs_source *source = &objective->dataset->source;
    const size_t rows = objective->max_rows;
    gbs_batch *batch = &objective->positive.batch;

    for (size_t i = 0; i < source->schema->count; i++)
        GBS_TRY(gbs_schema_check_noise(source->schema, i, cell_noise(objective)));

    *batch = gbs_batch_alloc_for(arena, graph, source, rows, true);
    gbs_net_alloc_rows(batch, arena, source);
    if (config->corruption > 0 || cell_noise(objective) > 0)
        gbs_net_alloc_feed(batch, arena);
    gbs_gradient_alloc(&objective->gradient, arena, graph, 2 * rows);
    objective->each = gbs_net_is_tied(graph);
    objective->negatives = (gbs_batch){graph, gbs_net_is_tied(graph) ? rows : 0};
    for (size_t group = 0; gbs_net_is_tied(graph) && group < graph->group_count; group++)
        if (graph->groups[group].layer < graph->top)
            objective->negatives.groups[group].values =
                objective->gradient.weighted[gbs_graph_mirror(graph, group)];
    return gbs_arena_status(arena);
}

/* One thread's rows. */
typedef struct pass {
    const gbs_objective *objective;
    gbs_batch slice;
    gbs_rng_key rng;
} pass;

static gbs_rng_key rng_for(const pass *run, gbs_purpose purpose, size_t group)
{
    gbs_rng_key rng = run->rng;

    rng.purpose = purpose;
    rng.group = (uint32_t)group;
    return rng;
}

static void feed(const pass *run)
{
    const gbs_train_config *config = run->objective->config;
    const gbs_graph *graph = run->slice.graph;

    gbs_net_feed(&run->slice);
    for (size_t group = 0; gbs_next_in(gbs_graph_layer(graph, 0), &group); group++) {
        gbs_add_cell_noise(&run->slice, group, run->objective->dataset->source.schema,
                           cell_noise(run->objective), rng_for(run, GBS_FOR_NOISE, group));
        gbs_drop(run->slice.groups[group].fed, (gbs_values){0}, config->corruption,
                 rng_for(run, GBS_FOR_DROPOUT, group));
    }
}

/* Leaves the group's means in its values, and their slopes in `before`. */
static void activate(const pass *run, size_t group)
{
    const gbs_train_config *config = run->objective->config;
    const gbs_graph *graph = run->slice.graph;
    const gbs_state *state = &run->slice.groups[group];
    const gbs_fields fields = gbs_batch_fields(&run->slice, group, gbs_untempered(graph));

    gbs_net_gather(&run->slice, group);
    if (gbs_graph_decodes(graph) && graph->groups[group].layer == graph->top)
        gbs_add_normals(state->input, config->code_noise, rng_for(run, GBS_FOR_NOISE, group));
    gbs_units_mean(&graph->groups[group].units, &fields, state->values);
    gbs_units_variance(&graph->groups[group].units, &fields, state->values, state->before);
    gbs_drop(state->values, state->before, config->dropout, rng_for(run, GBS_FOR_DROPOUT, group));
}

static gbs_values errors_of(const pass *run, size_t group)
{
    return gbs_gradient_weighted(&run->objective->gradient, GBS_POSITIVE, group, &run->slice);
}

/* Each target less its mean, times the row's weight. A missing cell has no error. */
static void compare(const pass *run, size_t group)
{
    const gbs_batch *slice = &run->slice;
    const gbs_units *units = &slice->graph->groups[group].units;
    const size_t target = gbs_net_target(slice->graph, group);
    const gbs_values errors = errors_of(run, group);

    gbs_net_gather(slice, group);
    gbs_batch_mean(slice, group, gbs_untempered(slice->graph), errors);
    for (gbs_range row = {0, 1}; row.first < slice->rows; row.first++) {
        const float *weight = run->objective->gradient.weights + slice->first + row.first;
        float *error = gbs_reals_of(errors, row.first);

        gbs_cpu()->scale_row(error, -*weight, errors.count);
        gbs_values_add_up(error, gbs_values_slice(slice->groups[target].values, row), weight);
        for (size_t unit = 0; slice->clamps && unit < units->count; unit++)
            if (!gbs_batch_is_clamped(slice, target, row.first, unit))
                memset(error + units->first_slot[unit], 0,
                       gbs_unit_slots(units, unit) * sizeof *error);
    }
}

/* Self-training (Lee 2013; Sohn and others 2020). An unlabelled row gets the class that the net
 * gives it without noise. The labelled rows, which are half of the batch, get their whole weight
 * back. */
static void guess_labels(const pass *run, const uint32_t *rows)
{
    const gbs_objective *objective = run->objective;
    const gbs_batch *slice = &run->slice;
    const size_t label = gbs_label_group(slice->graph);
    const gbs_values probs = errors_of(run, label);
    const double updates = (double)objective->config->epochs * (double)objective->dataset->batches;
    const double share =
        objective->config->self_training * fmin(1, (double)run->rng.tick / (GUESS_RAMP * updates));
    float *weights = objective->gradient.weights + slice->first;

    gbs_net_run(slice, slice->graph->depth);
    gbs_batch_mean(slice, label, gbs_untempered(slice->graph), probs);
    for (size_t row = 0; row < slice->rows; row++) {
        const float *of_class = gbs_reals_of(probs, row);
        const uint32_t best =
            (uint32_t)gbs_unit_best(&slice->graph->groups[label].units, 0, of_class);

        weights[row] *= 2;
        if (isnan(objective->dataset->source.classes[rows[row]])) {
            weights[row] *= of_class[best] >= MIN_CONFIDENCE ? (float)share : 0;
            *gbs_indices_of(slice->groups[label].values, row) = best;
            gbs_set_bit(gbs_bits_of(slice->groups[label].clamped, row), 0, true);
        }
    }
}

static void send_back(const pass *run, size_t group)
{
    const gbs_graph *graph = run->slice.graph;
    const gbs_values errors = errors_of(run, group);
    bool add = false;

    for (size_t to = 0; to < graph->group_count; to++) {
        gbs_direction direction = GBS_UP;
        const gbs_coupling *coupling = gbs_net_link(graph, group, to, &direction);

        if (coupling != NULL) {
            coupling->ops->input(coupling, direction == GBS_UP ? GBS_DOWN : GBS_UP, errors, add,
                                 errors_of(run, to), (gbs_lists){0});
            add = true;
        }
    }
    for (size_t row = 0; row < errors.rows; row++) {
        const float *restrict slopes = gbs_reals_of(run->slice.groups[group].before, row);
        float *restrict error = gbs_reals_of(errors, row);

        for (size_t unit = 0; unit < errors.count; unit++)
            error[unit] *= slopes[unit];
    }
}

static void collect_chunk(void *context, gbs_range rows, size_t worker)
{
    const gbs_update *job = context;
    const gbs_gradient *gradient = &job->objective->gradient;
    const gbs_graph *graph = gradient->graph;
    const gbs_source *source = job->rows.source;
    pass run = {job->objective,
                .rng = {job->now.seed, .tick = job->now.update, .row = (uint32_t)rows.first}};

    (void)worker;
    gbs_batch_slice(&run.slice, &gradient->phases[GBS_POSITIVE], rows);
    const bool guesses = job->objective->dataset->unlabelled.count > 0;

    run.slice.clamps = gbs_sees_cells(graph) && (source->input_missing > 0 || guesses);
    gbs_batch_load(&run.slice, source, job->rows.numbers + rows.first, source->schema->binarize,
                   (gbs_rng_key){job->now.seed, GBS_FOR_GREYS}, NULL);

    run.slice.clamps &= source->input_missing > 0;
    if (guesses)
        guess_labels(&run, job->rows.numbers + rows.first);
    feed(&run);
    for (size_t layer = 1; layer <= graph->depth; layer++)
        for (size_t group = 0; gbs_next_in(gbs_graph_layer(graph, layer), &group); group++)
            (layer < graph->depth ? activate : compare)(&run, group);
    for (size_t layer = graph->depth; layer-- > 1;)
        for (size_t group = 0; gbs_next_in(gbs_graph_layer(graph, layer), &group); group++)
            send_back(&run, group);

    for (size_t group = 0; gbs_net_is_tied(graph) && gbs_next_in(graph->hidden, &group); group++)
        if (graph->groups[group].layer <= graph->top)
            gbs_values_copy(gbs_gradient_weighted(gradient, GBS_NEGATIVE, group, &run.slice),
                            run.slice.groups[gbs_graph_mirror(graph, group)].values);
}

/* The means of the hidden units are for the sparsity target. */
static void finish(gbs_gradient *gradient, const gbs_train_config *config)
{
    const gbs_graph *graph = gradient->graph;
    const gbs_batch *batch = &gradient->phases[GBS_POSITIVE];
    float total = 0;

    for (size_t row = 0; row < batch->rows; row++)
        total += gradient->weights[row];
    memset(gradient->params, 0, graph->unit_params_size * sizeof(float));
    memset(gradient->data_means, 0, graph->unit_params_size * sizeof(float));
    for (size_t group = 0; gbs_next_in(graph->learnt, &group); group++) {
        const size_t offset = graph->groups[group].offset;

        gbs_values_add_up(gradient->params + offset,
                          gbs_gradient_weighted(gradient, GBS_POSITIVE, group, batch), NULL);
        if (config->optimizer.sparsity > 0)
            gbs_values_add_up(gradient->data_means + offset, batch->groups[group].values,
                              gradient->weights);
    }
    gradient->total = total;
    gbs_cpu()->scale_row(gradient->data_means, 1 / total, graph->unit_params_size);
}

static gbs_status create(gbs_learner *learner, gbs_arena *arena)
{
    GBS_TRY(gbs_objective_create(learner, arena, alloc));
    ((gbs_objective *)learner->self)->optimizer.sizes_rows = false;
    return GBS_OK;
}

static bool update(gbs_learner *learner, uint64_t number)
{
    gbs_update job = gbs_update_begin(learner->self, number);

    gbs_for_slices(learner->graph, job.rows.count, 1, collect_chunk, &job);
    finish(&job.objective->gradient, learner->config);
    gbs_update_end(&job);
    return true;
}

const gbs_learner_ops gbs_back_propagation = {"back-propagation", create, gbs_objective_start,
                                              update, gbs_objective_visit};
