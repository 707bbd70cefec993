/* Large couplings, whose fields come from weights as bytes. */
#include <stdio.h>

#include "couplings/quantized.h"
#include "device/batch.h"
#include "support/models.h"

enum {
    ROWS = 120,
    COLUMNS = 203,
    MAX_CHAINS = 131
};

/* Neither side is a whole number of panels. */
#define RECIPE "visible=binary epochs=2 batch_size=20 steps=2 valid_fraction=0.2 "

/* Noisy copies of three patterns. */
static const gbs_table *patterns(void)
{
    double *numbers = lasting((size_t)ROWS * COLUMNS, sizeof *numbers);

    for (size_t at = 0; at < (size_t)ROWS * COLUMNS; at++)
        numbers[at] = (at % COLUMNS % 3 == at / COLUMNS % 3) != (random_below(10) == 0);
    return table_from(numbers, ROWS, COLUMNS);
}

static void check_input(const gbs_batch *batch, size_t from, size_t to)
{
    const gbs_graph *graph = batch->graph;
    const gbs_values values =
        gbs_values_alloc(lasting_arena(), GBS_REALS, batch->rows, graph->groups[from].units.width);

    gbs_values_as_reals(values, batch->groups[from].values);
    for (size_t row = 0; row < batch->rows; row += 1 + batch->rows / 8) {
        for (size_t slot = 0; slot < graph->groups[to].units.width; slot++) {
            double sum = 0;

            for (size_t other = 0; other < values.count; other++)
                sum += gbs_reals_of(values, row)[other] *
                       *gbs_weight_at(graph, (gbs_slot){from, other}, (gbs_slot){to, slot});
            assert_near(gbs_reals_of(batch->groups[to].input, row)[slot], sum, 0);
        }
    }
}

/* A few chains push lists, and many may use a dense product. */
static void check_inputs(const gbs_graph *graph, size_t chains)
{
    const gbs_batch batch = gbs_batch_alloc(lasting_arena(), graph, chains, false);

    for (size_t from = 0; from < 2; from++) {
        for (uint64_t tick = 0; tick < 3; tick++) {
            gbs_batch_sample(&batch, gbs_only(from), gbs_independent(graph),
                             (gbs_rng_key){.tick = tick});
            (tick == 0 ? gbs_batch_compute_inputs : gbs_batch_update_inputs)(&batch,
                                                                             gbs_only(from));
            check_input(&batch, from, 1 - from);
        }
    }
}

static void only_weights_on_the_grid_use_it_and_their_fields_are_exact(void **state)
{
    const model_shape shapes[] = {{"binary", COLUMNS, "binary", 170},
                                  {"categorical", 90, "binary", 260}};

    (void)state;
    for (size_t i = 0; i < 2 * GBS_COUNT_OF(shapes); i++) {
        const gbs_graph *graph = &random_model(shapes[i / 2], i % 2 == 0 ? 2.9 : 0.4)->graph;

        assert_false(gbs_coupling_is_exact(graph->couplings));
        gbs_graph_quantize(graph, graph);
        assert_true(gbs_coupling_is_exact(graph->couplings));
        check_inputs(graph, 5);
        check_inputs(graph, MAX_CHAINS);

        *gbs_weight_at(graph, (gbs_slot){0, 100}, (gbs_slot){1, 169}) = GBS_QUANTUM / 4;
        gbs_graph_refresh(graph);
        assert_false(gbs_coupling_is_exact(graph->couplings));
        check_inputs(graph, 5);
    }
}

static void weights_that_rounding_would_harm_stay_floats(void **state)
{
    const gbs_graph *graph =
        &random_model((model_shape){"binary", COLUMNS, "binary", 170}, 7)->graph;
    const float *before =
        gbs_arena_copy(lasting_arena(), graph->parameters, graph->size, sizeof(float));

    (void)state;
    gbs_graph_quantize(graph, graph);
    assert_false(gbs_coupling_is_exact(graph->couplings));
    assert_memory_equal(graph->parameters, before, graph->size * sizeof(float));
}

static double root_mean_square(const gbs_graph *one, const gbs_graph *other)
{
    double sum = 0;

    for (size_t at = one->unit_params_size; at < one->size; at++)
        sum += pow(one->parameters[at] - other->parameters[at], 2);
    return sqrt(sum / (double)one->couplings->size);
}

/* The runs also part where a rounded field turns a draw. */
static void a_rounded_run_is_an_unrounded_one_but_for_the_rounding(void **state)
{
    const char *recipe = RECIPE "hidden=170 method=cd optimizer=sgd monitor=none epochs=6";
    const gbs_table *data = patterns();
    const gbs_graph *rounded =
        &trained(data, options_from("%s learning_rate=0.15", recipe), NULL)->graph;
    const gbs_graph *plain =
        &trained(data, options_from("%s learning_rate=0.15 rounding=off", recipe), NULL)->graph;
    const gbs_graph *start =
        &trained(data, options_from("%s learning_rate=1e-9", recipe), NULL)->graph;

    (void)state;
    assert_true(gbs_coupling_is_exact(rounded->couplings));
    assert_false(gbs_coupling_is_exact(plain->couplings));
    assert_true(root_mean_square(rounded, plain) < 0.25 * root_mean_square(plain, start));
}

/* The sides are more than one piece deep, and the batches more than one piece long. */
static void gaussian_units_learn_the_same_from_rough_products(void **state)
{
    const char *recipe = "visible=gaussian hidden=270 method=cd steps=1 optimizer=sgd monitor=none "
                         "epochs=1 batch_size=300 valid_fraction=0 threads=1";
    double *numbers = lasting((size_t)300 * 263, sizeof *numbers);

    (void)state;
    for (size_t at = 0; at < (size_t)300 * 263; at++)
        numbers[at] = random_float(1) + (at / 263 % 2 == at % 263 % 2);

    const gbs_table *data = table_from(numbers, 300, 263);
    const gbs_graph *rough = &trained(data, options_from("%s", recipe), NULL)->graph;
    const gbs_graph *plain = &trained(data, options_from("%s rounding=off", recipe), NULL)->graph;
    const gbs_graph *start =
        &trained(data, options_from("%s learning_rate=1e-9", recipe), NULL)->graph;

    assert_true(root_mean_square(rough, plain) > 0);
    assert_true(root_mean_square(rough, plain) < 0.01 * root_mean_square(plain, start));
}

static void threads_and_a_resume_change_no_byte(void **state)
{
    static const char *const recipes[] = {
        "hidden=170 method=pcd",
        "hidden=170 method=cd optimizer=sgd centering=off l2=0",
        "hidden=170 method=pcd optimizer=sgd learning_rate=8 l2=0.01", /* past the largest scales */
        "hidden=170 method=pcd learning_rate=0.3", /* scales that grow, and weights that shrink
                                                      again */
        "hidden=170 method=pcd visible=gaussian",
        "hidden=170,210 method=pcd model=dbm pretrain_epochs=1",
        "hidden=170,210 method=pcd model=dbn",
    };
    const gbs_table *data = patterns();
    const char *checkpoint = temp_path("checkpoint");

    (void)state;
    for (size_t i = 0; i < GBS_COUNT_OF(recipes); i++) {
        gbs_options *resuming = options_from(RECIPE "%s resume=on force=on threads=3", recipes[i]);
        const char *unbroken =
            saved(trained(data, options_from(RECIPE "%s", recipes[i]), NULL), "unbroken");
        gbs_trainer *trainer = NULL;

        assert_ok(gbs_trainer_create(data, options_from(RECIPE "%s", recipes[i]), &trainer));
        assert_ok(gbs_trainer_step(trainer, i < 5 ? 7 : 13));
        assert_ok(gbs_trainer_save(trainer, checkpoint));
        gbs_trainer_destroy(trainer);
        assert_ok(gbs_options_set(resuming, "checkpoint", checkpoint));

        const char *resumed = saved(trained(data, resuming, NULL), "resumed");

        name_case("%s", recipes[i]);
        assert_same_files(resumed, unbroken);
        assert_int_equal(remove(resumed) | remove(unbroken), 0);
    }
}

/* Weights of zero lie on the grid, and a deep machine holds its second coupling turned over. */
static void a_stack_whose_weights_are_all_zero_joins_into_a_deep_machine(void **state)
{
    const gbs_options *options =
        options_from(RECIPE "model=dbm hidden=2100,16 pretrain_epochs=1 l1=10 monitor=none");
    const gbs_graph *graph = &trained(patterns(), options, NULL)->graph;
    const gbs_coupling *upper = gbs_graph_coupling(graph, 1, 2);

    (void)state;
    assert_true(gbs_coupling_is_exact(upper));
    assert_true(gbs_cpu()->all_within(upper->weights, upper->size, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_weights_on_the_grid_use_it_and_their_fields_are_exact),
        cmocka_unit_test(weights_that_rounding_would_harm_stay_floats),
        cmocka_unit_test(gaussian_units_learn_the_same_from_rough_products),
        cmocka_unit_test(a_rounded_run_is_an_unrounded_one_but_for_the_rounding),
        cmocka_unit_test(threads_and_a_resume_change_no_byte),
        cmocka_unit_test(a_stack_whose_weights_are_all_zero_joins_into_a_deep_machine),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
