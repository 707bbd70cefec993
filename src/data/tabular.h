/* Which data is a table of columns, each with a meaning of its own. docs/tables.md states the
 * rule. */
#ifndef GBS_DATA_TABULAR_H
#define GBS_DATA_TABULAR_H

#include "data/source/source.h"

enum {
    GBS_MAX_OWN_LABELS = 254 /* of a column, that a table model tells apart */
};

/* False for pictures, alignments, sparse and wide matrices, plain bits, and kinds of unit that a
 * table model lacks. Data that cannot be read is left for its reader to refuse. */
gbs_status gbs_judge_tabular(const gbs_table *table, const gbs_data_config *config,
                             bool *is_tabular);

#endif
