/* A model under examination. Each part adds its findings to one JSON object, and the page draws
 * from what they leave here. docs/evaluation.md states the rules. */
#ifndef GBS_DIAGNOSE_CHECKS_DIAGNOSIS_H
#define GBS_DIAGNOSE_CHECKS_DIAGNOSIS_H

#include "diagnose/checks/features.h"
#include "model/job.h"

/* One moment of the data against the same of the samples. Both are in the units' own terms. */
typedef struct gbs_gap {
    size_t first, second; /* features; the second is GBS_NOWHERE unless it is of a pair */
    double data, samples;
    double size, noise; /* the gap and its standard error, in a measure common to its kind */
    bool from_missing;  /* it closes once the model has filled the missing cells */
    double mark;        /* of a region, in the place of features: its greatest sum, or its number */
} gbs_gap;

typedef struct gbs_comparison {
    const char *key, *noun; /* "means", "mean" */
    double min_effect;      /* the size from which a gap matters */
    gbs_gap *gaps;          /* those that are off come first, and the larger before the smaller */
    size_t count, off;
} gbs_comparison;

enum {
    GBS_MEANS,
    GBS_SPREADS,
    GBS_CORRELATIONS,
    GBS_SUMS, /* from here on, they are of regions */
    GBS_CLUSTERS,
    GBS_COMPARISONS
};

enum {
    GBS_TELLING_ROWS = 50,    /* with fewer, noise hides even a correlation of 0.6 */
    GBS_DIAGNOSED_ROWS = 4096 /* with which a gap of a fifth of a deviation stands clear of noise */
};

typedef struct gbs_diagnosis {
    const gbs_model *model;
    gbs_graph graph; /* the model's top one, with the config's scan */
    const gbs_context *ctx;
    gbs_context quiet; /* the same without notices, for work whose outcome a verdict tells */
    const gbs_job_config *config;
    gbs_data_config reading; /* the user's, with any labels file read */
    gbs_table *labels;
    json_t *findings;
    double budget;    /* for each costly part, in the units of gbs_graph_sweep_cost() */
    size_t max_cells; /* of one sample matrix */

    gbs_source source;      /* its table is NULL where there is no data */
    const gbs_source *read; /* that, or another's */
    uint32_t *chosen;       /* the rows of it that `data` holds */
    gbs_sample_matrix data, samples;
    gbs_sample_matrix whole; /* the data with its missing cells drawn from the model */
    gbs_sample_matrix valid; /* some rows of the option of that name, or none */
    gbs_feature *features;
    size_t feature_count;

    bool mixed, copying, told_apart;
    double accuracy;              /* of the classifier */
    double auc, auc_noise;        /* of the trees, or NaN */
    char fault[GBS_MESSAGE_SIZE]; /* the first, as a clause, if the model does not fit */
    size_t dead_units;
    gbs_comparison comparisons[GBS_COMPARISONS];

    /* For the page. */
    json_t *summary;           /* the keys of `eval`, where there is data */
    const gbs_source *classes; /* the labelled rows, or NULL */

    gbs_arena arena;
} gbs_diagnosis;

/* The diagnosis is to be released even if this fails. */
gbs_status gbs_diagnosis_open(gbs_diagnosis *job, const gbs_job *call);

/* Checks a table of cells, and takes rows from it. `loudly` says what was set aside. */
gbs_status gbs_diagnosis_read(gbs_diagnosis *job, const gbs_table *data, bool loudly);

/* Takes some of the listed rows of a source that is open already. It shuffles the list, and keeps
 * it. */
gbs_status gbs_diagnosis_choose(gbs_diagnosis *job, const gbs_source *source, uint32_t *rows,
                                size_t count);

/* The means of one hidden layer, for the first `count` chosen rows. The caller destroys them. */
gbs_status gbs_chosen_means(gbs_diagnosis *job, size_t layer, size_t count, gbs_table **means);

/* Answers both questions. */
gbs_status gbs_diagnosis_run(gbs_diagnosis *job);
void gbs_diagnosis_release(gbs_diagnosis *job);

/* "Has it mixed?" It leaves up to `rows` samples. */
gbs_status gbs_examine_mixing(gbs_diagnosis *job, size_t rows);

/* The parts of "Does it fit?", beside those of points.h. The first lists gaps, and the others add
 * their keys to `fit`. */
gbs_status gbs_compare_moments(gbs_diagnosis *job);
gbs_status gbs_judge_gaps(gbs_diagnosis *job, json_t *fit);
gbs_status gbs_find_dead_units(gbs_diagnosis *job, json_t *fit);
gbs_status gbs_measure_nearness(gbs_diagnosis *job, json_t *fit);
gbs_status gbs_examine_letters(gbs_diagnosis *job, json_t *fit);

/* Fills job->valid, if the option is given. */
gbs_status gbs_load_valid(gbs_diagnosis *job);

/* "body_mass_g", or "body_mass_g with sex=male". Returns `name`. */
const char *gbs_gap_name(const gbs_diagnosis *job, size_t kind, const gbs_gap *gap,
                         char name[2 * GBS_NAME_SIZE]);

/* Adds the key `exact`, which for a model that is not tiny is null. */
gbs_status gbs_examine_exactly(gbs_diagnosis *job);

/* The job `diagnose`. */
gbs_status gbs_diagnose_model(gbs_job *call);

#endif
