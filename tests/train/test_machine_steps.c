/* Single updates of general and deep machines, against finite differences of their whole energy.
 * Each run starts from a random machine, through the option "init", and its batch holds every row.
 */
#include <string.h>

#include "support/machines.h"
#include "train/optimizers/lbfgs.h"
#include "train/trainer.h"

enum {
    ROWS = 9,
    CHECKED = 150 /* parameters of a large machine, on average */
};

#define RATE 0.125
#define PLAIN_SGD "optimizer=sgd learning_rate=0.125 l2=0 batch_size=9 "

static const double row_weights[ROWS] = {1, 5, 0.25, 2, 2, 7, 0.5, 1, 3};

/* Values of a function's argument, and what each adds to the objective. */
typedef struct terms {
    whole_function function;
    const double *values;
    size_t count, stride;
    const double *weights; /* or NULL, where they count alike */
} terms;

static double share_of(terms of, size_t row)
{
    double total = 0;

    for (size_t i = 0; of.weights != NULL && i < of.count; i++)
        total += of.weights[i];
    return of.weights != NULL ? of.weights[row] / total : 1 / (double)of.count;
}

static double mean_of(const whole *machine, terms of)
{
    double sum = 0;

    for (size_t row = 0; row < of.count; row++)
        sum += share_of(of, row) * of.function(machine, of.values + row * of.stride);
    return sum;
}

static double mean_slope(const whole *machine, terms of, size_t place)
{
    double sum = 0;

    for (size_t row = 0; row < of.count; row++)
        sum += share_of(of, row) *
               whole_slope(of.function, machine, of.values + row * of.stride, place);
    return sum;
}

static terms data_of(const gbs_model *model, whole_function function, size_t rows,
                     const double *weights)
{
    return (terms){function, whole_random_rows(whole_of(model), rows, 0), rows, model->schema.count,
                   weights};
}

static gbs_trainer *begin(const gbs_model *model, terms data, const char *settings)
{
    gbs_options *options = options_from("valid_fraction=0 monitor=none epochs=500 %s", settings);
    gbs_trainer *trainer = NULL;

    assert_ok(gbs_options_set(options, "init", saved(model, "first")));
    if (data.weights != NULL)
        assert_ok(
            gbs_options_set_table(options, "weights", table_from(data.weights, data.count, 1)));
    assert_ok(
        gbs_trainer_create(table_from(data.values, data.count, data.stride), options, &trainer));
    assert_memory_equal(trainer->model->graph.parameters, model->graph.parameters,
                        model->graph.size * sizeof(float));
    for (size_t group = 0; group < GBS_MAX_GROUPS && !trainer->learner.ops->is_solver; group++)
        objective_of(trainer)->optimizer.spreads[group] = 1;
    return trainer;
}

static bool is_checked(const whole *machine, size_t at)
{
    return machine->places[at] != NULL && random_below(machine->size) < 2 * (size_t)CHECKED;
}

static bool is_weight(const whole *machine, size_t at)
{
    return at >= 2 * machine->slots;
}

/* Both copies of each weight agree, no unit is coupled to itself, and the padding is empty. */
static void check_symmetry(const gbs_graph *graph)
{
    for (size_t i = 0; i < graph->coupling_count; i++) {
        const gbs_coupling *coupling = &graph->couplings[i];
        const gbs_units *lower = &graph->groups[coupling->lower].units;
        const gbs_units *upper = &graph->groups[coupling->upper].units;

        if (coupling->ops == &gbs_sparse)
            continue;
        for (size_t at = 0; at < gbs_dense_panels(coupling, GBS_UP).rows *
                                     gbs_dense_panels(coupling, GBS_UP).columns;
             at++) {
            const size_t row = at / gbs_dense_panels(coupling, GBS_UP).columns,
                         column = at % gbs_dense_panels(coupling, GBS_UP).columns;
            const float weight = *gbs_panels_entry(gbs_dense_panels(coupling, GBS_UP), row, column);

            assert_true(weight ==
                        *gbs_panels_entry(gbs_dense_panels(coupling, GBS_DOWN), column, row));
            if (row >= lower->width || column >= upper->width ||
                (lower == upper && gbs_unit_of_slot(lower, row) == gbs_unit_of_slot(lower, column)))
                assert_true(weight == 0);
        }
    }
}

/* One step of plain SGD is the rate times the gradient. Centring takes each end's gradient times
 * the other's centre from a weight's, and moves the biases so that no field changes at the centres
 * (Melchior, Fischer and Wiskott 2016). The first centres are the positive phase's means, which
 * under the exact gradient are only estimates for latent units. */
static void check_step(const whole *before, const gbs_trainer *trainer, terms positive,
                       terms negative, double tolerance)
{
    const bool centred = trainer->config.optimizer.centering == GBS_CENTERING_ON;
    const gbs_graph *graph = &trainer->model->graph;
    const whole *after = whole_of(trainer->model);
    const size_t slots = before->slots;
    double centres[MAX_MACHINE_SLOTS] = {0};
    double params[MAX_MACHINE_SLOTS] = {0};

    for (size_t slot = 0; centred && slot < slots; slot++) {
        const double mean = mean_slope(before, positive, slot);
        const bool inferred = trainer->config.method == GBS_METHOD_EXACT &&
                              gbs_graph_latent(graph) != 0 && slot >= before->visible_slots;

        centres[slot] =
            objective_of(trainer)->optimizer.centres[after->places[slot] - graph->parameters];
        params[slot] = mean - mean_slope(before, negative, slot);
        if (!inferred)
            assert_near(centres[slot], mean, tolerance);
    }
    for (size_t at = 0; slots > 0 && at < before->size; at++) {
        if (!is_checked(before, at))
            continue;

        double slope = mean_slope(before, positive, at) - mean_slope(before, negative, at);
        double step = after->parameters[at] - before->parameters[at];

        if (is_weight(before, at))
            slope -= params[at / slots - 2] * centres[at % slots] +
                     params[at % slots] * centres[at / slots - 2];
        for (size_t other = 0; at < slots && other < slots; other++)
            step += centres[other] * (after->parameters[whole_place(after, at, other)] -
                                      before->parameters[whole_place(after, at, other)]);
        assert_near(step / RATE, slope, tolerance);
    }
    check_symmetry(graph);
}

static double log_z_of(const whole *machine, const double *unused)
{
    (void)unused;
    return whole_log_weight(machine, NULL);
}

static bool has_gaussian(const gbs_model *model)
{
    for (size_t group = 0; group < model->graph.group_count; group++)
        if (model->graph.groups[group].units.kind == &gbs_gaussian)
            return true;
    return false;
}

static void check_exact_gradient(const gbs_model *model)
{
    const whole *before = whole_of(model);
    const terms data = data_of(model, whole_log_weight, ROWS, row_weights);

    for (int centred = 0; centred <= 1 && !has_gaussian(model); centred++) {
        gbs_trainer *trainer = begin(model, data,
                                     centred ? PLAIN_SGD "method=exact centering=on"
                                             : PLAIN_SGD "method=exact centering=off");

        assert_ok(gbs_trainer_step(trainer, 1));
        check_step(before, trainer, data, (terms){log_z_of, data.values, 1}, 1e-4);
        gbs_trainer_destroy(trainer);
    }
}

static void the_exact_method_climbs_the_likelihood_with_latent_units_too(void **state)
{
    (void)state;
    for_each_machine(check_exact_gradient);
}

static void the_exact_method_names_the_units_that_it_cannot_enumerate(void **state)
{
    const double cells[] = {0.5, 1, 1.5, 0, -2.5, 1};
    gbs_model *model = NULL;

    (void)state;
    assert_int_equal(gbs_train(table_from(cells, 3, 2),
                               options_from("model=bm hidden=0 method=exact"), &model, NULL),
                     GBS_ERROR_USAGE);
    assert_holds(gbs_last_error(), "gaussian units");
}

static void check_neighbours(const gbs_model *model)
{
    if (has_gaussian(model) || gbs_graph_latent(&model->graph) != 0)
        return;

    const terms data = data_of(model, whole_pseudo_likelihood, ROWS, row_weights);
    gbs_trainer *trainer =
        begin(model, data, PLAIN_SGD "method=pseudo-likelihood steps=6 centering=off");

    assert_ok(gbs_trainer_step(trainer, 1));
    check_step(whole_of(model), trainer, data, (terms){0}, 1e-4);
    gbs_trainer_destroy(trainer);
}

static void steps_on_the_pseudo_likelihood_follow_its_gradient(void **state)
{
    (void)state;
    for_each_machine(check_neighbours);
}

/* The states of a phase, with its marginalized units left open. */
static terms phase_of(const whole *machine, const gbs_trainer *trainer, int phase)
{
    const gbs_batch *batch = &objective_of(trainer)->gradient.phases[phase];
    const gbs_graph *graph = batch->graph;
    double *states = lasting(batch->rows * machine->count, sizeof *states);

    for (size_t at = 0; at < batch->rows * machine->count; at++) {
        const whole_unit *unit = &machine->units[at % machine->count];

        states[at] = graph->marginalized & gbs_only(unit->group)
                         ? NAN
                         : gbs_units_get(&graph->groups[unit->group].units,
                                         batch->groups[unit->group].values, at / machine->count,
                                         unit->index);
    }
    return (terms){whole_state_log_weight, states, batch->rows, machine->count};
}

/* A deep machine's positive phase is the bound, after a few rounds of the mean field. */
static void check_phases(const gbs_model *model, const char *method, const char *centring)
{
    const whole *before = whole_of(model);
    const bool deep = !model->graph.lateral;
    const terms data = data_of(model, whole_bound, deep ? 3 : ROWS, NULL);
    char settings[GBS_MESSAGE_SIZE];
    gbs_trainer *trainer =
        begin(model, data,
              gbs_format(settings, sizeof settings,
                         PLAIN_SGD "chains=7 steps=2 method=%s centering=%s", method, centring));

    assert_ok(gbs_trainer_step(trainer, 1));
    check_step(before, trainer, deep ? data : phase_of(before, trainer, GBS_POSITIVE),
               phase_of(before, trainer, GBS_NEGATIVE), deep ? 0.01 : 1e-4);
    gbs_trainer_destroy(trainer);
}

static void check_plain_phases(const gbs_model *model)
{
    static const char *const methods[] = {"cd", "pcd", "fpcd", "pt", "ptt"};

    check_phases(model, methods[random_below(GBS_COUNT_OF(methods))], "off");
}

static void check_centred_phases(const gbs_model *model)
{
    check_phases(model, "pcd", "on");
}

static const machine_shape wide_shapes[] = {{"70bKLL/66s", WITH_U | WITH_V},
                                            {"66sKLL/70b", WITH_RING | WITH_V}};

static void the_sampled_phases_give_the_gradient_of_their_states(void **state)
{
    (void)state;
    for_each_machine(check_plain_phases);
    for (size_t i = 0; i < GBS_COUNT_OF(wide_shapes); i++)
        check_plain_phases(random_machine(wide_shapes[i], 0.25));
}

static void centring_follows_its_formula(void **state)
{
    (void)state;
    for_each_machine(check_centred_phases);
    for (size_t i = 0; i < GBS_COUNT_OF(wide_shapes); i++)
        check_centred_phases(random_machine(wide_shapes[i], 0.25));
}

static void couplings_stay_symmetric_with_no_loops_under_adam_and_penalties(void **state)
{
    const gbs_model *model = random_machine((machine_shape){"70b9gKL/66s9c", WITH_U | WITH_V}, 0.1);
    gbs_trainer *trainer = begin(model, data_of(model, NULL, 40, NULL),
                                 "optimizer=adam centering=on learning_rate=0.05 l1=0.01 l2=0.01 "
                                 "method=fpcd chains=5 steps=1 batch_size=10");

    (void)state;
    assert_ok(gbs_trainer_step(trainer, 12));
    check_symmetry(&trainer->model->graph);
    gbs_trainer_destroy(trainer);
}

/* ---- Pseudo-likelihood by L-BFGS ------------------------------------------------------------- */

#define SOLVER "method=pseudo-likelihood optimizer=lbfgs "
#define L1 0.03
#define L2 0.05

static const machine_shape visible_shapes[] = {
    {"6b", WITH_U},    {"6s", WITH_U},     {"4c", WITH_U},       {"4g", WITH_U},
    {"gcbsg", WITH_U}, {"6s", WITH_RING},  {"cbscb", WITH_RING}, {"gbggc", WITH_RING},
    {"KcLb", WITH_U},  {"KLc", WITH_RING},
};

static double *random_weights(size_t rows)
{
    double *weights = lasting(rows, sizeof *weights);

    for (size_t row = 0; row < rows; row++)
        weights[row] = 1 + (double)random_below(4);
    return weights;
}

/* Under L2, an own parameter is pulled to its start as if by a tenth of a row. */
static double penalty_rate(const whole *machine, const gbs_trainer *trainer, size_t at)
{
    return is_weight(machine, at) ? L2 : 0.1 / trainer->dataset.effective_rows;
}

static double offset_of(const whole *machine, const gbs_graph *graph, size_t at)
{
    if (machine->places[at] == NULL || is_weight(machine, at))
        return machine->parameters[at];
    return machine->parameters[at] - graph->base[machine->places[at] - graph->parameters];
}

static double slope_of_loss(const whole *machine, const gbs_trainer *trainer, terms data, size_t at)
{
    return penalty_rate(machine, trainer, at) * offset_of(machine, &trainer->model->graph, at) -
           mean_slope(machine, data, at);
}

static void check_loss(machine_shape shape, size_t rows, bool weighted)
{
    const gbs_model *model = random_machine(shape, 0.5);
    const terms data =
        data_of(model, whole_pseudo_likelihood, rows, weighted ? random_weights(rows) : NULL);
    gbs_trainer *trainer = begin(model, data, SOLVER "l2=0.05");
    const gbs_graph *graph = &trainer->model->graph;
    const gbs_lbfgs *solver = trainer->learner.self;
    const whole *machine = whole_of(trainer->model);
    double loss = -mean_of(machine, data);

    for (size_t at = 0; at < machine->size; at++)
        loss += penalty_rate(machine, trainer, at) * pow(offset_of(machine, graph, at), 2) / 2;
    assert_near(solver->evaluate(solver->context), loss, 1e-5);

    /* The solver's numbers are centred, so its gradient is held to its own differences. */
    const float *gradient =
        gbs_arena_copy(&trainer->arena, solver->gradient, solver->size, sizeof(float));

    for (size_t at = 0; at < solver->size; at += 1 + solver->size / 100) {
        const float before = solver->point[at];
        double ends[2];

        if (gradient[at] == 0) /* padding */
            continue;
        for (size_t end = 0; end < 2; end++) {
            solver->point[at] = before + (end == 0 ? -0x1p-6F : 0x1p-6F);
            ends[end] = solver->evaluate(solver->context);
        }
        solver->point[at] = before;
        assert_near(gradient[at], (ends[1] - ends[0]) * 0x1p5, 2e-3);
    }
    gbs_trainer_destroy(trainer);
}

static void the_solver_is_given_the_pseudo_likelihood_and_its_gradient(void **state)
{
    (void)state;
    for (size_t i = 0; i < GBS_COUNT_OF(visible_shapes); i++)
        check_loss(visible_shapes[i], 13, i % 2 == 0);
    check_loss((machine_shape){"gcbs", WITH_U}, 1100, true);
    check_loss((machine_shape){"66b", WITH_U}, 2, false);
}

/* The loss is convex, so its optimum is where the slope is zero, or at a zero weight within L1. */
static void check_optimum(machine_shape shape, double l1)
{
    const size_t rows = 60;
    const gbs_model *model = random_machine(shape, 0.5);
    const terms data = data_of(model, whole_pseudo_likelihood, rows, random_weights(rows));
    gbs_trainer *trainer = begin(model, data, l1 > 0 ? SOLVER "l2=0.05 l1=0.03" : SOLVER "l2=0.05");
    size_t zeros = 0;

    assert_ok(gbs_trainer_step(trainer, UINT64_MAX));
    assert_true(trainer->converged);
    check_symmetry(&trainer->model->graph);

    const whole *machine = whole_of(trainer->model);
    for (size_t at = 0; at < machine->size; at++) {
        const double value = machine->parameters[at];
        const double pull = is_weight(machine, at) ? l1 : 0;

        if (is_checked(machine, at))
            assert_near(slope_of_loss(machine, trainer, data, at) +
                            (value != 0 ? copysign(pull, value) : 0),
                        0, 4e-3 + (value != 0 ? 0 : pull));
        zeros += machine->places[at] != NULL && value == 0;
    }
    assert_true(l1 > 0 || zeros == 0);
    assert_true(l1 == 0 || shape.couplings != WITH_U || strpbrk(shape.layers, "bc") == NULL ||
                zeros > 0);
    gbs_trainer_destroy(trainer);
}

static void the_solver_ends_at_the_optimum_and_l1_gives_exact_zeros(void **state)
{
    (void)state;
    for (size_t i = 0; i < GBS_COUNT_OF(visible_shapes); i++) {
        check_optimum(visible_shapes[i], 0);
        check_optimum(visible_shapes[i], L1);
    }
}

/* An argument, with * for any text, picks tests by name. */
int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_exact_method_climbs_the_likelihood_with_latent_units_too),
        cmocka_unit_test(the_exact_method_names_the_units_that_it_cannot_enumerate),
        cmocka_unit_test(steps_on_the_pseudo_likelihood_follow_its_gradient),
        cmocka_unit_test(the_sampled_phases_give_the_gradient_of_their_states),
        cmocka_unit_test(centring_follows_its_formula),
        cmocka_unit_test(couplings_stay_symmetric_with_no_loops_under_adam_and_penalties),
        cmocka_unit_test(the_solver_is_given_the_pseudo_likelihood_and_its_gradient),
        cmocka_unit_test(the_solver_ends_at_the_optimum_and_l1_gives_exact_zeros),
    };

    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
