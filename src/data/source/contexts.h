/* The contexts of a source's rows. */
#ifndef GBS_DATA_SOURCE_CONTEXTS_H
#define GBS_DATA_SOURCE_CONTEXTS_H

#include "data/schema/context.h"
#include "data/source/source.h"

/* Each list has an item for every row. */
typedef struct gbs_contexts {
    float *given, *frames;
    uint32_t *depths; /* how many rows of its sequence come before it; 0 without a history */
    size_t by;        /* the table's column that names the sequences, or GBS_NOWHERE */
} gbs_contexts;

/* The last step of opening a source whose schema has a context. */
gbs_status gbs_read_contexts(gbs_source *source, const gbs_context *ctx,
                             const gbs_data_config *config);

/* The given frames alone, of a table that needs no other columns. */
gbs_status gbs_read_given(gbs_arena *arena, const gbs_schema *schema, const gbs_table *table,
                          const gbs_context *ctx, const gbs_data_config *config, float **frames);

static inline size_t gbs_given_count(const gbs_schema *schema)
{
    return schema->context.given != NULL ? schema->context.given->unit_count : 0;
}

static inline gbs_row_context gbs_context_at(const gbs_source *source, size_t row)
{
    const gbs_contexts *contexts = source->contexts;

    return (gbs_row_context){contexts->given + row * gbs_given_count(source->schema),
                             contexts->frames + row * source->schema->unit_count,
                             contexts->depths[row]};
}

#endif
