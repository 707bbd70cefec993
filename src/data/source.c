/* Opens a source: checks every cell once, and prepares to read rows fast. */
#include "data/source.h"

#include "data/label.h"

static gbs_status encode_labels(gbs_source *source)
{
    const gbs_table *table = source->table;

    source->encoded = gbs_pool_take(&source->pool, table->columns, sizeof *source->encoded);
    GBS_TRY(gbs_pool_status(&source->pool));

    for (size_t place = 0; table->labels != NULL && place < table->columns; place++) {
        if (gbs_source_column(source, place) == NULL || !gbs_table_holds_text(table, place))
            continue;

        const gbs_labels *labels = &table->labels[place];
        float *values = gbs_pool_take(&source->pool, labels->count, sizeof *values);
        GBS_TRY(gbs_pool_status(&source->pool));
        for (size_t i = 0; i < labels->count; i++)
            values[i] = (float)gbs_encode_text(gbs_source_column(source, place), labels->texts[i]);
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
    if (isinf(gbs_source_encode(source, column, place, summary->low)) ||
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

/* Looks at each cell of the columns in doubt, row by row, so that the first bad line is named. */
static gbs_status check_cells(gbs_source *source, gbs_origin origin)
{
    const gbs_table *table = source->table;
    size_t *doubts = gbs_pool_take(&source->pool, table->columns, sizeof *doubts);
    size_t count = 0;

    GBS_TRY(gbs_pool_status(&source->pool));
    for (size_t place = 0; place < table->columns; place++)
        if (gbs_source_column(source, place) != NULL &&
            !is_surely_good(source, gbs_source_column(source, place), place))
            doubts[count++] = place;

    for (size_t row = 0; row < table->rows && count > 0; row++)
        for (const size_t *place = doubts; place < doubts + count; place++)
            if (isinf(gbs_source_encode(source, gbs_source_column(source, *place), *place,
                                        gbs_table_number(table, row, *place))))
                return refuse_cell(source, row, *place, origin);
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

static gbs_status find_greys_and_holes(gbs_source *source)
{
    const gbs_table *table = source->table;

    for (size_t place = 0; place < table->columns; place++) {
        if (gbs_source_column(source, place) != NULL) {
            source->has_greys |= is_grey(source, gbs_source_column(source, place), place);
            source->input_holes += table->rows - source->summaries[place].present;
        }
    }
    source->holes =
        source->input_holes + (source->classes != NULL ? table->rows - source->labelled : 0);
    if (source->holes == 0)
        return GBS_OK;

    source->holes_in = gbs_pool_take(&source->pool, table->rows, sizeof *source->holes_in);
    GBS_TRY(gbs_pool_status(&source->pool));
    for (size_t row = 0; row < table->rows; row++) {
        const bool sparse = table->row_start != NULL;
        const size_t first = sparse ? table->row_start[row] : row * table->columns;
        const size_t end = sparse ? table->row_start[row + 1] : first + table->columns;

        source->holes_in[row] = source->classes != NULL && isnan(source->classes[row]);
        for (size_t at = first; at < end && source->input_holes > 0; at++)
            source->holes_in[row] +=
                isnan(gbs_table_stored(table, at)) &&
                gbs_source_column(source, sparse ? table->entry_column[at] : at - first) != NULL;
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
            place != source->place_of[members[0]] + unit || source->encoded[place] != NULL)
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

    source->shifts[group] = gbs_pool_take(&source->pool, count, sizeof(double));
    source->factors[group] = gbs_pool_take(&source->pool, count, sizeof(double));
    GBS_TRY(gbs_pool_status(&source->pool));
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
        source->zero_row[group] = gbs_pool_take(&source->pool, count, sizeof(float));
        GBS_TRY(gbs_pool_status(&source->pool));
        for (size_t unit = 0; unit < count; unit++) {
            const size_t index = schema->columns_of[group][unit];

            source->zero_row[group][unit] = (float)gbs_encode_number(&schema->columns[index], 0);
            if (source->place_of[index] == GBS_NOWHERE && isinf(source->zero_row[group][unit])) {
                gbs_explain_refusal(schema, index, source->table->origin, "0", GBS_FROM_LATER_DATA);
                return GBS_ERROR_DATA;
            }
        }
    }
    return GBS_OK;
}

static gbs_status begin(gbs_source *source, const gbs_schema *schema, const gbs_table *table)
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
    source->table = table;
    return GBS_OK;
}

static gbs_status summarise(gbs_source *source)
{
    if (source->summaries == NULL)
        source->summaries = gbs_summarise(&source->pool, source->table);
    return gbs_pool_status(&source->pool);
}

static gbs_status bind(gbs_source *source, const gbs_options *options, gbs_origin origin)
{
    bool is_done = false;

    GBS_TRY(gbs_check_label_options(options));
    GBS_TRY(gbs_match_columns(source, options));
    GBS_TRY(gbs_source_classify(source, options));
    GBS_TRY(encode_labels(source));
    GBS_TRY(prepare_reading(source));
    if (source->summaries == NULL)
        GBS_TRY(gbs_source_check_bits(source, options, &is_done));
    if (is_done)
        return GBS_OK;

    GBS_TRY(summarise(source));
    GBS_TRY(check_cells(source, origin));
    return find_greys_and_holes(source);
}

gbs_status gbs_source_open(gbs_source *source, const gbs_schema *schema, const gbs_table *table,
                           const gbs_options *options)
{
    GBS_TRY(begin(source, schema, table));
    return bind(source, options, GBS_FROM_LATER_DATA);
}

static gbs_status infer_and_bind(gbs_source *source, gbs_schema *schema, const gbs_options *options)
{
    GBS_TRY(gbs_schema_infer(schema, source->table, source->summaries, options, false));
    return bind(source, options, GBS_FROM_TRAINING);
}

gbs_status gbs_source_open_new(gbs_source *source, gbs_schema *schema, const gbs_table *table,
                               const gbs_options *options)
{
    gbs_options held = *options;
    gbs_table *labels = NULL;

    GBS_TRY(begin(source, schema, table));
    GBS_TRY(summarise(source));
    GBS_TRY(gbs_hold_labels(&held, table, &labels));

    const gbs_status status = infer_and_bind(source, schema, &held);
    gbs_table_destroy(labels);
    return status;
}

gbs_status gbs_source_open_unlabelled(gbs_source *source, const gbs_schema *schema,
                                      const gbs_table *table, const gbs_options *options)
{
    source->skips_labels = true;
    return gbs_source_open(source, schema, table, options);
}

void gbs_source_release(gbs_source *source)
{
    gbs_pool_release(&source->pool);
    *source = (gbs_source){0};
}
