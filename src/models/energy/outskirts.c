/* Looks far beyond where a survey's chains have settled: for other wells, and for a tail that does
 * not fall off. */
#include <string.h>

#include "models/energy/energy.h"

enum {
    SCOUTS = GBS_ASKED_ROWS,
    STEPS = 150, /* of a descent, and the next for each column */
    STEPS_A_COLUMN = 50
};

/* Distances are in the columns' scales. */
#define SCOUTED_DECADES 3.0
#define NEAR_TAIL 1e6
#define FAR_TAIL 1e12

/* Rechenberg's rule: a step's length stays as it is if one in five succeeds. */
#define LONGER 2.0
#define SHORTER 0.84

/* A density this many nats below the peak is about the least that a double holds. So an energy may
 * use a large number, or a floor such as 1e-300, in place of infinity. */
#define NEGLIGIBLE 650.0

static void step_from_centre(const gbs_schema *schema, double reach, gbs_stream *stream,
                             double *row)
{
    for (size_t i = 0; i < schema->count; i++)
        row[i] =
            schema->columns[i].shift + schema->columns[i].scale * reach * gbs_stream_normal(stream);
}

static const double *ask_far_out(gbs_oracle *oracle, double reach, gbs_rng_key rng)
{
    const gbs_schema *schema = &oracle->model->schema;
    gbs_stream stream = gbs_stream_at(&rng, 0, 0);

    for (size_t scout = 0; scout < SCOUTS; scout++)
        step_from_centre(schema, reach, &stream, oracle->rows + scout * schema->count);
    return gbs_ask_energies(oracle, SCOUTS);
}

/* The volume of a shell grows as its radius to the power of the columns. */
gbs_status gbs_check_tails(gbs_oracle *oracle, double lowest, gbs_rng_key rng)
{
    const double growth = (double)oracle->model->schema.count * log(FAR_TAIL / NEAR_TAIL);
    double near[SCOUTS];

    memcpy(near, ask_far_out(oracle, NEAR_TAIL, rng), sizeof near);

    const double *far = ask_far_out(oracle, FAR_TAIL, rng);

    GBS_TRY(gbs_check_black_box(&oracle->model->graph));
    for (size_t scout = 0; scout < SCOUTS; scout++)
        if (far[scout] < lowest + NEGLIGIBLE && far[scout] <= near[scout] + growth + 1e-3)
            return GBS_FAIL(GBS_ERROR_ENERGY,
                            "exp(-energy) cannot be normalised, so it has no log Z and no samples: "
                            "far out, the energy is still only %.3g; let it go on rising, or be "
                            "infinite there",
                            far[scout] + 0.0);
    return GBS_OK;
}

void gbs_send_scouts(gbs_oracle *oracle, gbs_rng_key rng, double *rows, double *energies)
{
    const gbs_schema *schema = &oracle->model->schema;
    const size_t width = schema->count;
    gbs_stream stream = gbs_stream_at(&rng, 1, 0);
    double lengths[SCOUTS];

    for (size_t scout = 0; scout < SCOUTS; scout++) {
        const double reach = pow(10, SCOUTED_DECADES * gbs_stream_uniform(&stream));

        step_from_centre(schema, reach, &stream, rows + scout * width);
        lengths[scout] = reach / (double)(4 + width);
        energies[scout] = INFINITY;
    }
    for (size_t step = 0; step < STEPS + STEPS_A_COLUMN * width && !oracle->has_failed; step++) {
        for (size_t at = 0; at < SCOUTS * width; at++)
            oracle->rows[at] = rows[at] + lengths[at / width] * schema->columns[at % width].scale *
                                              gbs_stream_normal(&stream);

        const double *tried = gbs_ask_energies(oracle, SCOUTS);

        for (size_t scout = 0; scout < SCOUTS; scout++) {
            if (tried[scout] < energies[scout]) {
                memcpy(rows + scout * width, oracle->rows + scout * width, width * sizeof *rows);
                energies[scout] = tried[scout];
                lengths[scout] *= LONGER;
            } else if (isfinite(energies[scout])) {
                lengths[scout] *= SHORTER;
            }
        }
    }
}
