/* What a run hands over: its best model, and a report. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "eval/rows/rows.h"
#include "train/side_runs.h"
#include "train/verdict.h"

enum {
    MAX_RANKED_ROWS = 4000 /* which fix a percentile to within about one point */
};

/* They are rounded to floats, because the last bits of a double may differ by processor. */
static gbs_status find_quantiles(gbs_arena *arena, const gbs_trainer *trainer, gbs_model *model)
{
    const gbs_rows rows = gbs_rows_thin(arena, &trainer->dataset.train, MAX_RANKED_ROWS);
    const gbs_row_map map = {&model->graph, rows.source, "ranking", .rows = rows.numbers,
                             rows.count};
    double *typicality = NULL;

    GBS_TRY(gbs_arena_status(arena));
    GBS_TRY(model->type->typicality(arena, map, &trainer->ctx, &typicality));
    qsort(typicality, rows.count, sizeof *typicality, gbs_compare_doubles);

    for (size_t i = 0; i < GBS_QUANTILES; i++)
        model->quantiles[i] =
            (float)typicality[gbs_min(i * rows.count / (GBS_QUANTILES - 1), rows.count - 1)];
    model->has_quantiles = true;
    return GBS_OK;
}

/* The weights that were kept get a look of their own, whatever the method, unless the run was too
 * short to be worth one. */
static gbs_status map_modes(const gbs_trainer *trainer, gbs_model *model)
{
    const gbs_learner *learner = &trainer->learner;
    gbs_modes modes = {&model->graph, learner};

    if (!gbs_has_chains(model) || trainer->config.generative_weight == 0 ||
        (!learner->ops->is_solver && !learner->pretrained &&
         !gbs_is_worth_watching(learner, trainer->update)))
        return GBS_OK;

    const gbs_status status = gbs_modes_look(&modes, trainer->update);

    gbs_arena_release(&modes.arena);
    return status;
}

static json_t *describe(const gbs_trainer *trainer)
{
    const gbs_dataset *dataset = &trainer->dataset;
    json_t *report = json_pack(
        "{s:I, s:I, s:I, s:o, s:I, s:I}", "rows", (json_int_t)dataset->data->rows, "train_rows",
        (json_int_t)dataset->train.count, "valid_rows", (json_int_t)dataset->valid.count, "hidden",
        gbs_sizes_json(&trainer->config.model.hidden), "epochs",
        (json_int_t)(trainer->update / dataset->batches), "updates",
        (json_int_t)trainer->before + (json_int_t)trainer->update);
    int failed = 0;

    if (dataset->train.windows != NULL)
        failed |= json_object_update_new(
            report, json_pack("{s:I, s:I}", "tokens", (json_int_t)dataset->windows.count,
                              "vocabulary", (json_int_t)trainer->model->vocabulary.words.count));
    if (dataset->source.missing > 0)
        failed |= json_object_set_new(report, "missing_cells",
                                      json_integer((json_int_t)dataset->source.missing));
    if (dataset->source.classes != NULL)
        failed |= json_object_set_new(report, "labelled_rows",
                                      json_integer((json_int_t)dataset->source.labelled));
    if (trainer->learner.ops->is_solver)
        failed |= json_object_set_new(report, "converged", json_boolean(trainer->converged));
    if (trainer->learner.ops->report != NULL)
        failed |= trainer->learner.ops->report(&trainer->learner, report);
    if (dataset->data->alphabet != NULL || dataset->train.weights != NULL)
        failed |= json_object_set_new(report, "effective_rows", json_real(dataset->total_weight));
    failed |= gbs_monitor_report(&trainer->monitor, trainer->update, report);
    return gbs_json_unless(failed, report);
}

static void warn_if_poor(const gbs_trainer *trainer)
{
    const gbs_monitor *monitor = &trainer->monitor;
    const gbs_check *kept = gbs_monitor_kept(monitor, trainer->update);
    const gbs_metric *metric = monitor->metric;

    if (kept != NULL && gbs_is_poor(monitor, kept))
        gbs_warn(&trainer->ctx,
                 "the model is worse than %s (a %s %s of %.3f against %.3f); try a lower "
                 "--learning-rate or another --l2, unless the data has nothing more to learn",
                 metric->baseline_name, monitor->held_out ? "held-out" : "training", metric->name,
                 kept->value, kept->baseline);
    if (trainer->learner.ops->is_solver && !trainer->converged && gbs_trainer_finished(trainer))
        gbs_warn(&trainer->ctx,
                 "the solver has not converged in %lld steps; raise --epochs, or --l2",
                 (long long)trainer->config.epochs);
}

/* It is rounded, since it is stored and its last bits may differ by processor. */
static gbs_status report_target(const gbs_trainer *trainer, json_t *training)
{
    double pearson = 0;

    if (trainer->target.learner == NULL)
        return GBS_OK;
    GBS_TRY(gbs_target_measure(&trainer->target, &pearson));
    if (!trainer->converged && gbs_trainer_finished(trainer) &&
        !(pearson >= trainer->config.target_pearson))
        gbs_warn(&trainer->ctx,
                 "the chains end at Pearson %.3f, short of --target-pearson; raise --epochs or "
                 "--chains, or lower --l2",
                 pearson);
    return gbs_add_keys(
        training, json_pack("{s:o}", "pair_pearson", gbs_json_number(round(pearson * 1e4) / 1e4)));
}

typedef struct completing {
    const gbs_trainer *trainer;
    gbs_model *model;
    gbs_report **report;
    gbs_arena arena;
} completing;

static gbs_status complete(void *context)
{
    completing *job = context;
    const gbs_trainer *trainer = job->trainer;
    gbs_model *model = job->model;
    gbs_arena *arena = &job->arena;
    const gbs_monitor *monitor = &trainer->monitor;
    const gbs_graph *graph = &model->graph;

    const gbs_check *kept = gbs_monitor_kept(monitor, trainer->update);

    gbs_trainer_recall(trainer, graph);
    GBS_TRY(map_modes(trainer, model));
    if (graph->mixture != NULL &&
        (trainer->model->graph.mixture != NULL || trainer->config.method == GBS_METHOD_EXACT) &&
        gbs_trainer_finished(trainer) && kept != NULL && kept->update > 0 &&
        kept->update < (double)trainer->learner.updates) {
        GBS_TRY(gbs_settle_shares(trainer, model));
        GBS_TRY(map_modes(trainer, model));
    }
    if (model->type->settle != NULL)
        GBS_TRY(model->type->settle(arena, model,
                                    (double)trainer->update * (double)trainer->dataset.train.count /
                                        (double)trainer->dataset.batches,
                                    &trainer->ctx));
    if (model->type->typicality != NULL && gbs_sees_cells(graph))
        GBS_TRY(find_quantiles(arena, trainer, model));

    model->recipe = gbs_json_copy(trainer->model->recipe);
    model->training = describe(trainer);
    if (model->recipe == NULL ||
        json_object_set_new(model->training, "history", gbs_monitor_history(monitor)) != 0)
        return gbs_json_failure();

    if (monitor->done > 0 &&
        json_object_set_new(model->training, "measure", json_string(monitor->metric->key)) != 0)
        return gbs_json_failure();

    GBS_TRY(report_target(trainer, model->training));
    GBS_TRY(gbs_give_verdict(trainer, model));

    /* The time is in the report alone, so that equal runs give equal files. */
    json_t *json = describe(trainer);
    json_t *pearson = json_object_get(model->training, "pair_pearson");
    const int failed =
        (pearson != NULL && json_object_set(json, "pair_pearson", pearson)) |
        json_object_set_new(json, "seconds", json_real(gbs_clock() - trainer->started)) |
        json_object_set(json, "trusted", json_object_get(model->training, "trusted")) |
        json_object_set_new(json, "verdict",
                            gbs_json_copy(json_object_get(model->training, "verdict")));
    warn_if_poor(trainer);
    return gbs_report_create(gbs_json_unless(failed, json), job->report);
}

gbs_status gbs_trainer_result(const gbs_trainer *trainer, gbs_model **model, gbs_report **report)
{
    gbs_report_clear(report);
    *model = NULL;
    GBS_TRY(gbs_trainer_check(trainer));
    GBS_TRY(gbs_model_copy(trainer->model, model));

    completing job = {trainer, *model, report};
    const gbs_status status = gbs_with_team(&trainer->ctx, complete, &job);

    gbs_arena_release(&job.arena);
    return gbs_model_unless(gbs_dataset_unless_changed(&trainer->dataset, status), model);
}
