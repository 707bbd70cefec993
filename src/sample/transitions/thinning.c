/* Offers come from a Poisson number of lots, so each unit's are independent of all others'. */
#include "sample/transitions/thinning.h"

#include <string.h>

#include "couplings/dense.h"
#include "units/special.h"

enum {
    VISIBLE,
    HIDDEN,
    LOTS_A_UNIT = 2,    /* at least */
    MAX_LOTS = 1 << 23, /* which a uniform tells apart */
    RUN = 4 * GBS_PANEL
};

#define OFFERS_A_RATE 3.0
#define MAX_OFFERS 3.0  /* to one unit, which then has a chance of 0.95 */
#define OFFER_COST 40.0 /* beside its weights, in the units of gbs_graph_sweep_cost() */

double gbs_thinning_share(const gbs_graph *graph, double entries)
{
    const gbs_units *visible = &graph->groups[VISIBLE].units;

    if (graph->group_count != 2 || graph->visible != gbs_only(VISIBLE) || graph->lateral ||
        visible->kind != &gbs_binary || graph->groups[HIDDEN].units.kind != &gbs_binary ||
        visible->count > MAX_LOTS / LOTS_A_UNIT)
        return 1;
    return (OFFERS_A_RATE + 1) * fmax(1, entries) *
           (OFFER_COST + (double)graph->groups[HIDDEN].units.stride) / gbs_graph_sweep_cost(graph);
}

gbs_thinning gbs_thinning_alloc(gbs_arena *arena, const gbs_graph *graph)
{
    const size_t count = graph->groups[VISIBLE].units.count;
    gbs_thinning thinning = {1};

    while (thinning.lots < LOTS_A_UNIT * count)
        thinning.lots *= 2;
    thinning.owners = gbs_arena_alloc(arena, thinning.lots, sizeof *thinning.owners);
    thinning.chances = gbs_arena_alloc(arena, count, sizeof *thinning.chances);
    return thinning;
}

static double offers_wanted(const gbs_graph *graph, size_t unit)
{
    return fmin(MAX_OFFERS,
                OFFERS_A_RATE * gbs_sigmoid(graph->base[graph->groups[VISIBLE].offset + unit]));
}

/* Every unit has one lot, and the rest are shared out by the offers that each should get. */
void gbs_thinning_aim(gbs_thinning *thinning, const gbs_graph *graph)
{
    const size_t count = graph->groups[VISIBLE].units.count;
    const double spare = (double)(thinning->lots - count);
    double total = 0;
    double so_far = 0;

    for (size_t unit = 0; unit < count; unit++)
        total += offers_wanted(graph, unit);
    thinning->offers = total;

    for (size_t unit = 0, lot = 0; unit < count; unit++) {
        so_far += offers_wanted(graph, unit);

        const size_t end = unit + 1 + (size_t)lround(spare * so_far / total);
        thinning->chances[unit] =
            (float)-expm1(-thinning->offers * (double)(end - lot) / (double)thinning->lots);
        for (; lot < end; lot++)
            thinning->owners[lot] = (uint32_t)unit;
    }
}

/* Adds the units that get an offer to one chain's list, unless they are on. `before` marks them. */
static size_t list_offers(const gbs_thinning *thinning, const gbs_batch *chain, gbs_rng_key rng)
{
    const gbs_state *state = &chain->groups[VISIBLE];
    const uint64_t *on = gbs_bits_of(state->values, 0);
    uint64_t *marks = gbs_bits_of(state->before, 0);
    gbs_stream stream = gbs_stream_at(&rng, 0, UINT32_MAX);
    const size_t count =
        (size_t)gbs_poisson.law->draw(&(gbs_unit){.params = {log(thinning->offers)}}, &stream);
    size_t length = *state->lists.length;

    for (size_t first = 0; first < count; first += RUN) {
        float uniforms[RUN];
        uint32_t units[RUN];

        gbs_cpu()->uniforms(uniforms, first, gbs_min(RUN, count - first), &rng, 0);
        for (size_t i = 0; i < gbs_min(RUN, count - first); i++)
            units[i] = thinning->owners[(int)(uniforms[i] * (float)thinning->lots)];
        for (size_t i = 0; i < gbs_min(RUN, count - first); i++) {
            const uint32_t unit = units[i];

            state->lists.index[length] = unit;
            length += gbs_bit(on, unit) + gbs_bit(marks, unit) == 0;
            gbs_set_bit(marks, unit, true);
        }
    }
    return length;
}

/* odds = exp(-theta) of some units, given the hidden units as floats. */
static void find_odds_against(float *odds, const gbs_graph *graph, const float *hidden,
                              const uint32_t *units, size_t count)
{
    const gbs_panels weights = gbs_dense_panels(graph->couplings, GBS_UP);
    const float *biases = graph->groups[VISIBLE].units.params;
    _Alignas(64) float inputs[RUN];

    for (size_t i = 0; i < gbs_padded(count); i++)
        odds[i] = i < count ? -biases[units[i]] : 0;
    for (size_t column = 0; column < weights.columns; column += GBS_PANEL) {
        gbs_cpu()->dot_rows(inputs, gbs_panel_at(weights, 0, column), units, count,
                            hidden + column);
        gbs_cpu()->add_row(odds, -1, inputs, count);
    }
    gbs_cpu()->exponentials(odds, count);
}

/* The chain's list holds the units that are on, before and after. */
static void draw_visible(const gbs_thinning *thinning, const gbs_batch *chain, gbs_rng_key rng)
{
    const gbs_state *state = &chain->groups[VISIBLE];
    const gbs_values hidden = chain->groups[HIDDEN].input; /* stale from here on */
    const size_t were_on = *state->lists.length;
    const size_t length = list_offers(thinning, chain, rng);
    uint32_t *list = state->lists.index;
    uint32_t kept = 0;

    gbs_values_as_reals(hidden, chain->groups[HIDDEN].values);
    rng.purpose = GBS_FOR_THINNING;
    for (size_t first = 0; first < length; first += RUN) {
        const size_t count = gbs_min(RUN, length - first);
        _Alignas(64) float odds[RUN];
        float chances[RUN], uniforms[RUN];

        for (size_t i = 0; i < count; i++)
            chances[i] = thinning->chances[list[first + i]];
        find_odds_against(odds, chain->graph, gbs_reals_of(hidden, 0), list + first, count);
        gbs_cpu()->uniforms(uniforms, first, count, &rng, 0);
        for (size_t i = 0; i < count; i++) {
            const uint32_t unit = list[first + i];
            const float over_p = chances[i] * (1 + odds[i]); /* c / p */
            const bool is_on = first + i < were_on ? uniforms[i] * (1 + odds[i]) >=
                                                         odds[i] * (over_p < 1 ? over_p : 1)
                                                   : uniforms[i] * over_p < 1;

            gbs_set_bit(gbs_bits_of(state->values, 0), unit, is_on);
            gbs_set_bit(gbs_bits_of(state->before, 0), unit, false);
            list[kept] = unit;
            kept += is_on;
        }
    }
    *state->lists.length = kept;
}

void gbs_thinned_sweeps(const gbs_thinning *thinning, const gbs_batch *chains, gbs_rng_key rng,
                        size_t sweeps)
{
    const gbs_coupling *coupling = chains->graph->couplings;

    for (gbs_range row = {0, 1}; row.first < chains->rows; row.first++) {
        gbs_batch chain;

        gbs_batch_slice(&chain, chains, row);

        const gbs_state *visible = &chain.groups[VISIBLE];
        const gbs_lists on = gbs_list_active(visible->lists, visible->values);
        gbs_rng_key own = rng;

        memset(visible->before.data, 0, visible->before.stride);
        own.row += (uint32_t)chain.first;
        for (size_t sweep = 0; sweep < sweeps; sweep++) {
            gbs_rng_key next = rng;

            own.tick = rng.tick + sweep;
            next.tick = own.tick + 1;
            draw_visible(thinning, &chain, own);
            coupling->ops->input(coupling, GBS_UP, chain.groups[HIDDEN].input, false,
                                 visible->values, on);
            gbs_batch_sample(&chain, gbs_only(HIDDEN), gbs_untempered(chain.graph), next);
        }
    }
}
