/* A run is judged by what its monitor measured, and then by a brief diagnosis on its own rows. */
#include "train/verdict.h"

#include <string.h>

#include "base/report.h"
#include "base/run/ranks.h"
#include "diagnose/checks/diagnosis.h"
#include "sample/samplers/sampler.h"
#include "train/stages/defaults.h"

/* The diagnosis gets this share of the run's work, or the least budget: a tenth of a second. */
#define BUDGET_SHARE 0.015
#define MIN_BUDGET 5e8

#define MAX_CELLS (1 << 20) /* of each sample matrix, while the trainer still holds its memory */

#define STRONG_L2 0.003
#define MIN_GAIN 0.02 /* nats over independent columns, below which nothing was learnt */

enum {
    MIN_SWEEPS = 1 << 15, /* of a first block of chains */
    FEW_VALUES = 16,
    AMPLE_UPDATES = 2000
};

typedef struct judging {
    const gbs_trainer *trainer;
    const gbs_model *model;
    json_t *trusted;
    char line[2 * GBS_MESSAGE_SIZE];
} judging;

static void add_flag(char flags[GBS_MESSAGE_SIZE], bool is_suspect, const char *flag)
{
    if (is_suspect)
        gbs_append(flags, GBS_MESSAGE_SIZE, "%s%s", flags[0] != '\0' ? ", " : "", flag);
}

/* The flags that were given, and that can keep a machine from its data. */
static void list_suspects(const gbs_trainer *trainer, char flags[GBS_MESSAGE_SIZE])
{
    const gbs_train_config *asked = &trainer->asked;
    const int method = trainer->config.method;
    const uint64_t usual = trainer->usual_updates > 0 ? trainer->usual_updates : GBS_USUAL_UPDATES;

    if (asked->target_pearson > 0) {
        add_flag(flags, true, "--target-pearson");
        return;
    }
    add_flag(flags, asked->epochs != GBS_AUTO && trainer->learner.updates < usual / 2, "--epochs");
    add_flag(flags, asked->patience != GBS_AUTO, "--patience");
    add_flag(flags, asked->optimizer.learning_rate != GBS_AUTO, "--learning-rate");
    add_flag(flags, asked->optimizer.rule == GBS_OPTIMIZER_SGD, "--optimizer");
    add_flag(flags, asked->optimizer.momentum > 0, "--momentum");
    add_flag(flags, asked->optimizer.decay == GBS_DECAY_NONE, "--decay");
    add_flag(flags, asked->optimizer.l2 > STRONG_L2, "--l2");
    add_flag(flags, asked->optimizer.l1 > 0, "--l1");
    add_flag(flags, asked->optimizer.sparsity > 0, "--sparsity");
    add_flag(flags,
             asked->method != GBS_METHOD_AUTO && method != GBS_METHOD_PCD &&
                 method != GBS_METHOD_EXACT,
             "--method");
    add_flag(flags, asked->steps != GBS_AUTO && asked->steps < GBS_USUAL_STEPS, "--steps");
    add_flag(flags, asked->chains != GBS_AUTO && asked->chains < GBS_USUAL_CHAINS, "--chains");
    add_flag(flags,
             trainer->model->graph.hidden != 0 && trainer->init == NULL &&
                 asked->model.hidden.of[0] < GBS_USUAL_HIDDEN && !trainer->model->graph.lateral,
             "--hidden");
}

static void distrust(judging *job, const char *finding, const char *otherwise)
{
    char flags[GBS_MESSAGE_SIZE] = "";

    if (gbs_draws_rows(job->model))
        list_suspects(job->trainer, flags);
    job->trusted = json_false();
    gbs_format(job->line, sizeof job->line, "The model cannot be trusted: %s. %s%s.", finding,
               flags[0] != '\0' ? "Train it again without " : otherwise, flags);
}

static bool has_few_values(const gbs_sample_matrix *data, size_t column)
{
    float seen[FEW_VALUES];
    size_t count = 0;

    for (size_t row = 0; row < data->rows; row++) {
        const float cell = gbs_sample_matrix_row(data, row)[column];
        size_t at = 0;

        while (at < count && seen[at] != cell)
            at++;
        if (at == FEW_VALUES && !isnan(cell))
            return false;
        if (at == count && !isnan(cell))
            seen[count++] = cell;
    }
    return count > 1;
}

/* A bell is a poor shape for a column of few values. */
static void list_coarse_columns(const gbs_sample_matrix *data, char flags[GBS_MESSAGE_SIZE])
{
    char number[GBS_NUMBER_SIZE];

    for (size_t i = 0; i < data->schema->count; i++) {
        const gbs_kind *kind = data->schema->columns[i].kind;
        const char *title = gbs_schema_title(data->schema, i, number);

        if (kind != NULL && gbs_is_continuous(kind) && !data->schema->columns[i].is_ordinal &&
            has_few_values(data, i) && strlen(flags) + strlen(title) < GBS_MESSAGE_SIZE / 2)
            gbs_append(flags, GBS_MESSAGE_SIZE,
                       strchr(title, ' ') ? " --column '%s=categorical'"
                                          : " --column %s=categorical",
                       title);
    }
}

static const char *more_room(const judging *job, const gbs_sample_matrix *data,
                             char advice[GBS_MESSAGE_SIZE])
{
    const gbs_train_config *config = &job->trainer->config;
    char flags[GBS_MESSAGE_SIZE] = "";

    list_coarse_columns(data, flags);
    if (job->trainer->finetunes)
        return "Up-down makes no jumps between clusters; if the model that it started from can be "
               "trusted, use that";
    if (job->model->graph.hidden == 0)
        return "Pairs alone do not describe these rows; train it again with --model rbm and no "
               "--hidden";
    if (config->generative_weight >= 0 && config->generative_weight < 1)
        return "That concerns its samples and not its labels; train it again with "
               "--generative-weight 1 --method pcd";
    if (flags[0] != '\0')
        return gbs_format(advice, GBS_MESSAGE_SIZE, "Train it again with%s", flags);
    if (job->trainer->usual_updates > 0 &&
        job->trainer->learner.updates > 3 * job->trainer->usual_updates)
        return "A longer run will not mend that; gibbsite diagnose shows how far off each column "
               "is";
    return gbs_format(advice, GBS_MESSAGE_SIZE, "Train it again with --epochs %lld",
                      4 * (long long)config->epochs);
}

static void read_diagnosis(judging *job, const gbs_diagnosis *diagnosis)
{
    const json_t *fits = json_object_get(diagnosis->findings, "fits");
    char advice[GBS_MESSAGE_SIZE];
    const gbs_monitor *monitor = &job->trainer->monitor;
    const gbs_check *kept = gbs_monitor_kept(monitor, job->trainer->update);

    if (json_is_true(fits) && monitor->metric->measure == gbs_measure_likelihood &&
        kept->value < kept->baseline + MIN_GAIN) {
        gbs_format(job->line, sizeof job->line,
                   "The model is no better than one of independent columns, though a brief check "
                   "finds nothing that it has missed. Run gibbsite diagnose on it and the data.");
    } else if (json_is_true(fits)) {
        job->trusted = json_true();
        gbs_format(
            job->line, sizeof job->line,
            "The model can be trusted: %zu fresh samples match the data, and do not copy it.",
            diagnosis->samples.rows);
        if (!isnan(diagnosis->auc))
            gbs_append(job->line, sizeof job->line,
                       " Boosted trees that try to tell the two apart reach an AUC of %.2f, where "
                       "0.5 is chance.",
                       diagnosis->auc);
    } else if (json_is_false(fits) &&
               (!diagnosis->copying || diagnosis->data.rows >= GBS_TELLING_ROWS)) {
        distrust(job, diagnosis->fault,
                 diagnosis->copying
                     ? gbs_format(advice, sizeof advice, "Train it again with --l2 %.2g",
                                  fmax(0.01, 10 * job->trainer->config.optimizer.l2))
                     : more_room(job, &diagnosis->data, advice));
        if (job->trainer->learner.ops->is_solver)
            gbs_append(job->line, sizeof job->line,
                       " That is only for samples: couplings, contacts and mutations do not rest "
                       "on them.");
    } else if (diagnosis->mixed) {
        gbs_format(job->line, sizeof job->line,
                   "The model is not checked: %zu rows are too few to show a fault.",
                   diagnosis->data.rows);
    }
}

static gbs_status diagnose(judging *job)
{
    const gbs_trainer *trainer = job->trainer;
    const double work =
        (double)(trainer->update * gbs_rank_count(&trainer->ctx)) * trainer->learner.cost;
    const gbs_context ctx = gbs_quiet(gbs_alone(trainer->ctx));
    const gbs_job_config automatic = {gbs_automatic_sampler()};
    gbs_diagnosis diagnosis;

    gbs_format(job->line, sizeof job->line,
               "The model is not checked: its chains need longer to mix than training can spare. "
               "Run gibbsite diagnose on it and the data.");

    gbs_status status =
        gbs_diagnosis_open(&diagnosis, &(gbs_job){&ctx, &trainer->reading, &automatic, job->model});
    const gbs_rows rows =
        gbs_rows_draw(&diagnosis.arena, &trainer->dataset.train, GBS_DIAGNOSED_ROWS);

    diagnosis.budget = fmax(MIN_BUDGET, BUDGET_SHARE * work);
    diagnosis.max_cells = MAX_CELLS;
    if (status == GBS_OK &&
        (!gbs_has_chains(job->model) ||
         diagnosis.budget >= MIN_SWEEPS * gbs_graph_sweep_cost(&job->model->graph))) {
        status = gbs_diagnosis_choose(&diagnosis, rows.source, rows.numbers, rows.count);
        if (status == GBS_OK)
            status = gbs_diagnosis_run(&diagnosis);
        if (status == GBS_OK)
            read_diagnosis(job, &diagnosis);
    }
    gbs_diagnosis_release(&diagnosis);
    return status;
}

static gbs_status judge(judging *job)
{
    const gbs_trainer *trainer = job->trainer;
    const gbs_monitor *monitor = &trainer->monitor;
    const gbs_check *kept = gbs_monitor_kept(monitor, trainer->update);
    const gbs_metric *metric = monitor->metric;
    const char *unmeasured = trainer->config.monitor == GBS_MONITOR_NONE
                                 ? "nothing was measured under --monitor none"
                                 : "nothing was held out to measure it on";
    char finding[GBS_MESSAGE_SIZE];

    if (!gbs_trainer_finished(trainer) || kept == NULL) {
        gbs_format(job->line, sizeof job->line, "The model is not checked: %s.",
                   kept == NULL && gbs_trainer_finished(trainer) ? unmeasured
                                                                 : "its run has not ended");
    } else if (job->model->type->find_fault != NULL) {
        finding[0] = '\0';
        GBS_TRY(job->model->type->find_fault(trainer, job->model, finding));
        job->trusted = json_boolean(finding[0] == '\0');
        gbs_format(job->line, sizeof job->line, "The model %s%s.",
                   finding[0] == '\0'
                       ? "can be trusted: on fresh samples, its likelihood has no slope"
                       : "cannot be trusted: ",
                   finding);
    } else if (gbs_is_poor(monitor, kept)) {
        gbs_format(finding, sizeof finding, "it is worse than %s", metric->baseline_name);
        distrust(
            job, finding,
            "Unless the data has nothing to learn, train it again with a lower --learning-rate");
    } else if (trainer->learner.ops->is_solver && !trainer->converged) {
        job->trusted = json_false();
        gbs_format(job->line, sizeof job->line,
                   "The model cannot be trusted: its solver has not converged. Train it again with "
                   "--epochs %lld.",
                   (long long)gbs_max(AMPLE_UPDATES, 10 * (size_t)trainer->config.epochs));
    } else if (gbs_draws_rows(job->model) && gbs_is_generative(job->model)) {
        return diagnose(job);
    } else if (monitor->held_out && !isnan(kept->baseline)) {
        job->trusted = json_true();
        gbs_format(job->line, sizeof job->line,
                   "The model can be trusted as far as its held-out %s goes: %.4g, against %.4g "
                   "for %s.",
                   metric->name, kept->value, kept->baseline, metric->baseline_name);
    } else {
        gbs_format(job->line, sizeof job->line,
                   "The model is not checked: %s. Run gibbsite eval on it and other rows.",
                   monitor->held_out ? "its measure has no baseline" : "no rows were held out");
    }
    return GBS_OK;
}

gbs_status gbs_give_verdict(const gbs_trainer *trainer, gbs_model *model)
{
    judging job = {trainer, model, json_null()};

    GBS_TRY(judge(&job));
    gbs_blank_controls(job.line);
    return gbs_add_keys(model->training,
                        json_pack("{s:o, s:s}", "trusted", job.trusted, "verdict", job.line));
}
