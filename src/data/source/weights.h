/* Row weights: the user's own, or those that even out the near copies in an alignment. */
#ifndef GBS_DATA_SOURCE_WEIGHTS_H
#define GBS_DATA_SOURCE_WEIGHTS_H

#include "data/schema/data_config.h"
#include "formats/table/table.h"

/* The table's column that the option "weights" names, or GBS_NOWHERE. */
size_t gbs_weights_column(const gbs_table *table, const gbs_data_config *config);

/* One weight a row, from `arena`. `*weights` is NULL where the rows count alike. */
gbs_status gbs_row_weights(gbs_arena *arena, const gbs_table *table, const bool *skipped,
                           const gbs_context *ctx, const gbs_data_config *config, double **weights);

/* Each sequence's weight is one over the number that are at least config->identity like it. */
gbs_status gbs_sequence_weights(const gbs_table *table, const gbs_context *ctx,
                                const gbs_data_config *config, double *weights);

#endif
