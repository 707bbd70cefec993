/* The conditional RBM (Taylor, Hinton and Roweis 2007): a machine over some columns, whose biases
 * are shifted by other columns and by the rows before. Each context has a log Z of its own. */
#ifndef GBS_MODELS_CONDITIONAL_CONDITIONAL_H
#define GBS_MODELS_CONDITIONAL_CONDITIONAL_H

#include "data/source/contexts.h"
#include "models/machine/machine.h"

extern const gbs_model_type gbs_conditional_type;

/* Fit the scales of the schema's lags to some rows, and then its trend, which has its memory. */
gbs_status gbs_fit_lag_scales(gbs_arena *arena, const gbs_schema *schema, const gbs_rows *all);
gbs_status gbs_fit_trend(gbs_arena *arena, const gbs_schema *schema, const gbs_rows *rows);

/* Puts a context into one row of a batch, with the cells of its own frame clamped where `is_seen`
 * and they are not missing. Call gbs_batch_condition() once all rows are set. */
void gbs_set_context(const gbs_batch *batch, size_t row, const gbs_schema *schema,
                     gbs_row_context context, bool is_seen);

/* The cells that such a row holds now, as a frame. */
void gbs_get_frame(const gbs_batch *batch, size_t row, const gbs_schema *schema,
                   gbs_row_context context, float *frame);

/* The logarithm of the factor that turns the density of a row's units into that of its frame. */
double gbs_trend_log_jacobian(const gbs_schema *schema, gbs_row_context context,
                              const float *features);

extern const gbs_metric gbs_conditional_metric;

gbs_status gbs_evaluate_given(gbs_job *job);
gbs_status gbs_score_given(gbs_job *job);
gbs_status gbs_sample_given_rows(gbs_job *call);
gbs_status gbs_fill_given(gbs_job *call);

extern const struct gbs_page_ops gbs_conditional_page;

#endif
