/* Windows are cut from one stream of numbers, in which an end follows each sentence. */
#include "data/text/windows.h"

#include <math.h>
#include <stdlib.h>

#define NOT_KNOWN UINT32_MAX

#define MAX_DISCOUNT 0.75 /* so that a word which comes once is still learnt */

/* A word that comes often, but in only a few of the text's equal parts, is local, as the name of a
 * character is. New text has others in its place, so it gives up this share of its count. */
#define LOCAL_SHARE 0.2

enum {
    TEXT_PARTS = 20,
    LOCAL_PARTS = 3,
    MIN_LOCAL_COUNT = 10
};

/* The vocabulary's number for each distinct token. An end or a start within a sentence, which only
 * a corpus that was built by hand can hold, is no word that we know. */
static void translate(const gbs_vocabulary *vocabulary, const gbs_labels *words, uint32_t *numbers)
{
    for (size_t word = 0; word < words->count; word++) {
        const size_t number = gbs_labels_find(&vocabulary->words, words->texts[word]);
        const bool is_known =
            number != GBS_NOWHERE && number != GBS_SENTENCE_END && number != GBS_SENTENCE_START;

        numbers[word] = is_known ? (uint32_t)number : NOT_KNOWN;
    }
}

static void fill_stream(gbs_windows *windows, const gbs_table *table, const uint32_t *numbers)
{
    const gbs_corpus *corpus = table->corpus;
    uint32_t position = 0;

    for (size_t row = 0; row < table->rows; row++) {
        for (size_t at = corpus->starts[row]; at < corpus->starts[row + 1]; at++) {
            const uint32_t number = numbers[corpus->tokens[at]];

            windows->unknown += number == NOT_KNOWN;
            windows->stream[position++] = number != NOT_KNOWN ? number : GBS_UNKNOWN_WORD;
        }
        windows->stream[position++] = GBS_SENTENCE_END;
        windows->starts[row + 1] = position;
    }
}

static gbs_status make_stream(gbs_windows *windows, const gbs_vocabulary *vocabulary,
                              const gbs_table *table)
{
    const gbs_corpus *corpus = table->corpus;

    windows->count = corpus->starts[table->rows] + table->rows;
    if (windows->count > UINT32_MAX)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: has %zu tokens with its sentence ends, and %u is the most; "
                        "use a part of it",
                        table->origin, windows->count, UINT32_MAX);

    windows->stream = gbs_allocate(windows->count, sizeof *windows->stream);
    windows->starts = gbs_allocate(table->rows + 1, sizeof *windows->starts);
    if (windows->stream == NULL || windows->starts == NULL)
        return GBS_ERROR_MEMORY;

    uint32_t *numbers = gbs_allocate(corpus->words.count, sizeof *numbers);
    if (numbers == NULL)
        return GBS_ERROR_MEMORY;
    translate(vocabulary, &corpus->words, numbers);
    fill_stream(windows, table, numbers);
    free(numbers);
    return GBS_OK;
}

/* New text has about as many unknown words as this one has words that come once (Good 1953). Those
 * that the vocabulary dropped stand for them already. For those that it kept, every word gives up
 * an equal part of its count. */
static double discount_of(const gbs_vocabulary *vocabulary)
{
    const size_t count = vocabulary->words.count;
    size_t once = 0;

    for (size_t word = GBS_FIRST_WORD; word < count; word++)
        once += vocabulary->counts[word] == 1;
    return fmin(MAX_DISCOUNT, (double)once / (double)gbs_max(1, count - GBS_FIRST_WORD));
}

gbs_status gbs_windows_expect_unknown(gbs_windows *windows, const gbs_vocabulary *vocabulary)
{
    const size_t words = vocabulary->words.count;
    const double discount = discount_of(vocabulary);
    const size_t parts = windows->count / TEXT_PARTS + 1;
    gbs_arena arena = {0};
    size_t *last_part = gbs_arena_alloc(&arena, words, sizeof *last_part); /* counted from 1 */
    size_t *spread = gbs_arena_alloc(&arena, words, sizeof *spread);

    windows->prob_unknown = gbs_allocate(words, sizeof *windows->prob_unknown);

    const gbs_status status =
        windows->prob_unknown != NULL ? gbs_arena_status(&arena) : GBS_ERROR_MEMORY;

    for (size_t at = 0; status == GBS_OK && at < windows->count; at++) {
        spread[windows->stream[at]] += last_part[windows->stream[at]] != at / parts + 1;
        last_part[windows->stream[at]] = at / parts + 1;
    }
    for (size_t word = GBS_FIRST_WORD; status == GBS_OK && word < words; word++)
        windows->prob_unknown[word] =
            (float)(vocabulary->counts[word] >= MIN_LOCAL_COUNT && spread[word] <= LOCAL_PARTS
                        ? LOCAL_SHARE
                        : discount / vocabulary->counts[word]);
    gbs_arena_release(&arena);
    return status;
}

gbs_status gbs_windows_open(gbs_windows *windows, const gbs_vocabulary *vocabulary,
                            const gbs_table *table, size_t width)
{
    gbs_table *finer = NULL;

    *windows = (gbs_windows){table, width};
    GBS_TRY(gbs_corpus_require(table));
    GBS_TRY(gbs_corpus_refine(table, vocabulary->tokenize, &finer));

    const gbs_status status = make_stream(windows, vocabulary, finer != NULL ? finer : table);
    gbs_table_destroy(finer);
    return status;
}

void gbs_windows_read(const gbs_windows *windows, size_t position, uint32_t *words)
{
    bool within_sentence = true;

    for (size_t back = 0; back < windows->width; back++) {
        if (back > position || (back > 0 && windows->stream[position - back] == GBS_SENTENCE_END))
            within_sentence = false;
        words[windows->width - 1 - back] =
            within_sentence ? windows->stream[position - back] : GBS_SENTENCE_START;
    }
}

gbs_range gbs_windows_sentence(const gbs_windows *windows, size_t row)
{
    return (gbs_range){windows->starts[row], windows->starts[row + 1] - windows->starts[row]};
}

void gbs_windows_release(gbs_windows *windows)
{
    free(windows->stream);
    free(windows->starts);
    free(windows->prob_unknown);
    *windows = (gbs_windows){0};
}
