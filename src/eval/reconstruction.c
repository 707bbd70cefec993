/* Up to the hidden means, and down again. */
#include "eval/reconstruction.h"

#include "eval/rows.h"
#include "sample/infer.h"

typedef struct reconstructing {
    gbs_inference *inferences; /* whose means also serve complete rows */
    double *errors;
} reconstructing;

static double error_of(const gbs_schema *schema, const gbs_batch *batch, size_t row)
{
    double error = 0;

    for (const gbs_column *column = schema->columns; column < schema->columns + schema->count;
         column++) {
        if (!gbs_batch_sees(batch, row, column))
            continue;

        const gbs_state *state = &batch->groups[column->group];
        const gbs_units *units = &batch->graph->groups[column->group].units;
        const gbs_input_row input = {gbs_reals_of(state->input, row), 1};
        const double value = gbs_units_get(units, state->values, row, column->unit);

        error += gbs_unit_energy(units, column->unit, input, value) +
                 gbs_unit_log_normaliser(units, column->unit, input) - gbs_log_jacobian(column);
    }
    return error;
}

static void reconstruct_chunk(void *context, const gbs_chunk *chunk)
{
    const reconstructing *job = context;
    gbs_inference *room = &job->inferences[chunk->worker];
    gbs_batch batch = *chunk->batch;

    gbs_infer_hidden_means(room, chunk);
    for (size_t group = 0; gbs_next_in(batch.graph->hidden, &group); group++)
        batch.groups[group].values =
            gbs_values_slice(room->codes[group], (gbs_range){0, batch.rows});
    gbs_batch_push(&batch, batch.graph->hidden);

    for (size_t row = 0; row < batch.rows; row++)
        job->errors[chunk->first + row] = error_of(chunk->source->schema, &batch, row);
}

gbs_status gbs_reconstruction_errors(const gbs_graph *graph, const gbs_source *source,
                                     const gbs_options *options, double *errors)
{
    gbs_pool pool = {0};
    reconstructing job = {0};
    gbs_scan scan = {graph, source, "reconstructing",    reconstruct_chunk,
                     &job,  NULL,   source->table->rows, .keeps_greys = true};

    job.errors = errors;
    job.inferences = gbs_inference_for_means(&pool, &scan, options);

    const gbs_status status = pool.failed ? GBS_ERROR_MEMORY : gbs_scan_run(&scan, options);
    gbs_pool_release(&pool);
    return status;
}
