/* Counts, from a text with a document a line or from a matrix. */
#include <stdlib.h>

#include "models/topics/topics.h"

enum {
    USUAL_VOCABULARY = 5000,
    MIN_FOR_GIANTS = 10 /* columns */
};

#define GIANT_SHARE 0.45

static gbs_status choose_words(gbs_model *model, const gbs_table *data, const gbs_context *ctx,
                               gbs_data_config reading)
{
    const gbs_context quiet = gbs_quiet(*ctx);

    reading.read.tokenize = GBS_TOKENIZE_WORDS;
    reading.skips_marks = true;
    reading.vocabulary = (int64_t)gbs_count_or(reading.vocabulary, USUAL_VOCABULARY);
    GBS_TRY(gbs_vocabulary_build(&model->vocabulary, data, &quiet, &reading));
    gbs_notice(ctx, "%s: read as a document a line; the vocabulary is its %zu commonest words",
               data->origin, gbs_term_count(model));
    return GBS_OK;
}

static gbs_status set_ignored_aside(gbs_schema *schema, const gbs_data_config *reading)
{
    for (size_t i = 0; i < reading->column.count; i++) {
        const char *kind = NULL;
        size_t index = 0;

        GBS_TRY(
            gbs_schema_find_setting(schema, reading->column.items[i], "--column", &index, &kind));
        if (strcmp(kind, "ignore") != 0 && strcmp(kind, gbs_poisson.name) != 0)
            return GBS_FAIL(GBS_ERROR_USAGE,
                            "--column: a topic model's columns are counts; give NAME=ignore, or "
                            "NAME=poisson to bring one back");
        schema->columns[index].kind = strcmp(kind, "ignore") != 0 ? &gbs_poisson : NULL;
        schema->columns[index].note = strcmp(kind, "ignore") != 0 ? NULL : GBS_ASKED_NOTE;
    }
    return GBS_OK;
}

/* Counts of one word are never all different, as a column that numbers the documents is. */
static bool numbers_rows(const gbs_table *data, size_t column)
{
    bool rises = data->row_start == NULL && data->rows > GBS_BLOCK;

    for (size_t row = 1; rises && row < data->rows; row++)
        rises = gbs_table_number(data, row, column) > gbs_table_number(data, row - 1, column);
    return rises;
}

/* A column of numbers with a slip stays, to be refused at its place. */
static bool holds_names(const gbs_table *data, size_t column)
{
    size_t names = 0;

    for (size_t row = 0; gbs_table_holds_text(data, column) && row < data->rows; row++) {
        const char *text = gbs_table_label(data, row, column);

        names += text != NULL && !gbs_parse_number(text, &(double){0});
    }
    return 2 * names > data->rows;
}

/* Among many words, none has near half of all the counts, as an id, a year or a total
 * does. Each that goes may uncover another. */
static gbs_status set_giants_aside(gbs_schema *schema, const gbs_table *data)
{
    gbs_arena arena = {0};
    const gbs_summary *summaries = gbs_summarise(&arena, data);
    const gbs_status status = gbs_arena_status(&arena);

    for (bool goes = status == GBS_OK; goes;) {
        size_t largest = GBS_NOWHERE;
        size_t words = 0;
        double total = 0;

        for (size_t i = 0; i < schema->count; i++) {
            if (schema->columns[i].kind == NULL)
                continue;
            if (words++ == 0 || summaries[i].mean > summaries[largest].mean)
                largest = i;
            total += summaries[i].mean;
        }
        goes = words >= MIN_FOR_GIANTS && summaries[largest].mean > GIANT_SHARE * total;
        if (goes)
            schema->columns[largest] = (gbs_column){schema->columns[largest].name, NULL,
                                                    "too large for a word", .scale = 1};
    }
    gbs_arena_release(&arena);
    return status;
}

gbs_status gbs_choose_terms(gbs_model *model, const gbs_table *data, const gbs_context *ctx,
                            const gbs_data_config *reading)
{
    gbs_schema *schema = &model->schema;

    if (data->corpus != NULL)
        return choose_words(model, data, ctx, *reading);
    if (reading->vocabulary != GBS_AUTO || reading->min_count > 1)
        gbs_warn(ctx, "--vocabulary and --min-count have no effect on a matrix of counts");

    GBS_TRY(gbs_schema_begin(schema, data->columns));
    GBS_TRY(gbs_conventions_copy(&schema->arena, &schema->reading, &data->reading));
    for (size_t i = 0; i < schema->count; i++) {
        gbs_column *column = &schema->columns[i];

        column->name = gbs_arena_text(&schema->arena, gbs_table_column_name(data, i));
        if (holds_names(data, i) || numbers_rows(data, i))
            column->note = "no counts";
        else
            column->kind = &gbs_poisson;
    }
    if (data->names != NULL)
        GBS_TRY(set_giants_aside(schema, data));
    GBS_TRY(set_ignored_aside(schema, reading));
    GBS_TRY(gbs_schema_finish(schema));
    if (schema->count == 3 && holds_names(data, 1))
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: it looks like a line for each document, word and count; pivot it to "
                        "a row for each document, with a column for each word",
                        data->origin);
    if (schema->unit_count > 1)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: it has fewer than two columns of counts; give a column for each word, or "
                    "with --format text a document a line",
                    data->origin);
}

const char *gbs_term_name(const gbs_model *model, size_t term, char text[GBS_NUMBER_SIZE])
{
    if (gbs_has_words(model))
        return model->vocabulary.words.texts[GBS_FIRST_WORD + term];

    const gbs_schema *schema = &model->schema;
    const size_t index = schema->columns_of[0][term];

    if (schema->reading.has_index_base)
        return gbs_format(text, GBS_NUMBER_SIZE, "%zu", index + schema->reading.index_base);
    return gbs_schema_title(schema, index, text);
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* Counts one row's terms as they come, in any order and perhaps many times. */
typedef struct tally {
    const gbs_entries *counts;
    float *sums; /* of each term, and zero between rows */
} tally;

static void count_term(const tally *its, size_t row, size_t term, float count)
{
    if (its->sums[term] == 0)
        gbs_add_entry(its->counts, row, term, 0);
    its->sums[term] += count;
}

static void end_row(const tally *its, size_t row)
{
    const gbs_entries *counts = its->counts;

    qsort(counts->columns + counts->starts[row], gbs_row_length(counts, row), sizeof(uint32_t),
          gbs_compare_uint32);
    for (size_t at = counts->starts[row]; at < counts->starts[row + 1]; at++) {
        counts->values[at] = its->sums[counts->columns[at]];
        its->sums[counts->columns[at]] = 0;
    }
}

/* A blank line is an empty document, so that answers keep to the lines. */
static size_t row_of_sentence(const gbs_table *data, size_t sentence)
{
    return data->lines != NULL ? data->lines[sentence] - 1 : sentence;
}

static gbs_status count_words(gbs_arena *arena, const gbs_model *model, const gbs_table *data,
                              const gbs_corpus *corpus, gbs_documents *documents)
{
    const tally its = {&documents->counts,
                       gbs_arena_alloc(arena, gbs_term_count(model), sizeof(float))};
    size_t *words = gbs_arena_alloc(arena, corpus->words.count, sizeof *words);

    documents->counts = gbs_entries_alloc(arena, row_of_sentence(data, data->rows - 1) + 1,
                                          corpus->starts[data->rows]);
    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < corpus->words.count; i++) {
        words[i] = gbs_labels_find(&model->vocabulary.words, corpus->words.texts[i]);
        if (words[i] == GBS_NOWHERE)
            words[i] =
                gbs_is_punctuation(corpus->words.texts[i]) ? GBS_SENTENCE_END : GBS_UNKNOWN_WORD;
    }

    for (size_t row = 0, sentence = 0; row < documents->counts.rows; row++) {
        gbs_begin_row(&documents->counts, row);
        for (; sentence < data->rows && row_of_sentence(data, sentence) == row; sentence++) {
            for (size_t at = corpus->starts[sentence]; at < corpus->starts[sentence + 1]; at++) {
                const size_t word = words[corpus->tokens[at]];

                documents->unknown += word == GBS_UNKNOWN_WORD;
                if (word >= GBS_FIRST_WORD)
                    count_term(&its, row, word - GBS_FIRST_WORD, 1);
            }
        }
        end_row(&its, row);
    }
    return GBS_OK;
}

static gbs_status read_text(gbs_arena *arena, const gbs_model *model, const gbs_table *data,
                            gbs_documents *documents)
{
    gbs_table *finer = NULL;

    GBS_TRY(gbs_corpus_require(data));
    GBS_TRY(gbs_corpus_refine(data, model->vocabulary.tokenize, &finer));

    const gbs_status status =
        count_words(arena, model, data, (finer != NULL ? finer : data)->corpus, documents);

    gbs_table_destroy(finer);
    return status;
}

/* A blank cell is no occurrence, as in a pivot table. */
static gbs_status read_count(const gbs_table *table, size_t row, size_t place, size_t at,
                             double *count)
{
    const char *text = table->labels != NULL ? gbs_table_label(table, row, place) : NULL;
    char where[GBS_PLACE_SIZE];
    char number[GBS_NUMBER_SIZE];

    *count = isnan(gbs_table_stored(table, at)) ? 0 : gbs_table_stored(table, at);
    if ((text == NULL || gbs_parse_number(text, count)) && *count >= 0 && *count <= GBS_MAX_COUNT &&
        *count == floor(*count))
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: %.60s is no count; give how often the word comes, as a whole number from "
                    "0, and not a weight such as tf-idf",
                    gbs_table_place(table, row, place, where),
                    text != NULL ? text : gbs_format_number(number, *count, table->single));
}

static gbs_status count_cells(gbs_arena *arena, const gbs_source *source, gbs_documents *documents)
{
    const gbs_table *table = source->table;
    const bool sparse = table->row_start != NULL;
    const tally its = {&documents->counts,
                       gbs_arena_alloc(arena, source->schema->unit_count, sizeof(float))};
    size_t filled = 0;

    for (size_t at = 0; at < gbs_stored_count(table); at++)
        filled += table->labels != NULL || gbs_table_stored(table, at) > 0;
    documents->counts = gbs_entries_alloc(arena, table->rows, filled);
    GBS_TRY(gbs_arena_status(arena));

    for (size_t row = 0, at = 0; row < table->rows; row++) {
        gbs_begin_row(&documents->counts, row);
        for (; at < (sparse ? table->row_start[row + 1] : (row + 1) * table->columns); at++) {
            const size_t place = sparse ? table->entry_column[at] : at - row * table->columns;
            const gbs_column *column = gbs_source_column(source, place);
            double count = 0;

            if (column != NULL)
                GBS_TRY(read_count(table, row, place, at, &count));
            if (count > 0)
                count_term(&its, row, column->unit, (float)count);
        }
        end_row(&its, row);
    }
    return GBS_OK;
}

gbs_status gbs_read_documents(gbs_arena *arena, const gbs_model *model, const gbs_table *data,
                              const gbs_context *ctx, const gbs_data_config *reading,
                              gbs_documents *documents)
{
    gbs_source source = {0};

    *documents = (gbs_documents){0};
    if (gbs_has_words(model))
        return read_text(arena, model, data, documents);
    if (data->corpus != NULL)
        return GBS_FAIL(
            GBS_ERROR_DATA,
            "%s: is text, and the model was trained on a matrix; give counts in its columns",
            data->origin);

    gbs_status status = gbs_source_begin(&source, &model->schema, data, ctx, reading);

    if (status == GBS_OK)
        status = gbs_match_columns(&source, ctx, reading);
    if (status == GBS_OK)
        status = count_cells(arena, &source, documents);
    gbs_source_release(&source);
    return status;
}

double gbs_document_length(const gbs_entries *counts, size_t row)
{
    double length = 0;

    for (size_t at = counts->starts[row]; at < counts->starts[row + 1]; at++)
        length += counts->values[at];
    return length;
}

void gbs_load_documents(const gbs_batch *batch, const gbs_entries *counts, const uint32_t *rows)
{
    const gbs_kernels *cpu = gbs_cpu();
    const gbs_graph *graph = batch->graph;
    const gbs_units *topics = &graph->groups[GBS_TOPICS].units;
    const gbs_values frequencies = batch->groups[GBS_TERMS].values;
    const gbs_state *hidden = &batch->groups[GBS_TOPICS];

    memset(frequencies.data, 0, batch->rows * frequencies.stride);
    memset(hidden->input.data, 0, batch->rows * hidden->input.stride);
    for (size_t row = 0; row < batch->rows; row++) {
        const double length = gbs_document_length(counts, rows[row]);
        float *input = gbs_reals_of(hidden->input, row);

        for (size_t at = counts->starts[rows[row]]; at < counts->starts[rows[row] + 1]; at++) {
            const size_t term = counts->columns[at];

            gbs_reals_of(frequencies, row)[term] = (float)(counts->values[at] / length);
            graph->couplings->ops->flip(graph->couplings, GBS_UP, input,
                                        (gbs_flip){term, term, counts->values[at]});
        }
        cpu->add_row(input, (float)length, topics->params, topics->width);
    }
    gbs_batch_mean(batch, GBS_TOPICS, (gbs_temperature){1, graph->base}, hidden->values);
}
