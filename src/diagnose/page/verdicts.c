/* The top of the page: what the model is, and a card for each question that it can answer. */
#include <string.h>

#include "diagnose/page/page.h"
#include "graph/layers.h"

static void show_units(FILE *page, const gbs_graph *graph, gbs_set groups)
{
    const char *separator = "";

    for (size_t group = 0; gbs_next_in(groups, &group); group++, separator = " and ")
        gbs_html(page, "%s%zu %s", separator, graph->groups[group].units.count,
                 graph->groups[group].units.kind->name);
}

void gbs_show_visible(FILE *page, const gbs_model *model, const char *subject)
{
    const gbs_graph *bottom = gbs_stack_level(&model->graph, 0);

    gbs_html(page, "%s with ", subject);
    show_units(page, bottom, bottom->visible & ~bottom->label);
    gbs_html(page, " visible units");
}

static void show_subject(FILE *page, const gbs_model *model)
{
    const gbs_column *label = gbs_schema_label(&model->schema);

    model->type->page->subject(page, model);
    for (size_t layer = 1; layer <= gbs_layer_count(&model->graph); layer++) {
        size_t local = 0;
        const gbs_graph *graph = gbs_stack_layer(&model->graph, layer, &local);

        gbs_html(page, "%s", layer == 1 ? ", and " : ", then ");
        show_units(page, graph, gbs_graph_layer(graph, local));
    }
    gbs_html(page, "%s.", model->graph.hidden != 0 ? " hidden units" : "");
    if (label != NULL)
        gbs_html(page, " Its label has %zu classes.", (size_t)label->levels);
}

void gbs_begin_card(FILE *page, const char *question, const json_t *answer)
{
    const char *tone = json_is_true(answer) ? "good" : "bad";

    gbs_html(page, "<section class=\"%s\"><h3>%s</h3>", json_is_boolean(answer) ? tone : "open",
             question);
}

void gbs_show_open_card(FILE *page, const char *question, const char *headline, const char *why)
{
    gbs_begin_card(page, question, NULL);
    gbs_html(page, "<strong>%s</strong><p>%s</p></section>\n", headline, why);
}

static void show_method(FILE *page, const json_t *summary, bool is_bound)
{
    const double reverse = gbs_number_in(summary, "reverse_log_likelihood");

    if (is_bound)
        gbs_html(page, "It is a <b>lower bound</b>, so the model may be better. ");
    if (isnan(reverse))
        gbs_html(page, "Its normaliser is exact, ");
    else
        gbs_html(page, "It is an estimate, which annealing in reverse puts at %.2f, ", reverse);
}

static void show_likelihood(FILE *page, const gbs_diagnosis *job, const json_t *summary)
{
    static const char question[] = GBS_LIKELIHOOD_QUESTION;
    const double value = gbs_number_in(summary, "log_likelihood");
    const double baseline = gbs_number_in(summary, "independent_log_likelihood");
    const bool reliable = json_is_true(json_object_get(summary, "reliable"));
    const bool is_bound = strcmp(gbs_text_in(summary, "estimator"), "bound") == 0;

    if (!gbs_is_generative(job->model)) {
        gbs_show_open_card(page, question, "No likelihood",
                           "This model learnt only to tell labels, and not how probable a row is.");
        return;
    }
    if (isnan(value)) {
        gbs_show_open_card(page, question, "Unknown", "A likelihood needs data.");
        return;
    }

    /* A bound below the baseline shows nothing. */
    gbs_begin_card(page, question,
                   reliable && (value > baseline || !is_bound) ? json_boolean(value > baseline)
                                                               : NULL);
    gbs_html(page,
             "<strong>%s%.2f &plusmn; %.2f</strong> nats a row<p>That is %.2f %s than the %.2f of "
             "independent columns. %s",
             is_bound ? "At least " : "", value, gbs_number_in(summary, "log_likelihood_error"),
             fabs(value - baseline), value > baseline ? "better" : "worse", baseline,
             job->source.labelled > 0 ? "A row's label counts as one of its columns. " : "");
    if (!isnan(gbs_number_in(summary, "mixture_log_likelihood")))
        gbs_html(page, "A mixture of such models gives %.2f. ",
                 gbs_number_in(summary, "mixture_log_likelihood"));
    show_method(page, summary, is_bound);
    gbs_html(page, "and it is <b>%s</b>.</p></section>\n", reliable ? "reliable" : "not reliable");
}

static void show_accuracy(FILE *page, const json_t *summary)
{
    static const char question[] = "Are its labels right?";
    const double accuracy = gbs_number_in(summary, "accuracy");
    const double majority = gbs_number_in(summary, "majority_accuracy");

    if (isnan(accuracy)) {
        gbs_show_open_card(page, question, "Unknown",
                           "An accuracy needs labelled data; give it with --label or --labels.");
        return;
    }
    gbs_begin_card(page, question, json_boolean(accuracy > majority));
    gbs_html(
        page,
        "<strong>%.1f &plusmn; %.1f%%</strong> accuracy<p>That is over %.0f labelled rows, of "
        "which the commonest class has %.1f%%. The log loss is %.3f nats a row.</p></section>\n",
        100 * accuracy, 100 * gbs_number_in(summary, "accuracy_error"),
        gbs_number_in(summary, "labelled_rows"), 100 * majority,
        gbs_number_in(summary, "log_loss"));
}

/* A verdict that has an answer gives it as its first sentence. */
static void show_verdict(FILE *page, const char *question, const json_t *answer,
                         const char *verdict)
{
    const size_t length = json_is_boolean(answer) ? strcspn(verdict, ".") : 0;
    char headline[GBS_NAME_SIZE] = "Unknown";

    if (length > 0)
        gbs_format(headline, sizeof headline, "%.*s", (int)length, verdict);
    gbs_begin_card(page, question, answer);
    gbs_html(page, "<strong>%s</strong><p>%s</p></section>\n", headline,
             verdict + length + (length > 0));
}

void gbs_show_row_cards(FILE *page, const gbs_diagnosis *job)
{
    if (job->graph.label != 0)
        show_accuracy(page, job->summary);
    show_likelihood(page, job, job->summary);
}

void gbs_show_chain_cards(FILE *page, const gbs_diagnosis *job)
{
    show_verdict(page, "Has it mixed?", json_object_get(job->findings, "mixed"),
                 gbs_text_in(job->findings, "mixing_verdict"));
    show_verdict(page, "Does it fit?", json_object_get(job->findings, "fits"),
                 gbs_text_in(job->findings, "fit_verdict"));
}

/* These give a figure, and no answer. */
static void show_table_cards(FILE *page, const gbs_diagnosis *job)
{
    const json_t *fit = json_object_get(job->findings, "fit");
    const double near = gbs_number_in(json_object_get(fit, "nearest_rows"), "near_share");
    char headline[GBS_NAME_SIZE];

    if (!isnan(job->auc))
        gbs_show_open_card(page, "Do samples pass for rows?",
                           gbs_format(headline, sizeof headline, "AUC %.3f", job->auc),
                           gbs_text_in(fit, "trees_verdict"));
    if (!isnan(near))
        gbs_show_open_card(page, "How near do they come to the rows?",
                           gbs_format(headline, sizeof headline, "%.1f%% are near", 100 * near),
                           gbs_text_in(fit, "nearness_verdict"));
}

static void show_family_cards(FILE *page, const gbs_diagnosis *job)
{
    const json_t *fit = json_object_get(job->findings, "fit");
    char headline[GBS_NAME_SIZE];
    char why[GBS_MESSAGE_SIZE];

    if (isnan(gbs_number_in(fit, "pair_pearson")))
        return;
    gbs_show_open_card(
        page, "Do pairs of columns vary as in the family?",
        gbs_format(headline, sizeof headline, "Pearson %.3f", gbs_number_in(fit, "pair_pearson")),
        gbs_format(why, sizeof why,
                   "That is between the connected correlations of %zu samples and those of the "
                   "weighted sequences.",
                   job->samples.rows));
    gbs_show_open_card(page, "Are the sequences new?",
                       gbs_format(headline, sizeof headline, "%.0f%% identical",
                                  100 * gbs_number_in(fit, "nearest_identity")),
                       gbs_format(why, sizeof why,
                                  "That is a sample's mean identity to the nearest sequence of the "
                                  "family. Among those themselves it is %.0f%%.",
                                  100 * gbs_number_in(fit, "data_nearest_identity")));
}

void gbs_show_verdicts(FILE *page, const gbs_diagnosis *job)
{
    const gbs_model_type *type = job->model->type;
    const double rows = gbs_number_in(job->summary, "rows");

    gbs_html(page, "<p>");
    show_subject(page, job->model);
    if (!isnan(rows))
        gbs_html(page, " The data has %.0f %s%s.", rows, type->reads_text ? "sentence" : "row",
                 gbs_plural((size_t)rows));
    gbs_html(page, "</p>\n<div class=\"grid\">\n");
    type->page->cards(page, job);
    if (gbs_is_table(&job->model->schema))
        show_table_cards(page, job);
    show_family_cards(page, job);
    gbs_html(page, "</div>\n");
}
