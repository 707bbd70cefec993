/* Reads the frames of a table, and finds where its sequences start. */
#include "data/source/contexts.h"

static gbs_status read_frames(gbs_arena *arena, const gbs_source *source, float **frames)
{
    const gbs_schema *schema = source->schema;
    float *cells[GBS_MAX_KINDS];

    *frames = gbs_arena_alloc(arena, source->table->rows, schema->unit_count * sizeof **frames);
    GBS_TRY(gbs_arena_status(arena));
    for (size_t row = 0; row < source->table->rows; row++) {
        for (size_t group = 0; group < schema->group_count; group++)
            cells[group] = *frames + row * schema->unit_count + gbs_frame_offset(schema, group);
        gbs_source_read(source, row, cells);
    }
    return GBS_OK;
}

gbs_status gbs_read_given(gbs_arena *arena, const gbs_schema *schema, const gbs_table *table,
                          const gbs_context *ctx, const gbs_data_config *config, float **frames)
{
    gbs_source given = {0};

    if (schema->context.given == NULL) {
        *frames = gbs_arena_alloc(arena, 1, sizeof **frames);
        return gbs_arena_status(arena);
    }

    gbs_status status = gbs_source_open(&given, schema->context.given, table, ctx, config);

    if (status == GBS_OK)
        status = read_frames(arena, &given, frames);
    gbs_source_release(&given);
    return status;
}

static size_t find_by(const gbs_source *source, const gbs_context *ctx)
{
    const gbs_schema *schema = source->schema;
    char title[GBS_NUMBER_SIZE];

    for (size_t i = 0; i < schema->count; i++) {
        if (!gbs_has_note(&schema->columns[i], GBS_BY_NOTE))
            continue;
        if (source->place_of[i] == GBS_NOWHERE)
            gbs_warn(ctx, "%s: it has no column %s, so all its rows count as one sequence",
                     source->table->origin, gbs_schema_title(schema, i, title));
        return source->place_of[i];
    }
    return GBS_NOWHERE;
}

/* `seen` has the names of the sequences so far. */
static gbs_status start_sequence(const gbs_table *table, size_t row, size_t by, gbs_labels *seen)
{
    const size_t count = seen->count;
    const char *name = NULL;
    char number[GBS_NUMBER_SIZE];
    char place[GBS_PLACE_SIZE];

    GBS_TRY(gbs_table_id(table, row, by, number, &name));
    GBS_TRY(gbs_labels_add(seen, name, &(size_t){0}));
    if (seen->count > count)
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA,
                    "%s: the sequence \"%.60s\" comes again after others; sort the rows by this "
                    "column, and then by time",
                    gbs_table_place(table, row, by, place), name);
}

static bool is_blank(const gbs_source *source, size_t row)
{
    return gbs_input_missing(source, row) >= source->schema->unit_count;
}

/* A blank row without a name stands apart, as a sequence of its own. */
static gbs_status count_depths(const gbs_source *source, gbs_labels *seen)
{
    const gbs_table *table = source->table;
    const gbs_contexts *contexts = source->contexts;
    const size_t by = contexts->by;
    char place[GBS_PLACE_SIZE];
    double last = NAN;

    for (size_t row = 0; row < table->rows; row++) {
        const double name = by != GBS_NOWHERE ? gbs_table_number(table, row, by) : 0;

        if (isnan(name) && !is_blank(source, row))
            return GBS_FAIL(GBS_ERROR_DATA,
                            "%s: the row names no sequence; write the name on every row",
                            gbs_table_place(table, row, by, place));
        if (name == last)
            contexts->depths[row] = contexts->depths[row - 1] + 1;
        else if (by != GBS_NOWHERE && !isnan(name))
            GBS_TRY(start_sequence(table, row, by, seen));
        last = name;
    }
    return GBS_OK;
}

/* The first row whose date is before that of the one above it, in one sequence; or 0 for none, and
 * GBS_NOWHERE if the column holds no dates. */
static size_t first_step_back(const gbs_source *source, size_t column)
{
    const gbs_table *table = source->table;
    const char *first = gbs_table_label(table, 0, column);
    gbs_date_style style;
    double last = NAN;

    if (first == NULL || !gbs_is_date(first) ||
        !gbs_date_guess(&table->labels[column], &(int){GBS_DATES_AUTO}, &style))
        return GBS_NOWHERE;
    for (size_t row = 0; row < table->rows; row++) {
        const char *text = gbs_table_label(table, row, column);
        double date = NAN;

        if (text != NULL && gbs_date_read(&style, text, &date) && date < last &&
            source->contexts->depths[row] > 0)
            return row;
        last = date;
    }
    return 0;
}

/* Any one column of dates that is in order will do. */
static void check_order(const gbs_source *source, const gbs_context *ctx)
{
    size_t row = GBS_NOWHERE;
    char place[GBS_PLACE_SIZE];

    for (size_t column = 0; source->table->rows > 1 && column < source->table->columns; column++)
        row = gbs_min(row, first_step_back(source, column));
    if (row != 0 && row != GBS_NOWHERE)
        gbs_warn(ctx,
                 "%s: the date goes back, but each row is taken to follow the one above it; sort "
                 "the rows by time, the oldest first, and name any sequences with --by",
                 gbs_table_place(source->table, row, GBS_NOWHERE, place));
}

gbs_status gbs_read_contexts(gbs_source *source, const gbs_context *ctx,
                             const gbs_data_config *config)
{
    gbs_arena *arena = &source->arena;
    gbs_contexts *contexts = source->contexts = gbs_arena_alloc(arena, 1, sizeof *contexts);
    uint32_t *depths = gbs_arena_alloc(arena, source->table->rows, sizeof *depths);
    gbs_labels seen = {0};

    GBS_TRY(gbs_arena_status(arena));
    contexts->depths = depths;
    GBS_TRY(gbs_read_given(arena, source->schema, source->table, ctx, config, &contexts->given));
    GBS_TRY(read_frames(arena, source, &contexts->frames));
    contexts->by = find_by(source, ctx);

    const gbs_status status =
        source->schema->context.history > 0 ? count_depths(source, &seen) : GBS_OK;

    gbs_labels_release(&seen);
    if (status == GBS_OK && source->schema->context.history > 0)
        check_order(source, ctx);
    return status;
}
