/* Each operation of the device that the first argument names gives the CPU's bytes, on sizes that
 * end within a vector, a word and a panel. A second argument keeps to the small machines. */
#include <string.h>

#include "base/text.h"
#include "device/gpu/gpu.h"
#include "support/models.h"

enum {
    ROWS = 5,
    COMPONENTS = 3
};

static gbs_context ctx;
static bool keeps_small;

/* The same rows on the CPU and on the device. */
static gbs_batch twins[2];
static double sums[2][ROWS];

#define ON_BOTH(...)                                                                               \
    do {                                                                                           \
        assert_true(gbs_upload_weights(ctx.device, twins->graph));                                 \
        gbs_upload_batch(ctx.device, &twins[1]);                                                   \
        for (size_t side = 0; side < 2; side++) {                                                  \
            const gbs_batch *batch = &twins[side];                                                 \
                                                                                                   \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        compare(#__VA_ARGS__);                                                                     \
    } while (0)

static void compare(const char *work)
{
    assert_ok(ctx.device->ops->download(ctx.device));
    for (size_t group = 0; group < twins->graph->group_count; group++) {
        const gbs_state *host = &twins[0].groups[group];
        const gbs_state *device = &twins[1].groups[group];
        const gbs_values pairs[][2] = {{host->values, device->values},
                                       {host->input, device->input},
                                       {host->lateral, device->lateral}};

        for (size_t i = 0; i < GBS_COUNT_OF(pairs); i++)
            if (pairs[i]->data != NULL &&
                memcmp(pairs[i][0].data, pairs[i][1].data, ROWS * pairs[i]->stride) != 0)
                fail_msg("%s: buffer %zu of group %zu differs", work, i, group);
    }
    for (size_t row = 0; row < ROWS; row++)
        assert_near(sums[1][row], sums[0][row], 1e-10);
}

static void add_mixture(gbs_graph *graph)
{
    gbs_mixture *mixture = graph->mixture = gbs_mixture_alloc(lasting_arena(), graph);

    mixture->count = COMPONENTS;
    for (size_t z = 0; z < COMPONENTS; z++) {
        mixture->weights[z] = 1.0F / COMPONENTS;
        gbs_heat(graph, (float)z - 1, gbs_component(mixture, graph, z).params);
    }
    gbs_mixture_refresh(mixture, graph, graph->visible | graph->hidden);
}

static void swap_ends(const gbs_batch *batch)
{
    gbs_batch ends[2];

    gbs_batch_slice(&ends[0], batch, (gbs_range){0, 2});
    gbs_batch_slice(&ends[1], batch, (gbs_range){ROWS - 2, 2});
    gbs_batch_swap_rows(&ends[0], &ends[1], (bool[]){false, true});
}

static void try_mixture(const gbs_graph *graph, gbs_rng_key rng)
{
    const gbs_set jumping = graph->lateral ? graph->retained : graph->marginalized;
    const gbs_temperature from = {0, graph->mixture->params, (uint8_t[ROWS]){0, 1, 1, 2, 0}};
    const gbs_temperature to = {0, graph->mixture->params, (uint8_t[ROWS]){2, 2, 1, 0, 1}};
    gbs_by_component scores[2][ROWS];

    ON_BOTH(gbs_batch_sample(batch, jumping, from, rng));
    rng.tick++;
    ON_BOTH(gbs_copy_rows(batch, batch->groups->before, batch->groups->values, NULL));
    ON_BOTH(gbs_batch_sample(batch, jumping, to, rng));
    rng.tick++;
    ON_BOTH(gbs_batch_keep_suitable(batch, jumping, from, to, rng));
    ON_BOTH(
        gbs_mixture_scores(graph->mixture, batch, graph->visible | graph->hidden, scores[side]));
    assert_memory_equal(scores[0], scores[1], sizeof *scores);
}

static void try_sweeps(const gbs_graph *graph, gbs_temperature warm, gbs_rng_key rng)
{
    const gbs_set all = graph->visible | graph->hidden;

    ON_BOTH(gbs_batch_compute_inputs(batch, graph->retained));
    ON_BOTH(gbs_batch_compute_inputs(batch, graph->marginalized));
    for (int sweep = 0; sweep < 2; sweep++, rng.tick++) {
        ON_BOTH(gbs_sample_side(batch, graph->marginalized, warm, rng));
        ON_BOTH(gbs_batch_update_inputs(batch, graph->marginalized));
        ON_BOTH(gbs_sample_side(batch, graph->retained, warm, rng));
        ON_BOTH(gbs_batch_update_inputs(batch, graph->retained));
    }
    ON_BOTH(gbs_batch_log_weights(batch, graph->retained, warm, sums[side]));
    if (!graph->lateral)
        ON_BOTH(gbs_batch_log_weights(batch, graph->marginalized, warm, sums[side]));
    ON_BOTH(gbs_batch_state_weights(batch, all, warm, sums[side]));
    ON_BOTH(gbs_batch_state_weights(batch, graph->visible, gbs_independent(graph), sums[side]));
    ON_BOTH(swap_ends(batch));
}

static void try_operations(const gbs_model *model)
{
    gbs_graph graph = model->graph;
    const gbs_temperature warm =
        gbs_temper(&graph, 0.7F, lasting(graph.unit_params_size, sizeof(float)));
    const gbs_rng_key rng = {UINT64_MAX / 5, GBS_FOR_SAMPLING, .tick = 1ULL << 33, .row = 9};

    add_mixture(&graph);
    for (size_t side = 0; side < 2; side++)
        twins[side] = gbs_batch_alloc(lasting_arena(), &graph, ROWS, false);
    ON_BOTH(gbs_batch_sample(batch, graph.visible | graph.hidden, gbs_independent(&graph), rng));
    try_sweeps(&graph, warm, rng);
    try_mixture(&graph, rng);

    graph.random_scan = true;
    for (size_t side = 0; side < 2; side++) {
        twins[side].clamps = true;
        for (size_t group = 0; gbs_next_in(graph.visible, &group); group++)
            for (size_t unit = 0; unit < graph.groups[group].units.count; unit++)
                gbs_set_bit(gbs_bits_of(twins[side].groups[group].clamped, unit % ROWS), unit,
                            true);
    }
    try_sweeps(&graph, warm, rng);
}

static void restricted_machines_give_the_same_states(void **state)
{
    const model_shape shapes[] = {{"binary,categorical,spin,gaussian", 21, "binary", 1},
                                  {"binary", 131, "binary", 67},
                                  {"binary", 1, "binary", 1031},
                                  {"spin,gaussian,binary,categorical", 1085, "binary", 129}};

    (void)state;
    for (size_t i = 0; i < GBS_COUNT_OF(shapes) - keeps_small; i++) {
        const gbs_model *model = random_model(shapes[i], 0.6);

        try_operations(model);
        if (gbs_can_quantize(model->graph.couplings)) {
            gbs_graph_use_quantized(&model->graph, true);
            gbs_graph_refresh(&model->graph);
            try_operations(model);
        }
    }
}

/* Labels from 0 to `levels`, with each in every column. */
static gbs_table *labels(size_t rows, size_t columns, size_t levels, bool are_spins)
{
    double *numbers = lasting(rows * columns, sizeof *numbers);

    for (size_t at = 0; at < rows * columns; at++) {
        numbers[at] = (double)(at / columns < levels ? at / columns : random_below(levels));
        numbers[at] = are_spins ? 2 * numbers[at] - 1 : numbers[at];
    }
    return table_from(numbers, rows, columns);
}

static gbs_model *trained_on_both(const gbs_table *data, const char *options)
{
    const char *format = "%s epochs=1 batch_size=13 l2=0.001 monitor=none device=%s";
    gbs_model *model = trained(data, options_from(format, options, "cpu"), NULL);

    assert_same_files(
        saved(model, "host"),
        saved(trained(data, options_from(format, options, ctx.device_name), NULL), "device"));
    return model;
}

static void pairwise_machines_give_the_same_weights_and_states(void **state)
{
    const char *options = "model=bm hidden=0 method=pcd steps=1 chains=3 visible=";
    const struct {
        const char *kind;
        size_t columns, levels;
    } shapes[] = {
        {"binary", 67, 2}, {"spin", 5, 2}, {"categorical", 9, 11}, {"categorical", 3, 250}};
    char text[GBS_PLACE_SIZE];

    (void)state;
    for (size_t i = 0; i < GBS_COUNT_OF(shapes) - keeps_small; i++) {
        const gbs_model *model = trained_on_both(
            labels(20 + shapes[i].levels, shapes[i].columns, shapes[i].levels, i == 1),
            gbs_format(text, sizeof text, "%s%s", options, shapes[i].kind));

        scramble(model, 0.6);
        try_operations(model);
    }
}

static void updates_give_the_same_model(void **state)
{
    (void)state;
    trained_on_both(labels(27, 70, 2, false),
                    "model=rbm method=cd hidden=9 steps=1 optimizer=sgd momentum=0.5");
    trained_on_both(labels(27, 7, 5, false),
                    "model=rbm visible=gaussian method=pcd chains=3 hidden=5 steps=1 l1=0.01");
    if (keeps_small)
        return;
    trained_on_both(labels(40, 70, 2, false), "method=pcd hidden=530 steps=2 learning_rate=0.3");
    try_operations(trained_on_both(labels(300, 2, 299, false),
                                   "model=rbm visible=categorical method=pcd hidden=70 steps=1"));
}

int main(int count, char **words)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(restricted_machines_give_the_same_states),
        cmocka_unit_test(pairwise_machines_give_the_same_weights_and_states),
        cmocka_unit_test(updates_give_the_same_model),
    };

    ctx.device_name = count > 1 ? words[1] : "gpu";
    keeps_small = count > 2;

    const bool is_open = gbs_open_device(&ctx) == GBS_OK;
    const int failures = is_open ? cmocka_run_group_tests(tests, NULL, NULL) : 1;

    if (!is_open)
        print_error("%s\n", gbs_last_error());
    gbs_close_device(ctx.device);
    return failures;
}
