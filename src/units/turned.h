/* A categorical unit has too few levels to fill a vector. So the fields of a block of rows are
 * turned, and a vector holds one slot's theta in each of the rows. */
#ifndef GBS_UNITS_TURNED_H
#define GBS_UNITS_TURNED_H

#include "units/kind.h"

/* Whether each unit is small enough for these. They are the operations in kind.h. */
bool gbs_can_turn(const gbs_units *units);
void gbs_turned_sample(const gbs_units *units, const gbs_fields *fields, const gbs_rng_key *rng,
                       gbs_values out);
void gbs_turned_add_log_normaliser(const gbs_units *units, const gbs_fields *fields, double *sums);

#endif
