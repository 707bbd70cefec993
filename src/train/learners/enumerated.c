/* The exact gradient: the negative states are all the states of the smaller side, each weighted by
 * its probability (Bengio 2009, equation 19).
 *
 * With latent units, a row's posterior is spread over some of the very same states. So its weight
 * moves to those, and the positive phase is exact too. */
#include "sample/transitions/enumerate.h"
#include "train/learners/two_phase.h"

/* States times slots. They are all held at once, in about a gigabyte at this size. */
#define MAX_CELLS 0x1p26

typedef struct enumerated {
    gbs_enumeration plan;
    double *log_weights;
    const gbs_batch *states;

    /* Only where there are latent units. */
    size_t visible_states;
    uint32_t *visible_number;     /* of each state */
    gbs_log_sum *visible_weights; /* summed over the latent units */
    double *data_weights;
} enumerated;

static gbs_status alloc(gbs_objective *objective, gbs_arena *arena)
{
    const gbs_graph *graph = objective->graph;
    const bool latent = gbs_graph_latent(graph) != 0;
    const gbs_enumeration plan = latent ? gbs_plan_side(graph, graph->retained, NULL, 0)
                                        : gbs_plan_enumeration(graph, NULL, 0);
    const size_t slots = gbs_graph_slots(graph, graph->retained | graph->marginalized);

    for (size_t group = 0; (latent || graph->lateral) && gbs_next_in(graph->retained, &group);
         group++)
        if (graph->groups[group].units.kind->support != GBS_FINITE)
            return GBS_FAIL(GBS_ERROR_USAGE,
                            "--method exact sums over every state at each update, and the %s "
                            "units of this model have infinitely many; use --method auto",
                            graph->groups[group].units.kind->name);
    if (plan.states * (double)gbs_max(slots, GBS_PANEL) > MAX_CELLS)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--method exact sums over every state at each update, and there are too "
                        "many; use at most %d binary %s, or --method pt",
                        (int)log2(MAX_CELLS / (double)gbs_max(slots, GBS_PANEL)),
                        latent || graph->lateral ? "units in all" : "hidden units");
    if (latent && gbs_loads_greys(graph, &objective->dataset->source,
                                  objective->dataset->source.schema->binarize == GBS_BINARIZE_NONE))
        return GBS_FAIL(GBS_ERROR_USAGE, "--binarize none: the exact gradient of this model needs "
                                         "bits; use sample or threshold");

    enumerated *state = gbs_arena_alloc(arena, 1, sizeof *state);
    GBS_TRY(gbs_arena_status(arena));
    objective->state = state;
    objective->sweeps = 1;
    objective->negatives = gbs_batch_alloc(arena, graph, (size_t)plan.states, false);
    *state = (enumerated){plan, gbs_arena_alloc(arena, objective->negatives.rows, sizeof(double)),
                          .states = &objective->negatives};

    /* Where the hidden side is enumerated, the visible side enters by its means. */
    for (size_t group = 0; plan.side == graph->marginalized && gbs_next_in(graph->retained, &group);
         group++)
        objective->negatives.groups[group].values = gbs_values_alloc(
            arena, GBS_REALS, objective->negatives.rows, graph->groups[group].units.width);

    if (latent) {
        state->visible_states = (size_t)gbs_plan_side(graph, graph->visible, NULL, 0).states;
        state->visible_number = gbs_arena_alloc(arena, objective->negatives.rows, sizeof(uint32_t));
        state->visible_weights = gbs_arena_alloc(arena, state->visible_states, sizeof(gbs_log_sum));
        state->data_weights = gbs_arena_alloc(arena, state->visible_states, sizeof(double));
    }
    return gbs_arena_status(arena);
}

static uint32_t number_of(const gbs_batch *batch, size_t row)
{
    uint32_t number = 0;

    for (size_t group = 0; gbs_next_in(batch->graph->visible, &group); group++) {
        const gbs_units *units = &batch->graph->groups[group].units;

        for (size_t unit = 0; unit < units->count; unit++) {
            const double value = gbs_units_get(units, batch->groups[group].values, row, unit);

            number = number * units->levels[unit] +
                     (uint32_t)((value - units->kind->lowest) / units->kind->spacing);
        }
    }
    return number;
}

static void start(gbs_objective *objective)
{
    const enumerated *state = objective->state;

    if (state->plan.side == objective->graph->marginalized)
        objective->gradient.averaged[GBS_NEGATIVE] = objective->graph->retained;

    for (size_t row = 0; row < objective->negatives.rows; row++) {
        gbs_enumeration_set(&state->plan, &objective->negatives, row, row);
        if (state->visible_states > 0)
            state->visible_number[row] = number_of(&objective->negatives, row);
    }
}

static void weigh_chunk(void *context, gbs_range rows, size_t worker)
{
    const enumerated *state = context;
    gbs_batch slice;

    (void)worker;
    gbs_batch_slice(&slice, state->states, rows);
    gbs_batch_compute_inputs(&slice, state->plan.side);
    gbs_batch_log_weights(&slice, state->plan.side, gbs_untempered(slice.graph),
                          state->log_weights + rows.first);
}

static void prepare(gbs_objective *objective, gbs_train_step now)
{
    enumerated *state = objective->state;
    const size_t count = objective->negatives.rows;
    float *weights = gbs_gradient_weights(&objective->gradient, GBS_NEGATIVE);
    gbs_log_sum sum = gbs_empty_log_sum();

    (void)now;
    gbs_for_slices(objective->graph, count, 1, weigh_chunk, state);
    for (size_t row = 0; row < count; row++)
        gbs_log_sum_add(&sum, state->log_weights[row]);

    const double log_mean = gbs_log_sum_value(sum) - log((double)count);
    for (size_t row = 0; row < count; row++) {
        const double log_share = state->log_weights[row] - log_mean;

        weights[row] *= log_share > GBS_MIN_LOG_WEIGHT ? (float)exp(log_share) : 0;
    }
}

static void fill(const gbs_objective *objective, const gbs_train_chunk *chunk)
{
    const gbs_graph *graph = objective->graph;
    const enumerated *state = objective->state;
    gbs_batch slice;

    gbs_batch_slice(&slice, &objective->negatives, chunk->negatives);
    for (size_t group = 0;
         state->plan.side == graph->marginalized && gbs_next_in(graph->retained, &group); group++)
        gbs_batch_mean(&slice, group, gbs_untempered(graph), slice.groups[group].values);
}

static void spread_rows(const gbs_objective *objective)
{
    const enumerated *state = objective->state;
    const gbs_gradient *gradient = &objective->gradient;
    const gbs_batch *data = &gradient->phases[GBS_POSITIVE];
    float *weights = gbs_gradient_weights(gradient, GBS_NEGATIVE);

    for (size_t number = 0; number < state->visible_states; number++) {
        state->visible_weights[number] = gbs_empty_log_sum();
        state->data_weights[number] = 0;
    }
    for (size_t row = 0; row < data->rows; row++) {
        state->data_weights[number_of(data, row)] += gradient->weights[row];
        gradient->weights[row] = 0;
    }
    for (size_t row = 0; row < state->states->rows; row++)
        gbs_log_sum_add(&state->visible_weights[state->visible_number[row]],
                        state->log_weights[row]);

    for (size_t row = 0; row < state->states->rows; row++) {
        const uint32_t number = state->visible_number[row];

        if (state->data_weights[number] > 0)
            weights[row] +=
                (float)(state->data_weights[number] *
                        exp(fmax(GBS_MIN_LOG_WEIGHT,
                                 state->log_weights[row] -
                                     gbs_log_sum_value(state->visible_weights[number]))));
    }
    for (int phase = 0; phase <= GBS_NEGATIVE; phase++)
        gbs_gradient_weigh(gradient, phase, &gradient->phases[phase]);
}

/* Centring and sparsity need the data's means, so those are taken before the rows give up their
 * weight. */
static void conclude(gbs_objective *objective)
{
    const enumerated *state = objective->state;
    gbs_gradient *gradient = &objective->gradient;

    gbs_gradient_finish(gradient);
    if (state->visible_states == 0)
        return;

    const float total = gradient->total;

    spread_rows(objective);
    gbs_gradient_finish(gradient);
    gradient->total = total;
}

const gbs_method gbs_exact_gradient = {{GBS_TWO_PHASE("exact")}, alloc, fill, start, prepare,
                                       .conclude = conclude};
