/* Unit kinds. Each is one exponential family, in one file, with one line in base/kind_list.h.
 *
 * A unit's own energy is -(bias x + sum over k of own[k] T[k](x) + log base(x)). Its neighbours add
 * an input to the bias, which makes its natural parameter theta. With every stored parameter at
 * zero a unit must be broad, since that is how hidden units and dispersed chains start. */
#ifndef GBS_UNITS_KIND_H
#define GBS_UNITS_KIND_H

#include "units/values.h"

enum {
    GBS_MAX_UNIT_PARAMS = 4,  /* parameters of one unit, its bias included */
    GBS_MAX_COUNT = 1 << 24,  /* floats hold whole numbers exactly up to here */
    GBS_MAX_CATEGORIES = 4096 /* of one unit, whose probabilities must fit on the stack */
};

typedef struct gbs_kind gbs_kind;

/* A group of units of one kind, with their own parameters. A view, passed by pointer. */
typedef struct gbs_units {
    const gbs_kind *kind;
    size_t count;
    size_t width;               /* slots */
    size_t stride;              /* the width, padded */
    const uint32_t *levels;     /* how many values each unit has, where they are finite */
    const uint32_t *first_slot; /* of each unit, and then the width */
    float *params;              /* kind->param_count x stride; the first row is the bias */
} gbs_units;

/* One unit as its law sees it: own[0] is theta, and none is a logarithm. */
typedef struct gbs_unit {
    double params[GBS_MAX_UNIT_PARAMS];
    uint32_t levels;
} gbs_unit;

/* A family of single numbers, in double. units.c makes every batch operation from it. */
typedef struct gbs_law {
    double (*log_normaliser)(const gbs_unit *unit);

    /* The mean of each statistic, the first of which is x. */
    void (*expect)(const gbs_unit *unit, double means[GBS_MAX_UNIT_PARAMS]);

    double (*variance)(const gbs_unit *unit);
    double (*draw)(const gbs_unit *unit, gbs_stream *stream);

    /* Sets the parameters of a unit without neighbours, to come near these moments. */
    void (*start)(gbs_unit *unit, double mean, double variance);

    /* The statistics after x itself. NULL where there are none. */
    void (*statistics)(double x, double statistics[GBS_MAX_UNIT_PARAMS]);

    /* NULL where the base measure is one. */
    double (*log_base)(const gbs_unit *unit, double x);
} gbs_law;

typedef enum gbs_support {
    GBS_FINITE,    /* `levels` values, from `lowest` on, `spacing` apart */
    GBS_COUNTS,    /* 0, 1, 2, ... */
    GBS_HALF_LINE, /* x >= 0 */
    GBS_LINE
} gbs_support;

typedef struct gbs_unit_param {
    const char *name;
    bool is_log; /* the logarithm is stored and learnt, and kept from least to most */
    float least, most;
} gbs_unit_param;

struct gbs_kind {
    const char *name;
    gbs_form form;
    gbs_support support;
    int lowest, spacing;
    uint32_t levels; /* 0 where the data or an option says */

    size_t param_count;
    gbs_unit_param params[GBS_MAX_UNIT_PARAMS];

    /* NULL for a kind with several slots a unit, which must give each operation below itself. */
    const gbs_law *law;
    int slowness; /* how many plain draws from a law one of its own costs, where more than one */

    /* Faster ways to do the operations of units.h. NULL leaves one to the law. */
    void (*add_log_normaliser)(const gbs_units *units, const gbs_fields *fields, double *sums);
    void (*mean)(const gbs_units *units, const gbs_fields *fields, gbs_values means);
    void (*sample)(const gbs_units *units, const gbs_fields *fields, const gbs_rng_key *rng,
                   gbs_values values);
    void (*gradient_at)(const gbs_units *units, gbs_range part, gbs_values values,
                        const float *weights, float *gradient);

    void (*variance)(gbs_values means, gbs_values variances);
};

/* Kind number `index`, or NULL past the last. Groups are laid out in this order. */
const gbs_kind *gbs_kind_at(size_t index);

/* The kind of this name. `where` starts the message if there is none. */
gbs_status gbs_kind_named(const char *name, const char *where, const gbs_kind **kind);

/* The kinds that data is taken for when nobody says otherwise. */
extern const gbs_kind gbs_binary, gbs_spin, gbs_categorical, gbs_gaussian, gbs_poisson, gbs_relu,
    gbs_double_relu;

static inline bool gbs_is_continuous(const gbs_kind *kind)
{
    return kind->support == GBS_HALF_LINE || kind->support == GBS_LINE;
}

/* Whether the units count successes, in as many trials as the data or an option says. */
static inline bool gbs_has_trials(const gbs_kind *kind)
{
    return kind->support == GBS_FINITE && kind->levels == 0 && kind->law != NULL;
}

/* Whether a unit's values are finitely many, and its theta alone decides among them. */
static inline bool gbs_has_plain_levels(const gbs_kind *kind)
{
    return kind->form == GBS_INDICES ||
           (kind->levels > 0 && kind->param_count == 1 && kind->law->log_base == NULL);
}

/* Value number `level` of a kind with countably many. For a categorical unit, its category. */
static inline double gbs_level_value(const gbs_kind *kind, size_t level)
{
    return kind->lowest + kind->spacing * (double)level;
}

#endif
