/* Draws rows from a model: the clamps that go in, and the table that comes out. */
#include <math.h>

#include "base/report.h"
#include "data/cell.h"
#include "model/model.h"
#include "sample/sampler.h"

typedef struct sampling {
    const gbs_model *model;
    const gbs_options *options;
    size_t count;
    gbs_batch clamps; /* one row */
    double *given;    /* the number that each clamped column was given */
    gbs_samplers samplers;
    gbs_table *table;
    gbs_pool pool;
} sampling;

static gbs_status clamp(sampling *job, const char *setting)
{
    const gbs_schema *schema = &job->model->schema;
    const char *text = NULL;
    char place[GBS_PLACE_SIZE];
    size_t index = 0;

    GBS_TRY(gbs_schema_find_setting(schema, setting, "--clamp", &index, &text));
    gbs_format(place, sizeof place, "--clamp %s", setting);

    const gbs_column *column = &schema->columns[index];
    if (column->kind == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s: training set that column aside (%s); clamp one that the model has",
                        place, column->note);

    const double value = gbs_encode_text(column, text);
    if (isinf(value)) {
        gbs_explain_refusal(schema, index, place, text, GBS_FROM_FLAG);
        return GBS_ERROR_USAGE;
    }
    if (column->kind->form == GBS_BITS && value != floor(value))
        return GBS_FAIL(GBS_ERROR_USAGE, "%s: a binary unit cannot stay grey; give 0 or %g", place,
                        column->scale);

    const gbs_state *state = &job->clamps.groups[column->group];
    if (gbs_bit(gbs_bits_of(state->clamped, 0), column->unit))
        return GBS_FAIL(GBS_ERROR_USAGE, "%s: that column is clamped twice; give it one value",
                        place);
    gbs_units_set(&schema->groups[column->group], state->values, 0, column->unit, value);
    gbs_set_bit(gbs_bits_of(state->clamped, 0), column->unit, true);
    job->clamps.clamps = true;
    gbs_parse_number(text, &job->given[index]);
    return GBS_OK;
}

static gbs_status write_block(const sampling *job)
{
    const gbs_schema *schema = &job->model->schema;
    const gbs_batch *chains = &job->samplers.chosen->chains;
    const size_t first = job->samplers.chosen->first_row;

    for (size_t row = 0; row < gbs_min(chains->rows, job->count - first); row++) {
        for (size_t i = 0, at = 0; i < schema->count; i++) {
            gbs_column column = schema->columns[i];

            if (column.kind == NULL)
                continue;

            const gbs_state *state = &chains->groups[column.group];
            const double value =
                gbs_units_get(&schema->groups[column.group], state->values, row, column.unit);

            /* A clamped value comes back as it was given. */
            if (gbs_bit(gbs_bits_of(state->clamped, row), column.unit) && column.codes == NULL)
                column = (gbs_column){.kind = column.kind,
                                      .shift = job->given[i],
                                      .decimals = GBS_MOST_DECIMALS + 1,
                                      .constant = true};
            GBS_TRY(gbs_decode_cell(&column, value, 0, job->table, first + row, at++));
        }
    }
    return GBS_OK;
}

static gbs_status draw_rows(void *context)
{
    sampling *job = context;

    job->clamps = gbs_batch_take(&job->pool, &job->model->graph, 1, false);
    job->given = gbs_pool_take(&job->pool, job->model->schema.count, sizeof *job->given);
    GBS_TRY(gbs_pool_status(&job->pool));
    for (size_t i = 0; i < job->options->clamp.count; i++)
        GBS_TRY(clamp(job, job->options->clamp.items[i]));
    GBS_TRY(gbs_schema_table(&job->model->schema, job->count, &job->table));

    GBS_TRY(gbs_samplers_try(&job->samplers, &job->pool, &job->clamps, &job->model->states,
                             job->count, job->options));

    gbs_sampler *sampler = job->samplers.chosen;
    GBS_TRY(write_block(job));
    while (sampler->first_row + sampler->chains.rows < job->count) {
        GBS_TRY(gbs_sampler_next(sampler, job->options));
        GBS_TRY(write_block(job));
    }
    return GBS_OK;
}

gbs_status gbs_sample(const gbs_model *model, size_t count, const gbs_options *options,
                      gbs_table **samples, gbs_report **report)
{
    sampling job = {model, gbs_options_or_defaults(options), count};

    gbs_report_clear(report);
    *samples = NULL;
    if (count == 0 || count > UINT32_MAX)
        return GBS_FAIL(GBS_ERROR_USAGE, "-n: %zu rows cannot be drawn; ask for 1 to %u", count,
                        UINT32_MAX);

    gbs_status status = gbs_with_team(job.options, draw_rows, &job);
    if (status == GBS_OK)
        status = gbs_report_create(gbs_sampler_conclude(job.samplers.chosen, job.options), report);
    gbs_pool_release(&job.pool);
    *samples = job.table;
    return gbs_table_unless(status, samples);
}
