/* The list of pairs of columns that the option "graph" names. */
#ifndef GBS_DATA_SCHEMA_EDGES_H
#define GBS_DATA_SCHEMA_EDGES_H

#include "data/schema/schema.h"

/* It starts from {0}. Release it even on failure. */
typedef struct gbs_edges {
    uint32_t (*columns)[2]; /* of each line, by their numbers in the schema; repeats are kept */
    size_t count;

    /* The caller may allow hidden units, which are named h1, h2 and so on, and numbered after the
     * columns. `hidden` becomes the highest that is named. */
    bool may_hide;
    size_t hidden;

    const gbs_table *table;
    size_t first_row; /* after any header */
    size_t ends[2];   /* the table's columns that hold a pair */
    size_t coupling;  /* and the one that holds its coupling, which may be past the last */
    gbs_table *owned; /* the table, if it was read from a file */
} gbs_edges;

/* There is at least one pair, and each joins two different columns that have units. */
gbs_status gbs_edges_read(gbs_edges *edges, gbs_table_option source, const gbs_schema *schema,
                          const gbs_context *ctx, const gbs_data_config *config);

/* Whether the pairs have a column of couplings. */
bool gbs_edges_have_couplings(const gbs_edges *edges);

/* A pair's number in the column named "coupling" or "weight", or else in the one after the pair. It
 * fits a float. */
gbs_status gbs_edge_coupling(const gbs_edges *edges, size_t edge, double *coupling);

/* How a message about a pair starts. Returns `place`. */
const char *gbs_edge_place(const gbs_edges *edges, size_t edge, char place[GBS_PLACE_SIZE]);

void gbs_edges_release(gbs_edges *edges);

#endif
