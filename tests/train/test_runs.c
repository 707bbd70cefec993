/* Whole runs: what they learn, and that one seed gives one result. */
#include <string.h>

#include "data/source/weights.h"
#include "support/models.h"

#define ADAM "optimizer=adam decay=linear centering=on "
#define UNWATCHED "monitor=none valid_fraction=0 "

static gbs_table *table_at(const char *path)
{
    gbs_table *table = NULL;

    assert_ok(gbs_table_read(path, NULL, &table));
    return lasting_table(table);
}

static double log_likelihood(const gbs_model *model, const gbs_table *data)
{
    return gbs_report_number(evaluated(model, data, options_from("estimator=exact")),
                             "log_likelihood");
}

static bool have_equal_parameters(const gbs_model *left, const gbs_model *right)
{
    const size_t bytes = left->graph.size * sizeof(float);

    return left->graph.size == right->graph.size &&
           memcmp((const char *)left->graph.parameters, right->graph.parameters, bytes) == 0;
}

static const char *bytes_of(const gbs_model *model, size_t *size)
{
    const char *path = temp_path("model");

    assert_ok(gbs_model_save(model, path, NULL));
    return file_content(path, size);
}

static void assert_equal_files(const gbs_model *model, const gbs_model *expected)
{
    size_t sizes[2];
    const char *bytes = bytes_of(model, &sizes[0]);
    const char *expected_bytes = bytes_of(expected, &sizes[1]);

    assert_near((double)sizes[0], (double)sizes[1], 0);
    assert_true(memcmp(bytes, expected_bytes, sizes[0]) == 0);
}

/* Independent pixels give -6.24 nats a row, the best model -2.60, and 4 hidden units -3.25
 * (Melchior, Fischer and Wiskott 2016). */
static void cd_and_pcd_learn_bars_and_stripes(void **state)
{
    const char *methods[] = {"method=cd steps=10", "method=pcd steps=10 chains=32"};
    double cells[16][9];

    (void)state;
    for (size_t row = 0; row < 16; row++)
        for (size_t pixel = 0; pixel < 9; pixel++)
            cells[row][pixel] = (double)(row % 8 >> (row < 8 ? pixel / 3 : pixel % 3) & 1);

    const gbs_table *data = table_from(cells[0], 16, 9);
    for (size_t i = 0; i < GBS_COUNT_OF(methods); i++) {
        const gbs_options *options = options_from(
            ADAM UNWATCHED "hidden=12 epochs=3000 batch_size=16 learning_rate=0.015 l2=0 %s",
            methods[i]);

        name_case("%s", methods[i]);
        assert_near(log_likelihood(trained(data, options, NULL), data) + 2.60, 0, 0.65);
    }
}

/* Rows drawn from a model of these kinds, and the options that name them. */
typedef struct dataset {
    const gbs_model *truth;
    double *cells;
    size_t rows, columns;
    char kinds[GBS_MESSAGE_SIZE];
} dataset;

static dataset lesson_from(model_shape shape, double size, size_t rows)
{
    dataset made = {random_model(shape, size), NULL, rows, shape.visible};
    gbs_table *samples = NULL;

    assert_ok(gbs_sample(made.truth, rows, options_from("sampler=gibbs steps=50"), &samples, NULL));
    made.cells = numbers_in(lasting_table(samples));
    for (size_t i = 0; i < shape.visible; i++)
        gbs_append(made.kinds, sizeof made.kinds, "column=%zu=%s ", i + 1,
                   made.truth->schema.columns[i].kind->name);
    return made;
}

static gbs_table *table_with_holes(const dataset *from, size_t one_in)
{
    const size_t count = from->rows * from->columns;
    double *cells = gbs_arena_copy(lasting_arena(), from->cells, count, sizeof *cells);

    for (size_t i = 0; one_in > 0 && i < count; i++)
        if (random_below(one_in) == 0)
            cells[i] = NAN;
    return table_from(cells, from->rows, from->columns);
}

/* Filling the missing cells with any one value would lose far more than this. */
static void mixed_kinds_are_learnt_to_the_likelihood_of_their_source_despite_holes(void **state)
{
    const dataset mixed = lesson_from((model_shape){ALL_KINDS, 16, "binary", 2}, 1.2, 1000);
    const gbs_table *complete = table_with_holes(&mixed, 0);
    const gbs_options *options =
        options_from(ADAM UNWATCHED "hidden=4 method=pcd steps=2 chains=50 batch_size=50 epochs=60 "
                                    "learning_rate=0.03 l2=0 %s",
                     mixed.kinds);
    const double best = log_likelihood(mixed.truth, complete);

    (void)state;
    assert_near(log_likelihood(trained(complete, options, NULL), complete) - best, 0, 0.1);
    assert_near(log_likelihood(trained(table_with_holes(&mixed, 3), options, NULL), complete) -
                    best,
                0, 0.1);
}

typedef struct awkward_run {
    const gbs_table *data, *weights;
    char settings[2 * GBS_MESSAGE_SIZE];
} awkward_run;

/* Mixed kinds, missing cells, row weights and uneven batches, large enough for threads to share. */
static awkward_run awkward(const char *settings)
{
    const dataset mixed = lesson_from((model_shape){ALL_KINDS, 16, "binary", 3}, 0.5, 83);
    double weights[83];
    awkward_run run = {table_with_holes(&mixed, 20)};

    for (size_t row = 0; row < mixed.rows; row++)
        weights[row] = (double)random_below(8);
    run.weights = table_from(weights, mixed.rows, 1);
    gbs_format(run.settings, sizeof run.settings,
               "hidden=70 hidden_kind=binary,categorical batch_size=25 epochs=3 steps=2 "
               "learning_rate=0.05 %s %s",
               mixed.kinds, settings);
    name_case("%s", settings);
    return run;
}

static gbs_options *options_of(const awkward_run *run, const char *more)
{
    gbs_options *options = options_from("%s %s", run->settings, more);

    assert_ok(gbs_options_set_table(options, "weights", run->weights));
    return options;
}

static const char *const recipes[] = {
    ADAM "method=pcd chains=23 valid_fraction=0.1",
    UNWATCHED "method=cd optimizer=sgd momentum=0.5 l1=0.001 learning_rate=0.002",
    ADAM UNWATCHED "method=fpcd chains=23",
    ADAM UNWATCHED "method=pt chains=7 rungs=3",
    ADAM UNWATCHED "method=ptt chains=7",
};

static void one_two_and_three_threads_give_the_same_bytes(void **state)
{
    (void)state;
    for (size_t i = 0; i < GBS_COUNT_OF(recipes); i++) {
        const awkward_run run = awkward(recipes[i]);
        const gbs_model *alone = trained(run.data, options_of(&run, "threads=1"), NULL);

        assert_equal_files(trained(run.data, options_of(&run, "threads=2"), NULL), alone);
        assert_equal_files(trained(run.data, options_of(&run, "threads=3"), NULL), alone);
    }
}

static void a_run_resumed_after_every_update_gives_the_bytes_of_an_unbroken_one(void **state)
{
    (void)state;
    for (size_t i = 0; i < GBS_COUNT_OF(recipes); i++) {
        const awkward_run run = awkward(recipes[i]);
        const char *checkpoint = temp_path("checkpoint");
        gbs_options *resuming = options_of(&run, "resume=on");

        assert_ok(gbs_options_set(resuming, "checkpoint", checkpoint));
        for (bool finished = false; !finished;) {
            gbs_trainer *trainer = NULL;

            assert_ok(gbs_trainer_create(run.data, resuming, &trainer));
            assert_ok(gbs_trainer_step(trainer, 1));
            assert_ok(gbs_trainer_save(trainer, checkpoint));
            finished = gbs_trainer_finished(trainer);
            gbs_trainer_destroy(trainer);
        }
        assert_equal_files(trained(run.data, resuming, NULL),
                           trained(run.data, options_of(&run, ""), NULL));
    }
}

/* A checkpoint opens as the model of its moment, whichever is the best so far. */
static gbs_model *last_state(const gbs_table *data, const gbs_options *options)
{
    const char *path = temp_path("checkpoint");
    gbs_trainer *trainer = NULL;
    gbs_model *model = NULL;

    assert_ok(gbs_trainer_create(data, options, &trainer));
    assert_ok(gbs_trainer_step(trainer, UINT64_MAX));
    assert_ok(gbs_trainer_save(trainer, path));
    gbs_trainer_destroy(trainer);
    assert_ok(gbs_model_load(path, NULL, &model));
    return lasting_model(model);
}

static void monitoring_changes_no_step(void **state)
{
    const awkward_run run = awkward(ADAM "method=pcd chains=23 valid_fraction=0.1");

    (void)state;
    assert_true(have_equal_parameters(last_state(run.data, options_of(&run, "monitor=auto")),
                                      last_state(run.data, options_of(&run, "monitor=none"))));
}

/* The rate is far too high, so the curve falls as well as rises. */
static void without_held_out_rows_the_curve_is_drawn_and_chooses_nothing(void **state)
{
    const char *runs[] = {ADAM "hidden=3 method=pcd learning_rate=2 decay=none epochs=40",
                          "model=bm hidden=0 method=pseudo-likelihood"};
    const dataset bits = lesson_from((model_shape){"binary", 8, "binary", 2}, 2, 100);
    const gbs_table *data = table_from(bits.cells, 100, bits.columns);

    (void)state;
    for (size_t i = 0; i < GBS_COUNT_OF(runs); i++) {
        gbs_report *report = NULL;
        const gbs_model *model = trained(data, options_from("%s patience=1", runs[i]), &report);

        assert_true(json_array_size(json_object_get(model->training, "history")) > 2);
        assert_near(gbs_report_number(report, "train_log_likelihood"), log_likelihood(model, data),
                    1e-4);
        assert_true(have_equal_parameters(
            model, trained(data, options_from("%s monitor=none", runs[i]), NULL)));
    }
}

static void a_run_cut_short_reports_no_figure_of_earlier_parameters(void **state)
{
    const dataset bits = lesson_from((model_shape){"binary", 8, "binary", 2}, 2, 100);
    const gbs_options *options = options_from("hidden=3 method=pcd batch_size=10 epochs=4");
    gbs_trainer *trainer = NULL;
    gbs_model *model = NULL;
    gbs_report *report = NULL;

    (void)state;
    assert_ok(gbs_trainer_create(table_from(bits.cells, 100, bits.columns), options, &trainer));
    assert_ok(gbs_trainer_step(trainer, 25));
    assert_ok(gbs_trainer_result(trainer, &model, &report));
    gbs_trainer_destroy(trainer);

    assert_int_equal(json_array_size(json_object_get(lasting_model(model)->training, "history")),
                     2);
    assert_true(isnan(gbs_report_number(lasting_report(report), "train_log_likelihood")));
}

static void a_run_that_overfits_keeps_its_best_model(void **state)
{
    const dataset bits = lesson_from((model_shape){"binary", 12, "binary", 2}, 1, 215);
    const gbs_table *few = table_from(bits.cells, 15, bits.columns);
    const gbs_table *held_out = table_from(bits.cells + 15 * bits.columns, 200, bits.columns);
    gbs_options *options =
        options_from(ADAM "hidden=10 method=pcd steps=3 epochs=600 learning_rate=0.02 l2=0");
    gbs_report *report = NULL;

    (void)state;
    assert_ok(gbs_options_set_table(options, "valid", held_out));

    const double kept = log_likelihood(trained(few, options, &report), held_out);
    assert_near(gbs_report_number(report, "valid_log_likelihood"), kept, 1e-4);
    assert_true(gbs_report_number(report, "kept_update") < gbs_report_number(report, "updates"));
    assert_true(kept > log_likelihood(last_state(few, options), held_out) + 1);
}

static gbs_model *trained_on_greys(const double *cells, size_t rows, const char *binarize)
{
    return trained(table_from(cells, rows, 2),
                   options_from(ADAM UNWATCHED "visible=binary hidden=2 method=pcd steps=1 l2=0 "
                                               "chains=100 epochs=1500 learning_rate=0.02 "
                                               "binarize=%s",
                                binarize),
                   NULL);
}

static void thresholded_greys_train_as_their_bits_do(void **state)
{
    const double greys[] = {0.3, 0.8, 0.5, 0.51, 0.9, 0, 1, 0.6};
    const double bits[] = {0, 1, 0, 1, 1, 0, 1, 1};

    (void)state;
    assert_true(have_equal_parameters(trained_on_greys(greys, 4, "threshold"),
                                      trained_on_greys(bits, 4, "sample")));
}

/* Were they drawn only once, four rows could give no rate but a whole number of quarters. */
static void sampled_and_kept_greys_teach_their_rates(void **state)
{
    const char *modes[] = {"sample", "none"};
    const double greys[] = {0.37, 0.88, 0.37, 0.88, 0.37, 0.88, 0.37, 0.88};

    (void)state;
    for (size_t i = 0; i < GBS_COUNT_OF(modes); i++) {
        const oracle machine = oracle_of(trained_on_greys(greys, 4, modes[i]));

        name_case("%s", modes[i]);
        for (size_t unit = 0; unit < 2; unit++)
            assert_near(oracle_slope(&machine, NULL, bias_place(unit)), greys[unit], 0.05);
    }
}

static void weighted_rows_teach_their_weighted_rates(void **state)
{
    const double cells[] = {1, 1, 0, 1, 0, 0, 1, 0};
    const double weights[] = {6, 3, 1, 0};
    const char *methods[] = {"method=pcd chains=100", "method=cd"};

    (void)state;
    for (size_t i = 0; i < GBS_COUNT_OF(methods); i++) {
        gbs_options *options = options_from(
            ADAM UNWATCHED "hidden=2 steps=3 batch_size=1 epochs=1500 learning_rate=0.01 l2=0 %s",
            methods[i]);

        name_case("%s", methods[i]);
        assert_ok(gbs_options_set_table(options, "weights", table_from(weights, 4, 1)));

        const oracle machine = oracle_of(trained(table_from(cells, 4, 2), options, NULL));
        assert_near(oracle_slope(&machine, NULL, bias_place(0)), 0.6, 0.05);
        assert_near(oracle_slope(&machine, NULL, bias_place(1)), 0.9, 0.05);
    }
}

static void a_sequence_weighs_one_over_the_number_like_it(void **state)
{
    enum {
        SEQUENCES = 150,
        LENGTH = 70 /* of which 56 are just 80% */
    };
    const char letters[] = "ACDEFGHIKLMNPQRSTVWY-";
    const size_t size = (size_t)SEQUENCES * 2 * LENGTH;
    char sequences[SEQUENCES][LENGTH + 1] = {0};
    char *fasta = lasting(size, 1);
    double weights[SEQUENCES];

    (void)state;
    for (size_t row = 0; row < SEQUENCES; row++) {
        for (size_t at = 0; at < LENGTH; at++)
            sequences[row][at] =
                letters[random_below(9) == 0 ? random_below(21) : (at + row % 3) % 21];
        gbs_append(fasta, size, ">s%zu\n%s\n", row, sequences[row]);
    }
    assert_ok(gbs_sequence_weights(table_at(temp_text("family.fasta", fasta)),
                                   &options_from("identity=0.8 threads=3")->ctx,
                                   &options_from("identity=0.8 threads=3")->data, weights));

    for (size_t row = 0; row < SEQUENCES; row++) {
        double alike = 0;

        for (size_t other = 0; other < SEQUENCES; other++) {
            size_t equal = 0;

            for (size_t at = 0; at < LENGTH; at++)
                equal += sequences[row][at] == sequences[other][at];
            alike += equal >= 56;
        }
        assert_near(weights[row], 1 / alike, 1e-12);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cd_and_pcd_learn_bars_and_stripes),
        cmocka_unit_test(mixed_kinds_are_learnt_to_the_likelihood_of_their_source_despite_holes),
        cmocka_unit_test(one_two_and_three_threads_give_the_same_bytes),
        cmocka_unit_test(a_run_resumed_after_every_update_gives_the_bytes_of_an_unbroken_one),
        cmocka_unit_test(monitoring_changes_no_step),
        cmocka_unit_test(without_held_out_rows_the_curve_is_drawn_and_chooses_nothing),
        cmocka_unit_test(a_run_cut_short_reports_no_figure_of_earlier_parameters),
        cmocka_unit_test(a_run_that_overfits_keeps_its_best_model),
        cmocka_unit_test(thresholded_greys_train_as_their_bits_do),
        cmocka_unit_test(sampled_and_kept_greys_teach_their_rates),
        cmocka_unit_test(weighted_rows_teach_their_weighted_rates),
        cmocka_unit_test(a_sequence_weighs_one_over_the_number_like_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
