/* Checks each variant's result: before it is timed, now and then meanwhile, and at the end. */
#include "engine/sampling.h"

#define LEAST_GAP_NS (100 * NS_PER_MS)

/* Verifying takes no more than one part in this many of a case's time. */
enum { TIME_SHARE = 20 };

/*
 * A correct kernel can reach 1.5 times a ceiling that noise lowered, and a plugin a little more
 * with weights that it packs smaller.
 */
#define IMPOSSIBLE_SHARE 4.0

bool verification_has_rows(const struct sampler *sampler, struct error *error)
{
    const struct case_result *const result = sampler->result;
    for (size_t i = 0; i < result->row_count; i++)
        if (!result->variants[i].failed)
            return true;
    *error = result->variants[0].error;
    return false;
}

static void verify_each(struct sampler *sampler, bool is_first, int64_t start)
{
    struct case_result *const result = sampler->result;
    for (size_t i = 0; i < result->variant_count && !sampler_is_cancelled(sampler); i++) {
        const struct variant *const variant = &sampler->spec->variants[i];
        struct variant_result *const row = &result->variants[i];
        struct error error;
        if (row->failed)
            continue;
        if (is_first || result->start.is_slow) {
            control_enter(sampler->link->control, -1);
            start_enter(sampler, is_first ? START_VERIFYING : START_RECHECKING, i,
                        result->variant_count);
            sampler_publish(sampler, is_first ? PHASE_VERIFYING : result->phase);
        }
        const int64_t before = sampler_now(sampler);
        control_enter(sampler->link->control, (int)i);
        if (!(is_first ? instance_verify(&sampler->instance, variant, &row->facts, &row->rel_error,
                                         &error)
                       : instance_verify_again(&sampler->instance, variant, row->facts.error_limit,
                                               &row->rel_error, &error)))
            snapshot_fail_variant(sampler->snapshot, i, &error);
        sampler->start.check_ns[i] = (double)(sampler_now(sampler) - before);
    }
    control_enter(sampler->link->control, -1);
    const int64_t end = sampler_now(sampler);
    sampler->verify_at_ns = end + (int64_t)fmax(LEAST_GAP_NS, TIME_SHARE * (double)(end - start));
}

void verification_first(struct sampler *sampler)
{
    verify_each(sampler, true, sampler_now(sampler));
}

/* A kernel may form s B A once, and use that. At a high rank it is less work than A and B. */
static double least_work(const struct case_result *result, const struct variant_result *row)
{
    const struct problem *const problem = &result->problem;
    const double merged = (double)(problem->in * problem->out);
    return row->variant.plugin.path
               ? fmin(1, 2 * (double)problem->batch * merged / row->facts.flops)
               : 1;
}

static void check_speeds(struct sampler *sampler)
{
    const struct case_result *const result = sampler->result;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        if (row->failed ||
            !(row->roof.share * least_work(result, row) * roofline_cpu_share(&sampler->roofline) >
              IMPOSSIBLE_SHARE))
            continue;
        struct error error;
        error_format(
            &error,
            "impossibly fast, at %.0f%% of what this machine can %s: it must do each call's "
            "whole work, on no more CPUs than --threads",
            100 * row->roof.share, row->roof.bound == BOUND_COMPUTE ? "compute" : "read");
        snapshot_fail_variant(sampler->snapshot, i, &error);
    }
}

void verification_repeat(struct sampler *sampler)
{
    if (sampler_is_cancelled(sampler))
        return;
    const int64_t start = sampler_now(sampler);
    instance_draw_inputs(&sampler->instance);
    verify_each(sampler, false, start);
    roofline_place(&sampler->roofline, sampler->link->platform, sampler->result);
    if (roofline_is_final(&sampler->roofline))
        check_speeds(sampler);
}
