/* An energy graph: groups of units, the couplings between them, and one flat buffer of parameters.
 *
 * Energy = the groups' own energies + the couplings'.
 *
 * The groups fall into two sides. Those that are *marginalized* are independent of each other given
 * the rest, so a formula sums them out. The rest are *retained*: a state is their values. An RBM
 * retains its visible layer and a deep machine its even layers. Couplings among retained groups are
 * *lateral*.
 *
 * A *given* group is on neither side. It holds a row's context, which is never sampled and has no
 * energy of its own: its couplings only shift the others' biases (Bengio 2009, section 5.1.2).
 */
#ifndef GBS_GRAPH_GRAPH_H
#define GBS_GRAPH_GRAPH_H

#include "couplings/synchrony.h"
#include "data/schema/schema.h"

enum {
    GBS_MAX_LAYERS = 8,
    GBS_MAX_GROUPS = 2 * GBS_MAX_KINDS
};

/* A set of groups, a bit for each. */
typedef uint32_t gbs_set;

static inline gbs_set gbs_only(size_t group)
{
    return (gbs_set)1 << group;
}

/* for (size_t group = 0; gbs_next_in(set, &group); group++) */
static inline bool gbs_next_in(gbs_set set, size_t *group)
{
    if (set >> *group == 0)
        return false;
    *group += (size_t)__builtin_ctz(set >> *group);
    return true;
}

typedef struct gbs_group {
    gbs_units units; /* its unit parameters are a view of the graph's */
    size_t layer;    /* 0 is visible */
    size_t offset;   /* of its unit parameters */
    size_t fan_in;   /* how many numbers it gives to its couplings, and gets from them */
    bool is_fed;     /* those are features that a coupling makes, and not its slots */
} gbs_group;

typedef struct gbs_encoder gbs_encoder;
typedef struct gbs_mixture gbs_mixture;

/* It starts from {0}. The visible groups come first, in the schema's order. */
typedef struct gbs_graph {
    gbs_group groups[GBS_MAX_GROUPS];
    size_t group_count;
    gbs_set visible, hidden, given;
    gbs_set label; /* the visible group that holds the class, if there is one */
    size_t depth;  /* the number of the last layer */

    size_t top; /* the layer that sums a row up: the last, unless a constructor says otherwise */
    gbs_set learnt; /* the groups whose unit parameters are trained: all, unless it does */

    gbs_set retained, marginalized;
    bool lateral;
    bool random_scan; /* a sweep picks laterally coupled units at random, and not in order */

    gbs_coupling *couplings;
    size_t coupling_count;

    /* The groups' unit parameters, up to unit_params_size, and then the couplings'. */
    float *parameters;
    size_t unit_params_size, size;

    /* The unit parameters of the independent model, from which every annealing starts. */
    float *base;
    /* A map of the modes that chains cannot pass between (mixture.h), or NULL. */
    gbs_mixture *mixture;

    /* What makes the visible values of a row (stack.h), or NULL where they are its cells. */
    gbs_encoder *encoder;

    /* NULL, or what training ties together (ties.h). A copy has none. */
    const struct gbs_ties *ties;
    gbs_set pooled; /* hidden groups whose first category is off, and the others on */

    /* For an energy that is known only by its values, how to work on it (device/batch.h). Else
     * NULL.
     */
    const struct gbs_black_box *black_box;

    gbs_arena arena;
} gbs_graph;

/* Adds a group with the kind, count and levels of `shape`. */
gbs_status gbs_graph_add_group(gbs_graph *graph, size_t layer, const gbs_units *shape);

/* Adds a context of `count` numbers, as the last group. */
gbs_status gbs_graph_add_given(gbs_graph *graph, size_t count);

/* Joins two groups, once all are added. In an energy, the lower one must be retained or given. */
gbs_status gbs_graph_couple(gbs_graph *graph, size_t lower, size_t upper,
                            const gbs_coupling_ops *ops, const void *layout);

/* Lays out the parameters, all zero, once the sides and the couplings are settled. */
gbs_status gbs_graph_lay_out(gbs_graph *graph);

/* Gives a graph, whose groups match those of `from` but for their sizes, the same sides and
 * couplings, and lays it out. */
gbs_status gbs_graph_connect_like(gbs_graph *graph, const gbs_graph *from);

/* It leaves the encoder to the caller, as gbs_graph_release() does. */
gbs_status gbs_graph_copy(gbs_graph *to, const gbs_graph *from);

/* A graph of the same shape and base with parameters of its own, all zero, from `arena`. It borrows
 * the rest from `graph`, and is not released. */
gbs_status gbs_graph_twin(gbs_graph *twin, gbs_arena *arena, const gbs_graph *graph);

/* Copies the parameters of a graph of the same shape. */
void gbs_graph_assign(const gbs_graph *to, const gbs_graph *from);

/* The free parameters as one vector of whole blocks: the unit parameters, and then each weight
 * once. Refresh after unpacking. */
size_t gbs_graph_free_size(const gbs_graph *graph);
void gbs_graph_pack(const gbs_graph *graph, float *vector, bool unpacks);

/* Brings the transposed and rounded weights up to date, after the parameters were written to. */
void gbs_graph_refresh(const gbs_graph *graph);

/* Makes inputs use the rounded weights of the couplings that keep a quantized copy, or ends that.
 * Rounding the weights themselves ends it too. */
void gbs_graph_use_quantized(const gbs_graph *graph, bool leads);

/* Rounds the weights as those of `like`, which may be the same graph, are rounded while they lead.
 */
void gbs_graph_quantize(const gbs_graph *graph, const gbs_graph *like);

/* A group's units with unit parameters from `params`, which is laid out like the graph's. */
static inline gbs_units gbs_graph_units(const gbs_graph *graph, size_t group, float *params)
{
    gbs_units units = graph->groups[group].units;

    units.params = params + graph->groups[group].offset;
    return units;
}

static inline gbs_set gbs_graph_opposite(const gbs_graph *graph, gbs_set side)
{
    return side & graph->retained ? graph->marginalized : graph->retained;
}

static inline bool gbs_sees_cells(const gbs_graph *graph)
{
    return graph->encoder == NULL;
}

/* Whether some coupling joins two of these groups, or one to itself. */
bool gbs_are_coupled(const gbs_graph *graph, gbs_set groups);

static inline size_t gbs_given_group(const gbs_graph *graph)
{
    return graph->group_count - 1;
}

static inline bool gbs_is_given_coupling(const gbs_graph *graph, const gbs_coupling *coupling)
{
    return graph->given & gbs_only(coupling->lower);
}

/* The hidden groups that cannot be summed out. They are like cells that every row lacks. */
static inline gbs_set gbs_graph_latent(const gbs_graph *graph)
{
    return graph->retained & graph->hidden;
}

static inline bool gbs_are_bounded(const gbs_graph *graph, gbs_set groups)
{
    for (size_t group = 0; gbs_next_in(groups, &group); group++)
        if (graph->groups[group].units.kind->support != GBS_FINITE)
            return false;
    return true;
}

static inline bool gbs_is_lateral(const gbs_graph *graph, const gbs_coupling *coupling)
{
    return (graph->retained & gbs_only(coupling->lower)) &&
           (graph->retained & gbs_only(coupling->upper));
}

gbs_set gbs_graph_layer(const gbs_graph *graph, size_t layer);

/* The coupling between two groups, in either order, or NULL. */
const gbs_coupling *gbs_graph_coupling(const gbs_graph *graph, size_t one, size_t other);

/* The coupling of that kind, which is the last, or NULL. */
static inline const gbs_coupling *gbs_synchrony_of(const gbs_graph *graph)
{
    const size_t count = graph->coupling_count;

    return count > 0 && graph->couplings[count - 1].ops == &gbs_synchrony
               ? &graph->couplings[count - 1]
               : NULL;
}

typedef struct gbs_slot {
    size_t group, slot;
} gbs_slot;

/* The weight between two slots, or NaN where there is none. */
float gbs_weight(const gbs_graph *graph, gbs_slot one, gbs_slot other);

/* Its address, or NULL. Refresh after writing to it. */
float *gbs_weight_at(const gbs_graph *graph, gbs_slot one, gbs_slot other);

size_t gbs_graph_slots(const gbs_graph *graph, gbs_set groups);

/* The cost of one sweep of one chain, in operations on whole blocks. It is a rough guide for
 * sharing out work and choosing the length of a run. */
double gbs_graph_sweep_cost(const gbs_graph *graph);

/* A point on the path from the independent model (beta 0) to the graph itself (beta 1). */
typedef struct gbs_temperature {
    float beta; /* multiplies every coupling */
    float *params;

    /* NULL, or for draws: which set of `params` each row takes. There is one for each component of
     * the graph's mixture. */
    const uint8_t *choices;
} gbs_temperature;

static inline gbs_temperature gbs_untempered(const gbs_graph *graph)
{
    return (gbs_temperature){1, graph->parameters};
}

static inline gbs_temperature gbs_independent(const gbs_graph *graph)
{
    return (gbs_temperature){0, graph->base};
}

static inline gbs_temperature gbs_temperature_of_row(const gbs_graph *graph,
                                                     gbs_temperature temperature, size_t row)
{
    return (gbs_temperature){temperature.beta, temperature.params + temperature.choices[row] *
                                                                        graph->unit_params_size};
}

/* Interpolates the unit parameters from `start`, or from the base, into `scratch`, which holds
 * unit_params_size zeroed floats. */
gbs_temperature gbs_temper_from(const gbs_graph *graph, const float *start, float beta,
                                float *scratch);

static inline gbs_temperature gbs_temper(const gbs_graph *graph, float beta, float *scratch)
{
    return gbs_temper_from(graph, graph->base, beta, scratch);
}

/* The same for the whole energy times beta, which may exceed one. */
gbs_temperature gbs_heat(const gbs_graph *graph, float beta, float *scratch);

void gbs_graph_release(gbs_graph *graph);

#endif
