/* Power iteration finds a component, which is then taken out of the rows. */
#include "diagnose/page/components.h"

#include <math.h>
#include <string.h>

#include "base/dot.h"

enum {
    MAX_ROUNDS = 300 /* if these are too few, two components tie, and either will do */
};

#define TOLERANCE 1e-10 /* of a component's variance, from one round to the next */
#define MIN_SHARE 1e-12 /* below which a variance is rounding */

typedef struct residue {
    size_t rows, width;
    double *cells;
    double *direction;
} residue;

static double *row_of(const residue *left, size_t row)
{
    return left->cells + row * left->width;
}

static void centre(const residue *left, const gbs_table *table)
{
    double *means = left->direction;

    for (size_t row = 0; row < left->rows; row++) {
        gbs_table_get_row(table, row, row_of(left, row));
        for (size_t i = 0; i < left->width; i++)
            means[i] += row_of(left, row)[i];
    }
    for (size_t row = 0; row < left->rows; row++)
        for (size_t i = 0; i < left->width; i++)
            row_of(left, row)[i] -= means[i] / (double)left->rows;
}

/* scores = X u, for the unit direction u along X' scores. Returns their sum of squares. */
static double iterate(const residue *left, double *scores)
{
    memset(left->direction, 0, left->width * sizeof *left->direction);
    for (size_t row = 0; row < left->rows; row++)
        for (size_t i = 0; i < left->width; i++)
            left->direction[i] += scores[row] * row_of(left, row)[i];

    const double length = sqrt(gbs_dot(left->direction, left->direction, left->width));
    for (size_t i = 0; length > 0 && i < left->width; i++)
        left->direction[i] /= length;
    for (size_t row = 0; row < left->rows; row++)
        scores[row] = gbs_dot(row_of(left, row), left->direction, left->width);
    return gbs_dot(scores, scores, left->rows);
}

static double extract(const residue *left, double *scores)
{
    double squares = 0;

    /* Any start will do that has no pattern in common with the rows. */
    for (size_t row = 0; row < left->rows; row++)
        scores[row] = sin((double)((row + 1) * (row + 1)));
    for (size_t round = 0; round < MAX_ROUNDS; round++) {
        const double before = squares;

        squares = iterate(left, scores);
        if (squares - before <= TOLERANCE * squares)
            break;
    }
    for (size_t row = 0; row < left->rows; row++)
        for (size_t i = 0; i < left->width; i++)
            row_of(left, row)[i] -= scores[row] * left->direction[i];
    return squares;
}

gbs_status gbs_principal_plane(const gbs_table *table, gbs_arena *arena, gbs_plane *plane)
{
    const size_t cells = table->rows * table->columns;
    residue left = {table->rows, table->columns, gbs_arena_alloc(arena, cells, sizeof(double))};

    *plane = (gbs_plane){0};
    left.direction = gbs_arena_alloc(arena, left.width, sizeof *left.direction);
    for (size_t k = 0; k < 2; k++)
        plane->scores[k] = gbs_arena_alloc(arena, left.rows, sizeof(double));
    GBS_TRY(gbs_arena_status(arena));
    centre(&left, table);

    const double total = gbs_dot(left.cells, left.cells, cells);
    for (size_t k = 0; k < 2 && gbs_dot(left.cells, left.cells, cells) > MIN_SHARE * total; k++)
        plane->shares[k] = extract(&left, plane->scores[k]) / total;
    return GBS_OK;
}
