/* Gives each thread a batch, and passes the rows through. */
#include "device/map_rows.h"

#include "device/device.h"
#include "device/mean_field.h"
#include "formats/table/mapping.h"

/* Further rounds raise a bound on MNIST by less than a hundredth of a nat. */
static const gbs_settling thorough = {100, 1e-3F};

enum {
    DEVICE_CHUNKS = 32 /* that go to a device together */
};

typedef struct room {
    gbs_batch batch;
    uint32_t rows[GBS_MAX_CHUNK_ROWS];
    uint64_t hashes[GBS_MAX_CHUNK_ROWS];
} room;

typedef struct mapping {
    const gbs_row_map *map;
    uint64_t seed;
    room *rooms; /* one a worker, or on a device the parts of `whole` */
    gbs_batch whole;
    size_t first; /* of the rows that are there */
} mapping;

bool gbs_row_map_has_greys(const gbs_row_map *map)
{
    return gbs_loads_greys(map->graph, map->source, map->keeps_greys);
}

static size_t rows_a_chunk(const gbs_row_map *map)
{
    return map->chunk_rows > 0 ? map->chunk_rows : GBS_MAX_CHUNK_ROWS;
}

static gbs_chunk chunk_in(const mapping *job, room *its, gbs_batch *batch, size_t first,
                          size_t worker)
{
    const gbs_row_map *map = job->map;

    gbs_batch_slice(batch, &its->batch,
                    (gbs_range){0, gbs_min(rows_a_chunk(map), map->count - first)});
    batch->clamps =
        gbs_missing_under(map->graph, map->source) > 0 || gbs_graph_latent(map->graph) != 0;
    return (gbs_chunk){batch,  first,       its->rows, map->by_number ? NULL : its->hashes,
                       worker, map->source, job->seed};
}

static void load_chunk(const gbs_row_map *map, room *its, const gbs_chunk *chunk)
{
    for (size_t row = 0, at = chunk->first; row < chunk->batch->rows; row++, at++)
        its->rows[row] = map->rows != NULL ? map->rows[at] : (uint32_t)(map->before + at);
    gbs_batch_load(chunk->batch, map->source, its->rows, map->source->schema->binarize,
                   (gbs_rng_key){chunk->seed, GBS_FOR_GREYS}, map->by_number ? NULL : its->hashes);
}

static void map_chunk(void *context, gbs_range rows, size_t worker)
{
    const mapping *job = context;
    gbs_batch batch;
    const gbs_chunk chunk = chunk_in(job, &job->rooms[worker], &batch, rows.first, worker);

    load_chunk(job->map, &job->rooms[worker], &chunk);
    if (!job->map->only_loads)
        gbs_mean_field(&batch, thorough);
    job->map->visit(job->map->context, &chunk);
}

size_t gbs_row_map_workers(const gbs_row_map *map, const gbs_context *ctx)
{
    return map->count > rows_a_chunk(map) ? gbs_thread_count(ctx) : 1;
}

static gbs_batch alloc_batch(gbs_arena *arena, const gbs_row_map *map, size_t chunks)
{
    gbs_batch batch =
        gbs_batch_alloc_for(arena, map->graph, map->source,
                            gbs_min(chunks * rows_a_chunk(map), map->count), map->keeps_greys);

    if (gbs_graph_latent(map->graph) != 0)
        gbs_batch_hold_means(&batch, arena, map->graph->hidden);
    if (map->alloc != NULL)
        map->alloc(&batch, arena, map->source);
    return batch;
}

static gbs_status map_on_host(gbs_arena *arena, mapping *job, const gbs_context *ctx)
{
    const gbs_row_map *map = job->map;
    const size_t workers = gbs_row_map_workers(map, ctx);

    job->rooms = gbs_arena_alloc(arena, workers, sizeof *job->rooms);
    for (size_t worker = 0; worker < workers && !arena->failed; worker++)
        job->rooms[worker].batch = alloc_batch(arena, map, 1);
    GBS_TRY(gbs_arena_status(arena));
    return gbs_run_chunks(ctx, (gbs_chunked_work){map_chunk, job, map->count, rows_a_chunk(map),
                                                  map->task, "rows", map->before, map->after});
}

/* ---- The threads load and visit the chunks, and between those a device finds their inputs ------
 */

static void load_part(void *context, size_t part, size_t worker)
{
    const mapping *job = context;
    gbs_batch batch;
    const gbs_chunk chunk = chunk_in(job, &job->rooms[part], &batch,
                                     job->first + part * rows_a_chunk(job->map), worker);

    load_chunk(job->map, &job->rooms[part], &chunk);
}

static void visit_part(void *context, size_t part, size_t worker)
{
    const mapping *job = context;
    gbs_batch batch;
    const gbs_chunk chunk = chunk_in(job, &job->rooms[part], &batch,
                                     job->first + part * rows_a_chunk(job->map), worker);

    job->map->visit(job->map->context, &chunk);
}

static void map_parts(void *context, gbs_range chunks)
{
    mapping *job = context;
    const gbs_graph *graph = job->map->graph;
    const size_t each = rows_a_chunk(job->map);
    gbs_batch rows;

    for (size_t done = 0; done < chunks.count; done += DEVICE_CHUNKS) {
        const size_t parts = gbs_min(DEVICE_CHUNKS, chunks.count - done);

        job->first = (chunks.first + done) * each;
        gbs_batch_slice(&rows, &job->whole,
                        (gbs_range){0, gbs_min(parts * each, job->map->count - job->first)});
        gbs_parallel_for(parts, load_part, job);
        for (size_t group = 0; gbs_next_in(graph->visible, &group); group++)
            gbs_store(&rows, rows.groups[group].values);
        gbs_batch_compute_inputs(&rows, graph->visible);

        const gbs_state *last = &rows.groups[graph->group_count - 1];

        gbs_fetch(&rows, graph->lateral ? last->lateral : last->input);
        gbs_parallel_for(parts, visit_part, job);
    }
}

static gbs_status map_on_device(gbs_arena *arena, mapping *job, const gbs_context *ctx)
{
    const gbs_row_map *map = job->map;
    const size_t each = rows_a_chunk(map);

    job->whole = alloc_batch(arena, map, DEVICE_CHUNKS);
    job->rooms = gbs_arena_alloc(arena, DEVICE_CHUNKS, sizeof *job->rooms);
    GBS_TRY(gbs_arena_status(arena));
    for (size_t first = 0; first < job->whole.rows; first += each) {
        gbs_batch *part = &job->rooms[first / each].batch;

        gbs_batch_slice(part, &job->whole,
                        (gbs_range){first, gbs_min(each, job->whole.rows - first)});
        part->first = 0;
    }
    gbs_upload_batch(ctx->device, &job->whole);
    return gbs_run_paced(ctx, (gbs_long_work){map_parts, job, gbs_div_ceil(map->count, each),
                                              map->task, "rows", each,
                                              map->before + map->count + map->after, map->before});
}

gbs_status gbs_map_rows(const gbs_row_map *map, const gbs_context *ctx)
{
    const bool is_uploaded = !map->only_loads && gbs_upload_weights(ctx->device, map->graph);
    gbs_arena arena = {0};
    gbs_status status = (is_uploaded ? map_on_device : map_on_host)(
        &arena, &(mapping){map, (uint64_t)ctx->seed}, ctx);

    if (is_uploaded) {
        const gbs_status found = ctx->device->ops->download(ctx->device);

        status = found != GBS_OK ? found : status;
    }
    gbs_arena_release(&arena);
    return gbs_unless_changed(map->source->given, status);
}
