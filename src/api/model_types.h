/* The list of model types. */
#ifndef GBS_API_MODEL_TYPES_H
#define GBS_API_MODEL_TYPES_H

#include "models/conditional/conditional.h"
#include "models/convolutional/convolutional.h"
#include "models/dbn/dbn.h"
#include "models/energy/energy.h"
#include "models/net/net.h"
#include "models/patches/patches.h"
#include "models/ratings/ratings.h"
#include "models/sparse_coding/sparse_coding.h"
#include "models/table/table.h"
#include "models/topics/topics.h"
#include "models/words/words.h"

/* Those that --model can name, each with that name. The first is gbs_table_type on a table. */
#define GBS_EACH_MODEL_TYPE(TYPE)                                                                  \
    TYPE(gbs_rbm_type, "auto")                                                                     \
    TYPE(gbs_rbm_type, "rbm")                                                                      \
    TYPE(gbs_bm_type, "bm")                                                                        \
    TYPE(gbs_dbn_type, "dbn")                                                                      \
    TYPE(gbs_dbm_type, "dbm")                                                                      \
    TYPE(gbs_autoencoder_type, "autoencoder")                                                      \
    TYPE(gbs_sparse_coding_type, "sparse-coding")                                                  \
    TYPE(gbs_convolutional_type, "convolutional")                                                  \
    TYPE(gbs_words_type, "words")                                                                  \
    TYPE(gbs_table_type, "table")                                                                  \
    TYPE(gbs_conditional_type, "conditional")                                                      \
    TYPE(gbs_ratings_type, "ratings")                                                              \
    TYPE(gbs_topics_type, "topics")                                                                \
    TYPE(gbs_patches_type, "patches")                                                              \
    /* the end */

/* Those, then the types that only fine-tuning or a user's energy makes, and NULL. */
extern const gbs_model_type *const gbs_model_types[];

#endif
