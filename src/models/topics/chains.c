/* Gibbs sampling of the hidden units with the words summed out. A long document's words all but fix
 * its hidden units, so a chain that drew words would never move. A flip multiplies the words'
 * probabilities by one row of factors, and their new sum gives the change in merit. */
#include "couplings/dense.h"
#include "models/topics/topics.h"
#include "units/special.h"

enum {
    TOGETHER = 8 /* chains that share each row of factors while it is in cache */
};

gbs_topic_chains gbs_topic_chains_alloc(gbs_arena *arena, const gbs_graph *graph, size_t count)
{
    const size_t topics = graph->groups[GBS_TOPICS].units.count;

    return (gbs_topic_chains){
        gbs_batch_alloc(arena, graph, count, false), gbs_arena_alloc(arena, count, sizeof(double)),
        gbs_arena_alloc(arena, count, sizeof(double)),
        gbs_values_alloc(arena, GBS_REALS, 2 * topics, graph->groups[GBS_TERMS].units.count),
        gbs_values_alloc(arena, GBS_REALS, count, gbs_words(topics) * GBS_PANEL)};
}

static void find_factors(void *context, gbs_range units, size_t worker)
{
    const gbs_topic_chains *chains = context;
    const gbs_kernels *cpu = gbs_cpu();
    const gbs_panels weights = gbs_dense_panels(chains->batch.graph->couplings, GBS_DOWN);

    (void)worker;
    for (size_t unit = units.first; unit < units.first + units.count; unit++) {
        float *up = gbs_reals_of(chains->factors, unit);
        float *down = gbs_reals_of(chains->factors, chains->factors.rows / 2 + unit);

        for (size_t column = 0; column < weights.columns; column += GBS_PANEL) {
            const gbs_tile panel = gbs_panel_at(weights, unit, column);

            memcpy(up + column, panel.data, panel.width * sizeof *up);
        }
        memcpy(down, up, weights.columns * sizeof *up);
        cpu->scale_row(down, -1, weights.columns);
        cpu->exponentials(up, chains->factors.count);
        cpu->exponentials(down, chains->factors.count);
    }
}

void gbs_topic_chains_follow(const gbs_topic_chains *chains)
{
    const size_t units = chains->factors.rows / 2;

    gbs_parallel_shares(units, gbs_min(units, gbs_team_size()), find_factors, (void *)chains);
}

static double find_merit(const gbs_batch *batch, size_t row)
{
    const gbs_kernels *cpu = gbs_cpu();
    const gbs_units *terms = &batch->graph->groups[GBS_TERMS].units;
    float *probs = gbs_reals_of(batch->groups[GBS_TERMS].values, row);
    float peaks[GBS_BLOCK];
    float peak = -INFINITY;
    double total = 0;

    memcpy(probs, gbs_reals_of(batch->groups[GBS_TERMS].input, row), terms->stride * sizeof *probs);
    cpu->add_row(probs, 1, terms->params, terms->count);
    for (size_t term = terms->count; term < terms->stride; term++)
        probs[term] = *probs;
    memcpy(peaks, probs, sizeof peaks);
    for (size_t first = 0; first < terms->stride; first += GBS_BLOCK)
        for (size_t i = 0; i < GBS_BLOCK; i++)
            peaks[i] = probs[first + i] > peaks[i] ? probs[first + i] : peaks[i];
    for (size_t i = 0; i < GBS_BLOCK; i++)
        peak = peaks[i] > peak ? peaks[i] : peak;

    for (size_t term = 0; term < terms->stride; term++)
        probs[term] -= peak;
    cpu->exponentials(probs, terms->count);
    total = cpu->sum(probs, terms->count);
    cpu->scale_row(probs, (float)(1 / total), terms->count);
    return gbs_values_dot(batch->groups[GBS_TOPICS].values, row,
                          batch->graph->groups[GBS_TOPICS].units.params) +
           peak + log(total);
}

static void try_flip(const gbs_topic_chains *chains, size_t chain, size_t unit)
{
    const gbs_kernels *cpu = gbs_cpu();
    const gbs_units *topics = &chains->batch.graph->groups[GBS_TOPICS].units;
    uint64_t *bits = gbs_bits_of(chains->batch.groups[GBS_TOPICS].values, chain);
    float *probs = gbs_reals_of(chains->batch.groups[GBS_TERMS].values, chain);
    const bool is_on = gbs_bit(bits, unit);
    const float *factors = gbs_reals_of(chains->factors, is_on ? topics->count + unit : unit);
    const double ratio = cpu->dot(probs, factors, chains->factors.count);
    const double gain = log(ratio) + (is_on ? -topics->params[unit] : topics->params[unit]);

    if (gbs_reals_of(chains->uniforms, chain)[unit] >= gbs_sigmoid(chains->lengths[chain] * gain))
        return;
    gbs_set_bit(bits, unit, !is_on);
    cpu->multiply_row(probs, (float)(1 / ratio), factors, chains->factors.count);
    chains->merits[chain] += gain;
}

typedef struct running {
    const gbs_topic_chains *chains;
    size_t sweeps;
    gbs_rng_key rng;
} running;

static void run_some(void *context, gbs_range rows, size_t worker)
{
    const running *job = context;
    const gbs_topic_chains *chains = job->chains;
    const size_t units = chains->factors.rows / 2;
    const size_t end = rows.first + rows.count;
    gbs_rng_key rng = job->rng;
    gbs_batch slice;

    (void)worker;
    gbs_batch_slice(&slice, &chains->batch, rows);
    gbs_batch_compute_inputs(&slice, slice.graph->hidden);
    for (size_t row = 0; row < rows.count; row++)
        chains->merits[rows.first + row] = find_merit(&slice, row);

    for (size_t sweep = 0; sweep < job->sweeps; sweep++, rng.tick++) {
        for (size_t chain = rows.first; chain < end; chain++)
            gbs_cpu()->uniforms(gbs_reals_of(chains->uniforms, chain), 0, units, &rng, chain);
        for (size_t unit = 0; unit < units; unit++)
            for (size_t chain = rows.first; chain < end; chain++)
                try_flip(chains, chain, unit);
    }
}

void gbs_topic_chains_run(const gbs_topic_chains *chains, size_t sweeps, gbs_rng_key rng)
{
    gbs_parallel_shares(chains->batch.rows, gbs_div_ceil(chains->batch.rows, TOGETHER), run_some,
                        &(running){chains, sweeps, rng});
}

void gbs_topic_chain_start_at(const gbs_topic_chains *chains, size_t chain,
                              const gbs_batch *documents, size_t row)
{
    const gbs_values means = documents->groups[GBS_TOPICS].values;

    gbs_cpu()->cut_bits(gbs_bits_of(chains->batch.groups[GBS_TOPICS].values, chain),
                        gbs_reals_of(means, row), NULL, means.count);
}
