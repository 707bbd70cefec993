/* Each hidden unit's weights over an alignment, as a sequence logo (Tubiana, Cocco and Monasson
 * 2019). A letter's height is its weight: positive ones stack upwards, and negative ones down. */
#include <stdlib.h>
#include <string.h>

#include "diagnose/checks/filters.h"
#include "diagnose/page/page.h"
#include "graph/layers.h"

enum {
    MAX_STACKS = 12000, /* in all logos, which then take a few megabytes */
    TICK_SPACING = 5,   /* in columns */

    /* In pixels. */
    COLUMN_WIDTH = 14,
    REACH = 56, /* of the tallest stack */
    TICK_HEIGHT = 16
};

#define CAPITAL_HEIGHT 14.5 /* of the style sheet's letters */
#define MIN_HEIGHT 1.0      /* a lower letter keeps its scratch space, but is not drawn */

typedef struct logo {
    FILE *page;
    const gbs_schema *schema;
    const gbs_filters *filters;
    const float *weights;
    double scale; /* pixels for a weight of one */
} logo;

/* Amino acids go by their chemistry: aliphatic, aromatic, basic, acidic, polar, and cysteine. */
static size_t hue_of(const char *alphabet, char letter)
{
    static const char *const acids[] = {"AILMV", "FWY", "HKR", "DE", "NQST", "C", "GP", NULL};
    static const char *const bases[] = {"C", "G", "A", "TU", NULL};
    const char *const *hues = strcmp(alphabet, GBS_PROTEIN) == 0 ? acids : bases;
    size_t hue = 0;

    while (hues[hue] != NULL && strchr(hues[hue], letter) == NULL)
        hue++;
    return hue;
}

/* A dash would not fill its height, so a gap is a box. */
static void draw_letter(const logo *work, gbs_feature feature, double foot, double height)
{
    char text[GBS_NUMBER_SIZE];
    const char *letter =
        gbs_level_name(&work->schema->columns[feature.column], feature.level, text);
    const double left = COLUMN_WIDTH * (double)feature.column;

    if (letter[0] == '-')
        gbs_html(work->page, "<rect x=\"%g\" y=\"%.1f\" width=\"%g\" height=\"%.1f\"/>", left + 2,
                 foot - height, COLUMN_WIDTH - 4.0, height);
    else
        gbs_html(work->page,
                 "<text class=\"hue%zu\" transform=\"matrix(1 0 0 %.2f %g %.1f)\">%s</text>",
                 hue_of(work->schema->alphabet, letter[0]), height / CAPITAL_HEIGHT,
                 left + COLUMN_WIDTH / 2.0, foot, letter);
}

/* The largest letters go furthest from the axis. */
static void draw_stack(const logo *work, gbs_range column)
{
    gbs_ranked order[GBS_MAX_CATEGORIES];
    double top = REACH;
    double bottom = REACH;

    for (size_t i = 0; i < column.count; i++)
        order[i] = (gbs_ranked){column.first + i, pow(work->weights[column.first + i], 2)};
    qsort(order, column.count, sizeof *order, gbs_by_falling_score);

    for (size_t i = column.count; i-- > 0;) {
        const gbs_feature feature = work->filters->features[order[i].number];
        const double rise = work->scale * work->weights[order[i].number];

        *(rise > 0 ? &top : &bottom) -= rise;
        if (fabs(rise) >= MIN_HEIGHT && feature.level != GBS_NOWHERE)
            draw_letter(work, feature, rise > 0 ? top + rise : bottom, fabs(rise));
    }
}

static double tallest_stack(const gbs_filters *filters, const float *weights)
{
    double tallest = 0;

    for (size_t first = 0; first < filters->feature_count;) {
        const size_t end = first + gbs_filters_column(filters, first).count;
        double stacks[2] = {0};

        for (; first < end; first++)
            stacks[weights[first] > 0] += fabsf(weights[first]);
        tallest = fmax(tallest, fmax(stacks[0], stacks[1]));
    }
    return tallest;
}

static void show_logo(FILE *page, const gbs_schema *schema, const gbs_filters *filters, size_t rank)
{
    const float *weights = gbs_filter_at_rank(filters, rank);
    const double tallest = tallest_stack(filters, weights);
    const logo work = {page, schema, filters, weights, tallest > 0 ? REACH / tallest : 0};
    const size_t columns = filters->features[filters->feature_count - 1].column + 1;
    const size_t width = (columns + 1) * COLUMN_WIDTH;
    const size_t height = 2 * REACH + TICK_HEIGHT;
    const size_t number = filters->by_slot[rank].number + 1;

    gbs_html(page,
             "<figure><figcaption>Unit %zu, whose tallest stack is %.3g</figcaption>"
             "<div class=\"scroll\"><svg role=\"img\" aria-label=\"Logo of unit %zu\" "
             "viewBox=\"0 0 %zu %zu\" style=\"min-width:%zupx;max-width:%zupx\">\n",
             number, tallest, number, width, height, width, 2 * width);
    gbs_html(page, "<line x1=\"0\" x2=\"%zu\" y1=\"%zu\" y2=\"%zu\"/>", width - COLUMN_WIDTH,
             (size_t)REACH, (size_t)REACH);
    for (size_t tick = TICK_SPACING; tick <= columns; tick += TICK_SPACING)
        gbs_html(page, "<text x=\"%g\" y=\"%zu\" text-anchor=\"middle\">%g</text>",
                 ((double)tick - 0.5) * COLUMN_WIDTH, height - 2,
                 (double)gbs_column_number(schema, tick - 1));

    gbs_html(page, "<g class=\"logo\">\n");
    for (size_t first = 0; first < filters->feature_count;) {
        const gbs_range column = gbs_filters_column(filters, first);

        draw_stack(&work, column);
        first += column.count;
    }
    gbs_html(page, "</g></svg></div></figure>\n");
}

gbs_status gbs_show_logos(FILE *page, gbs_diagnosis *job)
{
    const gbs_schema *schema = &job->model->schema;
    gbs_filters filters;

    GBS_TRY(gbs_filters_alloc(&filters, job, true));

    const size_t shown = gbs_min(filters.slot_count, gbs_max(1, MAX_STACKS / schema->count));
    gbs_html(page,
             "<h2>Logos</h2><p>The weights of %zu of the %zu hidden units%s, strongest first. Each "
             "column's weights are shifted to sum to zero. Letters above the line excite a unit "
             "and those below inhibit it, by their height. A box is a gap.</p>\n",
             shown, filters.slot_count,
             gbs_layer_count(&job->graph) > 1 ? " of the first layer" : "");
    for (size_t rank = 0; rank < shown; rank++)
        show_logo(page, schema, &filters, rank);
    return GBS_OK;
}
