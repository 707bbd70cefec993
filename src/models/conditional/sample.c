/* Draws rows given a context: for each row of the data, or onwards from the end of each sequence.
 * A draw anneals some chains and picks one by its weight, so that each mode gets its share. */
#include "models/conditional/conditional.h"
#include "sample/annealing/infer.h"

enum {
    USUAL_STEPS = 64
};

/* One thread's scratch space. */
typedef struct room {
    gbs_batch row;
    float *window; /* the frames of the history, and then the new one */
} room;

typedef struct sampling {
    const gbs_job *call;
    const gbs_schema *schema;
    const float *given;
    uint32_t *origins; /* the row of the data that each run of draws follows, or is given */
    size_t runs;
    gbs_inference *inferences;
    room *rooms;
    float *drawn; /* runs x count frames */
} sampling;

static void draw_frame(const sampling *job, gbs_row_context context, size_t at, size_t worker)
{
    const gbs_batch *row = &job->rooms[worker].row;
    gbs_inference *scratch = &job->inferences[worker];
    const gbs_rng_key rng = {gbs_subseed((uint64_t)job->call->ctx->seed, at, 0), GBS_FOR_SAMPLING};

    gbs_set_context(row, 0, job->schema, context, false);
    gbs_batch_condition(row);
    gbs_infer(scratch, row, 0, rng);
    gbs_batch_copy_row(row, 0, &scratch->chains, gbs_infer_pick(scratch, rng));
    gbs_get_frame(row, 0, job->schema, context, job->drawn + at * job->schema->unit_count);
}

static void draw_apart(void *context, gbs_range draws, size_t worker)
{
    const sampling *job = context;

    for (size_t at = draws.first; at < draws.first + draws.count; at++)
        draw_frame(
            job,
            (gbs_row_context){job->given + at / job->call->count * gbs_given_count(job->schema),
                              job->rooms[worker].window},
            at, worker);
}

/* Any given columns stay as they were in the sequence's last row. */
static void draw_onwards(void *context, gbs_range runs, size_t worker)
{
    const sampling *job = context;
    const size_t width = job->schema->unit_count;
    const size_t history = job->schema->context.history;
    float *window = job->rooms[worker].window;
    gbs_row_context now = {job->given, window + history * width};

    if (job->origins != NULL) {
        const gbs_row_context last = gbs_context_at(&job->call->source, job->origins[runs.first]);

        now.given = last.given;
        now.depth = gbs_min(last.depth + 1, history);
        memcpy(window + (history - now.depth) * width, last.now + width - now.depth * width,
               now.depth * width * sizeof *window);
    }
    for (size_t step = 0, at = runs.first * job->call->count; step < job->call->count;
         step++, at++) {
        draw_frame(job, now, at, worker);
        memmove(window, window + width, (history - 1) * width * sizeof *window);
        memcpy(window + (history - 1) * width, job->drawn + at * width, width * sizeof *window);
        now.depth++;
    }
}

static gbs_status open_origins(sampling *job, gbs_job *call)
{
    const size_t rows = call->data->rows;

    job->origins = gbs_arena_alloc(&call->arena, rows, sizeof *job->origins);
    GBS_TRY(gbs_arena_status(&call->arena));
    if (job->schema->context.history == 0) {
        float *given = NULL;

        GBS_TRY(gbs_read_given(&call->arena, job->schema, call->data, call->ctx, call->reading,
                               &given));
        job->given = given;
        for (job->runs = 0; job->runs < rows; job->runs++)
            job->origins[job->runs] = (uint32_t)job->runs;
        return GBS_OK;
    }

    GBS_TRY(gbs_job_open(call));

    const gbs_contexts *contexts = call->source.contexts;

    job->runs = 0;
    for (size_t row = 0; row < rows; row++)
        if ((row + 1 == rows || contexts->depths[row + 1] == 0) &&
            (contexts->by == GBS_NOWHERE ||
             !isnan(gbs_table_number(call->data, row, contexts->by))))
            job->origins[job->runs++] = (uint32_t)row;
    return GBS_OK;
}

static gbs_status copy_cell(const gbs_table *from, size_t row, size_t place, gbs_table *to,
                            size_t to_row, size_t column)
{
    const char *label = gbs_table_label(from, row, place);

    return label != NULL
               ? gbs_table_set_label(to, to_row, column, label)
               : gbs_table_set_number(to, to_row, column, gbs_table_number(from, row, place));
}

/* Where the data has a column of the context, or GBS_NOWHERE. */
static gbs_status find_places(const sampling *job, gbs_source *matched)
{
    const gbs_job *call = job->call;
    const gbs_context quiet = gbs_quiet(*call->ctx);

    *matched = (gbs_source){
        call->data, job->schema->context.history > 0 ? job->schema : job->schema->context.given};
    return call->data != NULL ? gbs_match_columns(matched, &quiet, call->reading) : GBS_OK;
}

static bool is_written(const gbs_source *matched, const gbs_column *column, size_t index)
{
    if (column->kind != NULL)
        return true;
    return (column->given_kind != NULL || gbs_has_note(column, GBS_BY_NOTE)) &&
           matched->table != NULL && matched->place_of[index] != GBS_NOWHERE;
}

static gbs_status write_column(const sampling *job, const gbs_source *matched, size_t index,
                               gbs_table *table, size_t at)
{
    const gbs_schema *schema = job->schema;
    const gbs_column *column = &schema->columns[index];

    if (column->name != NULL)
        GBS_TRY(gbs_table_set_name(table, at, column->name));
    for (size_t row = 0; row < table->rows; row++)
        GBS_TRY(column->kind == NULL
                    ? copy_cell(matched->table, job->origins[row / job->call->count],
                                matched->place_of[index], table, row, at)
                    : gbs_decode_cell(
                          column,
                          job->drawn[row * schema->unit_count +
                                     gbs_frame_offset(schema, column->group) + column->unit],
                          0, table, row, at));
    return GBS_OK;
}

static gbs_status write_table(const sampling *job, gbs_source *matched, gbs_table **table)
{
    const gbs_schema *schema = job->schema;
    size_t columns = 0;

    GBS_TRY(find_places(job, matched));
    for (size_t i = 0; i < schema->count; i++)
        columns += is_written(matched, &schema->columns[i], i);
    GBS_TRY(gbs_table_create("the samples", job->runs * job->call->count, columns, GBS_CELLS_BYTE,
                             table));
    for (size_t i = 0, at = 0; i < schema->count; i++)
        if (is_written(matched, &schema->columns[i], i))
            GBS_TRY(write_column(job, matched, i, *table, at++));
    return GBS_OK;
}

static gbs_status check_request(const gbs_job *call)
{
    const gbs_job_config *config = call->config;

    if (call->data == NULL && call->model->schema.context.given != NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "this model draws given some columns; name a file of rows "
                                         "that has them, after the model");
    if (config->clamp.count > 0 || config->keep_blanks ||
        config->sampler.kind != GBS_SAMPLER_AUTO || config->sampler.temperature != GBS_AUTO)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "a conditional model draws by annealing, and takes no --clamp, --sampler, "
                        "--temperature or --keep-blanks; to hold more cells, use impute --draws");
    return GBS_OK;
}

gbs_status gbs_sample_given_rows(gbs_job *call)
{
    const gbs_graph *graph = &call->model->graph;
    const gbs_schema *schema = &call->model->schema;
    const gbs_sampler_config *config = &call->config->sampler;
    const size_t workers = gbs_thread_count(call->ctx);
    const size_t steps = gbs_count_or(config->steps, USUAL_STEPS);
    gbs_arena *arena = &call->arena;
    sampling job = {call, schema, .runs = 1};
    gbs_source matched = {0};

    GBS_TRY(check_request(call));
    if (call->data != NULL)
        GBS_TRY(open_origins(&job, call));

    const size_t rows = gbs_times(job.runs, call->count);

    job.drawn = gbs_arena_alloc(arena, rows, schema->unit_count * sizeof *job.drawn);
    job.inferences = gbs_inference_alloc(
        arena, graph, gbs_count_or(config->chains, GBS_INFERENCE_CHAINS), steps, false, call->ctx);
    job.rooms = gbs_arena_alloc(arena, workers, sizeof *job.rooms);
    for (size_t worker = 0; worker < workers && !arena->failed; worker++)
        job.rooms[worker] = (room){gbs_batch_alloc(arena, graph, 1, false),
                                   gbs_arena_alloc(arena, schema->context.history + 1,
                                                   schema->unit_count * sizeof(float))};
    GBS_TRY(gbs_arena_status(arena));
    GBS_TRY(gbs_run_chunks(
        call->ctx,
        schema->context.history > 0
            ? (gbs_chunked_work){draw_onwards, &job, job.runs, 1, "sampling", "sequences"}
            : (gbs_chunked_work){draw_apart, &job, rows, GBS_INFERENCE_ROWS, "sampling", "rows"}));

    const gbs_status status = write_table(&job, &matched, &call->table);

    gbs_source_release(&matched);
    GBS_TRY(status);
    return gbs_add_keys(call->report, json_pack("{s:I, s:I}", "rows", (json_int_t)rows, "steps",
                                                (json_int_t)steps));
}
