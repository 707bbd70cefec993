/* A range stands for five rows or more, unless a point mass or a gap cuts it short, and ends
 * between their values and their neighbours'. So a value is kept only if it recurs, or if the
 * column has so few that any other would be wrong. */
#include "models/table/fit/pieces.h"

#include "base/report.h"
#include "data/tabular.h"

enum {
    MIN_ROWS = 5,      /* of a range, a point mass, a bin or a label with weights of its own */
    MAX_RANGES = 256,  /* a long column has longer ranges, */
    MAX_POINTS = 1000, /* and needs more rows for a point mass */
    FEW_VALUES = 32,
    FEW_LABELS = 20, /* which are never pooled */
    NEIGHBOURS = 20, /* on each side, which show how densely values lie */
    BELL_BINS = 64
};

#define BINS 64.0
#define RANGE_WEIGHT 0.5 /* of a bin's share of the range, beside its share of the rows */
#define BELL_DEVIATIONS 5.0

static int add_piece(json_t *list, gbs_piece piece)
{
    return json_array_append_new(list, json_pack("[f, f, f, I]", piece.low, piece.high, piece.rows,
                                                 (json_int_t)piece.level));
}

/* ---- Numbers --------------------------------------------------------------------------------- */

typedef struct cutting {
    const double *values;
    size_t count;
    size_t min_rows, range_rows, point_rows;
    double step; /* of their lattice, or 0 */
} cutting;

static size_t run_at(const cutting *of, size_t first)
{
    size_t end = first;

    while (end < of->count && of->values[end] == of->values[first])
        end++;
    return end - first;
}

/* The mean distance between the values that lead up to number `at`, or follow it. */
static double spacing_before(const cutting *of, size_t at)
{
    return at >= NEIGHBOURS ? (of->values[at] - of->values[at - NEIGHBOURS]) / NEIGHBOURS
                            : INFINITY;
}

static double spacing_after(const cutting *of, size_t at)
{
    return at + NEIGHBOURS < of->count ? spacing_before(of, at + NEIGHBOURS) : INFINITY;
}

/* Such as that from 1259 to 1300 among times of day. */
static bool follows_gap(const cutting *of, size_t at)
{
    return at > 0 && at < of->count &&
           of->values[at] - of->values[at - 1] - 1.5 * of->step >
               GBS_GAP_ROWS * fmax(spacing_before(of, at - 1), spacing_after(of, at));
}

/* The rows from `first` up to the next point mass or gap, but no more than twice a range's. */
static size_t rows_of_piece(const cutting *of, size_t first)
{
    size_t end = first;
    size_t enough = 0;

    if (run_at(of, first) >= of->point_rows)
        return run_at(of, first);
    while (end < of->count && run_at(of, end) < of->point_rows &&
           (end == first || !follows_gap(of, end))) {
        end += run_at(of, end);
        if (enough == 0 && end - first >= of->range_rows)
            enough = end - first;
        if (enough > 0 && end - first - enough >= of->min_rows)
            return enough;
    }
    return end - first;
}

/* Rounded down to three bits. */
static double coarsen(double distance)
{
    int exponent = 0;
    const double mantissa = frexp(distance, &exponent);

    return ldexp(floor(8 * mantissa) / 8, exponent);
}

/* A short range's ends are coarse, or a lone outlier could be worked out from them. */
static gbs_piece short_range_at(const cutting *of, size_t first, size_t rows)
{
    const double *values = of->values + first;
    const double *last = values + rows - 1;

    return (gbs_piece){first > 0 ? values[-1] + coarsen(values[0] - values[-1]) / 2
                                 : last[1] - coarsen(last[1] - values[0]),
                       first + rows < of->count ? last[1] - coarsen(last[1] - last[0]) / 2
                                                : values[-1] + coarsen(last[0] - values[-1]),
                       (double)rows};
}

/* A range reaches half way to its neighbours, but no further into a gap than its own spacing. At
 * the ends of the column it stops short. */
static gbs_piece piece_at(const cutting *of, size_t first, size_t rows)
{
    const double *values = of->values + first;
    gbs_piece piece = {values[0], values[rows - 1], (double)rows};

    if (piece.low == piece.high && rows >= of->point_rows)
        return piece;
    if (rows < of->min_rows && !follows_gap(of, first) && !follows_gap(of, first + rows))
        return short_range_at(of, first, rows);

    const double reach =
        rows >= MIN_ROWS ? (piece.high - piece.low) / (double)(rows - 1) : INFINITY;
    if (first > 0 && !(rows > 1 && follows_gap(of, first)))
        piece.low = fmax(piece.low - reach, (values[-1] + values[0]) / 2);
    if (first + rows < of->count && !(rows > 1 && follows_gap(of, first + rows)))
        piece.high = fmin(piece.high + reach, (values[rows - 1] + values[rows]) / 2);

    const double margin = (piece.high - piece.low) / (double)(2 * rows + 1);
    piece.low += first == 0 ? margin : 0;
    piece.high -= first + rows == of->count ? margin : 0;
    return piece;
}

static json_t *cut(const cutting *of)
{
    const double count = (double)of->count;
    const double range = of->values[of->count - 1] - of->values[0];
    const double own_bin = fmax((double)of->min_rows, count / BINS);
    json_t *list = json_array();
    gbs_level bin = {0};
    size_t level = 0;
    bool was_alone = false;
    int failed = 0;

    for (size_t first = 0, rows = 0; first < of->count; first += rows) {
        rows = rows_of_piece(of, first);

        gbs_piece piece = piece_at(of, first, rows);
        const bool is_alone =
            piece.low == piece.high && (piece.rows >= own_bin || of->point_rows == 1);
        const bool is_full = bin.rows >= (double)of->min_rows &&
                             of->count - first >= of->min_rows &&
                             bin.rows / count + RANGE_WEIGHT * (piece.low - bin.low) / range >=
                                 (1 + RANGE_WEIGHT) / BINS;

        if (first > 0 && (is_alone || was_alone || is_full)) {
            level++;
            bin.rows = 0;
        }
        bin.low = bin.rows == 0 ? piece.low : bin.low;
        bin.rows += piece.rows;
        piece.level = level;
        was_alone = is_alone;
        failed |= add_piece(list, piece);
    }
    return gbs_json_unless(failed, list);
}

static double common_divisor(double left, double right)
{
    return right == 0 ? left : common_divisor(right, fmod(left, right));
}

static json_t *describe(json_t *pieces, gbs_lattice on)
{
    json_t *json = json_pack("{s:o}", "pieces", pieces);

    return gbs_json_unless(
        on.ticks > 0 &&
            json_object_set_new(json, "lattice",
                                json_pack(on.in_months ? "[f, f, f, i]" : "[f, f, f]", on.ticks,
                                          on.origin, on.step, on.at_month_ends)),
        json);
}

json_t *gbs_cut_numbers(double *values, size_t count, gbs_lattice units)
{
    const size_t min_rows = gbs_min(MIN_ROWS, 1 + count / 10);
    cutting of = {values, count, min_rows, gbs_max(min_rows, count / MAX_RANGES),
                  gbs_max(gbs_max(2, min_rows), count / MAX_POINTS)};
    size_t distinct = 1;
    double step = 0;

    qsort(values, count, sizeof *values, gbs_compare_doubles);
    for (size_t i = 1; i < count; i++) {
        distinct += values[i] != values[i - 1];
        step = common_divisor(step, round(gbs_lattice_place(&units, values[i])) -
                                        round(gbs_lattice_place(&units, values[i - 1])));
    }
    units.step = fmax(1, step);
    units.origin = fmod(round(gbs_lattice_place(&units, values[0])), units.step);
    of.step = gbs_step_of(&units);
    if (distinct == 1 ||
        (distinct <= FEW_VALUES && distinct * min_rows <= count && distinct < count))
        of.point_rows = 1;
    return describe(cut(&of), units);
}

json_t *gbs_cut_bell(double *values, size_t count, double ticks)
{
    gbs_summary summary = {0};

    for (size_t i = 0; i < count; i++)
        gbs_summary_add(&summary, values[i]);
    if (summary.low == summary.high)
        return gbs_cut_numbers(values, count, (gbs_lattice){ticks});

    const double deviation = sqrt(summary.squares / (double)count);
    const double width = 2 * BELL_DEVIATIONS / BELL_BINS;
    json_t *list = json_array();
    int failed = 0;

    for (size_t bin = 0; bin < BELL_BINS; bin++) {
        const double low = width * (double)bin - BELL_DEVIATIONS;
        const double high = width * (double)(bin + 1) - BELL_DEVIATIONS;

        failed |= add_piece(
            list, (gbs_piece){summary.mean + deviation * low, summary.mean + deviation * high,
                              (double)count * (erf(high / M_SQRT2) - erf(low / M_SQRT2)) / 2, bin});
    }

    json_t *json = describe(gbs_json_unless(failed, list), (gbs_lattice){ticks, 0, 1});
    return gbs_json_unless(json_object_set_new(json, "is_bell", json_true()), json);
}

/* ---- Labels ---------------------------------------------------------------------------------- */

static size_t labels_from(const double *rows, size_t labels, double least)
{
    size_t count = 0;

    for (size_t label = 0; label < labels; label++)
        count += rows[label] >= least;
    return count;
}

json_t *gbs_pool_labels(const double *rows, const gbs_column *column)
{
    const size_t labels = column->levels;
    double least = labels > FEW_LABELS && !column->is_label ? MIN_ROWS : 0;
    json_t *list = json_array();
    int failed = 0;

    while (labels_from(rows, labels, least + 1) > GBS_MAX_OWN_LABELS)
        least++;

    /* Of those that have just enough rows, the first get what levels are left. */
    const size_t pool = gbs_min(GBS_MAX_OWN_LABELS, labels_from(rows, labels, least));
    size_t left = pool - labels_from(rows, labels, least + 1);

    for (size_t label = 0, level = 0; label < labels; label++) {
        const bool is_own = rows[label] > least || (rows[label] == least && left > 0);

        left -= is_own && rows[label] == least;
        failed |= add_piece(list, (gbs_piece){(double)label, (double)label,
                                              fmax(GBS_UNSEEN_ROWS, rows[label]),
                                              is_own ? level++ : pool});
    }
    return describe(gbs_json_unless(failed, list), (gbs_lattice){0});
}
