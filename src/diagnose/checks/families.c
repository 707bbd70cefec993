/* What users of protein families and of spikes look at first. These take all the data's rows. */
#include "diagnose/checks/diagnosis.h"
#include "eval/states.h"

#define MAX_STATES 0x1p20 /* up to which P(K) is exact */
#define MIN_CHANCE 1e-9   /* of the last K that is listed */

static gbs_status add_family_checks(gbs_diagnosis *job, const gbs_letters *data,
                                    const gbs_letters *samples, json_t *fit)
{
    double pearson = 0;
    double identities[2] = {0};

    GBS_TRY(gbs_pair_pearson(data, samples, job->ctx, &pearson));
    GBS_TRY(gbs_nearest_identity(data, samples, job->ctx, &identities[0]));
    GBS_TRY(gbs_nearest_identity(data, data, job->ctx, &identities[1]));
    return gbs_add_keys(fit, json_pack("{s:o, s:o, s:o}", "pair_pearson", gbs_json_number(pearson),
                                       "nearest_identity", gbs_json_number(identities[0]),
                                       "data_nearest_identity", gbs_json_number(identities[1])));
}

/* Counts the complete rows by their number of units that are on, and returns how many there are. */
static double count_synchrony(const gbs_letters *letters, double *counts)
{
    double complete = 0;

    for (size_t row = 0; row < letters->rows; row++) {
        size_t on = 0;
        size_t unit = 0;

        while (unit < letters->units->count && gbs_letters_of(letters, unit)[row] < letters->levels)
            on += gbs_letters_of(letters, unit++)[row];
        counts[on] += unit == letters->units->count;
        complete += unit == letters->units->count;
    }
    return complete;
}

static void add_state(void *context, const gbs_batch *batch, size_t row, double log_weight,
                      double chance)
{
    const gbs_units *units = &batch->graph->groups->units;
    size_t on = 0;

    (void)log_weight;
    for (size_t unit = 0; unit < units->count; unit++)
        on += gbs_units_get(units, batch->groups->values, row, unit) > 0;
    ((double *)context)[on] += chance;
}

/* `*drawn` is infinite where the chances are exact. */
static gbs_status find_chances(gbs_diagnosis *job, const gbs_letters *samples, double *chances,
                               double *drawn)
{
    const gbs_enumeration plan = gbs_plan_enumeration(&job->graph, NULL, 0);
    gbs_states_walk walk = {&job->graph, .visit = add_state, chances};

    if (job->graph.hidden == 0 && plan.states <= MAX_STATES) {
        *drawn = INFINITY;
        GBS_TRY(gbs_exact_log_z(&job->graph, &plan, job->ctx, &walk.log_z));
        return gbs_walk_states(&job->arena, &walk, job->ctx, &(bool){false});
    }
    *drawn = count_synchrony(samples, chances);
    for (size_t k = 0; k <= samples->units->count; k++)
        chances[k] /= *drawn;
    return GBS_OK;
}

static gbs_status add_synchrony(gbs_diagnosis *job, const gbs_letters *data,
                                const gbs_letters *samples, json_t *fit)
{
    size_t size = data->units->count + 1;
    double *of_data = gbs_arena_alloc(&job->arena, size, sizeof(double));
    double *of_model = gbs_arena_alloc(&job->arena, size, sizeof(double));
    double drawn = 0;

    GBS_TRY(gbs_arena_status(&job->arena));
    GBS_TRY(find_chances(job, samples, of_model, &drawn));

    const double rows = count_synchrony(data, of_data);
    json_t *list = json_array();
    int failed = 0;

    while (size > 0 && of_data[size - 1] + of_model[size - 1] < MIN_CHANCE)
        size--;
    for (size_t k = 0; k < size && rows > 0 && drawn > 0; k++) {
        const double either = of_model[k] + (of_data[k] - rows * of_model[k]) / (rows + drawn);

        failed |= json_array_append_new(
            list, json_pack("{s:I, s:f, s:f, s:f}", "k", (json_int_t)k, "data", of_data[k] / rows,
                            "model", of_model[k], "noise",
                            sqrt(fmax(0, either * (1 - either)) * (1 / rows + 1 / drawn))));
    }
    return gbs_add_keys(fit, json_pack("{s:o}", "synchrony", gbs_json_unless(failed, list)));
}

gbs_status gbs_examine_letters(gbs_diagnosis *job, json_t *fit)
{
    const gbs_schema *schema = &job->model->schema;
    const bool is_family = schema->alphabet != NULL;
    gbs_letters data;

    if (!gbs_has_letters(schema) || job->source.has_greys ||
        (!is_family && schema->groups->kind->levels != 2))
        return GBS_OK;

    const gbs_letters samples = gbs_letters_alloc(&job->arena, schema, job->samples.rows);

    GBS_TRY(gbs_read_weighted_letters(&data, &job->arena, job->model, &job->source, job->ctx));
    for (size_t row = 0; row < samples.rows; row++)
        for (size_t unit = 0; unit < samples.units->count; unit++)
            gbs_letters_set(&samples, row, unit,
                            gbs_sample_matrix_row(&job->samples, row)[schema->columns_of[0][unit]]);
    return (is_family ? add_family_checks : add_synchrony)(job, &data, &samples, fit);
}
