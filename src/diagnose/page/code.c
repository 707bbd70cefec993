/* Rows as points in a plane, by the means of the model's top layer. */
#include "diagnose/page/components.h"
#include "diagnose/page/page.h"
#include "graph/layers.h"

enum {
    MAX_DOTS = 2000,
    FEW_DOTS = 400, /* which can be drawn larger */
    HUES = 12,      /* of the style sheet; further classes share them */
    MAX_KEYS = 36
};

static const char *tone_of(double level, char tone[GBS_NUMBER_SIZE])
{
    return isnan(level) ? "unlabelled"
                        : gbs_format(tone, GBS_NUMBER_SIZE, "hue%zu", (size_t)level % HUES);
}

static void show_key(FILE *page, const gbs_source *classes)
{
    const gbs_column *label = gbs_schema_label(classes->schema);
    char tone[GBS_NUMBER_SIZE];
    char text[GBS_NUMBER_SIZE];

    gbs_html(page, "<p class=\"key\">");
    for (size_t level = 0; level < gbs_min(label->levels, MAX_KEYS); level++)
        gbs_html(page, "<span><b class=\"%s\">&#9679;</b> %s</span> ", tone_of((double)level, tone),
                 gbs_level_name(label, level, text));
    if (label->levels > MAX_KEYS)
        gbs_html(page, "<span>and %zu more</span> ", (size_t)label->levels - MAX_KEYS);
    if (classes->labelled < classes->table->rows)
        gbs_html(page, "<span><b class=\"unlabelled\">&#9679;</b> no label</span>");
    gbs_html(page, "%s</p>\n", label->levels > HUES ? " Some classes share a colour." : "");
}

/* Labelled rows go on top, since they may be few. */
static void draw_dots(const gbs_chart *chart, const gbs_diagnosis *job, const gbs_source *classes,
                      const gbs_point *points, size_t count)
{
    char tone[GBS_NUMBER_SIZE];

    for (int on_top = 0; on_top < 2; on_top++) {
        for (size_t row = 0; row < count; row++) {
            const double level = classes != NULL ? classes->classes[job->chosen[row]] : 0;

            if (on_top ? !isnan(level) : isnan(level))
                gbs_chart_dot(chart, points[row], count <= FEW_DOTS ? 3.5 : 2.2,
                              tone_of(level, tone));
        }
    }
}

static gbs_status show_means(FILE *page, gbs_diagnosis *job, const gbs_source *classes,
                             const gbs_table *means)
{
    const bool is_plane = means->columns == 2;
    gbs_point *points = gbs_arena_alloc(&job->arena, means->rows, sizeof *points);
    char titles[2][GBS_NAME_SIZE] = {"unit 1", "unit 2"};
    gbs_chart chart = {page, 640, 440, gbs_empty_axis(titles[0]), gbs_empty_axis(titles[1])};
    gbs_plane plane = {0};

    GBS_TRY(is_plane ? gbs_arena_status(&job->arena)
                     : gbs_principal_plane(means, &job->arena, &plane));
    for (size_t k = 0; !is_plane && k < 2; k++)
        gbs_format(titles[k], sizeof titles[k], "component %zu, with %.0f%% of the variance", k + 1,
                   100 * plane.shares[k]);
    for (size_t row = 0; row < means->rows; row++) {
        points[row] =
            is_plane ? (gbs_point){gbs_table_number(means, row, 0), gbs_table_number(means, row, 1)}
                     : (gbs_point){plane.scores[0][row], plane.scores[1][row]};
        gbs_axis_cover(&chart.x, points[row].x);
        gbs_axis_cover(&chart.y, points[row].y);
    }

    gbs_html(page,
             "<h2>Code</h2><p>A dot is a row, placed by %sthe top layer's %zu mean%s.%s</p>\n",
             is_plane ? "" : "the first two principal components of ", means->columns,
             gbs_plural(means->columns),
             classes != NULL ? " Its label gives the colour, and not the place." : "");
    if (classes != NULL)
        show_key(page, classes);
    gbs_html(page, "<div class=\"plane\">");
    gbs_chart_begin(&chart, "Rows in two dimensions");
    draw_dots(&chart, job, classes, points, means->rows);
    gbs_chart_end(&chart);
    gbs_html(page, "</div>\n");
    return GBS_OK;
}

gbs_status gbs_show_code(FILE *page, gbs_diagnosis *job, const gbs_source *classes)
{
    gbs_table *means = NULL;

    GBS_TRY(gbs_chosen_means(job, gbs_layer_count(&job->graph), gbs_min(job->data.rows, MAX_DOTS),
                             &means));

    const gbs_status status = show_means(page, job, classes, means);
    gbs_table_destroy(means);
    return status;
}
