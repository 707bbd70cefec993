/* Opens a source: checks every cell once, and prepares to read rows fast. */
#include "data/source/source.h"

#include <string.h>

#include "data/source/contexts.h"
#include "data/source/label.h"
#include "data/source/sentinels.h"
#include "data/source/totals.h"
#include "formats/table/mapping.h"
#include "formats/values/missing.h"

static gbs_status encode_labels(gbs_source *source)
{
    const gbs_table *table = source->table;

    source->encoded = gbs_arena_alloc(&source->arena, table->columns, sizeof *source->encoded);
    GBS_TRY(gbs_arena_status(&source->arena));

    for (size_t place = 0; table->labels != NULL && place < table->columns; place++) {
        if (gbs_source_column(source, place) == NULL || !gbs_table_holds_text(table, place))
            continue;

        const gbs_labels *labels = &table->labels[place];
        double *values = gbs_arena_alloc(&source->arena, labels->count, sizeof *values);
        GBS_TRY(gbs_arena_status(&source->arena));

        gbs_column column = *gbs_source_column(source, place);
        gbs_style style;

        if (column.style != NULL && column.style->is_date) {
            style = (gbs_style){true, .date = gbs_date_for_later(&column.style->date, labels)};
            column.style = &style;
        }
        for (size_t i = 0; i < labels->count; i++)
            values[i] = gbs_encode_text(&column, labels->texts[i]);
        source->encoded[place] = values;
    }
    return GBS_OK;
}

/* Whether the summary alone shows that every cell of a column is good. */
static bool is_surely_good(const gbs_source *source, const gbs_column *column, size_t place)
{
    const gbs_summary *summary = &source->summaries[place];

    if (summary->present == 0)
        return true;
    if (source->encoded[place] != NULL) {
        for (size_t i = 0; i < source->table->labels[place].count; i++)
            if (isinf(source->encoded[place][i]))
                return false;
        return true;
    }
    if (column->style != NULL || isinf(gbs_source_encode(source, column, place, summary->low)) ||
        isinf(gbs_source_encode(source, column, place, summary->high)))
        return false;
    if (!summary->between || column->codes != NULL)
        return !summary->between;
    return gbs_is_continuous(column->kind) || column->kind->form == GBS_BITS ||
           (summary->decimals == 0 && column->kind->spacing == 1 &&
            column->scale * source->table->divisor == 1);
}

static gbs_status refuse_cell(const gbs_source *source, size_t row, size_t place, gbs_origin origin)
{
    const gbs_table *table = source->table;
    const char *label = gbs_table_label(table, row, place);
    char where[GBS_PLACE_SIZE];
    char number[GBS_NUMBER_SIZE];

    gbs_format_number(number, gbs_table_number(table, row, place) / table->divisor, table->single);
    gbs_explain_refusal(source->schema, source->column_at[place],
                        gbs_table_place(table, row, place, where), label != NULL ? label : number,
                        origin);
    return GBS_ERROR_DATA;
}

void gbs_warn_of_unseen(size_t count, const char *fate, const gbs_context *ctx)
{
    if (count > 1)
        gbs_warn(ctx, "%s; it counts as %s, like %zu more", gbs_last_error(), fate, count - 1);
    else
        gbs_warn(ctx, "%s; it counts as %s", gbs_last_error(), fate);
}

/* A sparse table's zeros are not stored, so none of them can be a missing cell. */
static bool may_be_unseen(const gbs_source *source, const gbs_column *column, double cell)
{
    return column->codes != NULL && isfinite(cell) &&
           (source->table->row_start == NULL || cell != 0);
}

/* Looks at each cell of the columns in doubt, row by row, so that the first bad line is named. */
static gbs_status check_cells(gbs_source *source, const gbs_context *ctx, gbs_origin origin,
                              size_t *unseen)
{
    const gbs_table *table = source->table;
    size_t *doubts = gbs_arena_alloc(&source->arena, table->columns, sizeof *doubts);
    size_t count = 0;

    GBS_TRY(gbs_arena_status(&source->arena));
    for (size_t place = 0; place < table->columns; place++)
        if (gbs_source_column(source, place) != NULL &&
            !is_surely_good(source, gbs_source_column(source, place), place))
            doubts[count++] = place;

    for (size_t row = 0; row < table->rows && count > 0; row++) {
        for (const size_t *place = doubts; place < doubts + count; place++) {
            const gbs_column *column = gbs_source_column(source, *place);
            const double cell = gbs_table_number(table, row, *place);

            if (!isinf(gbs_source_encode(source, column, *place, cell)))
                continue;
            if (!may_be_unseen(source, column, cell))
                return refuse_cell(source, row, *place, origin);
            if ((*unseen)++ == 0)
                refuse_cell(source, row, *place, origin);
        }
    }
    if (*unseen > 0)
        gbs_warn_of_unseen(*unseen, "unknown", ctx);
    return GBS_OK;
}

static bool is_grey(const gbs_source *source, const gbs_column *column, size_t place)
{
    const gbs_summary *summary = &source->summaries[place];

    if (column->kind->form != GBS_BITS || column->codes != NULL || summary->present == 0)
        return false;

    const float low = gbs_source_encode(source, column, place, summary->low);
    const float high = gbs_source_encode(source, column, place, summary->high);
    return summary->between || low != floorf(low) || high != floorf(high);
}

static bool is_missing_cell(const gbs_source *source, size_t place, double cell)
{
    const gbs_column *column = gbs_source_column(source, place);

    if (column == NULL)
        return false;
    return column->codes != NULL ? !isfinite(gbs_source_encode(source, column, place, cell))
                                 : isnan(cell);
}

static gbs_status find_greys_and_missing(gbs_source *source, size_t unseen)
{
    const gbs_table *table = source->table;

    source->input_missing = unseen;
    for (size_t place = 0; place < table->columns; place++) {
        const gbs_column *column = gbs_source_column(source, place);

        if (column != NULL && !column->is_ticked) {
            source->has_greys |= is_grey(source, column, place);
            source->input_missing += table->rows - source->summaries[place].present;
        }
    }
    source->missing =
        source->input_missing + (source->classes != NULL ? table->rows - source->labelled : 0);
    if (source->missing == 0)
        return GBS_OK;

    source->missing_in_row =
        gbs_arena_alloc(&source->arena, table->rows, sizeof *source->missing_in_row);
    GBS_TRY(gbs_arena_status(&source->arena));
    for (size_t row = 0; row < table->rows; row++) {
        const bool sparse = table->row_start != NULL;
        const size_t first = sparse ? table->row_start[row] : row * table->columns;
        const size_t end = sparse ? table->row_start[row + 1] : first + table->columns;

        source->missing_in_row[row] = source->classes != NULL && isnan(source->classes[row]);
        for (size_t at = first; at < end && source->input_missing > 0; at++)
            source->missing_in_row[row] += is_missing_cell(
                source, sparse ? table->entry_column[at] : at - first, gbs_table_stored(table, at));
    }
    return GBS_OK;
}

static bool is_plain(const gbs_source *source, size_t group)
{
    const gbs_schema *schema = source->schema;
    const size_t *members = schema->columns_of[group];

    for (size_t unit = 0; unit < schema->groups[group].count; unit++) {
        const gbs_column *column = &schema->columns[members[unit]];
        const size_t place = source->place_of[members[unit]];

        const bool is_bit = column->kind->form == GBS_BITS && column->scale == schema->scale;

        if (!(is_bit || gbs_is_continuous(column->kind)) || column->codes != NULL ||
            column->style != NULL || place != source->place_of[members[0]] + unit ||
            source->encoded[place] != NULL)
            return false;
    }
    return true;
}

static gbs_status prepare_plain(gbs_source *source, size_t group)
{
    const gbs_schema *schema = source->schema;
    const size_t count = schema->groups[group].count;
    const double divisor = source->table->divisor;

    source->plain[group] = is_plain(source, group);
    if (!source->plain[group] || !gbs_is_continuous(schema->groups[group].kind))
        return GBS_OK;

    source->shifts[group] = gbs_arena_alloc(&source->arena, count, sizeof(double));
    source->factors[group] = gbs_arena_alloc(&source->arena, count, sizeof(double));
    GBS_TRY(gbs_arena_status(&source->arena));
    for (size_t unit = 0; unit < count; unit++) {
        const gbs_column *column = &schema->columns[schema->columns_of[group][unit]];

        source->shifts[group][unit] = column->shift * divisor;
        source->factors[group][unit] = 1 / (column->scale * divisor);
    }
    return GBS_OK;
}

static gbs_status prepare_reading(gbs_source *source)
{
    const gbs_schema *schema = source->schema;

    for (size_t group = 0; group < gbs_input_groups(schema); group++) {
        const size_t count = schema->groups[group].count;

        if (source->table->row_start == NULL) {
            GBS_TRY(prepare_plain(source, group));
            continue;
        }
        source->zero_row[group] = gbs_arena_alloc(&source->arena, gbs_padded(count), sizeof(float));
        GBS_TRY(gbs_arena_status(&source->arena));
        for (size_t unit = 0; unit < count; unit++) {
            const size_t index = schema->columns_of[group][unit];

            source->zero_row[group][unit] = (float)gbs_encode_number(&schema->columns[index], 0);
        }
    }
    return GBS_OK;
}

static void widen(gbs_source *source, const gbs_context *ctx)
{
    const gbs_schema *schema = source->schema;
    const gbs_column *label = gbs_schema_label(schema);
    const size_t columns = schema->count - (label != NULL && label->is_appended);

    if (source->given->columns >= columns)
        return;
    if (source->given->reading.index_base == 1 && !schema->reading.has_index_base)
        gbs_warn(ctx,
                 "%s: its indices are taken to count from 1; if they count from 0, write 0:0 on "
                 "one line",
                 source->given->origin);
    source->widened = *source->given;
    source->widened.columns = columns;
    source->given = &source->widened;
}

/* A reader has applied the marks that it was given, but a table may come from anywhere. */
static gbs_status mask_marks(gbs_source *source, const gbs_data_config *config)
{
    const size_t applied = source->given->reading.missing.count;

    source->marks = source->given->reading.missing;
    GBS_TRY(gbs_add_marks(&source->arena, &source->marks, &source->schema->reading.missing));
    GBS_TRY(gbs_add_marks(&source->arena, &source->marks, &config->read.missing));
    return source->marks.count > applied
               ? gbs_table_mask(source->given, &source->marks, &source->masked)
               : GBS_OK;
}

static gbs_status mask_totals(gbs_source *source, const gbs_context *ctx)
{
    GBS_TRY(gbs_find_totals(&source->arena, source->given, &source->is_total));
    if (source->is_total == NULL)
        return GBS_OK;
    if (source->masked == NULL)
        GBS_TRY(gbs_table_copy(source->given, true, &source->masked));

    for (size_t row = 0; row < source->masked->rows; row++)
        for (size_t column = 0; source->is_total[row] && column < source->masked->columns; column++)
            GBS_TRY(gbs_table_set_number(source->masked, row, column, NAN));
    gbs_warn_of_totals(source->given, source->is_total,
                       source->schema->count == 0 ? "; if it is data, add --keep-totals" : "", ctx);
    return gbs_table_prune_labels(source->masked);
}

gbs_status gbs_source_begin(gbs_source *source, const gbs_schema *schema, const gbs_table *table,
                            const gbs_context *ctx, const gbs_data_config *config)
{
    if (table->corpus != NULL)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "%s: was read as sentences, which only a word model takes; train with "
                        "--model words, or leave out --format text",
                        table->origin);
    if (table->rows == 0 || table->rows > UINT32_MAX)
        return GBS_FAIL(GBS_ERROR_DATA, "%s: it has %zu rows; give from 1 to %u", table->origin,
                        table->rows, UINT32_MAX);
    source->schema = schema;
    source->given = table;
    if (table->open_ended && table->row_start != NULL && schema->count > 0)
        widen(source, ctx);
    GBS_TRY(mask_marks(source, config));
    if (!config->keep_totals &&
        (schema->count == 0 || schema->skips_totals || source->seeks_totals))
        GBS_TRY(mask_totals(source, ctx));
    source->table = source->masked != NULL ? source->masked : source->given;
    return GBS_OK;
}

static gbs_status find_bits(gbs_source *source)
{
    const gbs_units *units = source->schema->groups;
    const gbs_table *table = source->table;

    if (source->schema->group_count != 1 || units->kind->form != GBS_BITS || source->has_greys ||
        source->missing > 0 || source->classes != NULL)
        return GBS_OK;
    source->holds_bits = table->row_start != NULL
                             ? gbs_cpu()->all_within(source->zero_row[0], units->count, 0)
                             : source->plain[0] && table->type == GBS_CELLS_BYTE &&
                                   table->divisor * source->schema->scale == 1 && !source->as_given;
    if (!source->holds_bits || table->row_start == NULL)
        return GBS_OK;

    source->bit_at =
        gbs_arena_alloc(&source->arena, source->table->columns, sizeof *source->bit_at);
    GBS_TRY(gbs_arena_status(&source->arena));
    for (size_t place = 0; place < source->table->columns; place++) {
        const gbs_column *column = gbs_source_column(source, place);

        source->bit_at[place] = column != NULL ? (uint32_t)column->unit : UINT32_MAX;
    }
    return GBS_OK;
}

static gbs_status tabulate_bytes(gbs_source *source, size_t group)
{
    const gbs_schema *schema = source->schema;
    const size_t count = schema->groups[group].count;

    if (source->plain[group] || source->table->row_start != NULL ||
        source->table->type != GBS_CELLS_BYTE)
        return GBS_OK;
    source->by_byte[group] = gbs_arena_alloc(&source->arena, count, sizeof *source->by_byte[group]);
    GBS_TRY(gbs_arena_status(&source->arena));

    for (size_t unit = 0; unit < count; unit++) {
        const gbs_column *column = &schema->columns[schema->columns_of[group][unit]];
        const size_t place = source->place_of[schema->columns_of[group][unit]];
        uint8_t *values = source->by_byte[group][unit];

        memset(values, GBS_NO_SHORTCUT, UINT8_MAX + 1);
        for (int byte = 0; byte <= source->summaries[place].high; byte++) {
            const float value = gbs_source_encode(source, column, place, byte);

            if (value >= 0 && value < GBS_NO_SHORTCUT && value == floorf(value))
                values[byte] = (uint8_t)value;
        }
    }
    return GBS_OK;
}

static gbs_status summarise(gbs_source *source)
{
    if (source->summaries == NULL)
        source->summaries = gbs_summarise(&source->arena, source->table);
    return gbs_arena_status(&source->arena);
}

static gbs_status bind(gbs_source *source, const gbs_context *ctx, const gbs_data_config *config,
                       gbs_origin origin)
{
    bool is_done = false;
    size_t unseen = 0;

    GBS_TRY(gbs_check_label_options(config));
    GBS_TRY(gbs_match_columns(source, ctx, config));
    GBS_TRY(gbs_source_classify(source, ctx, config));
    GBS_TRY(encode_labels(source));
    GBS_TRY(prepare_reading(source));
    if (source->summaries == NULL)
        GBS_TRY(gbs_source_check_bits(source, ctx, config, &is_done));
    if (is_done)
        return GBS_OK;

    GBS_TRY(summarise(source));
    GBS_TRY(check_cells(source, ctx, origin, &unseen));
    gbs_warn_of_sentinels(source, ctx, config, origin);
    GBS_TRY(find_greys_and_missing(source, unseen));
    for (size_t group = 0; group < gbs_input_groups(source->schema); group++)
        GBS_TRY(tabulate_bytes(source, group));
    return find_bits(source);
}

gbs_status gbs_source_bind(gbs_source *source, const gbs_context *ctx,
                           const gbs_data_config *config, gbs_origin origin)
{
    gbs_status status = bind(source, ctx, config, origin);

    if (status == GBS_OK && gbs_has_context(source->schema))
        status = gbs_read_contexts(source, ctx, config);
    return gbs_unless_changed(source->given, status);
}

gbs_status gbs_source_open(gbs_source *source, const gbs_schema *schema, const gbs_table *table,
                           const gbs_context *ctx, const gbs_data_config *config)
{
    GBS_TRY(gbs_source_begin(source, schema, table, ctx, config));
    return gbs_source_bind(source, ctx, config, GBS_FROM_LATER_DATA);
}

static gbs_status infer_and_bind(gbs_source *source, gbs_schema *schema, const gbs_context *ctx,
                                 const gbs_data_config *config)
{
    GBS_TRY(gbs_schema_infer(schema, source->table, source->summaries, ctx, config, false));

    gbs_conventions reading = source->given->reading;

    reading.missing = source->marks;
    schema->skips_totals = source->is_total != NULL;
    GBS_TRY(gbs_conventions_copy(&schema->arena, &schema->reading, &reading));
    return gbs_source_bind(source, ctx, config, GBS_FROM_TRAINING);
}

gbs_status gbs_source_open_new(gbs_source *source, gbs_schema *schema, const gbs_table *table,
                               const gbs_context *ctx, const gbs_data_config *config)
{
    gbs_data_config with_labels = *config;
    gbs_table *labels = NULL;

    GBS_TRY(gbs_source_begin(source, schema, table, ctx, config));
    GBS_TRY(summarise(source));
    GBS_TRY(gbs_hold_labels(&with_labels, table, &labels));

    const gbs_status status = infer_and_bind(source, schema, ctx, &with_labels);
    gbs_table_destroy(labels);
    return status;
}

void gbs_source_release(gbs_source *source)
{
    gbs_table_destroy(source->masked);
    gbs_arena_release(&source->arena);
    *source = (gbs_source){0};
}
