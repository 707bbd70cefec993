/* Reads and checks the user's row weights. */
#include "data/source/weights.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "formats/table_files.h"

size_t gbs_weights_column(const gbs_table *table, const gbs_data_config *config)
{
    const char *name = config->weights.name;
    double number = 0;

    if (name == NULL)
        return GBS_NOWHERE;
    for (size_t i = 0; table->names != NULL && i < table->columns; i++)
        if (strcmp(table->names[i], name) == 0)
            return i;
    for (size_t i = 0; table->names != NULL && i < table->columns; i++)
        if (gbs_same_letters(table->names[i], name))
            return i;
    if (gbs_parse_number(name, &number) && number >= 1 && number <= (double)table->columns &&
        number == floor(number))
        return (size_t)number - 1;
    return GBS_NOWHERE;
}

static gbs_status copy_weights(const gbs_table *table, size_t column, const bool *skipped,
                               double *weights)
{
    char place[GBS_PLACE_SIZE];
    double total = 0;

    for (size_t row = 0; row < table->rows; row++) {
        const char *label = gbs_table_label(table, row, column);

        if (skipped != NULL && skipped[row])
            continue;
        weights[row] = gbs_table_number(table, row, column);
        if ((label != NULL && !gbs_parse_number(label, &weights[row])) || !isfinite(weights[row]) ||
            weights[row] < 0)
            return GBS_FAIL(GBS_ERROR_DATA,
                            "%s: this weight is missing, negative or not a finite number; give "
                            "every row a number from 0 up",
                            gbs_table_place(table, row, column, place));
        total += weights[row];
    }
    if (total > 0 && isfinite(total))
        return GBS_OK;
    return GBS_FAIL(GBS_ERROR_DATA, "%s: the weights add up to %g; give a finite total above zero",
                    gbs_table_place(table, GBS_NOWHERE, column, place), total);
}

static gbs_status read_weights(const gbs_table *data, const gbs_data_config *config,
                               double *weights)
{
    const char *name = config->weights.name;
    const gbs_table *table = NULL;
    gbs_table *owned = NULL;

    if (name != NULL && strcmp(name, "-") != 0 && access(name, F_OK) != 0)
        return GBS_FAIL(
            GBS_ERROR_USAGE,
            "--weights: \"%s\" is neither a column of %s nor a file; check its spelling", name,
            data->origin);

    const gbs_context quiet = {.threads = GBS_AUTO};
    const gbs_read_config plain = gbs_side_file_config(&config->read);

    if (name != NULL)
        GBS_TRY(gbs_read_table(name, &quiet, &plain, &owned));
    table = name != NULL ? owned : config->weights.table;

    const gbs_status status =
        table->rows == data->rows && table->columns == 1
            ? copy_weights(table, 0, NULL, weights)
            : GBS_FAIL(GBS_ERROR_DATA,
                       "%s: it has %zu x %zu cells, and %s has %zu rows; give one weight a row",
                       table->origin, table->rows, table->columns, data->origin, data->rows);
    gbs_table_destroy(owned);
    return status;
}

gbs_status gbs_row_weights(gbs_arena *arena, const gbs_table *table, const bool *skipped,
                           const gbs_context *ctx, const gbs_data_config *config, double **weights)
{
    const bool given = gbs_is_given(config->weights);
    const size_t column = gbs_weights_column(table, config);

    *weights = NULL;
    if (!given && (table->alphabet == NULL || config->identity == 0))
        return GBS_OK;

    *weights = gbs_arena_alloc(arena, table->rows, sizeof **weights);
    GBS_TRY(gbs_arena_status(arena));
    if (column != GBS_NOWHERE)
        return copy_weights(table, column, skipped, *weights);
    return given ? read_weights(table, config, *weights)
                 : gbs_sequence_weights(table, ctx, config, *weights);
}
