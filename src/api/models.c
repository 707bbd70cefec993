/* The public calls that make, store and describe models. */
#include <sys/stat.h>

#include "api/model_types.h"
#include "api/options.h"
#include "models/arrays/arrays.h"
#include "models/peers/peers.h"

enum {
    MAX_UNITS = 2000000000 /* as for the option "hidden" */
};

#define LISTED(type, name) &(type),

const gbs_model_type *const gbs_model_types[] = {GBS_EACH_MODEL_TYPE(LISTED) & gbs_classifier_type,
                                                 &gbs_energy_type, NULL};

/* Takes over an archive, whose reading ended in `status`. */
static gbs_status restore(gbs_status status, gbs_archive *archive, gbs_model **model)
{
    *model = NULL;
    if (status == GBS_OK)
        status = gbs_model_create(NULL, model);
    if (status == GBS_OK)
        status = gbs_model_restore(*model, gbs_model_types, archive);
    gbs_archive_release(archive);
    return gbs_model_unless(status, model);
}

gbs_status gbs_model_load(const char *path, const gbs_options *options, gbs_model **model)
{
    gbs_archive archive = {0};

    (void)options;
    return restore(gbs_model_file_read(path, &archive), &archive, model);
}

gbs_status gbs_model_from_bytes(const char *bytes, size_t size, const gbs_options *options,
                                gbs_model **model)
{
    gbs_archive archive = {0};

    (void)options;
    return restore(gbs_model_bytes_read(bytes, size, &archive), &archive, model);
}

gbs_status gbs_model_save(const gbs_model *model, const char *path, const gbs_options *options)
{
    gbs_archive archive = {0};
    gbs_status status = gbs_model_store(model, &archive);

    if (status == GBS_OK)
        status = gbs_archive_write(&archive, path, gbs_options_or_defaults(options)->ctx.force);
    gbs_archive_release(&archive);
    return status;
}

gbs_status gbs_model_to_bytes(const gbs_model *model, const gbs_options *options, char **bytes,
                              size_t *size)
{
    gbs_archive archive = {0};
    gbs_status status = gbs_model_store(model, &archive);

    (void)options;
    *bytes = NULL;
    if (status == GBS_OK)
        status = gbs_archive_to_bytes(&archive, bytes, size);
    gbs_archive_release(&archive);
    return status;
}

gbs_status gbs_model_describe(const gbs_model *model, const gbs_options *options,
                              gbs_report **report)
{
    (void)options;
    return gbs_report_create(gbs_model_json(model), report);
}

gbs_status gbs_model_export(const gbs_model *model, const char *path, const gbs_options *options)
{
    return gbs_model_export_with(model, NULL, path, options);
}

gbs_status gbs_model_filters(const gbs_model *model, const gbs_options *options,
                             gbs_table **filters)
{
    (void)options;
    return gbs_filter_table(model, filters);
}

gbs_status gbs_model_import(const char *path, const gbs_options *options, gbs_model **model)
{
    struct stat found;

    options = gbs_options_or_defaults(options);
    *model = NULL;
    if (gbs_model_types[options->model]->is_special)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "a %s model cannot be imported from arrays; keep its model file",
                        gbs_model_types[options->model]->name);
    GBS_TRY(gbs_model_create(gbs_model_types[options->model], model));
    return gbs_model_unless(
        stat(path, &found) == 0 && !S_ISDIR(found.st_mode)
            ? gbs_import_peer(*model, path, &options->ctx, &options->data.read)
            : gbs_import(*model, path, &options->ctx, &options->data, &options->train.model),
        model);
}

gbs_status gbs_model_blank(size_t visible, size_t hidden, const gbs_options *options,
                           gbs_model **model)
{
    *model = NULL;
    if (gbs_min(visible, hidden) == 0 || gbs_max(visible, hidden) > MAX_UNITS)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "an rbm cannot have %zu visible and %zu hidden units; give 1 to %d of each",
                        visible, hidden, MAX_UNITS);
    options = gbs_options_or_defaults(options);

    gbs_model_config config = options->train.model;
    config.hidden = (gbs_sizes){1, {hidden}};
    GBS_TRY(gbs_model_create(&gbs_rbm_type, model));
    return gbs_model_unless(gbs_build_blank(*model, visible, &options->data, &config), model);
}

gbs_status gbs_options_set_energy(gbs_options *options, const gbs_energy *energy)
{
    return gbs_keep_energy(&options->arena, energy, &options->ctx.energy);
}

gbs_status gbs_model_from_energy(const gbs_options *options, gbs_model **model)
{
    const gbs_energy *energy = gbs_options_or_defaults(options)->ctx.energy;

    *model = NULL;
    if (energy == NULL)
        return GBS_FAIL(GBS_ERROR_USAGE, "the options have no energy; call gbs_options_set_energy");
    GBS_TRY(gbs_model_create(&gbs_energy_type, model));
    return gbs_model_unless(gbs_build_unfitted(*model, energy), model);
}

gbs_status gbs_model_get_energy_parameters(const gbs_model *model, double *parameters, size_t count)
{
    if (model->type != &gbs_energy_type || count != model->graph.couplings->count)
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "this model has no energy of your own with %zu parameters; check the count",
                        count);
    for (size_t i = 0; i < count; i++)
        parameters[i] = model->graph.couplings->weights[i];
    return GBS_OK;
}
