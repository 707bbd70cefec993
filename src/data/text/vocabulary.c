/* Choosing a vocabulary from a corpus, and keeping it as JSON. */
#include "data/text/vocabulary.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/report.h"
#include "base/text.h"

static const char *const marks[GBS_FIRST_WORD] = {
    [GBS_UNKNOWN_WORD] = GBS_UNKNOWN_TEXT,
    [GBS_SENTENCE_END] = GBS_END_TEXT,
    [GBS_SENTENCE_START] = GBS_START_TEXT,
};

static const char *const tokenize_names[] = {
    [GBS_TOKENIZE_SPACES] = "spaces",
    [GBS_TOKENIZE_WORDS] = "words",
};

static gbs_status make_room(gbs_vocabulary *vocabulary, size_t count, int tokenize)
{
    vocabulary->tokenize = tokenize;
    vocabulary->counts = gbs_allocate(count, sizeof *vocabulary->counts);
    return vocabulary->counts != NULL ? GBS_OK : GBS_ERROR_MEMORY;
}

static gbs_status add_word(gbs_vocabulary *vocabulary, const char *text, double count)
{
    size_t number = 0;

    GBS_TRY(gbs_labels_add(&vocabulary->words, text, &number));
    vocabulary->counts[number] = count;
    return GBS_OK;
}

gbs_status gbs_vocabulary_copy(gbs_vocabulary *copy, const gbs_vocabulary *vocabulary)
{
    GBS_TRY(make_room(copy, vocabulary->words.count, vocabulary->tokenize));
    for (size_t word = 0; word < vocabulary->words.count; word++)
        GBS_TRY(add_word(copy, vocabulary->words.texts[word], vocabulary->counts[word]));
    return GBS_OK;
}

void gbs_vocabulary_release(gbs_vocabulary *vocabulary)
{
    gbs_labels_release(&vocabulary->words);
    free(vocabulary->counts);
    *vocabulary = (gbs_vocabulary){0};
}

/* ---- From a corpus --------------------------------------------------------------------------- */

typedef struct tally {
    const char *text;
    size_t count;
} tally;

bool gbs_is_punctuation(const char *token)
{
    int32_t first = 0;

    utf8proc_iterate((const uint8_t *)token, (ssize_t)strlen(token), &first);

    const utf8proc_category_t category = utf8proc_category(first);

    return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_SK &&
           (first != '\'' || token[1] == '\0');
}

static int compare_tallies(const void *left, const void *right)
{
    const tally *a = left;
    const tally *b = right;

    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->text, b->text);
}

/* Fills a tally for each distinct token, most frequent first. Returns how many are not marks. */
static size_t rank_words(const gbs_table *table, bool skips_marks, tally *tallies)
{
    const gbs_corpus *corpus = table->corpus;
    size_t count = corpus->words.count;

    for (size_t word = 0; word < count; word++)
        tallies[word].text = corpus->words.texts[word];
    for (size_t at = 0; at < corpus->starts[table->rows]; at++)
        tallies[corpus->tokens[at]].count++;

    for (size_t mark = 0; mark < GBS_FIRST_WORD; mark++) {
        const size_t word = gbs_labels_find(&corpus->words, marks[mark]);

        if (word != GBS_NOWHERE) {
            tallies[word].count = 0;
            count--;
        }
    }
    for (size_t word = 0; skips_marks && word < corpus->words.count; word++) {
        if (tallies[word].count > 0 && gbs_is_punctuation(tallies[word].text)) {
            tallies[word].count = 0;
            count--;
        }
    }
    qsort(tallies, corpus->words.count, sizeof *tallies, compare_tallies);
    return count;
}

static gbs_status keep_words(gbs_vocabulary *vocabulary, const gbs_table *table,
                             const tally *tallies, size_t kept)
{
    GBS_TRY(make_room(vocabulary, GBS_FIRST_WORD + kept, table->corpus->tokenize));
    for (size_t mark = 0; mark < GBS_FIRST_WORD; mark++)
        GBS_TRY(add_word(vocabulary, marks[mark], 0));

    size_t unknown = table->corpus->starts[table->rows];
    for (size_t word = 0; word < kept; word++) {
        GBS_TRY(add_word(vocabulary, tallies[word].text, (double)tallies[word].count));
        unknown -= tallies[word].count;
    }
    vocabulary->counts[GBS_UNKNOWN_WORD] = (double)unknown;
    vocabulary->counts[GBS_SENTENCE_END] = (double)table->rows;
    return GBS_OK;
}

static void announce(const gbs_vocabulary *vocabulary, const gbs_table *table, size_t distinct,
                     const gbs_context *ctx)
{
    const size_t tokens = table->corpus->starts[table->rows];
    const double unknown = vocabulary->counts[GBS_UNKNOWN_WORD];
    char share[2 * GBS_NUMBER_SIZE] = "";

    if (unknown > 0)
        gbs_format(share, sizeof share, "; %.3g%% of the tokens are " GBS_UNKNOWN_TEXT,
                   100 * unknown / (double)tokens);
    gbs_notice(ctx, "vocabulary: %zu of %zu word%s kept, from %zu token%s in %zu sentence%s%s",
               vocabulary->words.count - GBS_FIRST_WORD, distinct, gbs_plural(distinct), tokens,
               gbs_plural(tokens), table->rows, gbs_plural(table->rows), share);
}

static gbs_status choose(gbs_vocabulary *vocabulary, const gbs_table *table, tally *tallies,
                         const gbs_context *ctx, const gbs_data_config *config)
{
    const size_t distinct = rank_words(table, config->skips_marks, tallies);
    size_t kept = gbs_min(distinct, gbs_count_or(config->vocabulary, distinct));

    if (distinct == 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: has no words but " GBS_UNKNOWN_TEXT "; check the step that wrote it",
                        table->origin);
    while (kept > 0 && tallies[kept - 1].count < (size_t)config->min_count)
        kept--;
    if (kept == 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: no word comes %zu times; give more text, or --min-count %zu or less",
                        table->origin, (size_t)config->min_count, tallies[0].count);

    GBS_TRY(keep_words(vocabulary, table, tallies, kept));
    announce(vocabulary, table, distinct, ctx);
    return GBS_OK;
}

gbs_status gbs_vocabulary_build(gbs_vocabulary *vocabulary, const gbs_table *table,
                                const gbs_context *ctx, const gbs_data_config *config)
{
    gbs_table *finer = NULL;

    GBS_TRY(gbs_corpus_require(table));
    GBS_TRY(gbs_corpus_refine(table, config->read.tokenize, &finer));
    if (finer != NULL)
        table = finer;

    tally *tallies = gbs_allocate(table->corpus->words.count, sizeof *tallies);
    const gbs_status status =
        tallies != NULL ? choose(vocabulary, table, tallies, ctx, config) : GBS_ERROR_MEMORY;
    free(tallies);
    gbs_table_destroy(finer);
    return status;
}

/* ---- As JSON --------------------------------------------------------------------------------- */

json_t *gbs_vocabulary_to_json(const gbs_vocabulary *vocabulary)
{
    json_t *json = json_pack("{s:s, s:[], s:[]}", "tokenize", tokenize_names[vocabulary->tokenize],
                             "words", "counts");
    json_t *words = json_object_get(json, "words");
    json_t *counts = json_object_get(json, "counts");
    int failed = 0;

    for (size_t word = 0; word < vocabulary->words.count && !failed; word++) {
        failed |= json_array_append_new(words, json_string(vocabulary->words.texts[word]));
        failed |= json_array_append_new(counts, json_integer((json_int_t)vocabulary->counts[word]));
    }
    return gbs_json_unless(failed, json);
}

static gbs_status refuse(const char *cause)
{
    return GBS_FAIL(GBS_ERROR_DATA, "the vocabulary is damaged: %s; copy or train the model again",
                    cause);
}

/* Whether the text would stay one token in a line that we write. */
static bool is_token(const char *text)
{
    const size_t length = text != NULL ? strlen(text) : 0;

    for (size_t at = 0; at < length; at++)
        if ((uint8_t)text[at] <= ' ')
            return false;
    return length > 0 && length <= GBS_LONGEST_TOKEN;
}

static gbs_status read_word(gbs_vocabulary *vocabulary, const json_t *word, const json_t *count)
{
    const size_t number = vocabulary->words.count;
    const char *text = json_string_value(word);
    const bool may_be_unseen = number == GBS_UNKNOWN_WORD || number == GBS_SENTENCE_START;

    if (!is_token(text))
        return refuse("one of its words is not a token");
    if (number < GBS_FIRST_WORD && strcmp(text, marks[number]) != 0)
        return refuse("it does not start with <unk>, </s> and <s>");
    if (gbs_labels_find(&vocabulary->words, text) != GBS_NOWHERE)
        return refuse("it has a word twice");
    if (!json_is_integer(count) || json_integer_value(count) < (may_be_unseen ? 0 : 1) ||
        json_integer_value(count) > (json_int_t)1 << DBL_MANT_DIG)
        return refuse("one of its counts is impossible");
    return add_word(vocabulary, text, (double)json_integer_value(count));
}

gbs_status gbs_vocabulary_from_json(gbs_vocabulary *vocabulary, const json_t *json)
{
    const char *name = json_string_value(json_object_get(json, "tokenize"));
    const json_t *words = json_object_get(json, "words");
    const json_t *counts = json_object_get(json, "counts");
    const size_t count = json_array_size(words);
    int tokenize = GBS_AUTO;

    for (size_t at = 0; name != NULL && at < GBS_COUNT_OF(tokenize_names); at++)
        if (strcmp(name, tokenize_names[at]) == 0)
            tokenize = (int)at;
    if (tokenize == GBS_AUTO)
        return refuse("it names no known way to split text");
    if (count <= GBS_FIRST_WORD || json_array_size(counts) != count)
        return refuse("it lacks words, or a count for each");

    GBS_TRY(make_room(vocabulary, count, tokenize));
    for (size_t word = 0; word < count; word++)
        GBS_TRY(read_word(vocabulary, json_array_get(words, word), json_array_get(counts, word)));
    return GBS_OK;
}

/* ---- Finding a word that a user typed -------------------------------------------------------- */

enum {
    MAX_SUGGESTIONS = 3,
    BYTES_SHOWN = 200 /* of the word, so that the message keeps room for its remedy */
};

/* Takes the nearest of the candidates out of them. Of equally near words, the commoner wins. */
static const char *take_nearest(const gbs_vocabulary *vocabulary, const char **candidates,
                                const char *word)
{
    const char *nearest = gbs_nearest_spelling(word, candidates, vocabulary->words.count);

    if (nearest != NULL)
        candidates[gbs_labels_find(&vocabulary->words, nearest)] = NULL;
    return nearest;
}

static gbs_status refuse_word(const gbs_vocabulary *vocabulary, const char *word, const char *lower)
{
    const char **candidates = gbs_allocate(vocabulary->words.count, sizeof *candidates);
    const char *found[MAX_SUGGESTIONS];
    char remedy[GBS_MESSAGE_SIZE] = "";
    size_t count = 0;

    if (candidates == NULL)
        return GBS_ERROR_MEMORY;
    for (size_t at = GBS_FIRST_WORD; at < vocabulary->words.count; at++)
        candidates[at] = vocabulary->words.texts[at];

    /* Where case counts, "KING" is far from "king" by its bytes, and yet a likely slip. */
    const bool only_case_differs = gbs_labels_find(&vocabulary->words, lower) != GBS_NOWHERE;
    const bool ignores_case = only_case_differs || vocabulary->tokenize == GBS_TOKENIZE_WORDS;
    for (; count < MAX_SUGGESTIONS; count++) {
        found[count] = take_nearest(vocabulary, candidates, ignores_case ? lower : word);
        if (found[count] == NULL)
            break;
    }
    free(candidates);

    for (size_t at = 0; at < count; at++) {
        const char *joint = at + 1 < count ? ", " : " or ";

        gbs_append(remedy, sizeof remedy, "%s\"%s\"%s", at > 0 ? joint : "did you mean ", found[at],
                   at + 1 == count ? "?" : "");
    }
    return GBS_FAIL(GBS_ERROR_DATA, "\"%.*s\" is not in the model's vocabulary; %s", BYTES_SHOWN,
                    word, count > 0 ? remedy : "give one word that is common in its training text");
}

static gbs_status find(const gbs_vocabulary *vocabulary, const char *word, const char *lower,
                       uint32_t *number)
{
    const size_t found = gbs_labels_find(&vocabulary->words,
                                         vocabulary->tokenize == GBS_TOKENIZE_WORDS ? lower : word);

    if (found == GBS_NOWHERE)
        return refuse_word(vocabulary, word, lower);
    *number = (uint32_t)found;
    return GBS_OK;
}

gbs_status gbs_vocabulary_find(const gbs_vocabulary *vocabulary, const char *word, uint32_t *number)
{
    gbs_table *typed = NULL;

    GBS_TRY(gbs_corpus_from_text("the word", word, GBS_TOKENIZE_WORDS, &typed));

    const gbs_corpus *split = typed->corpus;
    const gbs_status status =
        find(vocabulary, word, split->token_count == 1 ? split->words.texts[0] : word, number);
    gbs_table_destroy(typed);
    return status;
}
