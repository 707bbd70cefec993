/* Wide sparse data: thinned sweeps, and steps of only the columns that are on. */
#include <stdio.h>

#include "sample/transitions/sweep.h"
#include "sample/transitions/thinning.h"
#include "support/models.h"
#include "train/learners/two_phase.h"
#include "train/trainer.h"

enum {
    CHAINS = 8000,
    ROWS = 600,
    COLUMNS = 6000,
    ENTRIES = 8,
    TOPICS = 4
};

/* The base makes every unit rare, and the machine does not. So some probabilities are above their
 * chances, and some below. The hidden units that matter lie in two panels. */
static void thinned_chains_come_to_the_machines_distribution(void **state)
{
    const gbs_model *small = random_model((model_shape){"binary", 6, "binary", 2}, 2);
    gbs_model *wide = NULL;

    (void)state;
    assert_ok(build_model((model_shape){"binary", 6, "binary", 70}, &wide));

    const gbs_graph *graph = &lasting_model(wide)->graph;
    for (size_t unit = 0; unit < 6; unit++) {
        graph->base[unit] = -4 + 0.6F * (float)unit;
        graph->parameters[unit] = small->graph.parameters[unit] -= 1;
        for (size_t i = 0; i < 2; i++) {
            *gbs_weight_at(graph, (gbs_slot){0, unit}, (gbs_slot){1, 69 * i}) =
                *gbs_weight_at(&small->graph, (gbs_slot){0, unit}, (gbs_slot){1, i});
            graph->groups[1].units.params[69 * i] = small->graph.groups[1].units.params[i];
        }
    }

    const oracle machine = oracle_of(small);
    const gbs_batch chains = gbs_batch_alloc(lasting_arena(), graph, CHAINS, false);
    gbs_thinning thinning = gbs_thinning_alloc(lasting_arena(), graph);
    double counts[64] = {0};
    double chances[64];
    double row[6];

    gbs_thinning_aim(&thinning, graph);
    gbs_thinned_sweeps(&thinning, &chains, (gbs_rng_key){0}, 60);
    for (size_t chain = 0; chain < CHAINS; chain++)
        counts[*gbs_bits_of(chains.groups[0].values, chain)]++;
    for (size_t number = 0; number < 64; number++) {
        oracle_state(&machine, number, row);
        chances[number] = exp(oracle_log_weight(&machine, row) - oracle_log_weight(&machine, NULL));
    }
    assert_likely(p_value_of_fit(counts, chances, 64));
}

/* A row takes each entry from a band of its own, and `in_topic` of them from its topic's few words.
 */
static gbs_table *documents(size_t in_topic, size_t words, bool as_dense)
{
    size_t *starts = lasting(ROWS + 1, sizeof *starts);
    uint32_t *columns = lasting((size_t)ROWS * ENTRIES, sizeof *columns);
    uint8_t *ones = lasting((size_t)ROWS * ENTRIES, 1);
    double *cells = lasting((size_t)ROWS * COLUMNS * as_dense, sizeof *cells);
    const size_t band = COLUMNS / ENTRIES;
    gbs_table *table = NULL;

    seed_random(0);
    for (size_t at = 0; at < (size_t)ROWS * ENTRIES; at++) {
        const size_t topic =
            random_below(ENTRIES) < in_topic ? at / ENTRIES % TOPICS : random_below(TOPICS);

        columns[at] = at % ENTRIES * band + topic * band / TOPICS + random_below(words);
        ones[at] = 1;
        starts[at / ENTRIES + 1] = at + 1;
        if (as_dense)
            cells[at / ENTRIES * COLUMNS + columns[at]] = 1;
    }
    if (as_dense)
        return table_from(cells, ROWS, COLUMNS);
    assert_ok(gbs_table_from_csr(ones, "u1", ROWS, COLUMNS, starts, columns, &table));
    return lasting_table(table);
}

static bool thins(const gbs_table *data, const gbs_options *options)
{
    gbs_trainer *trainer = NULL;

    assert_ok(gbs_trainer_create(data, options, &trainer));

    const bool found = trainer->learner.ops == &gbs_thinned_pcd.learner;
    gbs_trainer_destroy(trainer);
    return found;
}

static void sparse_rows_are_learnt_as_well_as_the_same_rows_dense(void **state)
{
    static const char *const recipes[] = {"learning_rate=0.02",
                                          "optimizer=sgd momentum=0.5 learning_rate=0.3"};
    const gbs_table *tables[] = {documents(6, 5, false), documents(6, 5, true)};

    (void)state;
    for (size_t i = 0; i < GBS_COUNT_OF(recipes); i++) {
        const gbs_options *options =
            options_from("visible=binary hidden=6 epochs=30 steps=2 batch_size=20 l2=0.001 "
                         "jumps=off monitor=none %s",
                         recipes[i]);
        double gains[2];

        for (size_t dense = 0; dense < 2; dense++) {
            const gbs_report *report =
                evaluated(trained(tables[dense], options, NULL), tables[dense], options_from(" "));

            assert_int_equal(thins(tables[dense], options), !dense);
            gains[dense] = gbs_report_number(report, "log_likelihood") -
                           gbs_report_number(report, "independent_log_likelihood");
        }
        name_case("%s", recipes[i]);
        assert_true(gains[1] > 1);
        assert_near(gains[0] / gains[1], 1, 0.1);
    }
}

/* A rare column waits so long that one linear step of its penalty would overshoot zero. */
static void a_strong_penalty_shrinks_the_weights_of_rare_columns(void **state)
{
    const gbs_table *data = documents(6, 5, false);
    const gbs_options *options = options_from(
        "visible=binary hidden=6 epochs=10 batch_size=5 chains=5 optimizer=sgd momentum=0.9 "
        "learning_rate=0.1 decay=none l2=0.3 jumps=off monitor=none");
    const gbs_report *report = evaluated(trained(data, options, NULL), data, options_from(" "));

    (void)state;
    assert_true(thins(data, options));
    assert_near(gbs_report_number(report, "log_likelihood") /
                    gbs_report_number(report, "independent_log_likelihood"),
                1, 0.1);
}

/* Far-apart topics make the chains jump, and so stop thinning, somewhere after the first stop. */
static void threads_and_a_resume_change_no_byte_in_either_way_of_sweeping(void **state)
{
    const char *recipe = "visible=binary hidden=16 epochs=40 batch_size=40 chains=130 l2=0 "
                         "learning_rate=0.05 monitor=none";
    const gbs_table *data = documents(ENTRIES, 1, false);
    const char *checkpoint = temp_path("checkpoint");
    const char *unbroken = saved(trained(data, options_from("%s", recipe), NULL), "unbroken");

    (void)state;
    for (uint64_t stop = 20; stop < 600; stop += 540) {
        gbs_options *resuming = options_from("%s resume=on force=on threads=3", recipe);
        gbs_trainer *trainer = NULL;

        assert_ok(gbs_trainer_create(data, options_from("%s", recipe), &trainer));
        assert_ok(gbs_trainer_step(trainer, stop));
        assert_int_equal(objective_of(trainer)->gradient.waits != NULL, stop == 20);
        assert_ok(gbs_trainer_save(trainer, checkpoint));
        gbs_trainer_destroy(trainer);
        assert_ok(gbs_options_set(resuming, "checkpoint", checkpoint));

        const char *resumed = saved(trained(data, resuming, NULL), "resumed");

        assert_same_files(resumed, unbroken);
        assert_int_equal(remove(resumed), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thinned_chains_come_to_the_machines_distribution),
        cmocka_unit_test(sparse_rows_are_learnt_as_well_as_the_same_rows_dense),
        cmocka_unit_test(a_strong_penalty_shrinks_the_weights_of_rare_columns),
        cmocka_unit_test(threads_and_a_resume_change_no_byte_in_either_way_of_sweeping),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
