/* Calls the user's functions, and checks what they give. */
#include <string.h>

#include "models/energy/energy.h"

enum {
    SHOWN_COLUMNS = 6
};

/* In deviations. Further out, where only a probe goes, NaN is taken for an overflow. */
#define NEAR 8.0

gbs_status gbs_bind_energy(gbs_arena *arena, gbs_model *model, const gbs_context *ctx,
                           gbs_oracle **oracle)
{
    const gbs_energy *energy = ctx->energy;
    gbs_coupling *coupling = model->graph.couplings;
    const size_t count = coupling->count;
    gbs_oracle *its = *oracle = gbs_arena_alloc(arena, 1, sizeof *its);

    GBS_TRY(gbs_arena_status(arena));
    *its = (gbs_oracle){
        energy,
        model,
        1,
        energy->row_gradient != NULL,
        GBS_HARD_WALL,
        gbs_arena_alloc(arena, count, sizeof(double)),
        gbs_arena_alloc(arena, GBS_ASKED_ROWS, energy->columns * sizeof(double)),
        gbs_arena_alloc(arena, GBS_ASKED_ROWS, gbs_max(count, energy->columns) * sizeof(double)),
        gbs_dynamics_alloc(arena, &model->graph, GBS_ASKED_ROWS)};
    coupling->cost = gbs_oracle_sweep_cost(its);
    coupling->layout =
        gbs_arena_copy(arena, &(gbs_energy_layout){count, its}, 1, sizeof(gbs_energy_layout));
    return gbs_arena_status(arena);
}

void gbs_show_rows(const gbs_oracle *oracle, gbs_values values)
{
    const gbs_schema *schema = &oracle->model->schema;
    double *cell = oracle->rows;

    for (size_t row = 0; row < values.rows; row++)
        for (size_t i = 0; i < schema->count; i++)
            *cell++ = schema->columns[i].shift +
                      schema->columns[i].scale * gbs_units_get(schema->groups, values, row, i);
}

static bool is_far(const gbs_oracle *oracle, size_t row)
{
    const gbs_schema *schema = &oracle->model->schema;
    const double *cells = oracle->rows + row * schema->count;
    bool far = false;

    for (size_t i = 0; gbs_is_continuous(schema->groups->kind) && i < schema->count; i++)
        far |= !(fabs(cells[i] - schema->columns[i].shift) <= NEAR * schema->columns[i].scale);
    return far;
}

static void fail_at(gbs_oracle *oracle, const char *name, double answer, size_t row,
                    const char *remedy)
{
    const size_t columns = oracle->energy->columns;

    if (oracle->has_failed)
        return;
    oracle->has_failed = true;
    gbs_format(oracle->failure, sizeof oracle->failure, "%s gave %s for the row (", name,
               isnan(answer) ? "NaN" : (answer < 0 ? "minus infinity" : "infinity"));
    for (size_t i = 0; i < gbs_min(columns, SHOWN_COLUMNS); i++)
        gbs_append(oracle->failure, sizeof oracle->failure, "%s%g", i > 0 ? ", " : "",
                   oracle->rows[row * columns + i]);
    gbs_append(oracle->failure, sizeof oracle->failure, "%s); %s",
               columns > SHOWN_COLUMNS ? ", ..." : "", remedy);
}

/* After a failure, all answers are zero. */
static void ask(gbs_oracle *oracle, gbs_energy_fn function, const char *name, size_t count,
                size_t width)
{
    const gbs_coupling *coupling = oracle->model->graph.couplings;

    for (size_t i = 0; i < coupling->count; i++)
        oracle->parameters[i] = coupling->weights[i];

    const char *message =
        oracle->has_failed
            ? NULL
            : function(oracle->energy->user, oracle->rows, count,
                       coupling->count > 0 ? oracle->parameters : NULL, oracle->answers);

    if (message != NULL) {
        gbs_format(oracle->failure, sizeof oracle->failure, "%s: %s", name, message);
        oracle->has_failed = true;
    }
    if (oracle->has_failed)
        memset(oracle->answers, 0, count * width * sizeof(double));
}

const double *gbs_ask_energies(gbs_oracle *oracle, size_t count)
{
    double *energies = oracle->answers;

    ask(oracle, oracle->energy->energy, "energy", count, 1);
    for (size_t row = 0; row < count; row++) {
        if (!(energies[row] > -INFINITY) && !is_far(oracle, row))
            fail_at(oracle, "energy", energies[row], row,
                    "give a number, or infinity where a row is impossible");
        energies[row] = energies[row] > -INFINITY ? energies[row] / oracle->temperature : INFINITY;
    }
    return energies;
}

/* An impossible row need have no gradient, so the energy is asked before one is refused. */
static void refuse_gradient(gbs_oracle *oracle, const char *name, double answer, size_t row)
{
    gbs_oracle one = *oracle;
    double energy = 0;

    one.rows += row * oracle->energy->columns;
    one.answers = &energy;
    if (!is_far(oracle, row) && isfinite(*gbs_ask_energies(&one, 1)))
        fail_at(&one, name, answer, 0, "give numbers wherever the energy is finite");
    oracle->has_failed = one.has_failed;
    memcpy(oracle->failure, one.failure, sizeof one.failure);
}

const double *gbs_ask_gradients(gbs_oracle *oracle, size_t count, bool of_parameters)
{
    const gbs_energy *energy = oracle->energy;
    const char *name = of_parameters ? "parameter_gradient" : "row_gradient";
    const size_t width = of_parameters ? energy->parameter_count : energy->columns;

    ask(oracle, of_parameters ? energy->parameter_gradient : energy->row_gradient, name, count,
        width);
    for (size_t at = 0; at < count * width; at++) {
        if (!isfinite(oracle->answers[at])) {
            refuse_gradient(oracle, name, oracle->answers[at], at / width);
            memset(oracle->answers + at / width * width, 0, width * sizeof(double));
        }
    }
    return oracle->answers;
}
