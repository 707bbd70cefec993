/* Codes by coordinate descent, and the dictionary by the gradient at those codes. */
#include <string.h>

#include "models/sparse_coding/sparse_coding.h"

enum {
    MAX_PASSES = 1000
};

#define TRAINING_TOLERANCE 0.01F

gbs_dictionary gbs_dictionary_alloc(gbs_arena *arena, const gbs_graph *graph)
{
    const size_t count = graph->groups[GBS_CODE].units.count;
    gbs_dictionary dictionary = {graph, gbs_values_alloc(arena, GBS_REALS, count, count)};

    dictionary.atoms =
        gbs_values_alloc(arena, GBS_REALS, count, graph->groups[GBS_CELLS].units.count);
    dictionary.products = gbs_values_alloc(arena, GBS_REALS, count, count);
    for (size_t atom = 0; !arena->failed && atom < count; atom++)
        gbs_reals_of(dictionary.identity, atom)[atom] = 1;
    return dictionary;
}

static void read_atoms(const gbs_dictionary *dictionary)
{
    const gbs_coupling *coupling = dictionary->graph->couplings;

    coupling->ops->input(coupling, GBS_DOWN, dictionary->atoms, false, dictionary->identity,
                         (gbs_lists){0});
}

void gbs_dictionary_read(const gbs_dictionary *dictionary)
{
    const gbs_coupling *coupling = dictionary->graph->couplings;

    read_atoms(dictionary);
    coupling->ops->input(coupling, GBS_UP, dictionary->products, false, dictionary->atoms,
                         (gbs_lists){0});
}

static void normalise_atoms(const gbs_dictionary *dictionary)
{
    const gbs_coupling *coupling = dictionary->graph->couplings;
    const gbs_values atoms = dictionary->atoms;

    read_atoms(dictionary);
    for (size_t atom = 0; atom < atoms.rows; atom++) {
        const float *weights = gbs_reals_of(atoms, atom);
        const float length = (float)sqrt(gbs_cpu()->dot(weights, weights, atoms.count));

        for (size_t cell = 0; length > 0 && cell < atoms.count; cell++)
            *coupling->ops->entry(coupling, cell, atom) /= length;
    }
    gbs_graph_refresh(dictionary->graph);
}

/* `left` holds each atom's product with what the code leaves of the row. */
static float descend(const gbs_dictionary *dictionary, float *code, float *left)
{
    const float *gaps = gbs_code_gaps(dictionary->graph);
    const size_t count = dictionary->products.rows;
    float largest = 0;

    for (size_t atom = 0; atom < count; atom++) {
        const float *products = gbs_reals_of(dictionary->products, atom);
        const float pull = left[atom] + products[atom] * code[atom];
        const float excess = fabsf(pull) + gaps[atom];
        const float best =
            excess > 0 && products[atom] > 0 ? copysignf(excess, pull) / products[atom] : 0;
        const float change = best - code[atom];

        if (change != 0) {
            gbs_cpu()->add_row(left, -change, products, count);
            code[atom] = best;
            largest = fabsf(change) > largest ? fabsf(change) : largest;
        }
    }
    return largest;
}

void gbs_find_codes(const gbs_dictionary *dictionary, const gbs_batch *batch, float tolerance)
{
    const gbs_state *state = &batch->groups[GBS_CODE];

    memset(state->values.data, 0, batch->rows * state->values.stride);
    for (size_t row = 0; row < batch->rows; row++)
        for (size_t pass = 0; pass < MAX_PASSES; pass++)
            if (descend(dictionary, gbs_reals_of(state->values, row),
                        gbs_reals_of(state->input, row)) <= tolerance)
                break;
    gbs_batch_compute_inputs(batch, batch->graph->marginalized);
}

/* ---- The learner ----------------------------------------------------------------------------- */

/* The gradient is the residual times the code: a positive phase of the row, and a negative one of
 * its reconstruction. */
static gbs_status alloc(gbs_objective *objective, gbs_arena *arena)
{
    const gbs_dictionary dictionary = gbs_dictionary_alloc(arena, objective->graph);

    objective->state = gbs_arena_copy(arena, &dictionary, 1, sizeof dictionary);
    objective->each = 1;
    objective->negatives = gbs_batch_alloc(arena, objective->graph, objective->max_rows, false);
    return gbs_arena_status(arena);
}

static void fill(const gbs_objective *objective, const gbs_train_chunk *chunk)
{
    const gbs_state *data = chunk->data->groups;
    gbs_batch echo;

    gbs_find_codes(objective->state, chunk->data, TRAINING_TOLERANCE);
    gbs_batch_slice(&echo, &objective->negatives, chunk->negatives);
    gbs_values_copy(echo.groups[GBS_CELLS].values, data[GBS_CELLS].input);
    gbs_values_copy(echo.groups[GBS_CODE].values, data[GBS_CODE].values);
}

static void start(gbs_objective *objective)
{
    objective->gradient.averaged[GBS_POSITIVE] = objective->gradient.averaged[GBS_NEGATIVE] = 0;
    normalise_atoms(objective->state);
}

static void prepare(gbs_objective *objective, gbs_train_step now)
{
    (void)now;
    gbs_dictionary_read(objective->state);
}

static void follow(gbs_objective *objective, gbs_train_step now)
{
    (void)now;
    normalise_atoms(objective->state);
}

const gbs_method gbs_dictionary_learning = {
    {GBS_TWO_PHASE("dictionary learning")}, alloc, fill, start, prepare, follow};
