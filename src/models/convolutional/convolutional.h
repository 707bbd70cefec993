/* The convolutional RBM with probabilistic max-pooling (Lee, Grosse, Ranganath and Ng 2009). */
#ifndef GBS_MODELS_CONVOLUTIONAL_CONVOLUTIONAL_H
#define GBS_MODELS_CONVOLUTIONAL_CONVOLUTIONAL_H

#include "model/job.h"

extern const gbs_model_type gbs_convolutional_type;

#endif
