/* Summaries of columns, in time that follows the stored cells. */
#include "data/schema/summary.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "formats/table/mapping.h"

#define DOUBLE_PRECISION (4 * DBL_EPSILON)

enum {
    BYTE_RUN = 65535 /* rows whose squares add up within 32 bits */
};

static bool has_decimals(double x, int decimals, double precision)
{
    static const double powers[GBS_MAX_DECIMALS + 1] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    const double shifted = fabs(x) * powers[decimals];

    return shifted >= 0x1p52 ||
           fabs(shifted - (double)(int64_t)(shifted + 0.5)) <= (decimals > 0) * precision * shifted;
}

/* Takes in `times` cells of value x (Welford 1962). */
static inline void add_to_moments(gbs_summary *summary, double x, size_t times)
{
    const double away = x - summary->mean;

    summary->low = x < summary->low ? x : summary->low;
    summary->high = x > summary->high ? x : summary->high;
    summary->present += times;
    summary->mean += away * (double)times / (double)(int64_t)summary->present;
    summary->squares += away * (x - summary->mean) * (double)times;
}

static void note_form(gbs_summary *summary, double x, double precision)
{
    if (summary->present == 0) {
        summary->low = x;
        summary->high = x;
    }
    summary->between |= x != summary->low && x != summary->high && summary->low != summary->high;
    while (summary->decimals <= GBS_MAX_DECIMALS && !has_decimals(x, summary->decimals, precision))
        summary->decimals++;
}

static inline void include(gbs_summary *summary, double x, size_t times, double precision)
{
    if (isnan(x) || times == 0)
        return;
    if (!summary->between || summary->decimals <= GBS_MAX_DECIMALS)
        note_form(summary, x, precision);
    add_to_moments(summary, x, times);
}

void gbs_summary_add(gbs_summary *summary, double value)
{
    include(summary, value, 1, DOUBLE_PRECISION);
}

static void include_bytes(const uint8_t *restrict cells, size_t columns, uint8_t *restrict low,
                          uint8_t *restrict high, uint32_t *restrict sum, uint32_t *restrict square)
{
    for (size_t column = 0; column < columns; column++) {
        const uint8_t x = cells[column];

        low[column] = x < low[column] ? x : low[column];
        high[column] = x > high[column] ? x : high[column];
        sum[column] += x;
        square[column] += (uint16_t)(x * x);
    }
}

/* Large tables are mostly bytes, whose sums are exact and which the compiler takes 16 at a time. */
static void summarise_bytes(gbs_arena *arena, const gbs_table *table, gbs_summary *summaries)
{
    const size_t columns = table->columns;
    uint8_t *low = gbs_arena_alloc(arena, columns, 1);
    uint8_t *high = gbs_arena_alloc(arena, columns, 1);
    uint8_t *scratch = gbs_arena_alloc(arena, columns, 1);
    uint32_t *run = gbs_arena_alloc(arena, 2 * columns, sizeof *run);
    double *totals = gbs_arena_alloc(arena, 2 * columns, sizeof *totals);

    if (arena->failed)
        return;
    memset(low, UINT8_MAX, columns);
    for (size_t first = 0; first < table->rows; first += BYTE_RUN) {
        memset(run, 0, 2 * columns * sizeof *run);
        for (size_t row = first; row < gbs_min(first + BYTE_RUN, table->rows); row++)
            include_bytes(gbs_narrow_cells(table, row * columns, columns, scratch), columns, low,
                          high, run, run + columns);
        for (size_t i = 0; i < 2 * columns; i++)
            totals[i] += run[i];
    }

    for (size_t column = 0; column < columns; column++) {
        const double rows = (double)table->rows;
        const double sum = totals[column];
        const double square = totals[columns + column];
        const double least = low[column];
        const double most = high[column];

        /* The sum of (x - low)(high - x) is zero only if every x is at an end. */
        summaries[column] = (gbs_summary){table->rows,
                                          least,
                                          most,
                                          sum / rows,
                                          fmax(0, square - sum * sum / rows),
                                          (least + most) * sum - square > rows * least * most};
    }
}

static void summarise_sparse(gbs_arena *arena, const gbs_table *table, double precision,
                             gbs_summary *summaries)
{
    size_t *entries = gbs_arena_alloc(arena, table->columns, sizeof *entries);

    if (arena->failed)
        return;
    for (size_t at = 0; at < table->row_start[table->rows]; at++) {
        include(&summaries[table->entry_column[at]], gbs_table_stored(table, at), 1, precision);
        entries[table->entry_column[at]]++;
    }
    for (size_t column = 0; column < table->columns; column++)
        include(&summaries[column], 0, table->rows - entries[column], precision);
}

gbs_summary *gbs_summarise(gbs_arena *arena, const gbs_table *table)
{
    gbs_summary *summaries = gbs_arena_alloc(arena, table->columns, sizeof *summaries);
    const double precision = table->single ? FLT_EPSILON : DOUBLE_PRECISION;

    if (arena->failed)
        return NULL;
    if (table->row_start != NULL) {
        summarise_sparse(arena, table, precision, summaries);
    } else if (gbs_narrow_type(table) == GBS_CELLS_BYTE) {
        summarise_bytes(arena, table, summaries);
    } else {
        for (size_t row = 0; row < table->rows; row++)
            for (size_t column = 0; column < table->columns; column++)
                include(&summaries[column], gbs_table_stored(table, row * table->columns + column),
                        1, precision);
    }
    return arena->failed ? NULL : summaries;
}
