/* Defaults, from the size and the kinds of the data. Each number was chosen on validation rows of
 * the benchmark data, or on other masks than those that the benchmarks report. */
#include "train/defaults.h"

#include <math.h>

#include "data/clusters.h"
#include "sample/enumerate.h"
#include "train/start.h"

enum {
    LEAST_ROWS_TO_HOLD_OUT = 200, /* a tenth of fewer says too little, and is missed in training */
    MOST_HELD_OUT = 2000,
    LEAST_HIDDEN = 64,
    MOST_HIDDEN = 512,
    SMALL_TABLE = 256, /* slots, up to which trajectory tempering learns at a useful rate */
    FEW_STATES = 1024, /* up to which the exact gradient costs no more than chains */
    STEPS = 8,
    LEAST_CHAINS = 100,    /* where the rows are fewer than a batch */
    COMPARED_COLUMNS = 16, /* of each row, for methods that compare rows with their neighbours */
    TEMPERATURES = 8,
    UPDATES = 24000,
    LEAST_UPDATES = 2000,
    MOST_EPOCHS = 4000
};

#define HELD_OUT_SHARE 0.1
#define ADAM_RATE 0.005
#define SGD_RATE 0.05

/* The work of a run, in the units of gbs_graph_sweep_cost(): a minute or two on two cores. */
#define BUDGET 4e11

/* A first principal component that is this strong and this cleanly cut is a barrier to Gibbs. */
#define BARRIER_STRENGTH 30
#define BARRIER_SEPARATION 0.8

/* L2 is a prior, so it is divided by the rows. A narrow table of labels needs large weights to
 * state a firm rule, so its prior is loose. Numbers, and many columns, take the tightest. Where the
 * columns are many for the rows, chance correlations are strong, and it tightens further. */
#define LOOSEST_PRIOR 0.25
#define TIGHTEST_PRIOR 5
#define PRIOR_A_COLUMN (1.0 / 30)
#define PRIOR_A_COLUMN_A_ROW 20

gbs_status gbs_check_training_options(const gbs_options *options)
{
    gbs_options replacing = *options;

    if (options->momentum > 0 && options->optimizer == GBS_OPTIMIZER_ADAM)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--momentum belongs to sgd, and Adam has its own; add --optimizer sgd");
    if (options->resume && options->checkpoint == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "--resume needs a file to resume from; give --checkpoint");

    replacing.force = true;
    return options->checkpoint != NULL ? gbs_check_output(options->checkpoint, &replacing) : GBS_OK;
}

double gbs_default_valid_fraction(size_t rows, const gbs_options *options)
{
    if (options->monitor == GBS_MONITOR_NONE || rows < LEAST_ROWS_TO_HOLD_OUT)
        return 0;
    return fmin(HELD_OUT_SHARE, MOST_HELD_OUT / (double)rows);
}

size_t gbs_default_hidden(const gbs_schema *schema)
{
    return gbs_min(MOST_HIDDEN, gbs_max(LEAST_HIDDEN, gbs_padded(gbs_schema_slots(schema))));
}

/* The columns that hold amounts, rather than labels. */
static size_t numbers_in(const gbs_schema *schema)
{
    size_t count = 0;

    for (const gbs_units *units = schema->groups; units < schema->groups + schema->group_count;
         units++)
        if (units->kind->levels != 2 && units->kind->law != NULL)
            count += units->count;
    return count;
}

static double default_l2(const gbs_lesson *lesson)
{
    const double rows = lesson->effective_rows;
    const double columns = (double)lesson->source.schema->unit_count;
    const double for_labels = fmin(TIGHTEST_PRIOR, LOOSEST_PRIOR + PRIOR_A_COLUMN * columns);
    const double numbers = (double)numbers_in(lesson->source.schema) / columns;

    return (for_labels + numbers * (TIGHTEST_PRIOR - for_labels) +
            PRIOR_A_COLUMN_A_ROW * columns / rows) /
           rows;
}

static gbs_status choose_method(const gbs_graph *graph, const gbs_lesson *lesson,
                                gbs_options *options)
{
    const bool wants_chains = options->steps != GBS_AUTO || options->chains != GBS_AUTO;
    const gbs_schema *schema = lesson->source.schema;
    const size_t slots = gbs_schema_slots(schema);
    gbs_clustering clustering;

    GBS_TRY(gbs_find_clustering(&lesson->source, lesson->train.numbers, lesson->train.count,
                                &clustering));

    if (!wants_chains && gbs_plan_enumeration(graph, NULL, 0).states <= FEW_STATES &&
        slots <= SMALL_TABLE)
        options->method = GBS_METHOD_EXACT;
    else if ((numbers_in(schema) > 0 && slots <= SMALL_TABLE) ||
             (clustering.strength >= BARRIER_STRENGTH &&
              clustering.separation >= BARRIER_SEPARATION))
        options->method = GBS_METHOD_PTT;
    else
        options->method = GBS_METHOD_PCD;
    return GBS_OK;
}

/* Where even a short run would be over the budget, sweeps go before updates do. */
static size_t default_steps(const gbs_options *options, const gbs_graph *graph)
{
    const double affordable =
        BUDGET / LEAST_UPDATES / ((double)options->chains * gbs_graph_sweep_cost(graph));

    if (options->method >= GBS_METHOD_PSEUDO_LIKELIHOOD)
        return COMPARED_COLUMNS;
    return options->method == GBS_METHOD_PT ? 1 : (size_t)fmax(1, fmin(STEPS, affordable - 2));
}

static void warn_of_unused(const gbs_options *options, const gbs_graph *graph, size_t batch)
{
    const int method = options->method;

    if (options->sparsity > 0 && gbs_sparse_groups(graph, options) == 0)
        gbs_warn(options, "--sparsity has no effect: it acts on binary hidden units");
    if (options->chains != GBS_AUTO && method == GBS_METHOD_CD && (size_t)options->chains != batch)
        gbs_warn(options, "--chains has no effect: cd runs one chain from each row of a batch");
    if (options->chains != GBS_AUTO && method >= GBS_METHOD_EXACT)
        gbs_warn(options, "--chains has no effect: this method runs none");
    if (options->steps != GBS_AUTO && method == GBS_METHOD_EXACT)
        gbs_warn(options, "--steps has no effect: the exact gradient needs no sweeps");
    if (options->temperatures != GBS_AUTO && method != GBS_METHOD_PT)
        gbs_warn(options, "--temperatures has no effect without --method pt");
}

gbs_status gbs_resolve_options(gbs_options *options, const gbs_graph *graph,
                               const gbs_lesson *lesson)
{

    const size_t batch = gbs_pieces(lesson->train.count, lesson->batches);

    if (options->method == GBS_METHOD_AUTO)
        GBS_TRY(choose_method(graph, lesson, options));
    warn_of_unused(options, graph, batch);
    options->chains =
        options->method == GBS_METHOD_CD
            ? (int64_t)batch
            : (int64_t)gbs_count_or(options->chains,
                                    gbs_min(options->batch_size, gbs_max(batch, LEAST_CHAINS)));
    options->steps = (int64_t)gbs_count_or(options->steps, default_steps(options, graph));
    options->temperatures = (int64_t)gbs_count_or(options->temperatures, TEMPERATURES);

    const double update_cost =
        (double)batch * (double)(gbs_min(options->steps, STEPS) + 2) * gbs_graph_sweep_cost(graph);
    const double updates = fmax(LEAST_UPDATES, fmin(UPDATES, BUDGET / update_cost));
    options->epochs = (int64_t)gbs_count_or(
        options->epochs, gbs_min(MOST_EPOCHS, gbs_pieces((size_t)updates, lesson->batches)));

    if (options->learning_rate == GBS_AUTO)
        options->learning_rate = options->optimizer == GBS_OPTIMIZER_ADAM ? ADAM_RATE : SGD_RATE;
    if (options->l2 == GBS_AUTO)
        options->l2 = default_l2(lesson);
    return GBS_OK;
}
