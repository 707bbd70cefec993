/* The choice of a sampler, and what it says of its run. docs/evaluation.md states the rules. */
#include "base/run/ranks.h"
#include "base/text.h"
#include "device/device.h"
#include "sample/samplers/sampler.h"

#define EXACT_SHARE 0.07 /* of the budget: by default a second or two */

#define LISTED(number, transition, name) &(transition),

static const gbs_transition *const transitions[] = {&gbs_gibbs_transition,
                                                    GBS_EACH_TRANSITION(LISTED)};

gbs_status gbs_settle_together(gbs_sampler *sampler, gbs_arena *arena, const gbs_batch *clamps)
{
    const gbs_context *ctx = sampler->ctx;

    GBS_TRY(gbs_sampler_settle(sampler, arena, clamps));

    double failures[] = {!sampler->agree, !sampler->mixed};

    GBS_TRY(gbs_add_up_doubles(ctx, failures, GBS_COUNT_OF(failures)));
    sampler->agree = failures[0] == 0;
    sampler->mixed = failures[1] == 0;
    GBS_TRY(gbs_max_of_ranks(ctx, &sampler->r_hat));
    return gbs_max_of_ranks(ctx, &sampler->autocorrelation_time);
}

gbs_status gbs_samplers_try(gbs_samplers *samplers, gbs_arena *arena, const gbs_batch *clamps,
                            size_t count, double budget, const gbs_context *ctx,
                            const gbs_sampler_config *config)
{
    const bool automatic = config->kind == GBS_SAMPLER_AUTO && config->steps == GBS_AUTO;
    gbs_sampler *first = &samplers->first;
    gbs_sampler *ladder = &samplers->ladder;

    *first = (gbs_sampler){transitions[config->kind], count, budget, ctx, config};
    *ladder = (gbs_sampler){&gbs_tempered_transition, count, budget, ctx, config};
    if (automatic && gbs_can_draw_exactly(clamps, budget * EXACT_SHARE)) {
        first->transition = &gbs_exact_transition;
        gbs_note_host_work(ctx, "the model is small enough for exact draws, which are made");
    }

    samplers->chosen = first;
    GBS_TRY(gbs_settle_together(first, arena, clamps));
    if (first->mixed || !automatic || !gbs_can_temper(clamps->graph, budget))
        return GBS_OK;

    gbs_notice(ctx, "Gibbs chains have not mixed after %zu sweeps; trying tempering", first->steps);
    GBS_TRY(gbs_settle_together(ladder, arena, clamps));
    if (ladder->mixed || ladder->r_hat < first->r_hat)
        samplers->chosen = ladder;
    return GBS_OK;
}

json_t *gbs_sampler_conclude(const gbs_sampler *sampler, const gbs_context *ctx)
{
    const gbs_transition *transition = sampler->transition;
    json_t *report =
        json_pack("{s:I, s:s, s:I, s:b, s:o, s:o}", "rows", (json_int_t)sampler->count, "sampler",
                  transition->name, "steps", (json_int_t)sampler->steps, "mixed", sampler->mixed,
                  "r_hat", gbs_json_number(sampler->r_hat), "autocorrelation_time",
                  gbs_json_number(sampler->autocorrelation_time));
    int failed = 0;

    if (transition->is_optimiser)
        failed |=
            json_object_del(report, "r_hat") | json_object_del(report, "autocorrelation_time");
    if (sampler->accepted != NULL)
        failed |= json_object_set_new(report, sampler->acceptance_key,
                                      gbs_json_number(sampler->acceptance));
    if (transition->report != NULL)
        failed |= transition->report(sampler, report);

    if (sampler->agree && !sampler->mixed)
        gbs_warn(ctx,
                 "the chains agree with each other but not with annealed ones, so the rows may not "
                 "have the model's proportions; try --sampler tempering with more --steps, or "
                 "train with a larger --l2");
    else if (!sampler->mixed && !transition->is_optimiser)
        gbs_warn(
            ctx,
            "chains from dispersed starts have not mixed after %zu step%s, so the rows may not "
            "have the model's proportions; try --sampler %s --steps %zu%s",
            sampler->steps, gbs_plural(sampler->steps), transition->name,
            gbs_max(GBS_FIRST_STEPS, 10 * sampler->steps),
            transition == &gbs_tempered_transition || sampler->held != NULL
                ? ", or train with a larger --l2"
                : ", or --sampler tempering");
    return gbs_json_unless(failed, report);
}
