/* Counts one column of the data and of the samples, over bins that give away no row's value. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/sorted.h"
#include "diagnose/checks/tabular.h"

enum {
    MAX_LABELS = 8,
    HIDDEN_ROWS = 4, /* at each end, which have no say in the edges */

    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    MONTHS = 12,
    TM_YEAR = 1900
};

/* The cells of one side that are not missing: levels, or else the numbers as they are written. */
typedef struct cells {
    double *sorted;
    size_t count;
} cells;

static cells read_cells(const gbs_sample_matrix *matrix, size_t index, double *room)
{
    size_t count = 0;

    for (size_t row = 0; row < matrix->rows; row++) {
        const gbs_column *column = &matrix->schema->columns[index];
        const double cell = gbs_sample_matrix_row(matrix, row)[index];

        room[count] = gbs_holds_labels(column)
                          ? round((cell - column->kind->lowest) / column->kind->spacing)
                          : gbs_written_value(column, cell);
        count += isfinite(room[count]) != 0;
    }
    qsort(room, count, sizeof *room, gbs_compare_doubles);
    return (cells){room, count};
}

static double share_between(cells side, double low, double high)
{
    return (double)(gbs_count_below(side.sorted, side.count, high) -
                    gbs_count_below(side.sorted, side.count, low)) /
           (double)gbs_max(1, side.count);
}

/* ---- Labels ---------------------------------------------------------------------------------- */

/* Each level is sorted into the few that are kept, behind any that is as common. */
static void count_labels(gbs_histogram *histogram, const cells sides[GBS_SIDES])
{
    double *leading = histogram->shares[histogram->first_side];

    histogram->bins = gbs_min(histogram->column->levels, MAX_LABELS);
    for (size_t level = 0; level < histogram->column->levels; level++) {
        const double share = share_between(sides[histogram->first_side], level, level + 1);
        size_t at = gbs_min(level, MAX_LABELS);

        for (; at > 0 && leading[at - 1] < share; at--) {
            leading[at] = leading[at - 1];
            histogram->levels[at] = histogram->levels[at - 1];
        }
        leading[at] = share;
        histogram->levels[at] = level;
    }
    for (size_t bin = 0; bin < histogram->bins; bin++)
        histogram->shares[GBS_OF_SAMPLES][bin] = share_between(
            sides[GBS_OF_SAMPLES], histogram->levels[bin], histogram->levels[bin] + 1);
}

/* ---- Numbers --------------------------------------------------------------------------------- */

/* Edges at each multiple of a width, which is in the column's units or in calendar months. */
typedef struct ruler {
    double width;
    bool in_months;
    double zone; /* in days, since a date is round in its own time */
} ruler;

/* The number of the last edge that is not above a value. */
static double edge_below(ruler by, double value)
{
    struct tm date = {0};

    if (!by.in_months)
        return floor((value + by.zone) / by.width);
    gmtime_r(&(time_t){(time_t)((value + by.zone) * DAY)}, &date);
    return floor(((date.tm_year + TM_YEAR) * MONTHS + date.tm_mon) / by.width);
}

static double edge_at(ruler by, double number)
{
    if (!by.in_months)
        return number * by.width - by.zone;

    struct tm date = {.tm_year = -TM_YEAR, .tm_mon = (int)(number * by.width), .tm_mday = 1};
    return (double)timegm(&date) / DAY - by.zone;
}

/* 1, 2, 5, 10, 20 and so on. */
static double round_number(size_t rank)
{
    static const double firsts[] = {1, 2, 5};
    const size_t decades = rank / GBS_COUNT_OF(firsts);

    return firsts[rank % GBS_COUNT_OF(firsts)] * pow(10, (double)decades);
}

/* The rulers for dates, from the finest up. One that is finer than the dates has no width. */
static ruler date_ruler(const gbs_date_style *style, size_t rank)
{
    static const int seconds[] = {1,    5,        15,       MINUTE, 5 * MINUTE, 15 * MINUTE,
                                  HOUR, 3 * HOUR, 6 * HOUR, DAY,    2 * DAY,    7 * DAY};
    static const int months[] = {1, 3, 6};
    const double zone = (double)style->zone / DAY;

    if (rank < GBS_COUNT_OF(seconds)) {
        const bool suits = seconds[rank] >= style->step && strchr(style->day, 'd') != NULL;

        return (ruler){suits ? (double)seconds[rank] / DAY : 0, false, zone};
    }
    rank -= GBS_COUNT_OF(seconds);
    if (rank < GBS_COUNT_OF(months))
        return (ruler){months[rank], true, zone};
    return (ruler){MONTHS * round_number(rank - GBS_COUNT_OF(months)), true, zone};
}

static bool holds_dates(const gbs_column *column)
{
    return column->style != NULL && column->style->is_date;
}

static double step_of(const gbs_column *column)
{
    if (holds_dates(column))
        return (double)column->style->date.step / DAY;
    return gbs_is_continuous(column->kind) ? pow(10, -gbs_written_decimals(column)) : column->scale;
}

/* Takes the finest ruler that covers the range with few enough bins. A bin spans whole steps, or
 * some would hold more values than others. */
static void choose_edges(gbs_histogram *histogram, double low, double high)
{
    const gbs_column *column = histogram->column;
    ruler by = {0};

    for (size_t rank = 0;
         by.width == 0 || edge_below(by, high) - edge_below(by, low) >= GBS_MAX_BINS; rank++)
        by = holds_dates(column) ? date_ruler(&column->style->date, rank)
                                 : (ruler){histogram->step * round_number(rank)};

    const double first = edge_below(by, low);

    histogram->bins = 1 + (size_t)fmax(0, edge_below(by, high) - first);
    for (size_t edge = 0; edge <= histogram->bins; edge++)
        histogram->edges[edge] = edge_at(by, first + (double)edge) + 0.0; /* never -0 */
}

/* Half a step keeps a value that lies on an edge above it, whatever the rounding of either. */
static void count_numbers(gbs_histogram *histogram, const cells sides[GBS_SIDES])
{
    const double *edges = histogram->edges;
    const double slack = step_of(histogram->column) / 2;
    double low = NAN;
    double high = NAN;

    for (const cells *side = sides; side < sides + GBS_SIDES; side++) {
        if (side->count <= 2 * HIDDEN_ROWS)
            continue;
        low = fmin(low, side->sorted[HIDDEN_ROWS] + slack);
        high = fmax(high, side->sorted[side->count - 1 - HIDDEN_ROWS] + slack);
    }
    histogram->step = 2 * slack;
    choose_edges(histogram, isnan(low) ? 0 : low, isnan(high) ? 0 : high);

    for (size_t side = 0; side < GBS_SIDES; side++)
        for (size_t bin = 0; bin < histogram->bins; bin++)
            histogram->shares[side][bin] =
                share_between(sides[side], bin > 0 ? edges[bin] - slack : -INFINITY,
                              bin + 1 < histogram->bins ? edges[bin + 1] - slack : INFINITY);
}

gbs_status gbs_histogram_count(gbs_histogram *histogram, const gbs_diagnosis *job, size_t index)
{
    const gbs_schema *schema = &job->model->schema;
    double *room = gbs_allocate(job->data.rows + job->samples.rows, sizeof *room);

    if (room == NULL)
        return GBS_ERROR_MEMORY;

    const cells sides[GBS_SIDES] = {read_cells(&job->data, index, room),
                                    read_cells(&job->samples, index, room + job->data.rows)};

    *histogram = (gbs_histogram){&schema->columns[index]};
    histogram->first_side = sides[GBS_OF_DATA].count > 0 ? GBS_OF_DATA : GBS_OF_SAMPLES;
    gbs_feature_name((gbs_feature){index, GBS_NOWHERE}, schema, histogram->name);
    (gbs_holds_labels(histogram->column) ? count_labels : count_numbers)(histogram, sides);
    free(room);
    return GBS_OK;
}

const char *gbs_edge_label(const gbs_histogram *histogram, size_t edge, char text[GBS_STYLED_SIZE])
{
    const gbs_style *style = histogram->column->style;

    return style != NULL ? gbs_style_write(style, histogram->edges[edge], text)
                         : gbs_format(text, GBS_STYLED_SIZE, "%.14g", histogram->edges[edge]);
}
