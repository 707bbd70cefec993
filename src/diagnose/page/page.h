/* The parts of the page. Each has a bound on its size. */
#ifndef GBS_DIAGNOSE_PAGE_PAGE_H
#define GBS_DIAGNOSE_PAGE_PAGE_H

#include "diagnose/checks/tabular.h"
#include "diagnose/page/chart.h"

/* A type's part of the page. */
typedef struct gbs_page_ops {
    void (*subject)(FILE *page, const gbs_model *model); /* what it is, up to its hidden layers */
    void (*cards)(FILE *page,
                  const gbs_diagnosis *job); /* one for each question that it can answer */
    gbs_status (*sections)(FILE *page, gbs_diagnosis *job); /* after the learning curve */
} gbs_page_ops;

/* The job `report`, which writes to the path of its sink. */
gbs_status gbs_report_model(gbs_job *call);

/* NaN where there is none. */
static inline double gbs_number_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* Empty where there is none. */
static inline const char *gbs_text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text != NULL ? text : "";
}

static inline bool gbs_has_pictures(const gbs_diagnosis *job)
{
    return gbs_rows_are_pictures(&job->model->schema);
}

/* Whether the page may show rows of the data: pictures, or any at the user's word. */
static inline bool gbs_shows_rows(const gbs_diagnosis *job)
{
    return job->config->show_rows ||
           (gbs_has_pictures(job) && job->model->schema.columns[0].name == NULL);
}

/* How many pictures a grid shows. */
size_t gbs_picture_count(const gbs_diagnosis *job);

/* What the model is, and its cards. */
void gbs_show_verdicts(FILE *page, const gbs_diagnosis *job);

/* "`subject` with 12 binary visible units". */
void gbs_show_visible(FILE *page, const gbs_model *model, const char *subject);

/* The caller ends the first kind of card. The second has no answer. */
void gbs_begin_card(FILE *page, const char *question, const json_t *answer);
void gbs_show_open_card(FILE *page, const char *question, const char *headline, const char *why);

/* The cards on the accuracy of any label and on the likelihood, and those on mixing and fit. */
#define GBS_LIKELIHOOD_QUESTION "How likely is the data?"
void gbs_show_row_cards(FILE *page, const gbs_diagnosis *job);
void gbs_show_chain_cards(FILE *page, const gbs_diagnosis *job);

/* Whichever suit a model over a table: its confusion matrix, its code, its pairs and its weights.
 */
gbs_status gbs_show_layers(FILE *page, gbs_diagnosis *job, bool with_code);

/* The learning curve, beside what training counted. */
gbs_status gbs_show_learning(FILE *page, gbs_diagnosis *job);

/* An object as a list of its keys and values. */
void gbs_show_members(FILE *page, json_t *object);

/* The summary's confusion matrix. */
gbs_status gbs_show_confusion(FILE *page, gbs_diagnosis *job, const json_t *summary);

/* The rows in two dimensions. `classes` is the data under a schema with a label, or NULL. */
gbs_status gbs_show_code(FILE *page, gbs_diagnosis *job, const gbs_source *classes);

/* How pairs of columns interact: a contact map for an alignment, and otherwise a matrix. */
gbs_status gbs_show_pairs(FILE *page, gbs_diagnosis *job);

/* The first hidden layer's weights, as pictures or as a heat map. */
gbs_status gbs_show_weights(FILE *page, gbs_diagnosis *job);

/* The same for an alignment, as sequence logos. */
gbs_status gbs_show_logos(FILE *page, gbs_diagnosis *job);

/* Samples beside data, as pictures or column by column. */
gbs_status gbs_show_samples(FILE *page, const gbs_diagnosis *job);

/* The first rows of a sample matrix, as pictures if they are such and otherwise as a table. */
gbs_status gbs_show_matrix(FILE *page, const gbs_diagnosis *job, const gbs_sample_matrix *matrix,
                           const char *caption, const char *tone);

/* Fills `indices` with the columns that have units, all of a table's or else the first few, and
 * returns their number. */
size_t gbs_list_shown(const gbs_schema *schema, size_t indices[GBS_TABLE_COLUMNS]);

void gbs_show_moments(FILE *page, const gbs_diagnosis *job);
gbs_status gbs_show_synchrony(FILE *page, gbs_diagnosis *job);

#endif
