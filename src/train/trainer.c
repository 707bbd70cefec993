/* The one training loop: a batch of rows, the objective's gradient, a step, and now and then a
 * check. */
#include "train/trainer.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/report.h"
#include "train/defaults.h"
#include "train/init.h"
#include "train/start.h"

enum {
    LONGEST_PERIOD = 64, /* updates; a look at every parameter costs about a tenth of one */
    CHECKS_TOLD = 5      /* in notices; the model keeps the whole curve */
};

/* The work between two looks at the parameters, after each of which a run can stop: some 30 ms. */
#define PERIOD_COST 3e8

/* In standardised units, no sensible parameter comes near this. */
#define LARGEST_PARAMETER 1e4F

/* Reads the data, and builds a graph for it. */
static gbs_status build_model(gbs_trainer *trainer, const gbs_table *data)
{
    gbs_options *options = &trainer->options;

    GBS_TRY(gbs_model_create(&trainer->model));
    if (options->init != NULL) {
        GBS_TRY(gbs_model_load(options->init, &trainer->init));
        GBS_TRY(gbs_schema_copy(&trainer->model->schema, &trainer->init->schema));
    }
    GBS_TRY(gbs_lesson_open(&trainer->lesson, &trainer->model->schema, data, options));
    if (trainer->init != NULL)
        return gbs_init_build(trainer->model, trainer->init, options);

    if (options->hidden == GBS_AUTO)
        options->hidden = (int64_t)gbs_default_hidden(&trainer->model->schema);
    return gbs_model_build_rbm(trainer->model, (size_t)options->hidden, options);
}

static gbs_status set_up(gbs_trainer *trainer, const gbs_table *data)
{
    gbs_options *options = &trainer->options;
    const gbs_lesson *lesson = &trainer->lesson;

    GBS_TRY(gbs_check_training_options(options));
    GBS_TRY(build_model(trainer, data));

    gbs_model *model = trainer->model;
    GBS_TRY(gbs_resolve_options(options, &model->graph, lesson));
    trainer->updates = (uint64_t)options->epochs * lesson->batches;

    /* The run's memory is counted with the model's, and all is taken before any is filled. */
    trainer->pool.bytes = model->graph.pool.bytes;
    GBS_TRY(
        gbs_objective_take(&trainer->objective, &trainer->pool, &model->graph, lesson, options));
    GBS_TRY(gbs_optimizer_take(&trainer->optimizer, &trainer->pool, &model->graph,
                               trainer->objective.gradient.most_rows, options));
    GBS_TRY(gbs_monitor_begin(&trainer->monitor, &trainer->pool, &trainer->objective,
                              trainer->updates));

    trainer->period = (uint64_t)fmax(
        1, fmin(LONGEST_PERIOD, PERIOD_COST / gbs_objective_cost(&trainer->objective)));

    GBS_TRY(gbs_start_graph(&model->graph, lesson, options));
    if (trainer->init != NULL)
        gbs_init_copy(&model->graph, &trainer->init->graph);
    if (trainer->objective.method->start != NULL)
        trainer->objective.method->start(&trainer->objective);
    gbs_optimizer_start(&trainer->optimizer, trainer->updates);

    model->recipe = gbs_options_recipe(options);
    if (model->recipe == NULL)
        return gbs_json_failure();
    return trainer->init != NULL ? gbs_init_inherit(model->recipe, trainer->init) : GBS_OK;
}

static void announce(const gbs_trainer *trainer)
{
    const gbs_options *options = &trainer->options;
    const gbs_lesson *lesson = &trainer->lesson;
    const bool has_checkpoint =
        options->checkpoint != NULL && access(options->checkpoint, F_OK) == 0;

    gbs_schema_announce(&trainer->model->schema, options);
    gbs_notice(options,
               "%zu rows to train on and %zu held out; %lld hidden units, %s, %lld epoch%s",
               lesson->train.count, lesson->valid.count, (long long)options->hidden,
               trainer->objective.method->name, (long long)options->epochs,
               gbs_plural((size_t)options->epochs));

    if (options->resume && trainer->update > 0)
        gbs_notice(options, "resuming after %llu of %llu updates",
                   (unsigned long long)trainer->update, (unsigned long long)trainer->updates);
    if (options->resume && !has_checkpoint)
        gbs_warn(options, "%s: there is no checkpoint, so the run starts from the beginning",
                 options->checkpoint);
    if (!options->resume && !options->force && has_checkpoint)
        gbs_warn(options,
                 "%s holds an earlier run, which this one replaces; --resume would continue it",
                 options->checkpoint);
    if (options->monitor == GBS_MONITOR_NONE && lesson->valid.count > 0)
        gbs_warn(options, "with --monitor none, the held-out rows are not used");
}

gbs_status gbs_trainer_create(const gbs_table *data, const gbs_options *options,
                              gbs_trainer **trainer)
{
    gbs_trainer *run = gbs_allocate(1, sizeof *run);

    *trainer = NULL;
    if (run == NULL)
        return GBS_ERROR_MEMORY;
    run->options = *gbs_options_or_defaults(options);
    run->started = gbs_clock();

    gbs_status status = set_up(run, data);
    if (status == GBS_OK && run->options.resume && access(run->options.checkpoint, F_OK) == 0)
        status = gbs_trainer_resume(run);
    if (status != GBS_OK) {
        gbs_trainer_destroy(run);
        return status;
    }
    announce(run);
    *trainer = run;
    return GBS_OK;
}

void gbs_trainer_destroy(gbs_trainer *trainer)
{
    if (trainer == NULL)
        return;
    gbs_lesson_release(&trainer->lesson);
    gbs_model_destroy(trainer->model);
    gbs_model_destroy(trainer->init);
    gbs_pool_release(&trainer->pool);
    free(trainer);
}

bool gbs_trainer_finished(const gbs_trainer *trainer)
{
    return trainer->update == trainer->updates && gbs_monitor_due(&trainer->monitor) == UINT64_MAX;
}

static uint64_t rows_in(const gbs_trainer *trainer, uint64_t updates)
{
    const gbs_lesson *lesson = &trainer->lesson;

    return updates / lesson->batches * lesson->train.count +
           gbs_share(lesson->train.count, lesson->batches, updates % lesson->batches).first;
}

gbs_status gbs_trainer_progress(const gbs_trainer *trainer)
{
    return gbs_progress(&trainer->options, "training", "rows", rows_in(trainer, trainer->update),
                        rows_in(trainer, trainer->updates));
}

static void make_update(gbs_trainer *trainer)
{
    const gbs_rows rows = gbs_lesson_batch(&trainer->lesson, trainer->update, &trainer->options);
    const gbs_moment now = {(uint64_t)trainer->options.seed, trainer->update,
                            trainer->lesson.epoch};

    gbs_objective *objective = &trainer->objective;
    const double left = trainer->options.decay == GBS_DECAY_LINEAR
                            ? 1 - (double)trainer->update / (double)trainer->updates
                            : 1;

    gbs_objective_collect(objective, &rows, now);
    gbs_optimizer_step(&trainer->optimizer, &objective->gradient, trainer->update,
                       left * objective->rate_share);
    if (objective->method->follow != NULL)
        objective->method->follow(objective, now);
    trainer->update++;
}

static gbs_status check_soundness(gbs_trainer *trainer)
{
    const gbs_graph *graph = &trainer->model->graph;

    trainer->diverged |= !gbs_cpu()->all_within(graph->parameters, graph->size, LARGEST_PARAMETER);
    if (!trainer->diverged) {
        trainer->last_good = trainer->update;
        return GBS_OK;
    }
    return GBS_FAIL(GBS_ERROR_DIVERGED,
                    "training diverged by update %llu: a parameter is past %g or not finite; try a "
                    "--learning-rate well below %g",
                    (unsigned long long)trainer->update, LARGEST_PARAMETER,
                    trainer->options.learning_rate);
}

/* A check's own progress is not shown, but it passes a wish to stop on. */
static bool relay_progress(void *user, const char *task, const char *unit, uint64_t done,
                           uint64_t total)
{
    const gbs_trainer *trainer = user;

    (void)task, (void)unit, (void)done, (void)total;
    return gbs_trainer_progress(trainer) == GBS_OK;
}

static gbs_status check_held_out(gbs_trainer *trainer)
{
    gbs_options relaying = trainer->options;
    const gbs_monitor *monitor = &trainer->monitor;

    gbs_options_set_progress(&relaying, relay_progress, trainer);
    GBS_TRY(gbs_monitor_check(&trainer->monitor, &relaying));
    if (monitor->held_out && monitor->done % gbs_pieces(monitor->checks, CHECKS_TOLD) == 0)
        gbs_notice(&trainer->options, "epoch %.0f: held-out log-likelihood %.2f",
                   (double)trainer->update / (double)trainer->lesson.batches,
                   monitor->history[monitor->done - 1].log_likelihood);
    return GBS_OK;
}

typedef struct stepping {
    gbs_trainer *trainer;
    uint64_t end;
} stepping;

static gbs_status run_updates(void *context)
{
    const stepping *job = context;
    gbs_trainer *trainer = job->trainer;

    for (;;) {
        const bool due = trainer->update >= gbs_monitor_due(&trainer->monitor);

        if (due || trainer->diverged || trainer->update == job->end ||
            trainer->update % trainer->period == 0)
            GBS_TRY(check_soundness(trainer));
        if (due)
            GBS_TRY(check_held_out(trainer));
        if (trainer->update == job->end)
            return GBS_OK;
        make_update(trainer);
    }
}

gbs_status gbs_trainer_step(gbs_trainer *trainer, uint64_t updates)
{
    stepping job = {trainer,
                    trainer->update + gbs_min(updates, trainer->updates - trainer->update)};

    return gbs_with_team(&trainer->options, run_updates, &job);
}
