/* After maximum likelihood the estimates' covariance is the inverse of the Fisher information H,
 * over the rows. After pseudo-likelihood it is H^-1 G H^-1, where G is the covariance of the rows'
 * gradients (Godambe 1960). The penalty counts as a prior, in both H and G.
 *
 * All is in terms of bits that mark each unit's rarer value, so that most features are zero. */
#include "eval/fisher.h"

#include "base/dot.h"
#include "base/inverse.h"
#include "base/run/parallel.h"
#include "eval/log_z/partition.h"
#include "eval/states.h"

enum {
    MAX_PARAMETERS = 5050, /* those of a hundred columns */
    MAX_STATES = 1 << 16,
    SAMPLES_A_PARAMETER = 20,
    MAX_SAMPLES = 200000
};

#define LEAST_CURVATURE 1e-9

typedef struct information {
    const gbs_fit *fit;
    size_t units, size;
    size_t *places; /* of each pair's parameter, or GBS_NOWHERE. The diagonal has the biases' */
    bool *marks_high;
    bool *is_marked; /* each unit, in the row at hand */
    double rows;     /* that are complete */

    double *curvature, *spread; /* H and G */
    double *means, *vector;
    size_t *listed; /* the entries of `vector` that are not zero, in order */
} information;

/* Adds the square of `vector` to the upper half of a matrix, and clears it. */
static void add_square(const information *job, double weight, double *matrix)
{
    size_t count = 0;

    for (size_t at = 0; at < job->size; at++)
        if (job->vector[at] != 0)
            job->listed[count++] = at;
    for (size_t i = 0; i < count; i++) {
        const double factor = weight * job->vector[job->listed[i]];
        double *row = matrix + job->listed[i] * job->size;

        for (size_t j = i; j < count; j++)
            row[job->listed[j]] += factor * job->vector[job->listed[j]];
        job->vector[job->listed[i]] = 0;
    }
}

/* Adds to the parameters through which the marked units, and the bias, act on one unit. */
static void add_features(const information *job, size_t unit, double size, double *vector)
{
    for (size_t other = 0; other < job->units; other++) {
        const size_t at = job->places[unit * job->units + other];

        if (at != GBS_NOWHERE && (other == unit || job->is_marked[other]))
            vector[at] += size;
    }
}

/* A pair is met from both ends, and so counts twice. */
static void add_state(void *context, const gbs_batch *batch, size_t row, double log_weight,
                      double chance)
{
    const information *job = context;

    (void)log_weight;
    for (size_t unit = 0; unit < job->units; unit++)
        job->is_marked[unit] = (gbs_units_get(job->fit->rows->units, batch->groups->values, row,
                                              unit) > 0) == job->marks_high[unit];
    for (size_t unit = 0; unit < job->units; unit++) {
        if (job->is_marked[unit]) {
            add_features(job, unit, 0.5, job->vector);
            job->vector[unit] = 1;
        }
    }
    for (size_t at = 0; at < job->size; at++)
        job->means[at] += chance * job->vector[at];
    add_square(job, chance, job->curvature);
}

static gbs_status add_model(gbs_arena *arena, information *job, const gbs_context *ctx)
{
    const gbs_graph *graph = job->fit->graph;
    const gbs_enumeration plan = gbs_plan_enumeration(graph, NULL, 0);
    gbs_states_walk walk = {graph, .visit = add_state, job, GBS_SAMPLING_BUDGET};
    bool mixed = true;

    if (plan.states <= MAX_STATES)
        GBS_TRY(gbs_exact_log_z(graph, &plan, ctx, &walk.log_z));
    else
        walk.samples =
            gbs_max(SAMPLES_A_PARAMETER * job->size, gbs_min(MAX_SAMPLES, 2 * (size_t)job->rows));
    GBS_TRY(gbs_walk_states(arena, &walk, ctx, &mixed));
    if (!mixed)
        gbs_warn(
            ctx,
            "the errors may be wrong: they come from the model's chains, which have not mixed");
    for (size_t i = 0; i < job->size; i++)
        for (size_t j = i; j < job->size; j++)
            job->curvature[i * job->size + j] -= job->means[i] * job->means[j];
    return GBS_OK;
}

/* Says whether the row is complete. */
static bool mark_row(const information *job, size_t row)
{
    const gbs_letters *rows = job->fit->rows;

    for (size_t unit = 0; unit < job->units; unit++) {
        if (gbs_letters_of(rows, unit)[row] == rows->levels)
            return false;
        job->is_marked[unit] = gbs_letters_of(rows, unit)[row] == job->marks_high[unit];
    }
    return true;
}

static double chance_of_mark(const information *job, size_t unit)
{
    const gbs_graph *graph = job->fit->graph;
    const gbs_kind *kind = graph->groups->units.kind;
    double input = graph->parameters[unit];

    for (size_t other = 0; other < job->units; other++)
        if (other != unit && job->places[unit * job->units + other] != GBS_NOWHERE)
            input += gbs_weight(graph, (gbs_slot){0, unit}, (gbs_slot){0, other}) *
                     gbs_level_value(kind, job->is_marked[other] == job->marks_high[other]);
    return 1 / (1 + exp((job->marks_high[unit] ? -1 : 1) * kind->spacing * input));
}

static void add_rows(void *context, gbs_range rows)
{
    const information *job = context;

    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        if (!mark_row(job, row))
            continue;
        for (size_t unit = 0; unit < job->units; unit++) {
            job->means[unit] = chance_of_mark(job, unit);
            add_features(job, unit, 1, job->vector);
            add_square(job, job->means[unit] * (1 - job->means[unit]) / job->rows, job->curvature);
        }
        for (size_t unit = 0; unit < job->units; unit++)
            add_features(job, unit, job->is_marked[unit] - job->means[unit], job->vector);
        add_square(job, 1 / job->rows, job->spread);
    }
}

static gbs_status lay_out(gbs_arena *arena, information *job)
{
    const size_t units = job->units;

    job->places = gbs_arena_alloc(arena, units, units * sizeof *job->places);
    job->marks_high = gbs_arena_alloc(arena, units, sizeof(bool));
    job->is_marked = gbs_arena_alloc(arena, units, sizeof(bool));
    job->curvature = gbs_arena_alloc(arena, job->size, job->size * sizeof(double));
    job->spread = gbs_arena_alloc(arena, job->fit->by_conditionals ? job->size : 0,
                                  job->size * sizeof(double));
    job->means = gbs_arena_alloc(arena, job->size, sizeof(double));
    job->vector = gbs_arena_alloc(arena, job->size, sizeof(double));
    job->listed = gbs_arena_alloc(arena, job->size, sizeof(size_t));
    GBS_TRY(gbs_arena_status(arena));

    for (size_t i = 0, next = units; i < units; i++) {
        size_t high = 0;

        for (size_t row = 0; row < job->fit->rows->rows; row++)
            high += gbs_letters_of(job->fit->rows, i)[row] == 1;
        job->marks_high[i] = 2 * high <= job->fit->rows->rows;
        job->places[i * units + i] = i;
        for (size_t j = i + 1; j < units; j++)
            job->places[i * units + j] = job->places[j * units + i] =
                isnan(gbs_weight(job->fit->graph, (gbs_slot){0, i}, (gbs_slot){0, j})) ? GBS_NOWHERE
                                                                                       : next++;
    }
    for (size_t row = 0; row < job->fit->rows->rows; row++)
        job->rows += mark_row(job, row);
    return job->rows > 0
               ? GBS_OK
               : GBS_FAIL(
                     GBS_ERROR_DATA,
                     "the errors need rows with no missing cell, and DATA has none; leave it out");
}

/* Adds the prior, and the lower half. */
static void complete(const information *job, double prior, double *matrix)
{
    for (size_t i = 0; i < job->size; i++) {
        matrix[i * job->size + i] += LEAST_CURVATURE + (i < job->units ? 0 : prior);
        for (size_t j = 0; j < i; j++)
            matrix[i * job->size + j] = matrix[j * job->size + i];
    }
}

static void eliminate(void *context, gbs_range pivots)
{
    const information *job = context;

    gbs_invert(job->curvature, job->size, pivots.first, pivots.count);
}

static void find_variance(void *context, gbs_range parameters, size_t worker)
{
    const information *job = context;
    const double *inverse = job->curvature + parameters.first * job->size;
    double sum = job->fit->by_conditionals ? 0 : inverse[parameters.first];

    (void)worker;
    for (size_t at = 0; job->fit->by_conditionals && at < job->size; at++)
        sum += inverse[at] * gbs_dot(job->spread + at * job->size, inverse, job->size);
    job->vector[parameters.first] = sum / job->rows;
}

gbs_status gbs_find_coupling_errors(gbs_arena *arena, const gbs_fit *fit, const gbs_context *ctx,
                                    double **errors)
{
    const size_t units = fit->rows->units->count;
    const double scale = pow(fit->rows->units->kind->spacing, 2); /* of a coupling between bits */
    information job = {fit, units, units + fit->graph->couplings->count};

    if (job.size > MAX_PARAMETERS)
        return GBS_FAIL(
            GBS_ERROR_USAGE,
            "errors are found for up to %d parameters, and this model has %zu; leave DATA out",
            MAX_PARAMETERS, job.size);
    GBS_TRY(lay_out(arena, &job));
    if (job.rows < (double)fit->rows->rows)
        gbs_notice(ctx, "the errors count only the %.0f rows that have no missing cell", job.rows);
    GBS_TRY(fit->by_conditionals
                ? gbs_run_paced(ctx, (gbs_long_work){add_rows, &job, fit->rows->rows, "weighing",
                                                     "rows", 1, fit->rows->rows})
                : add_model(arena, &job, ctx));
    complete(&job, fit->l2 / (scale * scale), job.curvature);
    if (fit->by_conditionals)
        complete(&job, fit->l2 / (scale * scale), job.spread);
    GBS_TRY(gbs_run_paced(
        ctx, (gbs_long_work){eliminate, &job, job.size, "inverting", "parameters", 1, job.size}));
    GBS_TRY(gbs_run_chunks(
        ctx, (gbs_chunked_work){find_variance, &job, job.size, 1, "finding errors", "parameters"}));

    *errors = gbs_arena_alloc(arena, units, units * sizeof **errors);
    GBS_TRY(gbs_arena_status(arena));
    for (size_t at = 0; at < units * units; at++)
        (*errors)[at] =
            job.places[at] != GBS_NOWHERE ? sqrt(job.vector[job.places[at]]) / scale : NAN;
    return GBS_OK;
}
