/* Defaults, from the size and the kinds of the data. Each number was chosen on validation rows of
 * the benchmark data, or on other masks than those that the benchmarks report. */
#include "train/stages/defaults.h"

#include <math.h>
#include <string.h>

#include "base/run/ranks.h"
#include "graph/precision.h"
#include "sample/transitions/enumerate.h"
#include "train/learners/two_phase.h"

enum {
    SOLVER_STEPS = 300,
    AMINO_ACIDS = 20,
    ROWS_A_GAUSSIAN = 10,  /* from which a covariance needs no prior */
    SMALL_TABLE = 256,     /* slots, and */
    FEW_STATES = 1024,     /* up to which the exact gradient costs no more than chains */
    COMPARED_COLUMNS = 16, /* of each row, for methods that compare rows with their neighbours */
    THINNED_STEPS = 2,     /* beyond which sparse rows gain next to nothing */
    MIN_UPDATES = 2000,    /* before which sweeps are given up */
    FEWEST_UPDATES = 200,  /* whatever they cost */
    MAX_EPOCHS = 4000
};

/* Of stepping one weight, in the units of gbs_graph_sweep_cost(). */
#define STEP_COST 4.0

/* Work on more weights than this waits for the memory, and is slower by up to the factor below. */
#define CACHED_WEIGHTS 2e6
#define UNCACHED_SLOWNESS 2.5

#define ADAM_RATE 0.005
#define SGD_RATE 0.05

#define UNCENTRED_SGD_RATE 0.1
#define PRETRAINED_RATE_SHARE 0.2 /* of those, for layers that are only to be adjusted */

/* With a label, the penalty shrinks with the generative term, but no further than this. */
#define GENERATIVE_WEIGHT 0.05
#define MIN_L2_SHARE 0.1

/* The prior on a coupling between two columns: a unit normal. Between categories it tightens with
 * the columns, as in Seemayer, Gruber and Soeding (2014), but to about the penalty that Ekeberg and
 * others (2013) use on a family of ordinary depth. A smaller alphabet needs less. Between numbers
 * that nearly repeat each other, couplings are rightly in the hundreds. */
#define PAIR_PRIOR 1.0
#define POTTS_PRIOR_A_COLUMN 1.7
#define MAX_POTTS_L2 0.2
#define GAUSSIAN_PAIR_PRIOR 1e-6

/* Times the square of an alignment's columns a row. With less, maximum likelihood gives a long or
 * shallow family a well for each group of its sequences, and chains stick in those. */
#define FAMILY_L2 12.0

/* L2 is a prior, so it is divided by the rows. A narrow table of labels needs large weights to
 * state a firm rule, so its prior is loose. Numbers, and many columns, take the tightest. Where the
 * columns are many for the rows, chance correlations are strong, and it tightens further. */
#define LOOSEST_PRIOR 0.25
#define TIGHTEST_PRIOR 5
#define PRIOR_A_COLUMN (1.0 / 30)
#define PRIOR_A_COLUMN_A_ROW 20

int64_t gbs_epochs_for(double updates, const gbs_dataset *dataset)
{
    return (int64_t)gbs_min(MAX_EPOCHS, gbs_div_ceil((size_t)updates, dataset->batches));
}

/* The visible units, by what they hold. */
typedef struct census {
    double columns, numbers, categories;
} census;

static census census_of(const gbs_graph *graph)
{
    census found = {0};

    for (size_t group = 0; gbs_next_in(graph->visible, &group); group++) {
        const gbs_units *units = &graph->groups[group].units;

        found.columns += (double)units->count;
        if (units->kind->law == NULL)
            found.categories += (double)units->count;
        else if (units->kind->levels != 2)
            found.numbers += (double)units->count;
    }
    return found;
}

static double default_l2(const gbs_train_config *config, const gbs_graph *graph,
                         const gbs_dataset *dataset)
{
    const double rows = dataset->effective_rows;
    const census of = census_of(graph);
    const gbs_schema *schema = dataset->source.schema;
    const double letters =
        schema->alphabet != NULL ? (double)(strlen(schema->alphabet) - 1) / AMINO_ACIDS : 1;
    const double for_labels = fmin(TIGHTEST_PRIOR, LOOSEST_PRIOR + PRIOR_A_COLUMN * of.columns);

    if (graph->hidden == 0 && config->method == GBS_METHOD_PSEUDO_LIKELIHOOD)
        return gbs_is_all_gaussian(graph) && rows > ROWS_A_GAUSSIAN * of.columns
                   ? GAUSSIAN_PAIR_PRIOR / rows
                   : fmax(PAIR_PRIOR / rows, fmin(MAX_POTTS_L2, POTTS_PRIOR_A_COLUMN * letters *
                                                                    (of.categories - 1) / rows));
    if (graph->hidden == 0 && schema->alphabet != NULL && config->target_pearson == 0)
        return fmax(PAIR_PRIOR / rows,
                    fmin(MAX_POTTS_L2, FAMILY_L2 * pow(letters * of.columns / rows, 2)));
    if (graph->hidden == 0)
        return PAIR_PRIOR / rows;
    return (for_labels + of.numbers / of.columns * (TIGHTEST_PRIOR - for_labels) +
            PRIOR_A_COLUMN_A_ROW * of.columns / rows) /
           rows;
}

static bool has_few_states(const gbs_graph *graph)
{
    const gbs_enumeration plan = gbs_graph_latent(graph) != 0
                                     ? gbs_plan_side(graph, graph->retained, NULL, 0)
                                     : gbs_plan_enumeration(graph, NULL, 0);

    return plan.states <= FEW_STATES && gbs_graph_slots(graph, graph->visible) <= SMALL_TABLE;
}

static int default_method(const gbs_train_config *config, const gbs_graph *graph,
                          const gbs_dataset *dataset)
{
    const bool wants_chains = config->steps != GBS_AUTO || config->chains != GBS_AUTO ||
                              config->positive_phase == GBS_POSITIVE_DRAWS;

    if (config->optimizer.rule == GBS_OPTIMIZER_LBFGS ||
        (!wants_chains && graph->hidden == 0 && gbs_is_all_gaussian(graph) &&
         dataset->source.missing == 0))
        return GBS_METHOD_PSEUDO_LIKELIHOOD;
    if (!wants_chains && has_few_states(graph))
        return GBS_METHOD_EXACT;

    /* Under a light generative term, persistent chains stick. */
    return gbs_learns_label(graph, config) && config->chains == GBS_AUTO ? GBS_METHOD_CD
                                                                         : GBS_METHOD_PCD;
}

static gbs_status refuse_lbfgs(void)
{
    return GBS_FAIL(GBS_ERROR_USAGE,
                    "--optimizer lbfgs needs an exact objective, which is --method "
                    "pseudo-likelihood with --model bm --hidden 0 and no ties; use adam or sgd");
}

static gbs_status choose_optimizer(const gbs_graph *graph, const gbs_context *ctx,
                                   gbs_train_config *config)
{
    const bool solvable =
        config->method == GBS_METHOD_PSEUDO_LIKELIHOOD && graph->hidden == 0 && graph->ties == NULL;

    /* Centring would move the weights that are held at zero. */
    if (graph->ties != NULL && graph->hidden != 0)
        config->optimizer.centering = GBS_CENTERING_OFF;
    if (config->optimizer.rule == GBS_OPTIMIZER_AUTO)
        config->optimizer.rule = solvable ? GBS_OPTIMIZER_LBFGS : GBS_OPTIMIZER_ADAM;
    if (config->optimizer.rule != GBS_OPTIMIZER_LBFGS)
        return GBS_OK;
    if (config->optimizer.learning_rate != GBS_AUTO && solvable)
        gbs_warn(ctx, "--learning-rate has no effect: L-BFGS finds its own steps");
    config->epochs = (int64_t)gbs_count_or(config->epochs, SOLVER_STEPS);
    return solvable ? GBS_OK : refuse_lbfgs();
}

double gbs_update_cost(const gbs_graph *graph, double sweeps)
{
    const double slowness =
        fmin(UNCACHED_SLOWNESS, fmax(1, sqrt((double)graph->size / CACHED_WEIGHTS)));

    return slowness * (sweeps * gbs_graph_sweep_cost(graph) + STEP_COST * (double)graph->size);
}

/* A checkpoint of 0.1.0 must come to the length that it had, which counted sweeps alone. A run from
 * one of its models has the same schema, and so the same length whether it is resumed or not. */
static bool continues_0_1(const gbs_dataset *dataset)
{
    return dataset->source.schema->is_of_0_1;
}

static bool thins(const gbs_train_config *config, const gbs_graph *graph,
                  const gbs_dataset *dataset)
{
    return config->method == GBS_METHOD_PCD && !continues_0_1(dataset) && graph->ties == NULL &&
           config->positive_phase == GBS_POSITIVE_MEANS && gbs_thinned_share(graph, dataset) < 1;
}

double gbs_affordable_updates(const gbs_graph *graph, const gbs_dataset *dataset, double sweeps)
{
    return GBS_RUN_BUDGET / (continues_0_1(dataset) ? sweeps * gbs_graph_sweep_cost(graph)
                                                    : gbs_update_cost(graph, sweeps));
}

/* Where even a short run would be over the budget, sweeps go before updates do. */
static size_t default_steps(const gbs_train_config *config, const gbs_graph *graph,
                            const gbs_dataset *dataset)
{
    size_t steps = config->method == GBS_METHOD_PT ? 1 : GBS_USUAL_STEPS;

    if (config->method >= GBS_METHOD_PSEUDO_LIKELIHOOD)
        return COMPARED_COLUMNS;
    if (thins(config, graph, dataset))
        return THINNED_STEPS;
    while (steps > 1 &&
           gbs_affordable_updates(graph, dataset, (double)config->chains * (double)(steps + 2)) <
               MIN_UPDATES)
        steps--;
    return steps;
}

static gbs_status check_gaps(const gbs_train_config *config, const gbs_dataset *dataset)
{
    const gbs_schema *schema = dataset->source.schema;
    const bool can_ignore = config->optimizer.rule == GBS_OPTIMIZER_LBFGS &&
                            gbs_has_gap(schema->alphabet) &&
                            schema->groups->kind == &gbs_categorical && schema->group_count == 1 &&
                            config->init == NULL;

    if (config->gaps == GBS_GAPS_IGNORE && !can_ignore)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--gaps ignore is for an alignment with gaps, under --model bm --hidden 0 "
                        "--method pseudo-likelihood and without --init; drop the flag");
    return GBS_OK;
}

static void warn_of_unused(const gbs_context *ctx, const gbs_train_config *config,
                           const gbs_graph *graph, size_t batch)
{
    const int method = config->method;

    if (config->optimizer.sparsity > 0 && gbs_sparse_groups(graph, &config->optimizer) == 0)
        gbs_warn(ctx, "--sparsity has no effect: it acts on binary hidden units");
    if (config->chains != GBS_AUTO && method == GBS_METHOD_CD && (size_t)config->chains != batch)
        gbs_warn(ctx, "--chains has no effect: cd runs one chain from each row of a batch");
    if (config->chains != GBS_AUTO && method >= GBS_METHOD_EXACT)
        gbs_warn(ctx, "--chains has no effect: this method runs none");
    if (config->steps != GBS_AUTO && method == GBS_METHOD_EXACT)
        gbs_warn(ctx, "--steps has no effect: the exact gradient needs no sweeps");
    if (config->generative_weight != GBS_AUTO && !gbs_learns_label(graph, config))
        gbs_warn(ctx, "--generative-weight has no effect without a label to learn");
    if (config->rungs != GBS_AUTO && method != GBS_METHOD_PT)
        gbs_warn(ctx, "--rungs has no effect without --method pt");
}

gbs_status gbs_resolve_config(const gbs_context *ctx, gbs_train_config *config,
                              const gbs_graph *graph, const gbs_dataset *dataset, bool pretrained)
{
    const size_t batch = gbs_div_ceil(dataset->train.count, dataset->batches);

    if (config->method == GBS_METHOD_NEXT_WORD)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--method next-word belongs to --model words; drop the flag");
    if (config->method == GBS_METHOD_GROW)
        return GBS_FAIL(GBS_ERROR_USAGE, GBS_GROWTH_REFUSAL);
    if (config->method == GBS_METHOD_PTT)
        config->method = GBS_METHOD_PCD;
    if (config->method == GBS_METHOD_AUTO)
        config->method = default_method(config, graph, dataset);
    GBS_TRY(choose_optimizer(graph, ctx, config));
    GBS_TRY(check_gaps(config, dataset));
    warn_of_unused(ctx, config, graph, batch);
    config->generative_weight = gbs_learns_label(graph, config)
                                    ? gbs_number_or(config->generative_weight, GENERATIVE_WEIGHT)
                                    : 1;
    config->chains =
        config->method == GBS_METHOD_CD
            ? (int64_t)batch
            : (int64_t)gbs_count_or(config->chains,
                                    gbs_min(config->batch_size, gbs_max(batch, GBS_USUAL_CHAINS)));
    config->steps = (int64_t)gbs_count_or(config->steps, default_steps(config, graph, dataset));
    config->rungs = (int64_t)gbs_count_or(config->rungs, GBS_USUAL_RUNGS);

    const bool is_old = continues_0_1(dataset);
    const double chains = (double)(is_old ? batch : (size_t)config->chains);
    const double sweeps =
        (double)batch + chains * (double)(gbs_min(config->steps, GBS_USUAL_STEPS) + 1);
    const double updates =
        fmax(is_old ? MIN_UPDATES : FEWEST_UPDATES,
             fmin(GBS_USUAL_UPDATES, gbs_affordable_updates(graph, dataset, sweeps)));

    config->epochs =
        (int64_t)gbs_count_or(config->epochs, (size_t)gbs_epochs_for(updates, dataset));

    if (config->optimizer.learning_rate == GBS_AUTO)
        config->optimizer.learning_rate =
            (config->optimizer.rule == GBS_OPTIMIZER_ADAM ? ADAM_RATE : SGD_RATE) *
            (pretrained ? PRETRAINED_RATE_SHARE : 1);
    if (config->optimizer.l2 == GBS_AUTO)
        config->optimizer.l2 =
            default_l2(config, graph, dataset) * fmax(MIN_L2_SHARE, config->generative_weight);
    return GBS_OK;
}

const gbs_learner_ops *gbs_learner_of(const gbs_context *ctx, const gbs_graph *graph,
                                      const gbs_train_config *config, const gbs_dataset *dataset)
{
    static const gbs_method *const methods[] = {
        [GBS_METHOD_CD] = &gbs_cd,
        [GBS_METHOD_PCD] = &gbs_pcd,
        [GBS_METHOD_FPCD] = &gbs_fast_pcd,
        [GBS_METHOD_PT] = &gbs_parallel_tempering,
        [GBS_METHOD_EXACT] = &gbs_exact_gradient,
        [GBS_METHOD_PSEUDO_LIKELIHOOD] = &gbs_pseudo_likelihood,
        [GBS_METHOD_SCORE_MATCHING] = &gbs_score_matching,
        [GBS_METHOD_RATIO_MATCHING] = &gbs_ratio_matching,
    };

    if (config->optimizer.rule == GBS_OPTIMIZER_LBFGS)
        return &gbs_plm;
    if (config->generative_weight == 0)
        return &gbs_no_chains.learner;
    if (config->method == GBS_METHOD_CD && gbs_learns_label(graph, config))
        return &gbs_jumping_cd.learner;
    if (thins(config, graph, dataset) && gbs_rank_count(ctx) == 1)
        return &gbs_thinned_pcd.learner;
    return &methods[config->method]->learner;
}

gbs_status gbs_choose_uncentred_optimizer(gbs_train_config *config, double adam_rate)
{
    if (config->optimizer.rule == GBS_OPTIMIZER_LBFGS)
        return refuse_lbfgs();
    if (config->optimizer.rule == GBS_OPTIMIZER_AUTO)
        config->optimizer.rule = GBS_OPTIMIZER_ADAM;
    config->optimizer.centering = GBS_CENTERING_OFF;
    config->optimizer.learning_rate = gbs_number_or(
        config->optimizer.learning_rate,
        config->optimizer.rule == GBS_OPTIMIZER_ADAM ? adam_rate : UNCENTRED_SGD_RATE);
    return GBS_OK;
}
