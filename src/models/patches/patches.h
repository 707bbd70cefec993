/* A model of the small square patches of photographs. One categorical hidden unit h gates the
 * precision matrix of a patch x, from which the mean has been taken:
 *
 *     Energy(x, h) = x' inverse(C[h]) x / 2 + log det(2 pi C[h]) / 2 - b[h].
 *
 * With h summed out, that is a mixture of Gaussians about zero (Zoran and Weiss 2011), and log Z is
 * log sum exp(b). Black is 0 and white is 1. A patch of d pixels has d - 1 dimensions, and the
 * inverse and the determinant are taken in those. */
#ifndef GBS_MODELS_PATCHES_PATCHES_H
#define GBS_MODELS_PATCHES_PATCHES_H

#include "model/job.h"
#include "train/monitor/monitor.h"

enum {
    GBS_PIXELS, /* the groups */
    GBS_GATE
};

enum {
    GBS_MAX_PATCH_SIDE = 16
};

extern const gbs_model_type gbs_patches_type;
extern const gbs_learner_ops gbs_patches_learner;
extern const gbs_metric gbs_patches_metric;
extern const struct gbs_page_ops gbs_patches_page;

/* A view of the graph's parameters. */
typedef struct gbs_gated {
    size_t side, pixels, stride; /* of a patch; the last is padded */
    size_t count;                /* of components */
    float *log_shares;           /* b */
    float *covariances;          /* count x pixels x stride */
} gbs_gated;

gbs_gated gbs_gated_of(const gbs_graph *graph);
gbs_status gbs_build_patches(gbs_graph *graph, size_t side, size_t count);

static inline size_t gbs_matrix_size(const gbs_gated *gated)
{
    return gated->pixels * gated->stride;
}

static inline float *gbs_covariance(const gbs_gated *gated, size_t component)
{
    return gated->covariances + component * gbs_matrix_size(gated);
}

/* Takes the mean out of a patch, and returns it. */
float gbs_centre_patch(float *patch, size_t pixels);

gbs_status gbs_plan_patches(gbs_trainer *trainer, const gbs_table *data);
gbs_status gbs_evaluate_patches(gbs_job *job);
gbs_status gbs_score_patches(gbs_job *job);
gbs_status gbs_sample_patches(gbs_job *job);
gbs_status gbs_denoise_pictures(gbs_job *job);
gbs_status gbs_inpaint_pictures(gbs_job *job);

#endif
