/* The effective coupling of two visible slots is the second derivative of minus the free energy:
 * their own weight, plus w' C w over their weights to the hidden units, whose conditional
 * covariance is C. It is exact where those are Gaussian (Tubiana, Cocco and Monasson 2019). */
#include "eval/interactions.h"

#include <string.h>

#include "base/run/parallel.h"
#include "eval/covariance.h"
#include "units/special.h"

/* One thread's scratch space, with a row for each slot of the column in hand. */
typedef struct scratch {
    gbs_values of[GBS_MAX_GROUPS]; /* C w for a hidden group, and w' C w for a visible one */
    double *responses;             /* C w for one slot */
    double *block;                 /* the couplings of one pair */
} scratch;

typedef struct pairing {
    const gbs_graph *graph;
    const gbs_schema *schema;
    double *covariance;
    float *weights; /* of the visible slots in a norm, with a mean of one in each column */
    scratch *scratches;
    gbs_interactions found;
} pairing;

/* The slots of a column that count. */
typedef struct side {
    size_t group, first, count;
    bool is_number;
} side;

static side side_of(const gbs_schema *schema, size_t index)
{
    const gbs_column *column = &schema->columns[index];

    if (column->kind == NULL || column->is_label)
        return (side){0};

    const gbs_units *units = &schema->groups[column->group];
    const bool is_number = column->kind->law != NULL;
    const bool ends_in_gap = gbs_has_gap(schema->alphabet) && !is_number;

    return (side){column->group, units->first_slot[column->unit],
                  gbs_unit_slots(units, column->unit) - ends_in_gap, is_number};
}

/* ---- Through the hidden units ---------------------------------------------------------------- */

static void find_responses(const pairing *job, gbs_slot visible, double *responses)
{
    const gbs_graph *graph = job->graph;
    const size_t slots = gbs_graph_slots(graph, graph->hidden);
    const double *covariances = job->covariance;

    memset(responses, 0, slots * sizeof *responses);
    for (size_t group = 0; gbs_next_in(graph->hidden, &group); group++) {
        for (size_t slot = 0; slot < graph->groups[group].units.width; slot++) {
            const double weight = gbs_weight(graph, visible, (gbs_slot){group, slot});

            for (size_t other = 0; other < slots; other++)
                responses[other] += weight * *covariances++;
        }
    }
}

static void pass_through_hidden(const pairing *job, const scratch *at, side from)
{
    const gbs_graph *graph = job->graph;
    const gbs_range rows = {0, from.count};

    for (size_t row = 0; row < from.count; row++) {
        const double *response = at->responses;

        find_responses(job, (gbs_slot){from.group, from.first + row}, at->responses);
        for (size_t group = 0; gbs_next_in(graph->hidden, &group); group++)
            for (size_t slot = 0; slot < graph->groups[group].units.width; slot++)
                gbs_reals_of(at->of[group], row)[slot] = (float)*response++;
    }

    for (size_t lower = 0; gbs_next_in(graph->visible, &lower); lower++) {
        for (size_t upper = 0; gbs_next_in(graph->hidden, &upper); upper++) {
            const gbs_coupling *coupling = gbs_graph_coupling(graph, lower, upper);

            coupling->ops->input(coupling, GBS_DOWN, gbs_values_slice(at->of[lower], rows),
                                 gbs_hidden_offset(graph, upper) > 0,
                                 gbs_values_slice(at->of[upper], rows), (gbs_lists){0});
        }
    }
}

/* ---- One pair -------------------------------------------------------------------------------- */

/* Returns whether anything joins the two. */
static bool gather_block(const pairing *job, const scratch *at, side one, side other)
{
    bool joined = job->graph->hidden != 0;

    for (size_t a = 0; a < one.count; a++) {
        for (size_t b = 0; b < other.count; b++) {
            const float direct = gbs_weight(job->graph, (gbs_slot){one.group, one.first + a},
                                            (gbs_slot){other.group, other.first + b});

            at->block[a * other.count + b] = (isnan(direct) ? 0.0 : direct) +
                                             gbs_reals_of(at->of[other.group], a)[other.first + b];
            joined |= !isnan(direct);
        }
    }
    return joined;
}

static void centre(double *numbers, size_t count, size_t stride, const float *weights)
{
    double sum = 0;

    for (size_t at = 0; at < count; at++)
        sum += weights[at] * numbers[at * stride];
    for (size_t at = 0; at < count; at++)
        numbers[at * stride] -= sum / (double)count;
}

static float *weights_of(const pairing *job, side of)
{
    return job->weights + job->graph->groups[of.group].offset + of.first;
}

/* What all categories of one column share is only a bias of the other, so it is taken out. */
static double zero_sum_norm(const pairing *job, double *block, side one, side other)
{
    const float *weights[] = {weights_of(job, one), weights_of(job, other)};
    double squares = 0;

    for (size_t a = 0; a < one.count && !other.is_number; a++)
        centre(block + a * other.count, other.count, 1, weights[1]);
    for (size_t b = 0; b < other.count && !one.is_number; b++)
        centre(block + b, one.count, other.count, weights[0]);
    for (size_t at = 0; at < one.count * other.count; at++)
        squares +=
            block[at] * block[at] * weights[0][at / other.count] * weights[1][at % other.count];
    return sqrt(squares);
}

/* The weights of rare letters to hidden units are mostly noise, so there letters count by their
 * frequencies. */
static void weigh_slots(const pairing *job)
{
    const bool by_frequency = job->graph->hidden != 0 && job->schema->alphabet != NULL;

    for (size_t i = 0; i < job->schema->count; i++) {
        const side of = side_of(job->schema, i);
        const float *logs = job->graph->base + job->graph->groups[of.group].offset + of.first;
        gbs_log_sum sum = gbs_empty_log_sum();

        for (size_t at = 0; at < of.count; at++)
            gbs_log_sum_add(&sum, logs[at]);
        for (size_t at = 0; at < of.count; at++)
            weights_of(job, of)[at] =
                by_frequency ? (float)((double)of.count * exp(logs[at] - gbs_log_sum_value(sum)))
                             : 1;
    }
}

static void set_pair(double *matrix, size_t count, size_t i, size_t j, double value)
{
    matrix[i * count + j] = value;
    matrix[j * count + i] = value;
}

static void score_column(void *context, gbs_range columns, size_t worker)
{
    const pairing *job = context;
    const scratch *at = &job->scratches[worker];
    const size_t count = job->schema->count;
    const size_t i = columns.first;
    const side one = side_of(job->schema, i);

    if (one.count == 0)
        return;
    if (job->graph->hidden != 0)
        pass_through_hidden(job, at, one);

    for (size_t j = i + 1; j < count; j++) {
        const side other = side_of(job->schema, j);

        if (other.count == 0 || !gather_block(job, at, one, other))
            continue;
        if (one.is_number && other.is_number)
            set_pair(job->found.couplings, count, i, j, at->block[0]);
        set_pair(job->found.scores, count, i, j, zero_sum_norm(job, at->block, one, other));
    }
}

/* ---- All pairs ------------------------------------------------------------------------------- */

/* score -= the mean of its row x that of its column / that of all (Dunn, Wahl and Gloor 2008).
 * The means are over pairs of letters' columns, and a pair that nothing joins counts as zero. */
static gbs_status correct_average_product(gbs_arena *arena, const gbs_schema *schema,
                                          double *scores)
{
    const size_t count = schema->count;
    double *sums = gbs_arena_alloc(arena, count, sizeof *sums);
    double total = 0;
    double length = 0;

    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++)
            sums[i] += isnan(scores[i * count + j]) ? 0 : scores[i * count + j];
        total += sums[i];
        length += side_of(schema, i).count > 0;
    }

    for (size_t i = 0; i < count && total > 0; i++)
        for (size_t j = 0; j < count; j++)
            scores[i * count + j] -= sums[i] * sums[j] / total * length / (length - 1);
    return GBS_OK;
}

static gbs_status alloc_scratch(gbs_arena *arena, pairing *job, const gbs_context *ctx)
{
    const gbs_graph *graph = job->graph;
    const size_t workers = gbs_thread_count(ctx);
    const size_t cells = gbs_times(job->schema->count, job->schema->count);
    size_t widest = 1;

    for (size_t i = 0; i < job->schema->count; i++)
        widest = gbs_max(widest, side_of(job->schema, i).count);

    job->found.scores = gbs_arena_alloc(arena, cells, sizeof(double));
    job->found.couplings = gbs_arena_alloc(arena, cells, sizeof(double));
    job->weights = gbs_arena_alloc(arena, graph->unit_params_size, sizeof(float));
    job->scratches = gbs_arena_alloc(arena, workers, sizeof *job->scratches);
    for (size_t worker = 0; worker < workers && !arena->failed; worker++) {
        scratch *at = &job->scratches[worker];

        at->responses =
            gbs_arena_alloc(arena, gbs_graph_slots(graph, graph->hidden), sizeof(double));
        at->block = gbs_arena_alloc(arena, widest * widest, sizeof(double));
        for (size_t group = 0; group < graph->group_count; group++)
            at->of[group] =
                gbs_values_alloc(arena, GBS_REALS, widest, graph->groups[group].units.width);
    }
    GBS_TRY(gbs_arena_status(arena));

    for (size_t at = 0; at < cells; at++)
        job->found.scores[at] = job->found.couplings[at] = NAN;
    return GBS_OK;
}

gbs_status gbs_find_interactions(gbs_arena *arena, const gbs_graph *graph, const gbs_schema *schema,
                                 const gbs_context *ctx, gbs_interactions *found)
{
    const size_t count = schema->count;
    pairing job = {graph, schema};

    GBS_TRY(alloc_scratch(arena, &job, ctx));
    weigh_slots(&job);
    if (graph->hidden != 0)
        GBS_TRY(gbs_hidden_covariance(arena, graph, ctx, &job.covariance));
    GBS_TRY(gbs_run_chunks(ctx,
                           (gbs_chunked_work){score_column, &job, count, 1, "pairing", "columns"}));

    *found = job.found;
    if (schema->alphabet == NULL)
        return GBS_OK;
    return correct_average_product(arena, schema, found->scores);
}
