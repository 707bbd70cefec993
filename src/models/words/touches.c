/* The gradient of the few vectors that an update has met. */
#include "models/words/touches.h"

#include "couplings/embedding.h"

gbs_touches gbs_touches_alloc(gbs_arena *arena, gbs_objective *objective, size_t most)
{
    const gbs_tile vectors = gbs_embedding_vectors(objective->graph->couplings);

    most = gbs_min(most, vectors.rows);
    objective->gradient.touched =
        (gbs_touched){0, gbs_arena_alloc(arena, most, sizeof(uint32_t)),
                      gbs_arena_alloc(arena, most, sizeof(float)),
                      gbs_values_alloc(arena, GBS_REALS, most, vectors.width)};
    return (gbs_touches){gbs_arena_alloc(arena, vectors.rows, sizeof(float)),
                         gbs_arena_alloc(arena, vectors.rows, sizeof(uint32_t))};
}

double gbs_expected_touches(const gbs_objective *objective, size_t word)
{
    const gbs_units *words = &objective->graph->groups[0].units;
    double touches = 0;

    for (size_t position = 0; position < words->count; position++)
        touches += (double)objective->max_rows *
                   exp((double)words->params[words->first_slot[position] + word]);
    return touches;
}

void gbs_read_training_window(const gbs_update *job, size_t row, uint32_t *words)
{
    const gbs_windows *windows = job->rows.windows;
    const gbs_rng_key rng = {job->now.seed, GBS_FOR_DROPOUT, .tick = job->now.epoch};
    const size_t last = job->rows.numbers[row];

    gbs_windows_read(windows, last, words);
    for (size_t at = 0; at < windows->width; at++)
        if (words[at] >= GBS_FIRST_WORD && gbs_row_uniform(rng, last + 1 + at - windows->width, 0) <
                                               windows->prob_unknown[words[at]])
            words[at] = GBS_UNKNOWN_WORD;
}

static void touch(const gbs_touches *touches, gbs_touched *touched, uint32_t word,
                  const float *slope)
{
    if (touches->places[word] == 0) {
        memset(gbs_reals_of(touched->sums, touched->count), 0, touched->sums.stride);
        touched->categories[touched->count] = word;
        touched->waits[touched->count] = touches->waits[word];
        touches->places[word] = (uint32_t)++touched->count;
    }
    gbs_cpu()->add_row(gbs_reals_of(touched->sums, touches->places[word] - 1), 1, slope,
                       touched->sums.count);
}

void gbs_touch_words(const gbs_touches *touches, gbs_touched *touched, const gbs_batch *windows,
                     gbs_range positions)
{
    const gbs_units *words = &windows->graph->groups[0].units;
    const size_t width = gbs_embedding_vectors(windows->graph->couplings).stride;
    const gbs_state *state = &windows->groups[0];

    for (size_t row = 0; row < windows->rows; row++)
        for (size_t at = positions.first; at < positions.first + positions.count; at++)
            touch(touches, touched, (uint32_t)gbs_units_get(words, state->values, row, at),
                  gbs_reals_of(state->input, row) + at * width);
}

void gbs_clear_touches(const gbs_touches *touches, gbs_touched *touched)
{
    for (; touched->count > 0; touched->count--)
        touches->places[touched->categories[touched->count - 1]] = 0;
}
