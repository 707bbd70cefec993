/* How well boosted trees tell the data's rows from as many samples, as a cross-validated AUC.
 *
 * Each tree is a Newton step on the logistic loss, with splits between bins. No tree is stored: the
 * rows that a fold leaves out go down it with the others, and have no weight. */
#include <stdlib.h>
#include <string.h>

#include "base/ranking.h"
#include "base/run/parallel.h"
#include "diagnose/checks/tabular.h"

/* These come near scikit-learn's HistGradientBoostingClassifier, with smaller and fewer trees. */
enum {
    FOLDS = 5,
    TREES = 60,
    DEPTH = 5,
    BIN_ROWS = 16 /* which makes 256 bins of 4,096 different numbers */
};

#define RATE 0.2F
#define RIDGE 1.0F       /* on a leaf's value */
#define MIN_HESSIAN 2.0F /* of a leaf: eight rows at first, and more once they are told apart */

/* Of the loss, for one row or summed over some. */
typedef struct slopes {
    float gradient, hessian;
} slopes;

typedef struct binned_column {
    size_t first, count; /* its bins, which are numbered through all columns */
    bool of_labels;
} binned_column;

/* Even rows are of the data, and odd ones samples. */
typedef struct binned_rows {
    size_t rows, width, bin_count;
    uint32_t *bins; /* rows x width */
    uint8_t *folds; /* the one that leaves each row out */
    binned_column columns[GBS_TABLE_COLUMNS];
} binned_rows;

typedef struct fold {
    const binned_rows *of;
    float *scores;       /* each row's log-odds of being a sample */
    slopes *slopes;      /* each row's */
    uint32_t *rows;      /* those of a node stand together */
    slopes *sums;        /* each bin's, in one node */
    gbs_ranked *ordered; /* the bins of one column */
    bool *goes_left;     /* each bin */
} fold;

typedef struct split {
    float gain;
    size_t column, left_bins;
} split;

/* A row that was chosen twice, by its weight, must not help to score itself. Each sample goes with
 * a row, so that a fold has as many of both. */
static uint8_t fold_of(const gbs_diagnosis *job, size_t row)
{
    const gbs_rng_key key = {0, GBS_FOR_SHUFFLING};

    return (uint8_t)(FOLDS * gbs_row_uniform(key, job->chosen[row / 2], 0));
}

/* Where the run of equals that starts at `first` ends. */
static size_t end_of_ties(const gbs_ranked *sorted, size_t count, size_t first)
{
    size_t end = first + 1;

    while (end < count && sorted[end].score == sorted[first].score)
        end++;
    return end;
}

/* A common value has a bin of its own. A rare number joins its neighbours, and rare labels share
 * the first bin. The bins do not depend on which rows are samples, so all folds may use them. */
static void add_column(binned_rows *to, const gbs_diagnosis *job, size_t index, gbs_ranked *sorted)
{
    const gbs_column *column = &job->model->schema.columns[index];
    const bool of_labels = gbs_holds_labels(column);
    const size_t first = to->bin_count;
    size_t last = first;
    size_t filled = 0;

    for (size_t row = 0; row < to->rows; row++) {
        const float cell =
            gbs_sample_matrix_row(row % 2 == 0 ? &job->whole : &job->samples, row / 2)[index];
        const double value = of_labels ? cell : gbs_written_value(column, cell);

        sorted[row] = (gbs_ranked){row, isnan(value) ? INFINITY : value};
    }
    qsort(sorted, to->rows, sizeof *sorted, gbs_by_falling_score);

    for (size_t at = 0; at < to->rows;) {
        const size_t end = end_of_ties(sorted, to->rows, at);
        const bool is_common = end - at >= BIN_ROWS;

        if (is_common || (!of_labels && filled >= BIN_ROWS)) {
            last++;
            filled = 0;
        }
        filled += end - at;
        for (; at < end; at++)
            to->bins[sorted[at].number * job->model->schema.unit_count + to->width] =
                (uint32_t)(of_labels && !is_common ? first : last);
    }
    to->bin_count = last + 1;
    to->columns[to->width++] = (binned_column){first, to->bin_count - first, of_labels};
}

static slopes add(slopes one, slopes other)
{
    return (slopes){one.gradient + other.gradient, one.hessian + other.hessian};
}

/* The value of a leaf that minimises the loss to second order. */
static float newton_step(slopes sum)
{
    return -sum.gradient / (sum.hessian + RIDGE);
}

/* Twice the fall in the loss that it brings. */
static float gain_of(slopes sum)
{
    return -sum.gradient * newton_step(sum);
}

/* Labels go by the values that they would have as leaves, so that one cut parts any that differ. */
static void order_bins(const fold *run, binned_column column)
{
    for (size_t i = 0; i < column.count; i++)
        run->ordered[i].number = column.first + i;
    if (!column.of_labels)
        return;
    for (size_t i = 0; i < column.count; i++)
        run->ordered[i].score = newton_step(run->sums[column.first + i]);
    qsort(run->ordered, column.count, sizeof *run->ordered, gbs_by_falling_score);
}

/* It has no bins on the left if no split gains. */
static split best_split(const fold *run, const uint32_t *rows, size_t count, slopes total)
{
    const binned_rows *of = run->of;
    split best = {gain_of(total)};

    memset(run->sums, 0, of->bin_count * sizeof *run->sums);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *bins = of->bins + rows[i] * of->width;
        const slopes own = run->slopes[rows[i]];

        if (own.hessian > 0)
            for (size_t column = 0; column < of->width; column++)
                run->sums[bins[column]] = add(run->sums[bins[column]], own);
    }

    for (size_t column = 0; column < of->width; column++) {
        slopes left = {0};

        order_bins(run, of->columns[column]);
        for (size_t i = 0; i < of->columns[column].count; i++) {
            left = add(left, run->sums[run->ordered[i].number]);

            const slopes right = {total.gradient - left.gradient, total.hessian - left.hessian};
            if (right.hessian < MIN_HESSIAN)
                break;

            const float gain = gain_of(left) + gain_of(right);
            if (gain > best.gain && left.hessian >= MIN_HESSIAN)
                best = (split){gain, column, i + 1};
        }
    }
    return best;
}

/* Moves the rows that go left to the front, and returns their number. */
static size_t partition(const fold *run, uint32_t *rows, size_t count, split by)
{
    const binned_rows *of = run->of;
    size_t left = 0;

    order_bins(run, of->columns[by.column]);
    for (size_t i = 0; i < of->columns[by.column].count; i++)
        run->goes_left[run->ordered[i].number] = i < by.left_bins;

    for (size_t i = 0; i < count; i++) {
        const uint32_t row = rows[i];

        rows[i] = rows[left];
        rows[left] = row;
        left += run->goes_left[of->bins[row * of->width + by.column]];
    }
    return left;
}

static void grow(const fold *run, uint32_t *rows, size_t count, size_t depth)
{
    slopes total = {0};
    split best = {0};

    for (size_t i = 0; i < count; i++)
        total = add(total, run->slopes[rows[i]]);
    if (depth < DEPTH && total.hessian >= 2 * MIN_HESSIAN)
        best = best_split(run, rows, count, total);

    if (best.left_bins > 0) {
        const size_t left = partition(run, rows, count, best);

        grow(run, rows, left, depth + 1);
        grow(run, rows + left, count - left, depth + 1);
        return;
    }
    for (size_t i = 0; i < count; i++)
        run->scores[rows[i]] += RATE * newton_step(total);
}

static void boost(void *context, gbs_range folds, size_t worker)
{
    const fold *run = (const fold *)context + folds.first;

    (void)worker;
    for (size_t tree = 0; tree < TREES; tree++) {
        for (size_t row = 0; row < run->of->rows; row++) {
            const float chance = (float)(1 / (1 + exp(-(double)run->scores[row])));

            run->rows[row] = (uint32_t)row;
            if (run->of->folds[row] != folds.first)
                run->slopes[row] = (slopes){chance - (float)(row % 2), chance * (1 - chance)};
        }
        grow(run, run->rows, run->of->rows, 0);
    }
}

/* The chance that a sample outscores a row, with ties as halves. Each has the score of the fold
 * that left it out. */
static double auc_of(const fold folds[FOLDS], size_t rows, gbs_ranked *sorted)
{
    double samples_above = 0;
    double wins = 0;

    for (size_t row = 0; row < rows; row++)
        sorted[row] = (gbs_ranked){row, folds[folds->of->folds[row]].scores[row]};
    qsort(sorted, rows, sizeof *sorted, gbs_by_falling_score);

    for (size_t at = 0; at < rows;) {
        double tied[GBS_SIDES] = {0};

        for (const size_t end = end_of_ties(sorted, rows, at); at < end; at++)
            tied[sorted[at].number % 2]++;
        wins += tied[GBS_OF_DATA] * (samples_above + tied[GBS_OF_SAMPLES] / 2);
        samples_above += tied[GBS_OF_SAMPLES];
    }
    return wins / (samples_above * samples_above);
}

static fold fold_alloc(gbs_arena *arena, const binned_rows *of)
{
    return (fold){of,
                  gbs_arena_alloc(arena, of->rows, sizeof(float)),
                  gbs_arena_alloc(arena, of->rows, sizeof(slopes)),
                  gbs_arena_alloc(arena, of->rows, sizeof(uint32_t)),
                  gbs_arena_alloc(arena, of->bin_count, sizeof(slopes)),
                  gbs_arena_alloc(arena, of->bin_count, sizeof(gbs_ranked)),
                  gbs_arena_alloc(arena, of->bin_count, sizeof(bool))};
}

gbs_status gbs_boost_trees(gbs_diagnosis *job)
{
    const gbs_schema *schema = &job->model->schema;
    const size_t each = gbs_min(job->whole.rows, job->samples.rows);
    binned_rows binned = {2 * each};
    gbs_ranked *sorted = gbs_arena_alloc(&job->arena, binned.rows, sizeof *sorted);
    fold folds[FOLDS];

    binned.bins = gbs_arena_alloc(&job->arena, binned.rows, schema->unit_count * sizeof(uint32_t));
    binned.folds = gbs_arena_alloc(&job->arena, binned.rows, sizeof *binned.folds);
    GBS_TRY(gbs_arena_status(&job->arena));
    for (size_t row = 0; row < binned.rows; row++)
        binned.folds[row] = fold_of(job, row);
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].kind != NULL)
            add_column(&binned, job, i, sorted);

    for (size_t i = 0; i < FOLDS; i++)
        folds[i] = fold_alloc(&job->arena, &binned);
    GBS_TRY(gbs_arena_status(&job->arena));
    GBS_TRY(gbs_run_chunks(job->ctx,
                           (gbs_chunked_work){boost, folds, FOLDS, 1, "growing trees", "folds"}));

    /* Guessing has a variance of 1 / (6 each). Cross-validation may double it, since each of two
     * rows helps to score the other. */
    job->auc = auc_of(folds, binned.rows, sorted);
    job->auc_noise = sqrt(1 / (3 * (double)each));
    return GBS_OK;
}
