/* One call on a trained model, which the model's type carries out. */
#ifndef GBS_MODEL_JOB_H
#define GBS_MODEL_JOB_H

#include "base/report.h"
#include "data/answer.h"
#include "data/text/windows.h"
#include "eval/log_z/partition.h"
#include "model/model.h"
#include "sample/samplers/sampler.h"

/* It follows the order of its option's choices. */
// clang-format off
enum { GBS_QUANTITY_LOG_LIKELIHOOD, GBS_QUANTITY_FREE_ENERGY, GBS_QUANTITY_PSEUDO_LIKELIHOOD,
       GBS_QUANTITY_RECONSTRUCTION_ERROR };
// clang-format on

typedef struct gbs_job_config {
    gbs_sampler_config sampler;
    gbs_log_z_config log_z;

    int quantity; /* score */
    int64_t explain;
    bool percentile;

    int64_t layer;       /* transform */
    gbs_text_list clamp; /* sample */
    bool keep_blanks;
    int64_t draws;              /* impute */
    bool probabilities;         /* predict */
    bool show_rows;             /* report */
    gbs_table_option valid;     /* diagnose and report */
    gbs_table_option mutants;   /* mutations */
    gbs_table_option rated;     /* for a model of ratings */
    gbs_table_option mask;      /* impute, for a model of patches */
    gbs_text_list column_noise; /* denoise */
    double noise;

    const char *prompt; /* for sentences */
    int64_t top, longest;
} gbs_job_config;

struct gbs_job {
    const gbs_context *ctx;
    const gbs_data_config *reading;
    const gbs_job_config *config;
    const gbs_model *model;
    const gbs_table *data; /* or NULL */
    size_t count;          /* of rows to draw */
    const char *word;      /* to find the neighbours of */
    gbs_sink *sink;        /* where a long answer may go in chunks, or NULL */

    /* The results, which are the caller's after a success. */
    gbs_table *table;
    json_t *report;

    /* These end with the job. */
    gbs_source source;
    gbs_windows windows; /* in its place, for sentences */
    gbs_table *prompt;
    gbs_arena arena;
};

/* Gives the job an empty report, does the work, and releases all else that it took. */
gbs_status gbs_job_run(gbs_job *job, gbs_job_fn work);

/* Opens the data as the job's source. */
static inline gbs_status gbs_job_open(gbs_job *job)
{
    return gbs_source_open(&job->source, &job->model->schema, job->data, job->ctx, job->reading);
}

static inline gbs_row_map gbs_job_rows(const gbs_job *job, const char *task)
{
    return (gbs_row_map){&job->model->graph, &job->source, task, .count = job->source.table->rows};
}

/* The report of a job that has only its rows to tell of. */
static inline gbs_status gbs_report_rows(const gbs_job *job, size_t rows)
{
    return gbs_add_keys(job->report, json_pack("{s:I}", "rows", (json_int_t)rows));
}

/* The failure for something that a model cannot do, such as "sample". */
gbs_status gbs_refuse_job(const gbs_model *model, const char *what);

/* The same for something that needs a label, which the model lacks. */
gbs_status gbs_refuse_unlabelled(const gbs_model *model, const char *what);

#endif
