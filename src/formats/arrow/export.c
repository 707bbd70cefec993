/* A table as an Arrow stream of one batch. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "formats/arrow/arrow.h"
#include "formats/table/album.h"

/* A consumer may move each structure away and release it on any thread, so each counts as an owner
 * of the memory that they share. */
typedef struct shared {
    atomic_size_t owners;
    gbs_arena arena;
    gbs_arrow_column *columns;
    size_t count, rows;
    bool is_sent;
    const void *no_nulls; /* the batch's own buffer */
} shared;

static void *own(shared *memory)
{
    memory->owners++;
    return memory;
}

static void disown(shared *memory)
{
    if (--memory->owners > 0)
        return;
    gbs_arena_release(&memory->arena);
    free(memory);
}

static void release_schema(struct ArrowSchema *schema)
{
    shared *memory = schema->private_data;

    for (int64_t at = 0; at < schema->n_children; at++)
        if (schema->children[at]->release != NULL)
            release_schema(schema->children[at]);
    schema->release = NULL;
    disown(memory);
}

static void release_array(struct ArrowArray *array)
{
    shared *memory = array->private_data;

    for (int64_t at = 0; at < array->n_children; at++)
        if (array->children[at]->release != NULL)
            release_array(array->children[at]);
    array->release = NULL;
    disown(memory);
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
    disown(stream->private_data);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    shared *memory = stream->private_data;
    struct ArrowSchema *fields = gbs_arena_alloc(&memory->arena, memory->count, sizeof *fields);
    struct ArrowSchema **children = gbs_arena_alloc(&memory->arena, memory->count, sizeof(void *));

    if (memory->arena.failed)
        return ENOMEM;
    for (size_t at = 0; at < memory->count; at++) {
        children[at] = &fields[at];
        fields[at] = (struct ArrowSchema){memory->columns[at].format, memory->columns[at].name,
                                          .flags = ARROW_FLAG_NULLABLE, .release = release_schema,
                                          .private_data = own(memory)};
    }
    *schema = (struct ArrowSchema){.format = "+s",
                                   .name = "",
                                   .n_children = (int64_t)memory->count,
                                   .children = children,
                                   .release = release_schema,
                                   .private_data = own(memory)};
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch)
{
    shared *memory = stream->private_data;

    *batch = (struct ArrowArray){0};
    if (memory->is_sent)
        return 0;

    struct ArrowArray *arrays = gbs_arena_alloc(&memory->arena, memory->count, sizeof *arrays);
    struct ArrowArray **children = gbs_arena_alloc(&memory->arena, memory->count, sizeof(void *));

    if (memory->arena.failed)
        return ENOMEM;
    for (size_t at = 0; at < memory->count; at++) {
        gbs_arrow_column *column = &memory->columns[at];

        children[at] = &arrays[at];
        arrays[at] = (struct ArrowArray){.length = (int64_t)memory->rows,
                                         .null_count = (int64_t)column->null_count,
                                         .n_buffers = (int64_t)column->buffer_count,
                                         .buffers = (const void **)column->buffers,
                                         .release = release_array,
                                         .private_data = own(memory)};
    }
    *batch = (struct ArrowArray){.length = (int64_t)memory->rows,
                                 .n_buffers = 1,
                                 .n_children = (int64_t)memory->count,
                                 .buffers = &memory->no_nulls,
                                 .children = children,
                                 .release = release_array,
                                 .private_data = own(memory)};
    memory->is_sent = true;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "out of memory";
}

gbs_status gbs_table_to_arrow(const gbs_table *table, const char *const *formats,
                              struct ArrowArrayStream *stream)
{
    *stream = (struct ArrowArrayStream){0};
    if (table->album != NULL)
        return gbs_refuse_album(table);

    shared *memory = gbs_allocate(1, sizeof *memory);

    if (memory == NULL)
        return GBS_ERROR_MEMORY;
    memory->count = gbs_table_columns(table);
    memory->rows = table->rows;
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream,
                                        own(memory)};

    const gbs_status status = gbs_arrow_columns(&memory->arena, table, formats, &memory->columns);
    if (status != GBS_OK)
        release_stream(stream);
    return status;
}
