/* The coupling of a jump, which keeps the units that suit the component that it goes to. */
#include "device/cpu/cpu.h"
#include "units/strips.h"

/* log of Q_to(x) Q_from(y) / (Q_from(x) Q_to(y)), for one unit. */
static float log_odds_to_keep(const gbs_units *from, const gbs_units *to, size_t unit, double x,
                              double y)
{
    const gbs_input_row none = {0};
    const gbs_flip flip = gbs_units_flip(from, unit, y, x);

    if (from->kind->param_count > 1)
        return (float)(gbs_unit_energy(from, unit, none, x) - gbs_unit_energy(to, unit, none, x) +
                       gbs_unit_energy(to, unit, none, y) - gbs_unit_energy(from, unit, none, y));
    return flip.size * (to->params[flip.on] - from->params[flip.on] -
                        (flip.on != flip.off ? to->params[flip.off] - from->params[flip.off] : 0));
}

static void keep_what_suits(const gbs_state *state, const gbs_units *from, const gbs_units *to,
                            gbs_rng_key rng)
{
    for (gbs_range strip = {0}; gbs_next_strip(&strip, from->count);) {
        _Alignas(64) float odds[GBS_STRIP] = {0};
        float uniforms[GBS_STRIP];
        uint32_t changed[GBS_STRIP] = {0};
        size_t count = 0;

        for (size_t unit = strip.first; unit < strip.first + strip.count; unit++) {
            changed[count] = (uint32_t)unit;
            count += gbs_units_get(from, state->before, 0, unit) !=
                     gbs_units_get(from, state->values, 0, unit);
        }
        for (size_t i = 0; i < count; i++) {
            const float log_odds = log_odds_to_keep(
                from, to, changed[i], gbs_units_get(from, state->before, 0, changed[i]),
                gbs_units_get(from, state->values, 0, changed[i]));

            odds[i] = log_odds < 0 ? log_odds : 0;
        }
        gbs_cpu()->exponentials(odds, count);
        gbs_cpu()->uniforms(uniforms, strip.first, count, &rng, 0);

        for (size_t i = 0; i < count; i++)
            gbs_units_set(from, state->values, 0, changed[i],
                          gbs_units_get(from,
                                        uniforms[i] <= odds[i] ? state->before : state->values, 0,
                                        changed[i]));
    }
}

/* The same for bits, a word at a time. */
static void keep_suitable_bits(const gbs_state *state, const gbs_units *from, const gbs_units *to,
                               gbs_rng_key rng)
{
    const uint64_t *before = gbs_bits_of(state->before, 0);
    uint64_t *values = gbs_bits_of(state->values, 0);

    for (size_t word = 0; word < gbs_words(from->count); word++) {
        const uint64_t changed = before[word] ^ values[word];
        _Alignas(64) float odds[GBS_PANEL] = {0};
        float uniforms[GBS_PANEL];
        uint64_t kept = 0;
        size_t count = 0;

        for (uint64_t left = changed; left != 0; left &= left - 1) {
            const size_t bit = (size_t)__builtin_ctzll(left);
            const size_t unit = word * GBS_PANEL + bit;
            const float log_odds = (float)(2 * (int)(before[word] >> bit & 1) - 1) *
                                   (to->params[unit] - from->params[unit]);

            odds[count++] = (log_odds - fabsf(log_odds)) / 2;
        }
        gbs_cpu()->exponentials(odds, count);
        gbs_cpu()->uniforms(uniforms, word * GBS_PANEL, count, &rng, 0);

        count = 0;
        for (uint64_t left = changed; left != 0; left &= left - 1, count++)
            kept |= (uint64_t)(uniforms[count] <= odds[count]) << __builtin_ctzll(left);
        values[word] ^= kept;
    }
}

void gbs_cpu_keep_suitable(const gbs_batch *batch, gbs_set side, gbs_temperature from,
                           gbs_temperature to, gbs_rng_key rng)
{
    const gbs_graph *graph = batch->graph;
    gbs_batch chain;

    rng.row += (uint32_t)batch->first;
    for (size_t row = 0; row < batch->rows; row++, rng.row++) {
        gbs_batch_slice(&chain, batch, (gbs_range){row, 1});
        for (size_t group = 0; gbs_next_in(side, &group); group++) {
            const gbs_units units[] = {
                gbs_graph_units(graph, group, gbs_temperature_of_row(graph, from, row).params),
                gbs_graph_units(graph, group, gbs_temperature_of_row(graph, to, row).params)};

            rng.group = (uint32_t)group;
            (chain.groups[group].values.form == GBS_BITS ? keep_suitable_bits : keep_what_suits)(
                &chain.groups[group], &units[0], &units[1], rng);
        }
    }
}
