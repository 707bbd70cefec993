/* Chooses how to find log Z, and says whether the answer can be trusted. */
#include "eval/log_z/partition.h"

#include "base/report.h"
#include "base/run/ranks.h"
#include "device/device.h"
#include "graph/precision.h"
#include "sample/samplers/confirm.h"

enum {
    CHAINS = 128,
    MIN_STEPS = 20, /* in fewer, neither direction leaves the mode that it starts in */
    FIRST_STEPS = 1000,
    GROWTH = 4,
    MAX_STEPS = 256000
};

/* In the units of gbs_graph_sweep_cost(), of which two cores do some 1e10 a second. The first lets
 * 25 bits face 784, and the second is hours. */
#define AUTOMATIC_EXACT_BUDGET 3e10
#define EXACT_BUDGET 2e14
#define ANNEALING_BUDGET 1.5e11

/* A reliable estimate is still sharpened to this error, in nats, while that takes only seconds. */
#define WANTED_ERROR 0.03
#define POLISHING_BUDGET 2.5e10

/* The two directions agree when they differ by at most this share of the log-likelihood, which is
 * kept between the bounds below, in nats. */
#define AGREEMENT_SHARE 0.01
#define TIGHTEST_AGREEMENT 0.1
#define LOOSEST_AGREEMENT 1.0

/* The spread of the chains cannot show the rare heavy ones that a run has missed, but the gap
 * between the directions grows with those. This share of it fits the errors against enumeration. */
#define GAP_SHARE 0.27

#define STALLED_SHARE 0.75 /* of an error or a gap, which a longer run should halve */

/* With fewer effective chains than this, the stated error is itself a guess. */
#define MIN_EFFECTIVE 10

static bool is_reliable(const gbs_partition *partition, double log_weight)
{
    const double share = AGREEMENT_SHARE * fabs(log_weight - partition->forward.value);
    const double allowed = fmin(LOOSEST_AGREEMENT, fmax(TIGHTEST_AGREEMENT, share));

    return fabs(partition->reverse.value - partition->forward.value) <= allowed &&
           partition->forward.effective >= MIN_EFFECTIVE && partition->steps >= MIN_STEPS &&
           partition->least <= partition->forward.value + allowed;
}

/* From a mixture, the chains' spread ends at what the components' shares leave, and no length of
 * run takes that away. */
static bool has_stalled(const gbs_graph *graph, const gbs_partition *last, const gbs_partition *now)
{
    if (graph->mixture == NULL || last->steps == 0)
        return false;
    if (now->reliable)
        return last->reliable && now->forward.error > STALLED_SHARE * last->forward.error;
    return last->steps > FIRST_STEPS &&
           fabs(now->reverse.value - now->forward.value) >
               STALLED_SHARE * fabs(last->reverse.value - last->forward.value);
}

gbs_status gbs_probe_wells(const gbs_graph *graph, size_t chains, const gbs_context *ctx,
                           double *log_z)
{
    gbs_arena arena = {0};
    const gbs_batch probes = gbs_batch_alloc(&arena, graph, chains, false);
    const gbs_status status = gbs_min_log_z(&arena, &probes, (uint64_t)ctx->seed, log_z);

    gbs_arena_release(&arena);
    return status;
}

/* Lengthens the run until it is reliable and sharp, or the next would be over the budget. */
static gbs_status anneal(const gbs_graph *graph, const gbs_source *source, double log_weight,
                         const gbs_context *ctx, const gbs_log_z_config *config,
                         gbs_partition *partition)
{
    gbs_ais ais = {graph, gbs_count_or(config->ais_chains, CHAINS),
                   gbs_count_or(config->ais_steps, FIRST_STEPS), GBS_FOR_EVALUATION};
    const double step_cost =
        (graph->mixture != NULL ? 4 : 2) * gbs_graph_sweep_cost(graph) * (double)ais.chains;

    GBS_TRY(gbs_probe_wells(graph, CHAINS, ctx, &partition->least));
    for (gbs_partition last = {0};; ais.steps *= GROWTH, last = *partition) {
        GBS_TRY(gbs_forward_ais(&ais, ctx, &partition->forward));
        GBS_TRY(gbs_reverse_ais(&ais, source, ctx, &partition->reverse));
        partition->chains = ais.chains;
        partition->steps = ais.steps;
        partition->reliable = is_reliable(partition, log_weight);
        const double budget = partition->reliable ? POLISHING_BUDGET : ANNEALING_BUDGET;

        bool done = has_stalled(graph, &last, partition) ||
                    (partition->reliable && partition->forward.error <= WANTED_ERROR) ||
                    config->ais_steps != GBS_AUTO || ais.steps >= MAX_STEPS ||
                    ais.chains <= MIN_EFFECTIVE || GROWTH * step_cost * (double)ais.steps > budget;

        GBS_TRY(gbs_follow_first(ctx, &done));
        if (done)
            break;
    }

    partition->forward.error =
        hypot(partition->forward.error,
              GAP_SHARE * (partition->reverse.value - partition->forward.value));
    if (!partition->reliable && partition->least > partition->forward.value)
        gbs_warn(
            ctx,
            "log Z is not reliable: annealing gives %.2f, but one well alone weighs %.2f, so a "
            "mode was missed; use --estimator exact if you can, or train with a larger --l2",
            partition->forward.value, partition->least);
    else if (!partition->reliable)
        gbs_warn(
            ctx,
            "log Z is not reliable: annealing up gives %.2f from %.0f effective chains of %zu, "
            "and annealing back gives %.2f; try --ais-steps %zu%s",
            partition->forward.value, partition->forward.effective, ais.chains,
            partition->reverse.value, gbs_max(FIRST_STEPS, 10 * ais.steps),
            ais.chains < CHAINS ? " with more --ais-chains" : "");
    return GBS_OK;
}

static gbs_status refuse_exact(const gbs_graph *graph, const gbs_schema *schema)
{
    for (size_t group = 0; graph->lateral && gbs_next_in(graph->retained, &group); group++)
        if (graph->groups[group].units.kind->support != GBS_FINITE)
            return GBS_FAIL(GBS_ERROR_DATA,
                            "--estimator exact: the coupled %s units of this model have infinitely "
                            "many states; use --estimator ais",
                            graph->groups[group].units.kind->name);
    return GBS_FAIL(GBS_ERROR_DATA,
                    "--estimator exact: %zu visible and %zu hidden units have too many states "
                    "to enumerate; use --estimator ais",
                    schema->unit_count, gbs_graph_slots(graph, graph->hidden));
}

gbs_status gbs_find_partition(const gbs_graph *graph, const gbs_source *source, double log_weight,
                              const gbs_context *ctx, const gbs_log_z_config *config,
                              gbs_partition *partition)
{
    const gbs_enumeration plan = gbs_plan_enumeration(graph, NULL, 0);

    *partition = (gbs_partition){0};
    if (gbs_is_all_gaussian(graph) && config->estimator != GBS_ESTIMATOR_AIS) {
        *partition = (gbs_partition){.exact = true, .reliable = true};
        return gbs_gaussian_log_z(graph, &partition->forward.value);
    }
    if (config->estimator == GBS_ESTIMATOR_AIS ||
        (config->estimator == GBS_ESTIMATOR_AUTO && plan.cost > AUTOMATIC_EXACT_BUDGET))
        return anneal(graph, source, log_weight, ctx, config, partition);

    if (plan.cost > EXACT_BUDGET)
        return refuse_exact(graph, source->schema);
    if (config->ais_steps != GBS_AUTO || config->ais_chains != GBS_AUTO)
        gbs_notice(ctx, "log Z is enumerated; --estimator ais would anneal instead");
    gbs_note_host_work(ctx, "log Z is enumerated");
    partition->exact = true;
    partition->reliable = true;
    return gbs_exact_log_z(graph, &plan, ctx, &partition->forward.value);
}

int gbs_partition_report(const gbs_partition *partition, json_t *report)
{
    const char *estimator = partition->exact ? "exact" : "ais";
    int failed = json_object_update_new(
        report,
        json_pack("{s:o, s:o, s:s, s:b}", "log_z", gbs_json_number(partition->forward.value),
                  "log_z_error", gbs_json_number(partition->forward.error), "estimator",
                  partition->bounds ? "bound" : estimator, "reliable", partition->reliable));

    if (!partition->exact)
        failed |= json_object_update_new(
            report, json_pack("{s:I, s:I, s:o}", "ais_steps", (json_int_t)partition->steps,
                              "ais_chains", (json_int_t)partition->chains, "effective_sample_size",
                              gbs_json_number(partition->forward.effective)));
    return failed;
}

gbs_status gbs_report_estimator(json_t *report, bool reliable, size_t steps, size_t chains)
{
    GBS_TRY(gbs_add_keys(report, json_pack("{s:s, s:b}", "estimator", steps > 0 ? "ais" : "exact",
                                           "reliable", reliable)));
    if (steps == 0)
        return GBS_OK;
    return gbs_add_keys(report, json_pack("{s:I, s:I}", "ais_steps", (json_int_t)steps,
                                          "ais_chains", (json_int_t)chains));
}
