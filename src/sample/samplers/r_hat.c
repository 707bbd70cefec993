/* Split R-hat, and autocorrelation. */
#include "sample/samplers/r_hat.h"

#include <math.h>

#include "device/device.h"

enum {
    MAX_DIRECTIONS = 64 /* of each hidden group */
};

/* Differences below this are the rounding of inputs, and not a chain that is stuck. */
#define MIN_VARIANCE 1e-6

/* A smaller correlation is lost in the noise of its estimate. */
#define MIN_CORRELATION 0.05

static size_t directions_of(const gbs_graph *graph, size_t group)
{
    return gbs_min(graph->groups[group].units.width, MAX_DIRECTIONS);
}

/* The groups whose inputs follow from a state. */
static gbs_set traced(const gbs_graph *graph)
{
    return graph->lateral ? graph->marginalized | graph->retained : graph->marginalized;
}

gbs_trace gbs_trace_alloc(gbs_arena *arena, const gbs_graph *graph, size_t chains)
{
    gbs_trace trace = {chains, 1};

    for (size_t group = 0; gbs_next_in(traced(graph), &group); group++)
        trace.quantities += directions_of(graph, group);
    trace.numbers =
        gbs_arena_alloc(arena, chains, GBS_SNAPSHOTS * trace.quantities * sizeof(double));
    return trace;
}

double *gbs_trace_series(const gbs_trace *trace, size_t snapshot, size_t quantity)
{
    return trace->numbers + (snapshot * trace->quantities + quantity) * trace->chains;
}

void gbs_trace_record(const gbs_trace *trace, size_t snapshot, const gbs_batch *slice, size_t first)
{
    const gbs_graph *graph = slice->graph;
    size_t quantity = 0;

    gbs_batch_log_weights(slice, graph->retained, gbs_untempered(graph),
                          gbs_trace_series(trace, snapshot, quantity++) + first);
    for (size_t group = 0; gbs_next_in(traced(graph), &group); group++) {
        const gbs_state *state = &slice->groups[group];
        const gbs_values input =
            graph->marginalized & gbs_only(group) ? state->input : state->lateral;

        gbs_fetch(slice, input);
        for (size_t slot = 0; slot < directions_of(graph, group); slot++, quantity++)
            for (size_t row = 0; row < slice->rows; row++)
                gbs_trace_series(trace, snapshot, quantity)[first + row] =
                    gbs_reals_of(input, row)[slot];
    }
}

gbs_reach gbs_trace_reach(const gbs_trace *trace, size_t quantity, size_t snapshots)
{
    const double origin = gbs_trace_series(trace, 0, quantity)[0];
    const double n = (double)(trace->chains * snapshots);
    gbs_reach reach = {0, 0, origin, origin, (double)trace->chains};

    for (size_t snapshot = 0; snapshot < snapshots; snapshot++) {
        for (size_t chain = 0; chain < trace->chains; chain++) {
            const double x = gbs_trace_series(trace, snapshot, quantity)[chain];

            reach.mean += (x - origin) / n;
            reach.variance += (x - origin) * (x - origin) / n;
            reach.least = fmin(reach.least, x);
            reach.most = fmax(reach.most, x);
        }
    }
    reach.variance = fmax(0, reach.variance - reach.mean * reach.mean) + MIN_VARIANCE;
    reach.mean += origin;
    return reach;
}

/* Each chain counts as two, of `length` snapshots each, so that a drift shows as well. */
static double r_hat_of(const gbs_trace *trace, size_t quantity, size_t length)
{
    const double origin = gbs_trace_series(trace, 0, quantity)[0];
    const double n = (double)length;
    const double halves = 2 * (double)trace->chains;
    double within = 0;
    double means = 0;
    double squared_means = 0;

    for (size_t half = 0; half < 2 * trace->chains; half++) {
        double sum = 0;
        double squares = 0;

        for (size_t i = 0; i < length; i++) {
            const double x =
                gbs_trace_series(trace, half % 2 * length + i, quantity)[half / 2] - origin;

            sum += x;
            squares += x * x;
        }
        within += (squares - sum * sum / n) / (n - 1) / halves;
        means += sum / n;
        squared_means += sum * sum / (n * n);
    }

    const double between = (squared_means - means * means / halves) / (halves - 1);
    if (!isfinite(between))
        return INFINITY;
    return sqrt((n - 1) / n + fmax(0, between) / (within + MIN_VARIANCE));
}

double gbs_trace_r_hat(const gbs_trace *trace, size_t snapshots)
{
    double largest = 1;

    if (snapshots < 4)
        return INFINITY;
    for (size_t quantity = 0; quantity < trace->quantities; quantity++)
        largest = fmax(largest, r_hat_of(trace, quantity, snapshots / 2));
    return largest;
}

/* Between one snapshot and the next, over all chains, about their common mean. */
static double correlation_of(const gbs_trace *trace, size_t quantity, size_t snapshots)
{
    const double origin = gbs_trace_series(trace, 0, quantity)[0];
    const double n = (double)(trace->chains * (snapshots - 1));
    double sum = 0;
    double squares = 0;
    double squared_steps = 0;

    for (size_t snapshot = 1; snapshot < snapshots; snapshot++) {
        for (size_t chain = 0; chain < trace->chains; chain++) {
            const double x = gbs_trace_series(trace, snapshot, quantity)[chain] - origin;
            const double step =
                x - (gbs_trace_series(trace, snapshot - 1, quantity)[chain] - origin);

            sum += x;
            squares += x * x;
            squared_steps += step * step;
        }
    }
    return 1 - (squared_steps / n + 2 * MIN_VARIANCE) /
                   (2 * (squares / n - sum * sum / (n * n) + MIN_VARIANCE));
}

double gbs_trace_memory(const gbs_trace *trace, size_t snapshots)
{
    double largest = MIN_CORRELATION;

    if (snapshots < 2)
        return INFINITY;
    for (size_t quantity = 0; quantity < trace->quantities; quantity++)
        largest = fmax(largest, correlation_of(trace, quantity, snapshots));
    return -1 / log(largest);
}
