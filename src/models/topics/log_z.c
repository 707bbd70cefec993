/* log Z(D) at every length, from one run of population annealing along D.
 * It starts from D = 0, where all hidden states are equally likely.
 *
 * At large D a narrow peak can hold all the weight, and annealing up may miss it. So chains also
 * climb from the documents' own states and from words' echoes. Each peak gives a mean-field bound,
 * below which no log Z is reported, and annealing back starts from the highest. */
#include <stdlib.h>

#include "base/estimate.h"
#include "base/ranking.h"
#include "models/topics/topics.h"
#include "units/special.h"

enum {
    CLIMBING_SWEEPS = 5,
    ENUMERATED_TOGETHER = 256
};

#define CLIMBING_LENGTH 2000.0

/* A step lengthens D by this over the effort's steps, as a share of D or of the second number. */
#define SPAN 6.0
#define LINEAR_LENGTH 20.0

/* The merits of a population at each of some rising lengths. */
typedef struct path {
    size_t count, size;
    double *lengths, *log_z;
    double *merits; /* count x size */
} path;

typedef struct annealing {
    const gbs_graph *graph;
    gbs_topic_chains chains;
    gbs_rng_key rng;
    path up, back;

    /* Where climbs start, and the peaks that they end at. */
    gbs_batch documents;
    gbs_ranking echoes;
    gbs_values states;
    gbs_values slopes; /* what each unit's flip gains, to first order */
    double *peaks;     /* their merits */
    double *bounds;    /* scratch */
    uint32_t *parents;
} annealing;

/* The logarithm of the mean of exp(change * merit), over the population at one length. */
static double log_ratio(const path *its, size_t step, double change)
{
    gbs_log_sum sum = gbs_empty_log_sum();

    for (size_t i = 0; i < its->size; i++)
        gbs_log_sum_add(&sum, change * its->merits[step * its->size + i]);
    return gbs_log_sum_value(sum) - log((double)its->size);
}

static double log_z_on(const path *its, double length)
{
    size_t step = 0;

    while (step + 1 < its->count && its->lengths[step + 1] <= length)
        step++;
    return its->log_z[step] + log_ratio(its, step, length - its->lengths[step]);
}

static double next_length(double length, size_t steps)
{
    return length + fmax(length, LINEAR_LENGTH) * SPAN / (double)steps;
}

static path alloc_path(gbs_arena *arena, const gbs_graph *graph, size_t size, double longest,
                       size_t steps)
{
    path its = {1, size};

    for (double length = 0; length < longest; its.count++)
        length = next_length(length, steps);
    its.lengths = gbs_arena_alloc(arena, its.count, sizeof(double));
    its.log_z = gbs_arena_alloc(arena, its.count, sizeof(double));
    its.merits = gbs_arena_alloc(arena, its.count, gbs_times(size, sizeof(double)));
    if (arena->failed)
        return its;
    for (size_t step = 1; step < its.count; step++)
        its.lengths[step] = next_length(its.lengths[step - 1], steps);
    its.log_z[0] = (double)graph->groups[GBS_TOPICS].units.count * M_LN2;
    return its;
}

static void run_at(annealing *job, double length, size_t sweeps)
{
    for (size_t chain = 0; chain < job->chains.batch.rows; chain++)
        job->chains.lengths[chain] = length;
    gbs_topic_chains_run(&job->chains, sweeps, job->rng);
    job->rng.tick += sweeps;
}

/* By the weights exp(change * merit). */
static void resample(const annealing *job, double change)
{
    const gbs_state *state = &job->chains.batch.groups[GBS_TOPICS];
    const size_t count = job->chains.batch.rows;
    const double mean = log_ratio(&(path){1, count, .merits = job->chains.merits}, 0, change);

    gbs_choose_parents(job->chains.merits, change, mean, count, gbs_row_uniform(job->rng, 0, 0),
                       job->parents);
    gbs_values_copy(state->before, state->values);
    for (size_t child = 0; child < count; child++)
        gbs_values_copy_row(state->values, child, state->before, job->parents[child]);
}

static void take_step(annealing *job, const path *its, size_t step, double from)
{
    resample(job, its->lengths[step] - from);
    run_at(job, its->lengths[step], 1);
    memcpy(its->merits + step * its->size, job->chains.merits, its->size * sizeof(double));
}

static void go_up(void *context, gbs_range steps)
{
    annealing *job = context;
    const path *up = &job->up;

    if (steps.first == 0)
        gbs_topic_chains_follow(&job->chains);
    for (size_t step = steps.first; step < steps.first + steps.count; step++) {
        take_step(job, up, step, step > 0 ? up->lengths[step - 1] : 0);
        if (step > 0)
            up->log_z[step] = up->log_z[step - 1] +
                              log_ratio(up, step - 1, up->lengths[step] - up->lengths[step - 1]);
    }
}

static void go_back(void *context, gbs_range steps)
{
    annealing *job = context;
    const path *back = &job->back;

    for (size_t done = steps.first; done < steps.first + steps.count; done++) {
        const size_t step = back->count - 1 - done;

        take_step(job, back, step, done > 0 ? back->lengths[step + 1] : 0);
    }
}

/* Notes where the chains have climbed to, as the peaks from `first` on. */
static void note_peaks(const annealing *job, size_t first)
{
    const gbs_batch *chains = &job->chains.batch;
    const gbs_state *state = &chains->groups[GBS_TOPICS];
    const gbs_units *topics = &job->graph->groups[GBS_TOPICS].units;

    gbs_batch_compute_inputs(chains, job->graph->visible);
    gbs_values_copy(gbs_values_slice(job->states, (gbs_range){first, chains->rows}), state->values);
    for (size_t chain = 0; chain < chains->rows; chain++) {
        job->peaks[first + chain] = job->chains.merits[chain];
        for (size_t unit = 0; unit < topics->count; unit++)
            gbs_reals_of(job->slopes, first + chain)[unit] =
                (topics->params[unit] + gbs_reals_of(state->input, chain)[unit]) *
                (gbs_bit(gbs_bits_of(state->values, chain), unit) ? -1.0F : 1.0F);
    }
}

/* The first round climbs from where annealing has left the chains, the second from documents, and
 * the others from the loudest echoes. */
static void climb(void *context, gbs_range rounds)
{
    annealing *job = context;
    const size_t count = job->chains.batch.rows;

    for (size_t round = rounds.first; round < rounds.first + rounds.count; round++) {
        for (size_t chain = 0; round > 0 && chain < count; chain++) {
            if (round == 1)
                gbs_topic_chain_start_at(&job->chains, chain, &job->documents,
                                         chain % job->documents.rows);
            else
                gbs_topic_chain_start_at_echo(
                    &job->chains, chain,
                    job->echoes.best[((round - 2) * count + chain) % job->echoes.count].number);
        }
        run_at(job, fmax(CLIMBING_LENGTH, job->up.lengths[job->up.count - 1]), CLIMBING_SWEEPS);
        note_peaks(job, round * count);
    }
}

/* It leaves every chain at the highest. */
static gbs_status find_peaks(gbs_arena *arena, annealing *job, const gbs_rows *rows, size_t rounds,
                             const gbs_context *ctx)
{
    const gbs_graph *graph = job->graph;
    const gbs_batch *chains = &job->chains.batch;
    const gbs_rows some = gbs_rows_thin(arena, rows, chains->rows);
    const size_t count = rounds * chains->rows;
    size_t highest = 0;

    job->documents = gbs_batch_alloc(arena, graph, some.count, false);
    gbs_batch_hold_means(&job->documents, arena, graph->hidden);
    job->echoes = (gbs_ranking){gbs_arena_alloc(arena, count, sizeof(gbs_ranked)), count};
    job->peaks = gbs_arena_alloc(arena, count, sizeof *job->peaks);
    job->bounds = gbs_arena_alloc(arena, count, sizeof *job->bounds);
    job->states = gbs_values_alloc(arena, GBS_BITS, count, graph->groups[GBS_TOPICS].units.count);
    job->slopes = gbs_values_alloc(arena, GBS_REALS, count, job->states.count);
    GBS_TRY(gbs_arena_status(arena));

    gbs_load_documents(&job->documents, some.entries, some.numbers);
    for (size_t term = 0; term < graph->groups[GBS_TERMS].units.count; term++)
        gbs_offer(&job->echoes, term, gbs_echo_merit(graph, term));
    GBS_TRY(
        gbs_run_paced(ctx, (gbs_long_work){climb, job, rounds, "climbing", "rounds", 1, rounds}));

    for (size_t peak = 0; peak < count; peak++)
        highest = job->peaks[peak] > job->peaks[highest] ? peak : highest;
    for (size_t chain = 0; chain < chains->rows; chain++)
        gbs_values_copy_row(chains->groups[GBS_TOPICS].values, chain, job->states, highest);
    return GBS_OK;
}

/* The merit is convex, so it lies above its tangent at any peak, under which the units are
 * independent. */
static double bound_at(const annealing *job, double length)
{
    const gbs_fields fields = {job->graph->base + job->graph->groups[GBS_TOPICS].offset,
                               gbs_tile_of(job->slopes), (float)length};
    double *bounds = job->bounds;
    double best = -INFINITY;

    for (size_t peak = 0; peak < job->slopes.rows; peak++)
        bounds[peak] = length * job->peaks[peak];
    gbs_cpu()->add_softplus(bounds, &fields);
    for (size_t peak = 0; peak < job->slopes.rows; peak++)
        best = bounds[peak] > best ? bounds[peak] : best;
    return best;
}

static gbs_status anneal(gbs_arena *arena, annealing *job, const gbs_rows *rows, double longest,
                         gbs_length_effort effort, const gbs_context *ctx)
{
    const path *back = &job->back;

    job->chains = gbs_topic_chains_alloc(arena, job->graph, effort.chains);
    job->parents = gbs_arena_alloc(arena, effort.chains, sizeof *job->parents);
    job->up = alloc_path(arena, job->graph, effort.chains, longest, effort.steps);
    if (effort.goes_back)
        job->back = alloc_path(arena, job->graph, effort.chains, longest, effort.steps);
    GBS_TRY(gbs_arena_status(arena));
    GBS_TRY(gbs_run_paced(
        ctx, (gbs_long_work){go_up, job, job->up.count, "annealing", "steps", 1, job->up.count}));
    GBS_TRY(find_peaks(arena, job, rows, effort.rounds, ctx));
    if (!effort.goes_back)
        return GBS_OK;

    GBS_TRY(gbs_run_paced(ctx, (gbs_long_work){go_back, job, back->count, "annealing back", "steps",
                                               1, back->count}));
    for (size_t step = 1; step < back->count; step++)
        back->log_z[step] = back->log_z[step - 1] -
                            log_ratio(back, step, back->lengths[step - 1] - back->lengths[step]);
    return GBS_OK;
}

/* Every state is one member of a population at length zero. */
static void list_merits(void *context, gbs_range parts)
{
    annealing *job = context;
    const size_t each = job->chains.batch.rows;

    for (size_t part = parts.first; part < parts.first + parts.count; part++) {
        for (size_t row = 0; row < each; row++)
            *gbs_bits_of(job->chains.batch.groups[GBS_TOPICS].values, row) = part * each + row;
        run_at(job, 0, 0);
        memcpy(job->up.merits + part * each, job->chains.merits, each * sizeof(double));
    }
}

static gbs_status enumerate(gbs_arena *arena, annealing *job, const gbs_context *ctx)
{
    const size_t states = (size_t)1 << job->graph->groups[GBS_TOPICS].units.count;
    const size_t each = gbs_min(states, ENUMERATED_TOGETHER);

    job->chains = gbs_topic_chains_alloc(arena, job->graph, each);
    job->up = alloc_path(arena, job->graph, states, 0, 1);
    GBS_TRY(gbs_arena_status(arena));
    return gbs_run_paced(
        ctx, (gbs_long_work){list_merits, job, states / each, "summing", "states", each, states});
}

typedef struct sized {
    double length;
    size_t at;
} sized;

gbs_status gbs_topics_log_z(gbs_arena *arena, const gbs_graph *graph, const gbs_rows *rows,
                            gbs_length_effort effort, const gbs_context *ctx, double *log_z,
                            double *reverse)
{
    annealing job = {graph, .rng = {(uint64_t)ctx->seed, GBS_FOR_EVALUATION}};
    sized *order = gbs_arena_alloc(arena, rows->count, sizeof *order);

    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < rows->count; i++)
        order[i] = (sized){gbs_document_length(rows->entries, rows->numbers[i]), i};
    qsort(order, rows->count, sizeof *order, gbs_compare_doubles);
    GBS_TRY(effort.steps > 0 ? anneal(arena, &job, rows, order[rows->count - 1].length, effort, ctx)
                             : enumerate(arena, &job, ctx));

    double found[2] = {0};

    for (size_t i = 0; i < rows->count; i++) {
        const double length = order[i].length;

        if (i == 0 || length != order[i - 1].length) {
            found[0] = log_z_on(&job.up, length);
            if (effort.steps > 0)
                found[0] = fmax(found[0], bound_at(&job, length));
            found[1] = job.back.count > 0 ? log_z_on(&job.back, length) : found[0];
        }
        log_z[order[i].at] = found[0];
        reverse[order[i].at] = found[1];
    }
    return GBS_OK;
}
