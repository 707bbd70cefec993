/* Opens sentences for a word model, and scores them. */
#include "models/words/words.h"

#include <math.h>

#include "base/estimate.h"
#include "base/text.h"
#include "formats/table/corpus.h"
#include "models/shared/jobs.h"

static gbs_status read_prompt(gbs_job *job)
{
    const char *text = job->config->prompt;

    GBS_TRY(gbs_corpus_from_text("--prompt", text != NULL ? text : "", job->reading->read.tokenize,
                                 &job->prompt));
    if (job->prompt->rows > 1)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--prompt: it has %zu lines; give the start of one sentence",
                        job->prompt->rows);
    return job->prompt->rows == 0 ? gbs_corpus_end_sentence(job->prompt) : GBS_OK;
}

gbs_status gbs_open_sentences(gbs_job *job)
{
    const gbs_windows *windows = &job->windows;

    if (job->data == NULL)
        GBS_TRY(read_prompt(job));
    GBS_TRY(gbs_windows_open(&job->windows, &job->model->vocabulary,
                             job->data != NULL ? job->data : job->prompt,
                             job->model->graph.groups[0].units.count));
    if (windows->unknown > 0)
        gbs_notice(job->ctx, "%s: %zu word%s not in the vocabulary, and count%s as <unk>",
                   windows->table->origin, windows->unknown,
                   windows->unknown == 1 ? " is" : "s are", windows->unknown == 1 ? "s" : "");
    return GBS_OK;
}

/* Where most words are unknown, the figures say little but how probable <unk> is. */
static bool check_coverage(const gbs_windows *windows, const gbs_context *ctx)
{
    const size_t words = windows->count - windows->table->rows;

    if (2 * windows->unknown <= words)
        return true;
    gbs_warn(ctx,
             "%s: %zu of its %zu words are unknown to the model, so the result is not reliable; "
             "give text in the language and the spelling that it was trained on",
             windows->table->origin, windows->unknown, words);
    return false;
}

/* A sentence's log-likelihood is the sum of its tokens', its end among them. */
static gbs_status judge(gbs_job *job, bool lists_scores)
{
    const gbs_windows *windows = &job->windows;
    const size_t rows = windows->table->rows;
    double *sentences = gbs_arena_alloc(&job->arena, rows, sizeof *sentences);
    gbs_token_scores scores;

    GBS_TRY(gbs_score_tokens(&job->arena, &job->model->graph, windows, NULL, windows->count,
                             job->ctx, &scores));
    for (size_t row = 0; row < rows; row++) {
        const gbs_range tokens = gbs_windows_sentence(windows, row);

        for (size_t at = tokens.first; at < tokens.first + tokens.count; at++)
            sentences[row] += scores.model[at];
    }
    if (lists_scores)
        GBS_TRY(gbs_write_scores(windows->table, sentences, rows, &job->table));

    const gbs_estimate token = gbs_mean_of(scores.model, NULL, windows->count);
    const gbs_estimate sentence = gbs_mean_of(sentences, NULL, rows);
    const double unigram = gbs_mean_of(scores.unigram, NULL, windows->count).value;

    return gbs_add_keys(
        job->report,
        json_pack("{s:I, s:I, s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:s, s:b}", "rows",
                  (json_int_t)rows, "tokens", (json_int_t)windows->count, "unknown_tokens",
                  (json_int_t)windows->unknown, "perplexity", gbs_json_number(exp(-token.value)),
                  "perplexity_error", gbs_json_number(exp(-token.value) * token.error),
                  "unigram_perplexity", gbs_json_number(exp(-unigram)), "log_likelihood",
                  gbs_json_number(sentence.value), "log_likelihood_error",
                  gbs_json_number(sentence.error), "independent_log_likelihood",
                  gbs_json_number(unigram * (double)windows->count / (double)rows), "estimator",
                  "exact", "reliable", check_coverage(windows, job->ctx)));
}

gbs_status gbs_evaluate_sentences(gbs_job *job)
{
    GBS_TRY(gbs_open_sentences(job));
    return judge(job, false);
}

gbs_status gbs_score_sentences(gbs_job *job)
{
    GBS_TRY(gbs_check_plain_score(job));
    GBS_TRY(gbs_open_sentences(job));
    return judge(job, true);
}
