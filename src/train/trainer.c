/* The one training loop: an update by the learner, and now and then a check. */
#include "train/trainer.h"

#include "base/run/ranks.h"
#include "base/text.h"
#include "device/device.h"
#include "train/side_runs.h"

enum {
    CHECKS_TOLD = 5, /* in notices; the model keeps the whole curve */

    /* A look at the parameters brings all back from a device, so there the chunks between two looks
     * last this many times as long. Ranks, which cannot go by the clock, count periods. */
    DEVICE_PATIENCE = 8
};

/* In standardised units, no sensible parameter comes near this. */
#define LARGEST_PARAMETER 1e4F

/* Cells that are taken as they are given have no such units, nor has a user's energy. */
#define LARGEST_AS_GIVEN 1e20F

/* A stage ends early when its solver has converged, or its patience has run out. */
static bool has_stopped(const gbs_trainer *trainer)
{
    return trainer->converged ||
           gbs_monitor_wait(&trainer->monitor) >= gbs_count_or(trainer->config.patience, SIZE_MAX);
}

static bool is_check_due(const gbs_trainer *trainer)
{
    const gbs_monitor *monitor = &trainer->monitor;

    if (gbs_monitor_due(monitor) == UINT64_MAX)
        return false;
    if (has_stopped(trainer))
        return monitor->done == 0 ||
               monitor->history[monitor->done - 1].update < (double)trainer->update;
    return trainer->update >= gbs_monitor_due(monitor);
}

static bool is_stage_over(const gbs_trainer *trainer)
{
    return (trainer->update == trainer->learner.updates || has_stopped(trainer)) &&
           !is_check_due(trainer);
}

bool gbs_trainer_finished(const gbs_trainer *trainer)
{
    return !trainer->broken && trainer->stage + 1 == trainer->stage_count && is_stage_over(trainer);
}

gbs_status gbs_trainer_check(const gbs_trainer *trainer)
{
    if (trainer->diverged)
        return GBS_FAIL(GBS_ERROR_DIVERGED,
                        "the run has diverged; start again with a lower --learning-rate");
    if (trainer->broken)
        return GBS_FAIL(GBS_ERROR_USAGE, "the run could not begin its next stage; start again");
    GBS_TRY(gbs_check_black_box(&trainer->model->graph));
    return trainer->ctx.device != NULL ? trainer->ctx.device->ops->wait(trainer->ctx.device)
                                       : GBS_OK;
}

static uint64_t rows_in(const gbs_trainer *trainer, uint64_t updates)
{
    const gbs_dataset *dataset = &trainer->dataset;

    return updates / dataset->batches * dataset->train.count +
           gbs_share(dataset->train.count, dataset->batches, updates % dataset->batches).first;
}

/* Tells the progress callback how far the stage has come. */
static gbs_status report_progress(const gbs_trainer *trainer)
{
    char task[GBS_NUMBER_SIZE] = "training";

    if (trainer->stage_count > 1)
        gbs_append(task, sizeof task, " %zu/%zu", trainer->stage + 1, trainer->stage_count);
    return gbs_progress(
        &trainer->ctx, task, "rows",
        rows_in(trainer, has_stopped(trainer) ? trainer->learner.updates : trainer->update),
        rows_in(trainer, trainer->learner.updates));
}

static gbs_status check_soundness(gbs_trainer *trainer)
{
    const gbs_graph *graph = &trainer->model->graph;
    const float largest = trainer->dataset.source.as_given || graph->black_box != NULL
                              ? LARGEST_AS_GIVEN
                              : LARGEST_PARAMETER;
    bool unused = false;

    GBS_TRY(gbs_check_black_box(graph));
    GBS_TRY(gbs_learner_download(&trainer->learner));

    /* An update passes over a failed sum, and this finds it. */
    GBS_TRY(gbs_follow_first(&trainer->ctx, &unused));
    trainer->diverged |= !gbs_stack_is_within(graph, largest);
    if (!trainer->diverged) {
        trainer->last_good = trainer->update;
        return GBS_OK;
    }
    return GBS_FAIL(GBS_ERROR_DIVERGED,
                    "training diverged by update %llu: a parameter is past %g or not finite; try a "
                    "--learning-rate well below %g",
                    (unsigned long long)trainer->update, largest,
                    trainer->config.optimizer.learning_rate);
}

/* A check's own progress is not shown, but it passes a wish to stop on. */
static bool relay_progress(void *user, const char *task, const char *unit, uint64_t done,
                           uint64_t total)
{
    const gbs_trainer *trainer = user;

    (void)task, (void)unit, (void)done, (void)total;
    return report_progress(trainer) == GBS_OK;
}

static gbs_status check_held_out(gbs_trainer *trainer)
{
    gbs_context relaying = trainer->ctx;
    const gbs_monitor *monitor = &trainer->monitor;

    relaying.progress = relay_progress;
    relaying.progress_user = trainer;
    gbs_graph_refresh(&trainer->model->graph); /* quantized updates leave the transpose behind */
    GBS_TRY(gbs_monitor_check(&trainer->monitor, trainer->update, &relaying));
    if (monitor->held_out && monitor->done % gbs_div_ceil(monitor->checks, CHECKS_TOLD) == 0)
        gbs_notice(&trainer->ctx, "epoch %.0f: held-out %s %.5g",
                   (double)trainer->update / (double)trainer->dataset.batches,
                   monitor->metric->name, monitor->history[monitor->done - 1].value);
    return GBS_OK;
}

static gbs_status next_stage(gbs_trainer *trainer)
{
    GBS_TRY(gbs_trainer_advance(trainer));
    gbs_announce_stage(trainer);
    return GBS_OK;
}

/* A run whose length was left to us ends once learning has, by a fall of its rate. Clusters' shares
 * hardly show in the likelihood, L1 grows through the run, and a checkpoint of 0.1.0 comes to the
 * length that it had. */
static void hasten_if_flat(gbs_trainer *trainer)
{
    const gbs_optimizer_config *optimizer = &trainer->config.optimizer;
    const bool may_end = trainer->asked.epochs == GBS_AUTO && trainer->asked.patience == GBS_AUTO &&
                         !trainer->learner.ops->is_solver && optimizer->decay == GBS_DECAY_LINEAR &&
                         optimizer->l1 == 0 && trainer->monitor.held_out &&
                         trainer->monitor.metric == &gbs_likelihood_metric &&
                         trainer->model->graph.mixture == NULL && !trainer->model->schema.is_of_0_1;

    trainer->learner.closing =
        may_end ? gbs_monitor_closing(&trainer->monitor, trainer->update) : (gbs_range){0};
}

/* An update, with all that must not be parted from it by a checkpoint. */
static gbs_status run_update(gbs_trainer *trainer)
{
    if (trainer->update == 0 && trainer->asked.optimizer.l2 == GBS_AUTO)
        GBS_TRY(gbs_choose_l2(trainer));
    if (trainer->learner.jumps != NULL && gbs_modes_are_due(&trainer->modes, trainer->update)) {
        GBS_TRY(gbs_learner_download(&trainer->learner));
        GBS_TRY(gbs_modes_watch(&trainer->modes, trainer->update));
    }
    gbs_learner_upload(&trainer->learner);

    hasten_if_flat(trainer);
    trainer->converged = !trainer->learner.ops->update(&trainer->learner, trainer->update);
    trainer->update++;
    GBS_TRY(gbs_target_look(&trainer->target, trainer->update, &trainer->converged));
    trainer->converged |= gbs_share_left(&trainer->learner, trainer->update) == 0 &&
                          trainer->learner.closing.count > 0;
    if (trainer->sequel == NULL ||
        (trainer->update < trainer->learner.updates && !trainer->converged))
        return GBS_OK;

    bool needed = false;
    GBS_TRY(check_soundness(trainer));
    GBS_TRY(trainer->sequel->is_needed(trainer, &needed));
    if (!needed)
        return GBS_OK;
    gbs_add_stage(trainer, trainer->sequel);
    return next_stage(trainer);
}

typedef struct stepping {
    gbs_trainer *trainer;
    uint64_t left;
} stepping;

static gbs_status run_updates(void *context)
{
    stepping *job = context;
    gbs_trainer *trainer = job->trainer;

    for (;;) {
        const bool due = is_check_due(trainer);

        if (due || trainer->diverged || job->left == 0 || is_stage_over(trainer) ||
            (trainer->update % trainer->period == 0 && !trainer->learner.is_uploaded))
            GBS_TRY(check_soundness(trainer));
        if (due)
            GBS_TRY(check_held_out(trainer));
        if (job->left == 0 || gbs_trainer_finished(trainer))
            return GBS_OK;

        if (is_stage_over(trainer)) {
            GBS_TRY(next_stage(trainer));
        } else if (!is_check_due(trainer)) {
            GBS_TRY(run_update(trainer));
            job->left--;
        }
    }
}

gbs_status gbs_trainer_step(gbs_trainer *trainer, uint64_t updates)
{
    if (trainer->broken)
        return gbs_trainer_check(trainer);
    return gbs_dataset_unless_changed(
        &trainer->dataset,
        gbs_with_team(&trainer->ctx, run_updates, &(stepping){trainer, updates}));
}

/* ---- A whole run ----------------------------------------------------------------------------- */

static gbs_status run_to_end(void *context)
{
    gbs_trainer *trainer = context;
    double saved_at = gbs_clock();
    const gbs_train_config *config = &trainer->config;

    /* Chunks end on whole periods, so where the CPU finds a divergence does not depend on the
     * clock. A device's weights are seen only between chunks. Ranks time theirs by one clock, the
     * first's. */
    for (size_t periods = 1; !gbs_trainer_finished(trainer);) {
        const double start = gbs_clock();

        const uint64_t left = trainer->learner.updates - trainer->update;

        GBS_TRY(gbs_trainer_step(trainer,
                                 gbs_min(gbs_max(1, left), periods * trainer->period -
                                                               trainer->update % trainer->period)));

        const double seconds =
            (gbs_clock() - start) / (trainer->ctx.device != NULL ? DEVICE_PATIENCE : 1);
        const bool is_cancelled = report_progress(trainer) != GBS_OK;
        const bool is_due = trainer->ctx.rank == 0 && config->checkpoint != NULL &&
                            gbs_clock() - saved_at >= config->checkpoint_seconds;
        double votes[] = {is_cancelled, is_due, trainer->ctx.rank == 0 ? seconds : 0};

        GBS_TRY(gbs_add_up_doubles(&trainer->ctx, votes, GBS_COUNT_OF(votes)));
        periods = left > 0 ? gbs_next_chunk_length(periods, votes[2], 1) : 1;
        trainer->all_stopped = votes[0] > 0;
        if (trainer->all_stopped)
            return is_cancelled ? GBS_CANCELLED
                                : GBS_FAIL(GBS_CANCELLED, "interrupted on another rank");
        if (votes[1] > 0) {
            GBS_TRY(gbs_trainer_save(trainer, config->checkpoint));
            saved_at = gbs_clock();
            trainer->has_saved = true;
        }
    }
    return GBS_OK;
}

gbs_status gbs_run_to_end(gbs_trainer *trainer)
{
    trainer->all_stopped = false;
    return gbs_with_team(&trainer->ctx, run_to_end, trainer);
}
