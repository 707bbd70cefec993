/* A patch model's part of the report: its likelihood, and patches that it has drawn. */
#include "diagnose/page/page.h"
#include "models/patches/patches.h"

enum {
    SHOWN = 256
};

static void show_subject(FILE *page, const gbs_model *model)
{
    const gbs_gated gated = gbs_gated_of(&model->graph);

    gbs_html(page, "A mixture of %zu Gaussian%s over patches of %zu &times; %zu pixels",
             gated.count, gbs_plural(gated.count), gated.side, gated.side);
}

static void show_likelihood(FILE *page, const gbs_diagnosis *job)
{
    const double likelihood = gbs_number_in(job->summary, "log_likelihood");
    const double gaussian = gbs_number_in(job->summary, "gaussian_log_likelihood");

    if (isnan(likelihood)) {
        gbs_show_open_card(page, GBS_LIKELIHOOD_QUESTION, "Unknown",
                           "A likelihood needs pictures.");
        return;
    }
    gbs_begin_card(page, GBS_LIKELIHOOD_QUESTION, json_boolean(likelihood >= gaussian));
    gbs_html(page,
             "<strong>%.1f</strong> nats a patch<p>More is better, and a single Gaussian gives "
             "%.1f. That is exact, over %.0f patches.</p></section>\n",
             likelihood, gaussian, gbs_number_in(job->summary, "patches"));
}

static gbs_status show_samples(FILE *page, gbs_diagnosis *job)
{
    const gbs_job_config plain = {gbs_automatic_sampler()};
    gbs_job call = {&job->quiet, &job->reading, &plain, job->model, .count = SHOWN};

    GBS_TRY(gbs_job_run(&call, gbs_sample_patches));
    json_decref(call.report);
    gbs_html(page,
             "<h2>Samples</h2><p>Most patches of a photograph are nearly flat, and a few hold "
             "an edge or a texture.</p>\n");

    const gbs_status status = gbs_html_picture(page, call.table, "Patches that the model drew");
    gbs_table_destroy(call.table);
    return status;
}

const gbs_page_ops gbs_patches_page = {show_subject, show_likelihood, show_samples};
