/* Ranked lists of words: the likely next ones, and the nearest to one. */
#include <float.h>
#include <math.h>

#include "base/ranking.h"
#include "base/run/parallel.h"
#include "models/words/words.h"

static void rank(const double *scores, size_t words, gbs_ranked *best, size_t count)
{
    gbs_ranking ranking = {best, count};

    for (size_t word = 0; word < words; word++)
        gbs_offer(&ranking, word, scores[word]);
}

static gbs_status create_named(size_t rows, const char *const *names, size_t columns,
                               gbs_table **table)
{
    GBS_TRY(gbs_table_create("the words", rows, columns, GBS_CELLS_DOUBLE, table));
    for (size_t i = 0; i < columns; i++)
        GBS_TRY(gbs_table_set_name(*table, i, names[i]));
    return GBS_OK;
}

typedef struct predicting {
    const gbs_windows *windows;
    gbs_predictor predictor;
    size_t top;
    gbs_ranked *best; /* sentences x top */
} predicting;

/* The window that ends at a sentence's end has its last words for a context. */
static void predict_chunk(void *context, gbs_range rows, size_t worker)
{
    const predicting *job = context;
    const gbs_context_scratch *scratch = &job->predictor.scratches[worker];

    for (size_t row = 0; row < rows.count; row++) {
        const gbs_range tokens = gbs_windows_sentence(job->windows, rows.first + row);

        gbs_load_window(&scratch->windows, row, job->windows, tokens.first + tokens.count - 1);
    }
    gbs_predict_words(&job->predictor, scratch, rows.count);
    for (size_t row = 0; row < rows.count; row++)
        rank(scratch->logs + row * job->predictor.words, job->predictor.words,
             job->best + (rows.first + row) * job->top, job->top);
}

static gbs_status predict(gbs_job *call)
{
    static const char *const names[] = {"sentence", "rank", "word", "probability"};
    const gbs_labels *words = &call->model->vocabulary.words;
    const size_t rows = call->windows.table->rows;
    predicting job = {&call->windows, .top = gbs_min((size_t)call->config->top, words->count - 1)};

    job.best = gbs_arena_alloc(&call->arena, rows, job.top * sizeof *job.best);
    GBS_TRY(gbs_predictor_alloc(&job.predictor, &call->arena, &call->model->graph, call->ctx));
    GBS_TRY(gbs_run_chunks(call->ctx, (gbs_chunked_work){predict_chunk, &job, rows, GBS_CONTEXTS,
                                                         "predicting", "rows"}));

    GBS_TRY(create_named(rows * job.top, names, GBS_COUNT_OF(names), &call->table));
    for (size_t row = 0, at = 0; row < rows; row++) {
        for (size_t place = 0; place < job.top; place++, at++) {
            GBS_TRY(gbs_table_set_number(call->table, at, 0, (double)row + 1));
            GBS_TRY(gbs_table_set_number(call->table, at, 1, (double)place + 1));
            GBS_TRY(gbs_table_set_label(call->table, at, 2, words->texts[job.best[at].number]));
            GBS_TRY(gbs_table_set_number(call->table, at, 3, exp(job.best[at].score)));
        }
    }
    return GBS_OK;
}

gbs_status gbs_predict_next(gbs_job *job)
{
    if (job->data != NULL && job->config->prompt != NULL)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "--prompt stands in for a file of sentences; give one of the two");

    GBS_TRY(gbs_open_sentences(job));
    GBS_TRY(predict(job));
    return gbs_report_rows(job, job->table->rows);
}

static gbs_status list_neighbors(gbs_arena *arena, const gbs_model *model, uint32_t chosen,
                                 size_t wanted, gbs_table **table)
{
    static const char *const names[] = {"word", "similarity"};
    const gbs_coupling *coupling = model->graph.couplings;
    const gbs_labels *words = &model->vocabulary.words;
    const size_t top = gbs_min(wanted, words->count - GBS_FIRST_WORD - (chosen >= GBS_FIRST_WORD));
    const size_t width = gbs_embedding_vectors(coupling).width;
    const float *own = gbs_vector_of(coupling, chosen);
    const double own_square = gbs_cpu()->dot(own, own, width);
    double *cosines = gbs_arena_alloc(arena, words->count, sizeof *cosines);
    gbs_ranked *best = gbs_arena_alloc(arena, top, sizeof *best);

    GBS_TRY(gbs_arena_status(arena));
    for (size_t word = 0; word < words->count; word++) {
        const float *other = gbs_vector_of(coupling, word);
        const double sizes = sqrt(own_square * gbs_cpu()->dot(other, other, width));

        cosines[word] = word < GBS_FIRST_WORD || word == chosen
                            ? NAN
                            : gbs_cpu()->dot(own, other, width) / fmax(DBL_MIN, sizes);
    }
    rank(cosines, words->count, best, top);

    GBS_TRY(create_named(top, names, GBS_COUNT_OF(names), table));
    for (size_t row = 0; row < top; row++) {
        GBS_TRY(gbs_table_set_label(*table, row, 0, words->texts[best[row].number]));
        GBS_TRY(gbs_table_set_number(*table, row, 1, round(best[row].score * 1e6) / 1e6));
    }
    return GBS_OK;
}

gbs_status gbs_list_neighbors(gbs_job *job)
{
    uint32_t number = 0;

    if (job->model->type != &gbs_words_type)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "only a word model has words to compare; train one with --model words");
    GBS_TRY(gbs_vocabulary_find(&job->model->vocabulary, job->word, &number));
    return list_neighbors(&job->arena, job->model, number, (size_t)job->config->top, &job->table);
}
