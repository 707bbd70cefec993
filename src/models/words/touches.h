/* What both learners of a word model do: load windows, and step the vectors of a few words. */
#ifndef GBS_MODELS_WORDS_TOUCHES_H
#define GBS_MODELS_WORDS_TOUCHES_H

#include "train/learners/objective.h"

typedef struct gbs_touches {
    float *waits;     /* for each word, the mean number of updates between its touches */
    uint32_t *places; /* each word's among the touched, plus one; or zero */
} gbs_touches;

/* Also gives the objective's gradient room for `most` words. */
gbs_touches gbs_touches_alloc(gbs_arena *arena, gbs_objective *objective, size_t most);

/* How often a word comes in an update's windows, on average. */
double gbs_expected_touches(const gbs_objective *objective, size_t word);

/* The words of an update's window, some of which may be taken for <unk>. */
void gbs_read_training_window(const gbs_update *job, size_t row, uint32_t *words);

/* Adds the slopes in the words' input at some positions of a batch to their vectors' gradients. */
void gbs_touch_words(const gbs_touches *touches, gbs_touched *touched, const gbs_batch *windows,
                     gbs_range positions);

/* Ends an update's touches, once the step is made. */
void gbs_clear_touches(const gbs_touches *touches, gbs_touched *touched);

#endif
