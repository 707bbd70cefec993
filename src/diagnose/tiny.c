/* The exact transition matrix of a Gibbs sweep: T(v, v') = the sum over h of P(h | v) P(v' | h). */
#include "diagnose/tiny.h"

#include "units/special.h"

/* At these sizes the work takes a few seconds, and the matrix is 20 MB of JSON. */
enum {
    MOST_VISIBLE_STATES = 1 << 10,
    MOST_HIDDEN_STATES = 1 << 16,
    MOST_JOINT_STATES = 1 << 22
};

/* Below this, a spectral gap is lost in rounding. */
#define LEAST_GAP 1e-12

static double count_states(const gbs_graph *graph, gbs_set side)
{
    double states = 1;

    for (size_t group = 0; gbs_next_in(side, &group); group++) {
        const gbs_units *units = &graph->groups[group].units;

        for (size_t unit = 0; unit < units->count; unit++)
            states *= units->kind->support == GBS_FINITE ? (double)units->levels[unit] : INFINITY;
    }
    return states;
}

/* Makes a unit the digit that changes once in `period` rows, and returns the next one's period. */
static size_t spell_digit(const gbs_batch *states, size_t group, size_t unit, size_t period)
{
    const gbs_units *units = &states->graph->groups[group].units;

    for (size_t row = 0; row < states->rows; row++)
        gbs_units_set(units, states->groups[group].values, row, unit,
                      gbs_level_value(units->kind, row / period % units->levels[unit]));
    return period * units->levels[unit];
}

static void spell_states(const gbs_tiny *tiny, const gbs_model *model)
{
    const gbs_graph *graph = &model->graph;

    for (size_t i = model->schema.count, period = 1; i-- > 0;) {
        const gbs_column *column = &model->schema.columns[i];

        if (column->kind != NULL)
            period = spell_digit(&tiny->visible, column->group, column->unit, period);
    }
    for (size_t group = 0, period = 1; gbs_next_in(graph->hidden, &group); group++)
        for (size_t unit = 0; unit < graph->groups[group].units.count; unit++)
            period = spell_digit(&tiny->hidden, group, unit, period);

    gbs_batch_push(&tiny->visible, graph->visible);
    gbs_batch_push(&tiny->hidden, graph->hidden);
}

static void normalise(double *log_weights, size_t count)
{
    gbs_log_sum sum = gbs_empty_log_sum();

    for (size_t i = 0; i < count; i++)
        gbs_log_sum_add(&sum, log_weights[i]);
    for (size_t i = 0; i < count; i++)
        log_weights[i] = exp(log_weights[i] - sum.peak) / sum.scaled;
}

/* The chance of each row of `states`, which lists `side`, given one row of the other side's. */
static void condition(const gbs_batch *states, gbs_set side, const gbs_batch *given, size_t row,
                      double *chances)
{
    for (size_t state = 0; state < states->rows; state++) {
        chances[state] = 0;
        for (size_t group = 0; gbs_next_in(side, &group); group++) {
            const gbs_units *units = &states->graph->groups[group].units;
            const gbs_input_row input = {gbs_reals_of(given->groups[group].input, row), 1};

            for (size_t unit = 0; unit < units->count; unit++)
                chances[state] -= gbs_unit_energy(
                    units, unit, input,
                    gbs_units_get(units, states->groups[group].values, state, unit));
        }
    }
    normalise(chances, states->rows);
}

typedef struct sweeping {
    const gbs_tiny *tiny;
    double *down; /* hidden states x visible states */
    double *up;   /* from one visible state */
} sweeping;

static void fill_down(void *context, gbs_range rows)
{
    const sweeping *run = context;
    const gbs_batch *visible = &run->tiny->visible;

    for (size_t h = rows.first; h < rows.first + rows.count; h++)
        condition(visible, visible->graph->visible, &run->tiny->hidden, h,
                  run->down + h * visible->rows);
}

static void fill_moves(void *context, gbs_range rows)
{
    const sweeping *run = context;
    const gbs_batch *hidden = &run->tiny->hidden;
    const gbs_markov *chain = &run->tiny->chain;

    for (size_t from = rows.first; from < rows.first + rows.count; from++) {
        condition(hidden, hidden->graph->hidden, &run->tiny->visible, from, run->up);
        for (size_t h = 0; h < hidden->rows; h++)
            for (size_t to = 0; to < chain->states; to++)
                chain->moves[from * chain->states + to] +=
                    run->up[h] * run->down[h * chain->states + to];
    }
}

static gbs_status build(gbs_tiny *tiny, gbs_diagnosis *job, size_t visible, size_t hidden)
{
    const gbs_graph *graph = &job->model->graph;
    gbs_pool *pool = &job->pool;
    sweeping run = {tiny, gbs_pool_take(pool, hidden * visible, sizeof(double))};

    run.up = gbs_pool_take(pool, hidden, sizeof *run.up);
    tiny->visible = gbs_batch_take(pool, graph, visible, false);
    tiny->hidden = gbs_batch_take(pool, graph, hidden, false);
    tiny->probabilities = gbs_pool_take(pool, visible, sizeof *tiny->probabilities);
    tiny->chain = (gbs_markov){visible, gbs_pool_take(pool, visible * visible, sizeof(double))};
    GBS_TRY(gbs_pool_status(pool));

    spell_states(tiny, job->model);
    gbs_batch_log_weights(&tiny->visible, graph->visible, gbs_untempered(graph),
                          tiny->probabilities);
    normalise(tiny->probabilities, visible);

    GBS_TRY(gbs_run_paced(job->options, (gbs_long_work){fill_down, &run, hidden, "listing states",
                                                        "states", 1, hidden}));
    return gbs_run_paced(job->options, (gbs_long_work){fill_moves, &run, visible, "listing moves",
                                                       "states", 1, visible});
}

static json_t *list_numbers(const double *numbers, size_t count)
{
    json_t *list = json_array();
    int failed = 0;

    for (size_t i = 0; i < count; i++)
        failed |= json_array_append_new(list, gbs_json_number(numbers[i]));
    return gbs_json_unless(failed, list);
}

/* A state as the values of its columns, in the user's words. */
static json_t *name_state(const gbs_schema *schema, size_t states, size_t state)
{
    json_t *values = json_array();
    char text[GBS_NUMBER_SIZE];
    int failed = 0;

    for (size_t i = 0, period = states; i < schema->count; i++) {
        const gbs_column *column = &schema->columns[i];

        if (column->kind == NULL)
            continue;
        period /= column->levels;
        failed |= json_array_append_new(
            values, json_string(gbs_level_name(column, state / period % column->levels, text)));
    }
    return gbs_json_unless(failed, values);
}

static json_t *list_chain(const gbs_schema *schema, const gbs_markov *chain,
                          const double *stationary)
{
    const size_t n = chain->states;
    json_t *lists = json_pack("{s:[], s:o, s:[]}", "states", "stationary",
                              list_numbers(stationary, n), "transition_matrix");
    int failed = 0;

    for (size_t state = 0; state < n; state++) {
        failed |=
            json_array_append_new(json_object_get(lists, "states"), name_state(schema, n, state));
        failed |= json_array_append_new(json_object_get(lists, "transition_matrix"),
                                        list_numbers(chain->moves + state * n, n));
    }
    return gbs_json_unless(failed, lists);
}

static json_t *summarise(const gbs_tiny *tiny, const double *stationary, double gap)
{
    char verdict[GBS_MESSAGE_SIZE];
    double distance = 0;

    for (size_t state = 0; state < tiny->chain.states; state++)
        distance += fabs(stationary[state] - tiny->probabilities[state]) / 2;

    gbs_format(verdict, sizeof verdict, "Over its %zu visible states, a Gibbs chain ",
               tiny->chain.states);
    if (gap < LEAST_GAP)
        gbs_append(verdict, sizeof verdict, "all but never forgets its start.");
    else
        gbs_append(verdict, sizeof verdict,
                   "has a spectral gap of %.3g, so it forgets its start in about %.0f sweep%s.",
                   gap, ceil(1 / gap), gbs_plural(gap < 1 ? 2 : 1));
    return json_pack("{s:s, s:{s:f, s:o}}", "exact_verdict", verdict, "exact", "spectral_gap", gap,
                     "distance_from_model", gbs_json_number(distance));
}

static gbs_status examine(gbs_diagnosis *job, const gbs_tiny *tiny)
{
    double *stationary = gbs_pool_take(&job->pool, tiny->chain.states, sizeof *stationary);
    double gap = 0;

    GBS_TRY(gbs_pool_status(&job->pool));
    GBS_TRY(gbs_markov_stationary(&tiny->chain, &job->pool, job->options, stationary));
    GBS_TRY(gbs_markov_gap(&tiny->chain, &job->pool, job->options, &gap));
    GBS_TRY(gbs_add_findings(job->findings, summarise(tiny, stationary, gap)));

    json_t *exact = json_object_get(job->findings, "exact");
    GBS_TRY(gbs_measure_bias(job, tiny, exact));
    return gbs_add_findings(exact, list_chain(&job->model->schema, &tiny->chain, stationary));
}

gbs_status gbs_examine_exactly(gbs_diagnosis *job)
{
    const gbs_graph *graph = &job->model->graph;
    const double visible = count_states(graph, graph->visible);
    const double hidden = count_states(graph, graph->hidden);
    char verdict[GBS_MESSAGE_SIZE];
    gbs_tiny tiny;

    if (visible <= MOST_VISIBLE_STATES && visible * hidden <= MOST_JOINT_STATES &&
        hidden <= MOST_HIDDEN_STATES) {
        GBS_TRY(build(&tiny, job, (size_t)visible, (size_t)hidden));
        return examine(job, &tiny);
    }
    gbs_format(verdict, sizeof verdict,
               "The model has too many states to list. That takes at most %.0f visible bits, %.0f "
               "hidden and %.0f in all, or as many states of other units.",
               log2(MOST_VISIBLE_STATES), log2(MOST_HIDDEN_STATES), log2(MOST_JOINT_STATES));
    return gbs_add_findings(job->findings,
                            json_pack("{s:s, s:n}", "exact_verdict", verdict, "exact"));
}
