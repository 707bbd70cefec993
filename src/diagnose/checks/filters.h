/* The weights between the columns and the first hidden layer, ranked by their strength. */
#ifndef GBS_DIAGNOSE_CHECKS_FILTERS_H
#define GBS_DIAGNOSE_CHECKS_FILTERS_H

#include "base/ranking.h"
#include "diagnose/checks/diagnosis.h"

typedef struct gbs_filters {
    gbs_feature *features; /* in the order of the columns */
    size_t feature_count, slot_count;
    float *weights;                   /* slots x features */
    gbs_ranked *by_feature, *by_slot; /* by their sums of squares, the largest first */
} gbs_filters;

/* The label counts where the layer is coupled to it, unless `inputs_only`. In an alignment, each
 * column's weights to one slot are shifted to sum to zero, which the slot's bias could undo. */
gbs_status gbs_filters_alloc(gbs_filters *filters, gbs_diagnosis *job, bool inputs_only);

static inline const float *gbs_filter_at_rank(const gbs_filters *filters, size_t rank)
{
    return filters->weights + filters->by_slot[rank].number * filters->feature_count;
}

/* The features of one column, from its first on. */
gbs_range gbs_filters_column(const gbs_filters *filters, size_t first);

#endif
