/* Clouds of rows, and the features by which they are compared. */
#include "diagnose/cloud.h"

#include <string.h>

enum {
    LONGEST_PART = 56 /* bytes of a name or of a label */
};

gbs_cloud gbs_cloud_take(gbs_pool *pool, const gbs_schema *schema, size_t rows)
{
    return (gbs_cloud){schema, rows, gbs_pool_take(pool, rows, schema->count * sizeof(float))};
}

static float cell_of(const gbs_batch *batch, size_t row, const gbs_column *column)
{
    if (!gbs_batch_sees(batch, row, column))
        return NAN;
    if (column->constant && column->codes == NULL)
        return (float)column->its_value;
    return (float)gbs_units_get(&batch->graph->groups[column->group].units,
                                batch->groups[column->group].values, row, column->unit);
}

void gbs_cloud_fill(const gbs_cloud *cloud, size_t first, const gbs_batch *batch)
{
    for (size_t row = 0; row < batch->rows && first + row < cloud->rows; row++)
        for (size_t i = 0; i < cloud->schema->count; i++)
            gbs_cloud_row(cloud, first + row)[i] = cell_of(batch, row, &cloud->schema->columns[i]);
}

static void fill_chunk(void *context, const gbs_chunk *chunk)
{
    gbs_cloud_fill(context, chunk->first, chunk->batch);
}

gbs_status gbs_cloud_scan(gbs_cloud *cloud, gbs_pool *pool, gbs_scan scan,
                          const gbs_options *options)
{
    *cloud = gbs_cloud_take(pool, scan.source->schema, scan.count);
    GBS_TRY(gbs_pool_status(pool));

    scan.graph = gbs_graph_level(scan.graph, 0);
    scan.task = "reading";
    scan.visit = fill_chunk;
    scan.context = cloud;
    return gbs_scan_run(&scan, options);
}

/* Two labels are told by the share of the second, but plain 0 and 1 by their mean. */
static bool has_two_labels(const gbs_column *column)
{
    return column->codes != NULL && column->levels == 2 &&
           (column->labels != NULL || column->codes[0] != 0 || column->codes[1] != 1);
}

gbs_feature *gbs_list_features(gbs_pool *pool, const gbs_model *model)
{
    const size_t slots = gbs_schema_slots(&model->schema);
    gbs_feature *features = gbs_pool_take(pool, slots, sizeof *features);

    for (size_t i = 0, count = 0; features != NULL && i < model->schema.count; i++) {
        const gbs_column *column = &model->schema.columns[i];

        if (column->kind == NULL)
            continue;
        if (column->kind->form != GBS_INDICES)
            features[count++] = (gbs_feature){i, has_two_labels(column) ? 1 : GBS_NOWHERE};
        else
            for (size_t level = 0; level < column->levels; level++)
                features[count++] = (gbs_feature){i, level};
    }
    return features;
}

gbs_slot gbs_feature_slot(gbs_feature feature, const gbs_schema *schema)
{
    const gbs_column *column = &schema->columns[feature.column];
    const size_t first = schema->groups[column->group].first_slot[column->unit];

    return (gbs_slot){column->group,
                      first + (column->kind->form == GBS_INDICES ? feature.level : 0)};
}

void gbs_feature_read(gbs_feature feature, const gbs_cloud *cloud, float *numbers)
{
    const gbs_kind *kind = cloud->schema->columns[feature.column].kind;

    for (size_t row = 0; row < cloud->rows; row++) {
        numbers[row] = gbs_cloud_row(cloud, row)[feature.column];
        if (feature.level != GBS_NOWHERE && !isnan(numbers[row]))
            numbers[row] = (float)(numbers[row] == gbs_level_value(kind, feature.level));
    }
}

/* A long text is cut between two characters, since JSON takes nothing but whole UTF-8. */
static void append_part(char name[GBS_NAME_SIZE], const char *before, const char *text)
{
    size_t length = strnlen(text, LONGEST_PART);

    while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    gbs_append(name, GBS_NAME_SIZE, "%s%.*s%s", before, (int)length, text,
               text[length] != '\0' ? "..." : "");
}

const char *gbs_feature_name(gbs_feature feature, const gbs_schema *schema,
                             char name[GBS_NAME_SIZE])
{
    char number[GBS_NUMBER_SIZE];
    const char *title = gbs_schema_title(schema, feature.column, number);

    name[0] = '\0';
    append_part(name, title == number ? "column " : "", title);
    if (feature.level != GBS_NOWHERE)
        append_part(name, "=",
                    gbs_level_name(&schema->columns[feature.column], feature.level, number));
    return name;
}

const char *gbs_level_name(const gbs_column *column, size_t level, char text[GBS_NUMBER_SIZE])
{
    const double plain = column->shift + column->scale * gbs_level_value(column->kind, level);

    if (column->labels != NULL)
        return column->labels[level];
    return gbs_format_number(text, column->codes != NULL ? column->codes[level] : plain, false);
}
