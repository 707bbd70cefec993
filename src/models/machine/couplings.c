/* The pairs of columns that interact, as a ranked list and as a picture. */
#include <stdlib.h>
#include <string.h>

#include "eval/fisher.h"
#include "eval/interactions.h"
#include "formats/image/montage.h"
#include "models/machine/machine.h"

enum {
    /* The ink is full from the strongest pairs on, of which there is one for this many columns.
     * A scale set by the very strongest leaves most true contacts too faint to see. */
    COLUMNS_A_FULL_PAIR = 4
};

static const double positive_ink[GBS_RGB] = {8, 48, 107};  /* blue */
static const double negative_ink[GBS_RGB] = {165, 15, 21}; /* red */

typedef struct pair {
    size_t ends[2]; /* columns from 0, the lower first */
    double score, coupling, error;
} pair;

typedef struct ranking {
    const gbs_schema *schema;
    pair *pairs; /* the strongest first */
    size_t count;
    bool has_signs, has_errors;
} ranking;

/* Ties keep the order of the columns. */
static int compare_pairs(const void *left, const void *right)
{
    const pair *one = left;
    const pair *other = right;
    const size_t end = one->ends[0] == other->ends[0];

    if (one->score != other->score)
        return gbs_compare_doubles(&other->score, &one->score);
    return (one->ends[end] > other->ends[end]) - (one->ends[end] < other->ends[end]);
}

static gbs_status rank(gbs_job *job, ranking *ranked)
{
    const gbs_model *model = job->model;
    gbs_arena *arena = &job->arena;
    const size_t columns = model->schema.count;
    gbs_interactions found = {0};
    size_t scored = 0;

    if (model->type->reads_text)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "a word model has words, and no columns to couple; gibbsite "
                        "neighbors lists the words that are nearest to one");
    if (!gbs_has_pair_scores(model) && model->type->interactions == NULL)
        return GBS_FAIL(
            GBS_ERROR_USAGE,
            "this %s model has no couplings between columns, as only a machine with at most "
            "one hidden layer does; train with --model bm or rbm",
            model->type->name);

    GBS_TRY(model->type->interactions != NULL
                ? model->type->interactions(arena, model, job->ctx, &found)
                : gbs_find_interactions(arena, &model->graph, &model->schema, job->ctx, &found));
    for (size_t at = 0; at < columns * columns; at++)
        scored += !isnan(found.scores[at]);
    if (scored == 0)
        return GBS_FAIL(GBS_ERROR_DATA,
                        "this model joins no two columns, so it has no couplings; train on more");

    *ranked = (ranking){&model->schema, gbs_arena_alloc(arena, scored / 2, sizeof(pair))};
    GBS_TRY(gbs_arena_status(arena));
    for (size_t i = 0; i < columns; i++) {
        for (size_t j = i + 1; j < columns; j++) {
            const pair one = {{i, j},
                              (float)found.scores[i * columns + j],
                              (float)found.couplings[i * columns + j]};

            if (!isnan(one.score))
                ranked->pairs[ranked->count++] = one;
            ranked->has_signs |= !isnan(one.coupling);
        }
    }
    qsort(ranked->pairs, ranked->count, sizeof(pair), compare_pairs);
    return GBS_OK;
}

static gbs_status add_errors(gbs_job *job, ranking *ranked)
{
    const gbs_model *model = job->model;
    const gbs_column *columns = model->schema.columns;
    const char *method = json_string_value(json_object_get(model->recipe, "method"));
    gbs_letters rows;
    const gbs_fit fit = {&model->graph, &rows,
                         json_number_value(json_object_get(model->recipe, "l2")),
                         method != NULL && strcmp(method, "pseudo-likelihood") == 0};
    double *errors = NULL;

    if (model->graph.hidden != 0 || model->graph.coupling_count != 1 ||
        model->graph.groups->units.kind->levels != 2)
        return GBS_FAIL(
            GBS_ERROR_USAGE,
            "only couplings among bits alone, or spins alone, get errors from the data, under "
            "--model bm --hidden 0 without --synchrony; "
            "leave the data file out, or train with --column NAME=ignore for any other column");
    GBS_TRY(gbs_job_open(job));
    GBS_TRY(gbs_letters_read(&rows, &job->arena, &job->source));
    GBS_TRY(gbs_find_coupling_errors(&job->arena, &fit, job->ctx, &errors));
    for (pair *one = ranked->pairs; one < ranked->pairs + ranked->count; one++)
        one->error = (float)errors[columns[one->ends[0]].unit * model->schema.unit_count +
                                   columns[one->ends[1]].unit];
    ranked->has_errors = true;
    return GBS_OK;
}

static gbs_status add_column(gbs_table *table, const char *name, size_t *at)
{
    *at = table->columns;
    return gbs_table_insert_column(table, *at, name);
}

/* The columns' names, or the focus's letters. */
static gbs_status write_names(const ranking *ranked, size_t end, gbs_table *table)
{
    const gbs_schema *schema = ranked->schema;
    const gbs_focus *focus = &schema->reading.focus;
    const char *const headings[][2] = {{"name_i", "name_j"}, {"letter_i", "letter_j"}};
    size_t at = 0;

    GBS_TRY(add_column(table, headings[focus->count > 0][end], &at));
    for (size_t row = 0; row < ranked->count; row++) {
        const size_t column = ranked->pairs[row].ends[end];

        GBS_TRY(gbs_table_set_label(
            table, row, at,
            focus->count > 0 ? (char[2]){focus->letters[focus->numbers[column] - focus->first]}
                             : schema->columns[column].name));
    }
    return GBS_OK;
}

static gbs_status write_list(const ranking *ranked, gbs_table **table)
{
    const gbs_schema *schema = ranked->schema;
    const char *const headings[] = {"i", "j", "score", "coupling", "coupling_error"};
    const size_t numbers = 3 + ranked->has_signs + ranked->has_errors;
    const bool has_names = schema->columns[0].name != NULL || schema->reading.focus.count > 0;

    GBS_TRY(gbs_table_create("the couplings", ranked->count, numbers, GBS_CELLS_FLOAT, table));
    (*table)->single = true;
    for (size_t at = 0; at < numbers; at++)
        GBS_TRY(gbs_table_set_name(*table, at, headings[at]));

    for (size_t row = 0; row < ranked->count; row++) {
        const pair *one = &ranked->pairs[row];
        const double cells[] = {(double)gbs_column_number(schema, one->ends[0]),
                                (double)gbs_column_number(schema, one->ends[1]), one->score,
                                one->coupling, one->error};

        for (size_t at = 0; at < numbers; at++)
            GBS_TRY(gbs_table_set_number(*table, row, at, cells[at]));
    }
    for (size_t end = 0; has_names && end < 2; end++)
        GBS_TRY(write_names(ranked, end, *table));
    return GBS_OK;
}

static gbs_status draw_map(const ranking *ranked, gbs_table **table)
{
    const size_t side = ranked->schema->count;
    const double full = ranked->pairs[gbs_min(side / COLUMNS_A_FULL_PAIR, ranked->count / 4)].score;

    GBS_TRY(gbs_table_create("the map", 1, side * side * GBS_RGB, GBS_CELLS_BYTE, table));
    (*table)->picture = (gbs_picture){side, side, GBS_RGB};
    (*table)->white = GBS_WHITE;

    uint8_t(*pixels)[GBS_RGB] = (*table)->cells;

    memset(pixels, GBS_WHITE, (*table)->columns);
    for (const pair *one = ranked->pairs; one < ranked->pairs + ranked->count; one++) {
        const double *ink = one->coupling < 0 ? negative_ink : positive_ink;
        const double share = one->score > 0 ? one->score / fmax(one->score, full) : 0;

        for (size_t end = 0; end < 2; end++)
            for (size_t channel = 0; channel < GBS_RGB; channel++)
                pixels[one->ends[end] * side + one->ends[1 - end]][channel] =
                    (uint8_t)lround(GBS_WHITE + share * (ink[channel] - GBS_WHITE));
    }
    return GBS_OK;
}

gbs_status gbs_list_couplings(gbs_job *job)
{
    ranking ranked = {0};

    GBS_TRY(rank(job, &ranked));
    if (job->data != NULL)
        GBS_TRY(add_errors(job, &ranked));
    return write_list(&ranked, &job->table);
}

gbs_status gbs_draw_couplings(gbs_job *job)
{
    ranking ranked = {0};

    GBS_TRY(rank(job, &ranked));
    return draw_map(&ranked, &job->table);
}
