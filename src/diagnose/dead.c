/* Hidden units whose mean is the same for every row of the data, so that they tell nothing. */
#include "diagnose/diagnosis.h"

/* A mean that stays within this is still. It goes by the range, and not the deviation, so that a
 * unit which answers to a single rare row is alive. */
#define LEAST_RANGE 0.05

enum {
    ALWAYS_OFF,
    ALWAYS_ON,
    NEVER_VARYING,
    ALIVE
};

static const char *const fates[] = {"always_off", "always_on", "never_varying"};

/* The unit's slots are the columns of `means` from `first` on. */
static int fate_of(const gbs_units *units, size_t unit, const gbs_table *means, size_t first)
{
    const gbs_kind *kind = units->kind;
    double low = 0;
    double high = 0;

    for (size_t slot = units->first_slot[unit]; slot < units->first_slot[unit + 1]; slot++) {
        low = high = gbs_table_number(means, 0, first + slot);
        for (size_t row = 1; row < means->rows; row++) {
            low = fmin(low, gbs_table_number(means, row, first + slot));
            high = fmax(high, gbs_table_number(means, row, first + slot));
        }
        if (high - low > LEAST_RANGE)
            return ALIVE;
    }

    if (kind->form == GBS_INDICES || kind->support == GBS_LINE)
        return NEVER_VARYING;
    if (high < kind->lowest + LEAST_RANGE)
        return ALWAYS_OFF;
    if (kind->support == GBS_FINITE &&
        low > gbs_level_value(kind, units->levels[unit] - 1) - LEAST_RANGE)
        return ALWAYS_ON;
    return NEVER_VARYING;
}

/* Units are numbered from 1, through all the hidden groups. */
static json_t *list_dead(gbs_diagnosis *job, const gbs_table *means)
{
    const gbs_graph *graph = &job->model->graph;
    json_t *lists = json_pack("{s:[], s:[], s:[]}", fates[0], fates[1], fates[2]);
    json_int_t number = 1;
    int failed = 0;

    for (size_t group = 0, first = 0; gbs_next_in(graph->hidden, &group); group++) {
        const gbs_units *units = &graph->groups[group].units;

        for (size_t unit = 0; unit < units->count; unit++, number++) {
            const int fate = fate_of(units, unit, means, first);

            if (fate == ALIVE)
                continue;
            job->dead_units++;
            failed |=
                json_array_append_new(json_object_get(lists, fates[fate]), json_integer(number));
        }
        first += units->width;
    }
    return gbs_json_unless(failed, lists);
}

gbs_status gbs_find_dead_units(gbs_diagnosis *job, json_t *fit)
{
    size_t *chosen = gbs_pool_take(&job->pool, job->data.rows, sizeof *chosen);
    gbs_table *rows = NULL;
    gbs_table *means = NULL;

    GBS_TRY(gbs_pool_status(&job->pool));
    for (size_t row = 0; row < job->data.rows; row++)
        chosen[row] = job->chosen[row];
    GBS_TRY(gbs_table_select(job->source.table, chosen, job->data.rows, &rows));

    gbs_status status = gbs_transform(job->model, rows, &job->quiet, &means);
    if (status == GBS_OK)
        status = gbs_add_findings(fit, json_pack("{s:o}", "dead_units", list_dead(job, means)));
    gbs_table_destroy(means);
    gbs_table_destroy(rows);
    return status;
}
