/* The one stage of a model of ratings: its data, its defaults and its checks. */
#include "models/ratings/ratings.h"
#include "models/shared/plan.h"
#include "train/stages/start.h"

/* Each number was chosen on validation rows. */
enum {
    USUAL_HIDDEN = 64,
    USUAL_UPDATES = 3000,
    MIN_EPOCHS = 10,
    MIN_TO_HOLD_OUT = 2000, /* ratings */
    MAX_HELD_OUT = 20000,
    MIN_MONITORED = 2000 /* users */
};

#define RATE 0.005
#define L2_PRIOR 12.0
#define FIRST_WEIGHT 0.02F
#define HELD_OUT_SHARE 0.05

/* ---- The data -------------------------------------------------------------------------------- */

/* Ratings are held out, and not users. Each user keeps at least one. */
static gbs_status hold_out(gbs_dataset *dataset, const gbs_context *ctx, double share)
{
    const gbs_entries all = dataset->entries;
    const gbs_rng_key rng = {(uint64_t)ctx->seed, GBS_FOR_HOLDING_OUT};
    size_t held = 0;

    for (size_t at = 0; at < gbs_entry_count(&all); at++)
        held += gbs_row_uniform(rng, at, 0) < share;
    dataset->entries = gbs_entries_alloc(&dataset->arena, all.rows, gbs_entry_count(&all));
    dataset->valid_entries = gbs_entries_alloc(&dataset->arena, all.rows, held);
    GBS_TRY(gbs_arena_status(&dataset->arena));

    for (size_t user = 0; user < all.rows; user++) {
        gbs_begin_row(&dataset->entries, user);
        gbs_begin_row(&dataset->valid_entries, user);
        for (size_t at = all.starts[user]; at < all.starts[user + 1]; at++) {
            const bool is_needed =
                at + 1 == all.starts[user + 1] && gbs_row_length(&dataset->entries, user) == 0;

            gbs_add_entry(!is_needed && gbs_row_uniform(rng, at, 0) < share
                              ? &dataset->valid_entries
                              : &dataset->entries,
                          user, all.columns[at], all.values[at]);
        }
    }
    return GBS_OK;
}

static bool has_rated(const gbs_entries *ratings, size_t user, size_t item)
{
    bool has = false;

    for (size_t at = ratings->starts[user]; at < ratings->starts[user + 1]; at++)
        has |= ratings->columns[at] == item;
    return has;
}

/* Only new pairs of the training data's users and items can be monitored. */
static gbs_status take_valid(gbs_trainer *trainer, const gbs_rating_log *log, gbs_rating_log *valid)
{
    gbs_dataset *dataset = &trainer->dataset;
    const gbs_table *table = NULL;
    gbs_entries given;

    GBS_TRY(gbs_dataset_read_valid(dataset, NULL, &trainer->ctx, &trainer->reading, &trainer->asked,
                                   &table));
    GBS_TRY(gbs_read_log(valid, table, &log->item_names));
    GBS_TRY(gbs_group_ratings(&valid->arena, valid, log->rating_column != GBS_NOWHERE,
                              &trainer->ctx, &given));
    dataset->valid_entries =
        gbs_entries_alloc(&dataset->arena, dataset->entries.rows, gbs_entry_count(&given));
    GBS_TRY(gbs_arena_status(&dataset->arena));

    for (size_t user = 0; user < dataset->entries.rows; user++) {
        const size_t row = gbs_labels_find(&valid->user_names, log->user_names.texts[user]);

        gbs_begin_row(&dataset->valid_entries, user);
        for (size_t at = row != GBS_NOWHERE ? given.starts[row] : 0;
             row != GBS_NOWHERE && at < given.starts[row + 1]; at++)
            if (given.columns[at] < log->item_names.count &&
                !has_rated(&dataset->entries, user, given.columns[at]))
                gbs_add_entry(&dataset->valid_entries, user, given.columns[at], given.values[at]);
    }
    if (gbs_entry_count(&dataset->valid_entries) > 0)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: it has no new pair of a user and an item of the training data; hold out "
                    "some ratings of each user, or drop --valid",
                    table->origin);
}

static void announce(const gbs_trainer *trainer, const gbs_rating_log *log)
{
    const char *noun = log->rating_column != GBS_NOWHERE ? "ratings" : "clicks";
    const size_t places[] = {log->user_column, log->item_column, log->rating_column};
    char columns[GBS_MESSAGE_SIZE / 2] = "";

    for (size_t i = 0; i < GBS_COUNT_OF(places) && places[i] != GBS_NOWHERE; i++) {
        char number[GBS_NUMBER_SIZE];

        gbs_append(columns, sizeof columns, "%s%.60s", i > 0 ? ", " : "",
                   log->table->names != NULL
                       ? log->table->names[places[i]]
                       : gbs_format(number, sizeof number, "%zu", places[i] + 1));
    }
    gbs_notice(&trainer->ctx, "%zu users, %zu items and %zu %s, from the columns %s",
               log->user_names.count, log->item_names.count,
               gbs_entry_count(&trainer->dataset.entries), noun, columns);
    if (!trainer->asked.forget_users)
        gbs_notice(&trainer->ctx,
                   "the model will keep every user's id and %s, to answer for them; --forget-users "
                   "makes one without",
                   noun);
}

static gbs_status take_logs(gbs_trainer *trainer, gbs_rating_log *log, gbs_rating_log *valid)
{
    gbs_dataset *dataset = &trainer->dataset;
    gbs_train_config *config = &trainer->asked;
    gbs_ratings *ratings = NULL;

    GBS_TRY(gbs_begin_ratings(trainer->model, &ratings));
    GBS_TRY(gbs_read_log(log, dataset->data, NULL));
    if (log->item_names.count > GBS_MAX_COUNT)
        return GBS_FAIL(GBS_ERROR_DATA, "%s: it has over %d items; leave the rarest out",
                        dataset->data->origin, GBS_MAX_COUNT);
    GBS_TRY(gbs_group_ratings(config->forget_users ? &dataset->arena : &ratings->arena, log, false,
                              &trainer->ctx, &dataset->entries));
    announce(trainer, log);
    GBS_TRY(gbs_copy_labels(&ratings->items, &log->item_names));
    if (!config->forget_users) {
        ratings->kept = dataset->entries;
        GBS_TRY(gbs_copy_labels(&ratings->users, &log->user_names));
    }
    if (gbs_is_given(config->valid))
        return take_valid(trainer, log, valid);

    const double count = (double)gbs_entry_count(&dataset->entries);

    config->valid_fraction = gbs_number_or(
        config->valid_fraction, config->monitor == GBS_MONITOR_NONE || count < MIN_TO_HOLD_OUT
                                    ? 0
                                    : fmin(HELD_OUT_SHARE, MAX_HELD_OUT / count));
    return config->valid_fraction > 0 ? hold_out(dataset, &trainer->ctx, config->valid_fraction)
                                      : GBS_OK;
}

static gbs_status open_dataset(gbs_trainer *trainer, const gbs_table *data)
{
    gbs_rating_log log = {0};
    gbs_rating_log valid = {0};
    const gbs_status status = take_logs(trainer, &log, &valid);

    (void)data;
    gbs_rating_log_release(&log);
    gbs_rating_log_release(&valid);
    GBS_TRY(status);
    trainer->dataset.noun = "users";
    return gbs_dataset_open_entries(&trainer->dataset, &trainer->ctx, &trainer->asked);
}

/* ---- Checks ---------------------------------------------------------------------------------- */

typedef struct checking {
    const gbs_model *model;
    const gbs_entries *held_out;
    double (*sums)[2]; /* of each user, under the model and under the baseline */
} checking;

static void check_user(void *context, const gbs_user *user)
{
    const checking *job = context;
    const gbs_rating_scale *scale = &((const gbs_ratings *)job->model->own)->scale;
    const float *shares = job->model->graph.groups[GBS_PICKS].units.params;
    double *sums = job->sums[user->at];

    for (size_t at = job->held_out->starts[user->number];
         at < job->held_out->starts[user->number + 1]; at++) {
        const size_t item = job->held_out->columns[at];

        sums[0] += user->odds[item * GBS_PANEL] - user->log_total;
        sums[1] += shares[item] - user->log_shares;
        for (size_t by_biases = 0; by_biases < 2 && scale->deviation > 0; by_biases++) {
            const double deviation = scale->deviation * scale->residual;
            const double error =
                job->held_out->values[at] - gbs_guess_rating(job->model, user, item, by_biases);

            sums[by_biases] -= 0.5 * pow(error / deviation, 2) + log(deviation * sqrt(2 * M_PI));
        }
    }
}

static size_t plan_check(gbs_eval_set *eval_set, double budget)
{
    return gbs_max(MIN_MONITORED,
                   (size_t)(budget * GBS_BLOCK / (double)eval_set->model->graph.couplings->size));
}

/* The log-probability of a held-out item and its rating. */
static gbs_status measure(gbs_arena *arena, const gbs_eval_set *eval_set, const gbs_context *ctx,
                          gbs_check *check)
{
    const gbs_rows *rows = &eval_set->rows;
    checking job = {eval_set->model, rows->entries,
                    gbs_arena_alloc(arena, rows->count, sizeof *job.sums)};
    double count = 0;

    GBS_TRY(gbs_visit_users(arena,
                            &(gbs_user_pass){eval_set->model, &eval_set->dataset->entries,
                                             rows->numbers, rows->count, true, check_user, &job},
                            ctx));
    for (size_t i = 0; i < rows->count; i++) {
        count += (double)gbs_row_length(rows->entries, rows->numbers[i]);
        check->value += job.sums[i][0];
        check->baseline += job.sums[i][1];
    }
    check->value /= count;
    check->baseline /= count;
    return GBS_OK;
}

static const gbs_metric metric = {"log_likelihood",
                                  "independent_log_likelihood",
                                  "log-likelihood",
                                  "popularity and biases",
                                  1,
                                  plan_check,
                                  measure};

/* ---- The stage ------------------------------------------------------------------------------- */

static gbs_status build(gbs_trainer *trainer, gbs_stage_setup *setup)
{
    gbs_train_config *config = &trainer->config;
    const gbs_dataset *dataset = &trainer->dataset;

    GBS_TRY(gbs_build_ratings(trainer->model, config->model.hidden.of[0]));
    *setup = (gbs_stage_setup){&gbs_ratings_learner, dataset->valid.count > 0 ? &metric : NULL};
    config->epochs = (int64_t)gbs_count_or(
        config->epochs, gbs_max(MIN_EPOCHS, (size_t)gbs_epochs_for(USUAL_UPDATES, dataset)));
    config->optimizer.l2 =
        gbs_number_or(config->optimizer.l2, L2_PRIOR / (double)dataset->train.count);
    config->optimizer.sparsity = 0;
    return gbs_choose_uncentred_optimizer(config, RATE);
}

static gbs_status start(const gbs_trainer *trainer, gbs_arena *scratch)
{
    const gbs_graph *graph = &trainer->model->graph;

    GBS_TRY(gbs_fit_biases(scratch, graph, &trainer->dataset.entries,
                           &((gbs_ratings *)trainer->model->own)->scale));
    gbs_start_parameters(graph, &trainer->ctx, &trainer->config.optimizer,
                         (gbs_first_weights){FIRST_WEIGHT});
    return GBS_OK;
}

gbs_status gbs_plan_ratings(gbs_trainer *trainer, const gbs_table *data)
{
    static const gbs_stage stage = {build, start};

    return gbs_follow_plan(trainer, data,
                           &(gbs_plan){&stage, .hidden = USUAL_HIDDEN, .open = open_dataset});
}
