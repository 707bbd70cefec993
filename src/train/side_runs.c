/* Each rank makes these runs alone, and so all come to the same end. */
#include "train/side_runs.h"

#include <math.h>

#include "base/report.h"
#include "base/run/ranks.h"
#include "train/stages/defaults.h"

enum {
    PILOT_UPDATES = 600,
    PILOT_SWEEPS = 2,
    MIN_UPDATES = 3 * PILOT_UPDATES, /* of a stage that has pilots */
    MIN_ROWS = 12,                   /* fewer can choose nothing, and are learnt as they stand */
    FOLDS = 5,
    JUDGED_ROWS = 200, /* folds are tried until they have held out this many */
    MAX_JUDGED_ROWS = 500,
    MAX_MOVES = 5,
    SETTLING_UPDATES = 1000
};

#define SETTLING_RATE_SHARE 0.05
#define PILOT_HASTE 4.0 /* times the stage's rate */
#define L2_STRIDE 4.0

/* A penalty below this share of a slot's mean variance takes little from any feature. Under the
 * exact gradient, pilots cost too little to ask. */
#define HARMLESS_SHARE 0.02
#define MAX_UNTRIED_L2 0.01
#define FEWEST_ROWS_L2 0.0003

/* Pilots are noisy, so a move must gain this many nats, and this share of what the model gains over
 * independent columns. They are too short to overfit as the stage will, so it must also make up for
 * a share of what it adds to the lead of the rows that were learnt. Both shares fall with the
 * length of the stage. */
#define MIN_GAIN 0.01
#define MIN_GAIN_SHARE 0.045
#define OVERFIT_SHARE 0.5

/* In the units of gbs_graph_sweep_cost(): for the folds of one penalty, and for each log Z. */
#define FOLDS_BUDGET 2e9
#define JUDGING_BUDGET 5e7
#define PILOTS_BUDGET (GBS_RUN_BUDGET / 8) /* for each one */

/* A run on some of the stage's training rows, with no monitor. The caller sets its config. */
static gbs_trainer run_beside(const gbs_trainer *trainer, gbs_model *model, gbs_rows rows)
{
    gbs_trainer run = {gbs_quiet(gbs_alone(trainer->ctx)), .asked = trainer->config, .model = model,
                       .dataset = trainer->dataset, .stage_count = 1};

    run.asked.patience = GBS_AUTO;
    run.asked.target_pearson = 0;
    run.config = run.asked;
    run.dataset.arena = (gbs_arena){0};
    run.dataset.blocks = NULL;
    run.dataset.train = rows;
    return run;
}

static gbs_status make_updates(gbs_trainer *run, const gbs_learner_ops *ops, size_t updates,
                               bool pretrained)
{
    GBS_TRY(gbs_dataset_make_batches(&run->dataset, &run->config));
    run->config.epochs = (int64_t)gbs_div_ceil(updates, run->dataset.batches);
    GBS_TRY(gbs_trainer_alloc_buffers(run, (gbs_stage_setup){ops}));
    run->learner.updates = updates;
    run->learner.pretrained = pretrained;
    GBS_TRY(gbs_modes_resume(&run->modes));
    ops->start(&run->learner);

    while (run->update < updates) {
        GBS_TRY(gbs_trainer_step(run, run->period));
        GBS_TRY(gbs_progress(&run->ctx, pretrained ? "settling" : "trying a penalty", "updates",
                             run->update, updates));
    }
    gbs_trainer_recall(run, &run->model->graph);
    gbs_graph_refresh(&run->model->graph);
    return GBS_OK;
}

static void release(gbs_trainer *run)
{
    gbs_trainer_release_buffers(run);
    gbs_arena_release(&run->dataset.arena);
}

gbs_status gbs_settle_shares(const gbs_trainer *trainer, gbs_model *model)
{
    gbs_trainer run = run_beside(trainer, model, trainer->dataset.train);

    run.config.optimizer.learning_rate *= SETTLING_RATE_SHARE;
    run.config.optimizer.decay = GBS_DECAY_LINEAR;

    const gbs_status status = make_updates(&run, trainer->learner.ops, SETTLING_UPDATES, true);

    release(&run);
    return status;
}

/* ---- Pilots ---------------------------------------------------------------------------------- */

/* Rows to learn from, and others to be judged by. */
typedef struct fold {
    gbs_rows train, valid;
} fold;

typedef struct piloting {
    const gbs_trainer *trainer;
    fold folds[FOLDS];
    size_t fold_count;
    gbs_arena arena;
} piloting;

static fold cut_fold(gbs_arena *arena, const gbs_rows *shuffled, size_t number)
{
    const gbs_range part = gbs_share(shuffled->count, FOLDS, number);
    fold cut = {gbs_rows_thin(arena, shuffled, shuffled->count)};

    for (size_t i = 0; i < shuffled->count && !arena->failed; i++)
        cut.train.numbers[i] = shuffled->numbers[(part.first + part.count + i) % shuffled->count];
    cut.train.count -= part.count;
    cut.valid = *shuffled;
    cut.valid.numbers += part.first;
    cut.valid.count = part.count;
    return cut;
}

static gbs_status cut_folds(piloting *job)
{
    const gbs_dataset *dataset = &job->trainer->dataset;
    const gbs_rows rows = gbs_rows_thin(&job->arena, &dataset->train, dataset->train.count);

    GBS_TRY(gbs_arena_status(&job->arena));
    if (dataset->valid.count >= JUDGED_ROWS / 2 &&
        job->trainer->config.monitor != GBS_MONITOR_NONE) {
        job->folds[job->fold_count++] = (fold){rows, dataset->valid};
        return GBS_OK;
    }

    gbs_shuffle(rows.numbers, rows.count,
                &(gbs_rng_key){(uint64_t)job->trainer->ctx.seed, GBS_FOR_HOLDING_OUT});
    const double affordable = FOLDS_BUDGET / (PILOT_UPDATES * job->trainer->learner.cost);
    const size_t wanted = gbs_min(FOLDS, gbs_div_ceil((size_t)JUDGED_ROWS * FOLDS, rows.count));

    for (; job->fold_count < (size_t)fmax(1, fmin((double)wanted, affordable)); job->fold_count++)
        job->folds[job->fold_count] = cut_fold(&job->arena, &rows, job->fold_count);
    return gbs_arena_status(&job->arena);
}

/* In nats a row over independent columns: on the held-out rows, and on those that were learnt. */
typedef struct outcome {
    double valid, train;
} outcome;

/* A pilot's haste leaves wells that the stage will not. */
static gbs_status measure(gbs_trainer *run, gbs_rows rows, double *gain)
{
    gbs_eval_set eval_set = {run->model, gbs_rows_thin(&run->arena, &rows, MAX_JUDGED_ROWS),
                             .spares_wells = true};
    gbs_check check = {0};

    GBS_TRY(gbs_arena_status(&run->arena));
    gbs_likelihood_metric.plan(&eval_set, JUDGING_BUDGET);
    GBS_TRY(gbs_likelihood_metric.measure(&run->arena, &eval_set, &run->ctx, &check));
    *gain += check.value - check.baseline;
    return GBS_OK;
}

static gbs_status fly(gbs_trainer *run, const gbs_learner_ops *ops, const fold *rows,
                      outcome *found)
{
    GBS_TRY(make_updates(run, ops, PILOT_UPDATES, false));
    GBS_TRY(measure(run, rows->valid, &found->valid));
    return measure(run, rows->train, &found->train);
}

/* The mean outcome of the folds under one penalty. */
static gbs_status try_l2(const piloting *job, double l2, outcome *found)
{
    const gbs_trainer *trainer = job->trainer;

    *found = (outcome){0};
    for (const fold *rows = job->folds; rows < job->folds + job->fold_count; rows++) {
        gbs_model *model = NULL;

        GBS_TRY(gbs_model_copy(trainer->model, &model));

        gbs_trainer run = run_beside(trainer, model, rows->train);

        run.config.optimizer.l2 = l2;
        run.config.optimizer.learning_rate *= PILOT_HASTE;
        run.config.steps = (int64_t)gbs_min((size_t)run.config.steps, PILOT_SWEEPS);

        const gbs_status status = fly(&run, trainer->learner.ops, rows, found);

        release(&run);
        gbs_model_destroy(model);
        if (status == GBS_ERROR_DIVERGED)
            found->valid = NAN;
        else
            GBS_TRY(status);
    }
    found->valid /= (double)job->fold_count;
    found->train /= (double)job->fold_count;
    return GBS_OK;
}

static bool is_better(const piloting *job, outcome next, outcome best)
{
    const double length = fmin(1, (double)job->trainer->learner.updates / GBS_USUAL_UPDATES);
    const double overfit = (next.train - next.valid) - (best.train - best.valid);

    return next.valid - best.valid > fmax(MIN_GAIN, length * MIN_GAIN_SHARE * next.valid) +
                                         length * OVERFIT_SHARE * fmax(0, overfit);
}

/* Moves down while that gains, or up if down loses. */
static gbs_status search(piloting *job, double *l2)
{
    const double start = *l2;
    const double strides[] = {1 / L2_STRIDE, L2_STRIDE};
    size_t ways = GBS_COUNT_OF(strides);
    outcome best;

    GBS_TRY(cut_folds(job));
    GBS_TRY(try_l2(job, start, &best));
    for (size_t direction = 0; direction < ways; direction++) {
        double next = start;

        for (size_t move = 0; move < MAX_MOVES; move++) {
            outcome found;

            next *= strides[direction];
            GBS_TRY(try_l2(job, next, &found));

            if (direction == 0 && found.valid > best.valid)
                ways = 1;

            /* While the penalty erases every weight, a smaller one may gain nothing yet. */
            if (is_better(job, found, best)) {
                best = found;
                *l2 = next;
            } else if (direction > 0 || best.valid > MIN_GAIN ||
                       !(found.train - best.train < MIN_GAIN)) {
                break;
            }
        }
    }
    return GBS_OK;
}

/* Of the visible slots, with a number counted as an even bit. */
static double mean_variance(const gbs_graph *graph)
{
    double sum = 0;

    for (size_t group = 0; gbs_next_in(graph->visible, &group); group++) {
        const gbs_units base = gbs_graph_units(graph, group, graph->base);

        for (size_t unit = 0; unit < base.count; unit++)
            for (size_t level = 0; level < gbs_unit_slots(&base, unit); level++)
                sum += fmin(0.25, gbs_slot_moments(&base, unit, level).variance);
    }
    return sum / (double)gbs_graph_slots(graph, graph->visible);
}

gbs_status gbs_choose_l2(gbs_trainer *trainer)
{
    const gbs_graph *graph = &trainer->model->graph;
    piloting job = {trainer};
    double l2 = trainer->config.optimizer.l2;

    if (!gbs_has_chains(trainer->model) || graph->hidden == 0 ||
        (trainer->config.method != GBS_METHOD_EXACT && l2 <= HARMLESS_SHARE * mean_variance(graph)))
        return GBS_OK;

    const double pilots_cost =
        PILOT_UPDATES * gbs_update_cost(graph, (double)trainer->config.chains * (PILOT_SWEEPS + 2));
    const bool has_pilots =
        trainer->monitor.metric == &gbs_likelihood_metric && gbs_graph_latent(graph) == 0 &&
        !trainer->learner.pretrained && trainer->learner.updates >= MIN_UPDATES &&
        pilots_cost <= PILOTS_BUDGET && trainer->dataset.train.count >= MIN_ROWS;
    const gbs_status status = has_pilots ? search(&job, &l2) : GBS_OK;

    gbs_arena_release(&job.arena);
    GBS_TRY(status);
    trainer->config.optimizer.l2 =
        has_pilots
            ? l2
            : fmin(l2, trainer->dataset.train.count < MIN_ROWS ? FEWEST_ROWS_L2 : MAX_UNTRIED_L2);
    if (trainer->model->recipe != NULL &&
        json_object_set_new(trainer->model->recipe, "l2",
                            json_real(trainer->config.optimizer.l2)) != 0)
        return gbs_json_failure();
    return GBS_OK;
}
