/* A corpus seen through a vocabulary, as the window of words that ends at each token. */
#ifndef GBS_DATA_TEXT_WINDOWS_H
#define GBS_DATA_TEXT_WINDOWS_H

#include "base/run/parallel.h"
#include "data/text/vocabulary.h"

enum {
    GBS_WIDEST_WINDOW = 16 /* in words */
};

/* It starts from {0}, and is read-only once open. Release it even on failure. */
typedef struct gbs_windows {
    const gbs_table *table; /* borrowed */
    size_t width;
    size_t count;   /* the tokens to predict: the words, and an end for each sentence */
    size_t unknown; /* the words that the vocabulary lacks; a literal <unk> is not among them */

    float *prob_unknown; /* for each word, the chance that learning takes it for <unk> */

    uint32_t *stream; /* `count` numbers in the vocabulary, none of which is <s> */
    uint32_t *starts; /* rows + 1: each sentence's first position */
} gbs_windows;

/* A corpus that was split at spaces is split further if the vocabulary's text was. So positions
 * are those of `stream`, and say nothing of the table's own tokens. */
gbs_status gbs_windows_open(gbs_windows *windows, const gbs_vocabulary *vocabulary,
                            const gbs_table *table, size_t width);

/* Sets `prob_unknown`, for the text that the vocabulary was made of. */
gbs_status gbs_windows_expect_unknown(gbs_windows *windows, const gbs_vocabulary *vocabulary);

/* The `width` words that end at `position`, with <s> for those before the sentence's start. */
void gbs_windows_read(const gbs_windows *windows, size_t position, uint32_t *words);

/* A sentence's positions, of which the last is its end. */
gbs_range gbs_windows_sentence(const gbs_windows *windows, size_t row);

void gbs_windows_release(gbs_windows *windows);

#endif
