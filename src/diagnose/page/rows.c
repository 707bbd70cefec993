/* Rows in the user's terms: as pictures, as sequences, or as a table. */
#include "data/schema/cell.h"
#include "diagnose/page/page.h"

enum {
    MAX_ACROSS = 8,
    MAX_PIXELS = 200000, /* in a grid, unless one picture alone has more */
    SHOWN_ROWS = 6,
    SHOWN_COLUMNS = 24 /* unless they are a table's */
};

/* The first rows of a sample matrix, in the user's names and units. The caller destroys the table.
 */
static gbs_status decode(const gbs_sample_matrix *matrix, size_t rows, bool with_label,
                         gbs_table **table)
{
    const gbs_schema *schema = matrix->schema;

    GBS_TRY((with_label ? gbs_schema_table
                        : gbs_schema_input_table)(schema, gbs_min(rows, matrix->rows), table));
    for (size_t row = 0; row < (*table)->rows; row++) {
        for (size_t i = 0, at = 0; i < schema->count; i++) {
            const gbs_column *column = &schema->columns[i];
            const float cell = gbs_sample_matrix_row(matrix, row)[i];

            if (column->kind != NULL && (with_label || !column->is_label))
                GBS_TRY(isnan(cell) ? gbs_table_set_number(*table, row, at++, NAN)
                                    : gbs_decode_cell(column, cell, 0, *table, row, at++));
        }
    }
    return GBS_OK;
}

size_t gbs_picture_count(const gbs_diagnosis *job)
{
    const size_t scratch = (size_t)sqrt(MAX_PIXELS / (double)job->feature_count);
    const size_t across = gbs_min(MAX_ACROSS, gbs_max(1, scratch));

    return across * across;
}

size_t gbs_list_shown(const gbs_schema *schema, size_t indices[GBS_TABLE_COLUMNS])
{
    const size_t most = gbs_is_table(schema) ? GBS_TABLE_COLUMNS : SHOWN_COLUMNS;
    size_t count = 0;

    for (size_t i = 0; i < schema->count && count < most; i++)
        if (schema->columns[i].kind != NULL)
            indices[count++] = i;
    return count;
}

static void show_row(FILE *page, const gbs_table *table, size_t row, size_t columns)
{
    gbs_html(page, "<tr>");
    for (size_t at = 0; at < columns; at++) {
        const char *label = gbs_table_label(table, row, at);
        const double number = gbs_table_number(table, row, at);

        if (label != NULL || isnan(number))
            gbs_html(page, "<td>%s</td>", label != NULL ? label : "");
        else
            gbs_html(page, "<td>%.7g</td>", number);
    }
    gbs_html(page, "</tr>\n");
}

static void show_table(FILE *page, const gbs_schema *schema, const gbs_table *table)
{
    size_t indices[GBS_TABLE_COLUMNS];
    const size_t count = gbs_list_shown(schema, indices);
    char name[GBS_NAME_SIZE];

    gbs_html(page, "<table><tr>");
    for (size_t i = 0; i < count; i++)
        gbs_html(page, "<th>%s</th>",
                 gbs_feature_name((gbs_feature){indices[i], GBS_NOWHERE}, schema, name));
    gbs_html(page, "</tr>\n");
    for (size_t row = 0; row < table->rows; row++)
        show_row(page, table, row, count);
    gbs_html(page, "</table>");
}

static void show_sequences(FILE *page, const gbs_table *table)
{
    gbs_html(page, "<pre>");
    for (size_t row = 0; row < table->rows; row++) {
        for (size_t at = 0; at < table->columns; at++) {
            const char *letter = gbs_table_label(table, row, at);

            gbs_html(page, "%s", letter != NULL ? letter : "?");
        }
        gbs_html(page, "\n");
    }
    gbs_html(page, "</pre>");
}

gbs_status gbs_show_matrix(FILE *page, const gbs_diagnosis *job, const gbs_sample_matrix *matrix,
                           const char *caption, const char *tone)
{
    const bool pictures = gbs_has_pictures(job);
    const bool sequences = matrix->schema->alphabet != NULL;
    gbs_table *table = NULL;
    gbs_status status = decode(matrix, pictures ? gbs_picture_count(job) : SHOWN_ROWS,
                               !pictures && !sequences, &table);

    if (status == GBS_OK && pictures) {
        status = gbs_html_picture(page, table, caption);
    } else if (status == GBS_OK) {
        gbs_html(
            page,
            "<figure class=\"rows\"><figcaption class=\"%s\">%s</figcaption><div class=\"scroll\">",
            tone, caption);
        if (sequences)
            show_sequences(page, table);
        else
            show_table(page, matrix->schema, table);
        gbs_html(page, "</div></figure>\n");
    }
    gbs_table_destroy(table);
    return status;
}
