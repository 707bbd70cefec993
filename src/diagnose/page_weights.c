/* The largest weights: a picture for each hidden unit, or a heat map with the columns' names. */
#include <stdlib.h>

#include "diagnose/page.h"
#include "model/arrays.h"

enum {
    MOST_HEAT_ROWS = 48,
    MOST_HEAT_COLUMNS = 32 /* which fill the page's width */
};

typedef struct ranked {
    size_t index; /* among the slots of its layer */
    double squares;
} ranked;

typedef struct weighing {
    const gbs_diagnosis *job;
    gbs_slots visible, hidden;
    ranked *rows, *columns; /* the visible slots and the hidden, strongest first */
} weighing;

static double weight_of(const weighing *run, size_t visible, size_t hidden)
{
    return *gbs_weight_at(&run->job->model->graph, run->visible.slots[visible],
                          run->hidden.slots[hidden]);
}

static int by_index(const void *left, const void *right)
{
    const ranked *a = left;
    const ranked *b = right;

    return (a->index > b->index) - (a->index < b->index);
}

static int by_falling_strength(const void *left, const void *right)
{
    const ranked *a = left;
    const ranked *b = right;
    const int order = gbs_compare_doubles(&b->squares, &a->squares);

    return order != 0 ? order : by_index(left, right);
}

static void rank_slots(const weighing *run)
{
    for (size_t i = 0; i < run->visible.count; i++) {
        for (size_t j = 0; j < run->hidden.count; j++) {
            const double square = pow(weight_of(run, i, j), 2);

            run->rows[i] = (ranked){i, run->rows[i].squares + square};
            run->columns[j] = (ranked){j, run->columns[j].squares + square};
        }
    }
    qsort(run->rows, run->visible.count, sizeof *run->rows, by_falling_strength);
    qsort(run->columns, run->hidden.count, sizeof *run->columns, by_falling_strength);
}

/* The largest size among the first visible slots' weights to the hidden ones in `columns`. */
static double peak_of(const weighing *run, size_t rows, gbs_range columns)
{
    double peak = 0;

    for (size_t i = 0; i < rows; i++)
        for (size_t j = columns.first; j < columns.first + columns.count; j++)
            peak = fmax(peak, fabs(weight_of(run, run->rows[i].index, run->columns[j].index)));
    return peak;
}

/* Zero is the middle grey, and each picture reaches black or white. */
static gbs_status draw_filters(FILE *page, const weighing *run, gbs_range ranks,
                               const char *caption)
{
    const size_t pixels = run->visible.count;
    gbs_table *table = NULL;

    GBS_TRY(gbs_table_create("the filters", ranks.count, pixels, GBS_CELLS_FLOAT, &table));
    table->picture = run->job->model->schema.picture;
    table->white = 2;
    for (size_t row = 0; row < ranks.count; row++) {
        const size_t hidden = run->columns[ranks.first + row].index;
        const double peak = peak_of(run, pixels, (gbs_range){ranks.first + row, 1});

        for (size_t i = 0; i < pixels; i++)
            ((float *)table->cells)[row * pixels + i] =
                (float)(peak > 0 ? 1 + weight_of(run, i, hidden) / peak : 1);
    }

    const gbs_status status = gbs_html_picture(page, table, caption);
    gbs_table_destroy(table);
    return status;
}

static gbs_status show_filters(FILE *page, const weighing *run)
{
    const size_t all = run->hidden.count;
    const size_t side = (size_t)ceil(sqrt((double)all / 2));
    const size_t strong = gbs_min(all, gbs_min(side * side, gbs_picture_count(run->job)));
    const size_t weak = gbs_min(all - strong, strong);

    gbs_html(page,
             "<h2>Filters</h2><p>The weights of %zu of the %zu hidden units, each scaled to its "
             "largest. White pixels excite a unit and black ones inhibit it.</p>"
             "<div class=\"grid wide\">\n",
             strong + weak, all);
    GBS_TRY(draw_filters(page, run, (gbs_range){0, strong}, "The strongest"));
    if (weak > 0)
        GBS_TRY(draw_filters(page, run, (gbs_range){all - weak, weak}, "The weakest"));
    gbs_html(page, "</div>\n");
    return GBS_OK;
}

static void show_heat_row(FILE *page, const weighing *run, size_t visible, size_t columns,
                          double peak)
{
    char name[GBS_NAME_SIZE];

    gbs_html(page, "<tr><th>%s</th>",
             gbs_feature_name(run->job->features[visible], &run->job->model->schema, name));
    for (size_t j = 0; j < columns; j++) {
        const double weight = weight_of(run, visible, run->columns[j].index);

        gbs_html(page, "<td title=\"%.3g\" style=\"background:rgba(%s,%.2f)\"></td>", weight,
                 weight > 0 ? "199,48,62" : "18,128,140", peak > 0 ? fabs(weight) / peak : 0);
    }
    gbs_html(page, "</tr>\n");
}

static void show_heat_map(FILE *page, const weighing *run)
{
    const size_t rows = gbs_min(run->visible.count, MOST_HEAT_ROWS);
    const size_t columns = gbs_min(run->hidden.count, MOST_HEAT_COLUMNS);
    const double peak = peak_of(run, rows, (gbs_range){0, columns});

    qsort(run->rows, rows, sizeof *run->rows, by_index);
    gbs_html(page,
             "<h2>Weights</h2><p>The hidden units run across, strongest first. Red is positive "
             "and teal negative, and the fullest colour is a weight of %.3g.",
             peak);
    if (rows < run->visible.count || columns < run->hidden.count)
        gbs_html(page, " Of the %zu by %zu weights, these are the strongest %zu by %zu.",
                 run->visible.count, run->hidden.count, rows, columns);
    gbs_html(page, "</p>\n");

    gbs_html(page, "<figure><div class=\"scroll\"><table class=\"heat\"><tr><th></th>");
    for (size_t j = 0; j < columns; j++)
        gbs_html(page, "<th>%zu</th>", run->columns[j].index + 1);
    gbs_html(page, "</tr>\n");
    for (size_t i = 0; i < rows; i++)
        show_heat_row(page, run, run->rows[i].index, columns, peak);
    gbs_html(page, "</table></div></figure>\n");
}

gbs_status gbs_show_weights(FILE *page, gbs_diagnosis *job)
{
    const gbs_graph *graph = &job->model->graph;
    weighing run = {job, gbs_layer_slots(&job->pool, job->model, graph->visible)};

    run.hidden = gbs_layer_slots(&job->pool, job->model, graph->hidden);
    run.rows = gbs_pool_take(&job->pool, run.visible.count, sizeof *run.rows);
    run.columns = gbs_pool_take(&job->pool, run.hidden.count, sizeof *run.columns);
    GBS_TRY(gbs_pool_status(&job->pool));

    rank_slots(&run);
    if (gbs_has_pictures(job))
        return show_filters(page, &run);
    show_heat_map(page, &run);
    return GBS_OK;
}
