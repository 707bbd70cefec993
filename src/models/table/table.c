/* A table model's graph, its one stage and its type. */
#include "models/table/table.h"

#include <string.h>

#include "couplings/dense.h"
#include "diagnose/page/page.h"
#include "model/structure.h"
#include "models/machine/machine.h"
#include "models/table/basis.h"

/* The defaults were chosen on the benchmark's tuning tables. */
enum {
    HIDDEN = 128,
    SMALL_TABLE = 400, /* rows, which get the fewest updates */
    MIN_UPDATES = 600,
    MAX_UPDATES = 12000
};

#define UPDATES_POWER 0.45 /* of the rows */
#define FIRST_RATE 0.02    /* of the shortest run, and falling with the root of a run's length */
#define FIRST_WEIGHT 0.3   /* over the root of the variables */

/* Both penalties, over the rows. L1 lets a strong tie stand where it erases chance ones. */
#define PRIOR 3.0

#define MAX_BEYOND_SHARE 0.05

/* ---- The graph ------------------------------------------------------------------------------- */

/* A variable's features are the slots of one unit, so J joins none of them to another. */
static gbs_status connect(gbs_model *model, gbs_arena *scratch)
{
    gbs_graph *graph = &model->graph;
    gbs_coding coding;

    GBS_TRY(gbs_coding_open(&coding, scratch, &model->schema));
    uint32_t *features = gbs_arena_alloc(scratch, coding.count, sizeof *features);
    GBS_TRY(gbs_arena_status(scratch));
    for (size_t v = 0; v < coding.count; v++)
        features[v] = (uint32_t)coding.variables[v].features;

    GBS_TRY(gbs_graph_add_group(graph, 2,
                                &(gbs_units){&gbs_categorical, coding.count, .levels = features}));
    graph->top = 1;
    graph->retained = graph->visible;
    graph->marginalized = graph->learnt = graph->hidden;
    for (size_t group = 0; gbs_next_in(graph->hidden, &group); group++)
        GBS_TRY(gbs_graph_couple(graph, gbs_feature_group(graph), group, &gbs_dense, NULL));
    return gbs_graph_lay_out(graph);
}

static gbs_status finish_graph(gbs_model *model)
{
    gbs_arena scratch = {0};
    const gbs_status status = connect(model, &scratch);

    gbs_arena_release(&scratch);
    return status;
}

static gbs_status restore(gbs_model *model, const gbs_stored *stored)
{
    GBS_TRY(gbs_restore_visible(model, stored));
    GBS_TRY(gbs_restore_hidden(model, stored, 1, NULL));

    const gbs_graph *graph = &model->graph;
    if (graph->group_count != model->schema.group_count + GBS_HALVES ||
        graph->groups[graph->group_count - GBS_HALVES].units.kind != &gbs_spin ||
        graph->groups[graph->group_count - 1].units.kind != &gbs_relu ||
        gbs_find_untabular(&model->schema) != NULL)
        return gbs_senseless("a layer");
    return finish_graph(model);
}

/* ---- Training -------------------------------------------------------------------------------- */

static gbs_status check_columns(const gbs_trainer *trainer)
{
    const gbs_schema *schema = &trainer->model->schema;
    const gbs_column *odd = gbs_find_untabular(schema);
    char number[GBS_NUMBER_SIZE];

    if (odd != NULL)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--model table: column %s has %s units, which it cannot take; make them "
                        "ordinal, or use --model rbm",
                        gbs_schema_title(schema, (size_t)(odd - schema->columns), number),
                        odd->kind->name);
    if (trainer->dataset.source.has_greys)
        return GBS_FAIL(
            GBS_ERROR_USAGE,
            "--model table: its bits cannot be grey; make them ordinal, or use --model rbm");
    if (trainer->config.optimizer.sparsity > 0)
        gbs_warn(&trainer->ctx, "--sparsity has no effect: it acts on binary hidden units");
    return GBS_OK;
}

/* The bins are those of the first rows. */
static gbs_status warn_of_new_ranges(gbs_trainer *trainer, gbs_arena *scratch)
{
    const gbs_rows *rows = &trainer->dataset.train;
    char number[GBS_NUMBER_SIZE];
    gbs_coding coding;

    GBS_TRY(gbs_coding_open(&coding, scratch, rows->source->schema));
    for (const gbs_variable *its = coding.variables; its < coding.variables + coding.column_count;
         its++) {
        size_t beyond = 0;

        for (size_t row = 0; its->is_number && row < rows->count; row++)
            beyond +=
                gbs_is_beyond(its, gbs_read_value(rows->source, rows->numbers[row], its->column));
        if ((double)beyond > MAX_BEYOND_SHARE * (double)rows->count) {
            gbs_warn(&trainer->ctx,
                     "column %s: %zu of %zu rows lie beyond the range that the model was first "
                     "trained on, and count as its ends; train a new model, or shuffle the rows",
                     gbs_schema_title(coding.schema, gbs_index_of(&coding, its), number), beyond,
                     rows->count);
        }
    }
    return GBS_OK;
}

static gbs_status settle_coding(gbs_trainer *trainer)
{
    gbs_arena scratch = {0};
    const gbs_status status =
        trainer->model->schema.coding != NULL
            ? warn_of_new_ranges(trainer, &scratch)
            : gbs_fit_coding(&trainer->model->schema, &trainer->dataset.train);

    gbs_arena_release(&scratch);
    return status;
}

static gbs_status resolve(gbs_trainer *trainer)
{
    const gbs_dataset *dataset = &trainer->dataset;
    const gbs_graph *graph = &trainer->model->graph;
    gbs_train_config *config = &trainer->config;
    gbs_optimizer_config *optimizer = &config->optimizer;

    const double rows = dataset->effective_rows;
    const double wanted = MIN_UPDATES * pow(fmax(1, rows / SMALL_TABLE), UPDATES_POWER);
    const double affordable = GBS_RUN_BUDGET / ((double)gbs_dataset_max_rows(dataset) *
                                                gbs_passes_cost(graph, 3 * (size_t)GBS_MAX_PASSES));
    const double updates = fmax(MIN_UPDATES, fmin(MAX_UPDATES, fmin(wanted, affordable)));

    trainer->usual_updates = (uint64_t)updates;
    config->epochs =
        (int64_t)gbs_count_or(config->epochs, (size_t)gbs_epochs_for(updates, dataset));
    if (optimizer->l2 == GBS_AUTO) {
        optimizer->l2 = PRIOR / rows;
        optimizer->l1 = optimizer->l1 > 0 ? optimizer->l1 : PRIOR / rows;
    }
    optimizer->sparsity = 0;

    const double length =
        fmin(MAX_UPDATES, (double)config->epochs * (double)dataset->batches) / MIN_UPDATES;
    return gbs_choose_uncentred_optimizer(config, FIRST_RATE / sqrt(fmax(1, length)));
}

static gbs_status build(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    gbs_model *model = trainer->model;
    gbs_sizes *sizes = &trainer->config.model.hidden;
    const gbs_sizes inherited =
        trainer->init != NULL ? gbs_layer_sizes(&trainer->init->graph) : *sizes;

    if (sizes->count > 0 && sizes->of[0] != inherited.of[0])
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--hidden: %s has %zu hidden units, and a table model cannot grow; drop "
                        "the flag",
                        trainer->config.init, inherited.of[0]);
    *sizes = inherited;
    sizes->of[0] = gbs_max(GBS_HALVES, sizes->of[0]);
    if (sizes->of[0] != inherited.of[0])
        gbs_warn(&trainer->ctx,
                 "--hidden: a table model has two kinds of hidden unit, so it gets 2");
    GBS_TRY(check_columns(trainer));
    GBS_TRY(settle_coding(trainer));
    GBS_TRY(gbs_model_add_visible(model));
    GBS_TRY(gbs_graph_add_units(&model->graph, 1, &gbs_spin, sizes->of[0] / 2, 0));
    GBS_TRY(gbs_graph_add_units(&model->graph, 1, &gbs_relu, sizes->of[0] - sizes->of[0] / 2, 0));
    GBS_TRY(finish_graph(model));

    *setup = (gbs_stage_setup){&gbs_masked, &gbs_table_metric};
    return resolve(trainer);
}

static gbs_status start(const gbs_trainer *trainer, gbs_arena *scratch)
{
    const gbs_graph *graph = &trainer->model->graph;

    (void)scratch;
    for (uint32_t half = 0; half < GBS_HALVES; half++) {
        const gbs_coupling *weights = &graph->couplings[half];

        weights->ops->init(weights,
                           (gbs_rng_key){(uint64_t)trainer->ctx.seed, GBS_FOR_WEIGHTS, half},
                           (float)(FIRST_WEIGHT / sqrt((double)weights->ends[0].count)));
    }
    gbs_graph_refresh(graph);
    return GBS_OK;
}

static void inherit(const gbs_graph *graph, const gbs_model *pretrained)
{
    gbs_graph_assign(graph, &pretrained->graph);
}

static gbs_status plan(gbs_trainer *trainer, const gbs_table *data)
{
    static const gbs_stage fresh = {build, start};
    static const gbs_stage continued = {build, start, inherit};

    trainer->reading.is_tabular = true;
    trainer->asked.valid_fraction = gbs_number_or(trainer->asked.valid_fraction, 0);
    return gbs_follow_plan(trainer, data,
                           &(gbs_plan){&fresh, .continued = &continued, .hidden = HIDDEN});
}

/* ---- Jobs ------------------------------------------------------------------------------------ */

void gbs_warn_of_table_job(const gbs_job *job)
{
    const gbs_sampler_config *config = &job->config->sampler;

    if ((config->kind != GBS_SAMPLER_AUTO && config->kind != GBS_SAMPLER_EXACT) ||
        config->steps != GBS_AUTO || config->chains != GBS_AUTO || config->rungs != GBS_AUTO ||
        config->scan != GBS_SCAN_SYSTEMATIC)
        gbs_warn(job->ctx, "the flags of chains have no effect: a table model runs none");
    gbs_warn_if_distrusted(job->model, job->ctx);
}

/* A hidden unit's weight on a slot of the schema: on a label, on the second of two less that on the
 * first, and on a number its slope by least squares. */
static double slot_weight(const gbs_graph *graph, const gbs_variable *variable, size_t slot,
                          size_t unit)
{
    const size_t spins = graph->couplings[GBS_SPINS].ends[1].count;
    const gbs_coupling *weights = &graph->couplings[unit < spins ? GBS_SPINS : GBS_RECTIFIED];
    const bool is_label = variable->column->kind->form == GBS_INDICES;
    float direction[GBS_MAX_OUTCOMES] = {0};
    float features[GBS_MAX_OUTCOMES + 2 * GBS_BLOCK];
    double weight = 0;

    for (size_t k = 0; variable->is_number && variable->deviation > 0 && k < variable->level_count;
         k++)
        direction[k] = (float)(variable->levels[k].rows / variable->rows *
                               (variable->levels[k].mean - variable->mean) / variable->deviation);
    if (!variable->is_number) {
        direction[variable->pieces[0].level] = is_label ? 0 : -1;
        direction[variable->pieces[is_label ? slot : 1].level] = 1;
    }
    gbs_to_features(variable, direction, is_label, features);
    for (size_t k = 0; k < variable->features; k++)
        weight += features[k] * weights->ops->weight(weights, variable->first_feature + k,
                                                     unit < spins ? unit : unit - spins);
    return weight;
}

static gbs_status write_filters(const gbs_model *model, gbs_arena *arena, gbs_table *filters)
{
    gbs_coding coding;

    GBS_TRY(gbs_coding_open(&coding, arena, &model->schema));
    for (size_t v = 0, at = 0; v < coding.column_count; v++) {
        const gbs_column *column = coding.variables[v].column;

        for (size_t slot = 0;
             slot < gbs_unit_slots(&model->schema.groups[column->group], column->unit);
             slot++, at++)
            for (size_t unit = 0; unit < filters->rows; unit++)
                ((float *)filters->cells)[unit * filters->columns + at] =
                    (float)slot_weight(&model->graph, &coding.variables[v], slot, unit);
    }
    return GBS_OK;
}

static gbs_status filters(const gbs_model *model, gbs_table **table)
{
    gbs_arena arena = {0};

    GBS_TRY(gbs_table_create("the filters", gbs_layer_sizes(&model->graph).of[0],
                             gbs_schema_slots(&model->schema), GBS_CELLS_FLOAT, table));
    (*table)->single = true;

    const gbs_status status = write_filters(model, &arena, *table);
    gbs_arena_release(&arena);
    return gbs_table_unless(status, table);
}

static void show_subject(FILE *page, const gbs_model *model)
{
    gbs_html(page, "A table model of %zu column%s", model->schema.unit_count,
             gbs_plural(model->schema.unit_count));
}

static void show_cards(FILE *page, const gbs_diagnosis *job)
{
    gbs_show_row_cards(page, job);
    gbs_show_chain_cards(page, job);
}

static gbs_status show_sections(FILE *page, gbs_diagnosis *job)
{
    if (json_object_get(job->summary, "confusion") != NULL)
        GBS_TRY(gbs_show_confusion(page, job, job->summary));
    if (job->classes != NULL)
        GBS_TRY(gbs_show_code(page, job, job->classes));
    GBS_TRY(gbs_show_samples(page, job));
    if (job->source.table != NULL)
        gbs_show_moments(page, job);
    return GBS_OK;
}

static const gbs_page_ops page = {show_subject, show_cards, show_sections};

const gbs_model_type gbs_table_type = {
    "table",
    GBS_ON_COLUMNS | GBS_ON_INIT | GBS_ON_LABELS | GBS_ON_JOINT_LABELS,
    .has_likelihood = true,
    .is_special = true,
    .no_chains = "a table model draws its rows exactly",
    .no_estimator = "a table model has no log Z to estimate",
    .refusal = "a table model has conditionals, and no energy; train with --model rbm",
    .restore = restore,
    .plan = plan,
    .settle = gbs_settle_table,
    .score_rows = gbs_table_scores,
    .class_log_probs = gbs_table_class_log_probs,
    .reconstruction_errors = gbs_table_reconstruction,
    .typicality = gbs_table_typicality,
    .cell_losses = gbs_table_cell_losses,
    .hidden_means = gbs_table_hidden_means,
    .draw_exactly = gbs_table_draw,
    .interactions = gbs_table_interactions,
    .filters = filters,
    .evaluate = gbs_evaluate_machine,
    .score = gbs_score_table,
    .transform = gbs_transform_rows,
    .predict = gbs_predict_labels,
    .sample = gbs_sample_table,
    .impute = gbs_impute_table,
    .denoise = gbs_denoise_table,
    .page = &page};
