/* Other programs' model files: plmc's .model, adabmDCA's .dat and dimod's .json.
 * docs/model-files.md has their facts. */
#ifndef GBS_MODELS_PEERS_PEERS_H
#define GBS_MODELS_PEERS_PEERS_H

#include "formats/stream/input.h"
#include "model/job.h"

/* Gives an empty model the content of such a file. */
gbs_status gbs_import_peer(gbs_model *model, const char *path, const gbs_context *ctx,
                           const gbs_read_config *config);

/* Whether a name's extension is one of the three. */
bool gbs_names_peer(const char *path);

/* The job that writes one, to its sink's path. */
gbs_status gbs_export_peer(gbs_job *job);

/* ---- Each format ----------------------------------------------------------------------------- */

/* `alphabet` is the option's, or NULL. The caller refreshes the graph. */
gbs_status gbs_plmc_read(gbs_model *model, gbs_input *input);
gbs_status gbs_adabm_read(gbs_model *model, gbs_input *input, const char *alphabet);
gbs_status gbs_dimod_read(gbs_model *model, gbs_input *input);

gbs_status gbs_plmc_write(gbs_job *job);
gbs_status gbs_adabm_write(gbs_job *job);
gbs_status gbs_dimod_write(gbs_job *job);

/* ---- Potts models ---------------------------------------------------------------------------- */

/* Makes a Potts model of zeros over another program's letters, whose first may be "." for a gap.
 * Those of a protein, DNA or RNA gain a gap if they lack it. `levels` gets each one's number. */
gbs_status gbs_build_potts(gbs_model *model, const char *origin, const char *letters, size_t length,
                           uint8_t *levels);

/* Fails unless the job's model is one. */
gbs_status gbs_check_potts(const gbs_job *job);

/* The level of letter number `place` in the other programs' order, which has any gap first. */
static inline size_t gbs_peer_level(const char *alphabet, size_t place)
{
    return (place + strlen(alphabet) - gbs_has_gap(alphabet)) % strlen(alphabet);
}

static inline gbs_slot gbs_letter_slot(const gbs_model *model, size_t column, size_t level)
{
    return (gbs_slot){0, model->graph.groups->units.first_slot[column] + level};
}

static inline float *gbs_field_at(const gbs_model *model, size_t column, size_t level)
{
    return &model->graph.groups->units.params[gbs_letter_slot(model, column, level).slot];
}

/* A weight, or zero where there is none. */
static inline float gbs_weight_or_zero(const gbs_model *model, gbs_slot one, gbs_slot other)
{
    const float weight = gbs_weight(&model->graph, one, other);

    return isnan(weight) ? 0 : weight;
}

#endif
