/* An energy graph: groups of units, the couplings between them, and one flat buffer of parameters.
 *
 * Energy = the groups' own energies - the sum over couplings of lower . W upper. */
#ifndef GBS_MODEL_GRAPH_H
#define GBS_MODEL_GRAPH_H

#include "couplings/dense.h"
#include "data/schema.h"

enum {
    GBS_MOST_GROUPS = 2 * GBS_MOST_KINDS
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
    gbs_units units; /* its own parameters are a view of the graph's */
    size_t layer;    /* 0 is visible */
    size_t offset;   /* of its own parameters */
} gbs_group;

/* It starts from {0}. The visible groups come first, in the schema's order. */
typedef struct gbs_graph {
    gbs_group groups[GBS_MOST_GROUPS];
    size_t group_count;
    gbs_set visible, hidden;

    gbs_coupling *couplings;
    size_t coupling_count;

    /* The groups' own parameters, up to own_size, and then the couplings'. */
    float *parameters;
    size_t own_size, size;

    /* The own parameters of the independent model, from which every annealing starts. */
    float *base;

    gbs_pool pool;
} gbs_graph;

/* Adds a group with the kind, count and levels of `shape`. */
gbs_status gbs_graph_add_group(gbs_graph *graph, size_t layer, const gbs_units *shape);

/* Couples each group to those of the next layer, and lays out parameters, all zero. Refuses a
 * pairing whose partition function can be infinite. */
gbs_status gbs_graph_connect(gbs_graph *graph);

gbs_status gbs_graph_copy(gbs_graph *to, const gbs_graph *from);

/* A graph of the same shape and base with parameters of its own, all zero, from `pool`. It borrows
 * the rest from `graph`, and is not released. */
gbs_status gbs_graph_twin(gbs_graph *twin, gbs_pool *pool, const gbs_graph *graph);

/* Copies the parameters of a graph of the same shape. */
void gbs_graph_assign(const gbs_graph *to, const gbs_graph *from);

/* Brings the transposed weights up to date, after the parameters were written to. */
void gbs_graph_refresh(const gbs_graph *graph);

/* A group's units with own parameters from `own`, which is laid out like the graph's. */
static inline gbs_units gbs_graph_units(const gbs_graph *graph, size_t group, float *own)
{
    gbs_units units = graph->groups[group].units;

    units.own = own + graph->groups[group].offset;
    return units;
}

/* The groups on the other side, which are independent of each other given these. */
static inline gbs_set gbs_graph_opposite(const gbs_graph *graph, gbs_set side)
{
    return side & graph->visible ? graph->hidden : graph->visible;
}

size_t gbs_graph_slots(const gbs_graph *graph, gbs_set groups);

/* The cost of one sweep of one chain, in operations on whole blocks. It is a rough guide for
 * sharing out work and choosing the length of a run. */
double gbs_graph_sweep_cost(const gbs_graph *graph);

/* A point on the path from the independent model (beta 0) to the graph itself (beta 1). */
typedef struct gbs_temperature {
    float beta; /* multiplies every coupling */
    float *own;
} gbs_temperature;

static inline gbs_temperature gbs_untempered(const gbs_graph *graph)
{
    return (gbs_temperature){1, graph->parameters};
}

static inline gbs_temperature gbs_independent(const gbs_graph *graph)
{
    return (gbs_temperature){0, graph->base};
}

/* Interpolates the own parameters into `room`, which holds own_size zeroed floats. */
gbs_temperature gbs_temper(const gbs_graph *graph, float beta, float *room);

void gbs_graph_release(gbs_graph *graph);

#endif
