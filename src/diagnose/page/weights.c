/* The largest weights: a picture for each hidden unit, or a heat map with the columns' names. */
#include <stdlib.h>

#include "diagnose/checks/filters.h"
#include "diagnose/page/page.h"
#include "graph/layers.h"

enum {
    MAX_HEAT_ROWS = 48,
    MAX_HEAT_COLUMNS = 32 /* which fill the page's width */
};

/* The largest size among the weights between the first `rows` features and these slots. */
static double peak_of(const gbs_filters *filters, size_t rows, gbs_range ranks)
{
    double peak = 0;

    for (size_t rank = ranks.first; rank < ranks.first + ranks.count; rank++)
        for (size_t i = 0; i < rows; i++)
            peak =
                fmax(peak, fabsf(gbs_filter_at_rank(filters, rank)[filters->by_feature[i].number]));
    return peak;
}

static const char *layer_note(const gbs_diagnosis *job)
{
    return gbs_layer_count(&job->graph) > 1 ? " These are of the first hidden layer." : "";
}

/* Zero is the middle grey, and each picture reaches black or white. */
static gbs_status draw_filters(FILE *page, const gbs_diagnosis *job, const gbs_filters *filters,
                               gbs_range ranks, const char *caption)
{
    const size_t pixels = filters->feature_count;
    gbs_table *table = NULL;

    GBS_TRY(gbs_table_create("the filters", ranks.count, pixels, GBS_CELLS_FLOAT, &table));
    table->picture = job->model->schema.picture;
    table->white = 2;
    for (size_t row = 0; row < ranks.count; row++) {
        const float *weights = gbs_filter_at_rank(filters, ranks.first + row);
        const double peak = peak_of(filters, pixels, (gbs_range){ranks.first + row, 1});

        for (size_t i = 0; i < pixels; i++)
            ((float *)table->cells)[row * pixels + i] =
                (float)(peak > 0 ? 1 + weights[i] / peak : 1);
    }

    const gbs_status status = gbs_html_picture(page, table, caption);
    gbs_table_destroy(table);
    return status;
}

static gbs_status show_filters(FILE *page, const gbs_diagnosis *job, const gbs_filters *filters)
{
    const size_t all = filters->slot_count;
    const size_t side = (size_t)ceil(sqrt((double)all / 2));
    const size_t strong = gbs_min(all, gbs_min(side * side, gbs_picture_count(job)));
    const size_t weak = gbs_min(all - strong, strong);

    gbs_html(page,
             "<h2>Filters</h2><p>The weights of %zu of the %zu hidden units, each scaled to its "
             "largest. White pixels excite a unit and black ones inhibit it.%s</p>"
             "<div class=\"grid wide\">\n",
             strong + weak, all, layer_note(job));
    GBS_TRY(draw_filters(page, job, filters, (gbs_range){0, strong}, "The strongest"));
    if (weak > 0)
        GBS_TRY(draw_filters(page, job, filters, (gbs_range){all - weak, weak}, "The weakest"));
    gbs_html(page, "</div>\n");
    return GBS_OK;
}

static void show_heat_map(FILE *page, const gbs_diagnosis *job, const gbs_filters *filters)
{
    const size_t rows = gbs_min(filters->feature_count, MAX_HEAT_ROWS);
    const size_t columns = gbs_min(filters->slot_count, MAX_HEAT_COLUMNS);
    const double peak = peak_of(filters, rows, (gbs_range){0, columns});
    char name[GBS_NAME_SIZE];

    qsort(filters->by_feature, rows, sizeof(gbs_ranked), gbs_by_number);
    gbs_html(page,
             "<h2>Weights</h2><p>The hidden units run across, strongest first. Red is positive "
             "and teal negative, and the fullest colour is a weight of %.3g.%s",
             peak, layer_note(job));
    if (rows < filters->feature_count || columns < filters->slot_count)
        gbs_html(page, " Of the %zu by %zu weights, these are the strongest %zu by %zu.",
                 filters->feature_count, filters->slot_count, rows, columns);
    gbs_html(page, "</p>\n");

    gbs_html(page, "<figure><div class=\"scroll\"><table class=\"heat\"><tr><th></th>");
    for (size_t rank = 0; rank < columns; rank++)
        gbs_html(page, "<th>%zu</th>", filters->by_slot[rank].number + 1);
    gbs_html(page, "</tr>\n");
    for (size_t i = 0; i < rows; i++) {
        const size_t feature = filters->by_feature[i].number;

        gbs_html(page, "<tr><th>%s</th>",
                 gbs_feature_name(filters->features[feature], &job->model->schema, name));
        for (size_t rank = 0; rank < columns; rank++)
            gbs_html_heat_cell(page, gbs_filter_at_rank(filters, rank)[feature], peak);
        gbs_html(page, "</tr>\n");
    }
    gbs_html(page, "</table></div></figure>\n");
}

gbs_status gbs_show_weights(FILE *page, gbs_diagnosis *job)
{
    const bool pictures = gbs_has_pictures(job);
    gbs_filters filters;

    GBS_TRY(gbs_filters_alloc(&filters, job, pictures));
    if (pictures)
        return show_filters(page, job, &filters);
    show_heat_map(page, job, &filters);
    return GBS_OK;
}
