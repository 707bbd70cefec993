/* A topic model's part of the report: its perplexity, and each unit's words. */
#include "diagnose/page/page.h"
#include "base/ranking.h"
#include "models/topics/topics.h"

enum {
    MAX_UNITS = 512,
    WORDS = 8
};

static void show_subject(FILE *page, const gbs_model *model)
{
    gbs_html(page, "A replicated softmax over %zu words", gbs_term_count(model));
}

static void show_perplexity(FILE *page, const gbs_diagnosis *job)
{
    static const char question[] = "Does it predict a document's words?";
    const json_t *summary = job->summary;
    const double perplexity = gbs_number_in(summary, "perplexity");
    const double unigram = gbs_number_in(summary, "unigram_perplexity");
    const bool reliable = json_is_true(json_object_get(summary, "reliable"));

    if (isnan(perplexity)) {
        gbs_show_open_card(page, question, "Unknown", "A perplexity needs documents.");
        return;
    }
    gbs_begin_card(page, question, reliable ? json_boolean(perplexity < unigram) : NULL);
    gbs_html(page,
             "<strong>%.1f &plusmn; %.1f</strong> perplexity<p>Less is better, and the words' "
             "frequencies alone give %.1f. That is over %.0f tokens, and its log Z is "
             "<b>%s</b>.</p></section>\n",
             perplexity, gbs_number_in(summary, "perplexity_error"), unigram,
             gbs_number_in(summary, "tokens"), reliable ? "reliable" : "not reliable");
}

/* A word ranks by its weight, over the deviation that chance would give one of its frequency. */
static void show_words(FILE *page, const gbs_model *model, size_t unit, double sign)
{
    const gbs_graph *graph = &model->graph;
    gbs_ranked best[WORDS];
    gbs_ranking ranking = {best, WORDS};
    char name[GBS_NUMBER_SIZE];

    for (size_t term = 0; term < gbs_term_count(model); term++)
        gbs_offer(&ranking, term,
                  sign *
                      gbs_weight(graph, (gbs_slot){GBS_TERMS, term}, (gbs_slot){GBS_TOPICS, unit}) *
                      exp(0.25 * graph->base[term]));
    gbs_html(page, "<td>");
    for (size_t i = 0; i < ranking.count && best[i].score > 0; i++)
        gbs_html(page, "%s%s", i > 0 ? ", " : "", gbs_term_name(model, best[i].number, name));
    gbs_html(page, "</td>");
}

static gbs_status show_sections(FILE *page, gbs_diagnosis *job)
{
    gbs_html(page,
             "<h2>Topics</h2><p>The words that each hidden unit makes likelier when it is on, "
             "and when it is off.</p><figure><div class=\"scroll\"><table class=\"words\">\n"
             "<tr><th>Unit</th><th>On</th><th>Off</th></tr>\n");
    for (size_t unit = 0; unit < gbs_min(MAX_UNITS, job->graph.groups[GBS_TOPICS].units.count);
         unit++) {
        gbs_html(page, "<tr><th>h%zu</th>", unit + 1);
        show_words(page, job->model, unit, 1);
        show_words(page, job->model, unit, -1);
        gbs_html(page, "</tr>\n");
    }
    gbs_html(page, "</table></div></figure>\n");
    return GBS_OK;
}

const gbs_page_ops gbs_topics_page = {show_subject, show_perplexity, show_sections};
