/* Makes an answer whole, or chunk by chunk. */
#include "data/answer.h"

#include "formats/table_files.h"

enum {
    CHUNK_CELLS = 1 << 20,    /* a few megabytes */
    MAX_CHUNK_ROWS = 1 << 16, /* which bounds what a job takes for each row */
    ROWS_STEP = 1 << 11       /* 16 chunks, so that the threads have work even on wide answers */
};

static size_t chunk_rows(size_t columns)
{
    return gbs_min(MAX_CHUNK_ROWS, gbs_div_ceil(CHUNK_CELLS / ROWS_STEP, columns) * ROWS_STEP);
}

bool gbs_next_chunk(gbs_range *chunk, size_t rows, size_t columns)
{
    chunk->first += chunk->count;
    chunk->count = gbs_min(chunk_rows(columns), rows - chunk->first);
    return chunk->count > 0;
}

/* Every chunk has row names if the data has, even where none of its own rows is named. */
static gbs_status name_rows(const gbs_table *data, gbs_table *chunk)
{
    if (data->row_names == NULL)
        return GBS_OK;
    chunk->row_names = gbs_allocate(chunk->rows, sizeof *chunk->row_names);
    if (chunk->row_names == NULL)
        return GBS_ERROR_MEMORY;

    for (size_t row = 0; row < chunk->rows; row++)
        if (data->row_names[chunk->rows_before + row] != NULL)
            GBS_TRY(gbs_table_set_row_name(chunk, row, data->row_names[chunk->rows_before + row]));
    return GBS_OK;
}

static gbs_status make_rows(const gbs_answer *answer, gbs_range rows, gbs_table **chunk)
{
    gbs_arena arena = {0};

    GBS_TRY(gbs_table_create("the result", rows.count, answer->columns, answer->type, chunk));
    (*chunk)->rows_before = rows.first;
    (*chunk)->rows_after = answer->data->rows - rows.first - rows.count;

    gbs_status status = name_rows(answer->data, *chunk);
    if (status == GBS_OK)
        status = answer->fill(answer->context, rows, &arena, *chunk);
    gbs_arena_release(&arena);
    return gbs_table_unless(status, chunk);
}

static gbs_status make_chunk(const void *context, size_t first, gbs_table **chunk)
{
    const gbs_answer *answer = context;
    gbs_range rows = {first, 0};

    gbs_next_chunk(&rows, answer->data->rows, answer->columns);
    return make_rows(answer, rows, chunk);
}

/* Makes chunks only to drop them: all, or until the type that the whole would have is known. */
static gbs_status rehearse(gbs_answer *answer, bool to_the_end)
{
    for (gbs_range rows = {0}; (to_the_end || answer->type < answer->widest) &&
                               gbs_next_chunk(&rows, answer->data->rows, answer->columns);) {
        gbs_table *chunk = NULL;

        GBS_TRY(make_rows(answer, rows, &chunk));
        answer->type = chunk->type;
        gbs_table_destroy(chunk);
    }
    return GBS_OK;
}

gbs_status gbs_give_answer(gbs_answer answer, const gbs_context *ctx, gbs_sink *sink,
                           gbs_table **table)
{
    const size_t rows = answer.data->rows;

    *table = NULL;
    if (sink == NULL || rows <= chunk_rows(answer.columns) ||
        (sink->path != NULL && !gbs_takes_chunks(sink->path, answer.has_text)))
        return make_rows(&answer, (gbs_range){0, rows}, table);

    sink->rows = rows;
    sink->columns = answer.columns;
    GBS_TRY(rehearse(&answer, sink->path == NULL));
    return sink->path != NULL ? gbs_write_chunks(sink->path, ctx, make_chunk, &answer) : GBS_OK;
}
