/* Counts over the columns of letters. */
#include "eval/letters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/dot.h"
#include "base/run/parallel.h"

enum {
    MAX_LEVELS = UINT8_MAX,
    RUN_ROWS = 2048 /* whose matches are counted together */
};

#define MAX_COMPARISONS 5e10 /* of two letters: a few seconds. Past that, probes are left out */

static size_t most_levels(const gbs_units *units)
{
    size_t most = 0;

    for (size_t unit = 0; unit < units->count; unit++)
        most = gbs_max(most, units->levels[unit]);
    return most;
}

bool gbs_has_letters(const gbs_schema *schema)
{
    const gbs_units *units = schema->groups;

    return schema->group_count == 1 && schema->coding == NULL &&
           (units->kind->levels == 2 || units->kind->form == GBS_INDICES) &&
           most_levels(units) <= MAX_LEVELS;
}

gbs_letters gbs_letters_alloc(gbs_arena *arena, const gbs_schema *schema, size_t rows)
{
    return (gbs_letters){schema->groups, rows, most_levels(schema->groups),
                         gbs_arena_alloc(arena, rows, schema->groups->count)};
}

void gbs_letters_set(const gbs_letters *letters, size_t row, size_t unit, double value)
{
    const bool is_index = letters->units->kind->form == GBS_INDICES;
    const double level = is_index ? value : value >= gbs_level_value(letters->units->kind, 1) - 0.5;

    letters->cells[unit * letters->rows + row] =
        (uint8_t)(isnan(value) ? (double)letters->levels : level);
}

void gbs_letters_fill(const gbs_letters *letters, size_t first, const gbs_batch *batch)
{
    for (size_t row = 0; row < batch->rows && first + row < letters->rows; row++)
        for (size_t unit = 0; unit < letters->units->count; unit++)
            gbs_letters_set(letters, first + row, unit,
                            gbs_units_get(letters->units, batch->groups->values, row, unit));
}

gbs_status gbs_letters_read(gbs_letters *letters, gbs_arena *arena, const gbs_source *source)
{
    float *cells = gbs_arena_alloc(arena, source->schema->groups->count, sizeof *cells);

    *letters = gbs_letters_alloc(arena, source->schema, source->table->rows);
    GBS_TRY(gbs_arena_status(arena));
    for (size_t row = 0; row < letters->rows; row++) {
        gbs_source_read(source, row, &cells);
        for (size_t unit = 0; unit < letters->units->count; unit++)
            gbs_letters_set(letters, row, unit, cells[unit]);
    }
    return GBS_OK;
}

static double weight_of(const gbs_letters *letters, size_t row)
{
    return letters->weights != NULL ? letters->weights[row] : 1;
}

void gbs_pair_frequencies(const gbs_letters *letters, size_t one, size_t other, size_t kept,
                          double *block)
{
    const size_t side = letters->levels + 1;
    const uint8_t *ends[] = {gbs_letters_of(letters, one), gbs_letters_of(letters, other)};
    double total = 0;

    memset(block, 0, side * side * sizeof *block);
    for (size_t row = 0; row < letters->rows; row++)
        block[ends[0][row] * side + ends[1][row]] += weight_of(letters, row);
    for (size_t a = 0; a < kept; a++)
        for (size_t b = 0; b < kept; b++)
            total += block[a * side + b];
    for (size_t at = 0; total > 0 && at < side * side; at++)
        block[at] /= total;
}

/* ---- Pair correlations ----------------------------------------------------------------------- */

typedef struct correlating {
    const gbs_letters *sets[2];
    double *blocks;        /* two for each worker */
    double (*products)[3]; /* for each first unit: the two sums of squares, and that of products */
} correlating;

static void connect(double *block, size_t levels)
{
    double margins[2][MAX_LEVELS];

    memset(margins[0], 0, levels * sizeof(double));
    memset(margins[1], 0, levels * sizeof(double));
    for (size_t a = 0; a < levels; a++) {
        for (size_t b = 0; b < levels; b++) {
            margins[0][a] += block[a * (levels + 1) + b];
            margins[1][b] += block[a * (levels + 1) + b];
        }
    }
    for (size_t a = 0; a <= levels; a++)
        for (size_t b = 0; b <= levels; b++)
            block[a * (levels + 1) + b] =
                a < levels && b < levels
                    ? block[a * (levels + 1) + b] - margins[0][a] * margins[1][b]
                    : 0;
}

static void correlate_unit(void *context, gbs_range units, size_t worker)
{
    const correlating *job = context;
    const size_t levels = job->sets[0]->levels;
    const size_t size = (levels + 1) * (levels + 1);
    double *blocks = job->blocks + 2 * worker * size;
    double *sums = job->products[units.first];

    for (size_t other = units.first + 1; other < job->sets[0]->units->count; other++) {
        for (size_t set = 0; set < 2; set++) {
            gbs_pair_frequencies(job->sets[set], units.first, other, levels, blocks + set * size);
            connect(blocks + set * size, levels);
            sums[set] += gbs_dot(blocks + set * size, blocks + set * size, size);
        }
        sums[2] += gbs_dot(blocks, blocks + size, size);
    }
}

/* Each pair's correlations add up to zero, so there are no means to take out. */
gbs_status gbs_pair_pearson(const gbs_letters *data, const gbs_letters *samples,
                            const gbs_context *ctx, double *pearson)
{
    const size_t count = data->units->count;
    const size_t size = (data->levels + 1) * (data->levels + 1);
    gbs_arena arena = {0};
    correlating job = {{data, samples},
                       gbs_arena_alloc(&arena, 2 * gbs_thread_count(ctx) * size, sizeof(double)),
                       gbs_arena_alloc(&arena, count, sizeof *job.products)};
    double sums[3] = {0};
    gbs_status status = gbs_arena_status(&arena);

    if (status == GBS_OK)
        status = gbs_run_chunks(
            ctx, (gbs_chunked_work){correlate_unit, &job, count, 1, "correlating", "columns"});
    for (size_t unit = 0; status == GBS_OK && unit < count; unit++)
        for (size_t i = 0; i < GBS_COUNT_OF(sums); i++)
            sums[i] += job.products[unit][i];
    *pearson = sums[2] / sqrt(sums[0] * sums[1]);
    gbs_arena_release(&arena);
    return status;
}

/* ---- Nearest rows ---------------------------------------------------------------------------- */

typedef struct probing {
    const gbs_letters *data, *probes;
    size_t spacing;
    double *identities;
} probing;

static void probe_row(void *context, gbs_range probes, size_t worker)
{
    const probing *job = context;
    const gbs_letters *data = job->data;
    const size_t probe = probes.first * job->spacing;
    uint32_t most = 0;

    (void)worker;
    for (size_t first = 0; first < data->rows; first += RUN_ROWS) {
        const size_t rows = gbs_min(RUN_ROWS, data->rows - first);
        uint32_t matches[RUN_ROWS] = {0};

        for (size_t unit = 0; unit < data->units->count; unit++) {
            const uint8_t letter = gbs_letters_of(job->probes, unit)[probe];
            const uint8_t *column = gbs_letters_of(data, unit) + first;

            for (size_t row = 0; row < rows; row++)
                matches[row] += column[row] == letter;
        }
        if (job->probes == data && probe - first < rows)
            matches[probe - first] = 0;
        for (size_t row = 0; row < rows; row++)
            most = matches[row] > most ? matches[row] : most;
    }
    job->identities[probes.first] = most / (double)data->units->count;
}

gbs_status gbs_nearest_identity(const gbs_letters *data, const gbs_letters *probes,
                                const gbs_context *ctx, double *identity)
{
    const double work = (double)data->rows * (double)probes->rows * (double)data->units->count;
    const size_t spacing = (size_t)ceil(work / MAX_COMPARISONS);
    const size_t count = gbs_div_ceil(probes->rows, spacing);
    probing job = {data, probes, spacing, gbs_allocate(count, sizeof(double))};
    double sum = 0;
    double total = 0;

    if (job.identities == NULL)
        return GBS_ERROR_MEMORY;

    const gbs_status status = gbs_run_chunks(
        ctx, (gbs_chunked_work){probe_row, &job, count, 1, "finding nearest rows", "rows"});

    for (size_t i = 0; i < count; i++) {
        sum += weight_of(probes, i * spacing) * job.identities[i];
        total += weight_of(probes, i * spacing);
    }
    *identity = sum / total;
    free(job.identities);
    return status;
}
