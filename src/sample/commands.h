/* The public calls of this layer, for the graphs that they suit. Their options are not NULL. */
#ifndef GBS_SAMPLE_COMMANDS_H
#define GBS_SAMPLE_COMMANDS_H

#include "model/model.h"

/* For a machine, a stack or a net. */
gbs_status gbs_transform_rows(const gbs_model *model, const gbs_table *data,
                              const gbs_options *options, gbs_table **features);

/* For a machine or a stack of them. */
gbs_status gbs_sample_rows(const gbs_model *model, size_t count, const gbs_options *options,
                           gbs_table **samples, gbs_report **report);

/* For a machine. */
gbs_status gbs_impute_rows(const gbs_model *model, const gbs_table *data,
                           const gbs_options *options, gbs_table **filled, gbs_report **report);
gbs_status gbs_denoise_rows(const gbs_model *model, const gbs_table *data,
                            const gbs_options *options, gbs_table **clean, gbs_report **report);

#endif
