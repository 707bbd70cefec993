/* The probabilities of documents, and their features. */
#include "eval/log_z/partition.h"
#include "models/shared/jobs.h"
#include "models/topics/topics.h"

enum {
    CHUNK = 32, /* documents */
    CHAINS = 128,
    STEPS = 1000,
    ROUNDS = 18,
    MONITOR_CHAINS = 24,
    MONITOR_ROUNDS = 6,
    MONITOR_STEPS = 40,
    AUTOMATIC_EXACT_TOPICS = 16,
    MAX_EXACT_TOPICS = 24
};

#define AGREEMENT 0.01 /* of the two directions, in nats a token */

typedef struct scoring {
    const gbs_graph *graph;
    gbs_rows rows;
    gbs_batch *batches; /* one a worker */
    double *log_probs, *unigram;
    float *features; /* or NULL */

    size_t empty;
    double tokens, total, reverse_total, unigram_total;
} scoring;

static void score_chunk(void *context, gbs_range rows, size_t worker)
{
    const scoring *job = context;
    const gbs_graph *graph = job->graph;
    const gbs_entries *counts = job->rows.entries;
    gbs_batch batch;

    gbs_batch_slice(&batch, &job->batches[worker], (gbs_range){0, rows.count});
    gbs_load_documents(&batch, counts, job->rows.numbers + rows.first);

    const gbs_values means = batch.groups[GBS_TOPICS].values;
    const gbs_fields fields =
        gbs_batch_fields(&batch, GBS_TOPICS, (gbs_temperature){1, graph->base});

    gbs_cpu()->add_softplus(job->log_probs + rows.first, &fields);
    for (size_t i = rows.first; i < rows.first + rows.count; i++) {
        const size_t row = job->rows.numbers[i];

        for (size_t at = counts->starts[row]; at < counts->starts[row + 1]; at++) {
            job->log_probs[i] +=
                (double)counts->values[at] * graph->parameters[counts->columns[at]];
            job->unigram[i] += (double)counts->values[at] * graph->base[counts->columns[at]];
        }
        if (job->features != NULL)
            memcpy(job->features + i * means.count, gbs_reals_of(means, i - rows.first),
                   means.count * sizeof(float));
    }
}

static gbs_status weigh(gbs_arena *arena, scoring *job, const gbs_context *ctx)
{
    const size_t workers = gbs_thread_count(ctx);

    job->batches = gbs_arena_alloc(arena, workers, sizeof *job->batches);
    job->log_probs = gbs_arena_alloc(arena, job->rows.count, sizeof(double));
    job->unigram = gbs_arena_alloc(arena, job->rows.count, sizeof(double));
    for (size_t worker = 0; worker < workers && !arena->failed; worker++) {
        job->batches[worker] = gbs_batch_alloc(arena, job->graph, CHUNK, false);
        gbs_batch_hold_means(&job->batches[worker], arena, job->graph->hidden);
    }
    GBS_TRY(gbs_arena_status(arena));
    return gbs_run_chunks(
        ctx, (gbs_chunked_work){score_chunk, job, job->rows.count, CHUNK, "scoring", "documents"});
}

static gbs_status score(gbs_arena *arena, scoring *job, gbs_length_effort effort,
                        const gbs_context *ctx)
{
    double *log_z = gbs_arena_alloc(arena, job->rows.count, sizeof *log_z);
    double *reverse = gbs_arena_alloc(arena, job->rows.count, sizeof *reverse);

    GBS_TRY(weigh(arena, job, ctx));
    GBS_TRY(gbs_topics_log_z(arena, job->graph, &job->rows, effort, ctx, log_z, reverse));
    for (size_t i = 0; i < job->rows.count; i++) {
        const double length = gbs_document_length(job->rows.entries, job->rows.numbers[i]);

        job->reverse_total += length > 0 ? job->log_probs[i] - reverse[i] : 0;
        job->log_probs[i] = length > 0 ? job->log_probs[i] - log_z[i] : 0;
        job->empty += length == 0;
        job->tokens += length;
        job->total += job->log_probs[i];
        job->unigram_total += job->unigram[i];
    }
    return GBS_OK;
}

static gbs_status measure(gbs_arena *arena, const gbs_eval_set *eval_set, const gbs_context *ctx,
                          gbs_check *check)
{
    scoring job = {&eval_set->model->graph, eval_set->rows};
    const bool are_few = job.graph->groups[GBS_TOPICS].units.count <= GBS_FEW_TOPICS;

    GBS_TRY(score(arena, &job,
                  (gbs_length_effort){MONITOR_CHAINS, are_few ? 0 : MONITOR_STEPS, MONITOR_ROUNDS},
                  ctx));
    check->value = exp(-job.total / job.tokens);
    check->error = are_few ? 0 : 0.002 * check->value;
    check->baseline = exp(-job.unigram_total / job.tokens);
    return GBS_OK;
}

const gbs_metric gbs_topics_metric = {
    "perplexity", "unigram_perplexity", "perplexity", "the unigram", -1, NULL, measure};

/* ---- The jobs -------------------------------------------------------------------------------- */

static gbs_status open_documents(gbs_job *call, gbs_documents *documents, scoring *job)
{
    GBS_TRY(gbs_read_documents(&call->arena, call->model, call->data, call->ctx, call->reading,
                               documents));
    *job = (scoring){&call->model->graph,
                     {.numbers = gbs_numbers_below(&call->arena, documents->counts.rows),
                      documents->counts.rows,
                      .entries = &documents->counts}};
    GBS_TRY(gbs_arena_status(&call->arena));
    if (documents->unknown > 0)
        gbs_notice(call->ctx, "%s: left out %zu word%s that the vocabulary lacks",
                   call->data->origin, documents->unknown, gbs_plural(documents->unknown));
    return GBS_OK;
}

static gbs_status choose_effort(const gbs_job *call, gbs_length_effort *effort)
{
    const gbs_log_z_config *config = &call->config->log_z;
    const size_t topics = call->model->graph.groups[GBS_TOPICS].units.count;

    *effort = (gbs_length_effort){gbs_count_or(config->ais_chains, CHAINS),
                                  gbs_count_or(config->ais_steps, STEPS), ROUNDS, true};
    if (config->estimator == GBS_ESTIMATOR_EXACT && topics > MAX_EXACT_TOPICS)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "--estimator exact: %zu hidden units have too many states to enumerate; "
                        "use --estimator ais",
                        topics);
    if (config->estimator == GBS_ESTIMATOR_EXACT ||
        (config->estimator == GBS_ESTIMATOR_AUTO && topics <= AUTOMATIC_EXACT_TOPICS))
        effort->steps = 0;
    return GBS_OK;
}

static gbs_status report_annealing(const gbs_job *call, const scoring *job,
                                   gbs_length_effort effort)
{
    const double reverse = exp(-job->reverse_total / job->tokens);
    const bool agree = fabs(job->total - job->reverse_total) <= AGREEMENT * job->tokens;

    if (!agree)
        gbs_warn(call->ctx,
                 "log Z is not reliable: annealing up gives a perplexity of %.1f, and annealing "
                 "back %.1f; try --ais-steps %zu",
                 exp(-job->total / job->tokens), reverse, 10 * effort.steps);
    GBS_TRY(gbs_add_keys(call->report,
                         json_pack("{s:o}", "reverse_perplexity", gbs_json_number(reverse))));
    return gbs_report_estimator(call->report, agree, effort.steps, effort.chains);
}

/* The error is that of a ratio of two means over the documents. */
static double token_error(const scoring *job)
{
    double squares = 0;

    for (size_t i = 0; i < job->rows.count; i++)
        squares += pow(job->log_probs[i] -
                           job->total / job->tokens * gbs_document_length(job->rows.entries, i),
                       2);
    return sqrt(squares) / job->tokens;
}

static gbs_status judge(gbs_job *call, bool lists_scores)
{
    gbs_length_effort effort;
    gbs_documents documents;
    scoring job;

    GBS_TRY(choose_effort(call, &effort));
    GBS_TRY(open_documents(call, &documents, &job));
    GBS_TRY(score(&call->arena, &job, effort, call->ctx));
    if (lists_scores)
        GBS_TRY(gbs_write_scores(call->data, job.log_probs, job.rows.count, &call->table));

    const double rows = (double)job.rows.count;
    const double perplexity = exp(-job.total / job.tokens);

    GBS_TRY(gbs_add_keys(
        call->report,
        json_pack("{s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:o, s:o}", "rows",
                  (json_int_t)job.rows.count, "empty_documents", (json_int_t)job.empty, "tokens",
                  (json_int_t)job.tokens, "unknown_tokens", (json_int_t)documents.unknown,
                  "perplexity", gbs_json_number(perplexity), "perplexity_error",
                  gbs_json_number(perplexity * token_error(&job)), "unigram_perplexity",
                  gbs_json_number(exp(-job.unigram_total / job.tokens)), "log_likelihood",
                  gbs_json_number(job.total / rows), "independent_log_likelihood",
                  gbs_json_number(job.unigram_total / rows))));
    return effort.steps > 0 ? report_annealing(call, &job, effort)
                            : gbs_report_estimator(call->report, true, 0, 0);
}

gbs_status gbs_evaluate_documents(gbs_job *job)
{
    return judge(job, false);
}

gbs_status gbs_score_documents(gbs_job *job)
{
    GBS_TRY(gbs_check_plain_score(job));
    return judge(job, true);
}

gbs_status gbs_describe_documents(gbs_job *call)
{
    const size_t topics = call->model->graph.groups[GBS_TOPICS].units.count;
    char name[GBS_NUMBER_SIZE];
    gbs_documents documents;
    scoring job;

    if (call->config->layer > 1)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--layer: the model has 1 hidden layer; give at most that");
    GBS_TRY(open_documents(call, &documents, &job));
    GBS_TRY(job.rows.count == call->data->rows
                ? gbs_answer_table(call->data, topics, GBS_CELLS_FLOAT, &call->table)
                : gbs_table_create("the result", job.rows.count, topics, GBS_CELLS_FLOAT,
                                   &call->table));
    call->table->single = true;
    for (size_t i = 0; call->data->names != NULL && i < topics; i++)
        GBS_TRY(gbs_table_set_name(call->table, i, gbs_format(name, sizeof name, "h%zu", i + 1)));
    job.features = call->table->cells;
    return weigh(&call->arena, &job, call->ctx);
}
