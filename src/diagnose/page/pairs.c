/* Pairs of columns: a matrix with their names where they are few, and otherwise a map. */
#include <stdlib.h>

#include "base/ranking.h"
#include "diagnose/page/page.h"
#include "eval/interactions.h"

enum {
    MAX_NAMED = 32,     /* columns, which fill the page's width */
    MAX_MARKS = 4000,   /* pairs on a map */
    MAX_COLUMNS = 4096, /* whose scores take 270 MB */
    LISTED_PAIRS = 15,
    MIN_SEPARATION = 5 /* nearer residues touch in any fold */
};

typedef struct pairing {
    const gbs_schema *schema;
    bool is_alignment;
    const double *values; /* columns x columns */
    gbs_ranked *pairs;    /* their places there, with the lower column first, strongest first */
    size_t count;
    double peak;
} pairing;

static const char *column_name(const pairing *work, size_t column, char name[GBS_NAME_SIZE])
{
    return gbs_feature_name((gbs_feature){column, GBS_NOWHERE}, work->schema, name);
}

static double number_of(const pairing *work, size_t column)
{
    return (double)gbs_column_number(work->schema, column);
}

/* A score and a signed coupling are on different scales, so a matrix shows one or the other. */
static bool are_all_signed(const gbs_interactions *found, size_t columns)
{
    for (size_t at = 0; at < columns * columns; at++)
        if (!isnan(found->scores[at]) && isnan(found->couplings[at]))
            return false;
    return true;
}

/* In an alignment, a score below zero means no more than the background. */
static void rank_pairs(pairing *work)
{
    const size_t columns = work->schema->count;

    for (size_t i = 0; i < columns; i++) {
        for (size_t at = i * columns + i + 1; at < (i + 1) * columns; at++) {
            const double size = work->is_alignment ? work->values[at] : fabs(work->values[at]);

            if (size > 0)
                work->pairs[work->count++] = (gbs_ranked){at, size * size};
        }
    }
    qsort(work->pairs, work->count, sizeof *work->pairs, gbs_by_falling_score);
    work->peak = work->count > 0 ? fabs(work->values[work->pairs[0].number]) : 0;
}

static void show_matrix(FILE *page, const pairing *work)
{
    const size_t columns = work->schema->count;
    char name[GBS_NAME_SIZE];

    gbs_html(page, "<figure><div class=\"scroll\"><table class=\"heat\"><tr><th></th>");
    for (size_t j = 0; j < columns; j++)
        gbs_html(page, "<th>%zu</th>", j + 1);
    gbs_html(page, "</tr>\n");
    for (size_t i = 0; i < columns; i++) {
        gbs_html(page, "<tr><th>%s", column_name(work, i, name));
        if (work->schema->columns[i].name != NULL)
            gbs_html(page, " (%zu)", i + 1);
        gbs_html(page, "</th>");
        for (size_t j = 0; j < columns; j++)
            gbs_html_heat_cell(page, work->values[i * columns + j], work->peak);
        gbs_html(page, "</tr>\n");
    }
    gbs_html(page, "</table></div></figure>\n");
}

static void show_map(FILE *page, const pairing *work)
{
    const size_t columns = work->schema->count;
    const gbs_axis axis = {work->schema->reading.focus.count > 0 ? "residue" : "column",
                           number_of(work, 0) - 0.5, number_of(work, columns - 1) + 0.5};
    const size_t marks = gbs_min(work->count, MAX_MARKS);
    gbs_chart chart = {page, 440, 420, axis, axis};
    char caption[GBS_NAME_SIZE];

    gbs_chart_begin(&chart, gbs_format(caption, sizeof caption, "The %zu strongest pair%s", marks,
                                       gbs_plural(marks)));
    for (size_t rank = marks; rank-- > 0;) {
        const size_t at = work->pairs[rank].number;
        const double i = number_of(work, at / columns);
        const double j = number_of(work, at % columns);

        gbs_chart_cell(&chart, (gbs_point){i, j}, work->values[at], work->peak);
        gbs_chart_cell(&chart, (gbs_point){j, i}, work->values[at], work->peak);
    }
    gbs_chart_end(&chart);
}

static void list_pairs(FILE *page, const pairing *work, const char *measure)
{
    const size_t columns = work->schema->count;
    const size_t apart = work->is_alignment ? MIN_SEPARATION : 1;
    char names[2][GBS_NAME_SIZE];

    gbs_html(page, "<figure><figcaption>The strongest");
    if (work->is_alignment)
        gbs_html(page, " that are at least %zu columns apart", apart);
    gbs_html(page,
             "</figcaption><div "
             "class=\"scroll\"><table><tr><th>one</th><th>other</th><th>%s</th></tr>\n",
             measure);
    for (size_t rank = 0, listed = 0; rank < work->count && listed < LISTED_PAIRS; rank++) {
        const size_t at = work->pairs[rank].number;

        if (number_of(work, at % columns) - number_of(work, at / columns) < (double)apart)
            continue;
        gbs_html(page, "<tr><td>%s</td><td>%s</td><td>%.3g</td></tr>\n",
                 column_name(work, at / columns, names[0]),
                 column_name(work, at % columns, names[1]), work->values[at]);
        listed++;
    }
    gbs_html(page, "</table></div></figure>\n");
}

static const char *explain(const pairing *work, bool is_signed)
{
    if (is_signed)
        return "A positive coupling, in red, favours high values in both columns together. A "
               "negative one is teal.";
    if (work->is_alignment)
        return "A pair's score is the size of its couplings, less what its two columns have with "
               "all others. Pairs that score high tend to touch in the fold.";
    return "A pair's score is the size of the couplings between its columns' values.";
}

gbs_status gbs_show_pairs(FILE *page, gbs_diagnosis *job)
{
    const gbs_schema *schema = &job->model->schema;
    const size_t columns = schema->count;
    pairing work = {schema, schema->alphabet != NULL};
    gbs_interactions found;

    gbs_html(page, "<h2>%s</h2>", work.is_alignment ? "Contact map" : "Couplings");
    if (columns > MAX_COLUMNS) {
        gbs_html(page, "<p>%zu columns are too many to draw.</p>\n", columns);
        return GBS_OK;
    }
    work.pairs = gbs_arena_alloc(&job->arena, columns * columns / 2 + 1, sizeof *work.pairs);
    GBS_TRY(gbs_arena_status(&job->arena));
    GBS_TRY(gbs_find_interactions(&job->arena, &job->model->graph, schema, &job->quiet, &found));

    const bool is_signed = !work.is_alignment && are_all_signed(&found, columns);
    work.values = is_signed ? found.couplings : found.scores;
    rank_pairs(&work);
    gbs_html(page, "<p>%s%s The fullest colour is %.3g.</p><div class=\"grid wide\">\n",
             explain(&work, is_signed),
             job->graph.hidden != 0 ? " That includes what they share through hidden units." : "",
             work.peak);
    (work.is_alignment || columns > MAX_NAMED ? show_map : show_matrix)(page, &work);
    list_pairs(page, &work, is_signed ? "coupling" : "score");
    gbs_html(page, "</div>\n");
    return GBS_OK;
}
