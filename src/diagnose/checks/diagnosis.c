/* The steps of a diagnosis, and the verdict on the fit. */
#include "diagnose/checks/diagnosis.h"

#include "data/source/label.h"
#include "diagnose/checks/points.h"
#include "diagnose/checks/tabular.h"
#include "sample/samplers/em.h"
#include "sample/samplers/sampler.h"

enum {
    SAMPLE_ROWS = 2048,
    SEQUENCES = 5000, /* since the pair correlations of fewer are mostly noise */

    FEWEST_ROWS = 256,  /* enough to look at, and kept however wide the rows are */
    MAX_CELLS = 1 << 24 /* 64 MB */
};

/* Trees see any unit's shape, such as a bell for whole numbers. Only a table model promises more.
 */
#define MAX_AUC 0.8
#define MIN_AUC_ERRORS 2

static size_t rows_that_fit(const gbs_diagnosis *job, size_t wanted)
{
    const gbs_model *model = job->model;
    size_t widest = model->schema.count;

    for (size_t level = 0; level < gbs_stack_height(&model->graph); level++) {
        const gbs_graph *graph = gbs_stack_level(&model->graph, level);

        widest = gbs_max(widest, gbs_graph_slots(graph, graph->hidden));
    }
    return gbs_min(wanted, gbs_max(FEWEST_ROWS, job->max_cells / widest));
}

/* The rows are drawn at random, since even steps could fall in with a pattern in their order. */
gbs_status gbs_diagnosis_choose(gbs_diagnosis *job, const gbs_source *source, uint32_t *rows,
                                size_t count)
{
    GBS_TRY(gbs_arena_status(&job->arena));
    job->read = source;
    job->chosen = rows;
    gbs_shuffle(rows, count, &(gbs_rng_key){(uint64_t)job->ctx->seed, GBS_FOR_SHUFFLING});

    const gbs_row_map map = {&job->model->graph, source, .rows = rows,
                             rows_that_fit(job, gbs_min(count, GBS_DIAGNOSED_ROWS))};
    return gbs_sample_matrix_load(&job->data, &job->arena, map, job->ctx);
}

gbs_status gbs_diagnosis_open(gbs_diagnosis *job, const gbs_job *call)
{
    const gbs_model *model = call->model;

    *job = (gbs_diagnosis){model,        model->graph,  call->ctx, gbs_quiet(*call->ctx),
                           call->config, *call->reading};
    job->budget = GBS_SAMPLING_BUDGET;
    job->max_cells = MAX_CELLS;
    job->auc = job->auc_noise = NAN;
    job->findings = json_object();
    if (job->findings == NULL)
        return gbs_json_failure();
    if (job->config->sampler.kind == GBS_SAMPLER_ANNEAL)
        return GBS_FAIL(GBS_ERROR_USAGE, "--sampler anneal: cooled chains do not have the model's "
                                         "distribution, so they cannot judge it; drop the flag");
    if (gbs_is_given(job->config->valid) && (call->data == NULL || !gbs_draws_rows(model)))
        gbs_warn(job->ctx, "--valid has no effect: %s",
                 call->data == NULL ? "there is no data" : "no samples are compared with the data");
    gbs_choose_scan(&job->graph, job->ctx, &job->config->sampler);
    if (model->states.rows > 0)
        GBS_TRY(gbs_map_states(&job->graph, &job->arena, &model->states, job->ctx));

    job->features = gbs_list_features(&job->arena, model);
    job->feature_count = gbs_schema_slots(&model->schema);
    return gbs_arena_status(&job->arena);
}

gbs_status gbs_diagnosis_read(gbs_diagnosis *job, const gbs_table *data, bool loudly)
{
    GBS_TRY(gbs_hold_labels(&job->reading, data, &job->labels));
    GBS_TRY(gbs_source_open(&job->source, &job->model->schema, data,
                            loudly ? job->ctx : &job->quiet, &job->reading));
    GBS_TRY(gbs_load_valid(job));
    return gbs_diagnosis_choose(job, &job->source, gbs_numbers_below(&job->arena, data->rows),
                                data->rows);
}

/* A file of labels does not suit a few of its rows, and the means do not depend on it. */
gbs_status gbs_chosen_means(gbs_diagnosis *job, size_t layer, size_t count, gbs_table **means)
{
    size_t *chosen = gbs_arena_alloc(&job->arena, count, sizeof *chosen);
    gbs_data_config reading = job->reading;
    gbs_table *rows = NULL;

    *means = NULL;
    GBS_TRY(gbs_arena_status(&job->arena));
    for (size_t row = 0; row < count; row++)
        chosen[row] = job->chosen[row];
    GBS_TRY(gbs_table_select(job->source.table, chosen, count, &rows));

    reading.labels = (gbs_table_option){0};

    gbs_job call = {&job->quiet, &reading, &(gbs_job_config){.layer = (int64_t)layer}, job->model,
                    rows};
    const gbs_status status = gbs_job_run(&call, job->model->type->transform);
    *means = call.table;
    json_decref(call.report);
    gbs_table_destroy(rows);
    return status;
}

static void add_fault(gbs_diagnosis *job, const char *clause, char *verdict, size_t size)
{
    gbs_append(verdict, size, "%s%c%s. ", job->fault[0] == '\0' ? "No. " : "",
               clause[0] >= 'a' ? clause[0] - 'a' + 'A' : clause[0], clause + 1);
    if (job->fault[0] == '\0')
        gbs_append(job->fault, sizeof job->fault, "%s", clause);
}

/* Adds a sentence for each comparison that is off, and says whether there was one. */
static bool tell_gaps(gbs_diagnosis *job, char *verdict, size_t size)
{
    char name[2 * GBS_NAME_SIZE];
    char clause[GBS_MESSAGE_SIZE];

    for (size_t i = 0; i < GBS_COMPARISONS; i++) {
        const gbs_comparison *of = &job->comparisons[i];

        if (of->off == 0)
            continue;
        gbs_format(clause, sizeof clause, "%zu of %zu %s%s %s %s", of->off, of->count, of->noun,
                   gbs_plural(of->count),
                   of->off == 1 ? "is clearly off, that of"
                                : "are clearly off, most of all that of",
                   gbs_gap_name(job, i, of->gaps, name));
        add_fault(job, clause, verdict, size);
    }
    if (job->told_apart)
        add_fault(job,
                  gbs_format(clause, sizeof clause,
                             "a classifier tells samples from rows %.0f%% of the time",
                             100 * job->accuracy),
                  verdict, size);
    else if (!gbs_has_chains(job->model) && job->auc - MIN_AUC_ERRORS * job->auc_noise > MAX_AUC)
        add_fault(job,
                  gbs_format(clause, sizeof clause,
                             "boosted trees tell samples from rows, with an AUC of %.2f", job->auc),
                  verdict, size);
    return job->fault[0] != '\0';
}

static const char *more_training(const gbs_model *model)
{
    return gbs_has_chains(model)
               ? "Train with the default --method, for more --epochs, or with more --hidden units."
               : "Train for more --epochs, or with a smaller --l2.";
}

/* The answer is null where there is none. */
static json_t *judge_fit(gbs_diagnosis *job, char *verdict, size_t size)
{
    if (!job->mixed) {
        gbs_append(verdict, size,
                   "The fit cannot be judged from chains that have not mixed: their samples may "
                   "not have the model's proportions.");
        return json_null();
    }
    if (tell_gaps(job, verdict, size)) {
        gbs_append(
            verdict, size, "%s%s",
            gbs_is_generative(job->model)
                ? more_training(job->model)
                : "The model learnt only its labels; train with a --generative-weight above 0.",
            job->copying ? " The samples also lie unusually close to the data's rows." : "");
        return json_false();
    }
    if (job->copying) {
        gbs_append(job->fault, sizeof job->fault, "its samples copy the rows");
        gbs_append(verdict, size,
                   "No. The moments match, but the samples lie closer to the data's rows than "
                   "these do to each other, so the model copies them. Unless they list every "
                   "possible case, train with more rows, fewer --hidden units or a larger --l2.");
        return json_false();
    }
    if (job->data.rows < GBS_TELLING_ROWS || job->comparisons[GBS_MEANS].count == 0) {
        gbs_append(verdict, size,
                   "The fit cannot be judged from so little data: nothing is clearly off, but "
                   "noise would hide even a large gap. Give at least %d rows.",
                   GBS_TELLING_ROWS);
        return json_null();
    }
    gbs_append(
        verdict, size,
        "Yes. In means, spreads, correlations, sums and clusters, and to a simple classifier, %zu "
        "samples do not clearly differ from %zu rows of data, nor do they copy them.",
        job->samples.rows, job->data.rows);
    return json_true();
}

static gbs_status compare(gbs_diagnosis *job, json_t *fit)
{
    const gbs_row_map map = {&job->graph, job->read, .rows = job->chosen, job->data.rows};
    gbs_points points;

    job->whole = job->data;
    if (job->read->missing > 0)
        GBS_TRY(gbs_sample_matrix_complete(&job->whole, &job->arena, job->model, map, job->ctx));
    GBS_TRY(gbs_compare_moments(job));
    GBS_TRY(gbs_points_of(job, &points));
    GBS_TRY(gbs_compare_sums(job));
    GBS_TRY(gbs_compare_clusters(job, &points));
    GBS_TRY(gbs_judge_gaps(job, fit));
    return gbs_train_critic(job, &points, fit);
}

static gbs_status examine_fit(gbs_diagnosis *job)
{
    char verdict[4 * GBS_MESSAGE_SIZE] = "";

    GBS_TRY(gbs_add_keys(job->findings,
                         json_pack("{s:{s:I, s:I}}", "fit", "rows", (json_int_t)job->data.rows,
                                   "samples", (json_int_t)job->samples.rows)));

    json_t *fit = json_object_get(job->findings, "fit");
    GBS_TRY(compare(job, fit));
    if (job->read == &job->source) {
        GBS_TRY(gbs_find_dead_units(job, fit));
        GBS_TRY(gbs_examine_letters(job, fit));
    }
    GBS_TRY(gbs_measure_nearness(job, fit));
    GBS_TRY(gbs_examine_table(job, fit));

    json_t *fits = judge_fit(job, verdict, sizeof verdict);
    if (job->dead_units > 0)
        gbs_append(verdict, sizeof verdict, " %zu hidden unit%s dead.", job->dead_units,
                   job->dead_units == 1 ? " is" : "s are");
    if (job->graph.hidden == 0)
        gbs_append(verdict, sizeof verdict, " There are no hidden units to check.");
    gbs_blank_controls(verdict);
    return gbs_add_keys(job->findings,
                        json_pack("{s:o, s:s}", "fits", fits, "fit_verdict", verdict));
}

gbs_status gbs_diagnosis_run(gbs_diagnosis *job)
{
    const bool has_data = job->read != NULL;
    const bool is_family = job->model->schema.alphabet != NULL && job->read == &job->source;

    GBS_TRY(gbs_examine_mixing(
        job, has_data ? rows_that_fit(job, is_family ? SEQUENCES : SAMPLE_ROWS) : FEWEST_ROWS));
    if (has_data && (job->mixed || job->read == &job->source))
        return examine_fit(job);
    return gbs_add_keys(job->findings, json_pack("{s:n, s:n, s:s}", "fit", "fits", "fit_verdict",
                                                 "The fit cannot be judged without data."));
}

void gbs_diagnosis_release(gbs_diagnosis *job)
{
    json_decref(job->findings);
    gbs_source_release(&job->source);
    gbs_table_destroy(job->labels);
    gbs_arena_release(&job->arena);
}

static gbs_status diagnose(gbs_diagnosis *job, const gbs_table *data)
{
    if (!gbs_draws_rows(job->model))
        return GBS_FAIL(GBS_ERROR_USAGE,
                        "%s, so it has no chains to diagnose; use gibbsite eval or gibbsite report",
                        job->model->type->no_chains);
    if (gbs_names_label(&job->reading) && (data == NULL || job->graph.label == 0))
        gbs_warn(job->ctx, "the labels have no effect: %s",
                 data == NULL ? "there is no data" : "this model was trained without any");
    if (data != NULL)
        GBS_TRY(gbs_diagnosis_read(job, data, true));
    GBS_TRY(gbs_diagnosis_run(job));
    return gbs_has_chains(job->model) ? gbs_examine_exactly(job)
                                      : gbs_add_keys(job->findings, json_pack("{s:n}", "exact"));
}

gbs_status gbs_diagnose_model(gbs_job *call)
{
    gbs_diagnosis job;
    gbs_status status = gbs_diagnosis_open(&job, call);

    if (status == GBS_OK)
        status = diagnose(&job, call->data);
    if (status == GBS_OK)
        status = gbs_add_keys(call->report, json_incref(job.findings));
    gbs_diagnosis_release(&job);
    return status;
}
