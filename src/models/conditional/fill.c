/* Fills missing cells by a particle smoother. Each particle is one guess at all the cells so far.
 * It draws a row's missing cells given its own history, and is weighed by how probable the seen
 * cells are under that. So the rows after a hole tell as well as those before. */
#include "models/conditional/conditional.h"
#include "models/shared/settings.h"
#include "sample/annealing/anneal.h"

enum {
    USUAL_PARTICLES = 128,
    USUAL_STEPS = 32,
    MEAN_FIELD_ROUNDS = 4
};

/* Rows whose histories hold none of another stretch's missing cells. */
typedef struct stretch {
    size_t first, end;
    size_t hole; /* its first row's place among those with missing cells */
} stretch;

/* One thread's particles. A window has the frames of the history, and then the row's own. */
typedef struct swarm {
    gbs_batch chains, means;
    gbs_annealer annealer;
    float *windows, *spare;
    double *log_weights, *ratios;
    float *votes;
    uint32_t *line;    /* each particle's ancestor at some earlier row */
    uint32_t *parents; /* rows of the stretch x particles */
    float *guesses;    /* its missing cells x particles */
    size_t *starts;    /* each row's first missing cell among those */
} swarm;

typedef struct filling {
    const gbs_source *source;
    const gbs_schema *schema;
    uint64_t seed;
    size_t particles, steps;
    size_t window; /* in floats */
    gbs_rewrite rewrite;
    stretch *stretches;
    size_t stretch_count, longest, most_missing;
    swarm *swarms;
} filling;

static gbs_row_context context_of(const filling *job, const swarm *its, size_t particle, size_t row)
{
    gbs_row_context context = gbs_context_at(job->source, row);

    context.now = its->windows + (particle + 1) * job->window - job->schema->unit_count;
    return context;
}

/* The particles' log Z differ little and smoothly, and the noise of annealing would drown that. So
 * each has its mean-field bound, about the row that it holds. */
static void subtract_log_z(const swarm *its)
{
    const gbs_graph *graph = its->chains.graph;
    const gbs_temperature own = gbs_untempered(graph);
    gbs_batch means = its->means;

    for (size_t group = 0; group < gbs_given_group(graph); group++) {
        means.groups[group].shift = its->chains.groups[group].shift;
        gbs_values_copy(means.groups[group].input, its->chains.groups[group].input);
    }
    for (size_t round = 0; round < MEAN_FIELD_ROUNDS; round++) {
        for (size_t group = 0; round > 0 && gbs_next_in(graph->visible, &group); group++)
            gbs_batch_mean(&means, group, own, means.groups[group].values);
        if (round > 0)
            gbs_batch_compute_inputs(&means, graph->visible);
        for (size_t group = 0; gbs_next_in(graph->hidden, &group); group++)
            gbs_batch_mean(&means, group, own, means.groups[group].values);
        gbs_batch_compute_inputs(&means, graph->marginalized);
    }

    /* The hidden means have an entropy, less their own energy, of A(theta) - input . means. */
    memset(its->ratios, 0, means.rows * sizeof *its->ratios);
    for (size_t group = 0; group < gbs_given_group(graph); group++) {
        const gbs_state *state = &means.groups[group];
        const gbs_fields fields = gbs_batch_fields(&means, group, own);

        gbs_units_add_log_normaliser(&graph->groups[group].units, &fields, its->ratios);
        for (size_t row = 0; (graph->hidden & gbs_only(group)) && row < means.rows; row++)
            its->ratios[row] +=
                gbs_values_dot(state->values, row, gbs_reals_of(state->shift, row)) -
                gbs_values_dot(state->values, row, gbs_reals_of(state->input, row));
    }
    for (size_t row = 0; row < means.rows; row++)
        its->log_weights[row] -= its->ratios[row];
}

static void weigh(const filling *job, swarm *its, size_t row, gbs_rng_key rng)
{
    const gbs_graph *graph = its->chains.graph;
    const size_t steps = gbs_row_has_missing(job->source, row) ? job->steps : 1;

    its->chains.clamps = true;
    for (size_t particle = 0; particle < job->particles; particle++)
        gbs_set_context(&its->chains, particle, job->schema, context_of(job, its, particle, row),
                        true);
    gbs_batch_condition(&its->chains);
    gbs_start_annealing(&its->chains, rng);
    for (size_t particle = 0; particle < job->particles; particle++)
        its->log_weights[particle] =
            gbs_batch_base_log_z(&its->chains, particle) +
            gbs_trend_log_jacobian(
                job->schema, context_of(job, its, particle, row),
                gbs_reals_of(its->chains.groups[gbs_given_group(graph)].values, particle));
    rng.tick++;
    gbs_anneal(&its->chains, (gbs_path){steps}, rng, (gbs_range){0, steps}, its->annealer,
               its->log_weights);
    if (job->schema->context.history > 0)
        subtract_log_z(its);
}

/* Takes the particles through one row, and moves their windows on. */
static void advance(const filling *job, swarm *its, const stretch *rows, size_t row,
                    gbs_rng_key rng)
{
    const size_t width = job->schema->unit_count;
    const size_t past = job->window - width;
    const float *seen = gbs_context_at(job->source, row).now;
    uint32_t *parents = its->parents + (row - rows->first) * job->particles;
    float *guess = its->guesses + its->starts[row - rows->first] * job->particles;
    float *windows = its->windows;

    for (size_t particle = 0; particle < job->particles; particle++)
        memcpy(windows + particle * job->window + past, seen, width * sizeof *seen);
    weigh(job, its, row, rng);
    gbs_choose_parents(its->log_weights, 1,
                       gbs_log_mean_weight(its->log_weights, job->particles).value, job->particles,
                       gbs_row_uniform(rng, 0, 1), parents);

    for (size_t child = 0; child < job->particles; child++) {
        float *to = its->spare + child * job->window;
        float *frame = to + gbs_max(past, width) - width;

        memcpy(to, windows + parents[child] * job->window + width, past * sizeof *to);
        gbs_get_frame(&its->chains, parents[child], job->schema,
                      context_of(job, its, parents[child], row), frame);
        for (size_t at = 0, hole = 0; at < width; at++) {
            if (isnan(seen[at]))
                guess[hole++ * job->particles + child] = frame[at];
            else
                frame[at] = seen[at];
        }
    }
    its->windows = its->spare;
    its->spare = windows;
    its->starts[row + 1 - rows->first] =
        its->starts[row - rows->first] + gbs_input_missing(job->source, row);
}

/* The mean of a number, or else the value that most lines have. */
static float best_of(const filling *job, const swarm *its, const gbs_units *units, size_t unit,
                     const float *guesses)
{
    const bool is_label = units->kind->form == GBS_INDICES;
    float *means = its->votes;

    memset(means, 0, gbs_unit_slots(units, unit) * sizeof *means);
    for (size_t particle = 0; particle < job->particles; particle++) {
        const float guess = guesses[its->line[particle]];

        means[is_label ? (size_t)guess : 0] += (is_label ? 1 : guess) / (float)job->particles;
    }
    return (float)gbs_unit_best(units, unit, means);
}

/* Writes a row's missing cells, from the ancestors in `line`. */
static void write_row(const filling *job, const swarm *its, size_t row, size_t start, float *values)
{
    const gbs_schema *schema = job->schema;
    const float *seen = gbs_context_at(job->source, row).now;
    const float *guesses = its->guesses + start * job->particles;

    for (size_t group = 0; group < schema->group_count; group++) {
        for (size_t unit = 0; unit < schema->groups[group].count; unit++) {
            if (!isnan(*seen++))
                continue;
            values[schema->columns_of[group][unit]] =
                job->rewrite.are_means ? best_of(job, its, &schema->groups[group], unit, guesses)
                                       : guesses[its->line[0]];
            guesses += job->particles;
        }
    }
}

/* A draw follows one line back from the stretch's end. All lines soon have one ancestor, so a best
 * guess follows them only from the last row that sees its own. */
static void write_stretch(const filling *job, const swarm *its, const stretch *rows, size_t copy,
                          size_t pick)
{
    size_t hole = rows->hole;
    size_t traced = rows->end - 1;

    while (hole < job->rewrite.count && job->rewrite.rows[hole] < rows->end)
        hole++;
    its->line[0] = (uint32_t)pick;
    while (hole-- > rows->hole) {
        const size_t row = job->rewrite.rows[hole];
        const size_t lines = job->rewrite.are_means ? job->particles : 1;

        if (job->rewrite.are_means) {
            traced = gbs_min(row + job->schema->context.history, rows->end - 1);
            for (size_t particle = 0; particle < lines; particle++)
                its->line[particle] = (uint32_t)particle;
        }
        for (; traced > row; traced--)
            for (size_t i = 0; i < lines; i++)
                its->line[i] = its->parents[(traced - rows->first) * job->particles + its->line[i]];
        write_row(job, its, row, its->starts[row - rows->first],
                  gbs_rewrite_row(&job->rewrite, copy, hole));
    }
}

static void fill_stretch(void *context, gbs_range tasks, size_t worker)
{
    const filling *job = context;
    const stretch *rows = &job->stretches[tasks.first % job->stretch_count];
    const size_t copy = tasks.first / job->stretch_count;
    const size_t width = job->schema->unit_count;
    const gbs_row_context first = gbs_context_at(job->source, rows->first);
    const size_t known = gbs_min(first.depth, job->schema->context.history) * width;
    swarm *its = &job->swarms[worker];
    gbs_rng_key rng = {0, GBS_FOR_INFERENCE};

    for (size_t particle = 1; particle <= job->particles; particle++)
        memcpy(its->windows + particle * job->window - width - known, first.now - known,
               known * sizeof(float));
    for (size_t row = rows->first; row < rows->end; row++) {
        rng.seed = gbs_subseed(job->seed, row, copy);
        advance(job, its, rows, row, rng);
    }
    write_stretch(job, its, rows, copy,
                  (size_t)(gbs_row_uniform(rng, 0, 2) * (double)job->particles));
}

static void cut_stretches(filling *job)
{
    const uint32_t *depths = job->source->contexts->depths;
    stretch *last = NULL;
    size_t missing = 0;

    for (size_t hole = 0; hole < job->rewrite.count; hole++) {
        const size_t row = job->rewrite.rows[hole];

        if (last == NULL || row >= last->end) {
            last = &job->stretches[job->stretch_count++];
            *last = (stretch){row, row + 1, hole};
            missing = 0;
        }
        while (last->end <= row + job->schema->context.history &&
               last->end < job->source->table->rows && depths[last->end] > 0)
            last->end++;
        missing += gbs_input_missing(job->source, row);
        job->longest = gbs_max(job->longest, last->end - last->first);
        job->most_missing = gbs_max(job->most_missing, missing);
    }
}

static swarm alloc_swarm(gbs_arena *arena, const filling *job, const gbs_graph *graph)
{
    const size_t count = job->particles;
    swarm its = {gbs_batch_alloc(arena, graph, count, false),
                 gbs_batch_alloc(arena, graph, count, false),
                 gbs_annealer_alloc(arena, graph, count),
                 gbs_arena_alloc(arena, count, job->window * sizeof(float)),
                 gbs_arena_alloc(arena, count, job->window * sizeof(float)),
                 gbs_arena_alloc(arena, count, sizeof(double)),
                 gbs_arena_alloc(arena, count, sizeof(double)),
                 gbs_arena_alloc(arena, GBS_MAX_CATEGORIES, sizeof(float)),
                 gbs_arena_alloc(arena, count, sizeof(uint32_t)),
                 gbs_arena_alloc(arena, job->longest, count * sizeof(uint32_t)),
                 gbs_arena_alloc(arena, job->most_missing, count * sizeof(float)),
                 gbs_arena_alloc(arena, job->longest + 1, sizeof(size_t))};

    gbs_batch_hold_means(&its.means, arena, graph->visible | graph->hidden);
    return its;
}

gbs_status gbs_fill_given(gbs_job *call)
{
    const gbs_schema *schema = &call->model->schema;
    const gbs_sampler_config *config = &call->config->sampler;
    const size_t workers = gbs_thread_count(call->ctx);
    gbs_arena *arena = &call->arena;
    filling job = {&call->source,
                   schema,
                   (uint64_t)call->ctx->seed,
                   gbs_count_or(config->chains, USUAL_PARTICLES),
                   gbs_count_or(config->steps, USUAL_STEPS),
                   (schema->context.history + 1) * schema->unit_count};

    GBS_TRY(gbs_open_missing(call, &job.rewrite));
    job.stretches = gbs_arena_alloc(arena, job.rewrite.count, sizeof *job.stretches);
    job.swarms = gbs_arena_alloc(arena, workers, sizeof *job.swarms);
    GBS_TRY(gbs_arena_status(arena));
    cut_stretches(&job);
    for (size_t worker = 0; worker < workers; worker++)
        job.swarms[worker] = alloc_swarm(arena, &job, &call->model->graph);
    GBS_TRY(gbs_rewrite_begin(&job.rewrite, arena));
    GBS_TRY(gbs_run_chunks(call->ctx, (gbs_chunked_work){fill_stretch, &job,
                                                         job.stretch_count * job.rewrite.copies, 1,
                                                         "imputing", "stretches"}));
    return gbs_finish_missing(call, &job.rewrite);
}
