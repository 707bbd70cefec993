/* The words that a model knows, with their numbers and their counts in training. */
#ifndef GBS_DATA_TEXT_VOCABULARY_H
#define GBS_DATA_TEXT_VOCABULARY_H

#include "data/schema/data_config.h"
#include "formats/table/corpus.h"

/* The marks come first. The words follow by falling count, and where that ties, by their bytes. */
enum {
    GBS_UNKNOWN_WORD,   /* <unk> */
    GBS_SENTENCE_END,   /* </s> */
    GBS_SENTENCE_START, /* <s>, which only pads windows and is never predicted */
    GBS_FIRST_WORD
};

/* It starts from {0}. Release it even on failure. */
typedef struct gbs_vocabulary {
    gbs_labels words;
    double *counts; /* <unk> has those of the dropped words, </s> the sentences, and <s> has 0 */
    int tokenize;
} gbs_vocabulary;

/* Counts a corpus under the options "vocabulary", "min_count" and "tokenize", with a notice. */
gbs_status gbs_vocabulary_build(gbs_vocabulary *vocabulary, const gbs_table *table,
                                const gbs_context *ctx, const gbs_data_config *config);

bool gbs_is_punctuation(const char *token);

/* {"tokenize": "spaces", "words": [...], "counts": [...]}, or NULL. */
json_t *gbs_vocabulary_to_json(const gbs_vocabulary *vocabulary);

/* Checks all that it reads. The message has no place, which the caller adds. */
gbs_status gbs_vocabulary_from_json(gbs_vocabulary *vocabulary, const json_t *json);

gbs_status gbs_vocabulary_copy(gbs_vocabulary *copy, const gbs_vocabulary *vocabulary);
void gbs_vocabulary_release(gbs_vocabulary *vocabulary);

/* The number of a word that a user typed, in lower case if the training text was put so. Any other
 * word is an error, which suggests near spellings. */
gbs_status gbs_vocabulary_find(const gbs_vocabulary *vocabulary, const char *word,
                               uint32_t *number);

#endif
