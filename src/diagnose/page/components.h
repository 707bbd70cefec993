/* Principal components. */
#ifndef GBS_DIAGNOSE_PAGE_COMPONENTS_H
#define GBS_DIAGNOSE_PAGE_COMPONENTS_H

#include "base/memory.h"
#include "formats/table/table.h"

typedef struct gbs_plane {
    double *scores[2]; /* of each row */
    double shares[2];  /* of the variance; zero where none is left */
} gbs_plane;

/* The first two components of a dense table of numbers, from `arena`. */
gbs_status gbs_principal_plane(const gbs_table *table, gbs_arena *arena, gbs_plane *plane);

#endif
