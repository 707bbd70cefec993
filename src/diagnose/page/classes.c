/* The confusion matrix, as a table of counts that are shaded by their share of a row. */
#include <stdlib.h>

#include "base/ranking.h"
#include "diagnose/page/page.h"

enum {
    MAX_CLASSES = 30 /* which fill the page's width */
};

static double count_at(const json_t *matrix, size_t given, size_t predicted)
{
    return json_number_value(json_array_get(json_array_get(matrix, given), predicted));
}

static double row_total(const json_t *matrix, size_t given)
{
    double total = 0;

    for (size_t predicted = 0; predicted < json_array_size(matrix); predicted++)
        total += count_at(matrix, given, predicted);
    return total;
}

static void show_row(FILE *page, const json_t *matrix, size_t given, const gbs_ranked *shown,
                     size_t count)
{
    const double total = row_total(matrix, given);

    for (size_t i = 0; i < count; i++) {
        const double rows = count_at(matrix, given, shown[i].number);

        /* The root lets a few mistakes show beside many right answers. */
        gbs_html(page, "<td style=\"background:rgba(%s,%.2f)\">",
                 gbs_heat_colour(shown[i].number == given ? -1 : 1),
                 0.7 * sqrt(rows / fmax(1, total)));
        gbs_html(page, rows > 0 ? "%.0f</td>" : "</td>", rows);
    }
    gbs_html(page, total > 0 ? "<td>%.1f%%</td>" : "<td></td>",
             100 * count_at(matrix, given, given) / total);
}

gbs_status gbs_show_confusion(FILE *page, gbs_diagnosis *job, const json_t *summary)
{
    const gbs_column *label = gbs_schema_label(&job->model->schema);
    const json_t *matrix = json_object_get(summary, "confusion");
    const size_t classes = json_array_size(matrix);
    const size_t count = gbs_min(classes, MAX_CLASSES);
    gbs_ranked *shown = gbs_arena_alloc(&job->arena, classes, sizeof *shown);
    char text[GBS_NUMBER_SIZE];

    GBS_TRY(gbs_arena_status(&job->arena));
    for (size_t k = 0; k < classes; k++)
        shown[k] = (gbs_ranked){k, row_total(matrix, k) - count_at(matrix, k, k)};
    qsort(shown, classes, sizeof *shown, gbs_by_falling_score);
    qsort(shown, count, sizeof *shown, gbs_by_number);

    gbs_html(page, "<h2>Confusion</h2><p>True classes run down and predicted ones across. Teal is "
                   "right and red is wrong.");
    if (count < classes)
        gbs_html(page, " These are the %zu of %zu classes with the most mistakes.", count, classes);
    gbs_html(page,
             "</p>\n<figure><div class=\"scroll\"><table class=\"heat counts\"><tr><th></th>");
    for (size_t i = 0; i < count; i++)
        gbs_html(page, "<th>%s</th>", gbs_level_name(label, shown[i].number, text));
    gbs_html(page, "<th>right</th></tr>\n");
    for (size_t i = 0; i < count; i++) {
        gbs_html(page, "<tr><th>%s</th>", gbs_level_name(label, shown[i].number, text));
        show_row(page, matrix, shown[i].number, shown, count);
        gbs_html(page, "</tr>\n");
    }
    gbs_html(page, "</table></div></figure>\n");
    return GBS_OK;
}
