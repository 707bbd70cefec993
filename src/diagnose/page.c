/* The report: one page, with the verdicts first and then the pictures that bear them out. */
#include "diagnose/page.h"

#include <string.h>

#include "base/output.h"
#include "eval/likelihood.h"

enum {
    MOST_DOTS = 1500, /* in a scatter plot, where more would only hide each other */
    FEW_DOTS = 100    /* which can be drawn larger */
};

typedef struct reporting {
    gbs_diagnosis *job;
    json_t *summary; /* the keys of `eval`, where there is data */
} reporting;

/* NaN where there is none. */
static double number_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* ---- Verdicts -------------------------------------------------------------------------------- */

static void show_subject(FILE *page, const gbs_diagnosis *job)
{
    const gbs_graph *graph = &job->model->graph;

    gbs_html(page, "<p>A restricted Boltzmann machine with ");
    for (size_t i = 0; i < graph->group_count; i++) {
        const gbs_group *group = &graph->groups[i];
        const bool ends_layer = i + 1 == graph->group_count || group[1].layer != group->layer;

        gbs_html(page, "%zu %s", group->units.count, group->units.kind->name);
        if (ends_layer)
            gbs_html(page, "%s", group->layer == 0 ? " visible units, and " : " hidden units.");
        else
            gbs_html(page, ", ");
    }
    if (job->source.table != NULL)
        gbs_html(page, " The data has %zu row%s.", job->source.table->rows,
                 gbs_plural(job->source.table->rows));
    gbs_html(page, "</p>\n");
}

static void begin_card(FILE *page, const char *question, const json_t *answer)
{
    const char *tone = json_is_true(answer) ? "good" : "bad";

    gbs_html(page, "<section class=\"%s\"><h3>%s</h3>", json_is_boolean(answer) ? tone : "open",
             question);
}

static void show_likelihood(FILE *page, const json_t *summary)
{
    const double value = number_in(summary, "log_likelihood");
    const double baseline = number_in(summary, "independent_log_likelihood");
    const double reverse = number_in(summary, "reverse_log_likelihood");
    const bool reliable = json_is_true(json_object_get(summary, "reliable"));

    begin_card(page, "How likely is the data?", reliable ? json_boolean(value > baseline) : NULL);
    if (isnan(value)) {
        gbs_html(page, "<strong>Unknown</strong><p>A likelihood needs data.</p></section>\n");
        return;
    }
    gbs_html(page,
             "<strong>%.2f &plusmn; %.2f</strong> nats a row<p>That is %.2f %s than the %.2f of "
             "independent columns. ",
             value, number_in(summary, "log_likelihood_error"), fabs(value - baseline),
             value > baseline ? "better" : "worse", baseline);
    if (isnan(reverse))
        gbs_html(page, "Its normaliser is exact, ");
    else
        gbs_html(page, "It is an estimate, which annealing in reverse puts at %.2f, ", reverse);
    gbs_html(page, "and it is <b>%s</b>.</p></section>\n", reliable ? "reliable" : "not reliable");
}

/* A verdict that has an answer gives it as its first sentence. */
static void show_verdict(FILE *page, const char *question, const json_t *answer,
                         const char *verdict)
{
    const size_t length = json_is_boolean(answer) ? strcspn(verdict, ".") : 0;
    char headline[GBS_NAME_SIZE] = "Unknown";

    if (length > 0)
        gbs_format(headline, sizeof headline, "%.*s", (int)length, verdict);
    begin_card(page, question, answer);
    gbs_html(page, "<strong>%s</strong><p>%s</p></section>\n", headline,
             verdict + length + (length > 0));
}

static void show_verdicts(FILE *page, const reporting *run)
{
    const json_t *findings = run->job->findings;

    gbs_html(page, "<div class=\"grid\">\n");
    show_likelihood(page, run->summary);
    show_verdict(page, "Has it mixed?", json_object_get(findings, "mixed"),
                 text_in(findings, "mixing_verdict"));
    show_verdict(page, "Does it fit?", json_object_get(findings, "fits"),
                 text_in(findings, "fit_verdict"));
    gbs_html(page, "</div>\n");
}

/* ---- Charts ---------------------------------------------------------------------------------- */

/* Gathers the checks that have a likelihood, and fits the chart's axes to them. */
static size_t read_history(const json_t *history, gbs_chart *chart, gbs_point *points)
{
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(history); i++) {
        const json_t *check = json_array_get(history, i);

        if (!json_is_number(json_array_get(check, 1)))
            continue;
        points[count] = (gbs_point){json_number_value(json_array_get(check, 0)),
                                    json_number_value(json_array_get(check, 1))};
        gbs_axis_cover(&chart->x, points[count].x);
        gbs_axis_cover(&chart->y, points[count++].y);
    }
    return count;
}

static gbs_status show_learning(FILE *page, gbs_diagnosis *job)
{
    const json_t *training = job->model->training;
    const json_t *history = json_object_get(training, "history");
    const double baseline = number_in(training, "independent_log_likelihood");
    const bool held_out = number_in(training, "valid_rows") > 0;
    gbs_point *points = gbs_pool_take(&job->pool, json_array_size(history) + 1, sizeof *points);
    gbs_chart chart = {page, 400, 240, {"updates", 0, 0}, gbs_empty_axis("nats a row")};

    GBS_TRY(gbs_pool_status(&job->pool));
    const size_t count = read_history(history, &chart, points);
    if (count == 0) {
        gbs_html(page, "<p>There is no learning curve: the model was imported, or trained with "
                       "--monitor none.</p>\n");
        return GBS_OK;
    }

    gbs_axis_cover(&chart.y, baseline);
    gbs_chart_begin(&chart, held_out ? "Log-likelihood of held-out rows"
                                     : "Log-likelihood of training rows");
    if (!isnan(baseline))
        gbs_chart_guide(&chart, (gbs_point){chart.x.low, baseline},
                        (gbs_point){chart.x.high, baseline}, "independent columns");
    gbs_chart_line(&chart, points, count, "data");
    for (size_t i = 0; i < count; i++)
        gbs_chart_dot(&chart, points[i],
                      points[i].x == number_in(training, "kept_update") ? 6 : 2.5, "data");
    gbs_chart_end(&chart);
    return GBS_OK;
}

/* The gaps are ranked, so even steps through them keep the worst and thin the rest fairly. */
static void show_scatter(FILE *page, const gbs_comparison *of)
{
    const size_t dots = gbs_min(of->count, MOST_DOTS);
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

static void show_moments(FILE *page, const gbs_diagnosis *job)
{
    gbs_html(page, "<h2>Moments</h2><p>A dot is a column or a pair of columns, and lies on the "
                   "diagonal where samples and data agree. Those in <b class=\"off\">red</b> are "
                   "clearly off. Continuous columns are standardised.</p><div class=\"grid\">\n");
    for (size_t kind = 0; kind < GBS_COMPARISONS; kind++)
        if (job->comparisons[kind].count > 0)
            show_scatter(page, &job->comparisons[kind]);
    gbs_html(page, "</div>\n");
}

/* ---- Lists ----------------------------------------------------------------------------------- */

static void show_value(FILE *page, const json_t *value)
{
    if (json_is_string(value))
        gbs_html(page, "%s", json_string_value(value));
    else if (json_is_number(value))
        gbs_html(page, json_is_integer(value) ? "%.0f" : "%.4g", json_number_value(value));
    else if (json_is_boolean(value))
        gbs_html(page, "%s", json_is_true(value) ? "yes" : "no");
    else if (json_array_size(value) == 0)
        gbs_html(page, "none");

    for (size_t i = 0; i < json_array_size(value); i++) {
        gbs_html(page, "%s", i > 0 ? ", " : "");
        show_value(page, json_array_get(value, i));
    }
}

static void show_members(FILE *page, json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;

    gbs_html(page, "<dl>");
    json_object_foreach(object, key, value)
    {
        if (strcmp(key, "history") == 0)
            continue;
        gbs_html(page, "<div><dt>%s</dt><dd>", key);
        show_value(page, value);
        gbs_html(page, "</dd></div>\n");
    }
    gbs_html(page, "</dl>\n");
}

static gbs_status show_training(FILE *page, gbs_diagnosis *job)
{
    gbs_html(page, "<h2>Learning</h2><div class=\"grid wide\">\n");
    GBS_TRY(show_learning(page, job));
    if (job->model->training != NULL)
        show_members(page, job->model->training);
    gbs_html(page, "</div>\n");
    return GBS_OK;
}

/* ---- The whole ------------------------------------------------------------------------------- */

static gbs_status write_page(FILE *page, const void *context)
{
    const reporting *run = context;
    gbs_diagnosis *job = run->job;

    gbs_html_begin(page, "Model report");
    show_subject(page, job);
    show_verdicts(page, run);
    GBS_TRY(show_training(page, job));
    GBS_TRY(gbs_show_weights(page, job));
    GBS_TRY(gbs_show_samples(page, job));
    if (job->source.table != NULL)
        show_moments(page, job);
    if (job->model->recipe != NULL) {
        gbs_html(page, "<h2>Training options</h2><p>As training resolved them.</p>");
        show_members(page, job->model->recipe);
    }
    gbs_html_end(page);
    return GBS_OK;
}

static gbs_status gather(reporting *run)
{
    gbs_diagnosis *job = run->job;
    double *values = NULL;

    if (job->source.table != NULL)
        GBS_TRY(gbs_log_likelihoods(&job->pool, &job->model->graph, &job->source, job->options,
                                    &values, &run->summary));
    else
        run->summary = json_object();

    GBS_TRY(gbs_diagnosis_run(job));
    return gbs_add_findings(run->summary, json_pack("{s:b, s:O}", "mixed", job->mixed, "fits",
                                                    json_object_get(job->findings, "fits")));
}

gbs_status gbs_write_report(const gbs_model *model, const gbs_table *data, const char *path,
                            const gbs_options *options, gbs_report **report)
{
    gbs_diagnosis job;
    reporting run = {&job};

    gbs_report_clear(report);
    GBS_TRY(gbs_check_output(path, options));

    gbs_status status = gbs_diagnosis_open(&job, model, data, options);
    if (status == GBS_OK)
        status = gather(&run);
    if (status == GBS_OK)
        status = gbs_write_file(path, job.options->force, write_page, &run);
    if (status == GBS_OK)
        status = gbs_report_create(json_incref(run.summary), report);
    json_decref(run.summary);
    gbs_diagnosis_release(&job);
    return status;
}
