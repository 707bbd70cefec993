/* Weighs and moves chains under an energy that is known only by its values. Each call of the user's
 * function tries one column in many chains. */
#include <string.h>

#include "models/energy/energy.h"

/* Of asking for one row's energy, in the units of gbs_graph_sweep_cost(), as for a few lines of
 * NumPy. It cannot go by the clock, since it decides how long runs are. */
#define ROW_COST 5000.0
#define CELL_COST 30.0

/* A real column's step, in deviations, is mostly near the first and may be as short as the second
 * of that. */
#define LONGEST_STEP 3.0
#define SHORTEST_SHARE 0.002
#define FRESH_SHARE 0.4 /* of its proposals are draws from the base instead */

enum {
    FLIGHT_QUESTIONS = 16,

    /* With so few columns, a scan is cheap beside a trajectory, and its steps can cross a wall. */
    SCANNED_COLUMNS = 16
};

#define MAX_FORCE 1e15 /* so that floats do not overflow */

static double step_share(double uniform)
{
    return pow(SHORTEST_SHARE, uniform * uniform);
}

static double unit_weight(const gbs_graph *graph, float *params, size_t unit, double value)
{
    const gbs_units units = gbs_graph_units(graph, 0, params);

    return -gbs_unit_energy(&units, unit, (gbs_input_row){0}, value);
}

/* `bases` are the rows' log weights under the base, less the logarithm of their Jacobian. */
static void find_excess(gbs_oracle *oracle, size_t count, const double *bases, double *excess)
{
    const double *energies = gbs_ask_energies(oracle, count);

    for (size_t row = 0; row < count; row++)
        excess[row] =
            fmax(isinf(energies[row]) ? oracle->wall : -energies[row] - bases[row], GBS_HARD_WALL);
}

/* At most GBS_ASKED_ROWS, which it leaves in the oracle. */
static void weigh(gbs_oracle *oracle, const gbs_batch *batch, double *bases, double *excess)
{
    const gbs_schema *schema = &oracle->model->schema;
    const gbs_units base = gbs_graph_units(batch->graph, 0, batch->graph->base);
    double log_jacobian = 0;

    for (size_t i = 0; gbs_is_continuous(base.kind) && i < schema->count; i++)
        log_jacobian += log(schema->columns[i].scale);
    for (size_t row = 0; row < batch->rows; row++)
        bases[row] = -log_jacobian;
    gbs_units_subtract_energy(&base, batch->groups->values, bases);
    gbs_show_rows(oracle, batch->groups->values);
    find_excess(oracle, batch->rows, bases, excess);
}

static bool next_part(gbs_batch *part, const gbs_batch *batch, size_t first)
{
    if (first < batch->rows)
        gbs_batch_slice(part, batch,
                        (gbs_range){first, gbs_min(GBS_ASKED_ROWS, batch->rows - first)});
    return first < batch->rows;
}

static void find_log_weights(const gbs_batch *batch, gbs_temperature temperature,
                             double *log_weights)
{
    const gbs_units units = gbs_graph_units(batch->graph, 0, temperature.params);
    double bases[GBS_ASKED_ROWS];
    gbs_batch part;

    for (size_t first = 0; next_part(&part, batch, first); first += GBS_ASKED_ROWS)
        weigh(gbs_oracle_of(batch->graph->couplings), &part, bases, log_weights + first);
    for (size_t row = 0; row < batch->rows; row++)
        log_weights[row] *= temperature.beta;
    gbs_units_subtract_energy(&units, batch->groups->values, log_weights);
}

/* ---- A column at a time ---------------------------------------------------------------------- */

/* It adds the Hastings term to `log_odds`. */
static double propose(const gbs_units *units, size_t unit, double value, gbs_stream *stream,
                      double *log_odds)
{
    const gbs_kind *kind = units->kind;

    if (gbs_is_continuous(kind) && gbs_stream_uniform(stream) < FRESH_SHARE) {
        const double fresh = (float)gbs_stream_normal(stream);

        *log_odds += (fresh * fresh - value * value) / 2;
        return fresh;
    }
    if (gbs_is_continuous(kind)) {
        const double step = LONGEST_STEP * step_share(gbs_stream_uniform(stream));

        return (float)(value + step * gbs_stream_normal(stream));
    }

    const size_t levels = units->levels[unit];
    const size_t level = (size_t)((value - kind->lowest) / kind->spacing);
    const size_t skipped =
        levels > 2 ? (size_t)(gbs_stream_uniform(stream) * (double)(levels - 1)) : 0;

    return gbs_level_value(kind, (level + 1 + skipped) % levels);
}

/* A proposal wins by its share of the two weights, which for two values is Gibbs sampling. */
static void scan(gbs_oracle *oracle, const gbs_batch *batch, gbs_temperature temperature,
                 gbs_rng_key rng)
{
    const gbs_graph *graph = batch->graph;
    const gbs_schema *schema = &oracle->model->schema;
    const gbs_units *units = schema->groups;
    const gbs_values values = batch->groups->values;
    double bases[2][GBS_ASKED_ROWS], excess[2][GBS_ASKED_ROWS];
    double tried[GBS_ASKED_ROWS], log_odds[GBS_ASKED_ROWS], kept[GBS_ASKED_ROWS];

    rng.group = GBS_FOR_SITE_VALUES;
    weigh(oracle, batch, bases[0], excess[0]);
    for (size_t unit = 0; unit < units->count && !oracle->has_failed; unit++) {
        const gbs_column *column = &schema->columns[unit];
        double *cells = oracle->rows + unit;

        for (size_t row = 0; row < batch->rows; row++) {
            gbs_stream stream = gbs_stream_at(&rng, batch->first + row, unit);
            const double value = gbs_units_get(units, values, row, unit);

            log_odds[row] = log(1 / gbs_stream_uniform(&stream) - 1);
            tried[row] = gbs_batch_is_clamped(batch, 0, row, unit)
                             ? value
                             : propose(units, unit, value, &stream, &log_odds[row]);
            bases[1][row] = bases[0][row] + unit_weight(graph, graph->base, unit, tried[row]) -
                            unit_weight(graph, graph->base, unit, value);
            log_odds[row] += unit_weight(graph, temperature.params, unit, tried[row]) -
                             unit_weight(graph, temperature.params, unit, value);
            kept[row] = cells[row * units->count];
            cells[row * units->count] = column->shift + column->scale * tried[row];
        }
        find_excess(oracle, batch->rows, bases[1], excess[1]);
        for (size_t row = 0; row < batch->rows; row++) {
            if (log_odds[row] + temperature.beta * (excess[1][row] - excess[0][row]) > 0) {
                gbs_units_set(units, values, row, unit, tried[row]);
                bases[0][row] = bases[1][row];
                excess[0][row] = excess[1][row];
            } else {
                cells[row * units->count] = kept[row];
            }
        }
    }
    gbs_batch_compute_inputs(batch, graph->retained);
}

/* ---- Along the gradient ---------------------------------------------------------------------- */

/* The base of a real column is the standard normal. */
static void find_forces(const gbs_batch *point, gbs_temperature temperature)
{
    gbs_oracle *oracle = gbs_oracle_of(point->graph->couplings);
    const gbs_schema *schema = &oracle->model->schema;
    const gbs_units units = gbs_graph_units(point->graph, 0, temperature.params);
    const gbs_state *state = point->groups;

    gbs_show_rows(oracle, state->values);

    const double *slope = gbs_ask_gradients(oracle, point->rows, false);

    for (size_t row = 0; row < point->rows; row++) {
        for (size_t i = 0; i < schema->count; i++) {
            const double force = gbs_reals_of(state->values, row)[i] -
                                 *slope++ * schema->columns[i].scale / oracle->temperature;

            gbs_reals_of(state->input, row)[i] =
                (float)fmax(-MAX_FORCE, fmin(MAX_FORCE, temperature.beta * force));
        }
    }
    gbs_units_add_slopes(&units, state->values, state->input);
}

static bool scans(const gbs_oracle *oracle)
{
    return !oracle->flies || oracle->energy->columns <= SCANNED_COLUMNS;
}

double gbs_oracle_sweep_cost(const gbs_oracle *oracle)
{
    const double columns = (double)oracle->energy->columns;
    const double questions =
        2 + (scans(oracle) ? columns + 1 : 0) + (oracle->flies ? FLIGHT_QUESTIONS : 0);

    return questions * (ROW_COST + CELL_COST * columns);
}

static void move_chains(const gbs_batch *batch, gbs_temperature temperature, gbs_rng_key rng)
{
    gbs_oracle *oracle = gbs_oracle_of(batch->graph->couplings);
    gbs_batch part;

    oracle->dynamics.find_forces = find_forces;
    oracle->dynamics.share = step_share;
    for (size_t first = 0; !oracle->has_failed && next_part(&part, batch, first);
         first += GBS_ASKED_ROWS) {
        if (oracle->flies)
            gbs_fly(&oracle->dynamics, &part, 0, temperature, rng);
        if (scans(oracle))
            scan(oracle, &part, temperature, rng);
    }
}

static gbs_status check(const gbs_graph *graph)
{
    const gbs_oracle *oracle = gbs_oracle_of(graph->couplings);

    return oracle != NULL && oracle->has_failed ? GBS_FAIL(GBS_ERROR_ENERGY, "%s", oracle->failure)
                                                : GBS_OK;
}

const gbs_black_box gbs_energy_box = {find_log_weights, move_chains, check};

/* ---- The coupling ---------------------------------------------------------------------------- */

static gbs_status shape(gbs_coupling *coupling, gbs_arena *arena, const void *layout)
{
    coupling->count = ((const gbs_energy_layout *)layout)->count;
    coupling->size = gbs_padded(coupling->count);
    coupling->layout =
        gbs_arena_copy(arena, &(gbs_energy_layout){coupling->count}, 1, sizeof(gbs_energy_layout));
    return gbs_arena_status(arena);
}

/* Nothing is drawn from these. The checks of mixing watch inputs, so a unit's is its own value. */
static void show_values(const gbs_coupling *coupling, gbs_direction direction, gbs_values input,
                        bool add, gbs_values values, gbs_lists lists)
{
    (void)coupling, (void)direction, (void)add, (void)lists;
    gbs_values_as_reals(input, values);
}

static gbs_status tensors(const gbs_coupling *coupling, gbs_tensor_visitor visitor,
                          const char *prefix, const char *name)
{
    char own[GBS_TENSOR_NAME_SIZE];

    (void)name;
    return coupling->count == 0
               ? GBS_OK
               : gbs_visit_floats(visitor, gbs_format(own, sizeof own, "%sweights.energy", prefix),
                                  coupling->weights, coupling->count);
}

const gbs_coupling_ops gbs_energy_coupling = {
    shape, show_values, .add_gradient = gbs_add_energy_gradient, .tensors = tensors};
