/* An answer has a row for each row of the data. A job says how to fill any range of them, and so
 * the answer can be made whole, or be written out a chunk at a time. */
#ifndef GBS_DATA_ANSWER_H
#define GBS_DATA_ANSWER_H

#include "base/run/parallel.h"
#include "formats/table/table.h"

typedef struct gbs_sink {
    const char *path;     /* NULL to drop the chunks */
    size_t rows, columns; /* of the answer, once it has gone this way */
} gbs_sink;

typedef struct gbs_answer {
    const gbs_table *data;
    size_t columns;
    gbs_cell_type type;

    /* Names the columns of a table of zeros, and gives it the answers to the data's `rows`. What it
     * takes from `arena` is released when it returns. */
    gbs_status (*fill)(void *context, gbs_range rows, gbs_arena *arena, gbs_table *chunk);
    void *context;

    gbs_cell_type widest; /* if filling may widen the cells; some rows are then filled twice */
    bool has_text;
} gbs_answer;

/* Steps from {0} through the chunks of `rows` rows, for each of which a job finds `columns`
 * numbers. A chunk starts where a chunk of any row map would. */
bool gbs_next_chunk(gbs_range *chunk, size_t rows, size_t columns);

/* Makes the table, unless it is long and there is a sink that takes it in chunks. Then
 * `*table` is NULL. */
gbs_status gbs_give_answer(gbs_answer answer, const gbs_context *ctx, gbs_sink *sink,
                           gbs_table **table);

#endif
