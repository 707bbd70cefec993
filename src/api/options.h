/* The options hold a context, and a config for each kind of work. option_table.c names and
 * describes each, and only this folder sees them whole. */
#ifndef GBS_API_OPTIONS_H
#define GBS_API_OPTIONS_H

#include "model/job.h"
#include "model/train_config.h"

/* A copy made by assignment shares the texts of its original, and is not destroyed. */
struct gbs_options {
    gbs_context ctx;
    gbs_data_config data;
    gbs_train_config train;
    gbs_job_config job;
    int model; /* its place in gbs_model_types */
    gbs_arena arena;
};

/* The options that a public call goes by: the caller's, or the defaults for NULL. */
const gbs_options *gbs_options_or_defaults(const gbs_options *options);

/* The options that decide a trained model, as an object of name and value, or NULL. */
json_t *gbs_options_recipe(const gbs_options *options);

/* Warns of each option that was set, and that a model of the options' type ignores. */
void gbs_warn_of_foreign_options(const gbs_options *options);

/* Whether the options alone call for a model of patches. */
bool gbs_wants_patches(const gbs_options *options);

/* The type that the option "model" comes to on this data. */
gbs_status gbs_choose_model(const gbs_options *options, const gbs_table *data,
                            const gbs_model_type **type);

#endif
