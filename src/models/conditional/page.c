/* A conditional model's part of the report: how strongly each part of the context acts. */
#include "diagnose/page/page.h"
#include "models/conditional/conditional.h"

enum {
    MAX_SHOWN = 64
};

static void show_subject(FILE *page, const gbs_model *model)
{
    const size_t history = model->schema.context.history;
    const size_t given = gbs_given_count(&model->schema);

    gbs_show_visible(page, model, "A conditional RBM");
    gbs_html(page, ", given ");
    if (given > 0)
        gbs_html(page, "%zu column%s%s", given, gbs_plural(given), history > 0 ? " and " : "");
    if (history > 0)
        gbs_html(page, "%zu earlier row%s", history, gbs_plural(history));
}

/* The root of the sum of the squares of the weights from some features to some groups. */
static double strength_of(const gbs_graph *graph, gbs_range features, gbs_set groups)
{
    double sum = 0;

    for (size_t group = 0; gbs_next_in(groups, &group); group++)
        for (size_t slot = 0; slot < graph->groups[group].units.width; slot++)
            for (size_t i = features.first; i < features.first + features.count; i++)
                sum += pow(gbs_weight(graph, (gbs_slot){gbs_given_group(graph), i},
                                      (gbs_slot){group, slot}),
                           2);
    return sqrt(sum);
}

/* The same for the slopes of the trend's last level. */
static double slope_of(const gbs_schema *schema, gbs_range features)
{
    const gbs_trend_shape shape = gbs_trend_shape_of(schema);
    double sum = 0;

    for (size_t unit = 0; unit < shape.units; unit++)
        for (size_t i = features.first;
             i < gbs_min(shape.regressors, features.first + features.count); i++)
            sum += pow(gbs_regression_at(schema, shape, shape.levels - 1, unit)[i], 2);
    return sqrt(sum);
}

static void show_part(FILE *page, const gbs_model *model, const char *name, gbs_range features)
{
    const gbs_graph *graph = &model->graph;

    gbs_html(page, "<tr><th>%s</th><td>%.3g</td><td>%.3g</td><td>%.3g</td></tr>\n", name,
             slope_of(&model->schema, features), strength_of(graph, features, graph->visible),
             strength_of(graph, features, graph->hidden));
}

static gbs_status show_sections(FILE *page, gbs_diagnosis *job)
{
    const gbs_context_layout *layout = &job->model->schema.context;
    const gbs_schema *given = layout->given;
    char name[GBS_NUMBER_SIZE];
    size_t at = 0;

    gbs_html(page, "<h2>The context</h2><p>The size of the weights from each of its parts: in the "
                   "regression of the numbers, to the biases of the columns, and to those of the "
                   "hidden units.</p><figure><div class=\"scroll\"><table class=\"words\">\n"
                   "<tr><th></th><th>Trend</th><th>Columns</th><th>Hidden units</th></tr>\n");
    for (size_t group = 0, shown = 0; given != NULL && group < given->group_count; group++) {
        for (size_t unit = 0; unit < given->groups[group].count; unit++) {
            const size_t count = gbs_given_features(&given->groups[group], unit);

            if (shown++ < MAX_SHOWN)
                show_part(page, job->model,
                          gbs_schema_title(given, given->columns_of[group][unit], name),
                          (gbs_range){at, count});
            at += count;
        }
    }
    for (size_t lag = 1; lag <= gbs_min(MAX_SHOWN, layout->history); lag++)
        show_part(page, job->model,
                  gbs_format(name, sizeof name, "%zu row%s back", lag, gbs_plural(lag)),
                  (gbs_range){at + (lag - 1) * layout->of_frame, layout->of_frame});
    if (layout->history > 1)
        show_part(page, job->model, "their mean",
                  (gbs_range){layout->count - layout->of_frame, layout->of_frame});
    gbs_html(page, "</table></div></figure>\n");
    return GBS_OK;
}

const gbs_page_ops gbs_conditional_page = {show_subject, gbs_show_row_cards, show_sections};
