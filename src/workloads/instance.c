#include "workloads/instance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "machine/team.h"
#include "workloads/ops/linear.h"
#include "workloads/providers/openblas/library.h"

static bool list_providers(struct setup *setup, struct error *error)
{
    const struct provider *provider;
    setup->use_count = 0;
    for (size_t i = 0; (provider = provider_at(i)); i++) {
        struct provider_use use = {provider, .guest = provider_guest(provider, setup->workload)};
        for (size_t j = 0; j < setup->variant_count; j++)
            if (setup->variants[j].implementation->provider == provider)
                use.roles |= 1u << setup->variants[j].implementation->role;
        if (use.roles && (use.guest || setup->workload->linear_op)) {
            use.state = error_calloc(
                use.guest ? use.guest->operands_bytes : provider->linear->state_bytes, error);
            if (!use.state)
                return false;
        }
        if (use.roles)
            setup->uses[setup->use_count++] = use;
    }
    return true;
}

static void free_state(struct instance *instance)
{
    for (size_t i = 0; i < instance->setup.use_count; i++)
        free(instance->setup.uses[i].state);
    free(instance->operands);
}

static void lay_out(struct instance *instance)
{
    const struct setup *const setup = &instance->setup;
    instance->workload->lay_out(instance->operands, setup, &instance->arena);
    for (const struct provider_use *use = setup->uses; use < setup->uses + setup->use_count; use++)
        if (use->guest)
            use->guest->lay_out(use->state, setup, &instance->arena);
}

static bool count_bytes(struct instance *instance, const struct workload *workload,
                        const struct setup *setup, struct error *error)
{
    *instance = (struct instance){.workload = workload, .setup = *setup};
    instance->setup.workload = workload;
    if (!list_providers(&instance->setup, error))
        return false;
    if (workload->operands_bytes == 0)
        return true;
    instance->operands = error_calloc(workload->operands_bytes, error);
    if (instance->operands)
        lay_out(instance);
    return instance->operands;
}

bool instance_bytes(const struct workload *workload, const struct setup *setup, size_t *bytes,
                    struct error *error)
{
    struct instance instance;
    const bool counted = count_bytes(&instance, workload, setup, error);
    *bytes = size_add(instance.arena.used, instance.arena.elsewhere);
    free_state(&instance);
    return counted;
}

static bool start_threads(struct instance *instance, struct error *error)
{
    const struct platform *const platform = instance->setup.platform;
    const size_t threads = instance->setup.problem->threads;
    if (platform->blas && !blas_use_threads(platform->blas, platform->topology, threads, error))
        return false;
    if (threads > 1)
        instance->setup.team = team_open(platform->topology, threads, error);
    return threads == 1 || instance->setup.team;
}

bool instance_open(struct instance *instance, const struct workload *workload,
                   const struct setup *setup, struct error *error)
{
    if (!count_bytes(instance, workload, setup, error))
        return false;
    if (!instance->operands)
        return true;
    if (!start_threads(instance, error) || !arena_map(&instance->arena, error))
        return false;
    lay_out(instance);
    if (workload->prepare && !workload->prepare(instance->operands, error))
        return false;
    instance_draw_inputs(instance);
    return true;
}

void instance_draw_inputs(struct instance *instance)
{
    instance->setup.draws++;
    if (instance->workload->draw_inputs)
        instance->workload->draw_inputs(instance->operands);
}

void instance_close(struct instance *instance)
{
    if (instance->operands && instance->workload->release)
        instance->workload->release(instance->operands);
    for (size_t i = 0; i < instance->setup.use_count; i++)
        if (instance->setup.uses[i].guest)
            instance->setup.uses[i].guest->release(instance->setup.uses[i].state);
    team_close(instance->setup.team);
    free_state(instance);
    arena_unmap(&instance->arena);
}

static void rest(const struct instance *instance, const struct variant *variant)
{
    const struct provider *const provider = variant->implementation->provider;
    if (provider->rest)
        provider->rest(setup_use(&instance->setup, provider)->state);
}

/* What verifies and describes a variant: the case's workload, or a guest. */
struct verifier {
    const struct workload *workload;
    void *operands;
};

static struct verifier verifier_of(const struct instance *instance, const struct variant *variant)
{
    const struct provider_use *const use =
        setup_use(&instance->setup, variant->implementation->provider);
    return use->guest ? (struct verifier){use->guest, use->state}
                      : (struct verifier){instance->workload, instance->operands};
}

bool instance_verify(struct instance *instance, const struct variant *variant,
                     struct variant_facts *facts, double *rel_error, struct error *error)
{
    const struct verifier verifier = verifier_of(instance, variant);
    const struct workload *const workload = verifier.workload;
    const struct provider_use *const use =
        setup_use(&instance->setup, variant->implementation->provider);
    *rel_error = NAN;
    *facts = (struct variant_facts){.dtype = instance->setup.problem->dtype,
                                    .adapter_dtype = instance->setup.problem->adapter_dtype,
                                    .rounding_error = NAN,
                                    .pack_ns = NAN,
                                    .error_limit = ERROR_LIMIT,
                                    .weights_id = (unsigned)(use - instance->setup.uses)};
    struct mismatch mismatch = {.rel_error = NAN};
    if (workload->verify && !workload->verify(verifier.operands, variant, &mismatch, error))
        return false;
    rest(instance, variant);
    workload->describe(verifier.operands, variant, facts);
    *rel_error = mismatch.rel_error;
    return !workload->verify || mismatch_judge(&mismatch, facts->error_limit, "", error);
}

bool instance_verify_again(struct instance *instance, const struct variant *variant,
                           double error_limit, double *rel_error, struct error *error)
{
    struct mismatch mismatch;
    const struct verifier verifier = verifier_of(instance, variant);
    if (!verifier.workload->verify)
        return true;
    if (!verifier.workload->verify(verifier.operands, variant, &mismatch, error))
        return false;
    rest(instance, variant);
    *rel_error = fmax(*rel_error, mismatch.rel_error);
    return mismatch_judge(&mismatch, error_limit, " after a right first call", error);
}

bool instance_time(struct instance *instance, const struct variant *variant,
                   const struct burst *burst, double *sample_ns, struct error *error)
{
    void *const own = setup_use(&instance->setup, variant->implementation->provider)->state;
    void *const state = own ? own : instance->operands;
    if (variant->implementation->time_checked)
        return variant->implementation->time_checked(state, variant, burst, sample_ns, error);
    if (instance->workload->time_burst)
        return instance->workload->time_burst(state, variant, burst, sample_ns, error);

    void (*const call)(void *, const struct variant *) = variant->implementation->call;
    const struct clock clock = *instance->setup.platform->clock;
    const size_t samples = burst->samples, calls = burst->calls_per_sample;
    for (size_t i = 0; i < burst->untimed_calls; i++)
        call(state, variant);

    /* One reading ends a sample and starts the next, so each carries the cost of one. */
    int64_t start = clock_now(&clock);
    for (size_t sample = 0; sample < samples; sample++) {
        for (size_t i = 0; i < calls; i++)
            call(state, variant);
        const int64_t end = clock_now(&clock);
        sample_ns[sample] = (double)(end - start);
        start = end;
    }
    rest(instance, variant);
    for (size_t sample = 0; sample < samples; sample++)
        sample_ns[sample] /= (double)calls;
    return true;
}
