/* Samples beside data: pictures, sequences, or else a chart for each column and a few rows. */
#include "diagnose/page/page.h"

static const char *const tones[] = {"data", "samples"};
static const char *const areas[] = {"data area", "samples area"};

static void show_bars(FILE *page, const gbs_histogram *histogram)
{
    const gbs_column *column = histogram->column;
    char text[GBS_NUMBER_SIZE];

    gbs_html(page, "<figure><figcaption>%s</figcaption>", histogram->name);
    for (size_t bin = 0; bin < histogram->bins; bin++) {
        gbs_html(page, "<div class=\"level\"><span>%s</span><span>",
                 gbs_level_name(column, histogram->levels[bin], text));
        for (size_t side = histogram->first_side; side < GBS_SIDES; side++)
            gbs_html(page, " <span class=\"%s\">%.0f%%</span>", tones[side],
                     100 * histogram->shares[side][bin]);
        gbs_html(page, "</span></div>");
        for (size_t side = histogram->first_side; side < GBS_SIDES; side++)
            gbs_html(page, "<div class=\"bar %s\" style=\"width:%.1f%%\"></div>", tones[side],
                     100 * histogram->shares[side][bin]);
    }
    if (column->levels > histogram->bins)
        gbs_html(page, "<div class=\"level\">and %zu more</div>", column->levels - histogram->bins);
    gbs_html(page, "</figure>\n");
}

/* Up from the axis, along the top of each bin, and down again. Half a step to the left, a bin is
 * centred on the values that it holds. */
static void outline(const gbs_histogram *histogram, size_t side, gbs_point *points)
{
    const double *shares = histogram->shares[side];

    for (size_t edge = 0; edge <= histogram->bins; edge++) {
        const double x = histogram->edges[edge] - histogram->step / 2;

        points[2 * edge] = (gbs_point){x, edge > 0 ? shares[edge - 1] : 0};
        points[2 * edge + 1] = (gbs_point){x, edge < histogram->bins ? shares[edge] : 0};
    }
}

static void show_outlines(FILE *page, const gbs_histogram *histogram)
{
    const size_t corners = 2 * (histogram->bins + 1);
    gbs_chart chart = {page, 240, 150, gbs_empty_axis(NULL), gbs_empty_axis(NULL)};
    gbs_point points[GBS_SIDES][2 * (GBS_MAX_BINS + 1)];
    char ends[2][GBS_STYLED_SIZE];

    if (histogram->column->style != NULL) {
        chart.left_end = gbs_edge_label(histogram, 0, ends[0]);
        chart.right_end = gbs_edge_label(histogram, histogram->bins, ends[1]);
    }
    for (size_t side = histogram->first_side; side < GBS_SIDES; side++) {
        outline(histogram, side, points[side]);
        for (size_t i = 0; i < corners; i++) {
            gbs_axis_cover(&chart.x, points[side][i].x);
            gbs_axis_cover(&chart.y, points[side][i].y);
        }
    }
    gbs_chart_begin(&chart, histogram->name);
    for (size_t side = histogram->first_side; side < GBS_SIDES; side++)
        gbs_chart_line(&chart, points[side], corners, areas[side]);
    gbs_chart_end(&chart);
}

static gbs_status show_columns(FILE *page, const gbs_diagnosis *job, const size_t *indices,
                               size_t count)
{
    gbs_histogram histogram;

    gbs_html(page, "<div class=\"grid small\">\n");
    for (size_t i = 0; i < count; i++) {
        GBS_TRY(gbs_histogram_count(&histogram, job, indices[i]));
        (gbs_holds_labels(histogram.column) ? show_bars : show_outlines)(page, &histogram);
    }
    gbs_html(page, "</div>\n");
    return GBS_OK;
}

gbs_status gbs_show_samples(FILE *page, const gbs_diagnosis *job)
{
    const gbs_schema *schema = &job->model->schema;
    const bool pictures = gbs_has_pictures(job);
    const bool charted = !pictures && schema->alphabet == NULL;
    const bool with_rows = job->data.rows > 0 && gbs_shows_rows(job);
    size_t indices[GBS_TABLE_COLUMNS];
    const size_t count = gbs_list_shown(schema, indices);

    gbs_html(page, "<h2>Samples</h2><p><b class=\"samples\">Samples</b> from the model");
    if (with_rows || (charted && job->data.rows > 0))
        gbs_html(page, ", beside the <b class=\"data\">data</b>");
    gbs_html(page, ".%s%s",
             job->source.has_greys ? " Greys are shown as the bits that the model sees." : "",
             job->mixed ? "" : " The chains have not mixed, so the proportions may be wrong.");
    if (charted && count < schema->unit_count)
        gbs_html(page, " These are the first %zu columns of %zu.", count, schema->unit_count);
    gbs_html(page, "</p>\n");

    if (pictures)
        gbs_html(page, "<div class=\"grid wide\">\n");
    if (charted)
        GBS_TRY(show_columns(page, job, indices, count));
    if (with_rows)
        GBS_TRY(gbs_show_matrix(page, job, &job->data, "Data", tones[GBS_OF_DATA]));
    GBS_TRY(gbs_show_matrix(page, job, &job->samples, "Samples", tones[GBS_OF_SAMPLES]));
    if (pictures)
        gbs_html(page, "</div>\n");
    return GBS_OK;
}

/* ---- Moments, as scatter plots --------------------------------------------------------------- */

enum {
    MAX_DOTS = 1500, /* in a scatter plot, where more would only hide each other */
    FEW_DOTS = 100   /* which can be drawn larger */
};

/* The gaps are ranked, so even steps through them keep the worst and thin the rest fairly. */
static void show_scatter(FILE *page, const gbs_comparison *of)
{
    const size_t dots = gbs_min(of->count, MAX_DOTS);
    gbs_chart chart = {page, 300, 280, gbs_empty_axis("data")};
    char caption[GBS_NAME_SIZE];

    for (const gbs_gap *gap = of->gaps; gap < of->gaps + of->count; gap++) {
        gbs_axis_cover(&chart.x, gap->data);
        gbs_axis_cover(&chart.x, gap->samples);
    }
    gbs_axis_cover(&chart.x, 0);
    chart.y = (gbs_axis){"samples", chart.x.low, chart.x.high};

    gbs_chart_begin(&chart, gbs_format(caption, sizeof caption, "%zu %s%s, %zu off", of->count,
                                       of->noun, gbs_plural(of->count), of->off));
    gbs_chart_guide(&chart, (gbs_point){chart.x.low, chart.y.low},
                    (gbs_point){chart.x.high, chart.y.high}, "");
    for (size_t dot = dots; dot-- > 0;) {
        const size_t at = gbs_share(of->count, dots, dot).first;

        gbs_chart_dot(&chart, (gbs_point){of->gaps[at].data, of->gaps[at].samples},
                      dots <= FEW_DOTS ? 3.5 : 1.8, at < of->off ? "off" : "data");
    }
    gbs_chart_end(&chart);
}

void gbs_show_moments(FILE *page, const gbs_diagnosis *job)
{
    gbs_html(page, "<h2>Moments</h2><p>A dot is a column, a pair of columns or a share of the "
                   "rows, and lies on the "
                   "diagonal where samples and data agree. Those in <b class=\"off\">red</b> are "
                   "clearly off. Continuous columns are standardised.</p><div class=\"grid\">\n");
    for (size_t kind = 0; kind < GBS_COMPARISONS; kind++)
        if (job->comparisons[kind].count > 0)
            show_scatter(page, &job->comparisons[kind]);
    gbs_html(page, "</div>\n");
}

gbs_status gbs_show_synchrony(FILE *page, gbs_diagnosis *job)
{
    static const char *const keys[] = {"data", "model"};
    const json_t *list = json_object_get(json_object_get(job->findings, "fit"), "synchrony");
    const size_t count = json_array_size(list);
    gbs_point *points = gbs_arena_alloc(&job->arena, GBS_SIDES * count, sizeof *points);
    gbs_chart chart = {page, 440, 280, gbs_empty_axis("units that are on"),
                       gbs_empty_axis("log10 of the share of rows")};
    size_t counts[GBS_SIDES] = {0};

    GBS_TRY(gbs_arena_status(&job->arena));
    if (count == 0 || gbs_has_pictures(job))
        return GBS_OK;
    for (size_t at = 0; at < GBS_SIDES * count; at++) {
        const size_t side = at / count;
        const gbs_point point = {
            (double)(at % count),
            log10(gbs_number_in(json_array_get(list, at % count), keys[side]))};

        if (isfinite(point.y)) {
            points[side * count + counts[side]++] = point;
            gbs_axis_cover(&chart.x, point.x);
            gbs_axis_cover(&chart.y, point.y);
        }
    }
    gbs_html(page, "<h2>Synchrony</h2><p>P(K) in the <b class=\"data\">data</b> and in the <b "
                   "class=\"samples\">samples</b>.</p><div class=\"grid wide\">\n");
    gbs_chart_begin(&chart, "The chance that K units are on");
    for (size_t side = 0; side < GBS_SIDES; side++)
        gbs_chart_line(&chart, points + side * count, counts[side], tones[side]);
    gbs_chart_end(&chart);
    gbs_html(page, "</div>\n");
    return GBS_OK;
}
