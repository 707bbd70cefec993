/* A rule is kept only if chance would all but never give rows that obey it. */
#include "models/table/fit/ties.h"

#include <string.h>

#include "base/report.h"

enum {
    MAX_TESTED_ROWS = 5000,
    BLANK_GROUPS = 8 /* of a number's bins, in the test of blanks */
};

/* In nats: minus the log-probability of the rule's holding, if the two were independent. */
#define MIN_EVIDENCE 15.0

/* A map rules out what it has not seen. That may wrong this share of new rows, at this many nats of
 * evidence each. */
#define MAX_NOVEL_SHARE 0.03
#define NOVEL_COST 60.0

#define MAX_LACKING_SHARE 0.1 /* of the rows, that have a total and lack its part */

json_t *gbs_tie_json(const gbs_tie *tie)
{
    json_t *terms = json_array();
    int failed = 0;

    for (size_t k = 0; k < tie->count; k++)
        failed |= json_array_append_new(
            terms, json_pack("[I, f]", (json_int_t)tie->terms[k] + 1, tie->factors[k]));
    return json_pack("{s:o, s:f, s:b, s:b}", "terms", gbs_json_unless(failed, terms), "least",
                     tie->least, "is_fitted", tie->is_fitted, "in_logs", tie->in_logs);
}

static bool may_be_tied(const gbs_variable *variable)
{
    return !variable->is_bell && variable->piece_count > 1;
}

/* ---- Orders ---------------------------------------------------------------------------------- */

/* The evidence is the number of rows that would break the order, each beside its neighbour's lower
 * value. */
static bool is_ordered(const gbs_cell_matrix *matrix, size_t upper, size_t lower, bool *is_strict)
{
    double evidence = 0;

    *is_strict = true;
    for (size_t row = 0; row < matrix->rows; row++) {
        const gbs_cell *cells = gbs_cells_in(matrix, row);

        if (cells[upper].value < cells[lower].value)
            return false;
        *is_strict &= cells[upper].value != cells[lower].value;
        evidence +=
            !isnan(cells[lower].value) &&
            cells[upper].value < gbs_cells_in(matrix, (row + 1) % matrix->rows)[lower].value;
    }
    return evidence >= MIN_EVIDENCE / 2;
}

gbs_status gbs_find_orders(const gbs_coding *coding, const gbs_cell_matrix *matrix, json_t *ties)
{
    const size_t count = coding->column_count;
    int failed = 0;

    for (size_t pair = 0; pair < count * count; pair++) {
        const gbs_variable *upper = &coding->variables[pair / count];
        const gbs_variable *lower = &coding->variables[pair % count];
        bool is_strict = false;

        if (upper == lower || !upper->is_number || !lower->is_number || !may_be_tied(upper) ||
            !may_be_tied(lower) || !is_ordered(matrix, pair / count, pair % count, &is_strict))
            continue;

        const double ticks = fmax(upper->lattice.ticks, lower->lattice.ticks);
        failed |= json_array_append_new(
            ties, gbs_tie_json(&(gbs_tie){
                      false,
                      is_strict && upper->lattice.ticks * lower->lattice.ticks > 0 ? 1 / ticks : 0,
                      2,
                      {pair / count, pair % count},
                      {1, -1}}));
    }
    return failed ? gbs_json_failure() : GBS_OK;
}

/* ---- Maps ------------------------------------------------------------------------------------ */

/* The rows, sorted by their piece of one variable. */
typedef struct grouping {
    const gbs_coding *coding;
    const gbs_cell_matrix *matrix;
    size_t from;
    uint32_t *starts, *rows;
    uint32_t *counts,
        *found;       /* of one group: the rows at each piece of another, and those pieces */
    uint32_t *totals; /* those rows in all the groups */
} grouping;

static void group_rows(const grouping *by)
{
    const size_t pieces = by->coding->variables[by->from].piece_count;

    memset(by->starts, 0, (pieces + 2) * sizeof *by->starts);
    for (size_t row = 0; row < by->matrix->rows; row++)
        if (gbs_cells_in(by->matrix, row)[by->from].piece != GBS_UNKNOWN)
            by->starts[gbs_cells_in(by->matrix, row)[by->from].piece + 2]++;
    for (size_t piece = 2; piece <= pieces; piece++)
        by->starts[piece + 1] += by->starts[piece];
    for (size_t row = 0; row < by->matrix->rows; row++)
        if (gbs_cells_in(by->matrix, row)[by->from].piece != GBS_UNKNOWN)
            by->rows[by->starts[gbs_cells_in(by->matrix, row)[by->from].piece + 1]++] =
                (uint32_t)row;
}

/* Returns how many it found. The caller clears their counts. */
static size_t count_group(const grouping *by, size_t piece, size_t to)
{
    size_t distinct = 0;

    for (size_t at = by->starts[piece]; at < by->starts[piece + 1]; at++) {
        const int32_t other = gbs_cells_in(by->matrix, by->rows[at])[to].piece;

        if (other != GBS_UNKNOWN && by->counts[other]++ == 0)
            by->found[distinct++] = (uint32_t)other;
    }
    return distinct;
}

/* Only among the rows that have both: that all who give an amount are smokers is no map. */
static double count_targets(const grouping *by, size_t to)
{
    double rows = 0;

    memset(by->totals, 0, by->coding->variables[to].piece_count * sizeof *by->totals);
    for (size_t at = 0; at < by->starts[by->coding->variables[by->from].piece_count]; at++) {
        const int32_t piece = gbs_cells_in(by->matrix, by->rows[at])[to].piece;

        if (piece != GBS_UNKNOWN) {
            by->totals[piece]++;
            rows++;
        }
    }
    return rows;
}

/* The pairs that came once tell how often a new row will bring a new pair (Good 1953). */
static bool is_mapped(const grouping *by, size_t to)
{
    const gbs_variable *from = &by->coding->variables[by->from];
    double evidence = 0;
    double novel = 0;
    const double rows = count_targets(by, to);

    for (size_t piece = 0; piece < from->piece_count && novel <= MAX_NOVEL_SHARE * from->rows;
         piece++) {
        const size_t distinct = count_group(by, piece, to);
        double repeats = 0, share = 0, singles = 0;

        for (const uint32_t *other = by->found; other < by->found + distinct; other++) {
            repeats += by->counts[*other] - 1;
            singles += by->counts[*other] == 1;
            share += by->totals[*other] / rows;
            by->counts[*other] = 0;
        }
        evidence -= distinct > 0 ? repeats * log(share) : 0;
        novel += distinct > 1 ? singles : 0;
    }
    return novel <= MAX_NOVEL_SHARE * from->rows && evidence >= MIN_EVIDENCE + NOVEL_COST * novel;
}

static json_t *map_json(const grouping *by, size_t to)
{
    json_t *pieces = json_array();
    int failed = 0;

    for (size_t piece = 0; piece < by->coding->variables[by->from].piece_count; piece++) {
        const size_t distinct = count_group(by, piece, to);
        json_t *choices = json_array();

        qsort(by->found, distinct, sizeof *by->found, gbs_compare_uint32);
        for (const uint32_t *other = by->found; other < by->found + distinct; other++) {
            failed |= json_array_append_new(choices, json_integer(*other));
            by->counts[*other] = 0;
        }
        failed |= json_array_append_new(pieces, choices);
    }
    return json_pack("{s:I, s:I, s:o}", "from", (json_int_t)by->from + 1, "to", (json_int_t)to + 1,
                     "pieces", gbs_json_unless(failed, pieces));
}

gbs_status gbs_find_maps(gbs_arena *arena, const gbs_coding *coding, const gbs_cell_matrix *matrix,
                         json_t *maps)
{
    const gbs_variable *variables = coding->variables;
    grouping by = {coding,
                   matrix,
                   0,
                   gbs_arena_alloc(arena, coding->max_pieces + 2, sizeof(uint32_t)),
                   gbs_arena_alloc(arena, matrix->rows, sizeof(uint32_t)),
                   gbs_arena_alloc(arena, coding->max_pieces, sizeof(uint32_t)),
                   gbs_arena_alloc(arena, coding->max_pieces, sizeof(uint32_t)),
                   gbs_arena_alloc(arena, coding->max_pieces, sizeof(uint32_t))};
    int failed = 0;

    GBS_TRY(gbs_arena_status(arena));
    for (; by.from < coding->column_count; by.from++) {
        const size_t pieces = variables[by.from].piece_count;

        group_rows(&by);
        for (size_t to = 0; to < coding->column_count && may_be_tied(&variables[by.from]); to++)
            if ((variables[to].piece_count < pieces ||
                 (variables[to].piece_count == pieces && to > by.from)) &&
                may_be_tied(&variables[to]) && is_mapped(&by, to))
                failed |= json_array_append_new(maps, map_json(&by, to));
    }
    return failed ? gbs_json_failure() : GBS_OK;
}

/* ---- Blanks ---------------------------------------------------------------------------------- */

static double log_likelihood(double blanks, double rows)
{
    return blanks > 0 && blanks < rows
               ? blanks * log(blanks / rows) + (rows - blanks) * log(1 - blanks / rows)
               : 0;
}

/* What it gains to give each level of the other variable, and its blanks, a rate of their own;
 * less a nat for each rate, which is twice what chance gives. */
static double evidence_from(const gbs_coding *coding, const gbs_cell_matrix *matrix, size_t blank,
                            size_t other)
{
    const gbs_variable *variable = &coding->variables[other];
    const size_t merged =
        variable->is_number ? gbs_div_ceil(variable->level_count, BLANK_GROUPS) : 1;
    const size_t tested = gbs_min(matrix->rows, MAX_TESTED_ROWS);
    double rows[GBS_MAX_OUTCOMES] = {0}, blanks[GBS_MAX_OUTCOMES] = {0};
    double all_blanks = 0;
    double evidence = 0;

    for (size_t row = 0; row < tested; row++) {
        const gbs_cell *cells = gbs_cells_in(matrix, row);
        const size_t group =
            cells[other].level == GBS_UNKNOWN ? 0 : 1 + (size_t)cells[other].level / merged;

        rows[group]++;
        blanks[group] += cells[blank].level == GBS_UNKNOWN;
    }
    for (size_t group = 0; group < GBS_MAX_OUTCOMES; group++) {
        evidence += log_likelihood(blanks[group], rows[group]) - (rows[group] > 0);
        all_blanks += blanks[group];
    }
    return evidence - log_likelihood(all_blanks, (double)tested);
}

bool gbs_are_blanks_predictable(const gbs_coding *coding, const gbs_cell_matrix *matrix,
                                size_t variable)
{
    for (size_t other = 0; other < coding->column_count; other++)
        if (other != variable && evidence_from(coding, matrix, variable, other) >= MIN_EVIDENCE / 2)
            return true;
    return false;
}

bool gbs_may_be_part(const gbs_coding *coding, const gbs_cell_matrix *matrix, size_t part,
                     size_t total)
{
    double lacking = 0;

    for (size_t row = 0; coding->variables[part].learns_blanks && row < matrix->rows; row++)
        lacking += gbs_cells_in(matrix, row)[part].level == GBS_UNKNOWN &&
                   gbs_cells_in(matrix, row)[total].level != GBS_UNKNOWN;
    return coding->variables[part].learns_blanks <= coding->variables[total].learns_blanks &&
           lacking <= MAX_LACKING_SHARE * (double)matrix->rows;
}
