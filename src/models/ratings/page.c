/* The report of a model of ratings: its two measures, and which items it holds alike. It shows no
 * user. */
#include "diagnose/page/page.h"
#include "models/ratings/ratings.h"

enum {
    POPULAR_ITEMS = 24,
    NEIGHBOURS = 6
};

static void show_subject(FILE *page, const gbs_model *model)
{
    const gbs_ratings *ratings = model->own;

    gbs_html(page, "An RBM for the %s of %zu items, which keeps those of %zu users",
             ratings->scale.deviation > 0 ? "ratings" : "clicks", ratings->items.count,
             ratings->users.count);
}

static void show_cards(FILE *page, const gbs_diagnosis *job)
{
    static const char question[] = "Are its lists good?";
    const double rmse = gbs_number_in(job->summary, "rmse");
    const double biases = gbs_number_in(job->summary, "biases_rmse");
    const double ndcg = gbs_number_in(job->summary, "ndcg");
    const double popularity = gbs_number_in(job->summary, "popularity_ndcg");
    const bool reliable = json_is_true(json_object_get(job->summary, "reliable"));

    if (!isnan(rmse)) {
        gbs_begin_card(page, "Are its guesses close?",
                       reliable ? json_boolean(rmse <= 1.005 * biases) : NULL);
        gbs_html(page,
                 "<strong>%.3f</strong> RMSE<p>Less is better, and the biases of users and items "
                 "alone give %.3f.</p></section>\n",
                 rmse, biases);
    }
    if (isnan(ndcg) || !reliable) {
        gbs_show_open_card(page, question, "Unknown",
                           "That needs ratings that the model has not seen.");
        return;
    }
    gbs_begin_card(page, question, json_boolean(ndcg > popularity));
    gbs_html(
        page,
        "<strong>%.3f</strong> nDCG@10<p>More is better, and the most popular items give %.3f. "
        "That is over %.0f users.</p></section>\n",
        ndcg, popularity, gbs_number_in(job->summary, "ranked_users"));
}

static void show_neighbours(FILE *page, const gbs_model *model, size_t item)
{
    const gbs_kernels *cpu = gbs_cpu();
    const gbs_labels *names = &((const gbs_ratings *)model->own)->items;
    const size_t width = model->graph.groups[GBS_TASTES].units.count;
    const float *own = gbs_item_vector(&model->graph, GBS_PICKS, item);
    gbs_ranked best[NEIGHBOURS];
    gbs_ranking ranking = {best, NEIGHBOURS};

    for (size_t other = 0; other < names->count; other++) {
        const float *its = gbs_item_vector(&model->graph, GBS_PICKS, other);

        if (other != item)
            gbs_offer(&ranking, other,
                      cpu->dot(own, its, width) /
                          sqrt(cpu->dot(own, own, width) * cpu->dot(its, its, width)));
    }
    gbs_html(page, "<tr><th>%s</th>", names->texts[item]);
    for (size_t i = 0; i < ranking.count; i++)
        gbs_html(page, "<td>%s <small>%.2f</small></td>", names->texts[best[i].number],
                 best[i].score);
    gbs_html(page, "</tr>\n");
}

static gbs_status show_sections(FILE *page, gbs_diagnosis *job)
{
    const gbs_units *picks = &job->graph.groups[GBS_PICKS].units;
    gbs_ranked best[POPULAR_ITEMS];
    gbs_ranking popular = {best, POPULAR_ITEMS};

    for (size_t item = 0; item < picks->count; item++)
        gbs_offer(&popular, item, picks->params[item]);
    gbs_html(page,
             "<h2>Neighbours</h2><p>The most popular items, each with those whose weights are "
             "nearest to its own, and their cosines.</p><figure><div class=\"scroll\"><table "
             "class=\"words\">\n");
    for (size_t i = 0; i < popular.count; i++)
        show_neighbours(page, job->model, best[i].number);
    gbs_html(page, "</table></div></figure>\n");
    return GBS_OK;
}

const gbs_page_ops gbs_ratings_page = {show_subject, show_cards, show_sections};
