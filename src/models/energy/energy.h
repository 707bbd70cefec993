/* A user's own energy, P(x) = exp(-E(x)) / Z (Bengio 2009, equation 11), as a graph of one group.
 *
 * The units' own parameters stay those of the base. The one coupling has the user's parameters for
 * weights, and its log weight is the *excess*: -E, less the base's log weight. So tempering and
 * annealing follow their usual path. A real column's unit is standardised by its schema. */
#ifndef GBS_MODELS_ENERGY_ENERGY_H
#define GBS_MODELS_ENERGY_ENERGY_H

#include "model/job.h"
#include "sample/transitions/trajectory.h"

enum {
    GBS_ASKED_ROWS = 128,    /* the most in one call of a user's function */
    GBS_FULL_CURVATURE = 128 /* parameters; more have only the diagonal of theirs */
};

/* The user's functions, for the length of one job or run. */
typedef struct gbs_oracle {
    const gbs_energy *energy;
    const gbs_model *model;
    double temperature; /* divides the energy */
    bool flies;         /* real rows move by their gradient */

    /* The excess of an impossible row. A finite one lets annealing pass in both directions. */
    double wall;

    double *parameters, *rows, *answers; /* scratch */
    gbs_dynamics dynamics;

    /* In training by the natural gradient: the updates so far, and scratch. Else NULL. */
    const uint64_t *updates;
    double *moments;

    bool has_failed;
    char failure[GBS_MESSAGE_SIZE];
} gbs_oracle;

#define GBS_HARD_WALL (-1e30)

/* The coupling's layout. */
typedef struct gbs_energy_layout {
    size_t count;
    gbs_oracle *oracle; /* NULL between calls */
} gbs_energy_layout;

static inline gbs_oracle *gbs_oracle_of(const gbs_coupling *coupling)
{
    return ((const gbs_energy_layout *)coupling->layout)->oracle;
}

extern const gbs_model_type gbs_energy_type;
extern const gbs_coupling_ops gbs_energy_coupling;
extern const gbs_black_box gbs_energy_box;

/* ---- The model ------------------------------------------------------------------------------- */

/* Checks an energy, and copies it. */
gbs_status gbs_keep_energy(gbs_arena *arena, const gbs_energy *energy, const gbs_energy **kept);

/* Gives an empty model its schema and its graph. Its `own` is the running covariance of the
 * parameters' gradients, which training keeps. */
gbs_status gbs_build_unfitted(gbs_model *model, const gbs_energy *energy);

static inline size_t gbs_curvature_size(size_t parameters)
{
    return parameters <= GBS_FULL_CURVATURE ? parameters * parameters : parameters;
}

/* ---- Asking ---------------------------------------------------------------------------------- */

/* Binds the context's energy to a model, until the arena ends. */
gbs_status gbs_bind_energy(gbs_arena *arena, gbs_model *model, const gbs_context *ctx,
                           gbs_oracle **oracle);

/* In the units of gbs_graph_sweep_cost(). */
double gbs_oracle_sweep_cost(const gbs_oracle *oracle);

/* Writes some rows of units' values into `rows`, in the user's terms. */
void gbs_show_rows(const gbs_oracle *oracle, gbs_values values);

/* Each answers for the first `count` of `rows`, in `answers`. */
const double *gbs_ask_energies(gbs_oracle *oracle, size_t count);
const double *gbs_ask_gradients(gbs_oracle *oracle, size_t count, bool of_parameters);

/* Standardises the schema's real columns to cover the energy's distribution, and sets the wall. It
 * fails if the distribution cannot be normalised. */
gbs_status gbs_survey(gbs_arena *arena, gbs_oracle *oracle, const gbs_context *ctx);

/* Fails if the energy rises too slowly far from the centre. `lowest` is near its least. */
gbs_status gbs_check_tails(gbs_oracle *oracle, double lowest, gbs_rng_key rng);

/* Gives the wells that GBS_ASKED_ROWS scouts fall into from far away, and their energies. */
void gbs_send_scouts(gbs_oracle *oracle, gbs_rng_key rng, double *rows, double *energies);

/* ---- Jobs and training ----------------------------------------------------------------------- */

gbs_status gbs_sample_energy(gbs_job *job);

gbs_status gbs_plan_energy(gbs_trainer *trainer, const gbs_table *data);
gbs_status gbs_judge_energy(const gbs_trainer *trainer, const gbs_model *model,
                            char fault[GBS_MESSAGE_SIZE]);

/* The coupling's `add_gradient`. */
void gbs_add_energy_gradient(const gbs_coupling *coupling, size_t tile,
                             const gbs_statistics *statistics, gbs_outer scratch, float *sums);

#endif
