/* Fields and gradients through lists of links. */
#include "couplings/sparse.h"

#include <string.h>

typedef struct weighted_link {
    uint32_t slot, weight; /* at the other end; the number of the weight */
} weighted_link;

typedef struct link_lists {
    gbs_pairs pairs;     /* first, so that the links are a layout too */
    size_t count;        /* of weights */
    uint32_t (*ends)[2]; /* each weight's lower and upper slot */

    /* For each way, slot s has the links from first[s] up to first[s + 1]. */
    uint32_t *first[2];
    weighted_link *list[2];
} link_lists;

/* Counts the weights, and lists their ends if there is room for them yet. */
static size_t list_ends(const gbs_coupling *coupling, const gbs_pairs *pairs, uint32_t (*ends)[2])
{
    const gbs_units *units = coupling->ends;
    size_t listed = 0;

    for (const gbs_pair *pair = pairs->each; pair < pairs->each + pairs->count; pair++) {
        if (pair->group[0] != coupling->lower || pair->group[1] != coupling->upper)
            continue;

        const size_t across = gbs_unit_slots(&units[1], pair->unit[1]);
        const size_t weights = gbs_unit_slots(&units[0], pair->unit[0]) * across;

        for (size_t i = 0; ends != NULL && i < weights; i++) {
            ends[listed + i][0] = units[0].first_slot[pair->unit[0]] + i / across;
            ends[listed + i][1] = units[1].first_slot[pair->unit[1]] + i % across;
        }
        listed += weights;
    }
    return listed;
}

/* A counting sort by the slot that a link starts from. `first` has two spare entries. */
static void sort_links(const gbs_coupling *coupling, gbs_direction direction, size_t slots)
{
    const link_lists *links = coupling->layout;
    const size_t last_end = gbs_is_within(coupling) ? GBS_DOWN : direction;
    uint32_t *first = links->first[direction];

    for (size_t end = direction; end <= last_end; end++)
        for (size_t weight = 0; weight < links->count; weight++)
            first[links->ends[weight][end] + 2]++;
    for (size_t slot = 0; slot < slots; slot++)
        first[slot + 2] += first[slot + 1];
    for (size_t end = direction; end <= last_end; end++)
        for (size_t weight = 0; weight < links->count; weight++)
            links->list[direction][first[links->ends[weight][end] + 1]++] =
                (weighted_link){links->ends[weight][1 - end], (uint32_t)weight};
}

static gbs_status shape(gbs_coupling *coupling, gbs_arena *arena, const void *layout)
{
    const gbs_pairs *pairs = layout;
    const gbs_units *units = coupling->ends;
    const size_t weights = list_ends(coupling, pairs, NULL);
    link_lists *links = gbs_arena_alloc(arena, 1, sizeof *links);

    GBS_TRY(gbs_arena_status(arena));
    if (weights > INT32_MAX)
        return GBS_FAIL(GBS_ERROR_MEMORY, "--graph: %zu weights are too many; list fewer pairs",
                        weights);
    *links = (link_lists){
        {gbs_arena_copy(arena, pairs->each, pairs->count, sizeof *pairs->each), pairs->count},
        weights,
        gbs_arena_alloc(arena, weights, sizeof *links->ends)};
    for (gbs_direction direction = GBS_UP; direction <= gbs_last_direction(coupling); direction++) {
        links->first[direction] =
            gbs_arena_alloc(arena, units[direction].width + 2, sizeof(uint32_t));
        links->list[direction] = gbs_arena_alloc(arena, 2 * weights, sizeof(weighted_link));
    }
    GBS_TRY(gbs_arena_status(arena));

    coupling->layout = links;
    coupling->count = coupling->places = weights;
    coupling->size = gbs_padded(weights);
    coupling->cost = gbs_input_cost(coupling, 1);
    list_ends(coupling, pairs, links->ends);
    for (gbs_direction direction = GBS_UP; direction <= gbs_last_direction(coupling); direction++)
        sort_links(coupling, direction, units[direction].width);
    return GBS_OK;
}

/* Entry `at` of a row: returns its value, and gives the slot that it acts through. */
static float value_at(gbs_values values, size_t row, size_t at, size_t *slot)
{
    *slot = values.form == GBS_INDICES ? gbs_indices_of(values, row)[at] : at;
    if (values.form == GBS_REALS)
        return gbs_reals_of(values, row)[at];
    return values.form == GBS_INDICES || gbs_bit(gbs_bits_of(values, row), at) ? 1 : 0;
}

static void add_slot(const gbs_coupling *coupling, gbs_direction direction, float *input,
                     size_t slot, float size)
{
    const link_lists *links = coupling->layout;
    const weighted_link *list = links->list[direction];
    const uint32_t *first = links->first[direction];

    for (const weighted_link *link = list + first[slot]; link < list + first[slot + 1]; link++)
        input[link->slot] += size * coupling->weights[link->weight];
}

static void add_listed(const gbs_coupling *coupling, gbs_direction direction, float *input,
                       gbs_lists lists, size_t row)
{
    const size_t ones = lists.ones != NULL ? lists.ones[row] : lists.length[row];

    for (size_t i = 0; i < lists.length[row]; i++)
        add_slot(coupling, direction, input, lists.index[row * lists.stride + i],
                 i < ones ? 1 : -1);
}

static void compute_inputs(const gbs_coupling *coupling, gbs_direction direction, gbs_values input,
                           bool add, gbs_values values, gbs_lists lists)
{
    if (!add)
        memset(input.data, 0, input.rows * input.stride);
    for (size_t row = 0; row < input.rows; row++) {
        if (values.form != GBS_REALS)
            add_listed(coupling, direction, gbs_reals_of(input, row), lists, row);
        for (size_t slot = 0; values.form == GBS_REALS && slot < values.count; slot++)
            add_slot(coupling, direction, gbs_reals_of(input, row), slot,
                     gbs_reals_of(values, row)[slot]);
    }
}

static void add_flip(const gbs_coupling *coupling, gbs_direction direction, float *input,
                     gbs_flip flip)
{
    add_slot(coupling, direction, input, flip.on, flip.size);
    if (flip.off != flip.on)
        add_slot(coupling, direction, input, flip.off, -flip.size);
}

static float *entry(const gbs_coupling *coupling, size_t lower, size_t upper)
{
    const link_lists *links = coupling->layout;

    for (size_t at = links->first[GBS_UP][lower]; at < links->first[GBS_UP][lower + 1]; at++)
        if (links->list[GBS_UP][at].slot == upper)
            return coupling->weights + links->list[GBS_UP][at].weight;
    return NULL;
}

static gbs_weight_place place(const gbs_coupling *coupling, size_t number)
{
    const link_lists *links = coupling->layout;

    return (gbs_weight_place){{links->ends[number][0], links->ends[number][1]}, number};
}

/* sums[weight] += the sum over rows of the value at one end times `weighted` at the other. Within
 * one group, both ends take their turn. */
static void add_outer(const gbs_coupling *coupling, gbs_direction direction, float *sums,
                      gbs_values values, gbs_values weighted)
{
    const link_lists *links = coupling->layout;
    const weighted_link *list = links->list[direction];
    const uint32_t *first = links->first[direction];

    for (size_t row = 0; row < values.rows; row++) {
        const float *others = gbs_reals_of(weighted, row);

        for (size_t at = 0, slot = 0; at < values.count; at++) {
            const float value = value_at(values, row, at, &slot);

            for (size_t i = first[slot]; value != 0 && i < first[slot + 1]; i++)
                sums[list[i].weight] += value * others[list[i].slot];
        }
    }
}

static void add_gradient(const gbs_coupling *coupling, size_t tile,
                         const gbs_statistics *statistics, gbs_outer scratch, float *sums)
{
    (void)tile, (void)scratch;
    for (const gbs_outer_term *term = statistics->terms;
         term < statistics->terms + statistics->term_count; term++)
        add_outer(coupling, GBS_UP, sums, term->values,
                  gbs_values_slice(statistics->upper.floats,
                                   (gbs_range){term->first, term->values.rows}));
    if (gbs_is_within(coupling))
        gbs_cpu()->scale_row(sums, 0.5F, coupling->size);
}

static void add_residuals(const gbs_coupling *sums, gbs_range strips, const gbs_values values[2],
                          const gbs_values residuals[2], gbs_outer *scratch)
{
    (void)strips, (void)scratch;
    for (gbs_direction direction = GBS_UP; direction <= gbs_last_direction(sums); direction++)
        add_outer(sums, direction, sums->weights, values[direction], residuals[1 - direction]);
}

const gbs_coupling_ops gbs_sparse = {
    shape,        compute_inputs, add_flip, gbs_entry_weight,
    add_gradient, entry,          place,    .add_residuals = add_residuals};
