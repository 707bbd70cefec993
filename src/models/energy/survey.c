/* Finds where an energy's distribution lies, and whether it has one.
 *
 * A population of chains makes Metropolis moves that favour no scale. Under a density it settles,
 * and under exp(-E) of an infinite integral it spreads for ever. */
#include <stdlib.h>
#include <string.h>

#include "models/energy/energy.h"

enum {
    CHAINS = GBS_ASKED_ROWS,
    TAIL = 3, /* chains at each end of a column's range, which its scale leaves out */
    TRIES = 2048,
    ROUNDS = 8, /* between two looks */
    MAX_LOOKS = 16,
    DIFFERENCE_MOVES = 32
};

#define DEVIATIONS 3.4 /* in that range, for a base that is a little too wide */
#define DECADES 3.0    /* by which a step may be longer or shorter than the scale */
#define SETTLED 4.0    /* the factor within which each scale stays from one look to the next */
#define FARTHEST 1e18

/* A chain this many nats above the lowest, and some more for each column, is in no well that
 * counts. */
#define HOPELESS 50.0
#define HOPELESS_A_COLUMN 5.0

/* A scout's well counts if it is outside the chains, and at most this many nats above the lowest
 * of them. */
#define SHALLOWEST 20.0

#define WALL_DEPTH 40.0 /* in nats below log Z */

typedef struct survey {
    gbs_oracle *oracle;
    gbs_column *columns;
    size_t width;
    double *rows;
    double energies[CHAINS];
    double log_jacobians[CHAINS]; /* of the proposals, which are in the oracle's rows */
    gbs_rng_key rng;
} survey;

static double *row_of(const survey *job, size_t chain)
{
    return job->rows + chain * job->width;
}

static double *proposal_of(const survey *job, size_t chain)
{
    return job->oracle->rows + chain * job->width;
}

static double decades(gbs_stream *stream, double most)
{
    return pow(10, most * (2 * gbs_stream_uniform(stream) - 1));
}

static gbs_stream begin_move(survey *job)
{
    memcpy(job->oracle->rows, job->rows, CHAINS * job->width * sizeof(double));
    memset(job->log_jacobians, 0, sizeof job->log_jacobians);
    job->rng.tick++;
    return gbs_stream_at(&job->rng, 0, 0);
}

static void end_move(survey *job, gbs_stream *stream)
{
    const double *energies = gbs_ask_energies(job->oracle, CHAINS);

    for (size_t chain = 0; chain < CHAINS; chain++) {
        if (log(gbs_stream_uniform(stream)) <
            job->energies[chain] - energies[chain] + job->log_jacobians[chain]) {
            memcpy(row_of(job, chain), proposal_of(job, chain), job->width * sizeof(double));
            job->energies[chain] = energies[chain];
        }
    }
}

static void step_column(survey *job, size_t column)
{
    gbs_stream stream = begin_move(job);

    for (size_t chain = 0; chain < CHAINS; chain++) {
        const double step = job->columns[column].scale * decades(&stream, DECADES);

        proposal_of(job, chain)[column] += step * gbs_stream_normal(&stream);
    }
    end_move(job, &stream);
}

/* Some columns' distances from their centres, times one factor. */
static void stretch(survey *job, gbs_range columns)
{
    gbs_stream stream = begin_move(job);

    for (size_t chain = 0; chain < CHAINS; chain++) {
        const double factor = decades(&stream, 1);
        double *cells = proposal_of(job, chain);

        for (size_t i = columns.first; i < columns.first + columns.count; i++)
            cells[i] = job->columns[i].shift + factor * (cells[i] - job->columns[i].shift);
        job->log_jacobians[chain] = (double)columns.count * log(factor);
    }
    end_move(job, &stream);
}

/* Along the difference of two other chains, which follows a ridge in any direction. */
static void step_along_others(survey *job)
{
    gbs_stream stream = begin_move(job);

    for (size_t chain = 0; chain < CHAINS; chain++) {
        const double share = decades(&stream, 1) / sqrt((double)job->width);
        const double *ends[2];

        for (size_t end = 0; end < 2; end++)
            ends[end] = row_of(
                job, (chain + 1 + (size_t)(gbs_stream_uniform(&stream) * (CHAINS - 1))) % CHAINS);
        for (size_t i = 0; i < job->width; i++)
            proposal_of(job, chain)[i] += share * (ends[0][i] - ends[1][i]);
    }
    end_move(job, &stream);
}

static size_t lowest_chain(const survey *job)
{
    size_t lowest = 0;

    for (size_t chain = 0; chain < CHAINS; chain++)
        lowest = job->energies[chain] < job->energies[lowest] ? chain : lowest;
    return lowest;
}

/* Chains start at any distance from the centres, until each has had a few possible rows. */
static void scatter(survey *job)
{
    for (size_t chain = 0; chain < CHAINS; chain++)
        job->energies[chain] = INFINITY;
    for (size_t try = 0; try < TRIES && (try < ROUNDS || isinf(job->energies[lowest_chain(job)]));
         try++) {
        gbs_stream stream = begin_move(job);

        for (size_t chain = 0; chain < CHAINS; chain++) {
            const double reach = decades(&stream, try < ROUNDS ? 1 : 2 * DECADES);

            for (size_t i = 0; isinf(job->energies[chain]) && i < job->width; i++)
                proposal_of(job, chain)[i] = job->columns[i].shift + job->columns[i].scale * reach *
                                                                         gbs_stream_normal(&stream);
        }
        end_move(job, &stream);
    }
}

/* Each takes the place of the next chain that is not. */
static void replace_chains(survey *job, double highest)
{
    for (size_t chain = 0, other = 0; chain < CHAINS; chain++) {
        if (job->energies[chain] <= highest)
            continue;
        do
            other = (other + 1) % CHAINS;
        while (!(job->energies[other] <= highest));
        memcpy(row_of(job, chain), row_of(job, other), job->width * sizeof(double));
        job->energies[chain] = job->energies[other];
    }
}

/* A scale falls only by steps, since copies of one chain have none. */
static void measure(const survey *job)
{
    double cells[CHAINS];

    for (size_t i = 0; i < job->width; i++) {
        for (size_t chain = 0; chain < CHAINS; chain++)
            cells[chain] = row_of(job, chain)[i];
        qsort(cells, CHAINS, sizeof *cells, gbs_compare_doubles);
        job->columns[i].shift = (cells[TAIL] + cells[CHAINS - 1 - TAIL]) / 2;
        job->columns[i].scale = fmax((cells[CHAINS - 1 - TAIL] - cells[TAIL]) / DEVIATIONS,
                                     job->columns[i].scale / SETTLED);
    }
}

/* The first column that has run off, or GBS_NOWHERE. */
static size_t make_round(survey *job)
{
    replace_chains(job, job->energies[lowest_chain(job)] + HOPELESS +
                            HOPELESS_A_COLUMN * (double)job->width);
    for (size_t i = 0; i < job->width; i++) {
        step_column(job, i);
        stretch(job, (gbs_range){i, 1});
        step_column(job, i);
    }
    stretch(job, (gbs_range){0, job->width});
    for (size_t move = 0; move < DIFFERENCE_MOVES; move++)
        step_along_others(job);
    measure(job);

    for (size_t i = 0; i < job->width; i++)
        if (!(fabs(job->columns[i].shift) + job->columns[i].scale < FARTHEST))
            return i;
    return GBS_NOWHERE;
}

static size_t first_unsettled(const survey *job, const gbs_column *before)
{
    for (size_t i = 0; i < job->width; i++)
        if (fabs(log(job->columns[i].scale / before[i].scale)) > log(SETTLED) ||
            fabs(job->columns[i].shift - before[i].shift) > SETTLED * job->columns[i].scale)
            return i;
    return GBS_NOWHERE;
}

static gbs_status refuse(const survey *job, size_t column, const char *sign)
{
    return GBS_FAIL(GBS_ERROR_ENERGY,
                    "exp(-energy) cannot be normalised, so it has no log Z and no samples: in "
                    "column %zu, chains %s %.3g; add a term that keeps the integral finite",
                    column + 1, sign,
                    job->columns[column].shift +
                        copysign(job->columns[column].scale, job->columns[column].shift));
}

static gbs_status settle(survey *job, gbs_column *before, const gbs_context *ctx)
{
    size_t column = 0;

    for (size_t look = 0; look < MAX_LOOKS; look++) {
        memcpy(before, job->columns, job->width * sizeof *before);
        for (size_t round = 0; round < ROUNDS; round++) {
            column = make_round(job);
            GBS_TRY(gbs_check_black_box(&job->oracle->model->graph));
            GBS_TRY(gbs_progress(ctx, "surveying", "rounds", look * ROUNDS + round,
                                 (uint64_t)MAX_LOOKS * ROUNDS));
            if (column != GBS_NOWHERE)
                return refuse(job, column, "run off past");
        }
        if (job->energies[lowest_chain(job)] < -FARTHEST)
            return refuse(job, 0, "fall without end, near");
        column = first_unsettled(job, before);
        if (look > 0 && column == GBS_NOWHERE)
            return GBS_OK;
    }
    return refuse(job, column, "do not settle, and end near");
}

static bool is_outside(const survey *job, const double *row)
{
    bool outside = false;

    for (size_t i = 0; i < job->width; i++)
        outside |= fabs(row[i] - job->columns[i].shift) > SETTLED * job->columns[i].scale;
    return outside;
}

/* New wells take half of the chains, so that the scales cover them. Returns whether there is one.
 */
static bool add_wells(survey *job, double *scouts)
{
    const double highest = job->energies[lowest_chain(job)] + SHALLOWEST;
    double energies[CHAINS];
    size_t found[CHAINS];
    size_t count = 0;

    job->rng.tick++;
    gbs_send_scouts(job->oracle, job->rng, scouts, energies);
    for (size_t scout = 0; scout < CHAINS; scout++)
        if (energies[scout] <= highest && is_outside(job, scouts + scout * job->width))
            found[count++] = scout;
    for (size_t chain = 0; count > 0 && chain < CHAINS / 2; chain++) {
        memcpy(row_of(job, chain), scouts + found[chain % count] * job->width,
               job->width * sizeof *scouts);
        job->energies[chain] = energies[found[chain % count]];
    }
    return count > 0;
}

static gbs_status explore(gbs_arena *arena, survey *job, const gbs_context *ctx)
{
    gbs_column *before = gbs_arena_alloc(arena, job->width, sizeof *before);
    double *scouts = gbs_arena_alloc(arena, CHAINS, job->width * sizeof *scouts);

    GBS_TRY(gbs_arena_status(arena));
    scatter(job);
    if (isinf(job->energies[lowest_chain(job)]))
        return GBS_FAIL(GBS_ERROR_ENERGY,
                        "the energy is infinite on every row that was tried; shift its columns so "
                        "that possible rows are nearer to 0, or fit it to some rows first");
    GBS_TRY(settle(job, before, ctx));
    if (add_wells(job, scouts))
        GBS_TRY(settle(job, before, ctx));
    job->rng.tick++;
    return gbs_check_tails(job->oracle, job->energies[lowest_chain(job)], job->rng);
}

/* Draws from the base weigh no more than Z on average, so their mean excess is a safe floor. */
static gbs_status place_wall(gbs_arena *arena, gbs_oracle *oracle, gbs_rng_key rng)
{
    const gbs_graph *graph = &oracle->model->graph;
    const gbs_batch draws = gbs_batch_alloc(arena, graph, CHAINS, false);
    double excess[CHAINS] = {0};
    double scratch[CHAINS];

    GBS_TRY(gbs_arena_status(arena));
    gbs_start_chains(&draws, gbs_independent(graph), rng);
    gbs_add_log_weights(&draws, gbs_untempered(graph), 1, scratch, excess);
    gbs_add_log_weights(&draws, gbs_independent(graph), -1, scratch, excess);
    oracle->wall = gbs_log_mean_weight(excess, CHAINS).value - WALL_DEPTH;
    return gbs_check_black_box(graph);
}

gbs_status gbs_survey(gbs_arena *arena, gbs_oracle *oracle, const gbs_context *ctx)
{
    const gbs_schema *schema = &oracle->model->schema;
    survey job = {oracle, schema->columns, schema->count,
                  gbs_arena_alloc(arena, CHAINS, schema->count * sizeof(double)),
                  .rng = {(uint64_t)ctx->seed, GBS_FOR_PROBES}};

    GBS_TRY(gbs_arena_status(arena));
    if (gbs_is_continuous(schema->groups->kind))
        GBS_TRY(explore(arena, &job, ctx));
    job.rng.tick++;
    return place_wall(arena, oracle, job.rng);
}
