/* Guesses, lists and their measures, for the users of a table or for the model's own. */
#include "models/shared/jobs.h"
#include "models/ratings/ratings.h"

enum {
    NDCG_TOP = 10
};

/* The users that a job is about, and all that is known of them. */
typedef struct asking {
    gbs_job *call;
    const gbs_ratings *ratings;
    gbs_rating_log log, side; /* the data, and the option "rated" */
    const gbs_labels *users;
    gbs_entries known;
    size_t unknown_users;

    gbs_entries asked; /* for each user: the data's rows, or in `eval` its ratings */
    double *answers;   /* for each of those rows, or a `tally` for each user */
    gbs_ranking *lists;
} asking;

/* A row of some ratings, from `at` to `end`. */
typedef struct cursor {
    const gbs_entries *ratings;
    size_t at, end;
} cursor;

static cursor cursor_at(const gbs_entries *ratings, const gbs_labels *users, const char *name)
{
    const size_t row = ratings->rows > 0 ? gbs_labels_find(users, name) : GBS_NOWHERE;

    return row != GBS_NOWHERE ? (cursor){ratings, ratings->starts[row], ratings->starts[row + 1]}
                              : (cursor){0};
}

static size_t item_at(const cursor *its)
{
    return its->at < its->end ? its->ratings->columns[its->at] : SIZE_MAX;
}

/* The rating of an item, which it then passes, if that is the next. */
static float take(cursor *its, size_t item, float otherwise)
{
    return its->at < its->end && item_at(its) == item ? its->ratings->values[its->at++] : otherwise;
}

/* A further rating of an item replaces the kept one. Items that the model lacks say nothing. */
static gbs_status gather_known(asking *job, const gbs_rating_log *further)
{
    const gbs_ratings *ratings = job->ratings;
    gbs_arena *arena = &job->call->arena;
    gbs_entries more = {0};

    if (further != NULL)
        GBS_TRY(
            gbs_group_ratings(arena, further, ratings->scale.deviation > 0, job->call->ctx, &more));

    size_t most = gbs_entry_count(&more);

    for (size_t user = 0; user < job->users->count; user++) {
        const cursor kept = cursor_at(&ratings->kept, &ratings->users, job->users->texts[user]);

        most += kept.end - kept.at;
    }
    job->known = gbs_entries_alloc(arena, job->users->count, most);
    GBS_TRY(gbs_arena_status(arena));

    for (size_t user = 0; user < job->users->count; user++) {
        cursor kept = cursor_at(&ratings->kept, &ratings->users, job->users->texts[user]);
        cursor added = further != NULL
                           ? cursor_at(&more, &further->user_names, job->users->texts[user])
                           : (cursor){0};

        gbs_begin_row(&job->known, user);
        for (size_t item = 0;
             (item = gbs_min(item_at(&kept), item_at(&added))) < ratings->items.count;) {
            const float old = take(&kept, item, 0);

            gbs_add_entry(&job->known, user, item, take(&added, item, old));
        }
        job->unknown_users += gbs_row_length(&job->known, user) == 0;
    }
    return GBS_OK;
}

static void tell_of_unknown(const asking *job)
{
    const gbs_job *call = job->call;
    const size_t items = job->log.item_names.count - job->ratings->items.count;

    if (gbs_entry_count(&job->known) == 0)
        gbs_warn(call->ctx,
                 "%s: the model has no rating by any of its users, so all get the same answers; %s",
                 call->data->origin,
                 job->ratings->users.count > 0
                     ? "check that their ids are spelt as in training, or give --rated FILE"
                     : "it has forgotten its users, so give their ratings by --rated FILE");
    else if (job->unknown_users > 0)
        gbs_notice(call->ctx, "%s: %zu user%s no known rating", call->data->origin,
                   job->unknown_users, job->unknown_users == 1 ? " has" : "s have");
    if (items > 0)
        gbs_notice(call->ctx, "%s: %zu item%s not in the training data, such as \"%.60s\"",
                   call->data->origin, items, items == 1 ? " was" : "s were",
                   job->log.item_names.texts[job->ratings->items.count]);
}

/* For jobs on pairs. */
static gbs_status open_pairs(asking *job)
{
    const gbs_job *call = job->call;
    const bool has_side = gbs_is_given(call->config->rated);

    if (call->data == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "a model of ratings answers for pairs; name a file of users and items");
    GBS_TRY(gbs_read_log(&job->log, call->data, &job->ratings->items));
    if (job->log.item_column == GBS_NOWHERE)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: no column holds the items; name the columns user and item",
                        call->data->origin);
    if (has_side)
        GBS_TRY(gbs_read_side_log(&job->side, call->config->rated, &job->ratings->items, call->ctx,
                                  call->reading));

    /* The last stands for rows that name nobody. */
    GBS_TRY(gbs_labels_add(&job->log.user_names, "", &(size_t){0}));
    job->users = &job->log.user_names;
    GBS_TRY(gather_known(job, has_side ? &job->side : NULL));
    job->unknown_users--;
    return GBS_OK;
}

static gbs_status visit_users(asking *job, bool needs_odds,
                              void (*visit)(void *context, const gbs_user *user))
{
    GBS_TRY(gbs_arena_status(&job->call->arena));
    return gbs_visit_users(&job->call->arena,
                           &(gbs_user_pass){job->call->model, &job->known, NULL, job->known.rows,
                                            needs_odds, visit, job},
                           job->call->ctx);
}

static gbs_status run(gbs_job *call, gbs_status (*work)(asking *job))
{
    asking job = {call, call->model->own};
    const gbs_status status = work(&job);

    gbs_rating_log_release(&job.log);
    gbs_rating_log_release(&job.side);
    return status;
}

/* ---- An answer for each row ------------------------------------------------------------------ */

static gbs_status answer_rows(asking *job, bool needs_odds,
                              void (*visit)(void *context, const gbs_user *user))
{
    const size_t rows = job->call->data->rows;
    const size_t nobody = job->users->count - 1;
    gbs_entries *asked = &job->asked;

    *asked = gbs_entries_alloc(&job->call->arena, nobody + 2, rows);
    job->answers = gbs_arena_alloc(&job->call->arena, rows, sizeof *job->answers);
    GBS_TRY(gbs_arena_status(&job->call->arena));
    for (size_t row = 0; row < rows; row++)
        asked->starts[gbs_min(job->log.users[row], nobody) + 2]++;
    for (size_t user = 0; user <= nobody; user++)
        asked->starts[user + 2] += asked->starts[user + 1];
    for (size_t row = 0; row < rows; row++)
        gbs_add_entry(asked, gbs_min(job->log.users[row], nobody), row, 0);
    return visit_users(job, needs_odds, visit);
}

static void guess_pairs(void *context, const gbs_user *user)
{
    const asking *job = context;

    for (size_t at = job->asked.starts[user->number]; at < job->asked.starts[user->number + 1];
         at++) {
        const size_t row = job->asked.columns[at];

        job->answers[row] = gbs_guess_rating(job->call->model, user, job->log.items[row], false);
    }
}

/* A column of ids is one of numbers if they all read back as they are. */
static bool are_numbers(const gbs_labels *ids)
{
    char text[GBS_NUMBER_SIZE];
    bool are = true;

    for (size_t i = 0; i < ids->count && are; i++) {
        double number = 0;

        are = ids->texts[i][0] == '\0' ||
              (gbs_parse_number(ids->texts[i], &number) && isfinite(number) &&
               strcmp(gbs_format_number(text, number, false), ids->texts[i]) == 0);
    }
    return are;
}

typedef struct id_column {
    const gbs_labels *ids;
    size_t column;
    bool holds_numbers;
} id_column;

static gbs_status write_id(gbs_table *table, size_t row, id_column to, size_t id)
{
    double number = NAN;

    if (id != GBS_NO_ID && !to.holds_numbers)
        return gbs_table_set_label(table, row, to.column, to.ids->texts[id]);
    if (id != GBS_NO_ID)
        gbs_parse_number(to.ids->texts[id], &number);
    return gbs_table_set_number(table, row, to.column, number);
}

static gbs_status create_named(size_t rows, const char *const names[3], gbs_table **table)
{
    GBS_TRY(gbs_table_create("the result", rows, 3, GBS_CELLS_DOUBLE, table));
    for (size_t i = 0; i < 3; i++)
        GBS_TRY(gbs_table_set_name(*table, i, names[i]));
    return GBS_OK;
}

static gbs_status predict(asking *job)
{
    gbs_job *call = job->call;

    if (job->ratings->scale.deviation == 0)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "this model learnt from clicks, so it has no ratings to guess; "
                        "use gibbsite recommend, or score");
    GBS_TRY(open_pairs(job));
    tell_of_unknown(job);
    GBS_TRY(answer_rows(job, false, guess_pairs));

    const id_column users = {job->users, 0, are_numbers(job->users)};
    const id_column items = {&job->log.item_names, 1, are_numbers(&job->log.item_names)};

    GBS_TRY(
        create_named(call->data->rows, (const char *[]){"user", "item", "rating"}, &call->table));
    for (size_t row = 0; row < call->data->rows; row++) {
        char text[GBS_NUMBER_SIZE];

        gbs_parse_number(gbs_format(text, sizeof text, "%.6g", job->answers[row]),
                         &job->answers[row]);
        GBS_TRY(write_id(call->table, row, users, job->log.users[row]));
        GBS_TRY(write_id(call->table, row, items, job->log.items[row]));
        GBS_TRY(gbs_table_set_number(call->table, row, 2, job->answers[row]));
    }
    return gbs_report_rows(call, call->data->rows);
}

gbs_status gbs_predict_ratings(gbs_job *job)
{
    return run(job, predict);
}

static void score_pairs(void *context, const gbs_user *user)
{
    const asking *job = context;

    for (size_t at = job->asked.starts[user->number]; at < job->asked.starts[user->number + 1];
         at++) {
        const size_t row = job->asked.columns[at];
        const size_t item = job->log.items[row];
        const double odds = item < job->ratings->items.count ? user->odds[item * GBS_PANEL] : NAN;

        job->answers[row] = isfinite(odds) ? odds - user->log_total : NAN;
    }
}

static gbs_status score(asking *job)
{
    gbs_job *call = job->call;

    GBS_TRY(gbs_check_plain_score(call));
    GBS_TRY(open_pairs(job));
    tell_of_unknown(job);
    GBS_TRY(answer_rows(job, true, score_pairs));
    GBS_TRY(gbs_write_scores(call->data, job->answers, call->data->rows, &call->table));
    return gbs_report_rows(call, call->data->rows);
}

gbs_status gbs_score_picks(gbs_job *job)
{
    return run(job, score);
}

/* ---- Lists ----------------------------------------------------------------------------------- */

static void list_items(void *context, const gbs_user *user)
{
    const asking *job = context;

    gbs_rank_items(job->call->model, user, false, &job->lists[user->number]);
}

static gbs_status open_users(asking *job)
{
    const gbs_job *call = job->call;

    if (call->data == NULL && job->ratings->users.count == 0)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "this model has forgotten its users; name a file of their ratings");
    if (call->data == NULL) {
        job->users = &job->ratings->users;
        job->known = job->ratings->kept;
        return GBS_OK;
    }
    GBS_TRY(gbs_read_log(&job->log, call->data, &job->ratings->items));
    job->users = &job->log.user_names;
    GBS_TRY(gather_known(job, job->log.item_column != GBS_NOWHERE ? &job->log : NULL));
    tell_of_unknown(job);
    return GBS_OK;
}

static gbs_status recommend(asking *job)
{
    gbs_job *call = job->call;
    const gbs_labels *names = &job->ratings->items;
    const size_t top = gbs_min((size_t)call->config->top, names->count);
    size_t rows = 0;

    GBS_TRY(open_users(job));

    const id_column users = {job->users, 0, are_numbers(job->users)};
    const id_column items = {names, 2, are_numbers(names)};
    gbs_ranked *best = gbs_arena_alloc(&call->arena, job->users->count, top * sizeof *best);

    job->lists = gbs_arena_alloc(&call->arena, job->users->count, sizeof *job->lists);
    for (size_t user = 0; user < job->users->count && !call->arena.failed; user++)
        job->lists[user] = (gbs_ranking){best + user * top, top};
    GBS_TRY(visit_users(job, true, list_items));

    for (size_t user = 0; user < job->users->count; user++)
        rows += job->lists[user].count;
    GBS_TRY(create_named(rows, (const char *[]){"user", "rank", "item"}, &call->table));
    for (size_t user = 0, row = 0; user < job->users->count; user++) {
        for (size_t rank = 0; rank < job->lists[user].count; rank++, row++) {
            GBS_TRY(write_id(call->table, row, users, user));
            GBS_TRY(gbs_table_set_number(call->table, row, 1, (double)rank + 1));
            GBS_TRY(write_id(call->table, row, items, job->lists[user].best[rank].number));
        }
    }
    return gbs_add_keys(call->report, json_pack("{s:I}", "users", (json_int_t)job->users->count));
}

gbs_status gbs_list_recommended(gbs_job *job)
{
    if (job->model->type == &gbs_ratings_type)
        return run(job, recommend);
    return GBS_FAIL(
        GBS_ERROR_USAGE,
        "only a model of ratings has items to recommend; train one with --model ratings");
}

/* ---- Measures -------------------------------------------------------------------------------- */

/* Each user's, under the model and under the baseline. */
enum {
    SQUARES,
    GAINS = 2, /* NaN for a user without a hit */
    SEEN = 4,  /* ratings that the model knows already */
    TALLY
};

static bool is_hit(const asking *job, size_t at)
{
    return job->ratings->scale.deviation == 0 ||
           job->asked.values[at] >= job->ratings->scale.median;
}

static double find_ndcg(const asking *job, const gbs_user *user, bool by_popularity)
{
    gbs_ranked best[NDCG_TOP];
    gbs_ranking ranking = {best, NDCG_TOP};
    double gain = 0;
    double ideal = 0;

    gbs_rank_items(job->call->model, user, by_popularity, &ranking);
    for (size_t at = job->asked.starts[user->number], hits = 0;
         at < job->asked.starts[user->number + 1]; at++) {
        if (!is_hit(job, at))
            continue;
        if (hits++ < NDCG_TOP)
            ideal += 1 / log2((double)hits + 1);
        for (size_t rank = 0; rank < ranking.count; rank++)
            if (best[rank].number == job->asked.columns[at])
                gain += 1 / log2((double)rank + 2);
    }
    return ideal > 0 ? gain / ideal : NAN;
}

static void judge_user(void *context, const gbs_user *user)
{
    const asking *job = context;
    double *tally = job->answers + user->number * TALLY;

    for (size_t plain = 0; plain < 2; plain++) {
        tally[GAINS + plain] = find_ndcg(job, user, plain);
        for (size_t at = job->asked.starts[user->number]; at < job->asked.starts[user->number + 1];
             at++) {
            const size_t item = job->asked.columns[at];

            tally[SQUARES + plain] += pow(
                job->asked.values[at] - gbs_guess_rating(job->call->model, user, item, plain), 2);
            tally[SEEN] +=
                plain && item < job->ratings->items.count && isinf(user->odds[item * GBS_PANEL]);
        }
    }
}

static gbs_status evaluate(asking *job)
{
    gbs_job *call = job->call;
    const bool has_ratings = job->ratings->scale.deviation > 0;
    double sums[TALLY] = {0};
    double ranked = 0;

    GBS_TRY(open_pairs(job));
    tell_of_unknown(job);
    GBS_TRY(gbs_group_ratings(&call->arena, &job->log, has_ratings, call->ctx, &job->asked));
    job->answers = gbs_arena_alloc(&call->arena, job->asked.rows, TALLY * sizeof *job->answers);
    GBS_TRY(visit_users(job, true, judge_user));

    for (const double *tally = job->answers; tally < job->answers + job->asked.rows * TALLY;
         tally += TALLY) {
        for (size_t i = 0; i < TALLY; i++)
            sums[i] += isnan(tally[i]) ? 0 : tally[i];
        ranked += !isnan(tally[GAINS]);
    }

    const double count = (double)gbs_entry_count(&job->asked);

    if (sums[SEEN] > 0)
        gbs_warn(call->ctx,
                 "%s: the model already knows %.0f of its %.0f pairs, which flatters their "
                 "guesses and keeps them off the lists; judge it on other ratings",
                 call->data->origin, sums[SEEN], count);
    GBS_TRY(gbs_add_keys(call->report, json_pack("{s:I}", "rows", (json_int_t)count)));
    if (has_ratings)
        GBS_TRY(gbs_add_keys(call->report,
                             json_pack("{s:o, s:o}", "rmse",
                                       gbs_json_number(sqrt(sums[SQUARES] / count)), "biases_rmse",
                                       gbs_json_number(sqrt(sums[SQUARES + 1] / count)))));
    return gbs_add_keys(
        call->report,
        json_pack("{s:o, s:o, s:I, s:I, s:s, s:b}", "ndcg", gbs_json_number(sums[GAINS] / ranked),
                  "popularity_ndcg", gbs_json_number(sums[GAINS + 1] / ranked), "ranked_users",
                  (json_int_t)ranked, "unknown_users", (json_int_t)job->unknown_users, "estimator",
                  "exact", "reliable", sums[SEEN] == 0));
}

gbs_status gbs_evaluate_ratings(gbs_job *job)
{
    return run(job, evaluate);
}
