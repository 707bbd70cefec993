/* Makes a trainer, and each of its stages. */
#include <math.h>
#include <stdlib.h>

#include "base/report.h"
#include "base/run/ranks.h"
#include "base/text.h"
#include "device/gpu/gpu.h"
#include "sample/samplers/sampler.h"
#include "train/trainer.h"

enum {
    LONGEST_PERIOD = 64,         /* updates; a look at every parameter costs about a tenth of one */
    LONGEST_SPARSE_PERIOD = 1024 /* where an update touches few of them */
};

/* The work between two looks at the parameters, after each of which a run can stop: some 30 ms. */
#define PERIOD_COST 3e8

gbs_status gbs_trainer_pretrained(gbs_trainer *trainer, const gbs_model **pretrained)
{
    GBS_TRY(gbs_model_create(trainer->model->type, &trainer->earlier));
    trainer->earlier->graph = trainer->model->graph;
    trainer->model->graph = (gbs_graph){0};
    *pretrained = trainer->init != NULL ? trainer->init : trainer->earlier;
    return GBS_OK;
}

static void drop_earlier(gbs_trainer *trainer)
{
    gbs_model_destroy(trainer->earlier);
    trainer->earlier = NULL;
}

/* All is taken before any is filled. */
gbs_status gbs_trainer_alloc_buffers(gbs_trainer *trainer, gbs_stage_setup setup)
{
    const gbs_learner_ops *ops = setup.learner;
    const size_t ranks = gbs_rank_count(&trainer->ctx);
    gbs_dataset *dataset = &trainer->dataset;
    gbs_learner *learner = &trainer->learner;

    if (ops->is_solver)
        dataset->batches = 1;
    if (ranks > 1 && ops->rank_refusal != NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "%s", ops->rank_refusal);
    if (dataset->train.count / dataset->batches < ranks)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "a batch of %zu rows cannot be shared among %zu ranks; raise --batch-size, "
                        "or start fewer",
                        dataset->train.count / dataset->batches, ranks);

    *learner = (gbs_learner){ops,
                             &trainer->ctx,
                             &trainer->config,
                             &trainer->model->graph,
                             dataset,
                             (uint64_t)trainer->config.epochs * dataset->batches,
                             .own = trainer->model->own};
    GBS_TRY(ops->create(learner, &trainer->arena));
    GBS_TRY(gbs_check_learner_device(learner));
    GBS_TRY(gbs_target_begin(&trainer->target, &trainer->arena, learner));

    trainer->sequel = setup.sequel;
    trainer->converged = false;
    trainer->modes = (gbs_modes){&trainer->model->graph, learner};
    if (ops->jumps && trainer->config.jumps == GBS_JUMPS_ON &&
        gbs_is_worth_watching(learner, learner->updates))
        learner->jumps = &trainer->modes.jumps;
    trainer->period =
        (uint64_t)fmax(1, fmin(ops->steps_few ? LONGEST_SPARSE_PERIOD : LONGEST_PERIOD,
                               PERIOD_COST / learner->cost));
    return gbs_monitor_begin(&trainer->monitor, &trainer->arena, setup.metric, trainer->model,
                             learner);
}

void gbs_trainer_release_buffers(gbs_trainer *trainer)
{
    gbs_arena_release(&trainer->modes.arena);
    gbs_arena_release(&trainer->arena);
}

/* Builds every stage and takes its scratch space, but fills none, so that what a late stage would
 * refuse is refused before the first has trained. The choice of a method costs a pass over the
 * data, and never falls on one that refuses, so it is left out. */
static gbs_status rehearse(gbs_trainer *trainer)
{
    const gbs_context ctx = trainer->ctx;

    trainer->ctx = gbs_quiet(ctx);
    for (; trainer->stage < trainer->stage_count; trainer->stage++) {
        gbs_stage_setup setup = {0};

        trainer->config = trainer->asked;
        if (trainer->config.method == GBS_METHOD_AUTO)
            trainer->config.method = GBS_METHOD_PCD;
        GBS_TRY(trainer->stages[trainer->stage]->build(trainer, &setup));
        GBS_TRY(gbs_trainer_alloc_buffers(trainer, setup));
        gbs_arena_release(&trainer->arena);
        drop_earlier(trainer);
    }
    gbs_stack_release(&trainer->model->graph);
    trainer->model->type = trainer->type;
    trainer->ctx = ctx;
    trainer->stage = 0;
    return GBS_OK;
}

void gbs_trainer_recall(const gbs_trainer *trainer, const gbs_graph *graph)
{
    gbs_monitor_recall(&trainer->monitor, graph);
    if (trainer->learner.quantizes && trainer->update > 0)
        gbs_graph_quantize(graph, &trainer->model->graph);
}

static gbs_status begin_stage(gbs_trainer *trainer)
{
    const gbs_stage *stage = trainer->stages[trainer->stage];
    gbs_graph *graph = &trainer->model->graph;
    gbs_stage_setup setup = {0};
    gbs_arena scratch = {0};

    trainer->config = trainer->asked;
    GBS_TRY(stage->build(trainer, &setup));
    graph->random_scan = trainer->config.scan == GBS_SCAN_RANDOM;
    GBS_TRY(gbs_trainer_alloc_buffers(trainer, setup));

    const gbs_status status = stage->start(trainer, &scratch);
    gbs_arena_release(&scratch);
    GBS_TRY(status);

    trainer->learner.pretrained = stage->inherit != NULL;
    if (stage->inherit != NULL)
        stage->inherit(graph, trainer->init != NULL ? trainer->init : trainer->earlier);
    drop_earlier(trainer);

    trainer->learner.ops->start(&trainer->learner);
    return trainer->record(trainer);
}

gbs_status gbs_trainer_advance(gbs_trainer *trainer)
{
    gbs_trainer_recall(trainer, &trainer->model->graph);
    gbs_trainer_release_buffers(trainer);
    trainer->model->graph.mixture = NULL; /* only the last graph runs free */
    trainer->monitor = (gbs_monitor){0};
    trainer->before += trainer->update;
    trainer->update = 0;
    trainer->last_good = 0;
    trainer->stage++;

    const gbs_status status = begin_stage(trainer);

    trainer->broken = status != GBS_OK;
    return status;
}

static const char *sizes_text(const gbs_trainer *trainer, char text[GBS_PLACE_SIZE])
{
    const gbs_sizes *sizes = &trainer->config.model.hidden;

    if (trainer->stage_count > 1 && sizes->count > 1 && trainer->stage < sizes->count)
        return gbs_format(text, GBS_PLACE_SIZE, "layer %zu of %zu with %zu", trainer->stage + 1,
                          sizes->count, sizes->of[trainer->stage]);
    text[0] = '\0';
    for (size_t i = 0; i < sizes->count; i++)
        gbs_append(text, GBS_PLACE_SIZE, "%s%zu", i > 0 ? "," : "", sizes->of[i]);
    return text;
}

void gbs_announce_stage(const gbs_trainer *trainer)
{
    const gbs_train_config *config = &trainer->config;
    const gbs_dataset *dataset = &trainer->dataset;
    const gbs_learner_ops *ops = trainer->learner.ops;
    char sizes[GBS_PLACE_SIZE];

    gbs_notice(
        &trainer->ctx, "%zu %s to train on and %zu held out; %s hidden units, %s, %s%lld epoch%s",
        dataset->train.count, dataset->noun != NULL ? dataset->noun : "rows", dataset->valid.count,
        sizes_text(trainer, sizes), ops->name, ops->is_solver ? "at most " : "",
        (long long)config->epochs, gbs_plural((size_t)config->epochs));
}

void gbs_announce_run(const gbs_trainer *trainer)
{
    const gbs_train_config *config = &trainer->asked;
    const bool has_checkpoint = gbs_has_checkpoint(config);

    gbs_announce_stage(trainer);
    gbs_announce_device(&trainer->ctx);
    if (config->resume && trainer->update > 0)
        gbs_notice(&trainer->ctx, "resuming after %llu of %llu updates",
                   (unsigned long long)trainer->update,
                   (unsigned long long)trainer->learner.updates);
    if (config->resume && !has_checkpoint)
        gbs_warn(&trainer->ctx, "%s: there is no checkpoint, so the run starts from the beginning",
                 config->checkpoint);
    if (!config->resume && !trainer->ctx.force && has_checkpoint)
        gbs_warn(&trainer->ctx,
                 "%s holds an earlier run, which this one replaces; --resume would continue it",
                 config->checkpoint);
    if (config->monitor == GBS_MONITOR_NONE && trainer->dataset.valid.count > 0)
        gbs_warn(&trainer->ctx, "with --monitor none, the held-out rows are not used");
    if (config->patience != GBS_AUTO && config->monitor == GBS_MONITOR_NONE)
        gbs_warn(&trainer->ctx, "--patience has no effect under --monitor none");
    else if (config->patience != GBS_AUTO && trainer->dataset.valid.count == 0)
        gbs_warn(&trainer->ctx,
                 "--patience has no effect, as no rows are held out; add --valid FILE or "
                 "--valid-fraction 0.1");
    else if (config->patience != GBS_AUTO &&
             (size_t)config->patience + 1 >= trainer->monitor.checks)
        gbs_warn(&trainer->ctx,
                 "--patience has no effect: a run of %lld epochs has only %zu checks; "
                 "lower it, or raise --epochs",
                 (long long)trainer->config.epochs, trainer->monitor.checks);
}

/* Each rank compares its checksum with the mean of all, which is exact in a double. */
static gbs_status check_same_data(const gbs_trainer *trainer)
{
    const size_t ranks = gbs_rank_count(&trainer->ctx);
    const double own = ranks > 1 ? gbs_dataset_fingerprint(&trainer->dataset) : 0;
    double sum = own;

    GBS_TRY(gbs_add_up_doubles(&trainer->ctx, &sum, 1));
    if (sum == own * (double)ranks)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: the ranks have read different data; give every node the same files",
                    trainer->dataset.data->origin);
}

gbs_status gbs_trainer_set_up(gbs_trainer *trainer, const gbs_table *data)
{
    GBS_TRY(gbs_model_create(trainer->type, &trainer->model));
    GBS_TRY((trainer->finetunes ? trainer->type->plan_tuning : trainer->type->plan)(trainer, data));
    GBS_TRY(check_same_data(trainer));
    if (trainer->stage_count > 1)
        GBS_TRY(rehearse(trainer));
    GBS_TRY(begin_stage(trainer));

    /* A rank that cannot see the first's checkpoint must fail, and not start from the beginning. */
    bool resumes = trainer->asked.resume && gbs_has_checkpoint(&trainer->asked);
    GBS_TRY(gbs_follow_first(&trainer->ctx, &resumes));
    return resumes ? gbs_trainer_resume(trainer) : GBS_OK;
}

void gbs_trainer_destroy(gbs_trainer *trainer)
{
    if (trainer == NULL)
        return;
    gbs_dataset_release(&trainer->dataset);
    gbs_table_destroy(trainer->labels);
    drop_earlier(trainer);
    gbs_model_destroy(trainer->model);
    gbs_model_destroy(trainer->init);
    gbs_trainer_release_buffers(trainer);
    gbs_close_device(trainer->ctx.device);
    free(trainer);
}
