/* With u = W + c for a word, its echo has the units on whose u is positive. Its term is then
 * b + sum u / 2 + sum |u| / 2, of which the first part is the word's level under half-on units. */
#include "couplings/dense.h"
#include "models/topics/topics.h"

static float *weight_at(const gbs_graph *graph, size_t term, size_t unit)
{
    return gbs_panels_entry(gbs_dense_panels(graph->couplings, GBS_UP), term, unit);
}

double gbs_echo_merit(const gbs_graph *graph, size_t term)
{
    const gbs_units *topics = &graph->groups[GBS_TOPICS].units;
    double merit = graph->groups[GBS_TERMS].units.params[term];
    float sums[GBS_BLOCK] = {0};

    for (size_t first = 0; first < topics->stride; first += GBS_BLOCK) {
        const float *weights = weight_at(graph, term, first);

        for (size_t i = 0; i < GBS_BLOCK; i++) {
            const float sum = weights[i] + topics->params[first + i];

            sums[i] += sum > 0 ? sum : 0;
        }
    }
    for (size_t i = 0; i < GBS_BLOCK; i++)
        merit += sums[i];
    return merit;
}

/* One soft threshold, as for an L1 penalty, that leaves the word's level as it is. */
void gbs_damp_echo(const gbs_graph *graph, size_t term, double most)
{
    const gbs_units *topics = &graph->groups[GBS_TOPICS].units;
    const float cut = (float)(2 * (gbs_echo_merit(graph, term) - most) / (double)topics->count);
    float change = 0;

    for (size_t first = 0; cut > 0 && first < topics->count; first += GBS_PANEL) {
        float *weights = weight_at(graph, term, first);

        for (size_t i = 0; i < gbs_min(GBS_PANEL, topics->count - first); i++) {
            const float sum = weights[i] + topics->params[first + i];
            const float step = sum > cut ? cut : (sum < -cut ? -cut : sum);

            weights[i] -= step;
            change += step;
        }
    }
    graph->groups[GBS_TERMS].units.params[term] += change / 2;
}

void gbs_topic_chain_start_at_echo(const gbs_topic_chains *chains, size_t chain, size_t term)
{
    const gbs_graph *graph = chains->batch.graph;
    const gbs_units *topics = &graph->groups[GBS_TOPICS].units;

    for (size_t unit = 0; unit < topics->count; unit++)
        gbs_set_bit(gbs_bits_of(chains->batch.groups[GBS_TOPICS].values, chain), unit,
                    *weight_at(graph, term, unit) + topics->params[unit] > 0);
}
